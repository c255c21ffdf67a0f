/* Finds which messages and collectives an export holds whole. Viewers pair sends and receives by
 * counting, so one end without the other would shift every later pair. Numbers are kept as ranges:
 * a channel needs one for each stretch that was traced. */
#include "base/containers/hash.h"
#include "base/text/units.h"
#include "trace/export/job.h"

typedef struct {
    uint64_t first, end;
} range;
typedef FR_VEC(range) ranges;

/* One side of a channel of messages, or a scope's collectives. */
typedef struct {
    ranges common; /* to all processes that have been read */
    ranges own; /* of the current one */
    uint32_t parties;
} channel_side;

struct fr_export_census {
    fr_map ids;
    FR_VEC(channel_side) sides;
    fr_ids touched; /* by the current process */
    bool *has_syncs;
    uint32_t process, rank;
    uint64_t operations, events;
    int64_t end_ns;
};

uint64_t fr_channel_key(uint32_t rank, const fr_op *op)
{
    if (op->kind == FR_OP_COLLECTIVE)
        return fr_hash_pair(2, op->scope);
    uint64_t from = op->kind == FR_OP_SEND ? rank : (uint32_t)op->peer,
             to = op->kind == FR_OP_SEND ? (uint32_t)op->peer : rank;
    return fr_hash_word(fr_hash_word(fr_hash_pair(1, op->scope), from << 32 | to),
                        (uint32_t)op->tag);
}

static void add_number(fr_export_census *census, const fr_op *op)
{
    uint64_t key = fr_hash_word(fr_channel_key(census->rank, op), op->kind);
    uint32_t id = fr_map_number(&census->ids, key);
    FR_EXTEND(census->sides, (size_t)id + 1);
    ranges *own = &census->sides.at[id].own;
    if (!own->count)
        FR_PUSH(census->touched, id);
    if (own->count && FR_LAST(*own).end == op->number)
        FR_LAST(*own).end++;
    else if (!own->count || FR_LAST(*own).end < op->number)
        FR_PUSH(*own, (range){op->number, op->number + 1});
}

static void take_event(void *context, fr_event *event)
{
    fr_export_census *census = context;
    census->events++;
    census->end_ns = fr_max(census->end_ns, event->end_ns);
    for (const fr_op *op = event->ops; op < event->ops + event->op_count; op++) {
        census->has_syncs[census->process] |= op->kind >= FR_OP_SIGNAL;
        if (fr_op_is_numbered(op) && op->number != FR_NUMBER_UNKNOWN) {
            census->operations++;
            add_number(census, op);
        }
    }
}

static ranges intersect(const ranges *a, const ranges *b)
{
    ranges both = {0};
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        range x = a->at[i], y = b->at[j],
              shared = {x.first > y.first ? x.first : y.first, x.end < y.end ? x.end : y.end};
        if (shared.first < shared.end)
            FR_PUSH(both, shared);
        *(x.end < y.end ? &i : &j) += 1;
    }
    return both;
}

static void end_process(fr_export_census *census)
{
    for (size_t i = 0; i < census->touched.count; i++) {
        channel_side *side = &census->sides.at[census->touched.at[i]];
        ranges both = intersect(side->parties ? &side->common : &side->own, &side->own);
        FR_FREE(side->common.at, side->own.at);
        *side = (channel_side){.common = both, .parties = side->parties + 1};
    }
    census->touched.count = 0;
}

static void take_census(fr_export_job *job, const char *task)
{
    uint32_t count = fr_export_process_count(job->source);
    fr_census_free(job->census);
    fr_export_census *census = job->census = FR_NEW(fr_export_census, 1);
    census->has_syncs = FR_NEW(bool, count);
    job->task = task;
    for (; census->process < job->source->processes.count; census->process++) {
        census->rank = job->source->processes.at[census->process].rank;
        fr_export_walk(job, census->process, take_event, census);
        end_process(census);
    }
}

int fr_export_survey(fr_export_job *job, fr_error *err)
{
    bool aligns = job->source->hosts.count > 1;
    job->window = aligns ? (fr_window){0} : job->request->window;
    take_census(job, "Reading");
    job->length_ns = fr_max(job->census->end_ns, 1);
    if (aligns)
        fr_export_align(job, job->census->operations);
    job->window = job->request->window;
    if (aligns && job->window.end_ns)
        take_census(job, "Reading the window");
    job->task = "Writing";
    if (job->census->events || !job->window.end_ns)
        return 0;
    return fr_fail(err, "the run has nothing in the window from %s; choose another --window",
                   fr_show_time((double)job->window.begin_ns).text);
}

static int against_range(const void *number, const void *item)
{
    const range *numbers = item;
    return *(const uint64_t *)number < numbers->first ? -1
                                                      : *(const uint64_t *)number >= numbers->end;
}

bool fr_census_has_partner(const fr_export_job *job, uint32_t rank, const fr_op *op)
{
    const fr_source *source = job->source;
    uint8_t kind = op->kind == FR_OP_SEND      ? FR_OP_RECEIVE
                   : op->kind == FR_OP_RECEIVE ? FR_OP_SEND
                                               : FR_OP_COLLECTIVE;
    uint32_t id = fr_map_get(&job->census->ids, fr_hash_word(fr_channel_key(rank, op), kind));
    if (!id)
        return false;
    const channel_side *side = &job->census->sides.at[id - 1];
    const uint32_t *members;
    if (kind == FR_OP_COLLECTIVE && source->processes.count == source->rank_count &&
        side->parties < fr_source_members(source, op->scope, &members))
        return false;
    return side->common.count &&
           bsearch(&op->number, side->common.at, side->common.count, sizeof(range), against_range);
}

bool fr_census_has_syncs(const fr_export_job *job, uint32_t process)
{
    return job->census->has_syncs[process];
}

void fr_census_free(fr_export_census *census)
{
    if (!census)
        return;
    FR_EACH (each, census->sides)
        free(each->common.at);
    FR_FREE(census->sides.at, census->ids.entries, census->touched.at, census->has_syncs, census);
}
