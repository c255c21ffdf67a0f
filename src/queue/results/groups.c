/* The figures of all jobs, and by size, window, user and application. */
#include <time.h>

#include "base/text/text.h"
#include "queue/results/parts.h"

enum { NAMES_IN_TEXT = 3, NAMES_ON_PAGE = 1000, LONGEST_NAME = 40 };

/* A log whose clock begins before 1979 counts from its own start, and has no dates. */
#define EARLIEST_DATE_S 300000000

/* In the place of a grouping. */
#define ALL_JOBS FR_GROUPINGS

static fr_label show_tenths(double number)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%.1f", number);
    return label;
}

static void set_means(fr_fields row, const fr_queue_figures *own, fr_queue_grouping by)
{
    fr_set(row, "jobs", by == ALL_JOBS ? NULL : "jobs", fr_count(own->jobs));
    fr_set(row, "mean_wait_s", "wait", fr_queue_wait(own->wait_s));
    fr_set(row, "mean_response_s", "response", fr_queue_wait(own->response_s));
    fr_set(row, "mean_bounded_slowdown", "bounded slowdown",
           fr_real(own->bounded_slowdown, show_tenths));
    if (by != FR_BY_WINDOW)
        fr_set(row, "utilisation", "utilisation", fr_ratio(own->utilisation));
}

static void set_figures(fr_fields row, const fr_queue_figures *own, fr_queue_grouping by,
                        size_t scenario)
{
    set_means(row, own, by);
    fr_set(row, "real_mean_wait_s", by != ALL_JOBS && fr_is_for_page(row) ? "real wait" : NULL,
           fr_queue_wait(own->real_wait_s));
    fr_set(row, "gain", NULL, fr_ratio(own->gain));
    fr_set(row, "relaxed_jobs", NULL, fr_count(own->relaxed));
    fr_set(row, "sooner_jobs", NULL, fr_count(own->sooner));
    fr_set(row, "later_jobs", NULL, fr_count(own->later));
    /* The first scenario is what the others are held against. */
    fr_set(row, NULL, "gain", fr_if(scenario, fr_real(own->gain, fr_show_gain)));
    fr_set(row, NULL, "sooner",
           fr_if(scenario, fr_part_of((double)own->sooner, (double)own->jobs)));
    fr_set(row, NULL, "later", fr_if(scenario, fr_part_of((double)own->later, (double)own->jobs)));
}

void fr_queue_describe_overall(const fr_queue_view *view)
{
    const fr_queue_study *study = view->study;
    set_means(fr_shown_if(view->out, false), &study->scenarios->all, ALL_JOBS);
    fr_rows table = fr_add_table(fr_for_people(view->out), "scenarios");
    for (size_t s = 0; s < study->scenario_count; s++)
        set_figures(fr_queue_add_row(view, &table, s, view->of[s]), &study->scenarios[s].all,
                    ALL_JOBS, s);
    fr_add_line(fr_shown_if(view->out, fr_is_for_page(view->out)), NULL,
                "Wait and response are the mean times from submission to the start and to the end. "
                "Bounded slowdown is the response over the run time, which counts as at least "
                "10 s.%s",
                study->scenario_count > 1
                    ? " The gain is the share of the first placement's response that is saved, and "
                      "jobs end sooner or later than they do there."
                    : "");
}

/* A table of one scenario. A page has one for each, in their order, and lets the reader choose. */
static fr_rows add_table(const fr_queue_view *view, size_t scenario, const char *key, bool is_shown)
{
    fr_rows table = fr_add_table(fr_shown_if(view->of[scenario], is_shown), key);
    if (view->study->scenario_count > 1 && !fr_is_for_page(view->out))
        table.caption =
            fr_keep(view->out,
                    fr_format("Under %s placement", fr_queue_scenario_name(view->study, scenario)));
    return table;
}

void fr_queue_describe_sizes(const fr_queue_view *view)
{
    const fr_queue_study *study = view->study;
    fr_add_section(view->out, "Sizes", NULL);
    for (size_t s = 0; s < study->scenario_count; s++) {
        fr_rows table = add_table(view, s, "sizes", true);
        for (size_t i = 0; i < study->sizes.count; i++) {
            fr_size_class size = study->sizes.at[i];
            fr_fields row = fr_add_row(&table);
            fr_value most = fr_count(size.most_nodes);
            if (size.least_nodes < size.most_nodes)
                most = fr_shown_as(most, "%s-%s", fr_show_count(size.least_nodes).text,
                                   fr_show_count(size.most_nodes).text);
            fr_set(row, "min_nodes", NULL, fr_count(size.least_nodes));
            fr_set(row, "max_nodes", "nodes", most);
            set_figures(row, &study->scenarios[s].groups[FR_BY_SIZE][i], FR_BY_SIZE, s);
        }
    }
}

static fr_value window_begin(const fr_queue_window *window, int64_t first_s)
{
    fr_value begin = fr_count((uint64_t)window->begin_s);
    const char *part = window->is_whole ? "" : " (part)";
    if (first_s < EARLIEST_DATE_S)
        return fr_shown_as(begin, "after %s%s",
                           fr_show_wait((double)(window->begin_s - first_s)).text, part);
    char date[32];
    strftime(date, sizeof date, "%F", gmtime_r(&(time_t){window->begin_s}, &(struct tm){0}));
    return fr_shown_as(begin, "%s%s", date, part);
}

static void set_spread(fr_fields row, const char *key, const char *label, fr_queue_spread spread,
                       fr_formatter *show, bool is_shown)
{
    fr_fields ends = fr_add_group(row, key);
    fr_set(ends, "min", NULL, fr_real(spread.least, show));
    fr_set(ends, "median", NULL, fr_real(spread.median, show));
    fr_set(ends, "max", NULL, fr_real(spread.most, show));
    fr_set(row, NULL, label,
           fr_shown_as(fr_if(is_shown, fr_real(spread.median, show)), "%s (%s to %s)",
                       show(spread.median).text, show(spread.least).text, show(spread.most).text));
}

static void describe_spreads(const fr_queue_view *view)
{
    const fr_queue_study *study = view->study;
    fr_rows table =
        fr_add_table(fr_shown_if(fr_for_people(view->out), study->whole_windows > 1), "spread");
    for (size_t s = 0; s < study->scenario_count; s++) {
        const fr_queue_scenario *each = &study->scenarios[s];
        if (!study->whole_windows) {
            fr_set(view->of[s], "spread", NULL, FR_NULL);
            continue;
        }
        fr_fields row = fr_queue_add_row(view, &table, s, fr_add_group(view->of[s], "spread"));
        fr_set(row, "windows", NULL, fr_count(study->whole_windows));
        set_spread(row, "mean_wait_s", "wait", each->window_wait_s, fr_show_wait, true);
        set_spread(row, "mean_response_s", "response", each->window_response_s, fr_show_wait,
                   study->scenario_count == 1);
        set_spread(row, "gain", "gain", each->window_gain, fr_show_gain, s);
        set_spread(row, "gain_alone", "gain, each replayed alone", each->window_gain_alone,
                   fr_show_gain, s);
    }
}

/* The text has only their spread. */
void fr_queue_describe_windows(const fr_queue_view *view)
{
    const fr_queue_study *study = view->study;
    bool lists_all = fr_is_for_page(view->out) && study->windows.count > 1;
    if (study->whole_windows > 1)
        fr_add_section(view->out, "Windows", "the median and the range over %zu two-week windows",
                       study->whole_windows);
    else if (lists_all)
        fr_add_section(view->out, "Windows", NULL);
    describe_spreads(view);
    for (size_t s = 0; s < study->scenario_count; s++) {
        const fr_queue_scenario *each = &study->scenarios[s];
        fr_rows table = add_table(view, s, "windows", lists_all);
        for (size_t i = 0; i < study->windows.count; i++) {
            const fr_queue_window *window = &study->windows.at[i];
            fr_fields row = fr_add_row(&table);
            fr_set(row, "begin_s", "from", window_begin(window, study->windows.at->begin_s));
            fr_set(row, "whole", NULL, fr_flag(window->is_whole));
            set_figures(row, &each->groups[FR_BY_WINDOW][i], FR_BY_WINDOW, s);
            fr_set(row, "gain_alone", s ? "gain alone" : NULL,
                   fr_real(s ? each->gains_alone[i] : 0, fr_show_gain));
        }
    }
}

/* Users or applications. */
typedef struct {
    fr_queue_grouping by;
    const fr_index *names;
    const char *title, *key, *noun;
} naming;

/* Those that save the most time in the best scenario, or with a sign of -1 lose it. */
static void describe_extremes(const fr_queue_view *view, const naming *kind, double sign)
{
    const fr_queue_study *study = view->study;
    fr_rows table = fr_add_table(view->out, NULL);
    table.limit = NAMES_IN_TEXT;
    table.caption = sign > 0 ? "Those that gain the most hours" : "Those that lose the most";
    for (uint32_t i = 0; i < kind->names->count; i++) {
        const fr_queue_figures *first = &study->scenarios->groups[kind->by][i],
                               *own = &study->scenarios[study->best].groups[kind->by][i];
        double saved_s = sign * (first->response_s - own->response_s) * (double)own->jobs;
        if (!(saved_s > 0))
            continue;
        fr_fields row = fr_add_weighted_row(&table, saved_s);
        fr_set(row, NULL, "jobs", fr_count(own->jobs));
        fr_set(row, NULL, fr_queue_scenario_name(study, 0), fr_queue_wait(first->response_s));
        fr_set(row, NULL, fr_queue_scenario_name(study, study->best),
               fr_queue_wait(own->response_s));
        fr_set(row, NULL, "gain", fr_real(own->gain, fr_show_gain));
        fr_set(row, NULL, kind->noun,
               fr_owned(fr_text_short_path(fr_index_key(kind->names, i), LONGEST_NAME)));
    }
}

static int by_jobs(const void *a, const void *b, void *figures)
{
    const fr_queue_figures *all = figures;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return all[x].jobs != all[y].jobs ? FR_ORDER(all[y].jobs, all[x].jobs) : FR_ORDER(x, y);
}

/* All of them, those with the most jobs first. A page has no room for their JSON. */
static void list_names(const fr_queue_view *view, const naming *kind, size_t scenario)
{
    bool is_page = fr_is_for_page(view->out);
    fr_fields out = is_page ? fr_for_people(view->out) : fr_shown_if(view->of[scenario], false);
    fr_queue_figures *figures = view->study->scenarios[scenario].groups[kind->by];
    fr_rows table = fr_add_table(out, kind->key);
    table.limit = NAMES_ON_PAGE;
    FR_AUTO fr_ids order = {0};
    for (uint32_t i = 0; i < kind->names->count && fr_is_used(out); i++)
        if (figures[i].jobs)
            FR_PUSH(order, i);
    if (order.count)
        qsort_r(order.at, order.count, sizeof *order.at, by_jobs, figures);
    FR_EACH (number, order) {
        fr_fields row = fr_add_row(&table);
        fr_set(row, "name", kind->noun, fr_string(fr_index_key(kind->names, *number)));
        set_figures(row, &figures[*number], kind->by, scenario);
    }
}

void fr_queue_describe_names(const fr_queue_view *view, fr_queue_grouping by)
{
    const fr_queue_study *study = view->study;
    const fr_batch_log *log = study->asked.log;
    const naming kind = by == FR_BY_USER ? (naming){by, &log->users, "Users", "users", "user"}
                                         : (naming){by, &log->applications, "Applications",
                                                    "applications", "application"};
    const fr_queue_figures *best = &study->scenarios[study->best].all;
    if (fr_is_for_page(view->out)) {
        fr_add_section(fr_shown_if(view->out, kind.names->count), kind.title, NULL);
    } else if (kind.names->count > 1 && best->sooner + best->later) {
        fr_add_section(view->out, kind.title, "the mean response of some of the %s",
                       fr_show_count(kind.names->count).text);
        describe_extremes(view, &kind, 1);
        describe_extremes(view, &kind, -1);
    }
    for (size_t s = 0; s < study->scenario_count; s++)
        list_names(view, &kind, s);
}
