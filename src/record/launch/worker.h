/* Runs one function after another, each in a process of its own, until a signal asks for an end. */
#ifndef FR_RECORD_LAUNCH_WORKER_H
#define FR_RECORD_LAUNCH_WORKER_H
#include <signal.h>

#include "base/common.h"

typedef struct {
    sigset_t signals, before;
    int stopped_by; /* a signal, or 0 */
} fr_workers;

/* Holds back the signals that end a process, unless they are ignored, until fr_workers_end. */
fr_workers fr_workers_begin(void);
bool fr_workers_are_stopped(fr_workers *workers);
void fr_workers_end(fr_workers *workers);

typedef struct {
    int (*work)(void *context); /* returns an exit status */
    void (*tick)(void *context); /* in this process, every second */
    void *context;
    int log; /* takes the worker's output; its input is empty */
} fr_assignment;

/* Passes signals on, and returns the status as a shell would, or -1 with errno set. */
int fr_workers_run(fr_workers *workers, const fr_assignment *assignment);

#endif
