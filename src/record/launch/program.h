/* What a command will run, and whether that can be recorded. */
#ifndef FR_RECORD_LAUNCH_PROGRAM_H
#define FR_RECORD_LAUNCH_PROGRAM_H

#include "format/names.h"

typedef struct {
    bool is_elf;
    const char *obstacle; /* why it cannot be recorded and what to do, or NULL */
    char mpi_library[64]; /* that it is linked with directly, or "" */
} fr_program;

fr_program fr_program_inspect(const char *path);

/* The executable that a shell would run for `word`, or NULL. With `or_here`, the working directory
 * is tried last, as launchers do. The caller frees it. */
char *fr_program_locate(const char *word, bool or_here);

/* The position of the word that names the user's program, past any launcher and its options. */
size_t fr_find_program_word(char *const *command);
/* The same after the first word, whatever that is, and before any colon. 0 if there is none. */
size_t fr_find_program_after(char *const *command);
/* Whether the first word is a launcher, or a program such as env. */
bool fr_starts_another(char *const *words);

/* How an option of a launcher or a container engine takes a variable. */
typedef enum { FR_SETS_NOTHING, FR_SETS_ASSIGNMENT, FR_SETS_NAME_AND_VALUE } fr_setting_option;
fr_setting_option fr_setting_option_of(const char *word);

#endif
