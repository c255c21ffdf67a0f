
#include "recorder/mpi/enter.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "recorder/process.h"

/* A program is recorded from its start; a shell from its first transfer, and a launcher never. */
__attribute__((constructor(102))) static void start_early(void)
{
    int saved = errno;
    fr_mpi_identify(false);
    if (fr_mpi.known)
        fr_thread_attach();
    else
        fr_restore_weak_references(false);
    if (!fr_mpi.known && fr_process_wants_files(false))
        fr_thread_attach_quietly();
    errno = saved;
}

/* Two threads may do this at once; they then write the same values. */
void fr_mpi_bind(const fr_mpi_row *row, fr_mpi_binding *binding)
{
    int saved = errno;
    fr_mpi_identify(true);
    char profiling_name[64];
    snprintf(profiling_name, sizeof profiling_name, "P%s", row->name);
    void *plain = fr_lookup(row->name, true), *real = fr_lookup(profiling_name, true);
    binding->real = real ? real : plain;
    binding->tool = strcmp(fr_file_of(plain), fr_file_of(binding->real)) != 0 ? plain : NULL;
    for (const char *letter = row->signature; *letter; letter++)
        if (*letter != '.')
            binding->position[*letter - 'A'] = (uint8_t)(letter - row->signature + 1);
    /* Bindings lie side by side, so this is small, and different for each. */
    binding->id = (uint32_t)((uintptr_t)binding / sizeof *binding % (1U << 24));

    if (row->handler->class == FR_CLASS_INIT && fr_process_is_wanted()) {
        if (!fr_mpi.known)
            fr_process_warn("%s is an unknown MPI, and its calls are not recorded; Open MPI and "
                            "the MPICH family can be",
                            fr_file_of(binding->real));
        fr_process_adopt_child();
    }
    if (binding->real)
        atomic_store_explicit(&binding->bound, true, memory_order_release);
    else
        fr_process_warn("%s was called, but no loaded library has it", row->name);
    errno = saved;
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
