#include "explain/predict/predictor.h"

#include <math.h>
#include <string.h>

#include "machine/kernels.h"
#include "replay/changes/cores.h"
#include "replay/changes/farms.h"
#include "replay/network/cycles.h"
#include "replay/network/estimate.h"
#include "replay/network/flows.h"
#include "replay/network/protocols.h"

fr_predictor *fr_predictor_new(const fr_trace *trace, const fr_machine *recorded_on, fr_error *err)
{
    if (fr_check_for_cycles(trace, err) != 0)
        return NULL;
    fr_predictor *predictor = FR_NEW(fr_predictor, 1);
    fr_replay_setting unchanged = {.graph = fr_graph_new(trace)};
    FR_SCOPED(fr_course) course = fr_simulate(&unchanged);
    *predictor =
        (fr_predictor){trace, recorded_on, .offset = fr_outcome_offset(unchanged.graph, &course)};
    predictor->baseline = fr_outcome_of(unchanged.graph, &course, &predictor->offset);
    fr_graph_free(unchanged.graph);
    return predictor;
}

void fr_predictor_free(fr_predictor *predictor)
{
    if (!predictor)
        return;
    fr_outcome_free(&predictor->baseline);
    fr_plan_free(predictor->plan);
    fr_cluster_free(predictor->cluster);
    fr_machine_free(predictor->estimated);
    FR_FREE(predictor->was_rendezvous, predictor->modelled_ns, predictor);
}

static const fr_machine *old_machine(const fr_predictor *predictor)
{
    return predictor->recorded_on ? predictor->recorded_on : predictor->estimated;
}

static fr_cluster *place_ranks(const fr_trace *trace, const fr_machine *machine,
                               const fr_rank_placement *placement, bool keeps_hosts, fr_error *err)
{
    const fr_source *source = fr_trace_source(trace);
    uint32_t ranks = source->rank_count;
    FR_EACH (process, source->processes)
        ranks = (uint32_t)fr_max(ranks, (int64_t)process->rank + 1);
    FR_AUTO uint32_t *hosts = FR_NEW(uint32_t, ranks);
    FR_EACH (each, source->processes)
        hosts[each->rank] = each->host;
    return fr_cluster_new(machine, placement, ranks, source->has.real_machine ? hosts : NULL,
                          keeps_hosts, err);
}

static int check_size(const fr_plan *plan, const fr_cluster *cluster, fr_error *err)
{
    for (size_t i = 0; i < fr_collective_count(plan->trace) && cluster->topology.kind; i++) {
        fr_collective_call call = plan->calls[i];
        if (call.kind == FR_ALLTOALL && (uint64_t)call.ranks * (call.ranks - 1) > FR_MAX_FLOWS)
            return fr_fail(err,
                           "an all-to-all of %s has more than the %s messages that can share links "
                           "at once; use --topology none, or fewer ranks",
                           fr_show_many(call.ranks, "rank").text, fr_show_count(FR_MAX_FLOWS).text);
    }
    return 0;
}

static bool has_links(const fr_machine *machine)
{
    return machine->wires[FR_WITHIN_HOST].is_known || machine->wires[FR_BETWEEN_HOSTS].is_known;
}

static int model_recording(fr_predictor *predictor, fr_error *err)
{
    const fr_trace *trace = predictor->trace;
    if (predictor->modelled_ns)
        return 0;
    if (!predictor->plan) {
        predictor->plan = fr_plan_new(trace);
        if (!predictor->recorded_on || !has_links(predictor->recorded_on) ||
            !fr_trace_has(trace).real_machine)
            predictor->estimated = fr_estimate_machine(predictor->plan);
    }
    fr_cluster_free(predictor->cluster);
    predictor->cluster =
        place_ranks(trace, predictor->estimated ? predictor->estimated : predictor->recorded_on,
                    &(fr_rank_placement){0}, true, err);
    if (!predictor->cluster || check_size(predictor->plan, predictor->cluster, err) != 0)
        return -1;
    predictor->was_rendezvous = fr_recorded_protocols(trace, predictor->cluster);
    predictor->modelled_ns =
        !fr_trace_has(trace).real_machine
            ? FR_NEW(int64_t, fr_event_count(trace))
            : fr_model_recording(
                  (fr_wiring){predictor->plan, predictor->cluster, predictor->was_rendezvous});
    return 0;
}

const fr_wire *fr_main_wire(const fr_cluster *cluster)
{
    for (uint32_t rank = 1; rank < cluster->rank_count && cluster->site_count > 1; rank++)
        if (fr_cluster_wire(cluster, 0, rank) >= FR_BETWEEN_SITES)
            return &cluster->wires[fr_cluster_wire(cluster, 0, rank)];
    return &cluster->wires[fr_cluster_reach(cluster)];
}

void fr_adjust_wire(fr_wire *wire, const fr_scenario *scenario)
{
    if (scenario->has_latency)
        fr_wire_set_latency(wire, scenario->latency_ns);
    wire->added_ns += scenario->added_latency_ns;
    if (scenario->bytes_per_s > 0)
        fr_wire_set_bandwidth(wire, scenario->bytes_per_s);
}

static void adjust_wires(fr_cluster *cluster, const fr_scenario *scenario)
{
    uint32_t first = fr_cluster_reach(cluster),
             end = first == FR_BETWEEN_SITES ? fr_cluster_wire_count(cluster) : first + 1;
    for (uint32_t wire = first; wire < end; wire++)
        fr_adjust_wire(&cluster->wires[wire], scenario);
}

static bool changes_network(const fr_scenario *scenario)
{
    return scenario->machine || scenario->has_latency || scenario->added_latency_ns > 0 ||
           scenario->bytes_per_s > 0 || scenario->placement.has_topology ||
           scenario->placement.has_mapping || scenario->placement.ranks_per_node;
}

static int build_cluster(fr_predictor *predictor, fr_prediction *result, fr_error *err)
{
    const fr_scenario *scenario = result->scenario;
    if (model_recording(predictor, err) != 0)
        return -1;
    fr_machine machine = *(scenario->machine ? scenario->machine : old_machine(predictor));
    /* A machine without links keeps those of the recording. */
    if (!has_links(&machine))
        memcpy(machine.wires,
               (predictor->estimated ? predictor->estimated : predictor->recorded_on)->wires,
               FR_BETWEEN_SITES * sizeof(fr_wire));
    bool keeps_hosts = !scenario->machine && !scenario->placement.ranks_per_node &&
                       !(scenario->placement.has_topology && predictor->cluster->node_count < 2);
    result->cluster =
        place_ranks(predictor->trace, &machine, &scenario->placement, keeps_hosts, err);
    if (!result->cluster)
        return -1;
    adjust_wires(result->cluster, scenario);
    return check_size(predictor->plan, result->cluster, err);
}

/* Two probes of one processor differ by chance alone. */
static double core_speed(const fr_machine *new, const fr_machine *old)
{
    return !new || !old ? NAN
           : *new->processor &&strcmp(new->processor, old->processor) == 0
               ? 1
               : fr_kernel_speed(new, old);
}

static void change_speeds(fr_graph *graph, fr_prediction *result)
{
    const fr_scenario *scenario = result->scenario;
    const fr_cluster *new = result->cluster, *old = result->predictor->cluster;
    result->core_speed = core_speed(scenario->machine, result->predictor->recorded_on);
    double speed = (scenario->cpu_speed > 0 ? scenario->cpu_speed : 1) *
                   (isnan(result->core_speed) ? 1 : result->core_speed);
    uint32_t ranks = FR_LAST(fr_trace_source(graph->trace)->processes).rank + 1;
    FR_AUTO double *speeds = FR_NEW(double, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++)
        speeds[rank] =
            new ? speed *new->speeds[new->nodes[rank]] / old->speeds[old->nodes[rank]] : speed;
    fr_change_speeds(graph, speeds);
}

static int gather_noise(fr_prediction *result, fr_error *err)
{
    const fr_scenario *scenario = result->scenario;
    const fr_machine *machine =
        scenario->machine ? scenario->machine : result->predictor->recorded_on;
    if (!scenario->has_probed_noise)
        return 0;
    if (!machine || !machine->has_noise)
        return fr_fail(err,
                       "--noise probed needs a machine file with noise; write one with `forerun "
                       "probe`, and name it with --machine");
    for (size_t i = 0; i < machine->noise.count; i++)
        if (fr_noise_add(&result->noise, machine->noise.sources[i], err) != 0)
            return -1;
    return 0;
}

static int change_graph(fr_graph *graph, fr_scenario *scenario, fr_prediction *result,
                        fr_error *err)
{
    if (scenario->has_dedicated_cores)
        result->preempted_ns = fr_dedicate_cores(graph);
    change_speeds(graph, result);
    FR_EACH (speedup, scenario->speedups) {
        speedup->matches.count = 0;
        speedup->affected_ns = 0;
    }
    if (scenario->moves.count &&
        fr_move_files(graph, scenario->moves.at, scenario->moves.count,
                      result->predictor->recorded_on, scenario->machine, err) != 0)
        return -1;
    return scenario->speedups.count
               ? fr_speed_up(graph, scenario->speedups.at, scenario->speedups.count, err)
               : 0;
}

int fr_predict(fr_predictor *predictor, fr_scenario *scenario, fr_prediction *result, fr_error *err)
{
    *result = (fr_prediction){predictor, scenario, .noise = scenario->noise};
    if (gather_noise(result, err) != 0 ||
        (changes_network(scenario) && build_cluster(predictor, result, err) != 0))
        return -1;
    fr_replay_setting setting = {fr_graph_new(predictor->trace), .noise = result->noise};
    int status = change_graph(setting.graph, scenario, result, err);
    /* Another network times the recorded messages, so there the tasks keep their workers. */
    if (status == 0 && !result->cluster)
        fr_deal_anew(setting.graph);
    fr_protocols protocols = {0};
    if (status == 0 && result->cluster) {
        protocols = fr_change_protocols(setting.graph, predictor->was_rendezvous,
                                        predictor->cluster, result->cluster);
        result->made_eager = protocols.made_eager;
        result->made_rendezvous = protocols.made_rendezvous;
        setting.wiring = (fr_wiring){predictor->plan, result->cluster, protocols.is_rendezvous};
        setting.modelled_ns = predictor->modelled_ns;
        setting.recorded_cluster = predictor->cluster;
    }
    if (status == 0) {
        FR_SCOPED(fr_course) course = fr_simulate(&setting);
        result->outcome = fr_outcome_of(setting.graph, &course, &predictor->offset);
    }
    if (status == 0 && result->outcome.runtime_ns >= FR_MAX_TIME_NS)
        status =
            fr_fail(err, "the job would take more than 70 years; check the units of the options");
    free(protocols.is_rendezvous);
    fr_graph_free(setting.graph);
    return status;
}

void fr_prediction_free(fr_prediction *prediction)
{
    fr_outcome_free(&prediction->outcome);
    fr_cluster_free(prediction->cluster);
}
