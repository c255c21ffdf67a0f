/* Generates runs whose answers are known on paper. A test scripts each rank; a plain simulator,
 * which shares no code with the replay, works out the times; and the result is stored as a run.
 *
 * A call's site is the test's own source line. A message of more than SIM_EAGER_BYTES starts to
 * travel only once its receive is posted, and holds its sender until it has arrived. */
#ifndef FR_TESTS_SUPPORT_SIM_H
#define FR_TESTS_SUPPORT_SIM_H

#include "explain/report/report.h"
#include "format/chunk.h"

enum { SIM_EAGER_BYTES = 65536, SIM_EVERYONE = -1 };

typedef enum {
    SIM_WORK,
    SIM_PREEMPTED,
    SIM_SEND,
    SIM_RECV,
    SIM_ISEND,
    SIM_IRECV,
    SIM_WAITALL,
    SIM_COLLECTIVE,
    SIM_FILE,
    SIM_PROBE /* only stored */
} sim_kind;

typedef struct {
    sim_kind kind;
    int line;
    const char *function; /* that does the work; NULL for work that is not sampled */
    int64_t ns; /* if a collective has one, it waits that long and for nobody */
    int peer; /* or the root */
    uint64_t bytes;
    fr_pattern pattern;
    int first, count; /* the ranks of a collective; all if `count` is 0 */
    uint16_t flags;
    fr_file_op file; /* file 0 is /data/shared, and each other /data/part.N */
    uint32_t event; /* the message or collective; set by sim_add */
} sim_step;

typedef struct {
    int ranks;
    int64_t call_ns; /* what any call takes at least */
    int64_t latency_ns;
    int64_t ns_per_kb;
    bool probes; /* a blocking receive does its waiting in a probe before it */
    int ranks_per_core; /* 0 for 1 */
    int ranks_per_host; /* 0 for all */
    /* A host's clock is ahead by this much times its number, and gains so many parts per million.
     */
    int64_t clock_offset_ns, clock_drift_ppm;
    /* If set, the run is thinned: from this time on, one stretch of that length in four is kept. */
    int64_t window_ns;
    const char *topology; /* of each host, as hwloc describes a synthetic one; or NULL */
    /* If set, a host's power. It doubles at that time, unless that is 0. */
    int64_t watts, doubles_at_ns;
} sim_machine;

typedef struct sim sim;

sim *sim_new(sim_machine machine);
/* A step with a peer outside the job is left out. */
void sim_add(sim *job, int rank, sim_step step);

#define SIM(job, rank, ...) sim_add(job, rank, (sim_step){.line = __LINE__, __VA_ARGS__})
#define WORK(job, rank, name, time) \
    SIM(job, rank, .kind = SIM_WORK, .function = (name), .ns = (time))
#define SEND(job, rank, to, size) SIM(job, rank, .kind = SIM_SEND, .peer = (to), .bytes = (size))
#define RECV(job, rank, from) SIM(job, rank, .kind = SIM_RECV, .peer = (from))
#define ISEND(job, rank, to, size) SIM(job, rank, .kind = SIM_ISEND, .peer = (to), .bytes = (size))
#define IRECV(job, rank, from) SIM(job, rank, .kind = SIM_IRECV, .peer = (from))
#define WAITALL(job, rank) SIM(job, rank, .kind = SIM_WAITALL)
#define COLLECTIVE(job, rank, how, root) \
    SIM(job, rank, .kind = SIM_COLLECTIVE, .pattern = (how), .peer = (root))
#define ALLREDUCE(job, rank) COLLECTIVE(job, rank, FR_PATTERN_ALL_TO_ALL, FR_PEER_NONE)

/* Each of these releases the job. Ranks that deadlock are killed two seconds later. */

/* Returns the run's path, and sets *runtime_ns unless that is NULL. */
const char *sim_store(sim *job, int64_t *runtime_ns);
fr_trace *sim_trace(sim *job);
/* Release it with sim_report_free. */
fr_report *sim_report(sim *job);
void sim_report_free(fr_report *report);

fr_chunk_writer *create_events(const char *run, const char *host);
fr_trace *load_trace(const char *path);

#endif
