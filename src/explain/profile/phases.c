#include "explain/profile/phases.h"

#include "explain/profile/call_tree.h"

enum { MOST_LEAVES = 1000 };
/* A function with half of the job's time gives way to those that it calls, if they have this much
 * of its own. */
#define MOSTLY 0.6

typedef struct {
    uint32_t parent;
    fr_job_phase phase;
    double below_ns; /* in the functions below it that could be phases */
    bool gives_way;
} node;

typedef struct {
    FR_VEC(node) nodes; /* the first is the root, and a parent comes before its children */
    fr_map ids;
    bool *can_be_phase; /* for each name */
} growing;

/* A package's inner function mostly wraps the one that its user knows. */
static bool is_decorator(const fr_source *source, uint32_t place)
{
    const fr_place *at = fr_place_at(source, place);
    return at->traits & FR_CODE_PACKAGE && at->file && strchr(fr_name(source, at->function), '<');
}

/* Libraries and nameless functions belong to their caller, but an application may be a package. */
static bool *find_candidates(const fr_source *source)
{
    bool *can_be_phase = FR_NEW(bool, source->names.count);
    for (uint32_t place = FR_FIRST_REAL_PLACE; place < source->places.count; place++)
        can_be_phase[fr_place_at(source, place)->function] |=
            fr_is_python(source, place)
                ? !is_decorator(source, place)
                :

                (!fr_is_library_code(source, place) && !fr_is_nameless(source, place));
    return can_be_phase;
}

static uint32_t node_under(growing *in, uint32_t parent, uint32_t name)
{
    if (!in->can_be_phase[name] || in->nodes.at[parent].phase.name == name)
        return parent;
    uint32_t id = fr_map_number(&in->ids, (uint64_t)parent << 32 | name) + 1;
    if (id == in->nodes.count)
        FR_PUSH(in->nodes, (node){.parent = parent, .phase.name = name});
    return id;
}

static void add_leaves(growing *in, const fr_call_tree *tree, const fr_code_profile *code)
{
    FR_AUTO uint32_t *of_stack = FR_NEW(uint32_t, tree->stacks.count);
    for (size_t i = 1; i < tree->stacks.count; i++)
        of_stack[i] = node_under(in, of_stack[tree->stacks.at[i].parent], tree->stacks.at[i].name);
    FR_EACH (leaf, tree->leaves) {
        const fr_code_mix *mix = fr_mix_of_function(code, leaf->name);
        for (uint32_t i = 0; i < leaf->caller_count && leaf->kind != FR_REGION_THREAD_CALL; i++) {
            fr_branch caller = tree->callers.at[leaf->first_caller + i];
            uint32_t id = of_stack[caller.id];
            id = leaf->kind == FR_REGION_SAMPLED ? node_under(in, id, leaf->name) : id;
            fr_job_phase *phase = &in->nodes.at[id].phase;
            phase->ns += leaf->ns * caller.fraction;
            if (leaf->kind == FR_REGION_SAMPLED && mix->ns > 0)
                fr_code_mix_add(&phase->mix, mix, leaf->ns * caller.fraction / mix->ns);
        }
    }
    for (node *child = FR_END(in->nodes); --child > in->nodes.at;) {
        node *parent = &in->nodes.at[child->parent];
        parent->phase.ns += child->phase.ns;
        parent->below_ns += child->phase.ns;
        fr_code_mix_add(&parent->phase.mix, &child->phase.mix, 1);
    }
}

FR_ORDERING(by_time, fr_job_phase, FR_DOWN(ns), FR_UP(name))

fr_job_phases fr_job_phases_find(const fr_account *account, const fr_profile *profile,
                                 const fr_code_profile *code)
{
    fr_job_phases phases = {0};
    if (code->job.ns <= 0)
        return phases;
    const fr_source *source = fr_trace_source(account->trace);
    FR_SCOPED(fr_call_tree) tree = fr_call_tree_make(account, profile, MOST_LEAVES);
    growing in = {.can_be_phase = find_candidates(source)};
    FR_PUSH(in.nodes, (node){.gives_way = true});
    add_leaves(&in, &tree, code);
    FR_AUTO fr_map ids = {0};
    for (node *each = in.nodes.at + 1; each < FR_END(in.nodes); each++) {
        double ns = each->phase.ns;
        if (!in.nodes.at[each->parent].gives_way)
            continue;
        each->gives_way = strcmp(fr_name(source, each->phase.name), FR_IMPORT_FUNCTION) != 0 &&
                          each->below_ns >= MOSTLY * ns && 2 * ns >= in.nodes.at->below_ns;
        if (each->gives_way)
            continue;
        uint32_t id = fr_map_number(&ids, each->phase.name);
        FR_EXTEND(phases, (size_t)id + 1);
        phases.at[id].name = each->phase.name;
        phases.at[id].ns += ns;
        fr_code_mix_add(&phases.at[id].mix, &each->phase.mix, 1);
    }
    FR_SORT(phases, by_time);
    FR_FREE(in.nodes.at, in.ids.entries, in.can_be_phase);
    return phases;
}
