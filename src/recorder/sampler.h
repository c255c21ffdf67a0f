/* Samples where a thread spends its CPU time. May change errno. */
#ifndef FR_RECORDER_SAMPLER_H
#define FR_RECORDER_SAMPLER_H

#include "recorder/thread.h"

/* Returns a perf event for the collector to read, or -1. */
int fr_sampler_open(fr_thread *thread);
/* For a thread that got no perf event: starts a CPU-time timer, if the settings allow it. */
void fr_sampler_fall_back(fr_thread *thread);
void fr_sampler_stop(fr_thread *thread);

#endif
