#include "fit/model/formula.h"

#include <math.h>

enum { MOST_FACTORS = 96 };
static fr_factor factors[MOST_FACTORS] = {{0, 1, 0, 0}};
static size_t factor_count = 1;

/* The simpler an exponent, the likelier: algorithms and decompositions give small fractions. */
__attribute__((constructor)) static void list_factors(void)
{
    static const fr_factor powers[] = {
        {0, 1, 2, 2.5},   {1, 1, 2, 1.5},   {2, 1, 2, 1},     {3, 1, 1, 0.7},   {1, 2, 2, 0.8},
        {3, 2, 2, 0.6},   {5, 2, 2, 0.15},  {1, 3, 2, 0.25},  {2, 3, 2, 0.25},  {4, 3, 1, 0.15},
        {5, 3, 0, 0.15},  {7, 3, 0, 0.1},   {8, 3, 0, 0.1},   {1, 4, 2, 0.15},  {3, 4, 2, 0.15},
        {5, 4, 1, 0.1},   {7, 4, 0, 0.1},   {9, 4, 0, 0.1},   {11, 4, 0, 0.1},  {4, 1, 0, 0.1},
        {-1, 1, 1, 2.5},  {-1, 2, 0, 0.3},  {-1, 3, 0, 0.15}, {-2, 3, 0, 0.25}, {-3, 4, 0, 0.1},
        {-1, 4, 0, 0.05}, {-3, 2, 0, 0.05}, {-2, 1, 0, 0.05}};
    static const double by_logs[] = {1, 0.4, 0.12};
    double sum = 0;
    for (const fr_factor *power = powers; power < powers + FR_COUNT(powers); power++) {
        for (int logs = !power->numerator; logs <= power->logs; logs++) {
            double weight =
                power->weight * by_logs[logs] * (power->numerator < 0 && logs ? 0.1 : 1);
            factors[factor_count++] =
                (fr_factor){power->numerator, power->denominator, logs, weight};
            sum += weight;
        }
    }
    for (size_t i = 1; i < factor_count; i++)
        factors[i].weight /= sum;
}

size_t fr_factor_count(void)
{
    return factor_count;
}

const fr_factor *fr_factor_at(size_t factor)
{
    return &factors[factor];
}

double fr_factor_value(size_t factor, double x)
{
    const fr_factor *which = &factors[factor];
    double value = pow(x, (double)which->numerator / which->denominator);
    for (int i = 0; i < which->logs; i++)
        value *= x > 1 ? log2(x) : 0;
    return value;
}

bool fr_factor_suits(size_t factor, const fr_data *data, size_t dimension)
{
    return !factor || (data->levels[dimension] > 1 &&
                       (factors[factor].numerator >= 0 || data->least[dimension] > 0) &&
                       (!factors[factor].logs || data->least[dimension] >= 1));
}

double fr_term_value(fr_term term, const double *at)
{
    double value = 1;
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++)
        value *= fr_term_factor(term, d) ? fr_factor_value(fr_term_factor(term, d), at[d]) : 1;
    return value;
}

double fr_formula_value(const fr_formula *formula, const double *at)
{
    double value = formula->is_power_law ? formula->coefficients[0] : 0;
    for (size_t k = formula->is_power_law; k < formula->count; k++) {
        if (formula->is_power_law)
            value *= pow(at[k - 1], formula->coefficients[k]);
        else
            value += formula->coefficients[k] * fr_term_value(formula->terms[k], at);
    }
    return value;
}

static void add_power(char **text, const char *sign, const char *name, int numerator,
                      int denominator)
{
    fr_append(text, sign,
              denominator > 1 ? "%s^(%d/%d)"
              : numerator > 1 ? "%s^%d"
                              : "%s",
              name, numerator, denominator);
}

static void add_term(char **text, fr_term term, char *const *parameters)
{
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++) {
        const fr_factor *factor = &factors[fr_term_factor(term, d)];
        if (factor->numerator > 0)
            add_power(text, "*", parameters[d], factor->numerator, factor->denominator);
        if (factor->logs)
            fr_append(text, "*", "log2(%s)%s", parameters[d], factor->logs > 1 ? "^2" : "");
    }
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++) {
        const fr_factor *factor = &factors[fr_term_factor(term, d)];
        if (factor->numerator < 0)
            add_power(text, "/", parameters[d], -factor->numerator, factor->denominator);
    }
}

char *fr_formula_text(const fr_formula *formula, char *const *parameters)
{
    char *text = NULL;
    for (size_t k = 0; k < formula->count; k++) {
        double coefficient = formula->coefficients[k], size = fabs(coefficient);
        if (formula->is_power_law && k) {
            if (coefficient != 0)
                fr_append(&text, coefficient < 0 ? "/" : "*", "%s^%.3f", parameters[k - 1], size);
            continue;
        }
        /* Three digits, but whole thousands are not turned into powers of ten. */
        fr_append(&text, coefficient < 0 ? " - " : " + ",
                  size >= 999.5 && size < 1e6 ? "%.0f" : "%.3g", k ? size : coefficient);
        add_term(&text, formula->terms[k], parameters);
    }
    return text;
}

double fr_pieces_value(const fr_pieces *pieces, const double *at)
{
    const fr_piece *piece = pieces->at;
    while (piece < &FR_LAST(*pieces) && at[0] > piece->until)
        piece++;
    return fr_formula_value(&piece->formula, at);
}

char *fr_pieces_text(const fr_pieces *pieces, char *const *parameters)
{
    char *text = NULL;
    FR_EACH (piece, *pieces) {
        FR_AUTO char *formula = fr_formula_text(&piece->formula, parameters);
        if (piece < &FR_LAST(*pieces))
            fr_append(&text, "; ", "%s if %s <= %.10g", formula, parameters[0], piece->until);
        else
            fr_append(&text, "; ", pieces->count > 1 ? "%s otherwise" : "%s", formula);
    }
    return text;
}
