/* A job's counters and power over time, in bins of one length, over all ranks or hosts. */
#ifndef FR_EXPLAIN_RESOURCES_TRACKS_H
#define FR_EXPLAIN_RESOURCES_TRACKS_H
#include "trace/trace.h"

typedef struct {
    const char *name, *unit; /* borrowed from the source, or static */
    const char *member; /* what has such a counter: "rank", "host" */
    bool is_rate; /* it is in units a second */
    bool is_sum; /* the sum over the members is what matters, and not their mean */
    bool is_main; /* most readers want to see it */
    uint32_t members;
    /* For each bin, over the members that were measured in it. */
    struct fr_track_bin {
        double sum, least, most;
        uint32_t count;
    } * bins;
} fr_track;

typedef struct {
    size_t bin_count, left_out;
    FR_VEC(fr_track) list; /* without those that are zero throughout */
} fr_tracks;

fr_tracks fr_tracks_make(const fr_trace *trace, size_t bin_count, size_t most);
void fr_tracks_free(fr_tracks *tracks);

#endif
