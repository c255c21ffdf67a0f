#include "base/text/file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

#define BLANKS " \t\n\f\v"

typedef FR_VEC(char) bytes;

static int read_all(const char *path, bytes *raw, fr_error *err)
{
    enum { STEP = 1 << 16 };
    FILE *file = fopen(path, "re");
    if (!file)
        return fr_fail(err, "cannot read %s: %s; check the path", path, strerror(errno));
    struct stat status;
    bool too_large = fstat(fileno(file), &status) == 0 && status.st_size > FR_MAX_TEXT_BYTES;
    for (size_t got = STEP; got == STEP && !too_large;) {
        FR_RESERVE(*raw, raw->count + STEP);
        got = fread(raw->at + raw->count, 1, STEP, file);
        raw->count += got;
        too_large = raw->count > FR_MAX_TEXT_BYTES;
    }
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return fr_fail(err, "cannot read %s: %s; check the path", path, strerror(failure));
    return too_large
               ? fr_fail(err,
                         "%s is larger than %d MB; split it, or check that it is the right file",
                         path, FR_MAX_TEXT_BYTES / 1000000)
               : 0;
}

static bool begins(const bytes *raw, const char *mark, size_t size)
{
    return raw->count >= size && memcmp(raw->at, mark, size) == 0;
}

static const char *encoding_of(const bytes *raw)
{
    if (begins(raw, "\xff\xfe\0\0", 4) || begins(raw, "\0\0\xfe\xff", 4))
        return "UTF-32";
    if (begins(raw, "\xff\xfe", 2) || begins(raw, "\xfe\xff", 2))
        return "UTF-16";
    if (raw->count >= 2 && !raw->at[0] != !raw->at[1])
        return raw->at[0] ? "UTF-16LE" : "UTF-16BE";
    return "UTF-8";
}

/* NULL unless all of it is text in that encoding. */
static char *decode(const bytes *raw, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t left = raw->count, room = strcmp(encoding, "UTF-8") == 0 ? left : 3 * left;
    char *text = fr_alloc(room + 1, 1), *from = raw->at, *to = text;
    bool sound = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (sound && text + strlen(text) == to)
        return text;
    free(text);
    return NULL;
}

/* The size of a terminal's colour code, or of the fence of a pasted block, at `at`; or 0. */
static size_t decoration_size(const char *at, bool begins_line)
{
    if (begins_line && strncmp(at, "```", 3) == 0)
        return strcspn(at, "\r\n");
    size_t size = at[0] == '\x1b' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
    return size && at[size] == 'm' ? size + 1 : 0;
}

/* Also drops byte-order marks, of which joined files have several, and DOS's end mark. Spreadsheets
 * and word processors have their own spaces and minus sign. */
static void normalise(char *text)
{
    static const char *const swaps[][2] = {{"\r\r\n", "\n"}, {"\r\n", "\n"},  {"\r", "\n"},
                                           {"\x1a", ""},     {"\ufeff", ""},  {"\u200b", ""},
                                           {"\u00a0", " "},  {"\u202f", " "}, {"\u2009", " "},
                                           {"\u2212", "-"},  {"\uff08", "("}, {"\uff09", ")"}};
    char *to = text;
    for (const char *from = text; *from;) {
        size_t i = *from >= ' ' && *from <= '~' ? FR_COUNT(swaps) : 0;
        while (i < FR_COUNT(swaps) && strncmp(from, swaps[i][0], strlen(swaps[i][0])) != 0)
            i++;
        size_t decoration = decoration_size(from, to == text || to[-1] == '\n');
        if (decoration) {
            from += decoration;
        } else if (i == FR_COUNT(swaps)) {
            *to++ = *from++;
        } else {
            from += strlen(swaps[i][0]);
            to = mempcpy(to, swaps[i][1], strlen(swaps[i][1]));
        }
    }
    *to = '\0';
}

char *fr_text_decode(const char *data, size_t size, const char *path, fr_error *err)
{
    const bytes raw = {(char *)data, size, size};
    char *text = decode(&raw, encoding_of(&raw));
    text = text ? text : decode(&raw, "WINDOWS-1252");
    if (text)
        normalise(text);
    else if (begins(&raw, "PK\3\4", 4) || begins(&raw, "\xd0\xcf\x11\xe0", 4))
        fr_fail(err, "%s is a workbook or an archive; save its table as CSV", path);
    else
        fr_fail(err, "%s is not text; unpack it, or save it as UTF-8", path);
    return text;
}

char *fr_text_file_load(const char *path, fr_error *err)
{
    bytes raw = {0};
    char *text = read_all(path, &raw, err) ? NULL : fr_text_decode(raw.at, raw.count, path, err);
    free(raw.at);
    return text;
}

char *fr_trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

char *fr_next_line(fr_lines *lines)
{
    if (!lines->rest)
        return NULL;
    lines->number++;
    return fr_trim(strsep(&lines->rest, "\n"));
}

char *fr_next_word(char **rest)
{
    if (*rest)
        *rest += strspn(*rest, BLANKS);
    return *rest && **rest ? strsep(rest, BLANKS) : NULL;
}

const char *fr_after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(text, word, length) != 0 || !strchr(BLANKS, text[length]))
        return NULL;
    return text + length + strspn(text + length, " \t");
}

bool fr_has_line_with(const char *text, const char *skipped, const char *word)
{
    for (const char *line = text; *line; line += *line == '\n') {
        if (fr_after_word(line + strspn(line, skipped), word))
            return true;
        line = strchrnul(line, '\n');
    }
    return false;
}

bool fr_is_one_of(const char *text, const char *words)
{
    for (size_t length = strlen(text); *words; words += *words == ' ') {
        size_t size = strcspn(words, " ");
        if (size == length && strncasecmp(text, words, size) == 0)
            return true;
        words += size;
    }
    return false;
}
