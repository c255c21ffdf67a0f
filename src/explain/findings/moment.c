#include "explain/findings/moment.h"

enum { SIZE_CLASSES = 64 };
/* The view shows so many events on each side, but no more than so many times the fault's length. */
enum { EVENTS_AROUND = 12, MOST_LENGTHS_AROUND = 6 };
/* Other places are marked if they save this part of what the typical one does. */
enum { MARKED_PART = 4 };

/* A burst or call that the fix shortens. */
typedef struct {
    uint32_t event;
    fr_leg leg;
    int64_t saved_ns;
} fault;

static uint32_t event_of_dependency(const fr_trace *trace, uint32_t dependency)
{
    return (uint32_t)FR_FIRST_WHERE(event, 0, fr_event_count(trace) - 1,
                                    fr_first_dependency(trace, event + 1) > dependency);
}

static bool find_fault(const fr_trace *trace, fr_edit edit, fault *found)
{
    bool is_wait = edit.kind == FR_EDIT_SOURCE, is_burst = edit.kind == FR_EDIT_BURST;
    uint32_t event = is_wait ? event_of_dependency(trace, edit.index) : edit.index;
    fr_trace_event call = fr_event_at(trace, event);
    *found = (fault){event,
                     {fr_pool_of(trace, event)->location,
                      call.enter - (is_burst ? fr_burst_ns(trace, event) : 0),
                      is_burst ? call.enter : call.leave},
                     is_wait ? fr_lateness_ns(trace, event, fr_dependency_at(trace, edit.index))
                             : -edit.value};
    return found->saved_ns > 0 && found->leg.end_ns > found->leg.begin_ns &&
           found->leg.begin_ns < fr_runtime_ns(trace);
}

static size_t size_class(const fault *found)
{
    return (size_t)(63 - __builtin_clzll((uint64_t)found->saved_ns));
}

/* The largest fault is often a freak. So this takes the size that saves the most in all, and of
 * that size the fault that comes in the middle. */
static bool find_typical(const fr_trace *trace, const fr_edits *fix, fault *found)
{
    double saved_ns[SIZE_CLASSES] = {0}, times_ns[SIZE_CLASSES] = {0}, counts[SIZE_CLASSES] = {0};
    size_t best = 0;
    fault each;
    for (size_t i = 0; i < fr_edit_count(fix); i++) {
        if (!find_fault(trace, fr_edit_at(fix, i), &each))
            continue;
        size_t class = size_class(&each);
        saved_ns[class] += (double)each.saved_ns;
        times_ns[class] += (double)each.leg.begin_ns;
        counts[class]++;
        best = saved_ns[class] > saved_ns[best] ? class : best;
    }
    if (counts[best] == 0)
        return false;
    int64_t middle_ns = (int64_t)(times_ns[best] / counts[best]), nearest_ns = INT64_MAX;
    for (size_t i = 0; i < fr_edit_count(fix); i++) {
        if (find_fault(trace, fr_edit_at(fix, i), &each) && size_class(&each) == best &&
            llabs(each.leg.begin_ns - middle_ns) < nearest_ns) {
            nearest_ns = llabs(each.leg.begin_ns - middle_ns);
            *found = each;
        }
    }
    return true;
}

static fr_window view_of(const fr_trace *trace, const fault *typical)
{
    const fr_location *location = fr_location_at(trace, typical->leg.location);
    int64_t length_ns = typical->leg.end_ns - typical->leg.begin_ns,
            first = fr_max((int64_t)typical->event - EVENTS_AROUND, location->first_event),
            last = fr_min((int64_t)typical->event + EVENTS_AROUND, location->end_event - 1),
            near_ns = fr_min(typical->leg.begin_ns - fr_enter_ns(trace, (size_t)first),
                             fr_leave_ns(trace, (size_t)last) - typical->leg.end_ns),
            margin_ns = fr_max(length_ns + length_ns / 2, near_ns / MOST_LENGTHS_AROUND < length_ns
                                                              ? near_ns
                                                              : MOST_LENGTHS_AROUND * length_ns);
    return (fr_window){fr_max(typical->leg.begin_ns - margin_ns, 0),
                       fr_min(typical->leg.end_ns + margin_ns, fr_runtime_ns(trace))};
}

fr_moment fr_moment_of(const fr_trace *trace, const fr_finding *finding, size_t most_marks)
{
    fault typical = {0}, each;
    if (!find_typical(trace, &finding->fix, &typical))
        return (fr_moment){fr_main_location_id(trace, 0), {0, fr_runtime_ns(trace)}, {0}};
    fr_moment moment = {typical.leg.location, view_of(trace, &typical), {0}};
    FR_PUSH(moment.marks, typical.leg);
    for (size_t i = 0; i < fr_edit_count(&finding->fix) && moment.marks.count < most_marks; i++)
        if (find_fault(trace, fr_edit_at(&finding->fix, i), &each) && each.event != typical.event &&
            each.saved_ns >= typical.saved_ns / MARKED_PART &&
            each.leg.end_ns > moment.view.begin_ns && each.leg.begin_ns < moment.view.end_ns)
            FR_PUSH(moment.marks, each.leg);
    return moment;
}
