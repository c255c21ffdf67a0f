/* The calls of threads and devices, with the records of teams, tasks, locks and thread starts.
 *
 * A recorded call is a stretch in the runtime. Score-P's regions are what lies between two such
 * stretches: the body of a parallel region, or of a task. Both are written. */
#include "trace/export/otf2/writer.h"

typedef enum { BEFORE, AT_START, AT_END, AFTER } moment;

typedef struct {
    fr_otf2_writer *out;
    fr_otf2_thread_ref *thread;
    const fr_event *event;
    const fr_otf2_site *site;
} call;

/* The position + 1 of the innermost nest of that kind, or 0. A `number` of FR_NONE is any. */
static size_t find_nest(const fr_otf2_thread_ref *thread, fr_otf2_nest_kind kind, uint32_t number)
{
    size_t at = thread->nests.count;
    for (; at; at--) {
        const fr_otf2_nest *nest = &thread->nests.at[at - 1];
        if (nest->kind == kind &&
            (number == FR_NONE ||
             number == (kind == FR_OTF2_IN_TEAM ? nest->team : nest->generation)))
            break;
    }
    return at;
}

/* FR_NONE if the location is no member. */
static uint32_t rank_in_team(const fr_otf2_writer *out, uint32_t team, uint32_t location)
{
    const fr_otf2_comm *comm = fr_index_key(&out->comms, team);
    const uint32_t *group = fr_index_key(&out->thread_groups, comm->group);
    for (uint32_t i = 0; i < group[0]; i++)
        if (group[i + 1] == location)
            return i;
    return FR_NONE;
}

static void end_nest(fr_otf2_writer *out, fr_otf2_thread_ref *thread, size_t position)
{
    fr_otf2_nest nest = thread->nests.at[position];
    fr_otf2_leave(out, thread, position);
    if (nest.kind == FR_OTF2_IN_TEAM)
        FR_OTF2_PUT(out, thread, ThreadTeamEnd, nest.team);
    if (nest.has_forked)
        FR_OTF2_PUT(out, thread, ThreadJoin, OTF2_PARADIGM_OPENMP);
    if (nest.kind != FR_OTF2_IN_TASK)
        return;
    FR_OTF2_PUT(out, thread, ThreadTaskComplete, nest.team, nest.creator, nest.generation);
    for (size_t i = thread->nests.count; i--;) {
        const fr_otf2_nest *outer = &thread->nests.at[i];
        if (outer->kind != FR_OTF2_IN_REGION) {
            FR_OTF2_PUT(out, thread, ThreadTaskSwitch, outer->team, outer->creator,
                        outer->generation);
            return;
        }
    }
}

void fr_otf2_unwind(fr_otf2_writer *out, fr_otf2_thread_ref *thread, size_t position)
{
    while (thread->nests.count > position)
        end_nest(out, thread, thread->nests.count - 1);
}

void fr_otf2_end_spent_teams(fr_otf2_writer *out, fr_otf2_thread_ref *thread)
{
    while (thread->nests.count && FR_LAST(thread->nests).is_over)
        end_nest(out, thread, thread->nests.count - 1);
}

/* The program's own regions stay open until it ends them. In a trace, one of them is the parallel
 * region itself. */
static void end_team(const call *in, uint32_t team)
{
    size_t position = find_nest(in->thread, FR_OTF2_IN_TEAM, team);
    if (position && in->out->source->has.team_regions) {
        in->thread->nests.at[position - 1].is_over = true;
        fr_otf2_end_spent_teams(in->out, in->thread);
        return;
    }
    for (size_t i = in->thread->nests.count; position && i >= position; i--)
        if (in->thread->nests.at[i - 1].kind != FR_OTF2_IN_REGION)
            end_nest(in->out, in->thread, i - 1);
}

static void write_team(const call *in, const fr_op *op, const fr_otf2_pairing *team, moment when)
{
    fr_otf2_writer *out = in->out;
    if (when == BEFORE && op->kind == FR_OP_SIGNAL)
        FR_OTF2_PUT(out, in->thread, ThreadFork, OTF2_PARADIGM_OPENMP, team->other);
    if (when != AFTER)
        return;
    if (op->kind == FR_OP_GATHER) {
        end_team(in, team->number);
        return;
    }
    in->thread->now_ns = in->event->end_ns;
    fr_otf2_location_ref *location = &out->locations.at[in->thread->location];
    location->paradigm = OTF2_PARADIGM_OPENMP;
    FR_OTF2_PUT(out, in->thread, ThreadTeamBegin, team->number);
    fr_otf2_enter(out, in->thread,
                  (fr_otf2_nest){FR_OTF2_IN_TEAM,
                                 fr_otf2_body_region(out, team->site, OTF2_REGION_ROLE_PARALLEL),
                                 team->number,
                                 rank_in_team(out, team->number, in->thread->location), 0,
                                 op->kind == FR_OP_SIGNAL, false});
}

/* A task belongs to a team, so one outside all parallel regions has no records. */
static void write_task(const call *in, const fr_op *op, const fr_otf2_pairing *task, moment when)
{
    fr_otf2_writer *out = in->out;
    fr_otf2_thread_ref *thread = in->thread;
    if (op->detail == FR_SYNC_TASK_DONE) {
        size_t running = when == BEFORE ? find_nest(thread, FR_OTF2_IN_TASK, task->number) : 0;
        if (running)
            end_nest(out, thread, running - 1);
        return;
    }
    size_t position = find_nest(thread, FR_OTF2_IN_TEAM, FR_NONE);
    if (!position || when != (op->kind == FR_OP_SIGNAL ? AT_START : AFTER))
        return;
    uint32_t team = thread->nests.at[position - 1].team,
             creator = rank_in_team(out, team, out->first_location + task->other);
    if (creator == FR_NONE)
        return;
    if (op->kind == FR_OP_SIGNAL || task->is_unborn)
        FR_OTF2_PUT(out, thread, ThreadTaskCreate, team, creator, task->number);
    if (op->kind == FR_OP_SIGNAL)
        return;
    FR_OTF2_PUT(out, thread, ThreadTaskSwitch, team, creator, task->number);
    if (!find_nest(thread, FR_OTF2_IN_TASK, task->number))
        fr_otf2_enter(out, thread,
                      (fr_otf2_nest){FR_OTF2_IN_TASK,
                                     fr_otf2_body_region(out, task->site, OTF2_REGION_ROLE_TASK),
                                     team, creator, task->number, false, false});
}

static void write_op(const call *in, const fr_op *op, const fr_otf2_pairing *pair, moment when)
{
    fr_otf2_writer *out = in->out;
    fr_otf2_thread_ref *thread = in->thread;
    bool signals = op->kind == FR_OP_SIGNAL;
    if (op->detail >= FR_SYNC_NOTE)
        return;
    if (op->detail == FR_SYNC_TEAM) {
        write_team(in, op, pair, when);
    } else if (op->detail == FR_SYNC_TASK || op->detail == FR_SYNC_TASK_DONE) {
        write_task(in, op, pair, when);
    } else if (op->detail == FR_SYNC_THREAD && !signals) {
        if (when != BEFORE || thread->sequence)
            return;
        thread->sequence = pair->number;
        out->locations.at[thread->location].paradigm = OTF2_PARADIGM_PTHREAD;
        FR_OTF2_PUT(out, thread, ThreadBegin, out->contingent, pair->number);
    } else if (when != (signals ? AT_START : AT_END)) {
        return;
    } else if (op->detail == FR_SYNC_THREAD) {
        FR_OTF2_PUT(out, thread, ThreadCreate, out->contingent, pair->number);
    } else if (op->detail == FR_SYNC_EXIT) {
        FR_OTF2_PUT(out, thread, ThreadWait, out->contingent, pair->number);
    } else if (signals) {
        FR_OTF2_PUT(out, thread, ThreadReleaseLock, in->site->paradigm, pair->other, pair->number);
    } else {
        FR_OTF2_PUT(out, thread, ThreadAcquireLock, in->site->paradigm, pair->other, pair->number);
    }
}

/* Returns when the call's region ends: a worker that waits for the next team is in none. */
static int64_t write_ops(const call *in, moment when)
{
    int64_t end_ns = in->event->end_ns;
    size_t next = in->out->next_pairing;
    for (const fr_op *op = in->event->ops; op < in->event->ops + in->event->op_count; op++) {
        if (op->kind < FR_OP_SIGNAL || next >= in->out->pairings.count)
            continue;
        const fr_otf2_pairing *pair = &in->out->pairings.at[next++];
        if (pair->number == FR_NONE)
            continue;
        write_op(in, op, pair, when);
        if (op->kind == FR_OP_GATHER && !in->out->source->has.team_regions)
            end_ns = fr_clamp(pair->join_ns, in->event->begin_ns, end_ns);
        /* Readers take the time from the fork to the team's beginning for the fork's own. */
        if (op->kind == FR_OP_SIGNAL && op->detail == FR_SYNC_TEAM &&
            !in->out->source->has.team_regions)
            end_ns = in->event->begin_ns;
    }
    if (when == AFTER)
        in->out->next_pairing = next;
    return end_ns;
}

/* OTF2 has no record for the launch of a kernel, so an attribute ties the two together. */
static void add_device_attributes(const call *in)
{
    fr_otf2_thread_ref *thread = in->thread;
    uint64_t work = 0;
    for (const fr_op *op = in->event->ops; op < in->event->ops + in->event->op_count; op++) {
        uint32_t number = fr_submission_number(&in->out->submissions, in->out->process, op);
        if (op->kind == FR_OP_SIGNAL && number)
            work = number;
        if (op->kind == FR_OP_AWAIT && op->detail == FR_SYNC_SUBMIT) {
            thread->work = number;
            thread->work_bytes = op->bytes;
        }
    }
    if (in->site->class == FR_CLASS_STREAM)
        return;
    if (in->site->class > FR_CLASS_STREAM) {
        if (thread->work_bytes)
            fr_otf2_add_number(in->out, FR_OTF2_BYTES, thread->work_bytes);
        work = thread->work;
        thread->work = thread->work_bytes = 0;
    }
    if (work)
        fr_otf2_add_number(in->out, FR_OTF2_CORRELATION, work);
}

void fr_otf2_write_thread_call(fr_otf2_writer *out, fr_otf2_thread_ref *thread,
                               const fr_event *event, const fr_otf2_site *site)
{
    call in = {out, thread, event, site};
    int64_t end_ns = write_ops(&in, BEFORE);
    add_device_attributes(&in);
    if (event->kind == FR_EVENT_PENDING && end_ns == event->end_ns && site->region != FR_NONE)
        fr_otf2_add_number(out, FR_OTF2_UNFINISHED, 1);
    if (site->region != FR_NONE)
        fr_otf2_enter_call(out, thread, site, event->count);
    write_ops(&in, AT_START);
    thread->now_ns = end_ns;
    write_ops(&in, AT_END);
    if (site->region != FR_NONE)
        FR_OTF2_PUT(out, thread, Leave, site->region);
    write_ops(&in, AFTER);
}
