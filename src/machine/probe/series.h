/* Times by size, each measured in several passes, and their formula. */
#ifndef FR_MACHINE_PROBE_SERIES_H
#define FR_MACHINE_PROBE_SERIES_H

#include <jansson.h>

#include "base/mpi/peers.h"

/* Passes go through all sizes in turn, so that a busy spell of the machine spoils one at most. */
enum { FR_PASSES = 7, FR_MAX_SIZES = 32 };

/* Start from zeros, and set the sizes, ascending. */
typedef struct {
    size_t count;
    double sizes[FR_MAX_SIZES];
    double ns[FR_MAX_SIZES][FR_PASSES];
} fr_series_of_times;

/* The time that counts for one size: the third best of its passes. */
double fr_typical_ns(const double *passes);

typedef struct {
    const char *variable;
    double break_after; /* a size after which the times may jump, or 0 */
    double exponent; /* by which they grow beyond the largest size */
} fr_formula_rules;

/* The formula for a machine file, in microseconds, as a new reference. */
json_t *fr_series_formula(const fr_series_of_times *series, fr_formula_rules rules);

/* Does one repetition. Returns the part of its time that counts, or a negative number for all. */
typedef int64_t fr_repetition(void *context);
/* All members repeat it equally often, for about `budget_ns`. Returns the mean time on this rank.
 */
double fr_repeat(fr_peers peers, fr_repetition *repetition, void *context, double budget_ns);

#endif
