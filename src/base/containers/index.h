/* Numbers distinct keys 0, 1, 2, ... in order of arrival. Callers keep their data in arrays under
 * those numbers. Keys are compared as bytes, so a struct used as a key must have no padding. */
#ifndef FR_BASE_CONTAINERS_INDEX_H
#define FR_BASE_CONTAINERS_INDEX_H

#include "base/memory.h"

/* All zeros is an empty index. */
typedef struct {
    struct fr_index_entry *table;
    struct fr_index_entry **entries;
    size_t count, capacity;
} fr_index;

/* Returns the key's number, which equals the previous `count` if the key is new. */
uint32_t fr_index_add(fr_index *index, const void *key, size_t size);
/* Returns FR_NONE for an unknown key. */
uint32_t fr_index_find(const fr_index *index, const void *key, size_t size);
/* The index's own copy: aligned, followed by a zero byte, and valid until fr_index_free. */
const void *fr_index_key(const fr_index *index, uint32_t number);

uint32_t fr_index_add_text(fr_index *index, const char *text);

/* Leaves an empty index. */
void fr_index_free(fr_index *index);

#endif
