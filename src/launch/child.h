/* Runs the user's command, and keeps a collector alive while it does. */
#ifndef FR_LAUNCH_CHILD_H
#define FR_LAUNCH_CHILD_H

#include "format/link.h"

enum { FR_EXIT_CANNOT_RUN = 126, FR_EXIT_NOT_FOUND = 127 };

/* Runs `path` with the arguments `command`, passes signals on to it, and returns its status as a
 * shell would. If it cannot be started, *failure is the errno. Inside a launcher, which signals the
 * program itself, only SIGTERM is passed on. */
int fr_run_child(const char *path, char *const *command, bool inside_launcher, int *failure);

/* Returns the connection to this host's collector, or -1 with errno set. */
int fr_collector_watch(const char *run, uint64_t key);
/* Waits until the collector has written what it has, and closes the connection. Returns false if
 * no answer came. */
bool fr_collector_leave(int socket, fr_link_message *status);

#endif
