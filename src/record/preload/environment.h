/* Keeps the variables that bring the recorder into a process, also where a script has set
 * LD_PRELOAD for itself or cleared the environment. */
#ifndef FR_RECORD_PRELOAD_ENVIRONMENT_H
#define FR_RECORD_PRELOAD_ENVIRONMENT_H

#include "base/common.h"

/* Once, when the process starts. */
void fr_environment_remember(void);

/* Returns `environment` if that will do for a new process, and otherwise a mended copy. Keeps
 * errno, and is safe in a child of vfork. */
char *const *fr_environment_mend(char *const *environment);
/* The same for a command that system or popen will give to a shell. */
const char *fr_environment_mend_command(const char *command);
/* Ends the life of the calling thread's copy. Keeps errno. */
void fr_environment_release(void);

/* Reports a gap if this command of a launcher leaves our variables behind. */
void fr_environment_check_launcher(char *const *words);

#endif
