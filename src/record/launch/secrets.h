/* What may be stored of a command. Runs and pages are passed around, so the values of variables and
 * of arguments that look like secrets give way to a digest, such as hidden-3fa1c2. Equal values get
 * equal digests, by a key that only the user can read. */
#ifndef FR_RECORD_LAUNCH_SECRETS_H
#define FR_RECORD_LAUNCH_SECRETS_H

#include "base/memory.h"

typedef enum { FR_HIDE_SECRETS, FR_HIDE_VARIABLES_TOO } fr_hiding;

/* A word for each of the command's. */
fr_texts fr_words_hide(char *const *command, fr_hiding how);
/* The command from `program` on, which points into it, and without a launcher's words. */
fr_texts fr_words_to_store(char *const *command, char *const *program);
/* The caller frees it. */
char *fr_value_to_store(const char *name, const char *value);
/* Hides the value of a secret parameter also where it stands in these words. */
void fr_words_hide_parameter(fr_texts *words, const char *name, const char *value);

#endif
