/* Where threads ran, in terms of their host's topology. */
#include <ctype.h>
#include <math.h>

#include "base/containers/tally.h"
#include "explain/resources/locality.h"

static int by_number(const void *key, const void *cpu)
{
    return FR_ORDER(*(const uint32_t *)key, ((const fr_cpu *)cpu)->number);
}

/* NULL for a CPU that the host's topology lacks. */
static const fr_cpu *find_cpu(const fr_host *host, uint32_t number)
{
    return host->cpus.count
               ? bsearch(&number, host->cpus.at, host->cpus.count, sizeof(fr_cpu), by_number)
               : NULL;
}

static uint32_t count_distinct(const fr_host *host, bool cores)
{
    fr_ids ids = {0};
    FR_EACH (cpu, host->cpus)
        FR_PUSH(ids, cores ? cpu->core : cpu->numa_node);
    fr_ids_make_set(&ids);
    free(ids.at);
    return (uint32_t)ids.count;
}

static void allow(fr_map *seen, fr_host_use *hosts, uint32_t host, uint32_t cpu)
{
    hosts[host].allowed_cpus += !fr_map_set(seen, (uint64_t)host << 32 | cpu, 1);
}

/* A process's list, such as "0-3,8", is that of its first thread, and others may be bound
 * elsewhere.
 */
static void count_allowed(const fr_trace *trace, fr_host_use *hosts)
{
    const fr_source *source = fr_trace_source(trace);
    FR_AUTO fr_map seen = {0}, lists = {0};
    FR_EACH (process, source->processes) {
        if (fr_map_set(&lists, (uint64_t)process->host << 32 | process->cpus, 1))
            continue;
        for (char *at = (char *)fr_name(source, process->cpus); isdigit((unsigned char)*at);
             at += *at == ',') {
            unsigned long first = strtoul(at, &at, 10),
                          last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
            FR_EACH (cpu, source->hosts.at[process->host].cpus)
                if (cpu->number >= first && cpu->number <= last)
                    allow(&seen, hosts, process->host, cpu->number);
        }
    }
    FR_EACH (at, fr_residences(trace))
        allow(&seen, hosts, source->processes.at[fr_location_at(trace, at->location)->process].host,
              at->cpu);
}

fr_host_use *fr_count_hosts(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_host_use *hosts = FR_NEW(fr_host_use, source->hosts.count);
    for (size_t i = 0; i < source->hosts.count; i++)
        hosts[i] = (fr_host_use){.cpus = (uint32_t)source->hosts.at[i].cpus.count,
                                 .cores = count_distinct(&source->hosts.at[i], true),
                                 .numa_nodes = count_distinct(&source->hosts.at[i], false)};
    for (size_t i = 0; i < source->processes.count; i++) {
        fr_host_use *host = &hosts[source->processes.at[i].host];
        const fr_thread_numbers *numbers = fr_process_thread_at(trace, i);
        host->most_threads = (uint32_t)fr_max(host->most_threads, numbers->competing);
        host->threads = source->mpi
                            ? host->threads + numbers->competing
                            : (uint32_t)fr_max(host->most_threads, numbers->threads_on_host);
        host->ranks = numbers->on_host;
    }
    count_allowed(trace, hosts);
    return hosts;
}

typedef struct {
    uint32_t host, core;
    int64_t begin_ns, end_ns;
} stay;
typedef FR_VEC(stay) stays;

FR_ORDERING(by_core_and_time, stay, FR_UP(host), FR_UP(core), FR_UP(begin_ns))

static void measure_cores(stays *all, fr_host_use *hosts)
{
    FR_SORT(*all, by_core_and_time);
    int64_t taken_until_ns = 0, counted_until_ns = 0;
    for (const stay *each = all->at; each < all->at + all->count; each++) {
        if (each == all->at || each[-1].host != each->host || each[-1].core != each->core) {
            hosts[each->host].used_cores++;
            taken_until_ns = counted_until_ns = INT64_MIN;
        }
        int64_t end_ns = fr_min(each->end_ns, taken_until_ns),
                begin_ns = fr_max(each->begin_ns, counted_until_ns);
        hosts[each->host].doubled_ns += end_ns > begin_ns ? (double)(end_ns - begin_ns) : 0;
        counted_until_ns = fr_max(counted_until_ns, end_ns);
        taken_until_ns = fr_max(taken_until_ns, each->end_ns);
    }
}

/* Adds its time on each NUMA node to its process's row. */
static fr_thread_placement place_thread(const fr_trace *trace, uint32_t location,
                                        const fr_groups *residences, fr_tally *node_ns, stays *all)
{
    uint32_t process = fr_location_at(trace, location)->process,
             host_id = fr_trace_process(trace, process)->host;
    const fr_host *host = &fr_trace_source(trace)->hosts.at[host_id];
    fr_thread_placement found = {location, FR_NONE, FR_NONE, FR_NONE, 0, 0, 0};
    FR_SCOPED(fr_tally) cpu_ns = {0};
    for (uint32_t i = residences->first[location], last = FR_NONE;
         i < residences->first[location + 1]; i++) {
        const fr_residence *at = fr_residence_at(trace, residences->order[i]);
        const fr_cpu *cpu = find_cpu(host, at->cpu), *before = find_cpu(host, last);
        found.migrations += last != FR_NONE && last != at->cpu;
        found.numa_moves += cpu && before && cpu->numa_node != before->numa_node;
        last = at->cpu;
        fr_tally_add(&cpu_ns, 0, at->cpu, (double)(at->end_ns - at->begin_ns));
        if (!cpu)
            continue;
        fr_tally_add(node_ns, process, cpu->numa_node, (double)(at->end_ns - at->begin_ns));
        fr_tally_add(node_ns, process, FR_NONE, (double)(at->end_ns - at->begin_ns));
        FR_PUSH(*all, (stay){host_id, cpu->core, at->begin_ns, at->end_ns});
    }
    found.cpu_count = (uint32_t)cpu_ns.cells.count;
    found.cpu = found.cpu_count ? fr_tally_largest(&cpu_ns, 0)->column : FR_NONE;
    const fr_cpu *cpu = find_cpu(host, found.cpu);
    found.core = cpu ? cpu->core : FR_NONE;
    found.numa_node = cpu ? cpu->numa_node : FR_NONE;
    return found;
}

/* What lies on a node beyond the share of the process's time there is remote, at the least. */
static double remote_share(const fr_process *process, uint32_t row, const fr_tally *node_ns)
{
    double total = 0, remote = 0, all_ns = fr_tally_get(node_ns, row, FR_NONE);
    for (size_t node = 0; node < process->node_bytes.count; node++)
        total += (double)process->node_bytes.at[node];
    if (total <= 0 || all_ns <= 0)
        return NAN;
    for (uint32_t node = 0; node < process->node_bytes.count; node++)
        remote += fmax((double)process->node_bytes.at[node] / total -
                           fr_tally_get(node_ns, row, node) / all_ns,
                       0);
    return remote;
}

fr_locality fr_locality_find(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_locality locality = {.hosts = fr_count_hosts(trace),
                            .remote_shares = FR_NEW(double, source->processes.count)};
    FR_SCOPED(fr_groups) residences =
        FR_GROUP_BY(fr_residences(trace), location, fr_location_count(trace));
    FR_SCOPED(fr_tally) node_ns = {0};
    FR_AUTO stays all = {0};
    for (uint32_t i = 0; i < fr_location_count(trace); i++)
        if (fr_is_working_thread(fr_location_at(trace, i)))
            FR_PUSH(locality.threads, place_thread(trace, i, &residences, &node_ns, &all));
    measure_cores(&all, locality.hosts);
    for (uint32_t i = 0; i < source->processes.count; i++)
        locality.remote_shares[i] = remote_share(&source->processes.at[i], i, &node_ns);
    return locality;
}

void fr_locality_free(fr_locality *locality)
{
    FR_FREE(locality->threads.at, locality->hosts, locality->remote_shares);
}

char *fr_binding_advice(const fr_trace *trace, const fr_host_use *host)
{
    bool by_cores = !host->cores || host->threads <= host->cores;
    const char *unit = by_cores ? "core" : "hwthread", *units = by_cores ? "cores" : "threads";
    const fr_source *source = fr_trace_source(trace);
    fr_label bind = fr_setting(source, source->processes.at, "OMP_PROC_BIND");
    bool is_placed =
        strcmp(fr_setting(source, source->processes.at, "OMP_PLACES").text, units) == 0 &&
        fr_name_fits(bind.text, "close spread true");
    fr_label places = fr_label_of("export OMP_PLACES=%s OMP_PROC_BIND=close", units);
    if (!source->mpi && host->allowed_cpus >= host->threads && !is_placed)
        return fr_copy_text(places.text);
    if (!source->mpi)
        return fr_format("allow the program %u CPUs%s%s", host->threads, is_placed ? "" : ", and ",
                         is_placed ? "" : places.text);
    if (host->most_threads < 2)
        return fr_format("mpirun --bind-to %s, or srun --cpu-bind=%s", unit, units);
    return fr_format("mpirun --map-by slot:PE=%u%s, mpiexec.hydra -bind-to %s:%u, or srun "
                     "--cpus-per-task=%u --cpu-bind=%s%s%s",
                     host->most_threads, by_cores ? "" : " --use-hwthread-cpus", unit,
                     host->most_threads, host->most_threads, units, is_placed ? "" : "; and ",
                     is_placed ? "" : places.text);
}
