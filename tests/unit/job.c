/* The whole job's account: useful time and losses, and what the findings leave unexplained. */
#include "explain/job/job.h"

#include "support/random_job.h"
#include "support/test.h"

enum { P = 16, STEPS = 20 };

TEST(the_losses_of_any_job_add_up_and_no_finding_saves_more_than_all)
{
    for (int trial = 0; trial < 100; trial++) {
        sim_machine machine = {.ranks = 2 + (int)random_below(12),
                               .call_ns = random_below(500),
                               .latency_ns = random_below(20000),
                               .ns_per_kb = random_below(300)};
        fr_report *report = sim_report(random_job(random_word(), machine, 1));
        const fr_whole_job *job = report->job;
        double sum_ns = job->useful_ns;
        for (const fr_loss *loss = job->losses; loss < job->losses + FR_LOSS_KINDS; loss++) {
            assert_true(loss->unexplained_ns >= 0 && loss->unexplained_ns <= loss->ns);
            sum_ns += loss->ns;
        }
        assert_near(sum_ns, job->runtime_ns, 1);
        assert_int_equal(job->cores, machine.ranks);
        assert_near(job->useful_ns * machine.ranks,
                    report->account.total.ns[FR_COMPUTING] - report->account.total.preempted_ns,
                    1e-6 * (double)job->runtime_ns);
        FR_EACH (finding, job->findings) {
            assert_true(finding->low_ns <= finding->saving_ns &&
                        finding->saving_ns <= finding->high_ns);
            assert_true(finding->saving_ns <= job->combined_saving_ns);
            assert_true(fr_advice_knows_kind(finding->kind));
        }
        assert_true(job->combined_saving_ns <= (double)job->runtime_ns);
        sim_report_free(report);
    }
}

TEST(a_loss_without_a_finding_has_its_size_its_place_and_its_cause)
{
    /* Two models take turns, each on the other's result. No finder knows a fix for that. */
    sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 50});
    for (int i = 0; i < 2 * STEPS; i++) {
        WORK(job, i % 2, "advance", (i % 2 ? 4 : 5) * FR_MS);
        SIM(job, i % 2, .kind = SIM_SEND, .peer = 1 - i % 2, .bytes = 4096,
            .flags = FR_SAME_BUFFER);
        RECV(job, 1 - i % 2, i % 2);
    }
    fr_report *report = sim_report(job);
    const fr_loss *waiting = &report->job->losses[FR_LOSS_WAITING];
    assert_false(fr_job_is_healthy(report->job));
    assert_near(waiting->ns, STEPS * 4.5 * FR_MS, FR_MS);
    assert_true(waiting->unexplained_ns > STEPS * 3.5 * FR_MS);
    assert_contains(waiting->place->where, "MPI_Recv");
    assert_contains(waiting->place->cause, "advance");
    sim_report_free(report);
}

static bool is_healthy(int64_t latency_ns)
{
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 50, .latency_ns = latency_ns});
    for (int i = 0; i < 100 * P; i++) {
        WORK(job, i % P, "solve", 10 * FR_MS);
        ALLREDUCE(job, i % P);
    }
    fr_report *report = sim_report(job);
    assert_int_equal(report->job->findings.count, 0);
    bool answer = fr_job_is_healthy(report->job);
    sim_report_free(report);
    return answer;
}

TEST(only_a_job_that_loses_next_to_nothing_is_healthy)
{
    assert_true(is_healthy(FR_US));
    assert_false(is_healthy(2 * FR_MS));
}

TEST(remedies_that_anyone_can_follow_come_first)
{
    FR_SCOPED(fr_wording) words = {.symptom = fr_copy_text("Slow.")};
    fr_add_remedy(&words, FR_CHANGE_CODE, fr_copy_text("Rewrite it."));
    fr_add_remedy(&words, FR_CHANGE_INPUT, fr_copy_text("First input."));
    fr_add_remedy(&words, FR_CHANGE_JOB_SCRIPT, fr_copy_text("Script."));
    fr_add_remedy(&words, FR_CHANGE_INPUT, fr_copy_text("Second input."));
    assert_text(fr_wording_text(&words),
                "Slow. Script. First input. Second input. If you can change the code: rewrite it.");
}
