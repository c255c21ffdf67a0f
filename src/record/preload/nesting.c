/* Calls that come while another is being recorded. Most are MPI's own. The program's come from its
 * callbacks and signal handlers, perhaps on other stacks. */
#include "record/preload/call.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/memory.h"
#include "record/preload/unwind.h"

enum { MOST_FRAMES_BETWEEN = 32 };

static bool is_on_signal_stack(void)
{
    stack_t now = {0};
    syscall(SYS_sigaltstack, NULL, &now);
    return now.ss_flags & SS_ONSTACK;
}

bool fr_call_is_nested_across_stacks(const fr_thread *thread, uintptr_t anchor)
{
    /* The stack of a coroutine may have been freed with a call open on it. */
    bool is_own = fr_is_on_own_stack(thread, thread->anchor);
    if (anchor == thread->anchor ||
        (!is_own && !fr_is_readable((const uintptr_t *)thread->anchor - 1)) ||
        !fr_wrapper_is_alive(thread))
        return false;
    /* Further out on the same stack, it has been left by longjmp. But a signal stack may be an
     * array in a frame out there. */
    return !is_own || !fr_is_on_own_stack(thread, anchor) || is_on_signal_stack();
}

/* MPI also calls libraries that we know nothing of, so only the program itself counts, and those
 * libraries that have called MPI. One that defines the symbol is a tool, which passes a call on. */
static bool is_program(fr_module *module, const char *symbol)
{
    return (module->object == fr_first_object() ||
            (module->calls_mpi && fr_may_be_users_kind(fr_module_kind(module)))) &&
           !fr_object_find(module->object, symbol);
}

bool fr_call_is_from_program(const fr_thread *thread, const char *symbol, uintptr_t caller,
                             uintptr_t anchor)
{
    fr_library_kind kind = fr_code_kind(caller);
    fr_stack_walk walk;
    if ((fr_is_runtime_kind(kind) && kind != FR_LIBRARY_MPI_BINDING) ||
        !fr_unwind_begin(&walk, anchor))
        return false;
    /* Up to the outer wrapper. */
    for (int i = 0; i < MOST_FRAMES_BETWEEN && walk.module && walk.rsp != thread->anchor &&
                    fr_module_kind(walk.module) != FR_LIBRARY_FORERUN;
         i++) {
        if (is_program(walk.module, symbol))
            return true;
        if (!fr_unwind_step(&walk))
            break;
    }
    return false;
}

fr_outer_call fr_call_suspend(fr_thread *thread)
{
    fr_outer_call outer = {thread->anchor,        thread->caller, thread->scratch,
                           thread->scratch_bytes, thread->site,   thread->in_file_call};
    thread->scratch = NULL;
    thread->scratch_bytes = thread->anchor = 0;
    thread->in_file_call = false;
    return outer;
}

void fr_call_resume(fr_thread *thread, const fr_outer_call *outer)
{
    int saved = errno;
    thread->anchor = outer->anchor;
    thread->caller = outer->caller;
    fr_polls_close(thread);
    fr_memory_free(thread->scratch, thread->scratch_bytes);
    thread->scratch = outer->scratch;
    thread->scratch_bytes = outer->scratch_bytes;
    thread->in_file_call = outer->in_file_call;
    thread->ring->call.site = thread->site = outer->site;
    thread->ring->call.awaits = FR_AWAITS_UNKNOWN;
    fr_call_begin(thread);
    errno = saved;
}
