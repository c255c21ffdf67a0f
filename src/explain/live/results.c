#include "explain/live/results.h"

#include <math.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "present/json.h"
#include "present/table.h"

enum { PARTS = 5, MOST_RANK_SERIES = 16 };
static const char *const part_names[PARTS] = {"compute", "waiting", "transfer", "files", "other"};

static double share_of(const fr_time_split *split, size_t part)
{
    const double ns[PARTS] = {split->compute_ns, split->waiting_ns, split->transfer_ns,
                              split->files_ns, split->startup_ns + split->unrecorded_ns};
    return fr_split_total(split) > 0 ? ns[part] / fr_split_total(split) : 0;
}

static const char *state_of(const fr_live *live)
{
    return live->running ? "running" : "ended";
}

static uint32_t pending_site(const fr_live *live, const fr_location *location)
{
    return fr_pool_of(live->trace, location->pending_event)->site;
}

static void print_stuck(const fr_live *live, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(live->trace);
    fr_table table = {.align = "rrll"};
    fr_table_row(&table, "%s\tfor\twaits for\tstuck in", fr_member_noun(source));
    for (size_t i = 0; i < live->stuck.count && i < top; i++) {
        const fr_location *location = fr_location_at(live->trace, live->stuck.at[i]);
        char *site = fr_describe_site(source, pending_site(live, location));
        fr_table_row(&table, "%u\t%s\t%s\t%s", location->rank,
                     fr_show_time((double)location->pending_ns).text,
                     location->waits_for.count
                         ? fr_show_ranks(location->waits_for.at, location->waits_for.count).text
                         : "",
                     site);
        free(site);
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    if (live->stuck.count > top)
        fprintf(out, "  and %s more\n", fr_show_count(live->stuck.count - top).text);
}

static void print_busiest(const fr_live *live, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(live->trace);
    fr_table table = {.align = "rrrrrl"};
    fr_table_row(&table, "slowest %s\tcompute\twaiting\ttransfer\tfiles\thost",
                 fr_member_noun(source));
    for (size_t i = 0; i < live->busiest.count && i < top; i++) {
        const fr_process *process = &source->processes.at[live->busiest.at[i]];
        const fr_time_split *split = &live->profile.processes[live->busiest.at[i]];
        if (fr_split_total(split) > 0)
            fr_table_row(&table, "%u\t%s\t%s\t%s\t%s\t%s", process->rank,
                         fr_show_share(share_of(split, 0), 1).text,
                         fr_show_share(share_of(split, 1), 1).text,
                         fr_show_share(share_of(split, 2), 1).text,
                         fr_show_share(share_of(split, 3), 1).text,
                         fr_name(source, source->hosts.at[process->host].name));
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
}

static void print_functions(const fr_live *live, size_t top, FILE *out)
{
    double total_ns = fr_split_total(&live->profile.total);
    fr_table table = {.align = "rl"};
    fr_table_row(&table, "share\tfunction");
    for (size_t i = 0; i < live->profile.regions.count && i < top; i++) {
        const fr_region_row *row = &live->profile.regions.at[i];
        if (row->inclusive_ns > 0.005 * total_ns)
            fr_table_row(&table, "%s\t%s", fr_show_share(row->inclusive_ns, total_ns).text,
                         fr_trace_name(live->trace, row->name));
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
}

void fr_view_live(const fr_live *live, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(live->trace);
    fprintf(out, "%s on %s    %s %s %s    %s\n\n  last %s:",
            fr_show_many(source->rank_count, fr_member_noun(source)).text,
            fr_show_many(source->hosts.count, "host").text, state_of(live),
            live->running ? "for" : "after", fr_show_time((double)live->elapsed_ns).text,
            fr_name(source, source->command),
            fr_show_time((double)fr_runtime_ns(live->trace)).text);
    for (size_t part = 0; part < PARTS; part++)
        if (part + 1 < PARTS || share_of(&live->profile.total, part) > 0.005)
            fprintf(out, "  %s %s ", part_names[part],
                    fr_show_share(share_of(&live->profile.total, part), 1).text);
    fprintf(out, "\n  messages %s/s, %s/s    read %s/s, written %s/s    power %s",
            fr_show_count((uint64_t)(live->messages + 0.5)).text,
            fr_show_bytes(live->message_bytes).text, fr_show_bytes(live->read_bytes).text,
            fr_show_bytes(live->written_bytes).text,
            isnan(live->watts) ? "not measured" : fr_show_unit(live->watts, "W").text);
    if (live->watts_cover)
        fprintf(out, " (%s)", live->watts_cover);
    fputc('\n', out);
    if (live->running && live->age_ns > 10000 * FR_MS)
        fprintf(out, "  Nothing has been written for %s: the job or its host may be gone.\n",
                fr_show_time((double)live->age_ns).text);
    if (live->stuck.count)
        print_stuck(live, top, out);
    print_busiest(live, top, out);
    print_functions(live, top, out);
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

static void add_shares(json_t *object, const fr_time_split *split)
{
    for (size_t part = 0; part < PARTS; part++)
        fr_json_set(object, part_names[part], json_real(share_of(split, part)));
}

void fr_view_live_json(const fr_live *live, FILE *out)
{
    const fr_source *source = fr_trace_source(live->trace);
    json_t *result = fr_json_result();
    fr_json_set(result, "running", json_boolean(live->running));
    fr_json_set(result, "ranks", json_integer(source->rank_count));
    for (size_t i = 0; i < FIGURES; i++) {
        figure each = figure_at(live, i);
        fr_json_set(result, each.name, isnan(each.value) ? json_null() : json_real(each.value));
    }
    add_shares(fr_json_add_object(result, "shares"), &live->profile.total);
    json_t *slowest = fr_json_add_array(result, "slowest"),
           *stuck = fr_json_add_array(result, "stuck");
    for (size_t i = 0; i < live->busiest.count; i++) {
        json_t *row = fr_json_add_row(slowest);
        fr_json_set(row, "rank", json_integer(source->processes.at[live->busiest.at[i]].rank));
        add_shares(row, &live->profile.processes[live->busiest.at[i]]);
    }
    for (size_t i = 0; i < live->stuck.count; i++) {
        const fr_location *location = fr_location_at(live->trace, live->stuck.at[i]);
        const fr_site *site = fr_site_at(source, pending_site(live, location));
        json_t *row = fr_json_add_row(stuck);
        fr_json_set(row, "rank", json_integer(location->rank));
        fr_json_set(row, "thread", json_integer(location->thread));
        fr_json_set(row, "call", fr_json_name(source, site->callee));
        fr_json_set_place(row, source, site->frames[0]);
        fr_json_set(row, "waits_for", fr_json_ids(&location->waits_for));
        fr_json_set(row, "waited_s", fr_json_seconds((double)location->pending_ns));
    }
    fr_json_finish(result, out);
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
        const fr_time_split *split = &live->profile.processes[live->busiest.at[i]];
        open_series(live, "rank_busy_ratio", run, out);
        fprintf(out, ",rank=\"%u\"} %.6g\n", source->processes.at[live->busiest.at[i]].rank,
                fr_split_total(split) > 0 ? 1 - share_of(split, 1) : 0);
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

void fr_view_live_prometheus(const fr_live *live, const char *run, FILE *out)
{
    char *name = fr_text_printable(run);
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
        fprintf(out, ",part=\"%s\"} %.6g\n", part_names[part],
                share_of(&live->profile.total, part));
    }
    print_rank_series(live, name, out);
    free(name);
}
