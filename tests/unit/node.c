/* Energy and locality of simulated jobs, on hwloc's synthetic topologies. */
#include <stdio.h>
#include <string.h>

#include "explain/resources/locality.h"
#include "record/collector/topology.h"
#include "support/sim.h"
#include "support/test.h"
#include "trace/read/callers.h"
#include "trace/read/run.h"

static double joules_of(const fr_report *report, const char *function)
{
    const fr_profile *split = &report->energy.split;
    for (size_t i = 0; i < split->regions.count; i++)
        if (strcmp(fr_trace_name(report->trace, split->regions.at[i].name), function) == 0)
            return split->regions.at[i].inclusive_ns / 1e9;
    return 0;
}

TEST(energy_follows_the_power_at_the_time_of_each_function_and_wait)
{
    /* One second at 100 W in `cool`; one at 200 W, where one rank works and the other waits. */
    sim *job = sim_new((sim_machine){.ranks = 2, .watts = 100, .doubles_at_ns = FR_SECOND});
    for (int rank = 0; rank < 2; rank++) {
        WORK(job, rank, "cool", FR_SECOND);
        ALLREDUCE(job, rank);
        WORK(job, rank, "hot", rank ? 0 : FR_SECOND);
        ALLREDUCE(job, rank);
    }
    fr_report *report = sim_report(job);
    assert_near(report->energy.joules, 300, 0.01);
    assert_near(joules_of(report, "cool"), 100, 0.1);
    assert_near(joules_of(report, "hot"), 100, 0.1);
    assert_near(report->energy.waiting_joules, 100, 0.1);
    assert_near(report->energy.watts[0], 100, 0.1);
    assert_near(report->energy.watts[report->energy.intervals - 1], 200, 0.1);
    sim_report_free(report);
}

TEST(the_split_of_energy_adds_up_to_the_hosts)
{
    for (int trial = 0; trial < 20; trial++) {
        int hosts = 1 + (int)random_below(3), each = 1 + (int)random_below(4);
        sim *job = sim_new((sim_machine){.ranks = hosts * each,
                                         .ranks_per_host = each,
                                         .watts = 50 + random_below(500),
                                         .doubles_at_ns = random_below(200 * FR_MS)});
        for (int step = 0; step < 20; step++) {
            for (int rank = 0; rank < hosts * each; rank++) {
                WORK(job, rank, step % 2 ? "odd" : "even", random_below(20 * FR_MS));
                ALLREDUCE(job, rank);
            }
        }
        fr_report *report = sim_report(job);
        double by_host = 0;
        for (int host = 0; host < hosts; host++)
            by_host += report->energy.hosts[host][FR_ENERGY_TOTAL];
        assert_true(by_host > 0);
        assert_near(report->energy.joules, by_host, 1e-6);
        double by_region = 0;
        FR_EACH (region, report->energy.split.regions)
            by_region += region->exclusive_ns / 1e9;
        assert_near(by_region, by_host, by_host / 1000);
        sim_report_free(report);
    }
}

/* Rank N runs on CPU N, for a second. */
static fr_report *run_on(const char *topology, int ranks)
{
    sim *job = sim_new((sim_machine){.ranks = ranks, .topology = topology});
    for (int rank = 0; rank < ranks; rank++) {
        WORK(job, rank, "solve", FR_SECOND);
        ALLREDUCE(job, rank);
    }
    return sim_report(job);
}

TEST(ranks_on_the_hardware_threads_of_few_cores_are_seen_to_share_them)
{
    fr_report *report = run_on("package:2 numa:2 core:2 pu:2", 6);
    const fr_host_use *host = report->locality.hosts;
    assert_int_equal(host->cpus, 16);
    assert_int_equal(host->cores, 8);
    assert_int_equal(host->numa_nodes, 4);
    assert_int_equal(host->used_cores, 3);
    assert_near(host->doubled_ns, 3 * FR_SECOND, FR_MS);
    assert_int_equal(report->locality.threads.at[5].core, 2);
    assert_int_equal(report->locality.threads.at[5].numa_node, 1);
    assert_text(fr_binding_advice(report->trace, host),
                "mpirun --bind-to core, or srun --cpu-bind=cores");
    char *hybrid = fr_binding_advice(
        report->trace, &(fr_host_use){.threads = 16, .cores = 8, .cpus = 16, .most_threads = 4});
    assert_contains(hybrid, "--map-by slot:PE=4 --use-hwthread-cpus");
    assert_contains(hybrid, "--cpus-per-task=4 --cpu-bind=threads");
    free(hybrid);
    sim_report_free(report);
}

TEST(cpus_are_known_by_the_kernels_numbers)
{
    /* As on Intel's hosts, where a core's second CPU comes after all the first ones. */
    fr_report *report = run_on("package:1 core:4 pu:2(indexes=0,4,1,5,2,6,3,7)", 4);
    assert_int_equal(report->locality.hosts->used_cores, 4);
    assert_near(report->locality.hosts->doubled_ns, 0, 0);
    sim_report_free(report);
}

TEST(memory_on_a_event_where_the_rank_never_ran_is_remote)
{
    fr_report *report = run_on("numa:2 core:1 pu:1", 2);
    fr_process *second = &fr_trace_source(report->trace)->processes.at[1];
    second->node_bytes.at = (uint64_t[]){300, 100};
    second->node_bytes.count = 2;
    fr_locality locality = fr_locality_find(report->trace);
    assert_near(locality.remote_shares[1], 0.75, 1e-9);
    fr_locality_free(&locality);
    sim_report_free(report);
}

TEST(placement_counts_pages_by_their_size_and_leaves_libraries_out)
{
    const char *path = scratch_path();
    FILE *file = fopen(path, "w");
    fputs("55d0 default file=/lib/libc.so.6 mapped=90 N0=90 kernelpagesize_kB=4\n"
          "55d1 default heap anon=5 dirty=5 N0=2 N1=3 kernelpagesize_kB=4\n"
          "7f00 bind:2 huge anon=1 dirty=1 N2=1 kernelpagesize_kB=2048\n"
          "7f01 default stack\n",
          file);
    fclose(file);
    fr_bytes records = {0};
    fr_put_memory_placement(&records, 9, path);
    fr_cursor cursor = {records.at, records.at + records.count, false};
    fr_record record = {0};
    assert_true(fr_record_get(&cursor, &record));
    assert_int_equal(record.numbers.count, 4);
    assert_memory_equal(record.numbers.at, ((uint64_t[]){9, 8192, 12288, 2 << 20}), 32);
    fr_record_free(&record);
    free(records.at);
}

TEST(call_paths_begin_in_the_program_whether_files_are_stripped_or_not)
{
    /* From the outside in. The functions with capitals are to stay. */
    static const char *const stacks[][6] = {
        {"app:_start", "libc.so.6:__libc_start_main", "libc.so.6:__libc_start_call_main",
         "app:Main"},
        {"app:app+0x10", "libc.so.6:__libc_start_main", "libc.so.6:libc.so.6+0x20", "app:Main",
         "libc.so.6:Qsort", "app:Compare"},
        {"libc.so.6:clone3", "libc.so.6:start_thread", "app:Work"},
        {"libc.so.6:libc.so.6+0x30", "libc.so.6:libc.so.6+0x40", "libgomp.so.1:x", "app:Work"}};
    fr_source *source = fr_source_new();
    source->has = fr_run_capabilities;
    for (size_t i = 0; i < FR_COUNT(stacks); i++) {
        uint32_t frame = FR_NONE;
        for (size_t k = 0; k < FR_COUNT(stacks[i]) && stacks[i][k]; k++) {
            const char *function = strchr(stacks[i][k], ':') + 1;
            char *module = fr_format("/lib/%.*s", (int)(function - stacks[i][k] - 1), stacks[i][k]);
            fr_place place = {.function = fr_source_add_name(source, function),
                              .module = fr_source_add_name(source, module)};
            free(module);
            uint32_t caller = frame;
            frame = fr_source_add_frame(source,
                                        (fr_frame){caller, fr_source_add_place(source, &place)});
            if (*function >= 'A' && *function <= 'Z')
                assert_int_equal(fr_frame_at(source, frame)->caller, caller);
            else if (strcmp(function, "app+0x10") != 0)
                assert_int_equal(frame, FR_NONE);
        }
    }
    fr_source_free(source);
}
