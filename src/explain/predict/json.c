#include "base/text/text.h"
#include "explain/predict/results.h"

static void set_split(json_t *object, const char *key, const double *ns)
{
    static const char *const keys[FR_SPENT_KINDS] = {
        "compute_s", "waiting_s", "transfer_s", "files_s", "other_calls_s", "noise_s", "startup_s"};
    json_t *split = fr_json_add_object(object, key);
    for (size_t kind = 0; kind < FR_SPENT_KINDS; kind++)
        fr_json_set(split, keys[kind], fr_json_seconds(ns[kind]));
}

static void set_outcome(json_t *object, const fr_outcome *outcome)
{
    set_split(object, "split", outcome->split_ns);
    set_split(object, "critical_path", outcome->path_ns);
    fr_json_set(object, "critical_rank", fr_json_count(outcome->path_rank));
}

static void set_prediction(json_t *object, const fr_prediction *prediction)
{
    const fr_cluster *cluster = prediction->cluster;
    fr_json_set(object, "predicted_s", fr_json_seconds((double)prediction->outcome.runtime_ns));
    fr_json_set(object, "topology",
                cluster && cluster->topology.kind
                    ? json_string(fr_show_topology(&cluster->topology).text)
                    : json_null());
    set_outcome(object, &prediction->outcome);
}

static void set_lists(json_t *result, const fr_prediction *prediction)
{
    const fr_source *source = fr_trace_source(prediction->predictor->trace);
    const fr_scenario *scenario = prediction->scenario;
    json_t *rows = fr_json_add_array(result, "speedups");
    for (size_t i = 0; i < scenario->speedups.count; i++) {
        const fr_speedup *speedup = &scenario->speedups.at[i];
        json_t *row = fr_json_add_row(rows), *names = fr_json_add_array(row, "regions");
        for (size_t k = 0; k < speedup->matches.count; k++)
            json_array_append_new(names, fr_json_name(source, speedup->matches.at[k]));
        fr_json_set(row, "factor", json_real(speedup->factor));
        fr_json_set(row, "affected_s", fr_json_seconds(speedup->affected_ns));
    }
    fr_ids sites = fr_changed_sites(prediction);
    rows = fr_json_add_array(result, "critical_calls");
    for (size_t i = 0; i < sites.count; i++) {
        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "where", fr_json_text(fr_describe_site(source, sites.at[i])));
        fr_json_set(row, "baseline_s",
                    fr_json_seconds(prediction->predictor->baseline.site_path_ns[sites.at[i]]));
        fr_json_set(row, "predicted_s",
                    fr_json_seconds(prediction->outcome.site_path_ns[sites.at[i]]));
    }
    free(sites.at);
}

static void set_sweep(json_t *result, const fr_predictions *results)
{
    const fr_knob_sweep *sweep = results->sweep;
    json_t *object = fr_json_add_object(result, "sweep");
    fr_json_set(object, "knob", json_string(fr_knob_names[sweep->knob]));
    json_t *rows = fr_json_add_array(object, "points");
    for (size_t i = 0; i < sweep->values.count; i++) {
        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "value", fr_json_text(fr_text_printable(sweep->values.at[i])));
        fr_json_set(row, "number", fr_json_real(fr_knob_number(sweep->knob, sweep->values.at[i])));
        set_prediction(row, &results->points[i]);
    }
    rows = fr_json_add_array(result, "latency_tolerance");
    for (size_t i = 0; i < FR_TOLERANCES && results->has_tolerances; i++) {
        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "slowdown", json_real(results->tolerances[i].slowdown));
        fr_json_set(row, "added_latency_s", fr_json_real(results->tolerances[i].added_ns / 1e9));
    }
}

json_t *fr_prediction_json(const fr_predictions *results)
{
    const fr_prediction *prediction = &results->main;
    const fr_trace *trace = prediction->predictor->trace;
    const fr_source *source = fr_trace_source(trace);
    json_t *result = fr_json_result();
    fr_json_set(result, "command", fr_json_name(source, source->command));
    fr_json_set(result, "program",
                json_string(fr_text_basename(fr_name(source, source->processes.at[0].program))));
    fr_json_set(result, "ranks", fr_json_count(source->rank_count));
    fr_json_set(result, "complete", json_boolean(fr_trace_is_complete(trace)));
    fr_json_set(result, "recorded_s", fr_json_seconds((double)fr_runtime_ns(trace)));
    fr_json_set(result, "baseline_s",
                fr_json_seconds((double)prediction->predictor->baseline.runtime_ns));
    set_prediction(result, prediction);
    set_outcome(fr_json_add_object(result, "baseline"), &prediction->predictor->baseline);
    set_lists(result, prediction);
    if (results->sweep->values.count)
        set_sweep(result, results);
    fr_json_set(result, "changes", fr_notes_json(fr_prediction_changes(prediction)));
    fr_json_set(result, "assumptions", fr_notes_json(fr_prediction_assumptions(results)));
    return result;
}
