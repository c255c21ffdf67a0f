/* What the formats share: the state of an export, and the passes over its source. */
#ifndef FR_TRACE_EXPORT_JOB_H
#define FR_TRACE_EXPORT_JOB_H

#include "trace/export/export.h"

typedef struct fr_export_census fr_export_census;

struct fr_export_job {
    fr_source *source;
    fr_export_request *request;
    fr_export_result *result;
    fr_window window;
    FILE *out;
    const char *folder;
    int write_error; /* the errno of the first write that failed */

    const char *task; /* for the progress line */
    fr_export_census *census;
    int64_t length_ns; /* of the whole source, by the hosts' own clocks; 0 before the census */
    bool has_holes;
    uint64_t lost_events;

    fr_clocks *clocks; /* NULL unless they were corrected */
    int64_t zero_ns;
    fr_map delays; /* of the calls that would end too early, by process and time */
};

/* export.c */
void fr_export_note(fr_export_job *job, const char *format, ...) FR_PRINTF(2, 3);
/* Whether a write has failed, or the user has given up. */
bool fr_export_has_stopped(fr_export_job *job);
/* Shows that a pass has come to that time of that process. */
void fr_export_tick(fr_export_job *job, uint32_t process, int64_t ns);

/* Processes are followed by their helpers. */
static inline uint32_t fr_export_process_count(const fr_source *source)
{
    return (uint32_t)(source->processes.count + source->helpers.count);
}

static inline const fr_process *fr_export_process(const fr_source *source, uint32_t process)
{
    return process < source->processes.count
               ? &source->processes.at[process]
               : &source->helpers.at[process - source->processes.count];
}

/* The process itself, or the one that started this helper, which may be FR_NONE. */
static inline uint32_t fr_export_owner(const fr_source *source, uint32_t process)
{
    return process < source->processes.count ? process : fr_export_process(source, process)->parent;
}

/* walk.c: sends one process's events to `sink` as a tidy timeline. Times count from the job's
 * start, lie in the window, and never go back within a thread. Threads are numbered from 0 as they
 * appear, and a number is reused as the source reuses it. Operations have their `number` wherever
 * it can be known. Of a helper, only the file operations come. The kinds are:
 *
 *   THREAD_BEGIN, THREAD_END   around all else of that thread
 *   REGION_BEGIN, REGION_END   balanced; the end's `begin_ns` is when the region began
 *   CALL                       `count` of them: more than one for polls that found nothing
 *   PENDING                    a call that never returned; at most with a barrier of threads
 *   FILE                       `count` operations that were not timed one by one
 *   SAMPLE, STACK              outside calls
 *   GAP                        a stretch that was paused, lost or dropped */
void fr_export_walk(fr_export_job *job, uint32_t process, fr_event_sink *sink, void *context);

/* census.c: the passes that come before any writing. They align the clocks, and find what the
 * window holds. Returns -1 and fills err if that is nothing. */
int fr_export_survey(fr_export_job *job, fr_error *err);
/* Whether the export also holds the other end of this send or receive, or all other parts of this
 * collective. */
bool fr_census_has_partner(const fr_export_job *job, uint32_t rank, const fr_op *op);
/* Whether threads of the process signal or await each other. */
bool fr_census_has_syncs(const fr_export_job *job, uint32_t process);
void fr_census_free(fr_export_census *census);
/* The same on all ranks that take part in a send, a receive or a collective. */
uint64_t fr_channel_key(uint32_t rank, const fr_op *op);

static inline bool fr_op_is_numbered(const fr_op *op)
{
    return op->kind <= FR_OP_COLLECTIVE;
}

/* clocks.c: fills in job->clocks, from a source with that many sends, receives and collectives. */
void fr_export_align(fr_export_job *job, uint64_t operations);
/* A time of the source's, as that clock gave it, since the job's start. */
int64_t fr_export_time(const fr_export_job *job, uint32_t clock, int64_t ns);
/* How much later the call that ends at that time of the export's must end. */
int64_t fr_export_delay_ns(const fr_export_job *job, uint32_t process, int64_t end_ns);

/* counters.c: a metric, a load or a power over time. Its points are in order and in the window. */
typedef struct {
    const char *name, *unit;
    uint32_t host, process, thread; /* the last two may be FR_NONE */
    bool accumulates;
    bool is_rate; /* a value holds until the next point */
    const fr_point *points;
    size_t count;
} fr_counter;
/* Its name, with that of its thread unless that is the first. The caller frees it. */
char *fr_counter_title(const fr_counter *counter);
typedef void fr_counter_sink(void *context, const fr_counter *counter);
/* Those of one process, or of one host, come together. Follows the walks. */
void fr_export_counters(fr_export_job *job, fr_counter_sink *sink, void *context);

/* otf2/archive.c */
#define FR_OTF2_STEM "traces"
#define FR_OTF2_CREATOR "Forerun"
int fr_otf2_write_archive(fr_export_job *job, fr_error *err);

#endif
