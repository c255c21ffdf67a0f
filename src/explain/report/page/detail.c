/* A window of a job in full: its segments, messages, file operations and critical path. */
#include "explain/report/page/draft.h"

/* A leaf's part of a burst is packed in units of one over this. */
#define MIX_UNITS 16383.0

typedef struct {
    const fr_report_draft *draft;
    fr_window window;
    uint32_t first_lane, end_lane;
    fr_index distinct; /* states, as they are packed */
    fr_map state_ids; /* + 1, by pool and part */
    fr_pack states, segments;
    size_t segment_count;
    int64_t until_ns; /* of the current lane */
} packing;

/* A state is an activity, a kind of waiting, and the leaves among which its time divides. */
static uint32_t state_of(packing *in, const fr_segment *segment)
{
    const fr_call_tree *tree = &in->draft->tree;
    uint64_t key = (uint64_t)segment->pool << 32 | (uint64_t)segment->wait << 8 |
                   (uint64_t)segment->activity << 1 | segment->is_burst;
    if (fr_map_get(&in->state_ids, key))
        return fr_map_get(&in->state_ids, key);
    uint32_t first = tree->first_mix[segment->pool];
    const fr_branch call = {tree->call_leaves[segment->pool], 1},
                    *mix = segment->is_burst ? tree->mixes.at + first : &call;
    size_t count = segment->is_burst ? tree->first_mix[segment->pool + 1] - first : 1,
           start = in->states.count, known = in->distinct.count;
    while (count && mix[count - 1].fraction * MIX_UNITS < 0.5)
        count--;
    fr_pack_count(&in->states, segment->activity);
    fr_pack_count(&in->states, segment->wait);
    fr_pack_count(&in->states, count);
    for (size_t i = 0; i < count; i++) {
        fr_pack_count(&in->states, mix[i].id);
        fr_pack_rounded(&in->states, mix[i].fraction * MIX_UNITS);
    }
    uint32_t id = fr_index_add(&in->distinct, in->states.at + start, in->states.count - start);
    in->states.count = id < known ? start : in->states.count;
    fr_map_set(&in->state_ids, key, id + 1);
    return id + 1;
}

/* State 0 is a time in which the lane has no thread, or its device no work. */
static void extend_lane(packing *in, uint32_t state, int64_t until_ns)
{
    if (until_ns <= in->until_ns)
        return;
    fr_pack_count(&in->segments, state);
    fr_pack_time(&in->segments, until_ns - in->until_ns);
    in->until_ns = until_ns;
    in->segment_count++;
}

static void pack_segment(void *context, const fr_segment *segment)
{
    extend_lane(context, 0, segment->begin_ns);
    extend_lane(context, state_of(context, segment), segment->end_ns);
}

/* A merged lane has no segments. */
static bool pack_lanes(packing *in, fr_pack *pack, size_t room)
{
    const fr_lanes *lanes = &in->draft->lanes;
    for (uint32_t lane = in->first_lane; lane < in->end_lane; lane++) {
        if (lanes->list.at[lane].width > 1)
            continue;
        in->until_ns = in->window.begin_ns;
        fr_lane_walk(lanes, lane, in->window, pack_segment, in);
        extend_lane(in, 0, in->window.end_ns);
        if (in->states.count + in->segments.count > room)
            return false;
    }
    fr_pack_count(pack, in->distinct.count);
    fr_pack_bytes(pack, in->states.at, in->states.count);
    fr_pack_count(pack, in->segment_count);
    fr_pack_bytes(pack, in->segments.at, in->segments.count);
    return true;
}

static bool has_lane(const packing *in, uint32_t lane)
{
    return lane >= in->first_lane && lane < in->end_lane &&
           in->draft->lanes.list.at[lane].width == 1;
}

static bool overlaps(const packing *in, int64_t begin_ns, int64_t end_ns)
{
    return end_ns >= in->window.begin_ns && begin_ns <= in->window.end_ns;
}

typedef struct {
    int64_t ns;
    uint32_t index;
} timed;
typedef FR_VEC(timed) timed_list;

FR_ORDERING(by_time, timed, FR_UP(ns), FR_UP(index))

static void pack_messages(const packing *in, fr_pack *pack)
{
    const fr_trace *trace = in->draft->trace;
    const fr_lanes *lanes = &in->draft->lanes;
    FR_AUTO timed_list chosen = {0};
    for (uint32_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (message.flags & FR_SIGNAL || message.send == FR_NONE ||
            message.to >= fr_trace_source(trace)->rank_count)
            continue;
        uint32_t last = message.received == FR_NONE ? message.send : message.received;
        int64_t ns = fr_enter_ns(trace, message.send);
        if (overlaps(in, ns, fr_max(ns, fr_leave_ns(trace, last))) &&
            (has_lane(in, fr_lane_of(lanes, message.send)) ||
             has_lane(in, fr_lane_of(lanes, last))))
            FR_PUSH(chosen, (timed){ns, i});
    }
    FR_SORT(chosen, by_time);
    fr_pack_count(pack, chosen.count);
    for (size_t i = 0; i < chosen.count; i++) {
        fr_message message = fr_message_at(trace, chosen.at[i].index);
        bool arrived = message.received != FR_NONE;
        fr_pack_time(pack, chosen.at[i].ns - (i ? chosen.at[i - 1].ns : 0));
        fr_pack_count(pack, message.bytes);
        fr_pack_count(pack, fr_lane_of(lanes, message.send));
        fr_pack_count(pack, arrived ? fr_lane_of(lanes, message.received) + 1 : 0);
        fr_pack_time(pack,
                     arrived ? fr_leave_ns(trace, message.received) - chosen.at[i].ns : message.to);
    }
}

static void pack_file_uses(const packing *in, fr_pack *pack)
{
    const fr_report_draft *draft = in->draft;
    const fr_file_access *accesses = fr_file_accesses(draft->trace).at;
    FR_AUTO timed_list chosen = {0};
    fr_file_use use;
    for (uint32_t i = 0; i < fr_file_access_count(draft->trace); i++)
        if (fr_file_use_of(&draft->file_keys, &accesses[i], &use) &&
            overlaps(in, use.stretch.begin_ns, use.stretch.end_ns) &&
            has_lane(in, fr_lane_of(&draft->lanes, accesses[i].event)))
            FR_PUSH(chosen, (timed){use.stretch.begin_ns, i});
    FR_SORT(chosen, by_time);
    fr_pack_count(pack, chosen.count);
    for (size_t i = 0; i < chosen.count; i++) {
        const fr_file_access *access = &accesses[chosen.at[i].index];
        fr_file_use_of(&draft->file_keys, access, &use);
        fr_pack_time(pack, chosen.at[i].ns - (i ? chosen.at[i - 1].ns : 0));
        fr_pack_time(pack, use.stretch.end_ns - use.stretch.begin_ns);
        fr_pack_count(pack, fr_lane_of(&draft->lanes, access->event));
        fr_pack_count(pack, use.key);
        for (size_t k = 0; k < FR_BIN_VALUES; k++)
            fr_pack_rounded(pack, use.values[k]);
    }
}

static void pack_path(const packing *in, fr_pack *pack)
{
    const fr_report_draft *draft = in->draft;
    FR_AUTO fr_legs legs = {0};
    for (size_t i = 0; i < draft->legs.count; i++) {
        const fr_leg *leg = &draft->legs.at[i];
        if (overlaps(in, leg->begin_ns, leg->end_ns))
            FR_PUSH(legs, (fr_leg){draft->lanes.of_location[leg->location],
                                   fr_max(leg->begin_ns, in->window.begin_ns),
                                   fr_min(leg->end_ns, in->window.end_ns)});
    }
    fr_pack_legs(pack, &legs);
}

bool fr_pack_detail(fr_report_draft *draft, fr_window window, uint32_t first_lane,
                    uint32_t end_lane, size_t room)
{
    fr_pack *pack = &draft->page.pack;
    size_t start = pack->count;
    packing in = {.draft = draft, .window = window, .first_lane = first_lane, .end_lane = end_lane};
    fr_pack_time(pack, window.begin_ns);
    fr_pack_time(pack, window.end_ns);
    fr_pack_count(pack, first_lane);
    fr_pack_count(pack, end_lane);
    bool fits = pack_lanes(&in, pack, room);
    if (fits) {
        pack_messages(&in, pack);
        pack_file_uses(&in, pack);
        pack_path(&in, pack);
    }
    fits &= pack->count - start <= room;
    pack->count = fits ? pack->count : start;
    fr_index_free(&in.distinct);
    FR_FREE(in.state_ids.entries, in.states.at, in.segments.at);
    return fits;
}
