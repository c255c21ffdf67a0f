/* Random measurements are written in each format, and must come back; damaged, they must not harm.
 */
#include <stdio.h>
#include <string.h>

#include "support/measured.h"
#include "support/test.h"

enum { REGIONS = 3, POINTS = 5 };

/* Each region has a value at each point of (bytes, p). */
typedef struct {
    unsigned bytes[POINTS], p[POINTS];
    double values[REGIONS][POINTS];
} sample;

#define EACH(r, k) \
    for (int(r) = 0; (r) < REGIONS; (r)++) \
        for (int(k) = 0; (k) < POINTS; (k)++)

static void write_csv(const sample *in, FILE *out)
{
    char separator = ",;\t"[random_below(3)], mark = ".,"[random_below(2)];
    const char *quote = separator == mark || random_below(2) ? "\"" : "";
    fprintf(out, "%sregion%cbytes%cp%ctime (us)\n", random_below(2) ? "Title\n\n" : "", separator,
            separator, separator);
    EACH(r, k)
    {
        char value[32];
        snprintf(value, sizeof value, "%.2f", in->values[r][k]);
        *strchr(value, '.') = mark;
        fprintf(out, "OSU r%d%c%u%c%u%c%s%s%s\n", r, separator, in->bytes[k], separator, in->p[k],
                separator, quote, value, quote);
    }
}

static void write_text(const sample *in, FILE *out)
{
    fputs("PARAMETER bytes p\nMETRIC time\nPOINTS", out);
    for (int k = 0; k < POINTS; k++)
        fprintf(out, " (%u %u)", in->bytes[k], in->p[k]);
    EACH(r, k)
    {
        if (!k)
            fprintf(out, "\nREGION OSU r%d", r);
        fprintf(out, "\nDATA %.17g", in->values[r][k]);
    }
}

static void write_nested(const sample *in, FILE *out)
{
    fputs("{\"parameters\":[\"bytes\",\"p\"],\"measurements\":{", out);
    EACH(r, k)
    {
        if (!k)
            fprintf(out, "%s\"OSU r%d\":{\"time\":[", r ? "]},\n" : "", r);
        fprintf(out, "%s{\"point\":[%u,%u],\"values\":[%.17g]}", k ? "," : "", in->bytes[k],
                in->p[k], in->values[r][k]);
    }
    fputs("]}}}", out);
}

static void write_ids(const sample *in, FILE *out)
{
    fputs("{\"parameters\":[{\"id\":9,\"name\":\"bytes\"},{\"id\":4,\"name\":\"p\"}],\n"
          "\"metrics\":[{\"id\":1,\"name\":\"time\"}],\"callpaths\":[",
          out);
    for (int r = REGIONS; r--;)
        fprintf(out, "{\"id\":%d,\"name\":\"OSU r%d\"}%s", r, r, r ? "," : "],\"coordinates\":[");
    for (int k = POINTS; k--;)
        fprintf(out,
                "{\"id\":%d,\"parameter_value_pairs\":[{\"parameter_id\":4,\"parameter_value\":%u},"
                "{\"parameter_id\":9,\"parameter_value\":%u}]}%s",
                k, in->p[k], in->bytes[k], k ? ",\n" : "],\"measurements\":[");
    EACH(r, k)
    {
        fprintf(out, "%s{\"callpath_id\":%d,\"metric_id\":1,\"coordinate_id\":%d,\"value\":%.17g}",
                r || k ? ",\n" : "", r, k, in->values[r][k]);
    }
    fputs("]}", out);
}

static void write_lines(const sample *in, FILE *out)
{
    bool talpas = random_below(2);
    char comma = talpas ? ';' : ',';
    EACH(r, k)
    {
        fprintf(out,
                "{\"%s\":{\"bytes\":%u%c\"p\":%u}%c\"callpath\":\"OSU r%d\"%c\"metric\":\"time\"%c"
                "\"value\":%.17g}\n",
                talpas ? "parameters" : "params", in->bytes[k], comma, in->p[k], comma, r, comma,
                comma, in->values[r][k]);
    }
}

static void write_imb(const sample *in, FILE *out)
{
    EACH(r, k)
    {
        fprintf(out,
                "# Benchmarking OSU r%d\n# #processes = %u\n #bytes #repetitions t[usec] "
                "Mbytes/sec\n %u 1000 %.2f 1.00\n\n",
                r, in->p[k], in->bytes[k], in->values[r][k]);
    }
}

static void write_osu(const sample *in, FILE *out)
{
    EACH(r, k)
    {
        if (!k)
            fprintf(out, "\n# OSU r%d v5.8\n# Size   Latency (us)\n", r);
        fprintf(out, "%u   %.2f\n", in->bytes[k], in->values[r][k]);
    }
}

static void (*const writers[])(const sample *, FILE *) = {
    write_csv, write_text, write_nested, write_ids, write_lines, write_imb, write_osu};

static sample random_sample(void)
{
    sample made;
    EACH(r, k)
    {
        made.bytes[k] = 1000 * (unsigned)k + random_below(1000);
        made.p[k] = 1 + 100 * (unsigned)k + random_below(100);
        made.values[r][k] = random_below(100000000) / 100.0;
    }
    return made;
}

/* With any line ending, and with or without a byte order mark. */
static const char *save(const sample *in, size_t format, int damages)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    writers[format](in, out);
    fclose(out);
    static const char harmful[] = "\n\t ,;.\"#()[]{}-09e\\\xff";
    while (damages--)
        text[random_below(size)] = harmful[random_below(sizeof harmful - 1)];
    const char *ending = (const char *[]){"\n", "\r\n", "\r"}[random_below(3)];
    FR_VEC(char) bytes = {0};
    for (const char *mark = random_below(2) ? "\ufeff" : ""; *mark; mark++)
        FR_PUSH(bytes, *mark);
    for (size_t i = 0; i < size; i++) {
        const char letter[] = {text[i], '\0'};
        for (const char *at = text[i] == '\n' ? ending : letter; *at; at++)
            FR_PUSH(bytes, *at);
    }
    const char *path = file_of(bytes.at, bytes.count);
    free(bytes.at);
    free(text);
    return path;
}

TEST(every_format_returns_what_was_written)
{
    for (size_t round = 0; round < 40 * FR_COUNT(writers); round++) {
        sample written = random_sample();
        size_t format = round % FR_COUNT(writers);
        const char *path = save(&written, format, 0);
        fr_measurements table = {0};
        fr_error err;
        if (fr_measurements_read(&table, (char *const *)&path, 1, (fr_columns){0}, &err) != 0)
            fail_msg("%s", err.text);
        bool has_p = writers[format] != write_osu;
        assert_int_equal(table.parameter_count, 1 + has_p);
        assert_string_equal(table.parameters[0], "bytes");
        assert_int_equal(table.series.count, REGIONS);
        assert_int_equal(table.notes.count, 0);
        EACH(r, k)
        {
            const fr_measured *series = &table.series.at[r];
            assert_text(fr_format("OSU r%d", r), series->region);
            assert_string_equal(series->metric, "time");
            assert_int_equal(series->measurements.count, POINTS);
            assert_near(series->measurements.at[k].at[0], written.bytes[k], 0);
            assert_near(series->measurements.at[k].at[1], has_p ? written.p[k] : 0, 0);
            assert_near(series->measurements.at[k].value, written.values[r][k], 0);
        }
        fr_measurements_free(&table);
    }
}

TEST(a_damaged_file_gives_sound_measurements_or_a_message)
{
    for (size_t round = 0; round < 300 * FR_COUNT(writers); round++) {
        sample written = random_sample();
        const char *path = save(&written, round % FR_COUNT(writers), 1 + (int)random_below(4));
        char *text = show_inputs(&path, 1, (fr_columns){0});
        if (strncmp(text, "ERROR ", 6) == 0) {
            assert_int_equal(text[6], 'F');
        } else {
            assert_contains(text, "=");
            assert_null(strstr(text, "=nan"));
            assert_null(strstr(text, "=inf"));
        }
        free(text);
    }
}
