/* The sentences of a finding, which are made last, from its fault and its evidence. */
#ifndef FR_EXPLAIN_FINDINGS_WORDS_H
#define FR_EXPLAIN_FINDINGS_WORDS_H

#include "explain/findings/finding.h"
#include "present/result.h"

typedef struct {
    fr_change changes;
    char *text;
} fr_worded_remedy;

typedef struct {
    char *term;
    fr_value value;
} fr_worded_evidence;

/* Its texts are printable. All zeros is an empty one. */
typedef struct {
    char *symptom;
    FR_VEC(fr_worded_remedy) remedies; /* those that most users can follow come first */
    char *assumptions; /* of the saving, or NULL */
    FR_VEC(fr_worded_evidence) evidence; /* the values that the symptom names */
} fr_wording;

fr_wording fr_word_finding(const fr_trace *trace, const fr_finding *finding);
void fr_wording_free(fr_wording *wording);
/* These take over the text and the value. */
void fr_add_remedy(fr_wording *wording, fr_change changes, char *text);
void fr_add_evidence(fr_wording *wording, const char *term, fr_value value);

/* What is wrong, and what to do. The caller frees it. */
char *fr_wording_text(const fr_wording *wording);
char *fr_finding_advice(const fr_trace *trace, const fr_finding *finding);
/* Sets `evidence` and `remedies`. */
void fr_set_wording(fr_fields out, const fr_wording *wording);

/* The work at `place`, in a burst that ends at `site`. The caller frees it. */
char *fr_describe_work(const fr_trace *trace, uint32_t place, uint32_t site);

#endif
