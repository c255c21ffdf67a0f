/* The parts of a job that were not recorded, as sentences for the run. */
#ifndef FR_RECORD_COLLECTOR_GAPS_H
#define FR_RECORD_COLLECTOR_GAPS_H

#include "base/containers/index.h"
#include "format/gap.h"
#include "format/varint.h"

/* Start from zeros. */
typedef struct {
    fr_index texts;
    uint8_t counts[FR_GAP_KINDS];
} fr_gaps;

/* Appends a record, unless the run has this one, or enough of its kind. `detail` may be NULL. */
void fr_gaps_add(fr_gaps *gaps, fr_bytes *records, fr_gap gap, const char *detail);
/* A line for each. The caller frees it. */
char *fr_gaps_text(const fr_gaps *gaps);

#endif
