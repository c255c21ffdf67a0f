/* Single instructions and straight loops of x86-64. */
#ifndef FR_RECORD_COLLECTOR_CODE_X86_DECODE_H
#define FR_RECORD_COLLECTOR_CODE_X86_DECODE_H

#include <Zydis/Zydis.h>

#include "format/code.h"
#include "record/collector/code/binary.h"

typedef struct {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} fr_decoded;

/* Decodes the first instruction of the bytes, and passes over it. Its operands take three times as
 * long as the rest. */
bool fr_decode_next(fr_code_bytes *bytes, fr_decoded *decoded, bool with_operands);
/* Of one that ends at `next`: where it jumps to or calls, or what it addresses relative to itself.
 * 0 if neither. */
uint64_t fr_target_of(const ZydisDecodedInstruction *instruction, uint64_t next);

/* These need the operands. */
fr_instruction fr_instruction_of(const fr_decoded *decoded);
/* Of its widest vector register, or 0. */
uint32_t fr_vector_bits(const fr_decoded *decoded);

typedef struct {
    uint32_t traits;
    /* Of a scalar loop: how many arrays it steps through, and the registers that point into one of
     * them. Either register may be -1. */
    uint32_t arrays;
    int base, index, scale;
} fr_loop;

/* loops.c: takes a loop that has no branch but the one at its end. */
fr_loop fr_loop_of(fr_code_bytes body);

#endif
