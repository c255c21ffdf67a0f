/* The event model: what a run stores, and what every source hands to the analysis.
 * Runs store the values of these enumerations: add to their ends only. */
#ifndef FR_FORMAT_EVENT_H
#define FR_FORMAT_EVENT_H

#include "base/task_notes.h"
#include "format/file_op.h"

enum {
    FR_MAX_RANKS = 1 << 22,
    FR_MAX_THREADS = 1 << 20, /* of one process at once */
    FR_MAX_REQUESTS = 1 << 24, /* open at once in one process */
    FR_MAX_FRAMES = 6, /* of a call site */
    FR_MAX_STACK = 48, /* frames that a file call is traced back, through libraries */
    FR_MAX_REGION_DEPTH = 256,
};
#define FR_MAX_TIME_NS (INT64_C(1) << 61)

typedef enum { FR_SAMPLER_OFF, FR_SAMPLER_PERF, FR_SAMPLER_TIMER, FR_SAMPLER_AUTO } fr_sampler;

/* What a function does, as far as accounting for its time goes. */
typedef enum {
    FR_CLASS_LOCAL, /* involves no other rank */
    FR_CLASS_INIT,
    FR_CLASS_FINALIZE,
    FR_CLASS_POINT_TO_POINT,
    FR_CLASS_POLL, /* tests and non-blocking probes */
    FR_CLASS_COLLECTIVE,
    FR_CLASS_ONE_SIDED,
    FR_CLASS_FILE, /* MPI-IO */
    FR_CLASS_IO, /* the C library's file functions */
    FR_CLASS_TEAM, /* the start and end of a parallel region, and barriers between threads */
    FR_CLASS_TASK,
    FR_CLASS_LOCK,
    FR_CLASS_THREAD, /* starting and joining threads, and condition variables */
    FR_CLASS_DEVICE, /* a host's call to a device */
    FR_CLASS_STREAM, /* on a device: the time between two pieces of work */
    FR_CLASS_KERNEL,
    FR_CLASS_COPY,
    FR_CLASS_COUNT
} fr_class;

static inline bool fr_is_mpi_class(unsigned class)
{
    return class < FR_CLASS_IO;
}

static inline bool fr_is_thread_class(unsigned class)
{
    return class >= FR_CLASS_TEAM && class <= FR_CLASS_THREAD;
}

static inline bool fr_is_file_class(unsigned class)
{
    return class == FR_CLASS_FILE || class == FR_CLASS_IO;
}

typedef enum {
    FR_OP_SEND, /* a send starts; without a request it also completes */
    FR_OP_RECEIVE, /* a receive completes; without a request it was also posted here */
    FR_OP_COLLECTIVE, /* a collective starts; `detail` is its fr_pattern, `peer` its root */
    FR_OP_PROBE, /* a probe found this message, which stays to be received */
    FR_OP_ACCESS, /* a one-sided put, get or accumulate */
    FR_OP_LOCK,
    FR_OP_UNLOCK,
    FR_OP_POST, /* a receive is posted under `request` */
    FR_OP_DONE, /* the send or collective under `request` completes */
    FR_OP_CANCELLED, /* the send or receive under `request` never happened */
    /* Within a process. `detail` is an fr_sync, and `scope` says which thing of that kind. */
    FR_OP_SIGNAL, /* at the call's start */
    FR_OP_AWAIT, /* the call ends after the latest such signal */
    FR_OP_GATHER, /* a barrier: it ends once all threads that take part have entered theirs */
    FR_OP_KIND_COUNT
} fr_op_kind;

typedef enum {
    FR_SYNC_THREAD, /* it may start; or a barrier of POSIX threads */
    FR_SYNC_EXIT,
    FR_SYNC_TEAM,
    FR_SYNC_LOCK,
    FR_SYNC_CONDITION,
    FR_SYNC_TASK, /* is created by the task in `bytes`; awaited, it starts */
    FR_SYNC_READS, /* the task in `bytes` depends on this address */
    FR_SYNC_WRITES,
    FR_SYNC_TASK_DONE,
    FR_SYNC_CHILDREN, /* awaits all tasks that this one has created */
    FR_SYNC_ANY_TASK,
    FR_SYNC_SUBMIT, /* of work to a device, which has that many `bytes` when it is awaited */
    FR_SYNC_WORK, /* that work is done */
    FR_SYNC_STREAM, /* some work of this stream is done */
    FR_SYNC_ANY_WORK,
    FR_SYNC_NOTE, /* from here on, the notes of base/task_notes.h: all are signals */
    FR_SYNC_COUNT = FR_SYNC_NOTE + FR_NOTE_COUNT
} fr_sync;

/* Who needs whom in a collective. */
typedef enum {
    FR_PATTERN_BARRIER,
    FR_PATTERN_ALL_TO_ALL,
    FR_PATTERN_ONE_TO_ALL,
    FR_PATTERN_ALL_TO_ONE,
    FR_PATTERN_MANAGEMENT, /* everyone needs everyone: start-up, new communicators, fences */
    FR_PATTERN_LOOSE, /* some need some: scans, frees, files, roots of inter-communicators */
    FR_PATTERN_COUNT
} fr_pattern;

enum {
    FR_SYNCHRONOUS = 1, /* a send that cannot complete before its receive is posted */
    FR_BUFFERED = 2, /* a send that never waits for its receive */
    FR_WILDCARD = 4, /* a receive from any source */
    FR_SAME_BUFFER =
        8, /* a blocking transfer that reuses the memory of the opposite one before it */
    FR_SIGNAL = 16, /* no message of the program's: a neighbour collective or a window's epoch */
    FR_FREED = 32, /* the request was freed, so this call did not wait for it */
    FR_EXCLUSIVE = 64, /* of a lock */
    FR_AWAITED = 128, /* in a pending call: an operation that an earlier call started */
    FR_COMPLETES =
        1024, /* a collective that ends here, and began at its request's post; never stored */
};

enum {
    FR_PEER_NONE = -1,
    FR_PEER_ANY = -2, /* only in a pending call */
    FR_PEER_OUTSIDE = -3, /* in another job, or on a communicator whose creation was not seen */
    FR_TAG_ANY = -1,
};
#define FR_NUMBER_UNKNOWN UINT64_MAX

typedef struct {
    uint8_t kind, detail;
    uint16_t flags;
    int32_t peer; /* rank in the whole job */
    int32_t tag;
    uint32_t request; /* 0 for none; a number is reused once its request has completed */
    uint64_t scope; /* communicator, window or file; the same value on all its ranks */
    uint64_t bytes;
    /* How many sends, receives or collectives this process had on the same channel before. A
     * channel is a scope, peer and tag, or for collectives a scope. Set by the decoder. */
    uint64_t number;
} fr_op;

typedef enum {
    FR_EVENT_THREAD_BEGIN,
    FR_EVENT_THREAD_END, /* count: 1 if it ended by itself, 0 if it was killed */
    FR_EVENT_CALL, /* id: site */
    FR_EVENT_POLLS, /* `count` polls that found nothing, at site `id`; amount: time inside them */
    FR_EVENT_BUSY_POLLS, /* the same, but the program worked between them */
    FR_EVENT_MORE_POLLS, /* `count` polls at another site, within the next polls event */
    FR_EVENT_SAMPLE, /* id: place */
    FR_EVENT_BURST_OFF_CPU, /* before the next event; amount: preempted, count: blocked, in ns */
    FR_EVENT_CALL_OFF_CPU, /* the same, inside the next call */
    FR_EVENT_CPU, /* the thread now runs on CPU `id` */
    FR_EVENT_REGION_BEGIN, /* id: name */
    FR_EVENT_REGION_END,
    FR_EVENT_PAUSE, /* nothing of this process is stored until it resumes */
    FR_EVENT_RESUME,
    FR_EVENT_LOST, /* `count` events were dropped */
    FR_EVENT_LOST_SAMPLES,
    FR_EVENT_STALL, /* the recorder took `amount` to attach, to sample, or to wait for the collector
                     */
    FR_EVENT_PENDING, /* a call at site `id` that had not returned by `end_ns` */
    FR_EVENT_ALIVE, /* the process still ran at this time */
    FR_EVENT_GAP, /* events of this process are missing here */
    FR_EVENT_HEAD_END, /* the process's totals cover what this thread does from here on */
    FR_EVENT_DROPPED, /* events of this process were dropped here, to keep within the budget */
    FR_EVENT_NO_REGIONS, /* restates the open regions, with one FR_EVENT_OPEN_REGION for each */
    FR_EVENT_OPEN_REGION,
    /* Totals follow a process's events, and end with its losses and the ends of its threads. */
    FR_EVENT_TOTALS, /* from a reader only: they begin here */
    FR_EVENT_TOTAL_BURSTS, /* amount: their time; count: visits of the innermost open region */
    FR_EVENT_TOTAL_CALLS, /* `count` at site `id` followed those bursts; amount: their time */
    FR_EVENT_TOTAL_SAMPLES, /* `count` at place `id` fell into those bursts */
    FR_EVENT_TOTAL_MESSAGES, /* `count` of one size class to rank `id` - 1; amount: their bytes */
    FR_EVENT_TOTAL_ACCESSES, /* `count` one-sided transfers; amount: their bytes */
    /* `count` operations on a file at site `id` that are no timed calls of the program's; among the
     * totals, all of one kind. amount: their time */
    FR_EVENT_FILE,
    FR_EVENT_FILE_CALL, /* in a chunk only: an FR_EVENT_CALL with a `file` */
    FR_EVENT_STACK, /* a rarer sample at place `id`, called from frame `count` - 1, or from none */
    FR_EVENT_KIND_COUNT
} fr_event_kind;

typedef struct {
    uint8_t kind;
    bool resumes; /* a further piece of a call that was interrupted; never stored */
    uint32_t thread; /* within the process; a number is reused once its thread has ended */
    uint32_t id;
    uint32_t op_count;
    int64_t begin_ns, end_ns; /* equal for an instant */
    int64_t amount_ns;
    uint64_t count;
    fr_op *ops;
    fr_file_op *file; /* what it did to a file, or NULL */
} fr_event;

/* Receives events one at a time. The event and its operations are borrowed, and may be changed. */
typedef void fr_event_sink(void *context, fr_event *event);

#endif
