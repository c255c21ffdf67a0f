#include <math.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "explain/report/results.h"
#include "present/json.h"

static void note_sampling(const fr_source *source, fr_notes *notes)
{
    size_t counts[FR_SAMPLER_AUTO] = {0};
    for (size_t i = 0; i < source->processes.count; i++)
        counts[source->processes.at[i].sampler]++;
    if (counts[FR_SAMPLER_OFF])
        FR_PUSH(*notes, fr_format("Functions were not measured on %s: sampling was off.",
                                  fr_show_many(counts[FR_SAMPLER_OFF], "rank").text));
    if (counts[FR_SAMPLER_TIMER])
        FR_PUSH(*notes,
                fr_format(
                    "On %s, samples came from CPU-time timers, which are coarser: perf events were "
                    "refused (see `forerun doctor`) or not wanted, or ranks outnumbered the CPUs.",
                    fr_show_many(counts[FR_SAMPLER_TIMER], "rank").text));
}

fr_notes fr_notes_for(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_notes notes = {0};
    for (size_t i = 0; i < source->notes.count; i++)
        FR_PUSH(notes, fr_copy_text(fr_name(source, source->notes.at[i])));
    if (source->command_ns && source->exit_status)
        FR_PUSH(notes, fr_format("The command exited with status %u.", source->exit_status));
    if (!source->mpi && source->step_count <= 1 && !fr_trace_window(trace).end_ns &&
        source->command_ns > fr_runtime_ns(trace) + fr_runtime_ns(trace) / 4 + 200 * FR_MS)
        FR_PUSH(notes, fr_format("The command ran for %s. The rest went to shells, or to programs "
                                 "that cannot be recorded, such as static ones.",
                                 fr_show_time((double)source->command_ns).text));
    if (fr_trace_sums(trace).lost_events)
        FR_PUSH(notes, fr_format("%s lost: the collector fell behind, or a signal handler made a "
                                 "call while another was being recorded.",
                                 fr_show_many(fr_trace_sums(trace).lost_events, "event").text));
    if (fr_trace_sums(trace).lost_samples > fr_trace_sums(trace).samples / 100)
        FR_PUSH(notes, fr_format("%s lost, so the shares of functions are less exact.",
                                 fr_show_many(fr_trace_sums(trace).lost_samples, "sample").text));
    if (fr_trace_sums(trace).unmatched)
        FR_PUSH(
            notes,
            fr_format(
                "%s unmatched: only one end was recorded, so waiting for it counts as transfer.",
                fr_show_many(fr_trace_sums(trace).unmatched, "message").text));
    if (fr_trace_window(trace).end_ns)
        FR_PUSH(notes, fr_format("This covers only the %s from %s after the start.",
                                 fr_show_time((double)fr_runtime_ns(trace)).text,
                                 fr_show_time((double)fr_trace_window(trace).begin_ns).text));
    if (fr_is_thinned(trace))
        FR_PUSH(
            notes,
            fr_format("To keep within its budget, the trace has windows that cover %s of the time. "
                      "%s scaled up from them; amounts in the advice are those of the windows.",
                      fr_show_share((double)fr_traced_ns(trace), (double)fr_runtime_ns(trace)).text,
                      source->has_totals ? "The profile and the messages are exact. Savings (~), "
                                           "waiting and the critical path are"
                                         : "Savings (~) are"));
    if (!source->has.host_clocks)
        return notes;
    if (!isfinite(fr_clock_error_ns(trace)))
        FR_PUSH(notes, fr_copy_text("Some hosts did not exchange messages both ways, so their "
                                    "times agree only as well as their wall clocks."));
    note_sampling(source, &notes);
    return notes;
}

void fr_notes_print(fr_notes notes, FILE *out)
{
    for (size_t i = 0; i < notes.count; i++) {
        fputs(i ? "  Note: " : "\n  Note: ", out);
        fr_text_wrap(out, 8, notes.at[i]);
        free(notes.at[i]);
    }
    free(notes.at);
}

json_t *fr_notes_json(fr_notes notes)
{
    json_t *array = json_array();
    for (size_t i = 0; i < notes.count; i++)
        json_array_append_new(array, fr_json_text(notes.at[i]));
    free(notes.at);
    return array;
}
