/* Carries tasks between ranks: those that are spawned for other ranks, and those that are stolen.
 *
 * Two tasks that take their turns by order of creation must be queued in one order at all their
 * data, or each could wait for the other. So their descriptions go by way of rank 0. */
#include <string.h>

#include "tasks/runtime/account.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"
#include "tasks/runtime/policy.h"

enum { SEQUENCER = 0, MOST_STOLEN = 256, LEAST_PATIENCE_US = 4, MOST_PATIENCE_US = 256 };

typedef struct {
    uint64_t key, size, turn;
    int32_t owner, mode;
} sent_access;

/* Followed by the accesses, the argument, and padding to 8 bytes. */
typedef struct {
    uint64_t id;
    int32_t kind, rank, priority, team, movable;
    int32_t origin; /* that awaits its return from the sequencer, or -1 */
    uint32_t access_count, argument_size;
} sent_task;

_Static_assert(sizeof(fr_header) + sizeof(sent_task) + FR_MAX_SENT_ACCESSES * sizeof(sent_access) +
                       FORERUN_MAX_ARGUMENT <=
                   FR_MAX_MESSAGE,
               "any task fits a message");

static size_t size_of(const sent_task *task)
{
    return sizeof *task + task->access_count * sizeof(sent_access) +
           ((size_t)task->argument_size + 7) / 8 * 8;
}

/* Appends it to the scratch buffer, and returns the place of its accesses. */
static sent_access *pack(fr_net *net, const sent_task *task, const void *argument)
{
    size_t at = net->scratch.count;
    FR_EXTEND(net->scratch, at + size_of(task));
    sent_task *packed = memcpy(net->scratch.at + at, task, sizeof *task);
    sent_access *accesses = (sent_access *)(packed + 1);
    if (task->argument_size)
        memcpy(accesses + task->access_count, argument, task->argument_size);
    return accesses;
}

static sent_access describe(const forerun_data *data, int mode, uint64_t turn)
{
    return (sent_access){data->key, data->block.size, turn, data->owner, mode};
}

static void admit(fr_worker *worker, const sent_task *task)
{
    forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    const sent_access *sent = (const sent_access *)(task + 1);
    /* Stands for all data that is no business of this rank. */
    static forerun_data elsewhere = {.owner = -1};
    FR_RESERVE(net->accesses, task->access_count);
    for (uint32_t i = 0; i < task->access_count; i++) {
        forerun_data *data = task->rank == runtime->rank || sent[i].owner == runtime->rank
                                 ? fr_data_find(runtime, sent[i].key, sent[i].owner, sent[i].size)
                                 : &elsewhere;
        if (!data)
            return;
        net->accesses.at[i] = (forerun_access){data, sent[i].mode, sent[i].turn};
    }
    fr_admit(worker,
             &(forerun_spec){task->kind, net->accesses.at, (int)task->access_count,
                             sent + task->access_count, task->argument_size, 0, task->movable,
                             task->priority, task->team},
             task->rank, task->id);
}

static void take_task(fr_worker *worker, const sent_task *task)
{
    admit(worker, task);
    if (task->origin == worker->runtime->rank)
        worker->runtime->net->unordered--;
}

static void send_task(fr_worker *worker, int rank, fr_message_type type, const sent_task *task)
{
    fr_net_send(worker, rank, type, &(fr_header){0}, sizeof(fr_header),
                (fr_bytes_view){task, size_of(task)});
}

static void tell_parties(fr_worker *worker, const sent_task *task)
{
    fr_ids *parties = &worker->runtime->net->parties;
    parties->count = 0;
    FR_PUSH(*parties, (uint32_t)task->rank);
    if (task->origin >= 0)
        FR_PUSH(*parties, (uint32_t)task->origin);
    for (uint32_t i = 0; i < task->access_count; i++)
        FR_PUSH(*parties, (uint32_t)((const sent_access *)(task + 1))[i].owner);
    fr_ids_make_set(parties);
    for (size_t i = 0; i < parties->count; i++) {
        if (parties->at[i] == (uint32_t)worker->runtime->rank)
            take_task(worker, task);
        else
            send_task(worker, (int)parties->at[i], FR_SEND_SPAWN, task);
    }
}

void fr_courier_send(fr_worker *worker, const forerun_spec *spec, int rank, uint64_t id,
                     bool is_ordered)
{
    const forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    fr_task_phase before = fr_switch(worker, FR_PHASE_REMOTE);
    fr_net_lock(net);
    net->scratch.count = 0;
    sent_access *accesses =
        pack(net,
             &(sent_task){id, spec->kind, rank, spec->priority, spec->team, spec->movable,
                          is_ordered ? runtime->rank : -1, (uint32_t)spec->access_count,
                          (uint32_t)spec->argument_size},
             spec->argument);
    for (int i = 0; i < spec->access_count; i++)
        accesses[i] =
            describe(spec->accesses[i].data, spec->accesses[i].mode, spec->accesses[i].turn);
    net->unordered += is_ordered;
    if (is_ordered && runtime->rank != SEQUENCER)
        send_task(worker, SEQUENCER, FR_SEND_SEQUENCE, (const sent_task *)net->scratch.at);
    else
        tell_parties(worker, (const sent_task *)net->scratch.at);
    fr_net_unlock(net);
    fr_switch(worker, before);
}

void fr_take_sequence(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)size;
    tell_parties(worker, (const sent_task *)(message + 1));
}

void fr_take_spawn(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)size;
    take_task(worker, (const sent_task *)(message + 1));
}

void fr_courier_ask(fr_worker *worker)
{
    const forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    if (net->is_asking || worker->since < net->next_ask)
        return;
    fr_switch(worker, FR_PHASE_STEALING);
    uint64_t others = (uint64_t)runtime->ranks - 1,
             victim = (uint64_t)runtime->rank + 1 + fr_random_word(&worker->random) % others;
    net->is_asking = true;
    fr_net_send(worker, (int)(victim % (uint64_t)runtime->ranks), FR_SEND_STEAL, &(fr_header){0},
                sizeof(fr_header), (fr_bytes_view){0});
}

static void send_loot(fr_worker *worker, int thief)
{
    fr_buffer *loot = &worker->runtime->net->scratch;
    fr_net_send(worker, thief, loot->count ? FR_SEND_LOOT : FR_SEND_NO_LOOT, &(fr_header){0},
                sizeof(fr_header), (fr_bytes_view){loot->at, loot->count});
    loot->count = 0;
}

/* Gives a task to another rank. A proxy takes over each of its places in the order of access to its
 * data. */
static void surrender(fr_worker *worker, fr_runtime_job *job, int thief)
{
    fr_net *net = worker->runtime->net;
    sent_task task = {job->id,           job->kind, thief, job->priority,
                      job->team,         true,      -1,    job->claim_count,
                      job->argument_size};
    if (sizeof(fr_header) + net->scratch.count + size_of(&task) > FR_MAX_MESSAGE)
        send_loot(worker, thief);
    sent_access *accesses = pack(net, &task, fr_argument_of(job));
    for (uint32_t i = 0; i < job->claim_count; i++) {
        const fr_data_claim *claim = &job->claims[i];
        accesses[i] = describe(claim->data, claim->mode, 0);
        fr_net_post(net, fr_new_proxy(worker, &(forerun_access){claim->data, claim->mode, 0}, thief,
                                      job->id + 1 + i));
    }
    if (worker->runtime->device)
        fr_device_withdraw(worker->runtime, job);
    fr_delete_job(worker, job);
    FR_BUMP(worker->finished);
}

void fr_take_steal(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)size;
    worker->runtime->net->scratch.count = 0;
    for (fr_runtime_job *job = fr_queue_surrender(worker->runtime, MOST_STOLEN), *next; job;
         job = next) {
        next = job->next;
        surrender(worker, job, message->from);
    }
    send_loot(worker, message->from);
}

void fr_take_loot(fr_worker *worker, const fr_header *message, size_t size)
{
    fr_net *net = worker->runtime->net;
    int64_t tasks = 0;
    for (size_t at = sizeof *message; at < size; tasks++) {
        const sent_task *task = (const sent_task *)((const char *)message + at);
        admit(worker, task);
        at += size_of(task);
    }
    worker->tallies[FR_TALLY_REMOTE_STEALS] += (uint64_t)tasks;
    net->is_asking = false;
    net->patience = 0;
}

void fr_take_no_loot(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)message;
    (void)size;
    fr_net *net = worker->runtime->net;
    int64_t per_us = worker->runtime->ticks_per_us;
    net->is_asking = false;
    net->patience =
        fr_clamp(2 * net->patience, LEAST_PATIENCE_US * per_us, MOST_PATIENCE_US * per_us);
    net->next_ask = worker->since + net->patience;
}
