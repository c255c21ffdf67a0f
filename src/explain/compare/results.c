#include "explain/compare/results.h"

#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

static const char *const verdicts[] = {"too few runs to know the noise", "within the noise",
                                       "beyond the noise"};

/* A to Z, and then numbers. */
static fr_label letter_of(size_t group)
{
    return group < 26 ? (fr_label){{(char)('A' + group)}} : fr_show_count(group + 1);
}

static fr_label show_change(double change)
{
    fr_label label;
    if (change >= 1)
        snprintf(label.text, sizeof label.text, "%.30sx", fr_show_factor(change + 1).text);
    else
        snprintf(label.text, sizeof label.text, "%c%.30s", change < 0 ? '-' : '+',
                 fr_show_share(fabs(change), 1).text);
    return label;
}

static fr_label show_time_change(double ns)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%s%.30s", ns >= 0.5 ? "+" : "", fr_show_time(ns).text);
    return label;
}

static fr_notes find_notes(const fr_comparison *comparison)
{
    fr_notes notes = {0};
    size_t with_files = 0;
    for (const fr_digest *run = comparison->runs; run < comparison->runs + comparison->run_count;
         run++) {
        char *path = fr_text_printable(run->path);
        if (!run->complete)
            FR_PUSH(notes, fr_format("%s is incomplete, so its runtime may be too short.", path));
        if (run->exit_status)
            FR_PUSH(notes,
                    fr_format("The command of %s exited with %u, so its runtime may be too short.",
                              path, run->exit_status));
        free(path);
        with_files += run->has_files;
    }
    if (with_files && with_files < comparison->run_count)
        FR_PUSH(notes,
                fr_copy_text(
                    "Some runs were recorded without file I/O, which they count as computing."));
    if (comparison->split_by_order)
        FR_PUSH(notes,
                fr_copy_text("The runs differ in nothing that was recorded, so they are taken "
                             "in their order. `record --param` states a difference."));
    return notes;
}

static void print_groups(const fr_comparison *comparison, FILE *out)
{
    fr_table table = {.align = "llrrlrl"};
    fr_table_row(&table, "\t\truns\truntime\trange%s",
                 comparison->groups.count > 1 ? "\tchange" : "");
    for (size_t g = 0; g < comparison->groups.count; g++) {
        const fr_run_group *group = &comparison->groups.at[g];
        char *range = group->runs.count > 1
                          ? fr_format("%s to %s", fr_show_time(group->least_ns).text,
                                      fr_show_time(group->most_ns).text)
                          : fr_copy_text("");
        fr_table_row(&table, "%s\t%s\t%zu\t%s\t%s\t%s\t%s", letter_of(g).text, group->label,
                     group->runs.count, fr_show_time(group->mean_ns).text, range,
                     g ? show_change(group->change).text : "", g ? verdicts[group->verdict] : "");
        free(range);
    }
    fr_table_finish(&table, out);
}

/* The row that moves most in the direction of the runtime, if it explains a tenth of that. */
static const fr_compared_row *main_cause(const fr_comparison *comparison, fr_breakdown breakdown,
                                         size_t group)
{
    double change_ns = comparison->groups.at[group].mean_ns - comparison->groups.at[0].mean_ns,
           most = 0.1;
    const fr_compared_row *best = NULL;
    for (const fr_compared_row *row = comparison->rows[breakdown].at;
         row < comparison->rows[breakdown].at + comparison->rows[breakdown].count; row++) {
        double share = (row->ns[group] - row->ns[0]) / change_ns;
        best = share > most ? row : best;
        most = fmax(most, share);
    }
    return best;
}

static char *explain(const fr_comparison *comparison, size_t group)
{
    static const char *const links[FR_BREAKDOWNS] = {"in ", "in the function ", "waiting as ",
                                                     "on the file "};
    double change_ns = comparison->groups.at[group].mean_ns - comparison->groups.at[0].mean_ns;
    if (fabs(change_ns) < 1)
        return fr_format("%s takes as long as A.", letter_of(group).text);
    char *text = fr_format("%s takes %s %s than A", letter_of(group).text,
                           fr_show_time(fabs(change_ns)).text, change_ns < 0 ? "less" : "longer");
    for (fr_breakdown breakdown = FR_BY_FUNCTION, stated = 0; breakdown <= FR_BREAKDOWNS;
         breakdown++) {
        const fr_compared_row *row =
            breakdown < FR_BREAKDOWNS ? main_cause(comparison, breakdown, group) : NULL;
        char *longer = row ? fr_format("%s%s %s %s%s", text, stated++ ? ";" : ":",
                                       show_time_change(row->ns[group] - row->ns[0]).text,
                                       links[breakdown], row->name)
                           : fr_format("%s%s", text, breakdown < FR_BREAKDOWNS ? "" : ".");
        free(text);
        text = longer;
    }
    return text;
}

static void print_breakdown(const fr_comparison *comparison, fr_breakdown breakdown, size_t top,
                            FILE *out)
{
    static const char *const titles[FR_BREAKDOWNS] = {"activity", "function", "wait state", "file"};
    size_t count = comparison->groups.count, rows = 0;
    /* What takes under a thousandth of every run explains nothing. */
    double least_ns = INFINITY;
    for (size_t g = 0; g < count; g++)
        least_ns = fmin(least_ns, comparison->groups.at[g].mean_ns / 1000);
    char *align = fr_alloc(count + 2, 1);
    memset(align, 'r', count);
    align[count] = 'l';
    fr_table table = {.align = align};
    for (size_t g = 0; g <= count; g++)
        FR_PUSH(table.cells, fr_copy_text(g < count ? letter_of(g).text : titles[breakdown]));
    for (const fr_compared_row *row = comparison->rows[breakdown].at;
         row < comparison->rows[breakdown].at + comparison->rows[breakdown].count; row++) {
        if (fmax(row->ns[0], row->largest_change_ns) < least_ns || rows++ >= top)
            continue;
        for (size_t g = 0; g <= count; g++)
            FR_PUSH(table.cells, fr_copy_text(g == count ? row->name
                                              : g ? show_time_change(row->ns[g] - row->ns[0]).text
                                                  : fr_show_time(row->ns[0]).text));
    }
    while (!rows && table.cells.count)
        free(table.cells.at[--table.cells.count]);
    if (rows)
        fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(rows, top, out);
    free(align);
}

static void print_gate(const fr_comparison *comparison, double limit, FILE *out)
{
    bool passed = true;
    fputc('\n', out);
    for (size_t g = 1; g < comparison->groups.count; g++) {
        const fr_run_group *group = &comparison->groups.at[g];
        passed &= !fr_group_fails(group, limit);
        if (fr_group_fails(group, limit))
            fprintf(out, "Failed: %s is %s slower than A, and the limit is %g%%.\n",
                    letter_of(g).text, fr_show_share(group->change, 1).text, 100 * limit);
        else if (group->change > limit)
            fprintf(out,
                    "%s is %s slower than A, but that is within the noise; more runs would tell.\n",
                    letter_of(g).text, fr_show_share(group->change, 1).text);
    }
    if (passed)
        fprintf(out, "Passed: nothing is shown to be more than %g%% slower than A.\n", 100 * limit);
}

void fr_view_comparison(const fr_comparison *comparison, double limit, size_t top, FILE *out)
{
    const char *command = comparison->runs[0].command;
    fprintf(out, "%.*s    %s in %s\n\n", (int)strcspn(command, " "), command,
            fr_show_many(comparison->run_count, "run").text,
            fr_show_many(comparison->groups.count, "group").text);
    print_groups(comparison, out);
    for (size_t g = 1, said = 0; g < comparison->groups.count; g++) {
        if (comparison->groups.at[g].verdict == FR_WITHIN_NOISE)
            continue;
        char *text = explain(comparison, g);
        fputs(said++ ? "  " : "\n  ", out);
        fr_text_wrap(out, 2, text);
        free(text);
    }
    fprintf(out, "\nThe time of an average rank%s\n",
            comparison->groups.count > 1 ? " in A, and its change in the others" : "");
    for (fr_breakdown breakdown = 0; breakdown < FR_BREAKDOWNS; breakdown++)
        print_breakdown(comparison, breakdown, breakdown == FR_BY_ACTIVITY ? SIZE_MAX : top, out);
    fr_notes_print(find_notes(comparison), out);
    if (!isnan(limit))
        print_gate(comparison, limit, out);
}

static void add_group(json_t *row, const fr_comparison *comparison, size_t g, double limit)
{
    const fr_run_group *group = &comparison->groups.at[g];
    fr_json_set(row, "label", json_string(group->label));
    json_t *traits = fr_json_add_object(row, "differences"), *runs = fr_json_add_array(row, "runs");
    for (size_t i = 0; i < group->traits.count; i++)
        fr_json_set(traits, group->traits.at[i]->name, json_string(group->traits.at[i]->value));
    for (size_t i = 0; i < group->runs.count; i++) {
        const fr_digest *run = &comparison->runs[group->runs.at[i]];
        json_t *entry = fr_json_add_row(runs);
        fr_json_set(entry, "path", fr_json_text(fr_text_printable(run->path)));
        fr_json_set(entry, "command", json_string(run->command));
        fr_json_set(entry, "runtime_s", fr_json_seconds(run->runtime_ns));
        fr_json_set(entry, "complete", json_boolean(run->complete));
        fr_json_set(entry, "exit_status", json_integer(run->exit_status));
    }
    fr_json_set(row, "runtime_s", fr_json_seconds(group->mean_ns));
    fr_json_set(row, "deviation_s", fr_json_seconds(group->deviation_ns));
    fr_json_set(row, "change", json_real(group->change));
    fr_json_set(row, "change_low", g ? json_real(group->low) : NULL);
    fr_json_set(row, "change_high", g ? json_real(group->high) : NULL);
    fr_json_set(row, "within_noise",
                g && group->verdict != FR_NOISE_UNKNOWN
                    ? json_boolean(group->verdict == FR_WITHIN_NOISE)
                    : NULL);
    fr_json_set(row, "failed", isnan(limit) ? NULL : json_boolean(fr_group_fails(group, limit)));
    fr_json_set(row, "explanation", g ? fr_json_text(explain(comparison, g)) : NULL);
}

json_t *fr_comparison_json(const fr_comparison *comparison, double limit)
{
    static const char *const keys[FR_BREAKDOWNS] = {"activities", "functions", "waits", "files"};
    json_t *result = fr_json_result(), *groups = fr_json_add_array(result, "groups");
    bool failed = false;
    for (size_t g = 0; g < comparison->groups.count; g++) {
        add_group(fr_json_add_row(groups), comparison, g, limit);
        failed |= fr_group_fails(&comparison->groups.at[g], limit);
    }
    for (size_t b = 0; b < FR_BREAKDOWNS; b++) {
        json_t *rows = fr_json_add_array(result, keys[b]);
        for (const fr_compared_row *row = comparison->rows[b].at;
             row < comparison->rows[b].at + comparison->rows[b].count; row++) {
            json_t *entry = fr_json_add_row(rows);
            fr_json_set(entry, "name", json_string(row->name));
            json_t *times = fr_json_add_array(entry, "time_s");
            for (size_t g = 0; g < comparison->groups.count; g++)
                json_array_append_new(times, fr_json_seconds(row->ns[g]));
        }
    }
    fr_json_set(result, "fail_above", json_real(limit));
    fr_json_set(result, "failed", isnan(limit) ? NULL : json_boolean(failed));
    fr_json_set(result, "notes", fr_notes_json(find_notes(comparison)));
    return result;
}

void fr_view_comparison_json(const fr_comparison *comparison, double limit, FILE *out)
{
    fr_json_finish(fr_comparison_json(comparison, limit), out);
}
