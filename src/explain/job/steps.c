/* Reduces an analysed trace to what the job needs of its steps. */
#include <math.h>

#include "base/containers/hash.h"
#include "base/text/pattern.h"
#include "base/text/text.h"
#include "explain/job/survey.h"

/* A process holds no core if it sleeps for this share of its life, and a parent for this one. */
#define SLEEPER 0.5
#define WAITING_PARENT 0.1

static uint32_t position_of(const fr_trace *trace, size_t process)
{
    return (uint32_t)fr_max(fr_trace_process(trace, process)->step, 1) - 1;
}

/* Adds a process's time, summed over its threads. */
static void add_time(const fr_report *report, const fr_split *split, double *ns)
{
    const double *waits_ns = report->account.waits.kind_ns;
    double waiting = split->ns[FR_WAITING] / fmax(report->account.total.ns[FR_WAITING], 1),
           off_core_ns = waiting * waits_ns[FR_WAIT_CORE],
           device_ns = waiting * waits_ns[FR_WAIT_DEVICE],
           parts_ns[FR_USE_KINDS] = {
               [FR_USEFUL] = split->ns[FR_COMPUTING] - split->preempted_ns - split->blocked_ns,
               [FR_LOSS_WAITING] = split->ns[FR_WAITING] - off_core_ns - device_ns,
               [FR_LOSS_DEVICE] = device_ns,
               [FR_LOSS_TRANSFER] = split->ns[FR_TRANSFERRING],
               [FR_LOSS_FILES] = split->ns[FR_USING_FILES],
               [FR_LOSS_PREEMPTED] = split->preempted_ns + off_core_ns,
               [FR_LOSS_SLEEP] = split->blocked_ns,
               [FR_LOSS_STARTUP] = split->ns[FR_STARTING],
               [FR_LOSS_UNRECORDED] = split->ns[FR_UNRECORDED]};
    for (fr_use kind = 0; kind < FR_USE_KINDS; kind++) {
        double recording_ns =
            kind == FR_LOSS_SLEEP ? 0 : report->recording_share * fmax(parts_ns[kind], 0);
        ns[kind] += fmax(parts_ns[kind], 0) - recording_ns;
        ns[FR_LOSS_RECORDING] += recording_ns;
    }
}

static fr_window life_of(const fr_trace *trace, size_t process)
{
    const fr_location *main = fr_main_location(trace, process);
    return (fr_window){fr_enter_ns(trace, main->first_event),
                       fr_min(fr_leave_ns(trace, main->end_event - 1), fr_runtime_ns(trace))};
}

/* Hosts' clocks are corrected for each trace by itself, so it may stick out a little. */
static void claim(fr_job_survey *survey, fr_core_claim wanted)
{
    int64_t length_ns = fr_clamp(wanted.end_ns - wanted.begin_ns, 0, survey->job->runtime_ns);
    wanted.begin_ns =
        fr_clamp(wanted.begin_ns - survey->zero_ns, 0, survey->job->runtime_ns - length_ns);
    wanted.end_ns = wanted.begin_ns + length_ns;
    FR_PUSH(survey->claims, wanted);
}

/* Ranks hold their cores for as long as any of them runs. */
static void claim_for_ranks(fr_job_survey *survey, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    uint32_t position = position_of(trace, 0);
    double *ns = survey->steps[position].thread_ns, runtime_ns = (double)fr_runtime_ns(trace),
           threads = 0, ranks = (double)fr_process_count(trace);
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        double width = fr_thread_count(trace, i),
               late_ns = width * (double)life_of(trace, i).begin_ns,
               unused_ns =
                   fmax(width * runtime_ns - fr_split_total(&report->account.processes[i]), 0);
        add_time(report, &report->account.processes[i], ns);
        ns[FR_LOSS_STARTUP] += fmin(late_ns, unused_ns);
        ns[FR_LOSS_IDLE] += unused_ns - fmin(late_ns, unused_ns);
        threads += width;
    }
    double missing = round(fmax(fr_trace_source(trace)->rank_count - ranks, 0) * threads / ranks);
    ns[FR_LOSS_UNRECORDED] += missing * runtime_ns;
    claim(survey,
          (fr_core_claim){fr_zero_ns(trace), fr_zero_ns(trace) + fr_runtime_ns(trace), position,
                          (uint32_t)fmin(threads + missing, UINT32_MAX), FR_WORKS});
}

static void claim_for_processes(fr_job_survey *survey, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    FR_EACH (process, fr_trace_source(trace)->processes) {
        size_t i = (size_t)(process - fr_trace_source(trace)->processes.at);
        fr_step_survey *step = &survey->steps[position_of(trace, i)];
        const fr_split *split = &report->account.processes[i];
        fr_window life = life_of(trace, i);
        double life_ns = (double)(life.end_ns - life.begin_ns),
               awake_ns = fr_split_total(split) - split->blocked_ns - split->ns[FR_WAITING];
        fr_core_claim wanted = {fr_zero_ns(trace) + life.begin_ns, fr_zero_ns(trace) + life.end_ns,
                                position_of(trace, i), fr_thread_count(trace, i), FR_WORKS};
        if (awake_ns + split->ns[FR_WAITING] / wanted.cores <
            (1 - (process->is_parent ? WAITING_PARENT : SLEEPER)) * life_ns)
            wanted.manner = !process->is_parent                            ? FR_SLEEPS
                            : fr_is_shell(fr_trace_source(trace), process) ? FR_IS_SHELL
                                                                           : FR_DRIVES;
        add_time(report, split, wanted.manner == FR_WORKS ? step->thread_ns : step->sleepers_ns);
        if (wanted.manner == FR_WORKS)
            step->thread_ns[FR_LOSS_IDLE] +=
                fmax(wanted.cores * life_ns - fr_split_total(split), 0);
        claim(survey, wanted);
    }
}

/* Notes which files each step moves bytes of, and whether all of its processes use the same. */
static void note_files(fr_job_survey *survey, const fr_trace *trace)
{
    FR_AUTO uint64_t *hashes = FR_NEW(uint64_t, fr_process_count(trace));
    FR_AUTO uint32_t *patterns = FR_NEW(uint32_t, fr_file_pattern_count(trace)),
                     *users = FR_NEW(uint32_t, fr_trace_source(trace)->files.count);
    FR_EACH (access, fr_file_accesses(trace)) {
        if (!fr_is_transfer(&access->op) || access->op.flags & FR_FILE_MPI)
            continue;
        uint32_t pattern = fr_pattern_of_file(trace, access->op.file);
        if (!patterns[pattern]) {
            FR_AUTO char *skeleton = fr_pattern_skeleton(fr_file_pattern_at(trace, pattern)->path);
            patterns[pattern] = fr_index_add_text(&survey->patterns, skeleton) + 1;
        }
        fr_tally_add(&survey->steps[position_of(trace, access->process)].file_bytes,
                     access->op.action == FR_FILE_WRITE, patterns[pattern] - 1,
                     (double)access->op.bytes);
        if (users[access->op.file] != access->process + 1)
            hashes[access->process] += fr_hash_word(1, access->op.file);
        users[access->op.file] = access->process + 1;
    }
    FR_AUTO bool *seen = FR_NEW(bool, survey->job->steps.count);
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        uint64_t *known = &survey->steps[position_of(trace, i)].files_used;
        *known = !seen[position_of(trace, i)] || *known == (hashes[i] | 1) ? hashes[i] | 1 : 0;
        seen[position_of(trace, i)] = true;
    }
}

static char *list_functions(const fr_source *source)
{
    FR_VEC(char) text = {0};
    FR_AUTO fr_map seen = {0};
    for (uint32_t place = FR_FIRST_REAL_PLACE; place < source->places.count; place++) {
        uint32_t function = fr_place_at(source, place)->function;
        if (fr_map_set(&seen, function, 1))
            continue;
        FR_PUSH_ALL(text, fr_name(source, function), strlen(fr_name(source, function)));
        FR_PUSH(text, '\n');
    }
    FR_PUSH(text, '\0');
    return text.at;
}

static void note_library(fr_step_survey *step, const fr_source *source, uint32_t place,
                         uint32_t position, fr_map *seen)
{
    uint32_t module = fr_place_at(source, place)->module;
    if (module && !fr_map_set(seen, (uint64_t)position << 32 | module, 1))
        fr_append(&step->libraries, " ", "%s", fr_text_basename(fr_name(source, module)));
}

static void note_libraries(fr_job_survey *survey, const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    FR_AUTO fr_map seen = {0};
    FR_EACH (pool, fr_pools(trace)) {
        uint32_t position = position_of(trace, fr_location_at(trace, pool->location)->process);
        note_library(&survey->steps[position], source, fr_site_at(source, pool->site)->frames[0],
                     position, &seen);
        if (pool->share_count)
            note_library(&survey->steps[position], source, fr_top_place(trace, pool), position,
                         &seen);
    }
}

static uint32_t copy_place(fr_source *to, const fr_source *from, uint32_t place)
{
    if (place < FR_FIRST_REAL_PLACE)
        return place;
    fr_place copy = *fr_place_at(from, place);
    uint32_t *names[] = {&copy.function, &copy.inlined, &copy.file, &copy.module};
    for (size_t i = 0; i < FR_COUNT(names); i++)
        *names[i] = fr_index_add_text(&to->names, fr_name(from, *names[i]));
    return fr_source_add_place(to, &copy);
}

/* Without MPI, a finding belongs to the step that most of its processes' time is in. */
static uint32_t position_of_finding(const fr_report *report, const fr_finding *finding)
{
    const fr_trace *trace = report->trace;
    FR_SCOPED(fr_tally) steps = {0};
    FR_EACH (process, finding->ranks) {
        if (fr_trace_source(trace)->mpi || *process >= fr_process_count(trace))
            break;
        const fr_split *split = &report->account.processes[*process];
        fr_tally_add(&steps, 0, position_of(trace, *process),
                     finding->path ? split->ns[FR_USING_FILES]
                                   : fr_split_total(split) - split->blocked_ns);
    }
    return steps.cells.count ? fr_tally_largest(&steps, 0)->column : position_of(trace, 0);
}

/* Output takes its own bursts, then the time of the files, and for the rest that of waiting. */
static void move_to_output(double *ns, const fr_finding *finding, double threads)
{
    const fr_evidence *of = &finding->evidence;
    const fr_use kinds[] = {FR_USEFUL,     FR_LOSS_PREEMPTED, FR_LOSS_SLEEP,
                            FR_LOSS_FILES, FR_LOSS_WAITING,   FR_LOSS_TRANSFER};
    const double most_ns[] = {of->computing_ns, of->preempted_ns,
                              of->asleep_ns,    finding->path ? INFINITY : 0,
                              INFINITY,         INFINITY};
    double left_ns = fmax((double)finding->high_ns * threads,
                          of->computing_ns + of->preempted_ns + of->asleep_ns);
    for (size_t i = 0; i < FR_COUNT(kinds); i++) {
        double moved_ns = fmin(ns[kinds[i]], fmin(left_ns, most_ns[i]));
        ns[kinds[i]] -= moved_ns;
        ns[FR_LOSS_OUTPUT] += moved_ns;
        left_ns -= moved_ns;
    }
}

static void take_findings(fr_job_survey *survey, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    double sum_ns = 0;
    FR_EACH (finding, report->findings.list)
        sum_ns += (double)finding->saving_ns;
    FR_EACH (finding, report->findings.list) {
        uint32_t position = position_of_finding(report, finding);
        fr_step_survey *step = &survey->steps[position];
        fr_job_finding copy = {
            finding->kind,
            position + 1,
            copy_place(survey->job->places, source, finding->place),
            .path = finding->path ? fr_copy_text(finding->path) : NULL,
            fr_word_finding(trace, finding),
            (double)finding->saving_ns,
            (double)finding->low_ns,
            (double)finding->high_ns,
            fr_is_thinned(trace),
            finding->evidence.is_repeated_output,
            report == survey->report ? (uint32_t)(finding - report->findings.list.at) : FR_NONE};
        FR_PUSH_ALL(copy.ranks, finding->ranks.at, finding->ranks.count);
        FR_PUSH(step->findings, copy);
        step->counted_share = (double)report->findings.combined_saving_ns / sum_ns;
        if (survey->advice && !step->functions)
            step->functions = list_functions(source);
        if (finding->evidence.is_repeated_output || fr_name_fits(finding->kind, "output printing"))
            move_to_output(
                step->thread_ns, finding,
                source->mpi ? fr_mean_threads(trace, &report->account.total, fr_runtime_ns(trace))
                            : 1);
    }
}

void fr_survey_report(fr_job_survey *survey, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    size_t first = survey->claims.count;
    if (source->mpi || !source->has.process_tree)
        claim_for_ranks(survey, report);
    else
        claim_for_processes(survey, report);
    for (size_t i = first; i < survey->claims.count; i++) {
        uint32_t position = survey->claims.at[i].step;
        if (survey->steps[position].model)
            continue;
        survey->steps[position].model = position + 1;
        survey->steps[position].traced_ns = (double)fr_runtime_ns(trace);
    }
    fr_place_losses(report, survey->job);
    survey->is_complete &= report->complete;
    if (survey->outline->steps.count > 1 || !source->mpi)
        note_files(survey, trace);
    if (survey->advice)
        note_libraries(survey, trace);
    take_findings(survey, report);
}

void fr_survey_like_model(fr_job_survey *survey, uint32_t position)
{
    const fr_step *outlined = &survey->outline->steps.at[position];
    fr_step_survey *step = &survey->steps[position];
    fr_core_claim wanted = {outlined->begin_ns, outlined->end_ns, position, outlined->ranks,
                            FR_WORKS};
    step->thread_ns[FR_LOSS_UNRECORDED] = 1;
    if (step->model) {
        const fr_core_claim *model = survey->claims.at;
        while (model->step != step->model - 1)
            model++;
        wanted.cores = model->cores;
        memcpy(step->thread_ns, survey->steps[model->step].thread_ns, sizeof step->thread_ns);
    }
    claim(survey, wanted);
}
