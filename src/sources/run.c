#include "sources/run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "format/codec.h"
#include "format/directory.h"
#include "sources/run_file.h"

typedef struct {
    FR_VEC(const fr_run_process *) processes;
    int64_t begin_ns, end_ns;
} run_step;

typedef struct {
    FR_VEC(fr_run_file) files;
    FR_VEC(int64_t) shifts_ns; /* for each file, to the common time */
    FR_VEC(run_step) steps;
    const run_step *chosen;
    fr_chunk_reader *reader;
} run;

static void release(void *state)
{
    run *self = state;
    for (size_t i = 0; i < self->files.count; i++)
        fr_run_file_free(&self->files.at[i]);
    for (size_t i = 0; i < self->steps.count; i++)
        free(self->steps.at[i].processes.at);
    free(self->files.at);
    free(self->shifts_ns.at);
    free(self->steps.at);
    fr_chunk_reader_free(self->reader);
    free(self);
}

typedef struct {
    const fr_run_file *file;
    int64_t shift_ns;
    fr_event_sink *sink;
    void *context;
} relay;

static uint32_t translate(const fr_ids *ids, uint32_t id, uint32_t otherwise)
{
    return id < ids->count ? ids->at[id] : otherwise;
}

static void relay_event(void *context, fr_event *event)
{
    const relay *to = context;
    if ((event->kind >= FR_EVENT_CALL && event->kind <= FR_EVENT_MORE_POLLS) ||
        event->kind == FR_EVENT_PENDING)
        event->id = translate(&to->file->sites, event->id, FR_SITE_UNKNOWN);
    else if (event->kind == FR_EVENT_SAMPLE)
        event->id = translate(&to->file->places, event->id, FR_PLACE_UNKNOWN);
    else if (event->kind == FR_EVENT_REGION_BEGIN || event->kind == FR_EVENT_REGION_END)
        event->id = translate(&to->file->names, event->id, 0);
    event->begin_ns = fr_clamp(event->begin_ns + to->shift_ns, 0, FR_MAX_TIME_NS);
    event->end_ns = fr_clamp(event->end_ns + to->shift_ns, 0, FR_MAX_TIME_NS);
    to->sink(to->context, event);
}

static void read_events(fr_source *source, uint32_t number, fr_event_sink *sink, void *context)
{
    run *self = source->state;
    const fr_run_process *process = self->chosen->processes.at[number];
    const fr_run_file *file = &self->files.at[process->file];
    relay to = {file, self->shifts_ns.at[process->file], sink, context};
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint32_t serial = 0;
    for (size_t i = 0; i < process->chunks.count; i++) {
        const fr_chunk *chunk = &file->list.chunks.at[process->chunks.at[i]];
        if (chunk->header.serial != serial) {
            if (!source->damaged)
                fr_run_file_note_damage(file, source, chunk->offset);
            sink(context, &(fr_event){.kind = FR_EVENT_GAP});
        }
        if (chunk->header.serial < serial)
            continue;
        serial = chunk->header.serial + 1;
        fr_cursor payload;
        if (!fr_chunk_read(self->reader, fd, chunk, &payload) ||
            !fr_decode_events(payload, relay_event, &to)) {
            fr_run_file_note_damage(file, source, chunk->offset);
            sink(context, &(fr_event){.kind = FR_EVENT_GAP});
        }
    }
    if (fd >= 0)
        close(fd);
}

static int is_events_entry(const struct dirent *entry)
{
    return fr_run_is_events_file(entry->d_name);
}

static int load_job(fr_source *source, const char *path, bool has_events, fr_error *err)
{
    fr_run_file job = {.path = fr_format("%s/" FR_JOB_FILE, path)};
    bool present = access(job.path, F_OK) == 0;
    int result = present ? fr_run_file_load(&job, source, err) : 0;
    if (result == 0 && !job.list.chunks.count && !has_events)
        result = fr_fail(err,
                         "%s is not a run: it has no readable `" FR_JOB_FILE
                         "` file; name the directory that `forerun record` made",
                         path);
    else if (result == 0 && !job.list.chunks.count)
        fr_run_file_note_damage(&job, source, 0);
    fr_run_file_free(&job);
    return result;
}

static int load_files(fr_source *source, run *self, const char *path, fr_error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_events_entry, alphasort);
    if (count < 0)
        return fr_fail(err,
                       "cannot open the run %s: %s; name the directory that `forerun record` made",
                       path, strerror(errno));
    int result = load_job(source, path, count > 0, err);
    for (int i = 0; i < count; i++) {
        FR_PUSH(self->files, (fr_run_file){.path = fr_format("%s/%s", path, entries[i]->d_name)});
        free(entries[i]);
        if (result == 0)
            result = fr_run_file_load(&FR_LAST(self->files), source, err);
    }
    free((void *)entries);
    return result;
}

/* Files of one host share a clock. Hosts are set against the first by their wall clocks. */
static void align_files(run *self)
{
    fr_index hosts = {0};
    fr_ids first_files = {0};
    for (uint32_t i = 0; i < self->files.count; i++) {
        const fr_run_file *file = &self->files.at[i];
        uint32_t host = fr_index_add(&hosts, &file->host, sizeof file->host);
        if (host == first_files.count)
            FR_PUSH(first_files, i);
        int64_t offset_ns = self->files.at[first_files.at[host]].wall_offset_ns,
                base_ns = self->files.at[0].wall_offset_ns;
        FR_PUSH(self->shifts_ns,
                FR_MAX_TIME_NS / 4 +
                    (offset_ns && base_ns
                         ? fr_clamp(offset_ns - base_ns, -FR_MAX_TIME_NS, FR_MAX_TIME_NS)
                         : 0));
    }
    fr_index_free(&hosts);
    free(first_files.at);
}

static void add_to_step(run *self, uint32_t number, const fr_run_process *process)
{
    FR_EXTEND(self->steps, (size_t)number + 1);
    run_step *step = &self->steps.at[number];
    int64_t shift_ns = self->shifts_ns.at[process->file];
    step->begin_ns = step->processes.count ? fr_min(step->begin_ns, process->begin_ns + shift_ns)
                                           : process->begin_ns + shift_ns;
    step->end_ns = fr_max(step->end_ns, process->end_ns + shift_ns);
    FR_PUSH(step->processes, process);
}

/* Jobs that no launcher started share a key, so a rank that comes again begins another step.
 * Processes that never started MPI count only if none did. */
static void find_steps(run *self, bool with_rank)
{
    fr_index seats = {0}, steps = {0};
    fr_ids taken = {0};
    for (uint32_t f = 0; f < self->files.count; f++) {
        for (size_t i = 0; i < self->files.at[f].processes.count; i++) {
            fr_run_process *process = &self->files.at[f].processes.at[i];
            if (!process->chunks.count || process->has_rank != with_rank)
                continue;
            process->file = f;
            if (!with_rank)
                process->process.rank = (uint32_t)seats.count;
            uint64_t key[] = {process->job, process->job_size, process->process.rank};
            uint32_t seat = fr_index_add(&seats, key, sizeof key);
            FR_EXTEND(taken, (size_t)seat + 1);
            key[2] = taken.at[seat]++;
            add_to_step(self, fr_index_add(&steps, key, sizeof key), process);
        }
    }
    fr_index_free(&seats);
    fr_index_free(&steps);
    free(taken.at);
}

static int by_start(const void *a, const void *b)
{
    return FR_ORDER(((const run_step *)a)->begin_ns, ((const run_step *)b)->begin_ns);
}

static int by_rank(const void *a, const void *b)
{
    return FR_ORDER((*(const fr_run_process *const *)a)->process.rank,
                    (*(const fr_run_process *const *)b)->process.rank);
}

static void describe_step(fr_source *source, const run *self, const run_step *step)
{
    fr_index hosts = {0};
    bool *seen = FR_NEW(bool, self->files.count);
    for (size_t i = 0; i < step->processes.count; i++) {
        const fr_run_process *process = step->processes.at[i];
        const fr_run_file *file = &self->files.at[process->file];
        uint32_t host = fr_index_add(&hosts, &file->host, sizeof file->host);
        FR_EXTEND(source->hosts, (size_t)host + 1);
        source->hosts.at[host].name = file->host;
        if (!seen[process->file] && source->step_count == 1)
            source->hosts.at[host].collector_cpu_ns += file->collector_cpu_ns;
        if (!seen[process->file] && !file->list.closed) {
            fr_source_note(source,
                           "The recording was not closed: the job is still running, its collector "
                           "was killed, the disk was full, or the run was copied in part.");
            source->damaged = true;
        }
        seen[process->file] = true;
        FR_PUSH(source->processes, process->process);
        FR_LAST(source->processes).host = host;
        source->rank_count = (uint32_t)fr_max(process->job_size, process->process.rank + 1);
        source->mpi = process->mpi;
    }
    if (!source->command)
        source->command = step->processes.at[0]->program;
    fr_index_free(&hosts);
    free(seen);
}

static int choose_step(fr_source *source, run *self, const char *path, uint32_t wanted,
                       fr_error *err)
{
    find_steps(self, true);
    if (!self->steps.count)
        find_steps(self, false);
    if (!self->steps.count)
        return fr_fail(err, "%s holds no events: %s", path,
                       source->damaged
                           ? "it is damaged; copy it again, or record anew"
                           : "the job has only just started, made no MPI call, or had no room to "
                             "write; `forerun doctor PROGRAM` checks the program");
    if (wanted > self->steps.count)
        return fr_fail(err, "%s has %s; give --step a number up to %zu", path,
                       fr_show_many(self->steps.count, "step").text, self->steps.count);
    FR_SORT(self->steps, by_start);
    run_step *step = &self->steps.at[wanted ? wanted - 1 : 0];
    for (run_step *other = self->steps.at; !wanted && other < self->steps.at + self->steps.count;
         other++)
        if (other->end_ns - other->begin_ns > step->end_ns - step->begin_ns)
            step = other;
    FR_SORT(step->processes, by_rank);
    self->chosen = step;
    source->step = (uint32_t)(step - self->steps.at) + 1;
    source->step_count = (uint32_t)self->steps.count;
    if (source->step_count > 1)
        fr_source_note(
            source,
            "The run holds %u MPI jobs. This is number %u, %s%s; choose another with --step.",
            source->step_count, source->step, fr_name(source, step->processes.at[0]->program),
            wanted ? "" : ", the longest");
    describe_step(source, self, step);
    return 0;
}

fr_source *fr_run_open(const char *path, uint32_t step, fr_error *err)
{
    fr_source *source = fr_source_new();
    run *self = FR_NEW(run, 1);
    self->reader = fr_chunk_reader_new();
    source->state = self;
    source->read = read_events;
    source->release = release;
    if (load_files(source, self, path, err) == 0) {
        align_files(self);
        if (choose_step(source, self, path, step, err) == 0)
            return source;
    }
    fr_source_free(source);
    return NULL;
}

fr_run_totals fr_run_measure(const fr_source *source)
{
    const run *self = source->state;
    fr_run_totals totals = {.length_ns = self->chosen->end_ns - self->chosen->begin_ns};
    for (const fr_run_file *file = self->files.at; file < self->files.at + self->files.count;
         file++) {
        totals.size_bytes += (uint64_t)file->list.size_bytes;
        for (size_t i = 0; i < file->list.chunks.count; i++)
            totals.calls += file->list.chunks.at[i].header.calls;
    }
    return totals;
}
