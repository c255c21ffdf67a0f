#include "explain/findings/files/search.h"

#include <math.h>
#include <string.h>

#include "base/text/pattern.h"

enum {
    /* Requests of this size run at a file system's bandwidth, which so many bytes of them tell. */
    LARGE_REQUEST_BYTES = 1 << 18,
    ENOUGH_LARGE_BYTES = 8 << 20,
    /* A call has stalled if it takes this many times the 90th percentile of so many of its kind. */
    STALL_FACTOR = 2,
    STALL_SAMPLES = 1024,
    /* A pattern's threshold is this many times higher against the time in files, and this many
     * times lower for finding that threads have files of their own. */
    PATTERN_MARGIN = 4,
};
/* Files, or one pattern of them, matter from this share of the runtime on: a quarter of the least
 * saving, since the time of one rank may hold up all. */
#define MAJOR_PATTERN 0.005
/* An assumed bandwidth is mentioned if the time that rests on it is this share of the saving. */
#define NOTABLE_ASSUMPTION 0.1

int64_t fr_access_ns(const fr_search *search, const fr_file_access *access)
{
    const fr_trace *trace = search->trace;
    return access->is_call && access->event != FR_NONE
               ? fr_own_ns(trace, access->event) - fr_core_wait_ns(trace, access->event)
               : access->ns;
}

/* Amounts are compared with the traced time. In a thinned run the job's start and end are too large
 * a part of that, so an access counts as much as it does in the whole run. */
static double scale_of(const fr_trace *trace, const fr_file_access *access)
{
    return fr_is_thinned(trace) ? fr_access_weight(trace, access) * (double)fr_traced_ns(trace) /
                                      (double)fr_runtime_ns(trace)
                                : 1;
}

static void survey_access(const fr_trace *trace, const fr_file_access *access,
                          fr_file_survey *survey)
{
    const fr_file_op *op = &access->op;
    fr_file_facts *file = &survey->files[op->file];
    file->is_directory |= op->action == FR_FILE_LIST;
    file->opens += op->action == FR_FILE_OPEN && !(op->flags & FR_FILE_INNER) ? access->count : 0;
    if (!fr_is_transfer(op))
        return;
    bool writes = op->action == FR_FILE_WRITE;
    if (op->flags & FR_FILE_MPI) {
        file->mpi_processes += file->last_mpi_process != access->process + 1;
        file->last_mpi_process = access->process + 1;
        return;
    }
    file->bytes[writes] += op->bytes;
    file->read_ns += writes ? 0 : (double)access->ns;
    if (access->count == 1 && op->moved >= LARGE_REQUEST_BYTES && access->ns &&
        !(op->flags & (FR_FILE_ASYNC | FR_FILE_SYNCHRONOUS))) {
        fr_tally_add(&survey->large_bytes, fr_trace_source(trace)->files.at[op->file].mount, writes,
                     (double)op->moved);
        fr_tally_add(&survey->large_ns, fr_trace_source(trace)->files.at[op->file].mount, writes,
                     (double)access->ns);
    }
}

typedef struct {
    double ns;
    uint32_t thread; /* that uses its files, + 1; FR_NONE if several do */
} pattern_use;

static bool is_private(const pattern_use *use, double least_ns)
{
    return use->thread != FR_NONE && use->ns > least_ns;
}

/* Where threads have files of their own, a fix for one of them leaves the others as slow as they
 * were. So these go together, like the minor ones. */
static void find_major_patterns(const pattern_use *uses, size_t count, double least_ns, bool *major)
{
    uint32_t owner = 0;
    bool several = false;
    for (const pattern_use *use = uses; use < uses + count; use++) {
        if (!is_private(use, least_ns / PATTERN_MARGIN))
            continue;
        several |= owner && owner != use->thread;
        owner = use->thread;
    }
    for (size_t i = 0; i < count; i++)
        major[i] = uses[i].ns > least_ns && !(several && is_private(&uses[i], 0));
}

fr_file_survey *fr_file_survey_make(const fr_trace *trace)
{
    fr_file_survey *survey = FR_NEW(fr_file_survey, 1);
    survey->files = FR_NEW(fr_file_facts, fr_trace_source(trace)->files.count);
    survey->major_patterns = FR_NEW(bool, fr_file_pattern_count(trace));
    FR_AUTO pattern_use *uses = FR_NEW(pattern_use, fr_file_pattern_count(trace));
    double total_ns = 0;
    FR_EACH (access, fr_file_accesses(trace)) {
        survey_access(trace, access, survey);
        if (!access->is_call || access->event == FR_NONE)
            continue;
        pattern_use *use = &uses[fr_pattern_of_file(trace, access->op.file)];
        uint32_t thread = fr_pool_of(trace, access->event)->location + 1;
        use->thread = !use->thread || use->thread == thread ? thread : FR_NONE;
        double ns = scale_of(trace, access) * (double)fr_own_ns(trace, access->event);
        use->ns += ns;
        total_ns += ns;
    }
    find_major_patterns(uses, fr_file_pattern_count(trace),
                        MAJOR_PATTERN *
                            fmax((double)fr_traced_ns(trace), PATTERN_MARGIN * total_ns),
                        survey->major_patterns);
    survey->matters = total_ns > MAJOR_PATTERN * (double)fr_traced_ns(trace);
    return survey;
}

void fr_file_survey_free(fr_file_survey *survey)
{
    FR_FREE(survey->files, survey->major_patterns);
    fr_tally_free(&survey->large_bytes);
    fr_tally_free(&survey->large_ns);
    free(survey);
}

static double measured_ns_per_byte(const fr_search *search, const fr_file_access *access)
{
    uint32_t mount = fr_trace_source(search->trace)->files.at[access->op.file].mount,
             writes = access->op.action != FR_FILE_READ;
    double bytes = fr_tally_get(&search->files->large_bytes, mount, writes);
    return bytes >= ENOUGH_LARGE_BYTES
               ? fr_tally_get(&search->files->large_ns, mount, writes) / bytes
               : 0;
}

double fr_streaming_ns(const fr_search *search, const fr_file_access *access, uint64_t bytes)
{
    double measured = measured_ns_per_byte(search, access);
    return (double)bytes * (measured > 0 ? measured : 1);
}

fr_file_case *fr_file_case_for(fr_file_search *in, unsigned variant, const fr_file_access *access)
{
    fr_search *search = in->search;
    uint32_t pattern = fr_pattern_of_file(search->trace, access->op.file);
    size_t id = fr_candidate_for(search,
                                 (uint64_t)variant << 32 |
                                     (search->files->major_patterns[pattern] ? pattern : FR_NONE),
                                 FR_PLACE_UNKNOWN) -
                search->first;
    FR_EXTEND(in->cases, id + 1);
    in->cases.at[id].variant = variant;
    return &in->cases.at[id];
}

fr_file_case *fr_file_mark_access(fr_file_search *in, unsigned variant,
                                  const fr_file_access *access, double kept_ns)
{
    fr_file_case *found = fr_file_case_for(in, variant, access);
    FR_PUSH(found->marks,
            (fr_file_mark){access, (int64_t)fmin(kept_ns, (double)FR_MAX_TIME_NS), 0});
    return found;
}

static int by_length(const void *a, const void *b)
{
    return FR_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t longest_usual_ns(const fr_search *search, const fr_file_case *found)
{
    int64_t lengths_ns[STALL_SAMPLES];
    size_t count = (size_t)fr_min((int64_t)found->marks.count, STALL_SAMPLES);
    /* A prime step, to keep out of time with the program's own rhythm. */
    for (size_t i = 0; i < count; i++)
        lengths_ns[i] = fr_access_ns(
            search,
            found->marks.at[count < STALL_SAMPLES ? i : i * 1000003 % found->marks.count].access);
    qsort(lengths_ns, count, sizeof *lengths_ns, by_length);
    return STALL_FACTOR * lengths_ns[count * 9 / 10];
}

/* What the marks save by site and by file, in rows 0 and 1; and what they keep. */
static double apply_marks(const fr_file_search *in, fr_finding *candidate, fr_file_case *found,
                          fr_tally *savings)
{
    const fr_search *search = in->search;
    int64_t longest_ns = in->keeps_stalls ? longest_usual_ns(search, found) : INT64_MAX;
    double kept_ns = 0, process_ns = 0, most_ns = 0, total_ns = 0;
    FR_EACH (mark, found->marks) {
        const fr_file_access *access = mark->access;
        int64_t ns = fr_min(fr_access_ns(search, access), longest_ns) - mark->kept_ns;
        int64_t recording_ns = access->is_call && ns > mark->kept_ns
                                   ? fr_recording_in_burst_ns(search, access->event)
                                   : 0;
        /* A fix that costs more than it saves must show as that, on the whole. */
        ns = access->is_call ? ns : fr_max(ns, 0);
        fr_fix(candidate, FR_EDIT_OWN, access->event, -ns);
        fr_fix_further(candidate, FR_EDIT_OWN, access->event, -mark->unsure_ns);
        fr_fix(candidate, FR_EDIT_BURST, access->event, -recording_ns);
        fr_involve(candidate, fr_trace_process(search->trace, access->process)->rank);
        fr_tally_add(savings, 0, access->site, (double)ns);
        fr_tally_add(savings, 1, access->op.file, (double)ns);
        double scale = scale_of(search->trace, access);
        process_ns =
            (mark > found->marks.at && mark[-1].access->process == access->process ? process_ns
                                                                                   : 0) +
            scale * (double)(ns + recording_ns);
        most_ns = fmax(most_ns, process_ns);
        total_ns += scale * (double)(ns + recording_ns);
        kept_ns += scale * (double)mark->kept_ns;
        found->count += fr_is_transfer(&access->op) ? access->count : 0;
        found->bytes += access->op.flags & (FR_FILE_MPI | FR_FILE_BUFFERED) ? access->op.bytes
                                                                            : access->op.moved;
    }
    found->count = found->count ? found->count : found->marks.count;
    /* Ranks mostly do their I/O side by side. Processes without MPI may follow each other. */
    candidate->estimate_ns +=
        fr_trace_source(search->trace)->mpi && !in->in_turns ? most_ns : total_ns;
    return kept_ns;
}

/* Sets the candidate's path to the files of the pattern that saves most. */
static void name_files(const fr_trace *trace, fr_finding *candidate, const fr_tally *savings)
{
    fr_tally patterns = {0};
    const fr_tally_cell *end = savings->cells.at + savings->cells.count;
    for (const fr_tally_cell *cell = savings->cells.at; cell < end; cell++)
        if (cell->row == 1)
            fr_tally_add(&patterns, 0, fr_pattern_of_file(trace, cell->column), cell->sum);
    uint32_t top = fr_tally_largest(&patterns, 0)->column;
    fr_tally_free(&patterns);
    candidate->evidence.file = fr_file_pattern_at(trace, top)->file;
    for (const fr_tally_cell *cell = savings->cells.at; cell < end; cell++) {
        const char *path = cell->row == 1 && fr_pattern_of_file(trace, cell->column) == top
                               ? fr_file_path(fr_trace_source(trace), cell->column)
                               : NULL;
        candidate->evidence.other_files += cell->row == 1 && !path;
        char *old = candidate->path;
        candidate->path = path ? fr_pattern_merge(path, old ? old : path) : old;
        if (path)
            free(old);
    }
}

static void finish_case(const fr_file_search *in, fr_finding *candidate, fr_file_case *found,
                        fr_file_concluder *conclude)
{
    const fr_trace *trace = in->search->trace;
    FR_SCOPED(fr_tally) savings = {0};
    double kept_ns = apply_marks(in, candidate, found, &savings);
    if (fr_is_promising(in->search, candidate) &&
        candidate->estimate_ns * (double)fr_runtime_ns(trace) >=
            FR_LEAST_FILE_SAVING_NS * (double)fr_traced_ns(trace)) {
        uint32_t site = fr_tally_largest(&savings, 0)->column;
        const fr_file_mark *example = found->marks.at;
        while (example->access->site != site)
            example++;
        found->example = example->access;
        found->library = fr_trace_name(trace, fr_trace_site(trace, site)->library);
        name_files(trace, candidate, &savings);
        fr_blame_call(trace, candidate, site);
        candidate->evidence.assumes_streaming =
            in->assumes_streaming && kept_ns > NOTABLE_ASSUMPTION * candidate->estimate_ns &&
            measured_ns_per_byte(in->search, example->access) <= 0;
        conclude(candidate, found);
    }
}

static bool has_enough_marks(const fr_file_search *in, const fr_file_case *found)
{
    double calls = 0;
    FR_EACH (mark, found->marks)
        calls += fr_access_weight(in->search->trace, mark->access);
    return calls > 0 && calls >= (double)in->least_marks;
}

void fr_file_search_finish(fr_file_search *in, fr_file_concluder *conclude)
{
    for (size_t i = 0; i < in->cases.count; i++) {
        if (has_enough_marks(in, &in->cases.at[i]))
            finish_case(in, &in->search->candidates.at[in->search->first + i], &in->cases.at[i],
                        conclude);
        free(in->cases.at[i].marks.at);
    }
    free(in->cases.at);
}

void *fr_file_state(fr_file_states *states, const fr_trace *trace, const fr_file_access *access,
                    uint32_t key)
{
    if (!states->states) {
        states->states = fr_alloc(fr_trace_source(trace)->files.count, states->size);
        states->locations = FR_NEW(uint32_t, fr_trace_source(trace)->files.count);
    }
    uint32_t location = fr_pool_of(trace, access->event)->location + 1;
    char *state = states->states + key * states->size;
    if (states->locations[key] != location)
        memset(state, 0, states->size);
    states->locations[key] = location;
    return state;
}

void fr_file_states_free(fr_file_states *states)
{
    FR_FREE(states->states, states->locations);
}

const fr_file_access *fr_next_access(const fr_trace *trace, const fr_file_access *access)
{
    for (size_t i = access ? (size_t)(access - fr_file_accesses(trace).at) + 1 : 0;
         i < fr_file_access_count(trace); i++)
        if (fr_file_access_at(trace, i)->event != FR_NONE)
            return fr_file_access_at(trace, i);
    return NULL;
}
