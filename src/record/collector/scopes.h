/* One process's communicators, windows and files. Each gets an id that all its ranks work out
 * alike, from its parent's id, its members, and the number of collectives on the parent so far. */
#ifndef FR_RECORD_COLLECTOR_SCOPES_H
#define FR_RECORD_COLLECTOR_SCOPES_H

#include "base/containers/map.h"
#include "format/ring.h"
#include "record/collector/output.h"

/* Ranks of the whole job, or FR_PEER_OUTSIDE. The collector's output owns them. */
typedef struct {
    const int32_t *ranks;
    uint32_t count;
} fr_rank_list;

typedef struct {
    uint64_t id; /* 0 for a handle whose creation was not seen */
    uint64_t collectives;
    fr_rank_list peers; /* by the numbers that calls use */
    fr_rank_list members; /* ascending, and within the job */
    fr_rank_list sources, destinations; /* neighbours; of a window, origins and targets */
} fr_scope;

/* Start from zeros and an output. */
typedef struct {
    fr_collector_output *output;
    fr_map handles; /* position + 1 */
    fr_map occurrences; /* of communicators without a parent */
    FR_VEC(fr_scope) all;
    fr_ids unused;
    fr_scope unknown, *recent;
    uint64_t recent_handle;
} fr_scopes;

/* Never NULL. Valid until the next scope is defined. */
static inline fr_scope *fr_scopes_find(fr_scopes *scopes, uint64_t handle)
{
    if (scopes->recent && scopes->recent_handle == handle)
        return scopes->recent;
    uint32_t position = fr_map_get(&scopes->handles, handle);
    scopes->recent_handle = handle;
    return scopes->recent = position ? &scopes->all.at[position - 1] : &scopes->unknown;
}

/* Leaves FR_PEER_NONE and FR_PEER_ANY as they are. */
static inline int32_t fr_rank_in(fr_rank_list peers, int32_t peer)
{
    if (peer < 0)
        return peer == FR_PEER_ANY ? FR_PEER_ANY : FR_PEER_NONE;
    return (uint32_t)peer < peers.count ? peers.ranks[peer] : FR_PEER_OUTSIDE;
}

/* These take the slots that ring.h describes, with their data. */
void fr_scopes_join(fr_scopes *scopes, const fr_slot *slot);
void fr_scopes_define(fr_scopes *scopes, const fr_slot *slot, const void *data, size_t size);
void fr_scopes_alias(fr_scopes *scopes, const fr_slot *slot);
void fr_scopes_forget(fr_scopes *scopes, uint64_t handle);
fr_rank_list fr_scopes_group(fr_scopes *scopes, const void *data, size_t size);

/* A new id with the same members, for a persistent collective. */
uint64_t fr_scopes_derive(fr_scopes *scopes, fr_scope *parent);
void fr_scopes_free(fr_scopes *scopes);

#endif
