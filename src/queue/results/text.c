#include <math.h>

#include "base/text/text.h"
#include "present/table.h"
#include "queue/results/results.h"
#include "queue/results/words.h"

enum { MOST_NAMES = 3, LONGEST_NAME = 40 };

static const char *name_of(const fr_queue_scenario *scenario)
{
    return fr_placement_names[scenario->placement];
}

/* Takes over the text. */
static void say(char *text, FILE *out)
{
    fputs("  ", out);
    fr_text_wrap(out, 2, text);
    free(text);
}

/* The cells from `jobs` on, which every table of figures has. */
static void add_figures(fr_table *table, const fr_queue_study *study, const char *lead,
                        const fr_queue_scenario *scenario, const fr_queue_figures *own)
{
    double jobs = (double)own->jobs;
    char *cells = fr_format("%s\t%s\t%s\t%.1f\t%s", lead, fr_show_wait(own->wait_s).text,
                            fr_show_wait(own->response_s).text, own->bounded_slowdown,
                            fr_show_share(own->utilisation, 1).text);
    if (study->scenario_count == 1)
        fr_table_row(table, "%s", cells);
    else if (scenario == study->scenarios)
        fr_table_row(table, "%s\t\t\t", cells);
    else
        fr_table_row(table, "%s\t%s\t%s\t%s", cells, fr_show_gain(own->gain).text,
                     fr_show_share((double)own->sooner, jobs).text,
                     fr_show_share((double)own->later, jobs).text);
    free(cells);
}

static void show_overall(const fr_queue_study *study, FILE *out)
{
    bool compares = study->scenario_count > 1;
    fr_table table = {.align = compares ? "lrrrrrrr" : "lrrrr"};
    fr_table_row(&table, "placement\twait\tresponse\tbounded slowdown\tutilisation%s",
                 compares ? "\tgain\tsooner\tlater" : "");
    for (const fr_queue_scenario *each = study->scenarios;
         each < study->scenarios + study->scenario_count; each++)
        add_figures(&table, study, study->asked.cluster->layout ? name_of(each) : "anywhere", each,
                    &each->all);
    fputc('\n', out);
    fr_table_finish(&table, out);
    char *break_even = fr_queue_break_even_words(study);
    if (break_even) {
        fputc('\n', out);
        say(break_even, out);
    }
}

static void show_sizes(const fr_queue_study *study, FILE *out)
{
    bool compares = study->scenario_count > 1;
    fr_table table = {.align = compares ? "rrlrrrrrrr" : "rrrrrr"};
    fr_table_row(
        &table,
        compares ? "nodes\tjobs\tplacement\twait\tresponse\tb. slowdown\tutil.\tgain\tsooner\tlater"
                 : "nodes\tjobs\twait\tresponse\tbounded slowdown\tutilisation");
    for (size_t i = 0; i < study->sizes.count; i++)
        for (size_t s = 0; s < study->scenario_count; s++) {
            const fr_queue_scenario *each = &study->scenarios[s];
            const fr_queue_figures *own = &each->groups[FR_BY_SIZE][i];
            char *lead =
                fr_format("%s\t%s%s%s", s ? "" : fr_show_size_class(study->sizes.at[i]).text,
                          s ? "" : fr_show_count(own->jobs).text, compares ? "\t" : "",
                          compares ? name_of(each) : "");
            add_figures(&table, study, lead, each, own);
            free(lead);
        }
    fputs("\nBy size\n", out);
    fr_table_finish(&table, out);
}

static double saved_s(const fr_queue_study *study, const fr_queue_scenario *scenario,
                      fr_queue_grouping by, size_t i)
{
    const fr_queue_figures *own = &scenario->groups[by][i];
    return own->jobs ? (study->scenarios[0].groups[by][i].response_s - own->response_s) *
                           (double)own->jobs
                     : 0;
}

/* Adds those that save the most time, or with a sign of -1 lose it. Returns how many do. */
static size_t add_extremes(fr_table *table, const fr_queue_study *study,
                           const fr_queue_scenario *scenario, fr_queue_grouping by, double sign)
{
    const fr_batch_log *log = study->asked.log;
    uint32_t top[MOST_NAMES + 1];
    size_t count = 0, shown = 0;
    for (uint32_t i = 0; i < study->group_counts[by]; i++) {
        double own_s = sign * saved_s(study, scenario, by, i);
        if (!(own_s > 0))
            continue;
        size_t at = shown;
        for (; at && sign * saved_s(study, scenario, by, top[at - 1]) < own_s; at--)
            top[at] = top[at - 1];
        top[at] = i;
        shown = (size_t)fr_min((int64_t)++count, MOST_NAMES);
    }
    for (size_t i = 0; i < shown; i++) {
        const fr_queue_figures *own = &scenario->groups[by][top[i]];
        char *name = fr_text_short_path(
            fr_index_key(by == FR_BY_USER ? &log->users : &log->applications, top[i]),
            LONGEST_NAME);
        fr_table_row(table, "%s\t%s\t%s\t%s\t%s", fr_show_count(own->jobs).text,
                     fr_show_wait(study->scenarios[0].groups[by][top[i]].response_s).text,
                     fr_show_wait(own->response_s).text, fr_show_gain(own->gain).text, name);
        free(name);
    }
    return count;
}

static void show_names(const fr_queue_study *study, fr_queue_grouping by, const char *noun,
                       FILE *out)
{
    const fr_queue_scenario *best = &study->scenarios[1];
    for (const fr_queue_scenario *each = best; each < study->scenarios + study->scenario_count;
         each++)
        best = each->all.gain > best->all.gain ? each : best;
    if (study->group_counts[by] < 2 || !(best->all.sooner + best->all.later))
        return;
    fr_table table = {.align = "rrrrl"};
    fr_table_row(&table, "jobs\t%s\t%s\tgain\t%s", name_of(study->scenarios), name_of(best), noun);
    size_t gain = add_extremes(&table, study, best, by, 1),
           lose = add_extremes(&table, study, best, by, -1);
    fprintf(out, "\nOf %s, %s gain and %s lose; these the most hours of response\n",
            fr_show_many(study->group_counts[by], noun).text, fr_show_count(gain).text,
            fr_show_count(lose).text);
    fr_table_finish(&table, out);
}

static void show_idle(const fr_queue_study *study, FILE *out)
{
    fr_table table = {.align = "lrrr"};
    fr_table_row(&table, "placement\t%s\tdraining\tno demand",
                 study->asked.cluster->kind->hindrance);
    for (const fr_queue_scenario *each = study->scenarios;
         each < study->scenarios + study->scenario_count; each++) {
        const fr_batch_schedule *schedule = &each->schedule;
        char cells[3][200];
        for (size_t i = 0; i < 3; i++) {
            double node_ms = schedule->total.node_ms[FR_NODE_FRAGMENTED + i];
            snprintf(cells[i], sizeof cells[i], "%s %5s",
                     fr_show_count((uint64_t)llround(node_ms / 3.6e6)).text,
                     fr_show_share(node_ms, study->asked.cluster->nodes *
                                                (double)(schedule->end_ms - schedule->begin_ms))
                         .text);
        }
        fr_table_row(&table, "%s\t%s\t%s\t%s",
                     study->asked.cluster->layout ? name_of(each) : "anywhere", cells[0], cells[1],
                     cells[2]);
    }
    fputs("\nIdle node-hours, and their share of the machine\n", out);
    fr_table_finish(&table, out);
}

static char *describe_spread(fr_queue_spread spread, fr_label (*show)(double))
{
    return fr_format("%s (%s to %s)", show(spread.median).text, show(spread.least).text,
                     show(spread.most).text);
}

static void show_windows(const fr_queue_study *study, FILE *out)
{
    bool compares = study->scenario_count > 1;
    fr_table table = {.align = compares ? "lrrr" : "rr"};
    fr_table_row(&table,
                 compares ? "placement\twait\tgain\tgain, each replayed alone" : "wait\tresponse");
    for (size_t s = 0; s < study->scenario_count; s++) {
        const fr_queue_scenario *each = &study->scenarios[s];
        char *cells[] = {describe_spread(each->window_wait_s, fr_show_wait),
                         describe_spread(each->window_response_s, fr_show_wait),
                         describe_spread(each->window_gain, fr_show_gain),
                         describe_spread(each->window_gain_alone, fr_show_gain)};
        if (compares)
            fr_table_row(&table, "%s\t%s\t%s\t%s", name_of(each), cells[0], s ? cells[2] : "",
                         s ? cells[3] : "");
        else
            fr_table_row(&table, "%s\t%s", cells[0], cells[1]);
        for (size_t i = 0; i < FR_COUNT(cells); i++)
            free(cells[i]);
    }
    fprintf(out, "\nOver %zu two-week windows: the median and the range\n", study->whole_windows);
    fr_table_finish(&table, out);
}

static void show_match(const fr_queue_study *study, FILE *out)
{
    fr_table table = {.align = "lrrrrr"};
    const fr_queue_waits *real = &study->scenarios[0].match.real;
    fr_table_row(&table,
                 "wait\tmean\tmedian\t90th percentile\tjobs within 2x or 10 min\tcorrelation");
    fr_table_row(&table, "in the log\t%s\t%s\t%s\t\t", fr_show_wait(real->mean_s).text,
                 fr_show_wait(real->median_s).text, fr_show_wait(real->p90_s).text);
    for (const fr_queue_scenario *each = study->scenarios;
         each < study->scenarios + study->scenario_count; each++) {
        const fr_wait_match *match = &each->match;
        char correlation[16] = "none";
        if (!isnan(match->correlation))
            snprintf(correlation, sizeof correlation, "%.2f", match->correlation);
        fr_table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s",
                     study->scenario_count > 1 ? name_of(each) : "simulated",
                     fr_show_wait(match->simulated.mean_s).text,
                     fr_show_wait(match->simulated.median_s).text,
                     fr_show_wait(match->simulated.p90_s).text,
                     fr_show_share(match->close_share, 1).text, correlation);
    }
    fprintf(out, "\nAgainst the real waits of %s\n",
            fr_show_many(study->scenarios[0].match.jobs, "job").text);
    fr_table_finish(&table, out);
}

void fr_view_queue(const fr_queue_study *study, FILE *out)
{
    const fr_queue_question *asked = &study->asked;
    const fr_batch_log *log = asked->log;
    fprintf(out, "%s    %s over %s    %s, %s    %s\n\n", asked->log_name,
            fr_show_many(log->jobs.count, "job").text,
            fr_show_wait((double)(FR_LAST(log->jobs).submit_s - log->jobs.at[0].submit_s)).text,
            asked->machine_name, fr_show_many(asked->cluster->nodes, "node").text,
            asked->rules.policy->words);
    say(fr_queue_verdict(study), out);
    show_overall(study, out);
    fr_queue_notes notes = fr_queue_list_notes(study);
    for (size_t i = 0; i < notes.count; i++) {
        fputs(i ? "" : "\n", out);
        say(notes.at[i], out);
    }
    free((void *)notes.at);
    show_sizes(study, out);
    if (study->scenario_count > 1) {
        show_names(study, FR_BY_USER, "user", out);
        show_names(study, FR_BY_APPLICATION, "application", out);
    }
    show_idle(study, out);
    if (study->whole_windows > 1)
        show_windows(study, out);
    if (study->scenarios[0].match.jobs)
        show_match(study, out);
}
