/* Creates tasks: those that the ranks submit together, and those that one rank spawns. */
#include <string.h>

#include "tasks/runtime/account.h"
#include "tasks/runtime/net.h"

enum { SUBMITS_BETWEEN_LOOKS = 64 };

static fr_runtime_job *new_job(fr_worker *worker, int claims, size_t argument_size)
{
    unsigned class = fr_pool_class(sizeof(fr_runtime_job) + (size_t)claims * sizeof(fr_data_claim) +
                                   argument_size);
    fr_runtime_job *job = fr_pool_take(&worker->runtime->pool, worker->free_lists, class);
    *job = (fr_runtime_job){.pending = (uint32_t)claims + 1,
                            .claim_count = (uint32_t)claims,
                            .argument_size = (uint32_t)argument_size,
                            .class = (uint8_t) class};
    FR_BUMP(worker->created);
    return job;
}

fr_runtime_job *fr_new_proxy(fr_worker *worker, const forerun_access *access, int rank,
                             uint64_t ticket)
{
    fr_runtime_job *job = new_job(worker, 1, 0);
    job->kind = FR_PROXY;
    job->peer = rank;
    job->id = ticket;
    job->pending = 1;
    job->claims[0] = (fr_data_claim){.job = job, .data = access->data, .mode = access->mode};
    return job;
}

static void admit_proxies(fr_worker *worker, const forerun_spec *spec, int rank, uint64_t id)
{
    forerun_runtime *runtime = worker->runtime;
    fr_take_lock(&runtime->order_lock);
    for (int i = 0; i < spec->access_count; i++) {
        const forerun_access *access = &spec->accesses[i];
        if (access->data->owner != runtime->rank)
            continue;
        fr_runtime_job *proxy =
            fr_new_proxy(worker, access, rank,
                         id ? id + 1 + (uint64_t)i : fr_next_ticket(runtime, runtime->rank, rank));
        if (fr_claim_queue(proxy->claims, access->turn))
            fr_make_ready(worker, proxy);
    }
    fr_unlock(&runtime->order_lock);
}

static inline fr_runtime_job *describe(fr_worker *worker, const forerun_spec *spec, uint64_t id)
{
    fr_runtime_job *job = new_job(worker, spec->access_count, spec->argument_size);
    job->kind = spec->kind;
    job->priority = spec->priority;
    job->team = (uint16_t)fr_clamp(spec->team, 1, worker->runtime->worker_count);
    job->is_movable = spec->movable && spec->access_count <= FR_MAX_SENT_ACCESSES;
    job->id = id ? id : fr_new_id(worker, spec->access_count);
    if (!id)
        fr_note_add(worker, FR_NOTE_CREATE, job->id, 0);
    if (spec->argument_size)
        memcpy(fr_argument_of(job), spec->argument, spec->argument_size);
    return job;
}

void fr_admit(fr_worker *worker, const forerun_spec *spec, int rank, uint64_t id)
{
    forerun_runtime *runtime = worker->runtime;
    if (rank != runtime->rank) {
        admit_proxies(worker, spec, rank, id);
        return;
    }
    fr_runtime_job *job = describe(worker, spec, id);
    uint32_t granted = 1;
    if (spec->access_count)
        fr_take_lock(&runtime->order_lock);
    for (int i = 0; i < spec->access_count; i++) {
        const forerun_access *access = &spec->accesses[i];
        int owner = access->data->owner;
        fr_data_claim *claim = &job->claims[i];
        *claim = (fr_data_claim){
            .job = job, .data = access->data, .mode = access->mode, .is_remote = owner != rank};
        job->has_remote |= claim->is_remote;
        granted += claim->is_remote ? fr_remote_expect(worker, claim,
                                                       id ? id + 1 + (uint64_t)i
                                                          : fr_next_ticket(runtime, owner, rank))
                                    : fr_claim_queue(claim, access->turn);
    }
    if (spec->access_count)
        fr_unlock(&runtime->order_lock);
    fr_grant(worker, job, granted);
}

typedef struct {
    int rank;
    bool is_local; /* no other rank is concerned */
    bool is_ordered; /* by its creation */
} placement;

static int refuse(forerun_runtime *runtime, const forerun_spec *spec, const char *fault)
{
    return fr_run_fail(runtime, "a task of the kind %.200s %s", runtime->kinds.at[spec->kind].name,
                       fault);
}

static inline int place(forerun_runtime *runtime, const forerun_spec *spec, placement *where)
{
    if (spec->kind < 0 || (size_t)spec->kind >= runtime->kinds.count)
        return fr_run_fail(runtime, "there is no kind of task %d; use what forerun_define returns",
                           spec->kind);
    if (spec->argument_size > FORERUN_MAX_ARGUMENT || (spec->argument_size && !spec->argument))
        return refuse(runtime, spec, "has no argument, or one above 32,768 bytes; declare a datum");
    if (spec->access_count < 0 || spec->access_count > FORERUN_MAX_ACCESSES ||
        (spec->access_count && !spec->accesses))
        return refuse(runtime, spec, "needs a list of 0 to 65,536 accesses");
    if (spec->place < 0 || spec->place > runtime->ranks)
        return refuse(runtime, spec, "is placed on a rank that does not exist");
    int writer = -1;
    *where = (placement){.is_local = true};
    for (int i = spec->access_count; i-- > 0;) {
        const forerun_access *access = &spec->accesses[i];
        if (!access->data || ((access->mode < FORERUN_READ || access->mode > FORERUN_UPDATE) &&
                              access->mode != FORERUN_CONSUME))
            return refuse(runtime, spec, "has an access that lacks its datum or its mode");
        __builtin_prefetch(access->data, 1);
        writer = access->mode & FORERUN_WRITE ? access->data->owner : writer;
        where->is_local &= access->data->owner == runtime->rank;
        where->is_ordered |= !access->turn;
    }
    where->rank = spec->place          ? spec->place - 1
                  : writer >= 0        ? writer
                  : spec->access_count ? spec->accesses[0].data->owner
                                       : runtime->rank;
    where->is_local &= where->rank == runtime->rank;
    return 0;
}

static inline void enter(fr_worker *worker, const void *code)
{
    fr_suffer_noise(worker, true);
    fr_switch(worker, FR_PHASE_CREATION);
    if (worker->is_recorded)
        fr_stretch_begin(worker, FR_STRETCH_CREATE, code);
}

static inline void leave(fr_worker *worker)
{
    if (worker->is_recorded)
        fr_stretch_end(worker);
    fr_switch(worker, FR_PHASE_EXECUTION);
}

int forerun_submit(forerun_task *program, const forerun_spec *spec)
{
    fr_worker *worker = program->worker;
    forerun_runtime *runtime = worker->runtime;
    placement where = {0};
    if (program->job)
        return fr_run_fail(runtime, "the task %.200s calls forerun_submit; tasks use forerun_spawn",
                           runtime->kinds.at[program->job->kind].name);
    if (fr_has_failed(runtime))
        return -1;
    enter(worker, __builtin_return_address(0));
    if (place(runtime, spec, &where) == 0) {
        if (!where.is_local)
            fr_net_lock(runtime->net);
        fr_admit(worker, spec, where.rank, FR_SUBMITTED);
        if (!where.is_local)
            fr_net_unlock(runtime->net);
    }
    bool looks = ++program->submitted % SUBMITS_BETWEEN_LOOKS == 0;
    if (looks && runtime->net)
        fr_net_poll(worker, 0);
    leave(worker);
    if (looks)
        fr_throttle(program, __builtin_return_address(0));
    return -fr_has_failed(runtime);
}

static void dispatch(fr_worker *worker, const forerun_spec *spec, placement where, uint64_t id)
{
    forerun_runtime *runtime = worker->runtime;
    if (where.is_local && !(where.is_ordered && runtime->net && fr_awaits_order(runtime->net)))
        fr_admit(worker, spec, where.rank, id);
    else if (spec->access_count > FR_MAX_SENT_ACCESSES)
        refuse(runtime, spec, "is spawned across ranks with more than 768 accesses; merge data");
    else
        fr_courier_send(worker, spec, where.rank, id, where.is_ordered);
}

typedef struct {
    forerun_spec spec;
    placement where;
    uint64_t id;
    size_t size; /* with the accesses and the argument, which follow */
} deferred_task;

/* Tasks with data share one list, which keeps the order of their creation. */
static void defer(fr_worker *worker, const forerun_spec *spec, placement where, uint64_t id)
{
    forerun_runtime *runtime = worker->runtime;
    fr_buffer *list = spec->access_count ? &runtime->deferred : &worker->deferred;
    if (spec->access_count)
        fr_take_lock(&runtime->order_lock);
    size_t access_bytes = (size_t)spec->access_count * sizeof(forerun_access),
           size = sizeof(deferred_task) + access_bytes + (spec->argument_size + 7) / 8 * 8;
    FR_RESERVE(*list, list->count + size);
    deferred_task *task = (deferred_task *)(list->at + list->count);
    *task = (deferred_task){*spec, where, id, size};
    if (access_bytes)
        memcpy(task + 1, spec->accesses, access_bytes);
    if (spec->argument_size)
        memcpy((char *)(task + 1) + access_bytes, spec->argument, spec->argument_size);
    list->count += size;
    if (spec->access_count)
        fr_unlock(&runtime->order_lock);
}

void fr_spawn_deferred(fr_worker *worker, const fr_buffer *deferred)
{
    for (size_t at = 0; at < deferred->count;) {
        deferred_task *task = (deferred_task *)(deferred->at + at);
        task->spec.accesses = (const forerun_access *)(task + 1);
        task->spec.argument = task->spec.accesses + task->spec.access_count;
        dispatch(worker, &task->spec, task->where, task->id);
        at += task->size;
    }
}

int forerun_spawn(forerun_task *task, const forerun_spec *spec)
{
    fr_worker *worker = task->worker;
    forerun_runtime *runtime = worker->runtime;
    placement where = {0};
    if (fr_has_failed(runtime))
        return -1;
    enter(worker, __builtin_return_address(0));
    if (place(runtime, spec, &where) == 0) {
        uint64_t id = fr_new_id(worker, spec->access_count);
        fr_note_add(worker, FR_NOTE_CREATE, id, 0);
        if (runtime->model == FR_MODEL_BULK && task->job)
            defer(worker, spec, where, id);
        else
            dispatch(worker, spec, where, id);
    }
    leave(worker);
    return -fr_has_failed(runtime);
}
