/* Exports of random jobs, held against the analysis of the same runs. */
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "support/random_job.h"
#include "support/test.h"
#include "trace/build/load.h"
#include "trace/export/export.h"
#include "trace/read/open.h"
#include "trace/read/run.h"

static const char *export_source(fr_source *source, const char *format, fr_window window)
{
    fr_export_request request = {
        .format = fr_export_format_named(format), .path = scratch_path(), .window = window};
    fr_export_result result;
    fr_error err = {""};
    assert_non_null(source);
    if (fr_export(source, &request, &result, &err) != 0)
        fail_msg("%s", err.text);
    fr_texts_free(&result.notes);
    return request.path;
}

static const char *export_run(const char *run, const char *format)
{
    fr_error err;
    return export_source(fr_source_open(run, 0, false, &err), format, (fr_window){0});
}

/* Every other one has several hosts, whose clocks differ. */
static sim_machine random_machine(int trial)
{
    return (sim_machine){.ranks = 2 + (int)random_below(7),
                         .call_ns = 200,
                         .latency_ns = 2000,
                         .ns_per_kb = 100,
                         .ranks_per_host = trial % 2,
                         .clock_offset_ns = (int64_t)random_below(2000000) - 1000000,
                         .clock_drift_ppm = (int64_t)random_below(60) - 30};
}

static const char *text_of(const json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));
    return text ? text : "";
}

static int64_t ns_of(const json_t *event)
{
    return llround(json_number_value(json_object_get(event, "ts")) * 1000);
}

static uint32_t rank_of(const json_t *event)
{
    return (uint32_t)json_integer_value(json_object_get(event, "pid")) - 1;
}

/* The export interpolates the clocks' corrections, and adds to a delay. */
enum { MARGIN_NS = 50 };

static bool is_message(const fr_trace *trace, const json_t *start, const json_t *finish)
{

    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message each = fr_message_at(trace, m);
        if (each.from == rank_of(start) && each.to == rank_of(finish) &&
            llabs(fr_enter_ns(trace, each.send) - ns_of(start)) < MARGIN_NS &&
            llabs(fr_leave_ns(trace, each.received) - ns_of(finish)) < MARGIN_NS)
            return true;
    }
    return false;
}

/* Returns their number. */
static size_t check_flows(const char *path, const fr_trace *trace)
{
    json_t *all = json_load_file(path, JSON_REJECT_DUPLICATES, NULL), *starts = json_object(),
           *event;
    size_t i, count = 0;
    assert_non_null(all);
    json_array_foreach(json_object_get(all, "traceEvents"), i, event)
    {
        if (strcmp(text_of(event, "ph"), "s") == 0)
            json_object_set(starts, text_of(event, "id"), event);
    }
    json_array_foreach(json_object_get(all, "traceEvents"), i, event)
    {
        if (strcmp(text_of(event, "ph"), "f") != 0)
            continue;
        const json_t *start = json_object_get(starts, text_of(event, "id"));
        assert_non_null(start);
        assert_true(ns_of(start) <= ns_of(event) + MARGIN_NS);
        assert_true(is_message(trace, start, event));
        count++;
    }
    assert_int_equal(count, json_object_size(starts));
    json_decref(starts);
    json_decref(all);
    return count;
}

TEST(arrows_are_the_reports_messages_at_the_reports_times)
{
    for (int trial = 0; trial < 12; trial++) {
        const char *run = sim_store(random_job(random_word(), random_machine(trial), 1), NULL);
        fr_trace *trace = load_trace(run);
        assert_int_equal(check_flows(export_run(run, "perfetto"), trace), fr_message_count(trace));
        fr_trace_free(trace);
    }
}

/* Rank 0 sends at 10 and 20 us. Rank 1 waits for its second receive first. */
static void read_crossing(fr_source *source, uint32_t process, fr_event_sink *sink, void *context)
{
    static const fr_op ops[2][4] = {
        {{.kind = FR_OP_SEND, .peer = 1}, {.kind = FR_OP_SEND, .peer = 1}},
        {{.kind = FR_OP_POST, .request = 1},
         {.kind = FR_OP_POST, .request = 2},
         {.kind = FR_OP_RECEIVE, .request = 2},
         {.kind = FR_OP_RECEIVE, .request = 1}}};
    (void)source;
    for (int64_t i = 0; i < (process ? 4 : 2); i++) {
        fr_op op = ops[process][i];
        op.number = FR_NUMBER_UNKNOWN;
        sink(context, &(fr_event){.kind = FR_EVENT_CALL,
                                  .id = FR_SITE_UNKNOWN,
                                  .op_count = 1,
                                  .ops = &op,
                                  .begin_ns = (i + 1) * 10 * FR_US,
                                  .end_ns = (i + 1) * 10 * FR_US + 1});
    }
}

static fr_source *crossing(void)
{
    fr_source *source = fr_source_new();
    source->has = fr_run_capabilities;
    FR_EXTEND(source->hosts, 1);
    for (; source->rank_count < 2; source->rank_count++)
        FR_PUSH(source->processes, (fr_process){.rank = source->rank_count});
    source->read = read_crossing;
    return source;
}

TEST(an_arrow_ends_at_the_receive_that_was_posted_for_it)
{
    fr_error err;
    fr_trace *trace = fr_trace_load(crossing(), (fr_window){0}, &err);
    assert_int_equal(fr_enter_ns(trace, fr_message_at(trace, 0).received), 30 * FR_US);
    fr_source *source = crossing();
    source->begin_ns = fr_zero_ns(trace);
    assert_int_equal(check_flows(export_source(source, "perfetto", (fr_window){0}), trace), 2);
    fr_trace_free(trace);
}

TEST(folded_stacks_add_up_to_the_profile_of_whole_and_thinned_runs)
{
    for (int trial = 0; trial < 8; trial++) {
        sim_machine machine = random_machine(0);
        machine.window_ns = trial % 2 * (5 * FR_MS);
        const char *run = sim_store(random_job(random_word(), machine, 1), NULL);
        fr_report *report = fr_report_make(load_trace(run));
        FILE *file = fopen(export_run(run, "folded"), "r");
        double us = 0, lines = 0;
        for (char line[256]; fgets(line, sizeof line, file); lines++)
            us += strtod(strrchr(line, ' '), NULL);
        fclose(file);
        assert_near(us, fr_split_total(&report->account.total) / 1000, lines + 2);
        sim_report_free(report);
    }
}

enum { KINDS = 40 };

/* Events that make no sense, but whose ids are sound. Every pass gets the same ones. */
typedef struct {
    fr_event event;
    fr_op ops[4];
    fr_file_op file;
} stored_event;

enum { EVENTS = 300, PROCESSES = 3 };

static void read_nonsense(fr_source *source, uint32_t process, fr_event_sink *sink, void *context)
{
    for (size_t i = 0; i < EVENTS; i++) {
        stored_event copy = ((const stored_event *)source->state)[(size_t)process * EVENTS + i];
        copy.event.ops = copy.ops;
        copy.event.file = copy.event.file ? &copy.file : NULL;
        sink(context, &copy.event);
    }
}

static fr_source *nonsense(void)
{
    fr_source *source = fr_source_new();
    source->has = fr_run_capabilities;
    uint32_t first_class = random_below(FR_CLASS_COUNT);
    for (uint32_t i = 0; i < KINDS; i++) {
        char *text = fr_format("%s\"%u", i % 2 ? "omp barrier" : "MPI_Put", i);
        uint32_t name = fr_source_add_name(source, text);
        fr_source_add_place(source, &(fr_place){.function = name, .line = i});
        fr_source_add_site(source, &(fr_site){name, (first_class + i) % FR_CLASS_COUNT, 0, 1, {i}});
        fr_source_add_file(source, text, "/", "ext4", false);
        fr_index_add(&source->frames, &(fr_frame){i - 1, i}, sizeof(fr_frame));
        free(text);
    }
    fr_source_add_scope(source, 1, (uint32_t[]){0, 2}, 2);
    FR_EXTEND(source->hosts, 1 + (size_t)random_below(2));
    stored_event *events = source->state = FR_NEW(stored_event, (size_t)PROCESSES * EVENTS);
    for (uint32_t process = 0; process < PROCESSES; process++) {
        FR_PUSH(source->processes,
                (fr_process){.host = process % (uint32_t)source->hosts.count, .rank = process});
        int64_t now_ns = 0;
        for (size_t i = 0; i < EVENTS; i++, events++) {
            do
                events->event = random_event(&now_ns, events->ops, &events->file);
            while (events->event.kind == FR_EVENT_TOTALS);
            events->event.count %= events->event.kind == FR_EVENT_STACK ? KINDS : UINT64_MAX;
        }
    }
    source->mpi = fr_source_add_name(source, "MPI");
    source->rank_count = PROCESSES + random_below(2);
    source->read = read_nonsense;
    source->release = free;
    return source;
}

static fr_window random_window(void)
{
    return random_below(2) ? (fr_window){0} : (fr_window){FR_SECOND / 2, 3 * FR_SECOND};
}

TEST(any_events_at_all_give_sound_text)
{
    for (int trial = 0; trial < 40; trial++) {
        json_t *all = json_load_file(export_source(nonsense(), "perfetto", random_window()),
                                     JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
        assert_true(json_array_size(json_object_get(all, "traceEvents")) > 0);
        json_decref(all);
        fr_export_request again = {
            &fr_export_csv, export_source(nonsense(), "csv", random_window()), .force = true};
        assert_int_equal(fr_export_check(&again, &(fr_error){""}), 0);
        assert_true(
            fr_export_folded.recognises(export_source(nonsense(), "folded", (fr_window){0})));
    }
}

#ifdef FR_HAVE_OTF2

static void assert_listed(const char *folder)
{
    char *command = fr_format("otf2-print -Werror -A %s/traces.otf2 2>&1", folder), *line = NULL;
    FILE *listing = popen(command, "r"); /* NOLINT(cert-env33-c) */
    for (size_t size = 0; getline(&line, &size, listing) > 0;)
        if (strstr(line, "INVALID") || strstr(line, "warning") || strstr(line, "error"))
            fail_msg("%s", line);
    assert_int_equal(pclose(listing), 0);
    free(line);
    free(command);
}

TEST(any_events_at_all_give_a_sound_archive)
{
    for (int trial = 0; trial < 60; trial++)
        assert_listed(export_source(nonsense(), "otf2", random_window()));
}

TEST(an_archive_reads_back_with_the_same_messages_and_waits)
{
    for (int trial = 0; trial < 10; trial++) {
        const char *run = sim_store(random_job(random_word(), random_machine(0), 1), NULL),
                   *archive = export_run(run, "otf2");
        fr_error err;
        fr_source *source = fr_source_open(archive, 0, false, &err);
        assert_non_null(source);
        fr_report *before = fr_report_make(load_trace(run)),
                  *after = fr_report_make(fr_trace_load(source, (fr_window){0}, &err));
        assert_listed(archive);
        assert_int_equal(fr_message_count(after->trace), fr_message_count(before->trace));
        assert_int_equal(fr_trace_sums(after->trace).unmatched, 0);
        assert_int_equal(fr_runtime_ns(after->trace), fr_runtime_ns(before->trace));
        for (int kind = 0; kind <= FR_WAIT_EARLY_REDUCE; kind++)
            assert_near(after->account.waits.kind_ns[kind], before->account.waits.kind_ns[kind], 1);
        sim_report_free(before);
        sim_report_free(after);
    }
}

TEST(messages_are_kept_even_if_their_scope_lacks_their_ranks)
{
    fr_error err;
    fr_source *source = crossing();
    fr_source_add_scope(source, 0, (uint32_t[]){1}, 1);
    source->mpi = fr_source_add_name(source, "MPI");
    const char *archive = export_source(source, "otf2", (fr_window){0});
    assert_listed(archive);
    fr_trace *trace = fr_trace_load(fr_source_open(archive, 0, false, &err), (fr_window){0}, &err);
    assert_int_equal(fr_message_count(trace), 2);
    assert_int_equal(fr_trace_sums(trace).unmatched, 0);
    fr_trace_free(trace);
}

TEST(an_archive_has_more_ranks_than_files_may_be_open)
{
    enum { RANKS = 300 };
    sim *job = sim_new((sim_machine){.ranks = RANKS, .call_ns = 100, .ranks_per_host = 100});
    for (int rank = 0; rank < RANKS; rank++)
        ALLREDUCE(job, rank);
    const char *run = sim_store(job, NULL);
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, before.rlim_max});
    const char *archive = export_run(run, "otf2");
    setrlimit(RLIMIT_NOFILE, &before);
    assert_listed(archive);
}

#endif
