/* Gives each job its slowdown. */
#include <math.h>
#include <string.h>

#include "base/containers/map.h"
#include "base/random.h"
#include "base/text/text.h"
#include "queue/slowdown.h"

/* One application's rows, by ascending size. */
typedef struct {
    const fr_slowdown_row *at;
    size_t count;
} curve;

static curve curve_from(const fr_slowdowns *all, const fr_slowdown_row *first,
                        const char *application)
{
    curve own = {first, 0};
    while (first + own.count < FR_END(all->rows) &&
           strcasecmp(first[own.count].application, application) == 0)
        own.count++;
    return own;
}

static curve find_curve(const fr_slowdowns *all, const char *application)
{
    size_t low = FR_FIRST_WHERE(i, 0, all->rows.count,
                                strcasecmp(all->rows.at[i].application, application) >= 0);
    return curve_from(all, all->rows.at + low, application);
}

static double value_at(curve own, uint32_t nodes)
{
    const fr_slowdown_row *above = own.at;
    while (above + 1 < own.at + own.count && above->nodes < nodes)
        above++;
    if (above == own.at || above->nodes <= nodes || !above[-1].nodes)
        return above->slowdown;
    const fr_slowdown_row *below = above - 1;
    return below->slowdown + (above->slowdown - below->slowdown) *
                                 log((double)nodes / below->nodes) /
                                 log((double)above->nodes / below->nodes);
}

/* The mean over the applications, remembered for each size. */
typedef struct {
    fr_map sizes;
    FR_VEC(double) values;
} means;

static double mean_at(const fr_slowdowns *all, means *known, uint32_t nodes)
{
    uint32_t number = fr_map_number(&known->sizes, nodes);
    if (number < known->values.count)
        return known->values.at[number];
    double sum = 0, count = 0;
    for (const fr_slowdown_row *row = all->rows.at; row < FR_END(all->rows); count++) {
        curve own = curve_from(all, row, row->application);
        sum += value_at(own, nodes);
        row += own.count;
    }
    FR_PUSH(known->values, sum / count);
    return sum / count;
}

static int mark_applications(const fr_insensitive_jobs *insensitive, const fr_batch_log *log,
                             bool *is_marked, fr_error *err)
{
    FR_EACH (application, insensitive->applications) {
        const char *wanted = *application;
        bool found = false;
        for (uint32_t each = 0; each < log->applications.count; each++) {
            const char *name = fr_index_key(&log->applications, each);
            if (strcasecmp(name, wanted) == 0 || strcasecmp(fr_text_basename(name), wanted) == 0)
                is_marked[each] = found = true;
        }
        if (!found)
            return fr_fail(err, "--insensitive: no job's application is `%.60s`; %s", wanted,
                           log->applications.count
                               ? "check the name, or give a share such as 30%"
                               : "the log names none, so give a share such as 30%");
    }
    return 0;
}

static const fr_slowdown_row *find_unmatched(const fr_slowdowns *all, const curve *curves,
                                             size_t count)
{
    FR_AUTO bool *is_used = FR_NEW(bool, all->rows.count);
    for (size_t i = 0; i < count; i++)
        for (size_t row = 0; row < curves[i].count; row++)
            is_used[curves[i].at + row - all->rows.at] = true;
    size_t row = 0;
    while (row < all->rows.count &&
           (is_used[row] || strcmp(all->rows.at[row].application, "*") == 0))
        row++;
    return count && row < all->rows.count ? &all->rows.at[row] : NULL;
}

int fr_slowdowns_apply(const fr_slowdowns *all, const fr_insensitive_jobs *insensitive,
                       fr_batch_log *log, fr_slowdown_use *use, fr_error *err)
{
    FR_AUTO curve *curves = FR_NEW(curve, log->applications.count);
    curve star = find_curve(all, "*");
    FR_AUTO bool *is_marked = FR_NEW(bool, log->applications.count);
    int status = mark_applications(insensitive, log, is_marked, err);
    for (uint32_t i = 0; i < log->applications.count; i++) {
        const char *name = fr_index_key(&log->applications, i);
        curves[i] = find_curve(all, name);
        curves[i] = curves[i].count ? curves[i] : find_curve(all, fr_text_basename(name));
    }
    *use = (fr_slowdown_use){.others_take = star.count        ? "star"
                                            : all->has_figure ? "figure"
                                            : all->rows.count ? "mean"
                                                              : "usual"};
    use->unmatched = find_unmatched(all, curves, log->applications.count);
    means known = {0};
    uint64_t random = 1;
    FR_EACH (job, log->jobs) {
        bool is_named = job->application != FR_NONE;
        curve own = is_named ? curves[job->application] : (curve){0};
        job->is_marked |= fr_random_fraction(&random) < insensitive->share ||
                          (is_named && is_marked[job->application]);
        job->slowdown = job->is_marked    ? 0
                        : own.count       ? value_at(own, job->nodes)
                        : star.count      ? value_at(star, job->nodes)
                        : all->has_figure ? all->figure
                        : all->rows.count ? mean_at(all, &known, job->nodes)
                                          : FR_USUAL_SLOWDOWN;
        job->is_insensitive = job->slowdown <= FR_INSENSITIVE_SLOWDOWN;
        ++*(job->is_marked ? &use->marked : own.count ? &use->listed : &use->others);
    }
    FR_FREE(known.sizes.entries, known.values.at);
    return status;
}
