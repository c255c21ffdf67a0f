/* The tasks that libforerun-tasks has run, and the edges between them, over all ranks. */
#ifndef FR_TRACE_DATAFLOW_H
#define FR_TRACE_DATAFLOW_H

#include "base/task_notes.h"
#include "trace/trace.h"

/* A task runs from the end of its `start` event to the entry of its `end`. The pieces of the
 * program that submits tasks are among them. */
typedef struct {
    uint32_t start, end; /* on the worker that took it */
    uint32_t last; /* the latest end among its team */
    uint32_t created, parent; /* an event, and the task that it lies in; or FR_NONE */
    uint32_t worker; /* FR_NONE if its run's start was not seen */
    uint32_t first_edge, edge_count;
    uint32_t first_member, member_count; /* of its team, beside that worker */
    uint32_t flags; /* FR_START_ */
    int32_t priority;
    uint64_t step; /* it starts after all tasks of lower steps */
} fr_flow_task;

typedef struct {
    uint32_t from; /* an earlier task */
    uint64_t bytes; /* that came from another rank */
} fr_flow_edge;

typedef struct {
    uint32_t task, start, end;
} fr_flow_member;

/* One thread's part in one run. */
typedef struct {
    uint32_t location, begin, end; /* the last may be FR_NONE */
    uint32_t index, run;
    fr_task_order order;
    bool is_device;
    bool has_mpi_calls; /* of the program's own */
} fr_flow_worker;

struct fr_dataflow {
    FR_VEC(fr_flow_task) tasks; /* by step and start */
    FR_VEC(fr_flow_edge) edges;
    FR_VEC(fr_flow_member) members;
    FR_VEC(fr_flow_worker) workers;
    uint32_t run_count;
    uint64_t task_count, edge_count; /* without the program's pieces, and edges between those */
    uint64_t stolen; /* tasks that could move, and ran on another rank than their parent */
    double phase_ns[FR_PHASE_COUNT]; /* summed over workers */
};

static inline bool fr_is_program_piece(const fr_flow_task *task)
{
    return task->flags & FR_START_PROGRAM;
}

#endif
