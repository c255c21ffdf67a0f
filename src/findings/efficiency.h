/* The POP efficiencies, from the end of MPI_Init to the start of MPI_Finalize. */
#ifndef FR_FINDINGS_EFFICIENCY_H
#define FR_FINDINGS_EFFICIENCY_H

#include "replay/graph.h"

typedef struct {
    bool measured; /* false if no time was recorded in that stretch */
    double parallel, load_balance, communication, serialisation, transfer;
} fr_efficiency;

/* Leaves the graph as it was. */
fr_efficiency fr_efficiency_find(fr_graph *graph);

#endif
