#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

void fr_out_of_memory(void)
{
    fputs("forerun: out of memory; try a machine with more, or a smaller input\n", stderr);
    _Exit(1);
}

/* An analysis jumps about in large arrays, and huge pages save it most of its TLB misses. */
static void *checked(void *items, size_t bytes)
{
    if (!items)
        fr_out_of_memory();
    if (bytes >= HUGE_PAGE_BYTES) {
        uintptr_t lead = (uintptr_t)items % (uintptr_t)getpagesize();
        madvise((void *)((uintptr_t)items - lead), lead + malloc_usable_size(items), MADV_HUGEPAGE);
    }
    return items;
}

static fr_resizer *diversion;

void fr_divert_large_arrays(fr_resizer *resize)
{
    diversion = resize;
}

static void *diverted(void *items, size_t count, size_t size)
{
    size_t bytes;
    if (!diversion)
        return NULL;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 16)
        fr_out_of_memory();
    return items || bytes >= FR_LARGE_BYTES ? diversion(items, bytes) : NULL;
}

void *fr_alloc(size_t count, size_t size)
{
    void *items = diverted(NULL, count, size);
    return items ? items : checked(calloc(count ? count : 1, size), count * size);
}

void *fr_alloc_bytes(size_t size)
{
    void *block = malloc(size ? size : 1);
    if (!block)
        fr_out_of_memory();
    return block;
}

char *fr_copy_text(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(fr_alloc(size, 1), text, size);
}

char *fr_format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        fr_out_of_memory();
    return text;
}

char *fr_format(const char *format, ...)
{
    return FR_FORMAT_ARGUMENTS(format);
}

void fr_append(char **text, const char *separator, const char *format, ...)
{
    char *before = *text, *more = FR_FORMAT_ARGUMENTS(format);
    bool was_empty = !before || !*before;
    *text = was_empty ? more : fr_format("%s%s%s", before, separator, more);
    FR_FREE(before, was_empty ? NULL : more);
}

void fr_free_all(const void *const *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free((void *)blocks[i]);
}

void fr_texts_free(fr_texts *texts)
{
    FR_EACH (text, *texts)
        free(*text);
    FR_FREE(texts->at);
    *texts = (fr_texts){0};
}

static size_t grown(size_t capacity, size_t needed)
{
    return capacity + capacity / 2 + 8 > needed ? capacity + capacity / 2 + 8 : needed;
}

void *fr_grow_here(void *items, size_t *capacity, size_t needed, size_t size)
{
    *capacity = grown(*capacity, needed);
    return checked(reallocarray(items, *capacity, size), *capacity * size);
}

void *fr_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    void *moved = diverted(items, grown(*capacity, needed), size);
    if (!moved)
        return fr_grow_here(items, capacity, needed, size);
    *capacity = grown(*capacity, needed);
    return moved;
}

void *fr_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t size)
{
    if (needed > *capacity || !items)
        items = fr_grow(items, capacity, needed, size);
    memset((char *)items + *count * size, 0, (needed - *count) * size);
    *count = needed;
    return items;
}

int fr_by_number(const void *a, const void *b)
{
    return FR_ORDER(*(const double *)a, *(const double *)b);
}

static int by_value(const void *a, const void *b)
{
    return FR_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

void fr_ids_make_set(fr_ids *ids)
{
    FR_SORT(*ids, by_value);
    size_t kept = 0;
    for (size_t i = 0; i < ids->count; i++)
        if (!kept || ids->at[i] != ids->at[kept - 1])
            ids->at[kept++] = ids->at[i];
    ids->count = kept;
}

static uint32_t key_at(const void *keys, size_t stride, size_t item)
{
    return *(const uint32_t *)((const char *)keys + item * stride);
}

fr_groups fr_group_by(const void *keys, size_t stride, size_t count, size_t key_count)
{
    /* Each key is counted two positions to the right. Filling then advances each start by its
     * count, which leaves it at the right position. */
    fr_groups groups = {FR_NEW(uint32_t, key_count + 2), FR_NEW(uint32_t, count)};
    for (size_t i = 0; i < count; i++)
        if (key_at(keys, stride, i) != FR_NONE)
            groups.first[key_at(keys, stride, i) + 2]++;
    for (size_t key = 2; key < key_count + 2; key++)
        groups.first[key] += groups.first[key - 1];
    for (size_t i = 0; i < count; i++)
        if (key_at(keys, stride, i) != FR_NONE)
            groups.order[groups.first[key_at(keys, stride, i) + 1]++] = (uint32_t)i;
    return groups;
}

void fr_groups_free(fr_groups *groups)
{
    free(groups->first);
    free(groups->order);
    *groups = (fr_groups){0};
}
