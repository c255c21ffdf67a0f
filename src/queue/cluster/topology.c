/* Slurm's topology.conf, for the plugins topology/tree and topology/block. */
#include <string.h>

#include "queue/cluster/switches.h"

enum { MOST_SWITCHES = 16384, MOST_LEVELS = 16, SET_WORDS = FR_MAX_LEAVES / 64 };

typedef struct {
    size_t line; /* 0 until it is defined */
    size_t first_use;
    fr_ids children;
    uint32_t level; /* FR_NONE until it is known */
    uint64_t leaves[SET_WORDS];
} branch;

typedef struct {
    fr_site_settings *in;
    fr_batch_cluster *cluster;
    fr_index nodes, names;
    FR_VEC(branch) switches; /* in the order of the names */
    fr_ids blocks; /* the word of each, or 0 if it has no nodes of its own */
    fr_ids spans; /* how many base blocks each level joins */
    unsigned long base_nodes; /* the first BlockSize */
} reader;

/* Sets *word to 0 if other leaves have all its nodes. */
static int add_leaf(reader *all, const char *name, const char *list, uint32_t *word)
{
    fr_switches *layout = all->cluster->layout;
    FR_AUTO fr_ids listed = {0};
    size_t before = all->nodes.count;
    int status = fr_settings_expand(all->in, list, &all->nodes, &listed);
    fr_ids_make_set(&listed);
    size_t added = all->nodes.count - before;
    all->cluster->shared_nodes += listed.count - added;
    if (!status && added && layout->leaves.count == FR_MAX_LEAVES)
        return fr_settings_fail(all->in,
                                "there are over 4,096 leaves; describe a part of the machine");
    *word = added ? fr_switches_add_leaf(layout, name, (uint32_t)added) : 0;
    return status;
}

static int read_switch(void *context)
{
    reader *all = context;
    fr_site_settings *in = all->in;
    const char *name = fr_settings_get(in, "SwitchName"), *nodes = fr_settings_get(in, "Nodes"),
               *children = fr_settings_get(in, "Switches");
    /* `scontrol show topology` gives both, with the switch's level. */
    if (!name || !*name || (!nodes && !children) ||
        (nodes && children && !fr_settings_get(in, "Level")))
        return fr_settings_fail(in, "a switch needs SwitchName=NAME, and either Nodes=LIST or "
                                    "Switches=LIST");
    uint32_t number = fr_index_add_text(&all->names, name), word = 0;
    branch made = {.line = in->line, .level = children ? FR_NONE : 0};
    int status = children ? fr_settings_expand(in, children, &all->names, &made.children)
                          : add_leaf(all, name, nodes, &word);
    if (word)
        made.leaves[(word - 1) / 64] = UINT64_C(1) << (word - 1) % 64;
    if (!status && all->names.count > MOST_SWITCHES)
        status = fr_settings_fail(in, "there are over 16,384 switches; check the ranges");
    while (!status && all->switches.count < all->names.count)
        FR_PUSH(all->switches, (branch){.first_use = in->line});
    if (!status && all->switches.at[number].line) {
        FR_AUTO char *place = fr_joined_text_place(in->joined, all->switches.at[number].line);
        status = fr_settings_fail(in, "%s has a switch `%.60s` already; rename one", place, name);
    }
    if (status)
        free(made.children.at);
    else
        all->switches.at[number] = made;
    return status;
}

/* Gives the level to a switch whose children all lie below it. */
static void try_level(reader *all, branch *each, uint32_t level)
{
    FR_EACH (child, each->children)
        if (all->switches.at[*child].level >= level)
            return;
    each->level = level;
    FR_EACH (child, each->children)
        for (size_t word = 0; word < SET_WORDS; word++)
            each->leaves[word] |= all->switches.at[*child].leaves[word];
    FR_AUTO fr_ids words = {0};
    for (uint32_t leaf = 0; leaf < FR_MAX_LEAVES; leaf++)
        if (each->leaves[leaf / 64] >> leaf % 64 & 1)
            FR_PUSH(words, leaf + 1);
    fr_switches_add_domain(all->cluster->layout, level, &words);
}

static int build_tree(reader *all)
{
    for (uint32_t i = 0; i < all->switches.count; i++)
        if (!all->switches.at[i].line) {
            all->in->line = all->switches.at[i].first_use;
            return fr_settings_fail(all->in, "no line defines the switch `%.60s`; add one",
                                    (const char *)fr_index_key(&all->names, i));
        }
    for (uint32_t level = 1; level < MOST_LEVELS; level++)
        FR_EACH (each, all->switches)
            if (each->level == FR_NONE)
                try_level(all, each, level);
    FR_EACH (each, all->switches)
        if (each->level == FR_NONE) {
            all->in->line = each->line;
            return fr_settings_fail(all->in, "the switches below this one form a circle or over 16 "
                                             "levels; list only a switch's children");
        }
    return 0;
}

static int finish(reader *all, int status)
{
    if (!status && !all->nodes.count)
        status = fr_fail(all->in->err, "%s has no nodes; list them with Nodes=", all->in->path);
    if (!status)
        fr_switches_finish(all->cluster);
    FR_EACH (each, all->switches)
        free(each->children.at);
    FR_FREE(all->switches.at, all->blocks.at, all->spans.at);
    fr_index_free(&all->nodes);
    fr_index_free(&all->names);
    return status;
}

int fr_batch_cluster_read_tree(fr_site_settings *in, fr_batch_cluster *cluster)
{
    reader all = {.in = in, .cluster = cluster};
    fr_switches_begin(cluster, false);
    int status =
        fr_settings_each_line(in, "SwitchName Nodes Switches LinkSpeed Level", read_switch, &all);
    return finish(&all, status ? status : build_tree(&all));
}

/* Turns BlockSizes into how many base blocks each level joins. */
static int read_sizes(fr_site_settings *in, const char *list, fr_ids *spans)
{
    unsigned long base = 0;
    if (spans->count || in->settings.count > 1)
        return fr_settings_fail(in, "give BlockSizes once, on a line of its own");
    for (char *at = (char *)list; !base || *at; at += *at == ',') {
        unsigned long size = *at >= '0' && *at <= '9' ? strtoul(at, &at, 10) : 0;
        base = base ? base : size;
        unsigned long span = size && size % base == 0 ? size / base : 0;
        if (!span || (span & (span - 1)) || span > UINT16_MAX ||
            (spans->count && span <= FR_LAST(*spans)))
            return fr_settings_fail(in,
                                    "BlockSizes is `%.60s`; list sizes that each are a power of "
                                    "two times the one before, such as 18,36,144",
                                    list);
        FR_PUSH(*spans, (uint32_t)span);
    }
    return 0;
}

/* `scontrol show topology` gives each block's size, and then the joined ones by ascending size. */
static int read_shown_size(reader *all, const char *text, fr_ids *spans)
{
    char *end;
    unsigned long size = strtoul(text, &end, 10);
    all->base_nodes = all->base_nodes ? all->base_nodes : size;
    unsigned long span = size && !*end && size % all->base_nodes == 0 ? size / all->base_nodes : 0;
    if (!span || span > UINT16_MAX || (spans->count && span < FR_LAST(*spans)))
        return fr_settings_fail(all->in,
                                "BlockSize is `%.60s`; give a multiple of the first block's, and "
                                "list the blocks by ascending size",
                                text);
    if (!spans->count || span > FR_LAST(*spans))
        FR_PUSH(*spans, (uint32_t)span);
    return 0;
}

static int read_block(void *context)
{
    reader *all = context;
    fr_ids *blocks = &all->blocks, *spans = &all->spans;
    fr_site_settings *in = all->in;
    const char *name = fr_settings_get(in, "BlockName"), *nodes = fr_settings_get(in, "Nodes"),
               *sizes = fr_settings_get(in, "BlockSizes"),
               *shown = fr_settings_get(in, "BlockSize");
    if (sizes)
        return read_sizes(in, sizes, spans);
    if (shown && read_shown_size(all, shown, spans) != 0)
        return -1;
    if (shown && fr_settings_get(in, "AggregatedBlock"))
        return 0;
    if (!name || !*name)
        return fr_settings_fail(in, "a block needs BlockName=NAME");
    if (fr_index_add_text(&all->names, name) < blocks->count)
        return fr_settings_fail(in, "there is a block `%.60s` already; rename one", name);
    FR_PUSH(*blocks, 0);
    return add_leaf(all, name, nodes ? nodes : "", &FR_LAST(*blocks));
}

static void join_blocks(reader *all)
{
    FR_AUTO fr_ids words = {0};
    size_t count = all->blocks.count;
    if (!all->spans.count)
        for (uint32_t span = 1; span < count; span *= 2)
            FR_PUSH(all->spans, span);
    FR_PUSH(all->spans, (uint32_t)count);
    for (uint32_t level = 1; level < all->spans.count; level++)
        for (size_t i = 0; i < count; i++) {
            if (all->blocks.at[i])
                FR_PUSH(words, all->blocks.at[i]);
            if ((i + 1) % all->spans.at[level] == 0 || i + 1 == count) {
                fr_switches_add_domain(all->cluster->layout, level, &words);
                words.count = 0;
            }
        }
}

int fr_batch_cluster_read_blocks(fr_site_settings *in, fr_batch_cluster *cluster)
{
    reader all = {.in = in, .cluster = cluster};
    fr_switches_begin(cluster, true);
    int status = fr_settings_each_line(
        in, "BlockName Nodes BlockSizes BlockIndex BlockSize AggregatedBlock", read_block, &all);
    if (!status)
        join_blocks(&all);
    return finish(&all, status);
}
