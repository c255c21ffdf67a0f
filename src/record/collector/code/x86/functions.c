/* Each function is decoded once, from its start, since only that tells where its instructions
 * begin. A sample's address is that of the next instruction to run, and the time has gone into the
 * one before it. */
#include <math.h>
#include <string.h>

#include "base/containers/map.h"
#include "base/memory.h"
#include "format/names.h"
#include "record/collector/code/instructions.h"
#include "record/collector/code/x86/decode.h"

enum { LONGEST_FUNCTION = 1 << 19, LONGEST_LOOP = 1 << 12, CALLEES_NAMED = 3 };
enum { FEWEST_ADDRESSES = 4, MOST_ADDRESSES = 32 };
/* Code that was not optimised keeps every variable in its frame, and so has many accesses to that
 * and hardly any use for the upper registers. Optimised code spills only once it uses them all. */
enum { FEWEST_FRAME_PERCENT = 20, MOST_UPPER_PERCENT = 10 };

typedef struct {
    uint64_t address, target; /* the second is 0 for a call, or if it is not known */
} branch;

typedef struct {
    fr_code_bytes bytes;
    fr_ids starts; /* of its instructions, from its own; and one more */
    FR_VEC(branch) branches;
    uint32_t traits;
    char *callees;
} function;

typedef struct {
    fr_loop is;
    uint32_t process; /* the first that was seen in it */
    size_t count;
    double addresses[MOST_ADDRESSES];
} watched_loop;

struct fr_disassembly {
    fr_binary *binary;
    fr_map function_ids, loop_ids; /* by address */
    FR_VEC(watched_loop) loops;
    FR_VEC(function) functions;
    bool knows_variants;
    fr_map variant_ids;
    FR_VEC(const char *) variants;
};

typedef struct {
    size_t all, in_frame, upper, callees;
    bool is_aligned;
    uint64_t cold_part;
} census;

fr_disassembly *fr_disassembly_new(fr_binary *binary)
{
    fr_disassembly *code = FR_NEW(fr_disassembly, 1);
    code->binary = binary;
    return code;
}

/* A library's function is called through a slot, or through a stub that jumps through one. */
static const char *name_of_callee(fr_binary *binary, const ZydisDecodedInstruction *call,
                                  uint64_t target)
{
    if (!call->raw.imm[0].is_relative)
        return fr_binary_import(binary, target);
    fr_function_bounds own = fr_binary_function(binary, target);
    if (*own.name)
        return own.name;
    fr_code_bytes stub = fr_binary_bytes(binary, target, UINT64_MAX);
    fr_decoded first;
    do {
        if (!fr_decode_next(&stub, &first, false))
            return "";
    } while (first.is.mnemonic == ZYDIS_MNEMONIC_ENDBR64);
    return first.is.mnemonic == ZYDIS_MNEMONIC_JMP
               ? fr_binary_import(binary, fr_target_of(&first.is, stub.address))
               : "";
}

static void note_callee(function *of, census *counts, const char *name)
{
    static const struct {
        const char *names;
        uint32_t trait;
    } checkers[] = {
        {"__asan_{report_,load,store}* __hwasan_*", FR_CODE_ADDRESS_SANITIZER},
        {"__tsan_{read,write,unaligned_}* __msan_warning*", FR_CODE_THREAD_SANITIZER},
        {"__ubsan_handle_*", FR_CODE_UNDEFINED_SANITIZER},
        {"_ZNK11__gnu_debug16_Error_formatter*", FR_CODE_DEBUG_CONTAINERS},
    };
    for (size_t i = 0; *name == '_' && i < FR_COUNT(checkers); i++)
        of->traits |= fr_name_fits(name, checkers[i].names) ? checkers[i].trait : 0;
    if (!*name || counts->callees == CALLEES_NAMED || (of->callees && strstr(of->callees, name)) ||
        fr_name_fits(name,
                     "__{stack_chk,assert,cxa,errno,tls,asan,tsan,ubsan}_* _Unwind_* abort "
                     "_Py* Py{Err,Eval,Type,Mem,Object,Tuple,Dict,Unicode,Long,GILState,Exc}_*"))
        return;
    fr_append(&of->callees, " ", "%s", name);
    counts->callees++;
}

/* gfortran reports all errors through one function, so only the message tells a check of bounds. */
static bool is_bounds_message(fr_binary *binary, uint64_t address)
{
    static const char start[] = "Index '%ld' of dimension";
    fr_code_bytes text = fr_binary_bytes(binary, address, address + sizeof start - 1);
    return text.size == sizeof start - 1 && memcmp(text.at, start, text.size) == 0;
}

static void count(census *counts, const ZydisDecodedInstruction *is)
{
    enum { RBP = 5, REGISTER = 3 };
    bool has_rex = is->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
         has_vex = is->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX,
         has_upper_base = has_rex ? is->raw.rex.B : has_vex && !is->raw.vex.B;
    counts->all++;
    counts->upper +=
        has_upper_base || (has_rex ? is->raw.rex.R || is->raw.rex.X : !has_vex || !is->raw.vex.R);
    counts->in_frame += is->attributes & ZYDIS_ATTRIB_HAS_MODRM && is->raw.modrm.rm == RBP &&
                        is->raw.modrm.mod % REGISTER && !has_upper_base;
    counts->is_aligned |= is->mnemonic == ZYDIS_MNEMONIC_NOP && is->length > 1;
}

/* Fills in a function that has only its bytes. */
static census sweep(fr_binary *binary, function *of)
{
    census counts = {0}, at_last_exit = {0};
    fr_code_bytes rest = of->bytes;
    uint64_t begin = rest.address, end = begin + rest.size;
    FR_PUSH(of->starts, 0);
    for (fr_decoded next; fr_decode_next(&rest, &next, false);) {
        FR_PUSH(of->starts, (uint32_t)(rest.address - begin));
        uint64_t target = fr_target_of(&next.is, rest.address);
        ZydisInstructionCategory category = next.is.meta.category;
        count(&counts, &next.is);
        if (next.is.mnemonic == ZYDIS_MNEMONIC_LEA && target && is_bounds_message(binary, target))
            of->traits |= FR_CODE_CHECKS_BOUNDS;
        if (next.is.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
            continue;
        bool leaves = category == ZYDIS_CATEGORY_CALL || target < begin || target >= end;
        if (leaves && target && category == ZYDIS_CATEGORY_COND_BR)
            counts.cold_part = target;
        else if (leaves && target)
            note_callee(of, &counts, name_of_callee(binary, &next.is, target));
        FR_PUSH(of->branches, (branch){rest.address - next.is.length, leaves ? 0 : target});
        /* What pads the function to the next one says nothing. */
        at_last_exit = counts;
    }
    return at_last_exit;
}

static bool looks_unoptimised(fr_code_bytes bytes, census counts)
{
    static const uint8_t mark[] = {0xf3, 0x0f, 0x1e, 0xfa},
                         makes_frame[] = {0x55, 0x48, 0x89, 0xe5};
    if (bytes.size < sizeof mark + sizeof makes_frame)
        return false;
    bytes.at += memcmp(bytes.at, mark, sizeof mark) == 0 ? sizeof mark : 0;
    return memcmp(bytes.at, makes_frame, sizeof makes_frame) == 0 && !counts.is_aligned &&
           !counts.cold_part && 100 * counts.in_frame >= FEWEST_FRAME_PERCENT * counts.all &&
           100 * counts.upper <= MOST_UPPER_PERCENT * counts.all;
}

static fr_code_bytes code_at(fr_binary *binary, uint64_t address)
{
    fr_function_bounds bounds = fr_binary_function(binary, address);
    return fr_binary_bytes(binary, bounds.begin,
                           bounds.end - bounds.begin > LONGEST_FUNCTION
                               ? bounds.begin + LONGEST_FUNCTION
                               : bounds.end);
}

static void free_function(const function *gone)
{
    FR_FREE(gone->starts.at, gone->branches.at, gone->callees);
}

static const function *function_at(fr_disassembly *code, uint64_t address)
{
    uint32_t id = fr_map_number(&code->function_ids, address);
    if (id < code->functions.count)
        return &code->functions.at[id];
    function found = {.bytes = code_at(code->binary, address)};
    census counts = sweep(code->binary, &found);
    found.traits |= looks_unoptimised(found.bytes, counts) ? FR_CODE_UNOPTIMISED : 0;
    /* A compiler moves the reports of failed checks out of the way. */
    if (counts.cold_part) {
        function cold = {.bytes = code_at(code->binary, counts.cold_part)};
        sweep(code->binary, &cold);
        found.traits |= cold.traits;
        free_function(&cold);
    }
    FR_PUSH(code->functions, found);
    return &FR_LAST(code->functions);
}

/* The C library has memcpy, exp and others in a version for each kind of processor, and a function
 * that returns the address of the best. Only that one has a name in a stripped file. */
static void find_variants(fr_disassembly *code)
{
    code->knows_variants = true;
    for (size_t i = 0; i < fr_binary_chooser_count(code->binary); i++) {
        fr_function_bounds chooser = fr_binary_chooser(code->binary, i);
        fr_code_bytes rest = fr_binary_bytes(code->binary, chooser.begin, chooser.end);
        for (fr_decoded next; fr_decode_next(&rest, &next, false);) {
            uint64_t target = fr_target_of(&next.is, rest.address);
            if (next.is.mnemonic != ZYDIS_MNEMONIC_LEA || !target)
                continue;
            uint32_t id = fr_map_number(&code->variant_ids, target);
            if (id == code->variants.count)
                FR_PUSH(code->variants, chooser.name);
            else if (strlen(chooser.name) < strlen(code->variants.at[id]))
                code->variants.at[id] = chooser.name;
        }
    }
}

static fr_code_bytes part_of(const function *whole, uint64_t begin, uint64_t end)
{
    return (fr_code_bytes){whole->bytes.at + (begin - whole->bytes.address), begin, end - begin};
}

/* NULL if the address lies in no straight loop. */
static watched_loop *loop_at(fr_disassembly *code, const function *in, uint64_t address)
{
    size_t next = FR_FIRST_WHERE(i, 0, in->branches.count, in->branches.at[i].address >= address);
    branch back = next < in->branches.count ? in->branches.at[next] : (branch){0};
    if (!back.target || back.target > address || back.address - back.target > LONGEST_LOOP ||
        (next && in->branches.at[next - 1].address >= back.target))
        return NULL;
    uint32_t id = fr_map_number(&code->loop_ids, back.address);
    if (id == code->loops.count)
        FR_PUSH(code->loops,
                (watched_loop){.is = fr_loop_of(part_of(in, back.target, back.address))});
    return &code->loops.at[id];
}

/* Samples fall evenly over an array. A gap far above the usual lies between two arrays. */
static double covered_bytes(double *addresses, size_t count)
{
    enum { LONGEST_GAP = 8 };
    double gaps[MOST_ADDRESSES], bytes = 0;
    qsort(addresses, count, sizeof *addresses, fr_by_number);
    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = addresses[i] - addresses[i - 1];
    qsort(gaps, count - 1, sizeof *gaps, fr_by_number);
    for (size_t i = 0; i + 1 < count; i++)
        bytes += fmin(gaps[i], LONGEST_GAP * gaps[(count - 1) / 2]);
    return bytes;
}

uint64_t fr_disassembly_watch(fr_disassembly *code, uint64_t address, uint32_t process,
                              const fr_all_registers *registers)
{
    uint64_t begin = fr_binary_function(code->binary, address).begin;
    watched_loop *loop = begin && fr_binary_is_x86(code->binary)
                             ? loop_at(code, function_at(code, begin), address)
                             : NULL;
    if (!loop || !loop->is.arrays || loop->count == MOST_ADDRESSES ||
        (loop->count && loop->process != process))
        return 0;
    loop->process = process;
    loop->addresses[loop->count++] =
        (double)((loop->is.base < 0 ? 0 : registers->at[loop->is.base]) +
                 (loop->is.index < 0 ? 0
                                     : registers->at[loop->is.index] * (uint64_t)loop->is.scale));
    if (loop->count < FEWEST_ADDRESSES || loop->count & (loop->count - 1))
        return 0;
    return (uint64_t)fmin(1 + loop->is.arrays * covered_bytes(loop->addresses, loop->count),
                          0x1p62);
}

fr_code_facts fr_disassembly_find(fr_disassembly *code, const fr_symbol *symbol, bool is_sampled)
{
    fr_code_facts facts = {.name = "", .callees = ""};
    if (!fr_binary_is_x86(code->binary) || !symbol->function_address ||
        (*symbol->function && !is_sampled))
        return facts;
    const function *in = function_at(code, symbol->function_address);
    if (!*symbol->function) {
        if (!code->knows_variants)
            find_variants(code);
        uint32_t variant = fr_map_get(&code->variant_ids, symbol->function_address);
        facts.name = variant ? code->variants.at[variant - 1] : "";
        facts.callees = !variant && in->callees ? in->callees : "";
    }
    uint64_t offset = symbol->address - in->bytes.address;
    size_t at = FR_FIRST_WHERE(i, 0, in->starts.count, in->starts.at[i] >= offset);
    if (!is_sampled || at + 1 >= in->starts.count || in->starts.at[at] != offset)
        return facts;
    const watched_loop *loop = loop_at(code, in, symbol->address);
    facts.traits = in->traits | (loop ? loop->is.traits : 0);
    facts.instruction = FR_INSTRUCTION_OTHER;
    fr_decoded last;
    fr_code_bytes bytes = part_of(in, symbol->address, in->bytes.address + in->starts.at[at + 1]);
    /* One that repeats is interrupted while it runs. */
    if (fr_decode_next(&bytes, &last, true) && !(last.is.attributes & ZYDIS_ATTRIB_HAS_REP)) {
        bytes = part_of(in, in->bytes.address + in->starts.at[at ? at - 1 : 0], symbol->address);
        if (!fr_decode_next(&bytes, &last, true))
            return facts;
    }
    facts.instruction = fr_instruction_of(&last);
    facts.bits = facts.instruction == FR_INSTRUCTION_VECTOR ? fr_vector_bits(&last) : 0;

    facts.traits |= fr_name_fits(ZydisMnemonicGetString(last.is.mnemonic), "{,v,i}{div,sqrt}*")
                        ? FR_CODE_DIVIDES
                        : 0;
    return facts;
}

void fr_disassembly_free(fr_disassembly *code)
{
    if (!code)
        return;
    FR_EACH (each, code->functions)
        free_function(each);
    FR_FREE(code->functions.at, code->function_ids.entries, code->loop_ids.entries, code->loops.at,
            code->variant_ids.entries, code->variants.at, code);
}
