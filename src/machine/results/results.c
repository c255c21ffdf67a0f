#include "machine/results/results.h"

#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "present/table.h"

fr_label fr_show_wire(const fr_wire *wire)
{
    fr_label label;
    double ns_per_byte = fr_wire_ns_per_byte(wire);
    snprintf(label.text, sizeof label.text, "a latency of %.20s and %.30s%s",
             fr_show_time(fr_wire_latency_ns(wire)).text,
             ns_per_byte > 0 ? fr_show_bytes(1e9 / ns_per_byte).text : "no limit of bandwidth",
             ns_per_byte > 0 ? "/s" : "");
    return label;
}

static void print_hosts(const fr_machine *machine, FILE *out)
{
    if (!machine->hosts.count)
        return;
    fr_table table = {.align = "lrrrl"};
    fr_table_row(&table, "hosts\tcount\tcores\tspeed\t%s", machine->sites.count > 1 ? "site" : "");
    enum { MOST_ROWS = 20 };
    for (size_t i = 0; i < machine->hosts.count && i < MOST_ROWS; i++) {
        const fr_host_group *group = &machine->hosts.at[i];
        fr_table_row(&table, "%s\t%s\t%u\t%g\t%s", group->name, fr_show_count(group->count).text,
                     group->cores, group->speed,
                     (const char *)fr_index_key(&machine->sites, group->site));
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(machine->hosts.count, MOST_ROWS, out);
}

static void add_link(fr_table *table, const char *name, const fr_wire *wire)
{
    fr_message_cost cost = fr_wire_cost(wire, 0, false);
    double ns_per_byte = fr_wire_ns_per_byte(wire);
    if (!table->cells.count)
        fr_table_row(table, "link\tlatency\tbandwidth\tsender's CPU\treceiver's CPU\teager limit");
    fr_table_row(
        table, "%s\t%s\t%s%s\t%s\t%s\t%s", name, fr_show_time(fr_wire_latency_ns(wire)).text,
        ns_per_byte > 0 ? fr_show_bytes(1e9 / ns_per_byte).text : "-", ns_per_byte > 0 ? "/s" : "",
        cost.send_ns ? fr_show_time((double)cost.send_ns).text : "-",
        cost.receive_ns ? fr_show_time((double)cost.receive_ns).text : "-",
        wire->eager_bytes > 0 ? fr_show_bytes(floor(wire->eager_bytes)).text : "-");
}

static void print_links(const fr_machine *machine, FILE *out)
{
    fr_table table = {.align = "lrrrrr"};
    for (size_t reach = 0; reach < FR_REACHES; reach++)
        if (machine->wires[reach].is_known)
            add_link(&table, fr_reach_names[reach], &machine->wires[reach]);
    for (size_t i = 0; i < machine->site_links.count; i++) {
        const fr_site_link *link = &machine->site_links.at[i];
        char *name =
            fr_format("%s - %s", (const char *)fr_index_key(&machine->sites, link->sites[0]),
                      (const char *)fr_index_key(&machine->sites, link->sites[1]));
        add_link(&table, name, &link->wire);
        free(name);
    }
    fputs(table.cells.count ? "\n" : "", out);
    fr_table_finish(&table, out);
    if (machine->topology.kind)
        fprintf(out, "\n  topology  %s, with %s for each further hop\n",
                fr_show_topology(&machine->topology).text, fr_show_time(machine->hop_ns).text);
}

static fr_label show_storage(const fr_file_system *system, fr_storage_op op, double ranks)
{
    double ns = fr_storage_ns(system, op, op == FR_STORAGE_SYNC ? 4096 : 0x1p20, ranks);
    if (isnan(ns) || op < FR_STORAGE_WRITE || op == FR_STORAGE_SYNC || ns <= 0)
        return isnan(ns) ? (fr_label){"-"} : fr_show_time(ns);
    fr_label label = fr_show_bytes(0x1p20 * 1e9 / ns);
    strncat(label.text, "/s", sizeof label.text - strlen(label.text) - 1);
    return label;
}

static void print_file_systems(const fr_machine *machine, FILE *out)
{
    if (!machine->file_systems.count)
        return;
    fr_table table = {.align = "rrrrrrrrl"};
    fr_table_row(&table, "ranks\tcreate\topen\tclose\tstat\tsync\twrite\tread\tdirectory");
    for (size_t i = 0; i < machine->file_systems.count; i++) {
        const fr_file_system *system = &machine->file_systems.at[i];
        char *directory = fr_text_printable(system->directory);
        for (uint32_t row = 0; row <= (system->ranks > 1); row++) {
            uint32_t ranks = row ? system->ranks : 1;
            fr_table_row(&table, "%u\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s (%s)", ranks,
                         show_storage(system, FR_STORAGE_CREATE, ranks).text,
                         show_storage(system, FR_STORAGE_OPEN, ranks).text,
                         show_storage(system, FR_STORAGE_CLOSE, ranks).text,
                         show_storage(system, FR_STORAGE_STAT, ranks).text,
                         show_storage(system, FR_STORAGE_SYNC, ranks).text,
                         show_storage(system, FR_STORAGE_WRITE, ranks).text,
                         show_storage(system, FR_STORAGE_READ, ranks).text, directory,
                         system->type);
        }
        free(directory);
    }
    fputs("\nFile systems, for each rank; a sync of 4 KiB, and transfers of 1 MiB\n", out);
    fr_table_finish(&table, out);
}

static void print_formulas(const fr_machine *machine, FILE *out)
{
    fputs("\nKernels, in microseconds for n elements on one rank\n", out);
    for (size_t kernel = 0; kernel < FR_KERNELS; kernel++) {
        if (!machine->kernels[kernel])
            continue;
        char *formula = fr_text_printable(fr_curve_text(machine->kernels[kernel]));
        int column = fprintf(out, "  %-16s", fr_kernel_names[kernel]);
        for (char *rest = formula; rest;) {
            const char *piece = strsep(&rest, ";");
            fprintf(out, "%*s%s\n", piece == formula ? 0 : column, "", piece + strspn(piece, " "));
        }
        free(formula);
    }
}

static void print_kernels(const fr_machine_question *question, FILE *out)
{
    const fr_machine *machine = question->machine;
    fr_table table = {.align = "lrrrl"};
    for (fr_kernel kernel = 0; kernel < FR_KERNELS; kernel++) {
        if (!machine->kernels[kernel])
            continue;
        fr_kernel_time time =
            fr_kernel_predict(machine, kernel, question->size, question->ranks, &question->wire);
        double largest = machine->largest_kernel_sizes[kernel];
        if (!table.cells.count)
            fr_table_row(&table, "kernel\ttime\tcomputing\tcommunication\t");
        fr_table_row(&table, "%s\t%s\t%s\t%s\t%s", fr_kernel_names[kernel],
                     fr_show_time(time.computing_ns + time.communication_ns).text,
                     fr_show_time(time.computing_ns).text, fr_show_time(time.communication_ns).text,
                     largest > 0 && time.rank_size > largest ? "beyond the measured sizes" : "");
    }
    if (!table.cells.count)
        return;
    print_formulas(machine, out);
    fprintf(out, "\nPredicted for %s on %s, %s with %s\n",
            fr_show_many((uint64_t)question->size, "element").text,
            fr_show_many(question->ranks, "rank").text, question->link,
            fr_show_wire(&question->wire).text);
    fr_table_finish(&table, out);
    double size = fmin(machine->largest_kernel_sizes[FR_KERNEL_CG], 32768);
    const fr_wire *wire = &machine->wires[machine->wires[FR_BETWEEN_HOSTS].is_known];
    if (machine->parallel_cg && size > 0)
        fprintf(out,
                "\n  With its communication, cg_step was measured at %s for %s a rank on %s;\n  "
                "this model gives %s.\n",
                fr_show_time(fr_curve_ns(machine->parallel_cg, size)).text,
                fr_show_many((uint64_t)size, "element").text,
                fr_show_many(machine->parallel_cg_ranks, "rank").text,
                fr_show_time(fr_kernel_ring_cg_ns(machine, size, machine->parallel_cg_ranks, wire))
                    .text);
}

void fr_view_machine(const fr_machine_question *question, FILE *out)
{
    const fr_machine *machine = question->machine;
    fprintf(out, "%s%s%s\n", machine->name, *machine->processor ? "    " : "", machine->processor);
    print_hosts(machine, out);
    print_links(machine, out);
    print_kernels(question, out);
    print_file_systems(machine, out);
    if (machine->has_noise)
        fprintf(out, "\nNoise takes %s of a thread's time\n",
                fr_show_share(fr_noise_share(&machine->noise), 1).text);
    for (size_t i = 0; i < machine->noise.count; i++)
        fprintf(out, "  %s\n", fr_show_noise_source(&machine->noise.sources[i]).text);
}
