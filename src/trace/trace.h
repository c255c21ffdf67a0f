/* A job in compact arrays: what each thread did, and what it depended on.
 *
 * A thread is a row of events. An event is a call, and owns the burst of computing before it. Times
 * are nanoseconds since the job's first event. Sums over many events are doubles. */
#ifndef FR_TRACE_TRACE_H
#define FR_TRACE_TRACE_H

#include "base/containers/packed.h"
#include "base/error.h"
#include "trace/clocks.h"
#include "trace/source.h"

enum { FR_MAX_EVENTS = 1 << 30, FR_SMALL_BYTES = 2048 };
/* What recording a file call costs, in plain calls, as bench/write-cost.sh and bench/call-cost.sh
 * compare them. */
enum { FR_FILE_CALL_COST = 3 };

typedef struct {
    int64_t enter, leave;
    uint32_t pool; /* of its burst */
} fr_trace_event;

/* The code between two call sites, inside one nest of named regions. */
typedef struct {
    uint32_t from, to, context;
} fr_span;

/* A nest of named regions. Context 0 is none. */
typedef struct {
    uint32_t parent, name, depth;
    uint32_t frame; /* of an instrumented source: the same nest as a chain of callers */
    uint64_t visits;
} fr_context;

/* After the head of a thinned run, windows have the events and totals have the time. */
typedef enum { FR_WHOLE, FR_WINDOW, FR_TOTAL } fr_coverage;

/* One thread's bursts of similar length in one span. Samples divide their time among places. */
typedef struct {
    uint32_t location, span;
    uint32_t site; /* the span's `to` */
    uint8_t class; /* of that site */
    uint8_t length_class;
    bool hole; /* the recording was paused, lost or dropped */
    bool dropped; /* the window before it stands for it */
    bool startup; /* its bursts come before the end of MPI_Init */
    uint8_t coverage;
    double weight; /* how many calls each of its calls stands for */
    uint32_t first_share, share_count;
    double burst_ns, call_ns, preempted_ns, blocked_ns;
} fr_pool;

typedef struct {
    uint32_t place;
    float fraction; /* of the pool's burst time; those of a pool add up to 1 */
} fr_share;

/* Time off the CPU, for the few events that have any. Sorted by event. */
typedef struct {
    uint32_t event, cpu;
    int64_t preempted_ns, blocked_ns; /* in the burst */
    int64_t call_preempted_ns; /* in the call, or in those just before it */
} fr_off_cpu;

/* The part of a call's own time in which its thread, or one that it needed, had lost its core. */
typedef struct {
    uint32_t event;
    uint32_t cause; /* the call of that thread */
    int64_t ns;
} fr_core_wait;

/* A stretch that a thread spent on one CPU. */
typedef struct {
    uint32_t location, cpu;
    int64_t begin_ns, end_ns;
} fr_residence;

typedef enum { FR_ENDED_WELL, FR_ENDED_EARLY, FR_KILLED, FR_STILL_RUNNING } fr_ending;

typedef struct {
    uint32_t process, rank, thread;
    uint32_t first_event, end_event; /* at sites FR_SITE_START and, before the end, FR_SITE_END */
    uint32_t init_event, finalize_event; /* or the first and the last event */
    uint32_t pending_event; /* a call that never returned, or FR_NONE */
    uint32_t last_place; /* sampled after the last call, or FR_NONE */
    fr_ending ending;
    fr_ids waits_for; /* the ranks that the pending call needs */
    bool waits_for_any; /* one of them would do */
    int64_t pending_ns; /* how long that call had lasted, whatever the window */
    uint32_t starter; /* the event that started it, or FR_NONE */
    bool in_team; /* of OpenMP */
    bool is_device, has_run, has_calls; /* it was sampled or made a call; a call that is no start */
    bool is_dormant; /* it hardly ever runs, and its waiting is not counted */
    bool is_cut_off; /* it ended because its process did, which does not wait for it */
} fr_location;

/* Beside the flags of event.h. */
enum { FR_RENDEZVOUS = 1 << 8, FR_REUSED_BY_RECEIVE = 1 << 9 };

/* Events are FR_NONE where that end was not seen. */
typedef struct {
    uint32_t send, sent; /* the calls that start and complete the send */
    uint32_t post, received;
    uint32_t from, to; /* ranks */
    uint32_t flags;
    uint32_t probe; /* the call that first found it */
    uint64_t bytes;
} fr_message;

/* The call in which the receiver waits for the message to come. */
static inline uint32_t fr_awaiting_call(const fr_message *message)
{
    return message->probe != FR_NONE ? message->probe : message->received;
}

typedef struct {
    uint32_t collective, rank;
    uint32_t start, done; /* events; `done` may be FR_NONE */
} fr_part;

typedef struct {
    uint32_t first_part, part_count; /* ordered by the time that they start */
    uint64_t bytes; /* the most that a rank gave; of an all-to-all, to all ranks together */
    int32_t root;
    fr_pattern pattern;
    bool synchronises; /* no rank can leave it before all have entered */
    bool of_threads; /* a barrier within a process */
} fr_collective;

typedef struct {
    uint32_t from, to;
    uint64_t count, bytes;
} fr_traffic_pair;

/* In order of precedence, where one call waits for several things. */
typedef enum {
    FR_WAIT_LATE_SENDER,
    FR_WAIT_LATE_RECEIVER,
    FR_WAIT_BARRIER,
    FR_WAIT_ALL_TO_ALL,
    FR_WAIT_LATE_BROADCAST,
    FR_WAIT_EARLY_REDUCE,
    FR_WAIT_POLLING,
    FR_WAIT_PROGRESS,
    FR_WAIT_ONE_SIDED,
    FR_WAIT_FINALIZE,
    FR_WAIT_OTHER,
    FR_WAIT_TEAM, /* the first of the waits for threads */
    FR_WAIT_TASKS,
    FR_WAIT_IDLE,
    FR_WAIT_LOCK,
    FR_WAIT_THREAD,
    FR_WAIT_RUNTIME, /* the last of them: what starting, waking and scheduling take */
    FR_WAIT_DEVICE,
    FR_WAIT_CORE, /* see fr_core_wait */
    FR_WAIT_STUCK, /* in a call that never returned */
    FR_WAIT_INIT, /* counted as start-up */
    FR_WAIT_KIND_COUNT
} fr_wait_kind;

/* The event cannot end before `source` is entered. */
typedef struct {
    uint32_t source;
    uint32_t subject; /* a message, FR_NONE, or with `on_all` a collective */
    uint32_t late_ns; /* how long after the event the source was entered; FR_NONE if more */
    uint8_t kind;
    bool on_all; /* all parts of the collective must start; `source` was the last */
    bool weak; /* counts as waiting by definition, but did not hold the call up */
} fr_dependency;

/* The bursts of one thread's events from `first` up to `end`. */
typedef struct {
    uint32_t round, process, first, end;
} fr_stretch;

typedef struct {
    uint32_t created, started; /* events; the first may be FR_NONE */
    bool has_predecessors;
} fr_task;

typedef struct {
    uint32_t in_team; /* the largest team of OpenMP */
    uint32_t at_once; /* the most that work at the same time */
    uint32_t competing; /* of those, the most that need a CPU: not one that waits for the others */
    /* The processes that work side by side on its host, and without MPI their threads. */
    uint32_t on_host, threads_on_host;
} fr_thread_numbers;

typedef struct fr_dataflow fr_dataflow;

/* A kernel or a copy. */
typedef struct {
    uint32_t event, submitted; /* the second is the host's, or FR_NONE */
    uint64_t bytes;
} fr_work;

typedef struct {
    uint32_t frame;
    double fraction;
} fr_chain;

/* One file operation, or several of a kind. */
typedef struct {
    fr_file_op op;
    uint32_t process, site;
    uint32_t event; /* its own, or the next; FR_NONE for totals, and in a rank's helpers */
    uint8_t coverage;
    bool is_call; /* it is the event */
    uint64_t count;
    int64_t ns;
} fr_file_access;

/* Files whose paths differ in their numbers alone. */
typedef struct {
    char *path; /* not printable */
    uint32_t file, file_count; /* one of them */
    bool has_more; /* than were told apart */
} fr_file_pattern;

/* A stretch of a job, since its first event. All zeros is the whole job. */
typedef struct {
    int64_t begin_ns, end_ns;
} fr_window;

/* A call whose end was moved, since even the corrected clocks put it before its cause. */
typedef struct {
    uint32_t event;
    int64_t ns;
} fr_delay;

/* Counts over the whole job. */
#define FR_SUMS(X) \
    X(uint64_t, events_read) \
    X(uint64_t, samples) \
    X(uint64_t, lost_events) \
    X(uint64_t, lost_samples) \
    X(uint64_t, unmatched) /* messages and collectives that lack an end */ \
    X(uint64_t, task_dependencies) \
    X(uint64_t, access_count) /* one-sided transfers */ \
    X(double, access_bytes) \
    X(double, recording_ns) /* the recorder's and collector's work, summed over ranks */

typedef struct {
#define FR_SUM(type, name) type name;
    FR_SUMS(FR_SUM)
#undef FR_SUM
} fr_sums;

/* The arrays of a trace. A line here is all that an array needs in order to be read, freed, sent to
 * another rank, and joined from the pieces of a job. That of the pools gives these functions:
 *
 *     size_t fr_pool_count(trace)
 *     const fr_pool *fr_pool_at(trace, i)
 *     fr_pool_range fr_pools(trace)         for FR_EACH (pool, fr_pools(trace))
 *
 * The last column says how pieces are joined. APPEND adds their rows, and lists the fields that are
 * numbers of other rows; an OPERATION is an event that has a provisional number while its process
 * is read. MERGE is for rows that several pieces share, and needs a function in build/join.c. An
 * array that is DERIVED is made after the pieces are joined. */
// clang-format off
#define FR_TRACE_ARRAYS(X) \
    X(fr_context, context, contexts, MERGE) \
    X(fr_span, span, spans, MERGE) \
    X(fr_collective, collective, collectives, MERGE) \
    X(uint64_t, visit_count, visit_counts, MERGE) \
    X(fr_location, location, locations, /* by rank, then thread */ \
      APPEND(EVENT(row->first_event), EVENT(row->end_event), EVENT(row->init_event), \
             EVENT(row->finalize_event), EVENT(row->pending_event))) \
    X(uint32_t, main_thread, main_locations, APPEND(LOCATION(*row))) \
    X(uint64_t, process_call, process_calls, APPEND(row)) \
    X(fr_pool, pool, pools, APPEND(LOCATION(row->location), SPAN(row->span))) \
    X(fr_off_cpu, off_cpu, off_cpus, APPEND(EVENT(row->event))) /* by event */ \
    X(fr_residence, residence, residences, APPEND(LOCATION(row->location))) \
    X(fr_traffic_pair, message_total, message_totals, APPEND(row)) /* beside FR_WHOLE messages */ \
    X(fr_part, part, parts, \
      APPEND(COLLECTIVE(row->collective), OPERATION(row->start), OPERATION(row->done))) \
    X(uint32_t, small_call, small_calls, /* collectives and one-sided transfers of few bytes */ \
      APPEND(OPERATION(*row))) \
    X(fr_file_access, file_access, file_accesses, /* by process, thread and time */ \
      APPEND(EVENT(row->event))) \
    X(fr_delay, delay, delays, DERIVED) \
    X(fr_core_wait, core_wait, core_waits, DERIVED) /* by event */ \
    X(fr_share, share, shares, DERIVED) \
    X(fr_chain, chain, chains, DERIVED) \
    X(uint32_t, first_chain, first_chains, DERIVED) \
    X(fr_file_pattern, file_pattern, file_patterns, DERIVED) \
    X(uint32_t, pattern_id, pattern_ids, DERIVED) \
    X(fr_thread_numbers, process_thread, process_threads, DERIVED) \
    X(fr_stretch, team_stretch, team_stretches, DERIVED) \
    X(fr_task, task, tasks, DERIVED) \
    X(fr_work, work, device_work, DERIVED) /* by process and start */
// clang-format on

#define FR_ARRAY_FIELD(type, one, all, joining) FR_VEC(type) all;

/* Only src/trace touches these fields. All other code calls the functions below. */
typedef struct {
    fr_source *source;
    fr_window window;
    FR_TRACE_ARRAYS(FR_ARRAY_FIELD)
    /* The four packed tables are read through the functions of rows.h. */
    fr_packed events, first_dependencies, dependencies;
    fr_packed messages; /* by channel, in order of sending */
    uint32_t team_rounds;
    fr_dataflow *dataflow;
    fr_map caller_ids; /* see callers.h */
    fr_clocks *clocks; /* NULL unless they were corrected */
    int64_t zero_ns, runtime_ns, traced_ns;
    bool has_holes, has_totals, thinned;
    double clock_error_ns;
    fr_sums sums;
} fr_trace;

// clang-format off
#define FR_READERS(type, one, all, joining) \
    typedef struct { const type *at; size_t count; } fr_##one##_range; \
    static inline size_t fr_##one##_count(const fr_trace *trace) { return trace->all.count; } \
    static inline const type *fr_##one##_at(const fr_trace *trace, size_t i) \
        { return &trace->all.at[i]; } \
    static inline fr_##one##_range fr_##all(const fr_trace *trace) \
        { return (fr_##one##_range){trace->all.at, trace->all.count}; }
FR_TRACE_ARRAYS(FR_READERS)
#undef FR_READERS

#define FR_GET(type, name, field) \
    static inline type name(const fr_trace *trace) { return trace->field; }
#define FR_GET_AT(type, name, field) \
    static inline type name(const fr_trace *trace, size_t i) { return trace->field; }

FR_GET(fr_source *, fr_trace_source, source)
FR_GET(fr_capabilities, fr_trace_has, source->has)
FR_GET(fr_window, fr_trace_window, window)
FR_GET(fr_sums, fr_trace_sums, sums)
FR_GET(const fr_dataflow *, fr_trace_dataflow, dataflow) /* of libforerun-tasks, or NULL */
FR_GET(size_t, fr_process_count, main_locations.count)
FR_GET(size_t, fr_event_count, events.count)
FR_GET(size_t, fr_message_count, messages.count)
FR_GET(size_t, fr_dependency_count, dependencies.count)
FR_GET(uint32_t, fr_team_rounds, team_rounds) /* the team stretches' rounds are below this */
FR_GET(int64_t, fr_zero_ns, zero_ns) /* the source's time of the first event */
FR_GET(int64_t, fr_runtime_ns, runtime_ns)
FR_GET(int64_t, fr_traced_ns, traced_ns) /* the runtime less a rank's mean time in holes */
FR_GET(bool, fr_has_holes, has_holes)
FR_GET(bool, fr_is_thinned, thinned) /* stretches of events were dropped to save space */
FR_GET(bool, fr_has_totals, has_totals) /* they stand for what was dropped; never in a window */
FR_GET(double, fr_clock_error_ns, clock_error_ns) /* between hosts; infinite if unknown */

/* Of a process. Its main thread is the one with the most calls to MPI, or else its first. */
FR_GET_AT(uint32_t, fr_main_location_id, main_locations.at[i])
FR_GET_AT(uint32_t, fr_team_size, process_threads.at[i].in_team)
FR_GET_AT(uint32_t, fr_thread_count, process_threads.at[i].at_once)
FR_GET_AT(uint64_t, fr_mpi_call_count, process_calls.at[i])
/* Of a site, and of a file that was used. */
FR_GET_AT(uint64_t, fr_site_visits, visit_counts.at[i])
FR_GET_AT(uint32_t, fr_pattern_of_file, pattern_ids.at[i])
#undef FR_GET
#undef FR_GET_AT
// clang-format on

static inline const char *fr_trace_name(const fr_trace *trace, uint32_t name)
{
    return fr_name(trace->source, name);
}

static inline const fr_site *fr_trace_site(const fr_trace *trace, uint32_t site)
{
    return fr_site_at(trace->source, site);
}

static inline const fr_place *fr_trace_place(const fr_trace *trace, uint32_t place)
{
    return fr_place_at(trace->source, place);
}

static inline const fr_process *fr_trace_process(const fr_trace *trace, size_t process)
{
    return &trace->source->processes.at[process];
}

static inline fr_share_range fr_shares_of(const fr_trace *trace, const fr_pool *pool)
{
    return (fr_share_range){trace->shares.at + pool->first_share, pool->share_count};
}

/* Frees its source too. build/load.h makes a trace. */
void fr_trace_free(fr_trace *trace);

#include "trace/rows.h"

static inline const fr_pool *fr_pool_of(const fr_trace *trace, uint32_t event)
{
    return &trace->pools.at[fr_pool_id(trace, event)];
}

static inline const fr_site *fr_site_of(const fr_trace *trace, uint32_t event)
{
    return fr_trace_site(trace, fr_pool_of(trace, event)->site);
}

/* Whether its bursts are among the events, and known. */
static inline bool fr_pool_is_traced(const fr_pool *pool)
{
    return !pool->hole && pool->coverage != FR_TOTAL;
}

/* Whether the burst before the event is a stretch that thinning has dropped. */
static inline bool fr_is_dropped(const fr_trace *trace, uint32_t event)
{
    return trace->thinned && fr_pool_of(trace, event)->dropped;
}

static inline const fr_location *fr_location_of(const fr_trace *trace, uint32_t event)
{
    return &trace->locations.at[fr_pool_of(trace, event)->location];
}

static inline const fr_location *fr_main_location(const fr_trace *trace, size_t process)
{
    return &trace->locations.at[trace->main_locations.at[process]];
}

static inline int64_t fr_burst_ns(const fr_trace *trace, uint32_t event)
{
    return fr_pool_of(trace, event)->site == FR_SITE_START
               ? 0
               : fr_enter_ns(trace, event) - fr_leave_ns(trace, event - 1);
}

/* The message that it is about, or FR_NONE. */
static inline uint32_t fr_message_of(fr_dependency dependency)
{
    return dependency.on_all ? FR_NONE : dependency.subject;
}

/* Zero if the source came first. Spares a look at another thread's events, which is a cache miss.
 */
static inline int64_t fr_lateness_ns(const fr_trace *trace, uint32_t event,
                                     fr_dependency dependency)
{
    return dependency.late_ns != FR_NONE
               ? dependency.late_ns
               : fr_enter_ns(trace, dependency.source) - fr_enter_ns(trace, event);
}

/* How long the event was held up. Sets *cause to the event that it waited for last, or to itself.
 */
static inline int64_t fr_longest_wait(const fr_trace *trace, uint32_t event, uint32_t *cause)
{
    int64_t longest_ns = 0;
    *cause = event;
    for (uint32_t d = fr_first_dependency(trace, event),
                  end = fr_first_dependency(trace, event + 1);
         d < end; d++) {
        fr_dependency dependency = fr_dependency_at(trace, d);
        int64_t ns = dependency.weak ? 0 : fr_lateness_ns(trace, event, dependency);
        *cause = ns > longest_ns ? dependency.source : *cause;
        longest_ns = fr_max(longest_ns, ns);
    }
    return longest_ns;
}

static inline uint32_t fr_last_cause(const fr_trace *trace, uint32_t event)
{
    uint32_t cause;
    fr_longest_wait(trace, event, &cause);
    return cause;
}

static inline int64_t fr_waited_ns(const fr_trace *trace, uint32_t event)
{
    uint32_t cause;
    return fr_longest_wait(trace, event, &cause);
}

/* What the call took beyond waiting. */
static inline int64_t fr_own_ns(const fr_trace *trace, uint32_t event)
{
    return fr_length_ns(trace, event) - fr_waited_ns(trace, event);
}

/* The location's first event that ends after `ns`, or its last. */
uint32_t fr_find_event(const fr_trace *trace, const fr_location *location, int64_t ns);
/* The first off-CPU interval at that event or after it; perhaps the end of the array. */
const fr_off_cpu *fr_off_cpu_from(const fr_trace *trace, uint32_t event);
/* All zeros if the event has none. */
fr_off_cpu fr_off_cpu_of(const fr_trace *trace, uint32_t event);
/* The event's part of the core waits, or 0. */
int64_t fr_core_wait_ns(const fr_trace *trace, uint32_t event);
/* The place with the largest share of the pool. */
uint32_t fr_top_place(const fr_trace *trace, const fr_pool *pool);

static inline bool fr_is_working_thread(const fr_location *location)
{
    return !location->is_device && !location->is_dormant;
}

/* Whether any process has more than one thread at work. */
bool fr_has_threads(const fr_trace *trace);
/* How many of a process's threads can run at once, if the ranks share their host's CPUs evenly. */
uint32_t fr_usable_threads(const fr_trace *trace, size_t process);

#endif
