/* What a study dropped, changed or assumed. */
#include <string.h>

#include "queue/results/words.h"

static fr_label jobs(size_t count)
{
    return fr_show_many(count, "job");
}

static void note_log(const fr_batch_log *log, fr_queue_notes *notes)
{
    char *reasons = NULL;
    for (size_t reason = 0; reason < FR_DROP_REASONS; reason++) {
        if (!log->dropped[reason])
            continue;
        char *longer =
            fr_format("%s%s%s %s", reasons ? reasons : "", reasons ? ", " : "",
                      fr_show_count(log->dropped[reason]).text, fr_drop_names[reason].words);
        free(reasons);
        reasons = longer;
    }
    if (reasons)
        FR_PUSH(*notes,
                fr_format("Dropped %s: %s.", jobs(fr_batch_log_dropped(log)).text, reasons));
    free(reasons);
    if (log->steps)
        FR_PUSH(*notes, fr_format("Passed over %s.", fr_show_many(log->steps, "job step").text));
    if (log->name_lines)
        FR_PUSH(*notes, fr_format("Took %s for the rest of a name in the last column.",
                                  fr_show_many(log->name_lines, "line").text));
    if (log->overran)
        FR_PUSH(*notes,
                fr_format("Cut off %s that ran past the time requested.", jobs(log->overran).text));
    /* Slurm's database, and tables made from it, have the limit in minutes and no unit. */
    if (log->far_overran > log->jobs.count / 20 && strcmp(log->format, "swf") != 0)
        FR_PUSH(*notes,
                fr_format("%s of those ran %d times as long or more, so the requests may not "
                          "be seconds. If they are minutes, these results are wrong: add "
                          "--columns request=HEADING:min.",
                          fr_show_count(log->far_overran).text, FR_FAR_OVERRUN));
    if (log->without_request)
        FR_PUSH(*notes, fr_format("%s had no time limit, so the run time stands in for it.",
                                  jobs(log->without_request).text));
    if (log->unfinished)
        FR_PUSH(*notes, fr_format("Took the time so far for %s that had not ended.",
                                  jobs(log->unfinished).text));
}

static void note_machine(const fr_queue_study *study, fr_queue_notes *notes)
{
    const fr_queue_question *asked = &study->asked;
    uint64_t cores = (uint64_t)asked->cluster->nodes * asked->cores_per_node;
    if (asked->log->stated_cores && asked->log->stated_cores != cores)
        FR_PUSH(*notes,
                fr_format("The log's machine has %s processors and this one %s; check its size and "
                          "--cores-per-node.",
                          fr_show_count(asked->log->stated_cores).text, fr_show_count(cores).text));
    if (!asked->log->counts_cores && asked->cores_per_node > 1)
        FR_PUSH(*notes, fr_copy_text("The log counts nodes, so --cores-per-node has no effect."));
    if (study->rounded_up)
        FR_PUSH(*notes,
                fr_format(
                    "Rounded %s up to a partition's size, which holds %s node-hours "
                    "beyond the need.",
                    jobs(study->rounded_up).text,
                    fr_show_count((uint64_t)(study->scenarios[0].rounding_node_ms / 3.6e6)).text));
    if (asked->cluster->shared_nodes)
        FR_PUSH(*notes, fr_format("Nodes under several leaves count for the first of them, in %s.",
                                  fr_show_many(asked->cluster->shared_nodes, "case").text));
    if (study->load > 1 &&
        FR_LAST(asked->log->jobs).submit_s - asked->log->jobs.at[0].submit_s >= 86400)
        FR_PUSH(
            *notes,
            fr_format(
                "The jobs need %s of the machine, so the queue keeps growing, and waits depend on "
                "the log's length.%s",
                fr_show_share(study->load, 1).text,
                asked->log->counts_cores
                    ? ""
                    : " If jobs share nodes, count cores instead, as with --columns cores=NCPUS."));
    bool lacked = false;
    for (size_t s = 0; s < study->scenario_count; s++)
        lacked |= study->scenarios[s].schedule.lacked_reservations;
    if (lacked)
        FR_PUSH(*notes, fr_format("At times over %s waited, and the later ones had no reservation "
                                  "yet; --reservations raises that.",
                                  jobs(asked->rules.most_reservations).text));
}

static void note_slowdowns(const fr_queue_study *study, fr_queue_notes *notes)
{
    const fr_slowdown_use *use = &study->asked.slowdown_use;
    FR_PUSH(*notes,
            fr_format("%s can be relaxed. %s runs %s longer%s.%s", jobs(study->can_relax).text,
                      study->marked ? "Unless it is marked, such a job then" : "Such a job then",
                      fr_show_share(study->mean_slowdown, 1).text,
                      study->asked.slowdowns->rows.count ? " on average" : "",
                      strcmp(use->others_take, "usual") == 0 && use->others
                          ? " That is an assumption; --slowdown sets it."
                          : ""));
    if (study->asked.slowdowns->rows.count && use->others && strcmp(use->others_take, "star") != 0)
        FR_PUSH(*notes, fr_format("--slowdown names the application of %s. The other %s take %s.",
                                  jobs(use->listed).text, fr_show_count(use->others).text,
                                  study->asked.slowdowns->has_figure
                                      ? "its one figure"
                                      : "the mean of its applications at their size"));
    if (!study->insensitive)
        FR_PUSH(*notes, fr_copy_text("None of them is insensitive, so relaxing only such jobs is "
                                     "strict placement; --insensitive marks some."));
    else if (study->insensitive == study->can_relax)
        FR_PUSH(
            *notes,
            fr_copy_text(
                "All of them are insensitive, so relaxing only such jobs is relaxed placement."));
    else
        FR_PUSH(*notes,
                fr_format("%s of them are insensitive: marked so, or at most %.0f%% slower.",
                          fr_show_count(study->insensitive).text, 100 * FR_INSENSITIVE_SLOWDOWN));
    bool waits = false;
    for (size_t s = 0; s < study->scenario_count; s++)
        waits |= study->scenarios[s].placement == FR_PLACE_WAIT_THEN_RELAX;
    if (waits)
        FR_PUSH(*notes, fr_format("Under wait-then-relax, a job insists on its place for %s.",
                                  fr_show_wait((double)study->asked.rules.patience_ms / 1e3).text));
}

fr_queue_notes fr_queue_list_notes(const fr_queue_study *study)
{
    fr_queue_notes notes = {0};
    note_log(study->asked.log, &notes);
    note_machine(study, &notes);
    if (study->asked.cluster->layout && !study->can_relax)
        FR_PUSH(notes, fr_copy_text("No job has a size that can be relaxed on this machine, so all "
                                    "placements are the same."));
    else if (study->can_relax && fr_queue_study_relaxes(study))
        note_slowdowns(study, &notes);
    return notes;
}
