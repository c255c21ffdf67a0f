/* The part of a process's totals that sums its file operations. */
#ifndef FR_RECORD_COLLECTOR_FILE_TOTALS_H
#define FR_RECORD_COLLECTOR_FILE_TOTALS_H
#include "base/containers/map.h"
#include "format/codec.h"
#include "record/collector/catalog.h"

typedef struct {
    fr_file_op op;
    uint32_t thread, site;
    uint64_t count;
    int64_t ns;
} fr_file_sum;

/* Start from zeros. With a catalog, files past a limit are summed under their patterns. */
typedef struct {
    fr_catalog *catalog;
    fr_map ids;
    FR_VEC(fr_file_sum) sums;
} fr_file_totals;

/* Takes an FR_EVENT_FILE, or a call that has a `file`. */
void fr_file_totals_add(fr_file_totals *totals, const fr_event *event);
void fr_file_totals_write(const fr_file_totals *totals, fr_encoder *encoder);
void fr_file_totals_free(fr_file_totals *totals);

#endif
