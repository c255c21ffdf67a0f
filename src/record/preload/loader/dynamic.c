#include "record/preload/loader/dynamic.h"

#include <dlfcn.h>
#include <errno.h>

#include "record/preload/connection.h"
#include "record/preload/devices/cupti.h"
#include "record/preload/loader/references.h"
#include "record/preload/mpi/library.h"
#include "record/preload/process.h"

extern fr_entry fr_entry_dlsym, fr_entry_dlclose;

void *fr_dlsym(void *scope, const char *symbol)
{
    /* Volatile, so that this is no jump: RTLD_NEXT goes by the return address. */
    void *volatile found = FR_REAL(dlsym)(scope, symbol);
    return found;
}

void *fr_lookup_for(uintptr_t address, const char *symbol)
{
    int saved = errno;
    const fr_module *module = fr_module_at(address);
    void *found = fr_dlsym(RTLD_NEXT, symbol);
    void *scope = found || !module || module->is_permanent
                      ? NULL
                      : dlopen(fr_module_path(module), RTLD_LAZY | RTLD_NOLOAD);
    if (scope) {
        found = fr_dlsym(scope, symbol);
        FR_REAL(dlclose)(scope);
    }
    if (!found)
        dlerror(); /* the program must not find our failure there */
    errno = saved;
    return found;
}

static fr_module *known_module(const void *handle)
{
    fr_module *module;
    for (size_t i = 0;
         (module = fr_module_number(i)) && !(module->end && module->object == handle);)
        i++;
    return module;
}

/* The module of one of glibc's handles, which is its entry in the loader's list; or NULL. A refresh
 * takes a lock that a fork on another thread would leave taken, so it must stay rare. */
static fr_module *module_of_handle(const void *handle)
{
    fr_module *module = known_module(handle);
    if (module && (uintptr_t)module->object->l_ld - module->begin < module->end - module->begin)
        return module;
    fr_modules_refresh();
    return known_module(handle);
}

static bool precedes_us(const fr_module *module)
{
    fr_object *object = fr_own_object();
    while (object && module && object != module->object)
        object = object->l_prev;
    return object && module;
}

static void *give(void *answer)
{
    return answer;
}

/* The recorder's wrappers are not there for a program that asks whether it has MPI, or a function
 * that this C library lacks. And whoever asks MPI or the C library itself for a function gets its
 * wrapper, unless they wrap it too. */
static fr_code *steer_dlsym(fr_entry *entry, fr_word *arguments, uintptr_t caller)
{
    void *scope = (void *)arguments[0];
    const char *symbol = (const char *)arguments[1];
    fr_module *named = scope == RTLD_DEFAULT || scope == RTLD_NEXT ? NULL : module_of_handle(scope);
    if (named && !named->is_reviewed) {
        fr_references_mend(named);
        fr_mpi_unbind();
    }
    if (!symbol || !fr_object_find(fr_own_object(), symbol) || fr_is_own_symbol(symbol))
        return entry->real;
    fr_module *asking = fr_module_at(caller);
    if (scope == RTLD_DEFAULT || scope == fr_first_object() ||
        (scope == RTLD_NEXT && precedes_us(asking))) {
        fr_definition other = fr_define_after(scope == RTLD_NEXT ? asking->object : NULL, symbol);
        if (other.module && (other.module->is_permanent ||
                             fr_lookup_for(scope == RTLD_DEFAULT ? caller : 0, symbol)))
            return entry->real;
        /* This fails, and leaves dlerror its message. */
        arguments[0] = (fr_word)RTLD_NEXT;
        return (fr_code *)fr_dlsym;
    }
    if (named && fr_name_fits(symbol, "cupti*"))
        fr_cupti_note_use(caller);
    if (fr_is_runtime_code(caller) || (!named && !asking))
        return entry->real;
    void *wrapper = NULL;
    if (fr_mpi_is_worth_wrapping(symbol))
        wrapper = fr_wrapper_for(symbol, named ? fr_dlsym(scope, symbol)
                                               : fr_define_after(asking->object, symbol).address);
    else if (named && fr_object_is_libc(named->object) && asking &&
             !fr_object_find(asking->object, symbol) && fr_lookup(symbol) &&
             fr_lookup(symbol) == fr_dlsym(scope, symbol))
        wrapper = fr_object_find(fr_own_object(), symbol);
    if (!wrapper)
        return entry->real;
    arguments[0] = (fr_word)wrapper;
    return (fr_code *)give;
}
FR_STEER(dlsym, steer_dlsym)

/* Nothing is preloaded in another namespace. */
static fr_code *steer_dlmopen(fr_entry *entry, fr_word *arguments,
                              uintptr_t caller) /* NOLINT(readability-non-const-parameter) */
{
    if ((Lmid_t)arguments[0] != LM_ID_BASE && arguments[1] && !fr_is_runtime_code(caller))
        fr_report_gap(FR_GAP_NAMESPACE, (const char *)arguments[1]);
    return entry->real;
}
FR_STEER(dlmopen, steer_dlmopen)

/* Another library may be loaded at the same addresses next. */
static int wrap_dlclose(void *handle)
{
    int saved = errno;
    fr_module *module = module_of_handle(handle);
    uint32_t gone = fr_modules_gone;
    /* MPI closes its plug-ins by the hundred, and nobody asks for their functions. */
    if (module && !module->is_permanent && !fr_is_runtime_kind(fr_module_kind(module)) &&
        !fr_is_runtime_code((uintptr_t)__builtin_return_address(0))) {
        fr_references_check();
        fr_process_prepare_unload();
    }
    fr_modules_apply_pins();
    errno = saved;
    int result = FR_REAL(dlclose)(handle);
    fr_modules_refresh();
    if (gone != fr_modules_gone) {
        fr_mpi_unbind();
        fr_process_note_unload();
    }
    return result;
}
FR_WRAP(dlclose, wrap_dlclose)
