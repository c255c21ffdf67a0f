#include "tasks/programs/driver.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <string.h>

#include "base/text/text.h"

enum { MOST_OPTIONS = 32, FIRST_LONG = 256, HELP_COLUMN = 28 };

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
    fr_texts settings;
} parser;

static void say(const program_state *program, const char *text)
{
    FR_AUTO char *printable = fr_text_printable(text);
    fprintf(stderr, "%s: %s\n", program->text->name, printable);
}

static int misuse(const program_state *program, const char *fault, const char *word)
{
    fr_error err;
    fr_fail(&err, "%s%.400s; see `%s --help`", fault, word, program->text->name);
    say(program, err.text);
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
    FR_EACH (each, *in) {
        const program_option *option = *each;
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
        /* getopt_long takes any unique prefix, which would read --gran as --granularity. */
        const char *word = argv[optind - 1 - (optarg == argv[optind - 1])];
        if (found >= FIRST_LONG &&
            strcspn(word, "=") != strlen("--") + strlen(in->at[found - FIRST_LONG]->name))
            return misuse(program, "there is no option ", word);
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
        say(program, error.text);
        status = error.is_usage ? EXIT_USAGE : EXIT_FAILURE;
    }
    fr_texts_free(&in.settings);
    if (status >= 0)
        return status;
    program->rank = forerun_rank(program->runtime);
    program->ranks = forerun_ranks(program->runtime);
    program->workers = forerun_workers(program->runtime);
    program->is_bulk = strcmp(forerun_setting(program->runtime, "model"), "bulk") == 0;
    program->is_dynamic = strcmp(forerun_setting(program->runtime, "model"), "dynamic") == 0;
    return -1;
}

bool program_fails(const program_state *program, bool has_failed, const char *why)
{
    double last = has_failed ? program->ranks - program->rank : 0;
    forerun_reduce(program->runtime, &last, 1, FORERUN_MAX);
    if (last == program->ranks - program->rank)
        say(program, why);
    return last > 0;
}

static program_measures take_measures(const program_state *program)
{
    program_measures all = {.wall_s = forerun_measure(program->runtime, 0, "wall")};
    double on_device = forerun_measure(program->runtime, program->workers, "tasks");
    all.device_tasks = isnan(on_device) ? 0 : on_device;
    for (int i = 0; forerun_measure_name(i); i++)
        for (int worker = 0; worker < program->workers + !isnan(on_device); worker++)
            all.sums[i] += forerun_measure(program->runtime, worker, forerun_measure_name(i));
    return all;
}

/* Of all ranks. */
static program_measures measures_since(const program_state *program, const program_measures *before)
{
    program_measures all = take_measures(program);
    for (size_t i = 0; i < MOST_MEASURES; i++)
        all.sums[i] -= before->sums[i];
    all.wall_s -= before->wall_s;
    all.device_tasks -= before->device_tasks;
    forerun_reduce(program->runtime, all.sums, MOST_MEASURES, FORERUN_SUM);
    forerun_reduce(program->runtime, &all.device_tasks, 1, FORERUN_SUM);
    forerun_reduce(program->runtime, &all.wall_s, 1, FORERUN_MAX);
    return all;
}

int program_run(program_state *program, forerun_function *function, void *context, bool is_measured)
{
    forerun_error error;
    program_measures before = take_measures(program);
    if (forerun_run(program->runtime, function, context, &error) != 0) {
        if (program->rank == 0)
            say(program, error.text);
        return -1;
    }
    if (is_measured)
        program->measured = measures_since(program, &before);
    return 0;
}

void program_set(program_state *program, const char *key, const char *label, fr_value value)
{
    FR_PUSH(program->figures, (program_figure){key, label, value});
}

static fr_label show_digits(double number)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%.15g", number);
    return label;
}

void program_set_real(program_state *program, const char *key, const char *label, double number)
{
    program_set(program, key, label, fr_real(number, show_digits));
}

static bool is_time(const char *name)
{
    return strlen(name) > 2 && strcmp(name + strlen(name) - 2, "_s") == 0;
}

/* A measure's name as words, without its unit. */
static fr_label in_words(const char *name)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%.*s", (int)strlen(name) - 2 * is_time(name), name);
    for (char *at = label.text; (at = strchr(at, '_'));)
        *at = ' ';
    return label;
}

static void describe_settings(fr_fields out, const program_state *program)
{
    static const char *const settings[] = {"model", "policy", "transport", "device"};
    fr_set(out, "ranks", "ranks", fr_count((uint64_t)program->ranks));
    fr_set(out, "workers", "workers", fr_count((uint64_t)program->workers));
    for (size_t i = 0; i < FR_COUNT(settings); i++) {
        const char *value = forerun_setting(program->runtime, settings[i]);
        fr_set(fr_shown_if(out, strcmp(value, "none") != 0), settings[i], settings[i],
               fr_string(value));
    }
}

static void describe_measures(fr_fields out, const program_measures *all, bool has_device)
{
    double worker_s = 0;
    fr_keep_all_digits(out);
    fr_set(out, "seconds", "time", fr_time(all->wall_s * 1e9));
    for (int i = 0; forerun_measure_name(i); i++) {
        const char *name = forerun_measure_name(i);
        if (strcmp(name, "wall") == 0)
            worker_s = all->sums[i];
        else if (!is_time(name))
            fr_set(fr_shown_if(out, all->sums[i] > 0), name, in_words(name).text,
                   fr_rounded(all->sums[i]));
    }
    fr_set(fr_shown_if(out, has_device), "device_tasks", "device tasks",
           fr_rounded(all->device_tasks));
    fr_set(out, "worker_s", NULL, fr_time(worker_s * 1e9));
    fr_add_section(out, "Where the workers' time went", NULL);
    fr_rows table = fr_add_table(fr_add_group(out, "time"), NULL);
    for (int i = 0; forerun_measure_name(i); i++) {
        const char *name = forerun_measure_name(i);
        if (!is_time(name))
            continue;
        fr_fields row = fr_add_row(&table);
        fr_set(row, NULL, "", fr_string(in_words(name).text));
        fr_set(row, name, "", fr_time(all->sums[i] * 1e9));
        fr_set(row, NULL, "", fr_part_of(all->sums[i], worker_s));
    }
}

static void describe(fr_fields out, const void *subject)
{
    const program_state *program = subject;
    FR_EACH (figure, program->figures)
        fr_set(out, figure->key, figure->label, figure->value);
    fr_end_line(out);
    describe_settings(out, program);
    fr_end_line(out);
    describe_measures(out, &program->measured,
                      strcmp(forerun_setting(program->runtime, "device"), "none") != 0);
}

int program_finish(program_state *program, int status)
{
    if (status == 0 && program->rank == 0) {
        fr_print_result(describe, program, program->wants_json, SIZE_MAX, stdout);
        fr_error err;
        if (fflush(stdout) != 0 || ferror(stdout)) {
            status = fr_fail(&err, "cannot write the output: %s", strerror(errno));
            say(program, err.text);
        }
    }
    free(program->figures.at);
    forerun_stop(program->runtime);
    return status < 0 ? EXIT_FAILURE : status;
}
