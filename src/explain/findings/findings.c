#include "explain/findings/files/printing.h"
#include "explain/findings/files/search.h"

/* Starting threads, and the recorder with them, can take this long, and is no fault. */
#define LEAST_THREAD_FAULT_NS (5 * FR_MS)

/* The first few move work about, in this order, since none must count the same work again. The
 * others only read, and are a job each. */
enum { WORK_FINDERS = 9 };
enum { MPI = 1, FILES = 2, TEAMS = 4, THREADS = 8, DEVICES = 16, PRINTS = 32 };
static const struct {
    const char *kind;
    void (*find)(fr_search *search);
    unsigned needs;
    fr_standing standing;
} finders[] = {
    {"imbalance", fr_find_thread_imbalance, .needs = TEAMS},
    {"serial-io", fr_find_serial_io, .needs = MPI | FILES},
    {"printing", fr_find_printing, PRINTS, FR_GENERAL_FAULT},
    {"output", fr_find_output, 0, FR_GENERAL_FAULT},
    {"master", fr_find_farm_faults, .needs = MPI},
    {"idle-role", fr_find_idle_roles, .needs = MPI},
    {"serial", fr_find_serial, .needs = MPI},
    {"imbalance", fr_find_imbalance, .needs = MPI},
    {"serial", fr_find_idle_teams, .needs = TEAMS},
    {"serial", fr_find_work_outside_mpi, .needs = MPI},
    {NULL, fr_find_slow_code, .needs = 0},
    {"pipeline", fr_find_pipelines, .needs = MPI},
    {"barrier", fr_find_needless_barriers, MPI, FR_OTHER_REMEDY},
    {"serialised", fr_find_serialised, .needs = MPI},
    {"serialised", fr_find_turns, .needs = MPI},
    {"late-receiver", fr_find_late_receivers, .needs = MPI},
    {"small-messages", fr_find_small_messages, .needs = MPI},
    {"small-messages", fr_find_small_calls, .needs = MPI},
    {"shared-core", fr_find_preemption, 0, FR_CONDITION},
    {"shared-core", fr_find_surplus_threads, THREADS, FR_CONDITION},
    {"lock", fr_find_contention, .needs = THREADS},
    {"python-lock", fr_find_interpreter_lock, THREADS, FR_OTHER_REMEDY},
    {"small-regions", fr_find_small_regions, .needs = TEAMS},
    {"small-tasks", fr_find_small_tasks, .needs = TEAMS},
    {"device-idle", fr_find_idle_devices, .needs = DEVICES},
    {"copy-overlap", fr_find_exposed_copies, .needs = DEVICES},
    {"reopen", fr_find_reopens, .needs = FILES},
    {"small-io", fr_find_small_io, .needs = FILES},
    {"small-io", fr_find_small_mpi_io, .needs = MPI | FILES},
    {"sync", fr_find_syncs, .needs = FILES},
    {"flush", fr_find_flushes, .needs = FILES},
    {"metadata", fr_find_metadata_storms, .needs = FILES},
    {"reread", fr_find_rereads, .needs = FILES},
    {"shared-read", fr_find_shared_reads, .needs = MPI | FILES},
    {"random-io", fr_find_random_io, .needs = FILES},
    {"independent-io", fr_find_independent_io, .needs = MPI | FILES},
};

enum { JOBS = FR_COUNT(finders) - WORK_FINDERS + 1 };

struct fr_finders {
    const fr_trace *trace;
    fr_file_survey *files;
    fr_teams *teams;
    fr_printing *printing;
    fr_search searches[JOBS];
};

bool fr_is_promising(const fr_search *search, fr_finding *candidate)
{
    /* What is left of a thinned run may be mostly its start and end, so the replay must decide. */
    if (fr_is_thinned(search->trace))
        return fr_may_add_up(search, candidate);
    fr_ids_make_set(&candidate->ranks);
    return candidate->estimate_ns >= FR_LEAST_SAVING * (double)fr_traced_ns(search->trace);
}

bool fr_may_add_up(const fr_search *search, fr_finding *candidate)
{
    enum { PIECES = 10 };
    fr_ids_make_set(&candidate->ranks);
    return candidate->estimate_ns * PIECES >= FR_LEAST_SAVING * (double)fr_traced_ns(search->trace);
}

void fr_finding_free(fr_finding *finding)
{
    FR_FREE(finding->ranks.at, finding->path, finding->list);
    fr_edits_free(&finding->fix);
    fr_edits_free(&finding->further);
}

static void run_finders(fr_search *search, size_t first, size_t end)
{
    unsigned present =
        (fr_trace_source(search->trace)->mpi ? MPI : 0) | (search->files->matters ? FILES : 0) |
        (search->teams ? TEAMS : 0) | (fr_has_threads(search->trace) ? THREADS : 0) |
        (fr_work_count(search->trace) ? DEVICES : 0) | (search->printing ? PRINTS : 0);
    for (size_t i = first; i < end; i++) {
        size_t kept = search->first = search->candidates.count;
        if (!(finders[i].needs & ~present))
            finders[i].find(search);
        for (size_t k = search->first; k < search->candidates.count; k++) {
            fr_finding *candidate = &search->candidates.at[k];
            candidate->kind = candidate->kind ? candidate->kind : finders[i].kind;
            candidate->standing = finders[i].standing;
            if (finders[i].needs & (TEAMS | THREADS) &&
                candidate->estimate_ns <= LEAST_THREAD_FAULT_NS)
                candidate->fault = NULL;
            if (candidate->fault || candidate->standing == FR_CONDITION)
                search->candidates.at[kept++] = *candidate;
            else
                fr_finding_free(candidate);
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
        searching->printing = fr_printing_find(trace);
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
    *search = (fr_search){.trace = searching->trace,
                          .files = searching->files,
                          .teams = searching->teams,
                          .printing = searching->printing};
    if (!job)
        search->work_ns = measure_work(searching->trace);
    run_finders(search, job ? WORK_FINDERS + job - 1 : 0, WORK_FINDERS + job);
    fr_packed_free(&search->work_ns);
    if (!job)
        fr_merge_uneven_work(search);
}

fr_finding_list fr_finders_finish(fr_finders *searching)
{
    fr_finding_list all = {0};
    for (fr_search *search = searching->searches; search < searching->searches + JOBS; search++) {
        FR_PUSH_ALL(all, search->candidates.at, search->candidates.count);
        free(search->candidates.at);
    }
    if (searching->files) {
        fr_printing_free(searching->printing);
        fr_teams_free(searching->teams);
        fr_file_survey_free(searching->files);
    }
    free(searching);
    return all;
}

void fr_findings_free(fr_findings *findings)
{
    FR_EACH (each, findings->list)
        fr_finding_free(each);
    free(findings->list.at);
}
