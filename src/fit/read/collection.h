/* Gathers the measurements of all inputs, checks them, and matches their parameters by name. Which
 * parameters vary is known only at the end, so there may be more here than a table holds.
 *
 * Functions that return int give -1 after filling the error. A line of 0 is none. */
#ifndef FR_FIT_READ_COLLECTION_H
#define FR_FIT_READ_COLLECTION_H
#include "base/error.h"
#include "fit/measurements.h"

/* The options that name a table's columns, for messages. */
#define FR_VALUE_OPTION "--value"
#define FR_PARAMETER_OPTION "--param"

enum {
    FR_MAX_CANDIDATES = 16,
    FR_MAX_MEASUREMENTS = 1000000,
    FR_MAX_SERIES = 100000,
    FR_FIT_MAX_NAME_BYTES = 65536
};

typedef enum {
    FR_PARAMETER_STATED, /* it is always kept */
    FR_PARAMETER_FOUND, /* it is dropped if it has one value */
    FR_PARAMETER_IMPLIED /* a rank count: dropped unless it varies within a series */
} fr_parameter_kind;

typedef struct {
    const char *name, *unit; /* the unit may be NULL */
    fr_parameter_kind kind;
} fr_candidate;

typedef struct fr_collection fr_collection;

/* Borrows both. */
fr_collection *fr_collection_new(fr_measurements *table, fr_error *err);
/* Moves the measurements into the table. */
int fr_collection_finish(fr_collection *all);
void fr_collection_free(fr_collection *all);

/* What follows is about this input. Borrows the path until the next. */
void fr_collect_from(fr_collection *all, const char *path);
/* As that, for an input that is about to be read. Returns false if it has been, under any name: it
 * must not count as a repetition of itself. */
bool fr_collect_begin(fr_collection *all, const char *path);
/* The parameters of the points that follow, in their order. */
int fr_collect_parameters(fr_collection *all, size_t line, const fr_candidate *candidates,
                          size_t count);
/* The series of the measurements that follow. It comes into being with the first. */
int fr_collect_series(fr_collection *all, size_t line, const char *region, const char *metric,
                      const char *unit);
int fr_collect(fr_collection *all, size_t line, const double *point, double value);
/* Fails, and says that there are more than FR_MAX_MEASUREMENTS. */
int fr_collect_refuse_count(fr_collection *all, size_t line);
size_t fr_collected(const fr_collection *all);
/* Whether the current series has measurements. */
bool fr_collect_continues(const fr_collection *all);

/* Notes the series so far whose names are almost the same, so that a typing error does not split a
 * series unnoticed. */
void fr_collect_note_namesakes(fr_collection *all);

/* Both put "FILE:LINE: " first. Of many notes, the first few are kept. */
int fr_collect_fail(fr_collection *all, size_t line, const char *format, ...) FR_PRINTF(3, 4);
void fr_collect_note(fr_collection *all, size_t line, const char *format, ...) FR_PRINTF(3, 4);

#endif
