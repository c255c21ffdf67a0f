#include "cli/queue.h"

#include "base/system/save.h"
#include "base/text/text.h"
#include "queue/results/results.h"

static int print_machine(const fr_command *command, const char *name)
{
    FR_AUTO char *text = fr_batch_cluster_built_in(name ? name : "intrepid");
    if (!text)
        return fr_usage_error(command, "--print-machine knows only --machine intrepid");
    fputs(text, stdout);
    return 0;
}

static const fr_file_kind schedule_file = {"--schedule", "a schedule", "*.csv",
                                           "placement,job,user,"};

/* The log comes last, as it takes the longest. */
static int read_inputs(fr_queue_request *wanted, const char *path, fr_batch_log *log, fr_error *err)
{
    fr_queue_question *question = &wanted->question;
    FR_EACH (file, wanted->slowdown_paths)
        if (fr_slowdowns_read(&wanted->slowdowns, *file, err) != 0)
            return -1;
    fr_log_options reading = {wanted->columns, question->cores_per_node,
                              question->cluster->largest_job};
    if (fr_slowdowns_finish(&wanted->slowdowns, err) != 0 ||
        (wanted->schedule_path && fr_save_check(wanted->schedule_path, &schedule_file,
                                                wanted->output.html.force, err) != 0) ||
        fr_batch_log_read(log, path, reading, err) != 0)
        return -1;
    return fr_slowdowns_apply(&wanted->slowdowns, &wanted->insensitive, log,
                              &question->slowdown_use, err);
}

static void name_unreadable_lines(const fr_batch_log *log, const char *path)
{
    FR_EACH (line, log->unreadable)
        fr_say("%s:%zu: dropped: %s", path, line->line, line->why);
    size_t rest = log->dropped[FR_DROP_UNREADABLE] - log->unreadable.count;
    if (rest)
        fr_say("%s has %s more that cannot be read", path, fr_show_many(rest, "line").text);
}

static int save_schedule(const fr_queue_request *wanted, const fr_queue_study *study)
{
    fr_error err;
    FR_AUTO char *text = fr_queue_schedule_csv(study);
    int failed =
        fr_save_text(text, wanted->schedule_path, &schedule_file, wanted->output.html.force, &err);
    fflush(stdout);
    if (failed)
        return fr_say_error("%s", err.text);
    fr_say("wrote %s", wanted->schedule_path);
    return 0;
}

static int answer(const fr_queue_request *wanted, const fr_queue_question *question)
{
    fr_progress progress = fr_progress_start(stderr);
    fr_queue_study *study = fr_queue_study_make(question, &progress);
    fr_progress_end(&progress);
    int status = fr_present(wanted->output, "queue", fr_describe_queue, study);
    if (wanted->schedule_path && save_schedule(wanted, study) != 0)
        status = FR_EXIT_ERROR;
    fr_queue_study_free(study);
    return status;
}

static int simulate(fr_queue_request *wanted, const char *path)
{
    fr_error err;
    FR_SCOPED(fr_batch_log) log = {0};
    fr_batch_cluster *cluster = wanted->machine ? fr_batch_cluster_open(wanted->machine, &err)
                                                : fr_batch_cluster_flat(wanted->nodes);
    wanted->question.cluster = cluster;
    int status;
    if (!cluster || read_inputs(wanted, path, &log, &err) != 0) {
        status = fr_say_error("%s", err.text);
    } else {
        name_unreadable_lines(&log, path);
        fr_queue_question question = wanted->question;
        question.log = &log;
        question.slowdowns = &wanted->slowdowns;
        question.log_name = fr_text_basename(path);
        question.machine_name = wanted->machine ? fr_text_basename(wanted->machine) : "flat";
        status = answer(wanted, &question);
    }
    fr_batch_cluster_free(cluster);
    return status;
}

static int run(const fr_arguments *arguments)
{
    fr_queue_request wanted;
    int status = fr_queue_request_read(arguments, &wanted);
    status = status ? status : fr_html_check(wanted.output.html);
    if (!status)
        status = wanted.prints_machine ? print_machine(arguments->command, wanted.machine)
                                       : simulate(&wanted, arguments->operands[0]);
    fr_queue_request_free(&wanted);
    return status;
}

const fr_command fr_command_queue = {
    "queue",
    "LOG",
    "Replay an accounting log through a batch queue, and compare placements. The log is in the "
    "Standard Workload Format, the output of `sacct -P` or CSV, plain or gzipped.",
    fr_queue_options,
    0,
    1,
    false,
    run};
