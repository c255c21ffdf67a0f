/* The layout of a machine with fixed partitions, as a Blue Gene has. */
#ifndef FR_QUEUE_CLUSTER_PARTITIONS_H
#define FR_QUEUE_CLUSTER_PARTITIONS_H

#include "queue/cluster/settings.h"

typedef struct {
    fr_ids midplanes, cables;
    size_t line;
    bool is_mesh;
    fr_queue_claim claim;
} fr_partition;

typedef struct {
    uint32_t nodes;
    fr_ids members[2]; /* the tori and the meshes */
} fr_partition_size;

typedef struct {
    fr_index names;
    FR_VEC(fr_partition) all; /* in the order of the names */
    FR_VEC(fr_partition_size) sizes; /* ascending */
    fr_claim_piece *first_pieces; /* of their claims, close together as most tests end there */
    size_t words; /* of a set of partitions */
    uint64_t *conflicts; /* such a set for each */
} fr_partitions;

#endif
