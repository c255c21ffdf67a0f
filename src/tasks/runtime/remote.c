/* Accesses to another rank's data. When its proxy's turn comes, the owner sends a grant: with the
 * bytes if they are few, with a handle to get them by if they are many, and with neither if the
 * rank has that version already. A writer holds the turn until it has sent or put its result.
 *
 * A reader gives up its turn once it has a copy, so the owner can run ahead. Where too many copies
 * of a datum pile up, the reader keeps its turn, as it would on the owner's rank. */
#include <inttypes.h>
#include <string.h>
#include <utlist.h>

#include "base/containers/hash.h"
#include "tasks/runtime/account.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"

enum { EAGER_BYTES = 1 << 15, PILE_BYTES = 1 << 18, LEAST_PILE = 3 };

typedef struct {
    fr_header header;
    uint64_t ticket, key, size, version;
    fr_runtime_job *proxy; /* if it awaits a release */
    int32_t mode, is_held;
} grant; /* followed by the bytes or the handle */

typedef struct {
    fr_header header;
    fr_runtime_job *proxy;
} release; /* followed by the result, unless that was put */

static bool is_eager(size_t size)
{
    return size <= EAGER_BYTES;
}

static size_t most_copies(const forerun_data *data)
{
    return (size_t)fr_max((int64_t)(PILE_BYTES / (data->block.size + sizeof(fr_copy))), LEAST_PILE);
}

/* The owner's side. */

/* A copy of a small datum asks for a release only now and then. The versions are picked by a hash,
 * so that a rank that reads every other version cannot miss them all. */
static bool asks_for_release(const forerun_data *data)
{
    return fr_hash_pair(data->version, data->key) % most_copies(data) == 0;
}

static void end_proxy(fr_worker *worker, fr_runtime_job *proxy)
{
    fr_net_transport *transport = worker->runtime->net->transport;
    if (proxy->exposure)
        transport->conceal(transport, proxy->exposure);
    fr_claim_end(worker, proxy->claims);
    fr_delete_job(worker, proxy);
}

/* Whether the rank has this version. If it reads, it will from now on. */
static bool is_held(const forerun_runtime *runtime, forerun_data *data, int rank, int mode)
{
    if (data->held_version != data->version || data->held_pause != runtime->pauses ||
        mode != FORERUN_READ)
        data->holders.count = 0;
    data->held_pause = runtime->pauses;
    data->held_version = data->version;
    for (size_t i = 0; i < data->holders.count; i++)
        if (data->holders.at[i] == (uint32_t)rank)
            return true;
    if (mode == FORERUN_READ)
        FR_PUSH(data->holders, (uint32_t)rank);
    return false;
}

void fr_remote_grant(fr_worker *worker, fr_runtime_job *proxy)
{
    fr_net_transport *transport = worker->runtime->net->transport;
    forerun_data *data = proxy->claims->data;
    fr_data_block *block = &data->block;
    int mode = proxy->claims->mode;
    grant message = {.ticket = proxy->id,
                     data->key,
                     block->size,
                     data->version,
                     .mode = mode,
                     .is_held = is_held(worker->runtime, data, proxy->peer, mode)};
    fr_bytes_view body = {0};
    if (!message.is_held) {
        fr_switch(worker, FR_PHASE_TRANSFERS);
        if (data->is_managed)
            fr_data_provide(proxy->claims);
        fr_stage_home(worker, block, mode);
        if (!is_eager(block->size))
            proxy->exposure = transport->expose(transport, block->memory, block->size, &body);
        else if (mode & FORERUN_READ)
            body = (fr_bytes_view){block->memory, block->size};
        if (proxy->exposure && mode & FORERUN_READ)
            worker->tallies[FR_TALLY_BYTES] += block->size;
    }
    if (proxy->exposure || mode & FORERUN_WRITE || (!message.is_held && asks_for_release(data)))
        message.proxy = proxy;
    fr_net_send(worker, proxy->peer, FR_SEND_GRANT, &message, sizeof message, body);
    fr_switch(worker, FR_PHASE_REMOTE);
    if (!message.proxy)
        end_proxy(worker, proxy);
}

static void copy_bytes(fr_worker *worker, void *to, const void *from, size_t size)
{
    fr_task_phase before = fr_switch(worker, FR_PHASE_TRANSFERS);
    memcpy(to, from, size);
    fr_switch(worker, before);
}

void fr_take_release(fr_worker *worker, const fr_header *message, size_t size)
{
    const release *own = (const release *)message;
    if (size > sizeof *own)
        copy_bytes(worker, own->proxy->claims->data->block.memory, own + 1, size - sizeof *own);
    end_proxy(worker, own->proxy);
}

/* The side of the rank that runs the task. */

void fr_copy_drop(fr_worker *worker, fr_copy *copy)
{
    if (--copy->users)
        return;
    DL_DELETE(worker->runtime->net->copies, copy);
    copy->data->copy_count--;
    fr_block_forget(worker, &copy->block);
    FR_FREE(copy->block.memory, copy->handle, copy);
}

static void send_release(fr_worker *worker, const fr_copy *copy, fr_bytes_view result)
{
    fr_net_send(worker, copy->data->owner, FR_SEND_RELEASE, &(release){.proxy = copy->proxy},
                sizeof(release), result);
}

/* For a copy that has its bytes, and whose task has not ended. */
static void end_reading(fr_worker *worker, fr_copy *copy)
{
    forerun_data *data = copy->data;
    if (!copy->proxy || copy->mode & FORERUN_WRITE)
        return;
    if (data->copy_count > most_copies(data) && !data->withheld)
        data->withheld = copy;
    else
        send_release(worker, copy, (fr_bytes_view){0});
}

static void start_transfer(fr_net *net, fr_copy *copy, bool is_put, fr_transfer_done *done)
{
    net->transfers++;
    copy->users++;
    net->transport->transfer(net->transport,
                             &(fr_transfer){is_put, copy->data->owner, copy->handle,
                                            copy->block.memory, copy->block.size, done, copy});
}

static void got(void *context, void *subject)
{
    fr_net *net = context;
    fr_copy *copy = subject;
    fr_task_phase before = fr_switch(net->worker, FR_PHASE_REMOTE);
    copy->is_filled = true;
    end_reading(net->worker, copy);
    for (fr_data_claim *claim = copy->waiters, *next; claim; claim = next) {
        next = claim->next;
        fr_grant(net->worker, claim->job, 1);
    }
    net->transfers--;
    fr_copy_drop(net->worker, copy);
    fr_switch(net->worker, before);
}

static void was_put(void *context, void *subject)
{
    fr_net *net = context;
    send_release(net->worker, subject, (fr_bytes_view){0});
    net->transfers--;
    fr_copy_drop(net->worker, subject);
}

static fr_copy *new_copy(fr_worker *worker, forerun_data *data, const grant *message, size_t size)
{
    fr_net *net = worker->runtime->net;
    fr_copy *copy = FR_NEW(fr_copy, 1);
    *copy = (fr_copy){.block = {.memory = fr_alloc_lines(message->size), .size = message->size},
                      .data = data,
                      .mode = message->mode,
                      .is_filled = is_eager(message->size) || !(message->mode & FORERUN_READ),
                      .version = message->version,
                      .proxy = message->proxy};
    DL_APPEND(net->copies, copy);
    data->copy_count++;
    if (data->cached)
        fr_copy_drop(worker, data->cached);
    data->cached = message->mode == FORERUN_READ ? copy : NULL;
    copy->users = data->cached != NULL;
    if (!is_eager(message->size))
        copy->handle = memcpy(fr_alloc(size, 1), message + 1, size);
    else
        copy_bytes(worker, copy->block.memory, message + 1, size);
    if (copy->is_filled) {
        end_reading(worker, copy);
    } else {
        fr_switch(worker, FR_PHASE_TRANSFERS);
        start_transfer(net, copy, false, got);
        fr_switch(worker, FR_PHASE_REMOTE);
    }
    return copy;
}

/* Returns true if the claim can be granted now. */
static bool attach(forerun_runtime *runtime, fr_data_claim *claim, fr_copy *copy)
{
    if (copy->data != claim->data || copy->mode != claim->mode) {
        fr_run_fail(runtime,
                    "rank %d expects datum %" PRIu64 " for a task, where its owner, rank %d, has "
                    "another access, to datum %" PRIu64 "; submit the same tasks in the same order",
                    runtime->rank, claim->data->key, claim->data->owner, copy->data->key);
        return false;
    }
    claim->copy = copy;
    if (!copy->is_filled)
        LL_PREPEND(copy->waiters, claim);
    return copy->is_filled;
}

/* The claim or the grant, whichever comes first, waits here for the other. */
static fr_rendezvous meet(fr_net *net, uint64_t ticket, fr_rendezvous own)
{
    uint32_t number = fr_map_get(&net->ticket_slots, ticket);
    if (number) {
        fr_rendezvous first = net->slots.at[number - 1];
        net->slots.at[number - 1] = (fr_rendezvous){0};
        fr_map_set(&net->ticket_slots, ticket, 0);
        FR_PUSH(net->free_slots, number);
        net->unclaimed -= first.copy != NULL;
        return first;
    }
    number = net->free_slots.count ? net->free_slots.at[--net->free_slots.count]
                                   : (uint32_t)net->slots.count + 1;
    FR_EXTEND(net->slots, number);
    net->slots.at[number - 1] = own;
    net->unclaimed += own.copy != NULL;
    fr_map_set(&net->ticket_slots, ticket, number);
    return (fr_rendezvous){0};
}

bool fr_remote_expect(fr_worker *worker, fr_data_claim *claim, uint64_t ticket)
{
    fr_copy *copy = meet(worker->runtime->net, ticket, (fr_rendezvous){.claim = claim}).copy;
    return copy && attach(worker->runtime, claim, copy);
}

void fr_take_grant(fr_worker *worker, const fr_header *message, size_t size)
{
    const grant *own = (const grant *)message;
    forerun_data *data = fr_data_find(worker->runtime, own->key, message->from, own->size);
    if (!data)
        return;
    fr_copy *copy = own->is_held ? data->cached : new_copy(worker, data, own, size - sizeof *own);
    copy->users++;
    fr_data_claim *claim =
        meet(worker->runtime->net, own->ticket, (fr_rendezvous){.copy = copy}).claim;
    if (claim && attach(worker->runtime, claim, copy))
        fr_grant(worker, claim->job, 1);
}

static void send_result(fr_worker *worker, fr_copy *copy)
{
    fr_switch(worker, FR_PHASE_TRANSFERS);
    fr_stage_home(worker, &copy->block, FORERUN_READ);
    if (fr_has_failed(worker->runtime)) {
        send_release(worker, copy, (fr_bytes_view){0});
    } else if (copy->handle) {
        worker->tallies[FR_TALLY_BYTES] += copy->block.size;
        start_transfer(worker->runtime->net, copy, true, was_put);
    } else {
        send_release(worker, copy, (fr_bytes_view){copy->block.memory, copy->block.size});
    }
    fr_switch(worker, FR_PHASE_REMOTE);
}

void fr_remote_finish(fr_worker *worker, fr_runtime_job *job)
{
    for (const fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count;
         claim++) {
        forerun_data *data = claim->data;
        if (!claim->copy)
            continue;
        if (claim->mode & FORERUN_WRITE)
            send_result(worker, claim->copy);
        size_t copies_left = data->copy_count - (claim->copy->users == 1);
        if (data->withheld && (data->withheld == claim->copy || copies_left <= most_copies(data))) {
            send_release(worker, data->withheld, (fr_bytes_view){0});
            data->withheld = NULL;
        }
        fr_copy_drop(worker, claim->copy);
    }
    fr_delete_job(worker, job);
}

void fr_remote_blame(fr_worker *worker)
{
    forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    fr_net_lock(net);
    for (const fr_rendezvous *slot = net->slots.at; slot < net->slots.at + net->slots.count;
         slot++) {
        if (slot->copy)
            fr_run_fail(runtime,
                        "rank %d has submitted a task for rank %d on datum %" PRIu64 ", which rank "
                        "%d has not; the rank that runs a task must submit it too",
                        slot->copy->data->owner, runtime->rank, slot->copy->data->key,
                        runtime->rank);
        if (slot->claim)
            fr_run_fail(runtime,
                        "no task can start. A task of the kind %.200s on rank %d waits for datum "
                        "%" PRIu64 " of rank %d; look for a dependency cycle, and check that the "
                        "owner submits the task too",
                        runtime->kinds.at[slot->claim->job->kind].name, runtime->rank,
                        slot->claim->data->key, slot->claim->data->owner);
    }
    fr_net_unlock(net);
}

void fr_remote_close(fr_net *net)
{
    for (fr_copy *copy = net->copies, *next; copy; copy = next) {
        next = copy->next;
        copy->users = 1;
        fr_copy_drop(net->runtime->workers, copy);
    }
    FR_FREE(net->ticket_slots.entries, net->slots.at, net->free_slots.at);
}
