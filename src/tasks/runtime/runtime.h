/* The state of a rank's runtime, shared by its files.
 *
 * There are no edges between tasks. A datum counts the accesses that have ended, and each access
 * waits for a count: its turn. An access from another rank has a proxy at the datum's owner. */
#ifndef FR_TASKS_RUNTIME_RUNTIME_H
#define FR_TASKS_RUNTIME_RUNTIME_H

#include <pthread.h>

#include "base/containers/map.h"
#include "base/noise.h"
#include "base/task_notes.h"
#include "forerun/tasks.h"
#include "tasks/runtime/pool.h"

typedef struct fr_runtime_job fr_runtime_job;
typedef struct fr_copy fr_copy;
typedef struct fr_net fr_net;
typedef struct fr_device fr_device;
typedef struct fr_policy fr_policy;
typedef struct fr_queue fr_queue;
typedef struct fr_worker_team fr_worker_team;
typedef struct fr_world fr_world;
typedef FR_VEC(char) fr_buffer;

typedef enum { FR_MODEL_BULK, FR_MODEL_STATIC, FR_MODEL_DYNAMIC } fr_runtime_model;

/* Bytes that tasks work on, and their twin on the device. All but `memory` is staging.c's. */
typedef struct fr_data_block {
    void *memory;
    size_t size;
    void *buffer;
    _Atomic uint8_t state;
    bool is_pinned;
    struct fr_data_block *prev, *next;
} fr_data_block;

/* One access of one task. */
typedef struct fr_data_claim {
    struct fr_data_claim *next;
    fr_runtime_job *job;
    uint64_t turn; /* how many accesses must have ended */
    forerun_data *data;
    fr_copy *copy; /* if another rank owns the datum */
    int mode;
    bool is_remote;
} fr_data_claim;

struct forerun_data {
    /* Under the lock. */
    fr_lock lock;
    _Atomic int home; /* the worker that last wrote it, or -1 */
    uint64_t ended, version;
    fr_data_claim *first, *last; /* by turn */
    uint64_t first_turn, last_turn;
    /* Under the runtime's order lock. */
    _Alignas(FR_LINE) uint64_t issued;
    uint64_t issued_at_write;
    /* Under the network's lock: which ranks have this version, or the copy that this rank has. */
    fr_ids holders;
    uint64_t held_version, held_pause;
    fr_copy *cached;
    fr_copy *withheld; /* whose owner has yet to hear that it may go on */
    size_t copy_count;

    _Alignas(FR_LINE) uint64_t key;
    int owner;
    bool is_managed; /* the memory is the runtime's */
    fr_data_block block;
};

enum { FR_PROXY = -1 };

/* A task from its creation to its end. Its argument follows the claims. */
struct fr_runtime_job {
    _Atomic uint32_t pending; /* claims that are not granted */
    int32_t kind; /* or FR_PROXY */
    int32_t priority;
    uint32_t claim_count, argument_size;
    uint16_t team;
    uint8_t class;
    bool is_movable, has_remote;
    int32_t peer; /* of a proxy: the rank that runs the task */
    float expected_ticks; /* on the side where it was placed */
    uint64_t id; /* of a proxy: the ticket of the access */
    fr_runtime_job *next;
    void *exposure; /* of a proxy's datum */
    fr_data_claim claims[];
};

/* On the CPU and on the device. */
typedef struct {
    double ticks[2];
    uint32_t tried[2], measured[2], streak;
    int winner;
} fr_cost;

typedef struct {
    char *name;
    forerun_function *cpu, *device;
    FR_VEC(fr_cost) costs; /* placement.c's, by size class */
} fr_kind;

typedef enum {
    FR_TALLY_TASKS,
    FR_TALLY_STEALS,
    FR_TALLY_REMOTE_STEALS,
    FR_TALLY_MESSAGES,
    FR_TALLY_BYTES,
    FR_TALLY_DEVICE_BYTES,
    FR_TALLY_EVICTIONS,
    FR_TALLY_COUNT
} fr_tally_kind;

typedef struct {
    /* Others read these, to tell whether anything is left to do. */
    _Alignas(FR_LINE) _Atomic uint64_t created;
    _Atomic uint64_t deleted, readied, finished;

    _Alignas(FR_LINE) forerun_runtime *runtime;
    int index, cpu; /* the second is -1 unless it is bound */
    bool is_recorded;
    fr_task_phase phase;
    int64_t since, polled; /* ticks */
    int64_t ticks[FR_PHASE_COUNT]; /* of this run */
    uint64_t tallies[FR_TALLY_COUNT], last_id, random, dealt;
    fr_noise_stream noise;
    int64_t noise_checked_ns;
    fr_buffer deferred; /* children for the next step that have no data */
    FR_VEC(fr_note) notes;
    const uintptr_t *frame;
    double seconds[FR_PHASE_COUNT]; /* of earlier runs */
    pthread_t thread;
    fr_free_list free_lists[FR_POOL_CLASSES];
} fr_worker;

struct forerun_task {
    fr_worker *worker;
    fr_runtime_job *job; /* NULL for the program */
    fr_worker_team *team;
    int member;
    bool is_on_device;
    uint64_t id;
    uint64_t barriers, loops, submitted;
};

struct forerun_runtime {
    int rank, ranks;
    int worker_count, thread_count; /* a device has one more thread */
    fr_runtime_model model;
    const fr_policy *policy;
    fr_worker *workers;
    fr_queue *queues;
    fr_world *world;
    fr_net *net; /* NULL for one rank */
    fr_device *device;
    const char *transport_name, *device_name, *placement_name;
    FR_VEC(fr_kind) kinds;
    void *context;
    fr_noise noise;
    bool uses_counter;
    int64_t ticks_per_us; /* roughly */
    int64_t begin_ticks; /* of this run */
    _Atomic bool is_running, has_failed;

    _Alignas(FR_LINE) _Atomic(fr_worker_team *) forming;
    _Alignas(FR_LINE) fr_lock order_lock;
    uint64_t window; /* the program pauses while more tasks exist */
    fr_buffer deferred; /* under that lock: children for the next step, in their order */
    uint64_t step;
    uint64_t pauses; /* in which the program may have changed its data */
    bool is_over; /* all ranks agree that the run has ended */
    _Alignas(FR_LINE) fr_task_pool pool;

    _Alignas(FR_LINE) FR_VEC(forerun_data *) data; /* in a run, under the network's lock */
    fr_map data_keys;
    fr_lock failure_lock;
    bool is_failure_mine;
    fr_error failure;

    cpu_set_t cpus; /* of the thread that started it */
    pthread_mutex_t gate;
    pthread_cond_t opened;
    uint64_t runs;
    bool is_closing;
    int started_threads;
    _Atomic int busy_threads;
    _Atomic int64_t end_ticks; /* of this run */
    double ns_per_tick, wall_s;
};

static inline void *fr_argument_of(const fr_runtime_job *job)
{
    return (void *)&job->claims[job->claim_count];
}

static inline bool fr_is_exclusive(int mode)
{
    return mode != FORERUN_READ;
}

static inline bool fr_has_failed(const forerun_runtime *runtime)
{
    return FR_PEEK(runtime->has_failed);
}

static inline bool fr_drives_device(const fr_worker *worker)
{
    return worker->index == worker->runtime->worker_count;
}

/* run.c */

/* Keeps the first failure. Any thread may call it. Returns -1. */
int fr_run_fail(forerun_runtime *runtime, const char *format, ...) FR_PRINTF(2, 3);
/* Fills an error that is not NULL. Returns -1. */
int fr_tell_caller(forerun_error *error, const char *text, bool is_usage);
int fr_threads_start(forerun_runtime *runtime, fr_error *err);
void fr_threads_stop(forerun_runtime *runtime);

/* worker.c */

/* Runs tasks until the run ends. */
void fr_runtime_work(fr_worker *worker);
/* Does one piece of work if there is any, and else idles briefly. `idle_turns` starts at 0. */
bool fr_work_once(fr_worker *worker, unsigned *idle_turns);
/* Calls a task's function on this worker. */
void fr_call_task(forerun_task *task);
void fr_make_ready(fr_worker *worker, fr_runtime_job *job);
void fr_delete_job(fr_worker *worker, fr_runtime_job *job);

static inline void fr_grant(fr_worker *worker, fr_runtime_job *job, uint32_t claims)
{
    if (atomic_fetch_sub_explicit(&job->pending, claims, memory_order_acq_rel) == claims)
        fr_make_ready(worker, job);
}

/* data.c */

/* Makes a stand-in for another rank's datum if need be. NULL, and the run fails, if this rank
 * should own it but does not. */
forerun_data *fr_data_find(forerun_runtime *runtime, uint64_t key, int owner, size_t size);
/* Needs the order lock. Returns true if it is the claim's turn already. */
bool fr_claim_queue(fr_data_claim *claim, uint64_t turn);
/* Grants the claims whose turn has come. */
void fr_claim_end(fr_worker *worker, const fr_data_claim *claim);
/* Gives the datum of a granted claim memory if it has none. */
void fr_data_provide(const fr_data_claim *claim);
/* Fails the run with a description of a task that waits, if this rank has one. */
void fr_data_blame(forerun_runtime *runtime);
void fr_data_end_run(forerun_runtime *runtime);
void fr_data_free(forerun_runtime *runtime);

/* submit.c */

/* Tickets pair an access on the rank that runs it with its proxy. */
enum { FR_SUBMITTED = 0 };
/* Does this rank's part for a task: creates it, or proxies. Its tickets follow `id`, unless that
 * is FR_SUBMITTED. Needs the network's lock if another rank is concerned. */
void fr_admit(fr_worker *worker, const forerun_spec *spec, int rank, uint64_t id);
fr_runtime_job *fr_new_proxy(fr_worker *worker, const forerun_access *access, int rank,
                             uint64_t ticket);
/* Creates the children that were put off to this step. */
void fr_spawn_deferred(fr_worker *worker, const fr_buffer *deferred);

/* A number that no other task has, and neither do the `reserved` after it. */
static inline uint64_t fr_new_id(fr_worker *worker, int reserved)
{
    uint64_t id = worker->last_id + 1;
    worker->last_id = id + (uint64_t)reserved;
    return id;
}

/* team.c */

/* Gathers a team, and runs the task with it. */
void fr_team_lead(fr_worker *worker, fr_runtime_job *job);
/* Returns false if no team wants a member. */
bool fr_team_join(fr_worker *worker);

/* steps.c */

/* Runs tasks until few enough are left, if there are too many. */
void fr_throttle(forerun_task *program, const void *code);
/* Runs tasks until all have ended, and the program has on all ranks. */
void fr_finish_program(forerun_task *program, const void *code);

#endif
