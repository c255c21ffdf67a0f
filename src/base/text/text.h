/* Text that came from users, made safe to show. Every result is the caller's to free. */
#ifndef FR_BASE_TEXT_TEXT_H
#define FR_BASE_TEXT_TEXT_H

#include <stdio.h>

#include "base/common.h"

/* Valid UTF-8 with no control characters: anything else becomes \xNN. */
char *fr_text_printable(const char *text);
/* One word for a POSIX shell, quoted if it has to be. */
char *fr_text_shell_word(const char *text);
/* Printable text as a cell of CSV that no spreadsheet takes for a formula. */
char *fr_text_csv_cell(const char *text);
/* The words as one shell command. */
char *fr_text_command(const char *const *words, size_t count);

/* Columns that valid UTF-8 takes, at one for each character. */
size_t fr_text_width(const char *text);
/* The size of the longest start of valid UTF-8 that has whole characters, and at most that size. */
size_t fr_text_prefix_size(const char *text, size_t most);
bool fr_text_starts_with_any(const char *text, const char *const *prefixes, size_t count);
/* What follows the last slash. Points into `path`. */
const char *fr_text_basename(const char *path);

/* A path, printable, without as many of its first folders as it takes to come near `width`. */
char *fr_text_short_path(const char *path, size_t width);

/* Prints printable text and a newline, broken at spaces to fit 100 columns. The cursor is at
 * `column`, and later lines are indented to it. */
void fr_text_wrap(FILE *out, size_t column, const char *text);

#endif
