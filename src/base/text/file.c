#include "base/text/file.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/text/units.h"

#define BLANKS " \t\n\f\v"

enum { STEP_BYTES = 1 << 18, MOST_UTF8_BYTES = 4 };

typedef FR_VEC(char) bytes;

static const char *encoding;

bool fr_text_set_encoding(const char *name)
{
    iconv_t converter = iconv_open("UTF-8", name ? name : "UTF-8");
    if ((intptr_t)converter == -1)
        return false;
    iconv_close(converter);
    encoding = name;
    return true;
}

/* Leaves a zero after the bytes. */
static int unpack(const char *path, size_t most_bytes, bytes *raw, fr_error *err)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    int status = file ? Z_OK : Z_ERRNO;
    struct stat about;
    bool is_too_large = file && stat(path, &about) == 0 && (size_t)about.st_size > most_bytes;
    for (int got = file != NULL; got > 0 && !is_too_large; is_too_large = raw->count > most_bytes) {
        FR_RESERVE(*raw, raw->count + STEP_BYTES + 1);
        got = gzread(file, raw->at + raw->count, STEP_BYTES);
        raw->count += got > 0 ? (size_t)got : 0;
        raw->at[raw->count] = '\0';
        gzerror(file, &status);
    }
    int failure = errno;
    gzclose(file);
    if (status == Z_ERRNO)
        return fr_fail(err, "cannot read %s: %s; check the path", path, strerror(failure));
    if (is_too_large)
        return fr_fail(
            err, "%s holds over %s of text; take a part of it, or check that it is the right file",
            path, fr_show_bytes((double)most_bytes).text);
    return status == Z_OK ? 0
                          : fr_fail(err, "%s is %s; copy it again", path,
                                    status == Z_BUF_ERROR ? "cut short" : "damaged");
}

/* Turns line ends into LF, and drops byte order marks, of which joined files have several. The
 * spaces, minus sign and parentheses that spreadsheets write become the plain ones. */
static void normalise(char *text)
{
    static const char *const swaps[][2] = {{"\r\r\n", "\n"}, {"\r\n", "\n"},  {"\r", "\n"},
                                           {"\ufeff", ""},   {"\u200b", ""},  {"\u00a0", " "},
                                           {"\u202f", " "},  {"\u2009", " "}, {"\u2212", "-"},
                                           {"\uff08", "("},  {"\uff09", ")"}};
    char *to = text;
    for (const char *from = text; *from;) {
        size_t i = *from >= ' ' && *from <= '~' ? FR_COUNT(swaps) : 0;
        while (i < FR_COUNT(swaps) && strncmp(from, swaps[i][0], strlen(swaps[i][0])) != 0)
            i++;
        if (i == FR_COUNT(swaps)) {
            *to++ = *from++;
        } else {
            from += strlen(swaps[i][0]);
            to = mempcpy(to, swaps[i][1], strlen(swaps[i][1]));
        }
    }
    *to = '\0';
}

static char *decode(bytes raw, const char *path, fr_error *err)
{
    size_t space = encoding ? MOST_UTF8_BYTES * raw.count : raw.count, line = 1;
    char *text = fr_alloc(space + 1, 1), *to = text;
    iconv_t converter = iconv_open("UTF-8", encoding ? encoding : "UTF-8");
    iconv(converter, &raw.at, &raw.count, &to, &space);
    iconv_close(converter);
    bool is_text = !raw.count && text + strlen(text) == to;
    normalise(text);
    if (is_text)
        return text;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        line++;
    fr_fail(err,
            "%s:%zu: this is not text in %s; name its encoding, as in --encoding WINDOWS-1252 or "
            "--encoding UTF-16, or if it is a workbook save it as CSV",
            path, line, encoding ? encoding : "UTF-8");
    free(text);
    return NULL;
}

static bool is_ascii_with_lf(bytes raw)
{
    unsigned char other = 0;
    for (const unsigned char *at = (void *)raw.at; raw.count--; at++)
        other |= (*at == 0) | (*at == '\r') | (*at > 127);
    return !other;
}

char *fr_text_file_load(const char *path, size_t most_bytes, fr_error *err)
{
    bytes raw = {0};
    int failed = unpack(path, most_bytes, &raw, err);
    /* Nearly all accounting logs need no decoding, which would take as long as their simulation. */
    if (!failed && !encoding && is_ascii_with_lf(raw))
        return raw.at;
    char *text = failed ? NULL : decode(raw, path, err);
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
