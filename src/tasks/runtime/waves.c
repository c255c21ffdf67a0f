/* Termination detection, by Mattern's counting method on a tree of ranks. A rank adds its counts to
 * a wave while it is at rest. If all that was sent by one wave had been received by the wave
 * before, then no rank has stirred since, and the root passes its verdict down. */
#include "tasks/runtime/net.h"

enum { FAN_OUT = 4 };

typedef struct {
    fr_header header;
    fr_net_census sum;
} wave_up;

typedef struct {
    fr_header header;
    uint64_t verdict; /* FR_UNDECIDED starts another wave */
} wave_down;

fr_net_verdict fr_judge(const fr_net_census *census)
{
    return census->failed       ? FR_FAILED
           : census->throttled  ? FR_CRAMPED
           : census->deferred   ? FR_NEXT_STEP
           : census->tasks      ? FR_STUCK
           : census->unfinished ? FR_STEP_DONE
                                : FR_ALL_DONE;
}

static void add(fr_net_census *sum, const fr_net_census *more)
{
    *sum = (fr_net_census){sum->sent + more->sent,           sum->received + more->received,
                           sum->tasks + more->tasks,         sum->deferred + more->deferred,
                           sum->throttled + more->throttled, sum->unfinished + more->unfinished,
                           sum->failed + more->failed};
}

static int count_children(const forerun_runtime *runtime)
{
    return (int)fr_clamp(runtime->ranks - 1 - (int64_t)runtime->rank * FAN_OUT, 0, FAN_OUT);
}

static void pass_down(fr_worker *worker, fr_net_verdict verdict)
{
    const forerun_runtime *runtime = worker->runtime;
    for (int child = 1; child <= count_children(runtime); child++)
        fr_net_send(worker, runtime->rank * FAN_OUT + child, FR_SEND_WAVE_DOWN,
                    &(wave_down){.verdict = verdict}, sizeof(wave_down), (fr_bytes_view){0});
    runtime->net->verdict = verdict;
    runtime->net->has_reported = false;
}

void fr_take_wave_up(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)size;
    add(&worker->runtime->net->sum, &((const wave_up *)message)->sum);
    worker->runtime->net->reports++;
}

void fr_take_wave_down(fr_worker *worker, const fr_header *message, size_t size)
{
    (void)size;
    pass_down(worker, (fr_net_verdict)((const wave_down *)message)->verdict);
}

fr_net_verdict fr_waves_advance(fr_worker *worker, const fr_net_census *own)
{
    const forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    if (net->verdict || net->has_reported || net->reports < count_children(runtime))
        return net->verdict;
    wave_up wave = {.sum = net->sum};
    add(&wave.sum, own);
    add(&wave.sum,
        &(fr_net_census){.sent = net->sent, .received = net->received, .tasks = net->unclaimed});
    net->sum = (fr_net_census){0};
    net->reports = 0;
    net->has_reported = true;
    if (runtime->rank) {
        fr_net_send(worker, (runtime->rank - 1) / FAN_OUT, FR_SEND_WAVE_UP, &wave, sizeof wave,
                    (fr_bytes_view){0});
        return FR_UNDECIDED;
    }
    pass_down(worker, wave.sum.sent == net->received_before ? fr_judge(&wave.sum) : FR_UNDECIDED);
    net->received_before = wave.sum.received;
    return net->verdict;
}
