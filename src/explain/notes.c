#include <math.h>

#include "explain/fields.h"

/* Fewer lost samples move no function's share by a point. */
#define NOTABLE_LOST_SAMPLES 0.01

static void note_sampling(fr_sentences notes, const fr_source *source)
{
    size_t counts[FR_SAMPLER_AUTO] = {0};
    FR_EACH (process, source->processes)
        counts[process->sampler]++;
    if (counts[FR_SAMPLER_OFF])
        fr_sentence(notes, "Functions were not measured on %s: sampling was off.",
                    fr_show_many(counts[FR_SAMPLER_OFF], "rank").text);
    /* Python has no other way. */
    if (counts[FR_SAMPLER_TIMER] && !source->has_python)
        fr_sentence(
            notes,
            "On %s, samples came from CPU-time timers, which are coarser: perf events were "
            "refused (see `forerun doctor`) or not wanted, or threads outnumbered the CPUs.",
            fr_show_many(counts[FR_SAMPLER_TIMER], "rank").text);
}

static void note_losses(fr_sentences notes, fr_sums sums)
{
    if (sums.lost_events)
        fr_sentence(notes,
                    "%s lost: the collector fell behind, or a signal handler made a call while "
                    "another was being recorded.",
                    fr_show_many(sums.lost_events, "event").text);
    if ((double)sums.lost_samples > NOTABLE_LOST_SAMPLES * (double)sums.samples)
        fr_sentence(notes, "%s lost, so the shares of functions are less exact.",
                    fr_show_many(sums.lost_samples, "sample").text);
    if (sums.unmatched)
        fr_sentence(
            notes, "%s unmatched: only one end was recorded, so waiting for it counts as transfer.",
            fr_show_many(sums.unmatched, "message").text);
}

void fr_note_trace(fr_sentences notes, const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_window window = fr_trace_window(trace);
    double runtime_ns = (double)fr_runtime_ns(trace);
    FR_EACH (note, source->notes)
        fr_sentence(notes, "%s", fr_name(source, *note));
    if (source->command_ns && source->exit_status)
        fr_sentence(notes, "The command exited with status %u.", source->exit_status);
    note_losses(notes, fr_trace_sums(trace));
    if (window.end_ns)
        fr_sentence(notes, "This covers only the %s from %s after the start%s.",
                    fr_show_time(runtime_ns).text, fr_show_time((double)window.begin_ns).text,
                    source->mpi && source->outline.steps.count > 1
                        ? fr_label_of(" of step %u", source->step).text
                        : "");
    if (fr_is_thinned(trace))
        fr_sentence(notes,
                    "To keep within its budget, the trace has windows that cover %s of the time. "
                    "%s scaled up from them; amounts in the advice are those of the windows.",
                    fr_show_share((double)fr_traced_ns(trace), runtime_ns).text,
                    fr_has_totals(trace) ? "The profile and the messages are exact. Savings (~), "
                                           "waiting and the critical path are"
                                         : "Savings (~) are");
    if (source->has.host_clocks && !isfinite(fr_clock_error_ns(trace)))
        fr_sentence(notes, "Some hosts did not exchange messages both ways, so their times agree "
                           "only as well as their wall clocks.");
    if (source->has.host_clocks)
        note_sampling(notes, source);
}

void fr_note_step(fr_sentences notes, const fr_source *source)
{
    if (source->mpi && source->step_count > 1)
        fr_sentence(
            notes, "The run holds %u MPI jobs. This is number %u, %s; choose another with --step.",
            source->step_count, source->step, fr_name(source, source->processes.at->program));
}
