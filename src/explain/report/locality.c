/* Where threads ran, and the hardware's counters. */
#include "explain/report/results.h"

/* Smaller shares of the memory, and of the time, come from start-up alone. */
#define NOTABLE_REMOTE_SHARE 0.25
#define NOTABLE_DOUBLED_SHARE 0.2

static fr_value count_if_known(uint32_t count)
{
    return fr_if(count, fr_count(count));
}

static void add_hosts(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_rows rows = fr_add_table(out, "by_host");
    for (size_t i = 0; i < source->hosts.count; i++) {
        const fr_host_use *host = &report->locality.hosts[i];
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "ranks", "ranks", fr_count(host->ranks));
        fr_set(row, "threads", "threads", fr_count(host->threads));
        fr_set(row, "used_cores", "cores used", count_if_known(host->used_cores));
        fr_set(row, "cores", "cores", count_if_known(host->cores));
        fr_set(row, "cpus", "CPUs", count_if_known(host->cpus));
        fr_set(row, "numa_nodes", "NUMA nodes", count_if_known(host->numa_nodes));
        fr_set(row, "shared_core_s", "cores shared", fr_if(host->cpus, fr_time(host->doubled_ns)));
        fr_set(row, "host", "host", fr_named(source, source->hosts.at[i].name));
    }
}

static void add_threads(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_rows rows = fr_add_table(out, "by_thread");
    FR_EACH (thread, report->locality.threads) {
        const fr_location *location = fr_location_at(report->trace, thread->location);
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "rank", fr_member_noun(source), fr_id(location->rank));
        fr_set(row, "thread", "thread", fr_id(location->thread));
        fr_set(row, "cpu", "mostly CPU", fr_id(thread->cpu));
        fr_set(row, "core", "core", fr_id(thread->core));
        fr_set(row, "numa_node", "NUMA node", fr_id(thread->numa_node));
        fr_set(row, "cpus", "CPUs", fr_count(thread->cpu_count));
        fr_set(row, "migrations", "migrations", fr_count(thread->migrations));
        fr_set(row, "numa_migrations", "of them NUMA", fr_count(thread->numa_moves));
        fr_set(row, "remote_memory", "remote memory",
               fr_ratio(report->locality.remote_shares[location->process]));
        fr_set(row, NULL, "allowed",
               fr_if(!location->thread,
                     fr_named(source, source->processes.at[location->process].cpus)));
    }
}

void fr_add_locality(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const double *counts = report->load.job.counters;
    fr_add_section(out, "Locality",
                   !source->has.cpu_placement     ? "not measured"
                   : source->hosts.at->cpus.count ? NULL
                                                  : "the hosts' topology was not recorded");
    out = fr_shown_if(out, source->has.cpu_placement);
    fr_fields group = fr_add_group(out, "locality");
    add_hosts(group, report);
    add_threads(group, report);
    if (!report->load.measured || counts[FR_LOAD_CYCLES] <= 0) {
        fr_set(out, "counters", NULL, FR_NULL);
        fr_add_line(
            out, "Hardware counters:", "not measured: the kernel gave none; see `forerun doctor`");
        return;
    }
    group = fr_add_group(out, "counters");
    fr_set(group, "cycles", "cycles", fr_rounded(counts[FR_LOAD_CYCLES]));
    fr_set(group, "instructions", NULL, fr_rounded(counts[FR_LOAD_INSTRUCTIONS]));
    fr_set(group, NULL, "instructions a cycle",
           fr_real(counts[FR_LOAD_INSTRUCTIONS] / counts[FR_LOAD_CYCLES], fr_show_decimals));
    fr_set(group, "cache_misses", "cache misses", fr_rounded(counts[FR_LOAD_CACHE_MISSES]));
}

/* Hardware threads of one core are CPUs of their own, so no thread is preempted and no saving can
 * be measured. */
static void note_shared_cores(fr_sentences notes, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    for (size_t i = 0; i < source->hosts.count; i++) {
        const fr_host_use *host = &report->locality.hosts[i];
        if (host->cpus <= host->cores || host->threads > host->cores ||
            host->doubled_ns < NOTABLE_DOUBLED_SHARE * (double)fr_traced_ns(report->trace))
            continue;
        fr_sentence(notes,
                    "On %s, threads shared cores for %s while other cores were idle. Give each its "
                    "own: %s.",
                    fr_name(source, source->hosts.at[i].name), fr_show_time(host->doubled_ns).text,
                    fr_keep(notes.out, fr_binding_advice(report->trace, host)));
        return;
    }
}

static void note_remote_memory(fr_sentences notes, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    for (size_t i = 0; i < source->processes.count; i++) {
        const fr_process *process = &source->processes.at[i];
        if (!(report->locality.remote_shares[i] > NOTABLE_REMOTE_SHARE))
            continue;
        fr_sentence(notes,
                    "%s of the memory of %s %u lay on NUMA nodes where it did not run. Bind it "
                    "before it first touches its data: %s.",
                    fr_show_share(report->locality.remote_shares[i], 1).text,
                    fr_member_noun(source), process->rank,
                    fr_keep(notes.out, fr_binding_advice(report->trace,
                                                         &report->locality.hosts[process->host])));
        return;
    }
}

void fr_note_locality(fr_sentences notes, const fr_report *report)
{
    if (!fr_has_finding(report, "shared-core"))
        note_shared_cores(notes, report);
    note_remote_memory(notes, report);
}
