#include "explain/compare/results.h"

#include "explain/fields.h"

#include <math.h>
#include <string.h>

/* A row is named as a cause if it explains this share of the change in runtime. */
#define LEAST_CAUSE_SHARE 0.1
/* A row that takes less than this share of every run explains nothing. */
#define LEAST_ROW_SHARE 0.001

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

static void add_notes(fr_sentences notes, const fr_comparison *comparison)
{
    size_t with_files = 0;
    for (const fr_digest *run = comparison->runs; run < comparison->runs + comparison->run_count;
         run++) {
        if (!run->complete)
            fr_sentence(notes, "%s is incomplete, so its runtime may be too short.", run->path);
        if (run->exit_status)
            fr_sentence(notes, "The command of %s exited with %u, so its runtime may be too short.",
                        run->path, run->exit_status);
        with_files += run->has_files;
    }
    if (with_files && with_files < comparison->run_count)
        fr_sentence(notes,
                    "Some runs were recorded without file I/O, which they count as computing.");
    if (comparison->split_by_order)
        fr_sentence(notes,
                    "The runs differ in nothing that was recorded, so they are taken in their "
                    "order. `record --param` states a difference.");
}

/* The row that moves most in the direction of the runtime, or NULL. */
static const fr_compared_row *main_cause(const fr_comparison *comparison, fr_breakdown breakdown,
                                         size_t group, double change_ns)
{
    double most = LEAST_CAUSE_SHARE;
    const fr_compared_row *best = NULL;
    FR_EACH (row, comparison->rows[breakdown]) {
        double share = (row->ns[group] - row->ns[0]) / change_ns;
        best = share > most ? row : best;
        most = fmax(most, share);
    }
    return best;
}

static const char *explain(fr_fields out, const fr_comparison *comparison, size_t group)
{
    static const char *const links[FR_BREAKDOWNS] = {"in ", "in the function ", "waiting as ",
                                                     "on the file "};
    double change_ns = comparison->groups.at[group].mean_ns - comparison->groups.at[0].mean_ns;
    if (fabs(change_ns) < 1)
        return fr_keep(out, fr_format("%s takes as long as A.", letter_of(group).text));
    const char *causes = "";
    for (fr_breakdown breakdown = FR_BY_FUNCTION; breakdown < FR_BREAKDOWNS; breakdown++) {
        const fr_compared_row *row = main_cause(comparison, breakdown, group, change_ns);
        if (row)
            causes = fr_keep(out, fr_format("%s%s %s %s%s", causes, *causes ? ";" : ":",
                                            show_time_change(row->ns[group] - row->ns[0]).text,
                                            links[breakdown], row->name));
    }
    return fr_keep(out, fr_format("%s takes %s %s than A%s.", letter_of(group).text,
                                  fr_show_time(fabs(change_ns)).text,
                                  change_ns < 0 ? "less" : "longer", causes));
}

/* Names the largest change that noise does not explain. */
static void add_headline(fr_fields out, const fr_comparison *comparison)
{
    const fr_run_group *groups = comparison->groups.at;
    fr_sentences headline = fr_add_sentences(out, NULL, FR_TONE_HEADLINE);
    size_t notable = 0;
    for (size_t g = 1; g < comparison->groups.count; g++)
        if (groups[g].verdict != FR_WITHIN_NOISE &&
            (!notable || fabs(groups[g].change) > fabs(groups[notable].change)))
            notable = g;
    double change = groups[notable].change;
    if (comparison->groups.count == 1)
        fr_sentence(headline, "%s of one job",
                    fr_show_many(comparison->run_count, "repetition").text);
    else if (!notable)
        fr_sentence(headline, "The runs show no difference beyond the noise");
    else if (change >= 1)
        fr_sentence(headline, "%s takes %s times as long as A", letter_of(notable).text,
                    fr_show_factor(change + 1).text);
    else
        fr_sentence(headline, "%s takes %s %s than A", letter_of(notable).text,
                    fr_show_share(fabs(change), 1).text, change < 0 ? "less time" : "longer");
    if (fr_is_for_page(out))
        fr_set(out, "notable_group", NULL, fr_count(notable));
}

static void add_group(fr_fields row, const fr_comparison_view *view, size_t g)
{
    const fr_run_group *group = &view->comparison->groups.at[g];
    bool has_gate = !isnan(view->limit), knows_noise = g && group->verdict != FR_NOISE_UNKNOWN;
    fr_set(row, NULL, "", fr_string(letter_of(g).text));
    fr_set(row, "label", "", fr_string(group->label));
    fr_set(row, NULL, "runs", fr_count(group->runs.count));
    fr_set(row, "runtime_s", "runtime", fr_time(group->mean_ns));
    fr_set(row, NULL, "range",
           fr_if(group->runs.count > 1,
                 fr_owned(fr_format("%s to %s", fr_show_time(group->least_ns).text,
                                    fr_show_time(group->most_ns).text))));
    fr_set(row, "deviation_s", NULL, fr_time(group->deviation_ns));
    fr_set(row, "change", NULL, fr_real(group->change, NULL));
    fr_set(row, NULL, "change", fr_if(g, fr_real(group->change, show_change)));
    fr_set(row, "change_low", NULL, fr_if(g, fr_real(group->low, NULL)));
    fr_set(row, "change_high", NULL, fr_if(g, fr_real(group->high, NULL)));
    fr_set(row, NULL, "", fr_if(g, fr_string(verdicts[group->verdict])));
    fr_set(row, NULL, "95% interval",
           fr_if(knows_noise, fr_owned(fr_format("%s to %s", show_change(group->low).text,
                                                 show_change(group->high).text))));
    fr_set(row, "within_noise", NULL,
           fr_if(knows_noise, fr_flag(group->verdict == FR_WITHIN_NOISE)));
    fr_set(row, "failed", NULL, fr_if(has_gate, fr_flag(fr_group_fails(group, view->limit))));
    fr_set(row, "explanation", NULL, g ? fr_string(explain(row, view->comparison, g)) : FR_NULL);
    fr_fields traits = fr_add_group(row, "differences");
    FR_EACH (trait, group->traits)
        fr_set(traits, (*trait)->name, NULL, fr_string((*trait)->value));
    fr_rows runs = fr_add_table(row, "runs");
    FR_EACH (index, group->runs) {
        const fr_digest *run = &view->comparison->runs[*index];
        fr_fields entry = fr_add_row(&runs);
        fr_set(entry, "path", NULL, fr_string(run->path));
        fr_set(entry, "command", NULL, fr_string(run->command));
        fr_set(entry, "runtime_s", NULL, fr_time(run->runtime_ns));
        fr_set(entry, "complete", NULL, fr_flag(run->complete));
        fr_set(entry, "exit_status", NULL, fr_count(run->exit_status));
    }
}

static void add_breakdown(fr_fields out, const fr_comparison *comparison, fr_breakdown breakdown)
{
    static const char *const keys[FR_BREAKDOWNS] = {"activities", "functions", "waits", "files"},
                             *const labels[FR_BREAKDOWNS] = {"activity", "function", "wait state",
                                                             "file"};
    double least_ns = INFINITY;
    FR_EACH (group, comparison->groups)
        least_ns = fmin(least_ns, LEAST_ROW_SHARE * group->mean_ns);
    fr_rows rows = fr_add_table(out, keys[breakdown]);
    if (breakdown == FR_BY_ACTIVITY) {
        rows.limit = FR_ACTIVITIES;
        rows.caption = comparison->groups.count > 1
                           ? "The time of a mean rank or thread in A, and its change in the others"
                           : "The time of a mean rank or thread";
    }
    FR_EACH (each, comparison->rows[breakdown]) {
        fr_fields row = fr_shown_if(fr_add_row(&rows),
                                    fmax(each->ns[0], each->largest_change_ns) >= least_ns),
                  times = fr_add_array(row, "time_s");
        for (size_t g = 0; g < comparison->groups.count; g++)
            fr_set(times, "", letter_of(g).text,
                   fr_shown_as(
                       fr_time(each->ns[g]), "%s",
                       (g ? show_time_change(each->ns[g] - each->ns[0]) : fr_show_time(each->ns[0]))
                           .text));
        fr_set(row, "name", labels[breakdown], fr_string(each->name));
    }
}

static void add_gate(fr_fields out, const fr_comparison *comparison, double limit)
{
    fr_sentences warnings = fr_add_sentences(out, "warnings", FR_TONE_WARNING);
    bool has_failed = false;
    for (size_t g = 1; g < comparison->groups.count; g++) {
        const fr_run_group *group = &comparison->groups.at[g];
        if (!fr_group_fails(group, limit))
            continue;
        has_failed = true;
        fr_sentence(
            warnings,
            group->verdict == FR_WITHIN_NOISE
                ? "Not passed: %s is %s slower than A on average, and the limit is %g%%. The "
                  "runs vary too much to tell whether that is real; record more of each."
                : "Failed: %s is %s slower than A, and the limit is %g%%.",
            letter_of(g).text, fr_show_share(group->change, 1).text, 100 * limit);
    }
    if (!has_failed && !isnan(limit))
        fr_add_line(out, "Passed:", "no group is more than %g%% slower than A on average.",
                    100 * limit);
    fr_set(out, "fail_above", NULL, fr_ratio(limit));
    fr_set(out, "failed", NULL, fr_if(!isnan(limit), fr_flag(has_failed)));
}

void fr_describe_comparison(fr_fields out, const void *subject)
{
    const fr_comparison_view *view = subject;
    const fr_comparison *comparison = view->comparison;
    const char *command = comparison->runs[0].command;
    fr_add_fact(out, "%.*s", (int)strcspn(command, " "), command);
    fr_add_fact(out, "%s in %s", fr_show_many(comparison->run_count, "run").text,
                fr_show_many(comparison->groups.count, "group").text);
    add_headline(out, comparison);
    fr_rows groups = fr_add_table(out, "groups");
    groups.limit = SIZE_MAX;
    for (size_t g = 0; g < comparison->groups.count; g++)
        add_group(fr_add_row(&groups), view, g);
    for (size_t g = 1; g < comparison->groups.count; g++)
        if (comparison->groups.at[g].verdict != FR_WITHIN_NOISE)
            fr_add_line(out, NULL, "%s", explain(out, comparison, g));
    /* A page draws these from the JSON, for the group that its reader picks. */
    for (fr_breakdown breakdown = 0; breakdown < FR_BREAKDOWNS; breakdown++)
        add_breakdown(fr_shown_if(out, !fr_is_for_page(out)), comparison, breakdown);
    add_notes(fr_add_sentences(out, "notes", FR_TONE_NOTE), comparison);
    add_gate(out, comparison, view->limit);
    fr_add_activity_colours(out);
}
