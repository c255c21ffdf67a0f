#include <math.h>
#include <stdio.h>
#include <string.h>

#include "explain/predict/knobs.h"
#include "explain/predict/results.h"
#include "explain/predict/tolerance.h"
#include "machine/topology.h"
#include "support/random_job.h"
#include "support/test.h"
#include "trace/synth/write.h"

static const char *machine_file(const char *members)
{
    const char *path = scratch_path();
    FILE *out = fopen(path, "w");
    fputs("{\"version\": 1, ", out);
    for (; *members; members++)
        fputc(*members == '\'' ? '"' : *members, out);
    fputs("}", out);
    fclose(out);
    return path;
}

static fr_trace *synthesise(const char *name, uint32_t ranks, uint32_t steps, uint64_t bytes,
                            int64_t work_ns)
{
    fr_synth_job job = {fr_synth_patterns, ranks, {1, 1, 1}, steps, bytes, work_ns};
    while (strcmp(job.pattern->name, name) != 0)
        job.pattern++;
    fr_factorise(ranks, job.pattern->dimensions, job.grid);
    const char *path = scratch_path();
    fr_error err;
    assert_int_equal(fr_synth_write(&job, path, false, &err), 0);
    return load_trace(path);
}

/* Words such as "latency=1us", with spaces between. */
static fr_scenario scenario_of(const char *words)
{
    fr_scenario scenario = {0};
    char *copy = fr_copy_text(words), *rest = copy;
    for (char *word; (word = strsep(&rest, " ")) && *word;) {
        const char *name = strsep(&word, "=");
        fr_knob knob = 0;
        while (strcmp(fr_knob_names[knob], name) != 0)
            knob++;
        fr_error err;
        if (fr_turn_knob(&scenario, knob, word, &err) != 0)
            fail_msg("%s", err.text);
    }
    free(copy);
    return scenario;
}

static fr_outcome last;

/* Returns the runtime, and keeps the rest in `last`. */
FR_PRINTF(3, 4)
static double predict(const fr_trace *trace, const char *recorded_on, const char *format, ...)
{
    char words[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    fr_error err;
    fr_machine *old = recorded_on ? fr_machine_open(recorded_on, &err) : NULL;
    fr_scenario scenario = scenario_of(words);
    fr_predictor *predictor = fr_predictor_new(trace, old, &err);
    fr_prediction prediction = {0};
    if (!predictor || fr_predict(predictor, &scenario, &prediction, &err) != 0)
        fail_msg("%s", err.text);
    assert_int_equal(predictor ? predictor->baseline.runtime_ns : -1, fr_runtime_ns(trace));
    last = prediction.outcome;
    fr_prediction_free(&prediction);
    fr_predictor_free(predictor);
    fr_scenario_free(&scenario);
    fr_machine_free(old);
    return (double)last.runtime_ns;
}

static sim_machine random_machine(void)
{
    return (sim_machine){
        .ranks = 2 + (int)random_below(12), .call_ns = 100, .latency_ns = 1500, .ns_per_kb = 100};
}

TEST(the_recorded_machine_gives_the_recorded_time_whatever_its_model)
{
    const char *odd =
        machine_file("'links': {'within_host': {'one_way_us': '9 + 0.002*m', 'send_overhead_us': 2,"
                     "'receive_overhead_us': '1 + 0.001*m', 'gap_us': 4, 'eager_limit': 500}}");
    for (int trial = 0; trial < 20; trial++) {
        fr_trace *trace = sim_trace(random_job(random_word(), random_machine(), 1));
        assert_near(predict(trace, NULL, "latency=+0.000001ns"), fr_runtime_ns(trace), 0);
        assert_near(predict(trace, odd, "machine=%s", odd), fr_runtime_ns(trace), 0);
        fr_trace_free(trace);
    }
}

TEST(any_scenario_ends_and_its_parts_add_up)
{
    static const char *const scenarios[] = {
        "machine=bgp topology=torus noise=5kHz:20us:pareto",
        "machine=bgp topology=fat-tree:2x4:2 ranks-per-node=2 mapping=random",
        "machine=bgp topology=none ranks-per-node=3 mapping=cyclic cpu-speed=3",
        "bandwidth=10MB/s topology=sites:2x8 speedup=hot=2"};
    for (size_t trial = 0; trial < 24; trial++) {
        fr_trace *trace = sim_trace(random_job(random_word(), random_machine(), 1));
        double ns = predict(trace, NULL, "%s", scenarios[trial % FR_COUNT(scenarios)]);
        for (size_t i = 0; i < FR_ACTIVITIES; i++)
            assert_true(last.split.ns[i] >= 0 && last.path.ns[i] >= 0);
        assert_near(fr_split_total(&last.split), ns, 1);
        assert_near(fr_split_total(&last.path) + last.other_calls_ns, ns, 1);
        assert_near(predict(trace, NULL, "%s", scenarios[trial % FR_COUNT(scenarios)]), ns, 0);
        fr_trace_free(trace);
    }
}

static sim *relay(uint64_t seed, sim_machine machine, int steps)
{
    sim *job = sim_new(machine);
    for (int step = 0; step < steps; step++) {
        int from = (int)(fr_random_word(&seed) % (uint64_t)machine.ranks),
            to = (from + 1 + (int)(fr_random_word(&seed) % (uint64_t)(machine.ranks - 1))) %
                 machine.ranks;
        WORK(job, from, "hot", (int64_t)(fr_random_word(&seed) % 20000));
        SEND(job, from, to, 1000 * (fr_random_word(&seed) % 3));
        RECV(job, to, from);
    }
    return job;
}

TEST(a_slower_network_agrees_with_simulating_the_program_there)
{
    const char *fast = machine_file("'links': {'within_host': {'one_way_us': '1.5 + 0.0001*m', "
                                    "'receive_overhead_us': '1.5 + 0.0001*m', 'gap_us': 0}}"),
               *slow = machine_file("'links': {'within_host': {'one_way_us': '40 + 0.005*m', "
                                    "'receive_overhead_us': '40 + 0.005*m', 'gap_us': 0}}");
    for (int trial = 0; trial < 10; trial++) {
        uint64_t seed = random_word();
        sim_machine here = random_machine(), there = here;
        here.probes = trial % 2;
        there.latency_ns = 40000;
        there.ns_per_kb = 5000;
        int64_t real_ns;
        sim_store(relay(seed, there, 300), &real_ns);
        fr_trace *trace = sim_trace(relay(seed, here, 300));
        assert_near(predict(trace, fast, "machine=%s", slow), real_ns, 0.02 * (double)real_ns);
        assert_near(predict(trace, NULL, "machine=%s", slow), real_ns, 0.03 * (double)real_ns);
        fr_trace_free(trace);
    }
}

TEST(a_thinned_run_is_predicted_as_the_whole_one)
{
    double ns[2];
    for (int64_t thinned = 0; thinned < 2; thinned++) {
        sim *job = sim_new((sim_machine){
            .ranks = 3, .call_ns = 100, .latency_ns = 1500, .window_ns = thinned * 20 * FR_MS});
        for (int step = 0; step < 4000; step++) {
            WORK(job, SIM_EVERYONE, "hot", 100 * FR_US);
            ALLREDUCE(job, SIM_EVERYONE);
        }
        fr_trace *trace = sim_trace(job);
        assert_int_equal(fr_is_thinned(trace), thinned);
        ns[thinned] = predict(trace, NULL, "latency=+50us");
        assert_near(last.split.ns[FR_COMPUTING], 400 * FR_MS, 8 * FR_MS);
        fr_trace_free(trace);
    }
    assert_near(ns[0], 806 * FR_MS, 2 * FR_MS);
    assert_near(ns[1], ns[0], 0.02 * ns[0]);
}

TEST(patterns_take_what_their_closed_forms_say)
{
    const double message_ns = 4250 / 0.425, latency_ns = 2800;
    fr_trace *trace = synthesise("halo3d", 64, 3, 4250, FR_MS);
    assert_near(predict(trace, NULL, "machine=bgp topology=torus:4x4x4"),
                3 * (FR_MS + message_ns + latency_ns), 3);
    /* The message round the edge shares each link with a neighbour's. */
    assert_near(predict(trace, NULL, "machine=bgp topology=mesh:4x4x4"),
                3 * (FR_MS + 2 * message_ns + latency_ns), 400);
    assert_near(predict(trace, NULL, "machine=bgp topology=switch"),
                3 * (FR_MS + 6 * message_ns + latency_ns), 400);
    assert_near(predict(trace, NULL, "machine=bgp topology=none"),
                3 * (FR_MS + 6 * message_ns + latency_ns), 3);
    assert_near(predict(trace, NULL, "cpu-speed=4"), 0.75 * FR_MS, 0);
    fr_trace_free(trace);

    /* A ring's busiest link carries N*k/8 messages, and a line's N*k/4. */
    trace = synthesise("alltoall", 64, 1, 4250, 0);
    assert_near(predict(trace, NULL, "machine=bgp topology=torus:4x4x4"), 32 * message_ns, 5000);
    assert_near(predict(trace, NULL, "machine=bgp topology=mesh:4x4x4"), 64 * message_ns, 10000);
    assert_near(predict(trace, NULL, "machine=bgp topology=fat-tree:8x8:4"),
                8 * 56 / 2.0 * message_ns, 25000);
    fr_trace_free(trace);

    trace = synthesise("allreduce", 256, 5, 8, 0);
    assert_near(predict(trace, NULL, "latency=1us"), 5 * 8 * 1000, 0);
    assert_near(predict(trace, NULL, "latency=1us topology=switch"), 5 * 8 * 1000, 0);
    assert_near(predict(trace, NULL, "latency=1us ranks-per-node=16"), 5 * 4 * 1000, 0);
    fr_trace_free(trace);

    trace = synthesise("wavefront", 20, 6, 8, FR_MS);
    assert_near(predict(trace, NULL, "latency=5us"), (6 + 3 + 4) * FR_MS + (3 + 4) * 5000.0, 0);
    fr_trace_free(trace);

    trace = synthesise("pencil-fft", 16, 2, 4250, 3 * FR_MS);
    assert_near(predict(trace, NULL, "machine=bgp topology=torus:4x4"),
                2 * (3 * FR_MS + 4 * message_ns + 2 * latency_ns), 300);
    fr_trace_free(trace);
}

TEST(broadcasts_in_a_row_go_no_faster_than_their_root_sends)
{
    const char *instant = machine_file("'links': {'within_host': {'one_way_us': 0}}");
    sim *job = sim_new((sim_machine){.ranks = 8});
    for (int step = 0; step < 10; step++)
        COLLECTIVE(job, SIM_EVERYONE, FR_PATTERN_ONE_TO_ALL, 0);
    fr_trace *trace = sim_trace(job);
    /* A message of 8 bytes takes 1 ms, and the root has three children. */
    assert_near(predict(trace, instant, "bandwidth=8kB/s"), 30 * FR_MS, 100);
    assert_near(predict(trace, instant, "bandwidth=8kB/s topology=switch"), 30 * FR_MS, 100);
    const char *switched =
        machine_file("'topology': 'switch', 'links': {'within_host': {'one_way_us': 0},"
                     "'between_hosts': {'latency': '0us', 'bandwidth': '8kB/s'}}");
    assert_near(predict(trace, instant, "machine=%s", switched), 30 * FR_MS, 100);
    fr_trace_free(trace);
}

TEST(probed_collectives_keep_their_times_on_a_topology)
{
    fr_trace *trace = synthesise("allreduce", 4, 10, 8, 0);
    for (int64_t us = 1; us <= 50; us += 49) {
        char *links = fr_format("'links': {'between_hosts': {'one_way_us': 1, 'collectives': "
                                "[{'ranks': 4, 'us': {'allreduce': %d}}]}}",
                                (int)us);
        const char *probed = machine_file(links);
        free(links);
        assert_near(predict(trace, NULL, "machine=%s", probed), 10 * us * FR_US, 10);
        assert_near(predict(trace, NULL, "machine=%s topology=switch", probed), 10 * us * FR_US,
                    10);
    }
    fr_trace_free(trace);
}

TEST(a_rank_that_left_a_collective_early_waits_only_once_on_a_topology)
{
    static const fr_pattern patterns[] = {FR_PATTERN_BARRIER, FR_PATTERN_ALL_TO_ALL,
                                          FR_PATTERN_ONE_TO_ALL, FR_PATTERN_ALL_TO_ONE};
    for (size_t i = 0; i < FR_COUNT(patterns); i++) {
        sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 100});
        int root = i < 2 ? FR_PEER_NONE : patterns[i] == FR_PATTERN_ONE_TO_ALL;
        SIM(job, 0, .kind = SIM_COLLECTIVE, .pattern = patterns[i], .peer = root, .ns = 9 * FR_MS);
        WORK(job, SIM_EVERYONE, "hot", 10 * FR_MS);
        COLLECTIVE(job, 1, patterns[i], root);
        fr_trace *trace = sim_trace(job);
        const char *instant = machine_file("'links': {'within_host': {'one_way_us': 0}}");
        assert_near(predict(trace, instant, "topology=switch latency=1us"), 19 * FR_MS, 5000);
        fr_trace_free(trace);
    }
}

TEST(sites_and_slow_hosts_hold_a_job_up)
{
    const char *grid = machine_file(
        "'hosts': [{'count': 2, 'cores': 2, 'site': 'a'}, {'cores': 4, 'speed': 0.5, 'site': 'b'}],"
        "'links': {'between_hosts': {'one_way_us': 0}},"
        "'site_links': [{'sites': ['a', 'b'], 'latency': '10ms', 'bandwidth': '1MB/s'}]");
    fr_trace *trace = synthesise("alltoall", 8, 1, 1000, 100 * FR_MS);
    /* The fast site's messages have arrived when the slow site sends its 16. */
    assert_near(predict(trace, NULL, "machine=%s", grid), (200 + 16 + 10) * FR_MS, 10);
    fr_trace_free(trace);
}

TEST(sends_above_a_new_eager_limit_wait_and_a_deadlock_is_told)
{
    const char *strict =
        machine_file("'links': {'within_host': {'one_way_us': 0, 'eager_limit': 100}}");
    for (int deadlocks = 0; deadlocks < 2; deadlocks++) {
        sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 1});
        SEND(job, 0, 1, 1000);
        WORK(job, SIM_EVERYONE, "hot", 10 * FR_MS);
        if (deadlocks) {
            SEND(job, 1, 0, 1000);
            RECV(job, 0, 1);
        }
        RECV(job, 1, 0);
        fr_trace *trace = sim_trace(job);
        assert_near(predict(trace, NULL, "machine=%s", strict), (deadlocks ? 10 : 20) * FR_MS, 100);
        assert_int_equal(last.released, deadlocks);
        fr_trace_free(trace);
    }
}

TEST(noise_grows_with_the_ranks_that_wait_for_each_other)
{
    for (uint32_t ranks = 1; ranks <= 64; ranks *= 8) {
        fr_trace *trace = synthesise("allreduce", ranks, 3000, 8, 10 * FR_MS);
        /* A step is as late as the rank with the most interruptions, which are rare and short. */
        double none = exp(-0.01), one = none * 0.01,
               late = 2 - pow(none, ranks) - pow(none + one, ranks);
        assert_near(predict(trace, NULL, "noise=1Hz:100us seed=%u", random_below(1000)) -
                        30 * FR_SECOND,
                    3000 * late * 100 * FR_US, 4 * sqrt(3000 * late) * 100 * FR_US);
        fr_trace_free(trace);
    }
}

TEST(moved_files_change_by_the_difference_of_the_file_systems)
{
    const char *disks = machine_file("'file_systems': [{'directory': '/data', 'alone': "
                                     "{'create_us': 5, 'write_us': '0.001*m', 'sync_us': 0}},"
                                     "{'directory': '/slow', 'ranks': 2, 'alone': {'create_us': "
                                     "105, 'write_us': '0.011*m', 'sync_us': 'm'},"
                                     "'together': {'write_us': '0.021*m'}}]");
    for (int ranks = 1; ranks <= 2; ranks++) {
        sim *job = sim_new((sim_machine){.ranks = ranks});
        for (int rank = 0; rank < ranks; rank++)
            for (int i = 0; i < 12; i++)
                SIM(job, rank, .kind = SIM_FILE, .ns = 20 * FR_US,
                    .file = {i == 0   ? FR_FILE_OPEN
                             : i < 11 ? FR_FILE_WRITE
                                      : FR_FILE_SYNC,
                             .file = (uint32_t)rank + 1, .bytes = i && i < 11 ? 1000 : 0});
        fr_trace *trace = sim_trace(job);
        assert_near(predict(trace, disks, "move=/data=/slow/me"),
                    (240 + 100 + 100 * ranks + 10000) * FR_US, 10);
        assert_near(predict(trace, NULL, "move=/data=/slow machine=%s", disks),
                    (105 + 10 + 100 * ranks + 10000) * FR_US, 10);
        assert_near(predict(trace, disks, "move=/data=/slow move=/data=/data"), 240 * FR_US, 10);
        fr_trace_free(trace);
    }
}

TEST(the_tolerated_latency_is_that_of_the_closed_form)
{
    fr_trace *trace = synthesise("allreduce", 16, 10, 8, FR_MS);
    fr_error err;
    fr_predictor *predictor = fr_predictor_new(trace, NULL, &err);
    fr_tolerance found[FR_TOLERANCES];
    assert_int_equal(fr_find_tolerances(predictor, &(fr_scenario){0}, found, &err), 0);
    for (size_t i = 0; i < FR_TOLERANCES; i++)
        assert_near(found[i].added_ns, found[i].slowdown * FR_MS / 4, 0.01 * found[i].added_ns);
    fr_predictor_free(predictor);
    fr_trace_free(trace);
}

TEST(dedicated_cores_take_the_preemption_out)
{
    sim *job = sim_new((sim_machine){.ranks = 2, .ranks_per_core = 2});
    for (int step = 0; step < 10; step++) {
        WORK(job, SIM_EVERYONE, "hot", 3 * FR_MS);
        SIM(job, SIM_EVERYONE, .kind = SIM_PREEMPTED, .ns = 3 * FR_MS);
        ALLREDUCE(job, SIM_EVERYONE);
    }
    fr_trace *trace = sim_trace(job);
    fr_error err;
    fr_predictor *predictor = fr_predictor_new(trace, NULL, &err);
    fr_prediction prediction;
    fr_scenario scenario = {.has_dedicated_cores = true};
    assert_int_equal(fr_predict(predictor, &scenario, &prediction, &err), 0);
    assert_near(prediction.outcome.runtime_ns, 30 * FR_MS, 0);
    fr_prediction_free(&prediction);

    fr_predictions results = {.sweep = &(fr_knob_sweep){0}};
    scenario = (fr_scenario){.cpu_speed = 2};
    assert_int_equal(fr_predict(predictor, &scenario, &results.main, &err), 0);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fr_print_result(fr_describe_predictions, &results, true, 1, out);
    fclose(out);
    assert_contains(text, "off their cores for 50% of the recording");
    free(text);
    fr_prediction_free(&results.main);
    fr_predictor_free(predictor);
    fr_trace_free(trace);
}
