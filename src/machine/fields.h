/* Reads the members of a JSON object that a person may have edited. Names count in any letter case,
 * and one that nobody asks for is an error. After the first failure every call does nothing. */
#ifndef FR_MACHINE_FIELDS_H
#define FR_MACHINE_FIELDS_H

#include <jansson.h>

#include "base/memory.h"
#include "machine/curve.h"

typedef struct {
    const char *file;
    fr_error *err;
    bool failed;
} fr_document;

typedef struct {
    fr_document *document;
    json_t *object; /* NULL if it is absent, and then so are its members */
    char path[128];
    const char *asked[32];
    size_t asked_count;
} fr_field_reader;

/* Skips lines that begin with # or //. Returns NULL after a failure. The caller releases it. */
json_t *fr_document_parse(fr_document *document, const char *text);

fr_field_reader fr_fields_of(fr_document *document, json_t *object);
fr_field_reader fr_fields_in(fr_field_reader *outer, const char *name);
/* An item of the list that fr_field_list has returned for that name. */
fr_field_reader fr_fields_at(fr_field_reader *outer, const char *name, json_t *list, size_t item);
/* Fails for a member that was not asked for, other than "comment". */
void fr_fields_close(fr_field_reader *in);
void fr_field_fail(fr_field_reader *in, const char *name, const char *format, ...) FR_PRINTF(3, 4);

/* Each gives NULL, or `absent`, for a member that is missing, null or wrong. */
json_t *fr_field(fr_field_reader *in, const char *name);
json_t *fr_field_list(fr_field_reader *in, const char *name);
const char *fr_field_text(fr_field_reader *in, const char *name, const char *absent);
double fr_field_number(fr_field_reader *in, const char *name, double least, double most,
                       double absent);
uint32_t fr_field_count(fr_field_reader *in, const char *name, uint32_t most, uint32_t absent);
/* NaN if it is absent. */
double fr_field_quantity(fr_field_reader *in, const char *name,
                         bool (*parse)(const char *, double *), const char *example);
/* The caller frees it. */
fr_curve *fr_field_curve(fr_field_reader *in, const char *name, const char *variable);

#endif
