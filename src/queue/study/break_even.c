/* The slowdown at which relaxing stops paying. A queue is chaotic, so the gain does not fall
 * steadily and may cross zero several times. The crossing that counts is that of the falling curve
 * which fits the points best (isotonic regression): it lies where their running sum is largest. */
#include <math.h>

#include "queue/study/parts.h"

static const double slowdowns[] = {0,   0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2,
                                   0.3, 0.4,   0.5,  0.75,  1,   1.25,  1.5,  2};

/* The later ones are tried two at a time, for as long as one of the last two gains. */
enum { ALWAYS_TRIED = 8 };
/* Just over half of the smallest step, which is therefore halved once. */
#define RESOLUTION 0.013

typedef struct {
    const fr_queue_question *asked;
    double strict_response_s;
    fr_progress *progress;
} search;

static void add_points(fr_break_even *found, const search *by, const double *values, size_t count)
{
    const fr_batch_log *log = by->asked->log;
    fr_queue_replay replays[FR_COUNT(slowdowns)];
    for (size_t i = 0; i < count; i++) {
        replays[i] =
            (fr_queue_replay){.jobs = {log->jobs.at, log->jobs.count}, .rules = by->asked->rules};
        replays[i].rules.placement = FR_PLACE_RELAXED;
        replays[i].rules.has_one_slowdown = true;
        replays[i].rules.slowdown = values[i];
    }
    fr_queue_replay_all(replays, count, by->asked->cluster, by->progress, "seeking the break-even");
    for (size_t i = 0; i < count; i++)
        FR_PUSH(found->points,
                (fr_curve_point){values[i], 1 - replays[i].response_s / by->strict_response_s});
}

FR_ORDERING(by_slowdown, fr_curve_point, FR_UP(slowdown))

fr_break_even fr_break_even_find(const fr_queue_question *asked, double strict_response_s,
                                 fr_progress *progress)
{
    fr_break_even found = {.slowdown = NAN, .first_loss_at = NAN, .last_gain_at = NAN};
    const search by = {asked, strict_response_s, progress};
    add_points(&found, &by, slowdowns, ALWAYS_TRIED);
    for (size_t i = ALWAYS_TRIED; i + 1 < FR_COUNT(slowdowns) && (found.points.at[i - 1].gain > 0 ||
                                                                  found.points.at[i - 2].gain > 0);
         i += 2)
        add_points(&found, &by, slowdowns + i, 2);
    size_t loss = 0;
    double sum = 0, largest = 0;
    for (size_t i = 0; i < found.points.count; i++) {
        sum += found.points.at[i].gain;
        loss = sum > largest ? i + 1 : loss;
        largest = fmax(sum, largest);
    }
    if (loss && loss < found.points.count) {
        fr_curve_point low = found.points.at[loss - 1], high = found.points.at[loss];
        while (high.slowdown - low.slowdown > RESOLUTION) {
            add_points(&found, &by, &(double){(low.slowdown + high.slowdown) / 2}, 1);
            fr_curve_point middle = FR_LAST(found.points);
            *(middle.gain > 0 ? &low : &high) = middle;
        }
        found.slowdown =
            low.slowdown + (high.slowdown - low.slowdown) * low.gain / (low.gain - high.gain);
        FR_SORT(found.points, by_slowdown);
    }
    FR_EACH (point, found.points)
        if (point->gain > 0)
            found.last_gain_at = point->slowdown;
        else
            found.first_loss_at = fmin(found.first_loss_at, point->slowdown);
    return found;
}
