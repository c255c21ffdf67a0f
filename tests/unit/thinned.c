/* Runs that keep only windows, against the same runs in full. */
#include "replay/replay.h"
#include "replay/simulation.h"
#include "support/random_job.h"
#include "support/test.h"

/* A serial set-up, and an imbalance that starts after a quarter of the steps. */
static sim *late_fault(int64_t window_ns)
{
    enum { P = 64, STEPS = 800 };
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 50, .window_ns = window_ns});
    WORK(job, 0, "read_mesh", 32 * FR_MS);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "refine", (i / P < STEPS / 4 ? 500 : i % 2 ? 750 : 250) * FR_US);
        ALLREDUCE(job, i % P);
    }
    return job;
}

TEST(savings_are_scaled_up_from_the_windows_but_not_from_the_head)
{
    fr_report *report = sim_report(late_fault(33 * FR_MS));
    assert_true(report->complete && fr_is_thinned(report->trace));
    assert_true(fr_traced_ns(report->trace) < fr_runtime_ns(report->trace) / 2);
    assert_int_equal(report->findings.list.count, 2);
    /* 600 steps of 0.25 ms; the windows cannot tell just when in a period of 132 ms that begins. */
    assert_near(report->findings.list.at[0].saving_ns, 150e6,
                0.05 * (double)fr_runtime_ns(report->trace));
    assert_near(report->findings.list.at[1].saving_ns, 31.5e6, 1e6);
    sim_report_free(report);
}

TEST(the_profile_and_the_messages_of_a_thinned_run_are_exact)
{
    for (int trial = 0; trial < 10; trial++) {
        uint64_t seed = random_word();
        sim_machine machine = {
            .ranks = 2 + (int)random_below(8), .call_ns = 100, .latency_ns = 1500};
        fr_report *whole = sim_report(random_job(seed, machine, 1));
        machine.window_ns = (2 + random_below(5)) * FR_MS;
        fr_report *thin = sim_report(random_job(seed, machine, 1));
        assert_true(thin->complete && fr_is_thinned(thin->trace));
        assert_int_equal(fr_runtime_ns(thin->trace), fr_runtime_ns(whole->trace));
        assert_int_equal(fr_trace_sums(thin->trace).events_read,
                         fr_trace_sums(whole->trace).events_read);
        assert_int_equal(fr_trace_sums(thin->trace).unmatched, 0);
        assert_memory_equal(thin->traffic.sizes, whole->traffic.sizes, sizeof whole->traffic.sizes);
        for (int rank = 0; rank < machine.ranks; rank++) {
            assert_near(thin->account.processes[rank].ns[FR_COMPUTING],
                        whole->account.processes[rank].ns[FR_COMPUTING], 1);
            assert_near(fr_split_total(&thin->account.processes[rank]), fr_runtime_ns(whole->trace),
                        1);
        }
        assert_near(thin->efficiency.parallel, whole->efficiency.parallel, 1e-6);
        assert_int_equal(fr_replay_run(thin->trace, &(fr_replay){0}).runtime_ns,
                         fr_runtime_ns(whole->trace));
        sim_report_free(thin);
        sim_report_free(whole);
    }
}

/* The head ends, and the next window opens, at any point of the period. */
TEST(every_dropped_stretch_gains_what_the_windows_do)
{
    for (int steps = 30; steps < 200; steps += 13) {
        sim *job = sim_new((sim_machine){.ranks = 2, .window_ns = 10 * FR_MS});
        for (int rank = 0; rank < 2; rank++) {
            WORK(job, rank, "set_up", 25 * FR_MS);
            for (int step = 0; step < steps; step++) {
                ALLREDUCE(job, rank);
                WORK(job, rank, "solve", FR_MS);
            }
        }
        fr_trace *trace = sim_trace(job);
        fr_graph *graph = fr_graph_new(trace);
        for (size_t event = 0; event < fr_event_count(trace); event++)
            graph->burst_ns[event] /= 2;
        fr_course course = fr_simulate(&(fr_replay_setting){.graph = graph});
        assert_true(fr_is_thinned(trace));
        assert_near(course.runtime_ns, (double)fr_runtime_ns(trace) / 2, FR_US);
        fr_course_free(&course);
        fr_graph_free(graph);
        fr_trace_free(trace);
    }
}
