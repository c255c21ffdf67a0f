#include "machine/probe/series.h"

#include <math.h>
#include <string.h>

#include "base/system/clock.h"
#include "fit/model/pieces.h"
#include "machine/curve.h"

/* Relative errors: what the fitter's pieces aim for, what a straight line may have at any point,
 * and the most at any point for which the fitter's pieces are still preferred to lines. */
#define TOLERANCE 0.05
#define LINE_ERROR 0.1
#define WORST_ERROR 0.15
/* The first round is a single, cold repetition, so the second plans for only a fraction of what
 * seems to fit. No round is more than this many times as long as the one before. */
#define SECOND_ROUND_FRACTION 8
#define MOST_GROWTH 32

double fr_typical_ns(const double *passes)
{
    double sorted[FR_PASSES];
    memcpy(sorted, passes, sizeof sorted);
    qsort(sorted, FR_PASSES, sizeof *sorted, fr_by_number);
    return fmax(sorted[FR_PASSES / 3], 1);
}

typedef struct {
    fr_measurement points[FR_MAX_SIZES];
    char *variable, *text;
} drafting;

/* Takes over the formula. */
static void add_piece(drafting *draft, char *formula, double until)
{
    fr_append(&draft->text, "; ", "%s if %s <= %.0f", formula, draft->variable, until);
    free(formula);
}

/* Judges each piece at its points, and at the point before them. */
static bool is_faithful(const drafting *draft, const fr_pieces *pieces, size_t first, size_t end)
{
    bool fits = true;
    size_t piece = 0;
    for (size_t i = first; i < end && fits; i++) {
        const fr_measurement *point = &draft->points[i], *before = point - (i > first);
        while (piece + 1 < pieces->count && point->at[0] > pieces->at[piece].until)
            piece++;
        const fr_formula *formula = &pieces->at[piece].formula;
        double early = fr_formula_value(formula, before->at);
        fits = fabs(fr_formula_value(formula, point->at) / point->value - 1) <= WORST_ERROR &&
               early > 0.5 * fmin(before->value, point->value) &&
               early < 2 * fmax(before->value, point->value);
    }
    return fits;
}

/* The line of least relative squares through some points. */
typedef struct {
    double base, slope, worst_error;
} line;

static line fit_line(const fr_measurement *points, size_t count, bool is_level)
{
    double weights = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / (points[i].value * points[i].value);
        weights += weight;
        x += weight * points[i].at[0];
        y += weight * points[i].value;
        xx += weight * points[i].at[0] * points[i].at[0];
        xy += weight * points[i].at[0] * points[i].value;
    }
    double slope =
        is_level || count < 2 ? 0 : fmax((weights * xy - x * y) / (weights * xx - x * x), 0);
    line result = {(y - slope * x) / weights, slope, 0};
    for (size_t i = 0; i < count; i++)
        result.worst_error =
            fmax(result.worst_error,
                 fabs((result.base + slope * points[i].at[0]) / points[i].value - 1));
    return result;
}

/* Lines, each as long as it can be. The last point of one is the first of the next. */
static void add_lines(drafting *draft, size_t first, size_t end)
{
    do {
        const fr_measurement *points = &draft->points[first];
        size_t count = end - first;
        while (count > 2 && fit_line(points, count, false).worst_error > LINE_ERROR)
            count--;
        line best =
            fit_line(points, count, fit_line(points, count, true).worst_error <= LINE_ERROR);
        add_piece(draft,
                  best.slope > 0
                      ? fr_format("%.3g + %.3g*%s", best.base, best.slope, draft->variable)
                      : fr_format("%.3g", best.base),
                  points[count - 1].at[0]);
        first += count - 1;
    } while (first + 1 < end);
}

/* The fitter's pieces, if it has enough points and comes near enough to each. */
static void add_range(drafting *draft, size_t first, size_t end)
{
    fr_data data = fr_data_summarise(&draft->points[first], end - first, 1);
    FR_AUTO fr_pieces pieces = fr_find_pieces(&data, TOLERANCE);
    if (pieces.count && is_faithful(draft, &pieces, first, end))
        FR_EACH (piece, pieces)
            add_piece(draft, fr_formula_text(&piece->formula, &draft->variable), piece->until);
    else
        add_lines(draft, first, end);
    free(data.points.at);
}

/* Ends the text with the piece beyond the last size. Returns whether it is a sound curve. */
static bool finish(drafting *draft, const fr_measurement *last, double exponent)
{
    fr_append(&draft->text, "; ", "%.3g", last->value / pow(last->at[0], exponent));
    if (exponent != 0)
        fr_append(&draft->text, "*", exponent == 1 ? "%s" : "%s^%g", draft->variable, exponent);
    fr_append(&draft->text, " ", "otherwise");
    fr_error err;
    fr_curve *curve = fr_curve_parse(draft->text, draft->variable, &err);
    bool is_sound = curve;
    fr_curve_free(curve);
    return is_sound;
}

json_t *fr_series_formula(const fr_series_of_times *series, fr_formula_rules rules)
{
    drafting draft = {.variable = (char *)rules.variable};
    size_t count = series->count;
    for (size_t i = 0; i < count; i++)
        draft.points[i] = (fr_measurement){{series->sizes[i]}, fr_typical_ns(series->ns[i]) / 1000};
    if (count < 2)
        return json_sprintf("%.3g", draft.points->value);
    /* A line may turn negative below its first size, which then gets a piece of its own. If that
     * does not help, steps are taken, which are never negative. */
    enum { LINES, FLOORED_LINES, STEPS };
    json_t *result = NULL;
    for (int form = LINES; !result; form++) {
        if (form == FLOORED_LINES)
            add_piece(&draft, fr_format("%.3g", draft.points->value), series->sizes[0] - 1);
        for (size_t first = 0, end = 1; end <= count; end++) {
            if (form == STEPS) {
                add_piece(&draft, fr_format("%.3g", draft.points[end - 1].value),
                          series->sizes[end - 1]);
            } else if (end == count || series->sizes[end - 1] == rules.break_after) {
                add_range(&draft, first, end);
                first = end;
            }
        }
        if (finish(&draft, &draft.points[count - 1], rules.exponent) || form == STEPS)
            result = json_string(draft.text);
        free(draft.text);
        draft.text = NULL;
    }
    return result;
}

static double mean_of(fr_repetition *repetition, void *context, int64_t count, double *whole_ns)
{
    int64_t begin_ns = fr_now_ns(), part_ns = 0;
    for (int64_t i = 0; i < count; i++)
        part_ns += repetition(context);
    *whole_ns = (double)(fr_now_ns() - begin_ns) / (double)count;
    return part_ns < 0 ? *whole_ns : (double)part_ns / (double)count;
}

double fr_repeat(fr_peers peers, fr_repetition *repetition, void *context, double budget_ns)
{
    double whole_ns, ns = 0;
    /* Each round warms up for the next, and tells how many fit into that. */
    for (int64_t count = 1, round = 0; count; round++) {
        ns = mean_of(repetition, context, count, &whole_ns);
        whole_ns = fr_peers_most(peers, whole_ns);
        budget_ns -= (double)count * whole_ns;
        int64_t fitting = (int64_t)fmin(budget_ns / fmax(whole_ns, 1), (double)count * MOST_GROWTH);
        count = round == 0        ? fr_max(fitting / SECOND_ROUND_FRACTION, 1)
                : fitting > count ? fitting
                                  : 0;
    }
    return ns;
}
