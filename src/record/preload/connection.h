/* The process's socket to the collector. Thread-safe unless it says otherwise; may change errno. */
#ifndef FR_RECORD_PRELOAD_CONNECTION_H
#define FR_RECORD_PRELOAD_CONNECTION_H

#include "format/gap.h"
#include "format/link.h"

/* Only for the thread that is attaching. If there is no collector, it starts the one given, unless
 * that is NULL. Returns 0, or -1 with errno set. */
int fr_connection_open(const char *collector);
/* Also in a forked child, which leaves its parent's alone. */
void fr_connection_close(void);
bool fr_connection_is_open(void);

/* Each of these waits no longer than the collector's board allows. */
bool fr_connection_send(fr_link_message message, fr_link_parcel parcel);
/* Returns 0, or -1 with errno set as fr_link_await does. */
int fr_connection_await_answer(fr_link_type question);
/* Returns whether the collector has changed `word` from `old`. */
bool fr_connection_await_change(_Atomic uint32_t *word, uint32_t old);
bool fr_connection_allows_wait(int64_t *since_ns);

/* Makes the run say that a part of the job is missing. Once for each kind. Keeps errno. */
void fr_report_gap(fr_gap gap, const char *detail);
/* For what cannot reach the run: the process's one line on standard error. */
void fr_warn(const char *reason, const char *detail);

/* The socket is kept out of the program's way. All of these keep errno. */

/* Its descriptor, or -1. */
int fr_connection_socket(void);
bool fr_connection_owns(int fd);
/* The program is about to put something of its own under this number. */
void fr_connection_vacate(int fd);
/* The program has got its lowest free descriptor. Returns whether it will soon need ours. */
bool fr_connection_note_descriptor(int fd);
/* Whether the program has so few left that the recorder must not borrow one, even for a moment. */
bool fr_descriptors_are_scarce(void);

#endif
