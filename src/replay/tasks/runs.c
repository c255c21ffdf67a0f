/* List scheduling by events: a task becomes ready, or a worker comes free. A task's end is worked
 * out when it starts. */
#include "replay/tasks/runs.h"

#include "base/containers/map.h"
#include "replay/agenda.h"
#include "replay/tasks/queues.h"

typedef struct {
    fr_noise_stream *noise; /* NULL until it has come to its run */
    int64_t free_ns;
    uint32_t last; /* the event that it entered when it came free */
    uint32_t group, ended; /* the second: tasks that end when it comes free */
    bool is_idle, is_device;
} worker_state;

/* The workers of one rank in one run. */
typedef struct {
    uint32_t first, count; /* among `by_run` */
    uint32_t ended, piece; /* the second is a piece of the program that waits for room, + 1 */
} group_state;

typedef struct {
    uint32_t pending, cause, from; /* the last two: an event; the worker that made it ready */
    int64_t ready_ns;
} task_state;

struct fr_task_runs {
    const fr_replay_setting *setting;
    const fr_trace *trace;
    const fr_dataflow *flow;
    fr_course *course;
    fr_waiters *waiters;
    fr_task_costs costs;
    fr_task_queues *queues;
    fr_map begins;
    fr_groups by_run, tasks_by_run;
    uint32_t *absent;
    fr_future *ends;
    worker_state *workers;
    FR_VEC(group_state) groups;
    task_state *tasks;
    fr_agenda agenda; /* workers, then tasks */
    const uint32_t *step_next, *run_end; /* among `tasks_by_run` */
    uint32_t unstarted, latest; /* tasks of this step; the event of the latest end */
};

bool fr_can_schedule_tasks(const fr_trace *trace)
{
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    if (!flow || fr_has_holes(trace) || fr_trace_window(trace).end_ns ||
        fr_trace_sums(trace).lost_events || fr_trace_source(trace)->damaged)
        return false;
    uint64_t events = 0;
    FR_EACH (each, flow->workers) {
        if (each->end == FR_NONE || each->has_mpi_calls || each->index >= FR_MAX_THREADS)
            return false;
        events += each->end - each->begin;
    }
    FR_EACH (task, flow->tasks) {
        if (task->worker == FR_NONE ||
            (task > flow->tasks.at && task[-1].worker != FR_NONE &&
             flow->workers.at[task[-1].worker].run > flow->workers.at[task->worker].run))
            return false;
        events -= task->end - task->start;
        for (uint32_t m = task->first_member; m < task->first_member + task->member_count; m++)
            events -= flow->members.at[m].end - flow->members.at[m].start;
    }
    /* Each event of a run must lie in a task. */
    return events == 0;
}

static int64_t *enter_of(const fr_task_runs *runs, uint32_t event)
{
    return &runs->setting->graph->enter_ns[event];
}

static int64_t work(const fr_task_runs *runs, uint32_t worker, int64_t ns, int64_t work_ns)
{
    const worker_state *own = &runs->workers[worker];
    return fr_min(own->is_device ? ns + work_ns
                                 : fr_noise_work(&runs->setting->noise, own->noise, ns, work_ns),
                  FR_MAX_TIME_NS);
}

static void satisfy(fr_task_runs *runs, uint32_t number, uint32_t event, int64_t delay_ns,
                    uint32_t worker)
{
    task_state *task = &runs->tasks[number];
    if (event != FR_NONE && *enter_of(runs, event) + delay_ns >= task->ready_ns)
        *task = (task_state){task->pending, event, worker, *enter_of(runs, event) + delay_ns};
    if (!--task->pending)
        fr_agenda_set(&runs->agenda, (uint32_t)runs->flow->workers.count + number,
                      (double)task->ready_ns);
}

static void open_step(fr_task_runs *runs)
{
    const fr_flow_task *tasks = runs->flow->tasks.at;
    for (const uint32_t *first = runs->step_next;
         runs->step_next < runs->run_end && tasks[*runs->step_next].step == tasks[*first].step;
         runs->step_next++) {
        runs->unstarted++;
        satisfy(runs, *runs->step_next, runs->latest, runs->costs.step_delay_ns[*runs->step_next],
                FR_NONE);
    }
}

/* How the scenario has changed the task's computing. A team's waits are taken to change alike. */
static double pace_of(const fr_task_runs *runs, const fr_flow_task *task)
{
    double before_ns = 0, after_ns = 0;
    for (uint32_t event = task->start + 1; task->member_count && event <= task->end; event++) {
        before_ns += (double)fr_burst_ns(runs->trace, event);
        after_ns += (double)fr_max(runs->setting->graph->burst_ns[event], 0);
    }
    return before_ns > 0 ? after_ns / before_ns : 1;
}

/* Gives the task's events their times, and returns its end. */
static int64_t play(fr_task_runs *runs, const fr_flow_task *task, uint32_t worker, int64_t ns)
{
    const fr_graph *graph = runs->setting->graph;
    double pace = pace_of(runs, task);
    for (uint32_t event = task->start + 1; event <= task->end; event++) {
        ns = work(runs, worker, ns, fr_max(graph->burst_ns[event], 0));
        fr_resolve(runs->waiters, enter_of(runs, event), ns);
        if (event == task->end)
            break;
        int64_t own_ns = fr_max(graph->own_ns[event], 0) +
                         (int64_t)(pace * (double)fr_waited_ns(runs->trace, event));
        runs->course->causes[event] = event;
        runs->course->leave_ns[event] = work(runs, worker, ns, own_ns);
        runs->course->interrupted_ns[event] = runs->course->leave_ns[event] - ns - own_ns;
        ns = runs->course->leave_ns[event];
    }
    return ns + (int64_t)(pace * (double)(fr_enter_ns(runs->trace, task->last) -
                                          fr_enter_ns(runs->trace, task->end)));
}

/* Stretches a member's events over the task's new time. */
static void play_member(fr_task_runs *runs, const fr_flow_task *task, const fr_flow_member *member,
                        int64_t end_ns)
{
    int64_t begin_ns = runs->course->leave_ns[task->start],
            old_ns = fr_leave_ns(runs->trace, member->start);
    double scale = (double)(end_ns - begin_ns) /
                   (double)fr_max(fr_enter_ns(runs->trace, task->last) - old_ns, 1);
    for (uint32_t event = member->start; event <= member->end; event++) {
        if (event > member->start)
            fr_resolve(runs->waiters, enter_of(runs, event),
                       event == task->last
                           ? end_ns
                           : begin_ns + (int64_t)(scale * (double)(fr_enter_ns(runs->trace, event) -
                                                                   old_ns)));
        if (event == member->end)
            break;
        runs->course->leave_ns[event] =
            begin_ns + (int64_t)(scale * (double)(fr_leave_ns(runs->trace, event) - old_ns));
        runs->course->causes[event] =
            event > member->start ? event : runs->course->causes[task->start];
    }
}

static int by_freedom(const void *a, const void *b, void *workers)
{
    const worker_state *all = workers;
    return FR_ORDER(all[*(const uint32_t *)a].free_ns, all[*(const uint32_t *)b].free_ns);
}

/* The worker, and those of its group that come free first. */
static fr_ids call_team(const fr_task_runs *runs, uint32_t worker, uint32_t others)
{
    const group_state *group = &runs->groups.at[runs->workers[worker].group];
    fr_ids team = {0};
    FR_PUSH(team, worker);
    for (uint32_t i = 0; others && i < group->count; i++) {
        uint32_t other = runs->by_run.order[group->first + i];
        if (other != worker && !runs->workers[other].is_device)
            FR_PUSH(team, other);
    }
    qsort_r(team.at + 1, team.count - 1, sizeof *team.at, by_freedom, runs->workers);
    team.count = (size_t)fr_min((int64_t)team.count, (int64_t)others + 1);
    return team;
}

static void start(fr_task_runs *runs, uint32_t number, uint32_t worker, int64_t ns)
{
    const fr_flow_task *task = &runs->flow->tasks.at[number];
    fr_ids team = call_team(runs, worker, task->member_count);
    uint32_t cause = runs->tasks[number].cause;
    int64_t cause_ns = cause == FR_NONE ? -1 : runs->tasks[number].ready_ns;
    for (size_t i = 0; i < team.count; i++) {
        const worker_state *member = &runs->workers[team.at[i]];
        cause = member->free_ns > cause_ns ? member->last : cause;
        cause_ns = fr_max(cause_ns, member->free_ns);
    }
    ns = fr_max(ns, cause_ns);
    int64_t overhead_ns = runs->costs.overhead_ns[number],
            begin_ns = work(runs, worker, ns, overhead_ns);
    runs->course->causes[task->start] = cause;
    runs->course->leave_ns[task->start] = begin_ns;
    runs->course->interrupted_ns[task->start] = begin_ns - ns - overhead_ns;
    int64_t end_ns = play(runs, task, worker, begin_ns);
    /* A team meets so often that it waits out each member's interruptions. */
    for (size_t i = 1; i < team.count; i++)
        end_ns = work(runs, team.at[i], begin_ns, end_ns - begin_ns);
    if (task->last == task->end)
        *enter_of(runs, task->end) = end_ns;
    for (uint32_t m = 0; m < task->member_count; m++)
        play_member(runs, task, &runs->flow->members.at[task->first_member + m], end_ns);
    for (size_t i = 0; i < team.count; i++) {
        worker_state *member = &runs->workers[team.at[i]];
        member->free_ns = end_ns;
        member->last = task->last;
        member->is_idle = false;
        member->ended += i == 0;
        fr_agenda_set(&runs->agenda, team.at[i], (double)end_ns + 0.5);
    }
    free(team.at);
    const fr_groups *needs = &runs->costs.by_source;
    for (uint32_t i = needs->first[number]; i < needs->first[number + 1]; i++) {
        const fr_task_need *need = &runs->costs.needs.at[needs->order[i]];
        satisfy(runs, need->to, need->event, need->delay_ns, worker);
    }
    if (runs->latest == FR_NONE || end_ns > *enter_of(runs, runs->latest))
        runs->latest = task->last;
    if (!--runs->unstarted)
        open_step(runs);
}

/* Half a nanosecond later, so that all which is ready at that time is queued first. */
static void wake_group(fr_task_runs *runs, const group_state *group, int64_t ns)
{
    for (uint32_t i = 0; i < group->count; i++) {
        uint32_t worker = runs->by_run.order[group->first + i];
        if (runs->workers[worker].is_idle)
            fr_agenda_set(&runs->agenda, worker, (double)ns + 0.75);
    }
}

static void on_ready(fr_task_runs *runs, uint32_t number, int64_t ns)
{
    const fr_flow_task *task = &runs->flow->tasks.at[number];
    uint32_t from = runs->tasks[number].from, group = runs->workers[task->worker].group;
    if (fr_is_program_piece(task))
        runs->groups.at[group].piece = number + 1;
    else
        fr_task_queues_push(runs->queues, number,
                            from != FR_NONE && runs->workers[from].group == group &&
                                    !runs->workers[from].is_device
                                ? from
                                : task->worker,
                            runs->by_run.order[runs->groups.at[group].first]);
    wake_group(runs, &runs->groups.at[group], ns);
}

static void on_free(fr_task_runs *runs, uint32_t worker, int64_t ns)
{
    worker_state *own = &runs->workers[worker];
    group_state *group = &runs->groups.at[own->group];
    group->ended += own->ended;
    if (own->ended && group->piece)
        wake_group(runs, group, ns);
    own->ended = 0;
    int64_t awake_ns = work(runs, worker, ns, 0);
    own->is_idle = awake_ns == ns;
    if (!own->is_idle) {
        fr_agenda_set(&runs->agenda, worker, (double)awake_ns + 0.5);
        return;
    }
    uint32_t number = group->piece - 1;
    if (group->piece && runs->flow->tasks.at[number].worker == worker &&
        group->ended >= runs->costs.ended_before[number])
        group->piece = 0;
    else
        number = fr_task_queues_pop(runs->queues, worker, runs->by_run.order + group->first,
                                    group->count);
    if (number != FR_NONE)
        start(runs, number, worker, ns);
}

/* If the counts of the recording cannot be reached in this schedule, a program goes on without. */
static bool release_pieces(fr_task_runs *runs, const uint32_t *workers, uint32_t count, int64_t ns)
{
    for (uint32_t i = 0; i < count; i++) {
        group_state *group = &runs->groups.at[runs->workers[workers[i]].group];
        if (group->piece && runs->costs.ended_before[group->piece - 1]) {
            runs->costs.ended_before[group->piece - 1] = 0;
            wake_group(runs, group, ns);
        }
    }
    return runs->agenda.items.count;
}

static void schedule(fr_task_runs *runs, uint32_t run)
{
    const fr_dataflow *flow = runs->flow;
    const uint32_t *workers = runs->by_run.order + runs->by_run.first[run];
    uint32_t count = runs->by_run.first[run + 1] - runs->by_run.first[run];
    for (uint32_t i = 0; i < count; i++) {
        worker_state *own = &runs->workers[workers[i]];
        own->last = flow->workers.at[workers[i]].begin;
        own->free_ns = *enter_of(runs, own->last);
        fr_agenda_set(&runs->agenda, workers[i], (double)own->free_ns + 0.5);
    }
    runs->step_next = runs->tasks_by_run.order + runs->tasks_by_run.first[run];
    runs->run_end = runs->tasks_by_run.order + runs->tasks_by_run.first[run + 1];
    runs->latest = FR_NONE;
    open_step(runs);
    for (int64_t ns = 0; runs->agenda.items.count || release_pieces(runs, workers, count, ns);) {
        ns = fr_max(ns, (int64_t)fr_agenda_least(&runs->agenda));
        uint32_t id = fr_agenda_take(&runs->agenda);
        if (id < flow->workers.count)
            on_free(runs, id, ns);
        else
            on_ready(runs, id - (uint32_t)flow->workers.count, ns);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end = flow->workers.at[workers[i]].end, cause = runs->workers[workers[i]].last;
        if (runs->latest != FR_NONE && *enter_of(runs, runs->latest) > *enter_of(runs, cause))
            cause = runs->latest;
        runs->course->causes[end] = cause;
        runs->course->leave_ns[end] = work(runs, workers[i], *enter_of(runs, cause),
                                           fr_max(runs->setting->graph->own_ns[end], 0));
    }
    fr_resolve(runs->waiters, &runs->ends[run], 0);
}

fr_future *fr_task_runs_meet(fr_task_runs *runs, uint32_t event, fr_noise_stream *noise,
                             uint32_t *end)
{
    uint32_t worker = fr_map_get(&runs->begins, event) - 1;
    if (worker == FR_NONE)
        return NULL;
    uint32_t run = runs->flow->workers.at[worker].run;
    bool is_new = !runs->workers[worker].noise;
    runs->workers[worker].noise = noise;
    *end = runs->flow->workers.at[worker].end;
    if (is_new && !--runs->absent[run])
        schedule(runs, run);
    return &runs->ends[run];
}

static void form_groups(fr_task_runs *runs)
{
    const fr_dataflow *flow = runs->flow;
    const fr_flow_worker *before = NULL;
    for (uint32_t i = 0; i < flow->workers.count; i++) {
        uint32_t worker = runs->by_run.order[i];
        const fr_flow_worker *own = &flow->workers.at[worker];
        if (!before || before->run != own->run ||
            fr_location_at(runs->trace, before->location)->process !=
                fr_location_at(runs->trace, own->location)->process)
            FR_PUSH(runs->groups, (group_state){.first = i});
        FR_LAST(runs->groups).count++;
        runs->workers[worker] =
            (worker_state){.group = (uint32_t)runs->groups.count - 1, .is_device = own->is_device};
        runs->absent[own->run]++;
        fr_map_set(&runs->begins, own->begin, worker + 1);
        before = own;
    }
}

fr_task_runs *fr_task_runs_new(const fr_replay_setting *setting, fr_course *course,
                               fr_waiters *waiters)
{
    const fr_trace *trace = setting->graph->trace;
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    if (!fr_can_schedule_tasks(trace))
        return NULL;
    fr_task_runs *runs = FR_NEW(fr_task_runs, 1);
    *runs = (fr_task_runs){setting,
                           trace,
                           flow,
                           course,
                           waiters,
                           fr_task_costs_find(setting),
                           fr_task_queues_new(flow),
                           .by_run = FR_GROUP_BY(flow->workers, run, flow->run_count),
                           .absent = FR_NEW(uint32_t, flow->run_count),
                           .ends = fr_futures_new(flow->run_count),
                           .workers = FR_NEW(worker_state, flow->workers.count),
                           .tasks = FR_NEW(task_state, flow->tasks.count)};
    form_groups(runs);
    FR_AUTO uint32_t *task_runs = FR_NEW(uint32_t, flow->tasks.count);
    for (size_t t = 0; t < flow->tasks.count; t++) {
        task_runs[t] = flow->workers.at[flow->tasks.at[t].worker].run;
        runs->tasks[t] = (task_state){1, FR_NONE, FR_NONE, 0};
    }
    FR_EACH (need, runs->costs.needs)
        runs->tasks[need->to].pending++;
    runs->tasks_by_run =
        fr_group_by(task_runs, sizeof *task_runs, flow->tasks.count, flow->run_count);
    return runs;
}

void fr_task_runs_free(fr_task_runs *runs)
{
    if (!runs)
        return;
    fr_task_costs_free(&runs->costs);
    fr_task_queues_free(runs->queues);
    fr_groups_free(&runs->by_run);
    fr_groups_free(&runs->tasks_by_run);
    fr_agenda_free(&runs->agenda);
    FR_FREE(runs->begins.entries, runs->absent, runs->ends, runs->workers, runs->groups.at,
            runs->tasks, runs);
}
