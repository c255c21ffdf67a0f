#include "fuzz/targets.h"

#include <stdio.h>
#include <string.h>

#include "base/system/mounts.h"
#include "base/text/expression.h"
#include "base/text/file.h"
#include "base/text/pattern.h"
#include "base/text/quantity.h"
#include "base/text/text.h"
#include "explain/predict/knobs.h"
#include "explain/scaling/runs.h"
#include "machine/results.h"
#include "queue/cluster.h"
#include "queue/log.h"
#include "queue/slowdown.h"
#include "record/launch/accounting.h"
#include "record/launch/grid.h"
#include "record/launch/hosts.h"
#include "trace/read/demangle.h"
#include "trace/read/open.h"

#ifdef FR_HAVE_MATRICES
#include "record/launch/program.h"
#include "record/launch/secrets.h"
#include "tasks/programs/cholesky/matrix.h"
#endif

static fr_error err;

char *fuzz_write(const char *folder, const char *name, const void *data, size_t size)
{
    char *path = fr_format("%s/%s", folder, name);
    FILE *out = fopen(path, "w");
    if (!out || fwrite(data, 1, size, out) != size || fclose(out) != 0)
        abort();
    return path;
}

static bool tau_profile(const char *folder, char *text, size_t size)
{
    free(fuzz_write(folder, "profile.0.0.0", text, size));
    return fuzz_use_source(folder);
}

static bool measurements(const char *folder, char *text, size_t size)
{
    char *path = fuzz_write(folder, "input", text, size);
    fr_measurements table = {0};
    int status = fr_measurements_read(&table, &path, 1, (fr_columns){0}, &err);
    fr_measurements_free(&table);
    free(path);
    return status == 0;
}

static bool machine_file(const char *folder, char *text, size_t size)
{
    (void)folder, (void)size;
    fr_machine *machine = fr_machine_parse(text, "input", &err);
    if (!machine)
        return false;
    fr_machine_question question = {machine, 1e6, 48, machine->wires[FR_WITHIN_HOST],
                                    .link = "link"};
    FILE *out = fopen("/dev/null", "w");
    for (int as_json = 0; as_json < 2; as_json++)
        fr_print_result(fr_describe_machine, &question, as_json, SIZE_MAX, out);
    fclose(out);
    fr_cluster_free(fr_cluster_new(machine, &(fr_rank_placement){0}, 48, NULL, false, &err));
    fr_machine_free(machine);
    return true;
}

static bool accounting_log(const char *folder, char *text, size_t size)
{
    (void)folder, (void)size;
    fr_batch_log log = {0};
    int status = fr_batch_log_parse(&log, text, "input", (fr_log_options){NULL, 1, 4096}, &err);
    fr_batch_log_free(&log);
    return status == 0;
}

static bool batch_cluster(const char *folder, char *text, size_t size)
{
    char *path = fuzz_write(folder, "input", text, size);
    fr_batch_cluster *cluster = fr_batch_cluster_open(path, &err);
    free(path);
    bool accepted = cluster;
    if (cluster)
        fr_batch_cluster_free(cluster);
    return accepted;
}

static bool slowdowns(const char *folder, char *text, size_t size)
{
    (void)folder, (void)size;
    fr_slowdowns all = {0};
    bool accepted =
        fr_slowdowns_parse(&all, text, "input", &err) == 0 && fr_slowdowns_finish(&all, &err) == 0;
    fr_slowdowns_free(&all);
    return accepted;
}

#ifdef FR_HAVE_MATRICES
static bool matrix_market(const char *folder, char *text, size_t size)
{
    char *path = fuzz_write(folder, "input.mtx", text, size);
    sparse_matrix matrix = {0};
    bool accepted = matrix_read(path, &matrix, &err) == 0;
    if (accepted)
        matrix_free(&matrix);
    free(path);
    return accepted;
}
#endif

/* What is typed on a command line. */
static bool option_value(const char *folder, char *text, size_t size)
{
    (void)folder, (void)size;
    double value;
    bool accepted = fr_parse_bytes(text, &value);
    accepted |= fr_parse_rate(text, &value);
    fr_scenario scenario = {0};
    for (fr_knob knob = 0; knob < FR_KNOBS; knob++)
        accepted |= knob != FR_KNOB_MACHINE && fr_turn_knob(&scenario, knob, text, &err) == 0;
    fr_scenario_free(&scenario);
    fr_knob_sweep sweep;
    accepted |= fr_knob_sweep_parse(text, &sweep, &err) == 0;
    fr_knob_sweep_free(&sweep);
    fr_sweep_grid grid = {0};
    accepted |= fr_sweep_grid_add(&grid, text, &err) == 0;
    fr_sweep_grid_free(&grid);
    fr_expression *shape = fr_expression_parse(text, (char *[]){"p", "n"}, 2, &err);
    if (shape)
        free(fr_expression_text(shape, (double[FR_MAX_COEFFICIENTS]){1, -2, 3}));
    accepted |= shape != NULL;
    fr_expression_free(shape);
    return accepted;
}

/* What the system and other programs give. These take anything. */
static bool system_text(const char *folder, char *text, size_t size)
{
    char *path = fuzz_write(folder, "input", text, size);
    fr_mounts mounts = {0};
    fr_mounts_read(&mounts, path);
    fr_mounts_find(&mounts, text);
    fr_mounts_free(&mounts);
    fr_index hosts = {0};
    fr_hosts_add_list(&hosts, text);
    fr_hosts_add_file(&hosts, path);
    fr_index_free(&hosts);
    char *results[] = {path,
                       fr_demangle(text),
                       fr_fortran_name(text, ""),
                       fr_text_printable(text),
                       fr_text_shell_word(text),
                       fr_text_short_path(text, 20),
                       fr_pattern_widen(text, (int)(size % 3)),
                       fr_text_file_load(path, size, &err)};
    for (size_t i = 0; i < FR_COUNT(results); i++)
        free(results[i]);
    fr_sum_step_joules(text, 0);
    return true;
}

/* Each line is a word. */
static bool command_line(const char *folder, char *text, size_t size)
{
    (void)size;
    setenv("XDG_STATE_HOME", folder, 1);
    FR_VEC(char *) words = {0};
    for (char *rest = text; rest;)
        FR_PUSH(words, strsep(&rest, "\n"));
    FR_PUSH(words, NULL);
    fr_texts stored = fr_words_to_store(words.at, words.at + fr_find_program_word(words.at));
    fr_texts_free(&stored);
    free((void *)words.at);
    return true;
}

const fuzz_target fuzz_targets[] = {
    {"run", fuzz_run_payloads},
    {"run-file", fuzz_run_file},
    {"tau", tau_profile},
    {"measurements", measurements},
    {"machine", machine_file},
    {"accounting", accounting_log},
    {"cluster", batch_cluster},
    {"slowdowns", slowdowns},
#ifdef FR_HAVE_MATRICES
    {"matrix", matrix_market},
#endif
    {"option", option_value},
    {"system", system_text},
    {"command", command_line},
    {"advice", fuzz_advice},
    {0},
};

bool fuzz_run(const fuzz_target *target, const char *folder, const uint8_t *data, size_t size)
{
    char *text = FR_NEW(char, size + 1);
    if (size)
        memcpy(text, data, size);
    bool accepted = target->run(folder, text, size);
    free(text);
    return accepted;
}

static void add_files(fuzz_inputs *inputs, const char *pattern)
{
    glob_t found = fr_find_in(FR_TESTS_DIR, pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        fr_bytes input = {0};
        FILE *in = fopen(found.gl_pathv[i], "r");
        for (int byte; (byte = fgetc(in)) != EOF;)
            FR_PUSH(input, (uint8_t)byte);
        fclose(in);
        FR_PUSH(*inputs, input);
    }
    globfree(&found);
}

fuzz_inputs fuzz_seeds(const fuzz_target *target)
{
    fuzz_inputs inputs = {0};
    char *pattern = fr_format("fuzz/seeds/%s/*", target->name);
    add_files(&inputs, pattern);
    free(pattern);
    if (target->run == fuzz_run_payloads)
        fuzz_add_sample_runs(&inputs);
    if (target->run == fuzz_run_file)
        add_files(&inputs, "data/format-2.run/*.events");
    if (target->run == machine_file)
        add_files(&inputs, "data/machine-?.json");
    return inputs;
}

void fuzz_inputs_free(fuzz_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->at[i].at);
    free(inputs->at);
}
