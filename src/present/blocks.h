/* What a describer has built, for the renderers in this folder. */
#ifndef FR_PRESENT_BLOCKS_H
#define FR_PRESENT_BLOCKS_H

#include "base/containers/index.h"
#include "present/result.h"

typedef enum {
    FR_BLOCK_FACTS,
    FR_BLOCK_SECTION,
    FR_BLOCK_SENTENCE,
    FR_BLOCK_FIGURES,
    FR_BLOCK_TABLE
} fr_block_kind;

typedef struct {
    char *text; /* printable */
    double number; /* NaN if it has none */
    const char *colour;
} fr_block_cell;

typedef struct {
    FR_VEC(fr_block_cell) cells;
    double weight;
    size_t position;
} fr_block_row;

typedef struct {
    char *label;
    bool is_number, is_used;
} fr_block_column;

/* Facts and figures are tables of one row. */
struct fr_block {
    fr_block_kind kind;
    fr_tone tone;
    char *lead; /* a section's title, a sentence's lead or a table's key; or NULL */
    char *text; /* what a section is about, a sentence, or a table's caption; or NULL */
    FR_VEC(fr_block_column) columns;
    FR_VEC(fr_block_row) rows;
    size_t row_count, limit; /* of all rows; of those that are kept */
    double least_weight; /* that a further row needs in order to be kept */
    bool wraps, has_pieces, is_closed, follows_top;
};

typedef struct {
    bool has_json, has_blocks, is_for_page;
    size_t top;
} fr_medium;

struct fr_result {
    fr_medium medium;
    json_t *json;
    bool has_all_digits;
    FR_VEC(fr_block *) blocks;
    fr_texts kept;
    fr_index notes;
};

fr_result *fr_result_make(fr_describer *describe, const void *subject, fr_medium medium);
void fr_result_free(fr_result *result);

/* terminal.c */
void fr_print_blocks(const fr_result *result, FILE *out);

#endif
