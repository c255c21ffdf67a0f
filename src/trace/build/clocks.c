/* Brings the hosts' clocks together.
 *
 * A message cannot arrive before it is sent, nor a barrier end before all have entered it, so each
 * bounds the difference of two clocks from one side. The tightest bounds of each stretch of time
 * are kept. Along a tree of the best-connected hosts, each clock gets the straight line that stays
 * farthest from the bounds, or where the drift changes and no line fits, one for each
 * neighbourhood. Whatever still arrives too early is delayed. */
#include <math.h>
#include <string.h>

#include "base/text/units.h"
#include "trace/build/loader.h"

enum { FEWEST_STRETCHES = 32, MOST_STRETCHES = 512, MOST_PASSES = 50 };
#define STRETCH_NS (10 * FR_SECOND)
#define MOST_DRIFT 1e-3

/* The receiver's clock is ahead of the sender's by at most `lead_ns` at time `at_ns`. */
typedef struct {
    double at_ns, lead_ns;
} bound;

typedef struct {
    uint32_t hosts[2];
    bound *bounds[2]; /* for each stretch: from hosts[0], and from hosts[1]; infinite if none */
} pair;

typedef struct {
    fr_trace *trace;
    int64_t begin_ns;
    double stretch_ns;
    size_t stretches;
    fr_map ids;
    FR_VEC(pair) pairs;
    double **leads_ns; /* for each host: over host 0, at each stretch's middle; NULL until known */
    double *errors_ns;
    double delay_ns; /* the largest that was needed */
    bool delayed;
} aligning;

typedef void order_visitor(aligning *in, uint32_t before, uint32_t after);

static uint32_t host_of(const fr_trace *trace, uint32_t event)
{
    return fr_clock_of(trace->source, fr_location_of(trace, event)->process);
}

static void add_bound(aligning *in, uint32_t before, uint32_t after)
{
    uint32_t from = host_of(in->trace, before), to = host_of(in->trace, after),
             low = from < to ? from : to, high = from + to - low;
    if (from == to)
        return;
    uint64_t key = (uint64_t)low << 32 | high;
    if (!fr_map_get(&in->ids, key)) {
        bound *bounds = FR_NEW(bound, 2 * in->stretches);
        for (size_t i = 0; i < 2 * in->stretches; i++)
            bounds[i].lead_ns = INFINITY;
        FR_PUSH(in->pairs, (pair){{low, high}, {bounds, bounds + in->stretches}});
        fr_map_set(&in->ids, key, (uint32_t)in->pairs.count);
    }
    /* Times are those of the lower host, so that both directions use one clock. */
    bound seen = {
        (double)((from == low ? fr_enter_ns(in->trace, before) : fr_leave_ns(in->trace, after)) -
                 in->begin_ns),
        (double)(fr_leave_ns(in->trace, after) - fr_enter_ns(in->trace, before))};
    bound *kept = &in->pairs.at[fr_map_get(&in->ids, key) - 1].bounds[from != low][fr_clamp(
        (int64_t)(seen.at_ns / in->stretch_ns), 0, (int64_t)in->stretches - 1)];
    if (seen.lead_ns < kept->lead_ns)
        *kept = seen;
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

/* The range in which the second host's lead at time 0 can lie, given a drift. */
static void find_range(const pair *both, size_t first, size_t end, double drift, double range[2])
{
    range[0] = -INFINITY;
    range[1] = INFINITY;
    for (size_t i = first; i < end; i++) {
        range[0] = fmax(range[0], -both->bounds[1][i].lead_ns - drift * both->bounds[1][i].at_ns);
        range[1] = fmin(range[1], both->bounds[0][i].lead_ns - drift * both->bounds[0][i].at_ns);
    }
}

/* The range's width is concave in the drift, so a ternary search finds its peak. Without bounds
 * from both sides at several times, the drift is taken as zero. */
static double find_drift(const pair *both, size_t first, size_t end)
{
    double low = -MOST_DRIFT, high = MOST_DRIFT, left[2], right[2];
    for (int step = 0; step < 60; step++) {
        double a = low + (high - low) / 3, b = high - (high - low) / 3;
        find_range(both, first, end, a, left);
        find_range(both, first, end, b, right);
        if (left[1] - left[0] < right[1] - right[0])
            low = a;
        else
            high = b;
    }
    return fabs(low) < 0.99 * MOST_DRIFT ? low : 0;
}

/* How far the steepest and the flattest line that fit can be from the chosen one, at either end. */
static double drift_error_ns(const aligning *in, const pair *both, double drift, double lead_ns)
{
    double error_ns = 0, range[2];
    for (int sign = -1; sign <= 1; sign += 2) {
        double fits = drift, fails = sign * MOST_DRIFT;
        for (int step = 0; step < 40; step++) {
            find_range(both, 0, in->stretches, (fits + fails) / 2, range);
            *(range[0] <= range[1] ? &fits : &fails) = (fits + fails) / 2;
        }
        find_range(both, 0, in->stretches, fits, range);
        double at_start_ns = (range[0] + range[1]) / 2 - lead_ns;
        error_ns = fmax(error_ns,
                        fmax(fabs(at_start_ns), fabs(at_start_ns + (fits - drift) * in->stretch_ns *
                                                                       (double)in->stretches)));
    }
    return error_ns;
}

/* Fills in the second host's lead over the first, and returns how far off that can be. */
static double fit_pair(const aligning *in, const pair *both, double *leads_ns)
{
    double whole_drift = find_drift(both, 0, in->stretches), whole[2], error_ns = 0;
    find_range(both, 0, in->stretches, whole_drift, whole);
    if (whole[0] <= whole[1] && isfinite(whole[1] - whole[0]))
        error_ns = drift_error_ns(in, both, whole_drift, (whole[0] + whole[1]) / 2);
    for (size_t i = 0; i < in->stretches; i++) {
        double drift = whole_drift, range[2] = {whole[0], whole[1]};
        /* No straight line fits: take ever fewer stretches around this one. */
        for (size_t reach = in->stretches / 2; reach >= 1 && range[0] > range[1]; reach /= 2) {
            size_t first = i > reach ? i - reach : 0,
                   end = (size_t)fr_min((int64_t)(i + reach + 1), (int64_t)in->stretches);
            double near_drift = find_drift(both, first, end), near[2];
            find_range(both, first, end, near_drift, near);
            if (!isfinite(near[1] - near[0]))
                break;
            drift = near_drift;
            memcpy(range, near, sizeof range);
        }
        double middle_ns = isfinite(range[1] - range[0]) ? (range[0] + range[1]) / 2
                                                         : fmax(range[0], fmin(0, range[1]));
        leads_ns[i] = middle_ns + drift * ((double)i + 0.5) * in->stretch_ns;
        error_ns = fmax(error_ns, fabs(range[1] - range[0]) / 2);
    }
    return error_ns;
}

/* Dijkstra's algorithm on the pairs' errors. A host that none reaches keeps its wall clock. */
static void connect_hosts(aligning *in)
{
    double *widths_ns = FR_NEW(double, in->pairs.count), range[2];
    for (size_t i = 0; i < in->pairs.count; i++) {
        find_range(&in->pairs.at[i], 0, in->stretches,
                   find_drift(&in->pairs.at[i], 0, in->stretches), range);
        widths_ns[i] = fmin(fabs(range[1] - range[0]) / 2, 1e18);
    }
    for (;;) {
        const pair *best = NULL;
        double best_ns = INFINITY;
        for (size_t i = 0; i < in->pairs.count; i++) {
            const uint32_t *hosts = in->pairs.at[i].hosts;
            double total_ns =
                widths_ns[i] + fmin(in->errors_ns[hosts[!in->leads_ns[hosts[0]]]], 1e18);
            if (!in->leads_ns[hosts[0]] != !in->leads_ns[hosts[1]] && total_ns < best_ns) {
                best = &in->pairs.at[i];
                best_ns = total_ns;
            }
        }
        if (!best)
            break;
        bool forwards = in->leads_ns[best->hosts[0]];
        uint32_t known = best->hosts[!forwards], added = best->hosts[forwards];
        double *leads_ns = in->leads_ns[added] = FR_NEW(double, in->stretches);
        in->errors_ns[added] = in->errors_ns[known] + fit_pair(in, best, leads_ns);
        for (size_t i = 0; i < in->stretches; i++)
            leads_ns[i] = in->leads_ns[known][i] + (forwards ? leads_ns[i] : -leads_ns[i]);
    }
    free(widths_ns);
}

static int64_t corrected(const aligning *in, const double *leads_ns, int64_t ns)
{
    double position = ((double)(ns - in->begin_ns) - leads_ns[0]) / in->stretch_ns - 0.5;
    size_t left = (size_t)fmax(0, fmin(position, (double)in->stretches - 2));
    double lead_ns =
        leads_ns[left] + (leads_ns[left + 1] - leads_ns[left]) * (position - (double)left);
    return fr_clamp(ns - llround(fmax(-1e18, fmin(lead_ns, 1e18))), 0, FR_MAX_TIME_NS);
}

static void move_clocks(const aligning *in)
{
    fr_trace *trace = in->trace;
    fr_packed moved = {0};
    FR_EACH (location, trace->locations) {
        const double *leads_ns = in->leads_ns[fr_clock_of(trace->source, location->process)];
        int64_t last_ns = 0;
        for (uint32_t i = location->first_event; i < location->end_event; i++) {
            fr_trace_event event = fr_event_at(trace, i);
            if (leads_ns) {
                event.enter = fr_max(corrected(in, leads_ns, event.enter), last_ns);
                last_ns = event.leave = fr_max(corrected(in, leads_ns, event.leave), event.enter);
            }
            int64_t cells[FR_EVENT_COLUMNS];
            fr_event_cells(event, cells);
            fr_packed_add(&moved, FR_EVENT_COLUMNS, cells);
        }
    }
    fr_packed_seal(&moved, FR_EVENT_COLUMNS);
    fr_packed_free(&trace->events);
    trace->events = moved;
    FR_EACH (stay, trace->residences) {
        const double *leads_ns =
            in->leads_ns[trace->source->processes.at[trace->locations.at[stay->location].process]
                             .host];
        if (leads_ns)
            *stay =
                (fr_residence){stay->location, stay->cpu, corrected(in, leads_ns, stay->begin_ns),
                               corrected(in, leads_ns, stay->end_ns)};
    }
}

static void delay(aligning *in, uint32_t before, uint32_t after)
{
    int64_t ns = fr_enter_ns(in->trace, before);
    if (fr_leave_ns(in->trace, after) >= ns)
        return;
    in->delay_ns = fmax(in->delay_ns, (double)(ns - fr_leave_ns(in->trace, after)));
    in->delayed = true;
    fr_set_event(in->trace, after, fr_enter_ns(in->trace, after), ns);
    for (uint32_t event = after + 1, end = fr_location_of(in->trace, after)->end_event;
         event < end && fr_enter_ns(in->trace, event) < ns; event++)
        fr_set_event(in->trace, event, ns, fr_max(fr_leave_ns(in->trace, event), ns));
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
    size_t host_count = fr_clock_count(trace->source);
    if (host_count < 2 || keeps_given_clocks(trace))
        return;
    const fr_location *first = fr_main_location(trace, 0);
    aligning in = {.trace = trace,
                   .begin_ns = fr_enter_ns(trace, first->first_event),
                   .leads_ns = FR_NEW(double *, host_count),
                   .errors_ns = FR_NEW(double, host_count)};
    int64_t length_ns = fr_max(fr_leave_ns(trace, first->end_event - 1) - in.begin_ns, FR_MS);
    in.stretches = (size_t)fr_clamp(length_ns / STRETCH_NS, FEWEST_STRETCHES, MOST_STRETCHES);
    in.stretch_ns = (double)length_ns / (double)in.stretches;
    visit_orders(&in, add_bound, false);
    in.leads_ns[0] = FR_NEW(double, in.stretches);
    connect_hosts(&in);
    move_clocks(&in);
    in.delayed = true;
    for (int pass = 0; pass < MOST_PASSES && in.delayed; pass++) {
        in.delayed = false;
        visit_orders(&in, delay, true);
    }
    trace->clock_error_ns = in.delay_ns;
    for (size_t host = 0; host < host_count; host++) {
        trace->clock_error_ns =
            fmax(trace->clock_error_ns, in.leads_ns[host] ? in.errors_ns[host] : INFINITY);
        free(in.leads_ns[host]);
    }
    for (size_t i = 0; i < in.pairs.count; i++)
        free(in.pairs.at[i].bounds[0]);
    free(in.pairs.at);
    free(in.ids.entries);
    free((void *)in.leads_ns);
    free(in.errors_ns);
}
