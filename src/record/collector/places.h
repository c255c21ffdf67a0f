/* Turns a process's addresses into places: offsets in files, which mean the same for all. */
#ifndef FR_RECORD_COLLECTOR_PLACES_H
#define FR_RECORD_COLLECTOR_PLACES_H

#include <sys/types.h>

#include "base/containers/map.h"
#include "format/names.h"
#include "record/collector/code/symbols.h"
#include "record/collector/mpi_code.h"
#include "record/collector/output.h"
#include "record/collector/python_notes.h"
#include "record/collector/unwind.h"

/* What is read of a module's file for its stacks, once one has a frame there. */
typedef struct {
    fr_unwind_table *table;
    fr_mpi_code mpi;
} fr_module_code;

/* One for the collector. */
typedef struct {
    fr_collector_output *output;
    fr_symbols *symbols;
    fr_index modules;
    fr_map places; /* module and offset, a line of Python, or a place and a mode: id + 1 */
    FR_VEC(fr_module_code) code; /* for each module */
    /* Of stacks.c. */
    fr_map frames; /* caller and place: id + 1 */
    fr_index callees; /* native frames below a line of Python: their count, and their places */
    fr_map callee_ids;
    fr_map watchers, watched; /* by stretch of code: a process, and how many of its samples */
    fr_ids stack;
    bool has_unknown_python;
} fr_places;

typedef struct {
    uint64_t begin, end, offset;
    uint32_t path, module; /* the module + 1, once it has a place */
} fr_module_mapping;

typedef struct {
    fr_library_kind kind;
    bool calls_mpi; /* it is the program's, and has been on the stack of an MPI call */
    bool is_python; /* the interpreter, and nothing else */
} fr_mapped_file;

/* One for each process. Start from zeros and a pid. */
typedef struct {
    pid_t pid;
    fr_ring_interpreter interpreter;
    int64_t read_ns;
    FR_VEC(fr_module_mapping) mappings;
    fr_index paths;
    FR_VEC(fr_mapped_file) files; /* for each path */
} fr_address_space;

/* Reads the process's memory map, and keeps the old one if the process is gone. */
void fr_address_space_read(fr_address_space *space);
/* NULL if no code is known there. */
fr_module_mapping *fr_mapping_at(const fr_address_space *space, uint64_t address);
/* Whether the address lies in MPI or in the recorder, going by the names of their files. */
bool fr_address_is_in_mpi(const fr_address_space *space, uint64_t address);
void fr_address_note_mpi_caller(fr_address_space *space, uint64_t address);
/* Whether it lies in a file of the program's that calls MPI. */
bool fr_address_is_in_mpi_caller(const fr_address_space *space, uint64_t address);
void fr_address_space_free(fr_address_space *space);

/* Also takes the hash of a line of Python. */
uint32_t fr_places_find(fr_places *places, fr_address_space *space, uint64_t address,
                        bool is_sampled);
/* The same place, as sampled in another mode. */
uint32_t fr_places_in_mode(fr_places *places, uint32_t place, fr_mode mode);
/* See FR_INTERPRETER_FUNCTION. */
uint32_t fr_places_interpreter(fr_places *places);
/* Takes the definitions from the notes. */
void fr_places_define_python(fr_places *places, fr_python_notes *notes);
/* NULL for no mapping, and for code that lies in no file. */
const fr_module_code *fr_places_code_of(fr_places *places, const fr_address_space *space,
                                        fr_module_mapping *mapping);
/* Appends the remaining symbols to the output's records, and releases everything. */
void fr_places_finish(fr_places *places);

#endif
