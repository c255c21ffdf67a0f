/* The functions of the C library that a preloaded library wraps, and those that it calls.
 *
 * Each is a jump through a pointer, which its first call sets. So a wrapper works whenever it is
 * called, also before any constructor has run. Where the name turns out to belong to some library's
 * own function, the jump goes straight there, and no register or stack word changes on the way. */
#ifndef FR_RECORD_PRELOAD_LOADER_ENTRY_H
#define FR_RECORD_PRELOAD_LOADER_ENTRY_H

#include <stdatomic.h>

#include "base/common.h"

#define FR_EXPORT __attribute__((visibility("default")))

/* Every argument of every wrapped function is an integer or a pointer, and so travels as one. */
typedef uintptr_t fr_word;
typedef void fr_code(void);

typedef struct fr_entry {
    fr_code *_Atomic target; /* first, for the assembly */
    fr_code *_Atomic real; /* what the program would have called */
    const char *name;
    fr_code *wrapper;
    /* In the place of a wrapper: may change the arguments, and returns the function to go on to,
     * which then sees the program as its caller. */
    fr_code *(*steer)(struct fr_entry *entry, fr_word *arguments, uintptr_t caller);
    /* The wrapper calls this function in the place of `real`, so one library must have both. */
    struct fr_entry *through;
    bool only_libc; /* other libraries have this name with other types or results */
    bool is_libc; /* `real` is the C library's own */
} fr_entry;

fr_code fr_entry_first_call;
void fr_entry_bind(fr_entry *entry);

/* NULL if no library has the function. */
static inline fr_code *fr_entry_real(fr_entry *entry)
{
    if (__builtin_expect(!atomic_load_explicit(&entry->real, memory_order_acquire), 0))
        fr_entry_bind(entry);
    return atomic_load_explicit(&entry->real, memory_order_relaxed);
}

#define FR_REAL(symbol) ((__typeof__(symbol) *)fr_entry_real(&fr_entry_##symbol))

#if defined(__x86_64__)
#define FR_JUMP_THROUGH(entry) "endbr64; lea " #entry "(%rip), %r11; jmp *(%r11)"
#elif defined(__aarch64__)
#define FR_JUMP_THROUGH(entry) \
    "hint 34; adrp x16, " #entry "; add x16, x16, :lo12:" #entry "; ldr x17, [x16]; br x17"
#endif

#define FR_ENTRY(symbol, visibility, ...) \
    __attribute__((used)) \
    fr_entry fr_entry_##symbol = {.target = fr_entry_first_call, .name = #symbol, __VA_ARGS__}; \
    __asm__(".pushsection .text; .p2align 4; .globl " #symbol "; " visibility ".type " #symbol \
            ", %function; " #symbol ": .cfi_startproc; " FR_JUMP_THROUGH( \
                fr_entry_##symbol) "; .cfi_endproc; .size " #symbol ", . - " #symbol \
                                   "; .popsection");

/* Exports `symbol`, and defines fr_entry_symbol. The rest are fields of that entry. */
#define FR_WRAP(symbol, function, ...) \
    FR_ENTRY(symbol, "", .wrapper = (fr_code *)(function), __VA_ARGS__)
#define FR_STEER(symbol, function) FR_ENTRY(symbol, "", .steer = (function))
/* Makes this library's own calls of `symbol` go to the C library. */
#define FR_IMPORT(symbol) FR_ENTRY(symbol, ".hidden " #symbol "; ", .only_libc = true)

#endif
