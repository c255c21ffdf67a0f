/* Collectives as their messages, for a network with shared links. */
#ifndef FR_REPLAY_NETWORK_ROUNDS_H
#define FR_REPLAY_NETWORK_ROUNDS_H

#include "replay/future.h"
#include "replay/network/plan.h"
#include "replay/network/transport.h"

/* Marks the tokens of its messages. */
#define FR_ROUND_TOKEN (UINT64_C(1) << 63)

typedef struct fr_rounds_run fr_rounds_run;

/* Borrows all three. */
fr_rounds_run *fr_rounds_run_new(const fr_plan *plan, fr_transport *transport, fr_waiters *waiters);
void fr_rounds_run_free(fr_rounds_run *run);

void fr_rounds_start(fr_rounds_run *run, uint32_t part, int64_t ns);
/* Takes the end of one of its messages. */
void fr_rounds_deliver(fr_rounds_run *run, uint64_t token, int64_t left_ns, int64_t arrival_ns);
/* When the part has sent and received all of its own. */
fr_future *fr_rounds_done(fr_rounds_run *run, uint32_t part);

#endif
