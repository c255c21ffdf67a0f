/* The slowdown at which relaxing stops paying. A queue is chaotic, so the gain does not fall
 * steadily: the curve goes on until it has been negative twice running. */
#include <math.h>

#include "queue/study/parts.h"

static const double slowdowns[] = {0,   0.025, 0.05, 0.075, 0.1, 0.15, 0.2,
                                   0.3, 0.4,   0.5,  0.75,  1,   1.5,  2};

#define LEAST_RANGE 0.2
#define RESOLUTION 0.013

static fr_curve_point try_slowdown(const fr_queue_question *asked, double strict_s, double slowdown)
{
    fr_queue_rules rules = asked->rules;
    rules.placement = FR_PLACE_RELAXED;
    rules.has_one_slowdown = true;
    rules.slowdown = slowdown;
    fr_batch_jobs jobs = {asked->log->jobs.at, asked->log->jobs.count};
    return (fr_curve_point){slowdown,
                            1 - fr_queue_mean_response_s(jobs, asked->cluster, rules) / strict_s};
}

static int by_slowdown(const void *a, const void *b)
{
    return FR_ORDER(((const fr_curve_point *)a)->slowdown, ((const fr_curve_point *)b)->slowdown);
}

fr_break_even fr_break_even_find(const fr_queue_question *asked, double strict_response_s,
                                 fr_progress *progress)
{
    fr_break_even found = {.slowdown = NAN, .last_gain_at = NAN};
    size_t most = FR_COUNT(slowdowns);
    for (size_t i = 0, losses = 0; i < most && (losses < 2 || slowdowns[i] <= LEAST_RANGE); i++) {
        fr_progress_show(progress, "seeking the break-even", (double)i / (double)most);
        FR_PUSH(found.points, try_slowdown(asked, strict_response_s, slowdowns[i]));
        losses = FR_LAST(found.points).gain > 0 ? 0 : losses + 1;
    }
    size_t loss = 0;
    while (loss < found.points.count && found.points.at[loss].gain > 0)
        loss++;
    if (loss && loss < found.points.count) {
        fr_curve_point low = found.points.at[loss - 1], high = found.points.at[loss];
        while (high.slowdown - low.slowdown > RESOLUTION) {
            fr_curve_point middle =
                try_slowdown(asked, strict_response_s, (low.slowdown + high.slowdown) / 2);
            FR_PUSH(found.points, middle);
            *(middle.gain > 0 ? &low : &high) = middle;
        }
        found.slowdown =
            low.slowdown + (high.slowdown - low.slowdown) * low.gain / (low.gain - high.gain);
        FR_SORT(found.points, by_slowdown);
    }
    for (size_t i = 0; i < found.points.count; i++)
        if (found.points.at[i].gain > 0)
            found.last_gain_at = found.points.at[i].slowdown;
    return found;
}
