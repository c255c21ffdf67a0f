/* The metrics of an imported trace, over all its locations. They are of the whole job, whatever the
 * window. */
#ifndef FR_EXPLAIN_RESOURCES_METRICS_H
#define FR_EXPLAIN_RESOURCES_METRICS_H
#include "trace/source.h"

typedef struct {
    uint32_t name, unit, locations;
    bool accumulates; /* on all of them */
    uint64_t readings;
    double rise, least, most, sum; /* the first is from the first reading to the last */
} fr_metric_row;
typedef FR_VEC(fr_metric_row) fr_metric_rows;

/* In the order in which they first appear. The caller frees `at`. */
fr_metric_rows fr_metrics_sum(const fr_source *source);

#endif
