/* Rounds: stretches of work that a set of ranks begins and ends together. docs/findings.md
 * defines them. Ranks are never aligned by the number of their calls. */
#ifndef FR_EXPLAIN_FINDINGS_ROUNDS_H
#define FR_EXPLAIN_FINDINGS_ROUNDS_H

#include "trace/trace.h"

/* Ordered by process and time. A process has at most one stretch in a round. */
typedef struct {
    FR_VEC(fr_stretch) stretches;
    uint32_t count;
} fr_rounds;

/* A round ends when its ranks have heard from each other, directly or through others. */
fr_rounds fr_rounds_by_messages(const fr_trace *trace);
/* A round ends at a collective that all ranks wait in. */
fr_rounds fr_rounds_by_collectives(const fr_trace *trace);

/* A role with less work than this, against the busiest one, coordinates or idles. */
#define FR_WORKING_ROLE 0.2

/* For each process, a number that it shares with those that do the same kind of work: they have a
 * major function, or their busiest call site, in common. The caller frees it. */
uint32_t *fr_find_roles(const fr_trace *trace);

#endif
