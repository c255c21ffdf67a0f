/* What the JSON views share. Every function returns a new reference. */
#ifndef FR_PRESENT_JSON_H
#define FR_PRESENT_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "base/memory.h"

/* An object that has its "schema". */
json_t *fr_json_result(void);
/* Prints it, and releases it. */
void fr_json_finish(json_t *result, FILE *out);

/* Takes over `value`. */
void fr_json_set(json_t *object, const char *key, json_t *value);
/* Appends a new object to an array, and returns it, borrowed. */
json_t *fr_json_add_row(json_t *array);
/* Sets a new array, or object, and returns it, borrowed. */
json_t *fr_json_add_array(json_t *object, const char *key);
json_t *fr_json_add_object(json_t *object, const char *key);

json_t *fr_json_seconds(double ns);
/* null unless it is finite. */
json_t *fr_json_real(double value);
json_t *fr_json_count(uint64_t count);
json_t *fr_json_rounded(double count);
json_t *fr_json_ids(const fr_ids *ids);
/* Takes over printable text. */
json_t *fr_json_text(char *text);

#endif
