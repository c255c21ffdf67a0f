/* A text file in memory, as UTF-8 whose lines end in LF, and ways to take it apart in place. */
#ifndef FR_BASE_TEXT_FILE_H
#define FR_BASE_TEXT_FILE_H
#include "base/error.h"

/* Sets the encoding of all files that this process loads, by a name that iconv knows. It is UTF-8
 * at first, and for NULL. Borrows the name. Returns false if it is unknown. */
bool fr_text_set_encoding(const char *name);

/* Reads a plain or gzipped file, or standard input for "-". `most_bytes` holds after unpacking.
 * Returns NULL and fills err; the caller frees the text. */
char *fr_text_file_load(const char *path, size_t most_bytes, fr_error *err);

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
