#include "fit/read/collection.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"

enum { MOST_NOTES = 20 };

typedef struct {
    char *name, *unit, *origin;
    char *lacking; /* the first input without it, or NULL */
    fr_parameter_kind kind;
} parameter;

/* One measurement. Its point has the first `width` parameters, with NaN for those that its input
 * lacks. */
typedef struct {
    uint32_t series, width;
    size_t point;
    double value;
} row;

struct fr_collection {
    fr_measurements *table;
    fr_error *err;
    const char *path;
    fr_index inputs;
    char *first_origin;
    parameter parameters[FR_MAX_CANDIDATES];
    size_t parameter_count;
    size_t slots[FR_MAX_CANDIDATES], slot_count; /* the current input's, among those */
    char *region, *metric, *unit;
    uint32_t series; /* FR_NONE until its first measurement */
    FR_VEC(row) rows;
    FR_VEC(double) points;
    size_t unshown_notes;
};

fr_collection *fr_collection_new(fr_measurements *table, fr_error *err)
{
    fr_collection *all = FR_NEW(fr_collection, 1);
    *all = (fr_collection){.table = table, .err = err, .series = FR_NONE};
    return all;
}

void fr_collection_free(fr_collection *all)
{
    if (!all)
        return;
    for (parameter *each = all->parameters; each < all->parameters + all->parameter_count; each++)
        FR_FREE(each->name, each->unit, each->origin, each->lacking);
    FR_FREE(all->first_origin, all->region, all->metric, all->unit, all->rows.at, all->points.at);
    fr_index_free(&all->inputs);
    free(all);
}

void fr_collect_from(fr_collection *all, const char *path)
{
    all->path = path;
}

bool fr_collect_begin(fr_collection *all, const char *path)
{
    all->path = path;
    FR_AUTO char *real = realpath(path, NULL);
    size_t known = all->inputs.count;
    bool is_new = !real || fr_index_add_text(&all->inputs, real) == known;
    if (!is_new)
        fr_collect_note(all, 0, "it is named twice, and counts once.");
    return is_new;
}

static char *origin_at(const fr_collection *all, size_t line)
{
    return line ? fr_format("%s:%zu", all->path, line) : fr_copy_text(all->path);
}

/* Puts the place before the text, which it takes over. */
static fr_error locate(const fr_collection *all, size_t line, char *text)
{
    fr_error message;
    char *origin = all->path ? origin_at(all, line) : NULL;
    fr_fail(&message, "%s%s%s", origin ? origin : "", origin ? ": " : "", text);
    FR_FREE(origin, text);
    return message;
}

int fr_collect_fail(fr_collection *all, size_t line, const char *format, ...)
{
    *all->err = locate(all, line, FR_FORMAT_ARGUMENTS(format));
    return -1;
}

void fr_collect_note(fr_collection *all, size_t line, const char *format, ...)
{
    fr_texts *notes = &all->table->notes;
    if (all->path && notes->count >= MOST_NOTES) {
        all->unshown_notes++;
        return;
    }
    char *printable = fr_text_printable(locate(all, line, FR_FORMAT_ARGUMENTS(format)).text);
    if (notes->count && strcmp(FR_LAST(*notes), printable) == 0)
        free(printable);
    else
        FR_PUSH(*notes, printable);
}

static int match_units(fr_collection *all, size_t line, const char *name, const char *unit,
                       char **known, const char *origin)
{
    FR_AUTO char *printable = fr_text_printable(unit);
    if (*printable && **known && strcmp(printable, *known) != 0)
        return fr_collect_fail(all, line, "`%.80s` is in %s here, but in %s at %s; use one unit",
                               name, printable, *known, origin);
    if (!*printable != !**known)
        fr_collect_note(all, 0, "`%.80s` is taken to be in %s throughout, as only some say.", name,
                        *printable ? printable : *known);
    if (*printable && !**known)
        fr_append(known, "", "%s", printable);
    return 0;
}

static int find_slot(fr_collection *all, size_t line, const fr_candidate *candidate, size_t *slot)
{
    const char *unit = candidate->unit ? candidate->unit : "";
    if (!*candidate->name || strlen(candidate->name) > FR_FIT_MAX_NAME_BYTES)
        return fr_collect_fail(all, line, "a parameter has no name, or a huge one; name it");
    for (*slot = 0; *slot < all->parameter_count; ++*slot) {
        parameter *known = &all->parameters[*slot];
        if (strcmp(known->name, candidate->name) != 0)
            continue;
        known->kind = candidate->kind < known->kind ? candidate->kind : known->kind;
        return match_units(all, line, known->name, unit, &known->unit, known->origin);
    }
    if (all->parameter_count == FR_MAX_CANDIDATES)
        return fr_collect_fail(all, line, "there are over %d parameters; keep %d at most",
                               FR_MAX_CANDIDATES, FR_MAX_PARAMETERS);
    all->parameters[all->parameter_count++] =
        (parameter){fr_copy_text(candidate->name), fr_text_printable(unit), origin_at(all, line),
                    all->first_origin ? fr_copy_text(all->first_origin) : NULL, candidate->kind};
    return 0;
}

int fr_collect_parameters(fr_collection *all, size_t line, const fr_candidate *candidates,
                          size_t count)
{
    bool given[FR_MAX_CANDIDATES] = {false};
    if (!count)
        return fr_collect_fail(all, line,
                               "there is no parameter; give one, such as the rank count");
    for (all->slot_count = 0; all->slot_count < count; all->slot_count++) {
        size_t slot = 0;
        if (find_slot(all, line, &candidates[all->slot_count], &slot) != 0)
            return -1;
        if (given[slot])
            return fr_collect_fail(all, line, "two parameters are called `%.80s`; rename one",
                                   all->parameters[slot].name);
        given[slot] = true;
        all->slots[all->slot_count] = slot;
    }
    for (size_t slot = 0; slot < all->parameter_count; slot++)
        if (!given[slot] && !all->parameters[slot].lacking)
            all->parameters[slot].lacking = origin_at(all, line);
    if (!all->first_origin)
        all->first_origin = origin_at(all, line);
    return 0;
}

static bool keep_text(char **kept, const char *text)
{
    if (*kept && strcmp(*kept, text) == 0)
        return false;
    free(*kept);
    *kept = fr_copy_text(text);
    return true;
}

int fr_collect_series(fr_collection *all, size_t line, const char *region, const char *metric,
                      const char *unit)
{
    if (strlen(region) + strlen(metric) + strlen(unit) > FR_FIT_MAX_NAME_BYTES)
        return fr_collect_fail(all, line, "a name is longer than %s; shorten it",
                               fr_show_many(FR_FIT_MAX_NAME_BYTES, "byte").text);
    int changes = keep_text(&all->region, region) + keep_text(&all->metric, metric) +
                  keep_text(&all->unit, unit);
    all->series = changes ? FR_NONE : all->series;
    return 0;
}

bool fr_collect_continues(const fr_collection *all)
{
    return fr_measured_find(all->table, all->region, all->metric) != NULL;
}

static int enter_series(fr_collection *all, size_t line)
{
    fr_measured *series = fr_measured_find(all->table, all->region, all->metric);
    if (series && match_units(all, line, all->metric, all->unit, &series->unit, series->origin))
        return -1;
    if (!series && all->table->series.count == FR_MAX_SERIES)
        return fr_collect_fail(all, line,
                               "there are over %s regions and metrics; fit them in parts",
                               fr_show_count(FR_MAX_SERIES).text);
    if (!series) {
        FR_AUTO char *origin = origin_at(all, line);
        series = fr_measured_for(all->table, all->region, all->metric, all->unit, origin);
    }
    all->series = (uint32_t)(series - all->table->series.at);
    return 0;
}

int fr_collect_refuse_count(fr_collection *all, size_t line)
{
    return fr_collect_fail(all, line, "there are over %s; fit them in parts",
                           fr_show_many(FR_MAX_MEASUREMENTS, "measurement").text);
}

int fr_collect(fr_collection *all, size_t line, const double *point, double value)
{
    double whole[FR_MAX_CANDIDATES];
    size_t width = all->parameter_count;
    for (size_t slot = 0; slot < width; slot++)
        whole[slot] = NAN;
    for (size_t i = 0; i < all->slot_count; i++) {
        if (!isfinite(point[i]) || point[i] < 0)
            return fr_collect_fail(
                all, line, "the parameter `%.80s` is %g; it must be a finite number from 0 up",
                all->parameters[all->slots[i]].name, point[i]);
        whole[all->slots[i]] = fabs(point[i]);
    }
    if (!isfinite(value))
        return fr_collect_fail(all, line, "the value is %s; remove it, or measure it again",
                               isnan(value) ? "NaN" : "infinite");
    if (all->rows.count == FR_MAX_MEASUREMENTS)
        return fr_collect_refuse_count(all, line);
    if (all->series == FR_NONE && enter_series(all, line) != 0)
        return -1;
    FR_PUSH(all->rows, (row){all->series, (uint32_t)width, all->points.count, value});
    for (size_t slot = 0; slot < width; slot++)
        FR_PUSH(all->points, whole[slot]);
    return 0;
}

size_t fr_collected(const fr_collection *all)
{
    return all->rows.count;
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

void fr_collect_note_namesakes(fr_collection *all)
{
    const fr_measurements *table = all->table;
    FR_SCOPED(fr_index) outlines = {0};
    FR_AUTO FR_VEC(const fr_measured *) firsts = {0};
    FR_EACH (series, table->series) {
        FR_AUTO char *text = outline(series);
        uint32_t number = fr_index_add_text(&outlines, text);
        if (number >= firsts.count) {
            FR_PUSH(firsts, series);
            continue;
        }
        fr_collect_from(all, series->origin);
        fr_collect_note(all, 0, "`%.80s` of `%.80s` is spelt almost as at %s, and is fitted apart.",
                        series->metric, series->region, firsts.at[number]->origin);
    }
}

static double coordinate(const fr_collection *all, const row *at, size_t slot)
{
    return slot < at->width ? all->points.at[at->point + slot] : NAN;
}

static bool varies(const fr_collection *all, size_t slot)
{
    bool by_series = all->parameters[slot].kind == FR_PARAMETER_IMPLIED;
    FR_AUTO const row **firsts = FR_NEW(const row *, all->table->series.count);
    FR_EACH (at, all->rows) {
        const row **first = &firsts[by_series ? at->series : 0];
        if (isnan(coordinate(all, at, slot)))
            continue;
        *first = *first ? *first : at;
        if (coordinate(all, at, slot) != coordinate(all, *first, slot))
            return true;
    }
    return false;
}

static int refuse_surplus(fr_collection *all, const size_t *kept, size_t count)
{
    FR_AUTO char *names = NULL;
    for (size_t i = 0; i < count; i++)
        fr_append(&names, ", ", "%.30s", all->parameters[kept[i]].name);
    return fr_fail(all->err,
                   "%s: there are %zu parameters (%s), and a formula has %d at most; hold some "
                   "fixed, or of a table name the columns with " FR_PARAMETER_OPTION
                   " and " FR_VALUE_OPTION,
                   all->parameters[kept[count - 1]].origin, count, names, FR_MAX_PARAMETERS);
}

/* Returns their number, or -1. */
static int choose_parameters(fr_collection *all, size_t *kept)
{
    size_t count = 0;
    bool keeps[FR_MAX_CANDIDATES] = {false};
    for (size_t slot = 0; slot < all->parameter_count; slot++) {
        const parameter *each = &all->parameters[slot];
        keeps[slot] = each->kind == FR_PARAMETER_STATED || varies(all, slot);
        if (each->lacking && (keeps[slot] || each->kind != FR_PARAMETER_IMPLIED))
            return fr_fail(all->err,
                           "%s: the parameter `%.80s` is missing, which %s has; give all "
                           "measurements the same parameters, or fit them apart",
                           each->lacking, each->name, each->origin);
        if (keeps[slot])
            kept[count++] = slot;
    }
    for (size_t slot = 0; !count && slot < all->parameter_count; slot++)
        if ((keeps[slot] = !all->parameters[slot].lacking))
            kept[count++] = slot;
    if (count > FR_MAX_PARAMETERS)
        return refuse_surplus(all, kept, count);
    for (size_t slot = 0; slot < all->parameter_count; slot++)
        if (!keeps[slot] && all->parameters[slot].kind == FR_PARAMETER_FOUND)
            fr_collect_note(all, 0, "%.80s is %.15g throughout, and so is in no formula.",
                            all->parameters[slot].name, coordinate(all, all->rows.at, slot));
    return (int)count;
}

int fr_collection_finish(fr_collection *all)
{
    all->path = NULL;
    if (!all->rows.count)
        return fr_fail(all->err, "there are no measurements; name a file or some runs");
    if (all->unshown_notes)
        fr_collect_note(all, 0, "%s on the inputs left out.",
                        fr_show_many(all->unshown_notes, "more note").text);
    size_t kept[FR_MAX_CANDIDATES] = {0};
    int count = choose_parameters(all, kept);
    if (count < 0)
        return -1;
    fr_measurements *table = all->table;
    for (int i = 0; i < count; i++)
        table->parameters[table->parameter_count++] =
            fr_text_printable(all->parameters[kept[i]].name);
    FR_EACH (at, all->rows) {
        fr_measurement measurement = {.value = at->value};
        for (int i = 0; i < count; i++)
            measurement.at[i] = coordinate(all, at, kept[i]);
        FR_PUSH(table->series.at[at->series].measurements, measurement);
    }
    return 0;
}
