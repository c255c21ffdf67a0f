/* A map from 64-bit keys to non-zero 32-bit values, for lookups on every event. Unlike fr_index it
 * can forget a key, and it allocates nothing for one. */
#ifndef FR_BASE_CONTAINERS_MAP_H
#define FR_BASE_CONTAINERS_MAP_H

#include "base/memory.h"

typedef struct {
    uint64_t key;
    uint32_t value;
} fr_map_entry;

/* All zeros is an empty map. Release it with free(map.entries). */
typedef struct {
    fr_map_entry *entries;
    size_t count, size; /* size is 0 or a power of two */
} fr_map;

static inline size_t fr_map_home(const fr_map *map, uint64_t key)
{
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->size - 1);
}

/* The key's entry, or the empty one where it belongs. The map must not have size 0. */
static inline fr_map_entry *fr_map_probe(const fr_map *map, uint64_t key)
{
    size_t at = fr_map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->size - 1);
    return &map->entries[at];
}

/* 0 for an unknown key. */
static inline uint32_t fr_map_get(const fr_map *map, uint64_t key)
{
    return map->size ? fr_map_probe(map, key)->value : 0;
}

/* A value of 0 removes the key. Returns the value that it had. */
uint32_t fr_map_set(fr_map *map, uint64_t key, uint32_t value);

/* For a map that numbers its keys from 0, in order of arrival: adds the key if it is new. */
static inline uint32_t fr_map_number(fr_map *map, uint64_t key)
{
    uint32_t known = fr_map_get(map, key);
    if (known)
        return known - 1;
    fr_map_set(map, key, (uint32_t)map->count + 1);
    return (uint32_t)map->count - 1;
}

#endif
