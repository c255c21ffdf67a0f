/* LEB128 integers, and a cursor that cannot read past its end. */
#ifndef FR_FORMAT_VARINT_H
#define FR_FORMAT_VARINT_H

#include "base/memory.h"

typedef FR_VEC(uint8_t) fr_bytes;

enum { FR_MAX_VARINT_BYTES = 10 };

/* Needs room at `at`, and returns the position after the number. */
static inline uint8_t *fr_write(uint8_t *at, uint64_t value)
{
    for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

static inline uint8_t *fr_write_signed(uint8_t *at, int64_t value)
{
    return fr_write(at, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline void fr_put(fr_bytes *bytes, uint64_t value)
{
    FR_RESERVE(*bytes, bytes->count + FR_MAX_VARINT_BYTES);
    bytes->count = (size_t)(fr_write(bytes->at + bytes->count, value) - bytes->at);
}

/* A length, then the bytes. */
void fr_put_block(fr_bytes *bytes, const void *data, size_t size);

/* After a read that fails, `failed` stays set and every read gives zero. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} fr_cursor;

static inline uint64_t fr_cursor_fail(fr_cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
    return 0;
}

static inline uint64_t fr_get(fr_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return fr_cursor_fail(cursor);
}

/* Fails unless the value is below `limit`. */
static inline uint64_t fr_get_below(fr_cursor *cursor, uint64_t limit)
{
    uint64_t value = fr_get(cursor);
    return value < limit ? value : fr_cursor_fail(cursor);
}

static inline int64_t fr_get_signed(fr_cursor *cursor)
{
    uint64_t value = fr_get(cursor);
    return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

/* A cursor over the next block. */
fr_cursor fr_get_block(fr_cursor *cursor);

#endif
