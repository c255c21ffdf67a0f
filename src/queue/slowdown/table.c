/* A table of slowdowns: a row for each application and size, or a column for each size. */
#include <string.h>

#include "base/text/file.h"
#include "queue/cluster.h"
#include "queue/slowdown/sources.h"

typedef struct {
    fr_slowdowns *all;
    const char *path;
    fr_error *err;
    fr_sheet_row headings, row;
    fr_number_column *numbers;
    uint32_t application, nodes, slowdown; /* columns; without the last, sizes are headings */
    bool is_in_percent; /* a heading says so */
} reader;

static bool read_size(const char *cell, char mark, uint32_t *nodes)
{
    double value;
    if (!fr_read_cell_count(cell, mark, &value) || value < 1 || value > FR_MAX_CLUSTER_NODES)
        return false;
    *nodes = (uint32_t)value;
    return true;
}

static bool knows_headings(void *context)
{
    reader *in = context;
    in->application = in->nodes = in->slowdown = FR_NONE;
    in->is_in_percent = false;
    size_t sizes = 0, others = 0;
    for (uint32_t i = 0, nodes; i < in->headings.used; i++) {
        const char *cell = in->headings.cells.at[i];
        fr_heading_key heading = fr_heading_key_of(cell);
        bool is_percent =
            strchr(cell, '%') || strstr(heading.text, "percent") || strstr(heading.text, "pct");
        if (fr_is_one_of(heading.text,
                         "application app program name jobname executable applicationpercent") &&
            in->application == FR_NONE) {
            in->application = i;
            in->is_in_percent |= is_percent;
        } else if (fr_is_one_of(heading.text, "nodes nnodes size") && in->nodes == FR_NONE) {
            in->nodes = i;
        } else if (fr_is_one_of(heading.text,
                                "slowdown slowdownpercent slowdowninpercent slowdownpct") &&
                   in->slowdown == FR_NONE) {
            in->slowdown = i;
            in->is_in_percent = is_percent;
        } else if (read_size(cell, '.', &nodes)) {
            sizes++;
        } else {
            others += *cell != '\0';
        }
    }
    if (in->slowdown != FR_NONE)
        return in->application != FR_NONE || in->nodes != FR_NONE;
    return in->application != FR_NONE && in->nodes == FR_NONE && sizes && !others;
}

static int add(reader *in, uint32_t nodes, size_t column)
{
    const char *cell = fr_sheet_cell(&in->row, column);
    if (fr_cell_is_missing(cell))
        return 0;
    FR_AUTO char *origin = fr_format("%s:%zu", in->path, in->row.line),
                 *digits = fr_copy_text(cell);
    char *sign = strchr(digits, '%');
    const char *name = in->application == FR_NONE ? "*" : fr_sheet_cell(&in->row, in->application);
    bool has_sign = sign && !sign[1];
    if (has_sign)
        *sign = '\0';
    double percent;
    int status;
    if (!*name)
        status = fr_fail(
            in->err, "%s: the application is missing; name it, or write * for all others", origin);
    /* A bare 0.05 could mean either of two things. */
    else if (!(has_sign || in->is_in_percent) ||
             !fr_read_cell_number(fr_trim(digits), in->numbers[column].mark, &percent))
        status = fr_fail(in->err,
                         "%s: the slowdown is `%.40s`; write a percentage such as 5.5%%, "
                         "or put a %% sign into the heading",
                         origin, cell);
    else
        status = fr_slowdowns_add(
            in->all, (fr_slowdown_row){(char *)name, nodes, percent / 100, origin}, in->err);
    return status;
}

static int read_row(reader *in)
{
    if (in->row.used > in->headings.cells.count ||
        (in->slowdown != FR_NONE && in->row.cells.count <= in->slowdown))
        return fr_fail(in->err,
                       "%s:%zu: it has %zu cells for %zu columns; mend it, or begin it with #",
                       in->path, in->row.line, in->row.cells.count, in->headings.cells.count);
    uint32_t nodes = 0;
    if (in->slowdown != FR_NONE) {
        const char *size = fr_sheet_cell(&in->row, in->nodes);
        if (*size && !fr_is_one_of(size, "* all any") &&
            !read_size(size, in->numbers[in->nodes].mark, &nodes))
            return fr_fail(in->err,
                           "%s:%zu: the size is `%.40s`; write a count of nodes, or * for all",
                           in->path, in->row.line, size);
        return add(in, nodes, in->slowdown);
    }
    for (size_t i = 0; i < in->headings.used; i++)
        if (read_size(in->headings.cells.at[i], '.', &nodes) && add(in, nodes, i) != 0)
            return -1;
    return 0;
}

static int find_marks(reader *in, fr_sheet_reader body)
{
    in->numbers = FR_NEW(fr_number_column, in->headings.used);
    for (size_t i = 0; i < in->headings.used; i++)
        if (in->slowdown == FR_NONE ? i != in->application : i == in->slowdown || i == in->nodes)
            in->numbers[i] =
                (fr_number_column){in->headings.cells.at[i], .is_count = i == in->nodes};
    FR_AUTO fr_assumptions made = {0};
    int status =
        fr_sheet_find_marks(body, in->numbers, in->headings.used, in->path, &made, in->err);
    FR_EACH (each, made)
        FR_PUSH(in->all->assumptions, fr_format("%s:%zu: %s", in->path, each->line, each->text));
    return status;
}

static bool is_data(const reader *in)
{
    size_t same = 0;
    while (same < in->headings.used &&
           strcmp(fr_sheet_cell(&in->row, same), in->headings.cells.at[same]) == 0)
        same++;
    return !in->row.is_comment && same < in->headings.used;
}

int fr_slowdowns_parse_table(fr_slowdowns *all, const char *text, const char *path, fr_error *err)
{
    reader in = {.all = all, .path = path, .err = err};
    fr_sheet_reader sheet = {.at = text, .line = 1};
    size_t before = all->rows.count;
    int status = 0;
    if (fr_sheet_find_headings(&sheet, FR_SHEET_SEPARATORS, &in.headings, knows_headings, &in))
        status = find_marks(&in, sheet);
    else
        status = fr_fail(
            err,
            "%s has no headings of a table of slowdowns; begin it with "
            "`application,nodes,slowdown`, or with `application` and a column for each size",
            path);
    while (!status && fr_sheet_next(&sheet, &in.row))
        status = is_data(&in) ? read_row(&in) : 0;
    if (!status && all->rows.count == before)
        status = fr_fail(err, "%s has no slowdowns; add a row such as `lmp,1024,5%%`", path);
    free(in.numbers);
    fr_sheet_row_free(&in.headings);
    fr_sheet_row_free(&in.row);
    return status;
}
