/* Every command divides a run's time alike. */
#include "explain/compare/digest.h"
#include "explain/predict/predictor.h"
#include "support/random_job.h"
#include "support/test.h"
#include "trace/build/load.h"
#include "trace/read/open.h"

static void assert_commands_agree(const fr_trace *trace)
{
    fr_error err;
    fr_account account = fr_account_make(trace);
    fr_predictor *predictor = fr_predictor_new(trace, NULL, &err);
    fr_digest digest = fr_digest_make(trace, "run");
    const fr_split *replayed = &predictor->baseline.split;
    double all_ns = fr_split_total(&account.total),
           threads = account.total.ns[FR_COMPUTING] / replayed->ns[FR_COMPUTING], compared_ns = 0;
    for (fr_activity i = 0; i < FR_THREAD_ACTIVITIES; i++)
        if (i != FR_STARTING && account.total.ns[i] >= 0)
            assert_near(threads * replayed->ns[i], account.total.ns[i], 1e-9 * all_ns);
    assert_near(fr_split_total(replayed), predictor->baseline.runtime_ns, 1);
    FR_EACH (portion, digest.portions)
        compared_ns += portion->breakdown == FR_BY_ACTIVITY ? portion->ns : 0;
    assert_true(compared_ns <= (double)fr_runtime_ns(trace) + 1);
    fr_digest_free(&digest);
    fr_predictor_free(predictor);
    fr_account_free(&account);
}

TEST(an_unchanged_replay_has_the_reports_account_whole_or_thinned)
{
    for (int round = 0; round < 20; round++) {
        sim_machine machine = {.ranks = 2 + (int)random_below(14),
                               .latency_ns = 2000,
                               .call_ns = 100,
                               .window_ns = round % 2 ? 2 * FR_MS : 0};
        fr_trace *trace = sim_trace(random_job(random_word(), machine, 1));
        assert_commands_agree(trace);
        fr_trace_free(trace);
    }
}

TEST(so_it_has_for_threads_tasks_and_devices)
{
    static const char *const samples[] = {"threads", "tasks", "devices", "thinned"};
    for (size_t i = 0; i < FR_COUNT(samples); i++) {
        fr_error err;
        char *path = fr_format(FR_TESTS_DIR "/data/format-2-%s.run", samples[i]);
        fr_trace *trace = fr_trace_load(fr_source_open(path, 0, true, &err), (fr_window){0}, &err);
        assert_commands_agree(trace);
        fr_trace_free(trace);
        free(path);
    }
}
