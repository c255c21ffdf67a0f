#include <string.h>

#include "support/random_job.h"
#include "support/test.h"

static const fr_region_row *region(const fr_report *report, const char *name)
{
    for (size_t i = 0; i < report->profile.regions.count; i++)
        if (strcmp(fr_trace_name(report->trace, report->profile.regions.at[i].name), name) == 0)
            return &report->profile.regions.at[i];
    fail_msg("no region %s", name);
    abort();
}

TEST(the_path_follows_the_late_sender)
{
    sim *job = sim_new((sim_machine){.ranks = 2, .latency_ns = FR_MS});
    WORK(job, 0, "produce", 70 * FR_MS);
    SEND(job, 0, 1, 8);
    WORK(job, 1, "idle_work", 10 * FR_MS);
    RECV(job, 1, 0);
    WORK(job, 1, "consume", 20 * FR_MS);
    fr_report *report = sim_report(job);
    assert_true(report->complete);
    assert_int_equal(report->path.length_ns, 91 * FR_MS);
    assert_near(region(report, "produce")->critical_ns, 70e6, 10);
    assert_near(region(report, "consume")->critical_ns, 20e6, 10);
    assert_near(region(report, "idle_work")->critical_ns, 0, 0);
    assert_near(report->account.waits.kind_ns[FR_WAIT_LATE_SENDER], 60e6, 0);
    const fr_source *source = fr_trace_source(report->trace);
    assert_string_equal(
        fr_name(source,
                fr_place_at(source, report->account.waits.rows.at[0].cause_place)->function),
        "produce");
    /* Useful: 70 and 30 ms. With instant transfers it would take 90. */
    assert_near(report->efficiency.load_balance, 50.0 / 70, 1e-9);
    assert_near(report->efficiency.serialisation, 70.0 / 90, 1e-9);
    assert_near(report->efficiency.transfer, 90.0 / 91, 1e-9);
    assert_near(report->efficiency.parallel, 50.0 / 91, 1e-9);
    sim_report_free(report);
}

TEST(collectives_wait_as_scalasca_defines)
{
    /* Ranks arrive at 0, 10, 20 and 30 ms; the root is rank 2. */
    static const struct {
        fr_pattern pattern;
        fr_wait_kind kind;
        double ms;
    } cases[] = {{FR_PATTERN_BARRIER, FR_WAIT_BARRIER, 60},
                 {FR_PATTERN_ALL_TO_ALL, FR_WAIT_ALL_TO_ALL, 60},
                 {FR_PATTERN_ONE_TO_ALL, FR_WAIT_LATE_BROADCAST, 30},
                 {FR_PATTERN_ALL_TO_ONE, FR_WAIT_EARLY_REDUCE, 10}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        sim *job = sim_new((sim_machine){.ranks = 4, .latency_ns = 1000});
        for (int rank = 0; rank < 4; rank++) {
            WORK(job, rank, "f", 10 * FR_MS * rank);
            COLLECTIVE(job, rank, cases[i].pattern, 2);
        }
        fr_report *report = sim_report(job);
        for (fr_wait_kind kind = 0; kind < FR_WAIT_FINALIZE; kind++)
            assert_near(report->account.waits.kind_ns[kind],
                        kind == cases[i].kind ? cases[i].ms * 1e6 : 0, 0);
        sim_report_free(report);
    }
}

TEST(a_call_that_completes_several_counts_each_moment_once)
{
    /* Rank 0 waits for senders until 5 and 8 ms, and for its own receiver until 11. */
    sim *job = sim_new((sim_machine){.ranks = 4, .latency_ns = 1000});
    IRECV(job, 0, 1);
    IRECV(job, 0, 2);
    ISEND(job, 0, 3, 1000000);
    WAITALL(job, 0);
    for (int rank = 1; rank < 4; rank++) {
        WORK(job, rank, "f", (2 + 3 * rank) * FR_MS);
        sim_add(job, rank, (sim_step){.kind = rank < 3 ? SIM_SEND : SIM_RECV});
    }
    fr_report *report = sim_report(job);
    assert_near(report->account.waits.kind_ns[FR_WAIT_LATE_SENDER], 8e6, 0);
    assert_near(report->account.waits.kind_ns[FR_WAIT_LATE_RECEIVER], 3e6, 0);
    sim_report_free(report);
}

TEST(receives_match_in_the_order_of_posting)
{
    /* The generator completes them in reverse. */
    sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 10});
    for (uint64_t i = 0; i < 5; i++) {
        SEND(job, 0, 1, i);
        IRECV(job, 1, 0);
    }
    WAITALL(job, 1);
    fr_trace *trace = sim_trace(job);
    assert_int_equal(fr_message_count(trace), 5);
    for (uint32_t i = 0; i < 5; i++)
        assert_int_equal(fr_message_at(trace, i).post,
                         fr_location_at(trace, 1)->first_event + 1 + fr_message_at(trace, i).bytes);
    fr_trace_free(trace);
}

TEST(time_adds_up_in_random_jobs)
{
    for (int trial = 0; trial < 20; trial++) {
        int ranks = 2 + (int)random_below(9);
        fr_report *report = sim_report(random_job(
            random_word(),
            (sim_machine){.ranks = ranks, .call_ns = 100, .latency_ns = 1500, .ns_per_kb = 100},
            1));
        double runtime_ns = (double)fr_runtime_ns(report->trace), exclusive_ns = 0, critical_ns = 0;
        for (size_t i = 0; i < report->profile.regions.count; i++) {
            exclusive_ns += report->profile.regions.at[i].exclusive_ns;
            critical_ns += report->profile.regions.at[i].critical_ns;
        }
        assert_int_equal(fr_trace_sums(report->trace).unmatched, 0);
        assert_near(exclusive_ns, ranks * runtime_ns, 1e-6 * ranks * runtime_ns);
        assert_near(fr_split_total(&report->account.total), ranks * runtime_ns, 1);
        assert_near(critical_ns, runtime_ns, 1e-6 * runtime_ns);
        assert_near(report->efficiency.parallel,
                    report->efficiency.load_balance * report->efficiency.serialisation *
                        report->efficiency.transfer,
                    1e-12);
        sim_report_free(report);
    }
}

TEST(a_deadlock_is_named_without_its_victims)
{
    /* Ranks 0 to 2 receive in a circle; the others wait for them in a reduction. */
    sim *job = sim_new((sim_machine){.ranks = 64, .call_ns = 10});
    for (int rank = 0; rank < 64; rank++) {
        if (rank < 3) {
            IRECV(job, rank, (rank + 1) % 3);
            ISEND(job, rank, 5, 8);
            WAITALL(job, rank);
        }
        for (int from = 0; from < 3 && rank == 5; from++)
            RECV(job, rank, from);
        ALLREDUCE(job, rank);
    }
    fr_report *report = sim_report(job);
    assert_false(report->complete);
    assert_int_equal(report->ending.blocked.count, 64);
    assert_int_equal(report->ending.deadlock.count, 3);
    const fr_location *locations = fr_locations(report->trace).at;
    assert_int_equal(locations[2].waits_for.count, 1);
    assert_int_equal(locations[2].waits_for.at[0], 0);
    assert_int_equal(locations[40].waits_for.count, 3);
    assert_int_equal(fr_trace_sums(report->trace).unmatched, 0);
    sim_report_free(report);
}

TEST(large_sends_towards_each_other_are_a_deadlock)
{
    sim *job = sim_new((sim_machine){.ranks = 2});
    for (int rank = 0; rank < 2; rank++) {
        SEND(job, rank, 1 - rank, 1000000);
        RECV(job, rank, 1 - rank);
    }
    fr_report *report = sim_report(job);
    assert_int_equal(report->ending.deadlock.count, 2);
    assert_int_equal(report->traffic.count, 0);
    sim_report_free(report);
}

TEST(each_line_and_site_has_a_row_of_its_own)
{
    static const char *const functions[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    sim *job = sim_new((sim_machine){.ranks = 1});
    for (int i = 0; i < 8 * 64; i++) {
        sim_add(job, 0, (sim_step){.line = 1 + i / 8, .function = functions[i % 8], .ns = FR_MS});
        sim_add(job, 0, (sim_step){.kind = SIM_FILE, .line = 1 + i / 8, .ns = 1});
    }
    fr_report *report = sim_report(job);
    assert_int_equal(report->profile.lines.count, 8 * 64);
    assert_int_equal(report->files.sites.count, 64);
    sim_report_free(report);
}
