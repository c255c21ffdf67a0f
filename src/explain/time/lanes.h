/* A job's threads as the lanes of a timeline, and each lane's time as segments of activity. */
#ifndef FR_EXPLAIN_TIME_LANES_H
#define FR_EXPLAIN_TIME_LANES_H
#include "explain/time/account.h"

/* Threads that follow each other under one number share a lane. Where there are too many lanes,
 * neighbours are merged too. */
typedef struct {
    uint32_t first_location, end_location; /* the dormant ones among them are not shown */
    uint32_t width; /* how many lanes it merges; 1 for a plain one */
    fr_split split; /* of the whole job, also if that was thinned */
} fr_lane;

typedef struct {
    const fr_trace *trace;
    FR_VEC(fr_lane) list;
    uint32_t *of_location; /* a dormant thread has a lane of its process */
    bool *is_shown; /* for each location */
    size_t hidden_count;
    bool has_merged;
} fr_lanes;

/* Makes at most about `most` lanes. The locations in `kept` and those next to them are not merged.
 * Borrows the trace. */
fr_lanes fr_lanes_make(const fr_account *account, size_t most, const fr_ids *kept);
void fr_lanes_free(fr_lanes *lanes);

static inline uint32_t fr_lane_of(const fr_lanes *lanes, uint32_t event)
{
    return lanes->of_location[fr_pool_of(lanes->trace, event)->location];
}

/* A burst, the waiting in a call, or the rest of a call. It is never empty. */
typedef struct {
    int64_t begin_ns, end_ns;
    uint32_t pool;
    fr_activity activity;
    fr_wait_kind wait; /* if it is waiting */
    bool is_burst;
} fr_segment;
typedef void fr_segment_sink(void *context, const fr_segment *segment);

/* Sends the lane's segments, cut to the window, thread by thread and in order of time. */
void fr_lane_walk(const fr_lanes *lanes, size_t lane, fr_window window, fr_segment_sink *sink,
                  void *context);
/* How many events that would look at. */
size_t fr_lane_events(const fr_lanes *lanes, size_t lane, fr_window window);
/* Sets the time of each activity in `count` bins of `bin_ns` from the job's start on. */
void fr_lane_bins(const fr_lanes *lanes, size_t lane, int64_t bin_ns, size_t count,
                  int64_t (*bins)[FR_ACTIVITIES]);

#endif
