/* The system load of ranks and hosts, and the metrics of an imported trace. */
#include <math.h>

#include "explain/report/results.h"
#include "explain/resources/metrics.h"

enum { MOST_INTERVALS_SHOWN = 12 };
/* Loading libraries and starting MPI read a little that no wrapper sees. */
#define UNSEEN_BYTES_A_PROCESS 2e6
/* A smaller share of the bytes changes no finding. */
#define NOTABLE_BYTES 0.05
/* Journals and whole pages make a device write up to twice the bytes, and some 100 MB beside them.
 */
#define USUAL_AMPLIFICATION 2
#define USUAL_DEVICE_BYTES_A_PROCESS 1e8

static void set_process_counters(fr_fields row, const double *rose)
{
    fr_set(row, "user_s", "user", fr_time(rose[FR_LOAD_USER_NS]));
    fr_set(row, "system_s", "system", fr_time(rose[FR_LOAD_SYSTEM_NS]));
    fr_set(row, "io_wait_s", "I/O wait", fr_time(rose[FR_LOAD_IO_WAIT_NS]));
    fr_set(row, "voluntary_switches", "switches", fr_rounded(rose[FR_LOAD_VOLUNTARY_SWITCHES]));
    fr_set(row, "forced_switches", "forced switches", fr_rounded(rose[FR_LOAD_FORCED_SWITCHES]));
    fr_set(row, "minor_faults", "page faults", fr_rounded(rose[FR_LOAD_MINOR_FAULTS]));
    fr_set(row, "major_faults", "faults from disk", fr_rounded(rose[FR_LOAD_MAJOR_FAULTS]));
}

/* `readings` is the number of hosts and intervals that were summed. */
static void set_host_counters(fr_fields row, const double *rose, double readings)
{
    static const struct {
        const char *key, *label;
        size_t counter;
    } parts[] = {{"user_s", "user", FR_HOST_USER_NS},
                 {"system_s", "system", FR_HOST_SYSTEM_NS},
                 {"io_wait_s", "I/O wait", FR_HOST_IO_WAIT_NS},
                 {"idle_s", "idle", FR_HOST_IDLE_NS},
                 {"stolen_s", "stolen", FR_HOST_STOLEN_NS}};
    fr_set(row, "load_average", "load average",
           fr_real(rint(rose[FR_HOST_LOAD_PERCENT] / readings) / 100, fr_show_decimals));
    for (size_t i = 0; i < FR_COUNT(parts); i++) {
        fr_set(row, parts[i].key, NULL, fr_time(rose[parts[i].counter]));
        fr_set(row, NULL, parts[i].label, fr_part_of(rose[parts[i].counter], fr_host_time(rose)));
    }
}

static void add_members(fr_fields out, const fr_report *report)
{
    const fr_system_load *load = &report->load;
    const fr_source *source = fr_trace_source(report->trace);
    fr_rows ranks = fr_add_table(out, "ranks"), hosts = fr_add_table(out, "hosts");
    for (size_t i = 0; i < source->processes.count; i++) {
        const double *rose = fr_load_row(load, load->processes, i, 0);
        fr_fields row =
            fr_add_weighted_row(&ranks, source->processes.count > ranks.limit
                                            ? rose[FR_LOAD_SYSTEM_NS] + rose[FR_LOAD_IO_WAIT_NS]
                                            : 0);
        fr_set(row, "rank", fr_member_noun(source), fr_id(source->processes.at[i].rank));
        set_process_counters(row, rose);
        fr_set(row, NULL, "host", fr_host_of(source, i));
        fr_rows intervals = fr_add_table(fr_shown_if(row, false), "intervals");
        for (size_t k = 1; k <= load->intervals && fr_is_used(intervals.parent); k++)
            set_process_counters(fr_add_row(&intervals), fr_load_row(load, load->processes, i, k));
    }
    for (size_t i = 0; i < source->hosts.count; i++) {
        const double *rose = fr_load_row(load, load->hosts, i, 0);
        fr_fields row = fr_add_row(&hosts);
        fr_set(row, "cpus", "CPUs", fr_rounded(rose[FR_HOST_CPUS]));
        set_host_counters(row, rose, 1);
        fr_set(row, "host", "host, with all else that ran on it",
               fr_named(source, source->hosts.at[i].name));
        fr_rows intervals = fr_add_table(fr_shown_if(row, false), "intervals");
        for (size_t k = 1; k <= load->intervals && fr_is_used(intervals.parent); k++)
            set_host_counters(fr_add_row(&intervals), fr_load_row(load, load->hosts, i, k), 1);
    }
}

static fr_load_change sum_rows(const fr_system_load *load, const fr_load_change *table,
                               size_t members, size_t first, size_t end)
{
    fr_load_change sum = {{0}};
    for (size_t member = 0; member < members; member++)
        for (size_t row = first; row < end; row++)
            for (size_t k = 0; k < FR_LOAD_COUNT; k++)
                sum.counters[k] += fr_load_row(load, table, member, row + 1)[k];
    return sum;
}

/* The JSON has the intervals of each rank and host. People see their means. */
static void add_history(fr_fields out, const fr_report *report)
{
    const fr_system_load *load = &report->load;
    const fr_source *source = fr_trace_source(report->trace);
    size_t step = (load->intervals + MOST_INTERVALS_SHOWN - 1) / MOST_INTERVALS_SHOWN;
    fr_rows rows = fr_add_table(fr_for_people(out), NULL);
    rows.limit = MOST_INTERVALS_SHOWN;
    rows.caption = source->mpi
                       ? "Over time: an average rank on the left, an average host on the right"
                       : "Over time: all processes on the left, an average host on the right";
    for (size_t first = 0; first < load->intervals && load->intervals > 1; first += step) {
        size_t end = (size_t)fr_min((int64_t)(first + step), (int64_t)load->intervals);
        fr_load_change job = sum_rows(load, load->processes, source->processes.count, first, end),
                       hosts = sum_rows(load, load->hosts, source->hosts.count, first, end);
        double ns = fmax((double)((int64_t)(end - first) * load->interval_ns), 1) *
                    (source->mpi ? (double)source->processes.count : 1),
               *rose = job.counters;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, NULL, "until",
               fr_time((double)(fr_trace_window(report->trace).begin_ns +
                                (int64_t)end * load->interval_ns)));
        fr_set(row, NULL, "user", fr_part_of(rose[FR_LOAD_USER_NS], ns));
        fr_set(row, NULL, "system", fr_part_of(rose[FR_LOAD_SYSTEM_NS], ns));
        fr_set(row, NULL, "I/O wait", fr_part_of(rose[FR_LOAD_IO_WAIT_NS], ns));
        fr_set(row, NULL, "switches/s",
               fr_rounded((rose[FR_LOAD_VOLUNTARY_SWITCHES] + rose[FR_LOAD_FORCED_SWITCHES]) / ns *
                          1e9));
        fr_set(row, NULL, "faults/s",
               fr_rounded((rose[FR_LOAD_MINOR_FAULTS] + rose[FR_LOAD_MAJOR_FAULTS]) / ns * 1e9));
        fr_set(row, NULL, "|", fr_string("|"));
        set_host_counters(row, hosts.counters, (double)((end - first) * source->hosts.count));
    }
}

static void add_bytes(fr_fields out, const fr_system_load *load)
{
    const struct {
        const char *key, *name;
        const double *bytes;
    } kinds[] = {
        {"kernel", "counted by the kernel", load->kernel_bytes},
        {"recorded", "  recorded in files", load->recorded_bytes},
        {"other", "  sockets, pipes, terminals, /proc and MPI's own files", load->other_bytes},
        {"missed", "  missed", load->missed_bytes},
        {"device", "from and to block devices, also through mmap", load->device_bytes}};
    fr_fields sides[] = {fr_add_group(out, "bytes_read"), fr_add_group(out, "bytes_written")};
    fr_rows rows = fr_add_table(fr_shown_if(out, load->has_bytes), NULL);
    rows.limit = FR_COUNT(kinds);
    for (size_t i = 0; i < FR_COUNT(kinds); i++) {
        fr_fields row = fr_add_row(&rows);
        for (size_t side = 0; side < 2; side++) {
            fr_value bytes = fr_if(load->has_bytes, fr_rounded_size(kinds[i].bytes[side]));
            fr_set(sides[side], kinds[i].key, NULL, bytes);
            fr_set(row, NULL, side ? "written" : "read", bytes);
        }
        fr_set(row, NULL, "bytes", fr_string(kinds[i].name));
    }
    if (!load->has_bytes)
        fr_add_line(out, NULL, "The kernel's counters of bytes were not measured.");
}

void fr_add_load(fr_fields out, const fr_report *report)
{
    out = fr_shown_if(out, fr_trace_has(report->trace).host_load);
    fr_add_section(out, "System load", report->load.measured ? NULL : "not measured");
    if (!report->load.measured) {
        fr_set(out, "load", NULL, FR_NULL);
        return;
    }
    out = fr_add_group(out, "load");
    fr_set(out, "interval_s", NULL, fr_time((double)report->load.interval_ns));
    add_members(out, report);
    add_history(out, report);
    add_bytes(out, &report->load);
}

void fr_add_metrics(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    FR_AUTO fr_metric_rows metrics = fr_metrics_sum(source);
    out = fr_shown_if(out, !source->has.host_load);
    fr_add_section(out, "Metrics", "%s",
                   metrics.count ? "of the whole job; a counter's total, or a gauge's readings"
                                 : "none was imported");
    fr_rows rows = fr_add_table(out, "metrics");
    FR_EACH (metric, metrics) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "total", "total", fr_if(metric->accumulates, fr_real(metric->rise, NULL)));
        fr_set(row, "least", "least", fr_real(metric->least, NULL));
        fr_set(row, "mean", "mean", fr_real(metric->sum / (double)metric->readings, NULL));
        fr_set(row, "most", "most", fr_real(metric->most, NULL));
        fr_set(row, "unit", "unit", fr_string(fr_name(source, metric->unit)));
        fr_set(row, "name", "metric", fr_string(fr_name(source, metric->name)));
        fr_set(row, "locations", NULL, fr_count(metric->locations));
        fr_set(row, "readings", NULL, fr_count(metric->readings));
    }
}

void fr_note_missed_bytes(fr_sentences notes, const fr_report *report)
{
    const fr_system_load *load = &report->load;
    double processes = (double)fr_process_count(report->trace),
           least = UNSEEN_BYTES_A_PROCESS * processes,
           mapped = (double)report->files.total.mapped_bytes;
    for (size_t i = 0; i < 2 && load->has_bytes; i++)
        if (load->missed_bytes[i] > fmax(least, NOTABLE_BYTES * load->recorded_bytes[i]))
            fr_sentence(notes,
                        "The kernel counts %s more %s than was recorded. Direct system calls, "
                        "static or setuid children, wide streams and pauses are not seen.",
                        fr_show_bytes(load->missed_bytes[i]).text, i ? "written" : "read");
    if (load->has_bytes && !report->files.total.mapped_bytes &&
        load->device_bytes[1] >
            USUAL_AMPLIFICATION * load->kernel_bytes[1] + USUAL_DEVICE_BYTES_A_PROCESS * processes)
        fr_sentence(notes,
                    "%s were written to block devices, far more than was recorded. libaio and "
                    "io_uring are not seen.",
                    fr_show_bytes(load->device_bytes[1]).text);
    if (mapped > fmax(least, NOTABLE_BYTES * (load->recorded_bytes[0] + load->recorded_bytes[1])))
        fr_sentence(notes,
                    "%s of files were mapped into memory. What is read or written there counts as "
                    "computing.",
                    fr_show_bytes(mapped).text);
}
