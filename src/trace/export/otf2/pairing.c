/* OTF2 names a team by its members, and numbers threads, tasks and the turns at a lock. A run only
 * has signals and awaits, and a process's threads do not come in order of time. So a pass of its
 * own collects those of one process, and pairs them by time as the analysis does. */
#include "base/containers/hash.h"
#include "trace/export/otf2/writer.h"

typedef struct {
    int64_t ns, end_ns;
    uint64_t key;
    uint32_t position, thread, site;
    uint8_t kind, what;
} sync_op;

/* One thread's part in one parallel region. Its last barrier there is the region's end. */
typedef struct {
    uint32_t team, thread, site;
    uint32_t begin, end; /* positions; the second is FR_NONE without a barrier */
    int64_t end_ns;
} part;

typedef struct {
    fr_otf2_writer *out;
    FR_VEC(sync_op) ops;
    FR_VEC(part) parts;
    fr_map latest; /* by kind and key: a position or a number, + 1 */
    fr_map own_parts, sequences; /* by thread */
    uint32_t teams, threads, tasks, locks, thread_count;
} pairing;

static void take_event(void *context, fr_event *event)
{
    pairing *in = context;
    in->thread_count = (uint32_t)fr_max(in->thread_count, (int64_t)event->thread + 1);
    for (const fr_op *op = event->ops; op < event->ops + event->op_count; op++)
        if (op->kind >= FR_OP_SIGNAL)
            FR_PUSH(in->ops, (sync_op){op->kind == FR_OP_AWAIT ? event->end_ns : event->begin_ns,
                                       event->end_ns, op->scope, (uint32_t)in->ops.count,
                                       event->thread, event->id, op->kind, op->detail});
}

FR_ORDERING(by_time, sync_op, FR_UP(ns), FR_UP(position))

static void pair_team(pairing *in, const sync_op *op, uint64_t key)
{
    uint64_t own = fr_hash_pair(op->thread, op->key);
    if (op->kind == FR_OP_GATHER) {
        uint32_t found = fr_map_get(&in->own_parts, own);
        if (found && found <= in->parts.count) {
            in->parts.at[found - 1].end = op->position;
            in->parts.at[found - 1].end_ns = op->end_ns;
        }
        return;
    }
    if (op->kind == FR_OP_SIGNAL)
        fr_map_set(&in->latest, key, ++in->teams);
    uint32_t team = fr_map_get(&in->latest, key), before = fr_map_get(&in->own_parts, own);
    if (!team || (before && before <= in->parts.count && in->parts.at[before - 1].team == team - 1))
        return;
    FR_PUSH(in->parts, (part){team - 1, op->thread, op->site, op->position, FR_NONE, 0});
    fr_map_set(&in->own_parts, own, (uint32_t)in->parts.count);
}

/* Only contended locks are recorded, so a release may follow an acquisition that was not. */
static fr_otf2_pairing pair_lock(pairing *in, const sync_op *op, uint64_t key)
{
    uint64_t id_key = fr_hash_word(key, 1), holder_key = fr_hash_word(key, 2);
    if (!fr_map_get(&in->latest, id_key))
        fr_map_set(&in->latest, id_key, ++in->locks);
    bool takes = op->kind == FR_OP_AWAIT,
         held = fr_map_set(&in->latest, holder_key, takes ? op->thread + 1 : 0) == op->thread + 1;
    uint32_t order = fr_map_get(&in->latest, key) + (takes || !held);
    fr_map_set(&in->latest, key, order);
    return (fr_otf2_pairing){.number = order, .other = fr_map_get(&in->latest, id_key) - 1};
}

/* GCC creates all tasks of a loop in one call, so one creation may have many starts. */
static void pair_task(pairing *in, const sync_op *op, uint64_t key)
{
    fr_otf2_pairing *all = in->out->pairings.at, *own = &all[op->position];
    uint64_t running_key = fr_hash_word(key, op->thread);
    bool ends = op->what == FR_SYNC_TASK_DONE, starts = op->kind == FR_OP_AWAIT;
    uint32_t known = ends || starts ? fr_map_set(&in->latest, running_key, 0) : 0;
    if (!known && starts)
        known = fr_map_set(&in->latest, key, 0);
    if (known) {
        *own = all[known - 1];
        own->is_unborn = false;
    } else if (!ends) {
        *own = (fr_otf2_pairing){++in->tasks, op->thread, op->site, starts, 0};
    }
    if (!ends)
        fr_map_set(&in->latest, starts ? running_key : key, op->position + 1);
}

static void pair_op(pairing *in, const sync_op *op)
{
    fr_otf2_pairing *own = &in->out->pairings.at[op->position];
    bool signals = op->kind == FR_OP_SIGNAL, ends_task = op->what == FR_SYNC_TASK_DONE;
    uint64_t key = fr_hash_pair(ends_task ? FR_SYNC_TASK : op->what, op->key);
    if (op->what == FR_SYNC_TEAM) {
        pair_team(in, op, key);
    } else if (op->kind == FR_OP_GATHER) {
        return;
    } else if (op->what == FR_SYNC_LOCK) {
        *own = pair_lock(in, op, key);
    } else if (op->what == FR_SYNC_TASK || ends_task) {
        pair_task(in, op, key);
    } else if (op->what == FR_SYNC_THREAD && signals) {
        fr_map_set(&in->latest, key, own->number = ++in->threads);
    } else if (op->what == FR_SYNC_EXIT && signals) {
        fr_map_set(&in->latest, key, fr_map_set(&in->sequences, op->thread, 0));
    } else if (op->what == FR_SYNC_THREAD || op->what == FR_SYNC_EXIT) {
        uint32_t sequence = fr_map_set(&in->latest, key, 0);
        own->number = sequence ? sequence : FR_NONE;
        if (op->what == FR_SYNC_THREAD)
            fr_map_set(&in->sequences, op->thread, sequence);
    }
}

/* `members` begins with room for their count. */
static uint32_t add_comm(fr_otf2_writer *out, uint8_t paradigm, fr_ids *members)
{
    members->at[0] = (uint32_t)members->count - 1;
    fr_otf2_comm comm = {
        0, paradigm,
        fr_index_add(&out->thread_groups, members->at, members->count * sizeof *members->at)};
    return fr_index_add(&out->comms, &comm, sizeof comm);
}

/* The thread that forks comes first in a team, and the others by their numbers. */
static void add_team(pairing *in, const uint32_t *order, uint32_t count, fr_ids *members)
{
    fr_otf2_writer *out = in->out;
    const part *master = &in->parts.at[order[0]];
    if (master->end == FR_NONE)
        return;
    members->count = 0;
    for (uint32_t i = 1; i < count; i++)
        if (in->parts.at[order[i]].end != FR_NONE)
            FR_PUSH(*members, out->first_location + in->parts.at[order[i]].thread);
    fr_ids_make_set(members);
    size_t workers = members->count;
    FR_EXTEND(*members, workers + 2);
    memmove(members->at + 2, members->at, workers * sizeof *members->at);
    members->at[1] = out->first_location + master->thread;
    fr_otf2_pairing team = {add_comm(out, OTF2_PARADIGM_OPENMP, members), (uint32_t)workers + 1,
                            master->site, false, master->end_ns};
    for (uint32_t i = 0; i < count; i++) {
        const part *each = &in->parts.at[order[i]];
        if (each->end != FR_NONE)
            out->pairings.at[each->begin] = out->pairings.at[each->end] = team;
    }
}

void fr_otf2_pair_threads(fr_otf2_writer *out)
{
    pairing in = {.out = out};
    fr_export_walk(out->job, out->process, take_event, &in);
    for (size_t i = 0; i < in.ops.count; i++)
        FR_PUSH(out->pairings, (fr_otf2_pairing){.number = FR_NONE});
    FR_SORT(in.ops, by_time);
    FR_EACH (each, in.ops)
        pair_op(&in, each);

    fr_ids members = {0};
    FR_PUSH(members, 0);
    for (uint32_t thread = 0; thread < in.thread_count; thread++)
        FR_PUSH(members, out->first_location + thread);
    if (in.threads)
        out->contingent = add_comm(out, OTF2_PARADIGM_PTHREAD, &members);
    FR_SCOPED(fr_groups) teams = FR_GROUP_BY(in.parts, team, in.teams);
    for (uint32_t i = 0; i < in.teams; i++)
        if (teams.first[i + 1] > teams.first[i])
            add_team(&in, teams.order + teams.first[i], teams.first[i + 1] - teams.first[i],
                     &members);
    FR_FREE(members.at, in.ops.at, in.parts.at, in.latest.entries, in.own_parts.entries,
            in.sequences.entries);
}
