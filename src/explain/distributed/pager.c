#include "explain/distributed/pager.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"

enum { SMALLEST_PAGE = 4096, LARGEST_USUAL_PAGE = 64 << 10, FEWEST_PAGES = 64, ROOM_TO_GROW = 4 };
/* A replay follows this many arrays on every thread at once. */
enum { STREAMS = 6, BASE_BYTES = 32 << 20, STREAM_BYTES = 8 << 20 };
/* Each present page may cost the kernel two mappings; this many are left to others. */
enum { USUAL_MOST_MAPPINGS = 65530, OTHER_MAPPINGS = 8192 };

enum { BLANK, STORED, CLEAN, DIRTY };

typedef struct {
    char *base;
    size_t bytes, reserved_bytes;
    uint64_t number;
    uint8_t *states; /* for each page */
    bool is_own, was_stored;
} array;

typedef struct {
    array *owner;
    size_t page;
} slot;

static struct {
    fr_page_backend store;
    fr_cache_size size;
    FR_VEC(array *) arrays;
    slot *slots;
    size_t used;
    uint64_t last_number, random;
    bool is_open, is_busy; /* what the pager and its store allocate is never paged */
    struct sigaction before;
} pager;

static size_t most_present_pages(void)
{
    char line[32];
    FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
    long mappings = file && fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : 0;
    if (file)
        fclose(file);
    return (size_t)fr_max(((mappings ? mappings : USUAL_MOST_MAPPINGS) - OTHER_MAPPINGS) / 2,
                          FEWEST_PAGES);
}

fr_cache_size fr_cache_for(size_t processes, double bytes, double most_bytes)
{
    size_t page = (size_t)getpagesize(), most_pages = most_present_pages();
    while (page < LARGEST_USUAL_PAGE && 2 * page * processes <= STREAM_BYTES)
        page *= 2;
    /* Where no page for each stream can be had, only what does not fit is sent away. */
    if (bytes <= 0 && STREAMS * processes > most_pages)
        bytes = most_bytes;
    if (bytes <= 0)
        bytes = fmin(BASE_BYTES + (double)(STREAMS * processes * page),
                     fmin(most_bytes, (double)(most_pages * page)));
    while (bytes > (double)most_pages * (double)page)
        page *= 2;
    return (fr_cache_size){page, (size_t)fr_max((int64_t)(bytes / (double)page), FEWEST_PAGES)};
}

static char *address_of(slot at)
{
    return at.owner->base + at.page * pager.size.page_bytes;
}

static void protect(slot at, uint8_t state)
{
    if (mprotect(address_of(at), pager.size.page_bytes,
                 state == DIRTY ? PROT_READ | PROT_WRITE : PROT_READ) != 0)
        fr_out_of_memory();
    at.owner->states[at.page] = state;
}

static void *reserve(void *where, size_t bytes)
{
    void *base = mmap(where, bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (where ? MAP_FIXED : 0), -1, 0);
    if (base == MAP_FAILED)
        fr_out_of_memory();
    return base;
}

static void store(slot at)
{
    pager.store.put(at.owner->number, at.page, address_of(at));
    at.owner->was_stored = true;
}

/* The passes go round and round, for which any order of age would be the worst choice. */
static slot *free_slot(void)
{
    if (pager.used < pager.size.pages)
        return &pager.slots[pager.used++];
    slot *victim = &pager.slots[fr_random_word(&pager.random) % pager.used];
    if (victim->owner->states[victim->page] == DIRTY)
        store(*victim);
    reserve(address_of(*victim), pager.size.page_bytes);
    victim->owner->states[victim->page] = STORED;
    return victim;
}

/* Returns false for a real fault. A page that is fetched can only be read, until it faults again.
 */
static bool bring_in(slot at)
{
    uint8_t state = at.owner->states[at.page];
    if (state == DIRTY || (state == CLEAN && !at.owner->is_own))
        return false;
    if (state != CLEAN)
        *free_slot() = at;
    protect(at, DIRTY);
    if (state == STORED) {
        pager.store.get(at.owner->number, at.page, address_of(at));
        protect(at, CLEAN);
    }
    return true;
}

static array **find(const void *address)
{
    /* Any load or store before this may have run the handler. */
    atomic_signal_fence(memory_order_seq_cst);
    for (size_t i = pager.arrays.count; i--;)
        if ((uintptr_t)address - (uintptr_t)pager.arrays.at[i]->base <
            pager.arrays.at[i]->reserved_bytes)
            return &pager.arrays.at[i];
    return NULL;
}

/* Most memory from malloc is told apart at once, since it starts no page. */
static array **find_start(const void *items)
{
    return !items || (uintptr_t)items % SMALLEST_PAGE || pager.is_busy ? NULL : find(items);
}

/* The fault comes from the analysis's own loads and stores, never from within malloc or MPI, and so
 * the store may use those. */
static void handle_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int error = errno;
    bool was_busy = pager.is_busy;
    pager.is_busy = true;
    array **found = info->si_code > 0 ? find(info->si_addr) : NULL;
    if (!found || !bring_in((slot){*found, (size_t)((char *)info->si_addr - (*found)->base) /
                                               pager.size.page_bytes})) {
        sigaction(signal, &pager.before, NULL);
        if (info->si_code <= 0)
            raise(signal);
    }
    pager.is_busy = was_busy;
    errno = error;
}

static array *add_array(uint64_t number, size_t bytes, size_t reserved_bytes, bool is_own)
{
    size_t pages = reserved_bytes / pager.size.page_bytes + 1;
    pager.is_busy = true;
    array *added = FR_NEW(array, 1);
    *added = (array){reserve(NULL, pages * pager.size.page_bytes),
                     bytes,
                     pages * pager.size.page_bytes,
                     number,
                     FR_NEW(uint8_t, pages),
                     is_own,
                     false};
    if (!is_own)
        memset(added->states, STORED, pages);
    FR_PUSH(pager.arrays, added);
    pager.is_busy = false;
    return added;
}

static void *resize(void *items, size_t bytes)
{
    array **found = find_start(items), *old = found ? *found : NULL;
    if (old && bytes <= old->reserved_bytes) {
        old->bytes = bytes > old->bytes ? bytes : old->bytes;
        return items;
    }
    if (!old && (pager.is_busy || !pager.is_open || bytes < FR_LARGE_BYTES))
        return NULL;
    array *added = add_array(++pager.last_number, bytes, bytes * (items ? ROOM_TO_GROW : 1), true);
    if (items) {
        size_t old_bytes = old ? old->bytes : malloc_usable_size(items);
        memcpy(added->base, items, old_bytes < bytes ? old_bytes : bytes);
        if (!fr_pager_free(items))
            free(items);
    }
    return added->base;
}

void fr_pager_start(const fr_page_backend *store, fr_cache_size size, uint32_t process)
{
    pager.store = *store;
    pager.size = size;
    pager.slots = FR_NEW(slot, size.pages);
    pager.last_number = (uint64_t)process << 32;
    pager.is_open = true;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO},
              &pager.before);
    fr_divert_large_arrays(resize);
}

void fr_pager_close(void)
{
    pager.is_open = false;
}

void fr_pager_stop(void)
{
    while (pager.arrays.count)
        fr_pager_free(FR_LAST(pager.arrays)->base);
    fr_divert_large_arrays(NULL);
    sigaction(SIGSEGV, &pager.before, NULL);
    free(pager.slots);
    free((void *)pager.arrays.at);
    memset(&pager, 0, sizeof pager);
}

bool fr_pager_free(void *items)
{
    array **found = find_start(items);
    if (!found)
        return false;
    array *gone = *found;
    *found = pager.arrays.at[--pager.arrays.count];
    for (size_t i = pager.used; i--;)
        if (pager.slots[i].owner == gone)
            pager.slots[i] = pager.slots[--pager.used];
    munmap(gone->base, gone->reserved_bytes);
    pager.is_busy = true;
    if (gone->was_stored)
        pager.store.drop(gone->number);
    pager.is_busy = false;
    free(gone->states);
    free(gone);
    return true;
}

uint64_t fr_pager_publish(const void *items)
{
    array **found = find(items);
    if (!found)
        return 0;
    pager.is_busy = true;
    for (const slot *at = pager.slots; at < pager.slots + pager.used; at++) {
        if (at->owner == *found && at->owner->states[at->page] == DIRTY) {
            store(*at);
            protect(*at, CLEAN);
        }
    }
    pager.is_busy = false;
    return (*found)->number;
}

void *fr_pager_attach(uint64_t number, size_t bytes)
{
    return add_array(number, bytes, bytes + sizeof(uint64_t), false)->base;
}
