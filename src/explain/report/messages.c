/* The communication matrix and the sizes of messages. */
#include "explain/report/results.h"

enum { MATRIX_SIDE = 8 };

static fr_label block_label(uint32_t block, uint32_t width, uint32_t rank_count)
{
    fr_label label;
    uint32_t first = block * width, last = (uint32_t)fr_min(first + width, rank_count) - 1;
    snprintf(label.text, sizeof label.text, first == last ? "%u" : "%u-%u", first, last);
    return label;
}

static void add_matrix(fr_fields out, const fr_traffic *traffic, uint32_t rank_count)
{
    uint32_t width = (rank_count + MATRIX_SIDE - 1) / MATRIX_SIDE,
             side = (rank_count + width - 1) / width;
    fr_traffic_pair cells[MATRIX_SIDE][MATRIX_SIDE] = {{{0}}};
    FR_EACH (pair, traffic->pairs) {
        cells[pair->from / width][pair->to / width].count += pair->count;
        cells[pair->from / width][pair->to / width].bytes += pair->bytes;
    }
    fr_rows rows = fr_add_table(out, NULL);
    rows.limit = MATRIX_SIDE;
    for (uint32_t from = 0; from < side; from++) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, NULL, "from \\ to",
               fr_shown_as(fr_id(from), "%s", block_label(from, width, rank_count).text));
        for (uint32_t to = 0; to < side; to++) {
            const fr_traffic_pair *cell = &cells[from][to];
            fr_set(row, NULL, block_label(to, width, rank_count).text,
                   fr_shown_as(fr_size(cell->bytes), "%s",
                               cell->count ? fr_show_bytes((double)cell->bytes).text : "."));
        }
    }
}

static void add_sizes(fr_fields out, const fr_traffic *traffic)
{
    fr_rows rows = fr_add_table(out, "message_sizes");
    rows.limit = SIZE_MAX;
    for (unsigned i = 0; i < FR_SIZE_CLASSES; i++) {
        const fr_traffic_pair *size = &traffic->sizes[i];
        uint64_t least = i ? UINT64_C(1) << (i - 1) : 0;
        if (!size->count)
            continue;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "from_bytes", "bytes from",
               fr_shown_as(fr_count(least), "%s", fr_show_count(least).text));
        fr_set(row, NULL, "to", fr_count(i ? 2 * least - 1 : 0));
        fr_set(row, "count", "messages", fr_count(size->count));
        fr_set(row, NULL, "share", fr_part_of((double)size->count, (double)traffic->count));
        fr_set(row, "bytes", "in all", fr_size(size->bytes));
    }
}

void fr_add_messages(fr_fields out, const fr_report *report)
{
    static const char *const keys[] = {"messages", "one_sided", "message_matrix", "message_sizes"};
    const fr_traffic *traffic = &report->traffic;
    fr_sums sums = fr_trace_sums(report->trace);
    if (!fr_trace_has(report->trace).event_times) {
        for (size_t i = 0; i < FR_COUNT(keys); i++)
            fr_set(out, keys[i], NULL, FR_NULL);
        return;
    }
    fr_add_section(out, "Messages", "%s point-to-point, %s, %s unmatched",
                   fr_show_count(traffic->count).text, fr_show_bytes((double)traffic->bytes).text,
                   fr_show_count(sums.unmatched).text);
    fr_fields all = fr_add_group(out, "messages"), one_sided = fr_add_group(out, "one_sided");
    fr_set(all, "count", NULL, fr_count(traffic->count));
    fr_set(all, "bytes", NULL, fr_size(traffic->bytes));
    fr_set(all, "unmatched", NULL, fr_count(sums.unmatched));
    fr_set(one_sided, "count", NULL, fr_count(sums.access_count));
    fr_set(one_sided, "bytes", NULL, fr_rounded_size(sums.access_bytes));
    fr_set(out, "messages_to_other_jobs", NULL, fr_count(traffic->outside));
    if (traffic->outside)
        fr_add_line(out, NULL, "%s went to other jobs.", fr_show_count(traffic->outside).text);
    if (sums.access_count)
        fr_add_line(out, NULL, "One-sided: %s, %s.",
                    fr_show_many(sums.access_count, "transfer").text,
                    fr_show_bytes(sums.access_bytes).text);
    /* A page draws the whole matrix. */
    if (traffic->count && out.is_shown && !fr_is_for_page(out))
        add_matrix(out, traffic, fr_trace_source(report->trace)->rank_count);
    fr_rows pairs = fr_add_table(out, "message_matrix");
    FR_EACH (pair, traffic->pairs) {
        fr_fields row = fr_add_weighted_row(&pairs, (double)pair->bytes);
        fr_set(row, "from", "from", fr_id(pair->from));
        fr_set(row, "to", "to", fr_id(pair->to));
        fr_set(row, "count", "messages", fr_count(pair->count));
        fr_set(row, "bytes", "bytes", fr_size(pair->bytes));
    }
    add_sizes(out, traffic);
}
