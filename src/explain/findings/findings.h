/* Waste with a remedy, priced by replaying the run with that one fault removed. */
#ifndef FR_EXPLAIN_FINDINGS_FINDINGS_H
#define FR_EXPLAIN_FINDINGS_FINDINGS_H

#include "explain/findings/finding.h"
#include "replay/replay.h"

typedef struct {
    FR_VEC(fr_finding) list; /* largest saving first */
    int64_t combined_saving_ns;
} fr_findings;

/* The search for candidates, in jobs that threads may carry out at once. The longest come first. */
typedef struct fr_finders fr_finders;
fr_finders *fr_finders_new(const fr_trace *trace);
size_t fr_finders_job_count(void);
void fr_finders_run(fr_finders *finders, size_t job);

/* Prices the candidates, and frees the search. Unless `ideal` is NULL, the ideal replay runs beside
 * theirs. */
fr_findings fr_findings_price(fr_finders *finders, fr_replay_runner *run, fr_replay_result *ideal);
void fr_findings_free(fr_findings *findings);

#endif
