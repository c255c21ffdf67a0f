/* The page of a batch queue: its JSON, its sentences, and each scenario's occupancy. */
#include "queue/results/results.h"

#include <math.h>

#include "present/html/page.h"
#include "present/json.h"
#include "queue/results/words.h"

/* These keep the page within its limit. */
enum { MOST_NAMES = 1000, LONGEST_NAME = 100, MOST_WINDOWS = 1000 };

/* For each step the mean nodes in each state, and then the mean number of waiting jobs. */
static void set_occupancy(json_t *object, const fr_batch_schedule *schedule)
{
    fr_json_set(object, "step_s", fr_json_real((double)schedule->step_ms / 1e3));
    json_t *steps = fr_json_add_array(object, "steps");
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const fr_occupancy *step = &schedule->steps.at[i];
        int64_t left_ms = schedule->end_ms - schedule->begin_ms - (int64_t)i * schedule->step_ms;
        double length_ms = (double)fr_min(schedule->step_ms, left_ms);
        json_t *row = json_array();
        for (size_t state = 0; state <= FR_NODE_STATES; state++) {
            double sum = state < FR_NODE_STATES ? step->node_ms[state] : step->waiting_job_ms;
            json_array_append_new(row, fr_json_real(round(64 * sum / length_ms) / 64));
        }
        json_array_append_new(steps, row);
    }
}

static void clip_names(json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        fr_json_set(row, "name",
                    fr_json_clipped(json_string_value(json_object_get(row, "name")), LONGEST_NAME));
    }
}

char *fr_queue_page(const fr_queue_study *study)
{
    fr_page page = {"queue", study->asked.log_name, fr_queue_json(study, MOST_NAMES), {0}};
    char *break_even = fr_queue_break_even_words(study);
    fr_json_set(page.data, "verdict", fr_json_text(fr_queue_verdict(study)));
    fr_json_set(page.data, "break_even_words", break_even ? fr_json_text(break_even) : NULL);
    fr_json_set(page.data, "policy_words", json_string(study->asked.rules.policy->words));
    fr_json_set(page.data, "hindrance", json_string(study->asked.cluster->kind->hindrance));
    json_object_del(json_object_get(page.data, "slowdown"), "table");
    for (size_t s = 0; s < study->scenario_count; s++) {
        json_t *scenario = json_array_get(json_object_get(page.data, "scenarios"), s),
               *windows = json_object_get(scenario, "windows");
        set_occupancy(scenario, &study->scenarios[s].schedule);
        clip_names(json_object_get(scenario, "users"));
        clip_names(json_object_get(scenario, "applications"));
        while (json_array_size(windows) > MOST_WINDOWS)
            json_array_remove(windows, json_array_size(windows) - 1);
    }
    char *text = fr_page_render(&page);
    fr_page_free(&page);
    return text;
}
