/* The state of fr_trace_load, shared by the files that do its steps. */
#ifndef FR_TRACE_BUILD_LOADER_H
#define FR_TRACE_BUILD_LOADER_H

#include "base/containers/map.h"
#include "base/containers/tally.h"
#include "trace/build/pieces.h"

/* One side of a message, before matching. */
typedef struct {
    uint32_t channel;
    uint32_t location;
    uint32_t start, done, probe; /* events */
    uint32_t flags;
    uint64_t number, order; /* on its channel; of posting */
    uint64_t bytes;
} fr_end;

/* A long process is packed while it is read, so many events or ends at a time. */
enum { FR_MOST_UNPACKED = 1 << 16 };

typedef struct {
    fr_packed older;
    FR_VEC(fr_end) recent;
} fr_ends;

enum { FR_END_CANCELLED = 1 << 16, FR_END_PENDING = 1 << 17, FR_END_AWAITED = 1 << 18 };

enum { FR_SENDS, FR_RECEIVES, FR_SIDES };

/* The channel's sends or receives among the packed ends. One process has them all. */
typedef struct {
    uint32_t first, count;
} fr_end_range;

typedef struct {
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

/* Links wait in a table for each stretch of events, so that few are unpacked at a time. */
enum { FR_LINK_TABLES = 64 };

typedef struct {
    int64_t ns;
    uint64_t key, extra;
    uint32_t process, event, order;
    uint8_t kind, what;
} fr_sync_op;

/* The same in every piece. */
typedef struct {
    uint64_t scope, number;
    bool is_described; /* by a call that has returned */
} fr_collective_name;

typedef struct {
    uint64_t mpi_calls;
    double recording_ns;
    bool has_pause;
} fr_process_summary;

typedef struct {
    fr_trace *trace;
    bool is_piece;
    FR_VEC(fr_process_summary) summaries; /* the last is the current process's */
    FR_VEC(fr_collective_name) collective_names; /* of a piece */
    uint32_t process;
    bool counts_hold; /* nothing of this process has been missed so far */
    bool past_head; /* of a thinned run: what this process does is counted by its totals */
    bool before_init;
    uint64_t other_calls, file_calls; /* of the current process, that are not MPI's; to files */
    bool *has_pause; /* for each rank, once all are read */
    fr_map span_ids, context_ids;
    fr_tally samples; /* pool, place, count */

    fr_map channel_ids, collective_blocks, open_epochs;
    fr_ids collective_ids;
    FR_VEC(fr_channel) channels;
    FR_VEC(fr_open_request) requests;
    fr_ends sends, receives; /* of the current process */
    fr_packed ends; /* of those before it, by channel */
    FR_VEC(fr_epoch) epochs;
    FR_VEC(fr_awaited_collective) awaited;
    uint64_t posts;
    FR_VEC(fr_sync_op) syncs;
    fr_tally stacks;
    fr_packed links[FR_LINK_TABLES];
} fr_loader;

typedef FR_VEC(uint64_t) fr_keys;

/* Whatever reading a process adds to the trace or the loader must also be carried, in pieces.c, and
 * joined, in join.c. */
struct fr_trace_piece {
    fr_trace *trace; /* has no source */
    fr_loader loader;
    uint32_t first, end; /* processes */
    bool must_reread; /* it has something to note in the source, such as damage */
    fr_keys channel_keys, caller_keys;
};

/* trace.c */
void fr_begin_trace(fr_trace *trace, fr_source *source, fr_window window);
void fr_loader_free(fr_loader *loader);
/* So many processes are done, and so many events are not in the trace yet. */
void fr_show_reading(const fr_trace *trace, uint32_t processes, size_t more_events);

/* These three return false past FR_MAX_EVENTS. */
/* events.c: appends the processes' locations and events. While one is read, its events have
 * provisional numbers, which it passes to fr_renumber_operations. */
bool fr_load_processes(fr_loader *loader, uint32_t first, uint32_t end);
/* pieces.c: the same for all processes. */
bool fr_load_on_threads(fr_loader *loader);
/* join.c */
bool fr_join_piece(fr_loader *loader, fr_trace_piece *piece);

/* timeline.c: each adds what is new. */
uint32_t fr_span_for(fr_loader *loader, fr_span span);
uint32_t fr_context_for(fr_loader *loader, uint32_t parent, uint32_t name);

static inline void fr_set_event(fr_trace *trace, uint32_t event, int64_t enter_ns, int64_t leave_ns)
{
    int64_t cells[FR_EVENT_COLUMNS];
    fr_event_cells((fr_trace_event){enter_ns, leave_ns, fr_pool_id(trace, event)}, cells);
    fr_packed_set(&trace->events, FR_EVENT_COLUMNS, event, cells);
}

static inline void fr_renumber(uint32_t *event, const uint32_t *numbers)
{
    if (*event != FR_NONE)
        *event = numbers[*event];
}

/* A source may define sites while it is read. */
static inline void fr_count_visits(fr_trace *trace, uint32_t site, uint64_t count)
{
    FR_EXTEND(trace->site_visits, (size_t)site + 1);
    trace->site_visits.at[site] += count;
}

static inline void fr_count_calls(fr_loader *loader, unsigned class, uint64_t count)
{
    *(fr_is_mpi_class(class) ? &FR_LAST(loader->summaries).mpi_calls
      : class == FR_CLASS_IO ? &loader->file_calls
                             : &loader->other_calls) += class == FR_CLASS_STREAM ? 0 : count;
}

static inline void fr_describe_collective(fr_collective *collective, int32_t root,
                                          fr_pattern pattern, uint64_t bytes)
{
    collective->root = root;
    collective->pattern = pattern;
    collective->bytes = bytes > collective->bytes ? bytes : collective->bytes;
}

/* operations.c */
/* Holds the collective + 1, or 0. */
uint32_t *fr_collective_slot(fr_loader *loader, uint64_t scope, uint64_t number);
void fr_add_operations(fr_loader *loader, const fr_event *input, uint32_t location, uint32_t event);
typedef struct {
    size_t parts, epochs, small_calls, syncs;
} fr_operation_counts;
fr_operation_counts fr_count_operations(const fr_loader *loader);
void fr_renumber_operations(fr_loader *loader, fr_operation_counts since, const uint32_t *numbers);

/* accesses.c */
void fr_load_helpers(fr_trace *trace, uint32_t process);
void fr_find_patterns(fr_trace *trace);

/* shares.c: divides each pool's time among places. */
void fr_share_pools(fr_loader *loader);

/* ends.c: returns the end's position. */
uint32_t fr_add_end(fr_ends *ends, const fr_end *end);
void fr_complete_end(fr_ends *ends, uint32_t position, uint32_t done, uint32_t more_flags);
void fr_ends_free(fr_ends *ends);
/* Packs the ends of the current process by channel, with the final numbers of their events. */
void fr_pack_ends(fr_loader *loader, const uint32_t *numbers);
/* After the last process. */
void fr_seal_ends(fr_loader *loader);
/* Adds a piece's ends, given its first event and location. Returns where they begin. */
uint32_t fr_take_ends(fr_loader *loader, fr_packed *ends, uint32_t event, uint32_t location);
/* Returns false past the range's end. */
bool fr_unpack_end(const fr_loader *loader, fr_end_range range, uint32_t position, fr_end *end);

/* matching.c: fills in messages and collectives, and whom pending calls wait for. */
void fr_match(fr_loader *loader);

/* Orders the parts of each collective, once times are final. */
void fr_sort_parts(fr_trace *trace);

/* clocks.c: brings the hosts' clocks together. Follows fr_match. */
void fr_align_clocks(fr_trace *trace);

/* dataflow.c: takes the task runtime's notes out of the syncs, and adds their links. */
void fr_build_dataflow(fr_loader *loader);
/* sync.c: adds the links within processes. Follows fr_sort_parts. */
void fr_pair_syncs(fr_loader *loader);

/* message_links.c and links.c: work out the dependencies. */
void fr_link_messages(fr_loader *loader);
void fr_link_all(fr_loader *loader);
/* Does nothing if either event is FR_NONE. A `tentative` link holds only if it explains the call's
 * length. Returns whether the link is weak. */
bool fr_add_link(fr_loader *loader, uint32_t event, fr_dependency dependency, bool tentative);

/* A shorter wait may be coincidence. */
enum { FR_REAL_WAIT_NS = 2000 };

#endif
