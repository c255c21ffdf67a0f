#include "explain/compare/comparison.h"

#include <math.h>

#include "base/student.h"

/* With fewer degrees of freedom the interval is so wide that it would hide any change. */
enum { LEAST_FREEDOM = 3 };

static void summarise(const fr_comparison *comparison, fr_run_group *group)
{
    double count = (double)group->runs.count, squares = 0;
    group->least_ns = INFINITY;
    FR_EACH (run, group->runs) {
        double ns = fmax(comparison->runs[*run].runtime_ns, 1);
        group->mean_ns += ns / count;
        group->least_ns = fmin(group->least_ns, ns);
        group->most_ns = fmax(group->most_ns, ns);
    }
    for (size_t i = 0; i < group->runs.count; i++)
        squares += pow(comparison->runs[group->runs.at[i]].runtime_ns - group->mean_ns, 2);
    group->deviation_ns = count > 1 ? sqrt(squares / (count - 1)) : NAN;
}

static double relative_squares(const fr_run_group *group)
{
    return group->runs.count > 1
               ? pow(group->deviation_ns / group->mean_ns, 2) * (double)(group->runs.count - 1)
               : 0;
}

/* Student's test on the logarithm of the ratio, as noise grows with the runtime. */
static void judge(const fr_run_group *base, fr_run_group *group)
{
    double ratio = group->mean_ns / base->mean_ns;
    size_t freedom = base->runs.count + group->runs.count - 2;
    double margin =
        !freedom ? NAN
                 : fr_student_quantile(0.975, (double)freedom) *
                       sqrt((relative_squares(base) + relative_squares(group)) / (double)freedom *
                            (1 / (double)base->runs.count + 1 / (double)group->runs.count));
    group->change = ratio - 1;
    group->low = ratio * exp(-margin) - 1;
    group->high = ratio * exp(margin) - 1;
    bool overlaps = group->least_ns <= base->most_ns && base->least_ns <= group->most_ns;
    group->verdict = group->low > 0 || group->high < 0                   ? FR_BEYOND_NOISE
                     : freedom && (overlaps || freedom >= LEAST_FREEDOM) ? FR_WITHIN_NOISE
                                                                         : FR_NOISE_UNKNOWN;
}

FR_ORDERING(by_change, fr_compared_row, FR_DOWN(largest_change_ns), FR_DOWN(ns[0]))

static void add_run(fr_comparison *comparison, fr_index *names, size_t group, const fr_digest *run)
{
    FR_EACH (portion, run->portions) {
        uint32_t id = fr_index_add_text(&names[portion->breakdown], portion->name);
        if (id == comparison->rows[portion->breakdown].count)
            FR_PUSH(comparison->rows[portion->breakdown],
                    (fr_compared_row){portion->name, FR_NEW(double, comparison->groups.count), 0});
        comparison->rows[portion->breakdown].at[id].ns[group] +=
            portion->ns / (double)comparison->groups.at[group].runs.count;
    }
}

fr_comparison fr_compare(fr_digest *runs, size_t count, fr_grouping how)
{
    fr_comparison comparison = {.runs = runs, .run_count = count};
    fr_group_runs(&comparison, how);
    fr_index names[FR_BREAKDOWNS] = {{0}};
    for (size_t g = 0; g < comparison.groups.count; g++) {
        fr_run_group *group = &comparison.groups.at[g];
        summarise(&comparison, group);
        if (g)
            judge(comparison.groups.at, group);
        FR_EACH (run, group->runs)
            add_run(&comparison, names, g, &runs[*run]);
    }
    for (size_t b = 0; b < FR_BREAKDOWNS; b++) {
        for (fr_compared_row *row = comparison.rows[b].at;
             row < comparison.rows[b].at + comparison.rows[b].count; row++)
            for (size_t g = 1; g < comparison.groups.count; g++)
                row->largest_change_ns =
                    fmax(row->largest_change_ns, fabs(row->ns[g] - row->ns[0]));
        FR_SORT(comparison.rows[b], by_change);
        fr_index_free(&names[b]);
    }
    return comparison;
}

bool fr_group_fails(const fr_run_group *group, double limit)
{
    return group->change > limit;
}

char *fr_gate_objection(const fr_comparison *comparison)
{
    for (const fr_digest *run = comparison->runs; run < comparison->runs + comparison->run_count;
         run++) {
        if (run->exit_status)
            return fr_format("the command of %s exited with %u, so --fail-above cannot judge it; "
                             "record a run that succeeds",
                             run->path, run->exit_status);
        if (!run->complete)
            return fr_format("%s is incomplete, so --fail-above cannot judge it; `forerun report` "
                             "says why",
                             run->path);
    }
    if (comparison->groups.count > 1)
        return NULL;
    return fr_copy_text(
        "nothing tells these runs apart, so --fail-above has no two groups to "
        "compare; name them like old-1, old-2, new-1 and new-2, or record them with "
        "--param version=old and --param version=new");
}

void fr_comparison_free(fr_comparison *comparison)
{
    FR_EACH (group, comparison->groups) {
        FR_FREE(group->label, group->runs.at, group->traits.at);
    }
    free(comparison->groups.at);
    for (size_t b = 0; b < FR_BREAKDOWNS; b++) {
        for (size_t i = 0; i < comparison->rows[b].count; i++)
            free(comparison->rows[b].at[i].ns);
        free(comparison->rows[b].at);
    }
}
