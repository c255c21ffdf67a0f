/* How long the calls of a trace take on a cluster, by its model alone. */
#ifndef FR_REPLAY_NETWORK_NETWORK_H
#define FR_REPLAY_NETWORK_NETWORK_H

#include "machine/cluster.h"
#include "replay/future.h"
#include "replay/network/plan.h"

typedef struct fr_network fr_network;

/* A call that is about to end. */
typedef struct {
    uint32_t event, cause; /* the second was entered last, of the events that it waits for */
    int64_t busy_ns; /* when it has done what it does on entry */
    int64_t ready_ns; /* when `cause` was entered */
    int64_t progress_ns; /* when the other side of its rendezvous came back into MPI, or 0 */
    int64_t data_ns; /* when the last thing that it needs is there */
} fr_release;

/* What a network reads as the replay goes on. All is borrowed. */
typedef struct {
    const fr_plan *plan;
    const fr_cluster *cluster;
    const bool *is_rendezvous; /* for each message */
} fr_wiring;

fr_network *fr_network_new(fr_wiring wiring, const fr_future *enter_ns, fr_waiters *waiters);
void fr_network_free(fr_network *network);

/* Starts the call's messages and collectives. Returns its `busy_ns`. */
int64_t fr_network_enter(fr_network *network, uint32_t thread, uint32_t event);
/* The time that an action needs, or NULL. */
fr_future *fr_network_need(fr_network *network, fr_action action);
/* Returns when the call ends. Sets `data_ns`, and perhaps a later cause. */
int64_t fr_network_leave(fr_network *network, fr_release *release);
/* Lets flows end. Returns false if there are none. */
bool fr_network_advance(fr_network *network);

#endif
