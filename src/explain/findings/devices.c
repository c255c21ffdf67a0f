/* A device that idles while its host works, and copies with no kernel beside them. Fixes: the host
 * does that work while it would otherwise wait; copies run during the kernels around them. */
#include "explain/findings/search.h"

/* Shorter work is about what a launch costs. With fewer kernels there is no loop to pipeline. */
enum { SHORTEST_NS = 20000, LEAST_KERNELS = 4 };

static const fr_fault idle_device = {
    .symptom = "{on_ranks}the device idles for {time_s} while the host runs {work}, and the host "
               "then waits for it in {waits_in}.",
    .remedies = {
        {FR_CHANGE_CODE, "Unless that work needs the device's results, do it before that wait."}}};
static const fr_fault exposed_copies = {
    .symptom = "{on_ranks}copies of {bytes} take {time_s} while no kernel runs, most from {call}.",
    .remedies = {{FR_CHANGE_CODE,
                  "Keep the data on the device, or copy one piece on a second "
                  "stream or queue while a kernel works on another that does not need it."}}};

/* The host's work between a wait for the device and its next call to it can be moved before that
 * wait. */
static void move_host_work(fr_search *search, uint32_t last, uint32_t wait, fr_tally *pools,
                           fr_tally *sites)
{
    int64_t spare_ns = fr_waited_ns(search->trace, wait);
    const fr_trace *trace = search->trace;
    const fr_location *location = fr_location_of(trace, wait);
    for (uint32_t event = last + 1; event < location->finalize_event && spare_ns > 0; event++) {
        const fr_pool *pool = fr_pool_of(trace, event);
        int64_t ns = pool->hole ? 0 : fr_min(fr_work_ns(search, event), spare_ns);
        if (ns >= SHORTEST_NS) {
            uint32_t place = fr_top_place(trace, pool),
                     id = fr_candidate_for(search, fr_trace_place(trace, place)->function, place);
            fr_finding *candidate = &search->candidates.at[id];
            fr_fix(candidate, FR_EDIT_BURST, event, -ns);
            fr_fix(candidate, FR_EDIT_BURST, wait, ns);
            fr_involve(candidate, location->rank);
            fr_tally_add(pools, id, fr_pool_id(trace, event), (double)fr_work_ns(search, event));
            fr_tally_add(sites, id, fr_pool_of(trace, wait)->site, (double)ns);
            candidate->estimate_ns += (double)fr_work_ns(search, event);
            spare_ns -= ns;
        }
        if (pool->class == FR_CLASS_DEVICE)
            return;
    }
}

void fr_find_idle_devices(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_SCOPED(fr_tally) pools = {0}, sites = {0};
    /* A wait for a kernel and a blocking copy of its results are one wait. */
    uint32_t longest = FR_NONE;
    for (uint32_t event = 0; event + 1 < fr_event_count(trace); event++) {
        if (fr_pool_of(trace, event)->class != FR_CLASS_DEVICE)
            continue;
        longest = longest == FR_NONE || fr_waited_ns(trace, event) > fr_waited_ns(trace, longest)
                      ? event
                      : longest;
        if (fr_pool_of(trace, event + 1)->class == FR_CLASS_DEVICE &&
            fr_work_ns(search, event + 1) < SHORTEST_NS)
            continue;
        if (fr_waited_ns(trace, event) > 0)
            move_host_work(search, event, longest, &pools, &sites);
        longest = FR_NONE;
    }
    for (uint32_t id = (uint32_t)search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        const fr_pool *pool = fr_pool_at(trace, fr_tally_largest(&pools, id)->column);
        candidate->fault = &idle_device;
        candidate->evidence =
            (fr_evidence){.wait_site = fr_top_site(&sites, id), .ns = candidate->estimate_ns};
        fr_blame_work(trace, candidate, fr_top_place(trace, pool), pool->site);
    }
}

static int64_t length_of(const fr_trace *trace, const fr_work *work)
{
    return fr_length_ns(trace, work->event);
}

/* A copy can hide behind the kernel before it, as far as no other copy does. The first has none. */
static void hide_copies(fr_search *search, const fr_work *first, const fr_work *end,
                        fr_tally *sites)
{
    const fr_trace *trace = search->trace;
    int64_t spare_ns = 0, busy_until_ns = 0;
    size_t kernels = 0;
    for (const fr_work *work = first; work < end; work++)
        kernels += fr_pool_of(trace, work->event)->class == FR_CLASS_KERNEL;
    for (const fr_work *work = first; work < end && kernels >= LEAST_KERNELS; work++) {
        fr_trace_event event = fr_event_at(trace, work->event);
        if (fr_pool_of(trace, work->event)->class == FR_CLASS_KERNEL) {
            spare_ns = length_of(trace, work) +
                       (work > first && fr_pool_of(trace, work[-1].event)->class == FR_CLASS_KERNEL
                            ? spare_ns
                            : 0);
            busy_until_ns = fr_max(busy_until_ns, event.leave);
            continue;
        }
        int64_t alone_until_ns =
            work + 1 < end ? fr_min(event.leave, fr_enter_ns(trace, work[1].event)) : event.leave;
        int64_t ns = fr_min(alone_until_ns - fr_max(event.enter, busy_until_ns), spare_ns);
        if (ns <= 0 || work->submitted == FR_NONE)
            continue;
        uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
        fr_finding *candidate = &search->candidates.at[id];
        fr_fix(candidate, FR_EDIT_OWN, work->event, -ns);
        fr_involve(candidate, fr_location_of(trace, work->event)->rank);
        fr_tally_add(sites, id, fr_pool_of(trace, work->submitted)->site, (double)ns);
        candidate->estimate_ns += (double)length_of(trace, work);
        candidate->evidence.bytes += (double)work->bytes;
        spare_ns -= ns;
    }
}

void fr_find_exposed_copies(fr_search *search)
{
    const fr_trace *trace = search->trace;
    const fr_work *last = FR_END(fr_device_work(trace));
    FR_SCOPED(fr_tally) sites = {0};
    for (const fr_work *first = fr_device_work(trace).at, *end; first < last; first = end) {
        for (end = first; end < last && fr_location_of(trace, end->event)->process ==
                                            fr_location_of(trace, first->event)->process;)
            end++;
        hide_copies(search, first, end, &sites);
    }
    fr_finding *candidate =
        search->candidates.count > search->first ? &search->candidates.at[search->first] : NULL;
    if (candidate && fr_is_promising(search, candidate)) {
        candidate->fault = &exposed_copies;
        candidate->evidence.ns = candidate->estimate_ns;
        fr_blame_call(trace, candidate, fr_top_site(&sites, (uint32_t)search->first));
    }
}
