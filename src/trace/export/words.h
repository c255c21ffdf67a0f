/* What the text formats share: words for the event model, and fast output. */
#ifndef FR_TRACE_EXPORT_WORDS_H
#define FR_TRACE_EXPORT_WORDS_H

#include <stdio.h>

#include "trace/source.h"

/* "mpi", "file", "thread", "device-call", "kernel" or "copy". */
const char *fr_class_word(unsigned class);
const char *fr_file_action_word(const fr_file_op *op);
/* "posix", "stdio" or "mpi-io". */
const char *fr_file_layer_word(const fr_file_op *op);
/* Why it failed, or "" if it succeeded. */
const char *fr_file_error_word(const fr_file_op *op);

/* Texts in a format's own escaping, each made once. All zeros but `escape` is an empty cache. */
typedef struct {
    char *(*escape)(const char *printable);
    fr_texts names, paths;
} fr_escaped;
const char *fr_escaped_name(fr_escaped *cache, const fr_source *source, uint32_t name);
const char *fr_escaped_path(fr_escaped *cache, const fr_source *source, uint32_t file);
void fr_escaped_free(fr_escaped *cache);

static inline void fr_put_text(FILE *out, const char *text)
{
    fputs_unlocked(text, out);
}

/* `value` / 10^`decimals`, exactly. It is several times as fast as printf. */
void fr_put_decimal(FILE *out, uint64_t value, int decimals);

#endif
