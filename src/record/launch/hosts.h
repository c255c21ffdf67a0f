/* The hosts that a job is meant to run on, so that a report can name one that was not recorded. */
#ifndef FR_RECORD_LAUNCH_HOSTS_H
#define FR_RECORD_LAUNCH_HOSTS_H

#include "base/containers/index.h"

enum { FR_MAX_HOSTS = 1 << 16 };

/* Adds the names in a list such as "a:4,b" or "node[01-03,7]", up to FR_MAX_HOSTS. */
void fr_hosts_add_list(fr_index *hosts, const char *list);
/* Adds the first word of each line of a launcher's host file. */
void fr_hosts_add_file(fr_index *hosts, const char *path);
/* Those that the launcher's `count` words name, or else those of the batch job. */
fr_index fr_hosts_expected(char *const *launcher, size_t count);

#endif
