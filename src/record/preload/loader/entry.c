#include "record/preload/loader/entry.h"

#include <errno.h>

#include "record/preload/loader/object.h"

/* A tool or a sanitizer that passes calls on defines some of these, and finds the next definition
 * with dlsym. A library that merely has a getline or a link of its own does not. */
static bool is_interposer(fr_object *object)
{
    static const char *const usual[] = {"open",   "open64", "fopen",     "close",
                                        "fclose", "read",   "write",     "fread",
                                        "fwrite", "execve", "sigaction", "pthread_create"};
    if (!fr_object_imports(object, "dlsym") && !fr_object_imports(object, "dlvsym") &&
        !fr_object_imports(object, "_r_debug"))
        return false;
    for (size_t i = 0; i < FR_COUNT(usual); i++)
        if (fr_object_find(object, usual[i]))
            return true;
    return false;
}

/* The libraries up to the C library are never unloaded, so this needs no lock. */
static fr_object *find_owner(const fr_entry *entry)
{
    if (entry->wrapper || entry->steer)
        for (fr_object *object = fr_own_object()->l_next; object; object = object->l_next)
            if (fr_object_find(object, entry->name))
                return object;
    for (fr_object *object = fr_first_object(); object; object = object->l_next)
        if (fr_object_is_libc(object) && fr_object_find(object, entry->name))
            return object;
    return NULL;
}

/* Two threads may do this at once; they then write the same values. */
void fr_entry_bind(fr_entry *entry)
{
    fr_object *owner = find_owner(entry);
    if (!owner)
        return;
    fr_code *real = (fr_code *)fr_object_find(owner, entry->name);
    entry->is_libc = fr_object_is_libc(owner);
    bool is_known = (entry->is_libc || (!entry->only_libc && is_interposer(owner))) &&
                    (!entry->through || find_owner(entry->through) == owner);
    if (is_known && entry->through)
        fr_entry_bind(entry->through);
    entry->real = real;
    entry->target = !is_known        ? real
                    : entry->steer   ? fr_entry_first_call
                    : entry->wrapper ? entry->wrapper
                                     : real;
}

static long refuse(void)
{
    errno = ENOSYS;
    return -1;
}

__attribute__((used)) fr_code *fr_entry_choose(fr_entry *entry, fr_word *arguments,
                                               uintptr_t caller);

fr_code *fr_entry_choose(fr_entry *entry, fr_word *arguments, uintptr_t caller)
{
    if (!entry->real || (entry->target == fr_entry_first_call && !entry->steer))
        fr_entry_bind(entry);
    fr_code *target = entry->target;
    return !entry->real                                    ? (fr_code *)refuse
           : entry->steer && target == fr_entry_first_call ? entry->steer(entry, arguments, caller)
                                                           : target;
}

/* Keeps every register that may hold an argument around fr_entry_choose, and jumps to its result.
 */
__asm__(".pushsection .text; .globl fr_entry_first_call; .hidden fr_entry_first_call;"
        ".type fr_entry_first_call, %function; fr_entry_first_call: .cfi_startproc\n"
#if defined(__x86_64__)
        "endbr64; sub $184, %rsp; .cfi_adjust_cfa_offset 184\n"
        ".set .Lat, 0; .irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n"
        "mov %\\r, 128 + .Lat(%rsp); .set .Lat, .Lat + 8\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups %xmm\\n, 16 * \\n(%rsp)\n.endr\n"
        "mov %r11, %rdi; lea 128(%rsp), %rsi; mov 184(%rsp), %rdx\n"
        "call fr_entry_choose; mov %rax, %r11\n"
        ".set .Lat, 0; .irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n"
        "mov 128 + .Lat(%rsp), %\\r; .set .Lat, .Lat + 8\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups 16 * \\n(%rsp), %xmm\\n\n.endr\n"
        "add $184, %rsp; .cfi_adjust_cfa_offset -184; jmp *%r11\n"
#elif defined(__aarch64__)
        "hint 34; sub sp, sp, 208; .cfi_adjust_cfa_offset 208\n"
        "str x30, [sp, 200]; .cfi_rel_offset x30, 200\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8\nstr x\\n, [sp, 128 + 8 * \\n]\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nstr q\\n, [sp, 16 * \\n]\n.endr\n"
        "mov x0, x16; add x1, sp, 128; mov x2, x30; bl fr_entry_choose; mov x17, x0\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8\nldr x\\n, [sp, 128 + 8 * \\n]\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nldr q\\n, [sp, 16 * \\n]\n.endr\n"
        "ldr x30, [sp, 200]; add sp, sp, 208; .cfi_adjust_cfa_offset -208; br x17\n"
#endif
        ".cfi_endproc; .size fr_entry_first_call, . - fr_entry_first_call; .popsection");
