/* What the files of the OTF2 reader share. */
#ifndef FR_TRACE_READ_OTF2_ARCHIVE_H
#define FR_TRACE_READ_OTF2_ARCHIVE_H

#include <otf2/otf2.h>

#include "base/containers/hash.h"
#include "trace/read/classes.h"
#include "trace/read/otf2/otf2.h"

#define UNUSED __attribute__((unused))

/* Definitions by their ids, which may be sparse. The first of an id counts. */
#define FR_TABLE(type) \
    struct { \
        type *at; \
        size_t count, capacity; \
        fr_map ids; \
    }
#define FR_FIND(table, id) \
    ((__typeof__((table).at))fr_otf2_find((table).at, sizeof *(table).at, &(table).ids, id))

static inline void *fr_otf2_find(void *items, size_t size, const fr_map *ids, uint64_t id)
{
    uint32_t number = fr_map_get(ids, id);
    return number ? (char *)items + (number - 1) * size : NULL;
}

typedef struct {
    uint32_t name, file, line; /* strings, until the definitions are whole; then names */
    uint32_t place;
    uint8_t role, paradigm;
    uint8_t class; /* or FR_NO_CALL */
    bool is_lifetime; /* EZTrace's region around all that a thread does */
    bool is_barrier, awaits_tasks, submits, awaits_device;
    uint16_t send_flags;
} fr_otf2_region;

typedef struct {
    uint64_t id, events;
    uint32_t group, process;
    uint8_t type;
    bool has_mappings, is_unmapped; /* its own definitions have been read; they could not be */
} fr_otf2_location;

typedef struct {
    uint32_t node, creator, process;
    uint8_t type;
} fr_otf2_location_group;

typedef struct {
    uint8_t type, paradigm;
    bool is_global; /* events name its members by their ranks in the job */
    fr_ids ranks;
} fr_otf2_group;

typedef struct {
    uint32_t groups[2]; /* the second is an inter-communicator's, or else undefined */
} fr_otf2_communicator;

typedef struct {
    uint32_t path, mount, type; /* strings */
    uint32_t file; /* the source's */
} fr_otf2_file;

typedef struct {
    uint32_t name, file;
    uint8_t paradigm;
} fr_otf2_handle;

typedef struct {
    uint32_t name, unit;
    uint8_t mode;
    double scale;
} fr_otf2_member;

typedef struct {
    uint32_t instance_of; /* or undefined */
    fr_ids members;
} fr_otf2_metric;

typedef struct {
    uint32_t region, code, parent;
    uint32_t frame; /* + 1, once it is known */
} fr_otf2_context;

typedef struct {
    uint32_t file, line;
} fr_otf2_code;

typedef enum {
    FR_DUPLICATE_DEFINITION,
    FR_UNDEFINED_REGION,
    FR_REGION_NOT_LEFT,
    FR_REGION_NOT_ENTERED,
    FR_UNKNOWN_PEER,
    FR_RECEIVE_NOT_COMPLETED,
    FR_UNDEFINED_HANDLE,
    FR_TIME_GOES_BACK,
    FR_EMPTY_LOCATION,
    FR_WRONG_EVENT_COUNT,
    FR_METRIC_LEFT_OUT,
    FR_DEFECT_COUNT
} fr_otf2_defect;

typedef struct {
    fr_source *source;
    OTF2_Reader *reader;
    char *stem; /* the anchor's path without its ending */
    uint64_t resolution, origin, length; /* in ticks */
    double ns_per_tick;
    FR_TABLE(char *) strings;
    FR_TABLE(uint32_t) attributes, nodes, windows, io_paradigms; /* names; windows' communicators */
    FR_TABLE(fr_otf2_region) regions;
    FR_TABLE(fr_otf2_location) locations;
    FR_TABLE(fr_otf2_location_group) location_groups;
    FR_TABLE(fr_otf2_group) groups;
    FR_TABLE(fr_otf2_communicator) communicators;
    FR_TABLE(fr_otf2_file) files;
    FR_TABLE(fr_otf2_handle) handles;
    FR_TABLE(fr_otf2_member) members;
    FR_TABLE(fr_otf2_metric) metrics;
    FR_TABLE(fr_otf2_context) contexts;
    FR_TABLE(fr_otf2_code) codes;
    FR_VEC(uint64_t) rank_locations; /* MPI's */
    fr_groups process_locations;
    bool has_samples, has_local_definitions;
    uint64_t chunk_bytes; /* of events */
    uint32_t damaged_files;
    OTF2_EvtReaderCallbacks *callbacks;
    fr_map sites, places, series;
    bool *was_read; /* for each process and helper: a second reading counts nothing again */
    uint64_t defects[FR_DEFECT_COUNT];
} fr_otf2_archive;

typedef struct {
    uint64_t offset, last_end, last_jump;
    bool has_transferred;
} fr_otf2_position;

typedef struct {
    bool exists, is_whole;
    uint64_t records; /* a bound that a whole file does not reach, or those that are safe to read */
} fr_otf2_extent;

/* What the threads of the process that is being read share. */
typedef struct {
    fr_otf2_archive *archive;
    uint32_t number, rank; /* of a helper, those of its parent */
    bool is_helper;
    fr_event_sink *sink;
    void *context;
    bool is_first_reading, merges;
    int64_t begin_ns; /* of its first thread; 0 until that has begun */
    fr_map channels, requests, transfers, tasks;
    fr_ids free_requests;
    uint32_t request_count, open_receives;
    FR_TABLE(fr_otf2_position) positions; /* by handle */
} fr_otf2_process;

typedef struct {
    const fr_otf2_region *region;
    uint32_t caller; /* a place, or FR_NONE */
    bool is_hidden, is_counted;
    uint64_t calls, correlation; /* as its attributes state them, or 0 */
} fr_otf2_visit;

typedef struct {
    fr_otf2_process *process;
    fr_otf2_location *location;
    OTF2_EvtReader *reader;
    uint32_t id;
    char *path;
    fr_otf2_extent extent;
    uint64_t events;
    bool has_begun, is_device, is_paused;
    int64_t now_ns, since_ns; /* the second: when the innermost call began or resumed */
    int64_t emitted_ns; /* the end of the last call or region's edge */
    FR_VEC(fr_otf2_visit) visits;
    size_t mpi_depth; /* the position of the MPI call that it is in, + 1; or 0 */
    FR_VEC(fr_op) ops; /* of that call. Until they are delivered, `number` is OTF2's request */
    fr_file_op file;
    bool has_file;
    fr_event held; /* an MPI call that waits for its turn among the threads */
    bool holds;
    fr_ids teams;
    int64_t fork_ns; /* 0 unless it has just forked */
    uint32_t last_team; /* of EZTrace's: the one that it has left, while its end is still to come */
    bool has_left_team, has_led_team;
    uint64_t task;
    const char *copy_name; /* of the copy that a device is making, or NULL */
} fr_otf2_thread;

/* definitions.c: reads the global definitions into the tables, and fails at the `most`th. */
OTF2_ErrorCode fr_otf2_read_definitions(fr_otf2_archive *archive, uint64_t most);
void fr_otf2_free_definitions(fr_otf2_archive *archive);
/* "" for an undefined one. */
const char *fr_otf2_string(const fr_otf2_archive *archive, uint32_t id);
/* job.c: makes the source's hosts, processes, places, scopes and files of them. */
void fr_otf2_describe_job(fr_otf2_archive *archive);

/* guard.c: how much of a file libotf2 may be asked for. Of one that is cut short, that is its whole
 * chunks of events; give 0 for the size of those in a file of definitions. */
fr_otf2_extent fr_otf2_measure(const char *path, uint64_t chunk_bytes);
/* Whether the file is safe to open as an anchor. */
bool fr_otf2_is_anchor(const char *path);
/* Names the file that libotf2 is about to read; NULL once it has. */
void fr_otf2_guard(const char *path);

/* The parameters that every callback for an event begins with. */
#define FR_OTF2_EVENT \
    UNUSED OTF2_LocationRef location, OTF2_TimeStamp time, UNUSED uint64_t position, void *data, \
        UNUSED OTF2_AttributeList *attributes

/* calls.c: regions become calls and named regions. */
void fr_otf2_follow_calls(OTF2_EvtReaderCallbacks *callbacks);
int64_t fr_otf2_ns(const fr_otf2_archive *archive, OTF2_TimeStamp time);
/* Moves the thread on to that time, and returns it. */
fr_otf2_thread *fr_otf2_at(void *thread, OTF2_TimeStamp time);
void fr_otf2_count(const fr_otf2_thread *thread, fr_otf2_defect defect);
void fr_otf2_emit(fr_otf2_thread *thread, fr_event event);
void fr_otf2_deliver_held(fr_otf2_thread *thread);
/* `caller` is a place, or FR_NONE for the innermost function. */
void fr_otf2_enter_region(fr_otf2_thread *thread, uint32_t id, uint32_t caller,
                          const OTF2_AttributeList *attributes);
/* Also ends the regions that are still open inside it. */
OTF2_CallbackCode fr_otf2_leave_region(fr_otf2_thread *thread, uint32_t id);
/* The place of the innermost function, or FR_NONE. */
uint32_t fr_otf2_current_function(const fr_otf2_thread *thread);
/* The class of the call that the thread is in, or FR_NO_CALL. */
unsigned fr_otf2_open_class(const fr_otf2_thread *thread);
/* The site of the call that the thread is in, or else of one of that name. */
uint32_t fr_otf2_site_here(fr_otf2_thread *thread, const char *name, fr_class class);
/* Adds an operation to the call that the thread is in, or else makes an instant one of that name.
 */
void fr_otf2_add_op(fr_otf2_thread *thread, fr_op op, const char *name, fr_class class);
/* A call that the archive has no region for, from `begin_ns` until now. */
void fr_otf2_add_call(fr_otf2_thread *thread, const char *name, fr_class class, int64_t begin_ns,
                      fr_op *op);
void fr_otf2_add_call_with(fr_otf2_thread *thread, const char *name, fr_class class,
                           int64_t begin_ns, fr_op *ops, uint32_t count);
/* The number in the attribute of that name, or `otherwise`. */
uint64_t fr_otf2_number_in(const fr_otf2_archive *archive, const OTF2_AttributeList *attributes,
                           const char *name, uint64_t otherwise);
/* Around a kernel or a copy. */
void fr_otf2_begin_work(fr_otf2_thread *thread, uint64_t bytes, uint64_t correlation);
void fr_otf2_end_work(fr_otf2_thread *thread);
void fr_otf2_end_thread(fr_otf2_thread *thread);

/* mpi.c */
void fr_otf2_follow_mpi(OTF2_EvtReaderCallbacks *callbacks);
/* Gives the operations their requests and numbers, in the order in which calls are delivered. */
void fr_otf2_number_ops(fr_otf2_process *process, fr_op *ops, size_t count);
/* The scope of a communicator's id. MPI_Init and MPI_Finalize have that of the undefined one. */
static inline uint64_t fr_otf2_scope(uint32_t communicator)
{
    return (uint64_t)communicator + 1;
}

static inline fr_op fr_otf2_sync(fr_op_kind kind, fr_sync what, uint64_t key)
{
    return (fr_op){.kind = (uint8_t)kind, .detail = (uint8_t)what, .scope = key};
}

/* places.c, threads.c, files.c and metrics.c */
void fr_otf2_follow_places(OTF2_EvtReaderCallbacks *callbacks);
void fr_otf2_follow_threads(OTF2_EvtReaderCallbacks *callbacks);
/* Before a thread leaves the region of its lifetime. */
void fr_otf2_end_lifetime(fr_otf2_thread *thread);
void fr_otf2_follow_files(OTF2_EvtReaderCallbacks *callbacks);
void fr_otf2_follow_metrics(OTF2_EvtReaderCallbacks *callbacks);

#endif
