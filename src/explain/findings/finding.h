/* A finding is data: its kind, evidence, edits for the replay, and remedies. words.h makes its
 * sentences from those. */
#ifndef FR_EXPLAIN_FINDINGS_FINDING_H
#define FR_EXPLAIN_FINDINGS_FINDING_H

#include "explain/resources/locality.h"
#include "replay/edits.h"

typedef struct {
    enum { FR_CHANGE_CODE, FR_CHANGE_JOB_SCRIPT, FR_CHANGE_INPUT, FR_CHANGE_BUILD } changes;
    const char *text;
} fr_remedy;

enum { FR_MOST_REMEDIES = 2 };

/* One way in which a kind of finding shows. Its texts are templates: words.c lists their terms. */
typedef struct {
    const char *symptom;
    fr_remedy remedies[FR_MOST_REMEDIES];
    const char *assumption; /* of the saving, or NULL */
} fr_fault;

/* A finder fills in what its fault's templates name. The amounts are sums, so that the evidence of
 * two stretches of a run adds up. */
typedef struct {
    uint32_t site; /* the call at fault */
    uint32_t wait_site; /* where others wait, or FR_NONE if that is not known */
    uint32_t work_place, work_site; /* the work at fault, and the call that ends its burst */
    double ns, count, bytes;
    double base; /* what one of those is compared with: a mean, the work, or a number of batches */
    bool is_special; /* chooses between two wordings */
    /* Of files: one of those under the finding's path, and how many others there are. */
    uint32_t file, other_files;
    bool writes, assumes_streaming;
    /* Of a host. */
    uint32_t host, cpu;
    fr_host_use host_use;
} fr_evidence;

typedef struct {
    const char *kind;
    const fr_fault *fault; /* NULL for a candidate that is not worth a replay */
    uint32_t place; /* the program's code that is at fault */
    fr_ids ranks;
    char *path; /* of the files that it is about, or NULL; not printable */
    fr_evidence evidence;
    fr_edits fix;
    double estimate_ns; /* the saving cannot be much larger than this */
    int64_t saving_ns;
} fr_finding;

#endif
