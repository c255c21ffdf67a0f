#include "trace/export/words.h"

#include <string.h>

#include "base/text/text.h"

const char *fr_class_word(unsigned class)
{
    return fr_is_mpi_class(class)      ? "mpi"
           : class == FR_CLASS_IO      ? "file"
           : fr_is_thread_class(class) ? "thread"
           : class == FR_CLASS_KERNEL  ? "kernel"
           : class == FR_CLASS_COPY    ? "copy"
                                       : "device-call";
}

const char *fr_file_action_word(const fr_file_op *op)
{
    static const char *const words[FR_FILE_ACTION_COUNT] = {
        "open",   "close", "read",   "write",  "seek",      "sync", "flush",
        "lookup", "list",  "change", "remove", "file-lock", "map",  "other"};
    return words[op->action];
}

const char *fr_file_layer_word(const fr_file_op *op)
{
    return op->flags & FR_FILE_MPI ? "mpi-io" : op->flags & FR_FILE_STDIO ? "stdio" : "posix";
}

const char *fr_file_error_word(const fr_file_op *op)
{
    return !op->error ? "" : op->error == FR_MPI_FILE_ERROR ? "MPI error" : strerror(op->error);
}

const char *fr_escaped_name(fr_escaped *cache, const fr_source *source, uint32_t name)
{
    FR_EXTEND(cache->names, (size_t)name + 1);
    if (!cache->names.at[name])
        cache->names.at[name] = cache->escape(fr_name(source, name));
    return cache->names.at[name];
}

const char *fr_escaped_path(fr_escaped *cache, const fr_source *source, uint32_t file)
{
    FR_EXTEND(cache->paths, (size_t)file + 1);
    if (!cache->paths.at[file]) {
        FR_AUTO char *printable = fr_text_printable(fr_file_path(source, file));
        cache->paths.at[file] = cache->escape(printable);
    }
    return cache->paths.at[file];
}

void fr_escaped_free(fr_escaped *cache)
{
    fr_texts_free(&cache->names);
    fr_texts_free(&cache->paths);
}

void fr_put_decimal(FILE *out, uint64_t value, int decimals)
{
    char digits[32], *at = digits + sizeof digits;
    for (int place = 0; value || place <= decimals; place++, value /= 10) {
        if (place == decimals && decimals)
            *--at = '.';
        *--at = (char)('0' + value % 10);
    }
    fwrite_unlocked(at, 1, (size_t)(digits + sizeof digits - at), out);
}
