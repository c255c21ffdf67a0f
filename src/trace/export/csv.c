/* One row for each call, region, sample and counter reading, and for each thing that a call did.
 * docs/export.md lists the columns. */

#include "base/text/text.h"
#include "base/text/units.h"
#include "trace/export/job.h"
#include "trace/export/words.h"

#define HEADER_START "rank,host,thread,kind,name,begin_s,duration_s,"
#define HEADER \
    HEADER_START "depth,count,caller,source,line,peer,tag,communicator,bytes,path,offset,error," \
                 "value,unit\n"
enum { SPREADSHEET_ROWS = 1 << 20 };

/* Texts are escaped, and NULL is an empty cell. Numbers are + 1, and 0 is an empty cell. */
typedef struct {
    const char *kind, *name, *caller, *source, *path, *error, *value, *unit;
    uint64_t rank, thread, depth, count, line, peer, tag, communicator, bytes, offset;
    int64_t begin_ns, end_ns;
    uint32_t host;
} row;

typedef struct {
    fr_export_job *job;
    const fr_source *source;
    const fr_process *process;
    uint32_t rank;
    bool is_helper;
    fr_escaped texts;
    fr_ids depths; /* for each thread */
    FR_VEC(uint64_t) work_bytes; /* likewise: of what a device does next */
    fr_map communicators;
} writer;

static void put_text(FILE *out, const char *text)
{
    putc_unlocked(',', out);
    if (text)
        fr_put_text(out, text);
}

static void put_number(FILE *out, uint64_t number)
{
    putc_unlocked(',', out);
    if (number)
        fr_put_decimal(out, number - 1, 0);
}

static const char *name_of(writer *in, uint32_t name)
{
    return fr_escaped_name(&in->texts, in->source, name);
}

static void put_row(writer *in, const row *cells)
{
    FILE *out = in->job->out;
    if (cells->rank)
        fr_put_decimal(out, cells->rank - 1, 0);
    put_text(out, cells->host < in->source->hosts.count
                      ? name_of(in, in->source->hosts.at[cells->host].name)
                      : NULL);
    put_number(out, cells->thread);
    put_text(out, cells->kind);
    put_text(out, cells->name);
    putc_unlocked(',', out);
    fr_put_decimal(out, (uint64_t)cells->begin_ns, 9);
    putc_unlocked(',', out);
    if (cells->end_ns >= cells->begin_ns)
        fr_put_decimal(out, (uint64_t)(cells->end_ns - cells->begin_ns), 9);
    put_number(out, cells->depth);
    put_number(out, cells->count);
    put_text(out, cells->caller);
    put_text(out, cells->source);
    put_number(out, cells->line);
    put_number(out, cells->peer);
    put_number(out, cells->tag);
    put_number(out, cells->communicator);
    put_number(out, cells->bytes);
    put_text(out, cells->path);
    put_number(out, cells->offset);
    put_text(out, cells->error);
    put_text(out, cells->value);
    put_text(out, cells->unit);
    putc_unlocked('\n', out);
    in->job->result->events++;
}

static void set_place(writer *in, row *cells, const fr_place *place)
{
    cells->source = name_of(in, place->file);
    cells->line = place->line ? (uint64_t)place->line + 1 : 0;
}

/* Rows for what a call did have no duration, so that the column can be summed. */
static void put_operation(writer *in, row cells, const fr_event *call, const fr_op *op)
{
    static const char *const kinds[FR_OP_KIND_COUNT] = {[FR_OP_SEND] = "send",
                                                        [FR_OP_RECEIVE] = "receive",
                                                        [FR_OP_COLLECTIVE] = "collective",
                                                        [FR_OP_ACCESS] = "one-sided",
                                                        [FR_OP_CANCELLED] = "cancelled"};
    if (!kinds[op->kind] || op->flags & FR_SIGNAL)
        return;
    cells.kind = kinds[op->kind];
    cells.begin_ns = op->kind == FR_OP_RECEIVE ? call->end_ns : call->begin_ns;
    if (op->kind != FR_OP_CANCELLED) {
        cells.communicator = op->scope ? fr_map_number(&in->communicators, op->scope) + 1 : 0;
        cells.peer = op->peer >= 0 ? (uint64_t)op->peer + 1 : 0;
        cells.tag = op->kind <= FR_OP_RECEIVE && op->tag >= 0 ? (uint64_t)op->tag + 1 : 0;
        cells.bytes = op->bytes + 1;
    }
    put_row(in, &cells);
}

static void put_file(writer *in, row cells, const fr_file_op *op)
{
    char kind[32], *error = op->error ? fr_text_csv_cell(fr_file_error_word(op)) : NULL;
    snprintf(kind, sizeof kind, "%s-%s", fr_file_layer_word(op), fr_file_action_word(op));
    cells.kind = kind;
    cells.error = error;
    cells.path = fr_escaped_path(&in->texts, in->source, op->file);
    cells.bytes = fr_is_transfer(op) || op->action == FR_FILE_MAP ? op->bytes + 1 : 0;
    cells.offset = cells.bytes || op->action == FR_FILE_SEEK ? op->offset + 1 : 0;
    put_row(in, &cells);
    free(error);
}

static void put_call(writer *in, row cells, const fr_event *call)
{
    const fr_site *site = fr_site_at(in->source, call->id);
    uint64_t *work_bytes = &in->work_bytes.at[call->thread];
    cells.kind = fr_class_word(site->class);
    cells.name = name_of(in, site->callee);
    cells.count = call->count + 1;
    cells.error = call->kind == FR_EVENT_PENDING ? "unfinished" : NULL;
    cells.bytes = site->class == FR_CLASS_COPY ? *work_bytes + 1 : 0;
    if (site->frame_count) {
        const fr_place *place = fr_place_at(in->source, site->frames[0]);
        cells.caller = name_of(in, place->function);
        set_place(in, &cells, place);
    }
    if (site->class != FR_CLASS_STREAM && !(call->file && call->file->flags & FR_FILE_INNER))
        put_row(in, &cells);
    cells.end_ns = -1;
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        put_operation(in, cells, call, op);
        if (op->kind == FR_OP_AWAIT && op->detail == FR_SYNC_SUBMIT)
            *work_bytes = op->bytes;
    }
    if (call->file)
        put_file(in, cells, call->file);
}

static void take_event(void *context, fr_event *event)
{
    writer *in = context;
    FR_EXTEND(in->depths, (size_t)event->thread + 1);
    FR_EXTEND(in->work_bytes, (size_t)event->thread + 1);
    uint32_t *depth = &in->depths.at[event->thread];
    *depth += event->kind == FR_EVENT_REGION_BEGIN;
    *depth -= event->kind == FR_EVENT_REGION_END;
    row cells = {.rank = (uint64_t)in->rank + 1,
                 .host = in->process->host,
                 .thread = in->is_helper ? 0 : (uint64_t)event->thread + 1,
                 .depth = (uint64_t)*depth + 1,
                 .count = 1 + 1,
                 .begin_ns = event->begin_ns,
                 .end_ns = event->end_ns};
    if (event->kind == FR_EVENT_CALL || event->kind == FR_EVENT_PENDING ||
        event->kind == FR_EVENT_FILE) {
        put_call(in, cells, event);
    } else if (event->kind == FR_EVENT_REGION_END) {
        cells.kind = "region";
        cells.name = name_of(in, event->id);
        set_place(in, &cells,
                  fr_place_at(in->source, fr_map_get(&in->source->region_places, event->id)));
        put_row(in, &cells);
    } else if (event->kind == FR_EVENT_SAMPLE) {
        cells.kind = "sample";
        cells.name = name_of(in, fr_place_at(in->source, event->id)->function);
        cells.end_ns = -1;
        set_place(in, &cells, fr_place_at(in->source, event->id));
        put_row(in, &cells);
    } else if (event->kind == FR_EVENT_GAP) {
        cells.kind = "not-recorded";
        put_row(in, &cells);
    }
}

static void take_counter(void *context, const fr_counter *counter)
{
    writer *in = context;
    char value[32], *name = fr_text_csv_cell(counter->name),
                    *unit = fr_text_csv_cell(counter->unit);
    for (size_t i = 0; i < counter->count; i++) {
        snprintf(value, sizeof value, "%.15g", counter->points[i].value);
        put_row(in,
                &(row){.rank = counter->process == FR_NONE
                                   ? 0
                                   : (uint64_t)in->source->processes.at[counter->process].rank + 1,
                       .host = counter->host,
                       .thread = counter->thread == FR_NONE ? 0 : (uint64_t)counter->thread + 1,
                       .kind = "counter",
                       .name = name,
                       .begin_ns = counter->points[i].ns,
                       .end_ns = -1,
                       .value = value,
                       .unit = unit});
    }
    FR_FREE(name, unit);
}

static int write_rows(fr_export_job *job, fr_error *err)
{
    (void)err;
    const fr_source *source = job->source;
    writer in = {.job = job, .source = source, .texts = {.escape = fr_text_csv_cell}};
    fr_put_text(job->out, HEADER);
    for (uint32_t process = 0; process < fr_export_process_count(source); process++) {
        uint32_t owner = fr_export_owner(source, process);
        if (owner == FR_NONE)
            continue;
        in.process = fr_export_process(source, process);
        in.rank = source->processes.at[owner].rank;
        in.is_helper = owner != process;
        fr_export_walk(job, process, take_event, &in);
    }
    fr_export_counters(job, take_counter, &in);
    if (job->result->events >= SPREADSHEET_ROWS)
        fr_export_note(job, "A spreadsheet holds %s; --window exports fewer.",
                       fr_show_many(SPREADSHEET_ROWS, "row").text);
    fr_escaped_free(&in.texts);
    FR_FREE(in.depths.at, in.work_bytes.at, in.communicators.entries);
    return 0;
}

const fr_export_format fr_export_csv = {"csv", ".csv", .needs_events = true, .start = HEADER_START,
                                        .write = write_rows};
