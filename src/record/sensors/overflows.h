/* Where a thread's hardware events happen: each counter notes the address after so many of them. */
#ifndef FR_RECORD_SENSORS_OVERFLOWS_H
#define FR_RECORD_SENSORS_OVERFLOWS_H

#include "record/sensors/counters.h"

typedef struct fr_overflows fr_overflows;

/* Counts in the thread's user code. All counters run at the same times, so their ratios hold even
 * if they take turns with others. NULL if the kernel lacks any of them. */
fr_overflows *fr_overflows_open(pid_t thread, const fr_counter_kind kinds[FR_COUNTERS]);
/* Takes the next overflow, which stands for its kind's `period`. Returns false if there is none. */
bool fr_overflows_next(fr_overflows *overflows, size_t *counter, uint64_t *address);
void fr_overflows_close(fr_overflows *overflows);

#endif
