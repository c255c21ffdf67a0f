#include "replay/network/cycles.h"

#include "base/text/units.h"
#include "replay/future.h"

/* The send that a dependency needs, or FR_NONE. */
static uint32_t needed_send(const fr_trace *trace, uint32_t index)
{
    fr_dependency dependency = fr_dependency_at(trace, index);
    uint32_t message = fr_message_of(dependency);
    return message != FR_NONE && dependency.source == fr_message_at(trace, message).send
               ? dependency.source
               : FR_NONE;
}

/* Time cannot pass all the way round a circle. */
static bool may_have_cycle(const fr_trace *trace)
{
    if (!fr_trace_has(trace).real_machine || fr_has_holes(trace) || fr_is_thinned(trace) ||
        fr_trace_sums(trace).lost_events || fr_trace_source(trace)->damaged)
        return false;
    bool goes_back = false;
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        fr_trace_event at = fr_event_at(trace, event);
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++) {
            if (fr_lateness_ns(trace, event, fr_dependency_at(trace, d)) >= at.leave - at.enter)
                goes_back |= needed_send(trace, d) != FR_NONE;
        }
    }
    for (size_t i = 0; i < fr_message_count(trace) && goes_back; i++) {
        const uint32_t ends[] = {fr_message_at(trace, i).send, fr_message_at(trace, i).received};
        for (size_t k = 0; k < FR_COUNT(ends); k++)
            if (ends[k] != FR_NONE &&
                fr_location_of(trace, ends[k]) !=
                    fr_main_location(trace, fr_location_of(trace, ends[k])->process))
                return false;
    }
    return goes_back;
}

typedef struct {
    uint32_t event, needs; /* the second is the send that it is stuck on, or FR_NONE */
} position;

static void walk(const fr_trace *trace, fr_waiters *waiters, fr_future *entered, position *at,
                 uint32_t thread)
{
    for (; at->event < fr_location_at(trace, thread)->end_event; at->event++) {
        fr_resolve(waiters, &entered[at->event], 0);
        for (uint32_t d = fr_first_dependency(trace, at->event);
             d < fr_first_dependency(trace, at->event + 1); d++) {
            at->needs = needed_send(trace, d);
            if (at->needs != FR_NONE && entered[at->needs] < 0) {
                fr_wait(waiters, &entered[at->needs], thread);
                return;
            }
        }
    }
    at->needs = FR_NONE;
}

static int describe(const fr_trace *trace, const position *positions, uint32_t thread,
                    fr_error *err)
{
    for (size_t i = 0; i < fr_location_count(trace); i++)
        thread = fr_pool_of(trace, positions[thread].needs)->location;
    FR_AUTO fr_ids ranks = {0};
    uint32_t other = thread;
    do {
        FR_PUSH(ranks, fr_location_at(trace, other)->rank);
        other = fr_pool_of(trace, positions[other].needs)->location;
    } while (other != thread);
    fr_ids_make_set(&ranks);
    uint32_t event = positions[thread].event;
    FR_AUTO char *site = fr_describe_site(fr_trace_source(trace), fr_pool_of(trace, event)->site);
    fr_fail(err,
            "the trace is cyclic: on %s, each receive waits for a message that is sent only after "
            "it, such as %.200s at %s on rank %u. It cannot be replayed; record the job again, or "
            "leave that stretch out with --window",
            fr_show_ranks(ranks.at, ranks.count).text, site,
            fr_show_time((double)fr_enter_ns(trace, event)).text,
            fr_location_at(trace, thread)->rank);
    return -1;
}

int fr_check_for_cycles(const fr_trace *trace, fr_error *err)
{
    if (!may_have_cycle(trace))
        return 0;
    uint32_t threads = (uint32_t)fr_location_count(trace);
    fr_waiters waiters = {FR_NEW(fr_future, threads), {0}};
    FR_AUTO fr_future *entered = fr_futures_new(fr_event_count(trace));
    FR_AUTO position *positions = FR_NEW(position, threads);
    for (uint32_t thread = 0; thread < threads; thread++) {
        positions[thread].event = fr_location_at(trace, thread)->first_event;
        FR_PUSH(waiters.runnable, thread);
    }
    while (waiters.runnable.count) {
        uint32_t thread = waiters.runnable.at[--waiters.runnable.count];
        walk(trace, &waiters, entered, &positions[thread], thread);
    }
    int status = 0;
    for (uint32_t thread = 0; thread < threads && status == 0; thread++)
        if (positions[thread].needs != FR_NONE)
            status = describe(trace, positions, thread, err);
    FR_FREE(waiters.chain, waiters.runnable.at);
    return status;
}
