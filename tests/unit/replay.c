#include "replay/replay.h"
#include "replay/changes/speedup.h"
#include "replay/simulation.h"
#include "support/random_job.h"
#include "support/test.h"
#include "trace/build/load.h"
#include "trace/read/run.h"

static int64_t replay_graph(fr_graph *graph)
{
    fr_course course = fr_simulate(&(fr_replay_setting){.graph = graph});
    fr_course_free(&course);
    return course.runtime_ns;
}

static int64_t sped_up_ns(const fr_trace *trace, const char *name, double factor)
{
    fr_graph *graph = fr_graph_new(trace);
    fr_speedup speedup = {.name = name, .factor = factor};
    fr_error err;
    assert_int_equal(fr_speed_up(graph, &speedup, 1, &err), 0);
    int64_t ns = replay_graph(graph);
    free(speedup.matches.at);
    fr_graph_free(graph);
    return ns;
}

TEST(a_replay_agrees_with_simulating_the_faster_program)
{
    for (int trial = 0; trial < 30; trial++) {
        uint64_t seed = random_word();
        sim_machine machine = {.ranks = 2 + (int)random_below(trial % 10 ? 8 : 70),
                               .call_ns = 100,
                               .latency_ns = 1500,
                               .ns_per_kb = 100};
        int64_t faster_ns;
        sim_store(random_job(seed, machine, 3), &faster_ns);
        fr_trace *trace = sim_trace(random_job(seed, machine, 1));
        fr_graph *graph = fr_graph_new(trace);
        assert_int_equal(replay_graph(graph), fr_runtime_ns(trace));
        for (size_t event = 0; event < fr_event_count(trace); event++)
            assert_int_equal(graph->enter_ns[event], fr_enter_ns(trace, event));
        assert_near(sped_up_ns(trace, "hot", 3), faster_ns, 100);
        fr_graph_free(graph);
        fr_trace_free(trace);
    }
}

/* The edits to sources make cycles too. */
TEST(a_replay_of_steps_equals_that_of_a_graph_with_the_same_edits)
{
    for (int trial = 0; trial < 40; trial++) {
        sim_machine machine = {.ranks = 2 + (int)random_below(8),
                               .call_ns = 100,
                               .window_ns = trial % 2 ? (2 + random_below(5)) * FR_MS : 0};
        fr_trace *trace = sim_trace(random_job(random_word(), machine, 1));
        assert_int_equal(fr_is_thinned(trace), trial % 2);
        assert_int_equal(fr_replay_run(trace, &(fr_replay){0}).runtime_ns, fr_runtime_ns(trace));
        fr_graph *graph = fr_graph_new(trace);
        fr_edits edits = {0};
        for (int i = 0; i < 20; i++) {
            fr_edits_add(&edits, (fr_edit){(fr_edit_kind)random_below(2),
                                           random_below(fr_event_count(trace)),
                                           (int64_t)random_below(2000000) - 1000000});
            uint32_t dependency = random_below(fr_dependency_count(trace));
            if (trial % 4 >= 2 && !fr_dependency_at(trace, dependency).on_all)
                fr_edits_add(&edits, (fr_edit){FR_EDIT_SOURCE, dependency,
                                               random_below(fr_event_count(trace))});
        }
        fr_graph_apply(graph, &edits);
        assert_int_equal(fr_replay_run(trace, &(fr_replay){{edits}, .fix_count = 1}).runtime_ns,
                         replay_graph(graph));
        fr_edits_free(&edits);
        fr_graph_free(graph);
        fr_trace_free(trace);
    }
}

/* 30 ms of set-up lie in the head, which stands for itself. 4,000 steps of 0.1 ms follow. */
TEST(dropped_stretches_change_as_their_windows_do_and_the_head_counts_once)
{
    sim *job = sim_new((sim_machine){.ranks = 4, .window_ns = 33 * FR_MS});
    WORK(job, 0, "set_up", 30 * FR_MS);
    for (int i = 0; i < 4 * 4000; i++) {
        WORK(job, i % 4, "step", 100 * FR_US);
        ISEND(job, i % 4, (i + 1) % 4, 8);
        RECV(job, i % 4, (i + 3) % 4);
        WAITALL(job, i % 4);
    }
    fr_trace *trace = sim_trace(job);
    assert_true(fr_traced_ns(trace) < fr_runtime_ns(trace) / 2);
    assert_near(sped_up_ns(trace, "set_up", 3), 410e6, 1e6);
    assert_near(sped_up_ns(trace, "set_up", 0.25), 520e6, 1e6);
    assert_near(sped_up_ns(trace, "step", 2), 230e6, 2e6);
    assert_near(sped_up_ns(trace, "step", 0.1), 4030e6, 40e6);
    fr_trace_free(trace);
}

static void emit(fr_event_sink *sink, void *context, fr_event event)
{
    event.id = event.id ? event.id : FR_SITE_UNKNOWN;
    event.end_ns = FR_SECOND + FR_MS * fr_max(event.begin_ns, event.end_ns);
    event.begin_ns = FR_SECOND + FR_MS * event.begin_ns;
    event.op_count = event.ops != NULL;
    sink(context, &event);
}

/* Times are in ms. */
#define EMIT(...) emit(sink, context, (fr_event){__VA_ARGS__})
#define SYNC(how, what) (&(fr_op){.kind = (how), .detail = (what), .scope = 1})

static fr_trace *trace_of(void (*read)(fr_source *, uint32_t, fr_event_sink *, void *))
{
    fr_source *source = fr_source_new();
    source->has = fr_run_capabilities;
    source->has.cpu_times = false;
    source->read = read;
    source->rank_count = 1;
    FR_EXTEND(source->hosts, 1);
    FR_EXTEND(source->processes, 1);
    fr_error err;
    return fr_trace_load(source, (fr_window){0}, &err);
}

/* The main thread works for 10 ms, and 30 ms are dropped. Then it waits for a new thread. */
static void read_late_thread(fr_source *source, uint32_t process, fr_event_sink *sink,
                             void *context)
{
    (void)source, (void)process;
    EMIT(.kind = FR_EVENT_THREAD_BEGIN);
    EMIT(.kind = FR_EVENT_CALL, .begin_ns = 10);
    EMIT(.kind = FR_EVENT_DROPPED);
    EMIT(.kind = FR_EVENT_THREAD_BEGIN, .thread = 1, .begin_ns = 40);
    EMIT(.kind = FR_EVENT_CALL, .thread = 1, .begin_ns = 50,
         .ops = SYNC(FR_OP_SIGNAL, FR_SYNC_EXIT));
    EMIT(.kind = FR_EVENT_CALL, .begin_ns = 40, .end_ns = 50,
         .ops = SYNC(FR_OP_AWAIT, FR_SYNC_EXIT));
}

TEST(a_thread_whose_start_was_dropped_keeps_the_gain_of_its_process)
{
    fr_trace *trace = trace_of(read_late_thread);
    fr_graph *graph = fr_graph_new(trace);
    assert_int_equal(replay_graph(graph), 50 * FR_MS);
    for (size_t event = 0; event < fr_event_count(trace); event++)
        graph->burst_ns[event] /= 2;
    assert_int_equal(replay_graph(graph), 25 * FR_MS);
    fr_graph_free(graph);
    fr_trace_free(trace);
}

TEST(names_may_lack_their_namespace_and_unknown_ones_get_suggestions)
{
    sim *job = sim_new((sim_machine){.ranks = 1});
    WORK(job, 0, "md::Pair<double>::compute", 10 * FR_MS);
    ALLREDUCE(job, 0);
    WORK(job, 0, "precompute", 30 * FR_MS);
    fr_trace *trace = sim_trace(job);
    fr_graph *graph = fr_graph_new(trace);
    fr_speedup known = {.name = "Pair::compute", .factor = 2},
               unknown = {.name = "pair", .factor = 2};
    fr_error err;
    assert_int_equal(fr_speed_up(graph, &unknown, 1, &err), -1);
    assert_contains(err.text, "it has md::Pair<double>::compute, precompute");
    assert_int_equal(fr_speed_up(graph, &known, 1, &err), 0);
    assert_int_equal(replay_graph(graph), 35 * FR_MS);
    free(known.matches.at);
    fr_graph_free(graph);
    fr_trace_free(trace);
}
