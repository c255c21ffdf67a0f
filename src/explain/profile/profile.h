/* Where the time went: by function, source line, call site and call path. Sums are over all
 * threads, and each table is sorted with the longest first. */
#ifndef FR_EXPLAIN_PROFILE_PROFILE_H
#define FR_EXPLAIN_PROFILE_PROFILE_H

#include "explain/time/path.h"

typedef enum {
    FR_REGION_NAMED,
    FR_REGION_CALL,
    FR_REGION_SAMPLED, /* a function; it has visits if the source is instrumented */
    FR_REGION_FILE_CALL,
    FR_REGION_THREAD_CALL,
    FR_REGION_DEVICE_CALL,
    FR_REGION_DEVICE_WORK
} fr_region_kind;

typedef struct {
    fr_region_kind kind;
    uint32_t name;
    uint32_t place; /* its hottest line, if it was sampled */
    uint64_t visits;
    double inclusive_ns, exclusive_ns, waiting_ns, critical_ns;
    /* Of a sampled function: computing in all that it calls, and in the libraries among that. */
    double callees_ns, libraries_ns;
    uint32_t main_caller; /* of a library's function: a place, or FR_NONE */
    double max_rank_ns; /* inclusive, on the rank with the most */
    uint32_t max_rank;
} fr_region_row;

/* A source line that was sampled, or a call site. */
typedef struct {
    uint32_t id; /* a place or a site */
    uint64_t visits;
    double ns, waiting_ns, critical_ns;
    double libraries_ns; /* of a line: computing in the libraries that it calls */
} fr_code_row;
typedef FR_VEC(fr_code_row) fr_code_rows;

typedef struct {
    uint32_t frame, function; /* the innermost caller, and the name of what it called */
    double ns;
} fr_path_row;

typedef struct {
    FR_VEC(fr_path_row) paths;
    FR_VEC(fr_region_row) regions;
    fr_code_rows lines, sites;
} fr_profile;

/* The kind of the calls at a site of that class. */
fr_region_kind fr_kind_of_call(unsigned class);

/* `path` may be NULL. */
fr_profile fr_profile_make(const fr_account *account, const fr_path *path);
void fr_profile_free(fr_profile *profile);

#endif
