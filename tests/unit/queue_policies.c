/* The policies, against schedules worked out on paper and against a plain simulator. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/batch_jobs.h"
#include "support/test.h"

enum { MOST_JOBS = 60, HORIZON_S = 16384 };

/* It steps through every second, and counts what is free anew each time. */
typedef struct {
    const fr_batch_job *jobs;
    size_t count;
    int64_t nodes, now, start[MOST_JOBS], promise[MOST_JOBS]; /* -1 for none yet */
} plain;

static bool waits(const plain *sim, size_t i)
{
    return sim->jobs[i].submit_s <= sim->now && sim->start[i] < 0;
}

/* As far as the scheduler knows, and counting promises. */
static int64_t free_at(const plain *sim, int64_t time)
{
    int64_t nodes = sim->nodes;
    for (size_t i = 0; i < sim->count; i++) {
        int64_t from = sim->start[i] >= 0 ? sim->start[i] : sim->promise[i];
        bool has_ended = sim->start[i] >= 0 && from + sim->jobs[i].run_s <= sim->now;
        if (from >= 0 && !has_ended && from <= time && time < from + sim->jobs[i].request_s)
            nodes -= sim->jobs[i].nodes;
    }
    return nodes;
}

static double priority(const plain *sim, size_t i)
{
    const fr_batch_job *job = &sim->jobs[i];
    return 1e3 * (double)(sim->now - job->submit_s) * (pow(job->nodes, 1.0 / 3) / job->request_s);
}

static void plain_pass(plain *sim, const fr_batch_policy *policy)
{
    size_t queue[MOST_JOBS], length = 0, head = 0;
    for (size_t i = 0; i < sim->count; i++) {
        if (!waits(sim, i))
            continue;
        size_t at = length++;
        for (; at && policy == &fr_batch_policy_wfp &&
               priority(sim, queue[at - 1]) < priority(sim, i);
             at--)
            queue[at] = queue[at - 1];
        queue[at] = i;
    }
    for (; head < length && sim->jobs[queue[head]].nodes <= free_at(sim, sim->now); head++)
        sim->start[queue[head]] = sim->now;
    if (head == length || policy == &fr_batch_policy_fcfs)
        return;
    int64_t shadow = sim->now, extra;
    while ((extra = free_at(sim, shadow) - sim->jobs[queue[head]].nodes) < 0)
        shadow++;
    for (size_t at = head + 1; at < length; at++) {
        const fr_batch_job *job = &sim->jobs[queue[at]];
        bool is_short = sim->now + job->request_s <= shadow;
        if (job->nodes <= free_at(sim, sim->now) && (is_short || job->nodes <= extra)) {
            extra -= is_short ? 0 : job->nodes;
            sim->start[queue[at]] = sim->now;
        }
    }
}

static void plain_conservative_pass(plain *sim, bool ended_early)
{
    for (size_t i = 0; i < sim->count; i++) {
        int64_t before = sim->promise[i], from = sim->now;
        if (!waits(sim, i) || (before >= 0 && !ended_early))
            continue;
        sim->promise[i] = -1;
        for (int64_t time = from; time < from + sim->jobs[i].request_s; time++)
            from = free_at(sim, time) < sim->jobs[i].nodes ? time + 1 : from;
        assert_true(before < 0 || from <= before);
        sim->promise[i] = from;
    }
    for (size_t i = 0; i < sim->count; i++)
        if (waits(sim, i) && sim->promise[i] == sim->now)
            sim->start[i] = sim->now;
}

static void agrees_with_plain(const fr_batch_policy *policy, int trials, size_t most_jobs)
{
    for (int trial = 0; trial < trials; trial++) {
        fr_batch_cluster *cluster = fr_batch_cluster_flat(1 + random_below(32));
        fr_batch_log log = random_batch_log(most_jobs, cluster->nodes);
        plain sim = {.jobs = log.jobs.at, .count = log.jobs.count, .nodes = cluster->nodes};
        memset(sim.start, -1, sizeof sim.start);
        memset(sim.promise, -1, sizeof sim.promise);
        for (bool is_busy = true; is_busy && sim.now < HORIZON_S; sim.now++) {
            bool has_event = false, ended_early = false;
            is_busy = false;
            for (size_t i = 0; i < sim.count; i++) {
                bool ends = sim.start[i] >= 0 && sim.start[i] + sim.jobs[i].run_s == sim.now;
                has_event |= ends || sim.jobs[i].submit_s == sim.now;
                ended_early |= ends && sim.jobs[i].run_s < sim.jobs[i].request_s;
                is_busy |= sim.start[i] < 0;
            }
            if (policy == &fr_batch_policy_conservative)
                plain_conservative_pass(&sim, ended_early);
            else if (has_event)
                plain_pass(&sim, policy);
        }
        fr_queue_rules rules = queue_rules(policy, FR_PLACE_STRICT);
        fr_batch_schedule schedule = fr_batch_schedule_make(jobs_of(&log), cluster, &rules);
        for (size_t i = 0; i < sim.count; i++)
            assert_int_equal(schedule.jobs[i].start_ms, 1000 * sim.start[i]);
        fr_batch_schedule_free(&schedule);
        fr_batch_log_free(&log);
        fr_batch_cluster_free(cluster);
    }
}

TEST(every_policy_agrees_with_a_plain_simulator)
{
    agrees_with_plain(&fr_batch_policy_fcfs, 50, MOST_JOBS);
    agrees_with_plain(&fr_batch_policy_easy, 200, MOST_JOBS);
    agrees_with_plain(&fr_batch_policy_wfp, 200, MOST_JOBS);
    agrees_with_plain(&fr_batch_policy_conservative, 120, 30);
}

static void starts_are(const char *rows, fr_queue_rules rules, const char *expected)
{
    fr_batch_cluster *cluster = fr_batch_cluster_flat(10);
    fr_batch_log log = batch_log_from(rows, "submit,run,request,nodes");
    fr_batch_schedule schedule = fr_batch_schedule_make(jobs_of(&log), cluster, &rules);
    char starts[200], *to = starts;
    for (size_t i = 0; i < log.jobs.count; i++)
        to += sprintf(to, " %g", (double)schedule.jobs[i].start_ms / 1e3);
    assert_string_equal(starts + 1, expected);
    fr_batch_schedule_free(&schedule);
    fr_batch_log_free(&log);
    fr_batch_cluster_free(cluster);
}

TEST(easy_may_delay_the_second_job_and_conservative_may_not)
{
    /* The last job fits beside the second, but not beside the third. */
    const char *rows = "0,100,100,6\n1,100,100,8\n2,100,100,9\n3,300,300,2\n";
    starts_are(rows, queue_rules(&fr_batch_policy_fcfs, FR_PLACE_STRICT), "0 100 200 300");
    starts_are(rows, queue_rules(&fr_batch_policy_easy, FR_PLACE_STRICT), "0 100 303 3");
    starts_are(rows, queue_rules(&fr_batch_policy_conservative, FR_PLACE_STRICT), "0 100 200 300");
}

TEST(jobs_past_the_reservations_wait_for_one)
{
    const char *rows = "0,100,100,6\n1,100,100,8\n2,50,50,2\n";
    fr_queue_rules rules = queue_rules(&fr_batch_policy_conservative, FR_PLACE_STRICT);
    starts_are(rows, rules, "0 100 2");
    rules.most_reservations = 1;
    starts_are(rows, rules, "0 100 100");
}

TEST(wfp_weighs_the_wait_against_the_size_by_its_exponent)
{
    /* At 100 s: (90 / 100)^x * 6 against (70 / 100)^x * 10. */
    const char *rows = "0,100,100,10\n10,100,100,6\n30,100,100,10\n";
    fr_queue_rules rules = queue_rules(&fr_batch_policy_wfp, FR_PLACE_STRICT);
    starts_are(rows, rules, "0 100 200");
    rules.wfp_exponent = 2;
    starts_are(rows, rules, "0 200 100");
}
