/* A timer on a thread's CPU time, whose signal the program can neither receive nor block.
 *
 * glibc keeps two signals for itself: its sigaction refuses them, its masks and signal sets leave
 * them out, and its own handler ignores any that it has not sent. The timer uses one of them. Its
 * handler runs on an alternate stack, so it takes nothing from a small stack or a coroutine's. */
#ifndef FR_RECORD_PRELOAD_TIMER_H
#define FR_RECORD_PRELOAD_TIMER_H

#include <signal.h>
#include <ucontext.h>

#include "base/common.h"

/* Is called in the signal handler. It must keep errno. */
typedef struct fr_timer_client {
    void (*expire)(struct fr_timer_client *client, const ucontext_t *context);
} fr_timer_client;

/* Gives the calling thread its one timer, in the place of any earlier one. */
bool fr_timer_start(fr_timer_client *client, int64_t period_ns, bool repeats);
/* Also in the signal handler. */
void fr_timer_set_period(int64_t period_ns);
/* Whether the timer also runs while the kernel works for the thread. */
bool fr_timer_counts_kernel(void);
/* The thread's time in user code and in the kernel, as the timer's ticks have counted them. */
void fr_timer_read(int64_t *user_ns, int64_t *system_ns);
/* When the thread ends. Also releases the alternate stack. */
void fr_timer_stop(void);
/* Around an exec, which would leave a pending signal to its default action: the end. */
void fr_timer_pause(bool pauses);
/* A child of fork has no timer. */
void fr_timer_forget(void);
/* glibc installs its own handler when the first thread is created, and the timers fall silent. */
void fr_timer_reclaim(void);

#endif
