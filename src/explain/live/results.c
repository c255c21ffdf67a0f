#include "explain/live/results.h"

#include <math.h>

#include "base/text/text.h"
#include "explain/fields.h"

/* The parts of the time are the activities before start-up, and then all others as one. */
enum { OTHER = FR_STARTING, PARTS, MOST_RANK_SERIES = 16 };
/* A smaller share would fill the screen with rows that flicker. */
#define LEAST_SHARE 0.005
/* A collector writes at least every second, so this is no delay of a job that lives. */
#define SILENT_NS (10 * FR_SECOND)

static const char *part_name(size_t part)
{
    return part == OTHER ? "other" : fr_activity_words[part].name;
}

static double share_of(const fr_split *split, size_t part)
{
    double ns = split->ns[part] + (part == OTHER ? split->ns[FR_UNRECORDED] : 0);
    return fr_split_total(split) > 0 ? ns / fr_split_total(split) : 0;
}

static uint32_t pending_site(const fr_live *live, const fr_location *location)
{
    return fr_pool_of(live->trace, location->pending_event)->site;
}

typedef struct {
    const char *name, *help;
    double value;
} figure;
enum { FIGURES = 8 };

static figure figure_at(const fr_live *live, size_t i)
{
    return (figure[FIGURES]){
        {"messages_per_second", "Point-to-point messages.", live->messages},
        {"message_bytes_per_second", "Bytes in those messages.", live->message_bytes},
        {"file_calls_per_second", "File calls.", live->file_calls},
        {"read_bytes_per_second", "Bytes read from files.", live->read_bytes},
        {"written_bytes_per_second", "Bytes written to files.", live->written_bytes},
        {"power_watts", "Power of the hosts that have sensors.", live->watts},
        {"elapsed_seconds", "Time since the job's start.", (double)live->elapsed_ns / 1e9},
        {"age_seconds", "Time since the run was written to.", (double)live->age_ns / 1e9}}[i];
}

static void add_stuck(fr_fields out, const fr_live *live)
{
    const fr_source *source = fr_trace_source(live->trace);
    fr_rows rows = fr_add_table(out, "stuck");
    rows.follows_top = false;
    FR_EACH (index, live->stuck) {
        const fr_location *location = fr_location_at(live->trace, *index);
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "rank", fr_member_noun(source), fr_id(location->rank));
        fr_set(row, "thread", NULL, fr_id(location->thread));
        fr_set(row, "waited_s", "for", fr_time((double)location->pending_ns));
        fr_set(row, "waits_for", "waits for", fr_ranks(&location->waits_for));
        fr_set_site(row, "stuck in", source, pending_site(live, location));
    }
}

static void add_slowest(fr_fields out, const fr_live *live)
{
    const fr_source *source = fr_trace_source(live->trace);
    fr_rows rows = fr_add_table(out, "slowest");
    for (size_t i = 0; i < live->busiest.count; i++) {
        uint32_t process = live->busiest.at[i];
        const fr_split *split = &live->account.processes[process];
        fr_fields row = fr_shown_if(fr_add_row(&rows), i < rows.limit && fr_split_total(split) > 0);
        fr_set(row, "rank", source->mpi ? "slowest rank" : "slowest process",
               fr_id(source->processes.at[process].rank));
        for (size_t part = 0; part < PARTS; part++)
            fr_set(row, part_name(part), part == OTHER ? NULL : part_name(part),
                   fr_ratio(share_of(split, part)));
        fr_set(row, "host", "host", fr_host_of(source, process));
    }
}

static void add_functions(fr_fields out, const fr_live *live)
{
    double total_ns = fr_split_total(&live->account.total);
    fr_rows rows = fr_add_table(out, "functions");
    for (size_t i = 0; i < live->profile.regions.count; i++) {
        const fr_region_row *region = &live->profile.regions.at[i];
        if (region->inclusive_ns <= LEAST_SHARE * total_ns)
            break;
        fr_fields row = fr_shown_if(fr_add_row(&rows), i < rows.limit);
        fr_set(row, "share", "share", fr_part_of(region->inclusive_ns, total_ns));
        fr_set(row, "name", "function", fr_string(fr_trace_name(live->trace, region->name)));
    }
}

void fr_describe_live(fr_fields out, const void *subject)
{
    const fr_live *live = subject;
    const fr_source *source = fr_trace_source(live->trace);
    fr_add_fact(out, "%s on %s", fr_show_many(source->rank_count, fr_member_noun(source)).text,
                fr_show_many(source->hosts.count, "host").text);
    fr_add_fact(out, "%s %s", live->running ? "running for" : "ended after",
                fr_show_time((double)live->elapsed_ns).text);
    fr_add_fact(out, "%s", fr_name(source, source->command));
    fr_set(out, "running", NULL, fr_flag(live->running));
    fr_set(out, "ranks", NULL, fr_count(source->rank_count));
    for (size_t i = 0; i < FIGURES; i++)
        fr_set(out, figure_at(live, i).name, NULL, fr_real(figure_at(live, i).value, NULL));
    fr_set(out, NULL, "last",
           fr_owned(fr_format("%s:", fr_show_time((double)fr_runtime_ns(live->trace)).text)));
    fr_fields shares = fr_add_group(out, "shares");
    for (size_t part = 0; part < PARTS; part++) {
        double share = share_of(&live->account.total, part);
        fr_set(fr_shown_if(shares, part != OTHER || share > LEAST_SHARE), part_name(part),
               part_name(part), fr_ratio(share));
    }
    fr_end_line(out);
    fr_set(out, NULL, "messages",
           fr_shown_as(fr_rounded(live->messages), "%s/s, %s/s",
                       fr_show_count((uint64_t)llround(live->messages)).text,
                       fr_show_bytes(live->message_bytes).text));
    fr_set(out, NULL, "read", fr_owned(fr_format("%s/s", fr_show_bytes(live->read_bytes).text)));
    fr_set(out, NULL, "written",
           fr_owned(fr_format("%s/s", fr_show_bytes(live->written_bytes).text)));
    fr_set(out, NULL, "power",
           isnan(live->watts)
               ? fr_string("not measured")
               : fr_owned(fr_format(live->watts_cover ? "%s (%s)" : "%s",
                                    fr_show_unit(live->watts, "W").text, live->watts_cover)));
    fr_sentences warnings = fr_add_sentences(out, "warnings", FR_TONE_WARNING);
    if (live->running && live->age_ns > SILENT_NS)
        fr_sentence(warnings, "Nothing has been written for %s: the job or its host may be gone.",
                    fr_show_time((double)live->age_ns).text);
    add_stuck(out, live);
    add_slowest(out, live);
    add_functions(out, live);
}

static void print_label(const char *name, const char *printable, FILE *out)
{
    fprintf(out, "%s=\"", name);
    for (; *printable; printable++)
        fprintf(out, "%s%c", *printable == '"' || *printable == '\\' ? "\\" : "", *printable);
    fputc('"', out);
}

static void declare(const char *name, const char *help, FILE *out)
{
    fprintf(out, "# HELP forerun_%s %s\n# TYPE forerun_%s gauge\n", name, help, name);
}

/* Leaves the braces open for more labels. */
static void open_series(const fr_live *live, const char *name, const char *run, FILE *out)
{
    const fr_source *source = fr_trace_source(live->trace);
    fprintf(out, "forerun_%s{", name);
    print_label("run", run, out);
    if (source->batch_job)
        print_label(",job_id", fr_name(source, source->batch_job), out);
}

static void print_figure(const fr_live *live, figure each, const char *run, FILE *out)
{
    if (isnan(each.value))
        return;
    declare(each.name, each.help, out);
    open_series(live, each.name, run, out);
    fprintf(out, "} %.9g\n", each.value);
}

/* Ranks are labels only for the few that matter: each label is a time series for the site. */
static void print_rank_series(const fr_live *live, const char *run, FILE *out)
{
    const fr_source *source = fr_trace_source(live->trace);
    declare("rank_busy_ratio", "Time not spent waiting, for the slowest ranks.", out);
    for (size_t i = 0; i < live->busiest.count && i < MOST_RANK_SERIES; i++) {
        const fr_split *split = &live->account.processes[live->busiest.at[i]];
        open_series(live, "rank_busy_ratio", run, out);
        fprintf(out, ",rank=\"%u\"} %.6g\n", source->processes.at[live->busiest.at[i]].rank,
                fr_split_total(split) > 0 ? 1 - share_of(split, FR_WAITING) : 0);
    }
    declare("stuck_seconds", "Time in one call, for the threads that are stuck longest.", out);
    for (size_t i = 0; i < live->stuck.count && i < MOST_RANK_SERIES; i++) {
        const fr_location *location = fr_location_at(live->trace, live->stuck.at[i]);
        open_series(live, "stuck_seconds", run, out);
        fprintf(out, ",rank=\"%u\",thread=\"%u\"", location->rank, location->thread);
        print_label(",call",
                    fr_name(source, fr_site_at(source, pending_site(live, location))->callee), out);
        fprintf(out, "} %.6g\n", (double)location->pending_ns / 1e9);
    }
}

void fr_print_prometheus(const fr_live *live, const char *run, FILE *out)
{
    FR_AUTO char *name = fr_text_printable(run);
    const figure counts[] = {
        {"running", "1 until the job ends.", live->running},
        {"ranks", "Ranks, or processes.", fr_trace_source(live->trace)->rank_count},
        {"stuck_threads", "Threads in one call for a second or more.", (double)live->stuck.count}};
    for (size_t i = 0; i < FR_COUNT(counts); i++)
        print_figure(live, counts[i], name, out);
    for (size_t i = 0; i < FIGURES; i++)
        print_figure(live, figure_at(live, i), name, out);
    declare("time_ratio", "The split of the last two seconds.", out);
    for (size_t part = 0; part < PARTS; part++) {
        open_series(live, "time_ratio", name, out);
        fprintf(out, ",part=\"%s\"} %.6g\n", part_name(part), share_of(&live->account.total, part));
    }
    print_rank_series(live, name, out);
}
