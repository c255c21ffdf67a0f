/* Reads a machine file. */
#include <math.h>
#include <string.h>

#include "base/text/quantity.h"
#include "base/text/text.h"
#include "machine/fields.h"
#include "machine/machine.h"

enum { MOST_RANKS = 1 << 22 };

static void read_collectives(fr_field_reader *link, fr_wire *wire)
{
    json_t *list = fr_field_list(link, "collectives");
    if (json_array_size(list) && !wire->curves[FR_ONE_WAY])
        fr_field_fail(link, "collectives", "they need one_way_us beside them; add that");
    for (size_t i = 0; i < json_array_size(list) && !link->document->failed; i++) {
        fr_field_reader in = fr_fields_at(link, "collectives", list, i);
        uint32_t ranks = fr_field_count(&in, "ranks", MOST_RANKS, 0);
        fr_field_reader times = fr_fields_in(&in, "us");
        for (fr_collective_kind kind = 0; kind < FR_COLLECTIVE_KINDS; kind++) {
            fr_curve *curve = fr_field_curve(&times, fr_collective_names[kind], "m");
            if (curve)
                FR_PUSH(wire->collectives, (fr_timed_collective){kind, ranks, curve});
        }
        fr_fields_close(&times);
        fr_fields_close(&in);
        if (ranks < 2)
            fr_field_fail(&in, "ranks", "it is missing or 1; give 2 or more");
    }
}

static void read_wire(fr_field_reader *in, fr_wire *wire)
{
    wire->is_known = in->object;
    double latency_ns = fr_field_quantity(in, "latency", fr_parse_time_with_unit, "2us"),
           bandwidth = fr_field_quantity(in, "bandwidth", fr_parse_bandwidth, "10GB/s"),
           eager_bytes = fr_field_quantity(in, "eager_limit", fr_parse_bytes, "64KiB");
    for (size_t i = 0; i < FR_WIRE_CURVES; i++)
        wire->curves[i] = fr_field_curve(in, fr_wire_curve_names[i], "m");
    read_collectives(in, wire);
    fr_fields_close(in);
    if (in->object && !wire->curves[FR_ONE_WAY] && (isnan(latency_ns) || isnan(bandwidth)))
        fr_field_fail(in, "", "it is incomplete; give latency and bandwidth, or one_way_us");
    /* If a link has no one_way_us, its other curves count as parts of its latency. */
    if (!isnan(latency_ns))
        fr_wire_set_latency(wire, latency_ns);
    if (!isnan(bandwidth))
        fr_wire_set_bandwidth(wire, bandwidth);
    wire->eager_bytes = isnan(eager_bytes) ? 0 : fmax(eager_bytes, 0.5);
}

static void read_hosts(fr_field_reader *root, fr_machine *machine)
{
    json_t *list = fr_field_list(root, "hosts");
    for (size_t i = 0; i < json_array_size(list) && !root->document->failed; i++) {
        fr_field_reader in = fr_fields_at(root, "hosts", list, i);
        fr_host_group group = {.name = fr_text_printable(fr_field_text(&in, "name", "host"))};
        group.count = fr_field_count(&in, "count", FR_MAX_TOPOLOGY_NODES, 1);
        group.cores = fr_field_count(&in, "cores", MOST_RANKS, 1);
        group.speed = fr_field_number(&in, "speed", 1e-3, 1e3, 1);
        FR_AUTO char *site = fr_text_printable(fr_field_text(&in, "site", ""));
        group.site = fr_index_add_text(&machine->sites, site);
        FR_PUSH(machine->hosts, group);
        fr_fields_close(&in);
        if (group.site == FR_MAX_SITES)
            fr_field_fail(&in, "site", "there are more than %d sites; merge some", FR_MAX_SITES);
    }
}

static void read_site_links(fr_field_reader *root, fr_machine *machine)
{
    json_t *list = fr_field_list(root, "site_links");
    for (size_t i = 0; i < json_array_size(list) && !root->document->failed; i++) {
        fr_field_reader in = fr_fields_at(root, "site_links", list, i);
        json_t *sites = fr_field_list(&in, "sites");
        fr_site_link link = {0};
        for (size_t end = 0; end < 2; end++) {
            const char *name = json_string_value(json_array_get(sites, end));
            link.sites[end] = name ? fr_index_find(&machine->sites, name, strlen(name)) : FR_NONE;
        }
        if (json_array_size(sites) != 2 || link.sites[0] == FR_NONE || link.sites[1] == FR_NONE ||
            link.sites[0] == link.sites[1])
            fr_field_fail(&in, "sites", "name two of the sites that the hosts have");
        read_wire(&in, &link.wire);
        FR_PUSH(machine->site_links, link);
    }
}

static void read_network(fr_field_reader *root, fr_machine *machine)
{
    fr_field_reader links = fr_fields_in(root, "links");
    for (size_t reach = 0; reach < FR_REACHES; reach++) {
        fr_field_reader in = fr_fields_in(&links, fr_reach_names[reach]);
        read_wire(&in, &machine->wires[reach]);
    }
    fr_fields_close(&links);
    read_site_links(root, machine);
    fr_error err;
    if (fr_topology_parse(
            fr_field_text(root, "topology", machine->sites.count > 1 ? "sites" : "none"),
            &machine->topology, &err) != 0)
        fr_field_fail(root, "topology", "%s", err.text);
    machine->hop_ns =
        fmax(fr_field_quantity(root, "hop_latency", fr_parse_time_with_unit, "50ns"), 0);
    json_t *list = fr_field_list(root, "partitions");
    for (size_t i = 0; i < json_array_size(list) && !root->document->failed; i++) {
        const char *shape = json_string_value(json_array_get(list, i));
        FR_AUTO char *text = fr_format("torus:%s", shape ? shape : "");
        fr_topology partition;
        if (fr_topology_parse(text, &partition, &err) == 0)
            FR_PUSH(machine->partitions, partition);
        else
            fr_field_fail(root, "partitions", "item %zu is no shape; give one such as \"8x8x16\"",
                          i + 1);
    }
}

static void read_kernels(fr_field_reader *root, fr_machine *machine)
{
    fr_field_reader kernels = fr_fields_in(root, "kernels");
    for (size_t kernel = 0; kernel < FR_KERNELS; kernel++) {
        fr_field_reader in = fr_fields_in(&kernels, fr_kernel_names[kernel]);
        machine->kernels[kernel] = fr_field_curve(&in, "us", "n");
        machine->largest_kernel_sizes[kernel] = fr_field_number(&in, "measured_up_to", 1, 1e18, 0);
        if (kernel == FR_KERNEL_CG) {
            machine->parallel_cg = fr_field_curve(&in, "with_communication_us", "n");
            machine->parallel_cg_ranks = fr_field_count(&in, "ranks", MOST_RANKS, 1);
        }
        fr_fields_close(&in);
        if (in.object && !machine->kernels[kernel])
            fr_field_fail(&in, "us", "it is missing; give a formula in n");
    }
    fr_fields_close(&kernels);
}

static void read_storage_times(fr_field_reader *system, const char *name, fr_curve **curves)
{
    fr_field_reader in = fr_fields_in(system, name);
    for (size_t op = 0; op < FR_STORAGE_OPS; op++)
        curves[op] = fr_field_curve(&in, fr_storage_names[op], "m");
    fr_fields_close(&in);
}

static void read_file_systems(fr_field_reader *root, fr_machine *machine)
{
    json_t *list = fr_field_list(root, "file_systems");
    for (size_t i = 0; i < json_array_size(list) && !root->document->failed; i++) {
        fr_field_reader in = fr_fields_at(root, "file_systems", list, i);
        fr_file_system system = {.directory = fr_copy_text(fr_field_text(&in, "directory", ""))};
        system.mount = fr_copy_text(fr_field_text(&in, "mount", ""));
        system.type = fr_text_printable(fr_field_text(&in, "type", ""));
        system.ranks = fr_field_count(&in, "ranks", MOST_RANKS, 1);
        read_storage_times(&in, "alone", system.alone);
        read_storage_times(&in, "together", system.together);
        FR_PUSH(machine->file_systems, system);
        fr_fields_close(&in);
        if (*system.directory != '/')
            fr_field_fail(&in, "directory", "it is missing or relative; give a path from /");
    }
}

fr_machine *fr_machine_parse(const char *text, const char *origin, fr_error *err)
{
    fr_document document = {origin, err, false};
    json_t *json = fr_document_parse(&document, text);
    fr_field_reader root = fr_fields_of(&document, json);
    uint32_t version = fr_field_count(&root, "version", INT32_MAX, 0);
    if (!version)
        fr_field_fail(&root, "version",
                      "it is missing; if this is a machine file, add \"version\": %d",
                      FR_MACHINE_VERSION);
    if (version > FR_MACHINE_VERSION)
        fr_field_fail(
            &root, "version",
            "%u is newer than this build reads (%d); open it with the release that wrote it",
            version, FR_MACHINE_VERSION);
    fr_machine *machine = fr_machine_new(origin);
    FR_FREE(machine->name, machine->processor);
    machine->name = fr_text_printable(fr_field_text(&root, "name", origin));
    machine->processor = fr_text_printable(fr_field_text(&root, "processor", ""));
    machine->ranks_per_node = fr_field_count(&root, "ranks_per_node", MOST_RANKS, 0);
    read_hosts(&root, machine);
    read_network(&root, machine);
    read_kernels(&root, machine);
    read_file_systems(&root, machine);
    const char *noise = fr_field_text(&root, "noise", NULL);
    fr_error fault;
    machine->has_noise = noise;
    if (noise && *noise && fr_noise_parse(&machine->noise, noise, &fault) != 0)
        fr_field_fail(&root, "noise", "%s", fault.text);
    fr_fields_close(&root);
    json_decref(json);
    if (!document.failed)
        return machine;
    fr_machine_free(machine);
    return NULL;
}
