#include "measurements/read.h"

#include "measurements/formats.h"
#include "measurements/runs.h"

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
    int result = formats[format]->read(&input);
    free(input.text);
    if (result == 0 && fr_collected(all) == before)
        return fr_collect_fail(all, 0, "it has no measurements; check that it is whole");
    return result;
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
