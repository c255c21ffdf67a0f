#include "explain/profile/bins.h"

static fr_slices new_slices(int64_t length_ns, size_t most_cells)
{
    length_ns = fr_max(length_ns, 1);
    return (fr_slices){.length_ns = length_ns,
                       .slice_ns = (length_ns + FR_MOST_SLICES - 1) / FR_MOST_SLICES,
                       .most_cells = most_cells};
}

static void add_to_cell(fr_slices *slices, uint64_t key, uint32_t slice, const double *values,
                        double fraction)
{
    uint32_t id = fr_map_get(&slices->ids, key * FR_MOST_SLICES + slice);
    if (!id) {
        FR_PUSH(slices->cells, (fr_slice_cell){key, slice, {0}});
        fr_map_set(&slices->ids, key * FR_MOST_SLICES + slice, id = (uint32_t)slices->cells.count);
    }
    for (size_t i = 0; i < FR_SLICE_VALUES; i++)
        slices->cells.at[id - 1].values[i] += values[i] * fraction;
}

bool fr_slices_coarsen(fr_slices *slices)
{
    if (slices->slice_ns >= slices->length_ns)
        return false;
    fr_slices coarse = {slices->length_ns, 2 * slices->slice_ns, slices->most_cells, {0}, {0}};
    for (size_t i = 0; i < slices->cells.count; i++)
        add_to_cell(&coarse, slices->cells.at[i].key, slices->cells.at[i].slice / 2,
                    slices->cells.at[i].values, 1);
    fr_slices_free(slices);
    *slices = coarse;
    return true;
}

/* Spreads FR_SLICE_VALUES values evenly over a stretch, which may be an instant. */
static void add_to_slices(fr_slices *slices, uint64_t key, fr_window stretch, const double *values)
{
    int64_t begin_ns = fr_clamp(stretch.begin_ns, 0, slices->length_ns - 1),
            end_ns = fr_clamp(stretch.end_ns, begin_ns + 1, slices->length_ns),
            slice_ns = slices->slice_ns;
    for (int64_t slice = begin_ns / slice_ns; slice * slice_ns < end_ns; slice++)
        add_to_cell(
            slices, key, (uint32_t)slice, values,
            (double)(fr_min(end_ns, (slice + 1) * slice_ns) - fr_max(begin_ns, slice * slice_ns)) /
                (double)(end_ns - begin_ns));
    while (slices->cells.count > slices->most_cells && fr_slices_coarsen(slices))
        continue;
}

static int by_key(const void *a, const void *b)
{
    const fr_slice_cell *x = a, *y = b;
    return x->key != y->key ? FR_ORDER(x->key, y->key) : FR_ORDER(x->slice, y->slice);
}

void fr_slices_sort(fr_slices *slices)
{
    FR_SORT(slices->cells, by_key);
}

void fr_slices_free(fr_slices *slices)
{
    free(slices->cells.at);
    free(slices->ids.entries);
}

/* A pool's bursts are summed over a slice before they are divided among its many leaves. */
typedef struct {
    fr_slices slices;
    const fr_call_tree *tree;
    fr_window slice;
    int64_t *burst_ns; /* for each pool */
    fr_ids pools; /* that have any */
} slicing;

static void divide_bursts(slicing *in)
{
    for (size_t i = 0; i < in->pools.count; i++) {
        uint32_t pool = in->pools.at[i];
        for (uint32_t k = in->tree->first_mix[pool]; k < in->tree->first_mix[pool + 1]; k++)
            add_to_slices(&in->slices, in->tree->mixes.at[k].id, in->slice,
                          (double[FR_SLICE_VALUES]){(double)in->burst_ns[pool] *
                                                    in->tree->mixes.at[k].fraction});
        in->burst_ns[pool] = 0;
    }
    in->pools.count = 0;
}

static void slice_segment(void *context, const fr_segment *segment)
{
    slicing *in = context;
    if (!segment->is_burst) {
        double ns = (double)(segment->end_ns - segment->begin_ns);
        add_to_slices(&in->slices, in->tree->call_leaves[segment->pool],
                      (fr_window){segment->begin_ns, segment->end_ns},
                      (double[FR_SLICE_VALUES]){ns, segment->activity == FR_WAITING ? ns : 0});
        return;
    }
    for (int64_t ns = segment->begin_ns; ns < segment->end_ns; ns = in->slice.end_ns) {
        if (ns < in->slice.begin_ns || ns >= in->slice.end_ns) {
            divide_bursts(in);
            in->slice.begin_ns = ns - ns % in->slices.slice_ns;
            in->slice.end_ns = in->slice.begin_ns + in->slices.slice_ns;
        }
        if (!in->burst_ns[segment->pool])
            FR_PUSH(in->pools, segment->pool);
        in->burst_ns[segment->pool] += fr_min(segment->end_ns, in->slice.end_ns) - ns;
    }
}

fr_slices fr_slice_code(const fr_lanes *lanes, const fr_call_tree *tree, size_t most_cells)
{
    const fr_trace *trace = lanes->trace;
    slicing in = {.slices = new_slices(fr_runtime_ns(trace), most_cells),
                  .tree = tree,
                  .burst_ns = FR_NEW(int64_t, fr_pool_count(trace))};
    /* Each lane costs a step for each slice, whether or not it has that many calls. */
    while (lanes->list.count * (size_t)(in.slices.length_ns / in.slices.slice_ns) > 1 << 21)
        fr_slices_coarsen(&in.slices);
    for (size_t lane = 0; lane < lanes->list.count; lane++)
        fr_lane_walk(lanes, lane, (fr_window){0, fr_runtime_ns(trace)}, slice_segment, &in);
    divide_bursts(&in);
    free(in.burst_ns);
    free(in.pools.at);
    return in.slices;
}

static uint64_t pair_key(uint32_t from, uint32_t to, unsigned shift)
{
    return (uint64_t)(from >> shift) << FR_RANK_BITS | to >> shift;
}

unsigned fr_shift_for_pairs(const fr_traffic *traffic, size_t most)
{
    for (unsigned shift = 0;; shift++) {
        fr_map seen = {0};
        for (size_t i = 0; i < traffic->pairs.count && seen.count <= most; i++)
            fr_map_set(&seen, pair_key(traffic->pairs.at[i].from, traffic->pairs.at[i].to, shift),
                       1);
        free(seen.entries);
        if (seen.count <= most || shift == FR_RANK_BITS)
            return shift;
    }
}

fr_slices fr_sum_messages(const fr_trace *trace, const fr_traffic *traffic, unsigned shift)
{
    fr_slices slices = new_slices(fr_runtime_ns(trace), SIZE_MAX);
    slices.slice_ns = slices.length_ns;
    for (size_t i = 0; i < traffic->pairs.count; i++) {
        const fr_traffic_pair *pair = &traffic->pairs.at[i];
        add_to_slices(&slices, pair_key(pair->from, pair->to, shift), (fr_window){0},
                      (double[FR_SLICE_VALUES]){(double)pair->count, (double)pair->bytes});
    }
    return slices;
}

fr_slices fr_slice_messages(const fr_trace *trace, unsigned shift, size_t most_cells)
{
    fr_slices slices = new_slices(fr_runtime_ns(trace), most_cells);
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (message.flags & FR_SIGNAL || message.send == FR_NONE ||
            message.to >= fr_trace_source(trace)->rank_count)
            continue;
        int64_t ns = fr_enter_ns(trace, message.send);
        add_to_slices(&slices, pair_key(message.from, message.to, shift), (fr_window){ns, ns},
                      (double[FR_SLICE_VALUES]){1, (double)message.bytes});
    }
    return slices;
}

fr_file_keys fr_file_keys_make(const fr_trace *trace, const fr_file_profile *files, size_t most)
{
    fr_file_keys keys = {trace, (uint32_t)fr_min((int64_t)files->patterns.count, (int64_t)most),
                         FR_NEW(uint32_t, fr_file_pattern_count(trace)),
                         FR_NEW(bool, fr_file_pattern_count(trace))};
    for (size_t i = 0; i < fr_file_pattern_count(trace); i++)
        keys.keys[i] = keys.count;
    for (size_t i = 0; i < files->patterns.count; i++) {
        const fr_file_sums *sums = &files->patterns.at[i];
        keys.keys[sums->id] = (uint32_t)fr_min((int64_t)i, keys.count);
        keys.counts_mpi[sums->id] = !sums->bytes[0] && !sums->bytes[1];
    }
    return keys;
}

void fr_file_keys_free(fr_file_keys *keys)
{
    free(keys->keys);
    free(keys->counts_mpi);
}

bool fr_file_use_of(const fr_file_keys *keys, const fr_file_access *access, fr_file_use *use)
{
    const fr_trace *trace = keys->trace;
    const fr_file_op *op = &access->op;
    if (access->event == FR_NONE)
        return false;
    fr_trace_event event = fr_event_at(trace, access->event);
    uint32_t pattern = fr_pattern_of_file(trace, op->file);
    int64_t waited_ns = access->is_call ? fr_waited_ns(trace, access->event) : 0;
    *use = (fr_file_use){
        keys->keys[pattern], {event.enter, access->is_call ? event.leave : event.enter}, {0}};
    if (!(op->flags & FR_FILE_INNER)) {
        use->values[0] = (double)fr_max(access->ns - waited_ns, 0);
        use->values[1] = (double)access->count;
    }
    if (fr_is_transfer(op) && keys->counts_mpi[pattern] == ((op->flags & FR_FILE_MPI) != 0))
        use->values[2 + (op->action == FR_FILE_WRITE)] = (double)op->bytes;
    return use->values[1] + use->values[2] + use->values[3] > 0;
}

fr_slices fr_slice_files(const fr_file_keys *keys, size_t most_cells)
{
    const fr_trace *trace = keys->trace;
    fr_slices slices = new_slices(fr_runtime_ns(trace), most_cells);
    fr_file_use use;
    for (size_t i = 0; i < fr_file_access_count(trace); i++)
        if (fr_file_use_of(keys, fr_file_access_at(trace, i), &use))
            add_to_slices(&slices, use.key, use.stretch, use.values);
    return slices;
}
