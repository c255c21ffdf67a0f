#include <string.h>

#include "cli/command.h"
#include "views/prediction.h"

enum { SPEEDUP, WINDOW, STEP, JSON };

static const fr_option options[] = {
    [SPEEDUP] = {"speedup", 0, "NAME=FACTOR",
                 "Make a function, named region, MPI call or file call that many times as fast. "
                 "May be repeated."},
    [WINDOW] = {"window", 0, "FROM:TO",
                "Look only at that stretch since the start, such as 10s:20s."},
    [STEP] = {"step", 0, "N", FR_STEP_HELP},
    [JSON] = {"json", 0, NULL, "Print JSON."},
    {0},
};

typedef struct {
    FR_VEC(fr_speedup) speedups;
    uint32_t step;
    fr_window window;
    bool json;
} request;

static int read_speedup(const fr_command *command, const char *text, request *wanted)
{
    /* The last sign, since a name may be operator=. */
    const char *sign = strrchr(text, '=');
    char *end = NULL;
    double factor = sign ? strtod(sign + 1, &end) : 0;
    if (!sign || sign == text || (*end && strcmp(end, "x") != 0) ||
        !(factor >= 1e-6 && factor <= 1e12))
        return fr_usage_error(
            command,
            "--speedup needs a name and a factor from 1e-6 to 1e12, such as solve=2, not `%s`",
            text);
    FR_PUSH(wanted->speedups,
            (fr_speedup){.name = fr_format("%.*s", (int)(sign - text), text), .factor = factor});
    return 0;
}

static int predict(const char *path, const request *wanted)
{
    fr_trace *trace = fr_load_run(path, wanted->step, wanted->window);
    if (!trace)
        return FR_EXIT_ERROR;
    if (trace->source->is_profile) {
        fr_say("%s is a profile, and only events can be replayed; use `forerun record`, or a trace",
               path);
        fr_trace_free(trace);
        return FR_EXIT_ERROR;
    }
    fr_graph *graph = fr_graph_new(trace);
    fr_prediction prediction = {trace, fr_graph_replay(graph), 0, wanted->speedups.at,
                                wanted->speedups.count};
    fr_error err;
    int status = fr_speed_up(graph, wanted->speedups.at, wanted->speedups.count, &err) == 0
                     ? 0
                     : FR_EXIT_ERROR;
    if (status) {
        fr_say("%s: %s", path, err.text);
    } else {
        prediction.predicted_ns = fr_graph_replay(graph);
        (wanted->json ? fr_view_prediction_json : fr_view_prediction)(&prediction, stdout);
    }
    fr_graph_free(graph);
    fr_trace_free(trace);
    return status;
}

static int run(const fr_arguments *arguments)
{
    request wanted = {0};
    int status = 0;
    for (size_t i = 0; i < arguments->options.count && !status; i++) {
        const fr_given_option *given = &arguments->options.at[i];
        wanted.json |= given->option == JSON;
        if (given->option == WINDOW)
            status = fr_read_window(arguments->command, given->value, &wanted.window);
        else if (given->option != JSON)
            status = given->option == STEP
                         ? fr_read_step(arguments, given, &wanted.step)
                         : read_speedup(arguments->command, given->value, &wanted);
    }
    if (!status)
        status = predict(arguments->operands[0], &wanted);
    for (size_t i = 0; i < wanted.speedups.count; i++) {
        free((char *)wanted.speedups.at[i].name);
        free(wanted.speedups.at[i].matches.at);
    }
    free(wanted.speedups.at);
    return status;
}

const fr_command fr_command_predict = {
    "predict", "RUN", "Predict a recorded job's runtime if parts of it were faster.", options, 1, 1,
    false,     run};
