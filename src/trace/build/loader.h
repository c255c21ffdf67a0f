/* What the builders of a trace share, from the reading of its first event to its last dependency.
 */
#ifndef FR_TRACE_BUILD_LOADER_H
#define FR_TRACE_BUILD_LOADER_H

#include "base/containers/tally.h"
#include "trace/trace.h"

/* A long process is packed while it is read, so many events or ends at a time. */
enum { FR_MOST_UNPACKED = 1 << 16 };
/* Links wait in a table for each stretch of events, so that few are unpacked at a time. */
enum { FR_LINK_TABLES = 64 };

enum { FR_END_CANCELLED = 1 << 16, FR_END_PENDING = 1 << 17, FR_END_AWAITED = 1 << 18 };
enum { FR_SENDS, FR_RECEIVES, FR_SIDES };

/* One side of a message, before matching. */
typedef struct {
    uint32_t channel;
    uint32_t location;
    uint32_t start, done, probe; /* events */
    uint32_t flags;
    uint64_t number, order; /* on its channel; of posting */
    uint64_t bytes;
} fr_end;

typedef struct {
    fr_packed older;
    FR_VEC(fr_end) recent;
} fr_ends;

/* The channel's sends or receives among the packed ends. One process has them all. */
typedef struct {
    uint32_t first, count;
} fr_end_range;

typedef struct {
    uint64_t key;
    int32_t from, to; /* ranks; for a scope's collectives both are FR_PEER_NONE */
    uint64_t scope;
    uint32_t process; /* + 1: whose counts these are */
    uint32_t probe;
    uint64_t counts[2]; /* sends or collectives, and receives */
    fr_end_range ends[FR_SIDES];
} fr_channel;

typedef struct {
    uint8_t kind; /* of the operation that opened it, + 1; or 0 */
    uint32_t index; /* of the send or the part; for a receive, the event that posted it */
    uint64_t order;
} fr_open_request;

typedef struct {
    uint64_t target; /* a hash of window and rank */
    uint32_t lock, unlock; /* events */
    bool exclusive;
} fr_epoch;

typedef struct {
    uint32_t location, collective;
    uint64_t scope;
} fr_awaited_collective;

typedef struct {
    int64_t ns;
    uint64_t key, extra;
    uint32_t process, event;
    uint32_t order; /* within its process */
    uint8_t kind, what;
} fr_sync_op;

/* The same in every piece. */
typedef struct {
    uint64_t scope, number;
    bool is_described; /* by a call that has returned */
} fr_collective_name;

typedef struct {
    double recording_ns;
    bool has_pause;
} fr_process_summary;

/* What reading leaves for the later passes, declared as in FR_TRACE_ARRAYS. A KEY only serves
 * to merge another array. */
// clang-format off
#define FR_LOADER_ARRAYS(X) \
    X(fr_collective_name, name, collective_names, KEY) /* only a piece has them */ \
    X(uint64_t, key, caller_keys, KEY) /* for each row of `stacks` */ \
    X(fr_channel, channel, channels, MERGE) \
    X(fr_process_summary, summary, summaries, APPEND(row)) \
    X(fr_epoch, epoch, epochs, APPEND(OPERATION(row->lock), OPERATION(row->unlock))) \
    X(fr_awaited_collective, awaited, awaited, \
      APPEND(LOCATION(row->location), COLLECTIVE(row->collective))) \
    X(fr_sync_op, sync, syncs, APPEND(OPERATION(row->event)))
// clang-format on

/* Sends the events of a process or a helper to the sink, in the place of the source's `read`. */
typedef void fr_process_feed(void *context, uint32_t process, fr_event_sink *sink,
                             void *sink_context);

typedef struct {
    fr_trace *trace;
    fr_process_feed *feed; /* may be NULL */
    void *feed_context;
    bool is_piece;
    FR_LOADER_ARRAYS(FR_ARRAY_FIELD)
    fr_tally samples; /* pool, place, count */
    fr_tally stacks; /* see callers.h: key, frame, count */
    fr_packed ends; /* by channel */
    fr_packed links[FR_LINK_TABLES];
    fr_map span_ids, context_ids, channel_ids, collective_blocks, open_epochs;
    fr_ids collective_ids;

    /* Of the process that is being read. */
    uint32_t process;
    bool counts_hold; /* nothing has been missed so far */
    bool past_head; /* of a thinned run: what it does is counted by its totals */
    bool before_init;
    uint64_t other_calls, file_calls; /* that are not MPI's; to files */
    uint64_t posts;
    FR_VEC(fr_open_request) requests;
    fr_ends sends, receives;
} fr_loader;

/* With an empty trace, which the caller frees. */
fr_loader fr_loader_start(fr_source *source, fr_window window);
void fr_loader_free(fr_loader *loader);
void fr_loader_read(fr_loader *loader, uint32_t process, fr_event_sink *sink, void *context);
/* So many processes are done, and so many events are not in the trace yet. */
void fr_show_reading(const fr_trace *trace, uint32_t processes, size_t more_events);

static inline void fr_set_event(fr_trace *trace, uint32_t event, int64_t enter_ns, int64_t leave_ns)
{
    int64_t cells[FR_EVENT_COLUMNS];
    fr_event_cells((fr_trace_event){enter_ns, leave_ns, fr_pool_id(trace, event)}, cells);
    fr_packed_set(&trace->events, FR_EVENT_COLUMNS, event, cells);
}

static inline void fr_add_event(fr_packed *events, fr_trace_event event)
{
    int64_t cells[FR_EVENT_COLUMNS];
    fr_event_cells(event, cells);
    fr_packed_add(events, FR_EVENT_COLUMNS, cells);
}

static inline uint32_t fr_renumbered(uint32_t event, const uint32_t *numbers)
{
    return event == FR_NONE ? FR_NONE : numbers[event];
}

/* A source may define sites while it is read. */
static inline void fr_count_visits(fr_trace *trace, uint32_t site, uint64_t count)
{
    FR_EXTEND(trace->visit_counts, (size_t)site + 1);
    trace->visit_counts.at[site] += count;
}

static inline void fr_count_calls(fr_loader *loader, unsigned class, uint64_t count)
{
    *(fr_is_mpi_class(class) ? &FR_LAST(loader->trace->process_calls)
      : class == FR_CLASS_IO ? &loader->file_calls
                             : &loader->other_calls) += class == FR_CLASS_STREAM ? 0 : count;
}

#endif
