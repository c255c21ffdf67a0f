/* The shared memory between one recording thread and the collector. Both come from one build, so
 * none of this is stored or versioned beyond FR_LINK_VERSION. The collector distrusts all of it. */
#ifndef FR_FORMAT_RING_H
#define FR_FORMAT_RING_H

#include <stdatomic.h>

#include "format/code.h"
#include "format/event.h"
#include "format/host.h"

#define FR_RING_NAME "forerun-ring" /* of its memfd */

enum {
    FR_RING_FIRST_SLOTS = 1 << 10, /* 40 KiB, which a busy thread doubles */
    FR_RING_MOST_SLOTS = 1 << 17, /* 5 MiB */
    FR_RING_SLOTS_OFFSET = 4 << 16, /* in the file, after the fr_ring and whole pages of any size */
    FR_RING_SAMPLES = 1 << 10,
    FR_RING_REQUESTS = 1 << 9,
    FR_RING_NAMES = 1 << 8, /* of files, that a thread and the collector both remember */
    FR_RING_FOLDS = 64,
    FR_RING_STACKS = 16,
    FR_MAX_NAME_BYTES = 255,
    FR_PYTHON_WORDS = 1 << 13,
    FR_PYTHON_NOTE_WORDS = 128, /* of the longest */
    FR_PYTHON_DEPTH = 96, /* of a sampled stack */
    FR_PYTHON_CALLEE_BYTES = 256, /* addresses this close are taken to have the same callers */
};

/* A record is any number of detail slots, closed by one timed slot. */
typedef enum {
    FR_SLOT_DATA, /* `id` more bytes for the slot that needs them */
    FR_SLOT_SITE, /* defines site `id` of class `detail`; data: fr_ring_site */
    FR_SLOT_MPI, /* `detail` is an fr_ring_op */
    FR_SLOT_USAGE, /* on CPU `id`; `detail` is 1 inside the call; count: blocked, amount: preempted
                    */
    FR_SLOT_MORE_POLLS,
    FR_SLOT_SYNC, /* `id` is an fr_op_kind and `detail` an fr_sync, with `scope` and `bytes` */
    FR_SLOT_FILE, /* `detail` is an fr_file_action or fr_ring_file_action; `id` its errno */
    FR_SLOT_LOST, /* slots were dropped: discard the open record */
    FR_SLOT_CALL, /* the first of the timed slots */
    FR_SLOT_POLLS,
    FR_SLOT_REGION_BEGIN, /* data: the name */
    FR_SLOT_REGION_END,
    FR_SLOT_PARAMETER, /* data: the name, a zero, the value */
    FR_SLOT_THREAD_END,
    FR_SLOT_EXIT, /* closes the usage of the last burst */
    FR_SLOT_DEVICE, /* data: an fr_ring_device_work, and its name */
    FR_SLOT_ASIDE, /* closes a file operation of `count` calls at site `id`, whatever call is open
                    */
} fr_slot_type;

/* MPI operations as the recorder sees them: raw handles, and ranks within the communicator. */
typedef enum {
    FR_RING_SEND,
    FR_RING_RECEIVE, /* with a request it is only posted */
    FR_RING_COLLECTIVE, /* `id` is its fr_pattern */
    FR_RING_NEIGHBOURS,
    FR_RING_PROBE,
    FR_RING_MATCH, /* a matched probe; `request` is the message */
    FR_RING_TAKE, /* receives the message in `scope` */
    FR_RING_START,
    FR_RING_COMPLETE, /* peer, tag and bytes are those of the status */
    FR_RING_FREE,
    FR_RING_CANCEL,
    FR_RING_JOIN, /* `peer` is the rank, `tag` the job's size, `bytes` its key; data: the family */
    FR_RING_DEFINE, /* `bytes` is a new handle with parent `scope`; data: fr_ring_members */
    FR_RING_ALIAS, /* `bytes` is a new handle with the members of `scope` */
    FR_RING_FORGET,
    FR_RING_ACCESS,
    FR_RING_LOCK,
    FR_RING_UNLOCK,
    FR_RING_EXPOSE, /* MPI_Win_post; data: fr_ring_members */
    FR_RING_EXPOSED, /* MPI_Win_wait */
    FR_RING_APPROACH, /* MPI_Win_start; data: fr_ring_members */
    FR_RING_APPROACHED, /* MPI_Win_complete */
    FR_RING_CONTROL, /* `tag` is the level of MPI_Pcontrol */
} fr_ring_op;

/* Beside the flags of event.h. */
enum {
    FR_RING_EVENT_FLAGS = 0xff,
    FR_RING_REQUEST = 1 << 8, /* `request` is set */
    FR_RING_PERSISTENT = 1 << 9,
    FR_RING_PARTITIONED = 1 << 10,
    FR_RING_CANCELLED = 1 << 11,
    FR_RING_PAIRED = 1 << 12, /* shares its request with the operation before it */
    FR_RING_LOOK = 1 << 13, /* found complete, but the request lives on */
    FR_RING_NO_PARENT = 1 << 14,
};

/* What happens to a file's handle, beside the actions of file_op.h. */
typedef enum {
    FR_RING_ADOPT = FR_FILE_ACTION_COUNT, /* it was open already, at `offset` */
    FR_RING_SHARE, /* one more descriptor has it */
    FR_RING_RELEASE,
} fr_ring_file_action;

/* Beside the flags of file_op.h. */
enum {
    FR_RING_AT = 1 << 13, /* `offset` is set */
    FR_RING_NAMED = 1 << 14, /* `id` also holds the place of a name; data: its path, if it is new */
    FR_RING_RESOLVED = 1 << 15, /* that path has no symbolic links */
    FR_RING_NAME_SHIFT = 8,
};

typedef struct {
    uint8_t type, detail;
    uint16_t flags;
    uint32_t id;
    union {
        struct {
            int64_t begin, end; /* ticks */
            int64_t amount; /* ticks inside polls; ns for usage */
            uint64_t count;
        } time;
        struct {
            int32_t peer, tag;
            uint64_t scope, bytes, request;
        } op;
        struct {
            uint64_t handle, offset, bytes, moved;
        } file;
        char data[32];
    };
} fr_slot;

/* Set in the hash that stands for a line of Python, and in no address. */
#define FR_PYTHON_LINE (UINT64_C(1) << 63)

/* The first word of a note about Python. The definition of a line goes on with its hash, and the
 * names of its function and its file. A stack goes on with its new lines, from the outside in. */
typedef struct {
    uint32_t number; /* of the line, or of the sample in the ring */
    uint16_t words; /* that follow */
    uint8_t kept; /* how many outer lines the stack shares with the one before */
    uint8_t is_stack;
} fr_python_note;

typedef struct {
    uint64_t frames[FR_MAX_STACK]; /* return addresses, then lines of Python, then zeros */
    char name[48];
} fr_ring_site;

/* Followed by as many 32-bit ranks as the counts add up to. Groups hold ranks of the whole job,
 * and neighbours ranks of the communicator. */
typedef struct {
    int32_t local, remote, sources, destinations;
} fr_ring_members;

typedef enum {
    FR_AWAITS_UNKNOWN,
    FR_AWAITS_PEERS,
    FR_AWAITS_COLLECTIVE,
    FR_AWAITS_NEIGHBOURS,
    FR_AWAITS_REQUESTS,
    FR_AWAITS_ORIGINS,
    FR_AWAITS_TARGETS,
    FR_AWAITS_TEAM,
} fr_awaits;

/* The call that the thread is in, so that one which never returns can still be reported. */
typedef struct {
    _Atomic int64_t since; /* ticks; 0 outside a call */
    _Atomic int64_t polled; /* end of the last of a row of fruitless polls, or 0 */
    uint32_t site, awaits;
    int32_t source, source_tag, destination, destination_tag;
    uint64_t scope;
    uint32_t request_count;
} fr_ring_call;

/* Calls from one site that a stream's buffer has served since the thread's last timed file call. */
typedef struct {
    uint64_t caller, anchor, calls;
    int64_t bytes;
    uint32_t handle, site, action;
} fr_ring_fold;

static inline fr_slot fr_fold_slot(const fr_ring_fold *fold)
{
    return (fr_slot){.type = FR_SLOT_FILE,
                     .detail = (uint8_t)fold->action,
                     .flags = FR_FILE_BUFFERED | (fold->action == FR_FILE_LIST ? 0 : FR_FILE_STDIO),
                     .file = {.handle = fold->handle, .bytes = (uint64_t)fold->bytes}};
}

/* A kernel or copy that has finished. If `submitted_ns` is set, it is the host's time just before
 * the device's `queued_ns`; otherwise the device's times are the host's. */
typedef struct {
    uint64_t stream, key, bytes;
    uint64_t after[4]; /* the keys of other work that it had to wait for, or 0 */
    int64_t submitted_ns, queued_ns, begin_ns, end_ns;
    uint64_t is_copy;
} fr_ring_device_work;

/* The registers that a stack is unwound with, and its top. */
typedef struct {
    uint64_t rbx, rbp, rsp;
} fr_registers;

typedef struct {
    fr_registers registers;
    fr_all_registers all;
    uint64_t size;
    uint8_t bytes[FR_STACK_BYTES];
} fr_ring_stack;

/* The process's Python; all zeros if it has none. */
typedef struct {
    uint64_t code; /* an address in it */
    uint64_t loop_begin,
        loop_end; /* the function that runs bytecode; 0 if its version is unknown */
} fr_ring_interpreter;

/* From the timer's signal handler. */
typedef struct {
    int64_t ns;
    uint64_t address;
    uint32_t kernel_us; /* the time that it stands for, unless the mode is FR_MODE_USER */
    uint8_t mode; /* an fr_mode */
    bool has_stack;
} fr_ring_sample;

/* The collector's answer to a new thread, in `state`. */
enum { FR_RING_NEW, FR_RING_ACCEPTED, FR_RING_ACCEPTED_WITHOUT_PERF, FR_RING_UNWRITABLE };

/* The slot at position p lies at index (p - base) % count. When the ring grows, this holds for all
 * that the collector has yet to read. */
typedef struct {
    _Alignas(8) uint32_t base;
    uint32_t count;
} fr_ring_shape;

typedef struct {
    /* Written by the thread. */
    _Atomic uint64_t head;
    fr_ring_call call;
    _Atomic uint64_t lost_events, lost_samples, stall_ns;
    _Atomic uint64_t timer_ns; /* spent in its signal handler */
    _Atomic uint64_t sample_head, stack_head;
    _Atomic uint32_t sampler, call_cost_ps;
    _Atomic bool is_dropping; /* and no FR_SLOT_LOST says so yet */
    _Atomic fr_ring_shape shape;
    fr_ring_fold folds[FR_RING_FOLDS];
    fr_ring_interpreter interpreter;
    /* Written by all threads, in a process's first ring. */
    _Alignas(64) _Atomic uint64_t other_bytes[2]; /* read and written, but not of its files */
    struct {
        _Atomic uint64_t bytes, formatted_bytes, ns;
    } printed; /* as in load.h, and not among the other bytes */
    _Atomic uint32_t unloads; /* changes when a library has gone */
    _Atomic bool has_asked; /* for a drain, which the collector has not begun yet */
    _Atomic bool has_moved_on; /* it ended, or closed a library, before the collector had looked */
    /* Written by the collector. */
    _Alignas(64) _Atomic uint64_t tail;
    _Atomic uint64_t sample_tail, stack_tail;
    _Atomic uint32_t state;
    _Atomic uint32_t syncs; /* a futex; counts the FR_LINK_SYNC and _UNLOAD that were served */

    _Alignas(64) uint64_t requests[FR_RING_REQUESTS];
    fr_ring_sample samples[FR_RING_SAMPLES];
    fr_ring_stack stacks[FR_RING_STACKS];
    struct {
        _Atomic uint64_t head, tail;
        uint64_t words[FR_PYTHON_WORDS];
    } python;
} fr_ring;
_Static_assert(sizeof(fr_ring) <= FR_RING_SLOTS_OFFSET, "the slots follow the rest");

#endif
