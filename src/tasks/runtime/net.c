#include "tasks/runtime/net.h"

#include <string.h>

#include "tasks/runtime/account.h"

enum { TURNS_BEFORE_ASKING = 4 };

static void take_failure(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)message;
    (void)size;
    worker->runtime->net->failure_is_known = true;
    worker->runtime->has_failed = true;
}

static const struct {
    fr_receiver *take;
    fr_task_phase phase;
} receivers[FR_SEND_COUNT] = {
    [FR_SEND_GRANT] = {fr_take_grant, FR_PHASE_REMOTE},
    [FR_SEND_RELEASE] = {fr_take_release, FR_PHASE_REMOTE},
    [FR_SEND_SPAWN] = {fr_take_spawn, FR_PHASE_CREATION},
    [FR_SEND_SEQUENCE] = {fr_take_sequence, FR_PHASE_REMOTE},
    [FR_SEND_LOOT] = {fr_take_loot, FR_PHASE_STEALING},
    [FR_SEND_FAILURE] = {take_failure, FR_PHASE_TERMINATION},
    [FR_SEND_WAVE_UP] = {fr_take_wave_up, FR_PHASE_TERMINATION},
    [FR_SEND_WAVE_DOWN] = {fr_take_wave_down, FR_PHASE_TERMINATION},
    [FR_SEND_STEAL] = {fr_take_steal, FR_PHASE_STEALING},
    [FR_SEND_NO_LOOT] = {fr_take_no_loot, FR_PHASE_STEALING},
};

static void deliver(fr_net *net, const fr_header *message, size_t size)
{
    net->received += message->type < FR_SEND_WAVE_UP;
    fr_task_phase before = fr_switch(net->worker, receivers[message->type].phase);
    receivers[message->type].take(net->worker, message, size);
    fr_switch(net->worker, before);
}

static void receive(void *context, const void *message, size_t size)
{
    fr_net *net = context;
    const fr_header *header = message;
    net->all_received++;
    if (!net->worker)
        return;
    if (header->epoch > net->epoch)
        FR_PUSH(net->early, (fr_buffer){memcpy(fr_alloc(size, 1), message, size), size, size});
    else
        deliver(net, header, size);
}

void fr_net_send(fr_worker *worker, int rank, fr_message_type type, void *head, size_t head_size,
                 fr_bytes_view body)
{
    fr_net *net = worker->runtime->net;
    *(fr_header *)head = (fr_header){type, worker->runtime->rank, net->epoch};
    net->sent += type < FR_SEND_WAVE_UP;
    net->all_sent++;
    worker->tallies[FR_TALLY_MESSAGES]++;
    worker->tallies[FR_TALLY_BYTES] += head_size + body.size;
    net->transport->send(net->transport, rank, (fr_bytes_view){head, head_size}, body);
}

void fr_net_post(fr_net *net, fr_runtime_job *job)
{
    job->next = FR_PEEK(net->post);
    while (!atomic_compare_exchange_weak(&net->post, &job->next, job))
        continue;
}

static bool open_post(fr_worker *worker, fr_net *net)
{
    if (!fr_net_has_post(net))
        return false;
    fr_runtime_job *oldest = NULL;
    for (fr_runtime_job *job = atomic_exchange(&net->post, NULL), *next; job; job = next) {
        next = job->next;
        job->next = oldest;
        oldest = job;
    }
    fr_task_phase before = fr_switch(worker, FR_PHASE_REMOTE);
    for (fr_runtime_job *job = oldest, *next; job; job = next) {
        next = job->next;
        (job->kind == FR_PROXY ? fr_remote_grant : fr_remote_finish)(worker, job);
    }
    fr_switch(worker, before);
    return true;
}

static void announce_failure(fr_worker *worker, fr_net *net)
{
    net->failure_is_known = true;
    for (int rank = 0; rank < net->runtime->ranks; rank++)
        if (rank != net->runtime->rank)
            fr_net_send(worker, rank, FR_SEND_FAILURE, &(fr_header){0}, sizeof(fr_header),
                        (fr_bytes_view){0});
}

bool fr_net_poll(fr_worker *worker, unsigned idle_turns)
{
    forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    if (!fr_net_try_lock(net))
        return false;
    net->worker = worker;
    fr_task_phase before = fr_switch(worker, FR_PHASE_TRANSFERS);
    bool has_news = open_post(worker, net);
    has_news |= net->transport->poll(net->transport);
    has_news |= open_post(worker, net);
    /* A poll that finds nothing is part of idling, if the worker has nothing else to do. */
    if (!has_news && before == FR_PHASE_IDLE)
        worker->phase = FR_PHASE_IDLE;
    if (fr_has_failed(runtime) && !net->failure_is_known)
        announce_failure(worker, net);
    if (!has_news && idle_turns >= TURNS_BEFORE_ASKING && runtime->model == FR_MODEL_DYNAMIC)
        fr_courier_ask(worker);
    fr_net_unlock(net);
    fr_switch(worker, before);
    worker->polled = worker->since;
    return has_news;
}

void fr_net_next_epoch(fr_worker *worker)
{
    fr_net *net = worker->runtime->net;
    fr_net_lock(net);
    net->worker = worker;
    net->epoch++;
    net->verdict = FR_UNDECIDED;
    net->has_reported = false;
    for (size_t i = 0; i < net->early.count; i++) {
        deliver(net, (const fr_header *)net->early.at[i].at, net->early.at[i].count);
        free(net->early.at[i].at);
    }
    net->early.count = 0;
    fr_net_unlock(net);
}

void fr_net_flush(fr_worker *worker)
{
    fr_net *net = worker->runtime->net;
    fr_net_lock(net);
    net->worker = worker;
    fr_switch(worker, FR_PHASE_TERMINATION);
    for (unsigned turns = 0; net->transport->is_sending(net->transport); fr_relax(&turns))
        net->transport->poll(net->transport);
    fr_net_unlock(net);
}

int fr_net_open(forerun_runtime *runtime, bool uses_ucx, fr_error *err)
{
    if (runtime->ranks == 1)
        return 0;
    fr_net *net = FR_NEW_LINES(fr_net, 1);
    net->runtime = runtime;
    net->transport =
        (uses_ucx ? fr_ucx_transport : fr_mpi_transport)(runtime->world, receive, net, err);
    if (!net->transport) {
        free(net);
        return -1;
    }
    net->tickets = FR_NEW(uint64_t, 2 * (size_t)runtime->ranks);
    runtime->net = net;
    return 0;
}

void fr_net_close(forerun_runtime *runtime)
{
    fr_net *net = runtime->net;
    if (!net)
        return;
    /* Thieves' requests and their refusals may still be under way. */
    net->worker = NULL;
    for (double missing = 1; missing != 0;) {
        net->transport->poll(net->transport);
        missing = (double)(int64_t)(net->all_sent - net->all_received);
        forerun_reduce(runtime, &missing, 1, FORERUN_SUM);
    }
    fr_remote_close(net);
    net->transport->close(net->transport);
    FR_EACH (message, net->early)
        free(message->at);
    FR_FREE(net->early.at, net->scratch.at, net->accesses.at, net->parties.at, net->tickets, net);
}
