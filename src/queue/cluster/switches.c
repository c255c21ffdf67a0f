/* A strict job lies in one domain of the lowest level that could hold it, on as few leaves as it
 * would need on the empty machine. A relaxed one lies in any one domain. */
#include "queue/cluster/switches.h"

#include <stdio.h>
#include <string.h>

#include "base/containers/heap.h"

enum { SMALL_LEAF_NODES = 128 };

static uint64_t free_in(const fr_domain *domain, const uint64_t *available)
{
    uint64_t nodes = 0;
    FR_EACH (word, domain->words)
        nodes += available[*word];
    return nodes;
}

static bool is_larger(const void *a, const void *b, const void *context)
{
    (void)context;
    return *(const uint64_t *)a > *(const uint64_t *)b;
}

/* Takes the leaves with the most free nodes, and for the rest the one that fits it best. Returns
 * how many those are. The domain must have enough nodes. */
static uint32_t fill(const fr_domain *domain, const uint64_t *available, uint64_t nodes,
                     fr_queue_claim *claim)
{
    /* An entry has the leaf's free nodes in its upper half and its position in the lower. The
     * position is inverted, so that the first of equal leaves comes first. */
    uint64_t heap[FR_MAX_LEAVES];
    heap[0] = 0;
    size_t count = 0;
    FR_EACH (word, domain->words)
        if (available[*word])
            heap[count++] = available[*word] << 32 | ~*word;
    const fr_heap largest_first = {heap, sizeof *heap, is_larger, NULL, NULL};
    for (size_t i = count / 2; i-- > 0;)
        fr_heap_sink(largest_first, count, i, &(uint64_t){heap[i]});
    uint32_t leaves = 1;
    for (; count > 1 && heap[0] >> 32 < nodes; leaves++) {
        if (claim)
            FR_PUSH(claim->pieces, (fr_claim_piece){~(uint32_t)heap[0], heap[0] >> 32});
        nodes -= heap[0] >> 32;
        fr_heap_remove_first(largest_first, --count);
    }
    if (claim) {
        uint64_t best = UINT64_MAX;
        for (size_t i = 0; i < count; i++)
            if (heap[i] >> 32 >= nodes && (heap[i] ^ UINT32_MAX) < best)
                best = heap[i] ^ UINT32_MAX;
        FR_PUSH(claim->pieces, (fr_claim_piece){(uint32_t)best, nodes});
    }
    return leaves;
}

static fr_need need_of(const fr_batch_cluster *cluster, uint32_t nodes)
{
    const fr_switches *layout = cluster->layout;
    fr_need need = {nodes, nodes > 1 && layout->leaves.count > 1, FR_NONE, FR_NONE};
    for (size_t i = 0; i < layout->domains.count && layout->domains.at[i].level <= need.level;
         i++) {
        const fr_domain *domain = &layout->domains.at[i];
        if (free_in(domain, cluster->empty) < nodes)
            continue;
        need.level = domain->level;
        need.leaves = (uint32_t)fr_min(need.leaves, fill(domain, cluster->empty, nodes, NULL));
    }
    return need;
}

/* Whether the need's number of leaves is enough. It is asked far more often than a job starts, so
 * leaves of the usual sizes are sorted by counting. */
static bool is_compact(const fr_switches *layout, const fr_domain *domain,
                       const uint64_t *available, const fr_need *need)
{
    if (domain->words.count <= need->leaves)
        return true;
    if (layout->largest_leaf > SMALL_LEAF_NODES)
        return fill(domain, available, need->nodes, NULL) <= need->leaves;
    uint16_t counts[SMALL_LEAF_NODES + 1] = {0};
    FR_EACH (word, domain->words)
        if (available[*word])
            counts[available[*word]]++;
    int64_t nodes = 0;
    for (int64_t each = layout->largest_leaf, left = need->leaves; each && left > 0;
         left -= counts[each--])
        nodes += each * fr_min(left, counts[each]);
    return nodes >= need->nodes;
}

/* The first leaf of those with the fewest free nodes that are enough. */
static bool find_leaf(const fr_batch_cluster *cluster, const uint64_t *available, uint32_t nodes,
                      fr_queue_claim *claim)
{
    uint64_t least_spare = UINT32_MAX;
    uint32_t best = 0;
    for (uint32_t word = 1; word < cluster->width && least_spare; word++)
        if (available[word] - nodes < least_spare) {
            least_spare = claim ? available[word] - nodes : 0;
            best = word;
        }
    if (best && claim)
        FR_PUSH(claim->pieces, (fr_claim_piece){best, nodes});
    return best;
}

/* Of the domains that will do, takes the one with the fewest free nodes. */
static bool find(const fr_batch_cluster *cluster, const uint64_t *available,
                 fr_place_request request, fr_queue_claim *claim)
{
    const fr_switches *layout = cluster->layout;
    const fr_need *need = request.need;
    if (!need->level && !request.relaxed)
        return find_leaf(cluster, available, need->nodes, claim);
    if (request.relaxed && !claim && FR_LAST(layout->domains).words.count == layout->leaves.count)
        return free_in(&FR_LAST(layout->domains), available) >= need->nodes;
    const fr_domain *best = NULL;
    uint64_t fewest = UINT64_MAX;
    size_t end = request.relaxed ? layout->domains.count : layout->level_starts.at[need->level + 1];
    for (size_t i = layout->level_starts.at[need->level]; i < end && fewest > need->nodes; i++) {
        const fr_domain *domain = &layout->domains.at[i];
        uint64_t nodes = free_in(domain, available);
        if (nodes < need->nodes || nodes >= fewest ||
            (!request.relaxed && !is_compact(layout, domain, available, need)))
            continue;
        if (!claim)
            return true;
        best = domain;
        fewest = nodes;
    }
    if (best)
        fill(best, available, need->nodes, claim);
    return best != NULL;
}

static char *name_place(const fr_batch_cluster *cluster, const fr_queue_claim *claim)
{
    const fr_switches *layout = cluster->layout;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; out && i < claim->pieces.count; i++)
        fprintf(out, "%s%s:%u", i ? " " : "", layout->leaves.at[claim->pieces.at[i].word - 1].name,
                (unsigned)claim->pieces.at[i].amount);
    if (!out || fclose(out) != 0)
        fr_out_of_memory();
    return text;
}

static void free_layout(void *own)
{
    fr_switches *layout = own;
    FR_EACH (leaf, layout->leaves)
        free(leaf->name);
    FR_EACH (domain, layout->domains)
        free(domain->words.at);
    fr_index_free(&layout->known);
    FR_FREE(layout->leaves.at, layout->domains.at, layout->level_starts.at, layout);
}

fr_switches *fr_switches_begin(fr_batch_cluster *cluster, bool has_blocks)
{
    static const fr_batch_cluster_kind kinds[] = {
        {"tree", "fragmentation", false, false, need_of, find, name_place, free_layout},
        {"blocks", "fragmentation", false, false, need_of, find, name_place, free_layout}};
    cluster->kind = &kinds[has_blocks];
    return cluster->layout = FR_NEW(fr_switches, 1);
}

uint32_t fr_switches_add_leaf(fr_switches *layout, const char *name, uint32_t nodes)
{
    FR_PUSH(layout->leaves, (struct fr_leaf){fr_copy_text(name), nodes});
    uint32_t word = (uint32_t)layout->leaves.count;
    fr_switches_add_domain(layout, 0, &(fr_ids){&word, 1, 1});
    return word;
}

void fr_switches_add_domain(fr_switches *layout, uint32_t level, const fr_ids *words)
{
    size_t size = words->count * sizeof *words->at;
    if (!size || fr_index_add(&layout->known, words->at, size) < layout->domains.count)
        return;
    fr_ids copy = {memcpy(fr_alloc(size, 1), words->at, size), words->count, words->count};
    FR_PUSH(layout->domains, (fr_domain){level, copy});
}

void fr_switches_finish(fr_batch_cluster *cluster)
{
    fr_switches *layout = cluster->layout;
    cluster->width = 1 + layout->leaves.count;
    cluster->empty = FR_NEW(uint64_t, cluster->width);
    for (size_t i = 0; i < layout->leaves.count; i++) {
        cluster->empty[1 + i] = layout->leaves.at[i].nodes;
        layout->largest_leaf = (uint32_t)fr_max(layout->largest_leaf, layout->leaves.at[i].nodes);
        cluster->nodes += layout->leaves.at[i].nodes;
    }
    cluster->empty[0] = cluster->nodes;
    for (uint32_t i = 0; i < layout->domains.count; i++) {
        const fr_domain *domain = &layout->domains.at[i];
        while (layout->level_starts.count <= domain->level)
            FR_PUSH(layout->level_starts, i);
        cluster->largest_job =
            (uint32_t)fr_max(cluster->largest_job, (int64_t)free_in(domain, cluster->empty));
    }
    FR_PUSH(layout->level_starts, (uint32_t)layout->domains.count);
}
