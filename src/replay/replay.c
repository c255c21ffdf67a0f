#include "replay/replay.h"

#include "base/system/workers.h"
#include "replay/simulation.h"

/* The edits to bursts are summed for one slab of the events at a time. */
enum { SLABS = 8 };
/* A long trace has only so many replays at once, for the memory that each takes. */
enum { MOST_LARGE_REPLAYS = 2, SMALL_REPLAYS_BYTES = 32 << 20 };

/* Sums the edits of one kind to the events from `first` up to `end` into `sums_ns`. */
static void add_edits(const fr_replay *replay, fr_edit_kind kind, size_t first, size_t end,
                      int64_t *sums_ns)
{
    for (const fr_edits *fix = replay->fixes; fix < replay->fixes + replay->fix_count; fix++) {
        for (size_t i = 0; i < fr_edit_count(fix); i++) {
            fr_edit edit = fr_edit_at(fix, i);
            if (edit.kind == kind && edit.index >= first && edit.index < end)
                sums_ns[edit.index - first] += edit.value;
        }
    }
}

static int64_t own_ns(const fr_trace *trace, const fr_replay *replay, uint32_t event)
{
    uint8_t class = fr_pool_of(trace, event)->class;
    return !replay->is_ideal || class == FR_CLASS_INIT || fr_is_file_class(class) ||
                   fr_is_within_rank(trace, class)
               ? fr_own_ns(trace, event)
               : 0;
}

/* A step is stored as its complement. */
static fr_future without_recording(const fr_trace *trace, const fr_replay *replay, uint32_t event,
                                   fr_future step)
{
    int64_t calls = fr_is_file_class(fr_pool_of(trace, event - 1)->class) ? FR_FILE_CALL_COST : 1;
    return ~fr_max(~step - calls * replay->call_cost_ns, 0);
}

static int64_t *make_steps(const fr_trace *trace, const fr_replay *replay)
{
    size_t count = fr_event_count(trace), slab = replay->fix_count ? count / SLABS + 1 : 1024;
    int64_t *steps_ns = FR_NEW(int64_t, count + 1), *bursts_ns = FR_NEW(int64_t, slab);
    steps_ns[0] = FR_UNKNOWN;
    add_edits(replay, FR_EDIT_OWN, 0, count, steps_ns + 1);
    for (size_t first = 1; first < count; first += slab) {
        size_t end = first + slab < count ? first + slab : count;
        memset(bursts_ns, 0, slab * sizeof *bursts_ns);
        add_edits(replay, FR_EDIT_BURST, first, end, bursts_ns);
        for (uint32_t event = (uint32_t)first; event < end; event++)
            steps_ns[event] =
                fr_step_to(trace, event, own_ns(trace, replay, event - 1) + steps_ns[event],
                           fr_burst_ns(trace, event) + bursts_ns[event - first]);
    }
    for (uint32_t event = 1; event < count && replay->call_cost_ns; event++)
        steps_ns[event] = without_recording(trace, replay, event, steps_ns[event]);
    free(bursts_ns);
    return steps_ns;
}

/* NULL if none is changed. */
static uint32_t *make_sources(const fr_trace *trace, const fr_replay *replay)
{
    uint32_t *sources = NULL;
    for (const fr_edits *fix = replay->fixes; fix < replay->fixes + replay->fix_count; fix++) {
        for (size_t i = 0; i < fr_edit_count(fix); i++) {
            fr_edit edit = fr_edit_at(fix, i);
            if (edit.kind != FR_EDIT_SOURCE)
                continue;
            sources = sources ? sources : fr_recorded_sources(trace);
            sources[edit.index] = (uint32_t)edit.value;
        }
    }
    return sources;
}

fr_replay_result fr_replay_run(const fr_trace *trace, const fr_replay *replay)
{
    FR_AUTO int64_t *times_ns = make_steps(trace, replay);
    FR_AUTO uint32_t *sources = make_sources(trace, replay);
    fr_course course = fr_simulate_steps(trace, sources, times_ns);
    fr_replay_result result = {course.runtime_ns, course.extrapolated_ns, 0};
    for (size_t i = 0; i < fr_process_count(trace); i++)
        result.finalize_ns =
            fr_max(result.finalize_ns, times_ns[fr_main_location(trace, i)->finalize_event]);
    return result;
}

typedef struct {
    const fr_trace *trace;
    const fr_replay *replays;
    fr_replay_result *results;
    size_t count;
} batch;

static void replay_one(void *context, size_t i)
{
    const batch *all = context;
    fr_source_show(fr_trace_source(all->trace), "replaying", (double)i / (double)all->count);
    all->results[i] = fr_replay_run(all->trace, &all->replays[i]);
}

void fr_replay_here(const fr_trace *trace, const fr_replay *replays, size_t count,
                    fr_replay_result *results)
{
    int64_t fitting =
        SMALL_REPLAYS_BYTES / (int64_t)((fr_event_count(trace) + 1) * sizeof(int64_t));
    fr_share_work(count, (size_t)fr_max(fitting, MOST_LARGE_REPLAYS), replay_one,
                  &(batch){trace, replays, results, count});
}
