/* Reads the cells of named columns into a record. */
#include <math.h>
#include <string.h>

#include "base/text/file.h"
#include "base/text/quantity.h"
#include "queue/log/columns.h"

/* Beside the usual words for a missing value: those of Slurm and pandas. */
#define NOTHING "unknown invalid nan nat"
#define NO_LIMIT "unlimited partition_limit infinite inf"
/* The days from 1987 to 2064, as a spreadsheet counts them. */
#define FIRST_DAY 32000
#define LAST_DAY 60000

/* A spreadsheet shows 1535348017 as 1.54E+09, and saves it so. */
static bool has_lost_digits(const char *cell)
{
    const char *exponent = strpbrk(cell, "eE");
    return exponent && strtol(exponent + 1, NULL, 10) > exponent - cell - 2;
}

/* A spreadsheet counts days since 1900, with the time of day as a long fraction. */
static bool is_day_number(const char *cell, double value)
{
    const char *mark = strpbrk(cell, ".,");
    return value > FIRST_DAY && value < LAST_DAY && mark && strlen(mark) > 4 &&
           value != floor(value);
}

static bool read_finite(const char *cell, const fr_log_column *column, double *value)
{
    return fr_read_cell_number(cell, column->mark, value) && isfinite(*value);
}

/* Each returns NULL, or what the cell should have been. */

static const char *read_instant(const char *cell, const fr_log_column *column, double *value)
{
    if (!read_finite(cell, column, value) || has_lost_digits(cell))
        return "write a date as 2025-03-01T10:00:00, or as seconds with all their digits";
    if (column->unit_s == 1 && is_day_number(cell, *value))
        return "that looks like a spreadsheet's count of days; write 2025-03-01T10:00:00";
    *value = *value < 0 ? -1 : *value * column->unit_s;
    return NULL;
}

static const char *read_length(const char *cell, const fr_log_column *column, double *value)
{
    if (fr_read_clock_time(cell, column->is_slurm, value))
        return NULL;
    if (cell[strlen(cell) - 1] > '9' && fr_parse_time_with_unit(cell, value)) {
        *value = round(*value / 1e6) / 1e3;
        return NULL;
    }
    if (read_finite(cell, column, value)) {
        /* Hours with a few decimals stand for whole seconds. */
        *value = column->unit_s > 1 ? round(*value * column->unit_s) : *value * column->unit_s;
        return NULL;
    }
    return "write a time as [DAYS-]HH:MM:SS, or as seconds without a mark between thousands";
}

/* sacct's lists of resources, such as cpu=8,mem=24G,node=2, have both kinds of size. */
static const char *read_size(const char *cell, const char *resource, char mark, double *value)
{
    if (!strchr(cell, '=') || (!strcasestr(cell, "cpu=") && !strcasestr(cell, "node=")))
        return fr_read_cell_count(cell, mark, value) ? NULL : "write a whole number";
    for (const char *at = cell; *at; at += *at == ',') {
        size_t size = strcspn(at, ","), name = strlen(resource);
        char count[32] = "";
        if (strncasecmp(at, resource, name) == 0 && size - name < sizeof count)
            return fr_read_cell_count(memcpy(count, at + name, size - name), '.', value)
                       ? NULL
                       : "write whole numbers, as in cpu=8,node=2";
        at += size;
    }
    return NULL;
}

static const char *read_flag(const char *cell, double *value)
{
    *value = fr_is_one_of(cell, "1 1.0 yes y true t x");
    return *value > 0 || fr_is_one_of(cell, "0 0.0 no n false f") ? NULL : "write yes or no";
}

/* Sets values[role]. Those of the roles before it are set already. */
static const char *read_cell(fr_log_columns *columns, fr_log_role role, const char *cell,
                             double *values)
{
    double *value = &values[role];
    *value = -1;
    bool is_word = *cell < '0' || *cell > '9';
    bool is_name = role >= FR_COLUMN_ID && role <= FR_COLUMN_APPLICATION;
    if (!*cell || is_name ||
        (is_word && (fr_cell_is_missing(cell) || fr_is_one_of(cell, NOTHING))) ||
        (is_word && role == FR_COLUMN_REQUEST && fr_is_one_of(cell, NO_LIMIT)))
        return NULL;
    if (role <= FR_COLUMN_END)
        return fr_read_date(&columns->calendar, cell, role ? fmax(values[0], value[-1]) : 0, value)
                   ? NULL
                   : read_instant(cell, &columns->of[role], value);
    if (role <= FR_COLUMN_REQUEST)
        return read_length(cell, &columns->of[role], value);
    if (role <= FR_COLUMN_ASKED_CORES)
        return read_size(cell, role < FR_COLUMN_CORES ? "node=" : "cpu=", columns->of[role].mark,
                         value);
    return read_flag(cell, value);
}

bool fr_columns_read(fr_log_columns *columns, char *const *cells, size_t count,
                     fr_log_record *record, fr_error *why)
{
    double values[FR_COLUMN_ROLES];
    const char *texts[FR_COLUMN_ROLES];
    bool has_nodes = columns->of[FR_COLUMN_NODES].at != FR_NONE ||
                     columns->of[FR_COLUMN_ASKED_NODES].at != FR_NONE;
    for (fr_log_role role = 0; role < FR_COLUMN_ROLES; role++) {
        uint32_t at = columns->of[role].at;
        bool is_unused = has_nodes && (role == FR_COLUMN_CORES || role == FR_COLUMN_ASKED_CORES);
        texts[role] = at < count && !is_unused ? cells[at] : "";
        const char *remedy = read_cell(columns, role, texts[role], values);
        if (remedy) {
            fr_fail(why, "%.40s is `%.40s`; %s", columns->headings.cells.at[at], texts[role],
                    remedy);
            return false;
        }
    }
    double submit = values[FR_COLUMN_SUBMIT], start = values[FR_COLUMN_START],
           end = values[FR_COLUMN_END], wait = values[FR_COLUMN_WAIT], run = values[FR_COLUMN_RUN];
    if (start < 0 && wait >= 0)
        start = submit + wait;
    /* A database has 0 for the start of a job that never had one. */
    if (start == 0 && submit > 0)
        start = -1;
    const double *sizes = &values[has_nodes ? FR_COLUMN_NODES : FR_COLUMN_CORES];
    *record = (fr_log_record){
        .submit = submit,
        .wait = wait < 0 && start >= 0 ? start - submit : wait,
        .run = run < 0 && start >= 0 && end >= 0 ? end - start : run,
        .request = values[FR_COLUMN_REQUEST],
        .size = sizes[0] >= 1 ? sizes[0] : sizes[1],
        .id = texts[FR_COLUMN_ID],
        .user = texts[FR_COLUMN_USER],
        .application = texts[FR_COLUMN_APPLICATION],
        .never_started = start < 0 && columns->of[FR_COLUMN_START].at != FR_NONE,
        .is_unfinished = end < 0 && strcasecmp(texts[FR_COLUMN_END], "unknown") == 0,
        .is_marked = values[FR_COLUMN_INSENSITIVE] == 1 || values[FR_COLUMN_SENSITIVE] == 0};
    return true;
}
