/* The output of the OSU micro-benchmarks. Of each table, one column is read. */
#include <string.h>

#include "fit/read/benchmark_rows.h"

typedef struct {
    fr_collection *all;
    size_t line;
    const char *title, *datatype, *first_datatype;
    bool awaits_headings;
    double pairs; /* of ranks, or 0 if the benchmark does not state them */
    fr_benchmark_table table;
} reading;

static const char *without_version(char *title)
{
    char *last = strrchr(title, ' ');
    if (last && last[1] == 'v' && last[2] >= '0' && last[2] <= '9')
        *last = '\0';
    return fr_trim(title);
}

/* A non-blocking collective's first column, Overall, includes the benchmark's own busy loop, so
 * Pure Comm. is read there. Each heading before that one has a unit in parentheses. */
static size_t choose_column(char **headings)
{
    char *pure = strcasestr(*headings, "Pure Comm");
    size_t column = 1;
    for (; pure && *headings < pure; ++*headings)
        column += **headings == '(';
    return column;
}

/* The headings after the size begin like "Avg Latency(us)", "Bandwidth (MB/s)" or "MB/s". */
static int open_table(reading *in, char *headings)
{
    static const fr_candidate parameters[] = {{"bytes", NULL, FR_PARAMETER_STATED},
                                              {"pairs", NULL, FR_PARAMETER_IMPLIED}};
    size_t column = choose_column(&headings);
    char *open = strchr(headings, '('), *unit = open ? open + 1 : headings;
    unit[strcspn(unit, ") \t")] = '\0';
    const char *metric = fr_is_one_of(unit, "us ns ms s") ? "time"
                         : strcasestr(unit, "B/s")        ? "bandwidth"
                                                          : FR_UNNAMED_METRIC;
    FR_AUTO char *region = in->datatype && strcmp(in->datatype, in->first_datatype) != 0
                               ? fr_format("%s, %s", in->title, in->datatype)
                               : fr_copy_text(in->title);
    int result = fr_collect_parameters(in->all, in->line, parameters, in->pairs > 0 ? 2 : 1) ||
                 fr_collect_series(in->all, in->line, region, metric, unit);
    if (result == 0 && !(in->pairs > 0) && fr_collect_continues(in->all))
        fr_collect_note(in->all, 0,
                        "another table of %.80s counts as a repetition, since OSU does not state "
                        "the number of ranks.",
                        region);
    in->awaits_headings = false;
    in->table = (fr_benchmark_table){
        .is_open = true, .has_size = true, .value_column = column, .processes = in->pairs};
    return -result;
}

static int read_comment(reading *in, char *text)
{
    const char *rest;
    if (fr_after_word(text, "OSU")) {
        in->title = without_version(text);
        in->datatype = NULL;
        in->pairs = 0;
        in->awaits_headings = true;
        in->table.is_open = false;
    } else if ((rest = fr_after_word(text, "Datatype:"))) {
        in->datatype = rest;
        *strchrnul(text, '.') = '\0';
        in->first_datatype = in->first_datatype ? in->first_datatype : rest;
    } else if ((rest = fr_after_word(text, "[ pairs:"))) {
        in->pairs = strtod(rest, NULL);
    } else if ((rest = fr_after_word(text, "Size"))) {
        return open_table(in, text + (rest - text));
    }
    return 0;
}

static int read_output(const fr_input *input)
{
    reading in = {.all = input->all, .title = "OSU"};
    fr_lines lines = {.rest = input->text};
    for (char *line; (line = fr_next_line(&lines));) {
        in.line = lines.number;
        if (in.awaits_headings && *line >= '0' && *line <= '9') {
            fr_collect_note(in.all, in.line, "%.80s has no column of sizes, and is left out.",
                            in.title);
            in.awaits_headings = false;
        }
        if (*line == '#' ? read_comment(&in, fr_trim(line + 1))
                         : fr_benchmark_row(in.all, &in.table, in.line, line))
            return -1;
    }
    return 0;
}

static bool recognises(const char *text)
{
    return fr_has_line_with(text, " \t", "# OSU") &&
           (fr_has_line_with(text, " \t", "# Size") || fr_has_line_with(text, " \t", "# Avg"));
}

const fr_input_format fr_input_osu = {recognises, read_output};
