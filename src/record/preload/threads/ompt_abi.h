/* What the recorder needs of the OpenMP tool interface. The standard fixes these values, so no
 * runtime's header is needed to build; a test holds them against LLVM's. */
#ifndef FR_RECORD_PRELOAD_THREADS_OMPT_ABI_H
#define FR_RECORD_PRELOAD_THREADS_OMPT_ABI_H
#include "base/common.h"

/* X(our name, the standard's name, value) */
#define FR_OMPT_VALUES(X) \
    X(PARALLEL_BEGIN, ompt_callback_parallel_begin, 3) \
    X(PARALLEL_END, ompt_callback_parallel_end, 4) \
    X(TASK_CREATE, ompt_callback_task_create, 5) \
    X(TASK_SCHEDULE, ompt_callback_task_schedule, 6) \
    X(IMPLICIT_TASK, ompt_callback_implicit_task, 7) \
    X(SYNC_REGION_WAIT, ompt_callback_sync_region_wait, 16) \
    X(MUTEX_RELEASED, ompt_callback_mutex_released, 17) \
    X(DEPENDENCES, ompt_callback_dependences, 18) \
    X(MUTEX_ACQUIRE, ompt_callback_mutex_acquire, 26) \
    X(MUTEX_ACQUIRED, ompt_callback_mutex_acquired, 27) \
    X(SCOPE_BEGIN, ompt_scope_begin, 1) \
    X(SYNC_TASKWAIT, ompt_sync_region_taskwait, 5) \
    X(SYNC_TASKGROUP, ompt_sync_region_taskgroup, 6) \
    X(SYNC_REDUCTION, ompt_sync_region_reduction, 7) \
    X(SYNC_END_OF_REGION, ompt_sync_region_barrier_implicit_parallel, 9) \
    X(MUTEX_CRITICAL, ompt_mutex_critical, 5) \
    X(MUTEX_ATOMIC, ompt_mutex_atomic, 6) \
    X(MUTEX_ORDERED, ompt_mutex_ordered, 7) \
    X(TASK_IMPLICIT, ompt_task_implicit, 2) \
    X(TASK_EXPLICIT, ompt_task_explicit, 4) \
    X(TASK_YIELD, ompt_task_yield, 2) \
    X(TASK_SWITCH, ompt_task_switch, 7) \
    X(DEPENDS_IN, ompt_dependence_type_in, 1)

#define FR_OMPT_VALUE(ours, theirs, value) FR_OMPT_##ours = (value),
enum { FR_OMPT_VALUES(FR_OMPT_VALUE) };

typedef void fr_ompt_function(void);
typedef fr_ompt_function *fr_ompt_lookup(const char *name);

typedef struct {
    int (*initialize)(fr_ompt_lookup *lookup, int initial_device, uint64_t *tool_data);
    void (*finalize)(uint64_t *tool_data);
    uint64_t tool_data;
} fr_ompt_tool;

typedef struct {
    uint64_t variable;
    int type;
} fr_ompt_dependence;

#endif
