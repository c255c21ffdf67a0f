/* The files that a host's processes have used. Its memory is bounded: past a limit, further files
 * are entered under patterns. */
#ifndef FR_RECORD_COLLECTOR_CATALOG_H
#define FR_RECORD_COLLECTOR_CATALOG_H
#include "base/containers/index.h"
#include "base/system/mounts.h"
#include "format/record.h"

enum { FR_CATALOG_FILES = 1 << 16, FR_CATALOG_BYTES = 8 << 20 };

/* Start from zeros and `records`, to which it adds the definition of each file. */
typedef struct {
    fr_bytes *records;
    size_t most_bytes; /* of names, if that is fewer than FR_CATALOG_BYTES */
    fr_index paths, patterns, folders;
    size_t limit, path_bytes;
    fr_ids path_files, pattern_files; /* the file for each entry of the two tables */
    FR_VEC(const char *) file_paths;
    fr_ids file_patterns; /* for each file: that of its pattern + 1, once it has been asked for */
    fr_texts real_folders; /* NULL where it must be asked again */
    char *last_folder, *last_real_folder; /* of the latest path, with their last slashes */
    fr_mounts mounts;
    pid_t mounts_pid;
    int64_t mounts_ns;
} fr_catalog;

/* The file at an absolute path, as process `pid` sees it; FR_NONE if it lies in /proc, /sys or
 * /dev. Unless it is `resolved`, symbolic links among its folders are followed first. */
uint32_t fr_catalog_file(fr_catalog *catalog, pid_t pid, const char *path, bool resolved);
/* The file has been made, replaced or removed, and may be a link that leads elsewhere now. */
void fr_catalog_note_change(fr_catalog *catalog, uint32_t file);
/* A file that stands for this one and all that are numbered like it. */
uint32_t fr_catalog_pattern(fr_catalog *catalog, uint32_t file);
void fr_catalog_free(fr_catalog *catalog);

#endif
