#include "cli/queue.h"

#include "base/system/save.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "present/json.h"
#include "queue/results/results.h"

static int print_machine(const fr_command *command, const char *name)
{
    char *text = fr_batch_cluster_built_in(name ? name : "intrepid");
    if (!text)
        return fr_usage_error(command, "--print-machine knows only --machine intrepid");
    fputs(text, stdout);
    free(text);
    return 0;
}

static void say_assumptions(const fr_assumptions *made, const char *path)
{
    for (size_t i = 0; i < made->count; i++)
        fr_say("%s:%zu: %s", path, made->at[i].line, made->at[i].text);
}

static int read_slowdowns(fr_queue_request *wanted, fr_error *err)
{
    for (size_t i = 0; i < wanted->slowdown_paths.count; i++) {
        if (fr_slowdowns_read(&wanted->slowdowns, wanted->slowdown_paths.at[i], err) != 0)
            return -1;
        say_assumptions(&wanted->slowdowns.assumptions, wanted->slowdown_paths.at[i]);
    }
    return fr_slowdowns_finish(&wanted->slowdowns, err);
}

static void name_unreadable_lines(const fr_batch_log *log, const char *path)
{
    for (size_t i = 0; i < log->unreadable.count; i++)
        fr_say("%s:%zu: dropped: %s", path, log->unreadable.at[i].line, log->unreadable.at[i].why);
    size_t rest = log->dropped[FR_DROP_UNREADABLE] - log->unreadable.count;
    if (rest)
        fr_say("%s has %s more that cannot be read", path, fr_show_many(rest, "line").text);
}

static const fr_file_kind schedule_file = {"--schedule", "a schedule", "*.csv",
                                           "placement,job,user,"};

static int save_schedule(const fr_queue_request *wanted, const fr_queue_study *study)
{
    fr_error err;
    char *text = fr_queue_schedule_csv(study);
    int failed =
        fr_save_text(text, wanted->schedule_path, &schedule_file, wanted->html.force, &err);
    free(text);
    fflush(stdout);
    if (failed)
        fr_say("%s", err.text);
    else
        fr_say("wrote %s", wanted->schedule_path);
    return failed ? FR_EXIT_ERROR : 0;
}

static int answer(fr_queue_request *wanted, const char *path)
{
    char *log_name = fr_text_printable(fr_text_basename(path)),
         *machine_name =
             fr_text_printable(wanted->machine ? fr_text_basename(wanted->machine) : "flat");
    wanted->question.log_name = log_name;
    wanted->question.machine_name = machine_name;
    wanted->question.slowdowns = &wanted->slowdowns;
    fr_progress progress = fr_progress_start(stderr);
    fr_queue_study *study = fr_queue_study_make(&wanted->question, &progress);
    fr_progress_end(&progress);
    if (wanted->json)
        fr_json_finish(fr_queue_json(study, SIZE_MAX), stdout);
    else
        fr_view_queue(study, stdout);
    int status = wanted->schedule_path ? save_schedule(wanted, study) : 0;
    if (wanted->html.path && fr_html_save(wanted->html, fr_queue_page(study)) != 0)
        status = FR_EXIT_ERROR;
    fr_queue_study_free(study);
    free(log_name);
    free(machine_name);
    return status;
}

static int simulate(fr_queue_request *wanted, const char *path)
{
    fr_error err;
    fr_batch_log log = {0};
    fr_queue_question *question = &wanted->question;
    fr_batch_cluster *cluster = wanted->machine ? fr_batch_cluster_open(wanted->machine, &err)
                                                : fr_batch_cluster_flat(wanted->nodes);
    int status = FR_EXIT_ERROR;
    if (!cluster || read_slowdowns(wanted, &err) != 0 ||
        (wanted->schedule_path &&
         fr_save_check(wanted->schedule_path, &schedule_file, wanted->html.force, &err) != 0) ||
        fr_batch_log_read(
            &log, path,
            (fr_log_options){wanted->columns, question->cores_per_node, cluster->largest_job},
            &err) != 0 ||
        fr_slowdowns_apply(&wanted->slowdowns, &wanted->insensitive, &log, &question->slowdown_use,
                           &err) != 0) {
        fr_say("%s", err.text);
    } else {
        name_unreadable_lines(&log, path);
        say_assumptions(&log.assumptions, path);
        const fr_slowdown_row *unmatched = question->slowdown_use.unmatched;
        if (unmatched)
            fr_say("%s: no job's application is `%.60s`; check the name, or write * for all others",
                   unmatched->origin, unmatched->application);
        question->log = &log;
        question->cluster = cluster;
        status = answer(wanted, path);
    }
    question->log = NULL;
    fr_batch_log_free(&log);
    fr_batch_cluster_free(cluster);
    return status;
}

static int run(const fr_arguments *arguments)
{
    fr_queue_request wanted;
    int status = fr_queue_request_read(arguments, &wanted);
    status = status ? status : fr_html_check(wanted.html);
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
