/* libdw reads the tables. Each rule is reduced once to a register and an offset, which covers what
 * compilers write, and makes a step cost one lookup. */
#include "record/collector/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "format/frame_rule.h"

enum { MOST_RULES = 1 << 16 };

struct fr_unwind_table {
    Elf *elf;
    Dwarf_CFI *frames;
    fr_map ids;
    FR_VEC(fr_frame_rule) rules;
};

fr_unwind_table *fr_unwind_table_open(int fd)
{
    fr_unwind_table *table = FR_NEW(fr_unwind_table, 1);
    elf_version(EV_CURRENT);
    table->elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    table->frames =
        table->elf && elf_cntl(table->elf, ELF_C_FDREAD) == 0 ? dwarf_getcfi_elf(table->elf) : NULL;
    if (fd >= 0)
        close(fd);
    return table;
}

void fr_unwind_table_free(fr_unwind_table *table)
{
    if (!table)
        return;
    dwarf_cfi_end(table->frames);
    elf_end(table->elf);
    FR_FREE(table->ids.entries, table->rules.at, table);
}

static fr_frame_formula reduce(const Dwarf_Op *ops, size_t count)
{
    fr_frame_formula result = {0, FR_BASE_UNCHANGED, false};
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom == DW_OP_call_frame_cfa)
            result = (fr_frame_formula){0, FR_BASE_FRAME, false};
        else if (op->atom == DW_OP_bregx && op->number < FR_RETURN_ADDRESS)
            result = (fr_frame_formula){(int32_t)op->number2, (uint8_t)op->number, false};
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg15)
            result =
                (fr_frame_formula){(int32_t)op->number, (uint8_t)(op->atom - DW_OP_breg0), false};
        else if (op->atom == DW_OP_plus_uconst && !result.loads)
            result.offset = (int32_t)((uint64_t)result.offset + op->number);
        else if (op->atom == DW_OP_deref && !result.loads)
            result.loads = true;
        else
            return (fr_frame_formula){0, FR_BASE_UNKNOWN, false};
    }
    return result;
}

static fr_frame_formula saved_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op buffer[3], *ops;
    size_t count;
    fr_frame_formula place = dwarf_frame_register(frame, number, buffer, &ops, &count) == 0
                                 ? reduce(ops, count)
                                 : (fr_frame_formula){0, FR_BASE_UNKNOWN, false};
    place.loads = place.base != FR_BASE_UNCHANGED;
    return place;
}

static fr_frame_rule find_rule(const fr_unwind_table *table, uint64_t offset)
{
    fr_frame_rule found = {.frame.base = FR_BASE_UNKNOWN};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(table->elf, i, &segment); i++) {
        Dwarf_Frame *frame;
        Dwarf_Op *ops;
        size_t count;
        if (segment.p_type != PT_LOAD || offset - segment.p_offset >= segment.p_filesz ||
            dwarf_cfi_addrframe(table->frames, offset - segment.p_offset + segment.p_vaddr,
                                &frame) != 0)
            continue;
        if (dwarf_frame_cfa(frame, &ops, &count) == 0)
            found = (fr_frame_rule){reduce(ops, count), saved_register(frame, FR_RETURN_ADDRESS),
                                    saved_register(frame, FR_RBX), saved_register(frame, FR_RBP)};
        free(frame);
    }
    return found;
}

/* 0 if it cannot be known. A register that was just restored is read from below the stack's top,
 * and then holds its value already. */
static uint64_t evaluate(fr_frame_formula how, uint64_t frame, const fr_ring_stack *stack,
                         const fr_registers *registers, uint64_t unchanged)
{
    uint64_t base = how.base == FR_RSP          ? registers->rsp
                    : how.base == FR_RBP        ? registers->rbp
                    : how.base == FR_RBX        ? registers->rbx
                    : how.base == FR_BASE_FRAME ? frame
                                                : 0;
    uint64_t value = base + (uint64_t)(int64_t)how.offset, at = value - stack->registers.rsp;
    if (!base || (how.loads && value < stack->registers.rsp))
        return how.base == FR_BASE_UNKNOWN ? 0 : unchanged;
    if (how.loads && (at >= stack->size || stack->size - at < sizeof value))
        return 0;
    if (how.loads)
        memcpy(&value, stack->bytes + at, sizeof value);
    return value;
}

uint64_t fr_dwarf_step(fr_unwind_table *table, uint64_t offset, const fr_ring_stack *stack,
                       fr_registers *registers)
{
    if (!table->frames)
        return 0;
    uint32_t known = fr_map_get(&table->ids, offset);
    fr_frame_rule how = known ? table->rules.at[known - 1] : find_rule(table, offset);
    if (!known && table->rules.count < MOST_RULES) {
        FR_PUSH(table->rules, how);
        fr_map_set(&table->ids, offset, (uint32_t)table->rules.count);
    }
    uint64_t frame = evaluate(how.frame, 0, stack, registers, 0);
    if (frame <= registers->rsp)
        return 0;
    uint64_t caller = evaluate(how.return_address, frame, stack, registers, 0);
    *registers = (fr_registers){evaluate(how.rbx, frame, stack, registers, registers->rbx),
                                evaluate(how.rbp, frame, stack, registers, registers->rbp), frame};
    return caller;
}
