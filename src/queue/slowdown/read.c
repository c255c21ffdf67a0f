#include <string.h>

#include "base/text/file.h"
#include "queue/cluster.h"
#include "queue/slowdown/sources.h"

/* A slowdown outside FR_SLOWDOWN_RANGE is more likely a mistaken unit. */
#define LEAST_SLOWDOWN (-0.5)
#define MOST_SLOWDOWN 10

bool fr_read_percentage(const char *text, double *fraction)
{
    FR_AUTO char *copy = fr_copy_text(text);
    char *sign = strchr(copy, '%');
    bool is_sound = sign && !*fr_trim(sign + 1);
    if (is_sound) {
        *sign = '\0';
        is_sound = fr_read_cell_preferring(fr_trim(copy), '.', fraction);
    }
    if (is_sound)
        *fraction /= 100;
    return is_sound;
}

bool fr_slowdown_is_plausible(double fraction)
{
    return fraction >= LEAST_SLOWDOWN && fraction <= MOST_SLOWDOWN;
}

int fr_slowdowns_add(fr_slowdowns *all, fr_slowdown_row row, fr_error *err)
{
    if (!fr_slowdown_is_plausible(row.slowdown))
        return fr_fail(err, "%s: the slowdown is %.4g%%; give one %s", row.origin,
                       100 * row.slowdown, FR_SLOWDOWN_RANGE);
    if (all->rows.count == FR_MAX_SLOWDOWN_ROWS)
        return fr_fail(err, "%s: there are over 10,000 slowdowns; list fewer sizes", row.origin);
    row.application = fr_copy_text(row.application);
    row.origin = fr_copy_text(row.origin);
    FR_PUSH(all->rows, row);
    return 0;
}

int fr_slowdowns_parse(fr_slowdowns *all, const char *text, const char *path, fr_error *err)
{
    char first = text[strspn(text, " \t\n")];
    return first == '{' || first == '[' ? fr_slowdowns_parse_predictions(all, text, path, err)
                                        : fr_slowdowns_parse_table(all, text, path, err);
}

int fr_slowdowns_read(fr_slowdowns *all, const char *path, fr_error *err)
{
    FR_AUTO char *text = fr_text_file_load(path, FR_MAX_DESCRIPTION_BYTES, err);
    return text ? fr_slowdowns_parse(all, text, path, err) : -1;
}

static int by_application_and_size(const void *a, const void *b)
{
    const fr_slowdown_row *x = a, *y = b;
    int order = strcasecmp(x->application, y->application);
    order = order ? order : FR_ORDER(x->nodes, y->nodes);
    return order ? order : strverscmp(x->origin, y->origin);
}

int fr_slowdowns_finish(fr_slowdowns *all, fr_error *err)
{
    if (fr_slowdowns_pair_predictions(all, err) != 0)
        return -1;
    FR_SORT(all->rows, by_application_and_size);
    for (size_t i = 1; i < all->rows.count; i++) {
        const fr_slowdown_row *row = &all->rows.at[i], *before = row - 1;
        if (strcasecmp(row->application, before->application) == 0 &&
            (!before->nodes || before->nodes == row->nodes) && before->slowdown != row->slowdown)
            return fr_fail(err, "%s: %s has another slowdown for `%.60s` at this size; remove one",
                           row->origin, before->origin, row->application);
    }
    return 0;
}

void fr_slowdowns_free(fr_slowdowns *all)
{
    FR_EACH (row, all->rows)
        FR_FREE(row->application, row->origin);
    FR_EACH (run, all->predictions)
        FR_FREE(run->program, run->shape, run->origin);
    fr_texts_free(&all->assumptions);
    FR_FREE(all->rows.at, all->predictions.at);
}
