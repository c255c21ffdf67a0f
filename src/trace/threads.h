/* Which threads do a job's work, and how many there are. */
#ifndef FR_TRACE_THREADS_H
#define FR_TRACE_THREADS_H
#include "trace/trace.h"

/* Marks the threads that hardly ever run, and takes their sleep and waiting out of their pools;
 * then counts the others. Part of fr_trace_load. */
void fr_count_threads(fr_trace *trace);

/* Whether any process has more than one thread at work. */
bool fr_has_threads(const fr_trace *trace);
/* How many of a process's threads can run at once, if the ranks share their host's CPUs evenly. */
uint32_t fr_usable_threads(const fr_trace *trace, size_t process);

static inline bool fr_is_working_thread(const fr_location *location)
{
    return !location->is_device && !location->is_dormant;
}

#endif
