/* One events file of a run: its definitions, entered into a source, and its chunks. */
#ifndef FR_TRACE_READ_RUN_FILE_H
#define FR_TRACE_READ_RUN_FILE_H

#include "format/chunk.h"
#include "format/record.h"
#include "trace/source.h"

typedef struct {
    const char *path;
    const fr_chunk *chunk;
    uint32_t slice; /* or FR_NONE */
} fr_stored_chunk;
typedef FR_VEC(fr_stored_chunk) fr_stored_chunks;

typedef struct {
    char *path;
    fr_chunk_list list;
    uint32_t slice;
    bool is_totals;
} fr_run_part;

typedef struct {
    fr_process process;
    uint32_t file, mpi;
    uint32_t ancestor; /* in its file, + 1; or 0 */
    uint32_t number; /* among the source's processes, + 1; or 0 */
    uint32_t command; /* those of its file with the same command line share it; 0 if unknown */
    bool has_rank;
    uint64_t job;
    uint32_t job_size;
    fr_stored_chunks chunks, totals;
    int64_t begin_ns, end_ns; /* by its host's clock */
} fr_run_process;

typedef struct {
    char *path;
    uint32_t host; /* a name */
    fr_chunk_list list;
    FR_VEC(fr_run_part) parts;
    uint32_t level, part_count; /* as the file states them */
    fr_host measured; /* its series are in its own time */
    fr_ids places, sites, names, files, frames; /* from the file's ids to the source's */
    FR_VEC(fr_run_process) processes;
    fr_task_end task_end;
    int64_t wall_offset_ns; /* wall-clock time less event time */
    int64_t shift_ns; /* to the job's common time */
    double collector_cpu_ns;
} fr_run_file;
typedef FR_VEC(fr_run_file) fr_run_files;

/* Reads the file at file->path, which is also how the job file is read. Damage is noted in the
 * source. Fails only for a file that cannot be read or is too new. */
int fr_run_file_load(fr_run_file *file, fr_source *source, fr_error *err);
/* run_parts.c: adds those of the run's part files that belong to this one. */
int fr_run_file_load_parts(fr_run_file *file, char *const *paths, size_t count, fr_source *source,
                           fr_error *err);
void fr_run_file_free(fr_run_file *file);

typedef struct {
    fr_source *source;
    const fr_run_file *file;
    uint32_t level; /* slices below it are left out */
    bool may_be_killed; /* it is no rank, and the job that it worked for has succeeded */
    fr_chunk_reader *reader;
    fr_event_sink *sink;
    void *context;
} fr_run_reading;
/* run_events.c: sends a process's events to the sink, and then any totals that are needed. */
void fr_run_read_process(fr_run_reading *reading, const fr_run_process *process);

/* NULL for an id that cannot be right. */
fr_run_process *fr_run_process_at(fr_run_file *file, uint64_t id);
/* run_measurements.c: takes a record of load, energy or topology, and ignores any other. Returns
 * false if it makes no sense. */
bool fr_run_file_read_measurement(fr_run_file *file, fr_source *source, const fr_record *record);
/* Adds what one of a host's files has measured. */
void fr_merge_measurements(fr_host *host, const fr_host *measured, int64_t shift_ns);
void fr_copy_series(fr_series *to, const fr_series *from, int64_t shift_ns);

void fr_note_damage(fr_source *source, const char *path, int64_t offset);
int fr_scan_file(const char *path, fr_chunk_list *list, fr_source *source, fr_error *err);
/* These return false for a chunk that makes no sense. */
bool fr_run_file_add_chunk(fr_run_file *file, fr_stored_chunk stored, bool is_totals);
bool fr_run_file_read_clock(fr_run_file *file, fr_stored_chunk stored);

#endif
