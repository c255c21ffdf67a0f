/* Who called the code at a sampled place. Stacks are sampled far more rarely than places, so they
 * only say how a function's time divides among its callers. */
#ifndef FR_TRACE_CALLERS_H
#define FR_TRACE_CALLERS_H
#include "base/containers/tally.h"
#include "trace/trace.h"

/* The chains of callers of the code at `place` before calls at `site`; failing those, of that code
 * anywhere, or of its library. FR_NONE if there is no stack of it. */
uint32_t fr_callers_of(const fr_trace *trace, uint32_t site, uint32_t place);

/* Points at the chains of a number from fr_callers_of, and returns how many there are. */
static inline size_t fr_chains(const fr_trace *trace, uint32_t callers, const fr_chain **chains)
{
    *chains = trace->chains.at + trace->first_chains.at[callers];
    return trace->first_chains.at[callers + 1] - trace->first_chains.at[callers];
}

/* The innermost place in the chain that is not in a library, or FR_NONE. */
uint32_t fr_own_caller(const fr_source *source, uint32_t frame);
/* Of a place in a library: the program's place that most of its time is charged to, or FR_NONE. */
uint32_t fr_main_caller(const fr_trace *trace, uint32_t site, uint32_t place);

/* For the loader: counts a stack, and once all are counted, builds the chains. */
void fr_count_stack(fr_trace *trace, fr_tally *stacks, uint32_t site, uint32_t place,
                    uint32_t frame);
void fr_build_chains(fr_trace *trace, const fr_tally *stacks);

#endif
