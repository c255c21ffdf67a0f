/* Each price, on 64 ranks and more, against the answer on paper. */
#include "explain/findings/words.h"
#include "support/sim.h"
#include "support/test.h"

enum { P = 64, STEPS = 40 };
static const sim_machine free_network = {.ranks = P, .call_ns = 50};

static void halo(sim *job, int rank, int side)
{
    const int neighbours[] = {rank % side ? rank - 1 : -1, rank % side < side - 1 ? rank + 1 : -1,
                              rank - side, rank + side};
    for (int i = 0; i < 4; i++)
        IRECV(job, rank, neighbours[i]);
    for (int i = 0; i < 4; i++)
        ISEND(job, rank, neighbours[i], 8192);
    WAITALL(job, rank);
}

/* The job has this one finding, worth `ms` within half a percent of the run. */
static void expect(sim *job, const char *kind, const char *function, double ms, const char *advice)
{
    fr_report *report = sim_report(job);
    for (size_t i = 1; i < report->findings.list.count; i++)
        fail_msg("also: %s", fr_finding_advice(report->trace, &report->findings.list.at[i]));
    assert_int_equal(report->findings.list.count, 1);
    const fr_finding *finding = report->findings.list.at;
    const fr_source *source = fr_trace_source(report->trace);
    char *text = fr_finding_advice(report->trace, finding);
    assert_contains(text, advice);
    free(text);
    assert_string_equal(finding->kind, kind);
    assert_string_equal(fr_name(source, fr_place_at(source, finding->place)->function), function);
    assert_true(fr_place_at(source, finding->place)->line > 0);
    assert_near(finding->saving_ns, ms * 1e6, 0.005 * (double)fr_runtime_ns(report->trace));
    sim_report_free(report);
}

static void expect_nothing(sim *job)
{
    fr_report *report = sim_report(job);
    assert_true(report->complete);
    if (report->findings.list.count)
        fail_msg("false alarm: %s", fr_finding_advice(report->trace, &report->findings.list.at[0]));
    sim_report_free(report);
}

TEST(imbalance_names_the_function_that_differs_and_not_the_largest)
{
    /* 8 ranks have 2 ms more, so the mean is 0.25 ms more. */
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", 4 * FR_MS);
        WORK(job, i % P, "assemble", (i % P < 8 ? 3 : 1) * FR_MS);
        ALLREDUCE(job, i % P);
    }
    expect(job, "imbalance", "assemble", STEPS * 1.75, "Ranks 0-7 spend 2.4x the mean in assemble");
}

TEST(imbalance_that_moves_is_found_though_the_totals_are_equal)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < P * P; i++) {
        WORK(job, i % P, "solve", 2 * FR_MS);
        WORK(job, i % P, "refine", i % P == i / P ? 1280 * FR_US : 0);
        ALLREDUCE(job, i % P);
    }
    expect(job, "imbalance", "refine", P * (1.28 - 0.02), "moves between ranks");
}

TEST(imbalance_is_found_between_neighbours_without_any_collective)
{
    /* On 16 x 16 ranks, the squares of a chessboard take turns at 3 ms and 1 ms. */
    sim *job = sim_new((sim_machine){.ranks = 256, .call_ns = 50});
    for (int i = 0; i < STEPS * 256; i++) {
        int rank = i % 256;
        WORK(job, rank, "push", (rank + rank / 16 + i / 256) % 2 ? 3 * FR_MS : FR_MS);
        halo(job, rank, 16);
    }
    expect(job, "imbalance", "push", STEPS * 1.0, "moves between ranks");
}

TEST(imbalance_is_fixed_within_each_sub_communicator)
{
    /* In each group of 16, one rank has 2.6 ms to the others' 1, for a mean of 1.1. The groups
     * make different numbers of calls. */
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        int rank = i % P;
        WORK(job, rank, "relax", rank % 16 == 3 ? 2600 * FR_US : FR_MS);
        for (int call = 0; call <= rank / 16; call++)
            SIM(job, rank, .kind = SIM_COLLECTIVE, .pattern = FR_PATTERN_ALL_TO_ALL,
                .first = rank / 16 * 16, .count = 16);
    }
    expect(job, "imbalance", "relax", STEPS * 1.5, "Ranks 3, 19, 35, 51 spend");
}

TEST(roles_with_unequal_work_are_told_to_trade_ranks)
{
    /* 16 ranks at 4 ms and 48 at 2 ms have a mean of 2.5. */
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        if (i % P < 16) {
            WORK(job, i % P, "ocean", 4 * FR_MS);
            ALLREDUCE(job, i % P);
        } else {
            WORK(job, i % P, "air", 2 * FR_MS);
            ALLREDUCE(job, i % P);
        }
    }
    expect(job, "imbalance", "ocean", STEPS * 1.5, "Ranks 0-15, busy with ocean");
}

TEST(serial_work_is_shared_among_all)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", 2 * FR_MS);
        COLLECTIVE(job, i % P, FR_PATTERN_ALL_TO_ONE, 0);
        WORK(job, i % P, "analyse", i % P ? 0 : 1280 * FR_US);
        COLLECTIVE(job, i % P, FR_PATTERN_ONE_TO_ALL, 0);
    }
    expect(job, "serial", "analyse", STEPS * (1.28 - 0.02), "Rank 0 alone");
}

TEST(serial_set_up_counts_though_it_happens_once)
{
    sim *job = sim_new(free_network);
    WORK(job, 0, "read_mesh", 64 * FR_MS);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", 2 * FR_MS);
        ALLREDUCE(job, i % P);
    }
    expect(job, "serial", "read_mesh", 63, "Rank 0 alone");
}

TEST(a_chain_of_blocking_sends_is_serialised)
{
    /* 63 transfers of 0.1 ms follow each other, where one would do. */
    sim *job = sim_new((sim_machine){.ranks = P, .ns_per_kb = 100});
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", 2 * FR_MS);
        SEND(job, i % P, i % P + 1, 1000000);
        RECV(job, i % P, i % P - 1);
        ALLREDUCE(job, i % P);
    }
    expect(job, "serialised", "main", STEPS * 6.2, "MPI_Sendrecv");
}

TEST(passing_on_what_was_received_is_no_serialised_exchange)
{
    sim *job = sim_new((sim_machine){.ranks = P, .latency_ns = 20000});
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", 2 * FR_MS);
        RECV(job, i % P, i % P - 1);
        SIM(job, i % P, .kind = SIM_SEND, .peer = i % P + 1, .bytes = 8, .flags = FR_SAME_BUFFER);
        ALLREDUCE(job, i % P);
    }
    expect_nothing(job);
}

TEST(a_late_receiver_holds_up_the_senders_work)
{
    /* Even ranks send and then work, odd ones work and then receive: 4 ms where 2 would do. */
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        if (i % 2 == 0)
            SEND(job, i % P, i % P + 1, 1000000);
        WORK(job, i % P, "solve", 2 * FR_MS);
        if (i % 2)
            RECV(job, i % P, i % P - 1);
        ALLREDUCE(job, i % P);
    }
    expect(job, "late-receiver", "main", STEPS * 2.0, "until the receiver reaches MPI_Recv");
}

TEST(small_messages_are_packed)
{
    /* 99 of 100 sends at 1 us go, and as many receives at 3 us. */
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 1000, .latency_ns = 2000});
    for (int i = 0; i < 10 * P; i++) {
        WORK(job, i % P, "solve", FR_MS);
        for (int k = 0; k < 100; k++)
            SEND(job, i % P, (i + 1) % P, 8);
        for (int k = 0; k < 100; k++)
            RECV(job, i % P, (i + P - 1) % P);
        ALLREDUCE(job, i % P);
    }
    expect(job, "small-messages", "main", 10 * 0.396, "64,000 messages of 8 B");
}

static sim *preempted_job(int ranks_per_core)
{
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 50, .ranks_per_core = ranks_per_core});
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "solve", 2 * FR_MS);
        SIM(job, i % P, .kind = SIM_PREEMPTED, .ns = i % P < 2 ? 2 * FR_MS : 0);
        ALLREDUCE(job, i % P);
    }
    return job;
}

TEST(ranks_on_one_core_get_their_time_back)
{
    expect(preempted_job(2), "shared-core", "solve", STEPS * 2.0, "Ranks 0-1 take turns");
}

TEST(preemption_by_a_stranger_is_neither_imbalance_nor_a_shared_core)
{
    expect_nothing(preempted_job(1));
}

TEST(jitter_and_rare_spikes_raise_no_alarm)
{
    sim *job =
        sim_new((sim_machine){.ranks = P, .call_ns = 200, .latency_ns = 2000, .ns_per_kb = 100});
    for (int i = 0; i < 200 * P; i++) {
        WORK(job, i % P, "solve", FR_MS + random_below(120000) + (random_below(1000) ? 0 : FR_MS));
        halo(job, i % P, 8);
        ALLREDUCE(job, i % P);
    }
    expect_nothing(job);
}

TEST(an_idle_coordinator_is_no_imbalance)
{
    sim *job = sim_new((sim_machine){.ranks = 4, .call_ns = 200});
    for (int i = 0; i < STEPS * 3; i++) {
        WORK(job, 1 + i % 3, "task", 5 * FR_MS);
        SEND(job, 1 + i % 3, 0, 8);
        RECV(job, 1 + i % 3, 0);
        SIM(job, 0, .kind = SIM_RECV, .peer = 1 + i % 3, .flags = FR_WILDCARD);
        SEND(job, 0, 1 + i % 3, 8);
    }
    expect_nothing(job);
}

TEST(savings_are_ordered_and_combine_by_replay)
{
    sim *job = sim_new(free_network);
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "assemble", (i % 2 ? 3 : 1) * FR_MS);
        ALLREDUCE(job, i % P);
        WORK(job, i % P, "dump", i % P == 5 ? 3200 * FR_US : 0);
        ALLREDUCE(job, i % P);
    }
    fr_report *report = sim_report(job);
    assert_int_equal(report->findings.list.count, 2);
    assert_near(report->findings.list.at[0].saving_ns, STEPS * 3.15e6, 1e5);
    assert_near(report->findings.list.at[1].saving_ns, STEPS * 1e6, 1e5);
    assert_near(report->findings.combined_saving_ns, STEPS * 4.15e6, 1e5);
    sim_report_free(report);
}

static sim *token_ring(bool probes)
{
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 50, .probes = probes});
    for (int i = 0; i < 10 * P; i++) {
        RECV(job, i % P, i % P - 1);
        WORK(job, i % P, "write_part", FR_MS);
        SEND(job, i % P, i % P + 1, 4);
        ALLREDUCE(job, i % P);
    }
    return job;
}

TEST(ranks_that_pass_a_token_take_turns)
{
    for (int probes = 0; probes < 2; probes++)
        expect(token_ring(probes), "serialised", "write_part", 10 * 63.0, "Ranks 0-63 take turns");
}

TEST(small_collectives_in_a_loop_are_merged)
{
    sim *job = sim_new((sim_machine){.ranks = P, .latency_ns = 10000});
    for (int i = 0; i < 10 * P; i++) {
        WORK(job, i % P, "solve", FR_MS);
        for (int k = 0; k < 100; k++)
            ALLREDUCE(job, i % P);
    }
    expect(job, "small-messages", "main", 10 * 0.99, "small calls to MPI_Allreduce");
}

TEST(an_uneven_pipeline_names_its_function)
{
    /* Over 400 items the stages have 1 and 3 ms, for a mean of 2. */
    sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 50});
    for (int i = 0; i < 2 * 400; i++) {
        RECV(job, i % 2, i % 2 - 1);
        WORK(job, i % 2, "stage", i % 2 ? 3 * FR_MS : FR_MS);
        SEND(job, i % 2, i % 2 + 1, 100);
    }
    fr_report *report = sim_report(job);
    char *text = fr_finding_advice(report->trace, report->findings.list.at);
    assert_contains(text, "Rank 1 spends 1.5x the mean in stage");
    free(text);
    sim_report_free(report);
}
