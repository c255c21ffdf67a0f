#include "present/blocks.h"

#include <assert.h>
#include <math.h>

#include "base/text/text.h"

/* Takes over the text. */
static char *printable(char *text)
{
    char *result = fr_text_printable(text);
    free(text);
    return result;
}

/* Returns the value, which now belongs to the object or array. */
static json_t *attach(json_t *parent, const char *key, json_t *value)
{
    if (json_is_array(parent) ? json_array_append_new(parent, value)
                              : json_object_set_new(parent, key, value))
        fr_out_of_memory();
    return value;
}

/* Takes over `text`. */
static fr_block *add_block(fr_result *result, fr_block_kind kind, const char *lead, char *text)
{
    fr_block *block = FR_NEW(fr_block, 1);
    *block = (fr_block){kind, .lead = lead ? fr_text_printable(lead) : NULL, .limit = SIZE_MAX,
                        .least_weight = -INFINITY};
    block->text = text;
    FR_PUSH(result->blocks, block);
    return block;
}

/* Facts and figures continue the line of their kind that was added last. */
static fr_block *open_line(fr_result *result, fr_block_kind kind)
{
    fr_block *block = result->blocks.count ? FR_LAST(result->blocks) : NULL;
    if (!block || block->kind != kind || block->is_closed) {
        block = add_block(result, kind, NULL, NULL);
        FR_PUSH(block->rows, (fr_block_row){0});
    }
    return block;
}

static void free_row(fr_block_row *row)
{
    FR_EACH (each, row->cells)
        free(each->text);
    free(row->cells.at);
}

FR_ORDERING(by_weight, fr_block_row, FR_DOWN(weight), FR_UP(position))

static void keep_heaviest(fr_block *block)
{
    FR_SORT(block->rows, by_weight);
    while (block->rows.count > block->limit) {
        block->least_weight = FR_LAST(block->rows).weight;
        free_row(&block->rows.at[--block->rows.count]);
    }
}

/* A table gets its block with its first labelled value, so one that has none is not shown. It holds
 * at most twice its limit, however many rows are offered. Returns NULL for a row that is too light.
 */
static fr_block *open_row(fr_rows *rows)
{
    fr_result *result = rows->parent.result;
    if (!rows->block) {
        rows->block = add_block(result, FR_BLOCK_TABLE, rows->key,
                                rows->caption ? fr_text_printable(rows->caption) : NULL);
        rows->block->limit = rows->limit;
        rows->block->wraps = rows->wraps;
        rows->block->has_pieces = rows->has_pieces;
        rows->block->follows_top = rows->follows_top && rows->limit == result->medium.top;
    }
    fr_block *block = rows->block;
    if (!rows->has_open_row) {
        rows->has_open_row = true;
        if (block->rows.count / 2 >= block->limit)
            keep_heaviest(block);
        block->is_closed = rows->weight <= block->least_weight;
        if (!block->is_closed)
            FR_PUSH(block->rows,
                    (fr_block_row){.weight = rows->weight, .position = block->row_count});
        block->row_count++;
    }
    return block->is_closed ? NULL : block;
}

static void add_cell(fr_block *block, const char *label, fr_value value)
{
    fr_block_row *row = &FR_LAST(block->rows);
    if (row->cells.count == block->columns.count)
        FR_PUSH(block->columns, (fr_block_column){.label = fr_text_printable(label)});
    bool is_number = value.type >= FR_VALUE_REAL && value.type <= FR_VALUE_ID,
         is_blank = block->kind == FR_BLOCK_TABLE && !value.text && fabs(value.number) < 0.5 &&
                    (value.type == FR_VALUE_TIME || value.type == FR_VALUE_AMOUNT);
    block->columns.at[row->cells.count].is_number |= is_number;
    FR_PUSH(row->cells, (fr_block_cell){is_blank ? fr_copy_text("") : fr_value_text(value),
                                        is_number ? value.number : NAN, value.colour});
}

void fr_set(fr_fields out, const char *key, const char *label, fr_value value)
{
    if (key && out.json)
        attach(out.json, key, fr_value_json(value));
    fr_block *block = !label || !out.is_shown       ? NULL
                      : out.rows                    ? open_row(out.rows)
                      : value.type != FR_VALUE_NULL ? open_line(out.result, FR_BLOCK_FIGURES)
                                                    : NULL;
    if (block)
        add_cell(block, label, value);
    fr_value_free(value);
}

fr_fields fr_add_group(fr_fields out, const char *key)
{
    out.json = out.json ? attach(out.json, key, json_object()) : NULL;
    return out;
}

fr_fields fr_add_array(fr_fields out, const char *key)
{
    out.json = out.json && key ? attach(out.json, key, json_array()) : NULL;
    return out;
}

fr_fields fr_shown_if(fr_fields out, bool is_shown)
{
    out.is_shown &= is_shown;
    return out;
}

fr_fields fr_for_people(fr_fields out)
{
    out.json = NULL;
    return out;
}

void fr_keep_all_digits(fr_fields out)
{
    out.result->has_all_digits = true;
}

bool fr_is_used(fr_fields out)
{
    return out.json || out.is_shown;
}

bool fr_is_for_page(fr_fields out)
{
    return out.result->medium.is_for_page;
}

fr_rows fr_add_table(fr_fields out, const char *key)
{
    return (fr_rows){out.result->medium.top, .follows_top = true, .key = key, .parent = out,
                     .array = fr_add_array(out, key).json};
}

fr_fields fr_add_weighted_row(fr_rows *rows, double weight)
{
    rows->has_open_row = false;
    rows->weight = weight;
    rows->row_count++;
    fr_fields row = rows->parent;
    row.json = rows->array ? attach(rows->array, "", json_object()) : row.json;
    row.rows = rows;
    return row;
}

fr_fields fr_add_row(fr_rows *rows)
{
    return fr_add_weighted_row(rows, 0);
}

void fr_add_fact(fr_fields out, const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    if (out.is_shown)
        add_cell(open_line(out.result, FR_BLOCK_FACTS), "", fr_string(text));
}

void fr_end_line(fr_fields out)
{
    if (out.result->blocks.count && FR_LAST(out.result->blocks)->kind != FR_BLOCK_TABLE)
        FR_LAST(out.result->blocks)->is_closed = true;
}

void fr_add_section(fr_fields out, const char *title, const char *about, ...)
{
    if (out.is_shown)
        add_block(out.result, FR_BLOCK_SECTION, title,
                  about ? printable(FR_FORMAT_ARGUMENTS(about)) : NULL);
}

fr_sentences fr_add_sentences(fr_fields out, const char *key, fr_tone tone)
{
    json_t *earlier = key ? json_object_get(out.json, key) : NULL;
    out.json = earlier ? earlier : fr_add_array(out, key).json;
    return (fr_sentences){out, tone, NULL};
}

static void add_sentence(fr_sentences list, char *text)
{
    fr_index *notes = &list.out.result->notes;
    size_t known = notes->count;
    bool is_new = list.tone != FR_TONE_NOTE || fr_index_add_text(notes, text) == known;
    if (is_new)
        fr_set(list.out, "", NULL, fr_string(text));
    if (is_new && list.out.is_shown)
        add_block(list.out.result, FR_BLOCK_SENTENCE, list.lead, text)->tone = list.tone;
    else
        free(text);
}

void fr_sentence(fr_sentences list, const char *format, ...)
{
    add_sentence(list, printable(FR_FORMAT_ARGUMENTS(format)));
}

void fr_add_line(fr_fields out, const char *lead, const char *format, ...)
{
    add_sentence((fr_sentences){fr_for_people(out), FR_TONE_PLAIN, lead},
                 printable(FR_FORMAT_ARGUMENTS(format)));
}

const char *fr_keep(fr_fields out, char *text)
{
    FR_PUSH(out.result->kept, text);
    return text;
}

static void finish_block(fr_block *block)
{
    keep_heaviest(block);
    FR_EACH (row, block->rows) {
        assert(row->cells.count == block->columns.count);
        for (size_t i = 0; i < row->cells.count; i++)
            block->columns.at[i].is_used |= *row->cells.at[i].text != '\0';
    }
}

fr_result *fr_result_make(fr_describer *describe, const void *subject, fr_medium medium)
{
    fr_result *result = FR_NEW(fr_result, 1);
    *result = (fr_result){medium, .json = json_pack("{si}", "schema", 1)};
    describe((fr_fields){result, medium.has_json ? result->json : NULL, NULL, medium.has_blocks},
             subject);
    FR_EACH (each, result->blocks)
        finish_block(*each);
    return result;
}

void fr_result_free(fr_result *result)
{
    FR_EACH (each, result->blocks) {
        fr_block *block = *each;
        FR_EACH (row, block->rows)
            free_row(row);
        FR_EACH (column, block->columns)
            free(column->label);
        FR_FREE(block->rows.at, block->columns.at, block->lead, block->text, block);
    }
    free((void *)result->blocks.at);
    fr_texts_free(&result->kept);
    fr_index_free(&result->notes);
    json_decref(result->json);
    free(result);
}

void fr_print_result(fr_describer *describe, const void *subject, bool as_json, size_t top,
                     FILE *out)
{
    fr_result *result =
        fr_result_make(describe, subject, (fr_medium){as_json, !as_json, false, top});
    if (as_json) {
        json_dumpf(result->json, out,
                   JSON_INDENT(1) | JSON_REAL_PRECISION(result->has_all_digits ? 17U : 14U));
        fputc('\n', out);
    } else {
        fr_print_blocks(result, out);
    }
    fr_result_free(result);
}
