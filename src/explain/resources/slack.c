#include "explain/resources/slack.h"

#include "base/containers/map.h"

typedef struct {
    int64_t length, offset; /* the second is of its creation, within its parent */
    int64_t earliest, latest; /* starts */
    int64_t until; /* the point in its cause at which it could start */
    uint32_t cause;
} timing;

static void follow(timing *own, uint32_t cause, const timing *all, int64_t until)
{
    if (cause == FR_NONE || (own->cause != FR_NONE && all[cause].earliest + until <= own->earliest))
        return;
    own->earliest = all[cause].earliest + until;
    own->cause = cause;
    own->until = until;
}

static int64_t end_of(const timing *all, uint32_t task)
{
    return task == FR_NONE ? 0 : all[task].earliest + all[task].length;
}

/* Returns the task that ends last. */
static uint32_t pass_forward(const fr_trace *trace, timing *all)
{
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    uint32_t last = FR_NONE, step_end = FR_NONE;
    for (uint32_t t = 0; t < flow->tasks.count; t++) {
        const fr_flow_task *task = &flow->tasks.at[t];
        timing *own = &all[t];
        *own = (timing){fr_max(fr_enter_ns(trace, task->last) - fr_leave_ns(trace, task->start), 0),
                        .cause = FR_NONE};
        step_end = t && task[-1].step != task->step ? last : step_end;
        follow(own, step_end, all, step_end == FR_NONE ? 0 : all[step_end].length);
        if (task->parent != FR_NONE) {
            own->offset = fr_clamp(fr_enter_ns(trace, task->created) -
                                       fr_leave_ns(trace, flow->tasks.at[task->parent].start),
                                   0, all[task->parent].length);
            follow(own, task->parent, all, own->offset);
        }
        for (uint32_t e = task->first_edge; e < task->first_edge + task->edge_count; e++)
            follow(own, flow->edges.at[e].from, all, all[flow->edges.at[e].from].length);
        last = end_of(all, t) >= end_of(all, last) ? t : last;
    }
    return last;
}

static void pass_backward(const fr_dataflow *flow, timing *all, int64_t end_ns)
{
    int64_t step_end_ns = end_ns, next_start_ns = end_ns;
    for (size_t t = 0; t < flow->tasks.count; t++)
        all[t].latest = INT64_MAX;
    for (size_t t = flow->tasks.count; t-- > 0;) {
        const fr_flow_task *task = &flow->tasks.at[t];
        timing *own = &all[t];
        if (t + 1 < flow->tasks.count && task[1].step != task->step)
            step_end_ns = next_start_ns;
        own->latest = fr_min(own->latest, step_end_ns - own->length);
        next_start_ns = fr_min(next_start_ns, own->latest);
        if (task->parent != FR_NONE)
            all[task->parent].latest = fr_min(all[task->parent].latest, own->latest - own->offset);
        for (uint32_t e = task->first_edge; e < task->first_edge + task->edge_count; e++) {
            timing *before = &all[flow->edges.at[e].from];
            before->latest = fr_min(before->latest, own->latest - before->length);
        }
    }
}

/* A task's name is the region that it enters first. */
static fr_task_kind_row *row_of(const fr_trace *trace, fr_task_profile *profile, fr_map *rows,
                                const fr_flow_task *task)
{
    uint32_t name = 0;
    if (!fr_is_program_piece(task) && task->start + 2 <= task->end)
        name = fr_context_at(trace,
                             fr_span_at(trace, fr_pool_of(trace, task->start + 2)->span)->context)
                   ->name;
    if (!fr_map_get(rows, name)) {
        FR_PUSH(profile->kinds, (fr_task_kind_row){.name = name});
        fr_map_set(rows, name, (uint32_t)profile->kinds.count);
    }
    return &profile->kinds.at[fr_map_get(rows, name) - 1];
}

FR_ORDERING(by_time, fr_task_kind_row, FR_DOWN(ns))

static int by_value(const void *a, const void *b)
{
    return FR_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

fr_task_profile fr_task_profile_make(const fr_trace *trace)
{
    fr_task_profile profile = {0};
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    if (!flow || !flow->task_count)
        return profile;
    FR_AUTO timing *all = FR_NEW(timing, flow->tasks.count);
    uint32_t last = pass_forward(trace, all);
    pass_backward(flow, all, end_of(all, last));
    profile.path_ns = (double)end_of(all, last);
    FR_AUTO fr_map rows = {0};
    int64_t *slacks = FR_NEW(int64_t, flow->task_count), count = 0;
    for (size_t t = 0; t < flow->tasks.count; t++) {
        const fr_flow_task *task = &flow->tasks.at[t];
        fr_task_kind_row *row = row_of(trace, &profile, &rows, task);
        double ns = (double)all[t].length * (task->member_count + 1);
        row->count++;
        row->ns += ns;
        row->slack_ns += (double)(all[t].latest - all[t].earliest);
        profile.work_ns += ns;
        if (fr_is_program_piece(task))
            continue;
        slacks[count] = all[t].latest - all[t].earliest;
        profile.slack_ns += (double)slacks[count++] / (double)flow->task_count;
    }
    for (int64_t until = all[last].length; last != FR_NONE; last = all[last].cause) {
        row_of(trace, &profile, &rows, &flow->tasks.at[last])->critical_ns += (double)until;
        until = all[last].until;
    }
    qsort(slacks, (size_t)count, sizeof *slacks, by_value);
    int64_t median_ns = slacks[count / 2];
    profile.median_slack_ns = (double)median_ns;
    FR_SORT(profile.kinds, by_time);
    free(slacks);
    return profile;
}
