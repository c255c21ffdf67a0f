/* bench-tasks [--json]: the minimum effective task granularity (Slaughter et al., SC 2020) of each
 * runtime, which is the shortest task that keeps half of the efficiency, and what an empty task
 * costs.
 *
 * Efficiency is the serial time over the workers' time. Runtimes take turns in each round, and the
 * median round counts. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text/text.h"
#include "peer.h"
#include "present/result.h"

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
    char own[4096] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return false;
    FR_AUTO char *path = fr_format("%.*s../lib/bench/bench-tasks-%s",
                                   (int)(fr_text_basename(own) - own), own, peer),
                 *word = fr_text_shell_word(path);
    /* The first pair warms up. */
    FR_AUTO char *command = fr_format("%s %d 1000 1000", word, workers);
    for (int length = 0; length < lengths; length++)
        fr_append(&command, " ", "%ld %ld", turns_at(length), steps_at(length));
    FILE *output = access(path, X_OK) == 0 ? popen(command, "r") : NULL;
    int count = -1;
    for (char line[64]; output && fgets(line, sizeof line, output); count++)
        if (count >= 0 && count < lengths)
            seconds[count][round] = strtod(line, NULL);
    return output && pclose(output) == 0 && count == lengths;
}

static double task_ns(double (*seconds)[ROUNDS], int length)
{
    qsort(seconds[length], ROUNDS, sizeof(double), fr_by_number);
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

/* NaN for what was not measured. */
typedef struct {
    double metg_us[FR_COUNT(peers)], task_ns[FR_COUNT(peers)], alone_ns;
} figures;

static void set_time(fr_fields row, fr_fields group, const char *peer, const char *label,
                     double number, double unit_ns)
{
    fr_set(group, peer, NULL, fr_real(number, NULL));
    fr_set(row, NULL, label, isnan(number) ? fr_string("not measured") : fr_time(number * unit_ns));
}

static void describe(fr_fields out, const void *subject)
{
    const figures *all = subject;
    fr_fields metg = fr_add_group(out, "metg_us"), empty = fr_add_group(out, "task_ns");
    fr_rows table = fr_add_table(out, NULL);
    for (size_t p = 0; p < FR_COUNT(peers); p++) {
        fr_fields row = fr_add_row(&table);
        fr_set(row, NULL, "on 2 workers", fr_string(peers[p]));
        set_time(row, metg, peers[p], "shortest task at 50%", all->metg_us[p], 1e3);
        set_time(row, empty, peers[p], "an empty task", all->task_ns[p], 1);
    }
    set_time(out, fr_add_group(out, "task_on_one_worker_ns"), peers[0],
             "an empty task of forerun on one worker", all->alone_ns, 1);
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
    figures all = {.alone_ns = is_missing[0] ? NAN : task_ns(alone, 0)};
    for (size_t p = 0; p < FR_COUNT(peers); p++) {
        bool is_known = !is_missing[p] && !is_missing[0];
        all.metg_us[p] = is_known ? find_metg_us(serial, parallel[p]) : NAN;
        all.task_ns[p] = is_known ? task_ns(parallel[p], 0) : NAN;
    }
    fr_print_result(describe, &all, wants_json, SIZE_MAX, stdout);
    return is_missing[0];
}
