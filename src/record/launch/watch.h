/* What `record` has to do with the collector of its host: one of the host's ranks creates the run
 * and starts the collector, and the others learn the run from that. */
#ifndef FR_RECORD_LAUNCH_WATCH_H
#define FR_RECORD_LAUNCH_WATCH_H

#include "base/error.h"
#include "format/link.h"
#include "format/record.h"

typedef struct {
    const char *name; /* of the run; the next free one is taken if it exists */
    uint64_t key;
    int64_t rank; /* that a launcher has given to this process, or -1 */
    bool force;
    bool shares_launch; /* ranks that ask for other names belong to the same MPI job */
    /* Appends the records of the job file. Only the process that creates the run calls it. */
    void (*describe)(void *context, fr_bytes *records);
    void *context;
} fr_watch_request;

typedef struct {
    fr_link link;
    fr_link_address address;
    char *run, *absolute; /* as the user would name it, and for all processes */
    int64_t started_ns; /* when this process has started the collector, or 0 */
} fr_watch;

enum { FR_WATCH_NO_RUN = -1, FR_WATCH_NO_COLLECTOR = -2 };

/* Keeps the collector alive until fr_watch_leave. Returns 0, or one of the two failures. */
int fr_watch_begin(fr_watch *watch, const fr_watch_request *request, fr_error *err);
/* Waits until the collector has written what it has. Returns false if no answer came. `gaps` has
 * room for FR_LINK_TEXT_BYTES, or is NULL. */
bool fr_watch_leave(fr_watch *watch, fr_task_end how, fr_link_message *status, char *gaps);

/* Starts a collector that has no run, and lets it go. Returns false, with errno set, if that fails.
 */
bool fr_collector_works(void);

#endif
