#include "trace/read/run.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/text/units.h"

#include "format/directory.h"
#include "trace/read/run_file.h"

enum { NOTABLE_BYTES = 10000000 };

typedef struct {
    FR_VEC(fr_run_process *) processes;
    int64_t begin_ns, end_ns;
} run_step;

typedef struct {
    FR_VEC(fr_run_file) files;
    FR_VEC(int64_t) shifts_ns; /* for each file, to the common time */
    FR_VEC(run_step) steps;
    const run_step *chosen;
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
    FR_EACH (step, self->steps)
        free(step->processes.at);
    FR_FREE(self->files.at, self->shifts_ns.at, self->steps.at, self->helpers.at);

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
    size_t count = self->chosen->processes.count;
    const fr_run_process *process =
        number < count ? self->chosen->processes.at[number] : self->helpers.at[number - count];
    const fr_run_file *file = &self->files.at[process->file];
    /* Its helpers may end by SIGPIPE, as in `sort | head`, or be ended by their parent. */
    bool has_succeeded = file->task_end ? file->task_end == FR_TASK_SUCCEEDED
                                        : source->has_outcome && !source->exit_status;
    fr_run_reading reading = {source,
                              file,
                              self->shifts_ns.at[process->file],
                              self->level,
                              has_succeeded && !process->has_rank,
                              take_reader(self),
                              sink,
                              context};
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
        const fr_run_file *file = &self->files.at[i];
        uint32_t host = fr_index_add(&hosts, &file->host, sizeof file->host);
        if (host >= first_files.count)
            FR_PUSH(first_files, i);
        int64_t offset_ns = self->files.at[first_files.at[host]].wall_offset_ns,
                base_ns = self->files.at[0].wall_offset_ns;
        FR_PUSH(self->shifts_ns,
                FR_MAX_TIME_NS / 4 +
                    (offset_ns && base_ns
                         ? fr_clamp(offset_ns - base_ns, -FR_MAX_TIME_NS, FR_MAX_TIME_NS)
                         : 0));
    }
}

static void add_to_step(run *self, uint32_t number, fr_run_process *process)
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
    FR_SCOPED(fr_index) slots = {0}, steps = {0};
    FR_AUTO fr_ids taken = {0};
    for (uint32_t f = 0; f < self->files.count; f++) {
        for (size_t i = 0; i < self->files.at[f].processes.count; i++) {
            fr_run_process *process = &self->files.at[f].processes.at[i];
            process->file = f;
            if (!process->chunks.count || process->has_rank != with_rank)
                continue;
            if (!with_rank)
                process->process.rank = (uint32_t)slots.count;
            uint64_t key[] = {process->job, process->job_size, process->process.rank};
            uint32_t slot = fr_index_add(&slots, key, sizeof key);
            FR_EXTEND(taken, (size_t)slot + 1);
            key[2] = taken.at[slot]++;
            add_to_step(self, fr_index_add(&steps, key, sizeof key), process);
        }
    }
}

FR_ORDERING(by_start, run_step, FR_UP(begin_ns))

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
    fr_copy_series(&described.load, &process->process.load, self->shifts_ns.at[process->file]);
    return described;
}

/* Of the processes without a rank, those that a rank has started belong to its step. */
static void find_helpers(fr_source *source, run *self)
{
    const fr_run_process *busiest = NULL;
    uint64_t most_bytes = 0, other_bytes = 0;
    FR_EACH (file, self->files) {
        FR_EACH (process, file->processes) {
            if (process->has_rank || process->number || !process->chunks.count)
                continue;
            fr_process helper = describe_process(self, process);
            if (helper.parent != FR_NONE) {
                fr_source_add_helper(source, helper);
                FR_PUSH(self->helpers, process);
                continue;
            }
            uint64_t bytes = helper.load.count
                                 ? FR_LAST(helper.load).counters[FR_LOAD_RECORDED_READ] +
                                       FR_LAST(helper.load).counters[FR_LOAD_RECORDED_WRITTEN]
                                 : 0;
            busiest = bytes > most_bytes ? process : busiest;
            most_bytes = bytes > most_bytes ? bytes : most_bytes;
            other_bytes += bytes;
            free(helper.load.at);
        }
    }
    if (busiest && other_bytes > NOTABLE_BYTES)
        fr_source_note(source,
                       "Processes outside this MPI job, such as %s, read and wrote %s. See them "
                       "with --step other.",
                       fr_name(source, busiest->process.program),
                       fr_show_bytes((double)other_bytes).text);
}

static void describe_step(fr_source *source, const run *self, const run_step *step)
{
    FR_SCOPED(fr_index) hosts = {0};
    FR_AUTO bool *seen = FR_NEW(bool, self->files.count);
    for (uint32_t i = 0; i < step->processes.count; i++)
        step->processes.at[i]->number = i + 1;
    for (size_t i = 0; i < step->processes.count; i++) {
        const fr_run_process *process = step->processes.at[i];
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
                                  self->shifts_ns.at[process->file]);
        seen[process->file] = true;
        FR_PUSH(source->processes, describe_process(self, process));
        FR_LAST(source->processes).host = host;
        source->rank_count = (uint32_t)fr_max(process->job_size, process->process.rank + 1);
        source->mpi = process->mpi;
    }

    if (!source->command)
        source->command = step->processes.at[0]->process.program;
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
    for (size_t i = 0; i < self->chosen->processes.count; i++) {
        const fr_run_process *process = self->chosen->processes.at[i];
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

static int choose_step(fr_source *source, run *self, const char *path, uint32_t wanted,
                       fr_error *err)
{
    bool others = wanted == FR_OTHER_STEP, latest = wanted == FR_LATEST_STEP;
    wanted = others || latest ? 0 : wanted;
    if (!others)
        find_steps(self, true);
    if (!self->steps.count)
        find_steps(self, false);
    if (!self->steps.count && others)
        return fr_fail(err, "%s has no process outside MPI; leave out --step", path);
    if (!self->steps.count)
        return fr_fail(err, "%s holds no events: %s", path,
                       source->damaged ? "it is damaged; copy it again, or record anew"
                                       : "the job has only just started, ran nothing that can be "
                                         "recorded, or had no room to "
                                         "write; `forerun doctor PROGRAM` checks the program");
    if (wanted > self->steps.count)
        return fr_fail(err, "%s has %s; give --step a number up to %zu", path,
                       fr_show_many(self->steps.count, "step").text, self->steps.count);
    FR_SORT(self->steps, by_start);
    run_step *step = &self->steps.at[wanted ? wanted - 1 : 0];
    for (run_step *other = self->steps.at; !wanted && other < self->steps.at + self->steps.count;
         other++)
        if (latest || other->end_ns - other->begin_ns > step->end_ns - step->begin_ns)
            step = other;
    FR_SORT(step->processes, by_rank);
    self->chosen = step;
    source->begin_ns = step->begin_ns;
    source->step = (uint32_t)(step - self->steps.at) + 1;
    source->step_count = (uint32_t)self->steps.count;
    if (source->step_count > 1)
        fr_source_note(
            source,
            "The run holds %u MPI jobs. This is number %u, %s%s; choose another with --step.",
            source->step_count, source->step,
            fr_name(source, step->processes.at[0]->process.program), wanted ? "" : ", the longest");
    describe_step(source, self, step);
    find_helpers(source, self);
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
    fr_run_totals totals = {.length_ns = self->chosen->end_ns - self->chosen->begin_ns};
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
