#include "queue/simulate/plan.h"

#include <string.h>

static uint64_t *resources_at(const fr_availability *plan, size_t step)
{
    return plan->resources.at + step * plan->cluster->width;
}

static size_t step_bytes(const fr_availability *plan)
{
    return plan->cluster->width * sizeof(uint64_t);
}

fr_availability fr_availability_make(const fr_batch_cluster *cluster, int64_t now_ms)
{
    fr_availability plan = {cluster, .common = FR_NEW(uint64_t, cluster->width)};
    FR_PUSH(plan.times_ms, now_ms);
    FR_RESERVE(plan.resources, cluster->width);
    memcpy(plan.resources.at, cluster->empty, step_bytes(&plan));
    return plan;
}

void fr_availability_free(fr_availability *plan)
{
    FR_FREE(plan->times_ms.at, plan->resources.at, plan->common);
}

/* The step that holds the time, or the first. */
static size_t step_at(const fr_availability *plan, int64_t ms)
{
    size_t low = 0;
    for (size_t count = plan->times_ms.count; count > 1; count -= count / 2)
        low += plan->times_ms.at[low + count / 2] <= ms ? count / 2 : 0;
    return low;
}

/* Moves all steps from one on, so that they begin at another place. */
static void shift(fr_availability *plan, size_t from, size_t to)
{
    size_t moving = plan->times_ms.count - from;
    FR_RESERVE(plan->times_ms, to + moving);
    FR_RESERVE(plan->resources, (to + moving) * plan->cluster->width);
    memmove(plan->times_ms.at + to, plan->times_ms.at + from, moving * sizeof(int64_t));
    memmove(resources_at(plan, to), resources_at(plan, from), moving * step_bytes(plan));
    plan->times_ms.count = to + moving;
}

void fr_availability_advance(fr_availability *plan, int64_t now_ms)
{
    shift(plan, step_at(plan, now_ms), 0);
    plan->times_ms.at[0] = now_ms;
}

static size_t split(fr_availability *plan, int64_t ms)
{
    size_t step = step_at(plan, ms);
    if (plan->times_ms.at[step] == ms)
        return step;
    shift(plan, step, step + 1);
    plan->times_ms.at[step + 1] = ms;
    return step + 1;
}

static void join(fr_availability *plan, size_t step)
{
    if (step &&
        memcmp(resources_at(plan, step - 1), resources_at(plan, step), step_bytes(plan)) == 0)
        shift(plan, step + 1, step);
}

void fr_availability_book(fr_availability *plan, const fr_queue_claim *claim, int64_t from_ms,
                          int64_t to_ms, bool takes)
{
    size_t first = split(plan, from_ms), end = split(plan, to_ms);
    for (size_t step = first; step < end; step++)
        if (takes)
            fr_resources_take(resources_at(plan, step), claim);
        else
            fr_resources_give(resources_at(plan, step), claim);
    join(plan, end);
    join(plan, first);
}

/* Walks back from `end` while one place stays free throughout, and returns the step that it
 * reached. No start before that can succeed, as it would need all these steps too. */
static size_t reach_back(const fr_availability *plan, fr_place_request request, size_t first,
                         size_t end)
{
    for (size_t step = end; step > first; step--)
        if (*resources_at(plan, step - 1) < request.need->nodes)
            return step;
    memcpy(plan->common, plan->cluster->empty, step_bytes(plan));
    for (size_t step = end; plan->cluster->layout && step > first; step--) {
        fr_resources_intersect(plan->cluster, plan->common, resources_at(plan, step - 1));
        /* Looking for a place costs far more than a step does. */
        size_t walked = end - step + 1;
        if ((step - 1 == first || !(walked & (walked - 1))) &&
            !fr_resources_find(plan->cluster, plan->common, request, NULL))
            return step;
    }
    return first;
}

int64_t fr_availability_find(const fr_availability *plan, const fr_slot_search *search,
                             fr_queue_claim *claim)
{
    const int64_t *times_ms = plan->times_ms.at;
    size_t count = plan->times_ms.count, first = step_at(plan, search->from_ms), end = first;
    while (first < count && times_ms[first] < search->before_ms) {
        int64_t end_ms = fr_min(times_ms[first] + search->length_ms, search->horizon_ms);
        while (end < count && times_ms[end] < end_ms)
            end++;
        size_t reached = reach_back(plan, search->request, first, end);
        if (reached == first) {
            if (claim)
                fr_resources_find(plan->cluster, plan->common, search->request, claim);
            return times_ms[first];
        }
        first = reached;
    }
    return INT64_MAX;
}
