/* The links of the machine that a run was recorded on, from the run's own messages. */
#ifndef FR_REPLAY_NETWORK_ESTIMATE_H
#define FR_REPLAY_NETWORK_ESTIMATE_H

#include "machine/machine.h"
#include "replay/network/plan.h"

/* A kind of link that the run did not use stays unknown. The caller frees the machine. */
fr_machine *fr_estimate_machine(const fr_plan *plan);

#endif
