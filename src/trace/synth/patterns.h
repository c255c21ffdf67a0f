/* Standard patterns of communication, as the calls that one rank makes in one step. */
#ifndef FR_TRACE_SYNTH_PATTERNS_H
#define FR_TRACE_SYNTH_PATTERNS_H

#include "base/memory.h"
#include "format/event.h"

enum { FR_SYNTH_DIMENSIONS = 3 };

typedef enum {
    FR_SYNTH_IRECV,
    FR_SYNTH_ISEND,
    FR_SYNTH_WAITALL, /* for all requests of the step */
    FR_SYNTH_RECV,
    FR_SYNTH_SEND,
    FR_SYNTH_ALLTOALL,
    FR_SYNTH_ALLREDUCE,
    FR_SYNTH_CALLS,
    FR_SYNTH_WORK = FR_SYNTH_CALLS
} fr_synth_action;

typedef struct {
    fr_synth_action action;
    uint32_t peer, tag;
    uint32_t first, count, stride; /* the ranks of a collective */
    double share; /* of the step's work */
    uint32_t lag; /* a receive ends no sooner than this many steps' work after its step is due */
} fr_synth_move;
typedef FR_VEC(fr_synth_move) fr_synth_moves;

typedef struct {
    const char *name;
    uint32_t dimensions;
    /* The first dimension varies fastest, and those that it lacks have size 1. */
    void (*add_step)(const uint32_t *grid, uint32_t rank, fr_synth_moves *moves);
} fr_synth_pattern;

/* Ends with a NULL name. */
extern const fr_synth_pattern fr_synth_patterns[];

#endif
