/* The sentences of a finding, which are made last, from its fault and its evidence. */
#ifndef FR_EXPLAIN_FINDINGS_WORDS_H
#define FR_EXPLAIN_FINDINGS_WORDS_H

#include "explain/findings/finding.h"
#include "present/result.h"

/* What is wrong, and what to do. It is printable, and the caller frees it. */
char *fr_finding_advice(const fr_trace *trace, const fr_finding *finding);
/* Sets `remedies`, and as `evidence` the values that the sentences name. */
void fr_set_evidence(fr_fields out, const fr_trace *trace, const fr_finding *finding);

#endif
