#include <forerun/tasks.h>
#include <stdio.h>
#include <stdlib.h>

#include "peer.h"

static forerun_runtime *runtime;
static forerun_data *data[2][WIDTH];
static int kind;

static void work(forerun_task *task, const void *argument)
{
    int i = *(const int *)argument;
    const cell *middle = forerun_memory(task, 1);
    peer_work(i > 0 ? forerun_memory(task, 2) : middle, middle,
              i < WIDTH - 1 ? forerun_memory(task, 2 + (i > 0)) : middle, forerun_memory(task, 0));
}

static void submit_all(forerun_task *program, const void *argument)
{
    for (long step = 0; step < *(const long *)argument; step++) {
        forerun_data *const *old = data[step % 2];
        for (int i = 0; i < WIDTH; i++) {
            forerun_access accesses[4] = {{data[!(step % 2)][i], FORERUN_WRITE, 0},
                                          {old[i], FORERUN_READ, 0}};
            int count = 2;
            if (i > 0)
                accesses[count++] = (forerun_access){old[i - 1], FORERUN_READ, 0};
            if (i < WIDTH - 1)
                accesses[count++] = (forerun_access){old[i + 1], FORERUN_READ, 0};
            forerun_submit(program,
                           &(forerun_spec){kind, accesses, count, &i, .argument_size = sizeof i});
        }
    }
}

static void insist(int holds, const forerun_error *error)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", error->text);
    exit(1);
}

void peer_start(int workers)
{
    char setting[32];
    forerun_error error;
    snprintf(setting, sizeof setting, "workers=%d", workers);
    runtime = forerun_start((const char *[]){setting, "transport=none", NULL}, &error);
    insist(runtime != NULL, &error);
    kind = forerun_define(runtime, "point", work);
    for (int i = 0; i < 2 * WIDTH; i++)
        data[i / WIDTH][i % WIDTH] =
            forerun_declare(runtime, (uint64_t)i, 0, &cells[i / WIDTH][i % WIDTH], sizeof(cell));
}

void peer_run(long steps)
{
    forerun_error error;
    insist(forerun_run(runtime, submit_all, &steps, &error) == 0, &error);
}

void peer_stop(void)
{
    forerun_stop(runtime);
}
