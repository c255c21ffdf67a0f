/* The whole job on a report's first screen: its steps, and what became of its core time. */
#include <math.h>

#include "base/text/text.h"
#include "explain/report/results.h"

/* A smaller loss is in the JSON alone. */
#define LEAST_SHOWN_SHARE 0.005
/* A program with less of the runtime has no row in the text. */
#define LEAST_SHOWN_STEP 0.01

static const struct {
    const char *key, *name, *colour;
} words[FR_USE_KINDS] = {[FR_LOSS_IDLE] = {"idle-cores", "idle cores", "grey"},
                         [FR_LOSS_COPIES] = {"copies", "copies", "yellow"},
                         [FR_LOSS_OUTPUT] = {"output", "output", "purple"},
                         [FR_LOSS_WAITING] = {"waiting", "waiting", "orange"},
                         [FR_LOSS_DEVICE] = {"device", "waiting for devices", "sky"},
                         [FR_LOSS_TRANSFER] = {"transfer", "transfer", "green"},
                         [FR_LOSS_FILES] = {"files", "files", "purple"},
                         [FR_LOSS_PREEMPTED] = {"preempted", "preempted", "yellow"},
                         [FR_LOSS_SLEEP] = {"sleep", "sleep", "sky"},
                         [FR_LOSS_STARTUP] = {"start-up", "start-up", "slate"},
                         [FR_LOSS_LAUNCH] = {"launch", "launch", "slate"},
                         [FR_LOSS_RECORDING] = {"recording", "recording", "grey"},
                         [FR_LOSS_UNRECORDED] = {"unrecorded", "not recorded", "grey"},
                         [FR_USEFUL] = {"useful", "useful", "blue"}};

static const char *name_of(const fr_report *report, fr_use kind)
{
    return kind == FR_LOSS_TRANSFER ? fr_activity_name(report->trace, FR_TRANSFERRING)
                                    : words[kind].name;
}

bool fr_has_several_steps(const fr_whole_job *job)
{
    double all_ns = 0, longest_ns = 0;
    FR_EACH (step, job->steps) {
        all_ns += step->is_listed ? (double)step->runtime_ns : 0;
        longest_ns = fmax(longest_ns, step->is_listed ? (double)step->runtime_ns : 0);
    }
    return all_ns - longest_ns > FR_LEAST_SAVING * (double)job->runtime_ns;
}

/* The steps of one program and size. */
typedef struct {
    const fr_job_step *first;
    uint32_t count, longest; /* the second is a step's number */
    double ns, busy_ns, longest_ns;
} program;

typedef struct {
    const fr_job_step *step;
} listed;

FR_ORDERING(by_start, listed, FR_UP(step->begin_ns), FR_UP(step))

static void add_program(fr_fields row, const program *of)
{
    const fr_job_step *step = of->first;
    fr_set(row, NULL, "step", fr_id(of->longest));
    fr_set(row, NULL, "program", fr_string(fr_text_basename(step->program)));
    fr_set(row, NULL, "runs", fr_if(of->count > 1, fr_count(of->count)));
    fr_set(row, NULL, "time", fr_time(of->ns));
    fr_set(row, NULL, "ranks", fr_count(step->ranks));
    fr_set(row, NULL, "busy cores",
           fr_real(round(10 * of->busy_ns / fmax(of->ns, 1)) / 10, fr_show_factor));
}

typedef FR_VEC(listed) listed_steps;
typedef FR_VEC(program) programs;

static listed_steps list_steps(const fr_whole_job *job)
{
    listed_steps order = {0};
    FR_EACH (step, job->steps)
        if (step->is_listed)
            FR_PUSH(order, (listed){step});
    FR_SORT(order, by_start);
    return order;
}

static programs list_programs(const fr_whole_job *job)
{
    FR_AUTO listed_steps order = list_steps(job);
    FR_SCOPED(fr_index) numbers = {0};
    programs all = {0};
    FR_EACH (each, order) {
        const fr_job_step *step = each->step;
        uintptr_t key[] = {(uintptr_t)step->program, step->ranks};
        uint32_t number = fr_index_add(&numbers, key, sizeof key);
        FR_EXTEND(all, (size_t)number + 1);
        program *to = &all.at[number];
        if (!to->first)
            *to = (program){.first = step, .longest = step->number};
        to->count++;
        to->ns += (double)step->runtime_ns;
        to->busy_ns += fr_busy_cores(step) * (double)step->runtime_ns;
        to->longest = (double)step->runtime_ns > to->longest_ns ? step->number : to->longest;
        to->longest_ns = fmax(to->longest_ns, (double)step->runtime_ns);
    }
    size_t kept = 0;
    FR_EACH (each, all)
        if (each->ns >= LEAST_SHOWN_STEP * (double)job->runtime_ns)
            all.at[kept++] = *each;
    all.count = kept ? kept : all.count;
    return all;
}

size_t fr_count_programs(const fr_whole_job *job)
{
    FR_AUTO programs all = list_programs(job);
    return all.count;
}

void fr_add_steps(fr_fields out, const fr_report *report)
{
    const fr_whole_job *job = report->job;
    fr_fields group = fr_add_group(out, "job");
    fr_set(group, "runtime_s", NULL, fr_time((double)job->runtime_ns));
    fr_set(group, "cores", NULL, fr_count(job->cores));
    fr_set(group, "useful_s", NULL, fr_time(job->useful_ns));
    fr_set(group, "healthy", NULL, fr_flag(report->complete && fr_job_is_healthy(job)));
    FR_AUTO listed_steps order = list_steps(job);
    fr_rows rows = fr_add_table(group, "steps");
    FR_EACH (each, order) {
        const fr_job_step *step = each->step;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "step", NULL, fr_id(step->number));
        fr_set(row, "program", NULL, fr_string(*step->program ? step->program : NULL));
        fr_set(row, "ranks", NULL, fr_count(step->ranks ? step->ranks : step->process_count));
        fr_set(row, "mpi", NULL, fr_flag(step->ranks));
        fr_set(row, "begin_s", NULL, fr_time((double)step->begin_ns));
        fr_set(row, "runtime_s", NULL, fr_time((double)step->runtime_ns));
        fr_set(row, "busy_cores", NULL, fr_real(fr_busy_cores(step), NULL));
    }
    FR_AUTO programs all = list_programs(job);
    rows = fr_add_table(fr_for_people(fr_shown_if(out, fr_has_several_steps(job))), "programs");
    FR_EACH (each, all)
        add_program(fr_add_row(&rows), each);
}

/* The largest first. */
static void sort_losses(const fr_whole_job *job, bool unexplained, fr_use *order)
{
    for (fr_use kind = 0; kind < FR_LOSS_KINDS; kind++) {
        size_t position = kind;
        for (; position; position--) {
            const fr_loss *before = &job->losses[order[position - 1]], *new = &job->losses[kind];
            if (unexplained ? before->unexplained_ns >= new->unexplained_ns : before->ns >= new->ns)
                break;
            order[position] = order[position - 1];
        }
        order[position] = kind;
    }
}

static void add_efficiency(fr_fields out, const fr_report *report)
{
    const fr_efficiency *efficiency = &report->efficiency;
    bool is_hybrid = efficiency->hybrid.measured;
    if (fr_has_several_steps(report->job) ||
        (!is_hybrid && !(fr_trace_source(report->trace)->mpi && efficiency->measured)))
        return;
    fr_fields tiles = fr_shown_if(out, fr_is_for_page(out));
    fr_set(out, NULL, "parallel efficiency",
           fr_ratio(is_hybrid ? efficiency->hybrid.parallel : efficiency->parallel));
    fr_set(tiles, NULL, "load balance",
           fr_ratio(is_hybrid ? efficiency->hybrid.load_balance : efficiency->load_balance));
    fr_set(tiles, NULL, "communication",
           fr_ratio(is_hybrid ? efficiency->hybrid.communication : efficiency->communication));
}

void fr_add_losses(fr_fields out, const fr_report *report)
{
    const fr_whole_job *job = report->job;
    double runtime_ns = (double)job->runtime_ns;
    fr_use order[FR_LOSS_KINDS];
    sort_losses(job, false, order);
    fr_set(out, NULL, "useful",
           fr_coloured(fr_part_of(job->useful_ns, runtime_ns), words[FR_USEFUL].colour));
    fr_rows rows = fr_add_table(out, "losses");
    for (const fr_use *kind = order; kind < order + FR_LOSS_KINDS && job->losses[*kind].ns > 0;
         kind++) {
        const fr_loss *loss = &job->losses[*kind];
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "kind", NULL, fr_string(words[*kind].key));
        fr_set(row, "lost_s", NULL, fr_time(loss->ns));
        fr_set(row, "unexplained_s", NULL, fr_time(loss->unexplained_ns));
        fr_set(row, "step", NULL, fr_id(loss->step ? loss->step->number : FR_NONE));
        fr_set(row, "where", NULL, fr_string(loss->place->where));
        fr_set(row, "cause", NULL, fr_string(loss->place->cause));
        fr_set(row, "text", NULL, fr_string(loss->place->text));
        if (loss->ns > LEAST_SHOWN_SHARE * runtime_ns)
            fr_set(out, NULL, name_of(report, *kind),
                   fr_coloured(fr_part_of(loss->ns, runtime_ns), words[*kind].colour));
    }
    fr_set(fr_shown_if(out, fr_is_for_page(out)), NULL, "runtime", fr_time(runtime_ns));
    add_efficiency(out, report);
}

void fr_add_unexplained(fr_fields out, const fr_report *report)
{
    const fr_whole_job *job = report->job;
    double runtime_ns = (double)job->runtime_ns;
    if (fr_job_is_healthy(job)) {
        if (report->complete)
            fr_add_line(
                out, NULL,
                "No fault was found, and the job is healthy: %s of its core time is useful.",
                fr_show_share(job->useful_ns, runtime_ns).text);
        return;
    }
    fr_use order[FR_LOSS_KINDS];
    sort_losses(job, true, order);
    fr_rows rows = fr_add_table(out, NULL);
    rows.wraps = true;
    rows.limit = SIZE_MAX;
    for (const fr_use *kind = order; kind < order + FR_LOSS_KINDS; kind++) {
        const fr_loss *loss = &job->losses[*kind];
        if (loss->unexplained_ns <=
            (kind > order || job->findings.count ? FR_LEAST_SAVING * runtime_ns : 0))
            break;
        bool names_step = loss->step && fr_has_several_steps(job);
        fr_fields row = fr_add_row(&rows);
        fr_set(row, NULL, "lost", fr_time(loss->unexplained_ns));
        fr_set(row, NULL, "", fr_part_of(loss->unexplained_ns, runtime_ns));
        fr_set(row, NULL, "what no finding explains",
               fr_owned(fr_format("%s%s%s. %s",
                                  fr_capital(fr_label_of("%s", name_of(report, *kind))).text,
                                  names_step ? ", most in " : "",
                                  names_step ? fr_text_basename(loss->step->program) : "",
                                  loss->place->text ? loss->place->text : "")));
    }
}

void fr_add_step_line(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    if (!source->mpi || !fr_has_several_steps(report->job))
        return;
    fr_add_line(out, NULL, "The rest is about step %u, %s; --step chooses another.", source->step,
                fr_text_basename(report->job->steps.at[source->step - 1].program));
}
