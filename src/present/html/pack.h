/* Numbers as bytes, for web/parts/data.js to read. */
#ifndef FR_PRESENT_HTML_PACK_H
#define FR_PRESENT_HTML_PACK_H
#include <string.h>

#include "base/memory.h"

typedef FR_VEC(uint8_t) fr_pack;

static inline void fr_pack_bytes(fr_pack *pack, const void *bytes, size_t count)
{
    FR_RESERVE(*pack, pack->count + count);
    if (count)
        memcpy(pack->at + pack->count, bytes, count);
    pack->count += count;
}

/* Seven bits to a byte, the lowest first. */
static inline void fr_pack_count(fr_pack *pack, uint64_t count)
{
    for (; count > 127; count >>= 7)
        FR_PUSH(*pack, (uint8_t)(count | 128));
    FR_PUSH(*pack, (uint8_t)count);
}

/* A negative one is packed as zero. */
static inline void fr_pack_time(fr_pack *pack, int64_t ns)
{
    fr_pack_count(pack, (uint64_t)fr_max(ns, 0));
}

static inline void fr_pack_rounded(fr_pack *pack, double value)
{
    fr_pack_count(pack, value > 0 ? (value < 0x1p63 ? (uint64_t)(value + 0.5) : INT64_MAX) : 0);
}

static inline void fr_pack_float(fr_pack *pack, double value)
{
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    for (int shift = 0; shift < 32; shift += 8)
        FR_PUSH(*pack, (uint8_t)(bits >> shift));
}

#endif
