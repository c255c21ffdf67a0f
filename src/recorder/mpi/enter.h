/* Decides whether a call is recorded, and hands it to its handler or straight to MPI. */
#ifndef FR_RECORDER_MPI_ENTER_H
#define FR_RECORDER_MPI_ENTER_H

#include "recorder/mpi/wrapper.h"

/* Leaves binding->real NULL if no loaded library has the function. */
void fr_mpi_bind(const fr_mpi_row *row, fr_mpi_binding *binding);

/* The body of every wrapper. `profiling` is set for the PMPI_ name. `caller` is the wrapper's
 * return address, and `anchor` its caller's stack pointer. */
int fr_mpi_enter(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling, fr_word *arguments,
                 void *caller, void *anchor);

static inline __attribute__((always_inline)) int
fr_mpi_enter_inline(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling,
                    fr_word *arguments, void *caller, void *anchor)
{
    if (__builtin_expect(!atomic_load_explicit(&binding->bound, memory_order_acquire), 0)) {
        fr_mpi_bind(row, binding);
        if (!binding->real)
            return fr_mpi.known ? fr_mpi.abi.error_other : 1;
    }
    if (binding->tool && !profiling)
        return row->forward(binding->tool, arguments);

    fr_thread *thread = !fr_mpi.known ? NULL : fr_self ? fr_self : fr_thread_attach();
    if (!thread || fr_call_is_nested(thread, (uintptr_t)anchor))
        return row->forward(binding->real, arguments);

    const fr_callee callee = {row->name, binding->id, row->handler->class};
    fr_mpi_call call = {thread, row, binding, arguments, 0};
    if (fr_call_open(thread, callee, (uintptr_t)caller, (uintptr_t)anchor)) {
        row->handler->record(&call);
    } else {
        call.result = row->forward(binding->real, arguments);
        fr_call_abandon(thread);
    }
    return call.result;
}

#endif
