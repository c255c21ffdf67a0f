#include "queue/input.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/text/file.h"
#include "base/text/units.h"

enum { STEP = 1 << 20 };

typedef FR_VEC(char) bytes;

static int refuse(const char *path, size_t most_bytes, fr_error *err)
{
    return fr_fail(
        err, "%s holds over %s of text; take a part of it, or check that it is the right file",
        path, fr_show_bytes((double)most_bytes).text);
}

static int read_all(gzFile file, const char *path, size_t most_bytes, bytes *text, fr_error *err)
{
    for (int got = 1; got > 0;) {
        FR_RESERVE(*text, text->count + STEP + 1);
        got = gzread(file, text->at + text->count, STEP);
        text->count += got > 0 ? (size_t)got : 0;
        if (text->count > most_bytes)
            return refuse(path, most_bytes, err);
    }
    int status, error = errno;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return fr_fail(err, "cannot read %s: %s; check the path", path, strerror(error));
    if (status != Z_OK)
        return fr_fail(err, "%s is %s; copy it again", path,
                       status == Z_BUF_ERROR ? "cut short" : "damaged");
    text->at[text->count] = '\0';
    return 0;
}

static bool is_plain(const bytes *text)
{
    unsigned char odd = 0;
    for (size_t i = 0; i < text->count; i++) {
        unsigned char letter = (unsigned char)text->at[i];
        odd |= (letter > '~') | (letter == '`') |
               ((letter < ' ') & (letter != '\n') & (letter != '\t'));
    }
    return !odd;
}

char *fr_queue_load_text(const char *path, size_t most_bytes, fr_error *err)
{
    bool is_input = strcmp(path, "-") == 0;
    struct stat status;
    if (!is_input && stat(path, &status) == 0 && (size_t)status.st_size > most_bytes) {
        refuse(path, most_bytes, err);
        return NULL;
    }
    gzFile file = is_input ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!file) {
        fr_fail(err, "cannot read %s: %s; check the path", path, strerror(errno));
        return NULL;
    }
    gzbuffer(file, STEP / 4);
    bytes raw = {0};
    int failed = read_all(file, path, most_bytes, &raw, err);
    gzclose(file);
    /* Nearly all logs need no decoding, which would take as long as the simulation. */
    if (!failed && is_plain(&raw))
        return raw.at;
    char *text = failed ? NULL : fr_text_decode(raw.at, raw.count, path, err);
    free(raw.at);
    return text;
}
