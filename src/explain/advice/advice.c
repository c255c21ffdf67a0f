#include "explain/advice/advice.h"

#include <fnmatch.h>

#include "base/sheet/rows.h"
#include "base/text/file.h"
#include "base/text/text.h"

enum { MOST_FILE_BYTES = 1000000 };
enum { PROGRAM, KIND, CHANGES, TEXT, UNLESS, COLUMNS };
/* Between the items of a cell. */
#define BETWEEN " ,;\t\n"

static const char *const headings[COLUMNS] = {"program", "kind", "changes", "text", "unless"};
static const char *const changes[] = {"job-script", "input", "build", "code"};
static const char kinds[] =
    "allocator barrier blas busy-host copies copy-overlap device-idle flush idle-cores idle-role "
    "imbalance imports independent-io late-receiver lock master memory-copies metadata output "
    "page-faults pipeline printing python-lock python-loop random-io reopen reread run-time-checks "
    "scalar serial serial-io serial-step serialised shared-core shared-read short-steps sleep "
    "small-io small-messages small-regions small-tasks sync task-order unoptimised";

typedef struct {
    fr_texts programs, kinds, exceptions;
    fr_change changes;
    char *text;
    bool is_built_in;
} entry;

struct fr_advice {
    FR_VEC(entry) entries; /* the built-in ones last */
};

const char *fr_change_name(fr_change change)
{
    return changes[change];
}

bool fr_advice_knows_kind(const char *kind)
{
    return fr_is_one_of(kind, kinds);
}

static fr_texts split(const char *text, const char *between)
{
    fr_texts items = {0};
    while (*(text += strspn(text, between))) {
        size_t length = strcspn(text, between);
        FR_PUSH(items, fr_format("%.*s", (int)length, text));
        text += length;
    }
    return items;
}

typedef struct {
    const char *path;
    bool is_built_in;
    fr_sheet_row row;
    size_t columns[COLUMNS], width;
} reading;

static bool is_named(const char *cell, const char *name)
{
    return strcmp(fr_heading_key_of(cell).text, fr_heading_key_of(name).text) == 0;
}

static bool take_headings(void *context)
{
    reading *in = context;
    in->width = in->row.used;
    for (size_t column = 0; column < COLUMNS; column++) {
        size_t *at = &in->columns[column];
        for (*at = 0; *at < in->width && !is_named(in->row.cells.at[*at], headings[column]);)
            ++*at;
        if (*at == in->width && column != UNLESS)
            return false;
    }
    return !in->row.is_comment;
}

static const char *cell_of(const reading *in, size_t column)
{
    return fr_sheet_cell(&in->row, in->columns[column]);
}

static int refuse(const reading *in, const char *cell, const char *why, fr_error *err)
{
    enum { SHOWN_BYTES = 60 };
    FR_AUTO char *path = fr_text_printable(in->path), *shown = fr_text_printable(cell);
    return fr_fail(err, "%s:%zu: \"%.*s\" %s", path, in->row.line,
                   (int)fr_text_prefix_size(shown, SHOWN_BYTES), shown, why);
}

static int check_cells(const reading *in, fr_error *err)
{
    const char *first = in->row.cells.at[0], *unless = cell_of(in, UNLESS);
    if (in->row.has_open_quote)
        return refuse(in, first,
                      "begins a row with a quote that is not closed; close it, and write a quote "
                      "within quotes twice",
                      err);
    /* The rest of a sentence may also have slipped into the column after it. */
    if (in->row.used > in->width || (*unless && strchr(unless, '\0')[-1] == '.'))
        return refuse(in, in->row.used > in->width ? in->row.cells.at[in->row.used - 1] : unless,
                      "belongs to no column; put a cell that holds the separator in double quotes",
                      err);
    for (size_t column = 0; column < UNLESS; column++)
        if (!cell_of(in, column)[strspn(cell_of(in, column), BETWEEN)])
            return refuse(
                in, headings[column],
                "is empty in this row; fill it in, or begin the row with # to leave it out", err);
    return 0;
}

/* A cell may be broken into lines. */
static char *sentences_of(const char *cell)
{
    FR_AUTO char *text = fr_copy_text(cell);
    for (char *at = text; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    return fr_text_printable(text);
}

static int add_entry(fr_advice *advice, const reading *in, fr_error *err)
{
    if (check_cells(in, err) != 0)
        return -1;
    size_t change = 0;
    while (change < FR_COUNT(changes) && !is_named(cell_of(in, CHANGES), changes[change]))
        change++;
    if (change == FR_COUNT(changes))
        return refuse(in, cell_of(in, CHANGES),
                      "is nothing that advice changes; write job-script, input, build or code",
                      err);
    FR_PUSH(advice->entries,
            (entry){split(cell_of(in, PROGRAM), BETWEEN), split(cell_of(in, KIND), BETWEEN),
                    split(cell_of(in, UNLESS), BETWEEN), (fr_change)change,
                    sentences_of(cell_of(in, TEXT)), in->is_built_in});
    FR_EACH (kind, FR_LAST(advice->entries).kinds) {
        if (fr_advice_knows_kind(*kind))
            continue;
        FR_AUTO char *why = fr_format("is no kind of finding; write one or more of: %s", kinds);
        return refuse(in, *kind, why, err);
    }
    return 0;
}

static int add_table(fr_advice *advice, const char *text, const char *path, fr_error *err)
{
    reading in = {.path = path, .is_built_in = text == fr_built_in_advice};
    fr_sheet_reader sheet = {.at = text, .line = 1};
    int status = 0;
    if (!fr_sheet_find_headings(&sheet, FR_SHEET_SEPARATORS, &in.row, take_headings, &in)) {
        FR_AUTO char *shown = fr_text_printable(path);
        status = fr_fail(err,
                         "%s:1: this file of advice has no row of headings; begin it with "
                         "program,kind,changes,unless,text",
                         shown);
    }
    /* Files that were joined repeat their headings. */
    while (status == 0 && fr_sheet_next(&sheet, &in.row))
        if (!in.row.is_comment && !is_named(cell_of(&in, KIND), headings[KIND]))
            status = add_entry(advice, &in, err);
    fr_sheet_row_free(&in.row);
    return status;
}

static int add_file(fr_advice *advice, const char *path, fr_error *err)
{
    FR_AUTO char *text = fr_text_file_load(path, MOST_FILE_BYTES, err);
    return text ? add_table(advice, text, path, err) : -1;
}

/* This program lies in the prefix's bin or lib/forerun. NULL if there is no such file. */
static char *find_installed_file(void)
{
    FR_AUTO char *folder = realpath("/proc/self/exe", NULL);
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    char *path = fr_format("%s/%setc/forerun/advice.csv", folder,
                           fnmatch("*/lib/forerun", folder, 0) == 0 ? "../../" : "../"),
         *real = realpath(path, NULL);
    free(path);
    return real;
}

fr_advice *fr_advice_load(fr_error *err)
{
    const char *listed = getenv("FORERUN_ADVICE");
    FR_SCOPED(fr_texts) paths = split(listed ? listed : "", ":");
    fr_advice *advice = FR_NEW(fr_advice, 1);
    int status = 0;
    for (size_t i = 0; i < paths.count && status == 0; i++) {
        fr_error cause;
        if (add_file(advice, paths.at[i], &cause) != 0)
            status = fr_fail(err, "%s (FORERUN_ADVICE names this file)", cause.text);
    }
    FR_AUTO char *installed = find_installed_file();
    if (status == 0 && (!installed || add_file(advice, installed, err) == 0) &&
        add_table(advice, fr_built_in_advice, "the built-in advice.csv", err) == 0)
        return advice;
    fr_advice_free(advice);
    return NULL;
}

void fr_advice_free(fr_advice *advice)
{
    if (!advice)
        return;
    FR_EACH (each, advice->entries) {
        fr_texts_free(&each->programs);
        fr_texts_free(&each->kinds);
        fr_texts_free(&each->exceptions);
        free(each->text);
    }
    free(advice->entries.at);
    free(advice);
}

/* A pattern need not spell out a function's namespaces. */
static bool any_matches(const fr_texts *patterns, const fr_texts *names, int flags)
{
    FR_EACH (pattern, *patterns)
        FR_EACH (name, *names)
            for (const char *at = *name; at; at = strstr(at, "::"), at = at ? at + 2 : NULL)
                if (fnmatch(*pattern, at, flags) == 0)
                    return true;
    return false;
}

size_t fr_advice_find(const fr_advice *advice, const fr_advice_question *question,
                      fr_advice_row *rows, size_t most)
{
    FR_SCOPED(fr_texts) programs = split(question->libraries, " ");
    FR_SCOPED(fr_texts) kind = split(question->kind, " ");
    FR_SCOPED(fr_texts) words = split(question->command, " '\";");
    FR_SCOPED(fr_texts) functions = split(question->functions, "\n");
    FR_PUSH(programs, fr_copy_text(question->program));
    size_t count = 0;
    bool is_replaced = false;
    FR_EACH (each, advice->entries) {
        if (count == most || (each->is_built_in && is_replaced))
            break;
        if (!any_matches(&each->kinds, &kind, FNM_CASEFOLD) ||
            !any_matches(&each->programs, &programs, FNM_CASEFOLD))
            continue;
        /* What a site says to all programs is no reason to hide what is known of one. */
        is_replaced |= !each->is_built_in && strcmp(each->programs.at[0], "*") != 0;
        if (!any_matches(&each->exceptions, &words, 0) &&
            !any_matches(&each->exceptions, &functions, 0))
            rows[count++] = (fr_advice_row){each->changes, each->text};
    }
    return count;
}
