/* Each thread runs until it needs a time that is not known yet. Flows move on only when no thread
 * can, since any thread may still start one that slows them. */
#include "replay/simulation.h"

#include <math.h>

#include "base/containers/heap.h"
#include "replay/phases.h"
#include "replay/tasks/runs.h"

typedef struct {
    fr_release call;
    uint32_t dependency, action; /* the next ones of the call */
    fr_future *awaited; /* NULL unless it is blocked */
    bool gives_up; /* on the next wait */
    bool has_started;
    const fr_off_cpu *off_cpu;
    fr_noise_stream noise;
    int64_t window_ns, window_lag_ns; /* its recorded start; how much later it is replayed */
    int64_t windows_ns, windows_loss_ns, dropped_ns; /* sums over those that have ended */
} thread_state;

/* One thread looks through the parts, and the others wait for its answer. */
typedef struct {
    fr_future ns;
    uint32_t started, last, scout; /* the last two: the latest start so far; a thread + 1 */
} gathering;

typedef struct {
    int64_t leave_ns; /* recorded: of the thread's call, or of an earlier one */
    uint32_t thread;
} blocked_thread;

typedef struct {
    const fr_replay_setting *setting; /* NULL in a replay of steps */
    const fr_trace *trace;
    const uint32_t *sources;
    fr_future *enter_ns;
    fr_network *network;
    fr_waiters waiters;
    thread_state *threads;
    gathering *gatherings;
    fr_course course;
    fr_task_runs *task_runs;
    FR_VEC(blocked_thread) blocked; /* a heap, made when the first cycle is met */
} simulation;

/* Returns whether the thread can go on. */
static bool await(simulation *run, uint32_t id, fr_future *future)
{
    thread_state *thread = &run->threads[id];
    if (*future >= 0)
        return true;
    if (thread->gives_up) {
        thread->gives_up = false;
        return true;
    }
    thread->awaited = future;
    fr_wait(&run->waiters, future, id);
    return false;
}

static bool await_all(simulation *run, uint32_t id, uint32_t index)
{
    const fr_collective *collective = fr_collective_at(run->trace, index);
    gathering *state = &run->gatherings[index];
    if (!state->scout)
        *state = (gathering){FR_UNKNOWN, 0, run->threads[id].call.event, id + 1};
    if (state->scout != id + 1 || state->ns >= 0)
        return await(run, id, &state->ns);
    for (; state->started < collective->part_count; state->started++) {
        uint32_t start = fr_part_at(run->trace, collective->first_part + state->started)->start;
        if (!await(run, id, &run->enter_ns[start]))
            return false;
        if (run->enter_ns[start] > run->enter_ns[state->last] || !state->started)
            state->last = start;
    }
    fr_resolve(&run->waiters, &state->ns, fr_max(run->enter_ns[state->last], 0));
    return true;
}

static void take_in(fr_release *call, uint32_t source, int64_t ns)
{
    call->cause = ns > call->ready_ns ? source : call->cause;
    call->data_ns = call->ready_ns = fr_max(call->ready_ns, ns);
}

/* A message may need a third call, which is neither its send nor its post, to make progress. */
static void note_progress(const fr_trace *trace, fr_release *call, const fr_dependency *dependency,
                          uint32_t source, int64_t ns)
{
    /* The first test spares most looks at a message, which are cache misses. */
    uint32_t index = dependency->kind == FR_WAIT_LATE_SENDER ? FR_NONE : fr_message_of(*dependency);
    if (index != FR_NONE && source != fr_message_at(trace, index).send &&
        source != fr_message_at(trace, index).post)
        call->progress_ns = fr_max(call->progress_ns, ns);
}

static bool await_needs(simulation *run, uint32_t id)
{
    thread_state *thread = &run->threads[id];
    const fr_trace *trace = run->trace;
    uint32_t event = thread->call.event;
    for (uint32_t end = fr_first_dependency(trace, event + 1); thread->dependency < end;
         thread->dependency++) {
        fr_dependency dependency = fr_dependency_at(trace, thread->dependency);
        uint32_t source =
            run->sources ? run->sources[thread->dependency] : fr_recorded_source(dependency);
        if (source == FR_NONE)
            continue;
        if (!(dependency.on_all ? await_all(run, id, dependency.subject)
                                : await(run, id, &run->enter_ns[source])))
            return false;
        source = dependency.on_all ? run->gatherings[dependency.subject].last : source;
        take_in(&thread->call, source, run->enter_ns[source]);
        if (run->network)
            note_progress(trace, &thread->call, &dependency, source, run->enter_ns[source]);
    }
    const fr_plan *plan = run->network ? run->setting->wiring.plan : NULL;
    for (; plan && thread->action < plan->first_action[event + 1]; thread->action++) {
        fr_future *future = fr_network_need(run->network, plan->actions[thread->action]);
        if (future && !await(run, id, future))
            return false;
    }
    return true;
}

static void enter(simulation *run, uint32_t id, uint32_t event, int64_t ns)
{
    fr_resolve(&run->waiters, &run->enter_ns[event], ns);
    run->threads[id].call = (fr_release){
        event, event, run->network ? fr_network_enter(run->network, id, event) : ns, ns, 0, ns};
}

/* Start-up and shutdown are mostly spent asleep. */
static bool feels_noise(const simulation *run, uint32_t id, uint32_t event)
{
    const fr_location *location = fr_location_at(run->trace, id);
    return run->setting->noise.count && !location->is_device && event > location->init_event &&
           event <= location->finalize_event;
}

static int64_t leave(simulation *run, uint32_t id)
{
    thread_state *thread = &run->threads[id];
    fr_release *call = &thread->call;
    int64_t ns = run->setting->graph->own_ns[call->event];
    ns += run->network
              ? fr_network_leave(run->network, call) - run->setting->modelled_ns[call->event]
              : call->ready_ns;
    ns = fr_clamp(ns, run->enter_ns[call->cause], FR_MAX_TIME_NS);
    if (feels_noise(run, id, call->event) &&
        call->event < fr_location_at(run->trace, id)->finalize_event) {
        int64_t from_ns = fr_min(call->data_ns, ns),
                end_ns = fr_noise_work(&run->setting->noise, &thread->noise, from_ns, ns - from_ns);
        run->course.interrupted_ns[call->event] = end_ns - ns;
        ns = end_ns;
    }
    run->course.causes[call->event] = call->cause;
    return run->course.leave_ns[call->event] = ns;
}

/* Adds the window that ends now, `lag_ns` later than it did, to the thread's sums. */
static void end_window(thread_state *thread, int64_t recorded_ns, int64_t lag_ns)
{
    thread->windows_ns += recorded_ns - thread->window_ns;
    thread->windows_loss_ns += lag_ns - thread->window_lag_ns;
}

static int64_t cross_dropped(const simulation *run, thread_state *thread, uint32_t event,
                             int64_t ns)
{
    int64_t from_ns = fr_leave_ns(run->trace, event - 1), to_ns = fr_enter_ns(run->trace, event);
    /* A stretch of no length follows the head, which stands for nothing but itself. */
    if (to_ns > from_ns)
        end_window(thread, from_ns, ns - from_ns);
    thread->dropped_ns += to_ns - from_ns;
    thread->window_ns = to_ns;
    thread->window_lag_ns = ns - from_ns;
    return ns + to_ns - from_ns;
}

/* Returns when the burst before `event` ends. */
static int64_t compute(simulation *run, uint32_t id, uint32_t event, int64_t ns)
{
    thread_state *thread = &run->threads[id];
    const fr_trace *trace = run->trace;
    if (fr_is_dropped(trace, event))
        return cross_dropped(run, thread, event, ns);
    int64_t burst_ns = fr_max(run->setting->graph->burst_ns[event], 0), asleep_ns = 0;
    if (!feels_noise(run, id, event))
        return ns + burst_ns;
    for (; thread->off_cpu < FR_END(fr_off_cpus(trace)) && thread->off_cpu->event <= event;
         thread->off_cpu++)
        asleep_ns = thread->off_cpu->event == event ? thread->off_cpu->blocked_ns : 0;
    asleep_ns = fr_clamp(asleep_ns, 0, burst_ns);
    return fr_noise_work(&run->setting->noise, &thread->noise, ns + asleep_ns,
                         burst_ns - asleep_ns);
}

/* Takes the thread past any runs of tasks that begin here. Returns whether it can go on. */
static bool pass_task_runs(simulation *run, uint32_t id)
{
    thread_state *thread = &run->threads[id];
    uint32_t end;
    for (fr_future *done;
         run->task_runs &&
         (done = fr_task_runs_meet(run->task_runs, thread->call.event, &thread->noise, &end));) {
        if (!await(run, id, done))
            return false;
        /* If it has given up on the others, it keeps its recorded tasks. */
        if (*done < 0)
            break;
        thread->dependency = fr_first_dependency(run->trace, end + 1);
        thread->action = run->network ? run->setting->wiring.plan->first_action[end + 1] : 0;
        enter(run, id, end + 1,
              fr_min(compute(run, id, end + 1, run->course.leave_ns[end]), FR_MAX_TIME_NS));
    }
    return true;
}

/* Returns when the thread enters `event`, once the call before it has all that it needs. */
static int64_t reach(simulation *run, uint32_t id, uint32_t event)
{
    if (run->setting)
        return compute(run, id, event, leave(run, id));
    thread_state *thread = &run->threads[id];
    int64_t ns = thread->call.ready_ns + fr_future_note(&run->waiters, run->enter_ns[event]);
    return fr_is_dropped(run->trace, event) ? cross_dropped(run, thread, event, ns) : ns;
}

/* With many threads there are more streams than the processor follows by itself. */
static void fetch_ahead(const simulation *run, const thread_state *thread)
{
    uint32_t event = thread->call.event;
    fr_fetch_ahead(&run->enter_ns[event]);
    if (!run->setting)
        return;
    const fr_graph *graph = run->setting->graph;
    const void *streams[] = {&graph->own_ns[event], &graph->burst_ns[event],
                             &run->course.leave_ns[event], &run->course.causes[event],
                             &graph->sources[thread->dependency]};
    for (size_t i = 0; i < FR_COUNT(streams); i++)
        fr_fetch_ahead(streams[i]);
    if (run->network) {
        fr_fetch_ahead(&run->setting->modelled_ns[event]);
        fr_fetch_ahead(&run->setting->wiring.plan->first_action[event]);
        fr_fetch_ahead(&run->setting->wiring.plan->actions[thread->action]);
    }
}

/* A thread that another has started begins at 0, and its first call waits for that one. In a
 * thinned run the start may have been dropped, and then the thread begins as early or late as its
 * process's main thread is at that time. Returns whether it has begun. */
static bool start(simulation *run, uint32_t id)
{
    const fr_trace *trace = run->trace;
    thread_state *thread = &run->threads[id];
    const fr_location *location = fr_location_at(trace, id),
                      *leader = fr_main_location(trace, location->process);
    int64_t ns = thread->window_ns;
    if (location->starter != FR_NONE) {
        ns = 0;
    } else if (fr_is_thinned(trace) && ns > fr_enter_ns(trace, leader->first_event)) {
        uint32_t before = fr_find_event(trace, leader, ns - 1);
        before -= fr_enter_ns(trace, before) >= ns;
        if (!await(run, id, &run->enter_ns[before]))
            return false;
        if (run->enter_ns[before] >= 0)
            thread->window_lag_ns = run->enter_ns[before] - fr_enter_ns(trace, before);
        ns = fr_min(ns + thread->window_lag_ns, FR_MAX_TIME_NS);
    }
    enter(run, id, location->first_event, ns);
    return thread->has_started = true;
}

static void run_thread(simulation *run, uint32_t id)
{
    thread_state *thread = &run->threads[id];
    uint32_t last = fr_location_at(run->trace, id)->end_event - 1;
    thread->awaited = NULL;
    if (!thread->has_started && !start(run, id))
        return;
    while (pass_task_runs(run, id) && thread->call.event < last && await_needs(run, id)) {
        uint32_t next = thread->call.event + 1;
        fetch_ahead(run, thread);
        enter(run, id, next, fr_min(reach(run, id, next), FR_MAX_TIME_NS));
    }
}

static bool left_earlier(const void *a, const void *b, const void *context)
{
    (void)context;
    const blocked_thread *x = a, *y = b;
    return x->leave_ns != y->leave_ns ? x->leave_ns < y->leave_ns : x->thread < y->thread;
}

/* Breaks a cycle, when no thread can go on. In the recording the call that ended first cannot have
 * needed any of the others. Returns false if all threads have ended. */
static bool release_one(simulation *run)
{
    for (uint32_t id = 0; !run->course.released && id < fr_location_count(run->trace); id++)
        if (run->threads[id].awaited)
            FR_PUSH(run->blocked, (blocked_thread){0, id});
    fr_heap heap = {run->blocked.at, sizeof(blocked_thread), left_earlier, NULL, NULL};
    while (run->blocked.count) {
        uint32_t id = run->blocked.at->thread;
        thread_state *thread = &run->threads[id];
        blocked_thread now = {fr_leave_ns(run->trace, thread->call.event), id};
        if (!thread->awaited) {
            fr_heap_remove_first(heap, --run->blocked.count);
        } else if (now.leave_ns != run->blocked.at->leave_ns) {
            fr_heap_sink(heap, run->blocked.count, 0, &now);
        } else {
            fr_stop_waiting(&run->waiters, thread->awaited, id);
            thread->gives_up = true;
            run->course.released++;
            return true;
        }
    }
    return false;
}

static void add_thread(simulation *run, uint32_t id)
{
    const fr_location *location = fr_location_at(run->trace, id);
    uint32_t first = location->first_event;
    thread_state *thread = &run->threads[id];
    *thread =
        (thread_state){.call.event = first,
                       .dependency = fr_first_dependency(run->trace, first),
                       .action = run->network ? run->setting->wiring.plan->first_action[first] : 0,
                       .window_ns = fr_enter_ns(run->trace, first)};
    if (run->setting) {
        thread->off_cpu = fr_off_cpu_from(run->trace, first);
        thread->noise = fr_noise_start(&run->setting->noise, location->rank, location->thread, 0);
    }
    FR_PUSH(run->waiters.runnable, id);
}

static void find_runtime(simulation *run)
{
    const fr_trace *trace = run->trace;
    int64_t end_ns = 0;
    FR_EACH (location, fr_locations(trace))
        end_ns = fr_max(end_ns, location->is_cut_off ? 0 : run->enter_ns[location->end_event - 1]);
    double sum_ns = 0, ranks = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        thread_state *thread = &run->threads[fr_main_location_id(trace, i)];
        uint32_t last = fr_main_location(trace, i)->end_event - 1;
        /* The job's end is always kept and is often unlike the rest, so it is the last resort. */
        if (!thread->windows_ns)
            end_window(thread, fr_enter_ns(trace, last),
                       run->enter_ns[last] - fr_enter_ns(trace, last));
        if (!thread->dropped_ns || thread->windows_ns <= 0)
            continue;
        sum_ns += (double)thread->windows_loss_ns * (double)thread->dropped_ns /
                  (double)thread->windows_ns;
        ranks++;
    }
    run->course.extrapolated_ns =
        (int64_t)(fmax(fmin(sum_ns / fmax(ranks, 1), (double)FR_MAX_TIME_NS), -(double)end_ns));
    int64_t phased_ns = fr_phased_runtime_ns(trace, run->enter_ns);
    run->course.runtime_ns = phased_ns >= 0 ? phased_ns : end_ns + run->course.extrapolated_ns;
}

static fr_course run_all(simulation *run)
{
    size_t threads = fr_location_count(run->trace);
    run->waiters.chain = FR_NEW(fr_future, threads);
    run->threads = FR_NEW(thread_state, threads);
    run->gatherings = FR_NEW(gathering, fr_collective_count(run->trace));
    while (threads--)
        add_thread(run, (uint32_t)threads);
    do {
        while (run->waiters.runnable.count)
            run_thread(run, run->waiters.runnable.at[--run->waiters.runnable.count]);
    } while ((run->network && fr_network_advance(run->network)) || release_one(run));
    find_runtime(run);
    FR_FREE(run->waiters.chain, run->waiters.runnable.at, run->threads, run->gatherings,
            run->blocked.at);
    return run->course;
}

/* Inlining all of it lets the compiler leave out the network, the noise and the tasks. */
__attribute__((flatten)) fr_course fr_simulate_steps(const fr_trace *trace, const uint32_t *sources,
                                                     fr_future *times_ns)
{
    return run_all(&(simulation){.trace = trace, .sources = sources, .enter_ns = times_ns});
}

fr_course fr_simulate(const fr_replay_setting *setting)
{
    const fr_graph *graph = setting->graph;
    size_t count = fr_event_count(graph->trace);
    simulation run = {setting, graph->trace, graph->sources,
                      memset(graph->enter_ns, 0xff, count * sizeof(fr_future)),
                      .course = {.leave_ns = FR_NEW(int64_t, count),
                                 .interrupted_ns = FR_NEW(int64_t, count),
                                 .causes = FR_NEW(uint32_t, count)}};
    run.task_runs = fr_task_runs_new(setting, &run.course, &run.waiters);
    if (setting->wiring.cluster)
        run.network = fr_network_new(setting->wiring, run.enter_ns, &run.waiters);
    run_all(&run);
    FR_EACH (location, fr_locations(graph->trace)) {
        uint32_t last = location->end_event - 1;
        run.course.causes[last] = last;
        run.course.leave_ns[last] = run.enter_ns[last];
    }
    fr_task_runs_free(run.task_runs);
    fr_network_free(run.network);
    return run.course;
}

void fr_course_free(fr_course *course)
{
    FR_FREE(course->leave_ns, course->interrupted_ns, course->causes);
}

int64_t *fr_model_recording(fr_wiring wiring)
{
    const fr_trace *trace = wiring.plan->trace;
    int64_t *enter_ns = FR_NEW(int64_t, fr_event_count(trace)),
            *own_ns = FR_NEW(int64_t, fr_event_count(trace));
    for (size_t event = 0; event < fr_event_count(trace); event++)
        enter_ns[event] = fr_enter_ns(trace, event);
    fr_waiters nobody = {0};
    fr_network *network = fr_network_new(wiring, enter_ns, &nobody);
    for (uint32_t event = 0; event < fr_event_count(trace); event++)
        own_ns[event] = fr_network_enter(network, fr_pool_of(trace, event)->location, event);
    while (fr_network_advance(network))
        continue;
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        fr_release call = {event, event, own_ns[event], enter_ns[event], 0, 0};
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++) {
            fr_dependency dependency = fr_dependency_at(trace, d);
            if (dependency.weak)
                continue;
            take_in(&call, dependency.source, enter_ns[dependency.source]);
            note_progress(trace, &call, &dependency, dependency.source,
                          enter_ns[dependency.source]);
        }
        own_ns[event] = fr_network_leave(network, &call) - call.ready_ns;
    }
    fr_network_free(network);
    free(enter_ns);
    return own_ns;
}
