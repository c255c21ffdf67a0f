/* Finds a call's site, a short stack, without unwinding on every call.
 *
 * The first time, the stack is unwound and the address of each return address is noted. After
 * that, a caller at the same stack depth has its own return address in the same place, and so on
 * outwards. The known stacks form a trie whose nodes say which stack word to read next.
 *
 * A file call may lie deep in libraries, so its stack is long; a reader of the run picks the
 * program's own frames from it. */
#include "recorder/call.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unwind.h>

#include "base/hash.h"

enum { ROOT = FR_SITE_NODES + 1, OWN_FRAMES = 16, SEARCH_WORDS = 64, MOST_DEEP_SITES = 4096 };

typedef struct {
    fr_ring_site site;
    const uintptr_t *stored_at[FR_MAX_STACK];
    const uintptr_t *frame_bottom;
    size_t count, skipped, most;
} stack_walk;

/* The node under `parent` (an index + 1, or ROOT + the callee) for `value`, or its empty place. */
static fr_site_node *probe(fr_thread *thread, uint32_t parent, uintptr_t value)
{
    for (uint64_t at = fr_hash_word((uint64_t)parent << 48, value) >> 40;; at++) {
        fr_site_node *node = &thread->site_nodes[at % FR_SITE_NODES];
        if (!node->parent || (node->parent == parent && node->value == value))
            return node;
    }
}

static uint32_t index_of(const fr_thread *thread, const fr_site_node *node)
{
    return (uint32_t)(node - thread->site_nodes);
}

static const uintptr_t *find_on_stack(const uintptr_t *bottom, const uintptr_t *top,
                                      uintptr_t address)
{
    if (top[-1] == address)
        return top - 1;
    /* Architectures with a link register save it near the bottom of the frame. */
    for (const uintptr_t *word = bottom; word < top && word < bottom + SEARCH_WORDS; word++)
        if (*word == address)
            return word;
    return NULL;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    stack_walk *walk = argument;
    uintptr_t address = _Unwind_GetIP(context);
    const uintptr_t *top = (const uintptr_t *)_Unwind_GetCFA(context);
    if (walk->count == 0) {
        walk->count = address == walk->site.frames[0];
        if (++walk->skipped > OWN_FRAMES)
            return _URC_END_OF_STACK;
    } else {
        bool plausible = address && top > walk->frame_bottom;
        walk->stored_at[walk->count] =
            plausible ? find_on_stack(walk->frame_bottom, top, address) : NULL;
        if (!walk->stored_at[walk->count])
            return _URC_END_OF_STACK;
        walk->site.frames[walk->count++] = address;
    }
    walk->frame_bottom = top;
    return walk->count < walk->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* A Fortran binding makes helper calls of its own, such as MPI_Comm_size for MPI_Alltoallv. */
static bool is_binding_helper(const fr_ring_site *site)
{
    const char *entry = NULL;
    for (size_t i = 0; i < FR_MAX_FRAMES && site->frames[i]; i++) {
        Dl_info where;
        if (!dladdr((void *)site->frames[i], &where) || !strstr(where.dli_fname, "/libmpi"))
            break;
        entry = where.dli_sname;
    }
    if (!entry || (strncasecmp(entry, "mpi_", 4) != 0 && strncasecmp(entry + 1, "mpi_", 4) != 0))
        return false;
    /* Without the prefix, and the suffix of the large-count form. */
    char function[sizeof site->name];
    int length = snprintf(function, sizeof function, "%s", site->name + 3);
    if (length > 2 && strcmp(function + length - 2, "_c") == 0)
        function[length - 2] = '\0';
    return !strcasestr(entry, function);
}

static fr_site_node *learn(fr_thread *thread, const fr_callee *callee, uintptr_t caller,
                           uintptr_t key, bool unwinds)
{
    int saved = errno;
    if (thread->site_node_count > FR_SITE_NODES * 3 / 4) {
        fr_polls_close(thread);
        fr_sites_forget(thread);
    }
    /* Recursion and interpreters have no end of long stacks. */
    bool deep = (fr_is_file_class(callee->class) || callee->class == FR_CLASS_DEVICE) &&
                thread->deep_sites < MOST_DEEP_SITES;
    thread->deep_sites += deep;
    stack_walk walk = {.site.frames = {caller}, .most = deep ? FR_MAX_STACK : FR_MAX_FRAMES};
    if (unwinds)
        _Unwind_Backtrace(visit_frame, &walk);
    snprintf(walk.site.name, sizeof walk.site.name, "%s", callee->name);

    fr_site_node *node = NULL;
    for (size_t depth = 0; depth == 0 || depth < walk.count; depth++) {
        uint32_t parent = node ? index_of(thread, node) + 1 : ROOT + callee->id;
        uintptr_t value = node ? walk.site.frames[depth] : key;
        node = probe(thread, parent, value);
        thread->site_node_count += !node->parent;
        *node = (fr_site_node){.value = value,
                               .parent = parent,
                               .next = depth + 1 < walk.count ? walk.stored_at[depth + 1] : NULL};
    }
    node->hidden =
        callee->class == FR_CLASS_LOCAL && *callee->name && is_binding_helper(&walk.site);
    if (!node->hidden) {
        fr_ring_data(thread, &walk.site, sizeof walk.site);
        *fr_ring_slot(thread) = (fr_slot){
            .type = FR_SLOT_SITE, .detail = (uint8_t)callee->class, .id = index_of(thread, node)};
        /* At once, in case the call never returns. */
        fr_ring_publish(thread, 0);
    }
    errno = saved;
    return node;
}

uint32_t fr_sites_search(fr_thread *thread, fr_callee callee, uintptr_t caller, uintptr_t anchor)
{
    uintptr_t key = fr_hash_word(0, caller) ^ anchor;
    fr_site_node *node = probe(thread, ROOT + callee.id, key);
    fr_recent_site *recent = fr_sites_recent(thread, callee.id, caller);
    for (size_t i = 0; i < FR_COUNT(recent->frames); i++) {
        recent->frames[i].at = node->next ? node->next : &recent->caller;
        recent->frames[i].value = node->next ? *node->next : caller;
        if (node->next)
            node = probe(thread, index_of(thread, node) + 1, *node->next);
    }
    recent->caller = node->parent && !node->next ? caller : 0;
    while (node->next)
        node = probe(thread, index_of(thread, node) + 1, *node->next);
    if (!node->parent)
        node = learn(thread, &callee, caller, key, anchor != 0);
    recent->anchor = anchor;
    recent->callee = callee.id;
    return recent->site = node->hidden ? FR_NONE : index_of(thread, node);
}

void fr_sites_forget(fr_thread *thread)
{
    fr_folds_close(thread, fr_ticks(thread->uses_counter));
    memset(thread->names, 0, sizeof thread->names);
    if (thread->site_node_count)
        memset(thread->site_nodes, 0, sizeof thread->site_nodes);
    thread->site_node_count = 0;
    memset(thread->recent_sites, 0, sizeof thread->recent_sites);
}
