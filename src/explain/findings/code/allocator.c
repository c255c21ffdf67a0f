/* Time that goes into getting and moving memory: page faults in memory that is mapped again and
 * again, malloc and free, and copies. */
#include <math.h>

#include "explain/findings/code/cuts.h"
#include "explain/resources/load.h"

#define FAULTS \
    "{share} of the computing goes into page faults, because memory is given back to the kernel " \
    "and " \
    "mapped again, {times_mapped} times over. Most of it is in {list}."
#define REUSE "Allocate large arrays once, and reuse them."
static const fr_fault malloc_maps = {
    FAULTS,
    {{FR_CHANGE_JOB_SCRIPT,
      "Let malloc keep it: export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=68719476736. "
      "Each rank then holds on to its peak."},
     {FR_CHANGE_CODE, REUSE}},
    NULL};
static const fr_fault program_maps = {
    FAULTS, {{FR_CHANGE_CODE, "Keep that memory mapped, and reuse it."}}, NULL};
static const fr_fault many_allocations = {
    "{share} of the computing is in malloc and free. Most of it is called from {list}.",
    {{FR_CHANGE_JOB_SCRIPT,
      "Preload a faster allocator, as with LD_PRELOAD=libtcmalloc_minimal.so.4."},
     {FR_CHANGE_CODE, "Allocate outside the loop, and reuse the memory."}},
    "The saving is for reuse; another allocator gives anything from all of it to none."};
static const fr_fault many_copies = {
    "{share} of the computing is in memcpy and memmove. Most of it is called from {list}.",
    {{FR_CHANGE_CODE,
      "Pass the data by reference, swap pointers, or work in place, instead of copying."}},
    "The saving assumes that most of those copies can go."};

static const fr_factors kept_mapped = {4, 1000}, undisturbed = {1, 2},
                        faster_allocator = {1.4, 1000}, fewer_copies = {2.5, 1000};
/* Every program has some of these. */
#define LEAST_SAVING 0.1
#define LEAST_COPIES 0.25
/* Each page faults once in any case, and a start-up maps some twice. */
#define LEAST_TIMES_MAPPED 3

static const char
    mapping_calls[] = "{,__,__GI_,__GI___}{mmap,mmap64,munmap,mremap,brk,sbrk,madvise}",
    allocator_calls[] =
        "{,__libc_,__GI___libc_}{malloc,calloc,realloc,free,cfree,memalign} {,__}posix_memalign "
        "aligned_alloc _int_{malloc,free*,realloc,memalign} malloc_consolidate unlink_chunk* "
        "munmap_chunk sysmalloc* systrim* operator*{new,delete}*",
    copy_calls[] = "{,__}mem{cpy,move,pcpy}{,_*}";

static bool is_mapping_call(const fr_source *source, const fr_place *at)
{
    return at->mode == FR_MODE_SYSTEM_CALL &&
           fr_name_fits(fr_name(source, at->function), mapping_calls);
}

/* Only the host counts huge pages, with those of strangers. They are taken to be the job's if that
 * is seen to map and unmap, and as far as its time in faults could have cleared them. */
static double huge_bytes(const fr_cells *cells)
{
    const double page_bytes = 1 << 21, fastest_bytes_a_ns = 20, least_mapping = 0.01;
    const fr_source *source = fr_trace_source(cells->trace);
    double faults_ns = 0, mapping_ns = 0;
    FR_EACH (cell, cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        faults_ns += at->mode == FR_MODE_PAGE_FAULT ? cell->ns : 0;
        mapping_ns += is_mapping_call(source, at) ? cell->ns : 0;
    }
    return mapping_ns > least_mapping * faults_ns
               ? fmin(fr_huge_faults(cells->trace) * page_bytes, fastest_bytes_a_ns * faults_ns)
               : 0;
}

static double times_mapped(const fr_cells *cells)
{
    const fr_trace *trace = cells->trace;
    const double page_bytes = 4096;
    double faults = 0, peak_bytes = 0;
    FR_EACH (process, fr_trace_source(trace)->processes) {
        faults += fr_process_load(trace, process).counters[FR_LOAD_MINOR_FAULTS];
        peak_bytes += (double)process->peak_bytes;
    }
    return peak_bytes > 0 ? (faults * page_bytes + huge_bytes(cells)) / peak_bytes : 0;
}

/* A fault also empties the caches and the pipeline, which slows the code between the faults. */
static void cut_after_effects(fr_cut *cut, const fr_tally *faults_ns)
{
    FR_SCOPED(fr_tally) user_ns = {0};
    for (int is_cutting = 0; is_cutting < 2; is_cutting++) {
        FR_EACH (cell, cut->cells->list) {
            const fr_place *at = fr_trace_place(cut->cells->trace, cell->place);
            double ns = fr_tally_get(faults_ns, 0, at->function);
            if (at->mode || ns <= 0)
                continue;
            if (is_cutting)
                fr_cut_add(cut, cell,
                           fmin(ns / fmax(fr_tally_get(&user_ns, 0, at->function), 1), 1),
                           undisturbed, FR_NONE);
            else
                fr_tally_add(&user_ns, 0, at->function, cell->ns);
        }
    }
}

void fr_find_page_faults(fr_search *search, const fr_cells *cells)
{
    const fr_source *source = fr_trace_source(search->trace);
    double times = times_mapped(cells), by_malloc_ns = 0, by_others_ns = 0;
    if (times < LEAST_TIMES_MAPPED)
        return;
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    FR_SCOPED(fr_tally) faults_ns = {0};
    FR_EACH (cell, cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        bool maps = is_mapping_call(source, at);
        if (!maps && at->mode != FR_MODE_PAGE_FAULT)
            continue;
        fr_tally_add(&faults_ns, 0, at->function, cell->ns * (1 - 1 / times));
        FR_EACH (chain, cell->chains) {
            fr_cut_add(&cut, cell, chain->fraction * (1 - 1 / times), kept_mapped,
                       fr_own_place(source, cell->place, chain->frame));
            /* free ends in a jump, so its name may be missing from the stack. */
            if (maps && chain->frame != FR_NONE)
                *(fr_library_of(source, fr_frame_at(source, chain->frame)->place) == FR_LIBRARY_C
                      ? &by_malloc_ns
                      : &by_others_ns) += cell->ns * chain->fraction;
        }
    }
    double kernel_ns = cut.ns;
    cut_after_effects(&cut, &faults_ns);
    cut.ns = kernel_ns;
    fr_finding *candidate =
        fr_cut_propose(search, &cut, "page-faults",
                       by_others_ns > by_malloc_ns ? &program_maps : &malloc_maps, LEAST_SAVING);
    if (candidate)
        candidate->evidence.count = times;
}

/* What the interpreter or a package allocates and copies is not the user's to change, and a
 * language's runtime does so to format or to read. */
static void cut_calls(fr_cut *cut, const char *names, fr_factors speedup)
{
    const fr_source *source = fr_trace_source(cut->cells->trace);
    FR_EACH (cell, cut->cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        if (at->mode || (at->library != FR_LIBRARY_C && at->library != FR_LIBRARY_LANGUAGE))
            continue;
        FR_EACH (chain, cell->chains) {
            uint32_t caller = fr_own_caller(source, chain->frame);
            if (caller != FR_NONE && !fr_is_python(source, caller) &&
                fr_is_within(source, cell->place, chain->frame, names) &&
                !fr_is_within(
                    source, cell->place, chain->frame,
                    "*printf* _IO_* _gfortran_{st,transfer}_* std::{,basic_}{o,i}stream* *MPI_*"))
                fr_cut_add(cut, cell, chain->fraction, speedup, caller);
        }
    }
}

void fr_find_allocations(fr_search *search, const fr_cells *cells)
{
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    cut_calls(&cut, allocator_calls, faster_allocator);
    fr_cut_propose(search, &cut, "allocator", &many_allocations, LEAST_SAVING);
}

void fr_find_memory_copies(fr_search *search, const fr_cells *cells)
{
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    cut_calls(&cut, copy_calls, fewer_copies);
    fr_cut_propose(search, &cut, "memory-copies", &many_copies, LEAST_COPIES);
}
