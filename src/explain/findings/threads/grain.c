/* Parallel regions and tasks with too little work for what they cost. Fix: they are merged, which
 * removes that cost. */
#include "explain/findings/search.h"

/* Of the work: a cost below this is the fair price of being parallel. */
#define FAIR_COST 0.2
/* Among fewer, the first ones dominate, which also start the threads. */
enum { LEAST_COUNT = 100 };

typedef struct {
    fr_search *search;
    fr_tally sites;
    float *runtime_shares; /* for each pool: of its bursts, in the OpenMP library or the recorder */
} weighing;

static const fr_fault small_regions = {
    .symptom = "{on_ranks}the {count} parallel sections at {place} have {mean_work_s} of work "
               "each, and cost {mean_time_s} each to run.",
    .remedies = {{FR_CHANGE_CODE, "Put more work between barriers, or the region around the outer "
                                  "loop; or run small ones on one thread, with an `if` clause."}}};
static const fr_fault small_tasks = {
    .symptom = "{on_ranks}the {count} tasks at {place} have {mean_work_s} of work each, and cost "
               "{mean_time_s} each to run.",
    .remedies = {
        {FR_CHANGE_CODE,
         "Give each more work: raise the grain size, or stop creating tasks below a cut-off."}}};

static weighing start(fr_search *search)
{
    const fr_trace *trace = search->trace;
    weighing in = {.search = search, .runtime_shares = FR_NEW(float, fr_pool_count(trace))};
    for (size_t i = 0; i < fr_pool_count(trace); i++)
        FR_EACH (share, fr_shares_of(trace, fr_pool_at(trace, i)))
            if (share->place == FR_PLACE_RECORDER ||
                fr_library_of(fr_trace_source(trace), share->place) == FR_LIBRARY_OPENMP)
                in.runtime_shares[i] += share->fraction;
    return in;
}

static uint32_t candidate_at(weighing *in, uint32_t event)
{
    const fr_trace *trace = in->search->trace;
    uint32_t place = fr_caller_of(trace, event),
             id = fr_candidate_for(in->search, fr_trace_place(trace, place)->function, place);
    fr_involve(&in->search->candidates.at[id], fr_location_of(trace, event)->rank);
    fr_tally_add(&in->sites, id, fr_pool_of(trace, event)->site, 1);
    return id;
}

/* Without the time that its thread was kept off the CPU, which is another fault. */
static int64_t own_cost_ns(const fr_trace *trace, uint32_t event)
{
    return fr_max(fr_own_ns(trace, event) - fr_off_cpu_of(trace, event).call_preempted_ns, 0);
}

static void remove_call(weighing *in, uint32_t id, uint32_t event)
{
    const fr_trace *trace = in->search->trace;
    int64_t ns =
        event == fr_location_of(trace, event)->pending_event ? 0 : own_cost_ns(trace, event);
    fr_fix(&in->search->candidates.at[id], FR_EDIT_OWN, event, -ns);
    in->search->candidates.at[id].evidence.ns += (double)ns;
}

/* Removes the runtime's part of the event's burst, and returns it. */
static int64_t trim_burst(weighing *in, uint32_t id, uint32_t event)
{
    const fr_trace *trace = in->search->trace;
    int64_t ns = fr_max(
        (int64_t)((double)fr_burst_ns(trace, event) * in->runtime_shares[fr_pool_id(trace, event)]),
        fr_recording_in_burst_ns(in->search, event));
    fr_fix(&in->search->candidates.at[id], FR_EDIT_BURST, event, -ns);
    in->search->candidates.at[id].evidence.ns += (double)ns;
    return ns;
}

static void finish(weighing *in, const fr_fault *fault)
{
    const fr_trace *trace = in->search->trace;
    for (uint32_t id = (uint32_t)in->search->first; id < in->search->candidates.count; id++) {
        fr_finding *candidate = &in->search->candidates.at[id];
        const fr_evidence *sums = &candidate->evidence;
        candidate->estimate_ns = sums->ns;
        if (sums->count < LEAST_COUNT || sums->ns < FAIR_COST * sums->base ||
            !fr_is_promising(in->search, candidate))
            continue;
        candidate->fault = fault;
        fr_blame_call(trace, candidate, fr_top_site(&in->sites, id));
    }
    fr_tally_free(&in->sites);
    free(in->runtime_shares);
}

/* Its own time is that of waking, which belongs to the region that follows. */
static bool ends_in_new_region(const fr_trace *trace, uint32_t event)
{
    for (uint32_t d = fr_first_dependency(trace, event); d < fr_first_dependency(trace, event + 1);
         d++)
        if (fr_dependency_at(trace, d).kind == FR_WAIT_IDLE)
            return true;
    return false;
}

void fr_find_small_regions(fr_search *search)
{
    const fr_trace *trace = search->trace;
    weighing in = start(search);
    FR_AUTO uint32_t *sizes = FR_NEW(uint32_t, fr_team_rounds(trace));
    const fr_stretch *end = FR_END(fr_team_stretches(trace));
    for (const fr_stretch *stretch = fr_team_stretches(trace).at; stretch < end; stretch++)
        sizes[stretch->round]++;
    for (const fr_stretch *stretch = fr_team_stretches(trace).at; stretch < end; stretch++) {
        uint32_t last = stretch->end - 1, before = stretch->first - 1;
        if (fr_pool_of(trace, last)->class != FR_CLASS_TEAM || fr_pool_of(trace, last)->hole)
            continue;
        uint32_t id = candidate_at(&in, last);
        double work_ns = -(double)trim_burst(&in, id, last);
        for (uint32_t event = stretch->first; event <= last; event++)
            work_ns += (double)fr_burst_ns(search->trace, event);
        if (!ends_in_new_region(trace, last))
            remove_call(&in, id, last);
        /* A region's start, which for the first thread ends no stretch. */
        bool forks = !fr_is_team_work(search, before);
        if (fr_pool_of(trace, before)->class == FR_CLASS_TEAM &&
            (forks || ends_in_new_region(trace, before))) {
            remove_call(&in, id, before);
            if (forks)
                trim_burst(&in, id, before);
        }
        search->candidates.at[id].evidence.base += work_ns;
        search->candidates.at[id].evidence.count += 1.0 / sizes[stretch->round];
    }
    finish(&in, &small_regions);
}

/* The replay keeps each task on its thread, so one that is kept off the CPU would hold the job up
 * for as long as it did. In truth the others take the tasks that it misses. */
static void remove_off_cpu(weighing *in, uint32_t id, uint32_t event)
{
    fr_off_cpu off_cpu = fr_off_cpu_of(in->search->trace, event);
    fr_finding *candidate = &in->search->candidates.at[id];
    if (off_cpu.call_preempted_ns)
        fr_fix(candidate, FR_EDIT_OWN, event, -off_cpu.call_preempted_ns);
    if (off_cpu.preempted_ns)
        fr_fix(candidate, FR_EDIT_BURST, event, -off_cpu.preempted_ns);
}

void fr_find_small_tasks(fr_search *search)
{
    const fr_trace *trace = search->trace;
    weighing in = start(search);
    FR_AUTO bool *removed = FR_NEW(bool, fr_event_count(trace));
    FR_EACH (task, fr_tasks(trace)) {
        if (task->created == FR_NONE)
            continue;
        uint32_t id = candidate_at(&in, task->created);
        /* What follows the start is the task's first burst, and what ends that is its end or a
         * wait. */
        const uint32_t events[] = {task->created, task->started, task->started + 1};
        for (size_t i = 0; i < FR_COUNT(events); i++) {
            uint8_t class = fr_pool_of(trace, events[i])->class;
            if (!removed[events[i]] && (class == FR_CLASS_TASK || class == FR_CLASS_TEAM)) {
                remove_call(&in, id, events[i]);
                trim_burst(&in, id, events[i]);
                if (fr_location_of(trace, events[i]) != fr_location_of(trace, task->created))
                    remove_off_cpu(&in, id, events[i]);
            }
            removed[events[i]] = true;
        }
        search->candidates.at[id].evidence.base +=
            (double)fr_burst_ns(search->trace, task->started + 1) *
            (1 - in.runtime_shares[fr_pool_id(trace, task->started + 1)]);
        search->candidates.at[id].evidence.count += 1;
    }
    finish(&in, &small_tasks);
}
