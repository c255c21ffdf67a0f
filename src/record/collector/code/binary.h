/* Looks up functions, source lines and bytes in one executable or library. */
#ifndef FR_RECORD_COLLECTOR_CODE_BINARY_H
#define FR_RECORD_COLLECTOR_CODE_BINARY_H

#include "base/common.h"

typedef struct fr_binary fr_binary;

/* The texts are never NULL, and last as long as the binary. */
typedef struct {
    uint64_t address, function_address; /* as the file states them; the second is 0 if unknown */
    const char *function, *inlined, *file;
    uint32_t line;
    uint32_t traits; /* of format/code.h, from the compiler's options */
} fr_symbol;

/* Its name is "" if it has none, and its bounds are 0 if there is no function. */
typedef struct {
    uint64_t begin, end;
    const char *name;
} fr_function_bounds;

typedef struct {
    const uint8_t *at;
    uint64_t address;
    size_t size;
} fr_code_bytes;

/* Takes over `fd`. Returns NULL if it is no ELF file. */
fr_binary *fr_binary_open(int fd, const char *path);
/* Hexadecimal; empty if there is none. */
const char *fr_binary_build_id(const fr_binary *binary);
fr_symbol fr_binary_find(fr_binary *binary, uint64_t file_offset);

/* The address that the file states for an offset in it, or 0. The following take such addresses. */
uint64_t fr_binary_address(const fr_binary *binary, uint64_t file_offset);
bool fr_binary_is_x86(const fr_binary *binary);
/* As many of those bytes as the file has in one piece. */
fr_code_bytes fr_binary_bytes(const fr_binary *binary, uint64_t begin, uint64_t end);
/* Without a symbol, a function reaches to the next one in the unwind tables. */
fr_function_bounds fr_binary_function(const fr_binary *binary, uint64_t address);
/* The function whose address the loader writes to that slot, or "". */
const char *fr_binary_import(fr_binary *binary, uint64_t slot);
/* The functions that choose, for the loader, among versions of the one that they are named after.
 */
size_t fr_binary_chooser_count(const fr_binary *binary);
fr_function_bounds fr_binary_chooser(const fr_binary *binary, size_t number);

void fr_binary_free(fr_binary *binary);

#endif
