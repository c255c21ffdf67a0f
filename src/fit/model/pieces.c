/* Dynamic programming over the breaks, with a penalty for each piece and term as in Schwarz's
 * criterion. */
#include "fit/model/pieces.h"

#include <math.h>

/* A reader follows few pieces. With few points any would fit, and the work grows with the square.
 */
enum { MOST_PIECES = 4, LEAST_POINTS = 8, MOST_POINTS = 400 };

/* Sums over points of products of the constant's column, the term's, and 1. */
typedef struct {
    double cc, ct, tt, c, t, count;
} moments;

typedef struct {
    double cost;
    size_t first;
    fr_formula formula;
} choice;

typedef struct {
    double variance, penalty;
    choice *best;
} weighing;

static void offer(const weighing *in, const moments *sums, choice piece)
{
    double constant = piece.formula.coefficients[0], slope = piece.formula.coefficients[1];
    if (!(constant >= 0 && slope >= 0))
        return;
    double squares = fmax(sums->count - constant * sums->c - slope * sums->t, 0);
    piece.cost += squares / in->variance + in->penalty * (2 + (constant > 0) + (slope > 0));
    /* A regime is usually a latency and a rate. */
    const fr_factor *factor = fr_factor_at(piece.formula.terms[1]);
    if (slope > 0 && (abs(factor->numerator) != 1 || factor->denominator != 1 || factor->logs))
        piece.cost += 3 * in->penalty - log(factor->weight);
    if (constant == 0)
        piece.formula = (fr_formula){1, {piece.formula.terms[1]}, {slope}, false};
    piece.formula.count -= slope == 0;
    if (piece.cost < in->best->cost)
        *in->best = piece;
}

static void offer_fits(const weighing *in, const moments *s, choice piece, fr_term term)
{
    double determinant = s->cc * s->tt - s->ct * s->ct;
    const double fits[][2] = {
        {s->c / s->cc, 0},
        {0, s->t / s->tt},
        {(s->c * s->tt - s->t * s->ct) / determinant, (s->t * s->cc - s->c * s->ct) / determinant}};
    for (size_t i = 0; i < FR_COUNT(fits) - (s->count < 3); i++) {
        piece.formula = (fr_formula){2, {0, term}, {fits[i][0], fits[i][1]}, false};
        offer(in, s, piece);
    }
}

/* For each number of points, the last piece of their best division. */
static void divide(const fr_data *data, double variance, double *values, choice *ends)
{
    size_t n = data->points.count;
    for (size_t end = 1; end <= n; end++) {
        weighing in = {variance, log((double)n), &ends[end]};
        ends[end].cost = INFINITY;
        for (size_t factor = 1; factor < fr_factor_count(); factor++) {
            if (fr_factor_at(factor)->weight < FR_COMMON_WEIGHT ||
                !fr_factor_suits(factor, data, 0))
                continue;
            const fr_datum *points = data->points.at;
            double *terms = values + factor * n;
            terms[end - 1] = fr_factor_value(factor, points[end - 1].at[0]) / points[end - 1].value;
            moments s = {0};
            for (size_t first = end; first--;) {
                double c = 1 / points[first].value, t = terms[first];
                s = (moments){s.cc + c * c, s.ct + c * t, s.tt + t * t,
                              s.c + c,      s.t + t,      s.count + 1};
                if (s.count >= 2 && isfinite(ends[first].cost))
                    offer_fits(&in, &s, (choice){.cost = ends[first].cost, .first = first},
                               (fr_term)factor);
            }
        }
    }
}

fr_pieces fr_find_pieces(const fr_data *data, double tolerance)
{
    fr_pieces pieces = {0};
    size_t n = data->points.count, count = MOST_PIECES + 1;
    if (data->dimensions != 1 || !data->is_positive || n < LEAST_POINTS || n > MOST_POINTS)
        return pieces;
    FR_AUTO choice *ends = FR_NEW(choice, n + 1);
    FR_AUTO double *values = FR_NEW(double, fr_factor_count() * n);
    double variance = fmax(data->noise * data->noise / data->mean_count, tolerance * tolerance);
    while (count > MOST_PIECES) {
        divide(data, variance, values, ends);
        variance *= 2;
        count = 0;
        for (size_t end = n; end && isfinite(ends[n].cost); end = ends[end].first)
            count++;
    }
    FR_EXTEND(pieces, count);
    for (size_t end = n; count; end = ends[end].first)
        pieces.at[--count] = (fr_piece){data->points.at[end - 1].at[0], ends[end].formula};
    return pieces;
}
