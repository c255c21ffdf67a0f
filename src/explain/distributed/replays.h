/* Shares a report's replays among the ranks. */
#ifndef FR_EXPLAIN_DISTRIBUTED_REPLAYS_H
#define FR_EXPLAIN_DISTRIBUTED_REPLAYS_H

#include "replay/replay.h"

/* For the leader. */
fr_replay_runner fr_replay_on_followers;
/* For the others: carries out the leader's replays until it stops. */
void fr_serve_replays(void);

#endif
