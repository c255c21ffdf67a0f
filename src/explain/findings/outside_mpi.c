/* Work that some ranks do before MPI_Init or after MPI_Finalize, while the others can only wait or
 * have ended. Fix: all ranks do an equal part. */
#include <math.h>

#include "explain/findings/search.h"

/* Starting a process differs by this much from rank to rank. */
#define LEAST_EXCESS_NS (50 * FR_MS)
/* A rank is named if it has this part of the busiest one's work. */
#define HEAVY_PART 0.5
/* The work is serial if the others' mean is below this part of the busiest one's. */
#define LIGHT_PART 0.5

static const fr_fault before_init = {
    .symptom = "{ranks} spend{one_rank?s|} {time_s} before MPI_Init, most in {work}, while the "
               "others wait there.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "If that work can run by itself, do it in a small job before "
                  "this one."},
                 {FR_CHANGE_CODE, "Do it after MPI_Init, and share it among the ranks."}}};
static const fr_fault after_finalize = {
    .symptom = "{ranks} run{one_rank?s|} on for {time_s} after MPI_Finalize, most in {work}, when "
               "the others have ended.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "If that work can run by itself, do it in a small job after "
                  "this one."},
                 {FR_CHANGE_CODE, "Do it before MPI_Finalize, and share it among the ranks."}}};

/* The events whose bursts lie there. */
static fr_stretch stretch_of(const fr_trace *trace, uint32_t process, bool is_before)
{
    const fr_location *at = fr_main_location(trace, process);
    return is_before ? (fr_stretch){0, process, at->first_event + 1, at->init_event + 1}
                     : (fr_stretch){0, process, at->finalize_event + 1, at->end_event};
}

static int64_t call_of(const fr_trace *trace, uint32_t event)
{
    return fr_pool_of(trace, event)->class == FR_CLASS_INIT ? 0 : fr_own_ns(trace, event);
}

static double measure(const fr_trace *trace, fr_stretch stretch)
{
    double ns = 0;
    for (uint32_t event = stretch.first; event < stretch.end; event++)
        ns += (double)(fr_unpreempted_ns(trace, event) + call_of(trace, event));
    return ns;
}

static void even_out(const fr_trace *trace, fr_finding *candidate, fr_stretch stretch,
                     double work_ns, double mean_ns, fr_tally *pools)
{
    if (work_ns <= mean_ns && stretch.end > stretch.first)
        fr_fix(candidate, FR_EDIT_BURST, stretch.end - 1, llround(mean_ns - work_ns));
    for (uint32_t event = stretch.first; event < stretch.end && work_ns > mean_ns; event++) {
        double change = mean_ns / work_ns - 1;
        fr_fix(candidate, FR_EDIT_BURST, event,
               llround(change * (double)fr_unpreempted_ns(trace, event)));
        fr_fix(candidate, FR_EDIT_OWN, event, llround(change * (double)call_of(trace, event)));
        fr_tally_add(pools, 0, fr_pool_id(trace, event), (double)fr_unpreempted_ns(trace, event));
    }
}

static void search_side(fr_search *search, bool is_before)
{
    const fr_trace *trace = search->trace;
    uint32_t count = (uint32_t)fr_process_count(trace);
    FR_AUTO double *work_ns = FR_NEW(double, count);
    double sum_ns = 0, most_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum_ns += work_ns[i] = measure(trace, stretch_of(trace, i, is_before));
        most_ns = fmax(most_ns, work_ns[i]);
    }
    double mean_ns = sum_ns / count;
    if (most_ns - mean_ns < LEAST_EXCESS_NS ||
        sum_ns - most_ns > LIGHT_PART * most_ns * (count - 1))
        return;
    uint32_t id = fr_candidate_for(search, is_before, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    FR_SCOPED(fr_tally) pools = {0};
    for (uint32_t i = 0; i < count; i++) {
        even_out(trace, candidate, stretch_of(trace, i, is_before), work_ns[i], mean_ns, &pools);
        if (work_ns[i] >= HEAVY_PART * most_ns)
            fr_involve(candidate, fr_main_location(trace, i)->rank);
    }
    candidate->estimate_ns = most_ns - mean_ns;
    if (!fr_is_promising(search, candidate))
        return;
    const fr_pool *pool = fr_pool_at(trace, fr_tally_largest(&pools, 0)->column);
    candidate->fault = is_before ? &before_init : &after_finalize;
    candidate->evidence.ns = most_ns;
    fr_blame_work(trace, candidate, fr_top_place(trace, pool), pool->site);
}

void fr_find_work_outside_mpi(fr_search *search)
{
    if (fr_process_count(search->trace) < 2)
        return;
    search_side(search, true);
    search_side(search, false);
}
