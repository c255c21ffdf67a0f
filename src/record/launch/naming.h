/* Names a new run. */
#ifndef FR_RECORD_LAUNCH_NAMING_H
#define FR_RECORD_LAUNCH_NAMING_H

/* `output` with %j expanded, or without one a name after the program. The caller frees it. */
char *fr_run_name(const char *output, char *const *program);

/* `name` for 1, and then name-2.run, name-3.run and so on. The caller frees it. */
char *fr_numbered_name(const char *name, int number);

#endif
