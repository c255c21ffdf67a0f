/* Wait states, and the code that caused them. */
#ifndef FR_EXPLAIN_TIME_WAITS_H
#define FR_EXPLAIN_TIME_WAITS_H

#include "trace/trace.h"

typedef struct {
    fr_wait_kind kind;
    uint32_t site; /* that waited */
    uint32_t cause_site; /* that the late rank reached too late */
    uint32_t cause_place; /* where that rank had spent most of the time */
    uint32_t cause_rank; /* that was late by the most */
    uint64_t count;
    double ns, cause_rank_ns;
} fr_wait_row;

typedef struct {
    double kind_ns[FR_WAIT_KIND_COUNT];
    double *pool_ns; /* for each pool: the waiting in its calls, without FR_WAIT_INIT */
    FR_VEC(fr_wait_row) rows; /* longest first */
} fr_waits;

fr_waits fr_waits_find(const fr_trace *trace);
void fr_waits_free(fr_waits *waits);
const char *fr_wait_name(fr_wait_kind kind);

/* How much of calls that take `call_ns` is waiting, if they were held up for `held_ns`. No time in
 * a call between threads is work, and all of MPI_Init is start-up. */
static inline double fr_waiting_in(const fr_pool *pool, double call_ns, double held_ns)
{
    return fr_is_thread_class(pool->class) ? call_ns : pool->class == FR_CLASS_INIT ? 0 : held_ns;
}

/* Whether a core wait in the pool's calls counts as waiting. Elsewhere it is start-up or files, or
 * waiting in any case. */
static inline bool fr_core_wait_is_waiting(const fr_pool *pool)
{
    return fr_is_mpi_class(pool->class) && !fr_is_file_class(pool->class) &&
           pool->class != FR_CLASS_INIT && pool->class != FR_CLASS_FINALIZE;
}

/* When one call stops waiting. Sets `kind` to what it waited for the longest. */
int64_t fr_end_of_waiting(const fr_trace *trace, const fr_location *location, uint32_t event,
                          fr_wait_kind *kind);

#endif
