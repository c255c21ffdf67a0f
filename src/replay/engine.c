/* A depth-first replay: a thread runs until it needs a time that is not known yet, and then the
 * thread that has it runs just far enough. Each event and dependency is visited about once. */
#include "replay/engine.h"

#include <math.h>

#include "replay/phases.h"

typedef struct {
    uint32_t event; /* the last one whose entry is known */
    uint32_t dependency; /* the next one of that event */
    int64_t ready_ns; /* by the dependencies before that */
    uint32_t goal;
    bool stacked;
    int64_t window_ns; /* when the window began */
    double gained_ns;
    bool has_windows;
} progress;

typedef struct {
    uint32_t started; /* parts whose entry is known */
    int64_t latest_ns;
} gathering;

typedef struct {
    const fr_trace *trace;
    const uint32_t *sources;
    int64_t *times_ns;
    progress *threads;
    gathering *collectives;
    fr_ids stack;
} engine;

/* Returns false after putting the event's thread on the stack. If it is there already, the event
 * depends on the one that asks for it, and counts as entered at time 0. */
static bool entry_of(engine *run, uint32_t event, int64_t *ns)
{
    *ns = run->times_ns[event];
    if (*ns >= 0)
        return true;
    uint32_t location = fr_pool_of(run->trace, event)->location;
    progress *thread = &run->threads[location];
    if (thread->stacked)
        return true;
    thread->goal = event;
    thread->stacked = true;
    FR_PUSH(run->stack, location);
    return false;
}

static bool all_started(engine *run, uint32_t index, int64_t *ns)
{
    const fr_collective *collective = fr_collective_at(run->trace, index);
    gathering *state = &run->collectives[index];
    for (; state->started < collective->part_count; state->started++) {
        if (!entry_of(run, fr_part_at(run->trace, collective->first_part + state->started)->start,
                      ns))
            return false;
        state->latest_ns = fr_max(state->latest_ns, *ns);
    }
    *ns = state->latest_ns;
    return true;
}

/* `event` is the last of a window, and ends at thread->ready_ns. */
static void cross_dropped(const engine *run, progress *thread, uint32_t event)
{
    int64_t window_ns = fr_leave_ns(run->trace, event) - thread->window_ns,
            hole_ns = fr_enter_ns(run->trace, event + 1) - fr_leave_ns(run->trace, event);
    double gain_ns = (double)(fr_leave_ns(run->trace, event) - thread->ready_ns);
    thread->gained_ns +=
        window_ns > 0 ? gain_ns * (double)(window_ns + hole_ns) / (double)window_ns : 0;
    thread->has_windows = true;
    thread->ready_ns = thread->window_ns = fr_enter_ns(run->trace, event + 1);
}

/* Returns whether the thread has reached its goal. */
static bool advance(engine *run, progress *thread)
{
    const fr_trace *trace = run->trace;
    while (thread->event < thread->goal) {
        uint32_t event = thread->event;
        /* With many threads there are more streams than the processor follows by itself. */
        fr_fetch_ahead(&run->times_ns[event]);
        for (uint32_t end = fr_first_dependency(trace, event + 1); thread->dependency < end;
             thread->dependency++) {
            fr_dependency dependency = fr_dependency_at(trace, thread->dependency);
            uint32_t source = run->sources      ? run->sources[thread->dependency]
                              : dependency.weak ? FR_NONE
                                                : dependency.source;
            int64_t ns = 0;
            if (source != FR_NONE && !(dependency.on_all ? all_started(run, dependency.subject, &ns)
                                                         : entry_of(run, source, &ns)))
                return false;
            thread->ready_ns = fr_max(thread->ready_ns, ns);
        }
        thread->ready_ns += ~run->times_ns[event + 1];
        if (fr_is_thinned(trace) && fr_pool_of(trace, event + 1)->dropped)
            cross_dropped(run, thread, event);
        else
            thread->ready_ns = fr_min(thread->ready_ns, FR_MAX_TIME_NS);
        run->times_ns[++thread->event] = thread->ready_ns;
    }
    return true;
}

uint32_t *fr_recorded_sources(const fr_trace *trace)
{
    uint32_t *sources = FR_NEW(uint32_t, fr_dependency_count(trace));
    for (size_t i = 0; i < fr_dependency_count(trace); i++)
        sources[i] = fr_recorded_source(trace, i);
    return sources;
}

fr_replayed fr_run_engine(const fr_trace *trace, const uint32_t *sources, int64_t *times_ns)
{
    engine run = {trace,
                  sources,
                  times_ns,
                  FR_NEW(progress, fr_location_count(trace)),
                  FR_NEW(gathering, fr_collective_count(trace)),
                  {0}};
    for (size_t i = 0; i < fr_location_count(trace); i++) {
        uint32_t first = fr_location_at(trace, i)->first_event;
        /* A thread that was started waits for that. */
        int64_t begin_ns =
            fr_location_at(trace, i)->starter == FR_NONE ? fr_enter_ns(trace, first) : 0;
        run.threads[i] = (progress){first, fr_first_dependency(trace, first), begin_ns, first,
                                    .window_ns = fr_enter_ns(trace, first)};
        times_ns[first] = begin_ns;
    }
    int64_t end_ns = 0, ns;
    for (size_t i = 0; i < fr_location_count(trace); i++) {
        uint32_t last = fr_location_at(trace, i)->end_event - 1;
        for (entry_of(&run, last, &ns); run.stack.count;) {
            progress *thread = &run.threads[FR_LAST(run.stack)];
            if (advance(&run, thread)) {
                thread->stacked = false;
                run.stack.count--;
            }
        }
        end_ns = fr_max(end_ns, fr_location_at(trace, i)->is_cut_off ? 0 : times_ns[last]);
    }
    double gained_ns = 0, ranks = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        gained_ns += run.threads[fr_main_location_id(trace, i)].gained_ns;
        ranks += run.threads[fr_main_location_id(trace, i)].has_windows;
    }
    int64_t extrapolated_ns =
        ranks > 0 ? (int64_t)fmax(fmin(gained_ns / ranks, (double)end_ns), -(double)FR_MAX_TIME_NS)
                  : 0;
    free(run.threads);
    free(run.collectives);
    free(run.stack.at);

    fr_lives lives = fr_lives_find(trace);
    if (lives.count)
        end_ns = fr_runtime_ns(trace) - fr_phases_gain_ns(trace, &lives, times_ns);
    free(lives.at);
    return (fr_replayed){end_ns - extrapolated_ns, extrapolated_ns};
}
