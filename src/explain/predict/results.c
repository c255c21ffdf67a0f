#include "explain/predict/results.h"

#include <math.h>

#include "base/text/text.h"
#include "present/table.h"

enum { MOST_SITES = 5 };

const char *const fr_spent_names[] = {
    "compute", "waiting", "transfer", "files", "threads and devices", "noise", "start-up"};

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

fr_ids fr_changed_sites(const fr_prediction *prediction)
{
    fr_ids sites = {0};
    double longer_ns =
        (double)fr_max(prediction->outcome.runtime_ns, prediction->predictor->baseline.runtime_ns);
    for (uint32_t site = FR_SITE_UNKNOWN;
         site < fr_trace_source(prediction->predictor->trace)->sites.count; site++)
        if (site_change_ns(prediction, site) > 0.01 * longer_ns)
            FR_PUSH(sites, site);
    if (sites.count)
        qsort_r(sites.at, sites.count, sizeof *sites.at, by_change, (void *)prediction);
    sites.count = (size_t)fr_min((int64_t)sites.count, MOST_SITES);
    return sites;
}

static fr_label show_amount(double ns)
{
    return ns < 0.5 ? (fr_label){"-"} : fr_show_time(ns);
}

static fr_label show_change(double before_ns, double after_ns)
{
    fr_label label = {""};
    if (before_ns > 0 && after_ns >= 2 * before_ns)
        snprintf(label.text, sizeof label.text, "%.40s times",
                 fr_show_factor(after_ns / before_ns).text);
    else if (fabs(after_ns - before_ns) < 0.0005 * before_ns)
        label = (fr_label){"0%"};
    else if (before_ns > 0)
        snprintf(label.text, sizeof label.text, "%c%.40s", after_ns < before_ns ? '-' : '+',
                 fr_show_share(fabs(after_ns - before_ns), before_ns).text);
    return label;
}

static void print_split(const fr_prediction *prediction, FILE *out)
{
    const fr_source *source = fr_trace_source(prediction->predictor->trace);
    const fr_outcome *old = &prediction->predictor->baseline, *new = &prediction->outcome;
    fr_table table = {.align = "lrrrr"};
    fr_table_row(&table, "\tmean %s\tpredicted\tcritical path\tpredicted", fr_member_noun(source));
    for (size_t kind = 0; kind < FR_SPENT_KINDS; kind++)
        if (fmax(old->split_ns[kind], new->split_ns[kind]) +
                fmax(old->path_ns[kind], new->path_ns[kind]) >=
            0.5)
            fr_table_row(
                &table, "%s\t%s\t%s\t%s\t%s", fr_spent_names[kind],
                show_amount(old->split_ns[kind]).text, show_amount(new->split_ns[kind]).text,
                show_amount(old->path_ns[kind]).text, show_amount(new->path_ns[kind]).text);
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_ids sites = fr_changed_sites(prediction);
    table = (fr_table){.align = "rrl"};
    if (sites.count)
        fr_table_row(&table, "on the path\tpredicted\tcall");
    for (size_t i = 0; i < sites.count; i++) {
        char *site = fr_describe_site(source, sites.at[i]);
        fr_table_row(&table, "%s\t%s\t%s", show_amount(old->site_path_ns[sites.at[i]]).text,
                     show_amount(new->site_path_ns[sites.at[i]]).text, site);
        free(site);
    }
    fputs(sites.count ? "\n" : "", out);
    fr_table_finish(&table, out);
    free(sites.at);
    if (source->processes.count > 1 && source->mpi && source->has.real_machine)
        fprintf(
            out,
            "\n  The path is longest on rank %u (%s of it); in the recording, on rank %u (%s).\n",
            new->path_rank, fr_show_share(new->path_rank_share, 1).text, old->path_rank,
            fr_show_share(old->path_rank_share, 1).text);
}

static void print_sweep(const fr_predictions *results, FILE *out)
{
    fr_table table = {.align = "lrrrrrrr"};
    fr_table_row(&table, "%s\tpredicted\tchange\tcompute\twaiting\ttransfer\tfiles\tnoise",
                 fr_knob_names[results->sweep->knob]);
    for (size_t i = 0; i < results->sweep->values.count; i++) {
        const fr_outcome *outcome = &results->points[i].outcome;
        const double *ns = outcome->split_ns;
        char *value = fr_text_printable(results->sweep->values.at[i]);
        fr_table_row(
            &table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", value,
            fr_show_time((double)outcome->runtime_ns).text,
            show_change((double)results->main.outcome.runtime_ns, (double)outcome->runtime_ns).text,
            show_amount(ns[FR_SPENT_COMPUTING]).text, show_amount(ns[FR_SPENT_WAITING]).text,
            show_amount(ns[FR_SPENT_COMMUNICATING]).text, show_amount(ns[FR_SPENT_FILES]).text,
            show_amount(ns[FR_SPENT_NOISE]).text);
        free(value);
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    if (!results->has_tolerances)
        return;
    table = (fr_table){.align = "rr"};
    fr_table_row(&table, "slower by\tat this much more latency");
    for (const fr_tolerance *at = results->tolerances; at < results->tolerances + FR_TOLERANCES;
         at++)
        fr_table_row(&table, "%g%%\t%s", 100 * at->slowdown,
                     isinf(at->added_ns) ? "never" : fr_show_time(at->added_ns).text);
    fputc('\n', out);
    fr_table_finish(&table, out);
}

void fr_view_prediction(const fr_predictions *results, FILE *out)
{
    const fr_prediction *prediction = &results->main;
    const fr_trace *trace = prediction->predictor->trace;
    const fr_source *source = fr_trace_source(trace);
    double baseline_ns = (double)prediction->predictor->baseline.runtime_ns,
           predicted_ns = (double)prediction->outcome.runtime_ns,
           saving_ns = baseline_ns - predicted_ns;
    fr_notes changes = fr_prediction_changes(prediction);
    fprintf(out, "%s    %s\n\n  recorded   %s\n", fr_name(source, source->command),
            fr_show_many(source->rank_count, fr_member_noun(source)).text,
            fr_show_time((double)fr_runtime_ns(trace)).text);
    if (fabs(baseline_ns - (double)fr_runtime_ns(trace)) > 0.005 * baseline_ns)
        fprintf(out, "  replayed   %s    with nothing changed\n", fr_show_time(baseline_ns).text);
    if (changes.count || !results->sweep->values.count) {
        fprintf(out, "  predicted  %s    %s %s", fr_show_time(predicted_ns).text,
                saving_ns < 0 ? "costs" : "saves", fr_show_time(fabs(saving_ns)).text);
        fprintf(out, baseline_ns > 0 ? " (%s)\n" : "\n",
                fr_show_share(fabs(saving_ns), baseline_ns).text);
    }
    for (size_t i = 0; i < changes.count; i++) {
        fputs(i ? "  with " : "\n  with ", out);
        fr_text_wrap(out, sizeof "  with", changes.at[i]);
        free(changes.at[i]);
    }
    free(changes.at);
    if (results->sweep->values.count)
        print_sweep(results, out);
    else
        print_split(prediction, out);
    fr_notes_print(fr_prediction_assumptions(results), out);
}
