/* Child processes. */
#ifndef FR_BASE_SYSTEM_PROCESS_H
#define FR_BASE_SYSTEM_PROCESS_H

#include <signal.h>
#include <sys/types.h>

#include "base/common.h"

/* How a child differs from its parent. With all zeros it does not. */
typedef struct {
    bool redirects; /* its input is then empty, and it prints to the next two */
    int output, errors; /* descriptors, or -1 to discard */
    int parent_death_signal;
    const sigset_t *blocked_signals;
} fr_fork_setup;

/* Returns as fork() does. */
pid_t fr_fork(fr_fork_setup setup);
/* The status that a shell would give for one from waitpid(). */
int fr_shell_status(int wait_status);

/* Runs a program of the system. Returns what it prints, or "" if it takes over 3 s. The caller
 * frees that. `setting` is NAME=VALUE for its environment, or NULL. */
char *fr_output_of(char *const *command, const char *setting);

#endif
