#include "machine/results.h"

#include <math.h>
#include <string.h>

/* A page's sizes and rank counts are powers of two up to these. */
enum { LARGEST_SIZE = 36, MOST_RANKS = 20, LARGEST_BYTES = 26 };
/* The text lists this many groups of hosts. */
enum { MOST_HOSTS = 20 };
/* The sizes at which a sync and a transfer are shown, and a rank's elements in the step that is
 * held against its measurement. */
enum { SYNC_BYTES = 4096, TRANSFER_BYTES = 1 << 20, CHECKED_CG_SIZE = 32768 };

fr_label fr_show_wire(const fr_wire *wire)
{
    double ns_per_byte = fr_wire_ns_per_byte(wire);
    return fr_label_of("a latency of %s and %s%s", fr_show_time(fr_wire_latency_ns(wire)).text,
                       ns_per_byte > 0 ? fr_show_bytes(1e9 / ns_per_byte).text
                                       : "no limit of bandwidth",
                       ns_per_byte > 0 ? "/s" : "");
}

/* Unlike fr_time, it keeps the fractions of a nanosecond. */
static fr_value exact_time(double ns)
{
    return fr_shown_as(fr_real(ns / 1e9, NULL), "%s", fr_show_time(ns).text);
}

static void set_hosts(fr_fields out, const fr_machine *machine)
{
    if (machine->hosts.count)
        fr_add_section(out, "Hosts", NULL);
    fr_rows rows = fr_add_table(out, "hosts");
    rows.limit = fr_is_for_page(out) ? rows.limit : MOST_HOSTS;
    rows.follows_top = false;
    FR_EACH (group, machine->hosts) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "name", "hosts", fr_string(group->name));
        fr_set(row, "count", "count", fr_count(group->count));
        fr_set(row, "cores", "cores", fr_count(group->cores));
        fr_set(row, "speed", "speed", fr_real(group->speed, NULL));
        fr_set(row, "site", "site", fr_string(fr_index_key(&machine->sites, group->site)));
    }
}

static void add_link(fr_rows *rows, fr_value name, const fr_wire *wire)
{
    if (!rows->row_count)
        fr_add_section(rows->parent, "Links", NULL);
    fr_fields row = fr_add_row(rows);
    fr_message_cost cost = fr_wire_cost(wire, 0, false);
    fr_set(row, "name", "link", name);
    fr_set(row, "latency_s", "latency", exact_time(fr_wire_latency_ns(wire)));
    fr_set(row, "bytes_per_s", "bandwidth", fr_byte_rate(1e9 / fr_wire_ns_per_byte(wire)));
    fr_set(row, "send_overhead_s", "sender's CPU", fr_time((double)cost.send_ns));
    fr_set(row, "receive_overhead_s", "receiver's CPU", fr_time((double)cost.receive_ns));
    fr_set(row, "eager_bytes", "eager limit",
           fr_if(wire->eager_bytes > 0, fr_rounded_size(floor(wire->eager_bytes))));
    if (!fr_is_for_page(row))
        return;
    fr_fields times = fr_add_array(row, "one_way_s");
    for (int power = 0; power <= LARGEST_BYTES; power++)
        fr_set(times, "", NULL, fr_time(fr_wire_one_way_ns(wire, UINT64_C(1) << power)));
}

static void set_links(fr_fields out, const fr_machine *machine)
{
    fr_rows rows = fr_add_table(out, "links");
    for (size_t reach = 0; reach < FR_REACHES; reach++)
        if (machine->wires[reach].is_known)
            add_link(&rows, fr_string(fr_reach_names[reach]), &machine->wires[reach]);
    FR_EACH (link, machine->site_links)
        add_link(&rows,
                 fr_owned(fr_format("%s - %s",
                                    (const char *)fr_index_key(&machine->sites, link->sites[0]),
                                    (const char *)fr_index_key(&machine->sites, link->sites[1]))),
                 &link->wire);
    fr_label topology = fr_show_topology(&machine->topology);
    fr_set(out, "topology", NULL, fr_if(machine->topology.kind, fr_string(topology.text)));
    if (machine->topology.kind)
        fr_add_line(out, "Topology:", "%s, with %s for each further hop", topology.text,
                    fr_show_time(machine->hop_ns).text);
}

/* For each size, for each rank count, the computing and then the communication. */
static void set_kernel_grid(fr_fields sizes, const fr_machine *machine, fr_kernel kernel,
                            const fr_wire *wire)
{
    for (int size = 0; size <= LARGEST_SIZE; size++) {
        fr_fields row = fr_add_array(sizes, "");
        for (int ranks = 0; ranks <= MOST_RANKS && ranks <= size; ranks++) {
            fr_kernel_time time =
                fr_kernel_predict(machine, kernel, ldexp(1, size), 1U << ranks, wire);
            fr_fields pair = fr_add_array(row, "");
            fr_set(pair, "", NULL, fr_real(time.computing_ns / 1e9, NULL));
            fr_set(pair, "", NULL, fr_real(time.communication_ns / 1e9, NULL));
        }
    }
}

static void set_kernel(fr_fields row, const fr_machine_question *asked, fr_kernel kernel)
{
    const fr_machine *machine = asked->machine;
    fr_kernel_time time =
        fr_kernel_predict(machine, kernel, asked->size, asked->ranks, &asked->wire);
    double largest = machine->largest_kernel_sizes[kernel];
    fr_set(row, "name", "kernel", fr_string(fr_kernel_names[kernel]));
    fr_set(row, NULL, "time", exact_time(time.computing_ns + time.communication_ns));
    fr_set(row, "computing_s", "computing", exact_time(time.computing_ns));
    fr_set(row, "communication_s", "communication", exact_time(time.communication_ns));
    fr_set(row, "measured_up_to", NULL, fr_if(largest > 0, fr_rounded(largest)));
    fr_set(row, NULL, "size",
           fr_string(largest > 0 && time.rank_size > largest ? "extrapolated" : NULL));
    fr_set(row, "formula_us", "us for n elements on one rank",
           fr_string(fr_curve_text(machine->kernels[kernel])));
    if (!fr_is_for_page(row))
        return;
    fr_fields grids = fr_add_group(row, "grids");
    set_kernel_grid(fr_add_array(grids, asked->link), machine, kernel, &asked->wire);
    for (size_t reach = 0; reach < FR_REACHES; reach++)
        if (machine->wires[reach].is_known && strcmp(asked->link, fr_reach_names[reach]) != 0)
            set_kernel_grid(fr_add_array(grids, fr_reach_names[reach]), machine, kernel,
                            &machine->wires[reach]);
}

static void set_kernels(fr_fields out, const fr_machine_question *asked)
{
    const fr_machine *machine = asked->machine;
    fr_set(out, "size", NULL, fr_rounded(asked->size));
    fr_set(out, "ranks", NULL, fr_count(asked->ranks));
    fr_set(out, "link", NULL, fr_string(asked->link));
    fr_rows rows = fr_add_table(out, "kernels");
    rows.has_pieces = true;
    rows.caption = fr_keep(out, fr_format("Predicted for %s on %s, %s with %s",
                                          fr_show_many((uint64_t)asked->size, "element").text,
                                          fr_show_many(asked->ranks, "rank").text, asked->link,
                                          fr_show_wire(&asked->wire).text));
    for (fr_kernel kernel = 0; kernel < FR_KERNELS; kernel++) {
        if (machine->kernels[kernel] && !rows.row_count)
            fr_add_section(out, "Kernels", NULL);
        if (machine->kernels[kernel])
            set_kernel(fr_add_row(&rows), asked, kernel);
    }
    double size = fmin(machine->largest_kernel_sizes[FR_KERNEL_CG], CHECKED_CG_SIZE);
    const fr_wire *wire = &machine->wires[machine->wires[FR_BETWEEN_HOSTS].is_known];
    fr_sentences checks = fr_add_sentences(out, "kernel_checks", FR_TONE_PLAIN);
    if (machine->parallel_cg && size > 0)
        fr_sentence(
            checks,
            "With its communication, cg_step was measured at %s for %s a rank on %s; this model "
            "gives %s.",
            fr_show_time(fr_curve_ns(machine->parallel_cg, size)).text,
            fr_show_many((uint64_t)size, "element").text,
            fr_show_many(machine->parallel_cg_ranks, "rank").text,
            fr_show_time(fr_kernel_ring_cg_ns(machine, size, machine->parallel_cg_ranks, wire))
                .text);
}

static void set_file_system(fr_fields out, const fr_file_system *system)
{
    fr_set(out, "directory", NULL, fr_string(system->directory));
    fr_set(out, "type", NULL, fr_string(system->type));
    fr_set(out, "ranks", NULL, fr_count(system->ranks));
    fr_rows rows = fr_add_table(out, "operations");
    rows.caption = fr_keep(out, fr_format("%s (%s)", system->directory, system->type));
    rows.has_pieces = true;
    fr_label together = fr_label_of("on %s", fr_show_many(system->ranks, "rank").text);
    for (fr_storage_op op = 0; op < FR_STORAGE_OPS; op++) {
        if (!system->alone[op])
            continue;
        const char *name = fr_storage_names[op];
        double bytes = op < FR_STORAGE_WRITE   ? 0
                       : op == FR_STORAGE_SYNC ? SYNC_BYTES
                                               : TRANSFER_BYTES;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "name", "operation",
               fr_owned(fr_format("%.*s", (int)strcspn(name, "_"), name)));
        fr_set(row, "bytes", "size", fr_rounded_size(bytes));
        for (int shares = 0; shares < 2; shares++) {
            double ns = fr_storage_ns(system, op, bytes, shares ? system->ranks : 1);
            fr_fields cells = fr_shown_if(row, !shares || system->ranks > 1);
            fr_set(cells, shares ? "together_s" : "alone_s", shares ? together.text : "alone",
                   fr_time(ns));
            fr_set(cells, NULL, shares ? "each rank's rate" : "rate",
                   fr_if(bytes == TRANSFER_BYTES, fr_byte_rate(1e9 * bytes / ns)));
        }
        fr_set(fr_shown_if(row, fr_is_for_page(row)), "formula_us",
               "microseconds alone, for m bytes", fr_string(fr_curve_text(system->alone[op])));
    }
}

static void set_noise(fr_fields out, const fr_machine *machine)
{
    if (machine->has_noise)
        fr_add_section(out, "Noise", "it takes %s of a thread's time",
                       fr_show_share(fr_noise_share(&machine->noise), 1).text);
    fr_rows rows = fr_add_table(out, "noise");
    for (size_t i = 0; i < machine->noise.count; i++) {
        const fr_noise_source *source = &machine->noise.sources[i];
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "mean_s", "mean length", exact_time(source->mean_ns));
        fr_set(row, "rate_hz", "rate", fr_in_unit(source->rate_hz, "Hz"));
        fr_set(row, NULL, "share of the time", fr_ratio(source->rate_hz * source->mean_ns / 1e9));
        fr_set(row, "shape", "lengths", fr_string(fr_noise_shape_names[source->shape]));
    }
}

void fr_describe_machine(fr_fields out, const void *subject)
{
    const fr_machine_question *asked = subject;
    const fr_machine *machine = asked->machine;
    fr_set(out, "name", NULL, fr_string(machine->name));
    fr_set(out, "processor", NULL, fr_if(*machine->processor, fr_string(machine->processor)));
    uint64_t hosts = 0;
    FR_EACH (group, machine->hosts)
        hosts += group->count;
    fr_add_fact(out, "%s", machine->name);
    fr_add_fact(fr_shown_if(out, hosts), "%s", fr_show_many(hosts, "host").text);
    fr_add_fact(fr_shown_if(out, *machine->processor), "%s", machine->processor);
    fr_sentences notes = fr_add_sentences(out, "notes", FR_TONE_NOTE);
    const char *doubt = fr_keep(out, fr_machine_doubt(machine));
    if (doubt)
        fr_sentence(notes, "%s", doubt);
    if (asked->lacks_link)
        fr_sentence(notes,
                    "%s has no links, so messages take no time; probe under mpirun, or give "
                    "--latency and --bandwidth.",
                    machine->origin);
    set_hosts(out, machine);
    set_links(out, machine);
    set_kernels(out, asked);
    if (machine->file_systems.count)
        fr_add_section(out, "File systems", "what each rank's operation takes");
    fr_rows systems = fr_add_table(out, "file_systems");
    FR_EACH (system, machine->file_systems)
        set_file_system(fr_add_row(&systems), system);
    set_noise(out, machine);
}
