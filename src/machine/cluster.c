#include "machine/cluster.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char axis_letters[] = "xyzuvw";

bool fr_mapping_parse(const char *text, fr_mapping *mapping)
{
    static const char *const names[] = {"block", "cyclic", "random"};
    *mapping = (fr_mapping){.is_cyclic = strcasecmp(text, names[FR_MAP_CYCLIC]) == 0};
    for (; mapping->kind < FR_MAP_AXES; mapping->kind++)
        if (strcasecmp(text, names[mapping->kind]) == 0)
            return true;
    size_t length = strlen(text);
    bool begins_with_cores = tolower((unsigned char)*text) == 't';
    mapping->is_cyclic =
        !begins_with_cores && length && tolower((unsigned char)text[length - 1]) == 't';
    length -= begins_with_cores || mapping->is_cyclic;
    text += begins_with_cores;
    for (size_t i = 0; i < length; i++) {
        char letter = (char)tolower((unsigned char)text[i]);
        const char *axis = strchr(axis_letters, letter);
        if (length > FR_MAX_DIMENSIONS || !axis || axis >= axis_letters + length ||
            strchr(mapping->axes, letter))
            return false;
        mapping->axes[i] = letter;
    }
    return length > 0;
}

/* Walks through the machine's hosts, and round again after the last. */
typedef struct {
    const fr_machine *machine;
    size_t group;
    uint32_t used;
    bool has_wrapped;
} host_walk;

static const fr_host_group *next_host(host_walk *walk)
{
    static const fr_host_group plain = {.count = 1, .cores = 1, .speed = 1};
    const fr_machine *machine = walk->machine;
    if (!machine->hosts.count)
        return &plain;
    if (walk->used == machine->hosts.at[walk->group].count) {
        walk->used = 0;
        walk->group = (walk->group + 1) % machine->hosts.count;
        walk->has_wrapped |= walk->group == 0;
    }
    walk->used++;
    return &machine->hosts.at[walk->group];
}

/* How many ranks each recorded host had. */
static fr_ids count_recorded(const uint32_t *hosts, uint32_t ranks)
{
    fr_ids counts = {0};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        FR_EXTEND(counts, (size_t)hosts[rank] + 1);
        counts.at[hosts[rank]]++;
    }
    return counts;
}

static bool fits_hosts(const fr_machine *machine, const fr_ids *counts)
{
    host_walk walk = {.machine = machine};
    for (size_t node = 0; node < counts->count && machine->hosts.count; node++)
        if (next_host(&walk)->cores < counts->at[node])
            return false;
    return true;
}

/* How many ranks each node gets. */
static fr_ids count_slots(const fr_machine *machine, const fr_rank_placement *placement,
                          uint32_t ranks, const uint32_t *hosts, bool keeps_hosts,
                          bool *is_as_recorded)
{
    uint32_t each = placement->ranks_per_node ? placement->ranks_per_node : machine->ranks_per_node;
    fr_ids counts = hosts ? count_recorded(hosts, ranks) : (fr_ids){0};
    /* Nobody asks for a topology in order to stay on one node. */
    bool wants_nodes = placement->has_topology ? placement->topology.kind != FR_NO_TOPOLOGY
                                               : machine->topology.kind && !machine->hosts.count;
    if (!each && wants_nodes && counts.count < 2)
        each = 1;
    *is_as_recorded = hosts && (keeps_hosts || (!each && fits_hosts(machine, &counts)));
    if (*is_as_recorded)
        return counts;
    counts.count = 0;
    host_walk walk = {.machine = machine};
    for (uint32_t left = ranks; left; left -= FR_LAST(counts))
        FR_PUSH(counts, (uint32_t)fr_min(left, each ? each : next_host(&walk)->cores));
    return counts;
}

static void place_ranks(fr_cluster *cluster, const fr_ids *counts, bool is_cyclic)
{
    uint32_t rank = 0;
    if (!is_cyclic) {
        for (uint32_t node = 0; node < counts->count; node++)
            for (uint32_t slot = 0; slot < counts->at[node]; slot++)
                cluster->nodes[rank++] = node;
        return;
    }
    FR_AUTO fr_ids open = {0};
    for (uint32_t node = 0; node < counts->count; node++)
        FR_PUSH(open, node);
    for (uint32_t slot = 0; open.count; slot++) {
        size_t kept = 0;
        FR_EACH (each, open)
            if (slot < counts->at[*each])
                cluster->nodes[rank++] = open.at[kept++] = *each;
        open.count = kept;
    }
}

static int choose_topology(fr_cluster *cluster, const fr_machine *machine, uint32_t nodes,
                           fr_error *err)
{
    fr_topology *topology = &cluster->topology;
    const fr_topology *best = NULL;
    FR_EACH (shape, machine->partitions) {
        if (fr_topology_nodes(shape) >= nodes &&
            (!best || fr_topology_nodes(shape) < fr_topology_nodes(best)))
            best = shape;
    }
    if (best && topology->kind == FR_GRID && !topology->dimensions) {
        topology->dimensions = best->dimensions;
        memcpy(topology->sizes, best->sizes, sizeof best->sizes);
    }
    if (topology->kind && nodes > FR_MAX_TOPOLOGY_NODES)
        return fr_fail(err, "a topology has %s at most; raise --ranks-per-node",
                       fr_show_many(FR_MAX_TOPOLOGY_NODES, "node").text);
    fr_topology_shape(topology, nodes);
    if (topology->dimensions && fr_topology_nodes(topology) < nodes)
        return fr_fail(err,
                       "the topology %s has %s, and %s at %u a node need %s; choose a larger "
                       "topology, or raise --ranks-per-node",
                       fr_show_topology(topology).text,
                       fr_show_many(fr_topology_nodes(topology), "node").text,
                       fr_show_many(cluster->rank_count, "rank").text, cluster->most_per_node,
                       fr_show_count(nodes).text);
    if (machine->sites.count > 1 && topology->kind &&
        (topology->kind != FR_SITES || topology->dimensions))
        return fr_fail(err, "%s has sites of its own; choose the topology `sites` or `none`",
                       machine->origin);
    if (machine->sites.count < 2 && topology->kind == FR_SITES && !topology->dimensions)
        return fr_fail(err, "the topology `sites` needs hosts with sites in a machine file, or "
                            "sizes, as in sites:2x16");
    cluster->node_limit = topology->dimensions ? fr_topology_nodes(topology) : nodes;
    return 0;
}

static uint32_t along_axes(const fr_topology *grid, const char *axes, uint32_t position)
{
    uint32_t node = 0;
    for (; *axes; axes++) {
        uint32_t d = (uint32_t)(strchr(axis_letters, *axes) - axis_letters), stride = 1;
        for (uint32_t before = 0; before < d; before++)
            stride *= grid->sizes[before];
        node += position % grid->sizes[d] * stride;
        position /= grid->sizes[d];
    }
    return node;
}

static int map_nodes(fr_cluster *cluster, const fr_rank_placement *placement, fr_error *err)
{
    const fr_mapping *mapping = &placement->mapping;
    if (mapping->kind < FR_MAP_RANDOM)
        return 0;
    if (mapping->kind == FR_MAP_AXES && (cluster->topology.kind != FR_GRID ||
                                         strlen(mapping->axes) != cluster->topology.dimensions))
        return fr_fail(err,
                       "the mapping %s needs a torus or a mesh of %zu dimensions; change --mapping "
                       "or --topology",
                       mapping->axes, strlen(mapping->axes));
    FR_AUTO uint32_t *places = FR_NEW(uint32_t, cluster->node_limit);
    uint64_t random = placement->seed;
    for (uint32_t i = 0; i < cluster->node_limit; i++) {
        uint32_t other =
            mapping->kind == FR_MAP_RANDOM ? (uint32_t)(fr_random_word(&random) % (i + 1)) : i;
        places[i] = places[other];
        places[other] =
            mapping->kind == FR_MAP_AXES ? along_axes(&cluster->topology, mapping->axes, i) : i;
    }
    for (uint32_t rank = 0; rank < cluster->rank_count; rank++)
        cluster->nodes[rank] = places[cluster->nodes[rank]];
    return 0;
}

static void describe_nodes(fr_cluster *cluster, const fr_machine *machine)
{
    bool has_own_sites = cluster->topology.kind == FR_SITES && cluster->topology.dimensions;
    cluster->sites = FR_NEW(uint32_t, cluster->node_limit);
    cluster->speeds = FR_NEW(double, cluster->node_limit);
    cluster->site_count = has_own_sites ? cluster->topology.sizes[0]
                                        : (uint32_t)fr_max((int64_t)machine->sites.count, 1);
    host_walk walk = {.machine = machine};
    for (uint32_t node = 0; node < cluster->node_limit; node++) {
        const fr_host_group *host = next_host(&walk);
        cluster->sites[node] = has_own_sites ? node / cluster->topology.sizes[1] : host->site;
        cluster->speeds[node] = host->speed;
        cluster->repeats_hosts |= walk.has_wrapped && node < cluster->node_count;
    }
}

static int lay_wires(fr_cluster *cluster, const fr_machine *machine, fr_error *err)
{
    uint32_t sites = cluster->site_count;
    fr_wire *wires = cluster->wires = FR_NEW(fr_wire, fr_cluster_wire_count(cluster));
    for (uint32_t i = 0; i < fr_cluster_wire_count(cluster); i++)
        wires[i] = machine->wires[fr_min(i, FR_BETWEEN_SITES)];
    FR_EACH (link, machine->site_links) {
        wires[FR_BETWEEN_SITES + link->sites[0] * sites + link->sites[1]] =
            wires[FR_BETWEEN_SITES + link->sites[1] * sites + link->sites[0]] = link->wire;
    }
    for (uint32_t pair = 0; pair < sites * sites && machine->sites.count > 1; pair++)
        if (pair / sites != pair % sites && !wires[FR_BETWEEN_SITES + pair].is_known)
            return fr_fail(err,
                           "%s has no link between the sites `%s` and `%s`; add "
                           "links.between_sites, or an item of site_links",
                           machine->origin,
                           (const char *)fr_index_key(&machine->sites, pair / sites),
                           (const char *)fr_index_key(&machine->sites, pair % sites));
    const bool is_used[] = {cluster->most_per_node > 1, cluster->node_count > 1};
    cluster->stands_in = FR_REACHES;
    for (fr_reach reach = 0; reach < FR_BETWEEN_SITES; reach++)
        if (!machine->wires[reach].is_known && machine->wires[!reach].is_known) {
            wires[reach] = wires[!reach];
            cluster->stands_in = is_used[reach] ? !reach : FR_REACHES;
        }
    for (uint32_t i = FR_BETWEEN_SITES; i < fr_cluster_wire_count(cluster); i++)
        wires[i] = wires[i].is_known ? wires[i] : wires[FR_BETWEEN_HOSTS];
    return 0;
}

fr_cluster *fr_cluster_new(const fr_machine *machine, const fr_rank_placement *placement,
                           uint32_t ranks, const uint32_t *hosts, bool keeps_hosts, fr_error *err)
{
    fr_cluster *cluster = FR_NEW(fr_cluster, 1);
    *cluster =
        (fr_cluster){.rank_count = ranks,
                     .nodes = FR_NEW(uint32_t, ranks),
                     .topology = placement->has_topology ? placement->topology : machine->topology,
                     .hop_ns = machine->hop_ns};
    FR_AUTO fr_ids counts =
        count_slots(machine, placement, ranks, hosts, keeps_hosts, &cluster->is_as_recorded);
    cluster->lacks_cores = !cluster->is_as_recorded && !fits_hosts(machine, &counts);
    cluster->is_as_recorded &= !placement->has_mapping;
    FR_EACH (count, counts) {
        cluster->node_count += *count > 0;
        cluster->most_per_node = (uint32_t)fr_max(cluster->most_per_node, *count);
    }
    if (cluster->is_as_recorded && hosts)
        memcpy(cluster->nodes, hosts, ranks * sizeof *hosts);
    else
        place_ranks(cluster, &counts, placement->mapping.is_cyclic);
    if (choose_topology(cluster, machine, (uint32_t)counts.count, err) == 0 &&
        map_nodes(cluster, placement, err) == 0) {
        describe_nodes(cluster, machine);
        if (lay_wires(cluster, machine, err) == 0)
            return cluster;
    }
    fr_cluster_free(cluster);
    return NULL;
}

void fr_cluster_free(fr_cluster *cluster)
{
    if (!cluster)
        return;
    FR_FREE(cluster->nodes, cluster->sites, cluster->speeds, cluster->wires, cluster);
}

fr_reach fr_cluster_reach(const fr_cluster *cluster)
{
    for (uint32_t rank = 1; rank < cluster->rank_count && cluster->site_count > 1; rank++)
        if (fr_cluster_wire(cluster, 0, rank) >= FR_BETWEEN_SITES)
            return FR_BETWEEN_SITES;
    return cluster->node_count > 1 ? FR_BETWEEN_HOSTS : FR_WITHIN_HOST;
}

/* With sites, each node has a link up and one down, and each ordered pair of sites has one. */
uint32_t fr_cluster_links(const fr_cluster *cluster)
{
    return cluster->topology.kind == FR_SITES
               ? 2 * cluster->node_limit + cluster->site_count * cluster->site_count
               : fr_topology_links(&cluster->topology);
}

double fr_cluster_capacity(const fr_cluster *cluster, uint32_t link)
{
    bool joins_sites = cluster->topology.kind == FR_SITES && link >= 2 * cluster->node_limit;
    double ns_per_byte = fr_wire_ns_per_byte(
        &cluster->wires[joins_sites ? FR_BETWEEN_SITES + link - 2 * cluster->node_limit
                                    : FR_BETWEEN_HOSTS]);
    return ns_per_byte > 0 ? fr_topology_capacity(&cluster->topology, link) / ns_per_byte
                           : INFINITY;
}

uint32_t fr_cluster_route(const fr_cluster *cluster, uint32_t from_rank, uint32_t to_rank,
                          fr_ids *steps)
{
    uint32_t from = cluster->nodes[from_rank], to = cluster->nodes[to_rank],
             wire = fr_cluster_wire(cluster, from_rank, to_rank);
    if (cluster->topology.kind != FR_SITES)
        return fr_topology_route(&cluster->topology, from, to, steps);
    steps->count = 0;
    FR_PUSH(*steps, 2 * (2 * from));
    FR_PUSH(*steps, 2 * (2 * to + 1));
    if (wire >= FR_BETWEEN_SITES)
        FR_PUSH(*steps, 2 * (2 * cluster->node_limit + wire - FR_BETWEEN_SITES));
    return 0;
}
