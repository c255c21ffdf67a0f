/* Random programs that cannot deadlock, and random events that make no sense. */
#ifndef FR_TESTS_SUPPORT_RANDOM_JOB_H
#define FR_TESTS_SUPPORT_RANDOM_JOB_H

#include "support/sim.h"

/* The same seed gives the same program. Its function "hot" runs `speedup` times as fast. */
sim *random_job(uint64_t seed, sim_machine machine, int speedup);

/* Any event that the format can hold, with small ids. `ops` has room for 4. */
fr_event random_event(int64_t *now_ns, fr_op *ops, fr_file_op *file);

#endif
