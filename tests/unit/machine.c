#include <math.h>
#include <string.h>

#include "explain/predict/knobs.h"
#include "machine/cluster.h"
#include "machine/kernels.h"
#include "support/test.h"

static fr_machine *parse(const char *members, fr_error *err)
{
    char *text = fr_format("{\"version\": 1, %s}", members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    fr_machine *machine = fr_machine_parse(text, "m.json", err);
    free(text);
    return machine;
}

TEST(a_wrong_machine_file_names_the_place_and_the_remedy)
{
    static const char *const cases[][2] = {
        {"'links': {'within_host': {'latency': '2 parsecs', 'bandwidth': '1GB/s'}}",
         "links.within_host.latency"},
        {"'links': {'within_host': {'latency': 2, 'bandwidth': '1GB/s'}}", "give it with a unit"},
        {"'links': {'within_host': {'latency': '2us'}}", "give latency and bandwidth"},
        {"'links': {'between_hosts': {'one_way_us': '1 if m <= 5'}}", "otherwise"},
        {"'links': {'between_hosts': {'one_way_us': '1 - m'}}", "a time of 0 or more"},
        {"'link': {}", "no such member"},
        {"'hosts': [{'count': 1.5}]", "hosts[0].count"},
        {"'hosts': {}", "must be a list"},
        {"'topology': 'torus:0x4'", "topology"},
        {"'noise': '1kHz:1ms'", "noise"},
        {"'file_systems': [{'directory': 'scratch'}]", "give a path from /"},
        {"'name': 'a',\n'name' 'b'", "m.json:2:"},
    };
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_error err;
        assert_null(parse(cases[i][0], &err));
        assert_contains(err.text, "m.json");
        assert_contains(err.text, cases[i][1]);
    }
}

TEST(a_link_is_its_latency_and_bandwidth_however_it_is_changed)
{
    fr_error err;
    fr_machine *machine = parse(
        "'Links': {'Within_Host': {'one_way_us': '1 + 0.001*m if m <= 100; 3 + 0.001*m otherwise',"
        "'send_overhead_us': 0.25, 'receive_overhead_us': '0.5', 'eager_limit': 100}}",
        &err);
    assert_non_null(machine);
    assert_near(fr_wire_one_way_ns(machine->wires, 100), 1100, 1);
    assert_near(fr_wire_one_way_ns(machine->wires, 1000), 4000, 2);
    for (int trial = 0; trial < 100; trial++) {
        fr_wire wire = machine->wires[FR_WITHIN_HOST];
        double latency_ns = 1 + random_below(5000), bytes_per_s = 1e7 * (1 + random_below(1000));
        fr_wire_set_latency(&wire, latency_ns);
        fr_wire_set_bandwidth(&wire, bytes_per_s);
        assert_near(fr_wire_latency_ns(&wire), latency_ns, 1e-6);
        assert_near(fr_wire_ns_per_byte(&wire) * bytes_per_s, 1e9, 1);
    }
    fr_machine_free(machine);
}

TEST(in_a_collective_every_message_has_a_receiver_and_news_reaches_whom_it_must)
{
    for (int trial = 0; trial < 400; trial++) {
        fr_collective_call call = {trial % FR_COLLECTIVE_KINDS, 2 + random_below(62),
                                   trial % 3 ? 8 : 100000};
        uint64_t known[64], all = (UINT64_C(1) << call.ranks) - 1;
        for (uint32_t member = 0; member < call.ranks; member++)
            known[member] = UINT64_C(1) << member;
        for (uint32_t round = 0; round < fr_collective_rounds(call); round++) {
            uint64_t before[64];
            memcpy(before, known, sizeof known);
            for (uint32_t member = 0; member < call.ranks; member++) {
                fr_exchange own = fr_collective_exchange(call, member, round);
                assert_true(own.to == FR_NONE ||
                            fr_collective_exchange(call, own.to, round).from == member);
                assert_true(own.from == FR_NONE ||
                            fr_collective_exchange(call, own.from, round).to == member);
                known[member] |= own.from == FR_NONE ? 0 : before[own.from];
            }
        }
        for (uint32_t member = 0; member < call.ranks && call.kind != FR_ALLTOALL; member++) {
            uint64_t needed = call.kind == FR_BROADCAST || call.kind == FR_SCATTER ? 1
                              : call.kind == FR_REDUCE || call.kind == FR_GATHER
                                  ? (member ? 0 : all)
                              : call.kind == FR_SCAN ? (UINT64_C(2) << member) - 1
                                                     : all;
            assert_int_equal(known[member] & needed, needed);
        }
    }
}

TEST(a_route_in_a_grid_is_a_shortest_one)
{
    fr_ids steps = {0};
    for (int trial = 0; trial < 500; trial++) {
        fr_topology grid = {FR_GRID, .dimensions = 1 + random_below(4)};
        for (uint32_t d = 0; d < grid.dimensions; d++) {
            grid.sizes[d] = 1 + random_below(7);
            grid.wraps[d] = random_below(2);
        }
        uint32_t from = random_below(fr_topology_nodes(&grid)),
                 to = random_below(fr_topology_nodes(&grid));
        double expected = 0, length = 0;
        for (uint32_t d = 0, a = from, b = to; d < grid.dimensions;
             a /= grid.sizes[d], b /= grid.sizes[d], d++) {
            double apart = fabs((double)(a % grid.sizes[d]) - b % grid.sizes[d]);
            expected += grid.wraps[d] ? fmin(apart, grid.sizes[d] - apart) : apart;
        }
        fr_topology_route(&grid, from, to, &steps);
        for (size_t i = 0; i < steps.count; i++) {
            assert_true(fr_step_link(steps.at[i]) < fr_topology_links(&grid));
            length += fr_step_share(steps.at[i]);
        }
        assert_near(length, expected, 0);
    }
    free(steps.at);
}

TEST(every_mapping_gives_each_node_its_ranks)
{
    static const char *const mappings[] = {"block", "cyclic", "random", "zyx",
                                           "yxz",   "TZYX",   "ZYXT"};
    fr_error err;
    fr_machine *machine = fr_machine_open("bgp", &err);
    for (size_t i = 0; i < FR_COUNT(mappings); i++) {
        fr_rank_placement placement = {
            .ranks_per_node = 4, .has_mapping = true, .has_topology = true};
        assert_true(fr_mapping_parse(mappings[i], &placement.mapping));
        assert_int_equal(fr_topology_parse("torus:2x3x4", &placement.topology, &err), 0);
        fr_cluster *cluster = fr_cluster_new(machine, &placement, 96, NULL, false, &err);
        uint32_t counts[24] = {0};
        for (uint32_t rank = 0; rank < 96; rank++)
            assert_in_range(++counts[cluster->nodes[rank]], 1, 4);
        if (i != 2)
            assert_int_equal(cluster->nodes[4], ((uint32_t[]){1, 4, 0, 6, 2, 6, 2})[i]);
        fr_cluster_free(cluster);
        assert_null(fr_cluster_new(machine, &placement, 97, NULL, false, &err));
        assert_contains(err.text, "torus:2x3x4 has 24 nodes");
    }
    fr_machine_free(machine);
}

TEST(comments_and_last_commas_are_passed_over_outside_texts)
{
    fr_error err;
    fr_machine *machine = parse("'name': 'a # \\'b\\' // c,]', # it's 'mine\n"
                                "'hosts': [{'count': 3, // more, soon\n}, ],",
                                &err);
    assert_non_null(machine);
    assert_string_equal(machine->name, "a # \"b\" // c,]");
    assert_true(machine->hosts.count == 1 && machine->hosts.at[0].count == 3);
    fr_machine_free(machine);
    assert_null(parse("\n'hosts': [,]", &err));
    assert_contains(err.text, ":2:");
}

TEST(kernels_split_into_computing_and_communication)
{
    fr_error err;
    fr_machine *machine =
        parse("'links': {'between_hosts': {'latency': '2us', 'bandwidth': '1GB/s'}},"
              "'kernels': {'stream': {'us': '0.001*n'}, 'cg_step': {'us': '0.01*n'}}",
              &err);
    const fr_wire *wire = &machine->wires[FR_BETWEEN_HOSTS];
    fr_kernel_time stream = fr_kernel_predict(machine, FR_KERNEL_STREAM, 8000, 8, wire),
                   cg = fr_kernel_predict(machine, FR_KERNEL_CG, 8000, 8, wire);
    assert_near(stream.computing_ns, 1000, 0.01);
    assert_near(stream.communication_ns, 0, 0);
    assert_near(cg.computing_ns, 10000, 0.01);
    /* Three times two faces of 800 bytes, and two reductions of three rounds. */
    assert_near(cg.communication_ns, 3 * (2000 + 1600) + 6 * 2008, 50);
    fr_machine_free(machine);
}

TEST(noise_takes_its_share_whatever_the_shape)
{
    for (size_t shape = 0; shape < FR_NOISE_SHAPE_COUNT; shape++) {
        fr_noise noise = {.seed = random_word()};
        fr_error err;
        char *text = fr_format("2kHz:100us:%s", fr_noise_shape_names[shape]);
        assert_int_equal(fr_noise_parse(&noise, text, &err), 0);
        free(text);
        fr_noise_stream stream = fr_noise_start(&noise, 3, 0, 0), same = stream;
        int64_t ns = 0;
        for (int piece = 0; piece < 40000; piece++)
            ns = fr_noise_work(&noise, &stream, ns, FR_MS);
        assert_near(ns, 50 * FR_SECOND, 0.5 * FR_SECOND);
        assert_int_equal(fr_noise_work(&noise, &same, 0, 40 * FR_SECOND), ns);
    }
}

TEST(a_range_of_a_sweep_goes_by_equal_ratios)
{
    fr_knob_sweep sweep;
    fr_error err;
    assert_int_equal(fr_knob_sweep_parse("latency=0,+1us..256us", &sweep, &err), 0);
    assert_int_equal(sweep.values.count, 10);
    assert_string_equal(sweep.values.at[5], "+16us");
    fr_knob_sweep_free(&sweep);
    assert_int_equal(fr_knob_sweep_parse("ranks-per-node=1..4", &sweep, &err), 0);
    assert_int_equal(sweep.values.count, 4);
    fr_knob_sweep_free(&sweep);
    assert_int_equal(fr_knob_sweep_parse("topology=a..b", &sweep, &err), -1);
    fr_knob_sweep_free(&sweep);
}
