#include "base/containers/packed.h"

#include <assert.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a cell is the low bytes of a word");

const uint64_t fr_packed_masks[9] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};

static size_t head_words(size_t columns)
{
    return fr_packed_first_base(columns) + columns;
}

static size_t rows_of_block(const fr_packed *table, size_t first)
{
    return table->count - first < FR_PACKED_ROWS ? table->count - first : FR_PACKED_ROWS;
}

/* Returns the column's width. With `slack` its values may spread to twice their range either way,
 * so that a block is widened only a few times. */
static size_t choose_base(const int64_t *values, size_t columns, size_t rows, bool slack,
                          uint64_t *base)
{
    int64_t least = values[0], most = values[0];
    for (size_t row = 1; row < rows; row++) {
        least = fr_min(least, values[row * columns]);
        most = fr_max(most, values[row * columns]);
    }
    uint64_t range = (uint64_t)most - (uint64_t)least;
    size_t width = range ? (size_t)(71 - __builtin_clzll(range) + (slack ? 2 : 0)) / 8 : 0;
    width = width < 8 ? width : 8;
    *base = (uint64_t)least - (slack ? (fr_packed_masks[width] - range) / 2 : 0);
    return width;
}

/* Puts the cells of the block that begins at row `first` after all others. Whole words are read
 * and written, so one word to spare follows them. */
static void pack(fr_packed *table, size_t columns, size_t first, const int64_t *values, bool slack)
{
    uint64_t *head = fr_packed_head(table, columns, first),
             *bases = head + fr_packed_first_base(columns);
    uint8_t offsets[FR_PACKED_MOST_COLUMNS + 1] = {0};
    size_t rows = rows_of_block(table, first);
    for (size_t c = 0; c < columns; c++)
        offsets[c + 1] =
            (uint8_t)(offsets[c] + choose_base(values + c, columns, rows, slack, &bases[c]));
    size_t bytes = rows * offsets[columns];
    head[0] = table->cells.count;
    memcpy(head + 1, offsets, (fr_packed_first_base(columns) - 1) * sizeof *head);
    FR_RESERVE(table->cells, table->cells.count + bytes + sizeof *head);
    uint8_t *cells = table->cells.at + table->cells.count;
    memset(cells + bytes, 0, sizeof *head);
    table->cells.count += bytes;
    size_t used[FR_PACKED_MOST_COLUMNS], count = 0;
    for (size_t c = 0; c < columns; c++)
        if (offsets[c + 1] > offsets[c])
            used[count++] = c;
    for (size_t row = 0; row < rows && count; row++, cells += offsets[columns]) {
        for (size_t i = 0; i < count; i++) {
            uint64_t word = (uint64_t)values[row * columns + used[i]] - bases[used[i]];
            memcpy(cells + offsets[used[i]], &word, sizeof word);
        }
    }
}

static void unpack(const fr_packed *table, size_t columns, size_t first, int64_t *values)
{
    for (size_t row = 0, rows = rows_of_block(table, first); row < rows; row++)
        for (size_t c = 0; c < columns; c++)
            values[row * columns + c] = fr_packed_get(table, columns, first + row, c);
}

static void pack_added(fr_packed *table, size_t columns)
{
    assert(columns && columns <= FR_PACKED_MOST_COLUMNS);
    if (!table->added.count)
        return;
    size_t block = (table->count - 1) / FR_PACKED_ROWS;
    FR_EXTEND(table->heads, (block + 1) * head_words(columns));
    pack(table, columns, block * FR_PACKED_ROWS, table->added.at, false);
    table->added.count = 0;
}

void fr_packed_make_room(fr_packed *table, size_t columns)
{
    size_t rows = table->count % FR_PACKED_ROWS;
    if (!rows)
        pack_added(table, columns);
    FR_RESERVE(table->added, (rows + 1) * columns);
    if (rows && !table->added.count) {
        unpack(table, columns, table->count - rows, table->added.at);
        table->added.count = rows * columns;
    }
}

void fr_packed_seal(fr_packed *table, size_t columns)
{
    pack_added(table, columns);
    free(table->added.at);
    memset(&table->added, 0, sizeof table->added);
}

static void widen(fr_packed *table, size_t columns, size_t row, const int64_t *values)
{
    int64_t block[FR_PACKED_ROWS * FR_PACKED_MOST_COLUMNS];
    size_t first = row - row % FR_PACKED_ROWS;
    const uint64_t *head = fr_packed_head(table, columns, row);
    size_t bytes = rows_of_block(table, first) * ((const uint8_t *)(head + 1))[columns];
    unpack(table, columns, first, block);
    memcpy(block + (row - first) * columns, values, columns * sizeof *values);
    /* The block's old cells can be reused only if they are at the end of the array. */
    if (bytes && head[0] + bytes == table->cells.count)
        table->cells.count -= bytes;
    pack(table, columns, first, block, true);
}

void fr_packed_set(fr_packed *table, size_t columns, size_t row, const int64_t *values)
{
    const uint64_t *head = fr_packed_head(table, columns, row);
    const uint8_t *offsets = (const uint8_t *)(head + 1);
    uint8_t *cells = table->cells.at + head[0] + row % FR_PACKED_ROWS * offsets[columns];
    for (size_t c = 0; c < columns; c++) {
        uint64_t word, mask = fr_packed_masks[offsets[c + 1] - offsets[c]],
                       distance = (uint64_t)values[c] - head[fr_packed_first_base(columns) + c];
        if (distance > mask) {
            widen(table, columns, row, values);
            return;
        }
        memcpy(&word, cells + offsets[c], sizeof word);
        word = (word & ~mask) | distance;
        memcpy(cells + offsets[c], &word, sizeof word);
    }
}

void fr_packed_shift(fr_packed *table, size_t columns, size_t column, int64_t amount)
{
    for (size_t i = fr_packed_first_base(columns) + column; i < table->heads.count;
         i += head_words(columns))
        table->heads.at[i] += (uint64_t)amount;
}

size_t fr_packed_splice(fr_packed *table, size_t columns, const fr_packed *more)
{
    fr_packed_seal(table, columns);
    size_t first = table->heads.count / head_words(columns) * FR_PACKED_ROWS,
           bytes = table->cells.count;
    for (size_t i = 0; i < more->heads.count; i++)
        FR_PUSH(table->heads, more->heads.at[i] + (i % head_words(columns) ? 0 : bytes));
    FR_RESERVE(table->cells, bytes + more->cells.count + sizeof(uint64_t));
    if (more->cells.count)
        memcpy(table->cells.at + bytes, more->cells.at, more->cells.count);
    table->cells.count += more->cells.count;
    memset(table->cells.at + table->cells.count, 0, sizeof(uint64_t));
    table->count = table->heads.count / head_words(columns) * FR_PACKED_ROWS;
    return first;
}

void fr_packed_free(fr_packed *table)
{
    FR_FREE(table->heads.at, table->cells.at, table->added.at);
    *table = (fr_packed){0};
}
