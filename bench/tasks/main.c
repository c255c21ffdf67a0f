/* bench-tasks [--json]: the minimum effective task granularity (Slaughter et al., SC 2020) of each
 * runtime, which is the shortest task that keeps half of the efficiency, and what an empty task
 * costs.
 *
 * Efficiency is the serial time over the workers' time. Runtimes take turns in each round, and the
 * median round counts. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "peer.h"
#include "present/table.h"

enum { WORKERS = 2, ROUNDS = 5, LENGTHS = 21, SERIAL = 0 };

static const char *const peers[] = {"forerun", "libgomp", "libomp", "starpu"};

/* The first is empty; then from about 50 ns to 40 us. */
static long turns_at(int length)
{
    return length ? lround(32 * pow(2, length / 2.0)) : 0;
}

/* Some tens of milliseconds each. */
static long steps_at(int length)
{
    return fr_clamp(2000000 / (turns_at(length) + 1000), 60, 1000);
}

static bool run_peer(const char *peer, int workers, int lengths, double (*seconds)[ROUNDS],
                     int round)
{
    char own[4096] = "", *command = NULL;
    size_t size;
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return false;
    char *path = fr_format("%.*s../lib/bench/bench-tasks-%s", (int)(fr_text_basename(own) - own),
                           own, peer),
         *word = fr_text_shell_word(path);
    FILE *text = open_memstream(&command, &size);
    if (!text)
        fr_out_of_memory();
    /* The first pair warms up. */
    fprintf(text, "%s %d 1000 1000", word, workers);
    for (int length = 0; length < lengths; length++)
        fprintf(text, " %ld %ld", turns_at(length), steps_at(length));
    fclose(text);
    FILE *output = access(path, X_OK) == 0 ? popen(command, "r") : NULL;
    int count = -1;
    for (char line[64]; output && fgets(line, sizeof line, output); count++)
        if (count >= 0 && count < lengths)
            seconds[count][round] = strtod(line, NULL);
    bool is_sound = output && pclose(output) == 0 && count == lengths;
    free(path);
    free(word);
    free(command);
    return is_sound;
}

static int by_value(const void *a, const void *b)
{
    return FR_ORDER(*(const double *)a, *(const double *)b);
}

static double task_ns(double (*seconds)[ROUNDS], int length)
{
    qsort(seconds[length], ROUNDS, sizeof(double), by_value);
    return seconds[length][ROUNDS / 2] * 1e9 / (double)(steps_at(length) * WIDTH);
}

/* Where the efficiency last falls below a half, between the two lengths around that. */
static double find_metg_us(double (*serial)[ROUNDS], double (*parallel)[ROUNDS])
{
    double above = NAN, above_ns = NAN;
    for (int length = LENGTHS - 1; length > 0; length--) {
        double ns = task_ns(serial, length), efficiency = ns / task_ns(parallel, length) / WORKERS;
        if (efficiency < 0.5)
            return ns * pow(above_ns / ns, (0.5 - efficiency) / (above - efficiency)) / 1e3;
        above = efficiency;
        above_ns = ns;
    }
    return above_ns / 1e3;
}

static void set(json_t *result, const char *group, const char *peer, double value)
{
    if (!json_object_get(result, group))
        json_object_set_new(result, group, json_object());
    json_object_set_new(json_object_get(result, group), peer,
                        isfinite(value) ? json_real(value) : json_null());
}

static fr_label show(const json_t *result, const char *group, const char *peer, double unit_ns)
{
    const json_t *value = json_object_get(json_object_get(result, group), peer);
    return json_is_number(value) ? fr_show_time(json_number_value(value) * unit_ns)
                                 : (fr_label){"not measured"};
}

static void print_table(const json_t *result)
{
    fr_table table = {.align = "lrr"};
    fr_table_row(&table, "on 2 workers\tshortest task at 50%%\tan empty task");
    for (size_t p = 0; p < FR_COUNT(peers); p++)
        fr_table_row(&table, "%s\t%s\t%s", peers[p], show(result, "metg_us", peers[p], 1e3).text,
                     show(result, "task_ns", peers[p], 1).text);
    fr_table_row(&table, "%s on one\t\t%s", peers[0],
                 show(result, "task_on_one_worker_ns", peers[0], 1).text);
    fr_table_finish(&table, stdout);
}

int main(int argc, char **argv)
{
    bool wants_json = argc == 2 && strcmp(argv[1], "--json") == 0,
         is_missing[FR_COUNT(peers)] = {0};
    if (argc > 1 && !wants_json) {
        fputs("Usage: bench-tasks [--json]\n", stderr);
        return 2;
    }
    /* Forerun and StarPU bind their workers by themselves. */
    setenv("OMP_PROC_BIND", "true", 0);
    static double serial[LENGTHS][ROUNDS], parallel[FR_COUNT(peers)][LENGTHS][ROUNDS],
        alone[1][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        is_missing[0] |= !run_peer(peers[0], SERIAL, LENGTHS, serial, round);
        for (size_t p = 0; p < FR_COUNT(peers); p++)
            is_missing[p] = is_missing[p] ||
                            !run_peer(peers[p], WORKERS, LENGTHS, parallel[p], round) ||
                            (p == 0 && !run_peer(peers[p], 1, 1, alone, round));
    }
    json_t *result = json_pack("{s:i}", "schema", 1);
    for (size_t p = 0; p < FR_COUNT(peers); p++) {
        bool is_known = !is_missing[p] && !is_missing[0];
        set(result, "metg_us", peers[p], is_known ? find_metg_us(serial, parallel[p]) : NAN);
        set(result, "task_ns", peers[p], is_known ? task_ns(parallel[p], 0) : NAN);
    }
    set(result, "task_on_one_worker_ns", peers[0], is_missing[0] ? NAN : task_ns(alone, 0));
    if (wants_json) {
        json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
        putchar('\n');
    } else {
        print_table(result);
    }
    json_decref(result);
    return is_missing[0];
}
