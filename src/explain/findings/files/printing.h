/* What it costs to print to a standard output or error that is no file. */
#ifndef FR_EXPLAIN_FINDINGS_FILES_PRINTING_H
#define FR_EXPLAIN_FINDINGS_FILES_PRINTING_H

#include "explain/findings/search.h"

struct fr_printing {
    /* For each pool, of its bursts with their time off the CPU. A printing thread sleeps while the
     * pipe is full, and is preempted by the launcher that it wakes. */
    float *shares;
    uint32_t *places; /* for each pool: where most of that is */
    double *ns; /* for each process */
    double bytes;
    double passing_share; /* of the time: what is spent in the kernel or off the CPU */
};

/* NULL if too little is printed to matter. */
fr_printing *fr_printing_find(const fr_trace *trace);
void fr_printing_free(fr_printing *printing);

static inline double fr_printing_share(const fr_printing *printing, const fr_trace *trace,
                                       uint32_t event)
{
    return printing ? printing->shares[fr_pool_id(trace, event)] : 0;
}

#endif
