#include "record/collector/code/x86/decode.h"

#include <string.h>

#include "format/names.h"

bool fr_decode_next(fr_code_bytes *bytes, fr_decoded *decoded, bool with_operands)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!bytes->size ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes->at, bytes->size,
                                                    &decoded->is)) ||
        (with_operands &&
         !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded->is,
                                                  decoded->operands, decoded->is.operand_count))))
        return false;
    bytes->at += decoded->is.length;
    bytes->address += decoded->is.length;
    bytes->size -= decoded->is.length;
    return true;
}

uint64_t fr_target_of(const ZydisDecodedInstruction *instruction, uint64_t next)
{
    if (!(instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return 0;
    return next + (uint64_t)(instruction->raw.imm[0].is_relative ? instruction->raw.imm[0].value.s
                                                                 : instruction->raw.disp.value);
}

static bool accesses_memory(const fr_decoded *decoded)
{
    for (size_t i = 0; i < decoded->is.operand_count; i++)
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            decoded->operands[i].mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            return decoded->is.mnemonic != ZYDIS_MNEMONIC_NOP &&
                   decoded->is.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
    return false;
}

/* Zydis groups instructions by their extension, and only their names say what they do. */
fr_instruction fr_instruction_of(const fr_decoded *decoded)
{
    const char *name = ZydisMnemonicGetString(decoded->is.mnemonic);
    if (fr_name_fits(name,
                     "{,v}{add,sub,mul,div,sqrt,min,max,rcp,rsqrt,round,rndscale,scalef}#s{s,d,h} "
                     "vf{,n}m{add,sub}#s{s,d,h} f{,i}{add,sub,subr,mul,div,divr}{,p} "
                     "f{sqrt,sin,cos,sincos,patan,yl2x,2xm1}"))
        return FR_INSTRUCTION_SCALAR;
    if (fr_name_fits(name, "{,v}{,h}{add,sub,addsub,mul,div,sqrt,min,max,rcp,rsqrt,round,rndscale,"
                           "scalef,dp}#p{s,d,h} vf{,n}m{add,sub,addsub,subadd}#p{s,d,h} "
                           "{,v}p{add,sub,mul,madd,min,max,avg,sad,dp}* vdpbf16ps tdp*"))
        return FR_INSTRUCTION_VECTOR;
    return accesses_memory(decoded) ? FR_INSTRUCTION_MEMORY : FR_INSTRUCTION_OTHER;
}

uint32_t fr_vector_bits(const fr_decoded *decoded)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < decoded->is.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        ZydisRegisterClass class = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                                       ? ZydisRegisterGetClass(operand->reg.value)
                                       : ZYDIS_REGCLASS_INVALID;
        if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
            class == ZYDIS_REGCLASS_ZMM)
            bits = (uint32_t)fr_max(bits,
                                    ZydisRegisterClassGetWidth(ZYDIS_MACHINE_MODE_LONG_64, class));
    }
    return bits;
}
