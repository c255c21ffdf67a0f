/* The JSON trace event format, which Perfetto and Chromium's trace viewer open. A rank is a
 * process. An arrow is a pair of flow events with one id, each within the slice that it binds to.
 */
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/units.h"
#include "export/job.h"
#include "export/target.h"
#include "export/words.h"

#define START "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"creator\":\"Forerun\""

enum { MOST_ARRIVALS = 1 << 16 };
#define LARGE_BYTES INT64_C(1000000000)

/* A receive that has completed. */
typedef struct {
    uint64_t channel, number, posted;
    int64_t ns;
    uint32_t tid;
    fr_op op;
} arrival;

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
    uint32_t process, pid, rank, last_tid;
    FR_VEC(thread_state) threads;
    FR_VEC(uint64_t) posts; /* for each request: its place in the order of posting, or 0 */
    uint64_t post_count, open_posts;
    FR_VEC(arrival) arrivals;
    FR_VEC(uint64_t) numbers;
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
    free(string);
    free(text);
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

static int by_number(const void *a, const void *b)
{
    const arrival *x = a, *y = b;
    return x->channel != y->channel ? FR_ORDER(x->channel, y->channel)
                                    : FR_ORDER(x->number, y->number);
}

static int by_posting(const void *a, const void *b)
{
    const arrival *x = a, *y = b;
    return x->channel != y->channel ? FR_ORDER(x->channel, y->channel)
                                    : FR_ORDER(x->posted, y->posted);
}

/* Receives are numbered as they complete, but MPI matches them as they were posted. */
static void put_arrivals(writer *in)
{
    FR_SORT(in->arrivals, by_number);
    in->numbers.count = 0;
    for (size_t i = 0; i < in->arrivals.count; i++)
        FR_PUSH(in->numbers, in->arrivals.at[i].number);
    FR_SORT(in->arrivals, by_posting);
    for (size_t i = 0; i < in->arrivals.count; i++) {
        arrival *each = &in->arrivals.at[i];
        each->op.number = in->numbers.at[i];
        if (fr_census_has_partner(in->job, in->rank, &each->op))
            put_flow(in, false, "message", fr_hash_word(each->channel, each->op.number), each->tid,
                     each->ns);
    }
    in->arrivals.count = 0;
}

/* Sets the request's place in the order of posting, and returns the one that it had. */
static uint64_t swap_post(writer *in, uint32_t request, uint64_t place)
{
    FR_EXTEND(in->posts, (size_t)request + 1);
    uint64_t before = in->posts.at[request];
    in->posts.at[request] = place;
    in->open_posts += (uint64_t)(place != 0) - (before != 0);
    return before;
}

static void put_flows(writer *in, thread_state *thread, const fr_event *call)
{
    /* At its very end, an arrow could bind to the next slice. */
    int64_t last_ns = fr_max(call->begin_ns, call->end_ns - 1);
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        if (op->kind == FR_OP_SIGNAL && op->detail == FR_SYNC_SUBMIT && op->scope)
            put_flow(in, true, "submit", fr_hash_pair(in->pid, op->scope), thread->tid,
                     call->begin_ns);
        if (op->kind == FR_OP_POST || op->kind == FR_OP_CANCELLED)
            swap_post(in, op->request, op->kind == FR_OP_POST ? ++in->post_count : 0);
        uint64_t posted = op->kind == FR_OP_RECEIVE ? swap_post(in, op->request, 0) : 0;
        if (op->kind > FR_OP_RECEIVE || op->flags & FR_SIGNAL || op->number == FR_NUMBER_UNKNOWN)
            continue;
        uint64_t channel = fr_channel_key(in->rank, op);
        if (op->kind == FR_OP_RECEIVE)
            FR_PUSH(in->arrivals, (arrival){channel, op->number, posted ? posted : ++in->post_count,
                                            last_ns, thread->tid, *op});
        else if (fr_census_has_partner(in->job, in->rank, op))
            put_flow(in, true, "message", fr_hash_word(channel, op->number), thread->tid,
                     call->begin_ns);
    }
    if (!in->open_posts || in->arrivals.count >= MOST_ARRIVALS)
        put_arrivals(in);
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
            thread->work = op->scope;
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
        put_flow(in, false, "submit", fr_hash_pair(in->pid, thread->work), thread->tid,
                 call->begin_ns);
    thread->work = 0;
    if (call->op_count)
        put_flows(in, thread, call);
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
        put_arrivals(in);
        in->posts.count = in->open_posts = 0;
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
    in->rank = source->processes.at[owner].rank;
    in->pid = in->rank + 1;
    in->threads.count = in->posts.count = in->open_posts = 0;
    if (process == owner)
        name_track(in, "process_name", in->pid,
                   fr_format("%s %0*u on %s", fr_member_noun(source),
                             snprintf(NULL, 0, "%u", source->rank_count - 1), in->rank,
                             fr_name(source, source->hosts.at[own->host].name)));
    fr_export_walk(in->job, process, take_event, in);
    put_arrivals(in);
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
    char *title = counter->thread && counter->thread != FR_NONE
                      ? fr_format("%s (thread %u)", counter->name, counter->thread)
                      : fr_copy_text(counter->name),
         *name = escape(title), *unit = escape(*counter->unit ? counter->unit : "value");
    for (size_t i = 0; i < counter->count; i++) {
        begin_event(in, "C", in->pid, counter->points[i].ns);
        fprintf(in->out, ",\"name\":%s,\"args\":{%s:%.15g}}", name, unit, counter->points[i].value);
    }
    free(title);
    free(name);
    free(unit);
}

static int write_trace(fr_export_job *job, fr_error *err)
{
    if (fr_export_survey(job, err) != 0)
        return -1;
    const fr_source *source = job->source;
    writer in = {.job = job,
                 .source = source,
                 .out = job->out,
                 .texts = {.escape = escape},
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
    void *blocks[] = {in.threads.at, in.posts.at, in.arrivals.at, in.numbers.at, in.has_counters};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        free(blocks[i]);
    return 0;
}

static bool recognises(const char *path)
{
    char head[sizeof START];
    fr_read_head(path, head, sizeof head);
    return strcmp(head, START) == 0;
}

const fr_export_format fr_export_perfetto = {"perfetto", {".json"},  false,
                                             true,       recognises, write_trace};
