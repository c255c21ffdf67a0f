/* A time as a formula of one size, in pieces, as `forerun fit` prints it:
 * "0.6 if m <= 1024; 1.1 + 3.7e-05*m otherwise". The formula gives microseconds. */
#ifndef FR_MACHINE_CURVE_H
#define FR_MACHINE_CURVE_H

#include "base/error.h"

enum { FR_MAX_CURVE_PIECES = 64 };

typedef struct fr_curve fr_curve;

/* Returns NULL and fills err, without the place of the text. */
fr_curve *fr_curve_parse(const char *text, const char *variable, fr_error *err);
void fr_curve_free(fr_curve *curve);

/* Never negative. A size below 1 counts as 1, and a NULL curve gives 0. */
double fr_curve_ns(const fr_curve *curve, double size);
const char *fr_curve_text(const fr_curve *curve);

#endif
