#include "machine/curve.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text/expression.h"
#include "base/text/file.h"

/* A day, which keeps sums of such times within 64 bits. */
#define LONGEST_NS 864e11

typedef struct {
    double until;
    fr_expression *formula;
} piece;

struct fr_curve {
    char *text, *parts; /* the second is the first, cut into its formulas */
    FR_VEC(piece) pieces;
};

/* Cuts the condition off the piece. Returns its limit, or NaN if it is malformed. */
static double cut_condition(char *text, const char *variable)
{
    char *condition = strcasestr(text, " if "), *end = strcasestr(text, " otherwise");
    if (!condition) {
        if (end && !end[strlen(" otherwise")])
            *end = '\0';
        return INFINITY;
    }
    *condition = '\0';
    const char *rest = fr_trim(condition + strlen(" if "));
    if (strncasecmp(rest, variable, strlen(variable)) != 0)
        return NAN;
    rest += strlen(variable);
    rest += strspn(rest, " ");
    if (strncmp(rest, "<=", 2) != 0)
        return NAN;
    double until = strtod(rest + 2, &end);
    return end > rest + 2 && !*end && isfinite(until) ? until : NAN;
}

static int add_piece(fr_curve *curve, char *text, const char *variable, fr_error *err)
{
    double from = curve->pieces.count ? FR_LAST(curve->pieces).until : -1,
           until = cut_condition(text, variable);
    if (curve->pieces.count == FR_MAX_CURVE_PIECES)
        return fr_fail(err, "it has more than %d pieces; merge some", FR_MAX_CURVE_PIECES);
    if (!(until > from))
        return fr_fail(err,
                       "piece %zu has a wrong condition; write `... if %s <= 1024; ... otherwise`, "
                       "with rising limits",
                       curve->pieces.count + 1, variable);
    fr_expression *formula = fr_expression_parse_plain(text, variable, err);
    if (!formula)
        return -1;
    FR_PUSH(curve->pieces, (piece){until, formula});
    const double ends[] = {fmax(from + 1, 1), fmax(fmin(until, fmax(from, 1) * 0x1p30), 1)};
    for (size_t i = 0; i < FR_COUNT(ends); i++) {
        double us = fr_expression_value(formula, NULL, &ends[i]);
        if (!(us >= 0 && isfinite(us)))
            return fr_fail(err, "`%.200s` gives %g at %s = %g; make it a time of 0 or more", text,
                           us, variable, ends[i]);
    }
    return 0;
}

fr_curve *fr_curve_parse(const char *text, const char *variable, fr_error *err)
{
    fr_curve *curve = FR_NEW(fr_curve, 1);
    curve->text = fr_copy_text(text);
    curve->parts = fr_copy_text(text);
    int status = 0;
    for (char *rest = curve->parts; rest && status == 0;)
        status = add_piece(curve, fr_trim(strsep(&rest, ";")), variable, err);
    if (status == 0 && isfinite(FR_LAST(curve->pieces).until))
        status = fr_fail(err, "it has no formula past %s = %g; add `; ... otherwise`", variable,
                         FR_LAST(curve->pieces).until);
    if (status == 0)
        return curve;
    fr_curve_free(curve);
    return NULL;
}

void fr_curve_free(fr_curve *curve)
{
    if (!curve)
        return;
    FR_EACH (each, curve->pieces)
        fr_expression_free(each->formula);
    FR_FREE(curve->pieces.at, curve->text, curve->parts, curve);
}

double fr_curve_ns(const fr_curve *curve, double size)
{
    if (!curve)
        return 0;
    size = fmax(size, 1);
    const piece *at = curve->pieces.at;
    while (size > at->until)
        at++;
    double ns = 1000 * fr_expression_value(at->formula, NULL, &size);
    return ns > 0 ? fmin(ns, LONGEST_NS) : 0;
}

const char *fr_curve_text(const fr_curve *curve)
{
    return curve->text;
}
