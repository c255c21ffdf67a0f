/* Sums up one process's events after the head of a job, so that its profile stays exact when parts
 * of its trace are dropped. Its size depends on the program's code, and not on the time. */
#ifndef FR_RECORD_COLLECTOR_TOTALS_H
#define FR_RECORD_COLLECTOR_TOTALS_H

#include "record/collector/file_totals.h"

typedef struct fr_totals fr_totals;

/* Borrows the catalog, which may be NULL. */
fr_totals *fr_totals_new(fr_catalog *catalog);
/* A thread's first event must be FR_EVENT_THREAD_BEGIN. `regions` are the names of those open on
 * the event's thread, before the event. */
void fr_totals_add(fr_totals *totals, const fr_event *event, const fr_ids *regions);
/* Writes the sums as the events that event.h describes. */
void fr_totals_write(const fr_totals *totals, fr_encoder *encoder);
void fr_totals_free(fr_totals *totals);

/* Writes the events that tell a reader which regions are open on a thread. */
void fr_write_open_regions(fr_encoder *encoder, uint32_t thread, int64_t ns, const uint32_t *names,
                           size_t count);

#endif
