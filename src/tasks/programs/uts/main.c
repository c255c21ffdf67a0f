/* Counts the nodes of an unbalanced tree. A task holds a few nodes whose children are to be
 * visited.
 *
 * Bulk: it visits those children, and deals the next level out. Static: the top of the tree is
 * dealt out once. Dynamic: it searches for a grain's worth of nodes, and leaves the rest to new
 * tasks. */
#include <math.h>

#include "tasks/programs/driver.h"
#include "tasks/programs/uts/tree.h"

enum {
    BUNDLE = 1020,
    SPARE_BUNDLE = 4,
    SUBTREES_PER_WORKER = 256,
    MOST_DEPTH = 1 << 24,
    MOST_IN_LEVEL = 1 << 25
};

typedef struct {
    uint64_t count;
    tree_node nodes[BUNDLE];
} bundle;

typedef FR_VEC(tree_node) node_list;

typedef struct {
    _Alignas(64) uint64_t nodes;
    uint64_t leaves, depth, dealt, in_level;
    node_list stack;
} searcher;

typedef struct {
    program_state program;
    tree_rules rules;
    double grain;
    int kind;
    searcher *searchers;
    node_list top; /* the subtrees that the static model deals out */
} search;

static inline void count_node(searcher *own, const tree_node *node)
{
    own->nodes++;
    own->leaves += node->end == 0;
    own->depth = node->depth > own->depth ? node->depth : own->depth;
}

static void spawn_bundle(forerun_task *task, const tree_node *nodes, size_t count, int place)
{
    const search *all = forerun_context(task);
    bundle part;
    part.count = count;
    for (size_t i = 0; i < count; i++)
        part.nodes[i] = nodes[i];
    forerun_spawn(task,
                  &(forerun_spec){.kind = all->kind,
                                  .argument = &part,
                                  .argument_size = offsetof(bundle, nodes) + count * sizeof *nodes,
                                  .place = place,
                                  .movable = true,
                                  .priority = (int)nodes->depth});
}

static void give_up(forerun_task *task)
{
    forerun_fail(task, "the tree is over 16,777,216 levels deep, and may have no end; keep the "
                       "product of -q and -m below 1");
}

/* Depth first, until the stack is empty or the budget is spent. */
static void descend(forerun_task *task, searcher *own, uint64_t budget)
{
    const tree_rules *rules = &((const search *)forerun_context(task))->rules;
    for (; own->stack.count && budget; budget--) {
        tree_node *parent = &FR_LAST(own->stack), child;
        tree_child(rules, parent, parent->next++, &child);
        own->stack.count -= parent->next == parent->end;
        count_node(own, &child);
        if (child.end)
            FR_PUSH(own->stack, child);
        if (child.depth > MOST_DEPTH) {
            give_up(task);
            own->stack.count = 0;
        }
    }
}

static void search_dynamically(forerun_task *task, const void *argument)
{
    const bundle *given = argument;
    search *all = forerun_context(task);
    searcher *own = &all->searchers[forerun_worker(task)];
    for (size_t i = 0; i < given->count; i++)
        FR_PUSH(own->stack, given->nodes[i]);
    descend(task, own, (uint64_t)all->grain);
    /* The oldest node has the most below it. Halve its children, so that a thief can have some. */
    tree_node *oldest = own->stack.at;
    if (own->stack.count && oldest->end - oldest->next > 1) {
        tree_node half = *oldest;
        half.next = oldest->end = oldest->next + (oldest->end - oldest->next) / 2;
        spawn_bundle(task, &half, 1, 0);
    }
    for (size_t at = 0; at < own->stack.count; at += SPARE_BUNDLE)
        spawn_bundle(task, own->stack.at + at,
                     (size_t)fr_min((int64_t)(own->stack.count - at), SPARE_BUNDLE), 0);
    own->stack.count = 0;
}

static void expand(const tree_rules *rules, const tree_node *nodes, size_t count, searcher *own,
                   node_list *next_level)
{
    for (const tree_node *parent = nodes; parent < nodes + count; parent++) {
        for (uint32_t number = parent->next; number < parent->end; number++) {
            tree_node child;
            tree_child(rules, parent, number, &child);
            count_node(own, &child);
            if (child.end)
                FR_PUSH(*next_level, child);
        }
    }
}

static void search_level(forerun_task *task, const void *argument)
{
    const bundle *given = argument;
    search *all = forerun_context(task);
    searcher *own = &all->searchers[forerun_worker(task)];
    own->in_level = given->nodes->depth < own->depth ? own->in_level : 0;
    expand(&all->rules, given->nodes, given->count, own, &own->stack);
    if ((own->in_level += own->stack.count) > MOST_IN_LEVEL)
        forerun_fail(task, "a level of the tree has over 33,554,432 inner nodes for one worker; "
                           "take another model, or more ranks");
    if (own->depth > MOST_DEPTH)
        give_up(task);
    double children = 0;
    FR_EACH (each, own->stack)
        children += each->end;
    size_t count = own->stack.count,
           parts = (size_t)fmin(fmax(ceil(children / all->grain), ceil((double)count / BUNDLE)),
                                (double)count);
    for (size_t part = 0; part < parts; part++) {
        size_t begin = count * part / parts, end = count * (part + 1) / parts;
        spawn_bundle(task, own->stack.at + begin, end - begin,
                     FORERUN_ON((int)(own->dealt++ % (uint64_t)all->program.ranks)));
    }
    own->stack.count = 0;
}

static void search_share(forerun_task *task, const void *argument)
{
    search *all = forerun_context(task);
    searcher *own = &all->searchers[forerun_worker(task)];
    for (size_t i = *(const size_t *)argument; i < all->top.count;
         i += (size_t)all->program.ranks * (size_t)all->program.workers) {
        FR_PUSH(own->stack, all->top.at[i]);
        descend(task, own, UINT64_MAX);
    }
}

/* Every rank expands the same top of the tree, which the first one counts. */
static void deal_once(forerun_task *task, search *all, const tree_node *root)
{
    const program_state *program = &all->program;
    size_t shares = (size_t)program->ranks * (size_t)program->workers;
    searcher uncounted = {0};
    FR_PUSH(all->top, *root);
    while (all->top.count && all->top.count < SUBTREES_PER_WORKER * shares &&
           all->top.at->depth < MOST_DEPTH - 1) {
        FR_AUTO node_list level = all->top;
        all->top = (node_list){0};
        expand(&all->rules, level.at, level.count, program->rank ? &uncounted : all->searchers,
               &all->top);
    }
    for (size_t share = (size_t)program->rank; share < shares; share += (size_t)program->ranks)
        forerun_submit(task, &(forerun_spec){all->kind, .argument = &share, sizeof share});
}

static void plant(forerun_task *task, const void *argument)
{
    (void)argument;
    search *all = forerun_context(task);
    tree_node root = tree_root(&all->rules);
    if (all->program.rank == 0)
        count_node(all->searchers, &root);
    if (!all->program.is_bulk && !all->program.is_dynamic)
        deal_once(task, all, &root);
    else if (all->program.rank == 0 && root.end)
        spawn_bundle(task, &root, 1, 0);
}

static void add_up(search *all)
{
    double sums[2] = {0}, depth = 0;
    for (const searcher *own = all->searchers; own < all->searchers + all->program.workers; own++) {
        sums[0] += (double)own->nodes;
        sums[1] += (double)own->leaves;
        depth = fmax(depth, (double)own->depth);
    }
    forerun_reduce(all->program.runtime, sums, 2, FORERUN_SUM);
    forerun_reduce(all->program.runtime, &depth, 1, FORERUN_MAX);
    program_set(&all->program, "nodes", "nodes", fr_rounded(sums[0]));
    program_set(&all->program, "depth", "depth", fr_rounded(depth));
    program_set(&all->program, "leaves", "leaves", fr_rounded(sums[1]));
}

/* Rules that were not given are NaN. */
static void complete_rules(tree_rules *rules)
{
    static const tree_rules usual = {TREE_GEOMETRIC, 4, 0, SHAPE_LINEAR, 6, 15.0 / 64, 4, 0.5, 1},
                            t1 = {TREE_GEOMETRIC, 4, 19, SHAPE_FIXED, 10, 15.0 / 64, 4, 0.5, 1};
    double *values = (double *)rules;
    bool is_chosen = false;
    for (size_t i = 0; i < offsetof(tree_rules, granularity) / sizeof *values; i++)
        is_chosen |= !isnan(values[i]);
    for (size_t i = 0; i < sizeof *rules / sizeof *values; i++)
        values[i] = isnan(values[i]) ? ((const double *)(is_chosen ? &usual : &t1))[i] : values[i];
}

static int run(search *all)
{
    program_state *program = &all->program;
    complete_rules(&all->rules);
    double workers[] = {program->workers, -program->workers};
    forerun_reduce(program->runtime, workers, 2, FORERUN_MAX);
    if (program_fails(program,
                      !program->is_bulk && !program->is_dynamic && workers[0] != -workers[1],
                      "the static model needs as many workers on each rank; give --workers"))
        return -1;
    all->kind = forerun_define(program->runtime, "search",
                               program->is_bulk      ? search_level
                               : program->is_dynamic ? search_dynamically
                                                     : search_share);
    all->searchers = aligned_alloc(64, (size_t)program->workers * sizeof(searcher));
    if (!all->searchers)
        fr_out_of_memory();
    for (int i = 0; i < program->workers; i++)
        all->searchers[i] = (searcher){.dealt = (uint64_t)program->rank};
    int status = program_run(program, plant, all, true);
    if (status == 0)
        add_up(all);
    for (int i = 0; i < program->workers; i++)
        free(all->searchers[i].stack.at);
    FR_FREE(all->searchers, all->top.at);
    return status;
}

int main(int argc, char **argv)
{
    search all = {.rules = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, .grain = 512};
    tree_rules *rules = &all.rules;
    const program_option options[] = {
        {"type", 't', "N", "0 binomial, 1 geometric (the default), 2 hybrid, 3 balanced.",
         &rules->type, 0, 3, .is_whole = true},
        {"branching", 'b', "B", "Children of the root; 4 by default.", &rules->branching, 0,
         .most = INT32_MAX},
        {"root-seed", 'r', "N", "That the tree is drawn from; 0 by default.", &rules->seed,
         INT32_MIN, INT32_MAX, .is_whole = true},
        {"shape", 'a', "N",
         "Of a geometric tree: 0 linear (the default), 1 exponential, 2 cyclic, 3 fixed.",
         &rules->shape, 0, 3, .is_whole = true},
        {"depth", 'd', "N", "Of a tree that is not binomial; 6 by default.", &rules->depth, 0,
         MOST_DEPTH, .is_whole = true},
        {"probability", 'q', "Q", "That a binomial node has children; 0.234375 by default.",
         &rules->probability, 0, .most = 1},
        {"children", 'm', "N", "That it then has; 4 by default.", &rules->count, 0, INT32_MAX,
         .is_whole = true},
        {"shift", 'f', "F",
         "The share of the depth at which a hybrid tree turns binomial; 0.5 by default.",
         &rules->shift, 0, .most = 1e9},
        {"granularity", 'g', "N", "Repeats of each hash; 1 by default.", &rules->granularity, 1,
         1e6, .is_whole = true},
        {"grain", 0, "NODES", "That a task visits; 512 by default. The static model has no grain.",
         &all.grain, 1, 1e15, .is_whole = true},
        {0}};
    const program_text text = {"forerun-uts", NULL,
                               "Count the nodes of a tree of the Unbalanced Tree Search benchmark. "
                               "With no option for the tree, it is the benchmark's T1.",
                               options};
    int status = program_start(&all.program, &text, argc, argv);
    return status >= 0 ? status : program_finish(&all.program, run(&all));
}
