#include <pthread.h>
#include <string.h>

#include "analysis/threads.h"
#include "findings/files/search.h"

/* Starting threads, and the recorder with them, can take this long, and is no fault. */
#define LEAST_THREAD_FAULT_NS (5 * FR_MS)
enum { MOST_PRICED = 20, LEAST_PERCENT = 2, LEAST_FURTHER_PERCENT = 1 };

/* The first five move work about, in this order, since none must count the same work again. The
 * others only read, and run on a thread of their own. */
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

bool fr_is_promising(const fr_search *search, fr_finding *candidate)
{
    fr_ids_make_set(&candidate->ranks);
    return candidate->estimate_ns * 100 >= (double)search->trace->traced_ns * LEAST_PERCENT;
}

static void free_finding(fr_finding *finding)
{
    free(finding->ranks.at);
    free(finding->advice);
    free(finding->path);
    free(finding->cure.at);
}

static void run_finders(fr_search *search, size_t first, size_t end)
{
    unsigned present = (search->trace->source->mpi ? MPI : 0) |
                       (search->files->matters ? FILES : 0) | (search->teams ? TEAMS : 0) |
                       (fr_has_threads(search->trace) ? THREADS : 0) |
                       (search->trace->device_work.count ? DEVICES : 0);
    for (size_t i = first; i < end; i++) {
        size_t kept = search->first = search->candidates.count;
        if (!(finders[i].needs & ~present))
            finders[i].find(search);
        for (size_t k = search->first; k < search->candidates.count; k++) {
            search->candidates.at[k].kind = finders[i].kind;
            if (search->candidates.at[k].advice &&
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

static void *run_reading_finders(void *search)
{
    run_finders(search, WORK_FINDERS, FR_COUNT(finders));
    return NULL;
}

static void gather(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_search reading = {.trace = trace,
                         .files = search->files,
                         .teams = search->teams,
                         .graph = search->graph,
                         .work_ns = search->graph->burst_ns};
    pthread_t helper;
    bool shared = pthread_create(&helper, NULL, run_reading_finders, &reading) == 0;
    search->work_ns = FR_NEW(int64_t, trace->nodes.count);
    for (uint32_t node = 0; node < trace->nodes.count; node++)
        search->work_ns[node] = search->graph->burst_ns[node];
    for (size_t i = 0; i < trace->absences.count; i++)
        search->work_ns[trace->absences.at[i].node] -= trace->absences.at[i].preempted_ns;
    run_finders(search, 0, WORK_FINDERS);
    free(search->work_ns);
    if (shared)
        pthread_join(helper, NULL);
    else
        run_reading_finders(&reading);
    for (size_t i = 0; i < reading.candidates.count; i++)
        FR_PUSH(search->candidates, reading.candidates.at[i]);
    free(reading.candidates.at);
}

static int by_estimate(const void *a, const void *b)
{
    return FR_ORDER(((const fr_finding *)b)->estimate_ns, ((const fr_finding *)a)->estimate_ns);
}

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
 * larger ones are cured. */
static void choose(fr_graph *graph, int64_t baseline_ns, fr_finding *candidate,
                   fr_findings *findings)
{
    if (candidate->saving_ns < baseline_ns / 100 * LEAST_PERCENT ||
        candidate->saving_ns <= (candidate->path ? FR_LEAST_FILE_SAVING_NS : 0)) {
        free_finding(candidate);
        return;
    }
    int64_t combined_ns = candidate->saving_ns;
    if (findings->list.count) {
        FR_PUSH(findings->list, *candidate);
        for (size_t i = findings->list.count; i--;)
            fr_graph_apply(graph, &findings->list.at[i].cure);
        combined_ns = baseline_ns - fr_graph_replay(graph);
        for (size_t i = findings->list.count--; i--;)
            fr_graph_undo(graph, &findings->list.at[i].cure);
    }
    if (combined_ns - findings->combined_saving_ns < baseline_ns / 100 * LEAST_FURTHER_PERCENT) {
        free_finding(candidate);
        return;
    }
    findings->combined_saving_ns = combined_ns;
    FR_PUSH(findings->list, *candidate);
}

fr_findings fr_findings_find(fr_graph *graph)
{
    fr_file_survey *files = fr_file_survey_make(graph);
    fr_teams *teams = fr_teams_find(graph->trace);
    fr_search search = {.trace = graph->trace, .files = files, .teams = teams, .graph = graph};
    gather(&search);
    fr_teams_free(teams);
    fr_file_survey_free(files);
    FR_SORT(search.candidates, by_estimate);
    int64_t baseline_ns = graph->trace->runtime_ns;
    for (size_t i = 0; i < search.candidates.count && i < MOST_PRICED; i++) {
        fr_finding *candidate = &search.candidates.at[i];
        fr_graph_apply(graph, &candidate->cure);
        candidate->saving_ns = baseline_ns - fr_graph_replay(graph);
        fr_graph_undo(graph, &candidate->cure);
    }
    FR_SORT(search.candidates, by_saving);
    fr_findings findings = {0};
    for (size_t i = 0; i < search.candidates.count; i++)
        choose(graph, baseline_ns, &search.candidates.at[i], &findings);
    free(search.candidates.at);
    return findings;
}

void fr_findings_free(fr_findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        free_finding(&findings->list.at[i]);
    free(findings->list.at);
}
