/* The last moments of a job, which may still be running. */
#ifndef FR_EXPLAIN_LIVE_LIVE_H
#define FR_EXPLAIN_LIVE_LIVE_H
#include "explain/profile/profile.h"

typedef struct {
    fr_trace *trace; /* of those moments */
    int64_t elapsed_ns; /* since the job's start */
    int64_t age_ns; /* since the run was last written to; set by the caller */
    bool running;
    fr_account account;
    fr_profile profile;
    double messages, message_bytes, file_calls, read_bytes, written_bytes; /* a second */
    double watts; /* NaN if not measured */
    const char *watts_cover; /* as fr_energy_covers gives it */
    fr_ids busiest; /* all processes, the one that waits least first */
    fr_ids stuck; /* locations that have long been in one call, the longest first */
} fr_live;

/* Takes over `source`, whose events span `length_ns`, even if it fails. */
int fr_live_find(fr_source *source, int64_t length_ns, fr_live *live, fr_error *err);
void fr_live_free(fr_live *live);

#endif
