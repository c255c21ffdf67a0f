/* Asks a program of the system. */
#ifndef FR_BASE_SYSTEM_CAPTURE_H
#define FR_BASE_SYSTEM_CAPTURE_H

/* What it prints, or "" if it takes over 3 s. `setting` is NAME=VALUE or NULL. The caller frees it.
 */
char *fr_output_of(char *const *command, const char *setting);

#endif
