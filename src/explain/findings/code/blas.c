/* Linear algebra in the reference BLAS, or in a kernel of OpenBLAS that is far older than the
 * processor. Fix: a library that suits the processor. */
#include "explain/findings/code/cuts.h"
#include "explain/profile/code.h"

static const fr_fault reference = {
    "{share} of the computing is in the reference BLAS and LAPACK, which are not tuned: {work}, in "
    "{work_module}.",
    {{FR_CHANGE_JOB_SCRIPT,
      "Load OpenBLAS, MKL or BLIS in their place, through a module or LD_LIBRARY_PATH."},
     {FR_CHANGE_BUILD, "If they are linked into the program, link it with one of those."}},
    NULL};
static const fr_fault old_kernel = {
    "{share} of the computing is in a kernel of OpenBLAS with vectors of 128 bits, on a processor "
    "that has {count}: {work}.",
    {{FR_CHANGE_JOB_SCRIPT,
      "Set OPENBLAS_CORETYPE={special?SkylakeX|Haswell}, or load a newer OpenBLAS."},
     {FR_CHANGE_BUILD, "If that changes nothing, OpenBLAS was built for one processor: build it "
                       "with DYNAMIC_ARCH=1."}},
    NULL};

static const fr_factors tuned_matrices = {4, 30}, tuned_vectors = {1.7, 5}, newer_kernel = {2, 8};

/* A tuned library has these names too, but only for thin functions that pass the work on. */
static const char matrix_routines[] =
    "{s,d,c,z}{gemm,trsm,trmm,syrk,syr2k,symm,hemm,herk,her2k}{,_,_64_}",
                  vector_routines[] =
                      "{s,d,c,z}{gemv,ger,gerc,geru,symv,hemv,syr,syr2,her2,trsv,trmv,"
                      "axpy,dot,dotc,dotu,scal,nrm2,rot,laswp}{,_,_64_}";

static bool is_from(const fr_source *source, const fr_place *at, const char *names)
{
    return fr_name_fits(fr_name(source, at->module), names);
}

static void propose(fr_search *search, const fr_cut *cut, const fr_tally *routines,
                    const fr_fault *fault)
{
    fr_finding *candidate = fr_cut_propose(search, cut, "blas", fault, FR_LEAST_USUAL_SAVING);
    if (!candidate)
        return;
    const fr_tally_cell *top = fr_tally_largest(routines, 0);
    uint32_t bits = fr_common_vector_bits(fr_trace_source(search->trace));
    candidate->evidence.work_place = top->column;
    candidate->evidence.work_site = FR_SITE_END;
    candidate->evidence.count = bits;
    candidate->evidence.is_special = bits >= 512;
}

static void add(fr_cut *cut, fr_tally *routines, const fr_cell *cell, fr_factors speedup)
{
    fr_tally_add(routines, 0, cell->place, cell->ns);
    FR_EACH (chain, cell->chains)
        fr_cut_add(cut, cell, chain->fraction, speedup,
                   fr_own_place(fr_trace_source(cut->cells->trace), cell->place, chain->frame));
}

/* The kernels for matrices of OpenBLAS whose arithmetic is all narrow. Many builds name none. */
static fr_map find_narrow_kernels(const fr_source *source, const fr_cells *cells)
{
    enum { NARROW_BITS = 128 };
    fr_map narrow = {0};
    FR_AUTO fr_map wide = {0};
    if (fr_common_vector_bits(source) <= NARROW_BITS)
        return narrow;
    FR_EACH (cell, cells->list)
        if (fr_place_at(source, cell->place)->vector_bits > NARROW_BITS)
            fr_map_set(&wide, fr_place_at(source, cell->place)->module, 1);
    FR_EACH (cell, cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        if (at->vector_bits == NARROW_BITS && !fr_map_get(&wide, at->module) &&
            is_from(source, at, "*{openblas,OpenBLAS}*") &&
            (fr_is_nameless(source, cell->place) ||
             fr_name_fits(fr_name(source, at->function), "*{gemm,trmm,trsm}_kernel*")))
            fr_map_set(&narrow, at->function, 1);
    }
    return narrow;
}

void fr_find_slow_blas(fr_search *search, const fr_cells *cells)
{
    const fr_source *source = fr_trace_source(search->trace);
    FR_SCOPED(fr_cut) untuned = {.cells = cells}, old = {.cells = cells};
    FR_SCOPED(fr_tally) routines = {0}, kernels = {0};
    FR_AUTO fr_map narrow = find_narrow_kernels(source, cells);
    FR_EACH (cell, cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        const char *name = fr_name(source, at->function);
        bool has_matrices = fr_name_fits(name, matrix_routines);
        if (at->mode || at->traits & FR_CODE_PYTHON)
            continue;
        if (has_matrices || fr_name_fits(name, vector_routines)) {
            if (!is_from(source, at,
                         "*{openblas,OpenBLAS,mkl,blis,atlas,flexiblas,libsci,armpl,essl}*"))
                add(&untuned, &routines, cell, has_matrices ? tuned_matrices : tuned_vectors);
        } else if (fr_map_get(&narrow, at->function)) {
            add(&old, &kernels, cell, newer_kernel);
        }
    }
    propose(search, &untuned, &routines, &reference);
    propose(search, &old, &kernels, &old_kernel);
}
