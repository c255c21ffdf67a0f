/* How nodes are joined by shared links, and the routes between them. */
#ifndef FR_MACHINE_TOPOLOGY_H
#define FR_MACHINE_TOPOLOGY_H

#include "base/error.h"
#include "base/memory.h"
#include "base/text/units.h"

enum { FR_MAX_DIMENSIONS = 6, FR_MAX_TOPOLOGY_NODES = 1 << 20, FR_MAX_SITES = 64 };

typedef enum {
    FR_NO_TOPOLOGY,
    FR_GRID, /* a torus, a mesh or a mix; the first dimension varies fastest */
    FR_FAT_TREE, /* sizes: the nodes of a leaf switch, the leaves of a group, and so on */
    FR_SITES /* sizes: the sites, and the nodes of each */
} fr_topology_kind;

typedef struct {
    fr_topology_kind kind;
    uint32_t dimensions; /* 0 if the sizes are left to the job */
    uint32_t sizes[FR_MAX_DIMENSIONS];
    bool wraps[FR_MAX_DIMENSIONS];
    double taper; /* of a fat tree: how much less a switch has upwards than downwards */
} fr_topology;

/* A step of a route is a link's number times 2, plus 1 if it carries only half of the message. */
static inline uint32_t fr_step_link(uint32_t step)
{
    return step >> 1;
}

static inline double fr_step_share(uint32_t step)
{
    return step & 1 ? 0.5 : 1;
}

/* "torus:8x8x8", "mesh:8x8x16t", "fat-tree:16x32:2", "switch", "sites:2x16", "none". */
int fr_topology_parse(const char *text, fr_topology *topology, fr_error *err);
fr_label fr_show_topology(const fr_topology *topology);
/* Gives sizes for that many nodes to a topology that has none. */
void fr_topology_shape(fr_topology *topology, uint32_t nodes);
/* Ascending factors of `count`, as near to each other as they can be. */
void fr_factorise(uint32_t count, uint32_t dimensions, uint32_t *sizes);

uint32_t fr_topology_nodes(const fr_topology *topology);
/* Links are one-way. These are for grids and fat trees. */
uint32_t fr_topology_links(const fr_topology *topology);
/* As a multiple of a node's link. */
double fr_topology_capacity(const fr_topology *topology, uint32_t link);
/* Sets `steps`, and returns how many hops the message makes beyond those between neighbours. A grid
 * is crossed dimension by dimension; where both ways round are as long, each takes half. */
uint32_t fr_topology_route(const fr_topology *topology, uint32_t from, uint32_t to, fr_ids *steps);

#endif
