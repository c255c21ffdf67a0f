#include "present/json.h"

#include "base/text/text.h"
#include "queue/results/results.h"
#include "queue/results/words.h"

static void set_real(json_t *object, const char *key, double value)
{
    fr_json_set(object, key, fr_json_real(value));
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    fr_json_set(object, key, fr_json_count(count));
}

static void set_name(json_t *object, const char *key, const char *name)
{
    fr_json_set(object, key, fr_json_text(fr_text_printable(name)));
}

static void set_means(json_t *object, const fr_queue_figures *own)
{
    set_count(object, "jobs", own->jobs);
    set_real(object, "mean_wait_s", own->wait_s);
    set_real(object, "mean_response_s", own->response_s);
    set_real(object, "mean_bounded_slowdown", own->bounded_slowdown);
    set_real(object, "utilisation", own->utilisation);
}

static void set_figures(json_t *object, const fr_queue_figures *own)
{
    set_means(object, own);
    set_real(object, "gain", own->gain);
    set_count(object, "relaxed_jobs", own->relaxed);
    set_count(object, "sooner_jobs", own->sooner);
    set_count(object, "later_jobs", own->later);
    set_real(object, "real_mean_wait_s", own->real_wait_s);
}

static void set_waits(json_t *object, const char *prefix, const fr_queue_waits *waits)
{
    const struct {
        const char *name;
        double seconds;
    } fields[] = {{"mean", waits->mean_s},
                  {"median", waits->median_s},
                  {"p90", waits->p90_s},
                  {"max", waits->most_s}};
    for (size_t i = 0; i < FR_COUNT(fields); i++) {
        char key[64];
        snprintf(key, sizeof key, "%s%s_wait_s", prefix, fields[i].name);
        set_real(object, key, fields[i].seconds);
    }
}

static void set_spread(json_t *object, const char *key, fr_queue_spread spread)
{
    json_t *inner = fr_json_add_object(object, key);
    set_real(inner, "min", spread.least);
    set_real(inner, "median", spread.median);
    set_real(inner, "max", spread.most);
}

static int by_jobs(const void *a, const void *b, void *figures)
{
    const fr_queue_figures *all = figures;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return all[x].jobs != all[y].jobs ? FR_ORDER(all[y].jobs, all[x].jobs) : FR_ORDER(x, y);
}

static void add_names(json_t *rows, const fr_index *names, fr_queue_figures *figures, size_t most)
{
    uint32_t *order = FR_NEW(uint32_t, names->count);
    for (uint32_t i = 0; i < names->count; i++)
        order[i] = i;
    qsort_r(order, names->count, sizeof *order, by_jobs, figures);
    for (size_t i = 0; i < names->count && i < most && figures[order[i]].jobs; i++) {
        json_t *row = fr_json_add_row(rows);
        set_name(row, "name", fr_index_key(names, order[i]));
        set_figures(row, &figures[order[i]]);
    }
    free(order);
}

static void set_windows(json_t *object, const fr_queue_study *study,
                        const fr_queue_scenario *scenario)
{
    json_t *rows = fr_json_add_array(object, "windows");
    for (size_t i = 0; i < study->windows.count; i++) {
        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "begin_s", json_integer(study->windows.at[i].begin_s));
        fr_json_set(row, "whole", json_boolean(study->windows.at[i].is_whole));
        set_figures(row, &scenario->groups[FR_BY_WINDOW][i]);
        json_object_del(row, "utilisation");
        set_real(row, "gain_alone", scenario->gains_alone ? scenario->gains_alone[i] : 0);
    }
    if (!study->whole_windows) {
        fr_json_set(object, "spread", NULL);
        return;
    }
    json_t *spread = fr_json_add_object(object, "spread");
    set_count(spread, "windows", study->whole_windows);
    set_spread(spread, "mean_wait_s", scenario->window_wait_s);
    set_spread(spread, "mean_response_s", scenario->window_response_s);
    set_spread(spread, "gain", scenario->window_gain);
    set_spread(spread, "gain_alone", scenario->window_gain_alone);
}

static json_t *describe_match(const fr_wait_match *match)
{
    if (!match->jobs)
        return NULL;
    json_t *object = json_object();
    set_count(object, "jobs", match->jobs);
    set_waits(object, "real_", &match->real);
    set_waits(object, "simulated_", &match->simulated);
    set_real(object, "median_error_s", match->median_error_s);
    set_real(object, "close_share", match->close_share);
    set_real(object, "correlation", match->correlation);
    return object;
}

static void set_scenario(json_t *object, const fr_queue_study *study,
                         const fr_queue_scenario *scenario, size_t most_names)
{
    const fr_batch_log *log = study->asked.log;
    const fr_batch_schedule *schedule = &scenario->schedule;
    set_name(object, "placement", fr_placement_names[scenario->placement]);
    set_count(object, "dropped", fr_batch_log_dropped(log));
    set_waits(object, "", &scenario->waits);
    set_figures(object, &scenario->all);
    set_real(object, "useful_utilisation", scenario->useful_utilisation);
    set_real(object, "makespan_s", (double)(schedule->end_ms - schedule->begin_ms) / 1e3);
    set_real(object, "rounded_up_node_hours", scenario->rounding_node_ms / 3.6e6);
    json_t *idle = fr_json_add_object(object, "idle_node_hours"),
           *sizes = fr_json_add_array(object, "sizes");
    set_real(idle, "fragmentation", schedule->total.node_ms[FR_NODE_FRAGMENTED] / 3.6e6);
    set_real(idle, "draining", schedule->total.node_ms[FR_NODE_DRAINING] / 3.6e6);
    set_real(idle, "no_demand", schedule->total.node_ms[FR_NODE_NO_DEMAND] / 3.6e6);
    for (size_t i = 0; i < study->sizes.count; i++) {
        json_t *row = fr_json_add_row(sizes);
        set_count(row, "min_nodes", study->sizes.at[i].least_nodes);
        set_count(row, "max_nodes", study->sizes.at[i].most_nodes);
        set_figures(row, &scenario->groups[FR_BY_SIZE][i]);
    }
    add_names(fr_json_add_array(object, "users"), &log->users, scenario->groups[FR_BY_USER],
              most_names);
    add_names(fr_json_add_array(object, "applications"), &log->applications,
              scenario->groups[FR_BY_APPLICATION], most_names);
    set_windows(object, study, scenario);
    fr_json_set(object, "real_waits", describe_match(&scenario->match));
}

static void set_log(json_t *result, const fr_queue_study *study)
{
    const fr_batch_log *log = study->asked.log;
    json_t *reasons = fr_json_add_object(result, "dropped_by_reason"),
           *lines = fr_json_add_array(result, "unreadable"),
           *object = fr_json_add_object(result, "log");
    for (size_t reason = 0; reason < FR_DROP_REASONS; reason++)
        set_count(reasons, fr_drop_names[reason].key, log->dropped[reason]);
    for (size_t i = 0; i < log->unreadable.count; i++) {
        json_t *row = fr_json_add_row(lines);
        set_count(row, "line", log->unreadable.at[i].line);
        fr_json_set(row, "why", json_string(log->unreadable.at[i].why));
    }
    fr_json_set(object, "path", json_string(study->asked.log_name));
    set_name(object, "format", log->format);
    fr_json_set(object, "first_submit_s", json_integer(log->jobs.at[0].submit_s));
    fr_json_set(object, "last_submit_s", json_integer(FR_LAST(log->jobs).submit_s));
    set_count(object, "steps", log->steps);
    set_count(object, "overran", log->overran);
    set_count(object, "without_request", log->without_request);
    set_count(object, "unfinished", log->unfinished);
    set_count(object, "rounded_up", study->rounded_up);
    set_count(object, "users", log->users.count);
    set_count(object, "applications", log->applications.count);
    set_real(object, "load", study->load);
}

static json_t *describe_slowdowns(const fr_queue_study *study)
{
    if (!study->can_relax || !fr_queue_study_relaxes(study))
        return NULL;
    const fr_slowdowns *all = study->asked.slowdowns;
    json_t *object = json_object(), *rows = fr_json_add_array(object, "table");
    set_real(object, "mean", study->mean_slowdown);
    set_count(object, "relaxable_jobs", study->can_relax);
    set_count(object, "insensitive_jobs", study->insensitive);
    set_count(object, "listed_jobs", study->asked.slowdown_use.listed);
    set_name(object, "others_take", study->asked.slowdown_use.others_take);
    set_real(object, "relax_after_s", (double)study->asked.rules.patience_ms / 1e3);
    for (size_t i = 0; i < all->rows.count; i++) {
        json_t *row = fr_json_add_row(rows);
        set_name(row, "application", all->rows.at[i].application);
        fr_json_set(row, "nodes",
                    all->rows.at[i].nodes ? fr_json_count(all->rows.at[i].nodes) : NULL);
        set_real(row, "slowdown", all->rows.at[i].slowdown);
    }
    return object;
}

static json_t *describe_break_even(const fr_break_even *found)
{
    if (!found->points.count)
        return NULL;
    json_t *object = json_object(), *rows = fr_json_add_array(object, "curve");
    set_real(object, "slowdown", found->slowdown);
    for (size_t i = 0; i < found->points.count; i++) {
        json_t *row = fr_json_add_row(rows);
        set_real(row, "slowdown", found->points.at[i].slowdown);
        set_real(row, "gain", found->points.at[i].gain);
    }
    return object;
}

json_t *fr_queue_json(const fr_queue_study *study, size_t most_names)
{
    const fr_queue_question *asked = &study->asked;
    json_t *result = fr_json_result();
    set_means(result, &study->scenarios[0].all);
    set_count(result, "dropped", fr_batch_log_dropped(asked->log));
    set_log(result, study);
    json_t *machine = fr_json_add_object(result, "machine");
    fr_json_set(machine, "name", json_string(asked->machine_name));
    set_name(machine, "kind", asked->cluster->kind->name);
    set_count(machine, "nodes", asked->cluster->nodes);
    set_name(result, "policy", asked->rules.policy->name);
    fr_json_set(result, "slowdown", describe_slowdowns(study));
    fr_json_set(result, "break_even", describe_break_even(&study->break_even));
    json_t *scenarios = fr_json_add_array(result, "scenarios"),
           *texts = fr_json_add_array(result, "notes");
    for (size_t s = 0; s < study->scenario_count; s++)
        set_scenario(fr_json_add_row(scenarios), study, &study->scenarios[s], most_names);
    fr_queue_notes notes = fr_queue_list_notes(study);
    for (size_t i = 0; i < notes.count; i++)
        json_array_append_new(texts, fr_json_text(notes.at[i]));
    free((void *)notes.at);
    return result;
}
