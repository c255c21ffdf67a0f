/* The verdict on a report's first screen: the findings. */
#include "base/text/text.h"
#include "explain/report/results.h"

/* The line of the busiest functions has so many, of this share or more. */
enum { BUSIEST = 3 };
#define LEAST_BUSY_SHARE 0.01

/* Savings that were scaled up from the windows of a thinned run are marked. */
static const char *about(const fr_whole_job *job)
{
    FR_EACH (finding, job->findings)
        if (finding->is_extrapolated)
            return "~";
    return "";
}

void fr_add_headline(fr_fields out, const fr_report *report)
{
    static const char *const counts[] = {"One fix", "Two fixes", "Three fixes", "Four fixes",
                                         "Several fixes"};
    const fr_whole_job *job = report->job;
    fr_sentences headline = fr_add_sentences(out, NULL, FR_TONE_HEADLINE);
    size_t count = job->findings.count;
    double runtime_ns = (double)job->runtime_ns, saving_ns = job->combined_saving_ns;
    if (!fr_trace_has(report->trace).event_times) {
        fr_sentence(headline, "Where the time went");
        fr_sentence(headline,
                    "A profile has sums alone, so this page has no timeline and no findings.");
    } else if (count) {
        fr_sentence(headline, "%s would save up to %s%s of this run",
                    counts[fr_min((int64_t)count, FR_COUNT(counts)) - 1], about(job),
                    fr_show_share(saving_ns, runtime_ns).text);
        fr_sentence(headline, "Without %s, its %s become %s%s.",
                    count > 1 ? "those faults" : "that fault", fr_show_time(runtime_ns).text,
                    about(job), fr_show_time(runtime_ns - saving_ns).text);
    } else if (!report->complete) {
        fr_sentence(headline, "This run is incomplete");
    } else if (fr_job_is_healthy(job)) {
        fr_sentence(headline, "This job is healthy");
    } else {
        fr_sentence(headline, "This job loses %s of its core time, and no fix is known",
                    fr_show_share(runtime_ns - job->useful_ns, runtime_ns).text);
    }
}

char *fr_job_finding_advice(const fr_whole_job *job, const fr_job_finding *finding)
{
    const char *program = fr_text_basename(job->steps.at[finding->step - 1].program);
    char *text = fr_wording_text(&finding->wording);
    if (!fr_has_several_steps(job) ||
        strstr(finding->wording.symptom, fr_label_of("%s ", program).text))
        return text;
    char *whole = fr_format("In %s: %s", program, text);
    free(text);
    return whole;
}

/* Ends that read the same are no range. */
static fr_value share_saved(const fr_whole_job *job, const fr_job_finding *finding)
{
    double runtime_ns = (double)job->runtime_ns;
    fr_label low = fr_show_share(finding->low_ns, runtime_ns),
             high = fr_show_share(finding->high_ns, runtime_ns);
    fr_value share = fr_part_of(finding->saving_ns, runtime_ns);
    return strcmp(low.text, high.text) == 0
               ? share
               : fr_shown_as(share, "%.*s-%s", (int)strcspn(low.text, "%"), low.text, high.text);
}

static void add_finding(fr_fields row, const fr_report *report, const fr_job_finding *finding)
{
    const fr_whole_job *job = report->job;
    const fr_source *source = fr_trace_source(report->trace);
    double ns = finding->saving_ns, hours = fr_node_hours(report, (int64_t)ns);
    bool is_range = finding->high_ns > finding->low_ns;
    fr_set(row, "kind", NULL, fr_string(finding->kind));
    fr_set(row, "step", NULL, fr_id(finding->step));
    fr_set_place(row, NULL, job->places, finding->place);
    fr_set(row, "path", NULL, fr_string(finding->path));
    fr_set(row, "ranks", NULL, fr_ranks(&finding->ranks));
    fr_set(row, "saving_s", "saves",
           fr_shown_as(fr_time(ns), "%s%s", finding->is_extrapolated ? "~" : "",
                       fr_show_time(ns).text));
    fr_set(row, NULL, "", share_saved(job, finding));
    fr_set(row, "saving_low_s", NULL, fr_if(is_range, fr_time(finding->low_ns)));
    fr_set(row, "saving_high_s", NULL, fr_if(is_range, fr_time(finding->high_ns)));
    fr_set(row, "saving_node_hours", NULL, fr_real(hours, NULL));
    fr_set(row, "extrapolated", NULL, fr_flag(finding->is_extrapolated));
    const char *advice = fr_keep(row, fr_job_finding_advice(job, finding));
    fr_set(row, "advice", NULL, fr_string(advice));
    fr_set_wording(row, &finding->wording);
    fr_set(row, NULL, "what holds the job back",
           source->batch_job || source->hosts.count > 1
               ? fr_owned(fr_format("%s Worth %.3g node-hours.", advice, hours))
               : fr_string(advice));
}

void fr_add_findings(fr_fields out, const fr_report *report)
{
    const fr_whole_job *job = report->job;
    fr_rows rows = fr_add_table(out, "findings");
    rows.limit = SIZE_MAX;
    rows.wraps = true;
    FR_EACH (finding, job->findings)
        add_finding(fr_add_row(&rows), report, finding);
    fr_set(out, "combined_saving_s", NULL, fr_timed(report->trace, job->combined_saving_ns));
    if (job->findings.count > 1)
        fr_add_line(out, NULL, "All of these together save %s%s, or %s. Savings do not add up.",
                    about(job), fr_show_time(job->combined_saving_ns).text,
                    fr_show_share(job->combined_saving_ns, (double)job->runtime_ns).text);
}

void fr_add_busiest_line(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    double total_ns = fr_split_total(&report->account.total);
    const char *text = "";
    size_t shown = 0;
    /* The native functions below Python's mean little to its users. */
    if (fr_add_phases_line(out, report) && report->code.job.python_ns > 0)
        return;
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
