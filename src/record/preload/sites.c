/* Finds a call's site, a short stack, without unwinding on every call.
 *
 * The first time, the stack is unwound and the address of each return address is noted. After
 * that, a caller at the same stack depth has its own return address in the same place, and so on
 * outwards. The known stacks form a trie whose nodes say which stack word to read next.
 *
 * A file call may lie deep in libraries, so its stack is long; a reader of the run picks the
 * program's own frames from it.
 *
 * Under Python, the native stack ends at the interpreter's loop. Python's frames follow it, and are
 * read anew on every call. Only a stack that reaches the loop proves them to be in order: the
 * unwinder stops at a signal's frame, and a signal may come while the interpreter sets one up. */
#include "record/preload/call.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/containers/hash.h"
#include "record/preload/memory.h"
#include "record/preload/python/stacks.h"
#include "record/preload/unwind.h"

enum { ROOT = FR_MOST_SITE_NODES + 1, MOST_DEEP_SITES = 4096, SMALLEST_PAGE = 4096 };
/* Below Python, a stack has more native frames, to get through a binding and the interpreter. */
enum { DEEP_PYTHON_FRAMES = 16, FRAMES_TO_PYTHON = 12 };

bool fr_sites_open(fr_thread *thread)
{
    thread->sites.room = FR_FIRST_SITE_NODES;
    thread->sites.nodes = fr_memory_new(FR_FIRST_SITE_NODES * sizeof(fr_site_node));
    return thread->sites.nodes;
}

/* The node under `parent` (an index + 1, or ROOT + the callee) for `value`, or its empty place. */
static fr_site_node *probe(fr_thread *thread, uint32_t parent, uintptr_t value)
{
    for (uint64_t at = fr_hash_word((uint64_t)parent << 48, value) >> 40;; at++) {
        fr_site_node *node = &thread->sites.nodes[at & (thread->sites.room - 1)];
        if (!node->parent || (node->parent == parent && node->value == value))
            return node;
    }
}

static uint32_t index_of(const fr_thread *thread, const fr_site_node *node)
{
    return (uint32_t)(node - thread->sites.nodes);
}

/* Later calls read the word without asking. A thread's own stack stays mapped. Any other may be
 * freed and another put in its place, where only frames of a fixed size are sure to end alike. */
static bool is_safe_to_read_again(const fr_thread *thread, const fr_stack_walk *walk,
                                  uintptr_t anchor)
{
    uintptr_t word = (uintptr_t)walk->found_at;
    return walk->had_fixed_size || word / SMALLEST_PAGE == (anchor - 1) / SMALLEST_PAGE ||
           (fr_is_on_own_stack(thread, anchor) && fr_is_on_own_stack(thread, word));
}

/* Recursion and interpreters have no end of long stacks. */
static bool is_deep(const fr_thread *thread, fr_class class)
{
    return (fr_is_file_class(class) || class == FR_CLASS_DEVICE) &&
           thread->deep_sites < MOST_DEEP_SITES;
}

/* Fills thread->sites.found, and returns the number of its native frames. */
static size_t unwind(fr_thread *thread, fr_class class, uintptr_t caller, uintptr_t anchor,
                     bool has_python)
{
    size_t most = !is_deep(thread, class) ? has_python ? FRAMES_TO_PYTHON : FR_MAX_FRAMES
                  : has_python            ? FR_MAX_STACK - DEEP_PYTHON_FRAMES
                                          : FR_MAX_STACK;
    thread->deep_sites += is_deep(thread, class);
    uint64_t *frames = memset(&thread->sites.found, 0, sizeof thread->sites.found);
    size_t count = 0;
    frames[count++] = caller;
    fr_stack_walk walk;
    if (anchor && fr_unwind_begin(&walk, anchor))
        while (count < most && !(has_python && fr_is_in_bytecode_loop(frames[count - 1])) &&
               fr_unwind_step(&walk) && is_safe_to_read_again(thread, &walk, anchor)) {
            thread->sites.found_at[count] = walk.found_at;
            frames[count++] = walk.address;
        }
    for (size_t i = 0; anchor && fr_is_mpi_class(class) && i < count; i++) {
        fr_module *module = fr_module_at(frames[i]);
        if (module)
            module->calls_mpi = true;
    }

    return count;
}

/* A Fortran binding makes helper calls of its own, such as MPI_Comm_size for MPI_Alltoallv. */
static bool is_binding_helper(const fr_ring_site *site)
{
    const char *entry = NULL;
    for (size_t i = 0; i < FR_MAX_FRAMES && site->frames[i]; i++) {
        Dl_info where;
        if (!fr_is_mpi_interface(fr_code_kind(site->frames[i])) ||
            !dladdr((void *)site->frames[i], &where))
            break;
        entry = where.dli_sname;
    }
    if (!entry || (strncasecmp(entry, "mpi_", 4) != 0 && strncasecmp(entry + 1, "mpi_", 4) != 0))
        return false;
    /* Without the prefix, and the suffix of the large-count form. */
    char function[sizeof site->name], *end = stpcpy(function, site->name + 3);
    if (end - function > 2 && strcmp(end - 2, "_c") == 0)
        end[-2] = '\0';
    return !strcasestr(entry, function);
}

static void forget_stacks(fr_thread *thread)
{
    if (thread->sites.count)
        memset(thread->sites.nodes, 0, thread->sites.room * sizeof(fr_site_node));
    thread->sites.count = 0;
    memset(thread->recent_sites, 0, sizeof thread->recent_sites);
}

/* The stacks that are still in use are soon learnt again. */
static void make_room(fr_thread *thread)
{
    uint64_t signals = fr_signals_hold();
    forget_stacks(thread);
    fr_site_node *nodes =
        thread->sites.room < FR_MOST_SITE_NODES
            ? fr_memory_double(thread->sites.nodes, thread->sites.room * sizeof *nodes)
            : NULL;
    if (nodes) {
        thread->sites.nodes = nodes;
        thread->sites.room *= 2;
    }
    fr_signals_restore(signals);
}

/* A number is used again only after all others, so whatever still refers to it is long over. */
static uint32_t define_site(fr_thread *thread, fr_class class)
{
    uint16_t number = thread->sites.last_number++;
    if (number % FR_MOST_SITE_NODES == FR_MOST_SITE_NODES - 1) {
        fr_polls_close(thread);
        fr_folds_close(thread, fr_ticks(thread->uses_counter));
    }
    fr_ring_data(thread, &thread->sites.found, sizeof thread->sites.found);
    *fr_ring_slot(thread) =
        (fr_slot){.type = FR_SLOT_SITE, .detail = (uint8_t) class, .id = number};
    /* At once, in case the call never returns. */
    fr_ring_publish(thread, 0);
    return number;
}

static uint32_t name_site(fr_thread *thread, const fr_callee *callee)
{
    fr_ring_site *site = &thread->sites.found;
    memcpy(site->name, callee->name, strnlen(callee->name, sizeof site->name - 1));
    return callee->class == FR_CLASS_LOCAL && *callee->name && is_binding_helper(site)
               ? FR_NONE
               : define_site(thread, callee->class);
}

/* Under Python, the last node has no site. It says whether the stack has reached the loop. */
static fr_site_node *learn(fr_thread *thread, const fr_callee *callee, uintptr_t caller,
                           uintptr_t key, uintptr_t anchor, bool has_python)
{
    int saved = errno;
    if (thread->sites.count > thread->sites.room * 3 / 4)
        make_room(thread);
    const uint64_t *frames = thread->sites.found.frames;
    size_t count = unwind(thread, callee->class, caller, anchor, has_python);
    fr_site_node *node = NULL;
    for (size_t depth = 0; !node || depth < count; depth++) {
        uint32_t parent = node ? index_of(thread, node) + 1 : ROOT + callee->id;
        uintptr_t value = node ? frames[depth] : key;
        node = probe(thread, parent, value);
        thread->sites.count += !node->parent;
        *node =
            (fr_site_node){.value = value,
                           .parent = parent,
                           .next = depth + 1 < count ? thread->sites.found_at[depth + 1] : NULL};
    }
    node->site = has_python ? fr_is_in_bytecode_loop(frames[count - 1]) : name_site(thread, callee);
    errno = saved;
    return node;
}

/* Takes the last node of the native stack. A call's site has no room for Python's frames beyond a
 * long one, unless it is deep. Imports call from every depth, which says nothing more. */
static uint32_t find_python_site(fr_thread *thread, const fr_callee *callee, uintptr_t caller,
                                 uintptr_t anchor, const fr_site_node *native)
{
    bool is_in_order = native->site;
    size_t most = is_deep(thread, callee->class)                   ? DEEP_PYTHON_FRAMES
                  : is_in_order || fr_is_file_class(callee->class) ? FR_MAX_FRAMES
                                                                   : 0;
    uint64_t key = fr_python_read_callers(thread, most, !is_in_order);
    bool imports = callee->class == FR_CLASS_IO && fr_python_is_importing(thread);
    uint32_t parent = imports ? ROOT + callee->id : index_of(thread, native) + 1;
    fr_site_node *node = probe(thread, parent, key);
    if (node->parent)
        return node->site;
    int saved = errno;
    size_t count = unwind(thread, callee->class, caller, imports ? 0 : anchor, true);
    fr_python_name_callers(thread, thread->sites.found.frames + count, FR_MAX_STACK - count);
    uint32_t site = name_site(thread, callee);
    *node = (fr_site_node){.value = key, .parent = parent, .site = site};
    if (++thread->sites.count > thread->sites.room * 3 / 4)
        make_room(thread);
    errno = saved;
    return site;
}

uint32_t fr_sites_search(fr_thread *thread, fr_callee callee, uintptr_t caller, uintptr_t anchor)
{
    /* Another library may now have the addresses of one that has gone. */
    uint32_t gone = fr_modules_gone;
    if (thread->sites.modules_gone != gone) {
        fr_folds_close(thread, fr_ticks(thread->uses_counter));
        forget_stacks(thread);
    }
    thread->sites.modules_gone = gone;
    bool has_python = thread->python && anchor && fr_python_is_running();
    uintptr_t key = fr_hash_word((uint64_t)has_python << 63, caller) ^ anchor;
    fr_site_node *node = probe(thread, ROOT + callee.id, key);
    fr_recent_site *recent = fr_sites_recent(thread, callee.id, caller);
    for (size_t i = 0; i < FR_COUNT(recent->frames); i++) {
        recent->frames[i].at = node->next ? node->next : &recent->caller;
        recent->frames[i].value = node->next ? *node->next : caller;
        if (node->next)
            node = probe(thread, index_of(thread, node) + 1, *node->next);
    }
    recent->caller = node->parent && !node->next && !has_python ? caller : 0;
    while (node->next)
        node = probe(thread, index_of(thread, node) + 1, *node->next);
    if (!node->parent)
        node = learn(thread, &callee, caller, key, anchor, has_python);
    if (has_python)
        return find_python_site(thread, &callee, caller, anchor, node);
    recent->anchor = anchor;
    recent->callee = callee.id;
    recent->modules_gone = gone;
    return recent->site = node->site;
}

void fr_sites_forget(fr_thread *thread)
{
    fr_folds_close(thread, fr_ticks(thread->uses_counter));
    memset(thread->names, 0, sizeof thread->names);
    forget_stacks(thread);
}
