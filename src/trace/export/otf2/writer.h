/* The state of an OTF2 export. Events are written process by process. What they refer to is
 * numbered on first use, and defined at the end. */
#ifndef FR_TRACE_EXPORT_OTF2_WRITER_H
#define FR_TRACE_EXPORT_OTF2_WRITER_H

#include <otf2/otf2.h>

#include "trace/export/arrows.h"

enum {
    FR_OTF2_SOURCE_LINE,
    FR_OTF2_CALLER,
    FR_OTF2_OFFSET,
    FR_OTF2_PROCESS_ID,
    FR_OTF2_CALLS,
    FR_OTF2_UNFINISHED,
    FR_OTF2_ERRNO,
    FR_OTF2_CORRELATION,
    FR_OTF2_BYTES,
    FR_OTF2_ATTRIBUTES
};
enum { FR_OTF2_POSIX, FR_OTF2_STDIO, FR_OTF2_MPI_IO, FR_OTF2_IO_PARADIGMS };
enum { FR_OTF2_SAMPLES, FR_OTF2_STACKS };

/* The keys of definitions. Their texts are OTF2 strings. */
typedef struct {
    uint32_t name, role, paradigm, file, line;
} fr_otf2_region_ref;

typedef struct {
    uint32_t file, line;
} fr_otf2_line;

typedef struct {
    uint32_t region, line, parent;
} fr_otf2_context_ref;

/* An MPI scope, or a group of threads. */
typedef struct {
    uint64_t scope;
    uint32_t paradigm, group;
} fr_otf2_comm;

typedef struct {
    uint32_t group, file, paradigm;
    uint32_t depth; /* among those open on that file; 0 if its opening was not seen */
    uint32_t parent;
} fr_otf2_handle_ref;

typedef struct {
    uint32_t name, unit, mode;
} fr_otf2_member_ref;

typedef struct {
    uint32_t member, scope_kind;
    uint64_t recorder, scope; /* a class has no recorder */
} fr_otf2_metric_ref;

typedef struct {
    uint64_t id, events;
    uint32_t group, thread;
    uint8_t type, paradigm;
} fr_otf2_location_ref;

typedef struct {
    uint32_t region, line, caller; /* FR_NONE where there is none */
    uint8_t class, paradigm;
    uint8_t collective; /* an OTF2_CollectiveOp, or UINT8_MAX */
    bool is_known;
} fr_otf2_site;

typedef struct {
    uint8_t kind; /* of the operation that opened it, + 1; or 0 */
    uint8_t collective;
    uint32_t comm, root;
    uint64_t id, sent, received;
} fr_otf2_request;

/* What a thread is inside of. */
typedef enum { FR_OTF2_IN_REGION, FR_OTF2_IN_TEAM, FR_OTF2_IN_TASK } fr_otf2_nest_kind;
typedef struct {
    fr_otf2_nest_kind kind;
    uint32_t region; /* FR_NONE where the source has its own for a team or a task */
    uint32_t team; /* a communicator */
    uint32_t creator, generation; /* of a task, or of the thread's implicit one */
    bool has_forked;
    bool is_over; /* a team that ends with the regions within it */
} fr_otf2_nest;

typedef struct {
    fr_file_op op;
    uint32_t site;
    uint64_t count;
} fr_otf2_inner;

typedef struct {
    OTF2_EvtWriter *events;
    uint32_t location; /* a position in the writer's */
    uint32_t context; /* of its last sample */
    uint64_t sequence; /* of its creation, or 0 */
    uint64_t work, work_bytes; /* that a device does next */
    int64_t now_ns;
    bool has_begun;
    FR_VEC(fr_otf2_nest) nests;
    FR_VEC(fr_otf2_inner) inner; /* what MPI does to files within the next call */
} fr_otf2_thread_ref;

/* What only the other threads' operations tell about a signal, an await or a barrier. */
typedef struct {
    uint32_t number; /* a team's communicator, a thread's sequence count, a lock's order or a
                        task's generation; FR_NONE if there is nothing to write */
    uint32_t other; /* a team's size, a lock's id or a task's creating thread */
    uint32_t site; /* that started the team or the task */
    bool is_unborn; /* a task whose creation was not seen, such as one of a loop's */
    int64_t join_ns; /* when the team ends */
} fr_otf2_pairing;

typedef struct {
    fr_export_job *job;
    const fr_source *source;
    OTF2_Archive *archive;
    OTF2_AttributeList *attributes;
    OTF2_ErrorCode error;
    bool is_partial; /* only whole messages and collectives may be written */
    uint8_t device_paradigm;
    uint64_t left_out, last_id;
    int64_t end_ns;

    fr_index strings, regions, lines, contexts, comms, windows, files, handles, members;
    fr_index thread_groups; /* a key is a count, and then positions in `locations` */
    fr_map region_ids, context_ids, comm_ids; /* numbers + 1, for what each event needs */
    FR_VEC(fr_otf2_site) sites;
    FR_VEC(fr_otf2_location_ref) locations;
    FR_VEC(fr_otf2_metric_ref) metrics;
    fr_submissions submissions;
    fr_ids member_classes; /* positions in `metrics` */
    fr_ids helpers; /* the processes whose location groups follow the ranks' */

    /* Of the current process. */
    uint32_t process, rank, group, first_location;
    FR_VEC(fr_otf2_thread_ref) threads;
    FR_VEC(fr_otf2_request) requests;
    fr_map open_files;
    FR_VEC(fr_otf2_pairing) pairings;
    size_t next_pairing;
    uint32_t contingent; /* the communicator of its POSIX threads */
} fr_otf2_writer;

static inline void fr_otf2_check(fr_otf2_writer *out, OTF2_ErrorCode code)
{
    if (code != OTF2_SUCCESS && out->error == OTF2_SUCCESS)
        out->error = code;
}

/* Writes an event at the thread's present time, with the attributes that have been added. */
#define FR_OTF2_PUT(out, thread, record, ...) \
    ((out)->error \
         ? (void)0 \
         : fr_otf2_check(out, OTF2_EvtWriter_##record((thread)->events, (out)->attributes, \
                                                      (uint64_t)(thread)->now_ns, ##__VA_ARGS__)))

static inline void fr_otf2_add_number(fr_otf2_writer *out, uint32_t attribute, uint64_t value)
{
    OTF2_AttributeList_AddUint64(out->attributes, attribute, value);
}

static inline uint32_t fr_otf2_string_ref(fr_otf2_writer *out, const char *text)
{
    return fr_index_add_text(&out->strings, text);
}

/* events.c */
void fr_otf2_write_process(fr_otf2_writer *out, uint32_t process);
/* Opens a location of the current group. Its `events` are NULL after an error. */
fr_otf2_thread_ref fr_otf2_open_location(fr_otf2_writer *out, uint32_t thread, uint8_t type);
void fr_otf2_close_location(fr_otf2_writer *out, fr_otf2_thread_ref *thread);
void fr_otf2_enter_call(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_otf2_site *site,
                        uint64_t count);
void fr_otf2_enter(fr_otf2_writer *out, fr_otf2_thread_ref *thread, fr_otf2_nest nest);
/* Leaves that nest alone: those within it are left, and entered again. */
void fr_otf2_leave(fr_otf2_writer *out, fr_otf2_thread_ref *thread, size_t position);

/* regions.c */
fr_otf2_site fr_otf2_site_of(fr_otf2_writer *out, uint32_t site);
uint32_t fr_otf2_named_region(fr_otf2_writer *out, uint32_t name);
/* The body of a parallel region or a task that is started at that site. FR_NONE for an imported
 * trace, which has such regions already. */
uint32_t fr_otf2_body_region(fr_otf2_writer *out, uint32_t site, uint8_t role);
void fr_otf2_write_sample(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *sample);

/* mpi.c and files.c: the records at a call's start, and at its end. */
void fr_otf2_begin_mpi(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *call,
                       const fr_otf2_site *site);
void fr_otf2_end_mpi(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *call,
                     const fr_otf2_site *site);
/* Returns what fr_otf2_end_file needs. */
uint32_t fr_otf2_begin_file(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_file_op *op);
void fr_otf2_end_file(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_file_op *op,
                      uint32_t handle, uint64_t id);
/* A call of no length. */
void fr_otf2_write_untimed(fr_otf2_writer *out, fr_otf2_thread_ref *thread,
                           const fr_otf2_inner *calls);
void fr_otf2_write_inner(fr_otf2_writer *out, fr_otf2_thread_ref *thread);

/* pairing.c: fills in `pairings`, one for each such operation of the current process. */
void fr_otf2_pair_threads(fr_otf2_writer *out);

/* threads.c: writes a call that has such operations. */
void fr_otf2_write_thread_call(fr_otf2_writer *out, fr_otf2_thread_ref *thread,
                               const fr_event *call, const fr_otf2_site *site);
/* Ends the teams that were only waiting for the regions within them to end. */
void fr_otf2_end_spent_teams(fr_otf2_writer *out, fr_otf2_thread_ref *thread);
/* Leaves the nests from that position on, with the ends of their teams. */
void fr_otf2_unwind(fr_otf2_writer *out, fr_otf2_thread_ref *thread, size_t position);

/* metrics.c */
void fr_otf2_write_metrics(fr_otf2_writer *out);

/* definitions.c */
void fr_otf2_write_definitions(fr_otf2_writer *out);

#endif
