/* The communication matrix and the sizes of messages. */
#include "base/text/units.h"
#include "explain/report/results.h"
#include "present/table.h"

enum { MATRIX_SIDE = 8 };

static fr_label block_label(uint32_t block, uint32_t width, uint32_t rank_count)
{
    fr_label label;
    uint32_t first = block * width, last = (uint32_t)fr_min(first + width, rank_count) - 1;
    snprintf(label.text, sizeof label.text, first == last ? "%u" : "%u-%u", first, last);
    return label;
}

static void print_matrix(const fr_traffic *traffic, uint32_t rank_count, FILE *out)
{
    uint32_t width = (rank_count + MATRIX_SIDE - 1) / MATRIX_SIDE,
             side = (rank_count + width - 1) / width;
    fr_traffic_pair cells[MATRIX_SIDE][MATRIX_SIDE] = {{{0}}};
    for (const fr_traffic_pair *pair = traffic->pairs.at;
         pair < traffic->pairs.at + traffic->pairs.count; pair++) {
        cells[pair->from / width][pair->to / width].count += pair->count;
        cells[pair->from / width][pair->to / width].bytes += pair->bytes;
    }
    fr_table table = {.align = &"rrrrrrrrr"[MATRIX_SIDE - side]};
    FR_PUSH(table.cells, fr_copy_text("from \\ to"));
    for (uint32_t to = 0; to < side; to++)
        FR_PUSH(table.cells, fr_copy_text(block_label(to, width, rank_count).text));
    for (uint32_t from = 0; from < side; from++) {
        FR_PUSH(table.cells, fr_copy_text(block_label(from, width, rank_count).text));
        for (uint32_t to = 0; to < side; to++)
            FR_PUSH(table.cells,
                    fr_copy_text(cells[from][to].count
                                     ? fr_show_bytes((double)cells[from][to].bytes).text
                                     : "."));
    }
    fr_table_finish(&table, out);
}

static int by_bytes(const void *a, const void *b)
{
    const fr_traffic_pair *x = a, *y = b;
    return x->bytes != y->bytes ? FR_ORDER(y->bytes, x->bytes)
           : x->from != y->from ? FR_ORDER(x->from, y->from)
                                : FR_ORDER(x->to, y->to);
}

static void print_pairs(const fr_traffic *traffic, size_t top, FILE *out)
{
    FR_VEC(fr_traffic_pair) pairs = {0};
    for (size_t i = 0; i < traffic->pairs.count; i++)
        FR_PUSH(pairs, traffic->pairs.at[i]);
    FR_SORT(pairs, by_bytes);
    fr_table table = {.align = "rrrr"};
    fr_table_row(&table, "from\tto\tmessages\tbytes");
    for (size_t i = 0; i < pairs.count && i < top; i++)
        fr_table_row(&table, "%u\t%u\t%s\t%s", pairs.at[i].from, pairs.at[i].to,
                     fr_show_count(pairs.at[i].count).text,
                     fr_show_bytes((double)pairs.at[i].bytes).text);
    fr_table_finish(&table, out);
    fr_table_rest(pairs.count, top, out);
    free(pairs.at);
}

static void print_sizes(const fr_traffic *traffic, FILE *out)
{
    fr_table table = {.align = "rrrrr"};
    fr_table_row(&table, "bytes from\tto\tmessages\tshare\tin all");
    for (unsigned class = 0; class < FR_SIZE_CLASSES; class ++) {
        const fr_traffic_pair *size = &traffic->sizes[class];
        uint64_t least = class ? UINT64_C(1) << (class - 1) : 0;
        if (size->count)
            fr_table_row(&table, "%s\t%s\t%s\t%s\t%s", fr_show_count(least).text,
                         fr_show_count(class ? 2 * least - 1 : 0).text,
                         fr_show_count(size->count).text,
                         fr_show_share((double)size->count, (double)traffic->count).text,
                         fr_show_bytes((double)size->bytes).text);
    }
    fr_table_finish(&table, out);
}

void fr_view_messages(const fr_report *report, size_t top, FILE *out)
{
    const fr_traffic *traffic = &report->traffic;
    const fr_trace *trace = report->trace;
    fprintf(out, "\nMessages: %s point-to-point, %s, %s unmatched\n",
            fr_show_count(traffic->count).text, fr_show_bytes((double)traffic->bytes).text,
            fr_show_count(fr_trace_sums(trace).unmatched).text);
    if (traffic->outside)
        fprintf(out, "  %s went to other jobs.\n", fr_show_count(traffic->outside).text);
    if (fr_trace_sums(trace).access_count)
        fprintf(out, "  One-sided: %s, %s.\n",
                fr_show_many(fr_trace_sums(trace).access_count, "transfer").text,
                fr_show_bytes(fr_trace_sums(trace).access_bytes).text);
    if (!traffic->count)
        return;
    fputc('\n', out);
    print_matrix(traffic, fr_trace_source(trace)->rank_count, out);
    fputc('\n', out);
    print_pairs(traffic, top, out);
    fputc('\n', out);
    print_sizes(traffic, out);
}
