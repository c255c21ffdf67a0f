/* Barriers between ranks that exchange nothing by other means than messages. Fix: they go. */
#include "explain/findings/search.h"

/* Fewer are there to time the program, or to order its start and end. */
enum { LEAST_VISITS = 3 };

static const fr_fault needless_barrier = {
    .symptom =
        "{ranks} wait{one_rank?s|} {count} times in {call}, though no file or window is used "
        "around it.",
    .remedies = {{FR_CHANGE_CODE, "Unless it orders shared memory, or receives from any source, "
                                  "remove that barrier: messages need none."}}};

/* The ranks may be passing data through a file or a window, and then the barrier orders that. A log
 * is only ever written, so it takes a read, a new name or MPI-IO. */
static bool *find_side_channels(const fr_trace *trace)
{
    bool *uses = FR_NEW(bool, fr_event_count(trace));
    FR_EACH (access, fr_file_accesses(trace))
        if (access->event != FR_NONE &&
            (access->op.flags & FR_FILE_MPI ||
             (access->op.action != FR_FILE_WRITE && access->op.action != FR_FILE_FLUSH)))
            uses[access->event] = true;
    return uses;
}

/* Counts each site's barriers, in the column that says whether they may be needed. */
static void count_barriers(const fr_trace *trace, const bool *is_barrier, fr_tally *visits)
{
    FR_AUTO bool *uses_files = find_side_channels(trace);
    for (size_t process = 0; process < fr_process_count(trace); process++) {
        const fr_location *location = fr_main_location(trace, process);
        uint32_t last = FR_NONE;
        bool before = false, since = false;
        for (uint32_t event = location->init_event; event <= location->finalize_event; event++) {
            since |= uses_files[event] || fr_pool_of(trace, event)->class == FR_CLASS_ONE_SIDED;
            if (!is_barrier[event] && event < location->finalize_event)
                continue;
            if (last != FR_NONE)
                fr_tally_add(visits, fr_pool_of(trace, last)->site, before || since, 1);
            before = since && last != FR_NONE;
            since = false;
            last = event;
        }
    }
}

static void remove_barrier(fr_search *search, const fr_part *part, fr_tally *sites)
{
    const fr_trace *trace = search->trace;
    uint32_t place = fr_caller_of(trace, part->done), id = fr_candidate_for(search, 0, place);
    fr_finding *candidate = &search->candidates.at[id];
    fr_release_call(trace, candidate, part->done);
    fr_fix(candidate, FR_EDIT_OWN, part->done, -fr_own_ns(trace, part->done));
    fr_involve(candidate, part->rank);
    candidate->estimate_ns +=
        (double)fr_length_ns(trace, part->done) / (double)fr_process_count(trace);
    candidate->evidence.count++;
    fr_tally_add(sites, 0, fr_pool_of(trace, part->done)->site,
                 (double)fr_length_ns(trace, part->done));
}

static bool is_blocking_barrier(const fr_trace *trace, const fr_part *part)
{
    const fr_collective *collective = fr_collective_at(trace, part->collective);
    return collective->pattern == FR_PATTERN_BARRIER && !collective->of_threads &&
           part->start == part->done &&
           strcmp(fr_trace_name(trace, fr_site_of(trace, part->done)->callee), "MPI_Barrier") == 0;
}

void fr_find_needless_barriers(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_AUTO bool *is_barrier = NULL;
    FR_EACH (part, fr_parts(trace)) {
        if (!is_blocking_barrier(trace, part))
            continue;
        is_barrier = is_barrier ? is_barrier : FR_NEW(bool, fr_event_count(trace));
        is_barrier[part->done] = true;
    }
    if (!is_barrier)
        return;
    FR_SCOPED(fr_tally) visits = {0}, sites = {0};
    count_barriers(trace, is_barrier, &visits);
    FR_EACH (part, fr_parts(trace)) {
        if (part->done == FR_NONE || !is_barrier[part->done])
            continue;
        uint32_t site = fr_pool_of(trace, part->done)->site;
        double free_visits = fr_tally_get(&visits, site, false),
               ranks = fr_collective_at(trace, part->collective)->part_count;
        /* One rank that uses a file at each visit is enough to need it. */
        if (free_visits >= LEAST_VISITS * ranks &&
            2 * ranks * fr_tally_get(&visits, site, true) < free_visits)
            remove_barrier(search, part, &sites);
    }
    fr_finding *candidate = sites.cells.count ? &search->candidates.at[search->first] : NULL;
    if (!candidate || !fr_is_promising(search, candidate))
        return;
    candidate->fault = &needless_barrier;
    candidate->evidence.count /= (double)candidate->ranks.count;
    fr_blame_call(trace, candidate, fr_top_site(&sites, 0));
}
