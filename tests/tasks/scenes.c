/* scenes NAME [SETTING]...: small programs whose outcome is known. Each rank prints how its run
 * ended. Datum d belongs to rank d modulo the ranks. */
#include <forerun/tasks.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DATA = 4, LARGE = 1 << 20 };

static forerun_runtime *runtime;
static forerun_data *data[DATA], *large;
static int rank, ranks;
static enum { NOTHING, FAILS, SPEAKS, DESERTS, SUBMITS, BREEDS, NAPS, ECHOES } kinds;
static _Atomic int has_thief;

static void nothing(forerun_task *task, const void *argument)
{
    (void)task;
    (void)argument;
}

static void fails(forerun_task *task, const void *argument)
{
    (void)argument;
    forerun_fail(task, "the task gives up on rank %d", rank);
}

static void speaks(forerun_task *task, const void *argument)
{
    (void)task;
    printf("%d ", *(const int *)argument);
}

static void deserts(forerun_task *task, const void *argument)
{
    (void)argument;
    if (forerun_team_member(task))
        forerun_team_barrier(task);
}

static void submits(forerun_task *task, const void *argument)
{
    (void)argument;
    forerun_submit(task, &(forerun_spec){.kind = NOTHING});
}

/* Keeps its rank's queue full until a task has come back from another rank. */
static void breeds(forerun_task *task, const void *argument)
{
    (void)argument;
    if (rank)
        forerun_spawn(task, &(forerun_spec){ECHOES, .place = FORERUN_ON(0)});
    else if (!has_thief)
        forerun_spawn(task, &(forerun_spec){BREEDS, &(forerun_access){data[0], FORERUN_READ, 1}, 1,
                                            .movable = 1});
}

static void echoes(forerun_task *task, const void *argument)
{
    (void)task;
    (void)argument;
    has_thief = 1;
}

static void naps(forerun_task *task, const void *argument)
{
    (void)task;
    nanosleep(&(struct timespec){0, *(const int *)argument * 1000000L}, NULL);
}

static void submit(forerun_task *task, int kind, int number, forerun_access one, forerun_access two)
{
    forerun_submit(task, &(forerun_spec){kind, (forerun_access[]){one, two}, two.data ? 2 : 1,
                                         &number, .argument_size = sizeof number});
}

static forerun_access at(int datum, int mode, uint64_t turn)
{
    return (forerun_access){data[datum], mode, turn};
}

static void play_faults(forerun_task *task, const char *scene)
{
    const forerun_access none = {0};
    if (strcmp(scene, "cycle") == 0) {
        submit(task, NOTHING, 0, at(0, FORERUN_WRITE, 1), at(1, FORERUN_READ, 2));
        submit(task, NOTHING, 0, at(1, FORERUN_WRITE, 1), at(0, FORERUN_READ, 2));
    }
    for (int i = 0; strcmp(scene, "failure") == 0 && i < 100000; i++)
        submit(task, i == 5001 ? FAILS : NOTHING, 0, at(i % DATA, FORERUN_UPDATE, 0),
               at((i + 1) % DATA, FORERUN_READ, 0));
    if (strcmp(scene, "no-owner") == 0 && rank == 0)
        submit(task, NOTHING, 0, at(0, FORERUN_WRITE, 0), at(1, FORERUN_READ, 0));
    if (strcmp(scene, "no-runner") == 0 && rank == 1)
        submit(task, NOTHING, 0, at(0, FORERUN_WRITE, 0), at(1, FORERUN_READ, 0));
    if (strcmp(scene, "other-order") == 0)
        submit(task, NOTHING, 0, at(0, FORERUN_WRITE, 0), at(rank ? 1 : 3, FORERUN_READ, 0));
    if (strcmp(scene, "twice") == 0)
        submit(task, NOTHING, 0, at(0, FORERUN_WRITE, 0), at(0, FORERUN_READ, 0));
    if (strcmp(scene, "deserter") == 0)
        forerun_submit(task, &(forerun_spec){DESERTS, .team = 2});
    if (strcmp(scene, "inner-submit") == 0)
        submit(task, SUBMITS, 0, at(0, FORERUN_READ, 0), none);
    if (strcmp(scene, "no-kind") == 0)
        submit(task, 99, 0, at(0, FORERUN_READ, 0), none);
    if (strcmp(scene, "no-mode") == 0)
        submit(task, NOTHING, 0, at(0, 0, 0), none);
    if (strcmp(scene, "inner-stop") == 0)
        forerun_stop(runtime);
    if (strcmp(scene, "inner-reduce") == 0 && rank == 0)
        forerun_reduce(runtime, &(double){1}, 1, FORERUN_SUM);
}

static void play(forerun_task *task, const void *argument)
{
    const char *scene = argument;
    const forerun_access none = {0};
    play_faults(task, scene);
    for (int i = 0; strcmp(scene, "order") == 0 && i < 4; i++)
        forerun_submit(task,
                       &(forerun_spec){SPEAKS, .argument = &i, sizeof i, .priority = i * 3 % 4});
    /* More tasks than the window holds wait for the very last. */
    for (uint64_t turn = 500; strcmp(scene, "backwards") == 0 && turn > 0; turn--)
        submit(task, NOTHING, 0, at(0, FORERUN_UPDATE, turn), at(1, FORERUN_UPDATE, turn));
    for (int i = 0; strcmp(scene, "rereads") == 0 && i < 20; i++) {
        if (i % 10 == 0)
            submit(task, NOTHING, 0, (forerun_access){large, FORERUN_WRITE, 0}, none);
        submit(task, NOTHING, 0, at(1, FORERUN_WRITE, 0), (forerun_access){large, FORERUN_READ, 0});
    }
    for (int i = 0; strcmp(scene, "theft") == 0 && rank == 0 && i < 8; i++)
        breeds(task, NULL);
    /* A chain of 40 and 40 ms, with a task of 20 ms beside it that the last one needs too. */
    if (strcmp(scene, "slack") == 0) {
        submit(task, NAPS, 40, at(0, FORERUN_WRITE, 0), none);
        submit(task, NAPS, 20, at(1, FORERUN_WRITE, 0), none);
        submit(task, NAPS, 40, at(0, FORERUN_UPDATE, 0), at(1, FORERUN_READ, 0));
    }
}

int main(int argc, char **argv)
{
    forerun_error error;
    if (argc < 2 || !(runtime = forerun_start((const char **)argv + 2, &error)))
        return fprintf(stderr, "%s\n", argc < 2 ? "too few words" : error.text) > 0;
    rank = forerun_rank(runtime);
    ranks = forerun_ranks(runtime);
    const char *const names[] = {"nothing", "fails",  "speaks", "deserts",
                                 "submits", "breeds", "naps",   "echoes"};
    forerun_function *const functions[] = {nothing, fails,  speaks, deserts,
                                           submits, breeds, naps,   echoes};
    for (kinds = NOTHING; kinds <= ECHOES; kinds++)
        forerun_define(runtime,
                       names[strcmp(argv[1], "other-kinds") == 0 ? (int)kinds ^ rank : (int)kinds],
                       functions[kinds]);
    for (int d = 0; d < DATA; d++)
        data[d] = forerun_declare(runtime, (uint64_t)d, d % ranks, NULL, 8);
    large = forerun_declare(runtime, strcmp(argv[1], "same-key") == 0 ? 0 : DATA, 0, NULL, LARGE);
    int status =
        forerun_run(runtime, strcmp(argv[1], "no-program") == 0 ? NULL : play, argv[1], &error);
    if (status)
        printf("rank %d: %s\n", rank, error.text);
    else
        printf("rank %d: %.0f MiB sent, %s\n", rank,
               forerun_measure(runtime, 0, "bytes_sent") / LARGE,
               forerun_measure(runtime, 0, "remote_steals") > 0 ? "stole" : "did not steal");
    fflush(stdout);
    forerun_stop(runtime);
    return status != 0;
}
