#include "fit/read/read.h"

#include <ctype.h>
#include <string.h>

#include "explain/scaling/runs.h"
#include "fit/read/formats.h"

/* A benchmark's output may have JSON before it. The last takes whatever remains. */
static const fr_input_format *const formats[] = {&fr_input_imb,         &fr_input_osu,
                                                 &fr_input_extrap_json, &fr_input_json_lines,
                                                 &fr_input_extrap_text, &fr_input_csv};

static int read_file(fr_collection *all, const char *path, fr_columns columns, bool *is_table,
                     fr_error *err)
{
    fr_input input = {all, fr_text_file_load(path, err), columns};
    if (!input.text)
        return -1;
    size_t format = 0, before = fr_collected(all);
    while (format + 1 < FR_COUNT(formats) && !formats[format]->recognises(input.text))
        format++;
    *is_table |= formats[format] == &fr_input_csv;
    int result = input.text[strspn(input.text, " \t\n")] ? formats[format]->read(&input) : 0;
    free(input.text);
    if (result == 0 && fr_collected(all) == before)
        return fr_collect_fail(all, 0, "it has no measurements; check that it is whole");
    return result;
}

/* Without letter case, blanks and full stops. */
static char *outline(const fr_measured *series)
{
    char *text = fr_format("%s\n%s", series->region, series->metric), *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' && *from != '.')
            *to++ = (char)tolower((unsigned char)*from);
    *to = '\0';
    return text;
}

/* Names are kept as they are, but a slip of the hand must not split a series unnoticed. */
static void note_namesakes(fr_collection *all, const fr_measurements *table)
{
    fr_index outlines = {0};
    FR_VEC(const fr_measured *) firsts = {0};
    for (size_t i = 0; i < table->series.count; i++) {
        const fr_measured *series = &table->series.at[i];
        char *text = outline(series);
        uint32_t number = fr_index_add_text(&outlines, text);
        free(text);
        if (number >= firsts.count) {
            FR_PUSH(firsts, series);
            continue;
        }
        fr_collect_from(all, series->origin);
        fr_collect_note(all, 0, "`%.80s` of `%.80s` is spelt almost as at %s, and is fitted apart.",
                        series->metric, series->region, firsts.at[number]->origin);
    }
    free((void *)firsts.at);
    fr_index_free(&outlines);
}

int fr_measurements_read(fr_measurements *table, char *const *paths, size_t count,
                         fr_columns columns, fr_error *err)
{
    fr_collection *all = fr_collection_new(table, err);
    fr_run_set *runs = fr_run_set_new(all, err);
    bool has_table = false;
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (fr_holds_runs(paths[i]))
            result = fr_run_set_add(runs, paths[i]);
        else if (fr_collect_begin(all, paths[i]))
            result = read_file(all, paths[i], columns, &has_table, err);
    }
    if (result == 0)
        note_namesakes(all, table);
    if (result == 0)
        result = fr_run_set_collect(runs);
    if (result == 0 && !has_table && columns.value_count + columns.parameter_count)
        result =
            fr_fail(err, FR_VALUE_OPTION " and " FR_PARAMETER_OPTION " name the columns of a "
                                         "CSV or TSV file, and no input is one; leave them out");
    if (result == 0)
        result = fr_collection_finish(all);
    fr_run_set_free(runs);
    fr_collection_free(all);
    return result;
}
