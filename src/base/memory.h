/* Allocation and growable arrays.
 *
 * Running out of memory is the one failure that is not returned: it ends the process with a
 * message. Sizes that come from a file are therefore checked before they get here. The recorder
 * uses none of this. */
#ifndef FR_BASE_MEMORY_H
#define FR_BASE_MEMORY_H

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

_Noreturn void fr_out_of_memory(void);

/* Zeroed; never NULL, even for no items. Release with free(). */
void *fr_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
#define FR_NEW(type, count) ((type *)fr_alloc(count, sizeof(type)))
/* As malloc, but never NULL. */
void *fr_alloc_bytes(size_t size);
char *fr_copy_text(const char *text) __attribute__((returns_nonnull, malloc));
char *fr_format(const char *format, ...) FR_PRINTF(1, 2) __attribute__((returns_nonnull));
char *fr_format_list(const char *format, va_list arguments) FR_PRINTF(1, 0);
/* In a function whose parameters are `format` and `...`: their text, which the caller frees. */
#define FR_FORMAT_ARGUMENTS(format) \
    __extension__({ \
        va_list arguments_; \
        va_start(arguments_, format); \
        char *text_ = fr_format_list(format, arguments_); \
        va_end(arguments_); \
        text_; \
    })
/* Lengthens an allocated text, which may be NULL at first. The separator comes before the new part,
 * unless the text was empty. Each call takes time in proportion to the whole text. */
void fr_append(char **text, const char *separator, const char *format, ...) FR_PRINTF(3, 4);

/* Frees each of its arguments. */
#define FR_FREE(...) \
    fr_free_all((const void *[]){__VA_ARGS__}, \
                sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
void fr_free_all(const void *const *blocks, size_t count);

/* A local variable that is released when its block is left. FR_AUTO goes before the declaration of
 * a pointer, an FR_VEC or an fr_map. FR_SCOPED(fr_x) stands for a type that has an fr_x_free. The
 * variable must have an initial value. */
#define FR_AUTO __attribute__((cleanup(fr_free_variable)))
#define FR_SCOPED(type) __attribute__((cleanup(type##_free))) type

static inline void fr_free_variable(const void *variable)
{
    void *block;
    memcpy((void *)&block, variable, sizeof block);
    free(block);
}

/* Another home for arrays of FR_LARGE_BYTES or more, for a whole program that sends free() there
 * too. It works as realloc does, with zeros in a new array, or declines with NULL. */
enum { FR_LARGE_BYTES = 256 << 10 };
typedef void *fr_resizer(void *items, size_t bytes);
void fr_divert_large_arrays(fr_resizer *resize);
/* As fr_grow, but never diverted, so that the kernel can fill the array. */
void *fr_grow_here(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* A growable array. All zeros is an empty one; release it with free(vec.at). */
#define FR_VEC(type) \
    struct { \
        type *at; \
        size_t count, capacity; \
    }

typedef FR_VEC(uint32_t) fr_ids;
/* It owns its texts. */
typedef FR_VEC(char *) fr_texts;
void fr_texts_free(fr_texts *texts);

/* These take anything that has an `at` and a `count`, and evaluate it twice. FR_EACH points `item`
 * at each in turn; the loop must not add any. */
#define FR_END(items) ((items).at + (items).count)
#define FR_EACH(item, items) \
    for (__typeof__(*(items).at) *item = (items).at, *item##_end = FR_END(items); \
         item < item##_end; item++)

/* Makes room for `needed` items. Behind FR_RESERVE. */
void *fr_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));
/* Lengthens to `needed` items with zeroed ones. Behind FR_EXTEND. */
void *fr_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

#define FR_RESERVE(vec, needed) \
    ((void)(((needed) > (vec).capacity || !(vec).at) && \
            ((vec).at = fr_grow((vec).at, &(vec).capacity, needed, sizeof *(vec).at))))
#define FR_EXTEND(vec, needed) \
    ((void)(((needed) > (vec).count || !(vec).at) && \
            ((vec).at = \
                 fr_extend((vec).at, &(vec).count, &(vec).capacity, needed, sizeof *(vec).at))))
#define FR_PUSH(vec, ...) \
    (FR_RESERVE(vec, (vec).count + 1), (vec).at[(vec).count] = (__VA_ARGS__), (void)(vec).count++)
/* Adds copies of `number` items, which must not lie in the array itself. */
#define FR_PUSH_ALL(vec, items, number) \
    __extension__({ \
        size_t pushed_ = (number); \
        FR_RESERVE(vec, (vec).count + pushed_); \
        if (pushed_) \
            memcpy((vec).at + (vec).count, items, pushed_ * sizeof *(vec).at); \
        (void)((vec).count += pushed_); \
    })
#define FR_LAST(vec) ((vec).at[(vec).count - 1])
#define FR_SORT(vec, compare) \
    ((vec).count > 1 ? qsort((vec).at, (vec).count, sizeof *(vec).at, compare) : (void)0)

/* Compares two doubles, for qsort. */
int fr_by_number(const void *a, const void *b);
/* Sorts ascending and removes repeats. */
void fr_ids_make_set(fr_ids *ids);

/* Counting sort. `keys` points at the 32-bit key of the first of `count` items, `stride` bytes
 * apart; items whose key is FR_NONE are left out. The items with key k are then
 * order[first[k]] to order[first[k + 1] - 1], in their original order. */
typedef struct {
    uint32_t *first, *order;
} fr_groups;
fr_groups fr_group_by(const void *keys, size_t stride, size_t count, size_t key_count);
#define FR_GROUP_BY(vec, field, key_count) \
    fr_group_by((vec).count ? &(vec).at->field : NULL, sizeof *(vec).at, (vec).count, key_count)
void fr_groups_free(fr_groups *groups);

#endif
