/* A result as text. */
#include <string.h>

#include "base/text/text.h"
#include "present/blocks.h"

enum { INDENT = 2, GAP = 2, LINE_WIDTH = 100 };

static void print_facts(const fr_block *block, FILE *out)
{
    for (size_t i = 0; i < block->columns.count; i++)
        fprintf(out, "%s%s", i ? "    " : "", block->rows.at->cells.at[i].text);
    fputc('\n', out);
}

static void print_figures(const fr_block *block, FILE *out)
{
    for (size_t i = 0, column = 0; i < block->columns.count; i++) {
        const char *label = block->columns.at[i].label, *text = block->rows.at->cells.at[i].text;
        size_t width = fr_text_width(label) + 1 + fr_text_width(text);
        const char *gap = !i ? "  " : column + 3 + width > LINE_WIDTH ? "\n  " : "   ";
        column = (*gap == '\n' || !i ? INDENT : column + 3) + width;
        fprintf(out, "%s%s %s", gap, label, text);
    }
    fputc('\n', out);
}

/* Without a row, it prints the labels. Blanks are held back until text follows them, so that no
 * line ends in one. */
static void print_row(const fr_block *block, const fr_block_row *row, const size_t *widths,
                      FILE *out)
{
    size_t blanks = 0, column = 0;
    for (size_t i = 0; i < block->columns.count; i++) {
        const fr_block_column *about = &block->columns.at[i];
        const char *text = row ? row->cells.at[i].text : about->label;
        if (!about->is_used)
            continue;
        size_t padding = widths[i] - fr_text_width(text);
        blanks += GAP + (about->is_number ? padding : 0);
        if (*text && block->wraps && i + 1 == block->columns.count) {
            fprintf(out, "%*s", (int)blanks, "");
            fr_text_wrap(out, column + GAP, text);
            return;
        }
        for (const char *end;
             block->has_pieces && i + 1 == block->columns.count && (end = strstr(text, "; "));
             text = end + 2) {
            fprintf(out, "%*s%.*s\n", (int)blanks, "", (int)(end - text), text);
            blanks = column + GAP;
        }
        if (*text) {
            fprintf(out, "%*s%s", (int)blanks, "", text);
            blanks = 0;
        }
        blanks += about->is_number ? 0 : padding;
        column += GAP + widths[i];
    }
    fputc('\n', out);
}

static void print_table(const fr_block *block, FILE *out)
{
    FR_AUTO size_t *widths = FR_NEW(size_t, block->columns.count);
    bool has_labels = false;
    for (size_t i = 0; i < block->columns.count; i++) {
        widths[i] = fr_text_width(block->columns.at[i].label);
        has_labels |= widths[i] > 0;
        FR_EACH (each, block->rows) {
            size_t width = fr_text_width(each->cells.at[i].text);
            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    if (block->text) {
        fr_text_wrap(out, 0, block->text);
        fputc('\n', out);
    }
    if (has_labels)
        print_row(block, NULL, widths, out);
    FR_EACH (row, block->rows)
        print_row(block, row, widths, out);
    if (block->row_count > block->rows.count)
        fprintf(out, "  and %s more%s\n", fr_show_count(block->row_count - block->rows.count).text,
                block->follows_top ? "; --top shows them" : "");
}

static void print_sentence(const fr_block *block, FILE *out)
{
    const char *lead = block->tone == FR_TONE_NOTE ? "Note:" : block->lead;
    fprintf(out, "%*s%s%s", INDENT, "", lead ? lead : "", lead ? " " : "");
    fr_text_wrap(out, INDENT + (lead ? fr_text_width(lead) + 1 : 0), block->text);
}

/* Lines of one kind form a paragraph. */
static bool continues(const fr_block *before, const fr_block *block)
{
    return before->kind == block->kind && block->kind != FR_BLOCK_TABLE &&
           block->kind != FR_BLOCK_SECTION && before->tone == block->tone &&
           !before->lead == !block->lead;
}

void fr_print_blocks(const fr_result *result, FILE *out)
{
    const fr_block *before = NULL;
    FR_EACH (each, result->blocks) {
        const fr_block *block = *each;
        if (block->tone == FR_TONE_HEADLINE)
            continue;
        if (before && !continues(before, block))
            fputc('\n', out);
        before = block;
        switch (block->kind) {
        case FR_BLOCK_FACTS:
            print_facts(block, out);
            break;
        case FR_BLOCK_SECTION:
            fprintf(out, "%s%s", block->lead, block->text ? ": " : "\n");
            if (block->text)
                fr_text_wrap(out, fr_text_width(block->lead) + 2, block->text);
            break;
        case FR_BLOCK_SENTENCE:
            print_sentence(block, out);
            break;
        case FR_BLOCK_FIGURES:
            print_figures(block, out);
            break;
        case FR_BLOCK_TABLE:
            print_table(block, out);
        }
    }
}
