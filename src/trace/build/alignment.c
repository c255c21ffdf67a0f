/* Puts all events on one clock. Whatever then still ends before its cause is delayed. */
#include <math.h>

#include "base/text/units.h"
#include "trace/build/passes.h"

/* A delay can make further calls early. This bounds the work if the orders contradict each other.
 */
enum { MOST_PASSES = 50 };

typedef struct {
    fr_trace *trace;
    fr_map delay_ids; /* by event */
    double delay_ns; /* the largest that was needed */
    bool delayed;
} aligning;

typedef void order_visitor(aligning *in, uint32_t before, uint32_t after);

static uint32_t clock_of(const fr_trace *trace, const fr_location *location)
{
    return fr_clock_of(trace->source, location->process);
}

static void add_order(aligning *in, uint32_t before, uint32_t after)
{
    const fr_trace *trace = in->trace;
    fr_clocks_order(trace->clocks, clock_of(trace, fr_location_of(trace, before)),
                    fr_enter_ns(trace, before), clock_of(trace, fr_location_of(trace, after)),
                    fr_leave_ns(trace, after));
}

/* Each part is set against the first part, which costs far less than all pairs. */
static void visit_orders(aligning *in, order_visitor *visit, bool against_last)
{
    const fr_trace *trace = in->trace;
    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        if (message.received != FR_NONE)
            visit(in, message.send, message.received);
    }
    FR_EACH (collective, trace->collectives) {
        const fr_part *parts = &trace->parts.at[collective->first_part], *hub = parts;
        for (uint32_t i = 0; i < collective->part_count && against_last; i++)
            hub = fr_enter_ns(trace, parts[i].start) > fr_enter_ns(trace, hub->start) ? &parts[i]
                                                                                      : hub;
        for (uint32_t i = 0; i < collective->part_count && collective->synchronises; i++) {
            if (parts[i].done != FR_NONE)
                visit(in, hub->start, parts[i].done);
            if (hub->done != FR_NONE && !against_last)
                visit(in, parts[i].start, hub->done);
        }
    }
}

static void correct_times(fr_trace *trace)
{
    fr_packed moved = {0};
    FR_EACH (location, trace->locations) {
        uint32_t clock = clock_of(trace, location);
        int64_t last_ns = 0;
        for (uint32_t i = location->first_event; i < location->end_event; i++) {
            fr_trace_event event = fr_event_at(trace, i);
            event.enter = fr_max(fr_clocks_correct(trace->clocks, clock, event.enter), last_ns);
            event.leave = fr_max(fr_clocks_correct(trace->clocks, clock, event.leave), event.enter);
            last_ns = event.leave;
            fr_add_event(&moved, event);
        }
    }
    fr_packed_seal(&moved, FR_EVENT_COLUMNS);
    fr_packed_free(&trace->events);
    trace->events = moved;
    FR_EACH (stay, trace->residences) {
        uint32_t clock = clock_of(trace, fr_location_at(trace, stay->location));
        stay->begin_ns = fr_clocks_correct(trace->clocks, clock, stay->begin_ns);
        stay->end_ns = fr_clocks_correct(trace->clocks, clock, stay->end_ns);
    }
}

static void end_later(aligning *in, uint32_t event, int64_t enter_ns, int64_t leave_ns)
{
    fr_trace *trace = in->trace;
    uint32_t id = fr_map_number(&in->delay_ids, event);
    FR_EXTEND(trace->delays, (size_t)id + 1);
    trace->delays.at[id].event = event;
    trace->delays.at[id].ns += leave_ns - fr_leave_ns(trace, event);
    fr_set_event(trace, event, enter_ns, leave_ns);
}

static void delay(aligning *in, uint32_t before, uint32_t after)
{
    int64_t ns = fr_enter_ns(in->trace, before);
    if (fr_leave_ns(in->trace, after) >= ns)
        return;
    in->delay_ns = fmax(in->delay_ns, (double)(ns - fr_leave_ns(in->trace, after)));
    in->delayed = true;
    end_later(in, after, fr_enter_ns(in->trace, after), ns);
    for (uint32_t event = after + 1, end = fr_location_of(in->trace, after)->end_event;
         event < end && fr_enter_ns(in->trace, event) < ns; event++)
        end_later(in, event, ns, fr_max(fr_leave_ns(in->trace, event), ns));
}

static void check_order(aligning *in, uint32_t before, uint32_t after)
{
    in->delay_ns = fmax(in->delay_ns,
                        (double)(fr_enter_ns(in->trace, before) - fr_leave_ns(in->trace, after)));
}

/* Another tool's alignment stands, unless an effect comes long before its cause. */
static bool keeps_given_clocks(fr_trace *trace)
{
    aligning in = {.trace = trace};
    if (trace->source->has.host_clocks)
        return false;
    visit_orders(&in, check_order, true);
    bool keeps = in.delay_ns < FR_MS;
    if (in.delay_ns > 0)
        fr_source_note(trace->source, "Some calls end up to %s before what they wait for begins%s.",
                       fr_show_time(in.delay_ns).text,
                       keeps ? "" : ", so the ranks' clocks were aligned anew");
    trace->clock_error_ns = trace->source->hosts.count > 1 ? INFINITY : in.delay_ns;
    return keeps;
}

void fr_align_clocks(fr_trace *trace)
{
    if (fr_clock_count(trace->source) < 2 || keeps_given_clocks(trace))
        return;
    const fr_location *first = fr_main_location(trace, 0);
    int64_t begin_ns = fr_enter_ns(trace, first->first_event);
    trace->clocks = fr_clocks_new(fr_clock_count(trace->source), begin_ns,
                                  fr_leave_ns(trace, first->end_event - 1) - begin_ns);
    aligning in = {.trace = trace, .delayed = true};
    visit_orders(&in, add_order, false);
    double error_ns = fr_clocks_fit(trace->clocks);
    correct_times(trace);
    for (int pass = 0; pass < MOST_PASSES && in.delayed; pass++) {
        in.delayed = false;
        visit_orders(&in, delay, true);
    }
    trace->clock_error_ns = fmax(error_ns, in.delay_ns);
    free(in.delay_ids.entries);
}
