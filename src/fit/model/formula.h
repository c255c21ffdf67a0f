/* Formulas: sums of terms, each a coefficient times x^i * log2(x)^j for some of the parameters. */
#ifndef FR_FIT_MODEL_FORMULA_H
#define FR_FIT_MODEL_FORMULA_H
#include "fit/model/data.h"

enum { FR_MAX_TERMS = 5 };

typedef struct {
    int numerator, denominator, logs;
    double weight; /* how likely it is beforehand; those of all factors add up to 1 */
} fr_factor;

/* A factor with at least this weight is common: it is tried even in a long formula, and in pieces.
 */
#define FR_COMMON_WEIGHT 0.03

/* Factor 0 is 1. */
size_t fr_factor_count(void);
const fr_factor *fr_factor_at(size_t factor);
double fr_factor_value(size_t factor, double x);
/* Whether it is defined, and not negative, for all values of that parameter in the data. */
bool fr_factor_suits(size_t factor, const fr_data *data, size_t dimension);

/* A byte for each parameter: its factor. 0 is the constant. */
typedef uint32_t fr_term;

static inline size_t fr_term_factor(fr_term term, size_t dimension)
{
    return term >> 8 * dimension & 0xff;
}

static inline fr_term fr_term_with(fr_term term, size_t dimension, size_t factor)
{
    return (term & ~(0xffU << 8 * dimension)) | (fr_term)factor << 8 * dimension;
}

double fr_term_value(fr_term term, const double *at);

/* A sum; or a power law, whose coefficients are its factor and then each parameter's exponent. */
typedef struct {
    size_t count;
    fr_term terms[FR_MAX_TERMS];
    double coefficients[FR_MAX_TERMS];
    bool is_power_law;
} fr_formula;

double fr_formula_value(const fr_formula *formula, const double *at);
/* "0.8 + 412/p + 0.03*log2(p)". The caller frees it. */
char *fr_formula_text(const fr_formula *formula, char *const *parameters);

/* One of a row of formulas, which holds up to that value of the only parameter. The last holds for
 * all beyond. */
typedef struct {
    double until;
    fr_formula formula;
} fr_piece;
typedef FR_VEC(fr_piece) fr_pieces;

double fr_pieces_value(const fr_pieces *pieces, const double *at);
/* "0.6 if m <= 1024; 1.1 + 3.7e-05*m otherwise". The caller frees it. */
char *fr_pieces_text(const fr_pieces *pieces, char *const *parameters);

#endif
