/* Faults in how a job was started, which no single trace shows: cores that no program uses, copies
 * of one computation, and pauses between steps. They are priced on paper, and steps of one program
 * go together. */
#include <math.h>

#include "base/text/text.h"
#include "explain/job/survey.h"

/* What further cores would bring cannot be known from one run: each counts in full at best, and by
 * this much at the least. */
#define LEAST_EFFICIENCY 0.5
/* A shorter fault is within what starting a program takes. */
#define LEAST_FAULT_NS (100 * FR_MS)
/* A step that keeps fewer cores than this busy is serial. */
#define SERIAL_CORES 1.5
/* Fewer are the phases of a job. */
enum { MANY_LAUNCHES = 5 };

uint32_t fr_count_copies(const fr_job_survey *survey, uint32_t position)
{
    const fr_outline *outline = survey->outline;
    if (!survey->job->is_whole)
        return 1;
    const fr_step *step = &outline->steps.at[position];
    if (step->ranks)
        return step->is_copy ? step->launched : 1;
    /* A program whose MPI was not recognised leaves a gap in the recording. */
    return step->launched > 1 && step->is_alike && step->process_count % step->launched == 0 &&
                   survey->steps[position].files_used && survey->is_complete &&
                   survey->steps[position].pacing_ns > 0
               ? step->launched
               : 1;
}

/* The sums of one program's steps. */
typedef struct {
    const fr_job_step *longest;
    double pacing_ns, idle_ns, pause_ns;
    double copied_ns; /* in which each copy computes */
    uint32_t copies, launches;
    double starting_ns; /* of its MPI jobs */
} program;

static fr_job_finding *add_finding(fr_job_survey *survey, const program *of, const char *kind,
                                   double low_ns, double high_ns)
{
    fr_whole_job *job = survey->job;
    double saving_ns = (low_ns + high_ns) / 2;
    if (saving_ns < fmax(FR_LEAST_USUAL_SAVING * (double)job->runtime_ns, LEAST_FAULT_NS))
        return NULL;
    fr_place place = {
        .function = fr_index_add_text(&job->places->names, fr_text_basename(of->longest->program)),
        .module = fr_index_add_text(&job->places->names, of->longest->program)};
    FR_PUSH(job->findings,
            (fr_job_finding){kind, of->longest->number, fr_source_add_place(job->places, &place),
                             .saving_ns = saving_ns, low_ns, high_ns, .position = FR_NONE});
    return &FR_LAST(job->findings);
}

/* What `ns` of work gain on `factor` times the cores. */
static double gain_ns(double ns, double factor, double efficiency)
{
    return ns * (1 - 1 / (1 + efficiency * (factor - 1)));
}

static void find_copies(fr_job_survey *survey, const program *of)
{
    fr_job_finding *finding =
        add_finding(survey, of, "copies", gain_ns(of->copied_ns, of->copies, LEAST_EFFICIENCY),
                    gain_ns(of->copied_ns, of->copies, 1));
    if (!finding)
        return;
    const char *name = fr_text_basename(of->longest->program);
    fr_wording *words = &finding->wording;
    fr_add_evidence(words, "count", fr_count(of->copies));
    words->assumptions = fr_copy_text("The range is for a parallel efficiency of 50 to 100%.");
    if (of->longest->ranks) {
        words->symptom =
            fr_format("The launcher belongs to another MPI than %s, so it has started %u copies "
                      "with one rank each, and each does all of the work.",
                      name, of->copies);
        fr_add_remedy(
            words, FR_CHANGE_JOB_SCRIPT,
            fr_copy_text("Use the mpirun of the MPI that the program was built with, which ldd "
                         "shows; with srun, try --mpi=pmix or --mpi=pmi2."));
        return;
    }
    words->symptom =
        fr_format("%s does not use MPI, so the launcher has started %u copies of it, with the "
                  "same arguments and files.",
                  name, of->copies);
    fr_add_remedy(
        words, FR_CHANGE_JOB_SCRIPT,
        fr_copy_text("Unless each picks its own share of the work, start the program's MPI build, "
                     "or give each copy its own input; or start one, and ask for one task: #SBATCH "
                     "--ntasks=1."));
}

static void add_narrow_step(fr_job_survey *survey, const program *of, double used)
{
    uint32_t cores = survey->job->cores;
    fr_job_finding *finding =
        add_finding(survey, of, used < SERIAL_CORES ? "serial-step" : "idle-cores",
                    of->idle_ns / cores, of->idle_ns / cores);
    if (!finding)
        return;
    fr_wording *words = &finding->wording;
    words->symptom = fr_format("%s runs on %s of the job's %u cores for %s.",
                               fr_text_basename(of->longest->program), fr_show_factor(used).text,
                               cores, fr_show_time(of->pacing_ns).text);
    fr_add_evidence(words, "time_s", fr_time(of->pacing_ns));
    fr_add_evidence(words, "cores", fr_real(used, fr_show_factor));
    fr_add_remedy(
        words, FR_CHANGE_JOB_SCRIPT,
        fr_trace_source(survey->report->trace)->batch_job
            ? fr_format("Run it in a job of its own, chained to this one with sbatch "
                        "--dependency=afterok:JOBID --ntasks=%u; or split its work over the cores.",
                        of->longest->cores)
            : fr_copy_text("Split its work over the cores, or run it beside other work."));
}

static void add_unused_cores(fr_job_survey *survey, const program *of, double used)
{
    uint32_t cores = survey->job->cores;
    fr_job_finding *finding = add_finding(survey, of, "idle-cores",
                                          gain_ns(of->pacing_ns, cores / used, LEAST_EFFICIENCY),
                                          gain_ns(of->pacing_ns, cores / used, 1));
    if (!finding)
        return;
    fr_wording *words = &finding->wording;
    words->symptom = fr_format("%s uses %s of the job's %u cores%s.",
                               fr_text_basename(of->longest->program), fr_show_factor(used).text,
                               cores, used < of->longest->cores - 0.05 ? " on average" : "");
    fr_add_evidence(words, "cores", fr_real(used, fr_show_factor));
    words->assumptions =
        fr_copy_text("The range is for using them all, at an efficiency of 50 to 100%.");
    uint32_t ranks = of->longest->ranks;
    if (cores == survey->used_cores) {
        fr_add_remedy(
            words, FR_CHANGE_JOB_SCRIPT,
            fr_copy_text(
                "Start its longest processes first, or split its work into more of them."));
        return;
    }
    fr_add_remedy(words, FR_CHANGE_JOB_SCRIPT,
                  ranks ? fr_format("Unless another step of the batch job uses them, start more "
                                    "ranks: srun -n %u, or mpirun -n %u.",
                                    (uint32_t)((uint64_t)cores * ranks / of->longest->cores),
                                    (uint32_t)((uint64_t)cores * ranks / of->longest->cores))
                        : fr_copy_text("Give it more threads, or run several at once."));
    fr_add_remedy(words, FR_CHANGE_JOB_SCRIPT,
                  fr_format("Or, unless you need their memory, ask for only %s: #SBATCH "
                            "--nodes=%zu --ntasks=%u --cpus-per-task=%u.",
                            fr_show_many(survey->used_cores, "core").text,
                            fr_trace_source(survey->report->trace)->hosts.count, ranks ? ranks : 1,
                            (uint32_t)fr_max(survey->used_cores / fr_max(ranks, 1), 1)));
}

static void find_pause(fr_job_survey *survey, const program *of)
{
    fr_job_finding *finding = add_finding(survey, of, "sleep", of->pause_ns, of->pause_ns);
    if (!finding)
        return;
    finding->wording.symptom =
        fr_format("The job stands still for %s, while %s sleeps or waits for something "
                  "outside it.",
                  fr_show_time(of->pause_ns).text, fr_text_basename(of->longest->program));
    fr_add_evidence(&finding->wording, "time_s", fr_time(of->pause_ns));
    fr_add_remedy(&finding->wording, FR_CHANGE_JOB_SCRIPT,
                  fr_copy_text("Take that pause out of the script. To wait for a program, wait for "
                               "its end, and do not poll."));
}

/* Each MPI job has an equal part of the time between steps. */
static void find_short_steps(fr_job_survey *survey, const program *of, uint32_t all_launches)
{
    double each_ns = of->starting_ns / of->launches + survey->launch_ns / all_launches,
           saving_ns = each_ns * (of->launches - 1);
    fr_job_finding *finding = add_finding(survey, of, "short-steps", saving_ns, saving_ns);
    if (!finding)
        return;
    fr_wording *words = &finding->wording;
    words->symptom = fr_format("%s is launched %s times, and each launch takes %s.",
                               fr_text_basename(of->longest->program),
                               fr_show_count(of->launches).text, fr_show_time(each_ns).text);
    fr_add_evidence(words, "count", fr_count(of->launches));
    fr_add_evidence(words, "mean_time_s", fr_time(each_ns));
    fr_add_remedy(words, FR_CHANGE_INPUT,
                  fr_copy_text("Give one launch the work of many, with a loop in its input."));
}

void fr_find_launch_faults(fr_job_survey *survey)
{
    const fr_whole_job *job = survey->job;
    FR_AUTO FR_VEC(program) programs = {0};
    FR_AUTO fr_map numbers = {0};
    double working_ns = 0;
    uint32_t launches = 0;
    for (uint32_t i = 0; i < job->steps.count; i++) {
        const fr_job_step *shown = &job->steps.at[i];
        const fr_step_survey *step = &survey->steps[i];
        uint32_t number = fr_map_number(&numbers, (uint64_t)shown->ranks << 32 | step->program),
                 copies = fr_count_copies(survey, i);
        FR_EXTEND(programs, (size_t)number + 1);
        program *to = &programs.at[number];
        to->longest =
            !to->longest || shown->runtime_ns > to->longest->runtime_ns ? shown : to->longest;
        to->pacing_ns += step->pacing_ns;
        to->idle_ns += step->idle_ns;
        to->pause_ns += step->pause_ns;
        to->copies = (uint32_t)fr_max(to->copies, copies);
        working_ns += step->pacing_ns;
        if (shown->ranks && copies == 1 && step->held_ns > 0) {
            launches++;
            to->launches++;
            to->starting_ns += step->pacing_ns * shown->core_ns[FR_LOSS_STARTUP] / step->held_ns;
        }
        /* All but MPI's start-up would be shared out. */
        if (copies > 1 && step->held_ns > 0)
            to->copied_ns +=
                step->pacing_ns * (1 - shown->core_ns[FR_LOSS_STARTUP] / step->held_ns);
    }
    FR_EACH (each, programs) {
        if (each->copies > 1)
            find_copies(survey, each);
        if (each->launches >= MANY_LAUNCHES && survey->is_complete)
            find_short_steps(survey, each, launches);
        /* A program that sleeps by itself is no pause between steps. */
        if (working_ns - each->pacing_ns > LEAST_FAULT_NS)
            find_pause(survey, each);
        /* What was not recorded may have used the cores. */
        if (each->idle_ns <= 0 || !survey->is_complete)
            continue;
        double used = job->cores - each->idle_ns / each->pacing_ns;
        (each->longest->cores < survey->used_cores ? add_narrow_step
                                                   : add_unused_cores)(survey, each, used);
    }
}
