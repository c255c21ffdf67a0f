/* Builds the graph of tasks from the runtime's notes. A note on an access names the version of the
 * datum, so that edges are found without regard to ranks or clocks. */
#include "trace/dataflow.h"

#include "base/containers/hash.h"
#include "trace/build/links.h"
#include "trace/build/passes.h"

/* A task while it is read. Its notes on accesses are chained through `later`. */
typedef struct {
    fr_flow_task task;
    uint64_t id;
    int64_t ns;
    uint32_t first_access, last_access; /* positions among the notes + 1, or 0 */
} draft;

typedef struct {
    uint32_t worker, draft, member; /* that are open, + 1 */
    uint64_t running;
} thread_state;

typedef struct {
    uint64_t task, number; /* the task's id; of the barrier */
    uint32_t event;
} team_event;

typedef struct {
    fr_loader *loader;
    fr_trace *trace;
    fr_dataflow *flow;
    thread_state *threads;
    uint32_t *later;
    FR_VEC(draft) drafts;
    FR_VEC(team_event) creations, barriers; /* for a creation, `number` is the parent's id */
    FR_VEC(uint64_t) member_ids;
    fr_map runs, ids, writers, readers;
    FR_VEC(fr_flow_edge) reads; /* lists of readers: `bytes` is the next position + 1 */
} builder;

static void open_task(builder *in, thread_state *thread, const fr_sync_op *op)
{
    FR_PUSH(in->drafts, (draft){{op->event, FR_NONE, FR_NONE, FR_NONE, FR_NONE, thread->worker - 1,
                                 .flags = (uint32_t)(op->extra & FR_START_FLAGS),
                                 .step = op->extra >> FR_START_STEP_SHIFT},
                                op->key,
                                .ns = fr_leave_ns(in->trace, op->event)});
    thread->draft = (uint32_t)in->drafts.count;
    thread->member = 0;
}

static void open_run(builder *in, thread_state *thread, const fr_sync_op *op, uint32_t location)
{
    if (!fr_map_get(&in->runs, op->extra))
        fr_map_set(&in->runs, op->extra, ++in->flow->run_count);
    FR_PUSH(in->flow->workers, (fr_flow_worker){location, op->event, FR_NONE, (uint32_t)op->key,
                                                .run = fr_map_get(&in->runs, op->extra) - 1});
    *thread = (thread_state){.worker = (uint32_t)in->flow->workers.count};
}

static void take_note(builder *in, const fr_sync_op *op)
{
    fr_dataflow *flow = in->flow;
    uint32_t location = fr_pool_of(in->trace, op->event)->location,
             position = (uint32_t)(op - in->loader->syncs.at) + 1;
    thread_state *thread = &in->threads[location];
    draft *open = thread->draft ? &in->drafts.at[thread->draft - 1] : NULL;
    fr_flow_worker *worker = thread->worker ? &flow->workers.at[thread->worker - 1] : NULL;
    fr_note_kind kind = (fr_note_kind)(op->what - FR_SYNC_NOTE);
    if (kind == FR_NOTE_START || kind == FR_NOTE_JOIN)
        thread->running = op->key;
    if (kind == FR_NOTE_START) {
        open_task(in, thread, op);
    } else if (kind == FR_NOTE_JOIN) {
        FR_PUSH(flow->members, (fr_flow_member){FR_NONE, op->event, FR_NONE});
        FR_PUSH(in->member_ids, op->key);
        thread->draft = 0;
        thread->member = (uint32_t)flow->members.count;
    } else if (kind == FR_NOTE_END) {
        if (open && op->key == thread->running && op->event > open->task.start)
            open->task.end = open->task.last = op->event;
        if (thread->member && op->key == thread->running)
            flow->members.at[thread->member - 1].end = op->event;
        thread->draft = thread->member = 0;
    } else if (kind == FR_NOTE_CREATE) {
        FR_PUSH(in->creations, (team_event){op->key, thread->running, op->event});
    } else if (kind == FR_NOTE_BARRIER) {
        FR_PUSH(in->barriers, (team_event){op->key, op->extra, op->event});
    } else if (kind == FR_NOTE_BEGIN_RUN) {
        open_run(in, thread, op, location);
    } else if (kind == FR_NOTE_PHASE && op->key < FR_PHASE_COUNT) {
        flow->phase_ns[op->key] += (double)op->extra;
    } else if (worker && kind == FR_NOTE_END_RUN) {
        worker->end = op->event;
        *thread = (thread_state){0};
    } else if (worker && kind == FR_NOTE_POLICY) {
        worker->order = op->key < FR_ORDER_COUNT ? (fr_task_order)op->key : FR_ORDER_FIFO;
        worker->is_device = op->extra & 1;
    } else if (open && kind == FR_NOTE_PRIORITY) {
        open->task.priority = (int32_t)((int64_t)(op->key & UINT32_MAX) + INT32_MIN);
    } else if (open && kind >= FR_NOTE_READ && kind <= FR_NOTE_FETCHED) {
        *(open->first_access ? &in->later[open->last_access - 1] : &open->first_access) = position;
        open->last_access = position;
    }
}

FR_ORDERING(by_step_and_start, draft, FR_UP(task.step), FR_UP(ns), FR_UP(task.start))

static void add_edge(fr_dataflow *flow, fr_flow_task *task, uint32_t from, uint64_t bytes)
{
    if (from >= task - flow->tasks.at)
        return;
    /* A task often has two edges from one other, and then close together. */
    enum { NEARBY_EDGES = 16 };
    for (uint32_t back = 1; back <= task->edge_count && back <= NEARBY_EDGES; back++) {
        if (flow->edges.at[flow->edges.count - back].from == from) {
            flow->edges.at[flow->edges.count - back].bytes += bytes;
            return;
        }
    }
    FR_PUSH(flow->edges, (fr_flow_edge){from, bytes});
    task->edge_count++;
    flow->edge_count += !fr_is_program_piece(task);
}

static void add_access(builder *in, uint32_t number, uint32_t position)
{
    const fr_sync_op *op = &in->loader->syncs.at[position - 1],
                     *next = in->later[position - 1]
                                 ? &in->loader->syncs.at[in->later[position - 1] - 1]
                                 : op;
    fr_flow_task *task = &in->flow->tasks.at[number];
    uint64_t version = fr_hash_pair(op->key, op->extra);
    if (op->what == FR_SYNC_NOTE + FR_NOTE_FETCHED)
        return;
    add_edge(in->flow, task, fr_map_get(&in->writers, version) - 1,
             next->what == FR_SYNC_NOTE + FR_NOTE_FETCHED ? next->extra : 0);
    if (op->what == FR_SYNC_NOTE + FR_NOTE_READ) {
        FR_PUSH(in->reads, (fr_flow_edge){number, fr_map_get(&in->readers, version)});
        fr_map_set(&in->readers, version, (uint32_t)in->reads.count);
    } else if (op->what == FR_SYNC_NOTE + FR_NOTE_WRITE) {
        for (uint64_t at = fr_map_set(&in->readers, version, 0); at;
             at = in->reads.at[at - 1].bytes)
            add_edge(in->flow, task, in->reads.at[at - 1].from, 0);
        fr_map_set(&in->writers, fr_hash_pair(op->key, op->extra + 1), number + 1);
    }
}

static void add_tasks(builder *in)
{
    fr_dataflow *flow = in->flow;
    FR_SORT(in->drafts, by_step_and_start);
    FR_EACH (each, in->drafts) {
        if (each->task.end == FR_NONE)
            continue;
        uint32_t number = (uint32_t)flow->tasks.count,
                 *piece = &in->threads[fr_pool_of(in->trace, each->task.start)->location].draft;
        FR_PUSH(flow->tasks, each->task);
        FR_LAST(flow->tasks).first_edge = (uint32_t)flow->edges.count;
        fr_map_set(&in->ids, each->id, number + 1);
        for (uint32_t at = each->first_access; at; at = in->later[at - 1])
            add_access(in, number, at);
        flow->task_count += !fr_is_program_piece(&each->task);
        if (fr_is_program_piece(&each->task)) {
            add_edge(flow, &FR_LAST(flow->tasks), *piece - 1, 0);
            *piece = number + 1;
        }
    }
}

static void add_parents(builder *in)
{
    FR_EACH (made, in->creations) {
        uint32_t child = fr_map_get(&in->ids, made->task) - 1,
                 parent = fr_map_get(&in->ids, made->number) - 1;
        if (child == FR_NONE || parent >= child)
            continue;
        fr_flow_task *task = &in->flow->tasks.at[child];
        task->created = made->event;
        task->parent = parent;
        in->flow->stolen +=
            task->flags & FR_START_MOVABLE && fr_location_of(in->trace, made->event)->process !=
                                                  fr_location_of(in->trace, task->start)->process;
    }
}

FR_ORDERING(by_task, fr_flow_member, FR_UP(task))

static uint32_t later_of(const fr_trace *trace, uint32_t a, uint32_t b)
{
    return a == FR_NONE || fr_enter_ns(trace, b) > fr_enter_ns(trace, a) ? b : a;
}

static void add_members(builder *in)
{
    fr_dataflow *flow = in->flow;
    for (size_t i = 0; i < in->member_ids.count; i++)
        if (flow->members.at[i].end != FR_NONE)
            flow->members.at[i].task = fr_map_get(&in->ids, in->member_ids.at[i]) - 1;
    FR_SORT(flow->members, by_task);
    for (uint32_t i = 0; i < flow->members.count && flow->members.at[i].task != FR_NONE; i++) {
        fr_flow_task *task = &flow->tasks.at[flow->members.at[i].task];
        task->first_member = task->member_count++ ? task->first_member : i;
        task->last = later_of(in->trace, task->last, flow->members.at[i].end);
    }
}

static void link_start(builder *in, const fr_flow_task *task, uint32_t event, uint32_t step_end)
{
    const fr_dataflow *flow = in->flow;
    fr_link_events(in->loader, event, task->created, FR_WAIT_TASKS);
    fr_link_events(in->loader, event, step_end, FR_WAIT_TEAM);
    for (uint32_t e = task->first_edge; e < task->first_edge + task->edge_count; e++)
        fr_link_events(in->loader, event, flow->tasks.at[flow->edges.at[e].from].last,
                       FR_WAIT_TASKS);
}

static void link_tasks(builder *in)
{
    const fr_dataflow *flow = in->flow;
    uint32_t step_end = FR_NONE, latest = FR_NONE, *run_ends = FR_NEW(uint32_t, flow->run_count);
    FR_EACH (task, flow->tasks) {
        step_end = task > flow->tasks.at && task[-1].step != task->step ? latest : step_end;
        latest = later_of(in->trace, latest, task->last);
        if (task->worker != FR_NONE)
            run_ends[flow->workers.at[task->worker].run] = latest + 1;
        uint32_t arrival = task->start;
        link_start(in, task, task->start, step_end);
        for (uint32_t m = 0; m < task->member_count; m++)
            arrival = later_of(in->trace, arrival, flow->members.at[task->first_member + m].start);
        fr_link_events(in->loader, task->start, arrival, FR_WAIT_TEAM);
        for (uint32_t m = 0; m < task->member_count; m++) {
            link_start(in, task, flow->members.at[task->first_member + m].start, step_end);
            fr_link_events(in->loader, flow->members.at[task->first_member + m].start, arrival,
                           FR_WAIT_TEAM);
        }
    }
    FR_EACH (each, flow->workers) {
        fr_link_events(in->loader, each->end, run_ends[each->run] - 1, FR_WAIT_TASKS);
        for (uint32_t event = each->begin; each->end != FR_NONE && event < each->end; event++) {
            const fr_pool *pool = fr_pool_of(in->trace, event);
            each->has_mpi_calls |= pool->class > FR_CLASS_LOCAL && fr_is_mpi_class(pool->class);
        }
    }
    free(run_ends);
}

FR_ORDERING(by_barrier, team_event, FR_UP(task), FR_UP(number))

static void link_barriers(builder *in)
{
    FR_SORT(in->barriers, by_barrier);
    const team_event *all = in->barriers.at;
    for (size_t first = 0, end; first < in->barriers.count; first = end) {
        uint32_t last = FR_NONE;
        for (end = first; end < in->barriers.count && by_barrier(all + first, all + end) == 0;
             end++)
            last = later_of(in->trace, last, all[end].event);
        for (size_t i = first; i < end; i++)
            fr_link_events(in->loader, all[i].event, last, FR_WAIT_TEAM);
    }
}

void fr_build_dataflow(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    size_t others = 0;
    FR_EACH (each, loader->syncs)
        others += each->what < FR_SYNC_NOTE;
    if (others == loader->syncs.count)
        return;
    builder in = {loader, trace, trace->dataflow = FR_NEW(fr_dataflow, 1),
                  FR_NEW(thread_state, trace->locations.count),
                  .later = FR_NEW(uint32_t, loader->syncs.count)};
    FR_EACH (op, loader->syncs)
        if (op->what >= FR_SYNC_NOTE)
            take_note(&in, op);
    memset(in.threads, 0, trace->locations.count * sizeof *in.threads);
    add_tasks(&in);
    add_parents(&in);
    add_members(&in);
    link_tasks(&in);
    link_barriers(&in);
    others = 0;
    for (size_t i = 0; i < loader->syncs.count; i++)
        if (loader->syncs.at[i].what < FR_SYNC_NOTE)
            loader->syncs.at[others++] = loader->syncs.at[i];
    loader->syncs.count = others;
    FR_FREE(in.threads, in.later, in.drafts.at, in.creations.at, in.barriers.at, in.member_ids.at,
            in.runs.entries, in.ids.entries, in.writers.entries, in.readers.entries, in.reads.at);
}
