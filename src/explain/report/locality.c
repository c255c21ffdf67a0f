/* Where threads ran, and the hardware's counters, as text and as JSON. */
#include <math.h>

#include "base/text/text.h"
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

#define NOTABLE_REMOTE_SHARE 0.25
#define NOTABLE_DOUBLED_SHARE 0.2

static fr_label show_id(uint32_t id)
{
    return id == FR_NONE ? (fr_label){""} : fr_show_count(id);
}

static void print_hosts(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_table table = {.align = "rrrrrrrl"};
    fr_table_row(&table, "ranks\tthreads\tcores used\tcores\tCPUs\tNUMA nodes\tcores shared\thost");
    for (size_t i = 0; i < source->hosts.count && i < top; i++) {
        const fr_host_use *host = &report->locality.hosts[i];
        fr_table_row(&table, "%u\t%u\t%u\t%u\t%u\t%u\t%s\t%s", host->ranks, host->threads,
                     host->used_cores, host->cores, host->cpus, host->numa_nodes,
                     fr_show_time(host->doubled_ns).text,
                     fr_name(source, source->hosts.at[i].name));
    }
    fr_table_finish(&table, out);
    fr_table_rest(source->hosts.count, top, out);
}

static void print_threads(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_locality *locality = &report->locality;
    fr_table table = {.align = "rrrrrrrrrl"};
    fr_table_row(&table,
                 "%s\tthread\tmostly CPU\tcore\tNUMA node\tCPUs\tmigrations\tof them NUMA\tremote "
                 "memory\tallowed",
                 fr_member_noun(source));
    for (size_t i = 0; i < locality->threads.count && i < top; i++) {
        const fr_thread_placement *thread = &locality->threads.at[i];
        const fr_location *location = fr_location_at(report->trace, thread->location);
        double remote = locality->remote_shares[location->process];
        fr_table_row(
            &table, "%u\t%u\t%s\t%s\t%s\t%u\t%s\t%s\t%s\t%s", location->rank, location->thread,
            show_id(thread->cpu).text, show_id(thread->core).text, show_id(thread->numa_node).text,
            thread->cpu_count, fr_show_count(thread->migrations).text,
            fr_show_count(thread->numa_moves).text,
            isnan(remote) ? "" : fr_show_share(remote, 1).text,
            location->thread ? "" : fr_name(source, source->processes.at[location->process].cpus));
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(locality->threads.count, top, out);
}

static const double *hardware_counts(const fr_report *report)
{
    return report->load.measured && report->load.job.counters[FR_LOAD_CYCLES] > 0
               ? report->load.job.counters
               : NULL;
}

void fr_view_locality(const fr_report *report, size_t top, FILE *out)
{
    if (!fr_trace_has(report->trace).cpu_placement) {
        fputs("\nLocality: not measured\n", out);
        return;
    }
    bool known = fr_trace_source(report->trace)->hosts.at[0].cpus.count;
    fputs(known ? "\nLocality\n\n" : "\nLocality: the hosts' topology was not recorded\n", out);
    if (known)
        print_hosts(report, top, out);
    print_threads(report, top, out);
    const double *counts = hardware_counts(report);
    if (counts)
        fprintf(out,
                "\nHardware counters: %.3g cycles, %.2f instructions a cycle, %.3g cache misses\n",
                counts[FR_LOAD_CYCLES], counts[FR_LOAD_INSTRUCTIONS] / counts[FR_LOAD_CYCLES],
                counts[FR_LOAD_CACHE_MISSES]);
    else
        fputs("\nHardware counters: not measured: the kernel gave none; see `forerun doctor`\n",
              out);
}

/* Hardware threads of one core are CPUs of their own, so no thread is preempted and no saving can
 * be measured. */
static void note_shared_cores(const fr_report *report, fr_notes *notes)
{
    const fr_source *source = fr_trace_source(report->trace);
    for (size_t i = 0; i < source->hosts.count; i++) {
        const fr_host_use *host = &report->locality.hosts[i];
        if (host->cpus <= host->cores || host->threads > host->cores ||
            host->doubled_ns < NOTABLE_DOUBLED_SHARE * (double)fr_traced_ns(report->trace))
            continue;
        char *advice = fr_binding_advice(report->trace, host);
        FR_PUSH(*notes, fr_format("On %s, threads shared cores for %s while other cores were idle. "
                                  "Give each its own: %s.",
                                  fr_name(source, source->hosts.at[i].name),
                                  fr_show_time(host->doubled_ns).text, advice));
        free(advice);
        return;
    }
}

static void note_remote_memory(const fr_report *report, fr_notes *notes)
{
    const fr_source *source = fr_trace_source(report->trace);
    for (size_t i = 0; i < source->processes.count; i++) {
        if (!(report->locality.remote_shares[i] > NOTABLE_REMOTE_SHARE))
            continue;
        char *advice =
            fr_binding_advice(report->trace, &report->locality.hosts[source->processes.at[i].host]);
        FR_PUSH(*notes,
                fr_format("%s of the memory of %s %u lay on NUMA nodes where it did not run. "
                          "Bind it before it first touches its data: %s.",
                          fr_show_share(report->locality.remote_shares[i], 1).text,
                          fr_member_noun(source), source->processes.at[i].rank, advice));
        free(advice);
        return;
    }
}

void fr_note_locality(const fr_report *report, fr_notes *notes)
{
    if (!fr_has_finding(report, "shared-core"))
        note_shared_cores(report, notes);
    note_remote_memory(report, notes);
}

static json_t *id_or_null(uint32_t id)
{
    return id == FR_NONE ? json_null() : json_integer(id);
}

static json_t *count_or_null(uint32_t count)
{
    return count ? json_integer(count) : json_null();
}

void fr_add_locality_json(json_t *result, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_locality *locality = &report->locality;
    json_t *object = fr_json_add_object(result, "locality"),
           *hosts = fr_json_add_array(object, "by_host"),
           *threads = fr_json_add_array(object, "by_thread");
    for (size_t i = 0; i < source->hosts.count; i++) {
        const fr_host_use *host = &locality->hosts[i];
        json_t *row = fr_json_add_row(hosts);
        fr_json_set(row, "host", fr_json_name(source, source->hosts.at[i].name));
        fr_json_set(row, "threads", json_integer(host->threads));
        fr_json_set(row, "cpus", count_or_null(host->cpus));
        fr_json_set(row, "cores", count_or_null(host->cores));
        fr_json_set(row, "numa_nodes", count_or_null(host->numa_nodes));
        fr_json_set(row, "used_cores", count_or_null(host->used_cores));
        fr_json_set(row, "shared_core_s",
                    host->cpus ? fr_json_seconds(host->doubled_ns) : json_null());
    }
    for (const fr_thread_placement *thread = locality->threads.at;
         thread < locality->threads.at + locality->threads.count; thread++) {
        const fr_location *location = fr_location_at(report->trace, thread->location);
        double remote = locality->remote_shares[location->process];
        json_t *row = fr_json_add_row(threads);
        fr_json_set(row, "rank", json_integer(location->rank));
        fr_json_set(row, "thread", json_integer(location->thread));
        fr_json_set(row, "cpu", id_or_null(thread->cpu));
        fr_json_set(row, "core", id_or_null(thread->core));
        fr_json_set(row, "numa_node", id_or_null(thread->numa_node));
        fr_json_set(row, "migrations", fr_json_count(thread->migrations));
        fr_json_set(row, "numa_migrations", fr_json_count(thread->numa_moves));
        fr_json_set(row, "remote_memory", isnan(remote) ? json_null() : json_real(remote));
    }
    const double *counts = hardware_counts(report);
    fr_json_set(result, "counters",
                counts
                    ? json_pack("{s:o,s:o,s:o}", "cycles", fr_json_rounded(counts[FR_LOAD_CYCLES]),
                                "instructions", fr_json_rounded(counts[FR_LOAD_INSTRUCTIONS]),
                                "cache_misses", fr_json_rounded(counts[FR_LOAD_CACHE_MISSES]))
                    : json_null());
}
