#include "record/collector/code/instructions.h"

#ifndef FR_HAVE_ZYDIS
fr_disassembly *fr_disassembly_new(fr_binary *binary)
{
    (void)binary;
    return NULL;
}

fr_code_facts fr_disassembly_find(fr_disassembly *code, const fr_symbol *symbol, bool is_sampled)
{
    (void)code, (void)symbol, (void)is_sampled;
    return (fr_code_facts){.name = "", .callees = ""};
}

uint64_t fr_disassembly_watch(fr_disassembly *code, uint64_t address, uint32_t process,
                              const fr_all_registers *registers)
{
    (void)code, (void)address, (void)process, (void)registers;
    return 0;
}

void fr_disassembly_free(fr_disassembly *code)
{
    (void)code;
}
#endif
