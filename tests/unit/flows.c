#include <math.h>

#include "replay/network/flows.h"
#include "support/test.h"

enum { MOST_FLOWS = 600 };

typedef struct {
    fr_flow flow;
    double start_ns, rest, rate, expected_ns, end_ns;
    fr_ids route;
} transfer;

static void note_end(void *context, uint64_t token, int64_t left_ns, int64_t arrival_ns)
{
    assert_true(arrival_ns >= left_ns);
    ((transfer *)context)[token].end_ns = (double)left_ns;
}

/* Raises all open rates together until a link is full. Returns false once none is open. */
static bool raise_rates(const fr_cluster *cluster, transfer *all, size_t count, bool *is_open)
{
    uint32_t links = fr_cluster_links(cluster);
    double *used = FR_NEW(double, links), *growth = FR_NEW(double, links), step = INFINITY;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < all[i].route.count; k++) {
            used[fr_step_link(all[i].route.at[k])] +=
                all[i].rate * fr_step_share(all[i].route.at[k]);
            growth[fr_step_link(all[i].route.at[k])] +=
                is_open[i] * fr_step_share(all[i].route.at[k]);
        }
    for (uint32_t link = 0; link < links; link++) {
        used[link] = growth[link] > 0
                         ? (fr_cluster_capacity(cluster, link) - used[link]) / growth[link]
                         : INFINITY;
        step = fmin(step, used[link]);
    }
    for (size_t i = 0; i < count; i++) {
        all[i].rate += is_open[i] ? step : 0;
        for (size_t k = 0; k < all[i].route.count; k++)
            is_open[i] &= used[fr_step_link(all[i].route.at[k])] > step + 1e-12;
    }
    free(used);
    free(growth);
    return isfinite(step);
}

static void simulate_plainly(const fr_cluster *cluster, transfer *all, size_t count)
{
    for (double now_ns = 0, next_ns = 0; isfinite(next_ns); now_ns = next_ns) {
        bool is_open[MOST_FLOWS];
        for (size_t i = 0; i < count; i++) {
            all[i].rate = 0;
            is_open[i] = all[i].start_ns <= now_ns && all[i].rest > 0;
        }
        while (raise_rates(cluster, all, count, is_open))
            continue;
        next_ns = INFINITY;
        for (size_t i = 0; i < count; i++)
            if (all[i].rest > 0)
                next_ns = fmin(next_ns, all[i].rate > 0 ? now_ns + all[i].rest / all[i].rate
                                                        : all[i].start_ns);
        for (transfer *at = all; at < all + count; at++)
            if (at->rate > 0) {
                at->rest -= at->rate * (next_ns - now_ns);
                at->rest = at->rest < 1e-4 ? 0 : at->rest;
                at->expected_ns = next_ns;
            }
    }
}

/* Returns the largest error of a flow's end, over the time that all take. */
static double worst_error(const char *shape, size_t count, uint32_t spread_ns)
{
    fr_error err;
    fr_machine *machine = fr_machine_open("bgp", &err);
    fr_rank_placement placement = {.has_topology = true};
    assert_int_equal(fr_topology_parse(shape, &placement.topology, &err), 0);
    uint32_t ranks = fr_topology_nodes(&placement.topology);
    fr_cluster *cluster = fr_cluster_new(machine, &placement, ranks, NULL, false, &err);
    transfer *all = FR_NEW(transfer, count);
    fr_flows *flows = fr_flows_new(cluster, note_end, all);
    for (size_t i = 0; i < count; i++) {
        uint32_t from = random_below(ranks), to = (from + 1 + random_below(ranks - 1)) % ranks;
        double bytes = 1000.0 * (1 + random_below(40));
        all[i] = (transfer){{i, from, to, bytes, 0}, random_below(spread_ns), .rest = bytes};
        fr_cluster_route(cluster, from, to, &all[i].route);
        fr_flows_add(flows, all[i].flow, (int64_t)all[i].start_ns);
    }
    while (fr_flows_advance(flows))
        continue;
    simulate_plainly(cluster, all, count);
    double error_ns = 0, last_ns = 0;
    for (size_t i = 0; i < count; i++) {
        error_ns = fmax(error_ns, fabs(all[i].end_ns - all[i].expected_ns));
        last_ns = fmax(last_ns, all[i].expected_ns);
        free(all[i].route.at);
    }
    free(all);
    fr_flows_free(flows);
    fr_cluster_free(cluster);
    fr_machine_free(machine);
    return error_ns / last_ns;
}

TEST(flows_end_when_a_plain_max_min_simulation_says)
{
    static const char *const shapes[] = {"torus:4x4",   "mesh:3x5",       "mesh:2x4tx3",
                                         "torus:2x2x2", "fat-tree:4x4:2", "fat-tree:2x3x2",
                                         "switch:6",    "sites:3x4"};
    for (size_t trial = 0; trial < 5 * FR_COUNT(shapes); trial++)
        assert_near(worst_error(shapes[trial % FR_COUNT(shapes)], 1 + random_below(60),
                                trial % 2 ? 1 : 300000),
                    0, 1e-3);
}

TEST(a_change_spreads_as_far_as_it_must)
{
    assert_near(worst_error("torus:7x6", 300, 400000), 0, 1e-4);
}

TEST(many_flows_are_within_two_percent_of_exact_sharing)
{
    assert_near(worst_error("mesh:3x4", MOST_FLOWS, 1), 0, 0.02);
    assert_near(worst_error("torus:12x12", MOST_FLOWS, 1), 0, 0.02);
    assert_near(worst_error("fat-tree:4x3:2", MOST_FLOWS, 1000000), 0, 0.02);
}
