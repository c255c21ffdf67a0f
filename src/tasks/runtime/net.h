/* What the ranks tell each other. All of it happens under one lock, which idle workers try for and
 * busy ones try for between tasks. Others hand tasks to the lock's holder by post. */
#ifndef FR_TASKS_RUNTIME_NET_H
#define FR_TASKS_RUNTIME_NET_H

#include "tasks/runtime/transport.h"

enum { FR_MAX_SENT_ACCESSES = 768 };

/* This rank's instance of another's datum. Readers of one version share it. */
struct fr_copy {
    fr_data_block block;
    fr_copy *next, *prev;
    forerun_data *data;
    int mode;
    uint32_t users;
    bool is_filled;
    uint64_t version;
    fr_runtime_job *proxy; /* in the owner's memory, if that awaits word */
    void *handle; /* of the owner's memory, if the bytes do not travel in messages */
    fr_data_claim *waiters;
};

/* Those from FR_SEND_WAVE_UP on cannot make work, so termination detection does not count them. */
typedef enum {
    FR_SEND_GRANT,
    FR_SEND_RELEASE,
    FR_SEND_SPAWN,
    FR_SEND_SEQUENCE,
    FR_SEND_LOOT,
    FR_SEND_FAILURE,
    FR_SEND_WAVE_UP,
    FR_SEND_WAVE_DOWN,
    FR_SEND_STEAL,
    FR_SEND_NO_LOOT,
    FR_SEND_COUNT
} fr_message_type;

/* Each message begins with this. An epoch ends with a verdict. */
typedef struct {
    uint32_t type;
    int32_t from;
    uint64_t epoch;
} fr_header;

/* Sums over ranks that are at rest. */
typedef struct {
    uint64_t sent, received, tasks, deferred, throttled, unfinished, failed;
} fr_net_census;

typedef enum {
    FR_UNDECIDED,
    FR_CRAMPED, /* a program must submit more before anything can go on */
    FR_NEXT_STEP, /* children were put off */
    FR_STEP_DONE,
    FR_ALL_DONE,
    FR_STUCK,
    FR_FAILED
} fr_net_verdict;

typedef struct {
    fr_data_claim *claim;
    fr_copy *copy;
} fr_rendezvous;

struct fr_net {
    _Alignas(FR_LINE) _Atomic(fr_runtime_job *) post;
    _Atomic uint32_t unordered; /* spawns that have yet to come back from the sequencer */
    _Alignas(FR_LINE) fr_lock lock;
    _Atomic int waiters; /* for the lock */
    forerun_runtime *runtime;
    fr_net_transport *transport;
    fr_worker *worker; /* that polls; NULL while closing */
    uint64_t epoch, sent, received, all_sent, all_received;
    FR_VEC(fr_buffer) early; /* messages of the next epoch */
    fr_buffer scratch;
    bool failure_is_known;

    /* remote.c */
    uint64_t *tickets; /* for each rank: to it, and from it */
    fr_map ticket_slots;
    FR_VEC(fr_rendezvous) slots;
    fr_ids free_slots;
    uint64_t unclaimed, transfers;
    fr_copy *copies;

    /* courier.c */
    FR_VEC(forerun_access) accesses;
    fr_ids parties;
    bool is_asking;
    int64_t next_ask, patience; /* ticks */

    /* waves.c */
    bool has_reported;
    int reports;
    fr_net_census sum;
    uint64_t received_before;
    fr_net_verdict verdict;
};

/* net.c */

/* Collective. Leaves runtime->net NULL for one rank. */
int fr_net_open(forerun_runtime *runtime, bool uses_ucx, fr_error *err);
void fr_net_close(forerun_runtime *runtime);
/* Does nothing if another worker has the lock. One that has idled may ask another rank for work.
 * Returns whether anything happened. */
bool fr_net_poll(fr_worker *worker, unsigned idle_turns);
/* For a proxy whose turn has come, or a task with remote data that has ended. Needs no lock. */
void fr_net_post(fr_net *net, fr_runtime_job *job);
/* These two take the lock. */
void fr_net_next_epoch(fr_worker *worker);
void fr_net_flush(fr_worker *worker);
/* `head` begins with a header, which this fills. */
void fr_net_send(fr_worker *worker, int rank, fr_message_type type, void *head, size_t head_size,
                 fr_bytes_view body);

static inline void fr_net_lock(fr_net *net)
{
    if (fr_try_lock(&net->lock))
        return;
    net->waiters++;
    fr_take_lock(&net->lock);
    net->waiters--;
}

/* Gives way to those that wait. MPI may yield the core inside a poll, so a thread that shares its
 * core with an idle worker would never find the lock free. */
static inline bool fr_net_try_lock(fr_net *net)
{
    return !FR_PEEK(net->waiters) && fr_try_lock(&net->lock);
}

static inline void fr_net_unlock(fr_net *net)
{
    fr_unlock(&net->lock);
}

static inline bool fr_net_has_post(fr_net *net)
{
    return FR_PEEK(net->post) != NULL;
}

static inline bool fr_net_is_quiet(fr_net *net)
{
    return !fr_net_has_post(net) && !net->transfers;
}

static inline bool fr_awaits_order(fr_net *net)
{
    return FR_ACQUIRE(net->unordered) > 0;
}

/* Two ranks that submit in one order count the accesses between them alike. */
static inline uint64_t fr_next_ticket(const forerun_runtime *runtime, int owner, int user)
{
    bool is_owner = owner == runtime->rank;
    uint64_t count = runtime->net->tickets[2 * (is_owner ? user : owner) + is_owner]++;
    return UINT64_C(1) << 63 | (uint64_t)owner << 40 | (count & ((UINT64_C(1) << 40) - 1));
}

/* Each takes a whole message. */
typedef void fr_receiver(fr_worker *worker, const fr_header *message, size_t size);
fr_receiver fr_take_grant, fr_take_release, fr_take_spawn, fr_take_sequence, fr_take_loot,
    fr_take_steal, fr_take_no_loot, fr_take_wave_up, fr_take_wave_down;

/* remote.c */

/* Returns true if the datum is here already. */
bool fr_remote_expect(fr_worker *worker, fr_data_claim *claim, uint64_t ticket);
/* Takes what came by post. */
void fr_remote_grant(fr_worker *worker, fr_runtime_job *proxy);
void fr_remote_finish(fr_worker *worker, fr_runtime_job *job);
/* Fails the run with a description of an access that found no partner. Takes the lock. */
void fr_remote_blame(fr_worker *worker);
void fr_copy_drop(fr_worker *worker, fr_copy *copy);
void fr_remote_close(fr_net *net);

static inline fr_data_block *fr_block_of(const fr_data_claim *claim)
{
    return claim->copy ? &claim->copy->block : &claim->data->block;
}

/* courier.c */

/* Tells all ranks that a spawned task concerns. Takes the lock. */
void fr_courier_send(fr_worker *worker, const forerun_spec *spec, int rank, uint64_t id,
                     bool is_ordered);
void fr_courier_ask(fr_worker *worker);

/* waves.c */

fr_net_verdict fr_judge(const fr_net_census *census);
/* For a rank at rest, again and again until there is a verdict. */
fr_net_verdict fr_waves_advance(fr_worker *worker, const fr_net_census *own);

#endif
