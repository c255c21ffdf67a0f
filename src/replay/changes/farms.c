#include "replay/changes/farms.h"

#include <math.h>

#include "base/containers/heap.h"
#include "format/names.h"

/* With fewer tasks for each worker, there is nothing to deal out. */
enum { LEAST_TASKS_A_WORKER = 2 };
/* In a farm, this share of the tasks beyond each worker's first go to the one that has just asked.
 * A root that gathers from any source and then starts a new round answers nobody at once. */
#define ON_REQUEST 0.8

/* A message between a master and a worker, as the worker sees it. */
typedef struct {
    uint32_t master; /* a location */
    uint32_t event, masters_event;
    uint32_t waits; /* where the worker awaits a task, or completes the send of a result */
    bool is_task;
} contact;

FR_ORDERING(by_worker, contact, FR_UP(master), FR_UP(event), FR_UP(is_task))
FR_ORDERING(by_handing, fr_farm_task, FR_UP(handed))

/* The locations that take messages in the order of their arrival; NULL if there are none. */
static bool *find_masters(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    FR_AUTO bool *takes_any = FR_NEW(bool, source->sites.count);
    for (uint32_t site = 0; site < source->sites.count; site++)
        takes_any[site] = fr_name_fits(fr_name(source, fr_site_at(source, site)->callee),
                                       "MPI_{Wait,Test}{any,some}");
    FR_AUTO uint32_t *counts = FR_NEW(uint32_t, fr_location_count(trace));
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        const fr_pool *pool =
            message.received == FR_NONE ? NULL : fr_pool_of(trace, message.received);
        if (pool &&
            (message.flags & FR_WILDCARD || message.probe != FR_NONE || takes_any[pool->site]))
            counts[pool->location]++;
    }
    bool *is_master = NULL;
    for (size_t i = 0; i < fr_location_count(trace); i++) {
        if (counts[i] < 2 * LEAST_TASKS_A_WORKER)
            continue;
        is_master = is_master ? is_master : FR_NEW(bool, fr_location_count(trace));
        is_master[i] = true;
    }
    return is_master;
}

/* A task needs nobody but its worker, and is all recorded. */
static bool is_self_contained(const fr_trace *trace, const fr_farm_task *task)
{
    for (uint32_t event = task->received + 1; event <= task->returned; event++) {
        const fr_pool *pool = fr_pool_of(trace, event);
        if (pool->hole || pool->site <= FR_SITE_END ||
            (event < task->returned && fr_is_mpi_class(pool->class) &&
             pool->class != FR_CLASS_LOCAL && fr_waited_ns(trace, event)))
            return false;
    }
    return true;
}

/* Numbers the workers, and keeps the farm if it is one. Leaves `farm` empty. */
static void finish_farm(const fr_trace *trace, fr_farm *farm, fr_farms *farms)
{
    FR_AUTO fr_map workers = {0};
    FR_AUTO fr_ids answers = {0};
    size_t on_request = 0;
    FR_EACH (task, farm->tasks)
        FR_PUSH(answers, task->answered);
    fr_ids_make_set(&answers);
    FR_AUTO uint32_t *asked = FR_NEW(uint32_t, farm->tasks.count);
    FR_EACH (task, farm->tasks) {
        task->worker = fr_map_number(&workers, fr_pool_of(trace, task->received)->location);
        size_t next = FR_FIRST_WHERE(i, 0, answers.count, answers.at[i] > task->handed);
        on_request += next && answers.at[next - 1] == asked[task->worker];
        asked[task->worker] = task->answered;
    }
    farm->workers = (uint32_t)workers.count;
    if (farm->workers > 1 && farm->tasks.count >= LEAST_TASKS_A_WORKER * (size_t)farm->workers &&
        (double)on_request >= ON_REQUEST * (double)(farm->tasks.count - farm->workers))
        FR_PUSH(*farms, *farm);
    else
        free(farm->tasks.at);
    *farm = (fr_farm){0};
}

static fr_farm find_tasks(const fr_trace *trace, const bool *is_master)
{
    FR_AUTO FR_VEC(contact) contacts = {0};
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (message.received == FR_NONE || message.from == message.to || message.flags & FR_SIGNAL)
            continue;
        uint32_t from = fr_pool_of(trace, message.send)->location,
                 to = fr_pool_of(trace, message.received)->location;
        if (is_master[from])
            FR_PUSH(contacts, (contact){from, message.received, message.send,
                                        fr_awaiting_call(&message), true});
        if (is_master[to])
            FR_PUSH(contacts,
                    (contact){to, message.send, message.received,
                              message.sent == FR_NONE ? message.send : message.sent, false});
    }
    FR_SORT(contacts, by_worker);
    fr_farm all = {0};
    uint32_t latest_task = 0;
    for (size_t i = 1; i < contacts.count; i++) {
        const contact *given = &contacts.at[i - 1], *result = &contacts.at[i];
        fr_farm_task task = {given->masters_event,
                             result->masters_event,
                             given->waits,
                             given->event,
                             result->event,
                             result->event,
                             0};
        if (given->is_task && !result->is_task && given->master == result->master &&
            task.answered > task.handed && is_self_contained(trace, &task))
            FR_PUSH(all.tasks, task);
        fr_farm_task *last = all.tasks.count ? &FR_LAST(all.tasks) : NULL;
        /* A result may take several messages, and a call that also gets the next task is that
         * one's. */
        bool gets_task =
            i + 1 < contacts.count && result[1].is_task && result[1].event <= result->waits;
        if (last && !result->is_task && last->returned >= latest_task && !gets_task &&
            fr_location_of(trace, result->waits) == fr_location_of(trace, last->returned))
            last->finished = result->waits;
        latest_task = result->is_task ? result->event + 1 : latest_task;
    }
    FR_SORT(all.tasks, by_handing);
    return all;
}

fr_farms fr_farms_find(const fr_trace *trace)
{
    fr_farms farms = {0};
    FR_AUTO bool *is_master = fr_process_count(trace) > 2 ? find_masters(trace) : NULL;
    if (!is_master)
        return farms;
    fr_farm all = find_tasks(trace, is_master), farm = {0};
    FR_EACH (task, all.tasks) {
        if (task->handed > farm.last_answer)
            finish_farm(trace, &farm, &farms);
        farm.last_answer = (uint32_t)fr_max(farm.last_answer, task->answered);
        FR_PUSH(farm.tasks, *task);
    }
    finish_farm(trace, &farm, &farms);
    free(all.tasks.at);
    return farms;
}

void fr_farms_free(fr_farms *farms)
{
    FR_EACH (farm, *farms)
        free(farm->tasks.at);
    free(farms->at);
}

typedef struct {
    int64_t ns, masters_ns;
    uint32_t position;
} work;

FR_ORDERING(by_length, work, FR_DOWN(ns), FR_UP(position))

typedef struct {
    int64_t free_ns;
    uint32_t worker;
} idle_worker;

static bool is_free_earlier(const void *a, const void *b, const void *context)
{
    (void)context;
    const idle_worker *x = a, *y = b;
    return x->free_ns != y->free_ns ? x->free_ns < y->free_ns : x->worker < y->worker;
}

/* A task's file calls are part of it. */
static int64_t time_of(const fr_trace *trace, fr_dealing how, uint32_t event, bool with_call)
{
    return fr_max(how.burst_ns(how.context, event), 0) +
           (with_call && fr_is_file_class(fr_pool_of(trace, event)->class) ? fr_own_ns(trace, event)
                                                                           : 0);
}

static int64_t sum_work(const fr_trace *trace, fr_dealing how, uint32_t after, uint32_t last)
{
    int64_t ns = 0;
    for (uint32_t event = after + 1; event <= last; event++)
        ns += time_of(trace, how, event, true);
    return ns;
}

static void scale_work(const fr_trace *trace, fr_dealing how, uint32_t after, uint32_t last,
                       double factor, fr_edits *edits)
{
    for (uint32_t event = after + 1; event <= last; event++) {
        int64_t burst_ns = time_of(trace, how, event, false),
                call_ns = time_of(trace, how, event, true) - burst_ns;
        fr_edits_add(edits,
                     (fr_edit){FR_EDIT_BURST, event, llround((factor - 1) * (double)burst_ns)});
        if (call_ns)
            fr_edits_add(edits,
                         (fr_edit){FR_EDIT_OWN, event, llround((factor - 1) * (double)call_ns)});
    }
}

/* Each worker keeps its recorded tasks, stretched so that it ends at its new time. It waits only
 * for the farm to begin, and the master only collects the results. */
static void add_edits(const fr_trace *trace, const fr_farm *farm, fr_dealing how,
                      const idle_worker *workers, fr_edits *edits)
{
    FR_AUTO double *recorded_ns = FR_NEW(double, farm->workers),
                   *dealt_ns = FR_NEW(double, farm->workers);
    for (const idle_worker *each = workers; each < workers + farm->workers; each++)
        dealt_ns[each->worker] = (double)each->free_ns;
    FR_EACH (task, farm->tasks)
        recorded_ns[task->worker] += (double)sum_work(trace, how, task->received, task->returned);
    uint32_t begin = farm->tasks.at->handed;
    FR_EACH (task, farm->tasks) {
        scale_work(trace, how, task->received, task->returned,
                   dealt_ns[task->worker] / fmax(recorded_ns[task->worker], 1), edits);
        for (uint32_t d = fr_first_dependency(trace, task->awaited);
             d < fr_first_dependency(trace, task->finished + 1); d++)
            if (fr_message_of(fr_dependency_at(trace, d)) != FR_NONE)
                fr_edits_add(edits, (fr_edit){FR_EDIT_SOURCE, d, begin});
    }
    scale_work(trace, how, begin,
               how.workers_prepare || how.longest_first ? farm->last_answer
                                                        : FR_LAST(farm->tasks).handed,
               0, edits);
}

/* List scheduling, in which the master serves one worker at a time. */
int64_t fr_farm_deal(const fr_trace *trace, const fr_farm *farm, fr_dealing how, fr_edits *edits)
{
    FR_AUTO FR_VEC(work) tasks = {0};
    FR_EACH (task, farm->tasks)
        FR_PUSH(tasks, (work){sum_work(trace, how, task->received, task->returned),
                              tasks.count ? sum_work(trace, how, task[-1].handed, task->handed) : 0,
                              (uint32_t)tasks.count});
    if (how.longest_first)
        FR_SORT(tasks, by_length);
    FR_AUTO idle_worker *workers = FR_NEW(idle_worker, farm->workers);
    for (uint32_t i = 0; i < farm->workers; i++)
        workers[i].worker = i;
    fr_heap heap = {workers, sizeof *workers, is_free_earlier, NULL, NULL};
    int64_t master_ns = 0, end_ns = 0;
    FR_EACH (task, tasks) {
        idle_worker next = workers[0];
        master_ns = fr_max(master_ns, next.free_ns) + task->masters_ns;
        next.free_ns =
            (how.workers_prepare ? next.free_ns + task->masters_ns : master_ns) + task->ns;
        end_ns = fr_max(end_ns, next.free_ns);
        fr_heap_sink(heap, farm->workers, 0, &next);
    }
    if (edits)
        add_edits(trace, farm, how, workers, edits);
    return end_ns;
}

static int64_t changed_burst_ns(const void *graph, uint32_t event)
{
    return ((const fr_graph *)graph)->burst_ns[event];
}

static int64_t recorded_burst_ns(const void *trace, uint32_t event)
{
    return fr_burst_ns(trace, event);
}

void fr_deal_anew(fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    FR_SCOPED(fr_farms) farms = fr_farms_find(trace);
    FR_SCOPED(fr_edits) edits = {0};
    fr_dealing changed = {changed_burst_ns, graph, false, false},
               recorded = {recorded_burst_ns, trace, false, false};
    FR_EACH (farm, farms)
        if (fr_farm_deal(trace, farm, changed, NULL) != fr_farm_deal(trace, farm, recorded, NULL))
            fr_farm_deal(trace, farm, changed, &edits);
    fr_graph_apply(graph, &edits);
}
