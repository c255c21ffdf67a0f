/* Who called the code at a sampled place. Stacks are sampled far more rarely than places, so they
 * only say how a function's time divides among its callers. */
#ifndef FR_TRACE_CALLERS_H
#define FR_TRACE_CALLERS_H

#include "trace/trace.h"

/* The chains of callers of the code at `place` before calls at `site`; failing those, of that code
 * anywhere, or of its library. FR_NONE if there is no stack of it. */
uint32_t fr_callers_of(const fr_trace *trace, uint32_t site, uint32_t place);

/* The chains of a number from fr_callers_of. FR_NONE has none. */
static inline fr_chain_range fr_chains_of(const fr_trace *trace, uint32_t callers)
{
    if (callers == FR_NONE)
        return (fr_chain_range){0};
    const uint32_t *first = &trace->first_chains.at[callers];
    return (fr_chain_range){trace->chains.at + first[0], first[1] - first[0]};
}

/* The innermost place in the chain that is not in a library, or FR_NONE. */
uint32_t fr_own_caller(const fr_source *source, uint32_t frame);
/* The innermost line of Python in the chain, or FR_NONE. */
uint32_t fr_python_caller(const fr_source *source, uint32_t frame);
/* Of a place in a library: the program's place that most of its time is charged to, or FR_NONE. */
uint32_t fr_main_caller(const fr_trace *trace, uint32_t site, uint32_t place);

/* The keys under which a stack is counted, from the narrowest to the widest. Returns how many. */
enum { FR_CALLER_KEYS = 4 };
size_t fr_caller_keys(const fr_source *source, uint32_t site, uint32_t place,
                      uint64_t keys[FR_CALLER_KEYS]);

#endif
