/* Reads the run's files and nothing else, so the job cannot tell that it is watched. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/system/save.h"
#include "cli/input.h"
#include "explain/live/results.h"
#include "format/directory.h"
#include "trace/read/run.h"

#define PERIOD_NS (1000 * FR_MS)
enum { DEFAULT_ROWS = 8, FIXED_LINES = 13, TABLES = 3, LOWEST_PRIORITY = 19 };
enum { ONCE, PROMETHEUS, JSON, STEP };

static const fr_option options[] = {
    [ONCE] = {"once", 0, NULL, "Print the figures once, and stop."},
    [PROMETHEUS] = {"prometheus", 0, "FILE",
                    "Also keep the figures in FILE, in the text format of Prometheus."},
    [JSON] = {"json", 0, NULL, "Print the figures once, as JSON."},
    [STEP] = {"step", 0, "N",
              "Of a run with several MPI jobs, take the Nth; by default the latest."},
    {0},
};

typedef struct {
    const char *run, *prometheus;
    uint32_t step;
    bool once, json, redraws;
} request;

static int look(const request *wanted, fr_live *live, fr_error *err)
{
    fr_source *source =
        fr_run_open(wanted->run, wanted->step ? wanted->step : FR_LATEST_STEP, false, err);
    if (!source || fr_live_find(source, fr_run_measure(source).length_ns, live, err) != 0)
        return -1;
    live->age_ns = fr_max(fr_clock_ns(CLOCK_REALTIME) - fr_run_written_ns(wanted->run), 0);
    return 0;
}

static const fr_file_kind metrics_file = {"--prometheus", "a file of Forerun's metrics", NULL,
                                          "# HELP forerun_"};

static int keep_metrics(const request *wanted, const fr_live *live)
{
    FR_AUTO char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        fr_out_of_memory();
    fr_print_prometheus(live, wanted->run, out);
    fclose(out);
    fr_error err;
    int failed = fr_save_text(text, wanted->prometheus, &metrics_file, true, &err);
    if (failed)
        fr_say("%s", err.text);
    return failed ? FR_EXIT_ERROR : 0;
}

/* One write, with each line cleared to its end, does not flicker. */
static void redraw(const fr_live *live)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    int rows = size.ws_row ? size.ws_row : 24;
    char *text = NULL;
    size_t length;
    FILE *screen = open_memstream(&text, &length);
    if (!screen)
        return;
    fr_print_result(
        fr_describe_live, live, false,
        (size_t)fr_max((rows - FIXED_LINES) / (live->stuck.count ? TABLES : TABLES - 1), 1),
        screen);
    fclose(screen);
    fputs("\033[H\033[?7l", stdout);
    for (char *rest = text, *line; --rows && (line = strsep(&rest, "\n")) && rest;)
        printf("\033[K%s\n", line);
    fputs("\033[J\033[?7h", stdout);
    free(text);
}

static void show(const request *wanted, const fr_live *live)
{
    if (wanted->json)
        fr_print_result(fr_describe_live, live, true, SIZE_MAX, stdout);
    else if (wanted->redraws)
        redraw(live);
    else
        fr_print_result(fr_describe_live, live, false, DEFAULT_ROWS, stdout);
    if (!wanted->once && !wanted->redraws && live->running)
        fputc('\n', stdout);
}

static int watch(const request *wanted)
{
    for (bool told = false;;) {
        int64_t begin_ns = fr_now_ns();
        fr_live live;
        fr_error err;
        if (look(wanted, &live, &err) == 0) {
            show(wanted, &live);
            int status = wanted->prometheus ? keep_metrics(wanted, &live) : 0;
            bool goes_on = live.running && !wanted->once;
            fr_live_free(&live);
            if (status || !goes_on || fflush(stdout) != 0)
                return status;
        } else if (wanted->once || !fr_run_is_starting(wanted->run)) {
            return fr_say_error("%s", err.text);
        } else if (!told) {
            fr_say("waiting for the first events in %s", wanted->run);
            told = true;
        }
        /* A huge job is refreshed less often, so that this takes at most half a core. */
        int64_t spent_ns = fr_now_ns() - begin_ns, nap_ns = fr_max(PERIOD_NS - spent_ns, spent_ns);
        nanosleep(&(struct timespec){nap_ns / PERIOD_NS, nap_ns % PERIOD_NS}, NULL);
    }
}

static int run(const fr_arguments *arguments)
{
    fr_selection selection;
    if (fr_read_selection(arguments, &selection) != 0)
        return FR_EXIT_USAGE;
    request wanted = {arguments->operands[0], fr_option_value(arguments, PROMETHEUS),
                      selection.step, .json = fr_option_value(arguments, JSON)};
    wanted.once = wanted.json || fr_option_value(arguments, ONCE);
    const char *terminal = getenv("TERM");
    wanted.redraws =
        !wanted.once && isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    static char screen[1 << 16];
    setvbuf(stdout, screen, _IOFBF, sizeof screen);
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    return watch(&wanted);
}

const fr_command fr_command_top = {
    "top",   "RUN", "Watch a job while it is recorded. The figures cover the last two seconds.",
    options, 1,     1,
    false,   run};
