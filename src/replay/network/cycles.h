/* Finds receives that wait for each other's later sends, which no real job can have made. */
#ifndef FR_REPLAY_NETWORK_CYCLES_H
#define FR_REPLAY_NETWORK_CYCLES_H

#include "trace/trace.h"

/* Fails, and names the ranks, if there is such a circle. Messages may be mismatched where events
 * are missing or threads share a channel, so those traces pass. */
int fr_check_for_cycles(const fr_trace *trace, fr_error *err);

#endif
