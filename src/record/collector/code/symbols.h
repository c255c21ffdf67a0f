/* Names places in a background thread, since one large library can take seconds to read and the
 * rings must not wait for it. One thread calls all of these functions. */
#ifndef FR_RECORD_COLLECTOR_CODE_SYMBOLS_H
#define FR_RECORD_COLLECTOR_CODE_SYMBOLS_H

#include "format/code.h"
#include "format/record.h"

typedef struct fr_symbols fr_symbols;

fr_symbols *fr_symbols_new(void);
/* Modules are numbered in the order of these calls. Takes over `fd`, which may be -1. */
void fr_symbols_add_module(fr_symbols *symbols, int fd, const char *path);
/* The instruction and the build are looked at only where a sample has fallen. */
void fr_symbols_ask(fr_symbols *symbols, uint32_t place, uint32_t module, uint64_t offset,
                    bool is_sampled);
/* Passes on the registers of a sample at a place that has been asked for. */
void fr_symbols_watch(fr_symbols *symbols, uint32_t place, uint32_t module, uint64_t offset,
                      uint32_t process, const fr_all_registers *registers);
/* Appends the records that are ready, and starts on what has been asked since. Returns whether
 * answers are outstanding. */
bool fr_symbols_exchange(fr_symbols *symbols, fr_bytes *records);
/* Answers all that is left, and releases `symbols`. */
void fr_symbols_finish(fr_symbols *symbols, fr_bytes *records);

#endif
