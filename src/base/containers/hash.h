/* Non-cryptographic hashing. Runs store these values, so they must never change. */
#ifndef FR_BASE_CONTAINERS_HASH_H
#define FR_BASE_CONTAINERS_HASH_H

#include <string.h>

#include "base/common.h"

/* Folds one word into a hash. For a given hash, different words give different results. */
static inline uint64_t fr_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

/* A small number must not stand in the place of a hash: 1 and 2 would give what 2 and 1 do. */
static inline uint64_t fr_hash_pair(uint64_t first, uint64_t second)
{
    return fr_hash_word(fr_hash_word(0, first), second);
}

static inline uint64_t fr_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t word;
    hash = fr_hash_word(hash, size);
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = fr_hash_word(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | bytes[size - 1];
    return fr_hash_word(hash, word);
}

static inline uint64_t fr_hash_text(uint64_t hash, const char *text)
{
    return fr_hash_bytes(hash, text, strlen(text));
}

/* Tables pick a bucket by the lowest bits, which in fr_hash_bytes do not depend on the last bytes
 * of a word. Names such as job_123 differ only there, so this mixes once more. It is never stored.
 */
static inline uint32_t fr_hash_for_table(const void *data, size_t size)
{
    return (uint32_t)(fr_hash_word(0, fr_hash_bytes(0, data, size)) >> 32);
}

#endif
