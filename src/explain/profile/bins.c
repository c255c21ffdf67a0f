#include "explain/profile/bins.h"

/* Of the walk over all lanes and bins, which then takes a fraction of a second. */
enum { MOST_STEPS = 1 << 21 };

static fr_binned new_binned(int64_t length_ns, size_t most_cells)
{
    length_ns = fr_max(length_ns, 1);
    return (fr_binned){.length_ns = length_ns,
                       .bin_ns = (length_ns + FR_MOST_BINS - 1) / FR_MOST_BINS,
                       .most_cells = most_cells};
}

static void add_to_cell(fr_binned *binned, uint64_t key, uint32_t bin, const double *values,
                        double fraction)
{
    uint32_t id = fr_map_get(&binned->ids, key * FR_MOST_BINS + bin);
    if (!id) {
        FR_PUSH(binned->cells, (fr_bin_cell){key, bin, {0}});
        fr_map_set(&binned->ids, key * FR_MOST_BINS + bin, id = (uint32_t)binned->cells.count);
    }
    for (size_t i = 0; i < FR_BIN_VALUES; i++)
        binned->cells.at[id - 1].values[i] += values[i] * fraction;
}

bool fr_binned_coarsen(fr_binned *binned)
{
    if (binned->bin_ns >= binned->length_ns)
        return false;
    fr_binned coarse = {binned->length_ns, 2 * binned->bin_ns, binned->most_cells, {0}, {0}};
    for (size_t i = 0; i < binned->cells.count; i++)
        add_to_cell(&coarse, binned->cells.at[i].key, binned->cells.at[i].bin / 2,
                    binned->cells.at[i].values, 1);
    fr_binned_free(binned);
    *binned = coarse;
    return true;
}

/* Spreads FR_BIN_VALUES values evenly over a stretch, which may be an instant. */
static void add_to_bins(fr_binned *binned, uint64_t key, fr_window stretch, const double *values)
{
    int64_t begin_ns = fr_clamp(stretch.begin_ns, 0, binned->length_ns - 1),
            end_ns = fr_clamp(stretch.end_ns, begin_ns + 1, binned->length_ns),
            bin_ns = binned->bin_ns;
    for (int64_t bin = begin_ns / bin_ns; bin * bin_ns < end_ns; bin++)
        add_to_cell(binned, key, (uint32_t)bin, values,
                    (double)(fr_min(end_ns, (bin + 1) * bin_ns) - fr_max(begin_ns, bin * bin_ns)) /
                        (double)(end_ns - begin_ns));
    while (binned->cells.count > binned->most_cells && fr_binned_coarsen(binned))
        continue;
}

FR_ORDERING(by_key, fr_bin_cell, FR_UP(key), FR_UP(bin))

void fr_binned_sort(fr_binned *binned)
{
    FR_SORT(binned->cells, by_key);
}

void fr_binned_free(fr_binned *binned)
{
    FR_FREE(binned->cells.at, binned->ids.entries);
}

/* A pool's bursts are summed over a bin before they are divided among its many leaves. */
typedef struct {
    fr_binned binned;
    const fr_call_tree *tree;
    fr_window bin;
    int64_t *burst_ns; /* for each pool */
    fr_ids pools; /* that have any */
} binning;

static void divide_bursts(binning *in)
{
    for (size_t i = 0; i < in->pools.count; i++) {
        uint32_t pool = in->pools.at[i];
        for (uint32_t k = in->tree->first_mix[pool]; k < in->tree->first_mix[pool + 1]; k++)
            add_to_bins(&in->binned, in->tree->mixes.at[k].id, in->bin,
                        (double[FR_BIN_VALUES]){(double)in->burst_ns[pool] *
                                                in->tree->mixes.at[k].fraction});
        in->burst_ns[pool] = 0;
    }
    in->pools.count = 0;
}

static void bin_segment(void *context, const fr_segment *segment)
{
    binning *in = context;
    if (!segment->is_burst) {
        double ns = (double)(segment->end_ns - segment->begin_ns);
        add_to_bins(&in->binned, in->tree->call_leaves[segment->pool],
                    (fr_window){segment->begin_ns, segment->end_ns},
                    (double[FR_BIN_VALUES]){ns, segment->activity == FR_WAITING ? ns : 0});
        return;
    }
    for (int64_t ns = segment->begin_ns; ns < segment->end_ns; ns = in->bin.end_ns) {
        if (ns < in->bin.begin_ns || ns >= in->bin.end_ns) {
            divide_bursts(in);
            in->bin.begin_ns = ns - ns % in->binned.bin_ns;
            in->bin.end_ns = in->bin.begin_ns + in->binned.bin_ns;
        }
        if (!in->burst_ns[segment->pool])
            FR_PUSH(in->pools, segment->pool);
        in->burst_ns[segment->pool] += fr_min(segment->end_ns, in->bin.end_ns) - ns;
    }
}

fr_binned fr_bin_code(const fr_lanes *lanes, const fr_call_tree *tree, size_t most_cells)
{
    const fr_trace *trace = lanes->trace;
    binning in = {.binned = new_binned(fr_runtime_ns(trace), most_cells),
                  .tree = tree,
                  .burst_ns = FR_NEW(int64_t, fr_pool_count(trace))};
    /* Each lane costs a step for each bin, whether or not it has that many calls. */
    while (lanes->list.count * (size_t)(in.binned.length_ns / in.binned.bin_ns) > MOST_STEPS)
        fr_binned_coarsen(&in.binned);
    for (size_t lane = 0; lane < lanes->list.count; lane++)
        fr_lane_walk(lanes, lane, (fr_window){0, fr_runtime_ns(trace)}, bin_segment, &in);
    divide_bursts(&in);
    FR_FREE(in.burst_ns, in.pools.at);
    return in.binned;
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

fr_binned fr_sum_messages(const fr_trace *trace, const fr_traffic *traffic, unsigned shift)
{
    fr_binned binned = new_binned(fr_runtime_ns(trace), SIZE_MAX);
    binned.bin_ns = binned.length_ns;
    FR_EACH (pair, traffic->pairs) {
        add_to_bins(&binned, pair_key(pair->from, pair->to, shift), (fr_window){0},
                    (double[FR_BIN_VALUES]){(double)pair->count, (double)pair->bytes});
    }
    return binned;
}

fr_binned fr_bin_messages(const fr_trace *trace, unsigned shift, size_t most_cells)
{
    fr_binned binned = new_binned(fr_runtime_ns(trace), most_cells);
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (message.flags & FR_SIGNAL || message.send == FR_NONE ||
            message.to >= fr_trace_source(trace)->rank_count)
            continue;
        int64_t ns = fr_enter_ns(trace, message.send);
        add_to_bins(&binned, pair_key(message.from, message.to, shift), (fr_window){ns, ns},
                    (double[FR_BIN_VALUES]){1, (double)message.bytes});
    }
    return binned;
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
    FR_FREE(keys->keys, keys->counts_mpi);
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

fr_binned fr_bin_files(const fr_file_keys *keys, size_t most_cells)
{
    const fr_trace *trace = keys->trace;
    fr_binned binned = new_binned(fr_runtime_ns(trace), most_cells);
    fr_file_use use;
    for (size_t i = 0; i < fr_file_access_count(trace); i++)
        if (fr_file_use_of(keys, fr_file_access_at(trace, i), &use))
            add_to_bins(&binned, use.key, use.stretch, use.values);
    return binned;
}
