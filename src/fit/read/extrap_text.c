/* Extra-P's text format: PARAMETER, POINTS, REGION, METRIC and DATA lines. */
#include <string.h>

#include "base/text/number.h"
#include "fit/read/formats.h"

typedef struct {
    fr_collection *all;
    size_t line;
    fr_candidate parameters[FR_MAX_PARAMETERS];
    size_t parameter_count;
    FR_VEC(double) points;
    const char *region, *metric;
    size_t cursor, last_data_line;
} reading;

static int read_parameters(reading *in, char *rest)
{
    if (in->points.count)
        return fr_collect_fail(in->all, in->line, "PARAMETER follows POINTS; move it up");
    for (const char *name; (name = fr_next_word(&rest));) {
        if (in->parameter_count == FR_MAX_PARAMETERS)
            return fr_collect_fail(in->all, in->line,
                                   "a formula has %d parameters at most; hold `%.80s` fixed",
                                   FR_MAX_PARAMETERS, name);
        in->parameters[in->parameter_count++] = (fr_candidate){.name = name};
    }
    return 0;
}

static int read_number(reading *in, const char *word, double *value)
{
    return fr_read_number(word, value)
               ? 0
               : fr_collect_fail(in->all, in->line,
                                 "`%.40s` is not a number; write decimals with a point, and put "
                                 "spaces between numbers",
                                 word);
}

static int read_coordinate(reading *in, char **rest)
{
    char *end = *rest + strcspn(*rest, "() \t"), follower = *end;
    double value;
    *end = '\0';
    if (read_number(in, *rest, &value) != 0)
        return -1;
    if (!(value >= 0 && value <= 1e308) || in->points.count == FR_MAX_MEASUREMENTS)
        return fr_collect_fail(in->all, in->line,
                               "cannot take the point at `%.40s`; give finite numbers from 0 up, "
                               "and a million at most",
                               *rest);
    FR_PUSH(in->points, value);
    *end = follower;
    *rest = end;
    return 0;
}

/* A point is a number or outer parentheses. Inner ones mean nothing. */
static int read_points(reading *in, char *rest)
{
    if (!in->points.count &&
        fr_collect_parameters(in->all, in->line, in->parameters, in->parameter_count) != 0)
        return -1;
    long depth = 0;
    for (size_t first = in->points.count; depth >= 0 && *(rest += strspn(rest, " \t"));) {
        if (*rest == '(' || *rest == ')')
            depth += *rest++ == '(' ? 1 : -1;
        else if (read_coordinate(in, &rest) != 0)
            return -1;
        if (depth)
            continue;
        if (in->points.count - first != in->parameter_count)
            return fr_collect_fail(in->all, in->line,
                                   "a point needs one number for each parameter, %zu, and has "
                                   "%zu; write each in parentheses, such as (2 10)",
                                   in->parameter_count, in->points.count - first);
        first = in->points.count;
    }
    return depth ? fr_collect_fail(in->all, in->line, "the parentheses do not match; pair them")
                 : 0;
}

static int read_data(reading *in, char *rest)
{
    if (!in->points.count)
        return fr_collect_fail(in->all, in->line, "DATA comes before any POINTS; list them first");
    if (in->cursor * in->parameter_count == in->points.count)
        return fr_collect_fail(in->all, in->line,
                               "there are more DATA lines than the %zu points; add the point, or "
                               "a REGION or METRIC line",
                               in->cursor);
    const double *point = &in->points.at[in->cursor++ * in->parameter_count];
    in->last_data_line = in->line;
    if (fr_collect_series(in->all, in->line, in->region, in->metric, "") != 0)
        return -1;
    double value;
    for (const char *word; (word = fr_next_word(&rest));)
        if (read_number(in, word, &value) != 0 || fr_collect(in->all, in->line, point, value) != 0)
            return -1;
    return 0;
}

static void end_series(reading *in)
{
    if (in->cursor && in->cursor * in->parameter_count < in->points.count)
        fr_collect_note(in->all, in->last_data_line,
                        "%.80s has DATA for %zu of %zu points, which are taken to be the first. "
                        "An empty DATA line skips a point.",
                        in->region, in->cursor, in->points.count / in->parameter_count);
    in->cursor = 0;
}

/* Runs of blanks count as one. */
static const char *name_in(char *rest, const char *otherwise)
{
    char *name = rest, *to = rest;
    for (const char *word; (word = fr_next_word(&rest));) {
        if (to != name)
            *to++ = ' ';
        size_t length = strlen(word);
        memmove(to, word, length + 1);
        to += length;
    }
    return to == name ? otherwise : name;
}

static int read_line(reading *in, char *rest)
{
    const char *keyword = fr_next_word(&rest);
    if (!keyword || *keyword == '#')
        return 0;
    if (strcasecmp(keyword, "PARAMETER") == 0)
        return read_parameters(in, rest);
    if (strcasecmp(keyword, "POINTS") == 0)
        return rest ? read_points(in, rest) : 0;
    if (strcasecmp(keyword, "DATA") == 0)
        return read_data(in, rest);
    if (!fr_is_one_of(keyword, "REGION METRIC"))
        return !in->parameter_count /* a title */
                   ? 0
                   : fr_collect_fail(in->all, in->line,
                                     "`%.40s` is no keyword; begin each line with PARAMETER, "
                                     "POINTS, REGION, METRIC, DATA or #",
                                     keyword);
    end_series(in);
    if (strcasecmp(keyword, "REGION") == 0)
        in->region = name_in(rest, FR_WHOLE_JOB);
    else
        in->metric = name_in(rest, FR_UNNAMED_METRIC);
    return 0;
}

static int read_text(const fr_input *input)
{
    reading in = {.all = input->all, .region = FR_WHOLE_JOB, .metric = FR_UNNAMED_METRIC};
    fr_lines lines = {.rest = input->text};
    int result = 0;
    for (char *line; result == 0 && (line = fr_next_line(&lines));) {
        in.line = lines.number;
        result = read_line(&in, line);
    }
    end_series(&in);
    free(in.points.at);
    return result;
}

/* A table's title or first heading may be one of these keywords, so two lines must have one. */
static bool recognises(const char *text)
{
    return fr_has_line_with(text, " \t", "PARAMETER") + fr_has_line_with(text, " \t", "POINTS") +
               fr_has_line_with(text, " \t", "DATA") >=
           2;
}

const fr_input_format fr_input_extrap_text = {recognises, read_text};
