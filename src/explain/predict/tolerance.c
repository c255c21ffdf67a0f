#include "explain/predict/tolerance.h"

#include <math.h>

/* The search starts from this latency, grows it by at most this factor a step, and says "never"
 * past 1,000 s. */
#define FIRST_ADDED_NS 100
#define MOST_GROWTH 100
#define MOST_ADDED_NS 1e12
/* The runtime is nearly a line, but bends upwards, so each step aims a little past the crossing. */
#define OVERSHOOT 1.1
/* Of the answer, which is shown with three digits. */
#define PRECISION 0.005
/* Interpolation can crawl along a bend, so every third step halves the interval. */
enum { MOST_STEPS = 24, HALVING_PERIOD = 3 };

typedef struct {
    double added_ns, runtime_ns;
} probe;

static int try_latency(fr_predictor *predictor, fr_scenario scenario, double added_ns,
                       probe *result, fr_error *err)
{
    fr_prediction prediction;
    /* The least step makes every replay use the model of the network. */
    scenario.added_latency_ns += fmax(added_ns, 1e-9);
    int status = fr_predict(predictor, &scenario, &prediction, err);
    *result = (probe){added_ns, (double)prediction.outcome.runtime_ns};
    fr_prediction_free(&prediction);
    return status;
}

static double next_guess(probe low, probe high, probe first, double goal_ns, int step)
{
    if (isinf(high.added_ns)) {
        double gain_ns = low.runtime_ns - first.runtime_ns;
        return fmin(fmax(low.added_ns, FIRST_ADDED_NS) *
                        (gain_ns > 0
                             ? fmin(OVERSHOOT * (goal_ns - first.runtime_ns) / gain_ns, MOST_GROWTH)
                             : MOST_GROWTH),
                    MOST_ADDED_NS);
    }
    double part = (step + 1) % HALVING_PERIOD == 0
                      ? 0.5
                      : (goal_ns - low.runtime_ns) / (high.runtime_ns - low.runtime_ns);
    return low.added_ns + part * (high.added_ns - low.added_ns);
}

int fr_find_tolerances(fr_predictor *predictor, const fr_scenario *scenario, fr_tolerance *found,
                       fr_error *err)
{
    static const double slowdowns[FR_TOLERANCES] = {0.01, 0.05, 0.1};
    probe first, latest;
    if (try_latency(predictor, *scenario, 0, &first, err) != 0)
        return -1;
    probe low = first;
    for (size_t i = 0; i < FR_TOLERANCES; i++) {
        double goal_ns = first.runtime_ns * (1 + slowdowns[i]);
        probe high = {INFINITY, INFINITY};
        found[i] = (fr_tolerance){slowdowns[i], INFINITY};
        for (int step = 0; step < MOST_STEPS && low.added_ns < MOST_ADDED_NS; step++) {
            if (try_latency(predictor, *scenario, next_guess(low, high, first, goal_ns, step),
                            &latest, err) != 0)
                return -1;
            *(latest.runtime_ns < goal_ns ? &low : &high) = latest;
            bool is_near =
                fabs(latest.runtime_ns - goal_ns) < PRECISION * (goal_ns - first.runtime_ns);
            if (is_near || isfinite(high.added_ns))
                found[i].added_ns = is_near ? latest.added_ns : high.added_ns;
            if (is_near || high.added_ns - low.added_ns < fmax(PRECISION * low.added_ns, 1))
                break;
        }
    }
    return 0;
}
