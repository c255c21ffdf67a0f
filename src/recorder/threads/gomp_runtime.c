/* Finds the OpenMP runtime that a piece of code is linked with. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "recorder/modules.h"
#include "recorder/threads/gomp.h"

enum { MOST_RUNTIMES = 32, KNOWN_ADDRESSES = 64 };

const fr_gomp *fr_gomp_linked;
_Thread_local const fr_gomp *fr_gomp_current __attribute__((tls_model("initial-exec")));

static fr_gomp runtimes[MOST_RUNTIMES];
static _Atomic size_t claimed;
static _Atomic bool ready[MOST_RUNTIMES];

#define NAME(name, ...) #name,
static const char *const names[] = {FR_GOMP_FUNCTIONS(NAME)};

static const fr_gomp *load(void *scope)
{
    fr_gomp found = {{NULL}, NULL, false};
    *(void **)&found.max_threads = dlsym(scope, "omp_get_max_threads");
    if (!found.max_threads)
        return NULL;
    for (size_t i = 0; i < MOST_RUNTIMES; i++)
        if (ready[i] && runtimes[i].max_threads == found.max_threads)
            return &runtimes[i];
    for (size_t i = 0; i < FR_GOMP_COUNT; i++)
        *(void **)&found.functions[i] = dlsym(scope, names[i]);
    found.is_gnu =
        found.functions[FR_GOMP_parallel] && strcmp(fr_file_of(dlsym(scope, "__kmpc_fork_call")),
                                                    fr_file_of(*(void **)&found.max_threads)) != 0;
    /* It must stay loaded, since we keep pointers into it. */
    dlopen(fr_file_of(*(void **)&found.max_threads), RTLD_LAZY | RTLD_NOLOAD);
    size_t place = claimed++;
    fr_gomp *kept = place < MOST_RUNTIMES ? &runtimes[place] : malloc(sizeof found);
    if (kept)
        *kept = found;
    if (place < MOST_RUNTIMES)
        ready[place] = true;
    return kept;
}

__attribute__((constructor(101))) static void find_linked(void)
{
    int saved = errno;
    fr_gomp_linked = load(RTLD_NEXT);
    dlerror();
    errno = saved;
}

static const fr_gomp *load_for(const char *path)
{
    void *scope = *path && strcmp(path, fr_file_of(runtimes)) != 0
                      ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD)
                      : NULL;
    const fr_gomp *found = scope ? load(scope) : NULL;
    if (scope)
        dlclose(scope);
    return found;
}

const fr_gomp *fr_gomp_find(uintptr_t address)
{
    static _Thread_local struct {
        uintptr_t address;
        const fr_gomp *runtime;
    } known[KNOWN_ADDRESSES];
    size_t place = (address ^ address >> 6) % KNOWN_ADDRESSES;
    if (fr_gomp_current)
        return fr_gomp_current;
    if (known[place].address == address)
        return known[place].runtime;
    /* As the loader does: first what is global, then what the code's own library needs. A call
     * that the compiler has made a jump has no address to go by. */
    int saved = errno;
    const fr_gomp *found = load(RTLD_NEXT);
    found = found ? found : load_for(fr_file_of((void *)address));
    found = found ? found : load_for(fr_file_of(fr_lookup("omp_get_max_threads", true)));
    dlerror();
    errno = saved;
    static const fr_gomp none;
    known[place].address = address;
    return known[place].runtime = found ? found : &none;
}

static fr_word do_nothing(void)
{
    return 0;
}

fr_gomp_function *fr_gomp_stray(size_t function, uintptr_t address)
{
    static fr_gomp_function *_Atomic strays[FR_GOMP_COUNT];
    union {
        fr_gomp_function *call;
        fr_word (*nothing)(void);
        void *address;
    } found = {strays[function]};
    if (found.call)
        return found.call;
    int saved = errno;
    found.address = dlsym(RTLD_NEXT, names[function]);
    const fr_gomp *own = found.address ? NULL : load_for(fr_file_of((void *)address));
    if (own && own->functions[function]) {
        found.call = own->functions[function];
    } else {
        found.address = found.address ? found.address : fr_lookup(names[function], true);
        if (found.address)
            dlopen(fr_file_of(found.address), RTLD_LAZY | RTLD_NOLOAD);
        strays[function] = found.call;
    }
    dlerror();
    errno = saved;
    /* Only a weak reference gets here, which would have been null without the recorder. */
    if (!found.call)
        found.nothing = do_nothing;
    return found.call;
}
