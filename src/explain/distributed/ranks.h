/* The ranks of a distributed analysis. Rank 0 leads. The others are its followers: they keep the
 * pages that any rank's pager sends away, and serve them whenever they wait. */
#ifndef FR_EXPLAIN_DISTRIBUTED_RANKS_H
#define FR_EXPLAIN_DISTRIBUTED_RANKS_H

#include "base/mpi/peers.h"
#include "explain/distributed/pager.h"

/* All ranks call it, of which there must be two or more. It starts their pagers. */
void fr_ranks_start(fr_peers world, fr_cache_size size);
/* All ranks call it: the leader first, which makes fr_ranks_await_task return false. */
void fr_ranks_stop(void);

int fr_ranks_size(void);

/* Two fr_carriers, whose context points at the other side's rank, an int. */
void fr_ranks_send(void *to, void *data, size_t bytes);
void fr_ranks_receive(void *from, void *data, size_t bytes);

/* Returns once the others have carried out all that this rank has asked of them. */
void fr_ranks_settle(void);
/* For the leader. */
void fr_ranks_give_task(int rank);
/* For the others. Returns false when there will be no more. */
bool fr_ranks_await_task(void);

#endif
