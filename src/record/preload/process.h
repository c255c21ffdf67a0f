/* The recorded process: its settings, its start, its forks and its end. Thread-safe. */
#ifndef FR_RECORD_PRELOAD_PROCESS_H
#define FR_RECORD_PRELOAD_PROCESS_H

#include "format/link.h"
#include "format/ring.h"

/* What `forerun record` has asked for. */
typedef struct {
    fr_link_address address;
    fr_sampler sampler;
    char run[PATH_MAX], collector[PATH_MAX];
} fr_recorder_settings;

const fr_recorder_settings *fr_process_settings(void);
/* Whether it has asked for a recording at all. */
bool fr_process_is_wanted(void);
/* Whether a call on a file is a reason to record this process. For a launcher it never is, and for
 * a shell only if the call `transfers` data. */
bool fr_process_wants_files(bool transfers);
/* Or one of a launcher's daemons. */
bool fr_process_is_launcher(void);
/* Whether this is a child of vfork, which runs in its parent's memory. */
bool fr_process_is_borrowed(void);

/* A child of clone or _Fork runs no handlers, and would write to its parent's rings. It shows by
 * this mark, which the kernel clears in a child. */
extern bool *fr_process_mark;
void fr_process_adopt_child(void);

static inline void fr_process_check_fork(void)
{
    if (__builtin_expect(!*fr_process_mark, 0))
        fr_process_adopt_child();
}

/* Only for the thread that is attaching. Returns whether this process is being recorded. If it may
 * have nothing to do with MPI, it connects `quietly`: no collector is then no fault. */
bool fr_process_connect(bool quietly);
/* Ends the process's recording for good, and lets go of its descriptor. */
void fr_process_give_up(void);
/* The same with a gap, and from then on the calling thread makes no system call of ours. Keeps
 * errno. */
void fr_process_withdraw(void);
/* The program has got its lowest free descriptor, or -1. Keeps errno. */
void fr_process_note_descriptor(int fd);

/* Before an exec or _exit. Returns whether to call fr_process_stay if that fails. Both keep errno.
 */
bool fr_process_announce_departure(void);
void fr_process_stay(void);
void fr_process_note_init(void);
void fr_process_note_finalize(void);
/* Before a library is closed, and once one has really gone. */
void fr_process_prepare_unload(void);
void fr_process_note_unload(void);

/* Asks for the rings to be drained. Unless it `insists`, it may take a collector that is gone for
 * one that is busy. Returns false if it is gone. */
bool fr_process_notify(bool insists);

int64_t fr_process_begin_ns(void);
bool fr_process_uses_counter(void);
uint64_t fr_process_launch_key(void);

/* The first ring stays mapped to the end: the collector answers the process as a whole there. */
fr_ring *fr_process_first_ring(void);
void fr_process_set_first_ring(fr_ring *ring);

#endif
