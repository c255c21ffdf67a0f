#include "format/varint.h"

#include <string.h>

void fr_put_block(fr_bytes *bytes, const void *data, size_t size)
{
    fr_put(bytes, size);
    FR_RESERVE(*bytes, bytes->count + size);
    if (size)
        memcpy(bytes->at + bytes->count, data, size);
    bytes->count += size;
}

fr_cursor fr_get_block(fr_cursor *cursor)
{
    uint64_t size = fr_get(cursor);
    if (size > (uint64_t)(cursor->end - cursor->at))
        size = fr_cursor_fail(cursor);
    fr_cursor block = {cursor->at, cursor->at + size, cursor->failed};
    cursor->at += size;
    return block;
}
