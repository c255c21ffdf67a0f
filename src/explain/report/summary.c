/* The verdict on a report's first screen: the split of the time, and the findings. */
#include "explain/report/results.h"

#include "explain/findings/words.h"

/* The line of the busiest functions has so many, of this share or more. */
enum { BUSIEST = 3 };
#define LEAST_BUSY_SHARE 0.01
/* A smaller share would read as 0.0%. */
#define LEAST_SHOWN_SHARE 0.0005

/* Savings that were scaled up from the windows of a thinned run are marked. */
static const char *about(const fr_report *report)
{
    return fr_is_thinned(report->trace) ? "~" : "";
}

void fr_add_headline(fr_fields out, const fr_report *report)
{
    static const char *const counts[] = {"One fix", "Two fixes", "Three fixes", "Four fixes",
                                         "Several fixes"};
    fr_sentences headline = fr_add_sentences(out, NULL, FR_TONE_HEADLINE);
    size_t count = report->findings.list.count;
    double runtime_ns = (double)fr_runtime_ns(report->trace),
           saving_ns = (double)report->findings.combined_saving_ns;
    if (!fr_trace_has(report->trace).event_times) {
        fr_sentence(headline, "Where the time went");
        fr_sentence(headline,
                    "A profile has sums alone, so this page has no timeline and no findings.");
    } else if (count) {
        fr_sentence(headline, "%s would save up to %s%s of this run",
                    counts[fr_min((int64_t)count, FR_COUNT(counts)) - 1], about(report),
                    fr_show_share(saving_ns, runtime_ns).text);
        fr_sentence(headline, "Replayed without %s, its %s become %s%s.",
                    count > 1 ? "those faults" : "that fault", fr_show_time(runtime_ns).text,
                    about(report), fr_show_time(runtime_ns - saving_ns).text);
    } else {
        fr_sentence(headline, report->complete ? "No fault stands out" : "This run is incomplete");
    }
}

void fr_add_split(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_split *split = &report->account.total;
    const fr_efficiency *efficiency = &report->efficiency;
    bool has_mpi = fr_trace_source(trace)->mpi, has_times = fr_trace_has(trace).event_times;
    for (fr_activity i = 0; i < FR_THREAD_ACTIVITIES; i++) {
        bool is_usual = i == FR_COMPUTING || (has_mpi && i == FR_TRANSFERRING) ||
                        (has_mpi && has_times && i == FR_WAITING);
        if (is_usual || split->ns[i] > LEAST_SHOWN_SHARE * fr_split_total(split))
            fr_set(out, NULL, fr_activity_name(trace, i),
                   fr_coloured(fr_share_of_all(report, split->ns[i]), fr_activity_words[i].colour));
    }
    fr_fields tiles = fr_shown_if(out, fr_is_for_page(out));
    fr_set(tiles, NULL, "runtime", fr_time((double)fr_runtime_ns(trace)));
    bool is_hybrid = efficiency->hybrid.measured;
    if (has_mpi && !efficiency->measured)
        fr_set(out, NULL, "parallel efficiency", fr_string("not measured"));
    if (!is_hybrid && !(has_mpi && efficiency->measured))
        return;
    fr_set(out, NULL, "parallel efficiency",
           fr_ratio(is_hybrid ? efficiency->hybrid.parallel : efficiency->parallel));
    fr_set(tiles, NULL, "load balance",
           fr_ratio(is_hybrid ? efficiency->hybrid.load_balance : efficiency->load_balance));
    fr_set(tiles, NULL, "communication",
           fr_ratio(is_hybrid ? efficiency->hybrid.communication : efficiency->communication));
}

void fr_add_findings(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    const fr_findings *findings = &report->findings;
    double runtime_ns = (double)fr_runtime_ns(trace), all_ns = (double)findings->combined_saving_ns;
    fr_rows rows = fr_add_table(out, "findings");
    rows.limit = SIZE_MAX;
    rows.wraps = true;
    FR_EACH (finding, findings->list) {
        fr_fields row = fr_add_row(&rows);
        double ns = (double)finding->saving_ns, hours = fr_node_hours(report, finding->saving_ns);
        fr_set(row, "kind", NULL, fr_string(finding->kind));
        fr_set_place(row, NULL, source, finding->place);
        fr_set(row, "path", NULL, fr_string(finding->path));
        fr_set(row, "ranks", NULL, fr_ranks(&finding->ranks));
        fr_set(row, "saving_s", "saves",
               fr_shown_as(fr_time(ns), "%s%s", about(report), fr_show_time(ns).text));
        fr_set(row, NULL, "", fr_part_of(ns, runtime_ns));
        fr_set(row, "saving_node_hours", NULL, fr_real(hours, NULL));
        fr_set(row, "extrapolated", NULL, fr_flag(fr_is_thinned(trace)));
        const char *advice = fr_keep(out, fr_finding_advice(trace, finding));
        fr_set(row, "advice", NULL, fr_string(advice));
        fr_set_evidence(row, trace, finding);
        fr_set(row, NULL, "what holds the job back",
               source->batch_job || source->hosts.count > 1
                   ? fr_owned(fr_format("%s Worth %.3g node-hours.", advice, hours))
                   : fr_string(advice));
    }
    fr_set(out, "combined_saving_s", NULL, fr_timed(trace, all_ns));
    if (findings->list.count > 1)
        fr_add_line(out, NULL, "All of these together save %s%s, or %s. Savings do not add up.",
                    about(report), fr_show_time(all_ns).text,
                    fr_show_share(all_ns, runtime_ns).text);
    if (!findings->list.count && !report->ending.blocked.count && source->has.event_times)
        fr_add_line(out, NULL, "No fault was found whose fix would save 2%% of the run or more.");
}

void fr_add_busiest_line(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    double total_ns = fr_split_total(&report->account.total);
    const char *text = "";
    size_t shown = 0;
    FR_EACH (row, report->profile.regions) {
        if (row->kind == FR_REGION_NAMED || row->kind == FR_REGION_DEVICE_WORK ||
            row->inclusive_ns < LEAST_BUSY_SHARE * total_ns || shown++ >= BUSIEST)
            continue;
        bool is_called = row->kind == FR_REGION_SAMPLED && row->main_caller != FR_NONE;
        text = fr_keep(
            out,
            fr_format("%s%s%s%s%s%s %s", text, *text ? ", " : "", fr_name(source, row->name),
                      is_called ? " (mostly for " : "",
                      is_called ? fr_name(source, fr_place_at(source, row->main_caller)->function)
                                : "",
                      is_called ? ")" : "", fr_show_share(row->inclusive_ns, total_ns).text));
    }
    if (shown)
        fr_add_line(out, "Most time:", "%s", text);
}
