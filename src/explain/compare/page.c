/* The page of a comparison: its JSON, with as many rows as fit. */
#include "explain/compare/results.h"
#include "explain/report/page/pages.h"
#include "present/json.h"

enum { MOST_ROWS = 5000, LONGEST_TITLE = 80 };

/* Cuts every array and text, at whatever depth. Rows come with the largest change first. */
static bool trim(json_t *value, size_t most)
{
    bool cut = json_array_size(value) > most;
    const char *key;
    json_t *inner;
    while (json_array_size(value) > most)
        json_array_remove(value, json_array_size(value) - 1);
    for (size_t i = 0; i < json_array_size(value); i++)
        cut |= trim(json_array_get(value, i), most);
    json_object_foreach(value, key, inner) cut |= trim(inner, most);
    if (json_string_length(value) > 200 + most) {
        json_t *shorter = fr_json_clipped(json_string_value(value), 190 + most);
        json_string_set(value, json_string_value(shorter));
        json_decref(shorter);
    }
    return cut;
}

char *fr_comparison_page(const fr_comparison *comparison, double gate, size_t limit_bytes)
{
    const char *command = comparison->runs[0].command;
    json_t *title = fr_json_clipped(command, LONGEST_TITLE);
    fr_page page = {"compare", json_string_value(title), fr_comparison_json(comparison, gate), {0}};
    size_t most = MOST_ROWS;
    do {
        if (trim(page.data, most))
            fr_json_set(page.data, "most_rows", fr_json_count(most));
        most /= 2;
    } while (most && !fr_page_room(&page, limit_bytes));
    char *text = fr_page_render(&page);
    fr_page_free(&page);
    json_decref(title);
    return text;
}
