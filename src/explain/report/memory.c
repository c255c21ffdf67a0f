/* Memory over time, and what to ask the batch system for next time. */
#include <math.h>

#include "explain/report/results.h"

enum { TIMES_SHOWN = 4 };
/* What a request has to spare, since runs differ and some memory is not a process's own. */
#define MEMORY_MARGIN 1.2
#define TIME_MARGIN 1.25
#define NEARLY_FULL 0.85
#define SHORT_NS 60e9
#define FAR_OFF 20
#define LITTLE_BYTES 250e6

static const char *limit_name(const fr_process *process)
{
    return process->limit_group ? "the job's limit" : "the host's memory";
}

bool fr_is_nearly_full(const fr_report *report, size_t process)
{
    double limit = (double)fr_trace_process(report->trace, process)->limit_bytes;
    const fr_rank_memory *own = &report->memory.processes[process];
    double peak = (double)fr_trace_process(report->trace, process)->peak_bytes;
    return limit > 0 && own->group_bytes + fmax(peak - own->last_bytes, 0) >= NEARLY_FULL * limit;
}

/* Slurm's M is 1,048,576 bytes. 0 if the job has not shown all that it needs. */
static double suggested_bytes(const fr_report *report)
{
    const double mebibyte = 1 << 20;
    double bytes = MEMORY_MARGIN * (double)fr_trace_source(report->trace)->outline.peak_bytes,
           unit = (bytes > 10240 * mebibyte ? 1024 : 100) * mebibyte;
    return report->complete ? ceil(bytes / unit) * unit : 0;
}

static double suggested_minutes(const fr_report *report)
{
    const fr_outline *outline = &fr_trace_source(report->trace)->outline;
    return suggested_bytes(report) > 0
               ? ceil(TIME_MARGIN * (double)(outline->end_ns - outline->begin_ns) / 60e9) + 1
               : 0;
}

static void add_request_line(fr_fields out, const fr_report *report)
{
    uint64_t mebibytes = (uint64_t)suggested_bytes(report) >> 20,
             minutes = (uint64_t)suggested_minutes(report);
    bool is_round = mebibytes % 1024 == 0;
    if (mebibytes)
        fr_add_line(
            out, "Next time:", "--mem=%llu%c --time=%llu:%02llu:00 would do for this job%s.",
            (unsigned long long)(is_round ? mebibytes >> 10 : mebibytes), is_round ? 'G' : 'M',
            (unsigned long long)minutes / 60, (unsigned long long)minutes % 60,
            report->memory.growing.count ? ", but not for a longer one" : "");
}

/* Many a short program fills its tables from start to end, and is then done. */
static bool is_passing(const fr_report *report, size_t process)
{
    double runtime_ns = (double)fr_runtime_ns(report->trace);
    return report->complete && runtime_ns < SHORT_NS &&
           report->memory.left_ns > FAR_OFF * runtime_ns &&
           report->memory.processes[process].growth_bytes_per_s * runtime_ns / 1e9 < LITTLE_BYTES;
}

static void add_growth_line(fr_fields out, const fr_report *report)
{
    const fr_memory_use *use = &report->memory;
    const fr_source *source = fr_trace_source(report->trace);
    size_t fastest = SIZE_MAX;
    for (size_t i = 0; i < source->processes.count; i++)
        if (use->processes[i].grows &&
            (fastest == SIZE_MAX ||
             use->processes[i].growth_bytes_per_s > use->processes[fastest].growth_bytes_per_s))
            fastest = i;
    if (fastest == SIZE_MAX || is_passing(report, fastest))
        return;
    bool is_one = use->growing.count == 1;
    FR_AUTO char *outlook =
        isfinite(use->left_ns)
            ? fr_format(" At that rate, %s of %s is reached %s after the last reading.",
                        limit_name(&source->processes.at[use->tightest]),
                        fr_show_bytes((double)source->processes.at[use->tightest].limit_bytes).text,
                        fr_show_time(use->left_ns).text)
            : fr_copy_text("");
    fr_add_line(out, "Memory:",
                "%s grow%s steadily, by %s%s a second, to %s.%s Unless the job is meant to keep "
                "ever more data, look for a leak.",
                source->mpi ? fr_show_ranks(use->growing.at, use->growing.count).text
                            : fr_show_many(use->growing.count, "process").text,
                is_one ? "s" : "", is_one ? "" : "up to ",
                fr_show_bytes(use->processes[fastest].growth_bytes_per_s).text,
                fr_show_bytes((double)source->processes.at[fastest].peak_bytes).text, outlook);
}

void fr_add_memory_line(fr_fields out, const fr_report *report)
{
    const fr_memory_use *use = &report->memory;
    const fr_source *source = fr_trace_source(report->trace);
    add_growth_line(out, report);
    if (!use->growing.count && use->tightest != FR_NONE &&
        fr_is_nearly_full(report, use->tightest)) {
        const fr_process *process = &source->processes.at[use->tightest];
        fr_add_line(out, "Memory:", "on %s, the job comes near %s of %s.",
                    fr_name(source, source->hosts.at[process->host].name), limit_name(process),
                    fr_show_bytes((double)process->limit_bytes).text);
    }
    if (source->batch_job)
        add_request_line(out, report);
}

static void add_rank(fr_fields row, const fr_report *report, size_t i)
{
    const fr_trace *trace = report->trace;
    const fr_process *process = fr_trace_process(trace, i);
    const fr_rank_memory *own = &report->memory.processes[i];
    fr_set(row, NULL, fr_member_noun(fr_trace_source(trace)), fr_id(process->rank));
    for (int64_t k = 1; k <= TIMES_SHOWN; k++) {
        int64_t ns = k * fr_runtime_ns(trace) / (TIMES_SHOWN + 1);
        fr_set(row, NULL, fr_keep(row, fr_format("at %s", fr_show_time((double)ns).text)),
               fr_rounded_size(fr_resident_bytes_at(trace, process, ns)));
    }
    fr_set(row, NULL, "peak", fr_size(process->peak_bytes));
    fr_set(row, NULL, "steady growth", fr_if(own->grows, fr_byte_rate(own->growth_bytes_per_s)));
    fr_set(row, NULL, "shared limit", fr_size(process->limit_bytes));
    fr_set(row, NULL, "host", fr_host_of(fr_trace_source(trace), i));
}

void fr_add_memory(fr_fields out, const fr_report *report)
{
    const fr_memory_use *use = &report->memory;
    const fr_source *source = fr_trace_source(report->trace);
    const fr_process *tightest =
        use->tightest == FR_NONE ? NULL : &source->processes.at[use->tightest];
    out = fr_shown_if(out, source->outline.peak_bytes);
    fr_add_section(out, "Memory", "resident, over time");
    fr_rows rows = fr_add_table(fr_for_people(out), NULL);
    for (size_t i = 0; i < source->processes.count && out.is_shown; i++)
        add_rank(fr_add_weighted_row(&rows, source->processes.count > rows.limit
                                                ? (double)source->processes.at[i].peak_bytes
                                                : 0),
                 report, i);
    fr_fields group = fr_add_group(out, "memory");
    fr_set(group, "host_peak_bytes", "most on a host",
           fr_if(source->outline.peak_bytes, fr_size(source->outline.peak_bytes)));
    fr_set(group, "limit_bytes", NULL, tightest ? fr_size(tightest->limit_bytes) : FR_NULL);
    fr_set(group, "limit_is_cgroup", NULL, tightest ? fr_flag(tightest->limit_group) : FR_NULL);
    fr_set(group, "limit_reached_in_s", NULL, fr_time(use->left_ns));
    fr_set(group, "growing_ranks", NULL, fr_ranks(&use->growing));
    fr_set(group, "suggested_bytes", NULL,
           fr_if(suggested_bytes(report) > 0, fr_rounded_size(suggested_bytes(report))));
    fr_set(group, "suggested_time_s", NULL,
           fr_if(suggested_bytes(report) > 0, fr_time(suggested_minutes(report) * 60e9)));
    if (!source->batch_job)
        add_request_line(out, report);
}
