#include "machine/topology.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define EXAMPLES \
    "torus:8x8x8, mesh:8x8x16, torus:8x8x16m, fat-tree:16x32:2, switch, sites:2x16 or none"

static int read_sizes(const char *text, const char **at, fr_topology *topology, fr_error *err)
{
    uint64_t nodes = 1;
    do {
        char *end;
        uint64_t size = isdigit((unsigned char)*++*at) ? strtoull(*at, &end, 10) : 0;
        if (!size)
            return fr_fail(err,
                           "the topology `%.100s` needs sizes from 1 up, with x between them, as "
                           "in " EXAMPLES,
                           text);
        if (topology->dimensions == FR_MAX_DIMENSIONS || size > FR_MAX_TOPOLOGY_NODES ||
            (nodes *= size) > FR_MAX_TOPOLOGY_NODES)
            return fr_fail(
                err, "the topology `%.100s` is too large; keep within %d dimensions and %s", text,
                FR_MAX_DIMENSIONS, fr_show_many(FR_MAX_TOPOLOGY_NODES, "node").text);
        if (topology->kind == FR_GRID && *end && strchr("tTmM", *end))
            topology->wraps[topology->dimensions] = tolower(*end++) == 't';
        topology->sizes[topology->dimensions++] = (uint32_t)size;
        *at = end;
    } while (tolower(**at) == 'x');
    return 0;
}

int fr_topology_parse(const char *text, fr_topology *topology, fr_error *err)
{
    static const struct {
        const char *name;
        fr_topology_kind kind;
        bool wraps;
    } kinds[] = {{"torus", FR_GRID, true},         {"mesh", FR_GRID, false},
                 {"fat-tree", FR_FAT_TREE, false}, {"fattree", FR_FAT_TREE, false},
                 {"switch", FR_FAT_TREE, false},   {"sites", FR_SITES, false},
                 {"none", FR_NO_TOPOLOGY, false}};
    size_t length = strcspn(text, ":"), which = 0;
    while (which < FR_COUNT(kinds) && (strlen(kinds[which].name) != length ||
                                       strncasecmp(text, kinds[which].name, length) != 0))
        which++;
    if (which == FR_COUNT(kinds))
        return fr_fail(err, "there is no topology `%.100s`; give one such as " EXAMPLES, text);
    *topology = (fr_topology){.kind = kinds[which].kind, .taper = 1};
    for (size_t d = 0; d < FR_MAX_DIMENSIONS; d++)
        topology->wraps[d] = kinds[which].wraps;
    const char *at = text + length;
    if (*at && topology->kind != FR_NO_TOPOLOGY && read_sizes(text, &at, topology, err) != 0)
        return -1;
    if (*at == ':' && topology->kind == FR_FAT_TREE) {
        char *end;
        topology->taper = strtod(at + 1, &end);
        at = end;
        if (!(topology->taper >= 1 && topology->taper <= 1000))
            return fr_fail(err,
                           "the topology `%.100s` needs a taper from 1 to 1000; 2 gives each "
                           "switch half as much bandwidth upwards as downwards",
                           text);
    }
    if (*at || (topology->kind == FR_SITES && topology->dimensions &&
                (topology->dimensions != 2 || topology->sizes[0] > FR_MAX_SITES)))
        return fr_fail(err,
                       "the topology `%.100s` is malformed; give one such as " EXAMPLES
                       ", with %d sites at most",
                       text, FR_MAX_SITES);
    return 0;
}

fr_label fr_show_topology(const fr_topology *topology)
{
    fr_label label;
    char *at = label.text;
    at = stpcpy(at, topology->kind == FR_NO_TOPOLOGY ? "none"
                    : topology->kind == FR_SITES     ? "sites"
                    : topology->kind == FR_GRID      ? (topology->wraps[0] ? "torus" : "mesh")
                    : topology->dimensions > 1       ? "fat-tree"
                                                     : "switch");
    for (uint32_t d = 0; d < topology->dimensions; d++)
        at += snprintf(at, 11, "%c%u%s", d ? 'x' : ':', topology->sizes[d],
                       topology->wraps[d] == topology->wraps[0] ? ""
                       : topology->wraps[d]                     ? "t"
                                                                : "m");
    if (topology->taper > 1)
        snprintf(at, 16, ":%g", topology->taper);
    return label;
}

/* Returns the least sum of the factors, none of which is below `least`; or 0 if there are none. */
static uint32_t best_factors(uint32_t count, uint32_t dimensions, uint32_t least, uint32_t *sizes)
{
    if (dimensions == 1)
        return (sizes[0] = count) >= least ? count : 0;
    uint32_t best = 0, rest[FR_MAX_DIMENSIONS] = {0};
    for (uint32_t size = least; pow(size, dimensions) <= count + 0.5; size++) {
        uint32_t sum = count % size ? 0 : best_factors(count / size, dimensions - 1, size, rest);
        if (!sum || (best && sum + size >= best))
            continue;
        best = sum + size;
        sizes[0] = size;
        memcpy(sizes + 1, rest, (dimensions - 1) * sizeof *rest);
    }
    return best;
}

void fr_factorise(uint32_t count, uint32_t dimensions, uint32_t *sizes)
{
    best_factors(count, dimensions, 1, sizes);
}

void fr_topology_shape(fr_topology *topology, uint32_t nodes)
{
    if (topology->dimensions || topology->kind == FR_NO_TOPOLOGY || topology->kind == FR_SITES)
        return;
    topology->dimensions = topology->kind == FR_GRID ? 3 : 1;
    fr_factorise(nodes, topology->dimensions, topology->sizes);
}

uint32_t fr_topology_nodes(const fr_topology *topology)
{
    uint32_t nodes = 1;
    for (uint32_t d = 0; d < topology->dimensions; d++)
        nodes *= topology->sizes[d];
    return nodes;
}

/* Each node, and in a tree each switch but the top one, has a link each way for each dimension or
 * level. A switch goes by the number of its first node. */
uint32_t fr_topology_links(const fr_topology *topology)
{
    return 2 * topology->dimensions * fr_topology_nodes(topology);
}

static uint32_t step_of(const fr_topology *topology, uint32_t node, uint32_t dimension, bool back,
                        bool half)
{
    return 2 * (2 * (node * topology->dimensions + dimension) + back) + half;
}

double fr_topology_capacity(const fr_topology *topology, uint32_t link)
{
    double capacity = 1;
    for (uint32_t level = 0;
         topology->kind == FR_FAT_TREE && level < link / 2 % topology->dimensions; level++)
        capacity *= topology->sizes[level] / topology->taper;
    return capacity;
}

static uint32_t route_in_tree(const fr_topology *topology, uint32_t from, uint32_t to,
                              fr_ids *steps)
{
    uint32_t level = 0;
    for (uint32_t below = 1; from / below != to / below; below *= topology->sizes[level++]) {
        FR_PUSH(*steps, step_of(topology, from - from % below, level, false, false));
        FR_PUSH(*steps, step_of(topology, to - to % below, level, true, false));
    }
    return level ? 2 * (level - 1) : 0;
}

uint32_t fr_topology_route(const fr_topology *topology, uint32_t from, uint32_t to, fr_ids *steps)
{
    steps->count = 0;
    if (topology->kind == FR_FAT_TREE)
        return route_in_tree(topology, from, to, steps);
    uint32_t hops = 0, stride = 1;
    for (uint32_t d = 0; d < topology->dimensions; stride *= topology->sizes[d++]) {
        uint32_t size = topology->sizes[d], here = from / stride % size, there = to / stride % size,
                 ahead = (there + size - here) % size, line = from - here * stride;
        if (!ahead)
            continue;
        bool is_tie = topology->wraps[d] && 2 * ahead == size,
             back = topology->wraps[d] ? 2 * ahead > size : there < here;
        uint32_t length = back ? size - ahead : ahead;
        for (int way = back; way <= (back || is_tie); way++)
            for (uint32_t hop = 0, at = here; hop < length; hop++) {
                FR_PUSH(*steps, step_of(topology, line + at * stride, d, way, is_tie));
                at = way ? (at ? at : size) - 1 : at + 1 == size ? 0 : at + 1;
            }
        hops += length;
        from = line + there * stride;
    }
    return hops ? hops - 1 : 0;
}
