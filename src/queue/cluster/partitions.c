#include "queue/cluster/partitions.h"

#include <string.h>

#include "base/text/file.h"

enum { MOST_PARTITIONS = 4096, MOST_PARTS = 4096, MOST_MIDPLANE_NODES = 65536 };

static bool is_free(const fr_partition *partition, const uint64_t *available)
{
    FR_EACH (piece, partition->claim.pieces)
        if (piece->amount & ~available[piece->word])
            return false;
    return true;
}

static bool is_open(const fr_partitions *layout, uint32_t number, const uint64_t *available)
{
    fr_claim_piece first = layout->first_pieces[number];
    return !(first.amount & ~available[first.word]) && is_free(&layout->all.at[number], available);
}

static fr_need need_of(const fr_batch_cluster *cluster, uint32_t nodes)
{
    const fr_partitions *layout = cluster->layout;
    uint32_t level = 0;
    while (layout->sizes.at[level].nodes < nodes)
        level++;
    const fr_partition_size *size = &layout->sizes.at[level];
    return (fr_need){.nodes = size->nodes, .can_relax = size->members[1].count, .level = level};
}

/* Leaves in the set those free partitions that some job could be given. */
static void list_free(const fr_partitions *layout, const uint64_t *available, unsigned uses,
                      uint64_t *set)
{
    memset(set, 0, layout->words * sizeof(uint64_t));
    FR_EACH (size, layout->sizes) {
        const fr_ids *members = size->members;
        for (size_t mesh = 0; mesh < 2; mesh++) {
            if (members[1].count && !(uses & (mesh ? FR_USES_RELAXED : FR_USES_STRICT)))
                continue;
            for (size_t i = 0; i < members[mesh].count; i++) {
                uint32_t each = members[mesh].at[i];
                set[each / 64] |= (uint64_t)is_open(layout, each, available) << each % 64;
            }
        }
    }
}

/* Takes the partition that blocks the fewest free ones, and of equals the first. */
static bool find(const fr_batch_cluster *cluster, const uint64_t *available,
                 fr_place_request request, fr_queue_claim *claim)
{
    const fr_partitions *layout = cluster->layout;
    const fr_ids *members = &layout->sizes.at[request.need->level].members[request.relaxed];
    uint32_t best = FR_NONE;
    int fewest = 0;
    uint64_t set[MOST_PARTITIONS / 64];
    FR_EACH (member, *members) {
        uint32_t each = *member;
        if (!is_open(layout, each, available))
            continue;
        if (!claim)
            return true;
        if (best == FR_NONE)
            list_free(layout, available, request.uses, set);
        int blocked = 0;
        for (size_t word = 0; word < layout->words; word++)
            blocked +=
                __builtin_popcountll(layout->conflicts[each * layout->words + word] & set[word]);
        if (best == FR_NONE || blocked < fewest) {
            best = each;
            fewest = blocked;
        }
    }
    if (best == FR_NONE)
        return false;
    const fr_queue_claim *own = &layout->all.at[best].claim;
    claim->partition = best;
    FR_EACH (piece, own->pieces)
        FR_PUSH(claim->pieces, *piece);
    return true;
}

static char *name_place(const fr_batch_cluster *cluster, const fr_queue_claim *claim)
{
    const fr_partitions *layout = cluster->layout;
    return fr_copy_text(fr_index_key(&layout->names, claim->partition));
}

static void free_layout(void *own)
{
    fr_partitions *layout = own;
    FR_EACH (each, layout->all)
        FR_FREE(each->midplanes.at, each->cables.at, each->claim.pieces.at);
    FR_EACH (size, layout->sizes)
        FR_FREE(size->members[0].at, size->members[1].at);
    fr_index_free(&layout->names);
    FR_FREE(layout->all.at, layout->sizes.at, layout->conflicts, layout->first_pieces, layout);
}

static const fr_batch_cluster_kind kind = {
    "partitions", "wiring or fragmentation", true, true, need_of, find, name_place, free_layout};

typedef struct {
    fr_site_settings *in;
    fr_partitions *layout;
    fr_index midplanes, cables;
    uint32_t midplane_nodes;
} parts;

static int read_line(void *context)
{
    parts *known = context;
    fr_site_settings *in = known->in;
    fr_partitions *layout = known->layout;
    const char *name = fr_settings_get(in, "Partition"),
               *nodes = fr_settings_get(in, "MidplaneNodes"),
               *midplanes = fr_settings_get(in, "Midplanes"),
               *cables = fr_settings_get(in, "Cables"), *network = fr_settings_get(in, "Network");
    if (nodes) {
        char *end;
        unsigned long count = strtoul(nodes, &end, 10);
        if (*end || count < 1 || count > MOST_MIDPLANE_NODES || known->midplane_nodes ||
            in->settings.count > 1)
            return fr_settings_fail(in, "give MidplaneNodes once, on a line of its own, as a "
                                        "number from 1 to 65536");
        known->midplane_nodes = (uint32_t)count;
        return 0;
    }
    if (!name || !*name || !midplanes)
        return fr_settings_fail(in, "a partition needs Partition=NAME and Midplanes=LIST");
    if (network && !fr_is_one_of(network, "torus mesh"))
        return fr_settings_fail(in, "Network is `%.40s`; write torus or mesh", network);
    if (fr_index_add_text(&layout->names, name) < layout->all.count)
        return fr_settings_fail(in, "there is a partition `%.60s` already; rename one", name);
    FR_PUSH(layout->all,
            (fr_partition){.line = in->line, .is_mesh = network && fr_is_one_of(network, "mesh")});
    fr_partition *partition = &FR_LAST(layout->all);
    if (fr_settings_expand(in, midplanes, &known->midplanes, &partition->midplanes) != 0 ||
        fr_settings_expand(in, cables ? cables : "", &known->cables, &partition->cables) != 0)
        return -1;
    fr_ids_make_set(&partition->midplanes);
    if (!partition->midplanes.count)
        return fr_settings_fail(in, "Midplanes is empty; list them");
    if (layout->all.count > MOST_PARTITIONS ||
        known->midplanes.count + known->cables.count > MOST_PARTS)
        return fr_settings_fail(in, "there are over 4,096 partitions, or midplanes and cables; "
                                    "leave out those that are never used");
    return 0;
}

/* Sets the partition's bits in resources that are all zeros, and makes its claim from them. */
static void make_claim(fr_partition *partition, const parts *known, uint64_t *available,
                       size_t width)
{
    for (size_t i = 0; i < partition->midplanes.count + partition->cables.count; i++) {
        size_t bit =
            i < partition->midplanes.count
                ? partition->midplanes.at[i]
                : known->midplanes.count + partition->cables.at[i - partition->midplanes.count];
        available[1 + bit / 64] |= UINT64_C(1) << bit % 64;
    }
    partition->claim.nodes = (uint32_t)partition->midplanes.count * known->midplane_nodes;
    for (uint32_t word = 1; word < width; word++)
        if (available[word])
            FR_PUSH(partition->claim.pieces, (fr_claim_piece){word, available[word]});
}

FR_ORDERING(by_nodes, fr_partition_size, FR_UP(nodes))

static int finish(fr_site_settings *in, fr_batch_cluster *cluster, const parts *known)
{
    fr_partitions *layout = cluster->layout;
    if (!known->midplane_nodes)
        return fr_fail(in->err,
                       "%s does not say how large a midplane is; add a line such as "
                       "MidplaneNodes=512",
                       in->path);
    cluster->width = 1 + (known->midplanes.count + known->cables.count + 63) / 64;
    cluster->empty = FR_NEW(uint64_t, cluster->width);
    layout->words = (layout->all.count + 63) / 64;
    layout->conflicts = FR_NEW(uint64_t, layout->all.count * layout->words);
    layout->first_pieces = FR_NEW(fr_claim_piece, layout->all.count);
    uint64_t *available = cluster->empty;
    for (uint32_t a = 0; a < layout->all.count; a++) {
        fr_partition *partition = &layout->all.at[a];
        memset(available, 0, cluster->width * sizeof *available);
        make_claim(partition, known, available, cluster->width);
        if (partition->claim.pieces.count)
            layout->first_pieces[a] = partition->claim.pieces.at[0];
        for (size_t word = 0; word < cluster->width; word++)
            available[word] = ~available[word];
        for (uint32_t b = 0; b <= a; b++)
            if (!is_free(&layout->all.at[b], available)) {
                layout->conflicts[a * layout->words + b / 64] |= UINT64_C(1) << b % 64;
                layout->conflicts[b * layout->words + a / 64] |= UINT64_C(1) << a % 64;
            }
        size_t level = 0;
        while (level < layout->sizes.count &&
               layout->sizes.at[level].nodes != partition->claim.nodes)
            level++;
        FR_EXTEND(layout->sizes, level + 1);
        layout->sizes.at[level].nodes = partition->claim.nodes;
        FR_PUSH(layout->sizes.at[level].members[partition->is_mesh], a);
    }
    FR_SORT(layout->sizes, by_nodes);
    memset(available, 0xff, cluster->width * sizeof *available);
    available[0] = cluster->nodes = (uint32_t)known->midplanes.count * known->midplane_nodes;
    FR_EACH (size, layout->sizes) {
        cluster->largest_job = size->nodes;
        if (!size->members[0].count) {
            in->line = layout->all.at[size->members[1].at[0]].line;
            return fr_settings_fail(in,
                                    "no torus has this mesh's %u nodes; add one, or leave out "
                                    "Network=mesh",
                                    size->nodes);
        }
    }
    return 0;
}

int fr_batch_cluster_read_partitions(fr_site_settings *in, fr_batch_cluster *cluster)
{
    parts known = {.in = in, .layout = FR_NEW(fr_partitions, 1)};
    cluster->kind = &kind;
    cluster->layout = known.layout;
    int status = fr_settings_each_line(in, "Partition Midplanes Cables Network MidplaneNodes",
                                       read_line, &known);
    status = status ? status : finish(in, cluster, &known);
    fr_index_free(&known.midplanes);
    fr_index_free(&known.cables);
    return status;
}
