/* A format of text files: one file, and one row in read.c. */
#ifndef FR_FIT_READ_FORMATS_H
#define FR_FIT_READ_FORMATS_H
#include "base/text/file.h"
#include "fit/read/read.h"

/* For a format that does not say what was measured. */
#define FR_UNNAMED_METRIC "value"

typedef struct {
    fr_collection *all;
    char *text; /* a reader may overwrite it */
    fr_columns columns;
    const char *path;
    fr_error *err;
} fr_input;

typedef struct {
    bool (*recognises)(const char *text); /* NULL for the last */
    int (*read)(const fr_input *input);
} fr_input_format;

extern const fr_input_format fr_input_extrap_json, fr_input_json_lines, fr_input_extrap_text,
    fr_input_imb, fr_input_osu, fr_input_csv;

#endif
