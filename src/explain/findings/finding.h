/* A finding is data: its kind, evidence, edits for the replay, and remedies. words.h makes its
 * sentences from those. */
#ifndef FR_EXPLAIN_FINDINGS_FINDING_H
#define FR_EXPLAIN_FINDINGS_FINDING_H

#include "explain/advice/advice.h"
#include "explain/resources/locality.h"
#include "replay/edits.h"

typedef struct {
    fr_change changes;
    const char *text;
} fr_remedy;

enum { FR_MOST_REMEDIES = 3 };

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
    uint32_t phase; /* a place: the function under which most of the work lies; or 0 */
    /* Of files: one of those under the finding's path, and how many others there are. */
    uint32_t file, other_files;
    bool writes, assumes_streaming, is_repeated_output;
    double computing_ns; /* that serves output, on all threads */
    double preempted_ns, asleep_ns; /* likewise */
    /* Of a host. */
    uint32_t host, cpu;
    fr_host_use host_use;
    const char *runtime, *variable; /* that made its threads, and that sets their number */
    uint32_t process; /* one that has them */
} fr_evidence;

typedef enum {
    FR_PLAIN_FAULT,
    /* How the job was run, such as on a busy host. All others are priced without these. One that
     * has no fault is noise, which is left out in the same way and not shown. */
    FR_CONDITION,
    FR_GENERAL_FAULT, /* gives way to a more specific one in the same files */
    FR_OTHER_REMEDY, /* is shown even if another fix would leave it nothing to save */
} fr_standing;

typedef struct {
    const char *kind;
    fr_standing standing;
    const fr_fault *fault; /* NULL for a candidate that is not worth a replay */
    uint32_t place; /* the program's code that is at fault */
    fr_ids ranks;
    char *path; /* of the files that it is about, or NULL; not printable */
    char *list; /* the places or packages that its symptom names, or NULL */
    fr_evidence evidence;
    fr_edits fix;
    fr_edits further; /* what the remedy may achieve beyond the fix, where that cannot be known */
    double estimate_ns; /* the saving cannot be much larger than this */
    double
        least_saving; /* of slow code: the share of the runtime that its high end needs; else 0 */
    int64_t low_ns, high_ns; /* saved by the fix, and with the further edits */
    int64_t saving_ns; /* what is expected, between those */
} fr_finding;

#endif
