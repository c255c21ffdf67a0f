/* A result as the data of a page. web/parts/result.js describes the `view`, and draws it. */
#include <math.h>

#include "present/blocks.h"
#include "present/html/page.h"

enum { LONGEST_CELL = 400, LONGEST_SENTENCE = 2000, LEAST_NOTES = 20 };

static json_t *text_or_null(const char *text)
{
    return text ? fr_json_clipped(text, LONGEST_SENTENCE) : json_null();
}

/* A text, or a number with its text and perhaps its colour. */
static json_t *cell_json(const fr_block *block, const fr_block_cell *cell)
{
    json_t *text = fr_json_clipped(cell->text, block->wraps ? LONGEST_SENTENCE : LONGEST_CELL);
    return isnan(cell->number) ? text : json_pack("[ofs*]", text, cell->number, cell->colour);
}

static json_t *block_json(const fr_block *block)
{
    static const char *const kinds[] = {"facts", "section", "sentence", "figures", "table"},
                             *const tones[] = {"plain", "note", "warning", "headline", "hint"};
    json_t *columns = json_array(), *rows = json_array();
    FR_EACH (column, block->columns)
        if (column->is_used)
            json_array_append_new(columns, json_pack("{sosb}", "label",
                                                     fr_json_clipped(column->label, LONGEST_CELL),
                                                     "isNumber", column->is_number));
    FR_EACH (row, block->rows) {
        json_t *cells = json_array();
        for (size_t i = 0; i < block->columns.count; i++)
            if (block->columns.at[i].is_used)
                json_array_append_new(cells, cell_json(block, &row->cells.at[i]));
        json_array_append_new(rows, cells);
    }
    return json_pack("{sssssososososIsbsb}", "kind", kinds[block->kind], "tone", tones[block->tone],
                     "lead", text_or_null(block->lead), "text", text_or_null(block->text),
                     "columns", columns, "rows", rows, "rowCount", (json_int_t)block->row_count,
                     "wraps", block->wraps, "hasPieces", block->has_pieces);
}

fr_page fr_page_of(const char *folder, fr_describer *describe, const void *subject, bool has_json,
                   size_t top)
{
    fr_result *result = fr_result_make(describe, subject, (fr_medium){has_json, true, true, top});
    fr_page page = {folder, json_incref(result->json), {0}};
    json_t *view = json_array();
    size_t notes = 0, most_notes = top > LEAST_NOTES ? top : LEAST_NOTES;
    FR_EACH (block, result->blocks)
        if ((*block)->tone != FR_TONE_HINT &&
            ((*block)->tone != FR_TONE_NOTE || notes++ < most_notes))
            json_array_append_new(view, block_json(*block));
    if (notes > most_notes)
        json_object_set_new(page.data, "most_entries", json_integer((json_int_t)most_notes));
    json_object_set_new(page.data, "view", view);
    fr_result_free(result);
    return page;
}

/* Cuts every array to `most` entries, and every text to `longest` bytes. Returns whether an entry
 * was cut. */
static bool trim(json_t *value, size_t most, size_t longest)
{
    bool is_cut = json_array_size(value) > most;
    const char *key;
    json_t *inner;
    while (json_array_size(value) > most)
        json_array_remove(value, json_array_size(value) - 1);
    for (size_t i = 0; i < json_array_size(value); i++)
        is_cut |= trim(json_array_get(value, i), most, longest);
    json_object_foreach(value, key, inner) is_cut |= trim(inner, most, longest);
    if (json_string_length(value) > longest) {
        json_t *shorter = fr_json_clipped(json_string_value(value), longest);
        json_string_set(value, json_string_value(shorter));
        json_decref(shorter);
    }
    return is_cut;
}

void fr_page_clip_texts(fr_page *page, size_t most_bytes)
{
    trim(page->data, SIZE_MAX, most_bytes);
}

char *fr_page_fitted(fr_page page, size_t limit_bytes)
{
    for (size_t most = FR_PAGE_ROWS; most && !fr_page_room(&page, limit_bytes); most /= 2)
        if (trim(page.data, most, LONGEST_CELL / 2 + most))
            json_object_set_new(page.data, "most_entries", json_integer((json_int_t)most));
    char *text = fr_page_render(&page);
    fr_page_free(&page);
    return text;
}
