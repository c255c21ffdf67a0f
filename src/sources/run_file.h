/* One events file of a run: its definitions, entered into a source, and its chunks. */
#ifndef FR_SOURCES_RUN_FILE_H
#define FR_SOURCES_RUN_FILE_H

#include "format/chunk.h"
#include "sources/source.h"

typedef struct {
    fr_process process;
    uint32_t file, program, mpi;
    bool has_rank;
    uint64_t job;
    uint32_t job_size;
    fr_ids chunks; /* positions in its file's list */
    int64_t begin_ns, end_ns; /* by its host's clock */
} fr_run_process;

typedef struct {
    char *path;
    uint32_t host; /* a name */
    fr_chunk_list list;
    fr_ids places, sites, names; /* from the file's ids to the source's */
    FR_VEC(fr_run_process) processes;
    int64_t wall_offset_ns; /* wall-clock time less event time */
    double collector_cpu_ns;
} fr_run_file;

/* Reads the file at file->path, which is also how the job file is read. Damage is noted in the
 * source. Fails only for a file that cannot be read or is too new. */
int fr_run_file_load(fr_run_file *file, fr_source *source, fr_error *err);
void fr_run_file_note_damage(const fr_run_file *file, fr_source *source, int64_t offset);
void fr_run_file_free(fr_run_file *file);

#endif
