/* The layout of a tree of switches, or of blocks: leaves with nodes, and domains of leaves. */
#ifndef FR_QUEUE_CLUSTER_SWITCHES_H
#define FR_QUEUE_CLUSTER_SWITCHES_H

#include "queue/cluster/settings.h"

enum { FR_MAX_LEAVES = 4096 };

/* A switch with all that lies below it, or a block of whichever size. */
typedef struct {
    uint32_t level; /* 0 for a leaf */
    fr_ids words; /* its leaves, as positions in the free resources */
} fr_domain;

typedef struct {
    FR_VEC(struct fr_leaf {
        char *name;
        uint32_t nodes;
    }) leaves;
    FR_VEC(fr_domain) domains;
    fr_index known; /* the domains' words, as spines often have the same */
    fr_ids level_starts; /* in `domains`, and one for their end */
    uint32_t largest_leaf;
} fr_switches;

/* Makes a cluster that is all zeros a tree, or one of blocks, with nothing in it yet. */
fr_switches *fr_switches_begin(fr_batch_cluster *cluster, bool has_blocks);
/* Returns the leaf's word. */
uint32_t fr_switches_add_leaf(fr_switches *layout, const char *name, uint32_t nodes);
/* Call it from the lowest level up, with ascending words. It copies them. */
void fr_switches_add_domain(fr_switches *layout, uint32_t level, const fr_ids *words);
void fr_switches_finish(fr_batch_cluster *cluster);

#endif
