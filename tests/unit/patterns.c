/* The patterns of many ranks, output, and merged findings: each price against the answer on paper.
 */
#include "explain/job/job.h"
#include "replay/changes/farms.h"
#include "replay/simulation.h"
#include "support/sim.h"
#include "support/test.h"

enum { P = 32, STEPS = 20 };
static const sim_machine free_network = {.ranks = P, .call_ns = 50},
                         probing = {.ranks = P, .call_ns = 50, .probes = true};

/* The first finding is of this kind, and worth `ms` within a percent of the run. Returns how many
 * there are. */
static size_t expect_first(sim *job, const char *kind, double ms, const char *advice)
{
    fr_report *report = sim_report(job);
    size_t count = report->job->findings.count;
    assert_true(count > 0);
    const fr_job_finding *finding = report->job->findings.at;
    FR_AUTO char *text = fr_wording_text(&finding->wording);
    assert_contains(text, advice);
    assert_string_equal(finding->kind, kind);
    assert_true(fr_advice_knows_kind(kind));
    assert_near(finding->saving_ns, ms * 1e6, 0.01 * (double)fr_runtime_ns(report->trace));
    sim_report_free(report);
    return count;
}

static void expect_no(sim *job, const char *kind)
{
    fr_report *report = sim_report(job);
    assert_false(fr_has_finding(report, kind));
    sim_report_free(report);
}

/* Each rank of a grid that is `columns` wide needs its left and its upper neighbour. */
static sim *wavefront(sim_machine machine, int columns)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < STEPS * P; i++) {
        int rank = i % P;
        RECV(job, rank, rank % columns ? rank - 1 : -1);
        RECV(job, rank, rank - columns);
        WORK(job, rank, "sweep", 8 * FR_MS);
        SEND(job, rank, (rank + 1) % columns ? rank + 1 : -1, 4096);
        SEND(job, rank, rank + columns, 4096);
        ALLREDUCE(job, rank);
    }
    return job;
}

TEST(a_pipeline_and_a_wavefront_overlap_in_pieces)
{
    /* Each rank on the longest chain but the last passes on after 1 ms, and not 8. */
    assert_int_equal(
        expect_first(wavefront(free_network, 1), "pipeline", STEPS * 31 * 7, "all of sweep"), 1);
    assert_int_equal(
        expect_first(wavefront(free_network, 8), "pipeline", STEPS * 10 * 7, "Ranks 0-31 form"), 1);
    assert_int_equal(
        expect_first(wavefront(probing, 8), "pipeline", STEPS * 10 * 7, "waits in MPI_Probe"), 1);
}

TEST(a_delay_that_travels_through_halos_is_no_pipeline)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", (i % P == i / P ? 40 : 2) * FR_MS);
        for (int side = -1; side <= 1; side += 2) {
            IRECV(job, i % P, i % P + side);
            ISEND(job, i % P, i % P + side, 4096);
        }
        WAITALL(job, i % P);
    }
    expect_no(job, "pipeline");
}

/* Scripts the farm as it would run, by a plain search for the worker that is free first. Sets
 * *length_ns. */
static sim *farm(sim_machine machine, const int64_t *task_ns, int count, int64_t master_ns,
                 int64_t *length_ns)
{
    sim *job = sim_new(machine);
    int64_t free_ns[P] = {0}, now_ns = 0;
    for (int worker = 1; worker < P; worker++)
        SEND(job, worker, 0, 16);
    *length_ns = 0;
    for (int task = 0; task < count + P - 1; task++) {
        int next = 1;
        for (int worker = 2; worker < P; worker++)
            next = free_ns[worker] < free_ns[next] ? worker : next;
        SIM(job, 0, .kind = SIM_RECV, .peer = next, .flags = FR_WILDCARD);
        WORK(job, 0, "prepare", task < count ? master_ns : 0);
        SEND(job, 0, next, 16);
        RECV(job, next, 0);
        now_ns = fr_max(now_ns, free_ns[next]) + master_ns;
        free_ns[next] = task < count ? now_ns + task_ns[task] : INT64_MAX;
        if (task >= count)
            continue;
        *length_ns = fr_max(*length_ns, free_ns[next]);
        WORK(job, next, "task", task_ns[task]);
        SEND(job, next, 0, 16);
    }
    return job;
}

enum { TASKS = 10 * (P - 1) };

TEST(a_master_that_cannot_keep_up_is_one_finding)
{
    int64_t task_ns[TASKS], length_ns;
    for (int i = 0; i < TASKS; i++)
        task_ns[i] = 10 * FR_MS;
    sim *job = farm(free_network, task_ns, TASKS, 2 * FR_MS, &length_ns);
    assert_int_equal(length_ns, (2 * TASKS + 10) * FR_MS);
    assert_int_equal(expect_first(job, "master", 2 * TASKS + 10 - 10 * 12, "most in prepare"), 1);
}

TEST(long_tasks_that_come_last_are_dealt_out_first)
{
    /* Each worker has 9 or 10 tasks of 10 ms, and then one is 100 ms long. */
    int64_t task_ns[TASKS], length_ns;
    for (int i = 0; i < TASKS; i++)
        task_ns[i] = (i == TASKS - 1 ? 100 : 10) * FR_MS;
    for (int probes = 0; probes < 2; probes++)
        assert_int_equal(
            expect_first(farm(probes ? probing : free_network, task_ns, TASKS, 0, &length_ns),
                         "task-order", 190 - 110, "one of 100 ms"),
            1);
    task_ns[0] = 100 * FR_MS;
    task_ns[TASKS - 1] = 10 * FR_MS;
    expect_no(farm(free_network, task_ns, TASKS, 0, &length_ns), "task-order");
}

TEST(a_changed_farm_is_dealt_out_as_it_would_run)
{
    for (int trial = 0; trial < 20; trial++) {
        int64_t task_ns[TASKS], master_ns = random_below(2 * FR_MS), recorded_ns, real_ns;
        for (int i = 0; i < TASKS; i++)
            task_ns[i] = FR_MS + random_below(30 * FR_MS);
        fr_trace *trace = sim_trace(
            farm(trial % 2 ? probing : free_network, task_ns, TASKS, master_ns, &recorded_ns));
        fr_trace_free(sim_trace(farm(free_network, task_ns, TASKS, master_ns / 4, &real_ns)));
        fr_graph *graph = fr_graph_new(trace);
        const fr_location *master = fr_main_location(trace, 0);
        for (uint32_t event = master->init_event + 1; event < master->finalize_event; event++)
            graph->burst_ns[event] /= 4;
        fr_deal_anew(graph);
        FR_SCOPED(fr_course) course = fr_simulate(&(fr_replay_setting){.graph = graph});
        assert_near(fr_runtime_ns(trace) - course.runtime_ns, recorded_ns - real_ns,
                    0.02 * (double)recorded_ns);
        fr_graph_free(graph);
        fr_trace_free(trace);
    }
}

TEST(a_root_that_gathers_from_any_source_is_no_master)
{
    sim *job = sim_new(free_network);
    for (int step = 0; step < STEPS; step++) {
        for (int rank = 1; rank < P; rank++) {
            SEND(job, 0, rank, 16);
            RECV(job, rank, 0);
            WORK(job, rank, "solve", rank * FR_MS);
            SEND(job, rank, 0, 16);
        }
        for (int rank = 1; rank < P; rank++)
            SIM(job, 0, .kind = SIM_RECV, .peer = rank, .flags = FR_WILDCARD);
    }
    fr_trace *trace = sim_trace(job);
    FR_SCOPED(fr_farms) farms = fr_farms_find(trace);
    assert_int_equal(farms.count, 0);
    fr_trace_free(trace);
}

/* Even and odd ranks take turns at 3 ms and 1 ms, between barriers. */
static sim *taking_turns(bool reads)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "sample", (i + i / P) % 2 ? 3 * FR_MS : FR_MS);
        COLLECTIVE(job, i % P, FR_PATTERN_BARRIER, FR_PEER_NONE);
        if (reads)
            SIM(job, i % P, .kind = SIM_FILE, .ns = FR_US,
                .file = {FR_FILE_READ, .bytes = 8, .moved = 8});
    }
    return job;
}

TEST(a_barrier_goes_unless_it_may_order_a_file)
{
    fr_report *report = sim_report(taking_turns(false));
    assert_int_equal(report->findings.list.count, 2);
    assert_true(fr_has_finding(report, "barrier"));
    FR_EACH (finding, report->findings.list)
        assert_near(finding->saving_ns, STEPS * FR_MS, FR_MS / 2);
    assert_near(report->job->combined_saving_ns, STEPS * FR_MS, FR_MS / 2);
    sim_report_free(report);
    expect_no(taking_turns(true), "barrier");
}

TEST(a_role_that_idles_gives_up_all_its_ranks_but_one)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        if (i % P < 24) {
            WORK(job, i % P, "solve", 31 * FR_MS);
            ALLREDUCE(job, i % P);
        } else {
            WORK(job, i % P, "serve", FR_MS);
            ALLREDUCE(job, i % P);
        }
    }
    assert_int_equal(expect_first(job, "idle-role", STEPS * 7, "Ranks 24-31 have a role"), 1);
}

TEST(an_uneven_mesh_is_one_finding_whatever_the_others_hold)
{
    /* Of 12 ms in three functions, rank 1 has ever less, until rank 0 seems to run them alone. */
    static const char *const functions[] = {"assemble", "smooth", "correct"};
    for (int percent = 30; percent >= 0; percent -= 2) {
        sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 50});
        for (int i = 0; i < 100 * 2 * 3; i++) {
            WORK(job, i % 2, functions[i / 2 % 3], 40 * FR_US * (i % 2 ? percent : 100 - percent));
            if (i / 2 % 3 == 0)
                ALLREDUCE(job, i % 2);
            else if (i / 2 % 3 == 1)
                ALLREDUCE(job, i % 2);
            else
                ALLREDUCE(job, i % 2);
        }
        assert_int_equal(expect_first(job, "imbalance", 12 * (50 - percent), "Rank 0 spends"), 1);
    }
}

static sim *dumping(int steps)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < steps * P; i++) {
        WORK(job, i % P, "solve", 20 * FR_MS);
        ALLREDUCE(job, i % P);
        WORK(job, i % P, "__printf_fp_l", 9 * FR_MS);
        SIM(job, i % P, .kind = SIM_FILE, .ns = FR_MS,
            .file = {FR_FILE_WRITE, .file = 1 + (uint32_t)(i % P),
                     .offset = (uint64_t)(i / P) << 20, .bytes = 1 << 20, .moved = 1 << 20});
    }
    return job;
}

TEST(output_costs_its_formatting_too)
{
    assert_int_equal(expect_first(dumping(50), "output", 45 * 10, "is written 50 times"), 1);
    fr_report *report = sim_report(dumping(50));
    assert_near(report->job->losses[FR_LOSS_OUTPUT].ns, 500 * FR_MS, 50 * FR_MS);
    assert_near(report->job->useful_ns, 1000 * FR_MS, 25 * FR_MS);
    sim_report_free(report);
}

TEST(output_that_is_written_twice_can_only_become_binary)
{
    expect_first(dumping(2), "output", 2 * 0.9 * 9, "Write it in a binary format");
}

TEST(a_send_that_does_not_block_is_not_told_to_use_isend)
{
    sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 50});
    for (int i = 0; i < STEPS; i++) {
        ISEND(job, 0, 1, 1 << 20);
        WAITALL(job, 0);
        WORK(job, 0, "solve", 5 * FR_MS);
        WORK(job, 1, "solve", 5 * FR_MS);
        RECV(job, 1, 0);
        ALLREDUCE(job, 0);
        ALLREDUCE(job, 1);
    }
    expect_first(job, "late-receiver", STEPS * 5, ". Wait for the send only when");
}
