/* Decides whether a call is recorded, and hands it to its handler or straight to MPI. */
#ifndef FR_RECORD_PRELOAD_MPI_ENTER_H
#define FR_RECORD_PRELOAD_MPI_ENTER_H

#include "record/preload/mpi/wrapper.h"

enum {
#define FR_MPI(name, ...) FR_MPI_ROW_##name,
#define FR_MPI_UNRECORDED(name)
#include "record/preload/mpi/functions.def"
#undef FR_MPI
#undef FR_MPI_UNRECORDED
    FR_MPI_ROWS
};
extern fr_mpi_binding fr_mpi_bindings[FR_MPI_ROWS];

/* Binds the row if need be. Returns the function that the call goes to unrecorded: a tool's, a
 * stub, or that of an unknown MPI. Otherwise NULL, also if no loaded library has the function. */
void *fr_mpi_divert(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling,
                    uintptr_t caller);
void fr_mpi_enter_nested(fr_mpi_call *call, bool profiling, uintptr_t caller, uintptr_t anchor);

/* The body of every wrapper. `profiling` is set for the PMPI_ name. `caller` is the wrapper's
 * return address, and `anchor` its caller's stack pointer. */
int fr_mpi_enter(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling, fr_word *arguments,
                 void *caller, void *anchor);

static inline __attribute__((always_inline)) void fr_mpi_record(fr_mpi_call *call, uintptr_t caller,
                                                                uintptr_t anchor)
{
    const fr_mpi_row *row = call->row;
    const fr_callee callee = {row->name, 1 + (uint32_t)(call->binding - fr_mpi_bindings),
                              row->handler->class};
    if (fr_call_open(call->thread, callee, caller, anchor)) {
        row->handler->record(call);
    } else {
        call->result = row->forward(call->binding->real, call->arguments);
        fr_call_abandon(call->thread);
    }
}

static inline __attribute__((always_inline)) int
fr_mpi_enter_inline(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling,
                    fr_word *arguments, void *caller, void *anchor)
{
    if (__builtin_expect(!atomic_load_explicit(&binding->is_plain, memory_order_acquire), 0)) {
        void *other = fr_mpi_divert(row, binding, profiling, (uintptr_t)caller);
        if (other)
            return row->forward(other, arguments);
        if (!binding->real)
            return fr_mpi.known ? fr_mpi.abi.error_other : 1;
    }
    fr_thread *thread = fr_self ? fr_self : fr_thread_attach();
    if (!thread)
        return row->forward(binding->real, arguments);
    if (fr_call_is_nested(thread, (uintptr_t)anchor)) {
        fr_mpi_call nested = {thread, row, binding, arguments, 0};
        fr_mpi_enter_nested(&nested, profiling, (uintptr_t)caller, (uintptr_t)anchor);
        return nested.result;
    }
    fr_mpi_call call = {thread, row, binding, arguments, 0};
    fr_mpi_record(&call, (uintptr_t)caller, (uintptr_t)anchor);
    return call.result;
}

#endif
