/* The two ends of each message, and of each submission to a device, under an id that they share.
 * Each end is found while its own process is walked. */
#ifndef FR_TRACE_EXPORT_ARROWS_H
#define FR_TRACE_EXPORT_ARROWS_H

#include "trace/export/job.h"

typedef struct {
    uint64_t id;
    int64_t ns; /* within its call */
    uint32_t thread;
    bool starts;
} fr_arrow_end;

typedef struct fr_arrival fr_arrival;

/* Set the first four fields, and zero the rest. */
typedef struct {
    const fr_export_job *job;
    void (*sink)(void *context, const fr_arrow_end *end);
    void *context;
    uint32_t rank;
    FR_VEC(uint64_t) posts; /* for each request: its place in the order of posting, or 0 */
    uint64_t post_count, open_posts;
    FR_VEC(fr_arrival) arrivals;
    FR_VEC(uint64_t) numbers;
} fr_arrows;

/* Finds the ends of the messages that the export holds whole. Receives may be held back. */
void fr_arrows_add_call(fr_arrows *arrows, const fr_event *call);
/* Gives up what was held back: at a hole, and at a process's end. */
void fr_arrows_flush(fr_arrows *arrows);
void fr_arrows_free(fr_arrows *arrows);

/* All zeros is an empty one. Release it with free(open.entries). */
typedef struct {
    fr_map open;
    uint32_t count;
} fr_submissions;

/* For the signal or await of FR_SYNC_SUBMIT: a number that its other side gets too, though drivers
 * reuse their keys. 0 for any other operation, or if there is no key. */
uint32_t fr_submission_number(fr_submissions *all, uint32_t process, const fr_op *op);

#endif
