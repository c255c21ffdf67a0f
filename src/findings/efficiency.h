/* The POP efficiencies, from the end of MPI_Init to the start of MPI_Finalize. */
#ifndef FR_FINDINGS_EFFICIENCY_H
#define FR_FINDINGS_EFFICIENCY_H

#include "replay/graph.h"

typedef struct {
    bool measured; /* false if no time was recorded in that stretch */
    double parallel, load_balance, communication, serialisation, transfer;
    /* Over all threads, if any rank has several. Its `parallel` is that above times `threads`. */
    struct {
        bool measured;
        double parallel, load_balance, communication, threads;
    } hybrid;
} fr_efficiency;

/* Leaves the graph as it was. */
fr_efficiency fr_efficiency_find(fr_graph *graph);

#endif
