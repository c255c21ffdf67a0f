#include "base/containers/index.h"

#include "base/containers/hash.h"

#define HASH_FUNCTION(key, size, hash) ((hash) = fr_hash_for_table(key, size))
#define uthash_fatal(message) fr_out_of_memory()
#include <uthash.h>

struct fr_index_entry {
    UT_hash_handle hh;
    uint32_t number;
    uint64_t key[];
};

uint32_t fr_index_find(const fr_index *index, const void *key, size_t size)
{
    struct fr_index_entry *entry;
    HASH_FIND(hh, index->table, key, size, entry);
    return entry ? entry->number : FR_NONE;
}

uint32_t fr_index_add(fr_index *index, const void *key, size_t size)
{
    uint32_t number = fr_index_find(index, key, size);
    if (number != FR_NONE)
        return number;
    struct fr_index_entry *entry = fr_alloc(1, sizeof *entry + size + 1);
    memcpy(entry->key, key, size);
    entry->number = (uint32_t)index->count;
    HASH_ADD_KEYPTR(hh, index->table, entry->key, size, entry);
    if (index->count == index->capacity)
        index->entries =
            fr_grow(index->entries, &index->capacity, index->count + 1, sizeof(void *));
    index->entries[index->count++] = entry;
    return entry->number;
}

const void *fr_index_key(const fr_index *index, uint32_t number)
{
    return index->entries[number]->key;
}

uint32_t fr_index_add_text(fr_index *index, const char *text)
{
    return fr_index_add(index, text, strlen(text));
}

void fr_index_free(fr_index *index)
{
    HASH_CLEAR(hh, index->table);
    for (size_t i = 0; i < index->count; i++)
        free(index->entries[i]);
    free(index->entries);
    *index = (fr_index){0};
}
