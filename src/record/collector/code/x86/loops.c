/* Whether a compiler could turn a scalar loop into vector code: it must step through consecutive
 * elements, and no round may need a result of the one before, other than a sum. */
#include <string.h>

#include "base/memory.h"
#include "format/names.h"
#include "record/collector/code/x86/decode.h"

enum { GENERAL_REGISTERS = 16, VECTOR_REGISTERS = 32, NO_REGISTER = -1 };

typedef struct {
    int base, index, scale;
    int64_t offset, bytes; /* from where its registers pointed at the start of the round */
    bool stores;
} access;

typedef struct {
    int64_t steps[GENERAL_REGISTERS];
    /* A bit for each register. */
    uint32_t irregular; /* general ones that change by something else than a constant */
    uint32_t written; /* vector ones */
    uint32_t sources[VECTOR_REGISTERS]; /* of each: those of the round before that it comes from */
    uint32_t misused; /* those that do something else than to take a sum */
    FR_VEC(access) accesses;
    bool has_scalars, has_vectors, has_doubles, is_unusual;
} loop;

static int number_in(ZydisRegister reg, ZydisRegisterClass class)
{
    reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    return ZydisRegisterGetClass(reg) == class ? ZydisRegisterGetId(reg) : NO_REGISTER;
}

static int register_of(const ZydisDecodedOperand *operand, ZydisRegisterClass class)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_in(operand->reg.value, class)
                                                        : NO_REGISTER;
}

/* Returns false if it changes its register in another way. */
static bool find_step(const fr_decoded *decoded, int64_t *step)
{
    const ZydisDecodedOperand *source = &decoded->operands[1];
    switch (decoded->is.mnemonic) {
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        *step = decoded->is.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        *step = (int32_t)source->imm.value.s *
                (decoded->is.mnemonic == ZYDIS_MNEMONIC_ADD ? INT64_C(1) : -1);
        return source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    default:
        return false;
    }
}

static int64_t step_of(const loop *seen, const access *at)
{
    return (at->base == NO_REGISTER ? 0 : seen->steps[at->base]) +
           (at->index == NO_REGISTER ? 0 : seen->steps[at->index] * at->scale);
}

static void follow_general_registers(loop *seen, const fr_decoded *decoded)
{
    for (size_t i = 0; i < decoded->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        access at = {number_in(operand->mem.base, ZYDIS_REGCLASS_GPR64),
                     number_in(operand->mem.index, ZYDIS_REGCLASS_GPR64),
                     operand->mem.scale,
                     operand->mem.disp.value,
                     operand->size / 8,
                     operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE};
        at.offset += step_of(seen, &at);
        FR_PUSH(seen->accesses, at);
    }
    for (size_t i = 0; i < decoded->is.operand_count; i++) {
        int target = register_of(&decoded->operands[i], ZYDIS_REGCLASS_GPR64);
        int64_t step;
        if (target == NO_REGISTER ||
            !(decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (find_step(decoded, &step))
            seen->steps[target] += step;
        else
            seen->irregular |= 1U << target;
    }
}

static void follow_vector_registers(loop *seen, const fr_decoded *decoded, const char *name)
{
    uint32_t reads = 0, writes = 0;
    for (size_t i = 0; i < decoded->is.operand_count_visible; i++) {
        int reg = register_of(&decoded->operands[i], ZYDIS_REGCLASS_ZMM);
        uint32_t bit = reg == NO_REGISTER ? 0 : 1U << reg;
        reads |= decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bit : 0;
        writes |= decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? bit : 0;
    }
    /* These only seem to read their target: they clear it, or keep its unused half. */
    if (fr_name_fits(name, "{,v}{pxor,xorp{s,d}}") ? reads == writes
                                                   : fr_name_fits(name, "{,v}cvts* sqrts{s,d}"))
        reads &= ~writes;
    bool sums = fr_name_fits(name, "{,v}{add,sub,min,max}s{s,d} vf{,n}m{add,sub}231s{s,d}");
    uint32_t sources = reads & ~seen->written;
    for (int i = 0; i < VECTOR_REGISTERS; i++)
        sources |= reads >> i & 1 ? seen->sources[i] : 0;
    for (int i = 0; i < VECTOR_REGISTERS; i++)
        seen->sources[i] = writes >> i & 1 ? sources : seen->sources[i];
    seen->written |= writes;
    seen->misused |= (reads | writes) & ~(sums ? reads & writes : 0);
}

static void follow(loop *seen, const fr_decoded *decoded)
{
    const char *name = ZydisMnemonicGetString(decoded->is.mnemonic);
    if (decoded->is.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    fr_instruction kind = fr_instruction_of(decoded);
    seen->has_vectors |= kind == FR_INSTRUCTION_VECTOR;
    if (kind == FR_INSTRUCTION_SCALAR) {
        seen->has_scalars = true;
        seen->has_doubles |= !fr_name_fits(name, "*ss");

        seen->is_unusual |= !fr_vector_bits(decoded);
    }
    follow_general_registers(seen, decoded);
    follow_vector_registers(seen, decoded, name);
}

/* An unrolled loop takes several elements a round. A load from behind a store reads its result. */
static bool is_consecutive(const loop *seen, const access *at)
{
    if ((at->base != NO_REGISTER && seen->irregular >> at->base & 1) ||
        (at->index != NO_REGISTER && seen->irregular >> at->index & 1))
        return false;
    int64_t step = step_of(seen, at), covered = 0;
    FR_EACH (other, seen->accesses) {
        if (other->base != at->base || other->index != at->index)
            continue;
        covered += other->stores == at->stores ? other->bytes : 0;
        int64_t ahead = step < 0 ? other->offset - at->offset : at->offset - other->offset;
        if (at->stores && !other->stores && ahead >= llabs(step) && ahead <= 8 * llabs(step))
            return false;
    }
    return step ? llabs(step) <= covered : !at->stores;
}

/* The registers whose values come from their own in an earlier round. One that only keeps what the
 * round before has loaded is none of those. */
static uint32_t find_carried(loop *seen)
{
    uint32_t carried = 0;
    for (int through = 0; through < VECTOR_REGISTERS; through++)
        for (int i = 0; i < VECTOR_REGISTERS; i++)
            seen->sources[i] |= seen->sources[i] >> through & 1 ? seen->sources[through] : 0;
    for (int i = 0; i < VECTOR_REGISTERS; i++)
        carried |= seen->sources[i] & 1U << i;
    return carried;
}

static bool is_first_in_array(const loop *seen, const access *at)
{
    const access *first = seen->accesses.at;
    while (first->base != at->base || first->index != at->index)
        first++;
    return first == at && step_of(seen, at);
}

fr_loop fr_loop_of(fr_code_bytes body)
{
    loop seen = {0};
    for (fr_decoded decoded; fr_decode_next(&body, &decoded, true);)
        follow(&seen, &decoded);
    uint32_t carried = find_carried(&seen);
    bool could_be_vector =
        seen.has_scalars && !seen.has_vectors && !seen.is_unusual && !(carried & seen.misused);
    fr_loop found = {.traits = FR_CODE_SCALAR_LOOP | (carried ? FR_CODE_SUMS : 0) |
                               (seen.has_doubles ? 0 : FR_CODE_SINGLE)};
    FR_EACH (at, seen.accesses) {
        could_be_vector = could_be_vector && is_consecutive(&seen, at);
        if (is_first_in_array(&seen, at))
            found = (fr_loop){found.traits, found.arrays + 1, at->base, at->index, at->scale};
    }
    free(seen.accesses.at);
    return could_be_vector ? found : (fr_loop){0};
}
