/* Looks up functions and source lines in one executable or library. */
#ifndef FR_RECORD_COLLECTOR_BINARY_H
#define FR_RECORD_COLLECTOR_BINARY_H

#include "base/common.h"

typedef struct fr_binary fr_binary;

/* The texts are never NULL, and last as long as the binary. */
typedef struct {
    uint64_t address, function_address; /* as the file states them; the second is 0 if unknown */
    const char *function, *inlined, *file;
    uint32_t line;
} fr_symbol;

/* Takes over `fd`. Returns NULL if it is no ELF file. */
fr_binary *fr_binary_open(int fd, const char *path);
/* Hexadecimal; empty if there is none. */
const char *fr_binary_build_id(const fr_binary *binary);
fr_symbol fr_binary_find(fr_binary *binary, uint64_t file_offset);
void fr_binary_free(fr_binary *binary);

#endif
