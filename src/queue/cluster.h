/* The machine that a queue feeds: what is free on it, and where a job can go. Free resources are an
 * array of `width` words. The first word counts nodes. Each other one counts the nodes of a leaf
 * switch, or has a bit for each of 64 midplanes and cables. */
#ifndef FR_QUEUE_CLUSTER_H
#define FR_QUEUE_CLUSTER_H

#include "base/error.h"
#include "base/memory.h"

/* Of a file that describes a cluster, or slowdowns on it. */
enum { FR_MAX_DESCRIPTION_BYTES = 64000000 };

enum { FR_MAX_CLUSTER_NODES = 1000000000 };

/* What jobs of one size need. */
typedef struct {
    uint32_t nodes; /* that they hold, which may be more than they asked for */
    bool can_relax;
    uint32_t level, leaves; /* the kind's own notes */
} fr_need;

enum { FR_USES_STRICT = 1, FR_USES_RELAXED = 2 };

typedef struct {
    const fr_need *need;
    bool relaxed;
    unsigned uses; /* which places are worth keeping free for other jobs that can relax */
} fr_place_request;

typedef struct {
    uint32_t word;
    uint64_t amount;
} fr_claim_piece;

/* What one job holds. All zeros is an empty one; release it with free(claim.pieces.at). */
typedef struct {
    uint32_t nodes, partition;
    FR_VEC(fr_claim_piece) pieces;
} fr_queue_claim;

typedef struct fr_batch_cluster fr_batch_cluster;

typedef struct {
    const char *name; /* "flat", "partitions", "tree" or "blocks" */
    const char *hindrance; /* what keeps a job off idle nodes */
    bool has_bits;
    bool relaxes_always; /* a job that is told to relax does so even where it need not */
    fr_need (*need)(const fr_batch_cluster *cluster, uint32_t nodes);
    /* Whether the job fits into the free resources, which have enough nodes. If so, adds the pieces
     * to a claim that is not NULL. A job that fits must still fit when more is free. */
    bool (*find)(const fr_batch_cluster *cluster, const uint64_t *available,
                 fr_place_request request, fr_queue_claim *claim);
    char *(*name_place)(const fr_batch_cluster *cluster, const fr_queue_claim *claim);
    void (*free)(void *layout);
} fr_batch_cluster_kind;

/* Threads may share one. */
struct fr_batch_cluster {
    const fr_batch_cluster_kind *kind;
    uint32_t nodes, largest_job;
    size_t width;
    uint64_t *empty; /* what is free when nothing runs */
    size_t shared_nodes; /* those under several leaves, which count for the first */
    void *layout; /* NULL if it is flat */
};

fr_batch_cluster *fr_batch_cluster_flat(uint32_t nodes);
/* "intrepid", or a file: a description of partitions, or Slurm's topology.conf. Returns NULL and
 * fills err. */
fr_batch_cluster *fr_batch_cluster_open(const char *name, fr_error *err);
/* The description of a built-in machine, which the caller frees, or NULL. */
char *fr_batch_cluster_built_in(const char *name);
void fr_batch_cluster_free(fr_batch_cluster *cluster);

/* Whether the job fits; if so, replaces a claim that is not NULL. */
static inline bool fr_resources_find(const fr_batch_cluster *cluster, const uint64_t *available,
                                     fr_place_request request, fr_queue_claim *claim)
{
    if (available[0] < request.need->nodes)
        return false;
    if (claim) {
        claim->nodes = request.need->nodes;
        claim->pieces.count = 0;
    }
    return !cluster->layout || cluster->kind->find(cluster, available, request, claim);
}

/* A claim's bits are all free when it is taken, and none is when it is given back, so arithmetic
 * works for bits as it does for counts. */
static inline void fr_resources_take(uint64_t *available, const fr_queue_claim *claim)
{
    available[0] -= claim->nodes;
    for (size_t i = 0; i < claim->pieces.count; i++)
        available[claim->pieces.at[i].word] -= claim->pieces.at[i].amount;
}

static inline void fr_resources_give(uint64_t *available, const fr_queue_claim *claim)
{
    available[0] += claim->nodes;
    for (size_t i = 0; i < claim->pieces.count; i++)
        available[claim->pieces.at[i].word] += claim->pieces.at[i].amount;
}

/* Keeps what is also free in `other`. The count of nodes is then only an upper bound. */
static inline void fr_resources_intersect(const fr_batch_cluster *cluster, uint64_t *available,
                                          const uint64_t *other)
{
    size_t counts = cluster->kind->has_bits ? 1 : cluster->width;
    for (size_t i = 0; i < counts; i++)
        available[i] = other[i] < available[i] ? other[i] : available[i];
    for (size_t i = counts; i < cluster->width; i++)
        available[i] &= other[i];
}

#endif
