/* For each kind of loss, the place in a step that has most of it. */
#include "base/text/text.h"
#include "explain/job/survey.h"

enum { LONGEST_PATH = 48 };

/* The pool with the most of each kind in one step. */
typedef struct {
    const fr_pool *pools[FR_LOSS_KINDS];
    double ns[FR_LOSS_KINDS];
} largest;

static uint32_t position_of(const fr_trace *trace, const fr_pool *pool)
{
    uint32_t step = fr_trace_process(trace, fr_location_at(trace, pool->location)->process)->step;
    return step ? step - 1 : 0;
}

/* A site's time is spread over many pools, so it is summed before they are compared. */
static void consider(const fr_trace *trace, largest *steps, fr_tally *sums, const fr_pool *pool,
                     fr_use kind, double ns)
{
    if (ns <= 0)
        return;
    uint32_t position = position_of(trace, pool), row = position * FR_LOSS_KINDS + kind;
    fr_tally_add(sums, row, pool->site, ns);
    if (fr_tally_get(sums, row, pool->site) > steps[position].ns[kind]) {
        steps[position].ns[kind] = fr_tally_get(sums, row, pool->site);
        steps[position].pools[kind] = pool;
    }
}

static largest *find_largest(const fr_report *report, size_t count)
{
    const fr_trace *trace = report->trace;
    largest *steps = FR_NEW(largest, count);
    FR_SCOPED(fr_tally) sums = {0};
    FR_EACH (pool, fr_pools(trace)) {
        fr_pool_time time = report->account.pools[pool - fr_pools(trace).at];
        fr_activity call = fr_call_activity(trace, pool);
        consider(trace, steps, &sums, pool,
                 pool->class == FR_CLASS_DEVICE ? FR_LOSS_DEVICE : FR_LOSS_WAITING,
                 time.waiting_ns);
        if (call == FR_TRANSFERRING || call == FR_USING_FILES)
            consider(trace, steps, &sums, pool,
                     call == FR_USING_FILES ? FR_LOSS_FILES : FR_LOSS_TRANSFER,
                     time.call_ns - time.waiting_ns);
        consider(trace, steps, &sums, pool, FR_LOSS_SLEEP, pool->startup ? 0 : time.blocked_ns);
    }
    return steps;
}

static bool is_explained(const fr_report *report, const fr_wait_row *wait)
{
    FR_EACH (finding, report->findings.list)
        if (finding->evidence.wait_site == wait->site || finding->evidence.site == wait->site)
            return true;
    return false;
}

/* The longest wait that no finding is about, unless that is small beside the longest of all. */
static const fr_wait_row *find_wait(const fr_report *report, const fr_pool *pool)
{
    enum { SMALL_PART = 4 };
    const fr_wait_row *longest = NULL;
    FR_EACH (wait, report->account.waits.rows) {
        if (wait->kind == FR_WAIT_CORE || wait->kind == FR_WAIT_DEVICE ||
            (!fr_trace_source(report->trace)->mpi && wait->site != pool->site))
            continue;
        longest = longest ? longest : wait;
        if (!is_explained(report, wait))
            return wait->ns * SMALL_PART > longest->ns ? wait : longest;
    }
    return longest;
}

static fr_loss_place place_waiting(const fr_report *report, const fr_pool *pool)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_wait_row *wait = find_wait(report, pool);
    fr_loss_place place = {.where = fr_describe_site(source, wait ? wait->site : pool->site)};
    if (!wait) {
        place.text = fr_format("Most of it is in %s.", place.where);
        return place;
    }
    place.cause = fr_describe_work(report->trace, wait->cause_place, wait->cause_site);
    place.text =
        wait->kind >= FR_WAIT_TEAM || !source->mpi
            ? fr_format("Threads wait most in %s, for one that is in %s.", place.where, place.cause)
            : fr_format("Ranks wait most in %s, for one that is in %s; most often that is rank %u.",
                        place.where, place.cause, wait->cause_rank);
    return place;
}

static fr_loss_place place_files(const fr_report *report, const fr_pool *pool)
{
    fr_loss_place place = {.where = fr_describe_site(fr_trace_source(report->trace), pool->site)};
    FR_EACH (site, report->files.sites)
        if (site->id == pool->site && site->main_pattern < fr_file_pattern_count(report->trace))
            place.cause = fr_text_short_path(
                fr_file_pattern_at(report->trace, site->main_pattern)->path, LONGEST_PATH);
    place.text = fr_format("The call with the most is %s%s%s.", place.where,
                           place.cause ? ", on " : "", place.cause ? place.cause : "");
    return place;
}

static fr_loss_place place_sleep(const fr_trace *trace, const fr_pool *pool)
{
    char *where =
        pool->site < FR_SITE_UNKNOWN ? NULL : fr_describe_site(fr_trace_source(trace), pool->site);
    return (fr_loss_place){
        fr_format("It sleeps, or waits for something that is not recorded, such as a pipe "
                  "or a socket%s%s.",
                  where ? ", most before " : "", where ? where : ""),
        where, NULL};
}

static fr_loss_place place_startup(const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_pool *longest = NULL;
    double before_ns = 0;
    FR_EACH (pool, fr_pools(trace)) {
        if (fr_burst_activity(trace, pool) != FR_STARTING)
            continue;
        before_ns += pool->burst_ns;
        longest = !longest || pool->burst_ns > longest->burst_ns ? pool : longest;
    }
    if (!longest || 2 * before_ns < report->account.total.ns[FR_STARTING])
        return (fr_loss_place){.text = fr_copy_text("MPI_Init and MPI_Finalize take most of it.")};
    char *cause = fr_describe_work(trace, fr_top_place(trace, longest), longest->site);
    return (fr_loss_place){fr_format("Most of it comes before MPI_Init, in %s.", cause), NULL,
                           cause};
}

void fr_place_losses(const fr_report *report, fr_whole_job *job)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    FR_AUTO largest *steps = find_largest(report, job->steps.count);
    for (size_t i = 0; i < job->steps.count; i++) {
        fr_loss_place *places = job->steps.at[i].places;
        for (fr_use kind = 0; kind < FR_LOSS_KINDS; kind++) {
            const fr_pool *pool = steps[i].pools[kind];
            if (!pool)
                continue;
            if (kind == FR_LOSS_TRANSFER || kind == FR_LOSS_DEVICE) {
                places[kind].where = fr_describe_site(source, pool->site);
                places[kind].text = fr_format("The call with the most is %s.", places[kind].where);
            } else {
                places[kind] = kind == FR_LOSS_WAITING ? place_waiting(report, pool)
                               : kind == FR_LOSS_FILES ? place_files(report, pool)
                                                       : place_sleep(trace, pool);
            }
        }
    }
    if (source->mpi)
        job->steps.at[position_of(trace, fr_pools(trace).at)].places[FR_LOSS_STARTUP] =
            place_startup(report);
}
