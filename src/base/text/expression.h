/* A shape that a user gives, such as a + b*n^3/p. Names that are no parameters are coefficients. */
#ifndef FR_BASE_TEXT_EXPRESSION_H
#define FR_BASE_TEXT_EXPRESSION_H
#include "base/error.h"

enum { FR_MAX_COEFFICIENTS = 12 };

typedef struct fr_expression fr_expression;

/* Borrows the text and the names. If the text spells no parameter exactly, any letter case counts.
 * Returns NULL and fills err, with the place of the fault. */
fr_expression *fr_expression_parse(const char *text, char *const *parameters, size_t count,
                                   fr_error *err);
/* The same for one without coefficients, in one variable. */
fr_expression *fr_expression_parse_plain(const char *text, const char *variable, fr_error *err);
void fr_expression_free(fr_expression *expression);

size_t fr_expression_coefficients(const fr_expression *expression);
const char *fr_expression_coefficient(const fr_expression *expression, size_t which);
/* The parameter that differs from that coefficient in letter case alone, or NULL. */
const char *fr_expression_lookalike(const fr_expression *expression, size_t which);
/* Whether that coefficient stands in an exponent or inside a function. */
bool fr_expression_is_inner(const fr_expression *expression, size_t which);
double fr_expression_value(const fr_expression *expression, const double *coefficients,
                           const double *at);
/* With numbers in the place of the coefficients. The caller frees it. */
char *fr_expression_text(const fr_expression *expression, const double *coefficients);

#endif
