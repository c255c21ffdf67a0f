/* What if files were on another file system? */
#ifndef FR_REPLAY_CHANGES_STORAGE_H
#define FR_REPLAY_CHANGES_STORAGE_H

#include "machine/machine.h"
#include "replay/graph.h"

typedef struct {
    const char *from, *to; /* absolute */
    /* Filled in. The times are summed over ranks. */
    const fr_file_system *target;
    uint64_t files, operations;
    double before_ns, after_ns;
    bool lacks_source; /* some of the files were on no probed file system */
} fr_move;

/* An operation changes by the difference between the two file systems, or where the old one is
 * not described, takes what the new one gives. Either machine may be NULL. Fails if a move has no
 * files, or leads to no probed file system. */
int fr_move_files(fr_graph *graph, fr_move *moves, size_t count, const fr_machine *recorded_on,
                  const fr_machine *machine, fr_error *err);

#endif
