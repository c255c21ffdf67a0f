/* A table of integers that takes about as much memory as its values differ.
 *
 * Rows come in blocks of 128. A block keeps each column's least value, and each cell its distance
 * from that, in as few bytes as the column needs there. So any cell is read in constant time. */
#ifndef FR_BASE_CONTAINERS_PACKED_H
#define FR_BASE_CONTAINERS_PACKED_H

#include <string.h>

#include "base/memory.h"

enum { FR_PACKED_ROWS = 128, FR_PACKED_MOST_COLUMNS = 15 };

/* All zeros is an empty table. Every call on a table must give the same number of `columns`: as a
 * constant, it lets the compiler leave out all work for cells that are not used. Threads may read
 * at once. */
typedef struct {
    size_t count; /* rows */
    /* For each block: where its cells begin; a byte for each column's offset in a row, and one for
     * the row's length; and each column's least value. */
    FR_VEC(uint64_t) heads;
    FR_VEC(uint8_t) cells;
    FR_VEC(int64_t) added; /* the rows of the last block, until it is full or sealed */
} fr_packed;

/* Packs the rows that were added. Only then can all rows be read or set. More may follow. */
void fr_packed_seal(fr_packed *table, size_t columns);
/* Cheap while the values stay within the range of their block, which is widened otherwise. */
void fr_packed_set(fr_packed *table, size_t columns, size_t row, const int64_t *values);
/* Adds `amount` to a whole column of a sealed table. */
void fr_packed_shift(fr_packed *table, size_t columns, size_t column, int64_t amount);
/* Copies the rows of a sealed table to the end of another, without unpacking them. They start a
 * block, whose first row is returned; any rows that this skips must not be read. */
size_t fr_packed_splice(fr_packed *table, size_t columns, const fr_packed *more);
/* Leaves an empty table. */
void fr_packed_free(fr_packed *table);
/* Behind fr_packed_add. */
void fr_packed_make_room(fr_packed *table, size_t columns);

static inline void fr_packed_add(fr_packed *table, size_t columns, const int64_t *values)
{
    if (table->added.count + columns > table->added.capacity ||
        table->count % FR_PACKED_ROWS == 0 || !table->added.count)
        fr_packed_make_room(table, columns);
    memcpy(table->added.at + table->added.count, values, columns * sizeof *values);
    table->added.count += columns;
    table->count++;
}

static inline size_t fr_packed_first_base(size_t columns)
{
    return 2 + columns / 8;
}

static inline uint64_t *fr_packed_head(const fr_packed *table, size_t columns, size_t row)
{
    return table->heads.at + row / FR_PACKED_ROWS * (fr_packed_first_base(columns) + columns);
}

/* For each number of bytes up to 8. */
extern const uint64_t fr_packed_masks[9];

static inline int64_t fr_packed_get(const fr_packed *table, size_t columns, size_t row,
                                    size_t column)
{
    const uint64_t *head = fr_packed_head(table, columns, row);
    const uint8_t *offsets = (const uint8_t *)(head + 1);
    size_t offset = column ? offsets[column] : 0;
    uint64_t word;
    memcpy(&word, table->cells.at + head[0] + row % FR_PACKED_ROWS * offsets[columns] + offset,
           sizeof word);
    return (int64_t)(head[fr_packed_first_base(columns) + column] +
                     (word & fr_packed_masks[offsets[column + 1] - offset]));
}

/* Slower, but the table need not be sealed. */
static inline int64_t fr_packed_peek(const fr_packed *table, size_t columns, size_t row,
                                     size_t column)
{
    size_t first = table->count - table->added.count / columns;
    return row >= first ? table->added.at[(row - first) * columns + column]
                        : fr_packed_get(table, columns, row, column);
}

/* FR_NONE as -1, which lies nearer to the other indices. A cast to uint32_t turns it back. */
static inline int64_t fr_packed_index(uint32_t index)
{
    return index == FR_NONE ? -1 : (int64_t)index;
}

#endif
