/* Collectives as rounds of messages, by the algorithms that MPI libraries commonly use: binomial
 * trees, recursive doubling and halving, and Bruck's where the ranks are no power of two. */
#ifndef FR_MACHINE_COLLECTIVES_H
#define FR_MACHINE_COLLECTIVES_H

#include "base/common.h"
#include "base/mpi/collective_kind.h"

typedef struct {
    fr_collective_kind kind;
    uint32_t ranks;
    /* Of a broadcast, a reduction or a scan, the whole vector; otherwise one rank's block, or what
     * one rank has for one other. */
    uint64_t bytes;
} fr_collective_call;

/* What one member does in one round. Members count from the root; FR_NONE is nobody. */
typedef struct {
    uint32_t to, from;
    uint64_t bytes; /* that it sends */
} fr_exchange;

/* As a machine file names them. */
extern const char *const fr_collective_names[FR_COLLECTIVE_KINDS];

/* By the name of an MPI function; FR_COLLECTIVE_KINDS if it is none of them. */
fr_collective_kind fr_collective_by_function(const char *name);

/* An all-to-all has no rounds: it posts all of its messages at once. */
uint32_t fr_collective_rounds(fr_collective_call call);
fr_exchange fr_collective_exchange(fr_collective_call call, uint32_t member, uint32_t round);
/* The largest message of a round. */
uint64_t fr_collective_round_bytes(fr_collective_call call, uint32_t round);

#endif
