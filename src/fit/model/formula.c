#include "fit/model/formula.h"

#include <math.h>
#include <stdio.h>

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

static void print_power(FILE *out, char sign, const char *name, int numerator, int denominator)
{
    fprintf(out, "%c%s", sign, name);
    if (denominator > 1)
        fprintf(out, "^(%d/%d)", numerator, denominator);
    else if (numerator > 1)
        fprintf(out, "^%d", numerator);
}

static void print_term(FILE *out, fr_term term, char *const *parameters)
{
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++) {
        const fr_factor *factor = &factors[fr_term_factor(term, d)];
        if (factor->numerator > 0)
            print_power(out, '*', parameters[d], factor->numerator, factor->denominator);
        if (factor->logs)
            fprintf(out, "*log2(%s)%s", parameters[d], factor->logs > 1 ? "^2" : "");
    }
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++) {
        const fr_factor *factor = &factors[fr_term_factor(term, d)];
        if (factor->numerator < 0)
            print_power(out, '/', parameters[d], -factor->numerator, factor->denominator);
    }
}

/* Three digits, but whole thousands are not turned into powers of ten. */
static void print_number(FILE *out, double number)
{
    fprintf(out, fabs(number) >= 999.5 && fabs(number) < 1e6 ? "%.0f" : "%.3g", number);
}

static void print_formula(FILE *out, const fr_formula *formula, char *const *parameters)
{
    for (size_t k = 0; k < formula->count; k++) {
        double coefficient = formula->coefficients[k];
        if (formula->is_power_law && k) {
            if (coefficient != 0)
                fprintf(out, "%c%s^%.3f", coefficient < 0 ? '/' : '*', parameters[k - 1],
                        fabs(coefficient));
            continue;
        }
        fputs(!k ? "" : coefficient < 0 ? " - " : " + ", out);
        print_number(out, k ? fabs(coefficient) : coefficient);
        print_term(out, formula->terms[k], parameters);
    }
}

char *fr_formula_text(const fr_formula *formula, char *const *parameters)
{
    return fr_pieces_text(&(fr_pieces){&(fr_piece){0, *formula}, 1, 1}, parameters);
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
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        fr_out_of_memory();
    for (size_t i = 0; i < pieces->count; i++) {
        print_formula(out, &pieces->at[i].formula, parameters);
        if (i + 1 < pieces->count)
            fprintf(out, " if %s <= %.10g; ", parameters[0], pieces->at[i].until);
        else if (i)
            fputs(" otherwise", out);
    }
    fclose(out);
    return text;
}
