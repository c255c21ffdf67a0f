/* One recording thread: its ring, and what it remembers from call to call. Only that thread
 * touches it. No function of the recorder changes errno. */
#ifndef FR_RECORD_PRELOAD_THREAD_H
#define FR_RECORD_PRELOAD_THREAD_H

#include <limits.h>

#include "base/system/clock.h"
#include "format/ring.h"
#include "record/preload/loader/entry.h"
#include "record/preload/timer.h"

enum {
    FR_FIRST_SITE_NODES = 1 << 9,
    FR_MOST_SITE_NODES = 1 << 14,
    FR_RECENT_SITES = 1 << 8,
    FR_POLL_SITES = 8,
    FR_RUNTIME_FRAMES = 256,
    FR_FLUSHED_STREAMS = 64
};

/* See sites.c. */
typedef struct {
    uintptr_t value;
    const uintptr_t *next;
    uint32_t parent;
    uint32_t site; /* of a stack that ends here; FR_NONE if the call is not the program's own */
} fr_site_node;

/* The stack that a return address was last seen with. A short one is padded with checks that hold.
 */
typedef struct {
    uintptr_t caller, anchor;
    uint32_t callee, site, modules_gone;
    struct {
        const uintptr_t *at;
        uintptr_t value;
    } frames[FR_MAX_FRAMES - 1];
} fr_recent_site;

typedef struct {
    int64_t preempted_ns, blocked_ns;
} fr_off_cpu_clock;

/* Time off the CPU before a call and inside it. */
typedef struct {
    fr_off_cpu_clock part[2];
    bool changed;
} fr_usage;

/* See threads/sync.h. */
typedef struct {
    bool open; /* the thread is in the runtime, at this construct */
    uint8_t construct;
    uintptr_t address;
    uint64_t team, task; /* 0 outside a team that is recorded */
} fr_runtime_state;

/* A region or a task that the tool interface has reported the start of. */
typedef struct {
    _Alignas(64) uintptr_t address; /* read by the team */
    _Alignas(64) fr_runtime_state before;
    const void *resumes;
} fr_runtime_frame;

/* A region of GCC's runtime. */
typedef struct {
    _Alignas(64) fr_word first;
    uintptr_t address;
    void *data;
    const void *runtime;
    bool is_recorded;
} fr_region;

/* What the buffer of a stream holds. */
typedef struct {
    int fd;
    uint32_t unflushed, unread, handle;
} fr_stream_state;

typedef struct fr_thread {
    fr_ring *ring;
    fr_slot *slots;
    uint64_t head, limit; /* slots below the limit need no check */
    uint64_t base, mask; /* see fr_ring_shape */
    bool uses_counter, dropping;
    int64_t ticks_per_us; /* roughly: for thresholds alone */

    uintptr_t stack_begin, stack_bytes; /* the thread's own stack, or as much of it as is known */
    uintptr_t anchor; /* the stack pointer on entry to the wrapper that is running, or 0 */
    uintptr_t caller;
    uint32_t site;
    int64_t begin, end;

    fr_usage usage;
    struct {
        int64_t due, wall_ns, cpu_ns, run_delay_ns;
        long voluntary_switches;
        int cpu;
    } checked;

    struct {
        uint32_t site_count, sites[FR_POLL_SITES];
        uint64_t counts[FR_POLL_SITES];
        int64_t begin, end, inside;
        fr_usage usage;
    } polls;

    /* The buffer of the latest blocking send or receive. */
    struct {
        uintptr_t begin, end;
        bool sent;
    } buffer;

    struct {
        fr_runtime_state state;
        uint32_t site, op_count, depth;
        bool lock_contended;
        int64_t begin, lock_begin;
        uintptr_t lock_address; /* where the last lock was taken */
        uint64_t last_task;
        uintptr_t task_address, start; /* of the latest task that it created; of its own function */
        fr_slot ops[4];
        fr_region region;
    } runtime;
    bool awaits_answer; /* of the collector, about its perf event */
    struct {
        int64_t stack_due_ns;
        int64_t user_ns, system_ns; /* at the latest signal */
        uint32_t ticks_left; /* beside a perf event: before the timer slows down again */
    } sampling;
    struct fr_python_thread *python; /* or NULL */
    bool in_file_call, is_writing_aside, runs_mpi_io;
    uint64_t open_folds; /* a bit for each of the ring's */
    uint32_t deep_sites;
    void *scratch;
    size_t scratch_bytes;
    fr_timer_client timer;
    struct {
        uint64_t most_slots;
        uint64_t moved_until; /* slots before this one may still be read from their old places */
        int64_t last_ns; /* when it last made room */
        bool is_busy;
    } growth;
    fr_slot spare; /* takes the writes while the ring is full */
    fr_recent_site recent_sites[FR_RECENT_SITES];
    struct {
        fr_site_node *nodes;
        uint32_t room, count, modules_gone;
        uint16_t last_number;
        /* Of the site that is being learnt. */
        fr_ring_site found;
        const uintptr_t *found_at[FR_MAX_STACK];
    } sites;
    fr_stream_state flushed[FR_FLUSHED_STREAMS];
    fr_runtime_frame frames[FR_RUNTIME_FRAMES];
    uint64_t names[FR_RING_NAMES]; /* see io/names.c */
    char path[2 * PATH_MAX + 2];
} fr_thread;

/* NULL until the thread attaches. */
extern _Thread_local fr_thread *fr_self;

/* Starts recording the calling thread. Returns NULL if it is not to be, or cannot be, recorded. */
fr_thread *fr_thread_attach(void);
/* The same for a process that may have nothing to do with MPI: no collector is no fault. */
fr_thread *fr_thread_attach_quietly(void);
/* The calling thread belongs to MPI or a driver, and is not attached quietly. */
void fr_thread_set_foreign(void);
/* The calling thread has just started, on a stack of that size. */
void fr_thread_note_stack(size_t bytes);
void fr_thread_note_main_stack(void);
/* Leaves the calling thread's ring alone from now on. */
void fr_thread_disown(void);
/* In a forked child, which has none of its parent's. */
void fr_thread_forget_all(void);
/* How many are attached. */
uint32_t fr_recorded_threads(void);
/* For a call that ends on another thread than it began on, or in a forked child: takes what its
 * wrapper still writes. */
fr_thread *fr_thread_stand_in(void);

/* Memory that lasts until the next call for more, or NULL. It grows, and never shrinks. */
void *fr_thread_scratch(fr_thread *thread, size_t bytes);

/* Blocks all signals, and returns the mask to restore. */
uint64_t fr_signals_hold(void);
void fr_signals_restore(uint64_t mask);

#endif
