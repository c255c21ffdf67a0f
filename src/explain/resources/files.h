/* File operations summed by file, pattern, file system, rank and call site.
 *
 * Layers are counted apart, so nothing is counted twice: operations and bytes are those of the C
 * library, whoever called it; `mpi` has what the program asked of MPI-IO; and time is that of the
 * program's own calls, without their waiting for other ranks. */
#ifndef FR_EXPLAIN_RESOURCES_FILES_H
#define FR_EXPLAIN_RESOURCES_FILES_H
#include "explain/time/account.h"

enum { FR_REQUEST_CLASSES = 7, FR_KEPT_ERRORS = 4 };
/* The least size in each class. */
extern const uint64_t fr_request_classes[FR_REQUEST_CLASSES];

/* Pairs are for reading and writing. */
typedef struct {
    uint32_t id; /* a file, a pattern, a file on that file system, a process or a site */
    uint32_t processes, writers, last_process, last_writer; /* the last two + 1 */
    uint32_t main_pattern; /* of a site: where most of its time goes */
    uint64_t calls; /* of the program's */
    uint64_t done[FR_FILE_ACTION_COUNT], failed;
    struct {
        uint8_t number;
        uint64_t count;
    } errors[FR_KEPT_ERRORS];
    uint64_t bytes[2], mapped_bytes;
    uint64_t buffered; /* reads and writes that did not reach the kernel */
    uint64_t sequential, strided, random;
    uint64_t requests[2][FR_REQUEST_CLASSES];
    struct {
        uint64_t calls, opens, syncs, transfers[2], collective, bytes[2];
    } mpi;
    double ns, action_ns[FR_FILE_ACTION_COUNT];
} fr_file_sums;
typedef FR_VEC(fr_file_sums) fr_file_rows;

/* Each table has the longest first. */
typedef struct {
    fr_file_rows files, patterns, filesystems, processes, sites;
    /* Past FR_LISTED_FILES, `files` are left out, and summed here by pattern. */
    fr_file_rows other_files;
    fr_file_sums total;
} fr_file_profile;

enum { FR_LISTED_FILES = 10000 };

fr_file_profile fr_file_profile_make(const fr_account *account);
void fr_file_profile_free(fr_file_profile *profile);

/* Lookups, listings, changes and removals that succeeded. */
uint64_t fr_metadata_calls(const fr_file_sums *sums);
/* "sequential", "strided", "random" or "mixed"; NULL if nothing was transferred. */
const char *fr_access_pattern(const fr_file_sums *sums);

#endif
