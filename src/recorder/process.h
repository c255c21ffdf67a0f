/* The recorded process's connection to the collector. Thread-safe; may change errno. */
#ifndef FR_RECORDER_PROCESS_H
#define FR_RECORDER_PROCESS_H

#include "format/link.h"
#include "format/ring.h"

/* Connects on the first call. Returns whether this process is being recorded. */
bool fr_process_connect(bool quietly);
/* Whether a call on a file is a reason to record this process. For a launcher it never is, and for
 * a shell only if the call `transfers` data. */
bool fr_process_wants_files(bool transfers);
/* Whether this is a child of vfork, which runs in its parent's memory. */
bool fr_process_is_borrowed(void);
/* The descriptor of the connection, or -1; and whether `fd` is that. Both keep errno. */
int fr_process_socket(void);
bool fr_process_owns(int fd);
/* Before an exec or _exit. Returns whether to call fr_process_stay if that fails. Both keep errno.
 */
bool fr_process_announce_departure(void);
void fr_process_stay(void);
void fr_process_note_init(void);
/* Whether `forerun record` asked for a recording. */
bool fr_process_is_wanted(void);
void fr_process_note_finalize(void);
/* A forked child is left alone, until it uses a file or this is called because it starts MPI. */
void fr_process_adopt_child(void);

bool fr_process_send(fr_link_message message, const int *fds, size_t fd_count);
/* Asks for the rings to be drained. Returns false if the collector is gone. */
bool fr_process_notify(void);
/* Waits until the collector changes `word` from `old`, and returns its value either way. */
uint32_t fr_process_await(_Atomic uint32_t *word, uint32_t old, int timeout_ms);

/* Prints the process's first warning, and none after it. */
void fr_process_warn(const char *format, ...) __attribute__((format(gnu_printf, 1, 2)));
void fr_process_give_up(const char *reason);

int64_t fr_process_begin_ns(void);
bool fr_process_uses_counter(void);
fr_sampler fr_process_sampler(void);
uint64_t fr_process_launch_key(void);

/* The first ring stays mapped to the end: the collector answers the process as a whole there. */
fr_ring *fr_process_first_ring(void);
void fr_process_offer_first_ring(fr_ring *ring);

#endif
