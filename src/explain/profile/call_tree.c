#include "explain/profile/call_tree.h"

#include <math.h>

#include "base/containers/hash.h"
#include "trace/callers.h"

enum { MOST_CALLERS = 24, STACKS_PER_LEAF = 8, DEEPEST = FR_MAX_REGION_DEPTH };

typedef struct {
    fr_leaf leaf;
    uint32_t number; /* in order of arrival */
    uint32_t context, site, callers; /* either of the last two may be FR_NONE */
} candidate;

typedef struct {
    const fr_trace *trace;
    fr_call_tree *tree;
    FR_VEC(candidate) candidates;
    fr_map candidate_ids, stack_ids;
    fr_map frame_of_function; /* + 1: on the longest path through it */
    size_t most_stacks;
    /* Of a source that is a profile: its paths by function, and each function's own time. */
    const fr_profile *profile;
    fr_groups paths;
    double *own_ns;
} growing;

static uint32_t find_candidate(growing *in, candidate wanted)
{
    uint64_t key = fr_hash_word(fr_hash_pair((uint64_t)wanted.leaf.name << 32 | wanted.context,
                                             (uint64_t)wanted.site << 32 | wanted.callers),
                                wanted.leaf.activity);
    if (!fr_map_get(&in->candidate_ids, key)) {
        wanted.number = (uint32_t)in->candidates.count;
        FR_PUSH(in->candidates, wanted);
        fr_map_set(&in->candidate_ids, key, (uint32_t)in->candidates.count);
    }
    return fr_map_get(&in->candidate_ids, key) - 1;
}

static void add_bursts(growing *in, const fr_pool *pool, uint32_t context, double burst_ns)
{
    const fr_trace *trace = in->trace;
    FR_EACH (share, fr_shares_of(trace, pool)) {
        uint32_t name = fr_trace_place(trace, share->place)->function;
        bool is_region = fr_trace_has(trace).function_visits && context &&
                         fr_context_at(trace, context)->name == name;
        uint32_t id = find_candidate(
            in,
            (candidate){.leaf = {name, FR_REGION_SAMPLED, fr_burst_activity(trace, pool), FR_NONE},
                        .context = is_region ? fr_context_at(trace, context)->parent : context,
                        .site = FR_NONE,
                        .callers = fr_trace_has(trace).function_visits
                                       ? FR_NONE
                                       : fr_callers_of(trace, pool->site, share->place)});
        in->candidates.at[id].leaf.ns += burst_ns * share->fraction;
        FR_PUSH(in->tree->mixes, (fr_branch){id, share->fraction});
    }
}

static uint32_t add_calls(growing *in, const fr_pool *pool, uint32_t context, fr_pool_time time)
{
    const fr_site *site = fr_trace_site(in->trace, pool->site);
    fr_leaf leaf = {site->callee, fr_kind_of_call(pool->class), fr_call_activity(in->trace, pool),
                    .place = site->frames[0]};
    uint32_t id = find_candidate(in, (candidate){leaf, 0, context, pool->site, FR_NONE});
    in->candidates.at[id].leaf.ns += time.call_ns;
    in->candidates.at[id].leaf.waiting_ns += time.waiting_ns;
    return id;
}

/* Once the stacks are used up, a new one is cut short. */
static uint32_t push_names(growing *in, const uint32_t *innermost_first, size_t count)
{
    uint32_t stack = 0;
    while (count--) {
        uint64_t key = (uint64_t)stack << 32 | innermost_first[count];
        if (!fr_map_get(&in->stack_ids, key)) {
            if (in->tree->stacks.count >= in->most_stacks)
                break;
            fr_map_set(&in->stack_ids, key, (uint32_t)in->tree->stacks.count);
            FR_PUSH(in->tree->stacks, (fr_stack){stack, innermost_first[count]});
        }
        stack = fr_map_get(&in->stack_ids, key);
    }
    return stack;
}

static size_t name_frames(const fr_source *source, uint32_t frame, uint32_t *names, size_t count)
{
    for (; frame != FR_NONE && count < DEEPEST; frame = fr_frame_at(source, frame)->caller)
        if (fr_frame_at(source, frame)->place >= FR_FIRST_REAL_PLACE)
            names[count++] = fr_place_at(source, fr_frame_at(source, frame)->place)->function;
    return count;
}

static uint32_t stack_of_context(growing *in, uint32_t context)
{
    uint32_t names[DEEPEST];
    size_t count = 0;
    for (; context && count < DEEPEST; context = fr_context_at(in->trace, context)->parent)
        names[count++] = fr_context_at(in->trace, context)->name;
    return push_names(in, names, count);
}

/* A site keeps only its inner frames, so the outermost of them that was also sampled lends it the
 * rest. That also leaves out the frames of the C library, which sampled stacks lack. */
static uint32_t stack_of_site(growing *in, uint32_t id)
{
    const fr_source *source = fr_trace_source(in->trace);
    const fr_site *site = fr_site_at(source, id);
    uint32_t names[DEEPEST], lender = 0;
    size_t count = 0, own = 0;
    for (size_t i = 0; i < site->frame_count && i < FR_MAX_FRAMES; i++) {
        if (site->frames[i] < FR_FIRST_REAL_PLACE || fr_is_system_code(source, site->frames[i]))
            continue;
        names[count] = fr_place_at(source, site->frames[i])->function;
        uint32_t frame = fr_map_get(&in->frame_of_function, names[count]);
        own = frame ? count : own;
        lender = frame ? frame : lender;
        count++;
    }
    return push_names(in, names, lender ? name_frames(source, lender - 1, names, own) : count);
}

static void index_frames(growing *in, const fr_profile *profile)
{
    const fr_source *source = fr_trace_source(in->trace);
    FR_EACH (path, profile->paths) {
        for (uint32_t frame = path->frame; frame != FR_NONE;
             frame = fr_frame_at(source, frame)->caller) {
            uint32_t name = fr_place_at(source, fr_frame_at(source, frame)->place)->function;
            if (!fr_map_get(&in->frame_of_function, name))
                fr_map_set(&in->frame_of_function, name, frame + 1);
        }
    }
}

/* The frame that all of a function's time lies under, or FR_NONE. */
static uint32_t only_caller(const growing *in, uint32_t name)
{
    uint32_t first = in->paths.first[name];
    return in->paths.first[name + 1] == first + 1
               ? in->profile->paths.at[in->paths.order[first]].frame
               : FR_NONE;
}

/* A profile's paths are cut to a few callers. They go on where a function has only one. */
static void add_given_callers(growing *in, uint32_t name)
{
    double rest = 1;
    for (uint32_t i = in->paths.first[name]; i < in->paths.first[name + 1]; i++) {
        const fr_path_row *path = &in->profile->paths.at[in->paths.order[i]];
        uint32_t names[DEEPEST];
        size_t depth = 0;
        for (uint32_t frame = path->frame; frame != FR_NONE;) {
            size_t known = depth;
            depth = name_frames(fr_trace_source(in->trace), frame, names, depth);
            frame = depth > known ? only_caller(in, names[depth - 1]) : FR_NONE;
        }
        double fraction = fmin(path->ns / fmax(in->own_ns[name], 1), rest);
        FR_PUSH(in->tree->callers, (fr_branch){push_names(in, names, depth), fraction});
        rest -= fraction;
    }
    FR_PUSH(in->tree->callers, (fr_branch){0, rest});
}

static void index_given_paths(growing *in, const fr_profile *profile)
{
    size_t names = fr_trace_source(in->trace)->names.count;
    in->profile = profile;
    in->paths = FR_GROUP_BY(profile->paths, function, names);
    in->own_ns = FR_NEW(double, names);
    FR_EACH (region, profile->regions)
        in->own_ns[region->name] += region->exclusive_ns;
}

FR_ORDERING(by_fraction, fr_branch, FR_DOWN(fraction), FR_UP(id))

FR_ORDERING(by_id, fr_branch, FR_UP(id))

/* Joins the branches of one id, and puts the largest first. Returns how many are left. */
static size_t join_branches(fr_branch *branches, size_t count)
{
    if (count < 2)
        return count;
    qsort(branches, count, sizeof *branches, by_id);
    size_t left = 1;
    for (size_t i = 1; i < count; i++) {
        if (branches[i].id == branches[left - 1].id)
            branches[left - 1].fraction += branches[i].fraction;
        else
            branches[left++] = branches[i];
    }
    qsort(branches, left, sizeof *branches, by_fraction);
    return left;
}

static void add_leaf(growing *in, const candidate *chosen)
{
    fr_call_tree *tree = in->tree;
    fr_leaf leaf = chosen->leaf;
    leaf.regions = stack_of_context(in, chosen->context);
    leaf.first_caller = (uint32_t)tree->callers.count;
    FR_EACH (chain, fr_chains_of(in->trace, chosen->callers)) {
        uint32_t names[DEEPEST];
        size_t depth = name_frames(fr_trace_source(in->trace), chain->frame, names, 0);
        FR_PUSH(tree->callers, (fr_branch){push_names(in, names, depth), chain->fraction});
    }
    if (in->profile) {
        add_given_callers(in, leaf.name);
    } else if (chosen->callers == FR_NONE) {
        uint32_t stack = chosen->site == FR_NONE || fr_trace_has(in->trace).function_visits
                             ? 0
                             : stack_of_site(in, chosen->site);
        FR_PUSH(tree->callers, (fr_branch){stack ? stack : leaf.regions, 1});
    }
    fr_branch *callers = tree->callers.at + leaf.first_caller;
    size_t count = join_branches(callers, tree->callers.count - leaf.first_caller);
    for (; count > MOST_CALLERS; count--)
        callers[MOST_CALLERS - 1] =
            (fr_branch){0, callers[MOST_CALLERS - 1].fraction + callers[count - 1].fraction};
    leaf.caller_count = (uint32_t)count;
    tree->callers.count = leaf.first_caller + count;
    FR_PUSH(tree->leaves, leaf);
}

FR_ORDERING(by_time, candidate, FR_DOWN(leaf.ns), FR_UP(number))

static void renumber_pools(fr_call_tree *tree, size_t pool_count, const uint32_t *numbers)
{
    size_t kept = 0;
    for (size_t pool = 0; pool < pool_count; pool++) {
        size_t first = kept;
        for (size_t i = tree->first_mix[pool]; i < tree->first_mix[pool + 1]; i++)
            tree->mixes.at[kept++] =
                (fr_branch){numbers[tree->mixes.at[i].id], tree->mixes.at[i].fraction};
        kept = first + join_branches(tree->mixes.at + first, kept - first);
        tree->first_mix[pool] = (uint32_t)first;
        tree->call_leaves[pool] =
            tree->call_leaves[pool] == FR_NONE ? 0 : numbers[tree->call_leaves[pool]];
    }
    tree->first_mix[pool_count] = (uint32_t)(tree->mixes.count = kept);
}

fr_call_tree fr_call_tree_make(const fr_account *account, const fr_profile *profile, size_t most)
{
    const fr_trace *trace = account->trace;
    fr_call_tree tree = {.first_mix = FR_NEW(uint32_t, fr_pool_count(trace) + 1),
                         .call_leaves = FR_NEW(uint32_t, fr_pool_count(trace))};
    growing in = {.trace = trace, .tree = &tree, .most_stacks = most * STACKS_PER_LEAF};
    FR_RESERVE(tree.mixes, 1);
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        uint32_t context = fr_span_at(trace, pool->span)->context;
        if (!fr_location_at(trace, pool->location)->is_device)
            add_bursts(&in, pool, context, account->pools[i].burst_ns);
        tree.first_mix[i + 1] = (uint32_t)tree.mixes.count;
        tree.call_leaves[i] = pool->site < FR_SITE_UNKNOWN || pool->class == FR_CLASS_STREAM
                                  ? FR_NONE
                                  : add_calls(&in, pool, context, account->pools[i]);
    }
    FR_SORT(in.candidates, by_time);
    index_frames(&in, profile);
    if (!fr_trace_has(trace).event_times)
        index_given_paths(&in, profile);
    FR_PUSH(tree.stacks, (fr_stack){0});
    add_leaf(&in, &(candidate){.leaf = {.kind = FR_REGION_SAMPLED, .place = FR_NONE},
                               .site = FR_NONE,
                               .callers = FR_NONE});
    FR_AUTO uint32_t *numbers = FR_NEW(uint32_t, in.candidates.count);
    for (size_t i = 0; i < in.candidates.count; i++) {
        const candidate *each = &in.candidates.at[i];
        if (i < most) {
            numbers[each->number] = (uint32_t)tree.leaves.count;
            add_leaf(&in, each);
        } else {
            tree.leaves.at[0].ns += each->leaf.ns;
            tree.leaves.at[0].waiting_ns += each->leaf.waiting_ns;
            tree.left_out++;
        }
    }
    renumber_pools(&tree, fr_pool_count(trace), numbers);
    free(in.own_ns);
    fr_groups_free(&in.paths);
    FR_FREE(in.candidates.at, in.candidate_ids.entries, in.stack_ids.entries,
            in.frame_of_function.entries);
    return tree;
}

void fr_call_tree_free(fr_call_tree *tree)
{
    FR_FREE(tree->stacks.at, tree->leaves.at, tree->callers.at, tree->mixes.at, tree->first_mix,
            tree->call_leaves);
}
