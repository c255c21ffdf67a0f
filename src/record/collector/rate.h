/* How often perf events sample on this host. */
#ifndef FR_RECORD_COLLECTOR_RATE_H
#define FR_RECORD_COLLECTOR_RATE_H
#include "base/common.h"

typedef struct {
    uint32_t cost_ns; /* of one sample; 0 if it is unknown */
    int64_t period_ns, stack_period_ns;
    int64_t offset_ns; /* a time namespace shifts our clock by this, but not the times that perf
                          reports */
} fr_sample_rate;

/* Spends a few milliseconds on finding what a sample costs. */
fr_sample_rate fr_sample_rate_measure(void);

#endif
