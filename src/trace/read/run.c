#include "trace/read/run.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "format/directory.h"
#include "trace/read/run_steps.h"

typedef struct {
    fr_run_files files;
    /* What was chosen. */
    FR_VEC(fr_run_process *) processes;
    int64_t begin_ns, end_ns;
    FR_VEC(const fr_run_process *) helpers;
    uint32_t level;
    /* Readers that no thread is using. A new one for each process would be slow. */
    FR_VEC(fr_chunk_reader *) readers;
    pthread_mutex_t lock;
} run;

static void release(void *state)
{
    FR_AUTO run *self = state;
    FR_EACH (file, self->files)
        fr_run_file_free(file);
    FR_FREE(self->files.at, self->processes.at, self->helpers.at);

    while (self->readers.count)
        fr_chunk_reader_free(self->readers.at[--self->readers.count]);
    free((void *)self->readers.at);
    pthread_mutex_destroy(&self->lock);
}

static fr_chunk_reader *take_reader(run *self)
{
    pthread_mutex_lock(&self->lock);
    fr_chunk_reader *reader =
        self->readers.count ? self->readers.at[--self->readers.count] : fr_chunk_reader_new();
    pthread_mutex_unlock(&self->lock);
    return reader;
}

static void read_events(fr_source *source, uint32_t number, fr_event_sink *sink, void *context)
{
    run *self = source->state;
    size_t count = self->processes.count;
    const fr_run_process *process =
        number < count ? self->processes.at[number] : self->helpers.at[number - count];
    const fr_run_file *file = &self->files.at[process->file];
    /* Its helpers may end by SIGPIPE, as in `sort | head`, or be ended by their parent. */
    bool has_succeeded = file->task_end ? file->task_end == FR_TASK_SUCCEEDED
                                        : source->has_outcome && !source->exit_status;
    fr_run_reading reading = {
        source, file,   self->level, has_succeeded && !process->has_rank, take_reader(self),
        sink,   context};
    fr_run_read_process(&reading, process);
    pthread_mutex_lock(&self->lock);
    FR_PUSH(self->readers, reading.reader);
    pthread_mutex_unlock(&self->lock);
}

static int is_events_entry(const struct dirent *entry)
{
    return fr_run_is_events_file(entry->d_name) || fr_run_is_part_file(entry->d_name);
}

static int load_job(fr_source *source, const char *path, bool has_events, fr_error *err)
{
    FR_SCOPED(fr_run_file) job = {.path = fr_format("%s/" FR_JOB_FILE, path)};
    bool present = access(job.path, F_OK) == 0;
    int result = present ? fr_run_file_load(&job, source, err) : 0;
    if (result == 0 && !job.list.chunks.count && !has_events)
        result = fr_fail(err,
                         "%s is not a run: it has no readable `" FR_JOB_FILE
                         "` file; name the directory that `forerun record` made",
                         path);
    else if (result == 0 && !job.list.chunks.count)
        fr_note_damage(source, job.path, 0);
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
    FR_AUTO FR_VEC(char *) parts = {0};
    for (int i = 0; i < count; i++) {
        char *name = fr_format("%s/%s", path, entries[i]->d_name);
        if (fr_run_is_part_file(entries[i]->d_name))
            FR_PUSH(parts, name);
        else
            FR_PUSH(self->files, (fr_run_file){.path = name});
        free(entries[i]);
    }
    for (size_t i = 0; i < self->files.count && result == 0; i++) {
        result = fr_run_file_load(&self->files.at[i], source, err);
        if (result == 0)
            result = fr_run_file_load_parts(&self->files.at[i], parts.at, parts.count, source, err);
    }
    while (parts.count)
        free(parts.at[--parts.count]);
    free((void *)entries);
    return result;
}

/* Files of one host share a clock. Hosts are set against the first by their wall clocks. */
static void align_files(run *self)
{
    FR_SCOPED(fr_index) hosts = {0};
    FR_AUTO fr_ids first_files = {0};
    for (uint32_t i = 0; i < self->files.count; i++) {
        fr_run_file *file = &self->files.at[i];
        uint32_t host = fr_index_add(&hosts, &file->host, sizeof file->host);
        if (host >= first_files.count)
            FR_PUSH(first_files, i);
        int64_t offset_ns = self->files.at[first_files.at[host]].wall_offset_ns,
                base_ns = self->files.at[0].wall_offset_ns;
        file->shift_ns =
            FR_MAX_TIME_NS / 4 +
            (offset_ns && base_ns ? fr_clamp(offset_ns - base_ns, -FR_MAX_TIME_NS, FR_MAX_TIME_NS)
                                  : 0);
    }
}

static int by_rank(const void *a, const void *b)
{
    return FR_ORDER((*(const fr_run_process *const *)a)->process.rank,
                    (*(const fr_run_process *const *)b)->process.rank);
}

/* Its parent is its nearest ancestor in the step. */
static fr_process describe_process(const run *self, const fr_run_process *process)
{
    const fr_run_process *all = self->files.at[process->file].processes.at, *ancestor = process;
    do
        ancestor = ancestor->ancestor ? &all[ancestor->ancestor - 1] : NULL;
    while (ancestor && !ancestor->number);
    fr_process described = process->process;
    described.parent = ancestor ? ancestor->number - 1 : FR_NONE;
    described.load = (fr_series){0};
    fr_copy_series(&described.load, &process->process.load, self->files.at[process->file].shift_ns);
    return described;
}

/* Those of a step that are no ranks are its helpers. All the rest may have taken its CPUs. */
static void add_other_processes(fr_source *source, run *self, const fr_index *hosts)
{
    FR_EACH (file, self->files) {
        uint32_t host = fr_index_find(hosts, &file->host, sizeof file->host);
        FR_EACH (process, file->processes) {
            if (process->number || !process->chunks.count || host == FR_NONE)
                continue;
            source->hosts.at[host].other_steps_ns +=
                fr_run_cpu_ns(file, process, self->begin_ns, self->end_ns);
            if (!source->mpi || process->process.step != source->step)
                continue;
            fr_process helper = describe_process(self, process);
            if (helper.parent == FR_NONE) {
                free(helper.load.at);
                continue;
            }
            fr_source_add_helper(source, helper);
            FR_PUSH(self->helpers, process);
        }
    }
}

static void describe_step(fr_source *source, run *self)
{
    FR_SCOPED(fr_index) hosts = {0};
    FR_AUTO bool *seen = FR_NEW(bool, self->files.count);
    for (uint32_t i = 0; i < self->processes.count; i++)
        self->processes.at[i]->number = i + 1;
    for (size_t i = 0; i < self->processes.count; i++) {
        const fr_run_process *process = self->processes.at[i];
        const fr_run_file *file = &self->files.at[process->file];
        uint32_t host = fr_index_add(&hosts, &file->host, sizeof file->host);
        FR_EXTEND(source->hosts, (size_t)host + 1);
        source->hosts.at[host].name = file->host;
        source->hosts.at[host].process_count++;
        if (!seen[process->file] && source->step_count == 1)
            source->hosts.at[host].collector_cpu_ns += file->collector_cpu_ns;
        if (!seen[process->file] && !file->list.closed) {
            fr_source_note(source,
                           "The recording was not closed: the job is still running, its collector "
                           "was killed, the disk was full, or the run was copied in part.");
            source->damaged = true;
        }
        if (!seen[process->file])
            fr_merge_measurements(&source->hosts.at[host], &file->measured,
                                  self->files.at[process->file].shift_ns);
        seen[process->file] = true;
        FR_PUSH(source->processes, describe_process(self, process));
        FR_LAST(source->processes).host = host;
        source->rank_count = (uint32_t)fr_max(process->job_size, process->process.rank + 1);
        source->mpi = process->mpi;
    }

    if (!source->command)
        source->command = self->processes.at[0]->process.program;
    add_other_processes(source, self, &hosts);
}

/* All hosts are read at one level, so that their windows agree. It is raised further if the trace
 * would not fit into memory. Folded polls take none, so the size before compression is the guide.
 */
static void choose_level(fr_source *source, run *self, bool fit_memory)
{
    enum { LEVELS = 64, MEMORY_PER_RAW_BYTE = 12 };
    double raw_bytes[LEVELS] = {0}, total = 0,
           memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 2;
    uint32_t deepest = 0;
    for (size_t i = 0; i < self->processes.count; i++) {
        const fr_run_process *process = self->processes.at[i];
        self->level = process->totals.count && self->files.at[process->file].level > self->level
                          ? self->files.at[process->file].level
                          : self->level;
        FR_EACH (stored, process->chunks) {
            raw_bytes[fr_min(stored->slice, LEVELS - 1)] += stored->chunk->header.raw_bytes;
            total += stored->chunk->header.raw_bytes;
            deepest = stored->slice < LEVELS && stored->slice > deepest ? stored->slice : deepest;
        }
    }
    for (uint32_t slice = 0; slice < deepest && fit_memory && total * MEMORY_PER_RAW_BYTE > memory;
         slice++) {
        total -= raw_bytes[slice];
        if (slice < self->level)
            continue;
        self->level = slice + 1;
        fr_source_note(source, "Part of the stored trace was left out to fit this machine's "
                               "memory; --window reads a stretch in full.");
    }
    source->has.totals = self->level > 0;
}

/* Takes the processes of the steps from `first` to `last`. Without MPI they are numbered here. */
static void choose_processes(const fr_source *source, run *self, uint32_t first, uint32_t last)
{
    bool has_mpi = source->outline.steps.at[first - 1].ranks;
    self->begin_ns = INT64_MAX;
    for (uint32_t number = first; number <= last; number++) {
        self->begin_ns = fr_min(self->begin_ns, source->outline.steps.at[number - 1].begin_ns);
        self->end_ns = fr_max(self->end_ns, source->outline.steps.at[number - 1].end_ns);
    }
    FR_EACH (file, self->files) {
        FR_EACH (process, file->processes) {
            if (process->process.step < first || process->process.step > last ||
                process->has_rank != has_mpi || !process->chunks.count)
                continue;
            if (!has_mpi)
                process->process.rank = (uint32_t)self->processes.count;
            FR_PUSH(self->processes, process);
        }
    }
    FR_SORT(self->processes, by_rank);
}

/* Of the first `count` steps, from 1. */
static uint32_t find_longest(const fr_step *steps, uint32_t count)
{
    const fr_step *longest = steps;
    for (const fr_step *step = steps; step < steps + count; step++)
        if (step->end_ns - step->begin_ns > longest->end_ns - longest->begin_ns)
            longest = step;
    return (uint32_t)(longest - steps) + 1;
}

static int choose_step(fr_source *source, run *self, const char *path, uint32_t wanted,
                       fr_error *err)
{
    const fr_step *steps = source->outline.steps.at;
    uint32_t count = (uint32_t)source->outline.steps.count,
             jobs = count && steps->ranks ? source->step_count : 0;
    if (wanted == FR_OTHER_STEP && jobs == count)
        return fr_fail(err, "%s has no process outside MPI; leave out --step", path);
    if (!count)
        return fr_fail(err, "%s holds no events: %s", path,
                       source->damaged ? "it is damaged; copy it again, or record anew"
                                       : "the job has only just started, ran nothing that can be "
                                         "recorded, or had no room to "
                                         "write; `forerun doctor PROGRAM` checks the program");
    bool is_number = wanted && wanted < FR_LATEST_STEP;
    if (is_number && wanted > count)
        return fr_fail(err, "%s has %s; give --step a number up to %u", path,
                       fr_show_many(count, "step").text, count);
    bool takes_others = !is_number && (wanted == FR_OTHER_STEP || !jobs);
    source->step = is_number                  ? wanted
                   : takes_others             ? jobs + 1
                   : wanted == FR_LATEST_STEP ? jobs
                                              : find_longest(steps, jobs);
    choose_processes(source, self, source->step, takes_others ? count : source->step);
    source->begin_ns = self->begin_ns;
    describe_step(source, self);
    return 0;
}

static void find_kill(fr_source *source, const run *self)
{
    bool is_closed = true;
    FR_EACH (file, self->files) {
        source->was_killed |= file->task_end == FR_TASK_KILLED;
        is_closed &= file->list.closed;
    }
    if (!source->expects_outcome || source->has_outcome)
        return;
    source->was_killed = true;
    if (is_closed)
        fr_source_note(source,
                       "`forerun record` has not seen the command end: it was killed, as at a "
                       "time limit, or the command still runs.");
}

const fr_capabilities fr_run_capabilities = {.event_times = true,
                                             .file_calls = true,
                                             .all_mpi_calls = true,
                                             .merged_threads = true,
                                             .process_tree = true,
                                             .binaries = true,
                                             .recording_cost = true,
                                             .host_clocks = true,
                                             .cpu_times = true,
                                             .cpu_placement = true,
                                             .host_load = true,
                                             .real_machine = true};

fr_source *fr_run_open(const char *path, uint32_t step, bool fit_memory, fr_error *err)
{
    fr_source *source = fr_source_new();
    source->has = fr_run_capabilities;
    run *self = FR_NEW(run, 1);
    pthread_mutex_init(&self->lock, NULL);
    source->is_shareable = true;
    source->state = self;
    source->read = read_events;
    source->release = release;
    if (load_files(source, self, path, err) == 0) {
        align_files(self);
        fr_run_outline(source, self->files);
        find_kill(source, self);
        if (choose_step(source, self, path, step, err) == 0) {
            choose_level(source, self, fit_memory);
            return source;
        }
    }
    fr_source_free(source);
    return NULL;
}

fr_run_totals fr_run_measure(const fr_source *source)
{
    const run *self = source->state;
    fr_run_totals totals = {.length_ns = self->end_ns - self->begin_ns};
    FR_EACH (file, self->files) {
        totals.size_bytes += (uint64_t)file->list.size_bytes;
        FR_EACH (chunk, file->list.chunks)
            totals.calls += chunk->header.calls;
        /* Totals count the calls of the other parts. */
        FR_EACH (part, file->parts) {
            totals.size_bytes += (uint64_t)part->list.size_bytes;
            for (size_t i = 0; i < part->list.chunks.count && part->is_totals; i++)
                totals.calls += part->list.chunks.at[i].header.calls;
        }
    }
    return totals;
}
