/* Finds the OpenMP runtime that a piece of code is linked with. */
#include "record/preload/loader/dynamic.h"
#include "record/preload/memory.h"
#include "record/preload/threads/gomp.h"

enum { MOST_RUNTIMES = 32, KNOWN_ADDRESSES = 256, RUNTIME_BITS = 6 };

const fr_gomp *_Atomic fr_gomp_linked;
_Thread_local const fr_gomp *fr_gomp_current;

static const fr_gomp none;
static fr_gomp runtimes[MOST_RUNTIMES];
static _Atomic size_t claimed;
static _Atomic bool ready[MOST_RUNTIMES];
/* An address, and then the number of its runtime + 1, or 0 for none. */
static _Atomic uintptr_t known[KNOWN_ADDRESSES];
static _Atomic uint32_t known_since;

#define NAME(name, ...) #name,
static const char *const names[] = {FR_GOMP_FUNCTIONS(NAME)};

/* A tool that came with the program may stand in front of the runtime. */
static void fill(fr_gomp *runtime, fr_module *module, void *max_threads)
{
    *(void **)&runtime->max_threads = max_threads;
    for (size_t i = 0; i < FR_GOMP_COUNT; i++) {
        fr_definition first = fr_define_after(fr_own_object(), names[i]);
        *(void **)&runtime->functions[i] = first.module && first.module->is_permanent
                                               ? first.address
                                               : fr_object_find(module->object, names[i]);
    }
    runtime->is_gnu =
        runtime->functions[FR_GOMP_parallel] && !fr_object_find(module->object, "__kmpc_fork_call");
    fr_module_pin(module);
}

static const fr_gomp *load(void *max_threads)
{
    fr_module *module = fr_module_at((uintptr_t)max_threads);
    if (!module)
        return &none;
    for (size_t i = 0; i < MOST_RUNTIMES; i++)
        if (ready[i] && *(void **)&runtimes[i].max_threads == max_threads)
            return &runtimes[i];
    size_t place = claimed++;
    fr_gomp *runtime = place < MOST_RUNTIMES ? &runtimes[place] : fr_memory_new(sizeof *runtime);
    if (!runtime)
        return &none;
    fill(runtime, module, max_threads);
    if (place < MOST_RUNTIMES)
        ready[place] = true;
    if (module->is_permanent)
        fr_gomp_linked = runtime;
    return runtime;
}

/* A call that the compiler has made a jump has no address to go by, so any definition must do. */
static void *find_symbol(uintptr_t address, const char *symbol)
{
    fr_definition first = fr_define_after(fr_own_object(), symbol);
    void *found = first.is_contested ? fr_lookup_for(address, symbol) : NULL;
    return found ? found : first.address;
}

const fr_gomp *fr_gomp_find(uintptr_t address)
{
    if (fr_gomp_current)
        return fr_gomp_current;
    uint32_t gone = fr_modules_gone;
    if (known_since != gone) {
        for (size_t i = 0; i < KNOWN_ADDRESSES; i++)
            known[i] = 0;
        known_since = gone;
    }
    _Atomic uintptr_t *place = &known[(address ^ address >> 8) % KNOWN_ADDRESSES];
    uintptr_t entry = *place;
    if (entry >> RUNTIME_BITS == address)
        return entry % (1 << RUNTIME_BITS) ? &runtimes[entry % (1 << RUNTIME_BITS) - 1] : &none;
    const fr_gomp *found = load(find_symbol(address, "omp_get_max_threads"));
    if (found == &none)
        *place = address << RUNTIME_BITS;
    else if ((uintptr_t)found - (uintptr_t)runtimes < sizeof runtimes)
        *place = address << RUNTIME_BITS | (uintptr_t)(found - runtimes + 1);
    return found;
}

static fr_word do_nothing(void)
{
    return 0;
}

fr_gomp_function *fr_gomp_stray(size_t function, uintptr_t address)
{
    static void *_Atomic only[FR_GOMP_COUNT];
    void *found = only[function];
    if (!found) {
        fr_definition first = fr_define_after(fr_own_object(), names[function]);
        only[function] = first.module && first.module->is_permanent ? first.address : NULL;
        found = find_symbol(address, names[function]);
    }
    /* Only a weak reference finds none, and that would have been null without the recorder. */
    return (fr_gomp_function *)(found ? (fr_code *)found : (fr_code *)do_nothing);
}
