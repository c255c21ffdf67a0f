/* The libraries that the program has loaded. None of these changes errno. */
#ifndef FR_RECORD_PRELOAD_MODULES_H
#define FR_RECORD_PRELOAD_MODULES_H

#include "format/names.h"
#include "record/preload/loader/entry.h"
#include "record/preload/loader/object.h"

typedef struct {
    _Atomic uintptr_t begin, end; /* `end` is 0 once it has been unloaded */
    fr_object *object;
    /* The index of its call-frame information, or NULL; and the segment in which that lies. */
    const uint8_t *frame_index, *frames_begin, *frames_end;
    _Atomic int kind; /* an fr_library_kind + 1, once that has been asked for */
    bool is_permanent; /* it came with the program, and so is never unloaded */
    bool calls_mpi; /* it has been seen on the stack of an MPI call */
    bool is_reviewed; /* see loader/references.c */
    _Atomic bool wants_pin;
    uint32_t last_pass;
} fr_module;

/* Changes whenever a module has gone, after which an address may belong to another. */
extern _Atomic uint32_t fr_modules_gone;

/* Brings the list up to date. Takes the loader's lock for its list of objects. */
void fr_modules_refresh(void);
/* In a forked child, that lock may be held by a thread that is no longer there. */
void fr_modules_note_fork(bool had_threads);
/* The module that holds `address`, or NULL. Only if that is unknown does it refresh the list. */
fr_module *fr_module_at(uintptr_t address);
fr_module *fr_module_of(fr_object *object);
/* NULL past the last. A module with no `end` is gone. */
fr_module *fr_module_number(size_t number);
/* These two accept NULL. The path of the program itself is "". */
fr_library_kind fr_module_kind(fr_module *module);
const char *fr_module_path(const fr_module *module);

/* That of the module at `address`, from a cache. */
fr_library_kind fr_code_kind(uintptr_t address);

/* Whether the code at that address belongs to MPI, OpenMP or a device's driver, whose files,
 * threads and locks are not the program's. */
static inline bool fr_is_runtime_code(uintptr_t address)
{
    return fr_is_runtime_kind(fr_code_kind(address));
}

typedef struct {
    void *address; /* of the first definition, or NULL */
    fr_module *module;
    bool is_contested; /* libraries that dlopen keeps private have one each */
} fr_definition;

/* Searches the objects that were loaded after `object`, or for NULL all but the recorder. */
fr_definition fr_define_after(fr_object *object, const char *symbol);

/* What the program would have got without the recorder, or NULL. */
static inline void *fr_lookup(const char *symbol)
{
    return fr_define_after(fr_own_object(), symbol).address;
}

/* Keeps a module loaded, since we hold pointers into it. That takes the loader's lock, which a
 * constructor that waits for this thread may hold, so it is put off until the next dlclose. */
void fr_module_pin(fr_module *module);
void fr_modules_apply_pins(void);

#endif
