/* How waits are distributed, and how close they come to those of the log. */
#include <math.h>

#include "queue/study/parts.h"

/* Waits that differ by less than this are the same to a user. */
#define CLOSE_S 600.0

/* Quickselect, with three parts since most waits may be equal. */
static double select_rank(double *values, size_t count, size_t rank)
{
    for (uint64_t draw = 1; count > 1; draw = draw * UINT64_C(6364136223846793005) + 1) {
        double pivot = values[(draw >> 33) % count];
        size_t below = 0, above = count;
        for (size_t i = 0; i < above;) {
            double value = values[i];
            size_t to = value < pivot ? below++ : value > pivot ? --above : i;
            values[i] = values[to];
            values[to] = value;
            i += !(value > pivot);
        }
        if (rank >= below && rank < above)
            return pivot;
        count = rank < below ? below : count - above;
        values += rank < below ? 0 : above;
        rank -= rank < below ? 0 : above;
    }
    return values[0];
}

double fr_queue_quantile(double *values, size_t count, double share)
{
    if (!count)
        return NAN;
    double place = share * (double)(count - 1), part = place - floor(place),
           low = select_rank(values, count, (size_t)place);
    return part > 0 ? low + part * (select_rank(values, count, (size_t)place + 1) - low) : low;
}

static fr_queue_waits describe(double *waits_s, size_t count)
{
    double sum = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        sum += waits_s[i];
        most = waits_s[i] > most ? waits_s[i] : most;
    }
    return (fr_queue_waits){sum / (double)count, fr_queue_quantile(waits_s, count, 0.5),
                            fr_queue_quantile(waits_s, count, 0.9), most};
}

/* Pearson's, of the logarithms, so that a few long waits do not decide it. Waits under a minute are
 * all alike to a user. */
static double correlate(const double *a, const double *b, size_t count)
{
    double mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        double x = log(60 + a[i]), y = log(60 + b[i]), dx = x - mean_x, dy = y - mean_y;
        mean_x += dx / (double)(i + 1);
        mean_y += dy / (double)(i + 1);
        xx += dx * (x - mean_x);
        yy += dy * (y - mean_y);
        xy += dx * (y - mean_y);
    }
    return xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : NAN;
}

static fr_wait_match match(double *real_s, double *simulated_s, size_t count)
{
    FR_AUTO double *errors_s = FR_NEW(double, count);
    double close = 0;
    for (size_t i = 0; i < count; i++) {
        errors_s[i] = fabs(real_s[i] - simulated_s[i]);
        close += errors_s[i] <= fmax(CLOSE_S, fmin(real_s[i], simulated_s[i]));
    }
    fr_wait_match found = {count, .median_error_s = fr_queue_quantile(errors_s, count, 0.5),
                           .close_share = close / (double)count,
                           .correlation = correlate(real_s, simulated_s, count)};
    found.real = describe(real_s, count);
    found.simulated = describe(simulated_s, count);
    return found;
}

void fr_scenario_describe_waits(const fr_batch_log *log, fr_queue_scenario *scenario)
{
    size_t count = log->jobs.count, known = 0;
    FR_AUTO double *waits_s = FR_NEW(double, count), *real_s = FR_NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        const fr_batch_job *job = &log->jobs.at[i];
        waits_s[i] = fr_since_submit_s(job, scenario->schedule.jobs[i].start_ms);
        if (job->real_wait_s < 0)
            continue;
        /* Those with a real wait move to the front. */
        double wait_s = waits_s[i];
        waits_s[i] = waits_s[known];
        waits_s[known] = wait_s;
        real_s[known++] = job->real_wait_s;
    }
    if (known)
        scenario->match = match(real_s, waits_s, known);
    scenario->waits = known == count ? scenario->match.simulated : describe(waits_s, count);
}
