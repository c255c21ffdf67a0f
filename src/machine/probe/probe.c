#include "machine/probe/probe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text/file.h"
#include "base/text/text.h"
#include "machine/machine.h"
#include "present/value.h"

/* The budget is divided into these parts. Past a few directories, each further one lengthens
 * the probe. */
enum {
    KERNEL_PARTS = 3,
    LINK_PARTS = 7,
    NOISE_PARTS = 1,
    DIRECTORY_PARTS = 3,
    MOST_DIRECTORIES = 4
};

typedef struct {
    char host[128], processor[128];
    long cores;
    double sample_ns;
} rank_facts;

static void read_processor(char *name, size_t size)
{
    FILE *in = fopen("/proc/cpuinfo", "re");
    char line[512];
    while (in && !*name && fgets(line, sizeof line, in)) {
        char *colon = strchr(line, ':');
        line[strcspn(line, "\n")] = '\0';
        if (colon && fr_text_starts_with_any(
                         line, (const char *const[]){"model name", "CPU part", "cpu\t"}, 3))
            snprintf(name, size, "%s", fr_trim(colon + 1));
    }
    if (in)
        fclose(in);
}

static json_t *text_json(const char *text)
{
    return fr_value_json(fr_string(text));
}

static bool is_first_on_host(const rank_facts *all, int rank)
{
    for (int before = rank; before--;)
        if (strcmp(all[before].host, all[rank].host) == 0)
            return false;
    return true;
}

static bool is_alike(const rank_facts *a, const rank_facts *b)
{
    return a->cores == b->cores && strcmp(a->processor, b->processor) == 0;
}

/* Hosts with one kind of processor form a group, whose speed is relative to the first. */
static json_t *describe_hosts(const rank_facts *all, int ranks)
{
    json_t *groups = json_array();
    FR_AUTO bool *is_grouped = FR_NEW(bool, (size_t)ranks);
    double first_ns = 0;
    for (int rank = 0; rank < ranks; rank++) {
        double ns = 0, members = 0;
        int hosts = 0;
        for (int other = rank; other < ranks && (other > rank || !is_grouped[rank]); other++)
            if (is_alike(&all[rank], &all[other])) {
                is_grouped[other] = true;
                hosts += is_first_on_host(all, other);
                ns += all[other].sample_ns;
                members++;
            }
        if (!hosts)
            continue;
        first_ns = rank ? first_ns : ns / members;
        json_array_append_new(groups,
                              json_pack("{sosisisf}", "name", text_json(all[rank].host), "count",
                                        hosts, "cores", (int)all[rank].cores, "speed",
                                        fmax(round(100 * first_ns * members / ns), 1) / 100));
    }
    return groups;
}

static void announce(fr_peers world, const fr_probe_request *request, const char *step)
{
    if (!world.rank)
        request->say(step);
}

static json_t *probe_links(fr_peers world, const rank_facts *all, const fr_probe_request *request,
                           double budget_ns)
{
    bool joins[] = {strcmp(all[world.rank].host, all[0].host) == 0,
                    is_first_on_host(all, world.rank)};
    double counts[] = {fr_peers_sum(world, joins[0]), fr_peers_sum(world, joins[1])};
    json_t *links = json_object();
    for (size_t reach = 0; reach < FR_BETWEEN_SITES; reach++) {
        if (counts[reach] < 2)
            continue;
        announce(world, request, reach ? "messages between hosts" : "messages within a host");
        fr_peers members = fr_peers_choose(world, joins[reach]);
        json_t *link =
            members.size ? fr_probe_link(members, budget_ns / (counts[!reach] < 2 ? 1 : 2)) : NULL;
        if (link)
            json_object_set_new(links, fr_reach_names[reach], link);
        fr_peers_rest(world);
    }
    return links;
}

static json_t *probe_directories(fr_peers world, const fr_probe_request *request, double each_ns,
                                 bool *failed, fr_error *err)
{
    json_t *systems = json_array();
    for (size_t i = 0; i < request->directory_count && !*failed; i++) {
        FR_AUTO char *step = fr_format("files in %s", request->directories[i]);
        if (each_ns > 0)
            announce(world, request, step);
        json_t *system = fr_probe_directory(world, request->directories[i], each_ns, failed, err);
        if (system)
            json_array_append_new(systems, system);
    }
    return systems;
}

json_t *fr_probe_machine(fr_peers world, const fr_probe_request *request, bool *failed,
                         fr_error *err)
{
    /* A directory that cannot be written is refused before anything is measured. */
    *failed = false;
    json_decref(probe_directories(world, request, 0, failed, err));
    if (*failed)
        return NULL;
    double directory_parts =
               DIRECTORY_PARTS * fmin((double)request->directory_count, MOST_DIRECTORIES),
           part_ns =
               request->budget_ns / (KERNEL_PARTS + LINK_PARTS + NOISE_PARTS + directory_parts);
    rank_facts own = {.cores = sysconf(_SC_NPROCESSORS_ONLN)},
               *all = FR_NEW(rank_facts, (size_t)world.size);
    gethostname(own.host, sizeof own.host - 1);
    read_processor(own.processor, sizeof own.processor);
    announce(world, request, "kernels");
    json_t *kernels = fr_probe_kernels(world, KERNEL_PARTS * part_ns, &own.sample_ns);
    fr_peers_collective(world, FR_ALLGATHER, &own, all, sizeof own);
    long neighbours = 0;
    for (int rank = 0; rank < world.size; rank++)
        neighbours += strcmp(all[rank].host, own.host) == 0;
    if (fr_peers_most(world, neighbours > own.cores) > 0)
        announce(world, request,
                 "with more ranks than cores, which is slow and spoils the figures");
    json_t *links = probe_links(world, all, request, LINK_PARTS * part_ns);
    announce(world, request, "noise");
    json_t *noise = fr_probe_noise(world, NOISE_PARTS * part_ns),
           *systems = probe_directories(world, request, DIRECTORY_PARTS * part_ns, failed, err),
           *machine = NULL;
    if (!world.rank && !*failed) {
        FR_AUTO char *comment =
            fr_format("Probed with %s%s%s.", fr_show_many((uint64_t)world.size, "rank").text,
                      *fr_peers_version() ? " of " : "", fr_peers_version());
        machine = json_pack("{sisosososo}", "version", FR_MACHINE_VERSION, "name",
                            text_json(own.host), "comment", text_json(comment), "processor",
                            text_json(own.processor), "hosts", describe_hosts(all, world.size));
        json_object_update_new(machine, json_pack("{sOsOsOsO}", "links", links, "kernels", kernels,
                                                  "file_systems", systems, "noise", noise));
    }
    json_t *parts[] = {kernels, links, noise, systems};
    for (size_t i = 0; i < FR_COUNT(parts); i++)
        json_decref(parts[i]);
    free(all);
    return machine;
}
