#include "fit/model/stops.h"

#include <math.h>

/* How far the grid reaches, as multiples of the largest measured value or target. For ranks it
 * reaches as far as the advice on ranks does. */
enum { REACH = 16, REACH_OF_RANKS = 64, REACH_PAST_TARGET = 4 };
/* A gap counts this much more for a measured value, or a power of the base, than for another. */
#define MEASURED_WEIGHT 6.0
#define POWER_WEIGHT 1.6
/* A candidate that is nearer than this to a chosen value is that value. */
#define LEAST_GAP 1e-6

typedef struct {
    double value, weight;
    double gap; /* to the nearest stop, in doublings */
} candidate;

typedef struct {
    FR_VEC(candidate) candidates;
    fr_stops stops;
    double least_positive;
} picker;

void fr_stops_make_set(fr_stops *stops)
{
    FR_SORT(*stops, fr_by_number);
    size_t kept = 0;
    FR_EACH (each, *stops)
        if (!kept || *each != stops->at[kept - 1])
            stops->at[kept++] = *each;
    stops->count = kept;
}

static double doublings(const picker *from, double value)
{
    return log2(value > 0 ? value : from->least_positive / 2);
}

static void pick(picker *from, double value)
{
    FR_EACH (stop, from->stops)
        if (*stop == value)
            return;
    FR_PUSH(from->stops, value);
    FR_EACH (each, from->candidates) {
        each->gap = fmin(each->gap, fabs(doublings(from, each->value) - doublings(from, value)));
    }
}

/* Offers round values: powers of two and the quarters between them if most measured values are
 * powers of two, or else round decimal ones. Returns the largest, which is the first at or above
 * `far`. */
static double offer_round_values(picker *from, const fr_stops *measured, double far)
{
    static const double binary[] = {1, 1.25, 1.5, 1.75},
                        decimal[] = {1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8};
    size_t powers = 0;
    bool is_whole = true;
    FR_EACH (each, *measured) {
        powers += *each == exp2(round(log2(*each)));
        is_whole &= *each == floor(*each);
    }
    bool is_binary = 2 * powers > measured->count;
    double base = is_binary ? 2 : 10;
    for (int exponent = (int)floor(log(from->least_positive) / log(base));; exponent++) {
        for (size_t i = 0; i < (is_binary ? FR_COUNT(binary) : FR_COUNT(decimal)); i++) {
            double value = pow(base, exponent) * (is_binary ? binary : decimal)[i];
            if (value >= far)
                return value;
            if (value > from->least_positive && (!is_whole || value == floor(value)))
                FR_PUSH(from->candidates, (candidate){value, i ? 1 : POWER_WEIGHT, INFINITY});
        }
    }
}

static void fill_gaps(picker *from, size_t most)
{
    while (from->stops.count < most) {
        const candidate *best = from->candidates.at;
        FR_EACH (each, from->candidates)
            best = each->gap * each->weight > best->gap * best->weight ? each : best;
        if (!best || !(best->gap > LEAST_GAP))
            return;
        pick(from, best->value);
    }
}

size_t fr_varying_parameters(const fr_study *study)
{
    size_t count = 0;
    for (size_t d = 0; d < study->table->parameter_count; d++)
        count += study->least[d] < study->most[d];
    return count;
}

fr_stops fr_stops_find(const fr_study *study, size_t dimension)
{
    const fr_questions *asked = study->questions;
    fr_stops measured = {0};
    FR_PUSH(measured, study->most[dimension]);
    FR_EACH (fitted, study->fitted)
        FR_EACH (point, fitted->model->data.points)
            FR_PUSH(measured, point->at[dimension]);
    fr_stops_make_set(&measured);
    picker from = {.least_positive = 1};
    for (size_t i = measured.count; i--;) {
        FR_PUSH(from.candidates, (candidate){measured.at[i], MEASURED_WEIGHT, INFINITY});
        from.least_positive = measured.at[i] > 0 ? measured.at[i] : from.least_positive;
    }
    double far = study->most[dimension] * (dimension == asked->ranks ? REACH_OF_RANKS : REACH);
    double lowest = study->least[dimension], highest = study->most[dimension];
    FR_EACH (each, asked->targets) {
        double target = each->at[dimension];
        far = fmax(far, REACH_PAST_TARGET * target);
        lowest = fmin(lowest, target);
        highest = fmax(highest, target);
    }
    /* Of a parameter that never varied, nothing is known elsewhere. */
    far = measured.count > 1 ? offer_round_values(&from, &measured, fmin(far, 1e300)) : highest;
    if (asked->targets.count)
        pick(&from, FR_LAST(asked->targets).at[dimension]);
    pick(&from, study->most[dimension]);
    pick(&from, lowest);
    pick(&from, far);
    pick(&from, study->least[dimension]);
    for (size_t t = asked->targets.count; t--;)
        pick(&from, asked->targets.at[t].at[dimension]);
    fill_gaps(&from, fr_finest_stops[fr_varying_parameters(study)]);
    FR_FREE(from.candidates.at, measured.at);
    return from.stops;
}
