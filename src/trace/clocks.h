/* Corrects the differences between clocks, from what is known about the order of events.
 *
 * A message cannot arrive before it is sent, nor a barrier end before all have entered it, so each
 * bounds the difference of two clocks from one side. The tightest bounds of each stretch of time
 * are kept. Along a tree of the best-connected clocks, each gets the straight line that stays
 * farthest from the bounds, or where the drift changes and no line fits, one for each
 * neighbourhood. */
#ifndef FR_TRACE_CLOCKS_H
#define FR_TRACE_CLOCKS_H

#include "base/common.h"

typedef struct fr_clocks fr_clocks;

/* For a job that begins at `begin_ns` by clock 0, to which the others are set. */
fr_clocks *fr_clocks_new(size_t count, int64_t begin_ns, int64_t length_ns);
void fr_clocks_free(fr_clocks *clocks);

/* What clock `from` saw at `before_ns` came before what clock `to` saw at `after_ns`. */
void fr_clocks_order(fr_clocks *clocks, uint32_t from, int64_t before_ns, uint32_t to,
                     int64_t after_ns);
/* Once all orders are given. Returns how far apart the corrected clocks can still be, which is
 * infinite if the orders do not connect them all. */
double fr_clocks_fit(fr_clocks *clocks);
/* A clock's reading as clock 0 would have given it. A clock that is not connected keeps its time,
 * and so do all if `clocks` is NULL. */
int64_t fr_clocks_correct(const fr_clocks *clocks, uint32_t clock, int64_t ns);

#endif
