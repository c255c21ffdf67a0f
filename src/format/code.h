/* What a run says about a place in the code, beside its name. Runs store these values: add to the
 * ends only. */
#ifndef FR_FORMAT_CODE_H
#define FR_FORMAT_CODE_H

#include <stdint.h>

/* What a thread was doing when it was sampled at a place. */
typedef enum {
    FR_MODE_USER,
    FR_MODE_SYSTEM_CALL, /* the kernel worked for the code there */
    FR_MODE_PAGE_FAULT,
    FR_MODE_BYTECODE, /* at a line of Python: the interpreter's loop ran, and not its library */
    FR_MODE_COUNT
} fr_mode;

/* The instruction that ran last before a sample. */
typedef enum {
    FR_INSTRUCTION_UNKNOWN,
    FR_INSTRUCTION_SCALAR, /* floating-point arithmetic on one number */
    FR_INSTRUCTION_VECTOR, /* arithmetic on several */
    FR_INSTRUCTION_MEMORY,
    FR_INSTRUCTION_OTHER,
    FR_INSTRUCTION_COUNT
} fr_instruction;

enum {
    /* Of the function. */
    FR_CODE_UNOPTIMISED = 1 << 0,
    FR_CODE_HAS_FLAGS = 1 << 1, /* its debug information lists the compiler's options */
    FR_CODE_CHECKS_BOUNDS = 1 << 2,
    FR_CODE_ADDRESS_SANITIZER = 1 << 3,
    FR_CODE_THREAD_SANITIZER = 1 << 4, /* or the one for uninitialised memory */
    FR_CODE_UNDEFINED_SANITIZER = 1 << 5,
    FR_CODE_DEBUG_CONTAINERS = 1 << 6, /* of _GLIBCXX_DEBUG */
    /* Of the loop round the instruction, if that has neither branches nor calls. */
    FR_CODE_SCALAR_LOOP = 1 << 7, /* scalar arithmetic on consecutive, independent elements */
    FR_CODE_SUMS = 1 << 8, /* but for a sum that it adds to */
    FR_CODE_SINGLE = 1 << 9, /* all in single precision */
    /* Of the instruction. */
    FR_CODE_DIVIDES = 1 << 10, /* or takes a root */
    FR_CODE_STORED_TRAITS = (1 << 11) - 1,
    /* The reader sets these, so their values may change. */
    FR_CODE_IMPORT = 1 << 27,
    FR_CODE_INTERPRETER = 1 << 28,
    FR_CODE_PYTHON = 1 << 29,
    FR_CODE_PACKAGE = 1 << 30, /* part of Python's library, or of an installed package */
};

/* The general registers of x86-64, by the numbers that instructions have for them. */
typedef struct {
    uint64_t at[16];
} fr_all_registers;

/* The function that stands for all of Python's machinery for imports. */
#define FR_IMPORT_FUNCTION "(import)"
/* And the one that stands for the interpreter while it runs no Python: it starts or exits. */
#define FR_INTERPRETER_FUNCTION "(interpreter)"
/* The call in which a thread waits for Python's global lock. */
#define FR_INTERPRETER_LOCK "(interpreter lock)"

#endif
