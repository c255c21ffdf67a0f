/* What a sweep prints: its progress, its plan, and its outcome as text and JSON. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text/number.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/sweep.h"
#include "format/directory.h"
#include "present/json.h"
#include "record/launch/secrets.h"

enum { PROGRESS_WIDTH = 78 };

size_t fr_sweep_count(const fr_sweep *sweep, fr_sweep_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < sweep->runs.count; i++)
        count += sweep->runs.at[i].state == state;
    return count;
}

static char *label_of(const fr_sweep *sweep, const fr_sweep_run *run)
{
    char *point = fr_sweep_grid_label(&sweep->grid, run->point), repetition[32] = "";
    if (sweep->repetitions > 1)
        snprintf(repetition, sizeof repetition, ", repetition %u", run->repetition);
    char *label = fr_format("%*td/%zu  %s%s", snprintf(NULL, 0, "%zu", sweep->runs.count),
                            run - sweep->runs.at + 1, sweep->runs.count, point, repetition);
    free(point);
    return label;
}

/* Points differ too much to stand for each other, so it is -1 until each has been timed. */
static int64_t remaining_ns(const fr_sweep *sweep)
{
    int64_t *point_ns = FR_NEW(int64_t, fr_sweep_grid_size(&sweep->grid)), sum_ns = 0;
    for (size_t i = 0; sum_ns >= 0 && i < sweep->runs.count; i++) {
        const fr_sweep_run *run = &sweep->runs.at[i];
        if (run->state == FR_SWEEP_PENDING)
            sum_ns = point_ns[run->point] ? sum_ns + point_ns[run->point] : -1;
        else
            point_ns[run->point] = run->ns;
    }
    free(point_ns);
    return sum_ns;
}

void fr_sweep_show_progress(const fr_sweep *sweep, const fr_sweep_run *run, int64_t elapsed_ns)
{
    if (!isatty(STDERR_FILENO))
        return;
    char line[PROGRESS_WIDTH + 1] = "";
    if (run) {
        char *label = label_of(sweep, run);
        int64_t left_ns = remaining_ns(sweep) - elapsed_ns;
        int length =
            snprintf(line, sizeof line, "%.44s: %ld s", label, (long)(elapsed_ns / FR_SECOND));
        if (left_ns > FR_SECOND)
            snprintf(line + length, sizeof line - (size_t)length, "; about %.10s in all to go",
                     fr_show_time((double)left_ns).text);
        free(label);
    }
    fprintf(stderr, "\r%-*s\r", PROGRESS_WIDTH, line);
}

static char *path_of(const fr_sweep_run *run, const char *suffix, char *(*show)(const char *))
{
    char *path = fr_format("%s%s", run->stem, suffix), *shown = show(path);
    free(path);
    return shown;
}

void fr_sweep_show_run(const fr_sweep *sweep, const fr_sweep_run *run)
{
    char *label = label_of(sweep, run);
    if (run->state == FR_SWEEP_RECORDED) {
        printf("%s: %s\n", label, fr_show_time((double)run->ns).text);
    } else {
        char *log = path_of(run, FR_LOG_SUFFIX, fr_quote_path),
             *words = fr_sweep_last_words(run->stem);
        printf("%s: failed with status %d; see %s\n", label, run->status, log);
        if (*words)
            printf("    %s\n", words);
        free(log);
        free(words);
    }
    fflush(stdout);
    free(label);
}

static fr_words shown_command(const fr_sweep *sweep, const fr_sweep_run *run)
{
    char **command = fr_sweep_grid_command(&sweep->grid, run->point, sweep->settings.command);
    fr_words words = fr_words_hide(command, FR_HIDE_SECRETS);
    fr_sweep_grid_command_free(command);
    return words;
}

void fr_sweep_show_plan(const fr_sweep *sweep)
{
    for (size_t i = 0; i < sweep->runs.count; i++) {
        if (sweep->runs.at[i].state != FR_SWEEP_PENDING)
            continue;
        fr_words words = shown_command(sweep, &sweep->runs.at[i]);
        char *command = fr_text_command((const char *const *)words.at, words.count),
             *printable = fr_text_printable(command);
        puts(printable);
        free(printable);
        free(command);
        fr_words_free(&words);
    }
    fflush(stdout);
    fr_say("%s to record, and %zu kept",
           fr_show_many(fr_sweep_count(sweep, FR_SWEEP_PENDING), "run").text,
           fr_sweep_count(sweep, FR_SWEEP_KEPT));
}

static bool is_number(const char *text, double *value)
{
    return fr_read_number(text, value) && isfinite(*value);
}

/* A formula needs numbers, so of a parameter with words, this picks the runs of the first. */
static char *fit_command(const fr_sweep *sweep)
{
    char *folder = fr_quote_path(sweep->folder),
         *pattern = fr_sweep_grid_file_name(&sweep->grid, 0),
         *command = fr_format("forerun fit %s/", folder), *rest = pattern;
    bool has_words = false;
    for (char *part; (part = strsep(&rest, ","));) {
        bool is_fixed = false;
        size_t length = strcspn(part, "=");
        for (const fr_axis *axis = sweep->grid.axes.at;
             axis < sweep->grid.axes.at + sweep->grid.axes.count; axis++) {
            double value;
            bool is_this = strncmp(axis->name, part, length) == 0 && !axis->name[length];
            for (uint32_t i = 0; is_this && axis->values.count > 1 && i < axis->values.count; i++)
                is_fixed |= !is_number(fr_index_key(&axis->values, i), &value);
        }
        char *longer = is_fixed ? fr_format("%s%s,", command, part)
                                : fr_format("%s%.*s=*,", command, (int)length, part);
        free(command);
        command = longer;
        has_words |= is_fixed;
    }
    char *whole =
        has_words ? fr_format("%s*" FR_RUN_SUFFIX, command) : fr_format("forerun fit %s", folder);
    free(command);
    free(pattern);
    free(folder);
    return whole;
}

void fr_sweep_show_outcome(const fr_sweep *sweep)
{
    size_t kept = fr_sweep_count(sweep, FR_SWEEP_KEPT),
           failed = fr_sweep_count(sweep, FR_SWEEP_FAILED),
           pending = fr_sweep_count(sweep, FR_SWEEP_PENDING),
           done = sweep->runs.count - failed - pending;
    printf("%s%zu of %s recorded", kept + pending < sweep->runs.count ? "\n" : "", done,
           fr_show_many(sweep->runs.count, "run").text);
    if (kept)
        printf(" (%zu earlier)", kept);
    if (failed)
        printf("; %zu failed", failed);
    puts(pending  ? ". The sweep was stopped: give the same command again to resume."
         : failed ? ". Give the same command again to retry."
                  : ".");
    char *next = fit_command(sweep);
    if (done && !pending)
        printf("Next: %s\n", next);
    free(next);
}

static void add_run(json_t *row, const fr_sweep *sweep, const fr_sweep_run *run)
{
    static const char *const states[] = {"pending", "kept", "recorded", "failed"};
    json_t *parameters = fr_json_add_object(row, "parameters");
    for (size_t axis = 0; axis < sweep->grid.axes.count; axis++) {
        char *value = fr_sweep_grid_stored_value(&sweep->grid, run->point, axis);
        fr_json_set(parameters, sweep->grid.axes.at[axis].name,
                    fr_json_text(fr_text_printable(value)));
        free(value);
    }
    fr_json_set(row, "repetition", fr_json_count(run->repetition));
    fr_words words = shown_command(sweep, run);
    json_t *command = fr_json_add_array(row, "command");
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(command, fr_json_text(fr_text_printable(words.at[i])));
    fr_words_free(&words);
    bool has_run = run->state == FR_SWEEP_RECORDED || run->state == FR_SWEEP_FAILED;
    const char *suffix = run->state == FR_SWEEP_FAILED ? FR_FAILED_SUFFIX : FR_RUN_SUFFIX;
    fr_json_set(row, "state", json_string(states[run->state]));
    fr_json_set(row, "exit_status", has_run ? json_integer(run->status) : json_null());
    fr_json_set(row, "seconds", has_run ? fr_json_seconds((double)run->ns) : json_null());
    const char *const files[][2] = {{"path", suffix}, {"log", FR_LOG_SUFFIX}};
    for (size_t i = 0; i < FR_COUNT(files); i++)
        fr_json_set(row, files[i][0],
                    fr_sweep_has(run->stem, files[i][1])
                        ? fr_json_text(path_of(run, files[i][1], fr_text_printable))
                        : json_null());
}

void fr_sweep_show_json(const fr_sweep *sweep)
{
    json_t *result = fr_json_result();
    fr_json_set(result, "folder", fr_json_text(fr_text_printable(sweep->folder)));
    fr_json_set(result, "complete",
                json_boolean(!fr_sweep_count(sweep, FR_SWEEP_PENDING) &&
                             !fr_sweep_count(sweep, FR_SWEEP_FAILED)));
    fr_json_set(result, "next", fr_json_text(fit_command(sweep)));
    json_t *rows = fr_json_add_array(result, "runs");
    for (size_t i = 0; i < sweep->runs.count; i++)
        add_run(fr_json_add_row(rows), sweep, &sweep->runs.at[i]);
    fr_json_finish(result, stdout);
}
