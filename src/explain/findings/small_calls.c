/* Small collectives or one-sided transfers in a tight loop. Fix: one call does for each row. */
#include "explain/findings/search.h"

/* A shorter row is not worth an array. With more work between them, one call might need the last.
 */
enum { SMALLEST_ROW = 8, GAP_NS = 1000 };

static const fr_fault small_calls = {
    .symptom = "{ranks} make{one_rank?s|} {count} small calls to {call}, in tight loops.",
    .remedies = {{FR_CHANGE_CODE, "Unless one call needs the result of another, gather the values "
                                  "of each loop in an array, and make one call for it."}}};

static void merge_row(fr_search *search, fr_tally *counts, uint32_t first, uint32_t last)
{
    const fr_trace *trace = search->trace;
    uint32_t site = fr_pool_of(trace, first)->site,
             id = fr_candidate_for(search, site, fr_caller_of(trace, first));
    fr_finding *candidate = &search->candidates.at[id];
    for (uint32_t event = first; event < last; event++) {
        fr_fix(candidate, FR_EDIT_OWN, event, -fr_own_ns(search->trace, event));
        fr_fix(candidate, FR_EDIT_BURST, event + 1, -fr_recording_in_burst_ns(search, event + 1));
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++)
            fr_fix(candidate, FR_EDIT_SOURCE, d, FR_NONE);
    }
    candidate->estimate_ns += (double)(fr_enter_ns(trace, last) - fr_enter_ns(trace, first));
    fr_involve(candidate, fr_location_of(trace, first)->rank);
    fr_tally_add(counts, id, site, last - first + 1);
}

void fr_find_small_calls(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_small_call_range calls = fr_small_calls(trace);
    FR_SCOPED(fr_tally) counts = {0};
    for (size_t first = 0, end; first < calls.count; first = end) {
        uint32_t site = fr_pool_of(trace, calls.at[first])->site;
        for (end = first + 1; end < calls.count && calls.at[end] == calls.at[end - 1] + 1 &&
                              fr_pool_of(trace, calls.at[end])->site == site &&
                              fr_work_ns(search, calls.at[end]) <= GAP_NS;)
            end++;
        if (end - first >= SMALLEST_ROW)
            merge_row(search, &counts, calls.at[first], calls.at[end - 1]);
    }
    for (size_t id = search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        const fr_tally_cell *count = fr_tally_largest(&counts, (uint32_t)id);
        candidate->fault = &small_calls;
        candidate->evidence = (fr_evidence){.site = count->column, .count = count->sum};
    }
}
