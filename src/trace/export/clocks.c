/* Aligns the hosts' clocks as the report does, in bounded memory.
 *
 * The analysis is given a sample of the messages and collectives, chosen by a hash that all their
 * ranks agree on. Each host also gets a ruler: a thread of marks at known times. Where the analysis
 * puts those marks tells how it has corrected that clock, and a call that it puts later
 * than its ruler says is one that it had to delay. */
#include <math.h>

#include "base/containers/hash.h"
#include "base/text/units.h"
#include "trace/export/job.h"

enum { MOST_OPERATIONS = 1 << 20, RULER_STEPS = 512 };
/* More than the error of reading a ruler. A delay is longer by this, so that arrows point forwards.
 */
enum { MARGIN_NS = 20 };

/* A call that the analysis was given. */
typedef struct {
    uint32_t location, event; /* the second counts within the first */
    int64_t end_ns;
} sampled_call;

/* Beside the job, which is all that a reader is given. */
static _Thread_local struct {
    uint64_t rarity; /* one operation in this many is kept */
    uint32_t locations;
    FR_VEC(sampled_call) calls;
} sample;

typedef struct {
    fr_export_job *job;
    fr_event_sink *sink;
    void *context;
    uint32_t rank;
    FR_VEC(fr_op) ops;
    FR_VEC(sampled_call) latest; /* for each thread */
} sampling;

static void take_event(void *context, fr_event *input)
{
    sampling *in = context;
    in->ops.count = 0;
    for (const fr_op *op = input->ops; op < input->ops + input->op_count; op++) {
        if (!fr_op_is_numbered(op) || op->number == FR_NUMBER_UNKNOWN ||
            (op->kind == FR_OP_COLLECTIVE && op->request) ||
            (fr_hash_word(fr_channel_key(in->rank, op), op->number) >> 16) % sample.rarity)
            continue;
        FR_PUSH(in->ops, *op);
        FR_LAST(in->ops).request = 0;
    }
    FR_EXTEND(in->latest, (size_t)input->thread + 1);
    sampled_call *latest = &in->latest.at[input->thread];
    if (input->kind == FR_EVENT_THREAD_BEGIN)
        *latest = (sampled_call){.location = sample.locations++};
    if (in->ops.count) {
        *latest =
            (sampled_call){latest->location, latest->event + 1, input->end_ns + in->job->zero_ns};
        FR_PUSH(sample.calls, *latest);
        /* The analysis would join polls into one event. */
        if (fr_site_at(in->job->source, input->id)->class == FR_CLASS_POLL)
            input->id = FR_SITE_UNKNOWN;
    }
    if (in->ops.count || input->kind <= FR_EVENT_THREAD_END)
        in->sink(in->context, &(fr_event){.kind = input->kind,
                                          .thread = input->thread,
                                          .id = input->id,
                                          .op_count = (uint32_t)in->ops.count,
                                          .begin_ns = input->begin_ns + in->job->zero_ns,
                                          .end_ns = input->end_ns + in->job->zero_ns,
                                          .ops = in->ops.at});
}

static bool is_first_of_host(const fr_source *source, uint32_t process)
{
    for (uint32_t other = process; other--;)
        if (source->processes.at[other].host == source->processes.at[process].host)
            return false;
    return true;
}

static int64_t mark_ns(const fr_export_job *job, int64_t mark)
{
    return job->source->begin_ns + mark * job->shift_step_ns;
}

static void read_sample(fr_export_job *job, uint32_t process, fr_event_sink *sink, void *context)
{
    if (process >= job->source->processes.count)
        return;
    sampling in = {job, sink, context, job->source->processes.at[process].rank, {0}, {0}};
    fr_export_walk(job, process, take_event, &in);
    free(in.ops.at);
    free(in.latest.at);
    bool has_ruler = is_first_of_host(job->source, process);
    /* The analysis makes up a thread for a process that has none. */
    sample.locations += has_ruler || !in.latest.count;
    if (!has_ruler)
        return;
    for (int64_t mark = 0; mark <= RULER_STEPS; mark++)
        sink(context, &(fr_event){.kind = !mark      ? FR_EVENT_THREAD_BEGIN
                                          : mark % 2 ? FR_EVENT_REGION_BEGIN
                                                     : FR_EVENT_REGION_END,
                                  .thread = FR_MAX_THREADS,
                                  .begin_ns = mark_ns(job, mark),
                                  .end_ns = mark_ns(job, mark)});
}

/* A ruler is its process's last thread. Returns the job's first moment. */
static int64_t read_rulers(fr_export_job *job, const fr_trace *trace)
{
    int64_t first_ns = FR_MAX_TIME_NS;
    job->shifts = FR_NEW(fr_clock_shifts, job->source->hosts.count);
    for (size_t i = 0; i < trace->locations.count; i++) {
        const fr_location *location = &trace->locations.at[i];

        fr_clock_shifts *shifts = &job->shifts[job->source->processes.at[location->process].host];
        if (shifts->count ||
            (i + 1 < trace->locations.count && location[1].process == location->process)) {
            first_ns = fr_min(first_ns, fr_enter_ns(trace, location->first_event) + trace->zero_ns);
            continue;
        }
        for (int64_t mark = 0; mark <= RULER_STEPS; mark++)
            FR_PUSH(*shifts, fr_enter_ns(trace, location->first_event + (size_t)mark) +
                                 trace->zero_ns - mark_ns(job, mark));
    }
    return first_ns < FR_MAX_TIME_NS ? first_ns : job->zero_ns;
}

static void read_delays(fr_export_job *job, const fr_trace *trace)
{
    FR_EACH (call, sample.calls) {
        const fr_location *location = &trace->locations.at[call->location];
        int64_t delay_ns =
            fr_leave_ns(trace, location->first_event + call->event) + trace->zero_ns -
            job->zero_ns -
            fr_export_time(job, job->source->processes.at[location->process].host, call->end_ns);
        if (delay_ns > MARGIN_NS)
            fr_map_set(&job->delays, fr_hash_pair(location->process, (uint64_t)call->end_ns),
                       (uint32_t)fr_min(delay_ns + MARGIN_NS, UINT32_MAX));
    }
    free(sample.calls.at);
    memset(&sample.calls, 0, sizeof sample.calls);
}

int64_t fr_export_delay_ns(const fr_export_job *job, uint32_t process, int64_t end_ns)
{
    return job->delays.count ? fr_map_get(&job->delays, fr_hash_pair(process, (uint64_t)end_ns))
                             : 0;
}

void fr_export_align(fr_export_job *job, uint64_t operations)
{
    fr_error err;
    sample.locations = 0;
    sample.rarity = operations / MOST_OPERATIONS + 1;
    job->task = "Aligning clocks";
    job->shift_step_ns = job->length_ns / RULER_STEPS + 1;
    /* Without a window, and with so few events, it cannot fail. */
    fr_trace *trace = fr_export_trace(job, read_sample, (fr_window){0}, &err);
    job->zero_ns = read_rulers(job, trace);
    read_delays(job, trace);
    if (isfinite(trace->clock_error_ns))
        fr_export_note(job, "The hosts' clocks agree to within %s.",
                       fr_show_time(trace->clock_error_ns).text);
    else
        fr_export_note(job, "Too few messages connect the hosts to align all their clocks.");
    fr_export_trace_free(trace);
}

int64_t fr_export_time(const fr_export_job *job, uint32_t host, int64_t ns)
{
    if (job->shifts && job->shifts[host].count) {
        int64_t since_ns = ns - job->source->begin_ns,
                left = fr_clamp(since_ns / job->shift_step_ns, 0, RULER_STEPS - 1);
        const int64_t *shifts = job->shifts[host].at + left;
        double part =
            (double)fr_clamp(since_ns - left * job->shift_step_ns, 0, job->shift_step_ns) /
            (double)job->shift_step_ns;
        ns += shifts[0] + llround(part * (double)(shifts[1] - shifts[0]));
    }
    return fr_clamp(ns - job->zero_ns, 0, FR_MAX_TIME_NS);
}
