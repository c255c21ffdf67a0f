/* The output of `sacct -P` or `-p`. It quotes nothing, so a pipe or a newline in a name looks like
 * the end of a field or a record. They are told apart by which reading gives dates and numbers in
 * the columns that must have them. */
#include <string.h>

#include "base/text/file.h"
#include "queue/log/columns.h"

#define FREE_TEXT \
    "jobname name application comment admincomment systemcomment workdir submitline constraints " \
    "extra container wckey stdin stdout stderr licenses"

enum { MOST_READINGS = 256, MOST_LINES = 64 };

typedef struct {
    fr_log_columns columns;
    size_t width;
    fr_ids free_text; /* the columns that users fill */
    bool ends_in_pipe, has_slurm_ids;
    fr_sheet_row row;
    FR_VEC(char *) cells; /* one reading of the row */
    FR_VEC(char) joined;
    fr_ids shares; /* how many of the spare pipes each column of free text has */
    fr_log_record record;
    fr_error why;
} reader;

/* 7, 8_1, 8_[2-9%4] or 9+0, and perhaps a step after a dot. */
static bool is_job_id(const char *text, char end)
{
    size_t digits = strspn(text, "0123456789");
    return digits && (text[digits] == end || (text[digits] && strchr("_+.", text[digits])));
}

static bool try_reading(reader *in)
{
    FR_RESERVE(in->joined, in->row.text.count + 1);
    char *to = in->joined.at, **from = in->row.cells.at;
    for (size_t column = 0, next = 0; column < in->width; column++) {
        bool is_free = next < in->free_text.count && in->free_text.at[next] == column;
        uint32_t pipes = is_free ? in->shares.at[next++] : 0;
        in->cells.at[column] = pipes ? to : *from++;
        for (uint32_t i = 0; pipes && i <= pipes; i++) {
            to = stpcpy(to, *from++);
            *to++ = i < pipes ? '|' : '\0';
        }
    }
    const char *id = in->has_slurm_ids ? in->cells.at[in->columns.of[FR_COLUMN_ID].at] : "0";
    if (is_job_id(id, '\0'))
        return fr_columns_read(&in->columns, in->cells.at, in->width, &in->record, &in->why);
    fr_fail(&in->why, "`%.40s` is no job id; remove the line, or mend it", id);
    return false;
}

/* Moves on to the next way to share out the pipes, starting from all in the first column. */
static bool next_shares(fr_ids *shares)
{
    for (size_t i = 0; i + 1 < shares->count; i++)
        if (shares->at[i]) {
            uint32_t rest = shares->at[i] - 1;
            shares->at[i] = 0;
            shares->at[0] = rest;
            shares->at[i + 1]++;
            return true;
        }
    return false;
}

/* Whether the text from `begin` to `end` is one record, which is then in->record. */
static bool read_record(reader *in, const char *begin, const char *end)
{
    fr_sheet_row_split(&in->row, begin, (size_t)(end - begin), '|');
    size_t count = in->row.cells.count;
    /* What -p ends each line with, or an editor pads it with, belongs to no name. */
    if (count > in->width && in->row.used < count && (in->ends_in_pipe || !in->free_text.count))
        count = in->free_text.count ? count - 1
                                    : (size_t)fr_max((int64_t)in->row.used, (int64_t)in->width);
    if (count < in->width || (count > in->width && !in->free_text.count)) {
        fr_fail(&in->why, "it has %zu fields for %zu columns; remove the line, or mend it", count,
                in->width);
        return false;
    }
    for (size_t i = 0; i < in->shares.count; i++)
        in->shares.at[i] = i ? 0 : (uint32_t)(count - in->width);
    for (size_t tried = 0; !try_reading(in); tried++)
        if (tried == MOST_READINGS || !next_shares(&in->shares))
            return false;
    return true;
}

/* Joins the lines at `place` until they make a record, and then moves past them. */
static bool read_lines(reader *in, fr_sheet_reader *place)
{
    fr_sheet_reader last = *place;
    for (size_t n = 0; n < MOST_LINES && in->free_text.count; n++) {
        fr_sheet_skip_line(&last);
        const char *end = strchrnul(last.at, '\n');
        if (!*last.at || read_record(in, last.at, end))
            return false;
        if (read_record(in, place->at, end)) {
            *place = last;
            return true;
        }
    }
    return false;
}

static void survey(reader *in)
{
    const fr_sheet_row *headings = &in->columns.headings;
    in->width = headings->used;
    FR_EXTEND(in->cells, in->width);
    for (uint32_t i = 0; i < in->width; i++)
        if (fr_is_one_of(fr_heading_key_of(headings->cells.at[i]).text, FREE_TEXT))
            FR_PUSH(in->free_text, i);
    FR_EXTEND(in->shares, in->free_text.count);
    in->has_slurm_ids =
        fr_is_one_of(fr_sheet_cell(headings, in->columns.of[FR_COLUMN_ID].at), "JobID JobIDRaw");
    in->ends_in_pipe = headings->cells.count > in->width;
    if (in->columns.body.line == 1) {
        fr_sheet_reader first = in->columns.body;
        fr_sheet_next(&first, &in->row);
        in->ends_in_pipe = in->row.cells.count == in->width + 1 && in->row.used <= in->width;
    }
}

static int read_body(fr_log_reader *log, reader *in)
{
    bool ends_in_text =
        in->free_text.count && FR_LAST(in->free_text) + 1 == in->width && !in->ends_in_pipe;
    bool follows_record = false;
    int status = 0;
    for (fr_sheet_reader place = in->columns.body; *place.at && !status;
         fr_sheet_skip_line(&place)) {
        size_t line = place.line;
        if (!read_record(in, place.at, strchrnul(place.at, '\n'))) {
            if (fr_sheet_line_is_empty(place.at) || fr_columns_are_repeated(&in->columns, &in->row))
                continue;
            fr_error why = in->why;
            bool is_name = ends_in_text && follows_record && 2 * in->row.cells.count <= in->width &&
                           !is_job_id(place.at, '|');
            if (is_name || !read_lines(in, &place)) {
                if (!is_name)
                    fr_log_add_unreadable(log, line, "%s", why.text);
                log->log->name_lines += is_name;
                follows_record = is_name;
                continue;
            }
        }
        follows_record = true;
        if (in->has_slurm_ids && strchr(in->record.id, '.'))
            log->log->steps++;
        else
            status = fr_log_add(log, line, &in->record);
    }
    return status;
}

int fr_log_read_sacct(fr_log_reader *log, char *text)
{
    reader in = {0};
    int status = fr_columns_find(log, text, "|", false, &in.columns);
    /* With quotes it is CSV. */
    if (!status && *fr_sheet_cell(&in.columns.headings, in.columns.of[FR_COLUMN_SUBMIT].at) == '"')
        status = 1;
    status = status ? status : fr_columns_find_marks(log, &in.columns);
    if (!status) {
        survey(&in);
        log->drops_repeats = in.has_slurm_ids;
        status = read_body(log, &in);
    }
    fr_sheet_row_free(&in.columns.headings);
    fr_sheet_row_free(&in.row);
    FR_FREE(in.free_text.at, in.shares.at, in.cells.at, in.joined.at);
    return status;
}
