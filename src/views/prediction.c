#include "views/prediction.h"

#include "analysis/threads.h"
#include "base/text.h"
#include "base/units.h"
#include "views/json.h"
#include "views/report.h"

static fr_notes find_assumptions(const fr_prediction *prediction)
{
    const fr_trace *trace = prediction->trace;
    fr_notes notes = fr_notes_for(trace);
    size_t wildcards = 0;
    for (size_t i = 0; i < trace->messages.count; i++)
        wildcards += (trace->messages.at[i].flags & FR_WILDCARD) != 0;
    if (!fr_trace_is_complete(trace))
        FR_PUSH(notes,
                fr_copy_text("The run is incomplete, and only what was recorded is replayed."));
    if (wildcards)
        FR_PUSH(notes,
                fr_format("%s from any source keep the senders that they had in the recording. A "
                          "job that hands out work as ranks come free would adapt.",
                          fr_show_many(wildcards, "receive").text));
    if (!trace->source->mpi && trace->source->processes.count > 1)
        FR_PUSH(notes,
                fr_copy_text("A process that sleeps while others work is taken to wait for them."));
    if (fr_has_threads(trace))
        FR_PUSH(notes,
                fr_copy_text("Threads keep the loop iterations, tasks and order of locks that "
                             "they had in the recording. A dynamic schedule would adapt."));
    else if (!trace->source->has_files && trace->locations.count > trace->main_locations.count)
        FR_PUSH(notes,
                fr_copy_text("Threads of one rank are replayed as independent of each other."));
    FR_PUSH(notes,
            fr_copy_text("All other work and each transfer take as long as they did. A sampled "
                         "function stands for its own code, without the functions that it calls."));
    return notes;
}

void fr_view_prediction(const fr_prediction *prediction, FILE *out)
{
    const fr_source *source = prediction->trace->source;
    double baseline_ns = (double)prediction->baseline_ns,
           saving_ns = baseline_ns - (double)prediction->predicted_ns;
    fprintf(out, "%s    %s\n\n  recorded   %s\n  predicted  %s    %s %s (%s)\n",
            fr_name(source, source->command),
            fr_show_many(source->rank_count, fr_member_noun(source)).text,
            fr_show_time((double)prediction->trace->runtime_ns).text,
            fr_show_time((double)prediction->predicted_ns).text, saving_ns < 0 ? "costs" : "saves",
            fr_show_time(__builtin_fabs(saving_ns)).text,
            fr_show_share(__builtin_fabs(saving_ns), baseline_ns).text);
    for (size_t i = 0; i < prediction->speedup_count; i++) {
        const fr_speedup *speedup = &prediction->speedups[i];
        fprintf(out, "%s  with ", i ? "" : "\n");
        for (size_t k = 0; k < speedup->matches.count; k++)
            fprintf(out, "%s%s", k ? ", " : "", fr_name(source, speedup->matches.at[k]));
        fprintf(out, " %g times as fast; it took a rank %s on average\n", speedup->factor,
                fr_show_time(speedup->affected_ns / (double)source->processes.count).text);
    }
    fr_notes_print(find_assumptions(prediction), out);
}

void fr_view_prediction_json(const fr_prediction *prediction, FILE *out)
{
    json_t *result = fr_json_result();
    fr_json_set(result, "complete", json_boolean(fr_trace_is_complete(prediction->trace)));
    fr_json_set(result, "recorded_s", fr_json_seconds((double)prediction->trace->runtime_ns));
    fr_json_set(result, "baseline_s", fr_json_seconds((double)prediction->baseline_ns));
    fr_json_set(result, "predicted_s", fr_json_seconds((double)prediction->predicted_ns));
    json_t *speedups = fr_json_add_array(result, "speedups");
    for (const fr_speedup *speedup = prediction->speedups;
         speedup < prediction->speedups + prediction->speedup_count; speedup++) {
        json_t *row = fr_json_add_row(speedups), *names = fr_json_add_array(row, "regions");
        for (size_t k = 0; k < speedup->matches.count; k++)
            json_array_append_new(names,
                                  fr_json_name(prediction->trace->source, speedup->matches.at[k]));
        fr_json_set(row, "factor", json_real(speedup->factor));
        fr_json_set(row, "affected_s", fr_json_seconds(speedup->affected_ns));
    }
    fr_json_set(result, "assumptions", fr_notes_json(find_assumptions(prediction)));
    fr_json_finish(result, out);
}
