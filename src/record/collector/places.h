/* Turns a process's addresses into places: offsets in files, which mean the same for all. */
#ifndef FR_RECORD_COLLECTOR_PLACES_H
#define FR_RECORD_COLLECTOR_PLACES_H

#include <sys/types.h>

#include "base/containers/map.h"
#include "format/names.h"
#include "record/collector/mpi_code.h"
#include "record/collector/output.h"
#include "record/collector/symbols.h"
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
    fr_map places; /* module and offset: id + 1 */
    FR_VEC(fr_module_code) code; /* for each module */
    fr_map frames; /* caller and place: id + 1 */
} fr_places;

typedef struct {
    uint64_t begin, end, offset;
    uint32_t path, module; /* the module + 1, once it has a place */
} fr_module_mapping;

typedef struct {
    fr_library_kind kind;
    bool calls_mpi; /* it is the program's, and has been on the stack of an MPI call */
} fr_mapped_file;

/* One for each process. Start from zeros and a pid. */
typedef struct {
    pid_t pid;
    int64_t read_ns;
    FR_VEC(fr_module_mapping) mappings;
    fr_index paths;
    FR_VEC(fr_mapped_file) files; /* for each path */
} fr_address_space;

/* Reads the process's memory map, and keeps the old one if the process is gone. */
void fr_address_space_read(fr_address_space *space);
/* Whether the address lies in MPI or in the recorder, going by the names of their files. */
bool fr_address_is_in_mpi(const fr_address_space *space, uint64_t address);
void fr_address_note_mpi_caller(fr_address_space *space, uint64_t address);
/* Whether it lies in a file of the program's that calls MPI. */
bool fr_address_is_in_mpi_caller(const fr_address_space *space, uint64_t address);
void fr_address_space_free(fr_address_space *space);

uint32_t fr_places_find(fr_places *places, fr_address_space *space, uint64_t address);
/* Unwinds the stack of a sample at `address`. Returns its innermost caller's frame + 1, or 0.
 * Reports a gap if the stack shows a call that has bypassed the recorder. */
uint32_t fr_places_unwind(fr_places *places, fr_address_space *space, uint64_t address,
                          fr_ring_stack *stack);
/* Appends the remaining symbols to the output's records, and releases everything. */
void fr_places_finish(fr_places *places);

#endif
