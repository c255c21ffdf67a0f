#include "queue/simulate/plan.h"

#include <string.h>

static uint64_t *room_at(const fr_room_plan *plan, size_t step)
{
    return plan->rooms.at + step * plan->cluster->width;
}

static size_t room_bytes(const fr_room_plan *plan)
{
    return plan->cluster->width * sizeof(uint64_t);
}

fr_room_plan fr_room_plan_make(const fr_batch_cluster *cluster, int64_t now_ms)
{
    fr_room_plan plan = {cluster, .common = FR_NEW(uint64_t, cluster->width)};
    FR_PUSH(plan.times_ms, now_ms);
    FR_RESERVE(plan.rooms, cluster->width);
    memcpy(plan.rooms.at, cluster->empty, room_bytes(&plan));
    return plan;
}

void fr_room_plan_free(fr_room_plan *plan)
{
    free(plan->times_ms.at);
    free(plan->rooms.at);
    free(plan->common);
}

/* The step that holds the time, or the first. */
static size_t step_at(const fr_room_plan *plan, int64_t ms)
{
    size_t low = 0;
    for (size_t count = plan->times_ms.count; count > 1; count -= count / 2)
        low += plan->times_ms.at[low + count / 2] <= ms ? count / 2 : 0;
    return low;
}

/* Moves all steps from one on, so that they begin at another place. */
static void shift(fr_room_plan *plan, size_t from, size_t to)
{
    size_t moving = plan->times_ms.count - from;
    FR_RESERVE(plan->times_ms, to + moving);
    FR_RESERVE(plan->rooms, (to + moving) * plan->cluster->width);
    memmove(plan->times_ms.at + to, plan->times_ms.at + from, moving * sizeof(int64_t));
    memmove(room_at(plan, to), room_at(plan, from), moving * room_bytes(plan));
    plan->times_ms.count = to + moving;
}

void fr_room_plan_advance(fr_room_plan *plan, int64_t now_ms)
{
    shift(plan, step_at(plan, now_ms), 0);
    plan->times_ms.at[0] = now_ms;
}

static size_t split(fr_room_plan *plan, int64_t ms)
{
    size_t step = step_at(plan, ms);
    if (plan->times_ms.at[step] == ms)
        return step;
    shift(plan, step, step + 1);
    plan->times_ms.at[step + 1] = ms;
    return step + 1;
}

static void join(fr_room_plan *plan, size_t step)
{
    if (step && memcmp(room_at(plan, step - 1), room_at(plan, step), room_bytes(plan)) == 0)
        shift(plan, step + 1, step);
}

void fr_room_plan_book(fr_room_plan *plan, const fr_queue_claim *claim, int64_t from_ms,
                       int64_t to_ms, bool takes)
{
    size_t first = split(plan, from_ms), end = split(plan, to_ms);
    for (size_t step = first; step < end; step++)
        if (takes)
            fr_room_take(room_at(plan, step), claim);
        else
            fr_room_give(room_at(plan, step), claim);
    join(plan, end);
    join(plan, first);
}

/* Walks back from `end` while one place stays free throughout, and returns the step that it
 * reached. No start before that can succeed, as it would need all these steps too. */
static size_t reach_back(const fr_room_plan *plan, fr_wish wish, size_t first, size_t end)
{
    for (size_t step = end; step > first; step--)
        if (*room_at(plan, step - 1) < wish.need->nodes)
            return step;
    memcpy(plan->common, plan->cluster->empty, room_bytes(plan));
    for (size_t step = end; plan->cluster->layout && step > first; step--) {
        fr_room_meet(plan->cluster, plan->common, room_at(plan, step - 1));
        /* Looking for a place costs far more than a step does. */
        size_t walked = end - step + 1;
        if ((step - 1 == first || !(walked & (walked - 1))) &&
            !fr_room_find(plan->cluster, plan->common, wish, NULL))
            return step;
    }
    return first;
}

int64_t fr_room_plan_find(const fr_room_plan *plan, const fr_slot_search *search,
                          fr_queue_claim *claim)
{
    const int64_t *times_ms = plan->times_ms.at;
    size_t count = plan->times_ms.count, first = step_at(plan, search->from_ms), end = first;
    while (first < count && times_ms[first] < search->before_ms) {
        int64_t end_ms = fr_min(times_ms[first] + search->length_ms, search->horizon_ms);
        while (end < count && times_ms[end] < end_ms)
            end++;
        size_t reached = reach_back(plan, search->wish, first, end);
        if (reached == first) {
            if (claim)
                fr_room_find(plan->cluster, plan->common, search->wish, claim);
            return times_ms[first];
        }
        first = reached;
    }
    return INT64_MAX;
}
