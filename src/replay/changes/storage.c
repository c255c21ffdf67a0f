#include "replay/changes/storage.h"

#include <math.h>
#include <string.h>

/* Ranks compete if they use a file system within the same one of these parts of the run. */
enum { PERIODS = 256 };

typedef struct {
    fr_move *move; /* or NULL */
    const fr_file_system *source; /* or NULL */
    bool is_written, is_created;
    uint32_t process, host; /* that used it last */
    double unsynced_bytes; /* of that process */
    uint64_t cached_bytes; /* on that host, from its start */
} file_state;

typedef struct {
    fr_graph *graph;
    const fr_trace *trace;
    file_state *files;
    uint32_t users[PERIODS];
    bool has_inner; /* what MPI-IO did underneath was recorded */
} mover;

/* A recorded operation is up to two of those that were probed. */
typedef struct {
    fr_storage_op ops[2];
    double bytes[2];
    size_t count;
} recipe;

static void add(recipe *steps, fr_storage_op op, double bytes)
{
    steps->ops[steps->count] = op;
    steps->bytes[steps->count++] = bytes;
}

static void add_transfer(recipe *steps, file_state *file, const fr_file_op *op, double bytes)
{
    uint64_t end = op->offset == FR_OFFSET_UNKNOWN ? 0 : op->offset + op->bytes;
    if (op->action == FR_FILE_READ) {
        add(steps, end && end <= file->cached_bytes ? FR_STORAGE_REREAD : FR_STORAGE_READ, bytes);
    } else {
        add(steps, FR_STORAGE_WRITE, bytes);
        file->unsynced_bytes += bytes;
    }
    file->cached_bytes = end > file->cached_bytes ? end : file->cached_bytes;
}

static recipe recipe_for(file_state *file, const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    recipe steps = {0};
    double bytes =
        (double)(op->flags & FR_FILE_STDIO ? op->moved : op->bytes) / (double)access->count;
    if (fr_is_transfer(op) ||
        (bytes > 0 && (op->action == FR_FILE_FLUSH || op->action == FR_FILE_CLOSE)))
        add_transfer(&steps, file, op, bytes);
    if (op->action == FR_FILE_SYNC ||
        (op->action == FR_FILE_WRITE && op->flags & FR_FILE_SYNCHRONOUS)) {
        add(&steps, FR_STORAGE_SYNC, file->unsynced_bytes);
        file->unsynced_bytes = 0;
    } else if (op->action == FR_FILE_OPEN && !op->error) {
        bool creates = op->flags & FR_FILE_TRUNCATE || (file->is_written && !file->is_created);
        add(&steps, creates ? FR_STORAGE_CREATE : FR_STORAGE_OPEN, 0);
        file->is_created = true;
    } else if (op->action == FR_FILE_CLOSE) {
        add(&steps, FR_STORAGE_CLOSE, 0);
    } else if (op->action == FR_FILE_REMOVE || op->action == FR_FILE_CHANGE) {
        add(&steps, op->action == FR_FILE_REMOVE ? FR_STORAGE_REMOVE : FR_STORAGE_CREATE, 0);
        file->is_created &= op->action != FR_FILE_REMOVE;
    } else if (op->action == FR_FILE_OPEN || op->action == FR_FILE_LOOKUP ||
               op->action == FR_FILE_LIST || op->action == FR_FILE_LOCK) {
        add(&steps, FR_STORAGE_STAT, 0);
    }
    return steps;
}

/* NaN if a step is not described. */
static double cost_ns(const fr_file_system *system, const recipe *steps, double ranks)
{
    double ns = system ? 0 : NAN;
    for (size_t i = 0; i < steps->count && system; i++)
        ns += fr_storage_ns(system, steps->ops[i], steps->bytes[i], ranks);
    return ns;
}

static bool is_moved(const mover *self, const fr_file_access *access)
{
    return self->files[access->op.file].move && access->event != FR_NONE && access->count &&
           !(access->op.flags & (FR_FILE_BUFFERED | FR_FILE_ASYNC)) &&
           !(self->has_inner && access->op.flags & FR_FILE_MPI &&
             !(access->op.flags & FR_FILE_INNER));
}

static size_t period_of(const fr_trace *trace, const fr_file_access *access)
{
    return (size_t)fr_clamp(
        fr_enter_ns(trace, access->event) / (fr_runtime_ns(trace) / PERIODS + 1), 0, PERIODS - 1);
}

static void survey(mover *self)
{
    const fr_trace *trace = self->trace;
    uint32_t last_users[PERIODS] = {0};
    for (size_t i = 0; i < fr_file_access_count(trace); i++)
        self->has_inner |= (fr_file_access_at(trace, i)->op.flags & FR_FILE_INNER) != 0;
    for (size_t i = 0; i < fr_file_access_count(trace); i++) {
        const fr_file_access *access = fr_file_access_at(trace, i);
        self->files[access->op.file].is_written |= access->op.action == FR_FILE_WRITE;
        if (!is_moved(self, access))
            continue;
        size_t period = period_of(trace, access);
        self->users[period] += last_users[period] != access->process + 1;
        last_users[period] = access->process + 1;
    }
}

static int move_access(mover *self, const fr_file_access *access, fr_error *err)
{
    file_state *file = &self->files[access->op.file];
    uint32_t host = fr_trace_process(self->trace, access->process)->host;
    file->unsynced_bytes = file->process == access->process ? file->unsynced_bytes : 0;
    file->cached_bytes = file->host == host ? file->cached_bytes : 0;
    file->process = access->process;
    file->host = host;
    recipe steps = recipe_for(file, access);
    double ranks = self->users[period_of(self->trace, access)], count = (double)access->count,
           new_ns = count * cost_ns(file->move->target, &steps, ranks),
           old_ns = count * cost_ns(file->source, &steps, ranks);
    for (size_t i = 0; i < steps.count; i++)
        if (isnan(fr_storage_ns(file->move->target, steps.ops[i], 0, 1)))
            return fr_fail(err,
                           "--move: the machine file has no %s for the file system of %s; add "
                           "it, or probe that directory again",
                           fr_storage_names[steps.ops[i]], file->move->target->type);
    double kept_ns = (double)access->ns - old_ns;
    /* An operation that was faster than the probe's is faster by the same factor on a faster one.
     */
    double after_ns =
        !steps.count ? (double)access->ns
        : isnan(old_ns)
            ? new_ns
            : fmax(new_ns + kept_ns, fmin(new_ns / old_ns, 1) * fmin((double)access->ns, old_ns));
    bool is_in_call = access->is_call || access->op.flags & FR_FILE_INNER;
    int64_t *ns = &(is_in_call ? self->graph->own_ns : self->graph->burst_ns)[access->event];
    *ns = fr_clamp(*ns + llround(fmin(after_ns, 1e17)) - access->ns, 0, FR_MAX_TIME_NS);
    double weight = fr_pool_of(self->trace, access->event)->weight;
    file->move->operations += (uint64_t)(count * weight + 0.5);
    file->move->before_ns += (double)access->ns * weight;
    file->move->after_ns += after_ns * weight;
    return 0;
}

static int find_target(fr_move *move, const fr_machine *machine, fr_error *err)
{
    *move = (fr_move){move->from, move->to,
                      .target = machine ? fr_machine_file_system(machine, move->to, "") : NULL};
    if (move->target)
        return 0;
    if (!machine)
        return fr_fail(err,
                       "--move needs a machine file that describes %s; write one with `forerun "
                       "probe --dir`, and name it with --recorded-on or --machine",
                       move->to);
    return fr_fail(err,
                   "--move: %s is on no file system that %s describes; add it with `forerun "
                   "probe --dir`",
                   move->to, machine->origin);
}

/* The innermost directory decides. */
static void assign_file(mover *self, uint32_t id, fr_move *moves, size_t count,
                        const fr_machine *recorded_on)
{
    const fr_source *source = fr_trace_source(self->trace);
    const char *path = fr_file_path(source, id);
    file_state *file = &self->files[id];
    for (fr_move *move = moves; move < moves + count; move++)
        if (fr_is_under(path, move->from) &&
            (!file->move || strlen(move->from) > strlen(file->move->from)))
            file->move = move;
    if (!file->move)
        return;
    if (recorded_on)
        file->source =
            fr_machine_file_system(recorded_on, path, fr_name(source, source->files.at[id].mount));
    file->move->files++;
    file->move->lacks_source |= !file->source;
}

int fr_move_files(fr_graph *graph, fr_move *moves, size_t count, const fr_machine *recorded_on,
                  const fr_machine *machine, fr_error *err)
{
    const fr_trace *trace = graph->trace;
    for (size_t i = 0; i < count; i++)
        if (find_target(&moves[i], machine ? machine : recorded_on, err) != 0)
            return -1;
    mover self = {
        graph, trace, FR_NEW(file_state, fr_trace_source(trace)->files.count), {0}, false};
    for (uint32_t id = 0; id < fr_trace_source(trace)->files.count; id++)
        if (fr_pattern_of_file(trace, id) != FR_NONE)
            assign_file(&self, id, moves, count, recorded_on);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        if (!moves[i].files)
            status = fr_fail(err,
                             "--move: the run used no file under %s; `forerun report` shows "
                             "the paths that it used",
                             moves[i].from);
    survey(&self);
    for (size_t i = 0; i < fr_file_access_count(trace) && status == 0; i++)
        if (is_moved(&self, fr_file_access_at(trace, i)))
            status = move_access(&self, fr_file_access_at(trace, i), err);
    free(self.files);
    return status;
}
