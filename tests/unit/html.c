/* What a page is made of: every level of detail keeps the sums, and the file keeps its limit. */
#include <math.h>

#include "explain/compare/results.h"
#include "explain/report/page/draft.h"
#include "explain/resources/tracks.h"
#include "support/random_job.h"
#include "support/test.h"

static fr_report *random_report(int64_t window_ns)
{
    sim_machine machine = {.ranks = 2 + (int)random_below(80),
                           .call_ns = 100,
                           .latency_ns = 1500,
                           .window_ns = window_ns};
    return sim_report(random_job(random_word(), machine, 1));
}

static void assert_split(const double *ns, const fr_split *split)
{
    for (size_t i = 0; i < FR_ACTIVITIES; i++)
        assert_near(ns[i], split->ns[i], 1);
}

TEST(bins_of_any_length_add_up_to_each_ranks_profile)
{
    for (int trial = 0; trial < 10; trial++) {
        fr_report *report = random_report(0);
        fr_lanes lanes = fr_lanes_make(&report->account, 100, &(fr_ids){0});
        size_t count = 1 + random_below(300);
        int64_t bins[300][FR_ACTIVITIES],
            bin_ns = fr_runtime_ns(report->trace) / (int64_t)count + 1;
        for (size_t lane = 0; lane < lanes.list.count; lane++) {
            double ns[FR_ACTIVITIES] = {0};
            fr_lane_bins(&lanes, lane, bin_ns, count, bins);
            for (size_t i = 0; i < count; i++) {
                int64_t filled_ns = 0;
                for (size_t k = 0; k < FR_ACTIVITIES; k++) {
                    ns[k] += (double)bins[i][k];
                    filled_ns += bins[i][k];
                }
                assert_true(filled_ns <= bin_ns);
            }
            assert_split(ns, &report->account.processes[lane]);
        }
        fr_lanes_free(&lanes);
        sim_report_free(report);
    }
}

TEST(merged_lanes_keep_the_sums_and_spare_the_chosen_rank_also_in_a_thinned_run)
{
    for (int trial = 0; trial < 10; trial++) {
        fr_report *report = random_report(trial % 2 ? 3 * FR_MS : 0);
        uint32_t chosen = random_below(fr_location_count(report->trace));
        fr_lanes lanes = fr_lanes_make(&report->account, 3, &(fr_ids){&chosen, 1, 1});
        double ns[FR_ACTIVITIES] = {0};
        size_t width = 0;
        for (size_t lane = 0; lane < lanes.list.count; lane++) {
            width += lanes.list.at[lane].width;
            for (size_t k = 0; k < FR_ACTIVITIES; k++)
                ns[k] += lanes.list.at[lane].split.ns[k];
        }
        assert_split(ns, &report->account.total);
        assert_int_equal(width, fr_location_count(report->trace));
        assert_true(lanes.list.count <= 3 + 33 + 1);
        assert_int_equal(lanes.list.at[lanes.of_location[chosen]].width, 1);
        fr_lanes_free(&lanes);
        sim_report_free(report);
    }
}

/* Over all keys if `key` is UINT64_MAX. */
static double sum_of(const fr_binned *binned, uint64_t key, size_t value)
{
    double sum = 0;
    for (size_t i = 0; i < binned->cells.count; i++)
        if (key == UINT64_MAX || binned->cells.at[i].key == key)
            sum += binned->cells.at[i].values[value];
    return sum;
}

TEST(slices_keep_each_functions_time_however_few_they_are)
{
    for (int trial = 0; trial < 10; trial++) {
        fr_report *report = random_report(0);
        fr_lanes lanes = fr_lanes_make(&report->account, 100, &(fr_ids){0});
        size_t most_leaves = 1 + random_below(30), most_cells = 40 + random_below(3000);
        fr_call_tree tree = fr_call_tree_make(&report->account, &report->profile, most_leaves);
        fr_binned binned = fr_bin_code(&lanes, &tree, most_cells);
        assert_true(binned.cells.count <= most_cells && tree.leaves.count <= most_leaves + 1);
        double total_ns = fr_split_total(&report->account.total);
        assert_near(sum_of(&binned, UINT64_MAX, 0), total_ns, total_ns / 1e6);
        assert_near(sum_of(&binned, UINT64_MAX, 1), report->account.total.ns[FR_WAITING], 1);
        for (size_t leaf = 0; leaf < tree.leaves.count; leaf++)
            assert_near(sum_of(&binned, leaf, 0), tree.leaves.at[leaf].ns, 1);
        fr_binned_free(&binned);
        fr_call_tree_free(&tree);
        fr_lanes_free(&lanes);
        sim_report_free(report);
    }
}

TEST(blocks_of_ranks_keep_all_messages)
{
    for (int trial = 0; trial < 10; trial++) {
        fr_report *report = random_report(0);
        size_t most = 1 + random_below(60);
        unsigned shift = fr_shift_for_pairs(&report->traffic, most);
        fr_binned whole = fr_sum_messages(report->trace, &report->traffic, shift),
                  sliced = fr_bin_messages(report->trace, shift, 4 * most);
        assert_true(whole.cells.count <= most && sliced.cells.count <= 4 * most);
        assert_near(sum_of(&whole, UINT64_MAX, 0), report->traffic.count, 0);
        assert_near(sum_of(&whole, UINT64_MAX, 1), report->traffic.bytes, 0);
        for (size_t i = 0; i < whole.cells.count; i++)
            assert_near(sum_of(&sliced, whole.cells.at[i].key, 1), whole.cells.at[i].values[1], 0);
        fr_binned_free(&whole);
        fr_binned_free(&sliced);
        sim_report_free(report);
    }
}

TEST(the_paths_legs_follow_the_late_sender)
{
    sim *job = sim_new((sim_machine){.ranks = 2, .latency_ns = FR_MS});
    WORK(job, 0, "produce", 70 * FR_MS);
    SEND(job, 0, 1, 8);
    RECV(job, 1, 0);
    WORK(job, 1, "consume", 20 * FR_MS);
    fr_trace *trace = sim_trace(job);
    fr_legs legs = fr_path_legs(trace);
    int64_t held_ns[2] = {0};
    for (size_t i = 0; i < legs.count; i++) {
        assert_true(legs.at[i].begin_ns >= (i ? legs.at[i - 1].end_ns : 0));
        held_ns[legs.at[i].location] += legs.at[i].end_ns - legs.at[i].begin_ns;
    }
    /* The message's 1 ms lies between two legs. */
    assert_int_equal(held_ns[0], 70 * FR_MS);
    assert_int_equal(held_ns[1], 20 * FR_MS);
    assert_int_equal(FR_LAST(legs).end_ns, fr_runtime_ns(trace));
    free(legs.at);
    fr_trace_free(trace);
}

TEST(a_findings_moment_is_a_typical_case_and_not_the_largest)
{
    enum { P = 8, STEPS = 100 };
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 50});
    for (int i = 0; i < STEPS * P; i++) {
        WORK(job, i % P, "refine", (i % P != 5 || i / P < 60 ? 1 : i / P == 99 ? 30 : 4) * FR_MS);
        ALLREDUCE(job, i % P);
    }
    fr_report *report = sim_report(job);
    fr_moment moment = fr_moment_of(report->trace, &report->findings.list.at[0], 10);
    assert_int_equal(moment.location, 5);
    assert_int_equal(moment.marks.at[0].end_ns - moment.marks.at[0].begin_ns, 4 * FR_MS);
    assert_true(moment.view.begin_ns > 60 * FR_MS && moment.view.end_ns < 217 * FR_MS);
    free(moment.marks.at);
    sim_report_free(report);
}

TEST(tracks_sum_the_hosts_power_and_take_the_slope_of_a_metric)
{
    sim *job = sim_new(
        (sim_machine){.ranks = 2, .ranks_per_host = 1, .watts = 100, .doubles_at_ns = 500 * FR_MS});
    for (int rank = 0; rank < 2; rank++)
        WORK(job, rank, "solve", FR_SECOND);
    fr_trace *trace = sim_trace(job);
    for (uint32_t process = 0; process < 2; process++) {
        fr_metric metric = {.name = fr_source_add_name(fr_trace_source(trace), "flops"),
                            .process = process,
                            .accumulates = true};
        FR_PUSH(metric.points, (fr_point){fr_zero_ns(trace), 7});
        FR_PUSH(metric.points, (fr_point){fr_zero_ns(trace) + FR_SECOND / 2, 17 + 20 * process});
        FR_PUSH(fr_trace_source(trace)->metrics, metric);
    }
    fr_tracks tracks = fr_tracks_make(trace, 10, 10);
    assert_string_equal(tracks.list.at[0].name, "Power");
    assert_near(tracks.list.at[0].bins[1].sum, 200, 1);
    assert_near(tracks.list.at[0].bins[8].sum, 400, 1);
    assert_string_equal(FR_LAST(tracks.list).name, "flops");
    assert_near(FR_LAST(tracks.list).bins[2].least, 20, 1e-6);
    assert_near(FR_LAST(tracks.list).bins[2].most, 60, 1e-6);
    assert_int_equal(FR_LAST(tracks.list).bins[8].count, 0);
    fr_tracks_free(&tracks);
    fr_trace_free(trace);
}

/* Each rank has functions of its own with long names that need escaping, a file, and `peers`. */
static void check_limit(int ranks, int steps, int peers, int functions)
{
    fr_index names = {0};
    sim *job = sim_new((sim_machine){.ranks = ranks, .call_ns = 70, .ranks_per_host = 16});
    for (int i = 0; i < ranks * steps; i++) {
        int rank = i % ranks;
        char *name = fr_format("%u%0600d", random_below((uint64_t)functions), 0);
        memset(name + 8, '<', 500);
        WORK(job, rank, fr_index_key(&names, fr_index_add_text(&names, name)),
             (rank == 1 ? 3 : 1) * FR_MS + random_below(100000));
        free(name);
        for (int peer = 1; peer <= peers; peer++) {
            IRECV(job, rank, (rank + ranks - peer) % ranks);
            ISEND(job, rank, (rank + peer) % ranks, random_below(60000));
        }
        WAITALL(job, rank);
        SIM(job, rank, .kind = SIM_FILE, .ns = 1000 + random_below(9000),
            .file = {FR_FILE_WRITE, 0, 0, (uint32_t)rank, 0, 100, 100});
    }
    fr_report *report = sim_report(job);
    for (int trial = 0; trial < 3; trial++) {
        size_t limit = 500000 + random_below(400000);
        char *page = fr_report_page(report, (fr_report_page_options){"job.run", true, limit});
        assert_in_range(strlen(page), 250000, limit);
        assert_null(strstr(page, "<<"));
        free(page);
    }
    sim_report_free(report);
    fr_index_free(&names);
}

TEST(a_page_keeps_its_limit_whatever_is_large_about_the_job)
{
    check_limit(3000, 3, 1, 1);
    check_limit(2, 15000, 1, 2);
    check_limit(160, 2, 159, 1);
    check_limit(8, 500, 1, 3000);
}

TEST(a_comparison_keeps_its_limit)
{
    fr_digest runs[2] = {{.path = "a"}, {.path = "b"}};
    for (size_t i = 0; i < FR_COUNT(runs); i++) {
        runs[i].command = fr_format("%0300000d", 0);
        runs[i].runtime_ns = 1e9 * (double)(i + 1);
        for (int k = 0; k < 4000; k++)
            FR_PUSH(runs[i].portions, (fr_portion){FR_BY_FUNCTION, fr_format("f%0300d", k),
                                                   (double)(i + 1) * (k + 1)});
    }
    fr_comparison comparison = fr_compare(runs, 2, (fr_grouping){0});
    char *page =
        fr_page_fitted(fr_page_of("compare", fr_describe_comparison,
                                  &(fr_comparison_view){&comparison, NAN}, true, FR_PAGE_ROWS),
                       500000);
    assert_true(strlen(page) <= 500000);
    assert_contains(page, "0003999\"");
    assert_contains(page, "\"most_entries\"");
    free(page);
    fr_comparison_free(&comparison);
    for (size_t i = 0; i < FR_COUNT(runs); i++)
        fr_digest_free(&runs[i]);
}
