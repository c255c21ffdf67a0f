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

void fr_disassembly_free(fr_disassembly *code)
{
    (void)code;
}
#endif
