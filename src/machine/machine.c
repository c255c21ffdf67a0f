#include "machine/machine.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text/file.h"
#include "base/text/text.h"

/* An idle host loses 1 or 2%. */
#define BUSY_SHARE 0.2

const char *const fr_reach_names[] = {"within_host", "between_hosts", "between_sites"};
const char *const fr_wire_curve_names[] = {"one_way_us", "send_overhead_us", "receive_overhead_us",
                                           "gap_us"};
const char *const fr_kernel_names[] = {"stream", "dense_multiply", "stencil", "sparse_product",
                                       "cg_step"};
const char *const fr_storage_names[] = {"create_us", "open_us", "close_us", "stat_us",  "remove_us",
                                        "write_us",  "sync_us", "read_us",  "reread_us"};

/* The figures of the links are those of Desai et al. (ICPP 2009) and Balaji et al. (ISC 2009); the
 * hop is derived from the second. Within a node, the DMA engine is taken to move as much as it does
 * on all six links. The partitions are Intrepid's. */
static const char blue_gene_p[] =
    "{\"version\": 1, \"name\": \"Blue Gene/P\", \"ranks_per_node\": 1,"
    " \"hosts\": [{\"name\": \"node\", \"count\": 40960, \"cores\": 4}],"
    " \"links\": {"
    "  \"within_host\": {\"latency\": \"2.8us\", \"bandwidth\": \"2550MB/s\"},"
    "  \"between_hosts\": {\"latency\": \"2.8us\", \"bandwidth\": \"425MB/s\"}},"
    " \"topology\": \"torus\", \"hop_latency\": \"60ns\","
    " \"partitions\": [\"8x8x8\", \"8x8x16\", \"8x8x32\", \"8x16x32\", \"8x32x32\", \"16x32x32\","
    "  \"24x32x32\", \"32x32x32\", \"40x32x32\"]}";

fr_machine *fr_machine_new(const char *origin)
{
    fr_machine *machine = FR_NEW(fr_machine, 1);
    machine->origin = fr_text_printable(origin);
    machine->name = fr_text_printable(origin);
    machine->processor = fr_copy_text("");
    return machine;
}

fr_machine *fr_machine_open(const char *name, fr_error *err)
{
    if (strcasecmp(name, "bgp") == 0)
        return fr_machine_parse(blue_gene_p, "bgp", err);
    if (strcmp(name, "-") != 0 && access(name, F_OK) != 0) {
        fr_fail(err,
                "%s is no machine file; name one that `forerun probe` wrote, or the preset bgp",
                name);
        return NULL;
    }
    FR_AUTO char *text = fr_text_file_load(name, FR_MAX_MACHINE_BYTES, err);
    return text ? fr_machine_parse(text, name, err) : NULL;
}

void fr_machine_free(fr_machine *machine)
{
    if (!machine)
        return;
    FR_EACH (each, machine->hosts)
        free(each->name);
    for (size_t i = 0; i < FR_REACHES; i++)
        fr_wire_free(&machine->wires[i]);
    FR_EACH (site_link, machine->site_links)
        fr_wire_free(&site_link->wire);
    for (size_t i = 0; i < FR_KERNELS; i++)
        fr_curve_free(machine->kernels[i]);
    FR_EACH (system, machine->file_systems) {
        for (size_t op = 0; op < FR_STORAGE_OPS; op++) {
            fr_curve_free(system->alone[op]);
            fr_curve_free(system->together[op]);
        }
        FR_FREE(system->directory, system->mount, system->type);
    }
    fr_curve_free(machine->parallel_cg);
    fr_index_free(&machine->sites);
    FR_FREE(machine->origin, machine->name, machine->processor, machine->hosts.at,
            machine->site_links.at, machine->partitions.at, machine->file_systems.at, machine);
}

char *fr_machine_doubt(const fr_machine *machine)
{
    double share = fr_noise_share(&machine->noise);
    if (share < BUSY_SHARE || machine->largest_kernel_sizes[FR_KERNEL_STREAM] <= 0)
        return NULL;
    return fr_format("The probe of %s lost %s of its time to other work, which can spoil its "
                     "figures many times over. Probe again on idle hosts.",
                     machine->origin, fr_show_share(share, 1).text);
}

bool fr_is_under(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    while (length && directory[length - 1] == '/')
        length--;
    return *directory && strncmp(path, directory, length) == 0 &&
           (!path[length] || path[length] == '/');
}

/* Every path lies under the root's mount point, so a match with that one proves nothing. */
const fr_file_system *fr_machine_file_system(const fr_machine *machine, const char *path,
                                             const char *mount)
{
    const fr_file_system *best = NULL;
    size_t best_length = 0;
    FR_EACH (system, machine->file_systems) {
        bool is_on_mount = *mount ? strcmp(mount, system->mount) == 0
                                  : strlen(system->mount) > 1 && fr_is_under(path, system->mount);
        size_t length = fr_is_under(path, system->directory) ? strlen(system->directory) + 1
                        : is_on_mount                        ? strlen(system->mount)
                                                             : 0;
        /* Another file system may be mounted inside the probed directory. */
        if (length > best_length && (is_on_mount || strlen(mount) < length)) {
            best = system;
            best_length = length;
        }
    }
    return best;
}

/* Each further rank costs what those that were measured did, as on a saturated server. */
double fr_storage_ns(const fr_file_system *system, fr_storage_op op, double bytes, double ranks)
{
    if (op == FR_STORAGE_REREAD && !system->alone[op])
        op = FR_STORAGE_READ;
    if (!system->alone[op])
        return NAN;
    double alone_ns = fr_curve_ns(system->alone[op], bytes);
    if (!system->together[op] || system->ranks < 2)
        return alone_ns;
    double more_ns = fr_curve_ns(system->together[op], bytes) - alone_ns,
           part = fmax(ranks - 1, 0) / (system->ranks - 1);
    return alone_ns + more_ns * (more_ns < 0 ? fmin(part, 1) : part);
}
