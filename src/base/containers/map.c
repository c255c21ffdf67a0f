/* Linear probing, with deletion by shifting back. */
#include "base/containers/map.h"

static void grow(fr_map *map)
{
    FR_AUTO fr_map old = *map;
    map->size = old.size ? 2 * old.size : 16;
    map->entries = FR_NEW(fr_map_entry, map->size);
    for (size_t i = 0; i < old.size; i++)
        if (old.entries[i].value)
            *fr_map_probe(map, old.entries[i].key) = old.entries[i];
}

static void close_hole(fr_map *map, size_t hole)
{
    size_t mask = map->size - 1;
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - fr_map_home(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
}

uint32_t fr_map_set(fr_map *map, uint64_t key, uint32_t value)
{
    if (2 * map->count >= map->size)
        grow(map);
    fr_map_entry *entry = fr_map_probe(map, key);
    uint32_t old = entry->value;
    *entry = (fr_map_entry){key, value};
    if (value && !old)
        map->count++;
    if (old && !value) {
        map->count--;
        close_hole(map, (size_t)(entry - map->entries));
    }
    return old;
}
