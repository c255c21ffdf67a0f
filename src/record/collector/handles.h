/* One process's open files: turns the recorder's handles into files, and follows their positions.
 */
#ifndef FR_RECORD_COLLECTOR_HANDLES_H
#define FR_RECORD_COLLECTOR_HANDLES_H
#include "base/containers/map.h"
#include "format/ring.h"
#include "record/collector/catalog.h"

enum { FR_CLOSED_HANDLES = 256 };

typedef struct {
    uint32_t file, references;
    uint16_t mode;
    bool has_transferred;
    uint64_t position, last_end, last_jump;
} fr_open_file;

/* Start from zeros, a catalog and a pid. */
typedef struct {
    fr_catalog *catalog;
    pid_t pid;
    fr_map positions; /* by handle: that in `open` + 1 */
    FR_VEC(fr_open_file) open;
    fr_ids unused;
    /* Another thread may still report what it had put in the buffer of a stream that is closed. */
    uint64_t closed[FR_CLOSED_HANDLES];
    size_t closed_count;
} fr_handles;

/* One for each thread. Start from zeros. */
typedef struct {
    uint32_t files[FR_RING_NAMES]; /* + 1 */
    uint32_t opened_by_mpi; /* + 1 */
} fr_thread_files;

/* Translates an FR_SLOT_FILE; `name` is its data, or NULL. Returns false if it is no operation, or
 * not on a file that counts. */
bool fr_handles_translate(fr_handles *handles, fr_thread_files *thread, const fr_slot *slot,
                          const char *name, fr_file_op *op);
void fr_handles_free(fr_handles *handles);

#endif
