/* Slowdowns, and the figures of a study. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "queue/study/parts.h"
#include "support/batch_jobs.h"
#include "support/test.h"

#define PREDICTION(topology, seconds) \
    "{\"program\":\"./lmp\",\"ranks\":256,\"topology\":\"" topology "\",\"predicted_s\":" seconds \
    "}\n"

static int read_slowdowns(fr_slowdowns *all, const char *text, fr_error *err)
{
    return fr_slowdowns_parse(all, text, "s", err) || fr_slowdowns_finish(all, err);
}

static void slowdowns_are(const char *text, const char *expected)
{
    fr_batch_log log =
        batch_log_from("0,9,16,lmp\n0,9,128,/opt/LMP\n0,9,999,lmp\n0,9,64,nek\n0,9,64,other\n",
                       "submit,run,nodes,application");
    fr_slowdowns all = {0};
    fr_slowdown_use use;
    fr_error err;
    if (read_slowdowns(&all, text, &err) ||
        fr_slowdowns_apply(&all, &(fr_insensitive_jobs){0}, &log, &use, &err))
        fail_msg("%s", err.text);
    char seen[200], *to = seen;
    for (size_t i = 0; i < log.jobs.count; i++)
        to += sprintf(to, " %.4g%s", 100 * log.jobs.at[i].slowdown,
                      log.jobs.at[i].is_insensitive ? "i" : "");
    assert_string_equal(seen + 1, expected);
    fr_slowdowns_free(&all);
    fr_batch_log_free(&log);
}

TEST(a_slowdown_follows_the_application_and_the_size)
{
    slowdowns_are("application,nodes,slowdown\nlmp,256,30%\nlmp,64,10%\nnek,*,1%\n",
                  "10 20 30 1i 5.5");
    slowdowns_are("Title\n\nApp (%);64;256\nlmp;10;30\nnek;1,5;\n*;7;9\n", "10 20 30 1.5i 7");
    slowdowns_are("nodes\tslowdown %\n64\t4\n1K\t8\n", "4 5 7.964 4 4");
    slowdowns_are(PREDICTION("mesh:4x4x4", "11") PREDICTION("torus:8x8x8", "10")
                      PREDICTION("torus:4x4x4", "10") PREDICTION("mesh:8x8x8", "13"),
                  "10 20 30 10 10");
}

TEST(unclear_slowdowns_are_refused)
{
    static const char *const cases[][2] = {
        {"application,slowdown\nlmp,0.05\n", "s:2: the slowdown is `0.05`"},
        {"application,slowdown\nlmp,5%\nLMP,6%\n", "s:3: s:2 has another slowdown"},
        {"application,slowdown\nlmp,-90%\n", "from -50% to 1000%"},
        {"application;slowdown\nlmp;1.5%\nnek;2,5%\n", "s:3: `slowdown` has both"},
        {"application,cores,time\n", "no headings"},
        {PREDICTION("torus:4x4", "1"), "--topology mesh:4x4"},
        {PREDICTION("torus:4x4", "1") PREDICTION("mesh:2x8", "1"), "lacks its partner"},
        {PREDICTION("mesh:4", "1") PREDICTION("mesh:4", "2"), "the same topology"},
        {PREDICTION("torus:4", "1") PREDICTION("tree:4", "1"),
         "s:2: this prediction is for neither"},
        {PREDICTION("torus:4", "1") "\n{\"a\":", "s:3:"}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_slowdowns all = {0};
        fr_error err;
        assert_true(read_slowdowns(&all, cases[i][0], &err));
        assert_contains(err.text, cases[i][1]);
        fr_slowdowns_free(&all);
    }
}

TEST(damaged_slowdowns_are_refused_or_plausible)
{
    static const char *const texts[] = {"application,nodes,slowdown\nlmp,256,30%\nlmp,64,10%\n",
                                        "app %;64;2K\nlmp;10;3,5\n",
                                        PREDICTION("mesh:4x4", "11") PREDICTION("torus:4x4", "10")};
    for (size_t trial = 0; trial < 1500; trial++) {
        char *text = fr_copy_text(texts[trial % 3]);
        text[random_below(strlen(text))] = ",;%\n\"x0-e9[}"[random_below(12)];
        fr_slowdowns all = {0};
        fr_error err;
        if (read_slowdowns(&all, text, &err))
            assert_int_equal(*err.text, 's');
        for (size_t i = 0; i < all.rows.count; i++)
            assert_true(fr_slowdown_is_plausible(all.rows.at[i].slowdown));
        fr_slowdowns_free(&all);
        free(text);
    }
}

static int by_value(const void *a, const void *b)
{
    return FR_ORDER(*(const double *)a, *(const double *)b);
}

TEST(a_quantile_is_that_of_the_sorted_values)
{
    for (int trial = 0; trial < 300; trial++) {
        double values[51];
        size_t count = 2 + random_below(50), rank = random_below(count - 1);
        for (size_t i = 0; i < count; i++)
            values[i] = random_below(trial % 2 ? 3 : 1000);
        double found = fr_queue_quantile(values, count, ((double)rank + 0.5) / (double)(count - 1));
        qsort(values, count, sizeof *values, by_value);
        assert_near(found, (values[rank] + values[rank + 1]) / 2, 1e-6);
    }
}

/* Two partitions that share their cables as tori, and not as meshes. */
#define PAIR \
    "MidplaneNodes=10\nPartition=a Midplanes=a Cables=c[0-1]\nPartition=b Midplanes=b " \
    "Cables=c[0-1]\n" \
    "Partition=ma Midplanes=a Cables=c0 Network=mesh\nPartition=mb Midplanes=b Cables=c1 " \
    "Network=mesh\n"

TEST(a_study_gives_the_figures_worked_out_on_paper)
{
    /* In each window two jobs of an hour come at once. Strict, they take 1 and 2 hours; relaxed,
     * each takes 1 + s, so they break even at s = 50%. */
    fr_batch_log log = batch_log_from(
        "0,0,3600,10,ann\n0,1200,3600,8,bob\n1209600,0,3600,10,ann\n1209600,3600,3600,10,bob\n"
        "2419200,,3600,10,ann\n2419200,,3600,10,bob\n",
        "submit,wait,run,nodes,user");
    fr_batch_cluster *cluster = cluster_from(PAIR);
    fr_slowdowns slowdowns = {.has_figure = true, .figure = 0.2};
    fr_queue_question asked = {&log, cluster, &slowdowns,
                               .rules = queue_rules(&fr_batch_policy_easy, 0)};
    fr_error err;
    assert_int_equal(
        fr_slowdowns_apply(&slowdowns, &(fr_insensitive_jobs){0}, &log, &asked.slowdown_use, &err),
        0);
    fr_queue_study *study = fr_queue_study_make(&asked, &(fr_progress){0});
    const fr_queue_scenario *strict = &study->scenarios[0], *relaxed = &study->scenarios[1];
    assert_true(study->scenario_count == 3 && study->whole_windows == 2 && study->rounded_up == 1);
    assert_near(strict->all.wait_s, 1800, 1e-9);
    assert_near(strict->all.bounded_slowdown, 1.5, 1e-9);
    assert_near(strict->all.utilisation, 58 * 3600 / (20 * (2419200.0 + 7200)), 1e-12);
    assert_near(relaxed->all.bounded_slowdown, 1.2, 1e-9);
    assert_near(relaxed->all.utilisation, 1.2 * relaxed->useful_utilisation, 1e-12);
    assert_true(relaxed->all.sooner == 3 && relaxed->all.later == 3 && relaxed->all.relaxed == 6);
    assert_near(relaxed->all.gain, 0.2, 1e-9);
    assert_near(relaxed->groups[FR_BY_USER][0].gain, -0.2, 1e-9);
    assert_near(relaxed->groups[FR_BY_USER][1].gain, 0.4, 1e-9);
    assert_near(relaxed->window_gain.least, 0.2, 1e-9);
    assert_near(relaxed->window_gain_alone.most, 0.2, 1e-9);
    assert_near(study->break_even.slowdown, 0.5, 1e-6);
    assert_near(strict->schedule.total.node_ms[FR_NODE_FRAGMENTED], 3 * 10 * 3.6e6, 0);
    assert_near(strict->schedule.total.node_ms[FR_NODE_DRAINING], 0, 0);
    assert_near(strict->rounding_node_ms, 2 * 3.6e6, 0);
    assert_int_equal(strict->match.jobs, 4);
    assert_near(strict->match.real.mean_s, 1200, 1e-9);
    assert_near(strict->match.simulated.median_s, 1800, 1e-9);
    assert_near(strict->match.close_share, 0.75, 1e-9);
    assert_true(strict->match.correlation > 0.9 && isnan(relaxed->match.correlation));
    fr_queue_study_free(study);
    fr_batch_cluster_free(cluster);
    fr_batch_log_free(&log);
}

TEST(nodes_that_are_too_few_for_the_head_drain)
{
    fr_batch_log log = batch_log_from("0,100,6\n10,50,7\n", "submit,run,nodes");
    fr_batch_cluster *cluster = fr_batch_cluster_flat(10);
    fr_queue_rules rules = queue_rules(&fr_batch_policy_easy, FR_PLACE_STRICT);
    fr_batch_schedule schedule = fr_batch_schedule_make(jobs_of(&log), cluster, &rules);
    assert_near(schedule.total.node_ms[FR_NODE_DRAINING], 4 * 90e3, 0);
    assert_near(schedule.total.node_ms[FR_NODE_NO_DEMAND], 4 * 10e3 + 3 * 50e3, 0);
    fr_batch_schedule_free(&schedule);
    fr_batch_cluster_free(cluster);
    fr_batch_log_free(&log);
}
