#include "explain/predict/results.h"

#include <math.h>

#include "base/text/text.h"
#include "explain/report/report.h"

/* So many call sites are listed, if their time on the path changes by this share of the runtime. */
enum { MOST_SITES = 5 };
#define LEAST_SITE_CHANGE 0.01
/* A replay without changes is mentioned if it differs from the recording by this share. */
#define NOTABLE_REPLAY_ERROR 0.005
/* A smaller change would read as 0.0%. */
#define LEAST_SHOWN_CHANGE 0.0005

/* A prediction's split has the activities of threads, and then these two. */
enum { OTHER_CALLS = FR_THREAD_ACTIVITIES, NOISE, PARTS };

static struct fr_activity_words words_of(size_t part)
{
    return part == OTHER_CALLS
               ? (struct fr_activity_words){"threads and devices", "other_calls_s", "sky"}
           : part == NOISE ? (struct fr_activity_words){"noise", "noise_s", "yellow"}
                           : fr_activity_words[part];
}

static double part_ns(const fr_outcome *outcome, bool on_path, size_t part)
{
    const fr_split *split = on_path ? &outcome->path : &outcome->split;
    return part == OTHER_CALLS ? on_path * outcome->other_calls_ns
           : part == NOISE     ? split->noise_ns
                               : split->ns[part];
}

/* People see the split of a mean thread, if anything. */
static void set_outcome(fr_fields out, const fr_outcome *outcome)
{
    for (int on_path = 0; on_path < 2; on_path++) {
        fr_fields split = fr_add_group(out, on_path ? "critical_path" : "split");
        for (size_t part = 0; part < PARTS; part++)
            fr_set(split, words_of(part).key, on_path ? NULL : words_of(part).name,
                   fr_time(part_ns(outcome, on_path, part)));
    }
    fr_set(out, "critical_rank", NULL, fr_id(outcome->path_rank));
}

static void set_topology(fr_fields out, const fr_cluster *cluster)
{
    fr_set(out, "topology", NULL,
           cluster && cluster->topology.kind
               ? fr_owned(fr_copy_text(fr_show_topology(&cluster->topology).text))
               : FR_NULL);
}

static double site_change_ns(const fr_prediction *prediction, uint32_t site)
{
    return fabs(prediction->outcome.site_path_ns[site] -
                prediction->predictor->baseline.site_path_ns[site]);
}

static int by_change(const void *a, const void *b, void *prediction)
{
    return FR_ORDER(site_change_ns(prediction, *(const uint32_t *)b),
                    site_change_ns(prediction, *(const uint32_t *)a));
}

static void add_critical_calls(fr_fields out, const fr_prediction *prediction)
{
    const fr_source *source = fr_trace_source(prediction->predictor->trace);
    const fr_outcome *old = &prediction->predictor->baseline, *new = &prediction->outcome;
    FR_AUTO fr_ids sites = {0};
    for (uint32_t site = FR_SITE_UNKNOWN; site < source->sites.count; site++)
        if (site_change_ns(prediction, site) >
            LEAST_SITE_CHANGE * (double)fr_max(old->runtime_ns, new->runtime_ns))
            FR_PUSH(sites, site);
    if (sites.count)
        qsort_r(sites.at, sites.count, sizeof *sites.at, by_change, (void *)prediction);
    fr_rows rows = fr_add_table(out, "critical_calls");
    for (size_t i = 0; i < sites.count && i < MOST_SITES; i++) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "baseline_s", "on the path", fr_time(old->site_path_ns[sites.at[i]]));
        fr_set(row, "predicted_s", "predicted", fr_time(new->site_path_ns[sites.at[i]]));
        fr_set(row, "where", "call", fr_owned(fr_describe_site(source, sites.at[i])));
    }
}

static void add_splits(fr_fields out, const fr_prediction *prediction)
{
    const fr_source *source = fr_trace_source(prediction->predictor->trace);
    const fr_outcome *old = &prediction->predictor->baseline, *new = &prediction->outcome;
    const char *labels[] = {
        source->mpi && !fr_has_threads(prediction->predictor->trace) ? "mean rank" : "mean thread",
        "predicted", "critical path", "predicted path"};
    set_outcome(fr_shown_if(out, false), new);
    set_outcome(fr_add_group(fr_shown_if(out, false), "baseline"), old);
    fr_rows rows = fr_add_table(fr_for_people(out), "splits");
    for (size_t part = 0; part < PARTS; part++) {
        double ns[FR_COUNT(labels)], all_ns = 0;
        for (size_t i = 0; i < FR_COUNT(labels); i++)
            all_ns += ns[i] = part_ns(i % 2 ? new : old, i / 2, part);
        fr_fields row = fr_shown_if(fr_add_row(&rows), all_ns >= 1);
        fr_set(row, NULL, "", fr_string(words_of(part).name));
        for (size_t i = 0; i < FR_COUNT(labels); i++)
            fr_set(row, NULL, labels[i], fr_time(ns[i]));
    }
    add_critical_calls(out, prediction);
    if (source->processes.count > 1 && source->mpi && source->has.real_machine)
        fr_add_line(out, NULL,
                    "The path is longest on rank %u (%s of it); in the recording, on rank %u (%s).",
                    new->path_rank, fr_show_share(new->path_rank_share, 1).text, old->path_rank,
                    fr_show_share(old->path_rank_share, 1).text);
}

static fr_label show_change(double ratio)
{
    fr_label label = {"0%"};
    if (ratio >= 2)
        snprintf(label.text, sizeof label.text, "%.40s times", fr_show_factor(ratio).text);
    else if (fabs(ratio - 1) >= LEAST_SHOWN_CHANGE)
        snprintf(label.text, sizeof label.text, "%c%.40s", ratio < 1 ? '-' : '+',
                 fr_show_share(fabs(ratio - 1), 1).text);
    return label;
}

static void add_sweep(fr_fields out, const fr_predictions *results)
{
    const fr_knob_sweep *sweep = results->sweep;
    const char *knob = fr_knob_names[sweep->knob];
    fr_fields group = fr_add_group(out, "sweep");
    fr_set(group, "knob", NULL, fr_string(knob));
    fr_rows rows = fr_add_table(group, "points");
    for (size_t i = 0; i < sweep->values.count; i++) {
        fr_fields row = fr_add_row(&rows);
        double ns = (double)results->points[i].outcome.runtime_ns;
        fr_set(row, "value", knob, fr_string(sweep->values.at[i]));
        fr_set(row, "number", NULL,
               fr_real(fr_knob_number(sweep->knob, sweep->values.at[i]), NULL));
        fr_set(row, "predicted_s", "predicted", fr_time(ns));
        fr_set(row, NULL, "change",
               fr_real(ns / (double)results->main.outcome.runtime_ns, show_change));
        set_topology(row, results->points[i].cluster);
        set_outcome(row, &results->points[i].outcome);
    }
    rows = fr_add_table(out, "latency_tolerance");
    for (size_t i = 0; i < FR_TOLERANCES && results->has_tolerances; i++) {
        const fr_tolerance *at = &results->tolerances[i];
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "slowdown", "slower by",
               fr_shown_as(fr_ratio(at->slowdown), "%g%%", 100 * at->slowdown));
        fr_set(row, "added_latency_s", NULL, fr_real(at->added_ns / 1e9, NULL));
        fr_set(row, NULL, "at this much more latency",
               isinf(at->added_ns) ? fr_string("never") : fr_time(at->added_ns));
    }
}

static void add_runtimes(fr_fields out, const fr_predictions *results)
{
    const fr_prediction *prediction = &results->main;
    double recorded_ns = (double)fr_runtime_ns(prediction->predictor->trace),
           baseline_ns = (double)prediction->predictor->baseline.runtime_ns,
           predicted_ns = (double)prediction->outcome.runtime_ns,
           saving_ns = baseline_ns - predicted_ns;
    bool is_changed = fr_changes_anything(prediction);
    fr_sentence(fr_add_sentences(out, NULL, FR_TONE_HEADLINE),
                is_changed ? "%s instead of %s" : "%s as recorded", fr_show_time(predicted_ns).text,
                fr_show_time(baseline_ns).text);
    fr_set(out, "recorded_s", "recorded", fr_time(recorded_ns));
    fr_set(fr_shown_if(out, fabs(baseline_ns - recorded_ns) > NOTABLE_REPLAY_ERROR * baseline_ns),
           "baseline_s", "replayed with nothing changed", fr_time(baseline_ns));
    out = fr_shown_if(out, is_changed || !results->sweep->values.count);
    fr_set(out, "predicted_s", "predicted", fr_time(predicted_ns));
    fr_set(out, NULL, saving_ns < 0 ? "costs" : "saves",
           fr_shown_as(fr_time(saving_ns), baseline_ns > 0 ? "%s (%s)" : "%s",
                       fr_show_time(fabs(saving_ns)).text,
                       fr_show_share(fabs(saving_ns), baseline_ns).text));
}

static void add_speedups(fr_fields out, const fr_prediction *prediction)
{
    fr_rows rows = fr_add_table(out, "speedups");
    FR_EACH (speedup, prediction->scenario->speedups) {
        fr_fields row = fr_add_row(&rows), names = fr_add_array(row, "regions");
        FR_EACH (name, speedup->matches)
            fr_set(names, "", NULL, fr_named(fr_trace_source(prediction->predictor->trace), *name));
        fr_set(row, "factor", NULL, fr_real(speedup->factor, NULL));
        fr_set(row, "affected_s", NULL, fr_time(speedup->affected_ns));
    }
}

void fr_describe_predictions(fr_fields out, const void *subject)
{
    const fr_predictions *results = subject;
    const fr_prediction *prediction = &results->main;
    const fr_trace *trace = prediction->predictor->trace;
    const fr_source *source = fr_trace_source(trace);
    bool has_sweep = results->sweep->values.count;
    fr_add_fact(out, "%s", fr_name(source, source->command));
    fr_add_fact(out, "%s", fr_show_many(source->rank_count, fr_member_noun(source)).text);
    fr_set(out, "command", NULL, fr_named(source, source->command));
    fr_set(out, "program", NULL,
           fr_string(fr_text_basename(fr_name(source, source->processes.at->program))));
    fr_set(out, "ranks", NULL, fr_count(source->rank_count));
    fr_set(out, "complete", NULL, fr_flag(fr_trace_is_complete(trace)));
    set_topology(out, prediction->cluster);
    add_runtimes(out, results);
    fr_sentences changes = fr_add_sentences(out, "changes", FR_TONE_PLAIN);
    changes.lead = "with";
    fr_add_changes(changes, prediction);
    add_speedups(out, prediction);
    add_splits(fr_shown_if(out, !has_sweep || fr_is_for_page(out)), prediction);
    if (has_sweep)
        add_sweep(out, results);
    fr_add_assumptions(fr_add_sentences(out, "assumptions", FR_TONE_NOTE), results);
    if (!fr_is_for_page(out))
        return;
    fr_rows parts = fr_add_table(out, "parts");
    for (size_t part = 0; part < PARTS; part++) {
        fr_fields row = fr_add_row(&parts);
        fr_set(row, "name", NULL, fr_string(words_of(part).name));
        fr_set(row, "key", NULL, fr_string(words_of(part).key));
        fr_set(row, "colour", NULL, fr_string(words_of(part).colour));
    }
}
