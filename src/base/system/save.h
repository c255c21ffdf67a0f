/* Puts a text into its file: whole or not at all, and over no other unless told to. */
#ifndef FR_BASE_SYSTEM_SAVE_H
#define FR_BASE_SYSTEM_SAVE_H

#include <stdio.h>

#include "base/error.h"

/* Even with force, a file is replaced only if it is empty, or shows by its name or its first bytes
 * that it is of this kind. So a slip of the hand costs no source file, table or run. */
typedef struct {
    const char *option; /* that names the file */
    const char *noun;
    const char *names; /* a pattern for fnmatch with FNM_EXTMATCH, or NULL */
    const char *marker;
} fr_file_kind;

/* Fails if fr_save_text would, as far as that can be told before there is a text. */
int fr_save_check(const char *path, const fr_file_kind *kind, bool force, fr_error *err);
/* Writes under a temporary name, and renames. Only `force` replaces a file. */
int fr_save_text(const char *text, const char *path, const fr_file_kind *kind, bool force,
                 fr_error *err);

/* Creates `draft`, which is to take the place of `path`, with the permissions of that if it exists.
 * They return NULL or -1, with errno set. */
FILE *fr_open_draft(const char *draft, const char *path);
int fr_make_draft_folder(const char *draft, const char *path);

/* Reads the file's first bytes, and ends them with a zero. Returns their number. */
size_t fr_read_head(const char *path, char *text, size_t size);

#endif
