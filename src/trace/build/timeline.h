/* Builds one thread's row of events. Used while a process is read. */
#ifndef FR_TRACE_BUILD_TIMELINE_H
#define FR_TRACE_BUILD_TIMELINE_H

#include "trace/build/loader.h"

#define FR_NO_CALLERS (FR_NONE - 1)

typedef struct {
    int64_t ns;
    uint32_t place;
    uint32_t frame; /* of its caller, or FR_NO_CALLERS; FR_NONE for a sample without a stack */
} fr_timed_sample;

/* An event, until its process has been read. */
typedef struct {
    int64_t enter, leave;
    uint32_t pool;
    uint32_t number; /* provisional; FR_NONE if it has no operations */
} fr_draft;

typedef struct {
    uint32_t location;
    uint32_t context, regions_too_deep;
    uint32_t cpu;
    int64_t cpu_since_ns;
    bool in_hole, in_dropped;
    fr_coverage coverage;
    fr_packed older_events;
    FR_VEC(fr_draft) events; /* those since, and at least the last */
    FR_VEC(fr_off_cpu) off_cpus;
    FR_VEC(fr_file_access) accesses; /* their events are counted from the thread's first */
    uint64_t mpi_calls;
    fr_off_cpu off_cpu; /* of the coming event */
    FR_VEC(fr_timed_sample) samples; /* not yet in a burst */
    fr_map pools;
    uint32_t idle_polls; /* how many of the last events are polls that found nothing */
} fr_timeline;

static inline uint32_t fr_timeline_length(const fr_timeline *line)
{
    return (uint32_t)(line->older_events.count + line->events.count);
}

fr_draft fr_timeline_event(const fr_timeline *line, size_t position);
/* Appends an event, no earlier than the last one ends, and gives its burst the samples so far. */
void fr_timeline_add(fr_loader *loader, fr_timeline *line, uint32_t site, int64_t enter_ns,
                     int64_t leave_ns);
/* The last event is a poll. Joins it to the fruitless ones before it, if the thread only spun or
 * slept in between. Returns the event that results. */
fr_draft *fr_timeline_join_polls(const fr_trace *trace, fr_timeline *line);
void fr_timeline_enter_region(fr_loader *loader, fr_timeline *line, uint32_t name, bool is_visit);
void fr_timeline_leave_region(fr_loader *loader, fr_timeline *line, uint32_t name);
/* The thread is on `cpu` from now on; FR_NONE if it has ended. */
void fr_timeline_move(fr_loader *loader, fr_timeline *line, uint32_t cpu);
void fr_timeline_free(fr_timeline *line);

/* Each adds what is new. */
uint32_t fr_stack_row(fr_loader *loader, uint64_t key);
uint32_t fr_span_for(fr_loader *loader, fr_span span);
uint32_t fr_context_for(fr_loader *loader, uint32_t parent, uint32_t name);

#endif
