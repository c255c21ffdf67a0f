/* A text file in memory, as UTF-8 whose lines end in LF, and ways to take it apart in place. */
#ifndef FR_BASE_TEXT_FILE_H
#define FR_BASE_TEXT_FILE_H
#include "base/error.h"

enum { FR_MAX_TEXT_BYTES = 256000000 };

/* Takes UTF-8, UTF-16, UTF-32 and Windows-1252. Returns NULL and fills err; the caller frees it. */
char *fr_text_file_load(const char *path, fr_error *err);
/* The same from bytes in memory. `path` is for messages. */
char *fr_text_decode(const char *data, size_t size, const char *path, fr_error *err);

typedef struct {
    char *rest;
    size_t number; /* of the line that was returned last */
} fr_lines;

/* The next line, trimmed; NULL after the last. */
char *fr_next_line(fr_lines *lines);
/* The next word between blanks; NULL after the last. */
char *fr_next_word(char **rest);
char *fr_trim(char *text);
/* What follows `word` and its blanks, if the text begins with it in any letter case; else NULL. */
const char *fr_after_word(const char *text, const char *word);
/* Whether a line begins with the word, after any of the characters in `skipped`. */
bool fr_has_line_with(const char *text, const char *skipped, const char *word);
/* Whether the text is, in any letter case, among words that single spaces separate. */
bool fr_is_one_of(const char *text, const char *words);

#endif
