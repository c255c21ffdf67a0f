#include <string.h>

#include "explain/findings/files/search.h"

/* Starting threads, and the recorder with them, can take this long, and is no fault. */
#define LEAST_THREAD_FAULT_NS (5 * FR_MS)
/* Each priced candidate costs a replay. Runs of one job differ by about 2%, so a smaller saving
 * could not be confirmed. */
enum { MOST_PRICED = 20, LEAST_PERCENT = 2, LEAST_FURTHER_PERCENT = 1 };

/* The first five move work about, in this order, since none must count the same work again. The
 * others only read, and are a job each. */
enum { WORK_FINDERS = 5 };
enum { MPI = 1, FILES = 2, TEAMS = 4, THREADS = 8, DEVICES = 16 };
static const struct {
    const char *kind;
    void (*find)(fr_search *search);
    unsigned needs;
} finders[] = {
    {"imbalance", fr_find_thread_imbalance, TEAMS},
    {"serial-io", fr_find_serial_io, MPI | FILES},
    {"serial", fr_find_serial, MPI},
    {"imbalance", fr_find_imbalance, MPI},
    {"serial", fr_find_idle_teams, TEAMS},
    {"serialised", fr_find_serialised, MPI},
    {"serialised", fr_find_turns, MPI},
    {"late-receiver", fr_find_late_receivers, MPI},
    {"small-messages", fr_find_small_messages, MPI},
    {"small-messages", fr_find_small_calls, MPI},
    {"shared-core", fr_find_shared_cores, 0},
    {"shared-core", fr_find_surplus_threads, THREADS},
    {"lock", fr_find_contention, THREADS},
    {"small-regions", fr_find_small_regions, TEAMS},
    {"small-tasks", fr_find_small_tasks, TEAMS},
    {"device-idle", fr_find_idle_devices, DEVICES},
    {"copy-overlap", fr_find_exposed_copies, DEVICES},
    {"reopen", fr_find_reopens, FILES},
    {"small-io", fr_find_small_io, FILES},
    {"small-io", fr_find_small_mpi_io, MPI | FILES},
    {"sync", fr_find_syncs, FILES},
    {"flush", fr_find_flushes, FILES},
    {"metadata", fr_find_metadata_storms, FILES},
    {"reread", fr_find_rereads, FILES},
    {"shared-read", fr_find_shared_reads, MPI | FILES},
    {"random-io", fr_find_random_io, FILES},
    {"independent-io", fr_find_independent_io, MPI | FILES},
};

enum { JOBS = FR_COUNT(finders) - WORK_FINDERS + 1 };
_Static_assert((int)MOST_PRICED <= (int)FR_MOST_FIXES, "a replay holds all fixes");

struct fr_finders {
    const fr_trace *trace;
    fr_file_survey *files;
    fr_teams *teams;
    fr_search searches[JOBS];
};

bool fr_is_promising(const fr_search *search, fr_finding *candidate)
{
    fr_ids_make_set(&candidate->ranks);
    return candidate->estimate_ns * 100 >= (double)fr_traced_ns(search->trace) * LEAST_PERCENT;
}

static void free_finding(fr_finding *finding)
{
    FR_FREE(finding->ranks.at, finding->path);
    fr_edits_free(&finding->fix);
}

static void run_finders(fr_search *search, size_t first, size_t end)
{
    unsigned present = (fr_trace_source(search->trace)->mpi ? MPI : 0) |
                       (search->files->matters ? FILES : 0) | (search->teams ? TEAMS : 0) |
                       (fr_has_threads(search->trace) ? THREADS : 0) |
                       (fr_work_count(search->trace) ? DEVICES : 0);
    for (size_t i = first; i < end; i++) {
        size_t kept = search->first = search->candidates.count;
        if (!(finders[i].needs & ~present))
            finders[i].find(search);
        for (size_t k = search->first; k < search->candidates.count; k++) {
            search->candidates.at[k].kind = finders[i].kind;
            if (search->candidates.at[k].fault &&
                (!(finders[i].needs & (TEAMS | THREADS)) ||
                 search->candidates.at[k].estimate_ns > LEAST_THREAD_FAULT_NS))
                search->candidates.at[kept++] = search->candidates.at[k];
            else
                free_finding(&search->candidates.at[k]);
        }
        search->candidates.count = kept;
        free(search->keys.entries);
        search->keys = (fr_map){0};
    }
}

fr_finders *fr_finders_new(const fr_trace *trace)
{
    fr_finders *searching = FR_NEW(fr_finders, 1);
    searching->trace = trace;
    if (fr_trace_has(trace).event_times) {
        searching->files = fr_file_survey_make(trace);
        searching->teams = fr_teams_find(trace);
    }
    return searching;
}

size_t fr_finders_job_count(void)
{
    return JOBS;
}

static fr_packed measure_work(const fr_trace *trace)
{
    fr_packed work_ns = {0};
    const fr_off_cpu *off_cpu = fr_off_cpus(trace).at, *end = off_cpu + fr_off_cpu_count(trace);
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        int64_t ns = fr_burst_ns(trace, event);
        for (; off_cpu < end && off_cpu->event <= event; off_cpu++)
            ns -= off_cpu->preempted_ns;
        fr_packed_add(&work_ns, 1, &ns);
    }
    fr_packed_seal(&work_ns, 1);
    return work_ns;
}

void fr_finders_run(fr_finders *searching, size_t job)
{
    if (!fr_trace_has(searching->trace).event_times)
        return;
    fr_search *search = &searching->searches[job];
    *search = (fr_search){
        .trace = searching->trace, .files = searching->files, .teams = searching->teams};
    if (!job)
        search->work_ns = measure_work(searching->trace);
    run_finders(search, job ? WORK_FINDERS + job - 1 : 0, WORK_FINDERS + job);
    fr_packed_free(&search->work_ns);
}

/* Returns one search with all candidates, in the order of the finders. */
static fr_search free_finders(fr_finders *searching)
{
    fr_search all = {.trace = searching->trace};
    for (fr_search *search = searching->searches; search < searching->searches + JOBS; search++) {
        for (size_t i = 0; i < search->candidates.count; i++)
            FR_PUSH(all.candidates, search->candidates.at[i]);
        free(search->candidates.at);
    }
    if (searching->files) {
        fr_teams_free(searching->teams);
        fr_file_survey_free(searching->files);
    }
    free(searching);
    return all;
}

FR_ORDERING(by_estimate, fr_finding, FR_DOWN(estimate_ns))

static size_t position_of(const char *kind)
{
    size_t position = 0;
    while (strcmp(finders[position].kind, kind) != 0)
        position++;
    return position;
}

static int by_saving(const void *a, const void *b)
{
    const fr_finding *x = a, *y = b;
    return x->saving_ns != y->saving_ns ? FR_ORDER(y->saving_ns, x->saving_ns)
                                        : FR_ORDER(position_of(x->kind), position_of(y->kind));
}

/* One fault can look like several. A candidate is kept only if it still saves something once the
 * larger ones are fixed. */
static void choose(const fr_trace *trace, fr_replay_runner *run, fr_finding *candidate,
                   fr_findings *findings)
{
    int64_t baseline_ns = fr_runtime_ns(trace);
    if (candidate->saving_ns < baseline_ns / 100 * LEAST_PERCENT ||
        candidate->saving_ns <= (candidate->path ? FR_LEAST_FILE_SAVING_NS : 0)) {
        free_finding(candidate);
        return;
    }
    int64_t combined_ns = candidate->saving_ns;
    if (findings->list.count) {
        fr_replay all = {{candidate->fix}, 1, false};
        for (size_t i = findings->list.count; i--;)
            all.fixes[all.fix_count++] = findings->list.at[i].fix;
        fr_replay_result result;
        run(trace, &all, 1, &result);
        combined_ns = baseline_ns - result.runtime_ns;
    }
    if (combined_ns - findings->combined_saving_ns < baseline_ns / 100 * LEAST_FURTHER_PERCENT) {
        free_finding(candidate);
        return;
    }
    findings->combined_saving_ns = combined_ns;
    FR_PUSH(findings->list, *candidate);
}

static void price(fr_search *search, fr_replay_runner *run, fr_replay_result *ideal)
{
    size_t count = (size_t)fr_min((int64_t)search->candidates.count, MOST_PRICED);
    FR_AUTO fr_replay *replays = FR_NEW(fr_replay, count + 1);
    fr_replay_result results[MOST_PRICED + 1];
    for (size_t i = 0; i < count; i++)
        replays[i] = (fr_replay){{search->candidates.at[i].fix}, 1, false};
    replays[count].is_ideal = true;
    run(search->trace, replays, count + (ideal != NULL), results);
    for (size_t i = 0; i < count; i++)
        search->candidates.at[i].saving_ns = fr_runtime_ns(search->trace) - results[i].runtime_ns;
    if (ideal)
        *ideal = results[count];
}

fr_findings fr_findings_price(fr_finders *searching, fr_replay_runner *run, fr_replay_result *ideal)
{
    fr_search search = free_finders(searching);
    FR_SORT(search.candidates, by_estimate);
    price(&search, run, ideal);
    FR_SORT(search.candidates, by_saving);
    fr_findings findings = {0};
    for (size_t i = 0; i < search.candidates.count; i++) {
        fr_source_show(fr_trace_source(search.trace), "combining the fixes",
                       (double)i / (double)search.candidates.count);
        choose(search.trace, run, &search.candidates.at[i], &findings);
    }
    free(search.candidates.at);
    return findings;
}

void fr_findings_free(fr_findings *findings)
{
    FR_EACH (each, findings->list)
        free_finding(each);
    free(findings->list.at);
}
