#include "explain/scaling/runs.h"

#include <math.h>
#include <string.h>

#include "base/system/path.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "base/unread_formats.h"
#include "explain/report/report.h"
#include "explain/scaling/run_summary.h"
#include "format/directory.h"
#include "trace/build/load.h"
#include "trace/read/open.h"
#include "trace/read/tau.h"

/* A function is fitted if it takes this share of some run. */
#define LEAST_SHARE 0.01

typedef struct {
    fr_collection *all;
    fr_error *err;
    FR_VEC(fr_run_summary) runs;
    fr_error first_left_out; /* and why */
    fr_candidate parameters[FR_MAX_CANDIDATES]; /* the rank count, if it is one, is the last */
    size_t parameter_count;
} run_set;

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(fr_text_basename(path), '.');
    return dot && strcmp(dot, suffix) == 0;
}

static bool holds_runs(const char *path)
{
    const char *name = fr_text_basename(path);
    return fr_path_is_folder(path) || has_suffix(path, ".otf2") ||
           (strncmp(name, "profile.", 8) == 0 && !name[8 + strspn(name + 8, "0123456789.")]);
}

static bool has_match(const char *folder, const char *pattern)
{
    glob_t found = fr_find_in(folder, pattern);
    bool any = found.gl_pathc;
    globfree(&found);
    return any;
}

static bool is_run(const char *path)
{
    return fr_path_is_folder(path)
               ? has_match(path, FR_JOB_FILE) || has_match(path, "*" FR_EVENTS_SUFFIX) ||
                     has_match(path, "*.otf2") || fr_tau_is_in(path)
               : holds_runs(path);
}

static int leave_out(run_set *set, const char *path, const char *reason)
{
    fr_collect_note(set->all, 0, "left out, since %s.", reason);
    if (!*set->first_left_out.text)
        fr_fail(&set->first_left_out, "%s: %s", path, reason);
    return 0;
}

/* In a folder, one run that cannot be read does not stop the others. */
static int add_run(run_set *set, const char *path, bool in_folder)
{
    if (!fr_collect_begin(set->all, path))
        return 0;
    if (in_folder && (has_suffix(path, FR_PARTIAL_SUFFIX) || has_suffix(path, FR_FAILED_SUFFIX)))
        return leave_out(set, path,
                         has_suffix(path, FR_FAILED_SUFFIX) ? "it failed" : "it is unfinished");
    fr_source *source = fr_source_open(path, 0, true, set->err);
    fr_trace *trace = source ? fr_trace_load(source, (fr_window){0}, set->err) : NULL;
    if (!trace)
        return in_folder ? leave_out(set, path, set->err->text) : -1;
    if (source->exit_status) {
        char reason[64];
        snprintf(reason, sizeof reason, "its command exited with %u", source->exit_status);
        leave_out(set, path, reason);
    } else if (!fr_trace_is_complete(trace)) {
        leave_out(set, path, "it is incomplete");
    } else {
        if (source->step_count > 1)
            fr_collect_note(set->all, 0, "only the longest of its %u MPI jobs counts.",
                            source->step_count);
        FR_PUSH(set->runs, fr_run_summarise(trace, path));
    }
    fr_trace_free(trace);
    return 0;
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static int add_runs(run_set *set, const char *path)
{
    if (is_run(path))
        return add_run(set, path, false);
    char *folder = fr_copy_text(path);
    for (char *end = folder + strlen(folder); end > folder + 1 && end[-1] == '/';)
        *--end = '\0';
    glob_t found = fr_find_in(folder, "*");
    if (found.gl_pathc)
        qsort((void *)found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_version);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (fr_path_is_folder(found.gl_pathv[i]) && is_run(found.gl_pathv[i])) {
            add_run(set, found.gl_pathv[i], true);
            count++;
        }
    fr_collect_from(set->all, path);
    globfree(&found);
    free(folder);
    if (!count && fr_refuse_unread_format(path, set->err) != 0)
        return -1;
    return count ? 0
                 : fr_collect_fail(set->all, 0,
                                   "it is no run, and holds none; record some with `forerun "
                                   "sweep`, or name the files in it");
}

/* NULL if the run lacks the parameter. */
static const char *setting_of(const fr_run_summary *run, const char *name)
{
    uint32_t number = fr_index_find(&run->parameters, name, strlen(name));
    return number == FR_NONE ? NULL : run->settings.at[number];
}

static int refuse_lack(run_set *set, const fr_run_summary *run, const fr_run_summary *other)
{
    for (uint32_t i = 0; i < other->parameters.count; i++) {
        const char *name = fr_index_key(&other->parameters, i);
        if (!setting_of(run, name))
            return fr_fail(set->err,
                           "%s: the parameter `%.80s` is missing, which %s has; record all runs "
                           "with the same --param, or fit them apart",
                           run->path, name, other->path);
    }
    return 0;
}

/* Sets *is_ranks if it is the rank count of every run. */
static int consider(run_set *set, const char *name, bool *is_ranks)
{
    const fr_run_summary *first = set->runs.at, *other = NULL;
    bool is_numeric = true, equals_ranks = true;
    for (const fr_run_summary *run = first; run < first + set->runs.count; run++) {
        double value;
        is_numeric &= fr_read_number(setting_of(run, name), &value);
        equals_ranks &= value == run->ranks;
        other = other || strcmp(setting_of(run, name), setting_of(first, name)) == 0 ? other : run;
    }
    if (other && !is_numeric)
        return fr_fail(set->err,
                       "the parameter `%.80s` is `%.80s` in %s and `%.80s` in %s, and a formula "
                       "needs numbers; fit the runs of each value apart",
                       name, setting_of(first, name), first->path, setting_of(other, name),
                       other->path);
    if (!is_numeric)
        return 0;
    *is_ranks |= equals_ranks;
    /* A program may state any number of settings. */
    if (!other && set->parameter_count >= FR_MAX_CANDIDATES / 2)
        return 0;
    if (set->parameter_count == FR_MAX_CANDIDATES - 1)
        return fr_fail(set->err, "%s: too many parameters differ; vary %d at most", first->path,
                       FR_MAX_PARAMETERS);
    set->parameters[set->parameter_count++] = (fr_candidate){name, NULL, FR_PARAMETER_FOUND};
    return 0;
}

static int find_parameters(run_set *set)
{
    const fr_run_summary *first = set->runs.at;
    bool has_ranks = false, is_ranks = false;
    for (const fr_run_summary *run = first; run < first + set->runs.count; run++) {
        if (refuse_lack(set, run, first) || refuse_lack(set, first, run))
            return -1;
        has_ranks |= run->ranks != 0;
    }
    for (uint32_t i = 0; i < first->parameters.count; i++)
        if (consider(set, fr_index_key(&first->parameters, i), &is_ranks) != 0)
            return -1;
    if (has_ranks && !is_ranks)
        set->parameters[set->parameter_count++] =
            (fr_candidate){setting_of(first, "p") ? "ranks" : "p", NULL, FR_PARAMETER_IMPLIED};
    return set->parameter_count ? 0
                                : fr_fail(set->err,
                                          "%s has no MPI ranks and no parameter that is a number; "
                                          "record with --param, such as --param n=1000",
                                          first->path);
}

static void find_point(const run_set *set, const fr_run_summary *run, double *point)
{
    for (size_t i = 0; i < set->parameter_count; i++)
        if (set->parameters[i].kind == FR_PARAMETER_IMPLIED)
            point[i] = run->ranks ? run->ranks : 1;
        else
            fr_read_number(setting_of(run, set->parameters[i].name), &point[i]);
}

static void note_other_commands(run_set *set)
{
    FR_SCOPED(fr_index) points = {0};
    FR_AUTO FR_VEC(const fr_run_summary *) firsts = {0};
    FR_EACH (run, set->runs) {
        double point[FR_MAX_CANDIDATES] = {0};
        find_point(set, run, point);
        uint32_t number = fr_index_add(&points, point, sizeof point);
        if (number >= firsts.count) {
            FR_PUSH(firsts, run);
        } else if (strcmp(firsts.at[number]->command, run->command) != 0) {
            fr_collect_from(set->all, run->path);
            fr_collect_note(set->all, 0,
                            "it counts as a repetition of %s, although their commands differ. "
                            "State what differs with `record --param`.",
                            firsts.at[number]->path);
            break;
        }
    }
}

/* A region that a run lacks took no time there. */
static double figure_of(const fr_run_summary *run, const char *region, fr_run_metric metric)
{
    uint32_t number = fr_index_find(&run->regions, region, strlen(region));
    return number == FR_NONE ? 0 : run->figures.at[number].of[metric];
}

/* A metric that is nowhere above zero has nothing to fit. */
static int collect_series(run_set *set, const char *region, fr_run_metric metric)
{
    static const char *const names[FR_RUN_METRICS][2] = {
        {"time", "s"},  {"waiting", "s"},  {"visits", ""},    {"messages", ""},
        {"bytes", "B"}, {"I/O time", "s"}, {"I/O bytes", "B"}};
    const fr_run_summary *end = set->runs.at + set->runs.count, *run = set->runs.at;
    while (run < end && !(figure_of(run, region, metric) > 0))
        run++;
    if (run == end)
        return 0;
    if (fr_collect_series(set->all, 0, region, names[metric][0], names[metric][1]) != 0)
        return -1;
    for (run = set->runs.at; run < end; run++) {
        double point[FR_MAX_CANDIDATES], value = figure_of(run, region, metric);
        find_point(set, run, point);
        fr_collect_from(set->all, run->path);
        if (!isnan(value) && fr_collect(set->all, 0, point, value) != 0)
            return -1;
    }
    return 0;
}

static int collect_runs(run_set *set)
{
    if (!set->runs.count)
        return *set->first_left_out.text && !fr_collected(set->all)
                   ? fr_fail(set->err, "no run is whole (%s); record them again",
                             set->first_left_out.text)
                   : 0;
    fr_collect_from(set->all, set->runs.at->path);
    if (find_parameters(set) ||
        fr_collect_parameters(set->all, 0, set->parameters, set->parameter_count))
        return -1;
    note_other_commands(set);
    FR_SCOPED(fr_index) regions = {0};
    FR_EACH (run, set->runs)
        for (uint32_t i = 0; i < run->regions.count; i++)
            if (run->figures.at[i].of[FR_RUN_TIME] >=
                LEAST_SHARE * run->figures.at->of[FR_RUN_TIME])
                fr_index_add_text(&regions, fr_index_key(&run->regions, i));
    int result = 0;
    for (uint32_t i = 0; i < regions.count; i++)
        for (fr_run_metric metric = 0; result == 0 && metric < FR_RUN_METRICS; metric++)
            result = collect_series(set, fr_index_key(&regions, i), metric);
    return result;
}

int fr_measurements_read(fr_measurements *table, char *const *paths, size_t count,
                         fr_columns columns, fr_error *err)
{
    run_set set = {.all = fr_collection_new(table, err), .err = err};
    FR_AUTO FR_VEC(char *) files = {0};
    int failed = 0;
    for (size_t i = 0; !failed && i < count; i++)
        if (holds_runs(paths[i]))
            failed = add_runs(&set, paths[i]);
        else
            FR_PUSH(files, paths[i]);
    failed = failed || fr_collect_files(set.all, files.at, files.count, columns, err) ||
             collect_runs(&set) || fr_collection_finish(set.all);
    FR_EACH (run, set.runs)
        fr_run_summary_free(run);
    free(set.runs.at);
    fr_collection_free(set.all);
    return -failed;
}
