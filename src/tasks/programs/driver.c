#include "tasks/programs/driver.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "present/table.h"

enum { MOST_OPTIONS = 32, FIRST_LONG = 256, HELP_COLUMN = 28, MOST_MEASURES = 32 };

static const program_option common[] = {
    {"workers", 0, "N", .help = "Workers on each rank; by default its share of the cores."},
    {"model", 0, "MODEL", .help = "bulk, static or dynamic, which is the default."},
    {"policy", 0, "POLICY",
     .help = "stealing, which is the default, fifo, lifo, priority or locality."},
    {"noise", 0, "RATE:TIME",
     .help = "Interrupt each worker at random, as in 100Hz:1ms. May be repeated."},
    {"seed", 0, "N", .help = "Draw the noise from this seed; by default 0."},
    {"transport", 0, "NAME", .help = "mpi, which is the default, ucx, or none for one process."},
    {"binding", 0, "RULE",
     .help = "auto binds workers that fill the cores; none leaves them free."},
    {"json", .help = "Print JSON."},
    {0}};

typedef struct {
    const program_option *at[MOST_OPTIONS];
    size_t count;
    FR_VEC(char *) settings;
} parser;

static void say(const program_state *program, const char *format, ...) FR_PRINTF(2, 3);

static void say(const program_state *program, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *printable = fr_text_printable(text);
    fprintf(stderr, "%s: %s\n", program->text->name, printable);
    free(printable);
}

static int misuse(const program_state *program, const char *fault, const char *word)
{
    say(program, "%s%s; see `%s --help`", fault, word, program->text->name);
    return EXIT_USAGE;
}

int program_misuse(program_state *program, const char *fault)
{
    if (program->rank == 0)
        misuse(program, fault, "");
    return program_finish(program, EXIT_USAGE);
}

static int print_help(const program_text *text, const parser *in)
{
    printf("Usage: %s [OPTION]...%s%s\n\n", text->name, text->operand ? " " : "",
           text->operand ? text->operand : "");
    fr_text_wrap(stdout, 0, text->summary);
    putchar('\n');
    for (size_t i = 0; i < in->count; i++) {
        const program_option *option = in->at[i];
        int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        used += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s", (int)fr_max(HELP_COLUMN - used, 1), "");
        fr_text_wrap(stdout, HELP_COLUMN, option->help);
    }
    return 0;
}

static int take_option(program_state *program, parser *in, const program_option *option,
                       const char *value)
{
    if (!option->value) {
        *(option->flag ? option->flag : &program->wants_json) = true;
    } else if (option->text) {
        *option->text = value;
    } else if (!option->number) {
        FR_PUSH(in->settings, fr_format("%s=%s", option->name, value));
    } else {
        char *end;
        double number = *option->number = strtod(value, &end);
        if (end != value && !*end && number >= option->least && number <= option->most &&
            (!option->is_whole || number == floor(number)))
            return -1;
        fr_error err;
        fr_fail(&err, "--%s needs a %snumber from %.10g to %.10g, not `%.100s`", option->name,
                option->is_whole ? "whole " : "", option->least, option->most, value);
        return misuse(program, err.text, "");
    }
    return -1;
}

static int parse(program_state *program, parser *in, int argc, char **argv)
{
    struct option table[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MOST_OPTIONS + 4] = ":h";
    for (size_t i = 0; i < in->count; i++) {
        const program_option *option = in->at[i];
        table[i + 1] =
            (struct option){option->name, option->value != NULL, NULL, FIRST_LONG + (int)i};
        if (option->letter)
            snprintf(letters + strlen(letters), 3, "%c:", option->letter);
    }
    opterr = 0;
    for (int found; (found = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        if (found == 'h')
            return print_help(program->text, in);
        if (found == '?' || found == ':')
            return misuse(program, found == '?' ? "there is no option " : "a value must follow ",
                          optopt && optopt < FIRST_LONG ? (char[]){'-', (char)optopt, 0}
                                                        : argv[optind - 1]);
        for (size_t i = 0; i < in->count; i++)
            if ((found == FIRST_LONG + (int)i || found == in->at[i]->letter) &&
                take_option(program, in, in->at[i], optarg) >= 0)
                return EXIT_USAGE;
    }
    if (program->text->operand && optind < argc)
        program->operand = argv[optind++];
    return optind < argc ? misuse(program, "this word is not expected: ", argv[optind]) : -1;
}

int program_start(program_state *program, const program_text *text, int argc, char **argv)
{
    parser in = {0};
    *program = (program_state){.text = text};
    for (const program_option *option = text->options; option->name; option++)
        in.at[in.count++] = option;
    for (const program_option *option = common; option->name; option++)
        in.at[in.count++] = option;
    int status = parse(program, &in, argc, argv);
    forerun_error error;
    FR_PUSH(in.settings, NULL);
    if (status < 0 && !(program->runtime = forerun_start((const char **)in.settings.at, &error))) {
        say(program, "%s", error.text);
        status = error.is_usage ? EXIT_USAGE : EXIT_FAILURE;
    }
    for (size_t i = 0; i < in.settings.count; i++)
        free(in.settings.at[i]);
    free(in.settings.at);
    if (status >= 0)
        return status;
    program->rank = forerun_rank(program->runtime);
    program->ranks = forerun_ranks(program->runtime);
    program->workers = forerun_workers(program->runtime);
    program->is_bulk = strcmp(forerun_setting(program->runtime, "model"), "bulk") == 0;
    program->is_dynamic = strcmp(forerun_setting(program->runtime, "model"), "dynamic") == 0;
    program->result = json_pack("{s:i}", "schema", 1);
    return -1;
}

bool program_fails(const program_state *program, bool has_failed, const char *why)
{
    double last = has_failed ? program->ranks - program->rank : 0;
    forerun_reduce(program->runtime, &last, 1, FORERUN_MAX);
    if (last == program->ranks - program->rank)
        say(program, "%s", why);
    return last > 0;
}

static bool is_time(const char *name)
{
    return strlen(name) > 2 && strcmp(name + strlen(name) - 2, "_s") == 0;
}

typedef struct {
    double sums[MOST_MEASURES], wall_s, device_tasks;
} measures;

static measures take_measures(const program_state *program)
{
    measures all = {.wall_s = forerun_measure(program->runtime, 0, "wall")};
    double on_device = forerun_measure(program->runtime, program->workers, "tasks");
    all.device_tasks = isnan(on_device) ? 0 : on_device;
    for (int i = 0; forerun_measure_name(i); i++)
        for (int worker = 0; worker < program->workers + !isnan(on_device); worker++)
            all.sums[i] += forerun_measure(program->runtime, worker, forerun_measure_name(i));
    return all;
}

static void describe_run(program_state *program, const measures *before)
{
    measures all = take_measures(program);
    for (size_t i = 0; i < MOST_MEASURES; i++)
        all.sums[i] -= before->sums[i];
    all.wall_s -= before->wall_s;
    all.device_tasks -= before->device_tasks;
    forerun_reduce(program->runtime, all.sums, MOST_MEASURES, FORERUN_SUM);
    forerun_reduce(program->runtime, &all.device_tasks, 1, FORERUN_SUM);
    forerun_reduce(program->runtime, &all.wall_s, 1, FORERUN_MAX);
    json_t *result = program->result, *time = json_object();
    json_object_set_new(result, "seconds", json_real(all.wall_s));
    json_object_set_new(result, "ranks", json_integer(program->ranks));
    json_object_set_new(result, "workers", json_integer(program->workers));
    const char *const settings[] = {"model", "policy", "transport", "device"};
    for (size_t i = 0; i < FR_COUNT(settings); i++)
        json_object_set_new(result, settings[i],
                            json_string(forerun_setting(program->runtime, settings[i])));
    for (int i = 0; forerun_measure_name(i); i++) {
        const char *name = forerun_measure_name(i);
        if (is_time(name))
            json_object_set_new(time, name, json_real(all.sums[i]));
        else
            json_object_set_new(result, strcmp(name, "wall") == 0 ? "worker_s" : name,
                                strcmp(name, "wall") == 0 ? json_real(all.sums[i])
                                                          : json_integer((json_int_t)all.sums[i]));
    }
    json_object_set_new(result, "device_tasks", json_integer((json_int_t)all.device_tasks));
    json_object_set_new(result, "time", time);
}

int program_run(program_state *program, forerun_function *function, void *context, bool is_measured)
{
    forerun_error error;
    measures before = take_measures(program);
    if (forerun_run(program->runtime, function, context, &error) != 0) {
        if (program->rank == 0)
            say(program, "%s", error.text);
        return -1;
    }
    if (is_measured)
        describe_run(program, &before);
    return 0;
}

/* A field's name as words, without its unit. */
static fr_label in_words(const char *name)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%.*s", (int)strlen(name) - 2 * is_time(name), name);
    for (char *at = label.text; (at = strchr(at, '_'));)
        *at = ' ';
    return label;
}

static void print_text(json_t *result)
{
    fr_table facts = {.align = "ll"}, time = {.align = "lrr"};
    const char *name;
    json_t *value;
    bool has_device = strcmp(json_string_value(json_object_get(result, "device")), "none") != 0;
    json_object_foreach(result, name, value)
    {
        bool is_seconds = strcmp(name, "seconds") == 0;
        double number = json_number_value(value);
        if (json_is_string(value) && strcmp(json_string_value(value), "none") != 0)
            fr_table_row(&facts, "%s\t%s", in_words(name).text, json_string_value(value));
        else if (json_is_boolean(value))
            fr_table_row(&facts, "%s\t%s", in_words(name).text, json_is_true(value) ? "yes" : "no");
        else if (json_is_integer(value) && strcmp(name, "schema") != 0 &&
                 (number > 0 || (has_device && strcmp(name, "device_tasks") == 0)))
            fr_table_row(&facts, "%s\t%s", in_words(name).text,
                         fr_show_count((uint64_t)number).text);
        else if (json_is_real(value) && (is_seconds || is_time(name)) &&
                 strcmp(name, "worker_s") != 0)
            fr_table_row(&facts, "%s\t%s", is_seconds ? "time" : in_words(name).text,
                         fr_show_time(number * 1e9).text);
        else if (json_is_real(value) && !is_time(name))
            fr_table_row(&facts, "%s\t%.15g", in_words(name).text, number);
    }
    fr_table_finish(&facts, stdout);
    puts("\nWhere the workers' time went");
    double all_s = json_number_value(json_object_get(result, "worker_s"));
    json_object_foreach(json_object_get(result, "time"), name, value)
    {
        fr_table_row(&time, "%s\t%s\t%s", in_words(name).text,
                     fr_show_time(json_number_value(value) * 1e9).text,
                     fr_show_share(json_number_value(value), all_s).text);
    }
    fr_table_finish(&time, stdout);
}

int program_finish(program_state *program, int status)
{
    if (status == 0 && program->rank == 0) {
        if (program->wants_json) {
            json_dumpf(program->result, stdout, JSON_INDENT(2));
            putchar('\n');
        } else {
            print_text(program->result);
        }
        if (fflush(stdout) != 0 || ferror(stdout)) {
            say(program, "cannot write the output: %s", strerror(errno));
            status = EXIT_FAILURE;
        }
    }
    json_decref(program->result);
    forerun_stop(program->runtime);
    return status < 0 ? EXIT_FAILURE : status;
}
