/* Shares a report's replays among the ranks. */
#ifndef FR_EXPLAIN_DISTRIBUTED_REPLAYS_H
#define FR_EXPLAIN_DISTRIBUTED_REPLAYS_H

#include "replay/trial.h"

/* For the leader. */
fr_trial_runner fr_try_on_followers;
/* For the others: carries out the leader's trials until it stops. */
void fr_serve_trials(void);

#endif
