/* Puts a text into its file: whole or not at all, and over no other unless told to. `option` is the
 * one that named the file, for messages. */
#ifndef FR_BASE_SAVE_H
#define FR_BASE_SAVE_H

#include "base/error.h"

/* Fails if fr_save_text would, as far as that can be told before there is a text. */
int fr_save_check(const char *path, const char *option, bool force, fr_error *err);
/* Writes under a temporary name, and renames. Only `force` replaces a file. */
int fr_save_text(const char *text, const char *path, const char *option, bool force, fr_error *err);

#endif
