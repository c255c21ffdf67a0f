/* A job's ranks on a machine's nodes, and the links between them. */
#ifndef FR_MACHINE_CLUSTER_H
#define FR_MACHINE_CLUSTER_H

#include "machine/machine.h"

typedef enum {
    FR_MAP_BLOCK, /* a node is filled before the next */
    FR_MAP_CYCLIC,
    FR_MAP_RANDOM, /* in blocks, on nodes anywhere in the topology */
    FR_MAP_AXES /* along a grid's dimensions in another order */
} fr_mapping_kind;

typedef struct {
    fr_mapping_kind kind;
    char axes[FR_MAX_DIMENSIONS + 1]; /* letters of "xyzuvw", the fastest first */
    bool is_cyclic; /* rank after rank goes to the next node */
} fr_mapping;

/* Where the ranks are to go. All zeros leaves it to the machine and the recording. */
typedef struct {
    uint32_t ranks_per_node;
    bool has_mapping, has_topology;
    fr_mapping mapping;
    fr_topology topology;
    uint64_t seed;
} fr_rank_placement;

typedef struct {
    uint32_t rank_count, node_count; /* the second: that have ranks */
    uint32_t most_per_node;
    uint32_t *nodes; /* for each rank; the topology's numbers if there is one */
    uint32_t node_limit; /* above all of those */
    uint32_t *sites; /* for each node */
    double *speeds; /* for each node */
    uint32_t site_count;
    fr_topology topology;
    double hop_ns;
    /* Within a host, between hosts, and for each ordered pair of sites. They borrow the machine's
     * curves. */
    fr_wire *wires;
    bool is_as_recorded, repeats_hosts;
    bool lacks_cores; /* the placement gives a host more ranks than it has cores */
    fr_reach stands_in; /* the link that is used for the other, unknown one; or FR_REACHES */
} fr_cluster;

/* "block", "cyclic", "random", or an order of axes such as "zyx". As on Blue Gene, a "t" before
 * those fills each node first, and one after them last. */
bool fr_mapping_parse(const char *text, fr_mapping *mapping);

/* `hosts` has each rank's host in the recording, or is NULL. With `keeps_hosts` they hold whatever
 * the machine's are. Borrows the machine. Fails if the ranks do not fit into the topology. */
fr_cluster *fr_cluster_new(const fr_machine *machine, const fr_rank_placement *placement,
                           uint32_t ranks, const uint32_t *hosts, bool keeps_hosts, fr_error *err);
void fr_cluster_free(fr_cluster *cluster);

static inline uint32_t fr_cluster_wire_count(const fr_cluster *cluster)
{
    return FR_BETWEEN_SITES + cluster->site_count * cluster->site_count;
}

/* Its number among the cluster's wires. */
static inline uint32_t fr_cluster_wire(const fr_cluster *cluster, uint32_t from_rank,
                                       uint32_t to_rank)
{
    uint32_t from = cluster->nodes[from_rank], to = cluster->nodes[to_rank];
    if (from == to || cluster->site_count == 1 || cluster->sites[from] == cluster->sites[to])
        return from == to ? FR_WITHIN_HOST : FR_BETWEEN_HOSTS;
    return FR_BETWEEN_SITES + cluster->sites[from] * cluster->site_count + cluster->sites[to];
}

/* The farthest kind of link that the job uses, which is "the network" to an option. */
fr_reach fr_cluster_reach(const fr_cluster *cluster);

/* The shared links, for a cluster with a topology. A capacity is in bytes a nanosecond, and
 * infinite on a link without a bandwidth. Routes are as fr_topology_route gives them. */
uint32_t fr_cluster_links(const fr_cluster *cluster);
double fr_cluster_capacity(const fr_cluster *cluster, uint32_t link);
uint32_t fr_cluster_route(const fr_cluster *cluster, uint32_t from_rank, uint32_t to_rank,
                          fr_ids *steps);

#endif
