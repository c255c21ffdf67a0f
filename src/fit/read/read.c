#include "fit/read/read.h"

#include <string.h>

#include "base/unread_formats.h"
#include "fit/read/formats.h"

enum { MOST_FILE_BYTES = 256000000 };

/* A benchmark's output may have JSON before it. The last takes whatever remains. */
static const fr_input_format *const formats[] = {&fr_input_imb,         &fr_input_osu,
                                                 &fr_input_extrap_json, &fr_input_json_lines,
                                                 &fr_input_extrap_text, &fr_input_csv};

static int read_file(fr_collection *all, const char *path, fr_columns columns, bool *is_table,
                     fr_error *err)
{
    if (fr_refuse_unread_format(path, err) != 0)
        return -1;
    fr_input input = {all, fr_text_file_load(path, MOST_FILE_BYTES, err), columns, path, err};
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

int fr_collect_files(fr_collection *all, char *const *paths, size_t count, fr_columns columns,
                     fr_error *err)
{
    bool has_table = false;
    for (size_t i = 0; i < count; i++)
        if (fr_collect_begin(all, paths[i]) && read_file(all, paths[i], columns, &has_table, err))
            return -1;
    fr_collect_note_namesakes(all);
    if (!has_table && columns.value_count + columns.parameter_count)
        return fr_fail(err, FR_VALUE_OPTION " and " FR_PARAMETER_OPTION " name the columns of a "
                                            "CSV or TSV file, and no input is one; leave them out");
    return 0;
}
