/* What recorder, collector and `record` must all ask of the host in the same way. Needs libc alone.
 */
#ifndef FR_FORMAT_HOST_H
#define FR_FORMAT_HOST_H

#include <sys/types.h>

#include "base/common.h"

/* Identifies the MPI job that this process was started in, alike on all its hosts; 0 if no
 * launcher started it. Not thread-safe. */
uint64_t fr_launch_key(void);

/* Whether the kernel keeps time with the cycle counter, which proves it steady on all cores. */
bool fr_counter_is_steady(void);

/* Opens a perf event that samples the calling thread, perhaps with its stack. Returns it, or -1
 * with errno set. */
int fr_perf_open(bool with_stack);
enum {
    FR_SAMPLE_PERIOD_NS = 1003009,
    FR_STACK_PERIOD_NS = 20011007,
    FR_STACK_BYTES = 1 << 13,
    FR_PERF_RING_BYTES = 1 << 18
};

/* Whether an absolute path lies in /proc, /sys or /dev, apart from /dev/shm. With `is_file` it is
 * known to be a file or a block device, and so counts even in /dev. */
bool fr_is_pseudo_file(const char *path, bool is_file);

/* Reads the start of a small file as text, with no allocation. Returns its length, or -1. */
ssize_t fr_read_small_file(const char *path, char *text, size_t size);

#endif
