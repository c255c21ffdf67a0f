/* What the readers of JSON share. */
#ifndef FR_FIT_READ_JSON_INPUT_H
#define FR_FIT_READ_JSON_INPUT_H
#include <jansson.h>

#include "fit/read/formats.h"

enum { FR_JSON_FLAGS = JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL };

/* Past blank lines and comment lines, which are added to *line. */
const char *fr_json_skip(const char *text, size_t *line);
/* Refuses a document with too many measurements before it is parsed, since the parsed tree takes
 * over ten times the text's memory. */
int fr_json_check_size(fr_collection *all, const char *text);
/* Reports a fault of the parser, which had started on `line`. Returns -1. */
int fr_json_refuse(fr_collection *all, size_t line, const json_error_t *fault);
/* The member that has one of the space-separated names, in any letter case; NULL if it is null. */
json_t *fr_json_member(json_t *object, const char *names);
/* A number, also one in quotes. */
bool fr_json_number(const json_t *item, double *value);
/* Collects a number or a list of them. `where` begins a message. */
int fr_json_collect(fr_collection *all, size_t line, const char *where, const double *point,
                    const json_t *values);

#endif
