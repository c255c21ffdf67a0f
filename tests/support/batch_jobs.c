#include "support/batch_jobs.h"

#include <stdio.h>
#include <string.h>

#include "support/measured.h"
#include "support/test.h"

fr_batch_log batch_log_from(const char *text, const char *columns)
{
    fr_batch_log log;
    fr_error err;
    char *copy = fr_copy_text(text);
    if (fr_batch_log_parse(&log, copy, "log", (fr_log_options){columns, 1, 50000}, &err) != 0)
        fail_msg("%s", err.text);
    free(copy);
    return log;
}

fr_batch_cluster *open_cluster_text(const char *text, fr_error *err)
{
    const char *draft = file_of(text, strlen(text));
    char *path = fr_format("%s.m", draft);
    assert_int_equal(rename(draft, path), 0);
    fr_batch_cluster *cluster = fr_batch_cluster_open(path, err);
    free(path);
    return cluster;
}

fr_batch_cluster *cluster_from(const char *text)
{
    fr_error err;
    fr_batch_cluster *cluster = open_cluster_text(text, &err);
    if (!cluster)
        fail_msg("%s", err.text);
    return cluster;
}

fr_batch_log random_batch_log(size_t most_jobs, uint32_t most_nodes)
{
    fr_batch_log log = {.format = "swf"};
    uint32_t gap_s = 2 + random_below(30);
    int64_t submit_s = 0;
    for (size_t count = 1 + random_below(most_jobs); count; count--) {
        uint32_t run_s = 1 + random_below(60);
        submit_s += random_below(3) ? random_below(gap_s) : 0;
        fr_batch_job job = {.submit_s = submit_s,
                            .slowdown = 0.1 * random_below(5) - 0.1,
                            .run_s = run_s,
                            .request_s = run_s + (random_below(3) ? random_below(80) : 0),
                            .real_wait_s = -1,
                            .nodes =
                                1 + random_below(1 + (most_nodes - 1) / (1U << random_below(6))),
                            .user = FR_NONE,
                            .application = FR_NONE,
                            .is_insensitive = random_below(2)};
        if (log.jobs.count && !random_below(4)) {
            job.nodes = FR_LAST(log.jobs).nodes;
            job.request_s = FR_LAST(log.jobs).request_s;
            job.run_s = 1 + random_below(job.request_s);
        }
        FR_PUSH(log.jobs, job);
    }
    return log;
}

fr_queue_rules queue_rules(const fr_batch_policy *policy, fr_job_placement placement)
{
    return (fr_queue_rules){policy, placement, .patience_ms = 20000, .wfp_exponent = 3,
                            .most_reservations = 1000};
}
