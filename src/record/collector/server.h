/* The collector's main loop. */
#ifndef FR_RECORD_COLLECTOR_SERVER_H
#define FR_RECORD_COLLECTOR_SERVER_H

#include "format/board.h"

/* Serves the clients of `listener` until the last one has left. `signals` is a signalfd: a signal
 * makes it write all that it has. */
void fr_server_run(int listener, int signals, fr_board *board, const char *run, uint64_t key);

#endif
