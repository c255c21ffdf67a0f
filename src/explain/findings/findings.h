/* Waste with a remedy, priced by replaying the run with that one fault removed. */
#ifndef FR_EXPLAIN_FINDINGS_FINDINGS_H
#define FR_EXPLAIN_FINDINGS_FINDINGS_H

#include "explain/findings/finding.h"
#include "replay/replay.h"

/* Runs of one job differ by about 2%, so a smaller saving could not be confirmed. */
#define FR_LEAST_SAVING 0.02
/* Output, barriers and short serial steps are part of most healthy jobs. */
#define FR_LEAST_USUAL_SAVING 0.05

/* For slow code, a wider range would help nobody to decide. */
#define FR_WIDEST_RANGE 0.395

typedef FR_VEC(fr_finding) fr_finding_list;

typedef struct {
    fr_finding_list list; /* largest saving first */
    int64_t combined_saving_ns;
} fr_findings;

/* The search for candidates, in jobs that threads may carry out at once. The longest come first. */
typedef struct fr_finders fr_finders;
fr_finders *fr_finders_new(const fr_trace *trace);
size_t fr_finders_job_count(void);
void fr_finders_run(fr_finders *finders, size_t job);
/* Frees the search, and returns its candidates in the order of the finders. */
fr_finding_list fr_finders_finish(fr_finders *finders);

/* pricing.c: takes over the candidates, and keeps those that are worth showing. Unless `ideal` is
 * NULL, the ideal replay runs beside theirs. */
fr_findings fr_findings_price(const fr_trace *trace, fr_finding_list candidates,
                              fr_replay_runner *run, fr_replay_result *ideal);
void fr_finding_free(fr_finding *finding);
void fr_findings_free(fr_findings *findings);

#endif
