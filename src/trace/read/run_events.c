/* One recorded process's chunks as a source's events. */
#include <fcntl.h>
#include <unistd.h>

#include "format/codec.h"
#include "trace/read/run_file.h"

static uint32_t translate(const fr_ids *ids, uint32_t id, uint32_t otherwise)
{
    return id < ids->count ? ids->at[id] : otherwise;
}

static void relay_event(void *context, fr_event *event)
{
    const fr_run_reading *to = context;
    uint8_t kind = event->kind;
    if ((kind >= FR_EVENT_CALL && kind <= FR_EVENT_MORE_POLLS) || kind == FR_EVENT_PENDING ||
        kind == FR_EVENT_TOTAL_CALLS || kind == FR_EVENT_FILE)
        event->id = translate(&to->file->sites, event->id, FR_SITE_UNKNOWN);
    else if (kind == FR_EVENT_SAMPLE || kind == FR_EVENT_STACK || kind == FR_EVENT_TOTAL_SAMPLES)
        event->id = translate(&to->file->places, event->id, FR_PLACE_UNKNOWN);
    else if (kind == FR_EVENT_REGION_BEGIN || kind == FR_EVENT_REGION_END ||
             kind == FR_EVENT_OPEN_REGION)
        event->id = translate(&to->file->names, event->id, 0);
    if (kind == FR_EVENT_STACK)
        event->count =
            (uint32_t)(translate(&to->file->frames, (uint32_t)event->count - 1, FR_NONE) + 1);
    if (kind == FR_EVENT_THREAD_END)
        event->count |= to->may_be_killed;
    if (event->file)
        event->file->file = translate(&to->file->files, event->file->file, 0);
    event->begin_ns = fr_clamp(event->begin_ns + to->file->shift_ns, 0, FR_MAX_TIME_NS);
    event->end_ns = fr_clamp(event->end_ns + to->file->shift_ns, 0, FR_MAX_TIME_NS);
    to->sink(to->context, event);
}

static void announce(const fr_run_reading *reading, fr_event_kind kind)
{
    reading->sink(reading->context, &(fr_event){.kind = (uint8_t)kind});
}

/* A running job deletes and replaces its part files, so their chunks may have gone. */
static void read_chunk(fr_run_reading *reading, const fr_stored_chunk *stored)
{
    int fd = open(stored->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    fr_cursor payload;
    if (!fr_chunk_read(reading->reader, fd, stored->chunk, &payload) ||
        !fr_decode_events(payload, relay_event, reading)) {
        if (reading->file->list.closed || stored->path == reading->file->path)
            fr_note_damage(reading->source, stored->path, stored->chunk->offset);
        announce(reading, FR_EVENT_GAP);
    }
    if (fd >= 0)
        close(fd);
}

void fr_run_read_process(fr_run_reading *reading, const fr_run_process *process)
{
    uint32_t serial = 0;
    FR_EACH (stored, process->chunks) {
        if (stored->slice < reading->level)
            continue;
        if (stored->chunk->header.end_ns + reading->file->shift_ns <
            reading->source->skip_before_ns) {
            serial = stored->chunk->header.serial + 1;
            continue;
        }
        if (stored->chunk->header.serial != serial) {
            if (!reading->level && !reading->source->damaged)
                fr_note_damage(reading->source, stored->path, stored->chunk->offset);
            announce(reading, reading->level ? FR_EVENT_DROPPED : FR_EVENT_GAP);
        }
        if (stored->chunk->header.serial < serial)
            continue;
        serial = stored->chunk->header.serial + 1;
        read_chunk(reading, stored);
    }
    if (!reading->level || !process->totals.count || reading->source->skip_before_ns)
        return;
    announce(reading, FR_EVENT_TOTALS);
    FR_EACH (total, process->totals)
        read_chunk(reading, total);
}
