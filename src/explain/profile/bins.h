/* Sums by key and bin of time, in bounded memory: the bins grow as the table fills. */
#ifndef FR_EXPLAIN_PROFILE_BINS_H
#define FR_EXPLAIN_PROFILE_BINS_H
#include "explain/profile/call_tree.h"
#include "explain/resources/files.h"
#include "explain/resources/traffic.h"

enum { FR_BIN_VALUES = 4, FR_MOST_BINS = 4096, FR_RANK_BITS = 22 };

typedef struct {
    uint64_t key; /* of up to 52 bits */
    uint32_t bin;
    double values[FR_BIN_VALUES];
} fr_bin_cell;

typedef struct {
    int64_t length_ns, bin_ns;
    size_t most_cells; /* it has more only if there is one bin */
    FR_VEC(fr_bin_cell) cells;
    fr_map ids;
} fr_binned;

/* Doubles the bins' length. Returns false if there is only one. */
bool fr_binned_coarsen(fr_binned *binned);
/* By key, then bin. Add no more after this. */
void fr_binned_sort(fr_binned *binned);
void fr_binned_free(fr_binned *binned);

/* Keys are leaves; values are their time, and the waiting in it. */
fr_binned fr_bin_code(const fr_lanes *lanes, const fr_call_tree *tree, size_t most_cells);

/* The least shift of ranks that leaves no more than `most` pairs. */
unsigned fr_shift_for_pairs(const fr_traffic *traffic, size_t most);
/* Keys are the shifted sender, FR_RANK_BITS up, and receiver; values are messages and bytes. The
 * first has one bin, and is exact also for a thinned run. */
fr_binned fr_sum_messages(const fr_trace *trace, const fr_traffic *traffic, unsigned shift);
fr_binned fr_bin_messages(const fr_trace *trace, unsigned shift, size_t most_cells);

/* The file patterns that take the most time, each by itself, and all others under the next key. */
typedef struct {
    const fr_trace *trace;
    uint32_t count; /* by themselves */
    uint32_t *keys; /* for each pattern */
    bool *counts_mpi; /* for each pattern: only MPI-IO's bytes are known */
} fr_file_keys;
fr_file_keys fr_file_keys_make(const fr_trace *trace, const fr_file_profile *files, size_t most);
void fr_file_keys_free(fr_file_keys *keys);

/* Its values are time, calls, bytes read and bytes written, as fr_file_profile counts them. */
typedef struct {
    uint32_t key;
    fr_window stretch;
    double values[FR_BIN_VALUES];
} fr_file_use;
/* Returns false if the access has no time of its own, or adds nothing. */
bool fr_file_use_of(const fr_file_keys *keys, const fr_file_access *access, fr_file_use *use);
fr_binned fr_bin_files(const fr_file_keys *keys, size_t most_cells);

#endif
