#include <math.h>

#include "explain/compare/comparison.h"
#include "support/sim.h"
#include "support/test.h"

static fr_digest made_up(const char *path, double runtime_ns, const char *n, const char *filesystem)
{
    fr_digest run = {
        .path = path, .command = fr_copy_text("model"), .runtime_ns = runtime_ns, .complete = true};
    fr_digest_add_trait(&run, FR_TRAIT_PARAMETER, fr_copy_text("n"), fr_copy_text(n));
    fr_digest_add_trait(&run, FR_TRAIT_ARGUMENT, fr_copy_text("argument 1"), fr_copy_text(n));
    fr_digest_add_trait(&run, FR_TRAIT_WRITES_TO, fr_copy_text("writes to"),
                        fr_copy_text(filesystem));
    return run;
}

static void release(fr_comparison *comparison)
{
    fr_comparison_free(comparison);
    for (size_t i = 0; i < comparison->run_count; i++)
        fr_digest_free(&comparison->runs[i]);
}

TEST(groups_are_labelled_by_what_differs_and_no_more)
{
    fr_digest runs[] = {made_up("a", 10, "1", "tmpfs on /t"), made_up("b", 40, "1", "ext4 on /"),
                        made_up("c", 30, "1", "tmpfs on /t"),
                        made_up("d", 10, "2", "ext4 on /mnt")};
    fr_comparison comparison = fr_compare(runs, FR_COUNT(runs), (fr_grouping){0});
    assert_int_equal(comparison.groups.count, 3);
    assert_string_equal(comparison.groups.at[0].label, "n=1, tmpfs");
    assert_string_equal(comparison.groups.at[2].label, "n=2, ext4 on /mnt");
    assert_near(comparison.groups.at[1].change, 1, 1e-9);
    fr_comparison_free(&comparison);
    comparison =
        fr_compare(runs, FR_COUNT(runs), (fr_grouping){(const char *[]){"filesystem", "n"}, 2});
    assert_int_equal(comparison.groups.count, 2);
    assert_string_equal(comparison.groups.at[1].label, "2");
    release(&comparison);
}

TEST(runs_that_differ_in_nothing_are_told_apart_by_name)
{
    static const struct {
        const char *paths[4];
        size_t groups, in_first;
    } cases[] = {{{"old.run", "new.run", "old-2.run", "new-2.run"}, 2, 2},
                 {{"1-old", "1-new", "2-old", "2-new"}, 2, 2},
                 {{"v1-1", "v1-2", "v2-1", "v2-2"}, 2, 2},
                 {{"v1.run", "v1-2.run/", "v1-3.run", "v2.run"}, 2, 3},
                 {{"n-8.run", "n-8-2.run", "n-16.run", "n-16-2.run"}, 2, 2},
                 {{"r1", "r2", "r3", "r4"}, 1, 4},
                 {{"r.run", "r-2.run", "r-3.run", "r-4.run"}, 1, 4},
                 {{"w", "x", "y", "z"}, 1, 4}};
    for (size_t c = 0; c < FR_COUNT(cases); c++) {
        fr_digest runs[4];
        for (size_t i = 0; i < 4; i++)
            runs[i] = made_up(cases[c].paths[i], 10, "1", "x");
        fr_comparison comparison = fr_compare(runs, 4, (fr_grouping){0});
        assert_int_equal(comparison.groups.count, cases[c].groups);
        assert_int_equal(comparison.groups.at[0].runs.count, cases[c].in_first);
        char *objection = fr_gate_objection(&comparison);
        assert_int_equal(objection != NULL, cases[c].groups == 1);
        free(objection);
        release(&comparison);
    }
}

static double noisy(double ns)
{
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += random_below(1 << 20) / 1048576.0;
    return ns * (1 + 0.03 * sum);
}

TEST(the_interval_holds_the_true_change_95_times_in_100)
{
    enum { TRIALS = 2000 };
    for (size_t repeats = 2; repeats <= 8; repeats *= 2) {
        int covered = 0, caught = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            fr_digest runs[16];
            for (size_t i = 0; i < 2 * repeats; i++)
                runs[i] = made_up("r", noisy(i % 2 ? 1.3e9 : 1e9), i % 2 ? "2" : "1", "x");
            fr_comparison comparison = fr_compare(runs, 2 * repeats, (fr_grouping){0});
            covered += comparison.groups.at[1].low < 0.3 && 0.3 < comparison.groups.at[1].high;
            caught += fr_group_fails(&comparison.groups.at[1], 0.05);
            release(&comparison);
        }
        assert_near(covered, 0.95 * TRIALS, 0.02 * TRIALS);
        assert_int_equal(caught, TRIALS);
    }
}

TEST(noise_does_not_excuse_a_mean_over_the_limit)
{
    fr_digest runs[] = {made_up("r", 80, "1", "x"), made_up("r", 120, "1", "x"),
                        made_up("r", 90, "2", "x"), made_up("r", 130, "2", "x")};
    fr_comparison comparison = fr_compare(runs, 4, (fr_grouping){0});
    assert_int_equal(comparison.groups.at[1].verdict, FR_WITHIN_NOISE);
    assert_true(fr_group_fails(&comparison.groups.at[1], 0.05));
    assert_false(fr_group_fails(&comparison.groups.at[1], 0.15));
    release(&comparison);
}

static fr_digest simulated(int64_t write_ns, uint32_t exit_status)
{
    sim *job = sim_new((sim_machine){.ranks = 4});
    for (int rank = 0; rank < 4; rank++) {
        WORK(job, rank, "solve", 100 * FR_MS);
        SIM(job, rank, .kind = SIM_FILE, .ns = rank ? 0 : write_ns,
            .file = {.action = FR_FILE_WRITE, .file = 1 + (uint32_t)rank});
        ALLREDUCE(job, rank);
    }
    fr_trace *trace = sim_trace(job);
    fr_trace_source(trace)->exit_status = exit_status;
    fr_digest digest = fr_digest_make(trace, "r");
    fr_trace_free(trace);
    return digest;
}

TEST(a_change_is_explained_by_function_wait_state_and_file)
{
    fr_digest runs[] = {simulated(8 * FR_MS, 0), simulated(48 * FR_MS, 0)};
    fr_comparison comparison = fr_compare(runs, 2, (fr_grouping){0});
    static const char *const names[] = {"waiting", "MPI_Allreduce", "all-to-all", "part.*"};
    for (fr_breakdown b = 0; b < FR_BREAKDOWNS; b++) {
        const fr_compared_row *top = comparison.rows[b].at;
        assert_string_equal(top->name, names[b]);
        assert_near(top->ns[1] - top->ns[0], b == FR_BY_FILE ? 10e6 : 30e6, 1);
        double change_ns = 0;
        for (size_t i = 0; i < comparison.rows[b].count; i++)
            change_ns += top[i].ns[1] - top[i].ns[0];
        if (b <= FR_BY_FUNCTION)
            assert_near(change_ns, 40e6, 100);
    }
    assert_true(isnan(comparison.groups.at[1].low));
    release(&comparison);
}

TEST(the_gate_refuses_a_run_whose_command_failed)
{
    fr_digest runs[] = {simulated(48 * FR_MS, 0), simulated(8 * FR_MS, 7)};
    fr_comparison comparison = fr_compare(runs, 2, (fr_grouping){0});
    char *objection = fr_gate_objection(&comparison);
    assert_non_null(objection);
    assert_contains(objection, "the command of r exited with 7");
    free(objection);
    release(&comparison);
}
