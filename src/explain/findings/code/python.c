/* Loops that the interpreter runs, and imports. */
#include <math.h>

#include "base/containers/hash.h"
#include "explain/findings/code/cuts.h"
#include "explain/profile/code.h"

static const fr_fault interpreted = {
    "{share} of the computing is in Python loops that handle one small thing at a time. Most of it "
    "is in {list}.",
    {{FR_CHANGE_CODE,
      "Let NumPy work on whole arrays there, or compile the loop with Numba or Cython."}},
    NULL};

static const fr_fault interpreted_package = {
    "{share} of the computing is in the Python code of {package}, which handles one small thing at "
    "a time. Most of it is called from {list}.",
    {{FR_CHANGE_CODE, "Call it less often and with more data at once, or use a routine that works "
                      "on whole arrays or is compiled."}},
    NULL};

#define IMPORTS "Imports take {time_a_rank_s}{one_rank?| in each process}, with {count} file calls"
static const fr_fault unused_imports = {
    IMPORTS ". Most of that is for packages that were not seen in use afterwards: {list}.",
    {{FR_CHANGE_CODE, "Remove those imports, or move them into the functions that need them. The "
                      "dearest is in {place}."}},
    NULL};
static const fr_fault slow_imports = {
    IMPORTS ", and most of that time is in the file system. Most of it is for {list}.",
    {{FR_CHANGE_JOB_SCRIPT, "Copy the Python environment to each node's own disk first, or run it "
                            "from a container's image."}},
    "The saving assumes that a file call takes 5 to 20 microseconds there."};

static const fr_factors vectorised = {3, 300}, not_imported = {5, 1000},
                        perhaps_not_imported = {1, 1000}, not_taken_apart = {2, 1000};
#define LEAST_LOOPS 0.1
/* A line is a loop if the interpreter has that much of its time with all that it calls. Large
 * arrays leave it a percent or two. */
#define INTERPRETER_PART 0.15
/* The loops are the program's own if a quarter of their time is. */
#define OWN_PART 4
/* A short script is mostly imports, and nobody minds. */
#define LEAST_IMPORTS_NS (150.0 * FR_MS)
#define LOCAL_CALL_NS 5e3
#define SLOW_LOCAL_CALL_NS 2e4

enum { ALL, INTERPRETER, FUNCTION_INTERPRETER, FUNCTION_BYTECODE, PACKAGES };

/* The innermost line of Python, unless it is part of an import. */
static uint32_t line_at(const fr_imports *imports, uint32_t place, uint32_t frame)
{
    uint32_t line =
        fr_is_python(imports->source, place) ? place : fr_python_caller(imports->source, frame);
    return line == FR_NONE || fr_import_at(imports, place, frame).is_import ? FR_NONE : line;
}

/* The modes of a line are places of their own. */
static uint32_t number_line(fr_map *lines, const fr_place *at)
{
    return fr_map_number(lines, fr_hash_pair((uint64_t)at->function << 32 | at->file, at->line));
}

void fr_find_interpreted_loops(fr_search *search, const fr_cells *cells)
{
    const fr_source *source = fr_trace_source(search->trace);
    if (!source->has_python)
        return;
    FR_SCOPED(fr_imports) imports = fr_imports_find(cells);
    FR_SCOPED(fr_tally) sums = {0};
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    FR_AUTO fr_map lines = {0};
    for (int is_judging = 0; is_judging < 2; is_judging++) {
        FR_EACH (cell, cells->list) {
            FR_EACH (chain, cell->chains) {
                uint32_t line = line_at(&imports, cell->place, chain->frame);
                if (line == FR_NONE)
                    continue;
                const fr_place *at = fr_place_at(source, line);
                uint32_t id = number_line(&lines, at);
                double ns = cell->ns * chain->fraction;
                if (!is_judging) {
                    fr_tally_add(&sums, ALL, id, ns);
                    fr_tally_add(&sums, INTERPRETER, id, line == cell->place ? ns : 0);
                    fr_tally_add(&sums, FUNCTION_INTERPRETER, at->function,
                                 line == cell->place ? ns : 0);
                    fr_tally_add(&sums, FUNCTION_BYTECODE, at->function,
                                 at->mode == FR_MODE_BYTECODE ? ns : 0);
                } else if (fr_tally_get(&sums, INTERPRETER, id) >=
                               INTERPRETER_PART * fr_tally_get(&sums, ALL, id) &&
                           fr_tally_get(&sums, FUNCTION_BYTECODE, at->function) >
                               FR_BYTECODE_PART *
                                   fr_tally_get(&sums, FUNCTION_INTERPRETER, at->function)) {
                    fr_tally_add(&sums, PACKAGES, at->traits & FR_CODE_PACKAGE ? line : FR_NONE,
                                 ns);
                    fr_cut_add(&cut, cell, chain->fraction, vectorised,
                               fr_own_place(source, cell->place, chain->frame));
                }
            }
        }
    }
    bool is_own = OWN_PART * fr_tally_get(&sums, PACKAGES, FR_NONE) >= cut.ns;
    fr_finding *candidate = fr_cut_propose(
        search, &cut, "python-loop", is_own ? &interpreted : &interpreted_package, LEAST_LOOPS);
    if (candidate && !is_own) {
        fr_tally_add(&sums, PACKAGES, FR_NONE, -cut.ns);
        candidate->evidence.work_place = fr_tally_largest(&sums, PACKAGES)->column;
    }
}

typedef struct {
    uint32_t package;
    double ns;
} dear;

FR_ORDERING(by_time, dear, FR_DOWN(ns), FR_UP(package))

static char *name_packages(const fr_imports *imports, bool only_unused, size_t ranks)
{
    enum { NAMED = 3 };
    FR_AUTO FR_VEC(dear) order = {0};
    for (uint32_t i = FR_STANDARD_PACKAGE; i < imports->rows.count; i++) {
        const fr_import_row *row = &imports->rows.at[i];
        if (!only_unused || (i > FR_STANDARD_PACKAGE && !row->is_used))
            FR_PUSH(order, (dear){i, row->file_ns + (only_unused ? row->computing_ns : 0)});
    }
    FR_SORT(order, by_time);
    char *list = fr_copy_text("");
    for (size_t i = 0; i < order.count && i < NAMED && 10 * order.at[i].ns >= order.at->ns; i++)
        fr_append(&list, ", ", "%s (%s)",
                  (const char *)fr_index_key(&imports->names, order.at[i].package),
                  fr_show_time(order.at[i].ns / (double)ranks).text);
    return list;
}

static void describe(fr_finding *candidate, const fr_imports *imports, bool only_unused)
{
    fr_ids_make_set(&candidate->ranks);
    free(candidate->list);
    candidate->list = name_packages(imports, only_unused, candidate->ranks.count);
    candidate->evidence.ns = 0;
    FR_EACH (row, imports->rows) {
        candidate->evidence.ns += row->computing_ns + row->file_ns;
        candidate->evidence.count += (double)row->file_calls;
    }
    candidate->evidence.count /= (double)candidate->ranks.count;
}

static bool is_timed_import(const fr_imports *imports, const fr_file_access *access)
{
    return access->is_call && access->event != FR_NONE &&
           fr_is_import_call(imports->source, access->site);
}

/* As it exits, the interpreter takes apart all that it has imported. */
static void cut_exit(fr_cut *cut, const fr_imports *imports)
{
    const fr_source *source = imports->source;
    double imports_ns = 0;
    FR_EACH (row, imports->rows)
        imports_ns += row->computing_ns;
    double part = cut->ns / fmax(imports_ns, 1);
    FR_EACH (cell, cut->cells->list)
        if (fr_place_at(source, cell->place)->traits & FR_CODE_INTERPRETER)
            fr_cut_add(cut, cell, part, not_taken_apart, FR_NONE);
}

/* Many bursts between two such calls are too short and too rare for a sample. */
static void cut_call(const fr_trace *trace, fr_finding *candidate, uint32_t event)
{
    uint32_t top = fr_top_place(trace, fr_pool_of(trace, event));
    fr_fix(candidate, FR_EDIT_OWN, event, -fr_own_ns(trace, event));
    if (top == FR_PLACE_NOT_SAMPLED || top == FR_PLACE_BEFORE_INIT)
        fr_fix(candidate, FR_EDIT_BURST, event, -fr_running_ns(trace, event));
}

static void find_unused(fr_search *search, const fr_cells *cells, const fr_imports *imports)
{
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    FR_SCOPED(fr_tally) statements = {0};
    FR_AUTO fr_map lines = {0};
    FR_EACH (cell, cells->list) {
        FR_EACH (chain, cell->chains) {
            fr_import_state state = fr_import_at(imports, cell->place, chain->frame);
            if (state.is_import && state.statement != FR_NONE)
                fr_tally_add(&statements, state.is_unused,
                             number_line(&lines, fr_place_at(imports->source, state.statement)),
                             cell->ns * chain->fraction);
            if (state.is_unused && state.statement != FR_NONE)
                fr_cut_add(&cut, cell, chain->fraction,
                           state.may_be_needed ? perhaps_not_imported : not_imported,
                           state.statement);
        }
    }
    if (cut.ns > 0)
        cut_exit(&cut, imports);
    double least =
        fmax(FR_LEAST_USUAL_SAVING, LEAST_IMPORTS_NS / (double)fr_runtime_ns(search->trace));
    fr_finding *candidate = fr_cut_propose(search, &cut, "imports", &unused_imports, least);
    if (!candidate)
        return;
    describe(candidate, imports, true);
    FR_EACH (access, fr_file_accesses(search->trace)) {
        if (!is_timed_import(imports, access))
            continue;
        uint32_t package = fr_import_of_file(imports, access->op.file),
                 line =
                     number_line(&lines, fr_place_at(imports->source,
                                                     fr_caller_of(search->trace, access->event)));
        if (package > FR_STANDARD_PACKAGE
                ? !imports->rows.at[package].is_used
                : fr_tally_get(&statements, true, line) > fr_tally_get(&statements, false, line))
            cut_call(search->trace, candidate, access->event);
    }
}

static void find_slow_files(fr_search *search, const fr_imports *imports)
{
    const fr_trace *trace = search->trace;
    fr_finding found = {.kind = "imports",
                        .fault = &slow_imports,
                        .evidence = {.site = FR_NONE, .wait_site = FR_NONE}};
    FR_SCOPED(fr_tally) statements = {0};
    double computing_ns = 0;
    FR_EACH (row, imports->rows)
        computing_ns += row->computing_ns;
    FR_EACH (access, fr_file_accesses(trace)) {
        double ns = is_timed_import(imports, access) ? (double)fr_own_ns(trace, access->event) : 0;
        if (ns <= LOCAL_CALL_NS)
            continue;
        /* A byte takes a nanosecond even from the page cache. */
        double most_ns = fmax(ns - LOCAL_CALL_NS - (double)access->op.bytes, 0),
               least_ns = fmax(most_ns - (SLOW_LOCAL_CALL_NS - LOCAL_CALL_NS), 0);
        fr_fix(&found, FR_EDIT_OWN, access->event, -llround(least_ns));
        fr_fix_further(&found, FR_EDIT_OWN, access->event, -llround(most_ns - least_ns));
        fr_involve(&found, fr_location_of(trace, access->event)->rank);
        fr_tally_add(&statements, 0, fr_caller_of(trace, access->event), most_ns);
        found.estimate_ns += most_ns;
    }
    if (found.estimate_ns <= fmax(computing_ns, LEAST_IMPORTS_NS)) {
        fr_finding_free(&found);
        return;
    }
    found.place = fr_tally_largest(&statements, 0)->column;
    describe(&found, imports, false);
    FR_PUSH(search->candidates, found);
}

void fr_find_imports(fr_search *search, const fr_cells *cells)
{
    FR_SCOPED(fr_imports) imports = fr_imports_find(cells);
    if (!imports.rows.count)
        return;
    find_unused(search, cells, &imports);
    find_slow_files(search, &imports);
}
