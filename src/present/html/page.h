/* One HTML file that needs nothing else: the shell that every page shares.
 *
 * A page is a folder of web/ with a main.js, which may use web/parts/. It is given a result as
 * JSON, and packed bytes for what would be too large as that. */
#ifndef FR_PRESENT_HTML_PAGE_H
#define FR_PRESENT_HTML_PAGE_H
#include <jansson.h>

#include "base/error.h"
#include "present/html/pack.h"
#include "present/result.h"

enum { FR_PAGE_LIMIT_BYTES = 10000000, FR_PAGE_ROWS = 5000 };

typedef struct {
    const char *folder;
    json_t *data;
    fr_pack pack;
} fr_page;

/* The data has what people see under `view`, with at most `top` rows in a table. With `has_json` it
 * has the fields of the result's JSON too. */
fr_page fr_page_of(const char *folder, fr_describer *describe, const void *subject, bool has_json,
                   size_t top);
void fr_page_clip_texts(fr_page *page, size_t most_bytes);
/* Cuts the page's lists until it fits, renders it and frees it. The caller frees the file. */
char *fr_page_fitted(fr_page page, size_t limit_bytes);

/* The whole file. The caller frees it. */
char *fr_page_render(const fr_page *page);
/* How many more bytes its pack can take if the file is to stay within the limit; 0 if none. */
size_t fr_page_room(const fr_page *page, size_t limit_bytes);
void fr_page_free(fr_page *page);

/* For a page that adds to its data itself. The first takes over the value, and NULL is null. The
 * next two return what they add, borrowed, and the others a new reference. */
void fr_json_set(json_t *object, const char *key, json_t *value);
json_t *fr_json_add_array(json_t *object, const char *key);
json_t *fr_json_add_row(json_t *array);
json_t *fr_json_count(uint64_t count);
json_t *fr_json_rounded(double count);
/* Printable text, cut to about that many bytes. */
json_t *fr_json_clipped(const char *text, size_t most_bytes);

#endif
