#include "support/measured.h"

#include <stdio.h>
#include <string.h>

#include "support/test.h"

const char *file_of(const void *bytes, size_t size)
{
    const char *path = scratch_path();
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    return path;
}

static void print_table(const fr_measurements *table, FILE *out)
{
    for (size_t i = 0; i < table->parameter_count; i++)
        fprintf(out, "%s%s", i ? "," : "", table->parameters[i]);
    for (size_t s = 0; s < table->series.count; s++) {
        const fr_measured *series = &table->series.at[s];
        fprintf(out, "; %s|%s|%s", series->region, series->metric, series->unit);
        for (size_t m = 0; m < series->measurements.count; m++) {
            for (size_t i = 0; i < table->parameter_count; i++)
                fprintf(out, "%c%.12g", i ? ',' : ' ', series->measurements.at[m].at[i]);
            fprintf(out, "=%.12g", series->measurements.at[m].value);
        }
    }
    for (size_t i = 0; i < table->notes.count; i++)
        fprintf(out, " NOTE %s", table->notes.at[i]);
}

char *show_inputs(const char *const *paths, size_t count, fr_columns columns)
{
    fr_measurements table = {0};
    fr_error err;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (fr_measurements_read(&table, (char *const *)paths, count, columns, &err) == 0)
        print_table(&table, out);
    else
        fprintf(out, "ERROR %s", err.text);
    fclose(out);
    fr_measurements_free(&table);
    for (size_t i = count; i--;)
        for (char *at; (at = strstr(text, paths[i]));) {
            *at = 'F';
            memmove(at + 1, at + strlen(paths[i]), strlen(at + strlen(paths[i])) + 1);
        }
    return text;
}

char *show_texts(const char *const *texts, size_t count, fr_columns columns)
{
    const char *paths[8];
    for (size_t i = 0; i < count; i++)
        paths[i] = file_of(texts[i], strlen(texts[i]));
    return show_inputs(paths, count, columns);
}

void assert_has(char *text, const char *part)
{
    assert_contains(text, part);
    free(text);
}
