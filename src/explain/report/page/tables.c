/* What the timeline and the interactive panels of a report's page need of the whole job.
 * web/report/types.js describes it. Times are nanoseconds, like those that are packed. */
#include <math.h>

#include "base/text/text.h"
#include "explain/report/page/draft.h"
#include "explain/report/results.h"

enum { LONGEST_SENTENCE = 2000, LONGEST_NAME = 400, ROWS_PER_EXCERPT = 50 };

static json_t *take_text(char *text, size_t most_bytes)
{
    json_t *string = fr_json_clipped(text, most_bytes);
    free(text);
    return string;
}

static void add_job(const fr_report_draft *draft, json_t *data)
{
    const fr_trace *trace = draft->trace;
    const fr_source *source = fr_trace_source(trace);
    fr_json_set(data, "run", fr_json_clipped(draft->options.run, LONGEST_SENTENCE));
    fr_json_set(data, "noun", json_string(fr_member_noun(source)));
    fr_json_set(data, "ranks", json_integer(source->rank_count));
    fr_json_set(data, "hasThreads", json_boolean(fr_has_threads(trace)));
    fr_json_set(data, "hosts", fr_json_count(source->hosts.count));
    fr_json_set(data, "runtime", json_integer(fr_runtime_ns(trace)));
    fr_json_set(data, "offset",
                json_integer(fr_trace_window(trace).begin_ns
                                 ? fr_max(fr_zero_ns(trace) - source->begin_ns, 0)
                                 : 0));
    fr_json_set(data, "events", fr_json_count(fr_trace_sums(trace).events_read));
    fr_json_set(data, "isProfile", json_boolean(!source->has.event_times));
    fr_json_set(data, "isInstrumented", json_boolean(source->has.function_visits));
    fr_json_set(data, "isThinned", json_boolean(fr_is_thinned(trace)));
    fr_json_set(data, "hiddenThreads", fr_json_count(draft->lanes.hidden_count));
    fr_json_set(data, "leavesLeftOut", fr_json_count(draft->tree.left_out));
    json_t *activities = fr_json_add_array(data, "activities"),
           *waits = fr_json_add_array(data, "waitNames");
    for (fr_activity i = 0; i < FR_ACTIVITIES; i++)
        json_array_append_new(activities, json_pack("{ssss}", "name", fr_activity_name(trace, i),
                                                    "colour", fr_activity_words[i].colour));
    for (fr_wait_kind kind = 0; kind < FR_WAIT_KIND_COUNT; kind++)
        json_array_append_new(waits, json_string(fr_wait_name(kind)));
}

/* As first and last of each stretch. */
static json_t *rank_stretches(const fr_ids *ranks, size_t most)
{
    json_t *stretches = json_array();
    for (size_t i = 0, first = 0; i < ranks->count && json_array_size(stretches) < most; i++) {
        if (i + 1 < ranks->count && ranks->at[i + 1] == ranks->at[i] + 1)
            continue;
        json_array_append_new(stretches,
                              json_pack("[ii]", (int)ranks->at[first], (int)ranks->at[i]));
        first = i + 1;
    }
    return stretches;
}

static void add_moment(const fr_report_draft *draft, json_t *row, size_t position)
{
    const fr_finding *finding = &draft->report->findings.list.at[position];
    const fr_moment *moment = &draft->moments[position];
    fr_json_set(row, "ranks", rank_stretches(&finding->ranks, draft->rows));
    fr_json_set(row, "source", fr_excerpt_json(draft, finding->place));
    fr_json_set(row, "lane", json_integer(draft->lanes.of_location[moment->location]));
    fr_json_set(
        row, "view",
        json_pack("[II]", (json_int_t)moment->view.begin_ns, (json_int_t)moment->view.end_ns));
    json_t *marks = fr_json_add_array(row, "marks");
    for (size_t k = 0; k < moment->marks.count && k < draft->rows; k++) {
        const fr_leg *mark = &moment->marks.at[k];
        json_array_append_new(marks,
                              json_pack("[iII]", (int)draft->lanes.of_location[mark->location],
                                        (json_int_t)mark->begin_ns, (json_int_t)mark->end_ns));
    }
}

/* Those of the first screen are `verdict`, and `findings` has the ones that the timeline can show.
 */
static void add_findings(const fr_report_draft *draft, json_t *data)
{
    const fr_whole_job *job = draft->report->job;
    json_t *verdict = fr_json_add_array(data, "verdict"),
           *findings = fr_json_add_array(data, "findings");
    FR_EACH (finding, job->findings) {
        bool is_here = finding->position != FR_NONE;
        json_array_append_new(verdict, json_pack("{sssi}", "kind", finding->kind, "finding",
                                                 is_here ? (int)json_array_size(findings) : -1));
        if (!is_here)
            continue;
        json_t *row = fr_json_add_row(findings);
        fr_json_set(row, "kind", json_string(finding->kind));
        fr_json_set(row, "advice",
                    take_text(fr_job_finding_advice(job, finding), LONGEST_SENTENCE));
        fr_json_set(row, "where",
                    take_text(fr_describe_place(job->places, finding->place), LONGEST_NAME));
        fr_json_set(row, "saving", fr_json_rounded(finding->saving_ns));
        fr_json_set(row, "share", json_real(finding->saving_ns / fmax((double)job->runtime_ns, 1)));
        add_moment(draft, row, finding->position);
    }
}

static double inclusive_ns(const fr_region_row *region)
{
    return region->inclusive_ns + region->callees_ns;
}

static int by_inclusive(const void *a, const void *b)
{
    const fr_region_row *x = *(const fr_region_row *const *)a,
                        *y = *(const fr_region_row *const *)b;
    return inclusive_ns(x) != inclusive_ns(y) ? FR_ORDER(inclusive_ns(y), inclusive_ns(x))
                                              : FR_ORDER(x, y);
}

static void add_functions(fr_report_draft *draft, json_t *data)
{
    const fr_source *source = fr_trace_source(draft->trace);
    const fr_profile *profile = &draft->report->profile;
    FR_AUTO FR_VEC(const fr_region_row *) order = {0};
    FR_EACH (each, profile->regions)
        FR_PUSH(order, each);
    FR_SORT(order, by_inclusive);
    json_t *rows = fr_json_add_array(data, "functions");
    for (size_t i = 0; i < order.count && i < draft->rows; i++) {
        const fr_region_row *region = order.at[i];

        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "name", json_integer(fr_draft_text(draft, fr_name(source, region->name))));
        fr_json_set(row, "kind", json_integer(region->kind));
        fr_json_set(row, "visits",
                    region->kind == FR_REGION_SAMPLED && !source->has.function_visits
                        ? NULL
                        : fr_json_count(region->visits));
        fr_json_set(row, "inclusive", fr_json_rounded(inclusive_ns(region)));
        fr_json_set(row, "exclusive", fr_json_rounded(region->exclusive_ns));
        fr_json_set(row, "waiting", fr_json_rounded(region->waiting_ns));
        fr_json_set(row, "critical", fr_json_rounded(region->critical_ns));
        fr_json_set(row, "spread",
                    region->inclusive_ns > 0
                        ? json_real(region->max_rank_ns * (double)source->processes.count /
                                    region->inclusive_ns)
                        : NULL);
        fr_json_set(row, "maxRank", json_integer(region->max_rank));
        if (region->place != FR_NONE && i < draft->rows / ROWS_PER_EXCERPT)
            fr_json_set(row, "source", fr_excerpt_json(draft, region->place));
    }
    fr_json_set(data, "functionCount", fr_json_count(order.count));
}

static void add_files(const fr_report_draft *draft, json_t *data)
{
    const fr_file_rows *patterns = &draft->report->files.patterns;
    const fr_file_keys *keys = &draft->file_keys;
    json_t *rows = fr_json_add_array(data, "files");
    double sums[FR_BIN_VALUES + 1] = {0};
    for (size_t i = 0; i < patterns->count; i++) {
        const fr_file_sums *file = &patterns->at[i];
        const fr_file_pattern *pattern = fr_file_pattern_at(draft->trace, file->id);
        const uint64_t *bytes = keys->counts_mpi[file->id] ? file->mpi.bytes : file->bytes;
        const double values[] = {file->ns, (double)file->calls, (double)bytes[0], (double)bytes[1],
                                 pattern->file_count};
        for (size_t k = 0; k < FR_COUNT(sums); k++)
            sums[k] = values[k] + (i > keys->count ? sums[k] : 0);
        if (i >= keys->count && i + 1 < patterns->count)
            continue;
        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "path",
                    i < keys->count ? take_text(fr_text_printable(pattern->path), LONGEST_NAME)
                                    : json_string("(all other files)"));
        fr_json_set(row, "sums", json_pack("[ffff]", sums[0], sums[1], sums[2], sums[3]));
        fr_json_set(row, "count", fr_json_rounded(sums[FR_BIN_VALUES]));
    }
}

void fr_add_tables(fr_report_draft *draft)
{
    json_t *data = draft->page.data;
    add_job(draft, data);
    add_findings(draft, data);
    add_functions(draft, data);
    add_files(draft, data);
}
