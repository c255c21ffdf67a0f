/* CUPTI serves one tool at a time. A program that profiles itself, as with torch.profiler, comes
 * first: when it turns to CUPTI, the module for CUDA lets go. */
#include "record/preload/devices/cupti.h"

#include "record/preload/loader/dynamic.h"
#include "record/preload/loader/entry.h"

enum { CUPTI_ERROR_NOT_INITIALIZED = 15 };

static void nothing(void)
{
}

/* NULL until someone has CUPTI. */
static void (*_Atomic release)(void);

bool fr_cupti_claim(void (*let_go)(void))
{
    void (*nobody)(void) = NULL;
    return atomic_compare_exchange_strong(&release, &nobody, let_go);
}

void fr_cupti_note_use(uintptr_t caller)
{
    /* Neither our module nor CUPTI itself is the program. */
    const fr_module *module = fr_module_at(caller);
    if (module && (fr_object_find(module->object, "InitializeInjection") ||
                   fr_object_find(module->object, "cuptiSubscribe")))
        return;
    void (*let_go)(void) = atomic_exchange(&release, nothing);
    if (let_go)
        let_go();
}

static int pass_on(const char *name, uintptr_t caller, fr_word a, fr_word b, fr_word c, fr_word d)
{
    /* A process may hold several versions of CUPTI. */
    int (*real)(fr_word, fr_word, fr_word, fr_word);
    *(void **)&real = fr_lookup_for(caller, name);
    fr_cupti_note_use(caller);
    return real ? real(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;
}

#define WRAP(name) \
    FR_EXPORT int name(fr_word a, fr_word b, fr_word c, fr_word d); \
    int name(fr_word a, fr_word b, fr_word c, fr_word d) \
    { \
        return pass_on(#name, (uintptr_t)__builtin_return_address(0), a, b, c, d); \
    }
WRAP(cuptiSubscribe)
WRAP(cuptiSubscribe_v2)
WRAP(cuptiActivityEnable)
WRAP(cuptiActivityRegisterCallbacks)
WRAP(cuptiActivityRegisterTimestampCallback)
