/* The order of a queue's result, and its parts that are not about groups of jobs. */
#include <math.h>

#include "queue/results/parts.h"

fr_fields fr_queue_add_row(const fr_queue_view *view, fr_rows *table, size_t scenario,
                           fr_fields place)
{
    fr_fields row = fr_add_row(table);
    fr_set(row, NULL, "placement",
           fr_string(view->study->asked.cluster->layout
                         ? fr_queue_scenario_name(view->study, scenario)
                         : "anywhere"));
    row.json = place.json;
    return row;
}

static void describe_log(fr_fields out, const fr_queue_study *study)
{
    const fr_batch_log *log = study->asked.log;
    fr_set(out, "dropped", NULL, fr_count(fr_batch_log_dropped(log)));
    fr_fields reasons = fr_add_group(out, "dropped_by_reason"), about = fr_add_group(out, "log");
    for (size_t reason = 0; reason < FR_DROP_REASONS; reason++)
        fr_set(reasons, fr_drop_names[reason].key, NULL, fr_count(log->dropped[reason]));
    fr_set(about, "path", NULL, fr_string(study->asked.log_name));
    fr_set(about, "format", NULL, fr_string(log->format));
    fr_set(about, "first_submit_s", NULL, fr_count((uint64_t)log->jobs.at->submit_s));
    fr_set(about, "last_submit_s", NULL, fr_count((uint64_t)FR_LAST(log->jobs).submit_s));
    fr_set(about, "steps", NULL, fr_count(log->steps));
    fr_set(about, "overran", NULL, fr_count(log->overran));
    fr_set(about, "without_request", NULL, fr_count(log->without_request));
    fr_set(about, "unfinished", NULL, fr_count(log->unfinished));
    fr_set(about, "rounded_up", NULL, fr_count(study->rounded_up));
    fr_set(about, "users", NULL, fr_count(log->users.count));
    fr_set(about, "applications", NULL, fr_count(log->applications.count));
    fr_set(about, "load", NULL, fr_ratio(study->load));
}

static void describe_question(fr_fields out, const fr_queue_question *asked)
{
    fr_add_fact(out, "%s", asked->log_name);
    fr_add_fact(out, "%s over %s", fr_show_many(asked->log->jobs.count, "job").text,
                fr_show_wait((double)fr_batch_log_span_s(asked->log)).text);
    fr_add_fact(out, "%s, %s", asked->machine_name,
                fr_show_many(asked->cluster->nodes, "node").text);
    fr_add_fact(out, "%s", asked->rules.policy->words);
    fr_fields machine = fr_add_group(out, "machine");
    fr_set(machine, "name", NULL, fr_string(asked->machine_name));
    fr_set(machine, "kind", NULL, fr_string(asked->cluster->kind->name));
    fr_set(machine, "nodes", NULL, fr_count(asked->cluster->nodes));
    fr_set(out, "policy", NULL, fr_string(asked->rules.policy->name));
}

static void describe_slowdowns(fr_fields out, const fr_queue_study *study)
{
    if (!fr_queue_study_relaxes(study)) {
        fr_set(out, "slowdown", NULL, FR_NULL);
        return;
    }
    out = fr_add_group(out, "slowdown");
    fr_set(out, "mean", NULL, fr_ratio(study->mean_slowdown));
    fr_set(out, "relaxable_jobs", NULL, fr_count(study->can_relax));
    fr_set(out, "insensitive_jobs", NULL, fr_count(study->insensitive));
    fr_set(out, "listed_jobs", NULL, fr_count(study->asked.slowdown_use.listed));
    fr_set(out, "others_take", NULL, fr_string(study->asked.slowdown_use.others_take));
    fr_set(out, "relax_after_s", NULL, fr_queue_wait((double)study->asked.rules.patience_ms / 1e3));
    fr_rows table = fr_add_table(out, "table");
    FR_EACH (given, study->asked.slowdowns->rows) {
        fr_fields row = fr_add_row(&table);
        fr_set(row, "application", NULL, fr_string(given->application));
        fr_set(row, "nodes", NULL, fr_if(given->nodes, fr_count(given->nodes)));
        fr_set(row, "slowdown", NULL, fr_ratio(given->slowdown));
    }
}

/* The text has only the sentence, which is on the first screen. */
static void describe_break_even(fr_fields out, const fr_break_even *found)
{
    if (!found->points.count) {
        fr_set(out, "break_even", NULL, FR_NULL);
        return;
    }
    out = fr_shown_if(fr_add_group(out, "break_even"), fr_is_for_page(out));
    fr_add_section(out, "Break-even", NULL);
    fr_queue_say_break_even(fr_add_sentences(out, NULL, FR_TONE_PLAIN), found);
    fr_set(out, "slowdown", NULL, fr_ratio(found->slowdown));
    fr_rows curve = fr_add_table(out, "curve");
    FR_EACH (point, found->points) {
        fr_fields row = fr_add_row(&curve);
        fr_set(row, "slowdown", NULL, fr_ratio(point->slowdown));
        fr_set(row, "gain", NULL, fr_ratio(point->gain));
    }
}

/* `prefix` begins the keys. */
static void set_waits(fr_fields row, const char *prefix, const fr_queue_waits *waits)
{
    const struct {
        const char *key, *label;
        double seconds;
    } fields[] = {{"mean", "mean", waits->mean_s},
                  {"median", "median", waits->median_s},
                  {"p90", "90th percentile", waits->p90_s},
                  {"max", NULL, waits->most_s}};
    for (size_t i = 0; i < FR_COUNT(fields); i++)
        fr_set(row, fr_keep(row, fr_format("%s%s_wait_s", prefix, fields[i].key)), fields[i].label,
               fr_queue_wait(fields[i].seconds));
}

/* For each step the mean nodes in each state, and then the mean number of waiting jobs. */
static void describe_occupancy(fr_fields out, const fr_batch_schedule *schedule)
{
    enum {
        PARTS_OF_A_NODE = 64
    }; /* a chart shows no more, and short numbers keep the page small */
    fr_set(out, "step_s", NULL, fr_queue_wait((double)schedule->step_ms / 1e3));
    fr_fields steps = fr_add_array(out, "steps");
    int64_t left_ms = schedule->end_ms - schedule->begin_ms;
    FR_EACH (step, schedule->steps) {
        double length_ms = (double)fr_min(schedule->step_ms, left_ms);
        fr_fields means = fr_add_array(steps, "");
        for (size_t state = 0; state <= FR_NODE_STATES; state++) {
            double sum = state < FR_NODE_STATES ? step->node_ms[state] : step->waiting_job_ms;
            fr_set(means, "", NULL,
                   fr_real(round(PARTS_OF_A_NODE * sum / length_ms) / PARTS_OF_A_NODE, NULL));
        }
        left_ms -= schedule->step_ms;
    }
}

/* The fields that no table has. */
static fr_fields add_scenario(fr_fields scenarios, const fr_queue_study *study, size_t number)
{
    const fr_queue_scenario *scenario = &study->scenarios[number];
    const fr_batch_schedule *schedule = &scenario->schedule;
    fr_fields out = fr_add_group(scenarios, "");
    fr_set(out, "placement", NULL, fr_string(fr_queue_scenario_name(study, number)));
    fr_set(out, "dropped", NULL, fr_count(fr_batch_log_dropped(study->asked.log)));
    set_waits(fr_shown_if(out, false), "", &scenario->waits);
    fr_set(out, "useful_utilisation", NULL, fr_ratio(scenario->useful_utilisation));
    fr_set(out, "makespan_s", NULL,
           fr_queue_wait((double)(schedule->end_ms - schedule->begin_ms) / 1e3));
    fr_set(out, "rounded_up_node_hours", NULL,
           fr_real(scenario->rounding_node_ms / FR_HOUR_MS, NULL));
    if (fr_is_for_page(out))
        describe_occupancy(out, schedule);
    return out;
}

static void describe_idle_nodes(const fr_queue_view *view)
{
    const fr_batch_cluster *cluster = view->study->asked.cluster;
    const char *const keys[] = {"fragmentation", "draining", "no_demand"},
                      *const labels[] = {cluster->kind->hindrance, "draining", "no demand"};
    fr_add_section(view->out, "Idle nodes", "node-hours, and their share of the machine");
    fr_rows table = fr_add_table(fr_for_people(view->out), "idle");
    for (size_t s = 0; s < view->study->scenario_count; s++) {
        const fr_batch_schedule *schedule = &view->study->scenarios[s].schedule;
        fr_fields row =
            fr_queue_add_row(view, &table, s, fr_add_group(view->of[s], "idle_node_hours"));
        for (size_t i = 0; i < FR_COUNT(keys); i++) {
            double node_ms = schedule->total.node_ms[FR_NODE_FRAGMENTED + i];
            fr_set(
                row, keys[i], labels[i],
                fr_shown_as(fr_real(node_ms / FR_HOUR_MS, NULL), "%s (%s)",
                            fr_show_count((uint64_t)llround(node_ms / FR_HOUR_MS)).text,
                            fr_show_share(node_ms, fr_capacity_node_ms(cluster, schedule)).text));
        }
    }
    fr_add_line(fr_shown_if(view->out, fr_is_for_page(view->out)), NULL,
                "Nodes lost to %s would be filled by waiting jobs that have no place. Draining "
                "nodes are too few for any job, or kept for one that is ahead. No waiting job "
                "needs the rest.",
                cluster->kind->hindrance);
}

static void describe_real_waits(const fr_queue_view *view)
{
    const fr_wait_match *first = &view->study->scenarios->match;
    if (!first->jobs) {
        for (size_t s = 0; s < view->study->scenario_count; s++)
            fr_set(view->of[s], "real_waits", NULL, FR_NULL);
        return;
    }
    fr_add_section(view->out, "Real waits",
                   "in the log, %s waited %s on average, with a median of %s and a 90th percentile "
                   "of %s. The simulated waits are these.",
                   fr_show_many(first->jobs, "job").text, fr_show_wait(first->real.mean_s).text,
                   fr_show_wait(first->real.median_s).text, fr_show_wait(first->real.p90_s).text);
    fr_rows table = fr_add_table(fr_for_people(view->out), "real");
    for (size_t s = 0; s < view->study->scenario_count; s++) {
        const fr_wait_match *match = &view->study->scenarios[s].match;
        fr_fields row = fr_queue_add_row(view, &table, s, fr_add_group(view->of[s], "real_waits"));
        fr_set(row, "jobs", NULL, fr_count(match->jobs));
        set_waits(fr_shown_if(row, false), "real_", &match->real);
        set_waits(row, "simulated_", &match->simulated);
        fr_set(row, "median_error_s", "median error", fr_queue_wait(match->median_error_s));
        fr_set(row, "close_share", "within 2x or 10 min", fr_ratio(match->close_share));
        fr_set(row, "correlation", "correlation", fr_real(match->correlation, fr_show_decimals));
    }
}

/* On a terminal they are among the errors, where an editor can jump to them. */
static void describe_unreadable_lines(fr_fields out, const fr_batch_log *log)
{
    out = fr_shown_if(out, fr_is_for_page(out) && log->unreadable.count);
    fr_add_section(out, "Unreadable lines", "their jobs are dropped; at most %d are named",
                   FR_MAX_NAMED_LINES);
    fr_rows table = fr_add_table(out, "unreadable");
    table.wraps = true;
    FR_EACH (line, log->unreadable) {
        fr_fields row = fr_add_row(&table);
        fr_set(row, "line", "line", fr_count(line->line));
        fr_set(row, "why", "fault", fr_string(line->why));
    }
}

void fr_describe_queue(fr_fields out, const void *subject)
{
    const fr_queue_study *study = subject;
    bool is_page = fr_is_for_page(out);
    describe_question(out, &study->asked);
    describe_log(out, study);
    describe_slowdowns(out, study);
    fr_sentences verdict =
        fr_add_sentences(out, "verdict", is_page ? FR_TONE_HEADLINE : FR_TONE_PLAIN);
    fr_queue_say_verdict(verdict, study);
    if (study->break_even.points.count)
        fr_queue_say_break_even(verdict, &study->break_even);
    if (is_page) {
        fr_set(out, "hindrance", NULL, fr_string(study->asked.cluster->kind->hindrance));
        fr_set(out, "best_scenario", NULL, fr_count(study->best));
    }

    fr_queue_view view = {.study = study, .out = out};
    fr_fields scenarios = fr_add_array(out, "scenarios");
    for (size_t s = 0; s < study->scenario_count; s++)
        view.of[s] = add_scenario(scenarios, study, s);
    fr_queue_describe_overall(&view);
    fr_queue_say_notes(fr_add_sentences(out, "notes", FR_TONE_NOTE), study);

    fr_queue_describe_sizes(&view);
    describe_break_even(out, &study->break_even);
    describe_idle_nodes(&view);
    fr_queue_describe_windows(&view);
    fr_queue_describe_names(&view, FR_BY_USER);
    fr_queue_describe_names(&view, FR_BY_APPLICATION);
    describe_real_waits(&view);
    describe_unreadable_lines(out, study->asked.log);
}
