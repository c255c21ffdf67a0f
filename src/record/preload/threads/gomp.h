/* GCC's OpenMP runtime has no interface for tools, so the calls that the compiler makes are
 * wrapped. */
#ifndef FR_RECORD_PRELOAD_THREADS_GOMP_H
#define FR_RECORD_PRELOAD_THREADS_GOMP_H
#include "record/preload/threads/sync.h"

/* X(name, handler, construct) */
#define FR_GOMP_FUNCTIONS(X) \
    X(GOMP_parallel, parallel, PARALLEL) \
    X(GOMP_parallel_reductions, parallel, PARALLEL) \
    X(GOMP_parallel_sections, parallel, PARALLEL) \
    X(GOMP_parallel_loop_static, parallel, PARALLEL) \
    X(GOMP_parallel_loop_dynamic, parallel, PARALLEL) \
    X(GOMP_parallel_loop_guided, parallel, PARALLEL) \
    X(GOMP_parallel_loop_runtime, parallel, PARALLEL) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, parallel, PARALLEL) \
    X(GOMP_parallel_loop_nonmonotonic_guided, parallel, PARALLEL) \
    X(GOMP_parallel_loop_nonmonotonic_runtime, parallel, PARALLEL) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, parallel, PARALLEL) \
    X(GOMP_barrier, wait, BARRIER) \
    X(GOMP_barrier_cancel, wait, BARRIER) \
    X(GOMP_loop_end, wait, BARRIER) \
    X(GOMP_loop_end_cancel, wait, BARRIER) \
    X(GOMP_sections_end, wait, BARRIER) \
    X(GOMP_sections_end_cancel, wait, BARRIER) \
    X(GOMP_single_copy_start, wait, BARRIER) \
    X(GOMP_single_copy_end, wait, BARRIER) \
    X(GOMP_taskwait, wait, TASKWAIT) \
    X(GOMP_taskwait_depend, wait, TASKGROUP) \
    X(GOMP_taskgroup_end, wait, TASKGROUP) \
    X(GOMP_task, task, TASK) \
    X(GOMP_taskloop, task, TASKGROUP) \
    X(GOMP_taskloop_ull, task, TASKGROUP) \
    X(GOMP_critical_start, acquire, CRITICAL) \
    X(GOMP_critical_end, release, CRITICAL) \
    X(GOMP_critical_name_start, acquire, CRITICAL) \
    X(GOMP_critical_name_end, release, CRITICAL) \
    X(GOMP_atomic_start, acquire, ATOMIC) \
    X(GOMP_atomic_end, release, ATOMIC) \
    X(GOMP_ordered_start, acquire, ORDERED) \
    X(GOMP_ordered_end, release, ORDERED) \
    X(omp_set_lock, acquire, LOCK) \
    X(omp_set_lock_, acquire, LOCK) \
    X(omp_set_nest_lock, acquire, LOCK) \
    X(omp_set_nest_lock_, acquire, LOCK) \
    X(omp_unset_lock, release, LOCK) \
    X(omp_unset_lock_, release, LOCK) \
    X(omp_unset_nest_lock, release, LOCK) \
    X(omp_unset_nest_lock_, release, LOCK)

#define FR_GOMP_NUMBER(name, ...) FR_##name,
enum { FR_GOMP_FUNCTIONS(FR_GOMP_NUMBER) FR_GOMP_COUNT };

/* No function takes more arguments than this. */
#define FR_GOMP_PARAMETERS \
    fr_word a, fr_word b, fr_word c, fr_word d, fr_word e, fr_word f, fr_word g, fr_word h, \
        fr_word i, fr_word j, fr_word k
typedef fr_word fr_gomp_function(FR_GOMP_PARAMETERS);

/* One loaded runtime. Python's packages bring a copy each, and a call must reach its own. */
typedef struct {
    fr_gomp_function *functions[FR_GOMP_COUNT];
    int (*max_threads)(void);
    bool is_gnu; /* others have the same functions, and are recorded through OMPT or not at all */
} fr_gomp;

/* The one that all code uses, if the program is linked with one and has called it. */
extern const fr_gomp *_Atomic fr_gomp_linked;
/* That of the region that the thread is in, or NULL. */
extern _Thread_local const fr_gomp *fr_gomp_current;
/* The one that the code at `address` would have called. Never NULL. */
const fr_gomp *fr_gomp_find(uintptr_t address);
/* A function that the runtime lacks, as where a library has serial stubs of a few. Never NULL. */
fr_gomp_function *fr_gomp_stray(size_t function, uintptr_t address);

#endif
