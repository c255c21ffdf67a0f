#include "support/sim_state.h"

sim *sim_new(sim_machine machine)
{
    sim *job = FR_NEW(sim, 1);
    *job = (sim){.machine = machine, .ranks = FR_NEW(sim_rank, (size_t)machine.ranks)};
    return job;
}

/* The nth use of (a, b, kind) by one side is the same event as the nth by every other. */
static uint32_t next_event(sim *job, int a, int b, int kind, int side)
{
    int key[] = {a, b, kind, side};
    uint32_t counter = fr_index_add(&job->counters, key, sizeof key);
    FR_EXTEND(job->counts, (size_t)counter + 1);
    key[3] = (int)job->counts.at[counter]++;
    uint32_t event = fr_index_add(&job->events, key, sizeof key);
    if (event == job->messages.count) {
        FR_PUSH(job->messages, (sim_message){-1, -1, 0});
        FR_PUSH(job->meetings, (sim_meeting){0, 0, -1});
    }
    return event;
}

static bool is_send(const sim_step *step)
{
    return step->kind == SIM_SEND || step->kind == SIM_ISEND;
}

static bool is_transfer(const sim_step *step)
{
    return step->kind >= SIM_SEND && step->kind <= SIM_IRECV;
}

static void add_step(sim *job, int rank, sim_step step)
{
    if (is_transfer(&step) && (step.peer < 0 || step.peer >= job->machine.ranks))
        return;
    step.count = step.count ? step.count : job->machine.ranks;
    if (is_transfer(&step))
        step.event = is_send(&step) ? next_event(job, rank, step.peer, 0, 0)
                                    : next_event(job, step.peer, rank, 0, 1);
    else if (step.kind == SIM_COLLECTIVE)
        step.event = next_event(job, step.first, step.count, 1, rank);
    FR_PUSH(job->ranks[rank].steps, step);
}

void sim_add(sim *job, int rank, sim_step step)
{
    for (int each = 0; each < job->machine.ranks && rank == SIM_EVERYONE; each++)
        add_step(job, each, step);
    if (rank != SIM_EVERYONE)
        add_step(job, rank, step);
}

static void enter(sim *job, int rank, const sim_step *step, int64_t now_ns)
{
    if (is_send(step)) {
        job->messages.at[step->event].send_ns = now_ns;
        job->messages.at[step->event].bytes = step->bytes;
    } else if (is_transfer(step)) {
        job->messages.at[step->event].post_ns = now_ns;
    } else if (step->kind == SIM_COLLECTIVE) {
        sim_meeting *meeting = &job->meetings.at[step->event];
        *meeting = (sim_meeting){meeting->arrived + 1, fr_max(meeting->latest_ns, now_ns),
                                 rank == step->peer ? now_ns : meeting->root_ns};
    }
}

/* Raises *ready_ns to the start of the transfer, and *own_ns to its length. Returns false if the
 * other side has not got there yet. */
static bool await_transfer(const sim *job, const sim_step *step, int64_t *ready_ns, int64_t *own_ns)
{
    const sim_message *message = &job->messages.at[step->event];
    bool large = message->bytes > SIM_EAGER_BYTES;
    if (is_send(step) && !large)
        return true;
    *ready_ns = fr_max(*ready_ns, fr_max(message->send_ns, message->post_ns));
    *own_ns = fr_max(*own_ns, job->machine.latency_ns +
                                  (int64_t)message->bytes * job->machine.ns_per_kb / 1000);
    return message->send_ns >= 0 && message->post_ns >= 0;
}

static bool await_meeting(const sim *job, int rank, const sim_step *step, int64_t *ready_ns)
{
    const sim_meeting *meeting = &job->meetings.at[step->event];
    *ready_ns += step->ns;
    if (step->ns || (step->pattern == FR_PATTERN_ALL_TO_ONE && rank != step->peer))
        return true;
    bool from_root = step->pattern == FR_PATTERN_ONE_TO_ALL;
    *ready_ns = fr_max(*ready_ns, from_root ? meeting->root_ns : meeting->latest_ns);
    return from_root ? meeting->root_ns >= 0 : meeting->arrived == step->count;
}

static bool take_step(sim *job, int rank)
{
    sim_rank *self = &job->ranks[rank];
    size_t at = self->ends_ns.count;
    if (at == self->steps.count)
        return false;
    const sim_step *step = &self->steps.at[at];
    int64_t ready_ns = at ? FR_LAST(self->ends_ns) : 0, own_ns = 0;
    if (!self->entered)
        enter(job, rank, step, ready_ns);
    self->entered = true;
    bool done = true;
    if (step->kind == SIM_SEND || step->kind == SIM_RECV)
        done = await_transfer(job, step, &ready_ns, &own_ns);
    for (const sim_step *open = &self->steps.at[self->open_from];
         step->kind == SIM_WAITALL && open < step; open++)
        if (open->kind == SIM_ISEND || open->kind == SIM_IRECV)
            done &= await_transfer(job, open, &ready_ns, &own_ns);
    if (step->kind == SIM_COLLECTIVE) {
        done = await_meeting(job, rank, step, &ready_ns);
        own_ns = step->pattern == FR_PATTERN_MANAGEMENT ? 0 : job->machine.latency_ns;
    }
    if (!done)
        return false;
    FR_PUSH(self->ends_ns, ready_ns + (step->kind <= SIM_PREEMPTED || step->kind == SIM_FILE
                                           ? step->ns
                                           : own_ns + job->machine.call_ns));
    self->open_from = step->kind == SIM_WAITALL ? at : self->open_from;
    self->entered = false;
    return true;
}

int64_t sim_run(sim *job)
{
    for (int rank = 0; rank < job->machine.ranks; rank++)
        COLLECTIVE(job, rank, FR_PATTERN_MANAGEMENT, FR_PEER_NONE);
    for (int idle_passes = 0; idle_passes < 2; idle_passes++)
        for (int rank = 0; rank < job->machine.ranks; rank++)
            while (take_step(job, rank))
                idle_passes = -1;
    int64_t end_ns = 0;
    for (int rank = 0; rank < job->machine.ranks; rank++)
        if (job->ranks[rank].ends_ns.count)
            end_ns = fr_max(end_ns, FR_LAST(job->ranks[rank].ends_ns));
    return end_ns;
}

void sim_free(sim *job)
{
    for (int rank = 0; rank < job->machine.ranks; rank++) {
        free(job->ranks[rank].steps.at);
        free(job->ranks[rank].ends_ns.at);
    }
    fr_index_free(&job->counters);
    fr_index_free(&job->events);
    free(job->ranks);
    free(job->counts.at);
    free(job->messages.at);
    free(job->meetings.at);
    free(job);
}
