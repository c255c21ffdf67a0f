/* The output of the Intel MPI Benchmarks. Of each table, the mean time is read. */
#include <string.h>

#include "fit/read/benchmark_rows.h"

typedef struct {
    fr_collection *all;
    size_t line;
    const char *benchmark, *mode;
    double processes, groups;
    fr_benchmark_table table;
} reading;

/* Returns its unit, or NULL if there is none. */
static const char *find_time_column(fr_benchmark_table *table, char *headings)
{
    static const char *const by_preference[] = {"t_avg[", "t[", "t_pure[", "t_max["};
    const char *unit = NULL;
    size_t best = FR_COUNT(by_preference);
    for (char *word; (word = fr_next_word(&headings)); table->column_count++)
        for (size_t i = 0; i < best; i++)
            if (strncasecmp(word, by_preference[i], strlen(by_preference[i])) == 0) {
                *strchrnul(word, ']') = '\0';
                unit = word + strlen(by_preference[i]);
                table->value_column = table->column_count;
                best = i;
            }
    return unit && strcasecmp(unit, "usec") == 0 ? "us" : unit;
}

static int open_table(reading *in, char *headings)
{
    static const fr_candidate parameters[] = {{"bytes", NULL, FR_PARAMETER_FOUND},
                                              {"p", NULL, FR_PARAMETER_IMPLIED}};
    in->table = (fr_benchmark_table){.has_size = fr_after_word(headings, "#bytes") != NULL,
                                     .processes = in->processes};
    const char *unit = find_time_column(&in->table, headings);
    if (!in->benchmark || !(in->processes >= 1))
        return fr_collect_fail(in->all, in->line,
                               "this table lacks `# Benchmarking NAME` or `# #processes = N` "
                               "above it; give IMB's whole output");
    if (!unit) {
        fr_collect_note(in->all, in->line, "%.80s has no column of times, and is left out.",
                        in->benchmark);
        return 0;
    }
    FR_AUTO char *region = fr_copy_text(in->benchmark);
    if (in->groups > 1)
        fr_append(&region, ", ", "%g groups", in->groups);
    if (in->mode)
        fr_append(&region, ", ", "%s", in->mode);
    in->table.is_open = true;
    return -(fr_collect_parameters(in->all, in->line, parameters, FR_COUNT(parameters)) ||
             fr_collect_series(in->all, in->line, region, "time", unit));
}

static int read_comment(reading *in, char *line)
{
    if (fr_after_word(line, "#bytes") || fr_after_word(line, "#repetitions"))
        return open_table(in, line);
    const char *text = line + 1 + strspn(line + 1, " \t"), *rest;
    if ((rest = fr_after_word(text, "Benchmarking")))
        *in = (reading){.all = in->all, .benchmark = rest};
    else if ((rest = fr_after_word(text, "#processes")))
        in->processes = strtod(rest + strspn(rest, "= \t"), NULL);
    else if ((rest = fr_after_word(text, "MODE:")))
        in->mode = rest;
    else if (*text == '(' && (rest = strstr(text, " groups of "))) {
        in->groups = strtod(text + 1, NULL);
        in->processes = strtod(rest + strlen(" groups of "), NULL);
    } else if (fr_after_word(text, "All processes entering"))
        in->table.is_open = false;
    return 0;
}

static int read_output(const fr_input *input)
{
    reading in = {.all = input->all};
    fr_lines lines = {.rest = input->text};
    for (char *line; (line = fr_next_line(&lines));) {
        in.line = lines.number;
        if (*line != '#' && in.table.is_open &&
            (strstr(line, "time-out") || strstr(line, "out-of-mem") ||
             strstr(line, "int-overflow")))
            fr_collect_note(in.all, in.line, "IMB gave up on this size, which is left out.");
        else if (*line == '#' ? read_comment(&in, line)
                              : fr_benchmark_row(in.all, &in.table, in.line, line))
            return -1;
    }
    return 0;
}

static bool recognises(const char *text)
{
    return fr_has_line_with(text, " \t#", "Benchmarking") &&
           (fr_has_line_with(text, " \t", "#bytes") ||
            fr_has_line_with(text, " \t", "#repetitions"));
}

const fr_input_format fr_input_imb = {recognises, read_output};
