/* A device's finished work as events. Each stream is a thread, whose calls are the wait for a piece
 * of work, the work, and the moment of its end. */
#include <string.h>

#include "record/collector/process.h"

/* A device's clock may lose this much against the host's. */
enum { DRIFT_DIVISOR = 10000, MOST_STREAMS = 1 << 10, OVERLAP_NS = 1000 };

/* The host notes the time of a submission before the device does, so the largest difference between
 * the two is the best estimate of the offset. */
static int64_t clock_offset_ns(fr_tracked_process *process, const fr_ring_device_work *work)
{
    if (!work->submitted_ns)
        return 0;
    int64_t offset_ns = (int64_t)((uint64_t)work->submitted_ns - (uint64_t)work->queued_ns);
    FR_EACH (each, process->streams) {
        int64_t aged_ns =
            (int64_t)((uint64_t)each->offset_ns -
                      (uint64_t)llabs(work->submitted_ns - each->submitted_ns) / DRIFT_DIVISOR);
        if (each->key == work->stream && (uint64_t)aged_ns - (uint64_t)offset_ns < FR_SECOND)
            offset_ns = aged_ns;
    }
    return offset_ns;
}

/* Work that overlaps in a queue without order gets a further thread. */
static fr_tracked_stream *find_stream(fr_tracked_process *process, uint64_t key, int64_t begin_ns)
{
    for (fr_tracked_stream *each = process->streams.at;
         each < process->streams.at + process->streams.count; each++)
        if ((each->key == key || process->streams.count == MOST_STREAMS) &&
            each->thread.last_ns <= begin_ns + OVERLAP_NS + each->slack_ns)
            return each;
    if (process->streams.count == MOST_STREAMS)
        return process->streams.at;
    FR_PUSH(process->streams,
            (fr_tracked_stream){.key = key,
                                .thread = {.id = process->thread_count++,
                                           .last_ns = fr_min(process->begin_ns, begin_ns)}});
    fr_tracked_stream *stream = &FR_LAST(process->streams);
    fr_tracked_emit(process, &stream->thread,
                    &(fr_event){.kind = FR_EVENT_THREAD_BEGIN, .begin_ns = stream->thread.last_ns});
    return stream;
}

static void put_call(fr_tracked_process *process, fr_tracked_thread *thread, const char *name,
                     fr_class class, int64_t end_ns, fr_op *ops, size_t op_count)
{
    end_ns = fr_max(end_ns, thread->last_ns);
    fr_tracked_emit(process, thread,
                    &(fr_event){.kind = FR_EVENT_CALL,
                                .id = fr_output_site(process->output, name, class, NULL, 0),
                                .begin_ns = thread->last_ns,
                                .end_ns = end_ns,
                                .ops = ops,
                                .op_count = (uint32_t)op_count});
    thread->last_ns = end_ns;
}

void fr_tracked_take_device_work(fr_tracked_process *process, const void *data, size_t size)
{
    fr_ring_device_work work;
    if (size <= sizeof work)
        return;
    memcpy(&work, data, sizeof work);
    work.submitted_ns = fr_clamp(work.submitted_ns, 0, process->output->now_ns);
    int64_t offset_ns = clock_offset_ns(process, &work);
    int64_t begin_ns = fr_clamp((int64_t)((uint64_t)work.begin_ns + (uint64_t)offset_ns),
                                process->begin_ns, process->output->now_ns);
    int64_t end_ns = fr_clamp((int64_t)((uint64_t)work.end_ns + (uint64_t)offset_ns), begin_ns,
                              process->output->now_ns);
    fr_tracked_stream *stream = find_stream(process, work.stream, begin_ns);
    stream->offset_ns = offset_ns;
    stream->submitted_ns = work.submitted_ns;
    stream->slack_ns =
        (end_ns - fr_min(work.submitted_ns ? work.submitted_ns : end_ns, end_ns)) / DRIFT_DIVISOR;

    fr_op ops[1 + FR_COUNT(work.after)] = {
        {.kind = FR_OP_AWAIT, .detail = FR_SYNC_SUBMIT, .scope = work.key, .bytes = work.bytes}};
    size_t count = 1;
    for (size_t i = 0; i < FR_COUNT(work.after) && work.after[i]; i++)
        ops[count++] = (fr_op){.kind = FR_OP_AWAIT, .detail = FR_SYNC_WORK, .scope = work.after[i]};
    FR_AUTO char *name =
        fr_format("%.*s", (int)fr_min((int64_t)(size - sizeof work), FR_MAX_NAME_BYTES),
                  (const char *)data + sizeof work);
    put_call(process, &stream->thread, "(device idle)", FR_CLASS_STREAM, begin_ns, ops, count);
    put_call(process, &stream->thread, name, work.is_copy ? FR_CLASS_COPY : FR_CLASS_KERNEL, end_ns,
             NULL, 0);
    put_call(process, &stream->thread, "(device idle)", FR_CLASS_STREAM, end_ns,
             (fr_op[]){{.kind = FR_OP_SIGNAL, .detail = FR_SYNC_WORK, .scope = work.key},
                       {.kind = FR_OP_SIGNAL, .detail = FR_SYNC_STREAM, .scope = work.stream}},
             2);
}
