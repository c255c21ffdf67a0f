#include "record/preload/mpi/enter.h"

#include <errno.h>
#include <string.h>

#include "record/preload/connection.h"
#include "record/preload/loader/dynamic.h"
#include "record/preload/process.h"

fr_mpi_binding fr_mpi_bindings[FR_MPI_ROWS];
static _Atomic bool is_any_bound;

/* Two threads may do this at once; they then write the same values. */
static void bind(const fr_mpi_row *row, fr_mpi_binding *binding)
{
    int saved = errno;
    fr_mpi_identify();
    char profiling_name[64] = "P";
    stpcpy(profiling_name + 1, row->name);
    fr_definition plain = fr_define_after(fr_own_object(), row->name),
                  real = fr_define_after(fr_own_object(), profiling_name);
    binding->real = real.address ? real.address : plain.address;
    binding->tool = real.address && plain.module != real.module ? plain.address : NULL;
    binding->is_contested = plain.is_contested;
    /* A library may have a few serial stand-ins, and no MPI behind them. */
    binding->is_plain = fr_mpi.known && real.address && !binding->tool && !plain.is_contested;
    binding->is_mpi = fr_mpi.known && real.address;
    for (const char *letter = row->signature; *letter; letter++)
        if (*letter != '.')
            binding->position[*letter - 'A'] = (uint8_t)(letter - row->signature + 1);

    if (row->handler->class == FR_CLASS_INIT && !fr_mpi.known && real.address) {
        fr_report_gap(FR_GAP_UNKNOWN_MPI, fr_module_path(real.module));
        fr_process_note_init();
        fr_process_note_finalize();
    }
    is_any_bound = true;
    atomic_store_explicit(&binding->bound, binding->real != NULL, memory_order_release);
    errno = saved;
}

void fr_mpi_unbind(void)
{
    if (!is_any_bound || (fr_mpi.known && fr_mpi.module->is_permanent))
        return;
    is_any_bound = false;
    for (fr_mpi_binding *each = fr_mpi_bindings; each < fr_mpi_bindings + FR_MPI_ROWS; each++)
        each->bound = each->is_plain = false;
}

/* Python's packages keep their libraries private, so one may use MPI and another its own stubs.
 * Returns the function that the caller means, or NULL if that is MPI's. */
static void *settle_contest(const fr_mpi_row *row, const fr_mpi_binding *binding, uintptr_t caller)
{
    static _Thread_local struct {
        uintptr_t caller;
        const fr_mpi_binding *binding;
        void *function;
    } known[4], *latest;
    latest = &known[caller / 2 % FR_COUNT(known)];
    if (latest->caller != caller || latest->binding != binding) {
        void *function = fr_lookup_for(caller, row->name);
        latest->function =
            function && fr_module_at((uintptr_t)function) == fr_mpi.module ? NULL : function;
        latest->caller = caller;
        latest->binding = binding;
    }
    return latest->function;
}

/* A callback that ends in a call may jump there, so that MPI seems to be the caller. But MPI
 * reaches a callback through a pointer, and a function of ours by its name. */
static bool is_called_through_pointer(uintptr_t caller)
{
#ifdef __x86_64__
    const uint8_t *after = (const uint8_t *)caller;
    return fr_code_kind(caller) == FR_LIBRARY_MPI && after[-5] != 0xe8 &&
           !(after[-6] == 0xff && after[-5] == 0x15);
#else
    return (void)caller, false;
#endif
}

/* A question such as MPI_Comm_rank is not worth cutting the outer call short. */
void fr_mpi_enter_nested(fr_mpi_call *call, bool profiling, uintptr_t caller, uintptr_t anchor)
{
    fr_thread *thread = call->thread;
    const fr_mpi_row *row = call->row;
    bool is_callback = row->handler->class != FR_CLASS_LOCAL &&
                       (fr_call_is_from_program(thread, row->name, caller, anchor) ||
                        (!profiling && !thread->runs_mpi_io && is_called_through_pointer(caller)));
    if (!is_callback || !fr_call_is_running(thread)) {
        thread->ring->lost_events += is_callback;
        call->result = row->forward(call->binding->real, call->arguments);
        return;
    }
    fr_outer_call outer = fr_call_suspend(thread);
    fr_mpi_record(call, caller, anchor);
    if (thread == fr_self)
        fr_call_resume(thread, &outer);
}

void *fr_mpi_divert(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling,
                    uintptr_t caller)
{
    if (!atomic_load_explicit(&binding->bound, memory_order_acquire))
        bind(row, binding);
    if (binding->is_contested && !profiling) {
        void *own = settle_contest(row, binding, caller);
        return own ? own : binding->is_mpi ? NULL : binding->real;
    }
    return binding->tool && !profiling ? binding->tool : binding->is_mpi ? NULL : binding->real;
}

int fr_mpi_enter(const fr_mpi_row *row, fr_mpi_binding *binding, bool profiling, fr_word *arguments,
                 void *caller, void *anchor)
{
    return fr_mpi_enter_inline(row, binding, profiling, arguments, caller, anchor);
}

static void record_time_alone(fr_mpi_call *call)
{
    fr_mpi_run(call);
    fr_call_close(call->thread);
}

const fr_mpi_handler fr_mpi_local = {FR_CLASS_LOCAL, record_time_alone};
