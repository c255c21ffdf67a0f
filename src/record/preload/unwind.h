/* Walks the calling thread's stack by the call-frame information of its modules.
 *
 * It cannot fault: it reads no stack word and no table without knowing that it is there. It stops
 * at whatever it does not understand, such as a signal's frame, generated code or the filler at the
 * bottom of a coroutine. On other processors than x86-64 it finds no frames. */
#ifndef FR_RECORD_PRELOAD_UNWIND_H
#define FR_RECORD_PRELOAD_UNWIND_H

#include "record/preload/modules.h"

typedef struct {
    uintptr_t address; /* where the frame will go on */
    uintptr_t rsp, rbp, rbx;
    fr_module *module; /* of that address */
    /* Of the last step: */
    const uintptr_t *found_at; /* the word that holds `address` */
    bool had_fixed_size; /* the frame that it left has that size on every call */

    uintptr_t readable_page;
    const fr_module *checked;
} fr_stack_walk;

/* Starts at the frame that has called a wrapper: `anchor` is its stack pointer. */
bool fr_unwind_begin(fr_stack_walk *walk, uintptr_t anchor);
/* Moves on to the caller. Returns false at the end. */
bool fr_unwind_step(fr_stack_walk *walk);

/* Asks the kernel. */
bool fr_is_readable(const void *word);

#endif
