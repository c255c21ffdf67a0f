#include "replay/replay.h"
#include "replay/changes/speedup.h"
#include "support/random_job.h"
#include "support/test.h"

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
        assert_int_equal(fr_graph_replay(graph), fr_runtime_ns(trace));
        for (size_t event = 0; event < fr_event_count(trace); event++)
            assert_int_equal(graph->enter_ns[event], fr_enter_ns(trace, event));

        fr_speedup speedup = {.name = "hot", .factor = 3};
        fr_error err;
        assert_int_equal(fr_speed_up(graph, &speedup, 1, &err), 0);
        assert_near(fr_graph_replay(graph), faster_ns, 100);
        free(speedup.matches.at);
        fr_graph_free(graph);
        fr_trace_free(trace);
    }
}

TEST(any_edits_replay_and_can_be_undone)
{
    fr_trace *trace = sim_trace(random_job(1, (sim_machine){.ranks = 5, .call_ns = 100}, 1));
    fr_graph *graph = fr_graph_new(trace);
    for (int trial = 0; trial < 50; trial++) {
        fr_edits edits = {0};
        for (int i = 0; i < 20; i++) {
            uint32_t dependency = random_below(fr_dependency_count(trace));
            fr_edits_add(&edits, (fr_edit){(fr_edit_kind)random_below(2),
                                           random_below(fr_event_count(trace)),
                                           (int64_t)random_below(2000000) - 1000000});
            if (!fr_dependency_at(trace, dependency).on_all)
                fr_edits_add(&edits, (fr_edit){FR_EDIT_SOURCE, dependency,
                                               random_below(fr_event_count(trace))});
        }
        fr_graph_apply(graph, &edits);
        int64_t end_ns = fr_graph_replay(graph);
        assert_true(end_ns > fr_runtime_ns(trace) / 2);
        assert_int_equal(fr_replay_run(trace, &(fr_replay){{edits}, 1, false}).replayed.end_ns,
                         end_ns);
        fr_graph_undo(graph, &edits);
        assert_int_equal(fr_graph_replay(graph), fr_runtime_ns(trace));
        fr_edits_free(&edits);
    }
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
    assert_int_equal(fr_graph_replay(graph), 35 * FR_MS);
    free(known.matches.at);
    fr_graph_free(graph);
    fr_trace_free(trace);
}
