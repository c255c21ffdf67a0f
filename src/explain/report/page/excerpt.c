/* Lines of the program's source files, for a report's page. */
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"
#include "explain/report/page/draft.h"

enum { LINES_AROUND = 6, LONGEST_LINE = 160, LARGEST_FILE = 16 << 20, TAB_WIDTH = 4 };

/* A run may come from someone else, and the page may go back to them. So a run cannot bring just
 * any file into it. */
static bool is_source_name(const char *path)
{
    static const char *const endings[] = {"c",   "h",   "cc",  "cpp", "cxx", "c++", "hh",  "hpp",
                                          "hxx", "tcc", "tpp", "ipp", "inl", "inc", "f",   "for",
                                          "f77", "f90", "f95", "f03", "f08", "fpp", "cu",  "cuh",
                                          "cuf", "hip", "cl",  "rs",  "go",  "jl",  "pyx", "chpl"};
    const char *dot = strrchr(fr_text_basename(path), '.');
    for (size_t i = 0; dot && i < FR_COUNT(endings); i++)
        if (strcasecmp(dot + 1, endings[i]) == 0)
            return true;
    return false;
}

static FILE *open_source(const char *path, struct stat *status)
{
    FR_AUTO char *real = realpath(path, NULL);
    bool is_sound = real && is_source_name(real) && stat(real, status) == 0 &&
                    S_ISREG(status->st_mode) && status->st_size <= LARGEST_FILE;
    return is_sound ? fopen(real, "re") : NULL;
}

static json_t *line_json(const char *line, bool is_first)
{
    char plain[LONGEST_LINE + TAB_WIDTH + 4];
    size_t length = 0;
    line += is_first && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (; *line && *line != '\n' && *line != '\r' && length < LONGEST_LINE + 4; line++) {
        do
            plain[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_WIDTH);
    }
    plain[length] = '\0';
    FR_AUTO char *printable = fr_text_printable(plain);
    return fr_json_clipped(printable, LONGEST_LINE);
}

/* What was sampled on each line, and what the calls made there took. */
static json_t *line_times(const fr_report_draft *draft, uint32_t file, uint32_t first, size_t count)
{
    const fr_source *source = fr_trace_source(draft->trace);
    const fr_code_rows *tables[] = {&draft->report->profile.lines, &draft->report->profile.sites};
    double ns[2 * LINES_AROUND + 1] = {0};
    for (size_t t = 0; t < FR_COUNT(tables); t++) {
        for (size_t i = 0; i < tables[t]->count; i++) {
            const fr_code_row *row = &tables[t]->at[i];
            const fr_place *at =
                fr_place_at(source, t ? fr_site_at(source, row->id)->frames[0] : row->id);
            if (at->file == file && at->line >= first && at->line - first < count)
                ns[at->line - first] += row->ns;
        }
    }
    json_t *times = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(times, fr_json_rounded(ns[i]));
    return times;
}

json_t *fr_excerpt_json(const fr_report_draft *draft, uint32_t place)
{
    const fr_source *source = fr_trace_source(draft->trace);
    const fr_place *at = fr_place_at(source, place);
    struct stat status, built;
    FILE *file = draft->options.with_source && at->line
                     ? open_source(fr_name(source, at->file), &status)
                     : NULL;
    if (!file)
        return json_null();
    uint32_t first = at->line > LINES_AROUND ? at->line - LINES_AROUND : 1, number = 0;
    json_t *excerpt = json_object(), *lines = fr_json_add_array(excerpt, "lines");
    char *line = NULL;
    size_t size = 0;
    while (number < (uint64_t)at->line + LINES_AROUND && getline(&line, &size, file) >= 0)
        if (++number >= first)
            json_array_append_new(lines, line_json(line, number == 1));
    free(line);
    fclose(file);
    if (number < at->line) {
        json_decref(excerpt);
        return json_null();
    }
    fr_json_set(excerpt, "file",
                fr_json_clipped(fr_text_basename(fr_name(source, at->file)), LONGEST_LINE));
    fr_json_set(excerpt, "first", json_integer(first));
    fr_json_set(excerpt, "line", json_integer(at->line));
    fr_json_set(excerpt, "times", line_times(draft, at->file, first, json_array_size(lines)));
    fr_json_set(excerpt, "isNewer",
                json_boolean(stat(fr_name(source, at->module), &built) == 0 &&
                             status.st_mtime > built.st_mtime));
    return excerpt;
}
