/* CSV with named columns, whichever separator it has. */
#include <string.h>

#include "base/text/file.h"
#include "queue/log/columns.h"

/* sacct's steps follow their job here too, but other systems have ids such as 1234.server. */
static bool is_step(const fr_batch_log *log, const char *id, const char *previous)
{
    const char *dot = strchr(id, '.');
    if (!dot)
        return false;
    size_t size = (size_t)(dot - id);
    return fr_is_one_of(dot + 1, "batch extern interactive") ||
           (previous && strncmp(id, previous, size) == 0 && !previous[size]) ||
           (log->steps && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")]);
}

/* Spreadsheets leave out empty cells at a row's end, but a job's own figures must be there. */
static size_t least_cells(const fr_log_columns *columns)
{
    int64_t least = 0;
    for (fr_log_role role = 0; role <= FR_COLUMN_CORES; role++)
        if (columns->of[role].at != FR_NONE &&
            (role == FR_COLUMN_SUBMIT || role == FR_COLUMN_RUN || role == FR_COLUMN_NODES))
            least = fr_max(least, (int64_t)columns->of[role].at + 1);
    return (size_t)least;
}

/* A row of units, or of placeholders, says nothing of a job. */
static bool is_blank(const fr_log_record *record)
{
    return record->submit < 0 && record->run < 0 && record->size < 0 &&
           !strpbrk(record->id, "0123456789");
}

int fr_log_read_csv(fr_log_reader *in, char *text)
{
    fr_log_columns columns = {0};
    FR_SCOPED(fr_sheet_row) row = {0};
    FR_AUTO char *previous = NULL;
    int status = fr_columns_find(in, text, FR_SHEET_SEPARATORS, true, &columns);
    status = status ? status : fr_columns_find_marks(in, &columns);
    size_t least = least_cells(&columns), most = columns.headings.cells.count;
    while (!status && fr_sheet_next(&columns.body, &row)) {
        fr_log_record record;
        fr_error why;
        if (fr_columns_are_repeated(&columns, &row) || (row.is_comment && row.cells.count < most))
            continue;
        if (is_step(in->log, fr_sheet_cell(&row, columns.of[FR_COLUMN_ID].at), previous)) {
            in->log->steps++;
        } else if (row.cells.count < least || row.used > most) {
            fr_log_add_unreadable(in, row.line, "it has %zu cells for %zu columns; %s",
                                  row.cells.count, most,
                                  row.has_open_quote ? "close its quote"
                                  : row.used > most  ? "put quotes around a cell with a separator"
                                                     : "complete it");
        } else if (!fr_columns_read(&columns, row.cells.at, row.cells.count, &record, &why)) {
            fr_log_add_unreadable(in, row.line, "%s", why.text);
        } else if (!is_blank(&record)) {
            status = fr_log_add(in, row.line, &record);
            free(previous);
            previous = fr_copy_text(record.id);
        }
    }
    fr_sheet_row_free(&columns.headings);
    return status;
}
