/* Unwinds a copy of a stack's top with the call-frame information that every x86-64 binary has, so
 * that no frame pointers are needed. */
#ifndef FR_RECORD_COLLECTOR_UNWIND_H
#define FR_RECORD_COLLECTOR_UNWIND_H
#include "base/containers/map.h"
#include "format/ring.h"

typedef struct fr_unwind_table fr_unwind_table;

/* Takes over `fd`, which may be -1. Never NULL. */
fr_unwind_table *fr_unwind_table_open(int fd);
void fr_unwind_table_free(fr_unwind_table *table);

/* Steps from the code at `offset` in the table's file to its caller. Returns that return address,
 * and updates the registers; or 0 at the end of the stack or of its copy. */
uint64_t fr_dwarf_step(fr_unwind_table *table, uint64_t offset, const fr_ring_stack *stack,
                       fr_registers *registers);

#endif
