#include "base/text/text.h"

#include <string.h>

#include "base/memory.h"

enum { LINE_WIDTH = 100 };

/* Length of the printable UTF-8 character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    size_t length = text[0] >= 0xf8   ? 0
                    : text[0] >= 0xf0 ? 4
                    : text[0] >= 0xe0 ? 3
                    : text[0] >= 0xc0 ? 2
                                      : 0;
    if (!length)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < smallest[length] || code > 0x10ffff || surrogate || reorders ? 0 : length;
}

char *fr_text_printable(const char *text)
{
    char *result = fr_alloc(4 * strlen(text) + 1, 1), *to = result;
    for (const unsigned char *from = (const unsigned char *)text; *from;) {
        size_t length = printable_length(from);
        if (length)
            to = mempcpy(to, from, length);
        else
            to += snprintf(to, 5, "\\x%02x", *from);
        from += length ? length : 1;
    }
    return result;
}

char *fr_text_shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*text && !text[strspn(text, plain)])
        return fr_copy_text(text);
    char *result = fr_alloc(4 * strlen(text) + 3, 1), *to = result;
    *to++ = '\'';
    for (; *text; text++) {
        if (*text == '\'')
            to = stpcpy(to, "'\\''");
        else
            *to++ = *text;
    }
    *to = '\'';
    return result;
}

char *fr_text_command(const char *const *words, size_t count)
{
    FR_VEC(char) command = {0};
    for (size_t i = 0; i < count; i++) {
        FR_AUTO char *word = fr_text_shell_word(words[i]);
        if (i)
            FR_PUSH(command, ' ');
        for (const char *at = word; *at; at++)
            FR_PUSH(command, *at);
    }
    FR_PUSH(command, '\0');
    return command.at;
}

static size_t width_of(const char *text, size_t size)
{
    size_t width = 0;
    for (size_t i = 0; i < size; i++)
        width += ((unsigned char)text[i] & 0xc0) != 0x80;
    return width;
}

size_t fr_text_width(const char *text)
{
    return width_of(text, strlen(text));
}

size_t fr_text_prefix_size(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

bool fr_text_starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

const char *fr_text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *fr_text_short_path(const char *path, size_t width)
{
    const char *tail = path;
    while (strlen(tail) > width && strchr(tail + 1, '/'))
        tail = strchr(tail + 1, '/');
    FR_AUTO char *shortened = fr_format("%s%s", tail == path ? "" : "...", tail);
    return fr_text_printable(shortened);
}

/* A number keeps its unit. */
static size_t word_size(const char *text)
{
    size_t size = strcspn(text, " ");
    if (!size || !text[size] || !strchr("0123456789", text[size - 1]))
        return size;
    const char *next = text + size + 1, *last = next + (*next && strchr("numkMGTP", *next));
    return *last && strchr("sB", *last) && strchr(" .,;:", last[1]) ? size + 1 + strcspn(next, " ")
                                                                    : size;
}

void fr_text_wrap(FILE *out, size_t column, const char *text)
{
    for (size_t at = column; *text; text += strspn(text, " ")) {
        size_t size = word_size(text), width = width_of(text, size);
        if (at > column && at + 1 + width > LINE_WIDTH) {
            fprintf(out, "\n%*s", (int)column, "");
            at = column;
        } else if (at > column) {
            fputc(' ', out);
            at++;
        }
        fwrite(text, 1, size, out);
        at += width;
        text += size;
    }
    fputc('\n', out);
}

/* A spreadsheet takes these, also in their wide forms and after blanks, as starting a formula. */
static bool starts_formula(const char *text)
{
    static const char *const wide[] = {"\uff1d", "\uff0b", "\uff0d", "\uff20"};
    text += strspn(text, " \"");
    return fr_text_starts_with_any(text, wide, FR_COUNT(wide)) || (*text && strchr("=+-@", *text));
}

/* Where the list separator is a semicolon, one in the text begins a cell even between quotes. */
char *fr_text_csv_cell(const char *text)
{
    char *cell = FR_NEW(char, 3 * strlen(text) + 3), *at = cell;
    bool quoted = strpbrk(text, "\",; ");
    if (quoted)
        *at++ = '"';
    for (const char *each = text; *each; each++) {
        if ((each == text || each[-1] == ';') && starts_formula(each))
            *at++ = '\'';
        if (*each == '"')
            *at++ = '"';
        *at++ = *each;
    }
    if (quoted)
        *at = '"';
    return cell;
}
