/* A page that a collector shares with all its clients. It holds the account of how long a stuck
 * collector has delayed the job, so that a thousand short processes do not each find out anew.
 * Clients reach it without the collector's help. */
#ifndef FR_FORMAT_BOARD_H
#define FR_FORMAT_BOARD_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/common.h"

#define FR_BOARD_NAME "forerun-board"
#define FR_BOARD_NAP_NS (5 * FR_MS)
enum { FR_BOARD_FD = 4 }; /* in the collector */

typedef struct {
    uint64_t key;
    int64_t begin_ns;
    _Atomic int64_t asked_ns; /* since when a client has waited in vain; the collector clears it */
    _Atomic int64_t delay_ns, charged_until_ns;
    _Atomic int64_t looked_ns; /* when the collector was last seen to be able to run, or not */
    _Atomic bool can_run;
    _Atomic bool has_missed; /* a client has given up on a message */
} fr_board;

/* Both return NULL unless it is the board for that key. The mapping lasts. */
fr_board *fr_board_map(int fd, uint64_t key);
fr_board *fr_board_of(pid_t collector, uint64_t key);

/* Whether a client may wait for another FR_BOARD_NAP_NS. It has waited since *since_ns, which this
 * moves on. All waits for a stuck collector together take at most 1 s, plus 10% of the job's time.
 * Unless the client `is_leaving`, no single stall is waited out for more than that second. One that
 * is leaving also stays while a slow collector gets on, since the batch system would kill that. */
bool fr_board_allows_wait(fr_board *board, pid_t collector, int64_t *since_ns, bool is_leaving);

/* Sleeps for less than a second. No point of cancellation. */
void fr_nap(int64_t ns);

#endif
