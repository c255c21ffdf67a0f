/* The named columns of sacct's output and of CSV: which holds what, and a row as a record. */
#ifndef FR_QUEUE_LOG_COLUMNS_H
#define FR_QUEUE_LOG_COLUMNS_H

#include "queue/log/reader.h"
#include "queue/log/times.h"

typedef enum {
    FR_COLUMN_SUBMIT,
    FR_COLUMN_START,
    FR_COLUMN_END,
    FR_COLUMN_WAIT,
    FR_COLUMN_RUN,
    FR_COLUMN_REQUEST,
    FR_COLUMN_NODES,
    FR_COLUMN_ASKED_NODES,
    FR_COLUMN_CORES,
    FR_COLUMN_ASKED_CORES,
    FR_COLUMN_ID,
    FR_COLUMN_USER,
    FR_COLUMN_APPLICATION,
    FR_COLUMN_INSENSITIVE,
    FR_COLUMN_SENSITIVE,
    FR_COLUMN_ROLES
} fr_log_role;

typedef struct {
    uint32_t at; /* FR_NONE if there is none */
    double unit_s; /* of a bare number */
    bool is_slurm; /* it has one of sacct's headings */
    char mark; /* before the decimals */
} fr_log_column;

typedef struct {
    fr_sheet_row headings;
    fr_log_column of[FR_COLUMN_ROLES];
    fr_sheet_reader body; /* what follows the headings */
    fr_calendar calendar;
} fr_log_columns;

/* Finds the row of headings, or takes those of --columns, with one of the separators. Returns as
 * a format's reader does; after 1, in->err is empty or says what the likeliest row lacks. Free the
 * headings either way. */
int fr_columns_find(fr_log_reader *in, const char *text, const char *separators, bool heeds_quotes,
                    fr_log_columns *columns);
/* Sets each column's decimal mark, and whether the log counts cores. */
int fr_columns_find_marks(fr_log_reader *in, fr_log_columns *columns);
/* After the last fr_columns_find has returned 1: fails, and says why the text is in no format. */
int fr_columns_explain(fr_log_reader *in, const char *text);

/* Whether the row repeats the headings, as it does in joined files. */
bool fr_columns_are_repeated(const fr_log_columns *columns, const fr_sheet_row *row);
/* Returns false after filling `why`. The record points into the cells. */
bool fr_columns_read(fr_log_columns *columns, char *const *cells, size_t count,
                     fr_log_record *record, fr_error *why);

#endif
