#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "machine/results/results.h"

/* The grid's sizes and rank counts are powers of two up to these. */
enum { LARGEST_SIZE = 36, MOST_RANKS = 20, LARGEST_BYTES = 26 };

static json_t *formula_json(const fr_curve *curve)
{
    return curve ? fr_json_text(fr_text_printable(fr_curve_text(curve))) : json_null();
}

static void add_link(json_t *rows, const char *name, const fr_wire *wire, bool has_grid)
{
    json_t *row = fr_json_add_row(rows);
    fr_message_cost cost = fr_wire_cost(wire, 0, false);
    fr_json_set(row, "name", json_string(name));
    fr_json_set(row, "latency_s", fr_json_real(fr_wire_latency_ns(wire) / 1e9));
    fr_json_set(row, "bytes_per_s", fr_json_real(1e9 / fr_wire_ns_per_byte(wire)));
    fr_json_set(row, "send_overhead_s", fr_json_seconds((double)cost.send_ns));
    fr_json_set(row, "receive_overhead_s", fr_json_seconds((double)cost.receive_ns));
    fr_json_set(row, "eager_bytes",
                wire->eager_bytes > 0 ? fr_json_rounded(floor(wire->eager_bytes)) : json_null());
    json_t *times = has_grid ? fr_json_add_array(row, "one_way_s") : NULL;
    for (int power = 0; times && power <= LARGEST_BYTES; power++)
        json_array_append_new(times,
                              fr_json_seconds(fr_wire_one_way_ns(wire, UINT64_C(1) << power)));
}

/* For each size, for each rank count, the computing and then the communication. */
static json_t *kernel_grid(const fr_machine *machine, fr_kernel kernel, const fr_wire *wire)
{
    json_t *sizes = json_array();
    for (int size = 0; size <= LARGEST_SIZE; size++) {
        json_t *row = json_array();
        for (int ranks = 0; ranks <= MOST_RANKS && ranks <= size; ranks++) {
            fr_kernel_time time =
                fr_kernel_predict(machine, kernel, ldexp(1, size), 1U << ranks, wire);
            json_array_append_new(row, json_pack("[oo]", fr_json_real(time.computing_ns / 1e9),
                                                 fr_json_real(time.communication_ns / 1e9)));
        }
        json_array_append_new(sizes, row);
    }
    return sizes;
}

static void add_kernel(json_t *rows, const fr_machine_question *question, fr_kernel kernel,
                       bool has_grid)
{
    const fr_machine *machine = question->machine;
    json_t *row = fr_json_add_row(rows);
    fr_kernel_time time =
        fr_kernel_predict(machine, kernel, question->size, question->ranks, &question->wire);
    double largest = machine->largest_kernel_sizes[kernel];
    fr_json_set(row, "name", json_string(fr_kernel_names[kernel]));
    fr_json_set(row, "formula_us", formula_json(machine->kernels[kernel]));
    fr_json_set(row, "measured_up_to", largest > 0 ? fr_json_rounded(largest) : json_null());
    fr_json_set(row, "computing_s", fr_json_real(time.computing_ns / 1e9));
    fr_json_set(row, "communication_s", fr_json_real(time.communication_ns / 1e9));
    if (!has_grid)
        return;
    json_t *grids = fr_json_add_object(row, "grids");
    fr_json_set(grids, question->link, kernel_grid(machine, kernel, &question->wire));
    for (size_t reach = 0; reach < FR_REACHES; reach++)
        if (machine->wires[reach].is_known && !json_object_get(grids, fr_reach_names[reach]))
            fr_json_set(grids, fr_reach_names[reach],
                        kernel_grid(machine, kernel, &machine->wires[reach]));
}

static void add_file_system(json_t *rows, const fr_file_system *system)
{
    json_t *row = fr_json_add_row(rows);
    fr_json_set(row, "directory", fr_json_text(fr_text_printable(system->directory)));
    fr_json_set(row, "type", json_string(system->type));
    fr_json_set(row, "ranks", fr_json_count(system->ranks));
    json_t *operations = fr_json_add_array(row, "operations");
    for (fr_storage_op op = 0; op < FR_STORAGE_OPS; op++) {
        if (!system->alone[op])
            continue;
        json_t *item = fr_json_add_row(operations);
        double bytes = op < FR_STORAGE_WRITE ? 0 : op == FR_STORAGE_SYNC ? 4096 : 0x1p20;
        fr_json_set(item, "name",
                    json_stringn(fr_storage_names[op], strcspn(fr_storage_names[op], "_")));
        fr_json_set(item, "formula_us", formula_json(system->alone[op]));
        fr_json_set(item, "bytes", fr_json_rounded(bytes));
        fr_json_set(item, "alone_s", fr_json_seconds(fr_storage_ns(system, op, bytes, 1)));
        fr_json_set(item, "together_s",
                    fr_json_seconds(fr_storage_ns(system, op, bytes, system->ranks)));
    }
}

static void set_network(json_t *result, const fr_machine *machine, bool has_grid)
{
    json_t *rows = fr_json_add_array(result, "hosts");
    for (size_t i = 0; i < machine->hosts.count; i++) {
        const fr_host_group *group = &machine->hosts.at[i];
        json_array_append_new(rows, json_pack("{sssIsIsfss}", "name", group->name, "count",
                                              (json_int_t)group->count, "cores",
                                              (json_int_t)group->cores, "speed", group->speed,
                                              "site", fr_index_key(&machine->sites, group->site)));
    }
    rows = fr_json_add_array(result, "links");
    for (size_t reach = 0; reach < FR_REACHES; reach++)
        if (machine->wires[reach].is_known)
            add_link(rows, fr_reach_names[reach], &machine->wires[reach], has_grid);
    for (size_t i = 0; i < machine->site_links.count; i++) {
        const fr_site_link *link = &machine->site_links.at[i];
        char *name =
            fr_format("%s - %s", (const char *)fr_index_key(&machine->sites, link->sites[0]),
                      (const char *)fr_index_key(&machine->sites, link->sites[1]));
        add_link(rows, name, &link->wire, has_grid);
        free(name);
    }
    fr_json_set(result, "topology",
                machine->topology.kind ? json_string(fr_show_topology(&machine->topology).text)
                                       : json_null());
}

json_t *fr_machine_json(const fr_machine_question *question, bool has_grid)
{
    const fr_machine *machine = question->machine;
    json_t *result = fr_json_result();
    fr_json_set(result, "name", json_string(machine->name));
    fr_json_set(result, "processor",
                *machine->processor ? json_string(machine->processor) : json_null());
    set_network(result, machine, has_grid);
    fr_json_set(result, "size", fr_json_rounded(question->size));
    fr_json_set(result, "ranks", fr_json_count(question->ranks));
    fr_json_set(result, "link", json_string(question->link));
    json_t *rows = fr_json_add_array(result, "kernels");
    for (fr_kernel kernel = 0; kernel < FR_KERNELS; kernel++)
        if (machine->kernels[kernel])
            add_kernel(rows, question, kernel, has_grid);
    rows = fr_json_add_array(result, "file_systems");
    for (size_t i = 0; i < machine->file_systems.count; i++)
        add_file_system(rows, &machine->file_systems.at[i]);
    rows = fr_json_add_array(result, "noise");
    for (const fr_noise_source *source = machine->noise.sources;
         source < machine->noise.sources + machine->noise.count; source++)
        json_array_append_new(rows, json_pack("{sfsfss}", "rate_hz", source->rate_hz, "mean_s",
                                              source->mean_ns / 1e9, "shape",
                                              fr_noise_shape_names[source->shape]));
    return result;
}
