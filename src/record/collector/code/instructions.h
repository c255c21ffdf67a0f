/* What a binary's machine code says about a place in it. This needs Zydis and x86-64; without
 * those, all answers are empty. */
#ifndef FR_RECORD_COLLECTOR_CODE_INSTRUCTIONS_H
#define FR_RECORD_COLLECTOR_CODE_INSTRUCTIONS_H

#include "format/code.h"
#include "record/collector/code/binary.h"

typedef struct fr_disassembly fr_disassembly;

/* The texts are never NULL, and last as long as the disassembly. */
typedef struct {
    fr_instruction instruction;
    uint32_t bits; /* of a vector */
    uint32_t traits;
    const char *name; /* of a nameless function that the loader chooses for the processor */
    const char *callees; /* of any other nameless one: the first few, between spaces */
} fr_code_facts;

/* Borrows the binary. */
fr_disassembly *fr_disassembly_new(fr_binary *binary);
/* Unless `is_sampled`, the address lies within a call, and only names are found. */
fr_code_facts fr_disassembly_find(fr_disassembly *code, const fr_symbol *symbol, bool is_sampled);
/* Takes the registers of a sample. If it lies in a scalar loop, this returns now and then how many
 * bytes of arrays that goes through, and otherwise 0. */
uint64_t fr_disassembly_watch(fr_disassembly *code, uint64_t address, uint32_t process,
                              const fr_all_registers *registers);
void fr_disassembly_free(fr_disassembly *code);

#endif
