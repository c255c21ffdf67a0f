/* The conditions of a prediction in words: what was changed, and what was assumed. */
#include <math.h>

#include "explain/predict/results.h"
#include "explain/report/report.h"
#include "machine/results.h"
#include "replay/tasks/runs.h"

/* Shares of the time from which on leaving them in, or out, would mislead. */
#define NOTABLE_PREEMPTION 0.1
#define NOTABLE_NOISE 0.02

static const char *const reach_phrases[] = {"within a host", "between hosts", "between sites"};

static void describe_speedup(fr_sentences changes, const fr_trace *trace, const fr_speedup *speedup)
{
    FR_AUTO char *names = NULL;
    FR_EACH (name, speedup->matches)
        fr_append(&names, ", ", "%s", fr_trace_name(trace, *name));
    fr_sentence(changes, "%s %g times as fast; it took a %s %s on average%s", names,
                speedup->factor, fr_member_noun(fr_trace_source(trace)),
                fr_show_time(speedup->affected_ns / (double)fr_process_count(trace)).text,
                fr_has_threads(trace) ? ", summed over its threads" : "");
}

static void describe_move(fr_sentences changes, const fr_source *source, const fr_move *move)
{
    fr_sentence(changes, "%s of %s on %s (%s): %s take a %s %s instead of %s",
                fr_show_many(move->files, "file").text, move->from, move->to,
                *move->target->type ? move->target->type : "probed",
                fr_show_many(move->operations, "operation").text, fr_member_noun(source),
                fr_show_time(move->after_ns / (double)source->processes.count).text,
                fr_show_time(move->before_ns / (double)source->processes.count).text);
}

static void describe_network(const fr_prediction *prediction, fr_sentences changes)
{
    const fr_cluster *cluster = prediction->cluster;
    if (prediction->scenario->machine)
        fr_sentence(changes, "the machine %s", prediction->scenario->machine->name);
    if (!cluster->is_as_recorded || cluster->topology.kind)
        fr_sentence(changes, "%s of %s%s%s", fr_show_many(cluster->node_count, "node").text,
                    fr_show_many(cluster->most_per_node, "rank").text,
                    cluster->topology.kind ? " in the topology " : "",
                    cluster->topology.kind ? fr_show_topology(&cluster->topology).text : "");
    fr_sentence(changes, "%s %s", fr_show_wire(fr_main_wire(cluster)).text,
                reach_phrases[fr_cluster_reach(cluster)]);
}

bool fr_changes_anything(const fr_prediction *prediction)
{
    const fr_scenario *scenario = prediction->scenario;
    return scenario->speedups.count || prediction->cluster || scenario->cpu_speed > 0 ||
           scenario->has_dedicated_cores || scenario->moves.count || prediction->noise.count;
}

void fr_add_changes(fr_sentences changes, const fr_prediction *prediction)
{
    const fr_scenario *scenario = prediction->scenario;
    const fr_trace *trace = prediction->predictor->trace;
    FR_EACH (speedup, scenario->speedups)
        describe_speedup(changes, trace, speedup);
    if (prediction->cluster)
        describe_network(prediction, changes);
    if (scenario->cpu_speed > 0)
        fr_sentence(changes, "cores %g times as fast", scenario->cpu_speed);
    if (scenario->has_dedicated_cores && !fr_trace_has(trace).cpu_times)
        fr_sentence(changes, "a core for each thread");
    else if (scenario->has_dedicated_cores)
        fr_sentence(changes, "a core for each thread; a %s was kept off its core for %s on average",
                    fr_member_noun(fr_trace_source(trace)),
                    fr_show_time(prediction->preempted_ns / (double)fr_process_count(trace)).text);
    FR_EACH (move, scenario->moves)
        describe_move(changes, fr_trace_source(trace), move);
    for (size_t i = 0; i < prediction->noise.count; i++)
        fr_sentence(changes, "interruptions of %s",
                    fr_show_noise_source(&prediction->noise.sources[i]).text);
}

static void assume_recorded_machine(const fr_predictor *predictor, fr_sentences notes)
{
    if (!predictor->estimated || !fr_trace_has(predictor->trace).real_machine)
        return;
    for (size_t reach = 0; reach < FR_BETWEEN_SITES; reach++)
        if (predictor->estimated->wires[reach].is_known)
            fr_sentence(notes,
                        "The recorded network is estimated from the run: %s %s. A file from "
                        "`forerun probe` for --recorded-on is more exact.",
                        fr_show_wire(&predictor->estimated->wires[reach]).text,
                        reach_phrases[reach]);
}

static bool uses_network(const fr_plan *plan)
{
    for (size_t i = 0; i < fr_collective_count(plan->trace); i++)
        if (plan->calls[i].ranks)
            return true;
    return fr_message_count(plan->trace);
}

static void assume_placement(const fr_prediction *prediction, fr_sentences notes)
{
    const fr_cluster *cluster = prediction->cluster;
    const fr_scenario *scenario = prediction->scenario;
    const fr_machine *machine =
        scenario->machine ? scenario->machine : prediction->predictor->recorded_on;
    if (cluster->repeats_hosts && scenario->machine)
        fr_sentence(notes, "The job needs more hosts than %s lists, so those are repeated.",
                    machine->origin);
    if (cluster->node_count == 1 && cluster->rank_count > 1 && scenario->machine &&
        machine->wires[FR_BETWEEN_HOSTS].is_known && !scenario->placement.ranks_per_node)
        fr_sentence(notes, "The job stays on one host, and uses no link between hosts; "
                           "--ranks-per-node spreads it.");
    if (cluster->lacks_cores && machine)
        fr_sentence(notes,
                    "A host of %s has fewer cores than ranks, but each rank is taken to have its "
                    "own; --cpu-speed slows them.",
                    machine->origin);
    if (scenario->placement.has_mapping && !cluster->topology.kind && cluster->site_count == 1 &&
        (scenario->placement.mapping.kind == FR_MAP_RANDOM || cluster->most_per_node == 1))
        fr_sentence(notes,
                    "Without --topology all nodes are equally near, whatever the --mapping.");
    if (fr_cluster_reach(cluster) == FR_BETWEEN_SITES && cluster->topology.dimensions &&
        !(machine && machine->wires[FR_BETWEEN_SITES].is_known) &&
        !(scenario->has_latency && scenario->bytes_per_s > 0))
        fr_sentence(notes, "No link between sites is known, so the one between hosts stands in for "
                           "it; --latency and --bandwidth set it.");
}

static void assume_links(const fr_prediction *prediction, fr_sentences notes)
{
    const fr_cluster *cluster = prediction->cluster;
    const fr_trace *trace = prediction->predictor->trace;
    const fr_machine *machine = prediction->scenario->machine;
    assume_recorded_machine(prediction->predictor, notes);
    if (machine && !machine->wires[FR_WITHIN_HOST].is_known &&
        !machine->wires[FR_BETWEEN_HOSTS].is_known)
        fr_sentence(notes, "%s has no link within or between hosts, so the recorded ones stay.",
                    machine->origin);
    if (cluster->stands_in != FR_REACHES)
        fr_sentence(notes, "No link %s is known, so the one %s stands in for it.",
                    reach_phrases[!cluster->stands_in], reach_phrases[cluster->stands_in]);
    if (cluster->topology.kind && fr_wire_ns_per_byte(&cluster->wires[FR_BETWEEN_HOSTS]) <= 0)
        fr_sentence(notes, "The links have no bandwidth to share; give --machine or --bandwidth.");
    fr_sentence(notes,
                cluster->topology.kind
                    ? "Messages share links fairly, along fixed routes, and no other job uses them."
                    : "Messages of different ranks do not slow each other; --topology makes them "
                      "share links.");
    if (prediction->made_eager)
        fr_sentence(notes, "Within the new eager limit, %s no longer wait for the receiver.",
                    fr_show_many(prediction->made_eager, "send").text);
    if (prediction->made_rendezvous)
        fr_sentence(notes, "Above the new eager limit, %s now wait for the receiver.",
                    fr_show_many(prediction->made_rendezvous, "send").text);
    if (fr_trace_sums(trace).access_count)
        fr_sentence(notes, "One-sided transfers keep their recorded times.");
}

static void assume_machine(const fr_prediction *prediction, fr_sentences notes)
{
    const fr_trace *trace = prediction->predictor->trace;
    const fr_machine *machine = prediction->scenario->machine;
    if (uses_network(prediction->predictor->plan))
        assume_links(prediction, notes);
    else
        fr_sentence(
            notes, "The run has no messages or collectives, so the network makes no difference%s.",
            fr_trace_sums(trace).access_count ? "; one-sided transfers keep their times" : "");
    assume_placement(prediction, notes);
    if (machine && fr_noise_share(&machine->noise) >= NOTABLE_NOISE &&
        !prediction->scenario->has_probed_noise)
        fr_sentence(notes, "The noise of %s is left out; --noise probed adds it.", machine->origin);
    if (machine && isnan(prediction->core_speed) && fr_trace_has(trace).real_machine)
        fr_sentence(
            notes,
            "Cores are taken to be as fast as the recorded ones, unless the hosts have a speed. To "
            "compare them, probe both machines and add --recorded-on, or give --cpu-speed.");
    else if (machine && fabs(prediction->core_speed - 1) > 0)
        fr_sentence(notes,
                    "By the probed kernels, a core of %s is %.2f times as fast; all computing is "
                    "scaled by that.",
                    machine->origin, prediction->core_speed);
}

static void assume_cores(const fr_prediction *prediction, fr_sentences notes)
{
    const fr_scenario *scenario = prediction->scenario;
    const fr_trace *trace = prediction->predictor->trace;
    if (scenario->has_dedicated_cores) {
        fr_sentence(notes, fr_trace_has(trace).cpu_times
                               ? "Dedicated cores are a first estimate from CPU time: caches and "
                                 "memory bandwidth will differ on a larger machine."
                               : "CPU time was not measured in this run, so --dedicated-cores "
                                 "changes nothing; `forerun record` measures it.");
        return;
    }
    double lost_ns = 0, threads = 0;
    FR_EACH (at, fr_off_cpus(trace))
        lost_ns += (double)(at->preempted_ns + at->call_preempted_ns) *
                   fr_pool_of(trace, at->event)->weight;
    for (size_t i = 0; i < fr_location_count(trace); i++)
        threads += !fr_location_at(trace, i)->is_device;
    double whole_ns = threads * (double)fr_runtime_ns(trace);
    if (lost_ns > NOTABLE_PREEMPTION * whole_ns)
        fr_sentence(notes,
                    "Threads were kept off their cores for %s of the recording, and the prediction "
                    "keeps that time; --dedicated-cores takes it out.",
                    fr_show_share(fmin(lost_ns, whole_ns), whole_ns).text);
}

static void doubt(const fr_machine *machine, fr_sentences notes)
{
    char *text = machine ? fr_machine_doubt(machine) : NULL;
    if (text)
        fr_sentence(notes, "%s", fr_keep(notes.out, text));
}

static void assume(const fr_prediction *prediction, fr_sentences notes)
{
    const fr_scenario *scenario = prediction->scenario;
    const fr_trace *trace = prediction->predictor->trace;
    doubt(prediction->predictor->recorded_on, notes);
    doubt(scenario->machine, notes);
    if (prediction->cluster)
        assume_machine(prediction, notes);
    if (prediction->outcome.released && prediction->cluster)
        fr_sentence(notes,
                    "%s would never end on this network, and %s taken not to wait. The job may "
                    "deadlock where sends wait for their receivers.",
                    fr_show_many(prediction->outcome.released, "call").text,
                    prediction->outcome.released > 1 ? "are" : "is");
    if (scenario->has_dedicated_cores || prediction->cluster || scenario->cpu_speed > 0)
        assume_cores(prediction, notes);
    FR_EACH (move, scenario->moves) {
        fr_sentence(notes, "A moved file's operations cost what the probe's did. Caches, other "
                           "users and mapped files are not modelled.");
        if (move->lacks_source)
            fr_sentence(notes, "The file system that files are moved from was not probed, so their "
                               "recorded times are left out; probe it too for --recorded-on.");
    }
    if (prediction->noise.count)
        fr_sentence(notes, "Noise comes on top of what the recording had, and spares start-up and "
                           "shutdown. This is one draw of it; --sweep seed=1,2,3 shows others.");
    if (scenario->placement.seed && !prediction->noise.count &&
        scenario->placement.mapping.kind != FR_MAP_RANDOM)
        fr_sentence(notes, "The seed has no effect without --noise or --mapping random.");
    if (scenario->speedups.count && !fr_chain_count(trace) && fr_trace_sums(trace).samples)
        fr_sentence(notes, "The run has no sampled stacks, so a function stands for its own code, "
                           "without the functions that it calls.");
}

static void assume_of_trace(const fr_trace *trace, fr_sentences notes)
{
    size_t wildcards = 0;
    for (size_t i = 0; i < fr_message_count(trace); i++)
        wildcards += (fr_message_at(trace, i).flags & FR_WILDCARD) != 0;
    if (!fr_trace_is_complete(trace))
        fr_sentence(notes, "The run is incomplete, and only what was recorded is replayed.");
    if (wildcards)
        fr_sentence(notes,
                    "%s from any source keep the senders that they had in the recording. A job "
                    "that hands out work as ranks come free would adapt.",
                    fr_show_many(wildcards, "receive").text);
    if (!fr_trace_source(trace)->mpi && fr_process_count(trace) > 1)
        fr_sentence(notes, "A process that sleeps while others work is taken to wait for them.");
    if (fr_can_schedule_tasks(trace))
        fr_sentence(notes,
                    "Tasks are scheduled afresh on the workers of the rank, or the device, that "
                    "ran them.%s",
                    fr_trace_dataflow(trace)->stolen
                        ? " Steals between ranks stay as recorded, though they would adapt."
                        : "");
    else if (fr_has_threads(trace) || fr_trace_dataflow(trace))
        fr_sentence(notes, "Threads keep the loop iterations, tasks and order of locks that they "
                           "had in the recording. A dynamic schedule would adapt.");
}

void fr_add_assumptions(fr_sentences notes, const fr_predictions *results)
{
    const fr_predictor *predictor = results->main.predictor;
    fr_note_step(notes, fr_trace_source(predictor->trace));
    fr_note_trace(notes, predictor->trace);
    assume_of_trace(predictor->trace, notes);
    assume(&results->main, notes);
    for (size_t i = 0; i < results->sweep->values.count; i++)
        assume(&results->points[i], notes);
    if (results->has_tolerances)
        assume_recorded_machine(predictor, notes);
    if (fr_trace_has(predictor->trace).real_machine)
        fr_sentence(notes, "Everything else takes as long as it did.");
}
