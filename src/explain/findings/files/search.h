/* What the finders of faults in file I/O share. Each marks the accesses that its fix would remove
 * or shorten; fr_file_search_finish turns the marks into edits, and asks for the fault. */
#ifndef FR_EXPLAIN_FINDINGS_FILES_SEARCH_H
#define FR_EXPLAIN_FINDINGS_FILES_SEARCH_H
#include "explain/findings/search.h"

enum {
    FR_LEAST_FILE_SAVING_NS = 10000000, /* one wait for a disk can take this long */
    FR_SMALL_REQUEST_BYTES = 1 << 16, /* below this, a call costs more than its bytes */
    FR_BUFFER_BYTES = 1 << 20, /* that a fix gathers requests into */
    FR_LEAST_OUTPUTS = 3, /* fewer are the first and the last state, which a job needs */
    FR_EXCHANGE_BYTES_PER_NS = 5, /* where a fix has ranks pass data to each other */
};

/* What is known of each file, over all ranks. */
typedef struct {
    uint64_t bytes[2], opens;
    double read_ns;
    uint32_t mpi_processes, last_mpi_process; /* that transfer through MPI-IO; the last + 1 */
    bool is_directory;
} fr_file_facts;

struct fr_file_survey {
    bool matters; /* file I/O takes long enough for a finding */
    fr_file_facts *files;
    bool *major_patterns; /* those that get findings of their own */
    fr_tally large_bytes, large_ns; /* of large requests, by mount and direction */
};

fr_file_survey *fr_file_survey_make(const fr_trace *trace);
void fr_file_survey_free(fr_file_survey *survey);

typedef struct {
    const fr_file_access *access;
    int64_t kept_ns;
    int64_t unsure_ns; /* of that, what may go too */
} fr_file_mark;

/* The evidence for one candidate. */
typedef struct {
    FR_VEC(fr_file_mark) marks;
    unsigned variant;
    double sums[3]; /* the finder's own */
    uint32_t wait_site; /* and so is this */
    /* Set before the finder concludes. */
    uint64_t count, bytes; /* of the marked transfers, or if there are none, of all marks */
    const fr_file_access *example; /* at the site that saves most */
    const char *library; /* that made the calls there for the program, or "" */
} fr_file_case;

/* Start from zeros and a search. */
typedef struct {
    fr_search *search;
    FR_VEC(fr_file_case) cases;
    size_t least_marks;
    /* The slowest tenth of a case's calls has waited for the device, which the fix leaves as it
     * is. */
    bool keeps_stalls;
    bool in_turns; /* the ranks' savings add up */
    bool assumes_streaming; /* what its marks keep comes from fr_streaming_ns */
} fr_file_search;

/* The case for this access's files. Valid until the next call. */
fr_file_case *fr_file_case_for(fr_file_search *in, unsigned variant, const fr_file_access *access);
/* After the fix the access takes `kept_ns`. Returns its case, as above. */
fr_file_case *fr_file_mark_access(fr_file_search *in, unsigned variant,
                                  const fr_file_access *access, double kept_ns);
/* Sets the candidate's fault, and the evidence that is the finder's own. */
typedef void fr_file_concluder(fr_finding *candidate, const fr_file_case *found);
void fr_file_search_finish(fr_file_search *in, fr_file_concluder *conclude);

/* Its time without waiting for other ranks, or for its core. */
int64_t fr_access_ns(const fr_search *search, const fr_file_access *access);
/* What that many bytes take in large requests on the access's file system: as measured in this run,
 * or else at 1 GB/s. */
double fr_streaming_ns(const fr_search *search, const fr_file_access *access, uint64_t bytes);

/* A finder's memory of each file, within one thread. Start from zeros and the size of a state. */
typedef struct {
    size_t size;
    char *states;
    uint32_t *locations; /* whose state it is, + 1 */
} fr_file_states;

/* Zeros, at a thread's first access under that key: a file, or a pattern. */
void *fr_file_state(fr_file_states *states, const fr_trace *trace, const fr_file_access *access,
                    uint32_t key);
void fr_file_states_free(fr_file_states *states);

/* Steps through the accesses that have events: start from NULL, and stop at NULL. */
const fr_file_access *fr_next_access(const fr_trace *trace, const fr_file_access *access);

/* How many like it an access with an event stands for. That is 1, except in a thinned run. */
static inline double fr_access_weight(const fr_trace *trace, const fr_file_access *access)
{
    double weight = fr_pool_of(trace, access->event)->weight;
    return weight > 1 ? weight : 1;
}

static inline bool fr_is_one_file(const fr_trace *trace, const fr_file_access *access)
{
    return !fr_trace_source(trace)->files.at[access->op.file].is_pattern;
}

#endif
