/* One description, as text, as JSON and as a page's data. */
#include <math.h>
#include <string.h>

#include "present/html/page.h"
#include "support/test.h"

static char *printed(fr_describer *describe, const void *subject, bool as_json, size_t top)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fr_print_result(describe, subject, as_json, top, out);
    fclose(out);
    return text;
}

static void describe_hosts(fr_fields out, const void *subject)
{
    (void)subject;
    fr_add_fact(out, "./app");
    fr_add_fact(out, "2 hosts");
    fr_sentence(fr_add_sentences(out, NULL, FR_TONE_HEADLINE), "All is well");
    fr_set(fr_add_group(out, "time"), "compute_s", "compute", fr_time(1.5e9));
    fr_set(out, "joules", "energy", fr_real(NAN, NULL));
    fr_sentence(fr_add_sentences(out, "notes", FR_TONE_NOTE), "A name had %s.", "\033[2J");
    fr_add_section(out, "Hosts", "all %d", 3);
    fr_rows rows = fr_add_table(out, "by_host");
    for (uint32_t i = 0; i < 3; i++) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "host", "host", fr_owned(fr_format("n%u", i)));
        fr_set(row, "bytes", "sent", fr_size(UINT64_C(2000) * i));
        fr_set(row, "syncs", "syncs", fr_count(0));
        fr_set(row, NULL, "share", fr_part_of(i, 4));
    }
}

TEST(text_and_json_come_from_one_description)
{
    char *text = printed(describe_hosts, NULL, false, 2);
    assert_string_equal(text, "./app    2 hosts\n\n  compute 1.50 s\n\n"
                              "  Note: A name had \\x1b[2J.\n\nHosts: all 3\n\n"
                              "  host     sent  share\n  n0                0%\n"
                              "  n1    2.00 kB    25%\n  and 1 more; --top shows them\n");
    free(text);
    text = printed(describe_hosts, NULL, true, 2);
    json_t *got = json_loads(text, 0, NULL),
           *expected = json_loads(
               "{\"schema\": 1, \"time\": {\"compute_s\": 1.5}, \"joules\": null, \"notes\": "
               "[\"A name had \\\\x1b[2J.\"], \"by_host\": [{\"host\": \"n0\", \"bytes\": 0, "
               "\"syncs\": 0}, {\"host\": \"n1\", \"bytes\": 2000, \"syncs\": 0}, {\"host\": "
               "\"n2\", \"bytes\": 4000, \"syncs\": 0}]}",
               0, NULL);
    assert_true(json_equal(got, expected));
    json_decref(got);
    json_decref(expected);
    free(text);
}

TEST(a_page_has_what_the_text_has)
{
    char *page = fr_page_fitted(fr_page_of("predict", describe_hosts, NULL, false, 2), SIZE_MAX);
    const char *parts[] = {"<title>./app - ", "All is well", "1.50 s", "A name had", "2.00 kB"};
    for (size_t i = 0; i < FR_COUNT(parts); i++)
        assert_non_null(strstr(page, parts[i]));
    free(page);
}

static void describe_weights(fr_fields out, const void *subject)
{
    const fr_ids *weights = subject;
    fr_rows rows = fr_add_table(out, NULL);
    for (uint32_t i = 0; i < weights->count; i++)
        fr_set(fr_add_weighted_row(&rows, weights->at[i]), NULL, "", fr_id(i));
}

TEST(a_table_keeps_its_heaviest_rows_and_among_equals_the_first)
{
    for (int round = 0; round < 200; round++) {
        fr_ids weights = {0};
        for (uint64_t count = 1 + random_below(300); count--;)
            FR_PUSH(weights, (uint32_t)(1 + random_below(20)));
        size_t top = 1 + random_below(30);
        char *text = printed(describe_weights, &weights, false, top), *rest = text;
        for (size_t shown = 0; shown < top && shown < weights.count; shown++) {
            size_t heaviest = 0;
            for (size_t i = 0; i < weights.count; i++)
                heaviest = weights.at[i] > weights.at[heaviest] ? i : heaviest;
            assert_int_equal(strtoul(rest, &rest, 10), heaviest);
            weights.at[heaviest] = 0;
        }
        assert_int_equal(strstr(rest, "more") != NULL, weights.count > top);
        free(text);
        free(weights.at);
    }
}
