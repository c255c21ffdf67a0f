#include "record/collector/scopes.h"

#include "base/containers/hash.h"

/* The ranks of one host mostly have the same groups, so each is kept once. */
static fr_rank_list keep(fr_scopes *scopes, const void *ranks, size_t count)
{
    if (!count)
        return (fr_rank_list){0};
    fr_index *groups = &scopes->output->groups;
    return (fr_rank_list){
        fr_index_key(groups, fr_index_add(groups, ranks, count * sizeof(int32_t))),
        (uint32_t)count};
}

static uint64_t publish(fr_scopes *scopes, uint64_t id, fr_rank_list members)
{
    id |= 1;
    fr_output_scope(scopes->output, id, (const uint32_t *)members.ranks, members.count);
    return id;
}

void fr_scopes_forget(fr_scopes *scopes, uint64_t handle)
{
    scopes->recent = NULL;
    uint32_t position = fr_map_set(&scopes->handles, handle, 0);
    if (position)
        FR_PUSH(scopes->unused, position);
}

static void add(fr_scopes *scopes, uint64_t handle, fr_scope scope)
{
    fr_scopes_forget(scopes, handle);
    scope.id = publish(scopes, scope.id, scope.members);
    uint32_t position = scopes->unused.count ? scopes->unused.at[--scopes->unused.count]
                                             : (uint32_t)scopes->all.count + 1;
    FR_EXTEND(scopes->all, position);
    scopes->all.at[position - 1] = scope;
    fr_map_set(&scopes->handles, handle, position);
}

void fr_scopes_join(fr_scopes *scopes, const fr_slot *slot)
{
    size_t size = (size_t)slot->op.tag;
    FR_AUTO int32_t *ranks = FR_NEW(int32_t, size);
    for (size_t i = 0; i < size; i++)
        ranks[i] = (int32_t)i;
    fr_rank_list world = keep(scopes, ranks, size), self = keep(scopes, &slot->op.peer, 1);
    uint64_t id = fr_hash_word(fr_hash_word(1, slot->op.bytes), size);
    add(scopes, slot->op.scope, (fr_scope){.id = id, .peers = world, .members = world});
    add(scopes, slot->op.request,
        (fr_scope){
            .id = fr_hash_word(id, (uint64_t)slot->op.peer), .peers = self, .members = self});
}

/* The ranks that follow the counts, which the caller frees; NULL if the two disagree. */
static int32_t *read_members(const void *data, size_t size, fr_ring_members *counts)
{
    if (size < sizeof *counts)
        return NULL;
    memcpy(counts, data, sizeof *counts);
    size_t total = (size_t)(uint32_t)counts->local + (uint32_t)counts->remote +
                   (uint32_t)counts->sources + (uint32_t)counts->destinations;
    if (size - sizeof *counts != total * sizeof(int32_t))
        return NULL;
    int32_t *ranks = memcpy(FR_NEW(int32_t, total), (const char *)data + sizeof *counts,
                            total * sizeof(int32_t));
    for (int32_t i = 0; i < counts->local + counts->remote; i++)
        if (ranks[i] < 0 || ranks[i] >= FR_MAX_RANKS)
            ranks[i] = FR_PEER_OUTSIDE;
    return ranks;
}

fr_rank_list fr_scopes_group(fr_scopes *scopes, const void *data, size_t size)
{
    fr_ring_members counts;
    FR_AUTO int32_t *ranks = read_members(data, size, &counts);
    return keep(scopes, ranks, ranks ? (size_t)counts.local : 0);
}

static fr_rank_list sorted_members(fr_scopes *scopes, const int32_t *ranks, int32_t count)
{
    FR_AUTO fr_ids members = {0};
    for (int32_t i = 0; i < count; i++)
        if (ranks[i] >= 0)
            FR_PUSH(members, (uint32_t)ranks[i]);
    fr_ids_make_set(&members);
    return keep(scopes, members.at, members.count);
}

void fr_scopes_define(fr_scopes *scopes, const fr_slot *slot, const void *data, size_t size)
{
    fr_ring_members counts;
    FR_AUTO int32_t *ranks = read_members(data, size, &counts);
    if (!ranks)
        return;
    fr_scope scope = {.members = sorted_members(scopes, ranks, counts.local + counts.remote)};
    scope.peers = counts.remote ? keep(scopes, ranks + counts.local, (size_t)counts.remote)
                                : keep(scopes, ranks, (size_t)counts.local);
    int32_t *neighbours = ranks + counts.local + counts.remote;
    for (int32_t i = 0; i < counts.sources + counts.destinations; i++)
        neighbours[i] = neighbours[i] < 0 ? FR_PEER_NONE : fr_rank_in(scope.peers, neighbours[i]);
    scope.sources = keep(scopes, neighbours, (size_t)counts.sources);
    scope.destinations = keep(scopes, neighbours + counts.sources, (size_t)counts.destinations);

    scope.id = fr_hash_bytes((uint32_t)slot->op.tag, scope.members.ranks,
                             scope.members.count * sizeof(int32_t));
    const fr_scope *parent = fr_scopes_find(scopes, slot->op.scope);
    if (slot->flags & FR_RING_NO_PARENT || !parent->id) {
        uint32_t occurrence = fr_map_get(&scopes->occurrences, scope.id) + 1;
        fr_map_set(&scopes->occurrences, scope.id, occurrence);
        scope.id = fr_hash_word(scope.id, occurrence);
    } else {
        scope.id = fr_hash_word(fr_hash_word(scope.id, parent->id), parent->collectives);
    }
    add(scopes, slot->op.bytes, scope);
}

void fr_scopes_alias(fr_scopes *scopes, const fr_slot *slot)
{
    fr_scope scope = *fr_scopes_find(scopes, slot->op.scope);
    if (!scope.id)
        return;
    scope.id = fr_hash_word(fr_hash_word(2, scope.id), scope.collectives);
    scope.collectives = 0;
    add(scopes, slot->op.bytes, scope);
}

uint64_t fr_scopes_derive(fr_scopes *scopes, fr_scope *parent)
{
    return parent->id
               ? publish(scopes, fr_hash_word(fr_hash_word(3, parent->id), ++parent->collectives),
                         parent->members)
               : 0;
}

void fr_scopes_free(fr_scopes *scopes)
{
    FR_FREE(scopes->handles.entries, scopes->occurrences.entries, scopes->all.at,
            scopes->unused.at);
}
