/* What a sweep prints: its progress, its plan, and its result. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text/number.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/sweep.h"
#include "format/directory.h"
#include "record/launch/secrets.h"

enum { PROGRESS_WIDTH = 78 };

size_t fr_sweep_count(const fr_sweep *sweep, fr_sweep_state state)
{
    size_t count = 0;
    FR_EACH (run, sweep->runs)
        count += run->state == state;
    return count;
}

static char *label_of(const fr_sweep *sweep, const fr_sweep_run *run)
{
    FR_AUTO char *point = fr_sweep_grid_label(&sweep->grid, run->point);
    char *label = fr_format("%*td/%zu  %s", snprintf(NULL, 0, "%zu", sweep->runs.count),
                            run - sweep->runs.at + 1, sweep->runs.count, point);
    if (sweep->repetitions > 1)
        fr_append(&label, ", ", "repetition %u", run->repetition);
    return label;
}

/* Points differ too much to stand for each other, so it is -1 until each has been timed. */
static int64_t remaining_ns(const fr_sweep *sweep)
{
    FR_AUTO int64_t *point_ns = FR_NEW(int64_t, fr_sweep_grid_size(&sweep->grid));
    int64_t sum_ns = 0;
    for (size_t i = 0; sum_ns >= 0 && i < sweep->runs.count; i++) {
        const fr_sweep_run *run = &sweep->runs.at[i];
        if (run->state == FR_SWEEP_PENDING)
            sum_ns = point_ns[run->point] ? sum_ns + point_ns[run->point] : -1;
        else
            point_ns[run->point] = run->ns;
    }
    return sum_ns;
}

void fr_sweep_show_progress(const fr_sweep *sweep, const fr_sweep_run *run, int64_t elapsed_ns)
{
    if (!isatty(STDERR_FILENO))
        return;
    char line[PROGRESS_WIDTH + 1] = "";
    if (run) {
        FR_AUTO char *label = label_of(sweep, run);
        int64_t left_ns = remaining_ns(sweep) - elapsed_ns;
        int length =
            snprintf(line, sizeof line, "%.44s: %ld s", label, (long)(elapsed_ns / FR_SECOND));
        if (left_ns > FR_SECOND)
            snprintf(line + length, sizeof line - (size_t)length, "; about %.10s in all to go",
                     fr_show_time((double)left_ns).text);
    }
    fprintf(stderr, "\r%-*s\r", PROGRESS_WIDTH, line);
}

void fr_sweep_show_run(const fr_sweep *sweep, const fr_sweep_run *run)
{
    FR_AUTO char *label = label_of(sweep, run);
    if (run->state == FR_SWEEP_RECORDED) {
        printf("%s: %s\n", label, fr_show_time((double)run->ns).text);
    } else {
        FR_AUTO char *path = fr_format("%s" FR_LOG_SUFFIX, run->stem), *log = fr_quote_path(path),
                     *words = fr_sweep_last_words(run->stem);
        printf("%s: failed with status %d; see %s\n", label, run->status, log);
        if (*words)
            printf("    %s\n", words);
    }
    fflush(stdout);
}

static fr_texts shown_command(const fr_sweep *sweep, const fr_sweep_run *run)
{
    FR_SCOPED(fr_texts) command =
        fr_sweep_grid_command(&sweep->grid, run->point, sweep->settings.command);
    fr_texts words = fr_words_hide(command.at, FR_HIDE_SECRETS);
    for (size_t axis = 0; axis < sweep->grid.axes.count; axis++)
        fr_words_hide_parameter(&words, sweep->grid.axes.at[axis].name,
                                fr_sweep_grid_value(&sweep->grid, run->point, axis));
    return words;
}

void fr_sweep_show_plan(const fr_sweep *sweep)
{
    FR_EACH (run, sweep->runs) {
        if (run->state != FR_SWEEP_PENDING)
            continue;
        FR_SCOPED(fr_texts) words = shown_command(sweep, run);
        FR_AUTO char *command = fr_text_command((const char *const *)words.at, words.count),
                     *printable = fr_text_printable(command);
        puts(printable);
    }
    fflush(stdout);
    fr_say("%s to record, and %zu kept",
           fr_show_many(fr_sweep_count(sweep, FR_SWEEP_PENDING), "run").text,
           fr_sweep_count(sweep, FR_SWEEP_KEPT));
}

/* Whether a parameter, which is the start of `setting`, has several values and not all numbers. */
static bool has_words(const fr_sweep_grid *grid, const char *setting, size_t length)
{
    double value;
    FR_EACH (axis, grid->axes) {
        if (strncmp(axis->name, setting, length) != 0 || axis->name[length])
            continue;
        for (uint32_t i = 0; axis->values.count > 1 && i < axis->values.count; i++)
            if (!fr_read_number(fr_index_key(&axis->values, i), &value) || !isfinite(value))
                return true;
    }
    return false;
}

/* A formula needs numbers, so of a parameter with words, this picks the runs of the first. */
static char *fit_command(const fr_sweep *sweep)
{
    FR_AUTO char *folder = fr_quote_path(sweep->folder),
                 *name = fr_sweep_grid_file_name(&sweep->grid, 0), *pattern = NULL;
    bool picks = false;
    for (char *rest = name, *setting; (setting = strsep(&rest, ","));) {
        size_t length = strcspn(setting, "=");
        if (has_words(&sweep->grid, setting, length)) {
            fr_append(&pattern, ",", "%s", setting);
            picks = true;
        } else {
            fr_append(&pattern, ",", "%.*s=*", (int)length, setting);
        }
    }
    return picks ? fr_format("forerun fit %s/%s,*" FR_RUN_SUFFIX, folder, pattern)
                 : fr_format("forerun fit %s", folder);
}

static fr_value file_of(const fr_sweep_run *run, const char *suffix)
{
    return fr_if(fr_sweep_has(run->stem, suffix), fr_owned(fr_format("%s%s", run->stem, suffix)));
}

static void describe_run(fr_fields row, const fr_sweep *sweep, const fr_sweep_run *run)
{
    static const char *const states[] = {"pending", "kept", "recorded", "failed"};
    fr_fields parameters = fr_add_group(row, "parameters");
    for (size_t axis = 0; axis < sweep->grid.axes.count; axis++)
        fr_set(parameters, sweep->grid.axes.at[axis].name, NULL,
               fr_owned(fr_sweep_grid_stored_value(&sweep->grid, run->point, axis)));
    fr_set(row, "repetition", NULL, fr_count(run->repetition));
    FR_SCOPED(fr_texts) words = shown_command(sweep, run);
    fr_fields command = fr_add_array(row, "command");
    FR_EACH (word, words)
        fr_set(command, "", NULL, fr_string(*word));
    bool has_failed = run->state == FR_SWEEP_FAILED,
         has_run = has_failed || run->state == FR_SWEEP_RECORDED;
    fr_set(row, "state", NULL, fr_string(states[run->state]));
    fr_set(row, "exit_status", NULL, fr_if(has_run, fr_rounded(run->status)));
    fr_set(row, "seconds", NULL, fr_if(has_run, fr_time((double)run->ns)));
    fr_set(row, "path", NULL, file_of(run, has_failed ? FR_FAILED_SUFFIX : FR_RUN_SUFFIX));
    fr_set(row, "log", NULL, file_of(run, FR_LOG_SUFFIX));
}

/* People have seen each run as it ended. The lines are facts, since a command must not be wrapped.
 */
void fr_describe_sweep(fr_fields out, const void *subject)
{
    const fr_sweep *sweep = subject;
    size_t kept = fr_sweep_count(sweep, FR_SWEEP_KEPT),
           failed = fr_sweep_count(sweep, FR_SWEEP_FAILED),
           pending = fr_sweep_count(sweep, FR_SWEEP_PENDING),
           done = sweep->runs.count - failed - pending;
    char *next = fit_command(sweep),
         *summary =
             fr_format("%zu of %s recorded", done, fr_show_many(sweep->runs.count, "run").text);
    if (kept)
        fr_append(&summary, " ", "(%zu earlier)", kept);
    if (failed)
        fr_append(&summary, "; ", "%zu failed", failed);
    fr_append(&summary, ".", "%s",
              sweep->dry ? ""
              : pending  ? " The sweep was stopped: give the same command again to resume."
              : failed   ? " Give the same command again to retry."
                         : "");
    fr_add_fact(out, "%s", summary);
    fr_end_line(out);
    fr_add_fact(fr_shown_if(out, done && !pending), "Next: %s", next);
    fr_set(out, "folder", NULL, fr_string(sweep->folder));
    fr_set(out, "complete", NULL, fr_flag(!pending && !failed));
    fr_set(out, "summary", NULL, fr_owned(summary));
    fr_set(out, "next", NULL, fr_owned(next));
    fr_rows table = fr_add_table(fr_shown_if(out, false), "runs");
    FR_EACH (run, sweep->runs)
        if (fr_is_used(table.parent))
            describe_run(fr_add_row(&table), sweep, run);
}
