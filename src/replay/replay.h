/* The replays of a report, which need no more than 8 bytes an event, and can run anywhere. */
#ifndef FR_REPLAY_REPLAY_H
#define FR_REPLAY_REPLAY_H

#include "replay/edits.h"
#include "trace/trace.h"

enum { FR_MOST_FIXES = 48 };

typedef struct {
    /* Where two change one dependency, the later counts. They are borrowed. */
    fr_edits fixes[FR_MOST_FIXES];
    uint32_t fix_count;
    bool is_ideal; /* transfers are instant; it has no fixes */
    int64_t call_cost_ns; /* of recording a call, which is taken out */
} fr_replay;

typedef struct {
    int64_t runtime_ns;
    int64_t extrapolated_ns; /* the part of it that dropped stretches add to their length */
    int64_t finalize_ns; /* when the last rank enters MPI_Finalize, without that part */
} fr_replay_result;

/* Of the trace it reads what explain/distributed/replays.c passes on. */
fr_replay_result fr_replay_run(const fr_trace *trace, const fr_replay *replay);

/* Carries out replays that do not depend on each other. */
typedef void fr_replay_runner(const fr_trace *trace, const fr_replay *replays, size_t count,
                              fr_replay_result *results);
/* On this machine's cores. */
fr_replay_runner fr_replay_here;

/* To MPI, time in the runtimes of threads and devices is work like any other. But in
 * libforerun-tasks, ranks wait for each other. */
static inline bool fr_is_within_rank(const fr_trace *trace, uint8_t class)
{
    if (class == FR_CLASS_TASK && fr_trace_dataflow(trace))
        return false;
    return fr_is_thread_class(class) || class == FR_CLASS_DEVICE || class == FR_CLASS_STREAM ||
           class == FR_CLASS_KERNEL || class == FR_CLASS_COPY;
}

#endif
