#include "explain/findings/search.h"

#include "trace/callers.h"

/* Asking every rank would take time with the square of the ranks, so a few stand for all. The
 * others count as waiting if this share of those is in a wait near both ends of the
 * stretch. */
enum { WITNESSES = 8 };
#define IDLE 0.8

uint32_t fr_candidate_for(fr_search *search, uint64_t key, uint32_t place)
{
    if (!fr_map_get(&search->keys, key)) {
        FR_PUSH(search->candidates, (fr_finding){.place = place});
        fr_map_set(&search->keys, key, (uint32_t)search->candidates.count);
    }
    return fr_map_get(&search->keys, key) - 1;
}

void fr_fix(fr_finding *candidate, fr_edit_kind kind, uint32_t index, int64_t value)
{
    if (value || kind == FR_EDIT_SOURCE)
        fr_edits_add(&candidate->fix, (fr_edit){kind, index, value});
}

void fr_fix_further(fr_finding *candidate, fr_edit_kind kind, uint32_t index, int64_t value)
{
    if (value)
        fr_edits_add(&candidate->further, (fr_edit){kind, index, value});
}

void fr_release_call(const fr_trace *trace, fr_finding *candidate, uint32_t event)
{
    for (uint32_t d = fr_first_dependency(trace, event); d < fr_first_dependency(trace, event + 1);
         d++)
        fr_fix(candidate, FR_EDIT_SOURCE, d, FR_NONE);
}

void fr_add_work(fr_search *search, uint32_t event, int64_t ns)
{
    fr_packed_set(&search->work_ns, 1, event, &(int64_t){fr_work_ns(search, event) + ns});
}

void fr_involve(fr_finding *candidate, uint32_t rank)
{
    fr_ids *ranks = &candidate->ranks;
    if (ranks->count && FR_LAST(*ranks) == rank)
        return;
    if (ranks->count == ranks->capacity) {
        fr_ids_make_set(ranks);
        FR_RESERVE(*ranks, 2 * ranks->count + 64);
    }
    FR_PUSH(*ranks, rank);
}

int64_t fr_running_ns(const fr_trace *trace, uint32_t event)
{
    fr_off_cpu off_cpu = fr_off_cpu_of(trace, event);
    return fr_pool_of(trace, event)->hole
               ? 0
               : fr_max(fr_burst_ns(trace, event) - off_cpu.preempted_ns - off_cpu.blocked_ns, 0);
}

int64_t fr_unpreempted_ns(const fr_trace *trace, uint32_t event)
{
    return fr_pool_of(trace, event)->hole
               ? 0
               : fr_burst_ns(trace, event) - fr_off_cpu_of(trace, event).preempted_ns;
}

int64_t fr_recording_in_burst_ns(const fr_search *search, uint32_t event)
{
    const fr_process *process = &fr_trace_source(search->trace)
                                     ->processes.at[fr_location_of(search->trace, event)->process];
    return fr_min(fr_burst_ns(search->trace, event), (int64_t)process->call_cost_ns);
}

/* The call that the process waits in at that time, or FR_NONE. */
static uint32_t waiting_call(const fr_trace *trace, size_t process, int64_t ns)
{
    const fr_location *location = fr_main_location(trace, process);
    uint32_t event = fr_find_event(trace, location, ns);
    return event > location->init_event && fr_is_mpi_class(fr_pool_of(trace, event)->class) &&
                   fr_enter_ns(trace, event) <= ns && ns < fr_leave_ns(trace, event) &&
                   fr_waited_ns(trace, event) > 0
               ? event
               : FR_NONE;
}

bool fr_others_wait(const fr_trace *trace, size_t process, int64_t end_ns, int64_t length_ns)
{
    size_t count = fr_process_count(trace), asked = (size_t)fr_min((int64_t)count - 1, WITNESSES),
           waiting = 0;
    for (size_t i = 0; i < asked; i++) {
        size_t other = (process + 1 + i * (count - 1) / asked) % count;
        waiting +=
            waiting_call(trace, other, end_ns - length_ns / FR_EDGE_PART * (FR_EDGE_PART - 1)) !=
                FR_NONE &&
            waiting_call(trace, other, end_ns - length_ns / FR_EDGE_PART) != FR_NONE;
    }
    return (double)waiting >= IDLE * (double)asked;
}

int64_t fr_share_out(fr_search *search, uint32_t id, size_t process, int64_t at_ns, int64_t work_ns,
                     fr_tally *wait_sites)
{
    const fr_trace *trace = search->trace;
    size_t count = fr_process_count(trace);
    int64_t each_ns = work_ns / (int64_t)count, moved_ns = 0;
    for (size_t other = 0; other < count; other++) {
        uint32_t call = other == process ? FR_NONE : waiting_call(trace, other, at_ns);
        if (call == FR_NONE)
            continue;
        fr_fix(&search->candidates.at[id], FR_EDIT_BURST, call, each_ns);
        moved_ns += each_ns;
        fr_tally_add(wait_sites, id, fr_pool_of(trace, call)->site, (double)work_ns);
    }
    return moved_ns;
}

uint32_t fr_caller_of(const fr_trace *trace, uint32_t event)
{
    return fr_site_of(trace, event)->frames[0];
}

void fr_blame_work(const fr_trace *trace, fr_finding *candidate, uint32_t place, uint32_t site)
{
    const fr_source *source = fr_trace_source(trace);
    uint32_t caller = fr_main_caller(trace, site, place);
    bool is_own = place >= FR_FIRST_REAL_PLACE && !fr_is_system_code(source, place);
    candidate->place = caller != FR_NONE                  ? caller
                       : is_own || site < FR_SITE_UNKNOWN ? place
                                                          : fr_site_at(source, site)->frames[0];
    candidate->evidence.work_place = place;
    candidate->evidence.work_site = site;
}

void fr_blame_call(const fr_trace *trace, fr_finding *candidate, uint32_t site)
{
    candidate->place = fr_trace_site(trace, site)->frames[0];
    candidate->evidence.site = site;
}

uint32_t fr_top_site(const fr_tally *sites, uint32_t row)
{
    const fr_tally_cell *top = fr_tally_largest(sites, row);
    return top ? top->column : FR_NONE;
}
