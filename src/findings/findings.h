/* Waste with a remedy, priced by replaying the run with that one fault removed. */
#ifndef FR_FINDINGS_FINDINGS_H
#define FR_FINDINGS_FINDINGS_H

#include "replay/graph.h"

typedef struct {
    const char *kind;
    uint32_t place; /* the program's code that is at fault */
    fr_ids ranks;
    char *path; /* of the files that it is about, or NULL; not printable */
    char *advice; /* what is wrong, and what to do */
    fr_edits cure;
    double estimate_ns; /* the saving cannot be much larger than this */
    int64_t saving_ns;
} fr_finding;

typedef struct {
    FR_VEC(fr_finding) list; /* largest saving first */
    int64_t combined_saving_ns;
} fr_findings;

/* The graph must be unchanged, and is left so. */
fr_findings fr_findings_find(fr_graph *graph);
void fr_findings_free(fr_findings *findings);

#endif
