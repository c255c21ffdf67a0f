/* Samples where a thread spends its CPU time. May change errno. */
#ifndef FR_RECORD_PRELOAD_SAMPLER_H
#define FR_RECORD_PRELOAD_SAMPLER_H

#include "record/preload/thread.h"

/* Opens perf events for the collector to read: one for addresses, and one for stacks. Returns how
 * many of them it got. */
size_t fr_sampler_open(fr_thread *thread, int fds[2]);
/* Takes the collector's answer. Without a perf event it starts a CPU-time timer, if the settings
 * allow it. */
void fr_sampler_settle(fr_thread *thread, uint32_t answer);
/* In a child of fork. If it is to be `watched`, it is attached once it has computed for a moment.
 */
void fr_sampler_after_fork(bool watched);

#endif
