/* Divides the range of a single parameter into regimes, each with a constant and one term. */
#ifndef FR_FIT_MODEL_PIECES_H
#define FR_FIT_MODEL_PIECES_H
#include "fit/model/formula.h"

/* At most four, and no more than it takes to come within that relative error. None if the data have
 * more parameters, too few or too many points, or values that are not positive. The caller frees
 * `at`. */
fr_pieces fr_find_pieces(const fr_data *data, double tolerance);

#endif
