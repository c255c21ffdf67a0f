/* Where in a run a finding can be seen: a typical one of the places that its fix changes. */
#ifndef FR_EXPLAIN_FINDINGS_MOMENT_H
#define FR_EXPLAIN_FINDINGS_MOMENT_H
#include "explain/findings/findings.h"
#include "explain/time/path.h"

typedef struct {
    uint32_t location;
    fr_window view; /* that place, with enough around it to show the pattern */
    fr_legs marks; /* that place, and then others in the view; the caller frees `at` */
} fr_moment;

fr_moment fr_moment_of(const fr_trace *trace, const fr_finding *finding, size_t most_marks);

#endif
