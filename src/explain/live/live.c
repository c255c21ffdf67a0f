#include "explain/live/live.h"

#include <math.h>

#include "explain/ending.h"
#include "explain/resources/energy.h"
#include "explain/resources/files.h"
#include "explain/resources/traffic.h"
#include "trace/build/load.h"

#define SHOWN_NS (2000 * FR_MS)
#define STUCK_NS (1000 * FR_MS)

static int by_work(const void *a, const void *b, void *splits)
{
    const fr_split *x = (fr_split *)splits + *(const uint32_t *)a,
                   *y = (fr_split *)splits + *(const uint32_t *)b;
    return FR_ORDER(fr_split_total(y) - y->ns[FR_WAITING], fr_split_total(x) - x->ns[FR_WAITING]);
}

static int by_pending(const void *a, const void *b, void *locations)
{
    return FR_ORDER(((fr_location *)locations)[*(const uint32_t *)b].pending_ns,
                    ((fr_location *)locations)[*(const uint32_t *)a].pending_ns);
}

static void find_rates(fr_live *live)
{
    double seconds = (double)fr_max(fr_traced_ns(live->trace), 1) / 1e9;
    fr_traffic traffic = fr_traffic_count(live->trace);
    FR_SCOPED(fr_file_profile) files = fr_file_profile_make(&live->account);
    FR_SCOPED(fr_energy) energy = fr_energy_find(&live->account);
    live->messages = (double)traffic.count / seconds;
    live->message_bytes = (double)traffic.bytes / seconds;
    live->file_calls = (double)files.total.calls / seconds;
    live->read_bytes = (double)files.total.bytes[0] / seconds;
    live->written_bytes = (double)files.total.bytes[1] / seconds;
    live->watts =
        energy.measured ? energy.joules * 1e9 / (double)fr_max(fr_runtime_ns(live->trace), 1) : NAN;
    live->watts_cover = fr_energy_covers(&energy);
    free(traffic.pairs.at);
}

/* A small budget may keep less than the stretch that is shown. Shares are of what it kept. */
static void leave_out_holes(fr_split *split)
{
    if (fr_split_total(split) > split->ns[FR_UNRECORDED])
        split->ns[FR_UNRECORDED] = 0;
}

int fr_live_find(fr_source *source, int64_t length_ns, fr_live *live, fr_error *err)
{
    fr_window window = {fr_max(length_ns - SHOWN_NS, 0), INT64_MAX / 4};
    source->skip_before_ns = window.begin_ns ? source->begin_ns + window.begin_ns : 0;
    fr_trace *trace = fr_trace_load(source, window, err);
    *live = (fr_live){.trace = trace};
    if (!trace)
        return -1;
    live->elapsed_ns = window.begin_ns + fr_runtime_ns(trace);
    live->account = fr_account_make(trace);
    live->profile = fr_profile_make(&live->account, NULL);
    find_rates(live);
    leave_out_holes(&live->account.total);
    for (uint32_t i = 0; i < source->processes.count; i++) {
        leave_out_holes(&live->account.processes[i]);
        FR_PUSH(live->busiest, i);
    }
    qsort_r(live->busiest.at, live->busiest.count, sizeof(uint32_t), by_work,
            live->account.processes);
    fr_job_ending ending = fr_ending_find(trace);
    live->running = ending.running;
    for (size_t i = 0; i < ending.blocked.count; i++) {
        const fr_location *location = fr_location_at(trace, ending.blocked.at[i]);
        if (location->pending_event != FR_NONE && location->pending_ns >= STUCK_NS)
            FR_PUSH(live->stuck, ending.blocked.at[i]);
    }
    if (live->stuck.count)
        qsort_r(live->stuck.at, live->stuck.count, sizeof(uint32_t), by_pending,
                (void *)fr_locations(trace).at);
    fr_ending_free(&ending);
    return 0;
}

void fr_live_free(fr_live *live)
{
    fr_profile_free(&live->profile);
    fr_account_free(&live->account);
    FR_FREE(live->busiest.at, live->stuck.at);
    fr_trace_free(live->trace);
}
