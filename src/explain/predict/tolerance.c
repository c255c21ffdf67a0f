#include "explain/predict/tolerance.h"

#include <math.h>

#define MOST_ADDED_NS 1e12
enum { MOST_TRIALS = 24 };

typedef struct {
    double added_ns, runtime_ns;
} trial;

static int try_latency(fr_predictor *predictor, fr_scenario scenario, double added_ns,
                       trial *result, fr_error *err)
{
    fr_prediction prediction;
    /* The least step makes every trial use the model of the network. */
    scenario.added_latency_ns += fmax(added_ns, 1e-9);
    int status = fr_predict(predictor, &scenario, &prediction, err);
    *result = (trial){added_ns, (double)prediction.outcome.runtime_ns};
    fr_prediction_free(&prediction);
    return status;
}

/* The runtime is nearly a line, but bends upwards, so each step goes a little past the crossing. */
static double next_guess(trial low, trial high, trial first, double goal_ns, int step)
{
    if (isinf(high.added_ns)) {
        double gain_ns = low.runtime_ns - first.runtime_ns;
        return fmin(
            fmax(low.added_ns, 100) *
                (gain_ns > 0 ? fmin(1.1 * (goal_ns - first.runtime_ns) / gain_ns, 100) : 100),
            MOST_ADDED_NS);
    }
    double part =
        step % 3 == 2 ? 0.5 : (goal_ns - low.runtime_ns) / (high.runtime_ns - low.runtime_ns);
    return low.added_ns + part * (high.added_ns - low.added_ns);
}

int fr_find_tolerances(fr_predictor *predictor, const fr_scenario *scenario, fr_tolerance *found,
                       fr_error *err)
{
    static const double slowdowns[FR_TOLERANCES] = {0.01, 0.05, 0.1};
    trial first, latest;
    if (try_latency(predictor, *scenario, 0, &first, err) != 0)
        return -1;
    trial low = first;
    for (size_t i = 0; i < FR_TOLERANCES; i++) {
        double goal_ns = first.runtime_ns * (1 + slowdowns[i]);
        trial high = {INFINITY, INFINITY};
        found[i] = (fr_tolerance){slowdowns[i], INFINITY};
        for (int step = 0; step < MOST_TRIALS && low.added_ns < MOST_ADDED_NS; step++) {
            if (try_latency(predictor, *scenario, next_guess(low, high, first, goal_ns, step),
                            &latest, err) != 0)
                return -1;
            *(latest.runtime_ns < goal_ns ? &low : &high) = latest;
            bool is_near = fabs(latest.runtime_ns - goal_ns) < 0.005 * (goal_ns - first.runtime_ns);
            if (is_near || isfinite(high.added_ns))
                found[i].added_ns = is_near ? latest.added_ns : high.added_ns;
            if (is_near || high.added_ns - low.added_ns < fmax(0.005 * low.added_ns, 1))
                break;
        }
    }
    return 0;
}
