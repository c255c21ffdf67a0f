/* What a study dropped, changed or assumed. */
#include <string.h>

#include "queue/results/parts.h"

/* A few jobs run far past their limit in any log, when a node hangs. */
#define SUSPICIOUS_OVERRUN_SHARE 0.05
/* A shorter log is a burst of jobs, which may well need more than the machine. */
#define SHORTEST_STEADY_LOG_S 86400

static fr_label jobs(size_t count)
{
    return fr_show_many(count, "job");
}

static void note_drops(fr_sentences notes, const fr_batch_log *log)
{
    FR_AUTO char *reasons = NULL;
    for (size_t reason = 0; reason < FR_DROP_REASONS; reason++)
        if (log->dropped[reason])
            fr_append(&reasons, ", ", "%s %s", fr_show_count(log->dropped[reason]).text,
                      fr_drop_names[reason].words);
    if (reasons)
        fr_sentence(notes, "Dropped %s: %s.", jobs(fr_batch_log_dropped(log)).text, reasons);
}

static void note_log(fr_sentences notes, const fr_batch_log *log, const char *name)
{
    FR_EACH (made, log->assumptions)
        fr_sentence(notes, "%s:%zu: %s", name, made->line, made->text);
    if (log->steps)
        fr_sentence(notes, "Passed over %s.", fr_show_many(log->steps, "job step").text);
    if (log->name_lines)
        fr_sentence(notes, "Took %s for the rest of a name in the last column.",
                    fr_show_many(log->name_lines, "line").text);
    if (log->overran)
        fr_sentence(notes, "Cut off %s that ran past the time requested.", jobs(log->overran).text);
    /* Slurm's database, and tables made from it, have the limit in minutes and no unit. */
    if ((double)log->far_overran > SUSPICIOUS_OVERRUN_SHARE * (double)log->jobs.count &&
        strcmp(log->format, "swf") != 0)
        fr_sentence(notes,
                    "%s of those ran %d times as long or more, so the requests may not be seconds. "
                    "If they are minutes, these results are wrong: add --columns "
                    "request=HEADING:min.",
                    fr_show_count(log->far_overran).text, FR_FAR_OVERRUN);
    if (log->without_request)
        fr_sentence(notes, "%s had no time limit, so the run time stands in for it.",
                    jobs(log->without_request).text);
    if (log->unfinished)
        fr_sentence(notes, "Took the time so far for %s that had not ended.",
                    jobs(log->unfinished).text);
}

static void note_machine(fr_sentences notes, const fr_queue_study *study)
{
    const fr_queue_question *asked = &study->asked;
    const fr_batch_log *log = asked->log;
    uint64_t cores = (uint64_t)asked->cluster->nodes * asked->cores_per_node;
    if (log->stated_cores && log->stated_cores != cores)
        fr_sentence(notes,
                    "The log's machine has %s processors and this one %s; check its size and "
                    "--cores-per-node.",
                    fr_show_count(log->stated_cores).text, fr_show_count(cores).text);
    if (!log->counts_cores && asked->cores_per_node > 1)
        fr_sentence(notes, "The log counts nodes, so --cores-per-node has no effect.");
    if (study->rounded_up)
        fr_sentence(
            notes,
            "Rounded %s up to a partition's size, which holds %s node-hours beyond the "
            "need.",
            jobs(study->rounded_up).text,
            fr_show_count((uint64_t)(study->scenarios->rounding_node_ms / FR_HOUR_MS)).text);
    if (asked->cluster->shared_nodes)
        fr_sentence(notes, "Nodes under several leaves count for the first of them, in %s.",
                    fr_show_many(asked->cluster->shared_nodes, "case").text);
    if (study->load > 1 && fr_batch_log_span_s(log) >= SHORTEST_STEADY_LOG_S)
        fr_sentence(notes,
                    "The jobs need %s of the machine, so the queue keeps growing, and waits depend "
                    "on the log's length.%s",
                    fr_show_share(study->load, 1).text,
                    log->counts_cores ? ""
                                      : " If jobs share nodes, count cores instead, as with "
                                        "--columns cores=NCPUS.");
    /* A repeated note is kept once. */
    for (size_t s = 0; s < study->scenario_count; s++)
        if (study->scenarios[s].schedule.lacked_reservations)
            fr_sentence(notes,
                        "At times over %s waited, and the later ones had no reservation yet; "
                        "--reservations raises that.",
                        jobs(asked->rules.most_reservations).text);
    if (asked->cluster->layout && !study->can_relax)
        fr_sentence(notes, "No job has a size that can be relaxed on this machine, so all "
                           "placements are the same.");
}

static void note_relaxing(fr_sentences notes, const fr_queue_study *study)
{
    const fr_slowdowns *slowdowns = study->asked.slowdowns;
    const fr_slowdown_use *use = &study->asked.slowdown_use;
    fr_sentence(notes, "%s can be relaxed. %s runs %s longer%s.%s", jobs(study->can_relax).text,
                study->marked ? "Unless it is marked, such a job then" : "Such a job then",
                fr_show_share(study->mean_slowdown, 1).text,
                slowdowns->rows.count ? " on average" : "",
                strcmp(use->others_take, "usual") == 0 && use->others
                    ? " That is an assumption; --slowdown sets it."
                    : "");
    if (slowdowns->rows.count && use->others && strcmp(use->others_take, "star") != 0)
        fr_sentence(notes, "--slowdown names the application of %s. The other %s take %s.",
                    jobs(use->listed).text, fr_show_count(use->others).text,
                    slowdowns->has_figure ? "its one figure"
                                          : "the mean of its applications at their size");
    if (!study->insensitive)
        fr_sentence(notes, "None of them is insensitive, so relaxing only such jobs is strict "
                           "placement; --insensitive marks some.");
    else if (study->insensitive == study->can_relax)
        fr_sentence(
            notes, "All of them are insensitive, so relaxing only such jobs is relaxed placement.");
    else
        fr_sentence(notes, "%s of them are insensitive: marked so, or at most %.0f%% slower.",
                    fr_show_count(study->insensitive).text, 100 * FR_INSENSITIVE_SLOWDOWN);
    for (size_t s = 0; s < study->scenario_count; s++)
        if (study->scenarios[s].placement == FR_PLACE_WAIT_THEN_RELAX)
            fr_sentence(notes, "Under wait-then-relax, a job insists on its place for %s.",
                        fr_show_wait((double)study->asked.rules.patience_ms / 1e3).text);
}

void fr_queue_say_notes(fr_sentences notes, const fr_queue_study *study)
{
    const fr_queue_question *asked = &study->asked;
    note_drops(notes, asked->log);
    note_log(notes, asked->log, asked->log_name);
    note_machine(notes, study);
    if (fr_queue_study_relaxes(study))
        note_relaxing(notes, study);
    FR_EACH (assumption, asked->slowdowns->assumptions)
        fr_sentence(notes, "%s", *assumption);
    const fr_slowdown_row *unmatched = asked->slowdown_use.unmatched;
    if (unmatched)
        fr_sentence(notes,
                    "%s: no job's application is `%.60s`; check the name, or write * for all "
                    "others.",
                    unmatched->origin, unmatched->application);
}
