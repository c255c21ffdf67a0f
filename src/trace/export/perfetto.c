/* The JSON trace event format, which Perfetto and Chromium's trace viewer open. A rank is a
 * process. An arrow is a pair of flow events with one id, each within the slice that it binds to.
 */
#include <inttypes.h>
#include <string.h>

#include "base/text/units.h"
#include "trace/export/arrows.h"
#include "trace/export/words.h"

#define START "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"creator\":\"Forerun\""

/* Perfetto loads a trace into the memory of a browser's tab, which holds about this much. */
#define LARGE_BYTES INT64_C(1000000000)

typedef struct {
    uint32_t tid;
    bool is_device;
    uint64_t work, work_bytes;
} thread_state;

typedef struct {
    fr_export_job *job;
    const fr_source *source;
    FILE *out;
    fr_escaped texts;
    uint32_t process, pid, last_tid;
    FR_VEC(thread_state) threads;
    fr_arrows arrows;
    fr_submissions submissions;
    bool *has_counters; /* for each host */
} writer;

/* The text is printable, so it has no control characters. */
static char *escape(const char *text)
{
    char *string = FR_NEW(char, 2 * strlen(text) + 3), *at = string;
    *at++ = '"';
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *at++ = '\\';
        *at++ = *text;
    }
    *at = '"';
    return string;
}

static void put_number(writer *in, const char *before, uint64_t value)
{
    fr_put_text(in->out, before);
    fr_put_decimal(in->out, value, 0);
}

static void put_text(writer *in, const char *before, const char *text)
{
    fr_put_text(in->out, before);
    fr_put_text(in->out, text);
}

static void put_name(writer *in, const char *before, uint32_t name)
{
    put_text(in, before, fr_escaped_name(&in->texts, in->source, name));
}

/* Frees the text. */
static void put_own_text(writer *in, const char *before, char *text)
{
    char *string = escape(text);
    put_text(in, before, string);
    FR_FREE(string, text);
}

static void begin_event(writer *in, const char *phase, uint32_t tid, int64_t ns)
{
    put_text(in, in->job->result->events++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"", phase);
    put_number(in, "\",\"pid\":", in->pid);
    put_number(in, ",\"tid\":", tid);
    fr_put_text(in->out, ",\"ts\":");
    fr_put_decimal(in->out, (uint64_t)ns, 3);
}

static void begin_slice(writer *in, uint32_t tid, const fr_event *event)
{
    begin_event(in, "X", tid, event->begin_ns);
    fr_put_text(in->out, ",\"dur\":");
    fr_put_decimal(in->out, (uint64_t)(event->end_ns - event->begin_ns), 3);
}

/* Frees the name. */
static void name_track(writer *in, const char *what, uint32_t tid, char *name)
{
    begin_event(in, "M", tid, 0);
    put_text(in, ",\"name\":\"", what);
    put_own_text(in, "\",\"args\":{\"name\":", name);
    fr_put_text(in->out, "}}");
}

static void put_flow(writer *in, bool starts, const char *kind, uint64_t id, uint32_t tid,
                     int64_t ns)
{
    begin_event(in, starts ? "s" : "f", tid, ns);
    fprintf(in->out, "%s,\"cat\":\"%s\",\"name\":\"%s\",\"id\":\"0x%" PRIx64 "\"}",
            starts ? "" : ",\"bp\":\"e\"", kind, kind, id);
}

static void put_arrow_end(void *context, const fr_arrow_end *end)
{
    writer *in = context;
    put_flow(in, end->starts, "message", end->id, in->threads.at[end->thread].tid, end->ns);
}

/* Peers are given where a call has just one. */
static void put_messages(writer *in, const fr_event *call)
{
    static const char *const keys[][4] = {
        [FR_OP_SEND] = {",\"sent\":", ",\"bytes_sent\":", ",\"to\":", ",\"send_tag\":"},
        [FR_OP_RECEIVE] = {",\"received\":", ",\"bytes_received\":", ",\"from\":", ",\"tag\":"},
        [FR_OP_COLLECTIVE] = {",\"collectives\":", ",\"bytes\":", ",\"root\":", NULL},
        [FR_OP_ACCESS] = {",\"transfers\":", ",\"bytes_moved\":", ",\"target\":", NULL}};
    for (size_t kind = 0; kind < FR_COUNT(keys); kind++) {
        const fr_op *last = NULL;
        uint64_t count = 0, bytes = 0;
        for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
            if (op->kind == kind && keys[kind][0] && !(op->flags & FR_SIGNAL)) {
                last = op;
                count++;
                bytes += op->bytes;
            }
        }
        if (count > 1)
            put_number(in, keys[kind][0], count);
        if (count)
            put_number(in, keys[kind][1], bytes);
        if (count == 1 && last->peer >= 0)
            put_number(in, keys[kind][2], (uint64_t)last->peer);
        if (count == 1 && keys[kind][3] && last->tag >= 0)
            put_number(in, keys[kind][3], (uint64_t)last->tag);
    }
}

static void put_file(writer *in, const fr_file_op *op)
{
    put_text(in, ",\"path\":", fr_escaped_path(&in->texts, in->source, op->file));
    if (fr_is_transfer(op))
        put_number(
            in, op->action == FR_FILE_READ ? ",\"bytes_read\":" : ",\"bytes_written\":", op->bytes);
    if (fr_is_transfer(op) && op->offset != FR_OFFSET_UNKNOWN)
        put_number(in, ",\"offset\":", op->offset);
    if (op->error)
        put_own_text(in, ",\"error\":", fr_copy_text(fr_file_error_word(op)));
}

/* Opens the arguments. */
static void put_place(writer *in, const char *key, uint32_t id)
{
    const fr_place *place = fr_place_at(in->source, id);
    fr_put_text(in->out, ",\"args\":{");
    put_name(in, key, place->function);
    if (place->line) {
        put_name(in, ",\"source\":", place->file);
        put_number(in, ",\"line\":", place->line);
    }
}

static void put_call(writer *in, thread_state *thread, const fr_event *call)
{
    const fr_site *site = fr_site_at(in->source, call->id);
    thread->is_device |= site->class >= FR_CLASS_STREAM;
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        if (op->kind == FR_OP_AWAIT && op->detail == FR_SYNC_SUBMIT) {
            thread->work = fr_submission_number(&in->submissions, in->process, op);
            thread->work_bytes = op->bytes;
        }
    }
    if (site->class == FR_CLASS_STREAM)
        return;
    bool is_inner = call->file && call->file->flags & FR_FILE_INNER;
    begin_slice(in, thread->tid, call);
    put_text(in, ",\"cat\":\"", is_inner ? "file" : fr_class_word(site->class));
    if (is_inner)
        put_own_text(in, "\",\"name\":", fr_format("%s by MPI", fr_file_action_word(call->file)));
    else
        put_name(in, "\",\"name\":", site->callee);
    if (site->frame_count)
        put_place(in, "\"caller\":", site->frames[0]);
    else
        put_number(in, ",\"args\":{\"calls\":", call->count);
    if (site->frame_count && call->count != 1)
        put_number(in, ",\"calls\":", call->count);
    if (call->kind == FR_EVENT_PENDING)
        fr_put_text(in->out, ",\"unfinished\":true");
    if (site->class == FR_CLASS_COPY)
        put_number(in, ",\"bytes_copied\":", thread->work_bytes);
    if (call->file)
        put_file(in, call->file);
    if (call->op_count)
        put_messages(in, call);
    fr_put_text(in->out, "}}");
    if (site->class > FR_CLASS_STREAM && thread->work)
        put_flow(in, false, "submit", thread->work, thread->tid, call->begin_ns);
    thread->work = 0;
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        uint32_t work =
            op->kind == FR_OP_SIGNAL ? fr_submission_number(&in->submissions, in->process, op) : 0;
        if (work)
            put_flow(in, true, "submit", work, thread->tid, call->begin_ns);
    }
    fr_arrows_add_call(&in->arrows, call);
}

static void take_event(void *context, fr_event *event)
{
    writer *in = context;
    /* Perfetto takes a thread whose id is its process's as the main one. */
    while (in->threads.count <= event->thread) {
        bool is_main = !in->threads.count && in->process < in->source->processes.count;
        FR_PUSH(in->threads, (thread_state){.tid = is_main ? in->pid : ++in->last_tid});
    }
    thread_state *thread = &in->threads.at[event->thread];
    switch (event->kind) {
    case FR_EVENT_CALL:
    case FR_EVENT_PENDING:
    case FR_EVENT_FILE:
        put_call(in, thread, event);
        break;
    case FR_EVENT_REGION_BEGIN:
    case FR_EVENT_REGION_END:
        begin_event(in, event->kind == FR_EVENT_REGION_BEGIN ? "B" : "E", thread->tid,
                    event->end_ns);
        put_name(in, ",\"cat\":\"region\",\"name\":", event->id);
        fr_put_text(in->out, "}");
        break;
    case FR_EVENT_SAMPLE:
        begin_event(in, "i", thread->tid, event->begin_ns);
        put_name(in, ",\"s\":\"t\",\"cat\":\"sample\",\"name\":",
                 fr_place_at(in->source, event->id)->function);
        put_place(in, "\"function\":", event->id);
        fr_put_text(in->out, "}}");
        break;
    case FR_EVENT_GAP:
        begin_slice(in, thread->tid, event);
        fr_put_text(in->out, ",\"cat\":\"gap\",\"name\":\"(not recorded)\"}");
        fr_arrows_flush(&in->arrows);
        break;
    default:
        break;
    }
}

/* A helper's threads are shown with those of the rank that started it. */
static void put_process(writer *in, uint32_t process, uint32_t owner)
{
    const fr_source *source = in->source;
    const fr_process *own = fr_export_process(source, process);
    in->process = process;
    in->arrows.rank = source->processes.at[owner].rank;
    in->pid = in->arrows.rank + 1;
    in->threads.count = 0;
    if (process == owner)
        name_track(in, "process_name", in->pid,
                   fr_format("%s %0*u on %s", fr_member_noun(source),
                             snprintf(NULL, 0, "%u", source->rank_count - 1), in->arrows.rank,
                             fr_name(source, source->hosts.at[own->host].name)));
    fr_export_walk(in->job, process, take_event, in);
    fr_arrows_flush(&in->arrows);
    for (size_t i = 0; i < in->threads.count; i++)
        name_track(in, "thread_name", in->threads.at[i].tid,
                   process != owner
                       ? fr_format("%s (pid %u)", fr_name(source, own->program), own->pid)
                   : in->threads.at[i].is_device ? fr_format("device stream %zu", i)
                                                 : fr_format("thread %zu", i));
}

/* A host's counters get a process of their own, after the ranks. */
static void take_counter(void *context, const fr_counter *counter)
{
    writer *in = context;
    const fr_source *source = in->source;
    bool of_host = counter->process == FR_NONE;
    in->pid = 1 + (of_host ? source->rank_count + counter->host
                           : source->processes.at[counter->process].rank);
    if (of_host && !in->has_counters[counter->host])
        name_track(in, "process_name", in->pid,
                   fr_format("host %s", fr_name(source, source->hosts.at[counter->host].name)));
    in->has_counters[counter->host] |= of_host;
    char *title = fr_counter_title(counter), *name = escape(title),
         *unit = escape(*counter->unit ? counter->unit : "value");
    for (size_t i = 0; i < counter->count; i++) {
        begin_event(in, "C", in->pid, counter->points[i].ns);
        fprintf(in->out, ",\"name\":%s,\"args\":{%s:%.15g}}", name, unit, counter->points[i].value);
    }
    FR_FREE(title, name, unit);
}

static int write_trace(fr_export_job *job, fr_error *err)
{
    (void)err;
    const fr_source *source = job->source;
    writer in = {.job = job,
                 .source = source,
                 .out = job->out,
                 .texts = {.escape = escape},
                 .arrows = {.job = job, .sink = put_arrow_end, .context = &in},
                 .last_tid = source->rank_count + (uint32_t)source->hosts.count,
                 .has_counters = FR_NEW(bool, source->hosts.count)};
    put_name(&in, START ",\"command\":", source->command);
    fr_put_text(job->out, "},\"traceEvents\":[");
    for (uint32_t process = 0; process < fr_export_process_count(source); process++)
        if (fr_export_owner(source, process) != FR_NONE)
            put_process(&in, process, fr_export_owner(source, process));
    fr_export_counters(job, take_counter, &in);
    fr_put_text(job->out, "\n]}\n");
    if (ftello(job->out) > LARGE_BYTES)
        fr_export_note(job, "A browser may not hold over %s of trace; --window exports less.",
                       fr_show_bytes(LARGE_BYTES).text);
    fr_escaped_free(&in.texts);
    fr_arrows_free(&in.arrows);
    FR_FREE(in.submissions.open.entries, in.threads.at, in.has_counters);
    return 0;
}

const fr_export_format fr_export_perfetto = {"perfetto", ".json", .needs_events = true,
                                             .start = START, .write = write_trace};
