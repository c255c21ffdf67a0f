#include "trace/read/run_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text/text.h"
#include "format/record.h"
#include "trace/read/callers.h"
#include "trace/read/demangle.h"
#include "trace/read/run_places.h"

/* Ids are dense, but damage may have taken some definitions away. */
enum { MAX_IDS = 1 << 24, MAX_ID_JUMP = 1 << 18, MAX_PARAMETERS = 1024, MAX_GAPS = 20 };

typedef struct {
    uint32_t callee, class, count, stack[FR_MAX_STACK];
} stored_site;

typedef struct {
    fr_run_file *file;
    fr_source *source;
    fr_ids modules;
    fr_stored_places places;
    FR_VEC(stored_site) sites;
    FR_VEC(fr_frame) frames; /* their callers are + 1 */
    uint32_t settings; /* a name: the variables of the latest process */
} reading;

static bool is_plausible(uint64_t id, size_t count)
{
    return id < MAX_IDS && id < count + MAX_ID_JUMP;
}

static uint32_t text_of(const reading *in, const fr_record *record, size_t field)
{
    return fr_source_add_name(in->source, fr_record_text(record, field));
}

fr_run_process *fr_run_process_at(fr_run_file *file, uint64_t id)
{
    if (id >= FR_MAX_RANKS || !is_plausible(id, file->processes.count))
        return NULL;
    FR_EXTEND(file->processes, id + 1);
    return &file->processes.at[id];
}

static bool read_process(reading *in, const fr_record *record)
{
    fr_run_process *process = fr_run_process_at(in->file, fr_record_number(record, 0));
    uint64_t first = fr_record_number(record, 1), second = fr_record_number(record, 2),
             third = fr_record_number(record, 3);
    if (!process || (record->tag == FR_RECORD_RANK && (second >= third || third > FR_MAX_RANKS)))
        return false;
    if (record->tag == FR_RECORD_PROCESS) {
        process->process.pid = (uint32_t)first;
        process->ancestor = second <= fr_record_number(record, 0) ? (uint32_t)second : 0;
        process->process.program = text_of(in, record, 0);
    } else if (record->tag == FR_RECORD_RANK) {
        process->has_rank = true;
        process->job = first;
        process->process.rank = (uint32_t)second;
        process->job_size = (uint32_t)third;
        process->mpi = text_of(in, record, 0);
    } else if (record->tag == FR_RECORD_FOOTPRINT) {
        process->process.peak_bytes = first;
        process->process.cpus = text_of(in, record, 0);
    } else {
        process->process.sampler = first < FR_SAMPLER_AUTO ? (fr_sampler)first : FR_SAMPLER_OFF;
        process->process.call_cost_ns = (uint32_t)second / 1000.0;
        process->process.sample_cost_ns = (uint32_t)third;
    }
    return true;
}

static bool read_settings(reading *in, const fr_record *record)
{
    enum { MOST_VARIABLES = 64 };
    fr_run_process *process = fr_run_process_at(in->file, fr_record_number(record, 0));
    if (!process || record->texts.count > MOST_VARIABLES)
        return false;
    if (!fr_record_number(record, 2)) {
        FR_AUTO char *all = fr_copy_text("");
        FR_EACH (variable, record->texts)
            fr_append(&all, "", " %s", *variable);
        in->settings = fr_source_add_name(in->source, all);
    }
    process->process.settings = in->settings;
    process->command = (uint32_t)fr_record_number(record, 1);
    return true;
}

static bool read_place(reading *in, const fr_record *record)
{
    uint64_t id = fr_record_number(record, 0);
    if (!is_plausible(id, in->places.count))
        return false;
    FR_EXTEND(in->places, id + 1);
    fr_read_place(in->source, &in->modules, record, &in->places.at[id]);
    return true;
}

static bool read_site(reading *in, const fr_record *record)
{
    uint64_t id = fr_record_number(record, 0), class = fr_record_number(record, 1);
    if (!is_plausible(id, in->sites.count))
        return false;
    FR_AUTO char *callee = class == FR_CLASS_KERNEL ? fr_demangle(fr_record_text(record, 0))
                                                    : fr_copy_text(fr_record_text(record, 0));
    stored_site site = {.callee = fr_source_add_name(in->source, callee),
                        .class = class < FR_CLASS_COUNT ? (uint32_t) class : FR_CLASS_LOCAL};
    for (size_t i = 2; i < record->numbers.count && site.count < FR_MAX_STACK; i++)
        site.stack[site.count++] = (uint32_t)record->numbers.at[i];
    FR_EXTEND(in->sites, id + 1);
    in->sites.at[id] = site;
    return true;
}

static bool read_name(const reading *in, const fr_record *record, fr_ids *names)
{
    uint64_t id = fr_record_number(record, 0);
    if (!is_plausible(id, names->count))
        return false;
    FR_EXTEND(*names, id + 1);
    names->at[id] = text_of(in, record, 0);
    return true;
}

static bool read_frame(reading *in, const fr_record *record)
{
    uint64_t id = fr_record_number(record, 0), caller = fr_record_number(record, 1);
    if (!is_plausible(id, in->frames.count) || caller > id)
        return false;
    FR_EXTEND(in->frames, id + 1);
    in->frames.at[id] = (fr_frame){(uint32_t)caller, (uint32_t)fr_record_number(record, 2)};
    return true;
}

static bool read_build(const reading *in, const fr_record *record)
{
    uint64_t module = fr_record_number(record, 0);
    if (module < in->modules.count)
        fr_map_set(&in->source->builds, in->modules.at[module], text_of(in, record, 0));
    return true;
}

static bool read_scope(const reading *in, const fr_record *record)
{
    FR_AUTO fr_ids members = {0};
    bool sound = true;
    for (size_t i = 1; i + 2 < record->numbers.count && sound; i += 3) {
        const uint64_t *run = &record->numbers.at[i];
        for (uint64_t k = 0, rank = run[0]; k < run[1] && sound; k++, rank += run[2]) {
            sound = rank < FR_MAX_RANKS && (!members.count || rank > FR_LAST(members));
            FR_PUSH(members, (uint32_t)rank);
        }
    }
    if (sound)
        fr_source_add_scope(in->source, fr_record_number(record, 0), members.at, members.count);
    return sound;
}

static bool read_file(const reading *in, const fr_record *record)
{
    uint64_t id = fr_record_number(record, 0);
    if (!is_plausible(id, in->file->files.count))
        return false;
    FR_EXTEND(in->file->files, id + 1);
    in->file->files.at[id] =
        fr_source_add_file(in->source, fr_record_text(record, 0), fr_record_text(record, 1),
                           fr_record_text(record, 2), fr_record_number(record, 1));
    return true;
}

static void read_clock(fr_run_file *file, const fr_record *record)
{
    uint64_t event_ns = fr_record_number(record, 0), wall_ns = fr_record_number(record, 1);
    if (!file->wall_offset_ns && event_ns < FR_MAX_TIME_NS && wall_ns < 2 * FR_MAX_TIME_NS)
        file->wall_offset_ns = (int64_t)wall_ns - (int64_t)event_ns;
    file->collector_cpu_ns = (double)fr_record_number(record, 3);
}

/* Many hosts may report the same. */
static void read_gap(fr_source *source, const char *text)
{
    size_t known = source->notes.count;
    if (source->gaps.count < MAX_GAPS)
        fr_source_note(source, "%s", text);
    if (source->notes.count > known)
        FR_PUSH(source->gaps, FR_LAST(source->notes));
}

/* Returns false for a record that makes no sense. */
static bool read_record(reading *in, const fr_record *record)
{
    switch (record->tag) {
    case FR_RECORD_JOB: {
        char *command = fr_text_command(record->texts.at, record->texts.count);
        in->source->command = fr_source_add_name(in->source, command);
        free(command);
        in->source->expects_outcome = fr_record_number(record, 2);
        in->source->outline.date_ns = (int64_t)(fr_record_number(record, 0) % (2 * FR_MAX_TIME_NS));
        in->source->words.count = 0;
        for (size_t i = 0; i < record->texts.count; i++)
            FR_PUSH(in->source->words, text_of(in, record, i));
        return true;
    }
    case FR_RECORD_PARAMETER:
        if (in->source->parameters.count < MAX_PARAMETERS)
            fr_source_set_parameter(in->source, fr_record_text(record, 0),
                                    fr_record_text(record, 1));
        else
            fr_source_note(in->source, "Only the first %d parameters are kept.", MAX_PARAMETERS);
        return true;
    case FR_RECORD_HOST:
        in->file->host = text_of(in, record, 0);
        in->file->measured.vector_bits = (uint16_t)fr_record_number(record, 0);
        return true;
    case FR_RECORD_CLOCK:
        read_clock(in->file, record);
        return true;
    case FR_RECORD_PROCESS:
    case FR_RECORD_RANK:
    case FR_RECORD_SAMPLER:
    case FR_RECORD_FOOTPRINT:
        return read_process(in, record);
    case FR_RECORD_SETTINGS:
        return read_settings(in, record);
    case FR_RECORD_ALLOCATION:
        in->source->outline.allocated_cpus = (uint32_t)fr_record_number(record, 0);
        return true;
    case FR_RECORD_BUILD_ID:
        return read_build(in, record);
    case FR_RECORD_MODULE:
        return read_name(in, record, &in->modules);
    case FR_RECORD_PLACE:
    case FR_RECORD_SYMBOL:
    case FR_RECORD_PYTHON_PLACE:
    case FR_RECORD_MODE:
    case FR_RECORD_CODE:
    case FR_RECORD_SWEEP:
        return read_place(in, record);
    case FR_RECORD_SITE:
        return read_site(in, record);
    case FR_RECORD_NAME:
        return read_name(in, record, &in->file->names);
    case FR_RECORD_SCOPE:
        return read_scope(in, record);
    case FR_RECORD_FILE:
        return read_file(in, record);
    case FR_RECORD_FRAME:
        return read_frame(in, record);
    case FR_RECORD_BATCH_JOB:
        in->source->batch_job = text_of(in, record, 0);
        return true;
    case FR_RECORD_EXPECTED_HOST:
        FR_PUSH(in->source->expected_hosts, text_of(in, record, 0));
        return true;
    case FR_RECORD_LEVEL:
    case FR_RECORD_PARTS:
        *(record->tag == FR_RECORD_LEVEL ? &in->file->level : &in->file->part_count) =
            (uint32_t)fr_record_number(record, 0);
        return true;
    case FR_RECORD_SYNTHETIC:
        in->source->has.real_machine = in->source->has.cpu_times = false;
        return true;
    case FR_RECORD_GAP:
        read_gap(in->source, fr_record_text(record, 0));
        return true;
    case FR_RECORD_TASK_END:
        in->file->task_end =
            (fr_task_end)fr_min((int64_t)(uint32_t)fr_record_number(record, 0), FR_TASK_KILLED);
        return true;
    case FR_RECORD_NOTE:
        fr_source_note(in->source, "%s", fr_record_text(record, 0));
        return true;
    default:
        return fr_run_file_read_measurement(in->file, in->source, record);
    }
}

static uint32_t place_of(const fr_run_file *file, uint32_t stored)
{
    return stored < file->places.count ? file->places.at[stored] : FR_PLACE_UNKNOWN;
}

static uint32_t enter_site(const reading *in, stored_site *site)
{
    for (uint32_t *place = site->stack; place < site->stack + site->count; place++)
        *place = place_of(in->file, *place);
    return site->callee
               ? fr_source_add_call(in->source, site->callee, site->class, site->stack, site->count)
               : FR_SITE_UNKNOWN;
}

void fr_note_damage(fr_source *source, const char *path, int64_t offset)
{
    enum { MAX_NOTES = 20 };
    if (source->notes.count < MAX_NOTES)
        fr_source_note(source,
                       "%s is damaged at byte %lld; the rest was read. Copy the run again if there "
                       "is an original.",
                       path, (long long)offset);
    source->damaged = true;
}

static bool read_records(reading *in, fr_chunk_reader *reader, int fd, const fr_chunk *chunk)
{
    fr_cursor payload;
    FR_SCOPED(fr_record) record = {0};
    bool sound = fr_chunk_read(reader, fd, chunk, &payload);
    while (sound && fr_record_get(&payload, &record))
        sound = read_record(in, &record);
    return sound && !payload.failed;
}

bool fr_run_file_add_chunk(fr_run_file *file, fr_stored_chunk stored, bool is_totals)
{
    const fr_chunk_header *header = &stored.chunk->header;
    fr_run_process *process = fr_run_process_at(file, header->process);
    if (!process || header->begin_ns < 0 || header->end_ns < header->begin_ns ||
        header->end_ns >= FR_MAX_TIME_NS)
        return false;
    if (is_totals) {
        FR_PUSH(process->totals, stored);
        return true;
    }
    process->begin_ns =
        process->chunks.count ? fr_min(process->begin_ns, header->begin_ns) : header->begin_ns;
    process->end_ns = fr_max(process->end_ns, header->end_ns);
    FR_PUSH(process->chunks, stored);
    return true;
}

bool fr_run_file_read_clock(fr_run_file *file, fr_stored_chunk stored)
{
    int fd = open(stored.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    fr_chunk_reader *reader = fr_chunk_reader_new();
    fr_cursor payload;
    FR_SCOPED(fr_record) record = {0};
    bool sound =
        fr_chunk_read(reader, fd, stored.chunk, &payload) && fr_record_get(&payload, &record);
    if (sound && record.tag == FR_RECORD_CLOCK)
        read_clock(file, &record);
    fr_chunk_reader_free(reader);
    if (fd >= 0)
        close(fd);
    return sound || !file->list.closed;
}

static void read_chunks(fr_run_file *file, fr_source *source, int fd)
{
    reading in = {.file = file, .source = source};
    fr_chunk_reader *reader = fr_chunk_reader_new();
    uint32_t serial = 0;
    for (uint32_t i = 0; i < file->list.chunks.count; i++) {
        const fr_chunk *chunk = &file->list.chunks.at[i];
        bool sound =
            chunk->header.type != FR_CHUNK_EVENTS ||
            fr_run_file_add_chunk(file, (fr_stored_chunk){file->path, chunk, FR_NONE}, false);

        if (chunk->header.type == FR_CHUNK_RECORDS) {
            sound = read_records(&in, reader, fd, chunk) && chunk->header.serial == serial;
            serial = chunk->header.serial + 1;
        }
        if (!sound)
            fr_note_damage(source, file->path, chunk->offset);
    }
    /* Only now: a place's symbol comes later than the place. */
    file->places = fr_enter_places(source, in.places);
    FR_EACH (process, file->processes)
        FR_EACH (counted, process->process.counts)
            counted->place = place_of(file, counted->place);
    for (size_t i = 0; i < in.sites.count; i++)
        FR_PUSH(file->sites, enter_site(&in, &in.sites.at[i]));
    FR_EACH (stored, in.frames) {
        fr_frame frame = {stored->caller ? file->frames.at[stored->caller - 1] : FR_NONE,
                          place_of(file, stored->place)};
        FR_PUSH(file->frames, fr_source_add_frame(source, frame));
    }
    fr_chunk_reader_free(reader);
    FR_FREE(in.frames.at, in.modules.at, in.places.at, in.sites.at);
}

int fr_scan_file(const char *path, fr_chunk_list *list, fr_source *source, fr_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fr_fail(err, "cannot read %s: %s; check its permissions, or copy the run again",
                       path, strerror(errno));
    int result = fr_chunk_scan(fd, path, list, err);
    if (result == 0 && list->damage_offset >= 0)
        fr_note_damage(source, path, list->damage_offset);
    close(fd);
    return result;
}

int fr_run_file_load(fr_run_file *file, fr_source *source, fr_error *err)
{
    if (fr_scan_file(file->path, &file->list, source, err) != 0)
        return -1;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    read_chunks(file, source, fd);
    if (fd >= 0)
        close(fd);
    return 0;
}

void fr_run_file_free(fr_run_file *file)
{
    FR_EACH (process, file->processes) {
        FR_FREE(process->chunks.at, process->totals.at, process->process.load.at,
                process->process.node_bytes.at, process->process.counts.at);
    }
    FR_EACH (part, file->parts) {
        FR_FREE(part->path, part->list.chunks.at);
    }
    FR_FREE(file->parts.at, file->processes.at, file->list.chunks.at, file->places.at,
            file->sites.at, file->names.at, file->files.at, file->frames.at, file->measured.load.at,
            file->measured.energy.at, file->measured.cpus.at, file->path);
}
