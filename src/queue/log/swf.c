/* The Standard Workload Format: 18 numbers for each job, with -1 for what is unknown. */
#include <math.h>
#include <string.h>

#include "base/text/file.h"
#include "base/text/number.h"
#include "queue/log/columns.h"

enum { ID, SUBMIT, WAIT, RUN, SIZE, ASKED_SIZE = 7, REQUEST, USER = 11, PROGRAM = 13, FIELDS = 18 };
enum { SAMPLE_LINES = 10 };

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* Ends each field with a zero. A comment may follow them. */
static size_t split(char *line, char *fields[FIELDS])
{
    size_t count = 0;
    for (char *at = line;; count++) {
        while (is_blank(*at))
            at++;
        if (!*at || *at == ';' || *at == '#')
            return count;
        if (count < FIELDS)
            fields[count] = at;
        while (*at && !is_blank(*at))
            at++;
        if (*at)
            *at++ = '\0';
    }
}

static bool read_field(const char *text, double *value)
{
    return fr_read_short_integer(text, value) || (fr_read_number(text, value) && isfinite(*value));
}

/* The number of fields that most of the first records have, or 0 if this is another format. */
static size_t usual_fields(const char *text)
{
    size_t votes[FIELDS + 1] = {0}, usual = 0, others = 0;
    for (fr_sheet_reader place = {.at = text};
         *place.at && votes[usual] < SAMPLE_LINES && others < FR_MAX_TITLE_LINES;
         fr_sheet_skip_line(&place)) {
        FR_AUTO char *line =
            fr_format("%.*s", (int)fr_min((int64_t)strcspn(place.at, "\n"), 999), place.at);
        char *fields[FIELDS];
        size_t count = (size_t)fr_min((int64_t)split(line, fields), FIELDS), numbers = 0;
        for (double value; numbers < count && read_field(fields[numbers], &value);)
            numbers++;
        if (numbers > REQUEST && ++votes[count] >= votes[usual])
            usual = votes[count] > votes[usual] || count > usual ? count : usual;
        others += count && numbers <= REQUEST;
    }
    return usual;
}

static int read_record(fr_log_reader *in, size_t line, char **fields, size_t count)
{
    static const int used[] = {SUBMIT, WAIT, RUN, SIZE, ASKED_SIZE, REQUEST};
    double values[REQUEST + 1];
    for (size_t i = 0; i < FR_COUNT(used); i++)
        if (!read_field(fields[used[i]], &values[used[i]])) {
            fr_log_add_unreadable(in, line, "field %d is `%.40s`; write a number, or -1 for none",
                                  used[i] + 1, fields[used[i]]);
            return 0;
        }
    fr_log_record record = {.submit = values[SUBMIT],
                            .wait = values[WAIT],
                            .run = values[RUN],
                            .request = values[REQUEST],
                            .size = values[SIZE] >= 1 ? values[SIZE] : values[ASKED_SIZE],
                            .id = fields[ID],
                            .user = count > USER && *fields[USER] != '-' ? fields[USER] : "",
                            .application =
                                count > PROGRAM && *fields[PROGRAM] != '-' ? fields[PROGRAM] : "",
                            .never_started = values[SIZE] < 1};
    return fr_log_add(in, line, &record);
}

/* Numbers between tabs may as well be a table with columns of its own. */
static bool is_named_table(fr_log_reader *in, const char *text)
{
    fr_log_columns columns = {0};
    bool is_named = fr_columns_find(in, text, "\t", true, &columns) == 0 &&
                    columns.headings.cells.at[0][0] != ';';
    fr_sheet_row_free(&columns.headings);
    return is_named;
}

int fr_log_read_swf(fr_log_reader *in, char *text)
{
    size_t usual = usual_fields(text);
    if (usual <= REQUEST || is_named_table(in, text))
        return 1;
    if (in->options.columns)
        return fr_fail(in->err,
                       "%s is in the Standard Workload Format, whose columns are fixed; "
                       "leave out --columns",
                       in->path);
    in->log->counts_cores = true;
    int status = 0;
    for (size_t number = 1; text && !status; number++) {
        char *line = strsep(&text, "\n"), *fields[FIELDS];
        const char *stated = *line == ';' ? fr_after_word(fr_trim(line + 1), "MaxProcs:") : NULL;
        if (stated)
            in->log->stated_cores = strtoull(stated, NULL, 10);
        size_t count = split(line, fields);
        if (count >= usual)
            status = read_record(in, number, fields, count);
        else if (count)
            fr_log_add_unreadable(
                in, number, "it has %zu of %zu fields; write -1 for a missing one", count, usual);
    }
    return status;
}
