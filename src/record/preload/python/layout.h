/* Where each version of CPython keeps what a stack is read from. The numbers are offsets in bytes,
 * for 64-bit processors. Tests run every row on its interpreter. */
#ifndef FR_RECORD_PRELOAD_PYTHON_LAYOUT_H
#define FR_RECORD_PRELOAD_PYTHON_LAYOUT_H

#include "base/common.h"

typedef struct {
    uint8_t minor; /* of the version 3.x */
    uint8_t header_bytes; /* of every object, which end with its type; more without the GIL */
    uint8_t code_bytes; /* of a code object; since 3.11 its instructions follow */
    struct {
        uint8_t frame;
        int8_t through; /* if not -1, `frame` points at a record that has the frame here */
    } thread;
    struct {
        uint8_t caller, code, instruction;
        uint8_t owner; /* 0 if all frames are Python's own */
        uint8_t copy; /* which of the threads' copies of the instructions it runs; or 0 */
    } frame;
    struct {
        uint8_t first_line, file, name, lines, copies;
    } code;
    struct {
        uint8_t ascii, other; /* where the characters are */
        uint8_t kind_bit; /* the lowest of the three that give their width */
    } text;
} fr_python_layout;

typedef struct {
    const fr_python_layout *layout; /* NULL if there is no interpreter, or an unknown one */
    uintptr_t code_type;
    int (*is_initialized)(void);
    void *(*thread_state)(void);
    uintptr_t loop_begin, loop_end; /* the function that runs bytecode */
    uintptr_t code; /* any address in the interpreter, also an unknown one; or 0 */
    bool is_program; /* and not just a library of the program's */
} fr_python;

extern fr_python fr_interpreter;

/* Looks among the libraries that the program starts with. Runs none of their code. */
void fr_python_find(void);

#endif
