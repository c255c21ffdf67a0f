/* Aligns the clocks as the report does, in bounded memory: the analysis is given a sample of the
 * messages and collectives, chosen by a hash that all their ranks agree on. */
#include <math.h>

#include "base/containers/hash.h"
#include "base/text/units.h"
#include "trace/build/load.h"
#include "trace/export/job.h"

enum { MOST_OPERATIONS = 1 << 20 };
/* A delayed call ends this much after its cause, so that arrows point forwards. */
enum { MARGIN_NS = 20 };

typedef struct {
    fr_export_job *job;
    uint64_t rarity; /* one operation in this many is kept */
    fr_event_sink *sink;
    void *context;
    uint32_t rank;
    FR_VEC(fr_op) ops;
} sampling;

static void take_event(void *context, fr_event *input)
{
    sampling *in = context;
    in->ops.count = 0;
    for (const fr_op *op = input->ops; op < input->ops + input->op_count; op++) {
        if (!fr_op_is_numbered(op) || op->number == FR_NUMBER_UNKNOWN ||
            (op->kind == FR_OP_COLLECTIVE && op->request) ||
            (fr_hash_word(fr_channel_key(in->rank, op), op->number) >> 16) % in->rarity)
            continue;
        FR_PUSH(in->ops, *op);
        FR_LAST(in->ops).request = 0;
    }
    /* The analysis would join polls into one event. */
    if (in->ops.count && fr_site_at(in->job->source, input->id)->class == FR_CLASS_POLL)
        input->id = FR_SITE_UNKNOWN;
    if (in->ops.count || input->kind <= FR_EVENT_THREAD_END)
        in->sink(in->context, &(fr_event){.kind = input->kind,
                                          .thread = input->thread,
                                          .id = input->id,
                                          .op_count = (uint32_t)in->ops.count,
                                          .begin_ns = input->begin_ns + in->job->zero_ns,
                                          .end_ns = input->end_ns + in->job->zero_ns,
                                          .ops = in->ops.at});
}

static void feed_sample(void *context, uint32_t process, fr_event_sink *sink, void *sink_context)
{
    sampling *in = context;
    if (process >= in->job->source->processes.count)
        return;
    in->sink = sink;
    in->context = sink_context;
    in->rank = in->job->source->processes.at[process].rank;
    fr_export_walk(in->job, process, take_event, in);
}

void fr_export_align(fr_export_job *job, uint64_t operations)
{
    fr_error err;
    sampling in = {job, .rarity = operations / MOST_OPERATIONS + 1};
    job->task = "Aligning clocks";
    /* Without a window, and with so few events, it cannot fail. */
    fr_trace *trace = fr_trace_borrow(job->source, (fr_window){0}, feed_sample, &in, &err);
    free(in.ops.at);
    job->zero_ns = fr_zero_ns(trace);
    job->clocks = trace->clocks;
    trace->clocks = NULL;
    FR_EACH (delay, fr_delays(trace))
        if (delay->ns > 0)
            fr_map_set(&job->delays,
                       fr_hash_pair(fr_location_of(trace, delay->event)->process,
                                    (uint64_t)(fr_leave_ns(trace, delay->event) - delay->ns)),
                       (uint32_t)fr_min(delay->ns + MARGIN_NS, UINT32_MAX));
    if (isfinite(fr_clock_error_ns(trace)))
        fr_export_note(job, "The hosts' clocks agree to within %s.",
                       fr_show_time(fr_clock_error_ns(trace)).text);
    else
        fr_export_note(job, "Too few messages connect the hosts to align all their clocks.");
    fr_trace_give_back(trace);
}

int64_t fr_export_time(const fr_export_job *job, uint32_t clock, int64_t ns)
{
    return fr_clamp(fr_clocks_correct(job->clocks, clock, ns) - job->zero_ns, 0, FR_MAX_TIME_NS);
}

int64_t fr_export_delay_ns(const fr_export_job *job, uint32_t process, int64_t end_ns)
{
    return job->delays.count ? fr_map_get(&job->delays, fr_hash_pair(process, (uint64_t)end_ns))
                             : 0;
}
