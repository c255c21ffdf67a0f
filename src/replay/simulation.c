/* Each thread runs until it needs a time that is not known yet. Flows move on only when no thread
 * can, since any thread may still start one that slows them. */
#include "replay/simulation.h"

#include <math.h>

#include "replay/tasks/runs.h"

typedef struct {
    fr_release call;
    uint32_t dependency, action; /* the next ones of the call */
    fr_future *awaited; /* NULL unless it is blocked */
    bool gives_up; /* on the next wait */
    const fr_off_cpu *off_cpu;
    fr_noise_stream noise;
    int64_t window_ns, window_lag_ns; /* its recorded start; how much later it is replayed */
    double extrapolated_ns;
    bool has_windows;
} thread_state;

/* One thread looks through the parts, and the others wait for its answer. */
typedef struct {
    fr_future ns;
    uint32_t started, last, scout; /* the last two: the latest start so far; a thread + 1 */
} gathering;

typedef struct {
    const fr_replay_setting *setting;
    const fr_trace *trace;
    fr_future *enter_ns;
    fr_network *network;
    fr_waiters waiters;
    thread_state *threads;
    gathering *gatherings;
    fr_course course;
    fr_task_runs *task_runs;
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

static void take_in(const fr_trace *trace, fr_release *call, const fr_dependency *dependency,
                    uint32_t source, int64_t ns)
{
    /* The first test spares most looks at a message, which are cache misses. */
    uint32_t index = dependency->kind == FR_WAIT_LATE_SENDER ? FR_NONE : fr_message_of(*dependency);
    if (index != FR_NONE && source != fr_message_at(trace, index).send &&
        source != fr_message_at(trace, index).post)
        call->progress_ns = fr_max(call->progress_ns, ns);
    call->cause = ns > call->ready_ns ? source : call->cause;
    call->data_ns = call->ready_ns = fr_max(call->ready_ns, ns);
}

static bool await_needs(simulation *run, uint32_t id)
{
    thread_state *thread = &run->threads[id];
    const fr_trace *trace = run->trace;
    uint32_t event = thread->call.event;
    for (; thread->dependency < fr_first_dependency(trace, event + 1); thread->dependency++) {
        fr_dependency dependency = fr_dependency_at(trace, thread->dependency);
        uint32_t source = run->setting->graph->sources[thread->dependency];
        if (source == FR_NONE)
            continue;
        if (!(dependency.on_all ? await_all(run, id, dependency.subject)
                                : await(run, id, &run->enter_ns[source])))
            return false;
        source = dependency.on_all ? run->gatherings[dependency.subject].last : source;
        take_in(trace, &thread->call, &dependency, source, run->enter_ns[source]);
    }
    const fr_plan *plan = run->setting->wiring.plan;
    for (; run->network && thread->action < plan->first_action[event + 1]; thread->action++) {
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

/* A dropped stretch is taken to change as the window before it did. */
static int64_t cross_dropped(const simulation *run, thread_state *thread, uint32_t event,
                             int64_t ns)
{
    int64_t length_ns = fr_leave_ns(run->trace, event - 1) - thread->window_ns,
            hole_ns = fr_enter_ns(run->trace, event) - fr_leave_ns(run->trace, event - 1),
            lag_ns = ns - fr_leave_ns(run->trace, event - 1);
    if (length_ns > 0)
        thread->extrapolated_ns +=
            (double)(lag_ns - thread->window_lag_ns) * (double)hole_ns / (double)length_ns;
    thread->has_windows = true;
    thread->window_ns = fr_enter_ns(run->trace, event);
    thread->window_lag_ns = lag_ns;
    return ns + hole_ns;
}

/* Returns when the burst before `event` ends. */
static int64_t compute(simulation *run, uint32_t id, uint32_t event, int64_t ns)
{
    thread_state *thread = &run->threads[id];
    const fr_trace *trace = run->trace;
    if (fr_is_thinned(trace) && fr_pool_of(trace, event)->dropped)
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

/* With many threads there are more streams than the processor follows by itself. */
static void fetch_ahead(const simulation *run, const thread_state *thread)
{
    const fr_graph *graph = run->setting->graph;
    uint32_t event = thread->call.event;
    const void *streams[] = {&graph->own_ns[event],      &graph->burst_ns[event],
                             &run->enter_ns[event],      &run->course.leave_ns[event],
                             &run->course.causes[event], &graph->sources[thread->dependency]};
    for (size_t i = 0; i < FR_COUNT(streams); i++)
        fr_fetch_ahead(streams[i]);
    if (run->network) {
        fr_fetch_ahead(&run->setting->modelled_ns[event]);
        fr_fetch_ahead(&run->setting->wiring.plan->first_action[event]);
        fr_fetch_ahead(&run->setting->wiring.plan->actions[thread->action]);
    }
}

static void run_thread(simulation *run, uint32_t id)
{
    thread_state *thread = &run->threads[id];
    uint32_t last = fr_location_at(run->trace, id)->end_event - 1;
    thread->awaited = NULL;
    while (pass_task_runs(run, id) && thread->call.event < last && await_needs(run, id)) {
        uint32_t next = thread->call.event + 1;
        fetch_ahead(run, thread);
        enter(run, id, next, fr_min(compute(run, id, next, leave(run, id)), FR_MAX_TIME_NS));
    }
}

/* In the recording the call that ended first cannot have needed any of the others. */
static bool release_one(simulation *run)
{
    uint32_t first = FR_NONE;
    for (uint32_t id = 0; id < fr_location_count(run->trace); id++)
        if (run->threads[id].awaited &&
            (first == FR_NONE || fr_leave_ns(run->trace, run->threads[id].call.event) <
                                     fr_leave_ns(run->trace, run->threads[first].call.event)))
            first = id;
    if (first == FR_NONE)
        return false;
    fr_stop_waiting(&run->waiters, run->threads[first].awaited, first);
    run->threads[first].gives_up = true;
    run->course.released++;
    return true;
}

static void start_threads(simulation *run)
{
    const fr_trace *trace = run->trace;
    for (uint32_t id = (uint32_t)fr_location_count(trace); id--;) {
        const fr_location *location = fr_location_at(trace, id);
        fr_trace_event first = fr_event_at(trace, location->first_event);
        run->threads[id] = (thread_state){
            .dependency = fr_first_dependency(trace, location->first_event),
            .action =
                run->network ? run->setting->wiring.plan->first_action[location->first_event] : 0,
            .off_cpu = fr_off_cpu_from(trace, location->first_event),
            .noise = fr_noise_start(&run->setting->noise, location->rank, location->thread, 0),
            .window_ns = first.enter};
        /* A thread that was started waits for that. */
        enter(run, id, location->first_event, location->starter == FR_NONE ? first.enter : 0);
        FR_PUSH(run->waiters.runnable, id);
    }
}

static void find_runtime(simulation *run)
{
    const fr_trace *trace = run->trace;
    const fr_graph *graph = run->setting->graph;
    int64_t end_ns = 0;
    for (size_t id = 0; id < fr_location_count(trace); id++) {
        uint32_t last = fr_location_at(trace, id)->end_event - 1;
        run->course.causes[last] = last;
        run->course.leave_ns[last] = run->enter_ns[last];
        end_ns = fr_max(end_ns, fr_location_at(trace, id)->is_cut_off ? 0 : run->enter_ns[last]);
    }
    double sum_ns = 0, ranks = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        sum_ns += run->threads[fr_main_location_id(trace, i)].extrapolated_ns;
        ranks += run->threads[fr_main_location_id(trace, i)].has_windows;
    }
    run->course.extrapolated_ns =
        llround(fmax(fmin(sum_ns / fmax(ranks, 1), (double)FR_MAX_TIME_NS), -(double)end_ns));
    run->course.runtime_ns =
        graph->lives.count
            ? fr_runtime_ns(trace) - fr_phases_gain_ns(trace, &graph->lives, run->enter_ns)
            : end_ns + run->course.extrapolated_ns;
}

fr_course fr_simulate(const fr_replay_setting *setting)
{
    const fr_trace *trace = setting->graph->trace;
    size_t count = fr_event_count(trace);
    simulation run = {
        setting,
        trace,
        memset(setting->graph->enter_ns, 0xff, count * sizeof(fr_future)),
        NULL,
        {FR_NEW(fr_future, fr_location_count(trace)), {0}},
        FR_NEW(thread_state, fr_location_count(trace)),
        FR_NEW(gathering, fr_collective_count(trace)),
        {0, 0, FR_NEW(int64_t, count), FR_NEW(int64_t, count), FR_NEW(uint32_t, count), 0},
        NULL};
    run.task_runs = fr_task_runs_new(setting, &run.course, &run.waiters);
    if (setting->wiring.cluster)
        run.network = fr_network_new(setting->wiring, run.enter_ns, &run.waiters);
    start_threads(&run);
    do {
        while (run.waiters.runnable.count)
            run_thread(&run, run.waiters.runnable.at[--run.waiters.runnable.count]);
    } while ((run.network && fr_network_advance(run.network)) || release_one(&run));
    find_runtime(&run);
    fr_task_runs_free(run.task_runs);
    fr_network_free(run.network);
    free(run.waiters.chain);
    free(run.waiters.runnable.at);
    free(run.threads);
    free(run.gatherings);
    return run.course;
}

void fr_course_free(fr_course *course)
{
    free(course->leave_ns);
    free(course->interrupted_ns);
    free(course->causes);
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
            if (!dependency.weak)
                take_in(trace, &call, &dependency, dependency.source, enter_ns[dependency.source]);
        }
        own_ns[event] = fr_network_leave(network, &call) - call.ready_ns;
    }
    fr_network_free(network);
    free(enter_ns);
    return own_ns;
}
