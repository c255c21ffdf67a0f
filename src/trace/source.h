/* One job as definitions and a stream of events for each process, wherever it came from. All its
 * texts are printable, except the paths of files. */
#ifndef FR_TRACE_SOURCE_H
#define FR_TRACE_SOURCE_H

#include "base/containers/index.h"
#include "base/containers/map.h"
#include "base/system/progress.h"
#include "base/text/units.h"
#include "format/code.h"
#include "format/event.h"
#include "format/load.h"
#include "format/names.h"

/* A point in the code. Its texts are numbers in the source's `names`, where 0 is "". */
typedef struct {
    uint32_t function, inlined, file, module, line;
    uint32_t traits, vector_bits; /* see format/code.h */
    uint8_t mode, instruction;
    uint16_t library; /* an fr_library_kind, which fr_source_add_place sets */
    uint64_t address; /* within the module */
} fr_place;

/* Every source begins with these places, which stand for time that has no code. */
enum {
    FR_PLACE_UNKNOWN,
    FR_PLACE_NOT_SAMPLED,
    FR_PLACE_PREEMPTED,
    FR_PLACE_BLOCKED,
    FR_PLACE_NOT_RECORDED,
    FR_PLACE_RECORDER,
    FR_PLACE_BEFORE_INIT,
    FR_FIRST_REAL_PLACE
};

typedef struct {
    uint32_t callee, class;
    uint32_t library; /* a name: the one that the program called, if that made the call for it */
    uint32_t frame_count, frames[FR_MAX_FRAMES]; /* places, from the program's call outwards */
} fr_site;

/* And with these sites, which are no calls: a thread's two ends, and a region's. */
enum { FR_SITE_START, FR_SITE_END, FR_SITE_MARK, FR_SITE_UNKNOWN };

/* The counters of load.h at one time. */
typedef struct {
    int64_t ns;
    uint64_t counters[FR_LOAD_COUNT];
} fr_reading;
typedef FR_VEC(fr_reading) fr_series;

typedef struct {
    uint32_t number, core, numa_node, package;
} fr_cpu;
typedef FR_VEC(fr_cpu) fr_cpus;

typedef struct {
    uint32_t name, process_count;
    double collector_cpu_ns;
    double other_steps_ns; /* the CPU time there of the run's other processes, during these */
    fr_series load, energy;
    uint32_t energy_kinds; /* a bit for each fr_energy_counter that is measured */
    uint32_t sensors; /* a name: which they are, or why there are none */
    fr_cpus cpus; /* ascending; none if the topology is unknown */
    uint32_t vector_bits; /* of its processor's widest; 0 if unknown */
} fr_host;

/* A place on a sampled stack. */
typedef struct {
    uint32_t caller; /* another frame, or FR_NONE */
    uint32_t place;
} fr_frame;

/* Every source's first file stands for those that are unknown. */
typedef struct {
    uint32_t mount, type; /* names */
    bool is_pattern; /* for more files than could be told apart */
} fr_file;

enum { FR_MAX_FILES = 1 << 18 };

/* Of the hardware's events at a place: cycles, instructions or cache misses, in that order. */
enum { FR_CYCLES, FR_RETIRED, FR_MISSES, FR_HARDWARE_COUNTERS };
typedef struct {
    uint32_t place, counter;
    uint64_t count;
} fr_counted;

typedef struct {
    uint32_t host, rank, pid;
    uint32_t program; /* a name */
    uint32_t step; /* of the outline, from 1; 0 without one */
    uint32_t settings; /* a name: those of its variables that were stored, see fr_setting */
    fr_sampler sampler;
    double call_cost_ns, sample_cost_ns;
    uint64_t peak_bytes; /* 0 if not measured */
    uint64_t limit_bytes; /* of its memory; 0 if unknown */
    uint64_t limit_group; /* alike for those in the cgroup that has that limit; 0 for the host */
    uint32_t signal; /* that has ended it; 0 for none, or if that is unknown */
    bool lacked_memory; /* as it ended, the kernel killed a process for that reason */
    FR_VEC(fr_counted) counts; /* borrowed */
    uint32_t cpus; /* a name: those that it may use */
    bool is_parent; /* of any process of the run */
    uint32_t parent; /* the process among these that started it, or FR_NONE */
    uint32_t
        helper_before; /* + 1: of a process its last helper, of a helper its parent's previous */
    fr_series load;
    FR_VEC(uint64_t)
    node_bytes; /* its memory on each NUMA node, if the host has several; borrowed */
} fr_process;

typedef struct {
    uint32_t name, value;
} fr_parameter;

typedef struct {
    int64_t ns;
    double value;
} fr_point;

/* A counter or gauge of an imported trace.  */
typedef struct {
    uint32_t name, unit; /* names */
    uint32_t process, thread;
    bool accumulates; /* its values count up, so that their slope is what matters */
    FR_VEC(fr_point) points;
    uint64_t readings, stride; /* of all those, the points are every so many, and the last */
    double least, most, sum;
} fr_metric;

typedef struct {
    uint32_t function, frame;
    double ns;
} fr_given_time;

/* A program that the command ran: an MPI job, or the processes of one executable without MPI that
 * began between the same two MPI jobs. */
typedef struct {
    uint32_t program; /* a name */
    uint32_t ranks; /* 0 without MPI */
    uint32_t process_count;
    uint32_t launched; /* how many processes the launcher said that it started, or 0 */
    bool is_copy; /* a job of one rank, which a launcher has started with others like it */
    bool is_alike; /* on each host, its processes have one command line and folder */
    int64_t begin_ns, end_ns;
    double cpu_ns;
} fr_step;

/* The whole of a recorded command, of which a source has one part. Other sources have no steps. */
typedef struct {
    FR_VEC(fr_step) steps; /* the MPI jobs in order of their start, and then the others so */
    int64_t begin_ns, end_ns;
    int64_t date_ns; /* the wall-clock time of its start, or 0 */
    uint32_t allocated_cpus; /* by the batch system, or 0 */
    uint32_t cpus, cores; /* of the hosts that it used; 0 if unknown */
    uint64_t peak_bytes; /* the most that the peaks of one host's living processes add up to */
} fr_outline;

/* What a source can tell. Its reader declares this, and other code asks this, never which tool or
 * format the source came from. */
typedef struct {
    bool event_times; /* without them it is a profile, which has only sums */
    bool totals; /* it lacks some or all events, and has their sums */
    bool file_calls;
    /* Functions are instrumented regions with a count of visits, and each burst lies wholly in its
     * innermost region. Without this, samples divide a burst among functions. */
    bool function_visits;
    bool team_regions; /* the bodies of OpenMP's constructs are among the named regions */
    bool all_mpi_calls; /* none were filtered out, so a rank that lacks MPI_Finalize ended early */
    bool merged_threads; /* the events of a process's threads are read together, not one by one */
    bool process_tree; /* processes without MPI are whatever a command started, and no ranks */
    bool binaries; /* places were looked up in the program's files, so -g would give them lines */
    bool recording_cost;
    bool host_clocks; /* a host has one clock; without this, each process may have its own */
    bool cpu_times; /* when a thread was preempted or asleep */
    bool cpu_placement; /* which CPU a thread ran on */
    bool host_load; /* the hosts' load and energy; without this, any counters are in `metrics` */
    bool real_machine; /* without it the job ran nowhere, and its communication takes no time */
} fr_capabilities;

typedef struct fr_source fr_source;

struct fr_source {
    fr_capabilities has;
    uint32_t command, mpi, batch_job; /* names */
    fr_ids words; /* names: those of the command */
    fr_map builds; /* from the name of a module to that of its build-id */
    fr_map callees; /* from the name of a nameless function to that of a list of what it calls */
    fr_map swept_kb; /* by the name of a function: the most that a scalar loop in it goes through */
    fr_map module_kinds; /* a cache of fr_source_add_place */
    fr_index names, places, sites, frames;
    FR_VEC(fr_host) hosts;
    fr_ids expected_hosts; /* names */
    int64_t begin_ns; /* of the first event */
    FR_VEC(fr_process) processes; /* by ascending rank, at most one for each */
    /* What ranks have started. Only their files count, as those of their `parent`. They are read
     * under the numbers that follow the processes'. */
    FR_VEC(fr_process) helpers;
    /* With `has.function_visits`: from the name of a region to the place of the bursts in it. */
    fr_map region_places;
    /* Of a profile: each function's time in its callees, without a frame; and its own under one. */
    FR_VEC(fr_given_time) given_times;
    FR_VEC(fr_metric) metrics; /* whole once the events have been read */
    uint64_t batch_joules; /* 0 if the batch system has counted none */
    int64_t command_ns; /* how long the command ran; 0 if that is unknown, like its status */
    uint32_t exit_status, signal; /* the second has ended it, or is 0 */
    int64_t skip_before_ns; /* a reader may leave out the events that end before this */
    fr_index file_paths; /* as the kernel has them, and so not printable */
    FR_VEC(fr_file) files;
    uint32_t rank_count; /* of the job; more than the processes if some were not recorded */
    uint32_t step; /* which of the outline's steps this is, from 1 */
    uint32_t step_count; /* the run's MPI jobs, and at least 1 */
    fr_outline outline;
    FR_VEC(fr_parameter) parameters;
    fr_ids notes; /* names: what the reader of a report must know */
    fr_ids gaps; /* those of the notes that say which part of the job was not recorded */
    bool was_killed; /* the command did not end by itself, even if all its recorded processes did */
    bool expects_outcome,
        has_outcome; /* of the command, which `record` stores when that has ended */
    bool has_python; /* among its places */
    bool damaged; /* or cut short; reading events may set it */

    fr_index scopes, groups; /* a group's key is its count and then its ranks, ascending */
    fr_ids scope_groups;

    /* Sends one process's events to `sink`, with this source's ids and in the job's common time.
     * Those of one thread are in order, except that samples may come early. */
    void (*read)(fr_source *source, uint32_t process, fr_event_sink *sink, void *context);
    /* `read` changes nothing but notes and `damaged`, so threads may call it on shallow copies. */
    bool is_shareable;
    bool is_borrowed,
        has_news; /* it is such a copy, which takes no notes; but was given a new one */
    fr_progress *progress; /* of its analysis; borrowed, or NULL */
    void (*release)(void *state);
    void *state;
};

/* An empty source, for a reader to fill. */
fr_source *fr_source_new(void);
void fr_source_free(fr_source *source);

uint32_t fr_source_add_name(fr_source *source, const char *text);
uint32_t fr_source_add_place(fr_source *source, const fr_place *place);
uint32_t fr_source_add_site(fr_source *source, const fr_site *site);
/* Its parent must be there. */
void fr_source_add_helper(fr_source *source, fr_process helper);
/* Past FR_MAX_FILES, a new file is entered under a pattern. */
uint32_t fr_source_add_file(fr_source *source, const char *path, const char *mount,
                            const char *type, bool is_pattern);
void fr_source_add_scope(fr_source *source, uint64_t scope, const uint32_t *members, size_t count);
void fr_source_set_parameter(fr_source *source, const char *name, const char *value);
/* A repeated note is kept once. */
void fr_source_note(fr_source *source, const char *format, ...) FR_PRINTF(2, 3);

/* Shows how far its analysis has come, or with no `task` clears that. Any thread may call it. */
void fr_source_show(const fr_source *source, const char *task, double fraction);

static inline const char *fr_name(const fr_source *source, uint32_t name)
{
    return fr_index_key(&source->names, name);
}

static inline const fr_place *fr_place_at(const fr_source *source, uint32_t place)
{
    return fr_index_key(&source->places, place);
}

static inline const fr_site *fr_site_at(const fr_source *source, uint32_t site)
{
    return fr_index_key(&source->sites, site);
}

static inline const char *fr_file_path(const fr_source *source, uint32_t file)
{
    return fr_index_key(&source->file_paths, file);
}

static inline size_t fr_clock_count(const fr_source *source)
{
    return source->has.host_clocks ? source->hosts.count : source->processes.count;
}

static inline uint32_t fr_clock_of(const fr_source *source, uint32_t process)
{
    return source->has.host_clocks ? source->processes.at[process].host : process;
}

/* "rank", or without MPI "process". */
static inline const char *fr_member_noun(const fr_source *source)
{
    return source->mpi ? "rank" : "process";
}

static inline const fr_frame *fr_frame_at(const fr_source *source, uint32_t frame)
{
    return fr_index_key(&source->frames, frame);
}

/* Or a program such as `time`, which only starts another. */
bool fr_is_shell(const fr_source *source, const fr_process *process);
/* The value of one of the stored variables of the process's environment; "" if it is not set. */
fr_label fr_setting(const fr_source *source, const fr_process *process, const char *name);

/* Points at the ranks of a scope, and returns their number: 0 if it is unknown. */
uint32_t fr_source_members(const fr_source *source, uint64_t scope, const uint32_t **members);

static inline fr_library_kind fr_library_of(const fr_source *source, uint32_t place)
{
    return (fr_library_kind)fr_place_at(source, place)->library;
}

static inline bool fr_is_python(const fr_source *source, uint32_t place)
{
    return fr_place_at(source, place)->traits & FR_CODE_PYTHON;
}

static inline bool fr_is_import(const fr_source *source, uint32_t place)
{
    return fr_place_at(source, place)->traits & FR_CODE_IMPORT;
}

/* The name of the call that waits for Python's global lock, or FR_NONE. */
uint32_t fr_interpreter_lock(const fr_source *source);
/* A function that a stripped file does not name is called "module" or "module+0x1f0". */
bool fr_is_nameless(const fr_source *source, uint32_t place);
/* Whether the place lies in a language's runtime or in MPI, where a user can change nothing. */
bool fr_is_system_code(const fr_source *source, uint32_t place);

/* Whether it lies there, in OpenMP, a numerical library or a package of Python's: its time belongs
 * to its caller. */
bool fr_is_library_code(const fr_source *source, uint32_t place);
/* "solve (heat.c:41)", with the library if there is no line. The caller frees it. */
char *fr_describe_place(const fr_source *source, uint32_t place);
/* "MPI_Wait in solve (heat.c:41)". The caller frees it. */
char *fr_describe_site(const fr_source *source, uint32_t site);

#endif
