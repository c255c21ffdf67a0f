
#include "cli/input.h"
#include "cli/output.h"
#include "explain/predict/results.h"

enum { RECORDED_ON = FR_KNOBS, DEDICATED_CORES, SWEEP, WINDOW, STEP, ENCODING, JSON, HTML, FORCE };

static const fr_option options[] = {
    [FR_KNOB_SPEEDUP] =
        {"speedup", 0, "NAME=FACTOR",
         "Make a function, named region, MPI call or file call that many times as fast. "
         "May be repeated."},
    [FR_KNOB_MACHINE] =
        {"machine", 0, "FILE",
         "Run on the machine of a file from `forerun probe`, or on bgp: Blue Gene/P."},
    [FR_KNOB_LATENCY] = {"latency", 0, "[+]TIME",
                         "Give the network this latency, or with + that much more."},
    [FR_KNOB_BANDWIDTH] = {"bandwidth", 0, "RATE",
                           "Give each link of the network this bandwidth, such as 10GB/s."},
    [FR_KNOB_CPU_SPEED] = {"cpu-speed", 0, "FACTOR", "Compute that many times as fast."},
    [FR_KNOB_TOPOLOGY] =
        {"topology", 0, "SHAPE",
         "Share links as in torus:8x8x8, mesh:8x8x16t (t wraps one dimension), fat-tree:16x32:2, "
         "switch, sites:2x16 or none."},
    [FR_KNOB_RANKS_PER_NODE] = {"ranks-per-node", 0, "N", "Put that many ranks on each node."},
    [FR_KNOB_MAPPING] =
        {"mapping", 0, "ORDER",
         "Place the ranks by block, cyclic, random, or an order of axes such as zyx."},
    [FR_KNOB_MOVE] = {"move", 0, "DIR=DIR",
                      "Put the files under one directory on the probed file system of another. May "
                      "be repeated."},
    [FR_KNOB_NOISE] = {"noise", 0, "RATE:TIME",
                       "Interrupt each thread at random, as in 200Hz:1ms. Add :uniform, "
                       ":exponential or :pareto for "
                       "lengths that vary; `probed` is the machine's own noise. May be repeated."},
    [FR_KNOB_SEED] = {"seed", 0, "N",
                      "Draw the noise and a random mapping from this seed; by default 0."},
    [RECORDED_ON] = {"recorded-on", 0, "FILE",
                     "The machine of the recording; by default it is estimated from the run."},
    [DEDICATED_CORES] = {"dedicated-cores", 0, NULL, "Give each thread a core of its own."},
    [SWEEP] = {"sweep", 0, "NAME=VALUES",
               "Try several values of one option, as in latency=1us,10us, speedup=solve=2,4 or "
               "bandwidth=1GB/s..100GB/s, and find the "
               "latency that the job tolerates."},
    [WINDOW] = {"window", 0, "FROM:TO",
                "Look only at that stretch since the start, such as 10s:20s."},
    [STEP] = {"step", 0, "N", FR_STEP_HELP},
    [ENCODING] = FR_ENCODING_OPTION,
    [JSON] = {"json", 0, NULL, "Print JSON."},
    [HTML] = {"html", 0, "FILE", "Also write the prediction as a page, with a plot of the sweep."},
    [FORCE] = {"force", 0, NULL, FR_FORCE_HELP},
    {0},
};

typedef struct {
    const fr_arguments *arguments;
    fr_scenario scenario, *points; /* the second: for each value of the sweep */
    fr_knob_sweep sweep;
    fr_machine *recorded_on;
    fr_selection selection;
    fr_output output;
} request;

static int turn(const request *wanted, fr_scenario *scenario, fr_knob knob, const char *text)
{
    fr_error err;
    if (fr_turn_knob(scenario, knob, text, &err) == 0)
        return 0;
    if (knob != FR_KNOB_MACHINE)
        return fr_usage_error(wanted->arguments->command, "%s", err.text);
    return fr_say_error("%s", err.text);
}

static int read_scenario(const request *wanted, fr_scenario *scenario)
{
    int status = 0;
    for (size_t i = 0; i < wanted->arguments->options.count && !status; i++) {
        const fr_given_option *given = &wanted->arguments->options.at[i];
        scenario->has_dedicated_cores |= given->option == DEDICATED_CORES;
        if (given->option < FR_KNOBS)
            status = turn(wanted, scenario, (fr_knob)given->option, given->value);
    }
    return status;
}

static int read_sweep(request *wanted, const char *text)
{
    fr_error err;
    if (wanted->points)
        return fr_usage_error(wanted->arguments->command, "--sweep can be given once");
    if (fr_knob_sweep_parse(text, &wanted->sweep, &err) != 0)
        return fr_usage_error(wanted->arguments->command, "%s", err.text);
    wanted->points = FR_NEW(fr_scenario, wanted->sweep.values.count);
    int status = 0;
    for (size_t i = 0; i < wanted->sweep.values.count && !status; i++) {
        status = read_scenario(wanted, &wanted->points[i]);
        status = status ? status
                        : turn(wanted, &wanted->points[i], wanted->sweep.knob,
                               wanted->sweep.values.at[i]);
    }
    return status;
}

static int read_recorded_on(request *wanted)
{
    const char *path = fr_option_value(wanted->arguments, RECORDED_ON);
    fr_error err;
    wanted->recorded_on = path ? fr_machine_open(path, &err) : NULL;
    return path && !wanted->recorded_on ? fr_say_error("%s", err.text) : 0;
}

static int work_out(fr_predictor *predictor, request *wanted, fr_predictions *results,
                    fr_error *err)
{
    if (fr_predict(predictor, &wanted->scenario, &results->main, err) != 0)
        return -1;
    if (!wanted->points)
        return 0;
    for (size_t i = 0; i < wanted->sweep.values.count; i++)
        if (fr_predict(predictor, &wanted->points[i], &results->points[i], err) != 0)
            return -1;
    results->has_tolerances = fr_trace_source(predictor->trace)->rank_count > 1 &&
                              fr_trace_source(predictor->trace)->mpi &&
                              results->main.outcome.runtime_ns > 0;
    return results->has_tolerances
               ? fr_find_tolerances(predictor, &wanted->scenario, results->tolerances, err)
               : 0;
}

static int predict(const char *path, const fr_trace *trace, request *wanted)
{
    if (!fr_trace_has(trace).event_times) {
        fr_say("%s is a profile, and only events can be replayed; use `forerun record`, or a trace",
               path);
        return FR_EXIT_ERROR;
    }
    fr_error err;
    fr_predictor *predictor = fr_predictor_new(trace, wanted->recorded_on, &err);
    fr_predictions results = {.sweep = &wanted->sweep,
                              .points = FR_NEW(fr_prediction, wanted->sweep.values.count)};
    int status = predictor && work_out(predictor, wanted, &results, &err) == 0 ? 0 : FR_EXIT_ERROR;
    if (status)
        fr_say("%s: %s", path, err.text);
    else
        status = fr_present(wanted->output, "predict", fr_describe_predictions, &results);
    fr_prediction_free(&results.main);
    for (size_t i = 0; i < wanted->sweep.values.count; i++)
        fr_prediction_free(&results.points[i]);
    free(results.points);
    fr_predictor_free(predictor);
    return status;
}

static int run(const fr_arguments *arguments)
{
    request wanted = {.arguments = arguments};
    int status = read_scenario(&wanted, &wanted.scenario);
    FR_EACH (given, arguments->options)
        status = status || given->option != SWEEP ? status : read_sweep(&wanted, given->value);
    status = status ? status : read_recorded_on(&wanted);
    status = status ? status : fr_read_selection(arguments, &wanted.selection);
    status = status ? status : fr_read_output(arguments, UINT32_MAX, &wanted.output);
    status = status ? status : fr_html_check(wanted.output.html);
    if (!status) {
        fr_trace *trace = fr_load_run(arguments->operands[0], wanted.selection);
        status = trace ? predict(arguments->operands[0], trace, &wanted) : FR_EXIT_ERROR;
        fr_trace_free(trace);
    }
    for (size_t i = 0; i < wanted.sweep.values.count && wanted.points; i++)
        fr_scenario_free(&wanted.points[i]);
    free(wanted.points);
    fr_knob_sweep_free(&wanted.sweep);
    fr_scenario_free(&wanted.scenario);
    fr_machine_free(wanted.recorded_on);
    return status;
}

const fr_command fr_command_predict = {
    "predict", "RUN", "Predict a recorded job's runtime with faster code, or on another machine.",
    options,   1,     1,
    false,     run};
