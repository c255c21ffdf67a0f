/* Runs the user's command, and sees to it that each signal reaches it once. */
#ifndef FR_RECORD_LAUNCH_CHILD_H
#define FR_RECORD_LAUNCH_CHILD_H

#include <signal.h>

#include "base/common.h"

enum { FR_EXIT_CANNOT_RUN = 126, FR_EXIT_NOT_FOUND = 127 };

typedef struct {
    int status; /* as a shell would give it */
    int signal; /* that has ended it, or 0 */
    int failure; /* the errno, if it could not be started */
    sigset_t mask_before;
} fr_child_end;

/* Runs `path` with the arguments `command`. `link` is the socket to the collector, or -1. Signals
 * stay blocked afterwards, so that a late one cannot change the job's status or cut its run short.
 */
fr_child_end fr_run_child(const char *path, char *const *command, bool inside_launcher, int link);
/* Discards those, and unblocks them. */
void fr_child_release_signals(const fr_child_end *end);

#endif
