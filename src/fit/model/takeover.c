/* Finds where the region that costs most in the end overtakes the one that does at first. */
#include <math.h>
#include <string.h>

#include "fit/model/stops.h"

/* Without a target, it looks this many times as far as the measurements go. */
enum { REACH = 4 };

/* By the printed formulas, since predictions would need the explanations of every region. */
static const fr_fitted *costliest_at(fr_fitted_metric metric, const double *at)
{
    const fr_fitted *best = NULL;
    double most = 0;
    FR_EACH (each, metric) {
        double cost = fr_is_part(each->series) ? fr_model_formula_at(each->model, at) : 0;
        best = cost > most ? each : best;
        most = fmax(most, cost);
    }
    return best;
}

static bool has_overtaken(const fr_takeover *pair, fr_target point, size_t d, double value)
{
    point.at[d] = value;
    return fr_model_predict(pair->to->model, point.at).value >
           fr_model_predict(pair->from->model, point.at).value;
}

/* Bisects the stops. Returns false if the predictions do not bear the formulas out. */
static bool locate(const fr_study *study, fr_takeover *pair, fr_target end)
{
    size_t d = study->main_parameter;
    FR_AUTO fr_stops stops = fr_stops_find(study, d);
    fr_stops_make_set(&stops);
    size_t low = 0, high = stops.count - 1;
    while (high && stops.at[high] > end.at[d])
        high--;
    bool is_found =
        !has_overtaken(pair, end, d, stops.at[low]) && has_overtaken(pair, end, d, stops.at[high]);
    while (is_found && high - low > 1) {
        size_t middle = (low + high) / 2;
        *(has_overtaken(pair, end, d, stops.at[middle]) ? &high : &low) = middle;
    }
    pair->after = stops.at[low];
    pair->by = stops.at[high];
    pair->is_sure = fr_model_predict(pair->to->model, end.at).low >
                    fr_model_predict(pair->from->model, end.at).high;
    return is_found;
}

fr_takeover fr_find_takeover(const fr_study *study)
{
    size_t d = study->main_parameter;
    fr_target end;
    memcpy(end.at, study->most, sizeof end.at);
    end.at[d] *= REACH;
    if (study->questions->targets.count)
        end = FR_LAST(study->questions->targets);
    fr_target start = end;
    start.at[d] = study->least[d];
    fr_takeover pair = {.from = costliest_at(*study->metrics.at, start.at),
                        .to = costliest_at(*study->metrics.at, end.at)};
    if (!pair.from || !pair.to || pair.from == pair.to)
        return (fr_takeover){0};
    fr_model_recall(pair.from->model);
    fr_model_recall(pair.to->model);
    bool is_found = locate(study, &pair, end);
    fr_model_forget(pair.from->model);
    fr_model_forget(pair.to->model);
    return is_found ? pair : (fr_takeover){0};
}
