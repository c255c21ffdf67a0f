/* The tables are .eh_frame_hdr and .eh_frame, as the Linux Standard Base and DWARF describe them.
 * Only the rules that compilers write for ordinary functions are followed. */
#include "record/preload/unwind.h"

#include <dwarf.h>
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/frame_rule.h"

enum { SMALLEST_PAGE = 4096, MOST_OWN_FRAMES = 16, REMEMBERED_RULES = 2 };

/* Past its end, a reader gives zeros. */
typedef struct {
    const uint8_t *at, *end;
} reader;

typedef struct {
    reader start, body; /* the instructions that all functions share, and this one's */
    uintptr_t location;
    int64_t code_step, data_step;
} frame_program;

bool fr_is_readable(const void *word)
{
    /* This compares the word, and moves no waiter. */
    int saved = errno;
    bool readable = syscall(SYS_futex, (uintptr_t)word & ~(uintptr_t)3, FUTEX_CMP_REQUEUE_PRIVATE,
                            0, 0L, &saved, 0) >= 0 ||
                    errno == EAGAIN;
    errno = saved;
    return readable;
}

static uint64_t read_bytes(reader *in, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count && in->at < in->end; i++)
        value |= (uint64_t)*in->at++ << 8 * i;
    return value;
}

static int64_t read_leb(reader *in, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 35; shift += 7) {
        byte = read_bytes(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    return (int32_t)(is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

static reader read_block(reader *in, uint64_t bytes)
{
    reader block = {in->at, bytes <= (size_t)(in->end - in->at) ? in->at + bytes : in->end};
    in->at = block.end;
    return block;
}

/* The body of the table entry at `address`, which is empty if that lies outside the segment. */
static reader entry_at(const fr_module *module, uintptr_t address)
{
    reader in = {(const uint8_t *)address, module->frames_end};
    if (!address || in.at < module->frames_begin || in.at >= in.end)
        return (reader){in.end, in.end};
    return read_block(&in, read_bytes(&in, 4));
}

/* The index is a header, and a sorted pair for each function: its start and its entry. */
static uintptr_t find_entry(const fr_module *module, uintptr_t address, uintptr_t *function)
{
    static const uint8_t header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const int32_t *words = (const int32_t *)module->frame_index, *pairs = words + 3;
    uintptr_t base = (uintptr_t)words;
    if (base % 4 || (const uint8_t *)pairs > module->frames_end ||
        memcmp(words, header, sizeof header) != 0 || words[2] <= 0 ||
        (size_t)words[2] > (size_t)(module->frames_end - (const uint8_t *)pairs) / 8)
        return 0;
    size_t low = 0;
    for (size_t high = (size_t)words[2]; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(base + (uintptr_t)pairs[2 * middle] <= address ? &low : &high) = middle;
    }
    *function = base + (uintptr_t)pairs[2 * low];
    return base + (uintptr_t)pairs[2 * low + 1];
}

static size_t pointer_bytes(uint64_t encoding)
{
    return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8;
}

/* Reads the common entry. Returns the size of an address in the function's own, or 0. */
static size_t read_common(reader common, frame_program *program)
{
    size_t address_bytes = 8;
    read_block(&common, 5); /* its id and version */
    const uint8_t *letter = common.at;
    while (read_bytes(&common, 1))
        continue;
    if (common.at == common.end || *letter != 'z')
        return 0;
    program->code_step = read_leb(&common, false);
    program->data_step = read_leb(&common, true);
    read_leb(&common, false); /* the column of the return address */
    reader data = read_block(&common, (uint64_t)read_leb(&common, false));
    for (letter++; *letter; letter++) {
        size_t bytes = pointer_bytes(read_bytes(&data, 1));
        if (*letter == 'P')
            read_block(&data, bytes);
        else if (*letter == 'R')
            address_bytes = bytes;
        else if (*letter != 'L')
            return 0;
    }
    program->start = common;
    return address_bytes;
}

static bool find_program(const fr_module *module, uintptr_t address, frame_program *program)
{
    reader entry = entry_at(module, find_entry(module, address, &program->location));
    uintptr_t common = (uintptr_t)entry.at;
    common -= read_bytes(&entry, 4);
    size_t address_bytes = read_common(entry_at(module, common), program);
    read_block(&entry, address_bytes);
    uint64_t length = read_bytes(&entry, address_bytes);
    read_block(&entry, (uint64_t)read_leb(&entry, false));
    program->body = entry;
    return address - program->location < length;
}

/* A function that aligns its stack anew has expressions of a register, an offset and perhaps a
 * load.
 */
static fr_frame_formula read_expression(reader *in, bool loads)
{
    reader expression = read_block(in, (uint64_t)read_leb(in, false));
    uint64_t base = read_bytes(&expression, 1) - DW_OP_breg0;
    fr_frame_formula result = {(int32_t)read_leb(&expression, true), (uint8_t)base, loads};
    if (!loads && expression.at < expression.end)
        result.loads = read_bytes(&expression, 1) == DW_OP_deref;
    return base < FR_RETURN_ADDRESS && expression.at == expression.end && result.loads
               ? result
               : (fr_frame_formula){0, FR_BASE_UNKNOWN, false};
}

static void set_column(fr_frame_rule *now, int64_t column, fr_frame_formula how)
{
    if (column == FR_RBX || column == FR_RBP || column == FR_RETURN_ADDRESS)
        *(column == FR_RBX ? &now->rbx : column == FR_RBP ? &now->rbp : &now->return_address) = how;
}

/* Follows one instruction that changes the rule. Returns false for an unknown one. */
static bool apply(uint8_t code, reader *in, int64_t data_step, fr_frame_rule *now)
{
    bool is_short = code >= DW_CFA_offset,
         is_scaled = code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf;
    if (code == DW_CFA_def_cfa_offset || code == DW_CFA_def_cfa_offset_sf) {
        now->frame.offset = (int32_t)(read_leb(in, is_scaled) * (is_scaled ? data_step : 1));
        return true;
    }
    if (code == DW_CFA_def_cfa_expression) {
        now->frame = read_expression(in, false);
        return true;
    }
    int64_t column = is_short ? code & 0x3f : read_leb(in, false);
    switch (is_short ? code & 0xc0 : code) {
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        now->frame.offset = (int32_t)(read_leb(in, is_scaled) * (is_scaled ? data_step : 1));
        /* fall through */
    case DW_CFA_def_cfa_register:
        now->frame =
            (fr_frame_formula){now->frame.offset, (uint8_t)fr_min(column, FR_BASE_UNKNOWN), false};
        return true;
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_column(now, column,
                   (fr_frame_formula){
                       (int32_t)(read_leb(in, code == DW_CFA_offset_extended_sf) * data_step),
                       FR_BASE_FRAME, true});
        return true;
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
    case DW_CFA_same_value:
        set_column(now, column, (fr_frame_formula){0, FR_BASE_UNCHANGED, false});
        return true;
    case DW_CFA_expression:
        set_column(now, column, read_expression(in, true));
        return true;
    case DW_CFA_register:
        read_leb(in, false);
        /* fall through */
    case DW_CFA_undefined:
        set_column(now, column, (fr_frame_formula){0, FR_BASE_UNKNOWN, false});
        return true;
    default:
        return code == DW_CFA_GNU_args_size;
    }
}

static bool run_until(frame_program *program, reader in, uintptr_t address, fr_frame_rule *now)
{
    fr_frame_rule remembered[REMEMBERED_RULES];
    for (size_t depth = 0; in.at < in.end && program->location <= address;) {
        uint8_t code = *in.at++;
        if ((code & 0xc0) == DW_CFA_advance_loc)
            program->location += (uintptr_t)((code & 0x3f) * program->code_step);
        else if (code >= DW_CFA_advance_loc1 && code <= DW_CFA_advance_loc4)
            program->location += read_bytes(&in, (size_t)1 << (code - DW_CFA_advance_loc1)) *
                                 (uint64_t)program->code_step;
        else if (code == DW_CFA_remember_state && depth < REMEMBERED_RULES)
            remembered[depth++] = *now;
        else if (code == DW_CFA_restore_state && depth)
            *now = remembered[--depth];
        else if (code != DW_CFA_nop && !apply(code, &in, program->data_step, now))
            return false;
    }
    return true;
}

static uintptr_t address_of(const fr_stack_walk *walk, fr_frame_formula how, uintptr_t frame)
{
    uintptr_t base = how.base == FR_RSP          ? walk->rsp
                     : how.base == FR_RBP        ? walk->rbp
                     : how.base == FR_RBX        ? walk->rbx
                     : how.base == FR_BASE_FRAME ? frame
                                                 : 0;
    return base ? base + (uintptr_t)how.offset : 0;
}

/* 0 if it cannot be known. */
static uintptr_t evaluate(fr_stack_walk *walk, fr_frame_formula how, uintptr_t frame,
                          uintptr_t unchanged)
{
    uintptr_t address = address_of(walk, how, frame), page = address & -(uintptr_t)SMALLEST_PAGE;
    if (!how.loads)
        return how.base == FR_BASE_UNCHANGED ? unchanged : address;
    if (!address || address < walk->rsp || address % sizeof address ||
        (page != walk->readable_page && !fr_is_readable((const void *)address)))
        return 0;
    walk->readable_page = page;
    return *(const uintptr_t *)address;
}

bool fr_unwind_step(fr_stack_walk *walk)
{
    const fr_module *module = walk->module;
    /* The C library closes some libraries without a call that we could see. */
    if (!module || !module->frame_index ||
        (!module->is_permanent && module != walk->checked && !fr_is_readable(module->frame_index)))
        return false;
    walk->checked = module;
    frame_program program = {0};
    fr_frame_rule now = {{0, FR_BASE_UNKNOWN, false},
                         {0, FR_BASE_UNKNOWN, false},
                         {0, FR_BASE_UNCHANGED, false},
                         {0, FR_BASE_UNCHANGED, false}};
    /* A return address may lie just past the end of its function. */
    uintptr_t address = walk->address - 1;
    if (!find_program(module, address, &program) ||
        !run_until(&program, program.start, address, &now) ||
        !run_until(&program, program.body, address, &now) || !now.return_address.loads)
        return false;
    uintptr_t frame = evaluate(walk, now.frame, 0, 0);
    uintptr_t caller = frame > walk->rsp ? evaluate(walk, now.return_address, frame, 0) : 0;
    if (!caller)
        return false;
    uintptr_t rbx = evaluate(walk, now.rbx, frame, walk->rbx),
              rbp = evaluate(walk, now.rbp, frame, walk->rbp);
    walk->found_at = (const uintptr_t *)address_of(walk, now.return_address, frame);
    walk->had_fixed_size = now.frame.base == FR_RSP && !now.frame.loads;
    walk->address = caller;
    walk->rsp = frame;
    walk->rbx = rbx;
    walk->rbp = rbp;
    if (caller - module->begin >= module->end - module->begin)
        walk->module = fr_module_at(caller);
    return walk->module;
}

__attribute__((noinline)) bool fr_unwind_begin(fr_stack_walk *walk, uintptr_t anchor)
{
    *walk = (fr_stack_walk){0};
#ifdef __x86_64__
    __asm__ volatile(
        "mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3; lea 0(%%rip), %%rax; mov %%rax, %0"
        : "=m"(walk->address), "=m"(walk->rsp), "=m"(walk->rbp), "=m"(walk->rbx)
        :
        : "rax");
    walk->module = fr_module_at(walk->address);
#endif
    for (int i = 0; i < MOST_OWN_FRAMES && walk->rsp < anchor && fr_unwind_step(walk); i++)
        continue;
    return walk->rsp == anchor;
}
