/* Recorded tasks. A plain simulator, which finds the edges by comparing all pairs of tasks, writes
 * the notes that the runtime would under the policy `priority`. */
#include "explain/predict/predictor.h"
#include "explain/resources/slack.h"
#include "support/test.h"
#include "trace/build/load.h"
#include "trace/read/run.h"

enum {
    MOST_TASKS = 60,
    MOST_WORKERS = 5,
    DATA = 8,
    OVERHEAD_NS = 70,
    PROGRAM_NS = 1000,
    BEGIN_NS = 5000
};

typedef struct {
    int64_t ns;
    unsigned reads, writes; /* a bit for each datum */
    bool is_hot;
    uint64_t step;
    int worker;
    int64_t start_ns, end_ns;
} plain_task;

typedef struct {
    plain_task tasks[MOST_TASKS];
    int count, workers;
    int64_t end_ns;
    uint32_t site, names[2];
} plain_job;

static bool needs(const plain_job *job, int later, int earlier)
{
    const plain_task *a = &job->tasks[earlier], *b = &job->tasks[later];
    return a->step < b->step || a->writes & (b->reads | b->writes) || a->reads & b->writes;
}

/* When the task is ready; INT64_MAX if that is not known yet. */
static int64_t ready_ns(const plain_job *job, int task)
{
    int64_t ns = BEGIN_NS + OVERHEAD_NS + PROGRAM_NS;
    for (int earlier = 0; earlier < task; earlier++)
        ns = needs(job, task, earlier) ? fr_max(ns, job->tasks[earlier].end_ns) : ns;
    return ns;
}

/* A later task has the higher priority. */
static void simulate(plain_job *job, int64_t hot_factor)
{
    int64_t free_ns[MOST_WORKERS] = {0};
    job->end_ns = 0;
    for (int t = 0; t < job->count; t++)
        job->tasks[t].end_ns = INT64_MAX;
    for (int started = 0; started < job->count; started++) {
        int worker = 0, chosen = 0;
        for (int w = 1; w < job->workers; w++)
            worker = free_ns[w] < free_ns[worker] ? w : worker;
        int64_t ns = INT64_MAX;
        for (int t = 0; t < job->count; t++) {
            int64_t own_ns = fr_max(ready_ns(job, t), free_ns[worker]);
            chosen = job->tasks[t].end_ns == INT64_MAX && own_ns <= ns ? t : chosen;
            ns = chosen == t && job->tasks[t].end_ns == INT64_MAX ? fr_min(ns, own_ns) : ns;
        }
        plain_task *task = &job->tasks[chosen];
        task->worker = worker;
        task->start_ns = ns + OVERHEAD_NS;
        free_ns[worker] = task->end_ns =
            task->start_ns + task->ns / (task->is_hot ? hot_factor : 1);
        job->end_ns = fr_max(job->end_ns, task->end_ns + OVERHEAD_NS);
    }
}

typedef struct {
    const plain_job *job;
    fr_event_sink *sink;
    void *context;
    uint32_t thread;
    int64_t since_ns;
    FR_VEC(fr_op) notes;
} writer;

static void note(writer *out, fr_note_kind kind, uint64_t key, uint64_t extra)
{
    FR_PUSH(out->notes,
            (fr_op){FR_OP_SIGNAL, (uint8_t)(FR_SYNC_NOTE + kind), .scope = key, .bytes = extra});
}

static void mark(writer *out, uint8_t kind, uint32_t id, int64_t ns)
{
    out->sink(out->context, &(fr_event){kind, .thread = out->thread, .id = id, .begin_ns = ns,
                                        .end_ns = ns, .count = 1});
}

static void end_stretch(writer *out, int64_t ns, int64_t next_ns)
{
    out->sink(out->context,
              &(fr_event){FR_EVENT_CALL, .thread = out->thread, .id = out->job->site,
                          .op_count = (uint32_t)out->notes.count, .begin_ns = out->since_ns,
                          .end_ns = ns, .ops = out->notes.at});
    out->notes.count = 0;
    out->since_ns = next_ns;
}

static void write_task(writer *out, int number)
{
    const plain_task *task = &out->job->tasks[number];
    note(out, FR_NOTE_START, (uint64_t)number, task->step << FR_START_STEP_SHIFT);
    note(out, FR_NOTE_PRIORITY, (uint64_t)number + (UINT64_C(1) << 31), 0);
    for (unsigned datum = 0; datum < DATA; datum++) {
        uint64_t version = 0;
        for (int earlier = 0; earlier < number; earlier++)
            version += out->job->tasks[earlier].writes >> datum & 1;
        if ((task->reads | task->writes) >> datum & 1)
            note(out, task->writes >> datum & 1 ? FR_NOTE_WRITE : FR_NOTE_READ, datum, version);
    }
    end_stretch(out, task->start_ns, task->end_ns);
    mark(out, FR_EVENT_REGION_BEGIN, out->job->names[task->is_hot], task->start_ns);
    mark(out, FR_EVENT_REGION_END, out->job->names[task->is_hot], task->end_ns);
    note(out, FR_NOTE_END, (uint64_t)number, 0);
}

static void write_program(writer *out)
{
    int64_t end_ns = BEGIN_NS + OVERHEAD_NS + PROGRAM_NS;
    note(out, FR_NOTE_START, MOST_TASKS, FR_START_PROGRAM);
    end_stretch(out, BEGIN_NS + OVERHEAD_NS, end_ns);
    for (int t = 0; t < out->job->count; t++)
        note(out, FR_NOTE_CREATE, (uint64_t)t, 0);
    end_stretch(out, end_ns, end_ns);
    note(out, FR_NOTE_END, MOST_TASKS, 0);
}

static void read_job(fr_source *source, uint32_t process, fr_event_sink *sink, void *context)
{
    (void)process;
    const plain_job *job = source->state;
    for (int worker = 0; worker < job->workers; worker++) {
        writer out = {job, sink, context, (uint32_t)worker, .since_ns = BEGIN_NS};
        mark(&out, FR_EVENT_THREAD_BEGIN, 0, BEGIN_NS);
        note(&out, FR_NOTE_BEGIN_RUN, (uint64_t)worker, 1);
        note(&out, FR_NOTE_POLICY, FR_ORDER_PRIORITY, 0);
        if (worker == 0)
            write_program(&out);
        for (int next = 0; next >= 0;) {
            next = -1;
            for (int t = 0; t < job->count; t++)
                if (job->tasks[t].worker == worker && job->tasks[t].start_ns > out.since_ns &&
                    (next < 0 || job->tasks[t].start_ns < job->tasks[next].start_ns))
                    next = t;
            if (next >= 0)
                write_task(&out, next);
        }
        note(&out, FR_NOTE_END_RUN, 1, 0);
        end_stretch(&out, job->end_ns, 0);
        mark(&out, FR_EVENT_THREAD_END, 0, job->end_ns);
        free(out.notes.at);
    }
}

static fr_trace *record(plain_job *job)
{
    fr_source *source = fr_source_new();
    source->has = fr_run_capabilities;
    fr_error err;
    simulate(job, 1);
    job->names[0] = fr_source_add_name(source, "cold");
    job->names[1] = fr_source_add_name(source, "hot");
    job->site = fr_source_add_site(
        source, &(fr_site){fr_source_add_name(source, "task scheduling"), .class = FR_CLASS_TASK});
    FR_PUSH(source->hosts, (fr_host){.process_count = 1});
    FR_PUSH(source->processes, (fr_process){.parent = FR_NONE});
    source->mpi = fr_source_add_name(source, "an MPI");
    source->rank_count = 1;
    source->read = read_job;
    source->state = job;
    fr_trace *trace = fr_trace_load(source, (fr_window){0}, &err);
    assert_non_null(trace);
    return trace;
}

static int64_t predict(const fr_trace *trace, fr_scenario scenario)
{
    fr_error err;
    fr_prediction result;
    fr_predictor *predictor = fr_predictor_new(trace, NULL, &err);
    assert_int_equal(fr_predict(predictor, &scenario, &result, &err), 0);
    assert_int_equal(result.outcome.released, 0);
    int64_t ns = result.outcome.runtime_ns;
    fr_prediction_free(&result);
    fr_predictor_free(predictor);
    return ns;
}

TEST(a_diamond_has_its_path_and_slack)
{
    plain_job job = {{{.ns = 10000, .writes = 1},
                      {.ns = 50000, .reads = 1, .writes = 2},
                      {.ns = 20000, .reads = 1, .writes = 4, .is_hot = true},
                      {.ns = 10000, .reads = 6}},
                     .count = 4,
                     .workers = 2};
    fr_trace *trace = record(&job);
    fr_task_profile profile = fr_task_profile_make(trace);
    assert_int_equal(fr_trace_dataflow(trace)->task_count, 4);
    assert_int_equal(fr_trace_dataflow(trace)->edge_count, 4);
    assert_near(profile.work_ns, PROGRAM_NS + 90000, 0);
    assert_near(profile.path_ns, PROGRAM_NS + 70000, 0);
    assert_string_equal(fr_trace_name(trace, profile.kinds.at[1].name), "hot");
    assert_near(profile.kinds.at[1].slack_ns, 30000, 0);
    assert_near(profile.kinds.at[1].critical_ns, 0, 0);
    assert_near(profile.kinds.at[0].critical_ns, 70000, 0);
    free(profile.kinds.at);
    fr_trace_free(trace);
}

TEST(tasks_are_scheduled_afresh_as_a_rerun_would)
{
    for (int trial = 0; trial < 200; trial++) {
        plain_job job = {.count = 1 + (int)random_below(MOST_TASKS),
                         .workers = 1 + (int)random_below(MOST_WORKERS)};
        for (int t = 0; t < job.count; t++)
            job.tasks[t] = (plain_task){
                4 * (1000 + (int64_t)random_below(10000000)), 1U << random_below(DATA + 2) & 255,
                1U << random_below(2 * (uint64_t)DATA) & 255, t == 0 || random_below(3) == 0,
                .step = trial % 2 ? (uint64_t)t / 16 : 0};
        fr_trace *trace = record(&job);
        assert_int_equal(predict(trace, (fr_scenario){0}), job.end_ns - BEGIN_NS);
        fr_speedup speedup = {.name = "hot", .factor = 4};
        simulate(&job, 4);
        assert_near(predict(trace, (fr_scenario){.speedups = {&speedup, 1, 1}}),
                    job.end_ns - BEGIN_NS, MOST_TASKS);
        free(speedup.matches.at);
        fr_trace_free(trace);
    }
}

TEST(free_tasks_absorb_noise_that_steps_amplify)
{
    double slowdowns[2] = {0};
    for (int has_steps = 0; has_steps < 2; has_steps++) {
        plain_job job = {.count = MOST_TASKS, .workers = 4};
        for (int t = 0; t < job.count; t++)
            job.tasks[t] = (plain_task){10 * FR_MS + t, .step = has_steps ? (uint64_t)t / 4 : 0};
        fr_trace *trace = record(&job);
        for (uint64_t seed = 0; seed < 100; seed++)
            slowdowns[has_steps] +=
                (double)predict(trace,
                                (fr_scenario){.noise = {{{20, 5e6, FR_NOISE_FIXED}}, 1, seed}}) /
                (double)fr_runtime_ns(trace) / 100;
        fr_trace_free(trace);
    }
    /* A worker alone takes 1.11 times as long; a step waits for 5 ms or more in over half the
     * cases. */
    assert_true(slowdowns[0] > 1.1 && slowdowns[0] < 1.2);
    assert_true(slowdowns[1] > 1.3);
}
