#include <starpu.h>
#include <stdlib.h>

#include "peer.h"

static starpu_data_handle_t handles[2][WIDTH];

static void work(void **buffers, void *argument)
{
    (void)argument;
    peer_work(
        (cell *)STARPU_VARIABLE_GET_PTR(buffers[0]), (cell *)STARPU_VARIABLE_GET_PTR(buffers[1]),
        (cell *)STARPU_VARIABLE_GET_PTR(buffers[2]), (cell *)STARPU_VARIABLE_GET_PTR(buffers[3]));
}

static struct starpu_codelet codelet = {
    .cpu_funcs = {work}, .nbuffers = 4, .modes = {STARPU_R, STARPU_R, STARPU_R, STARPU_W}};

void peer_start(int workers)
{
    struct starpu_conf settings;
    setenv("STARPU_SILENT", "1", 0);
    starpu_conf_init(&settings);
    settings.ncpus = workers;
    settings.ncuda = settings.nopencl = 0;
    if (starpu_init(&settings) != 0)
        exit(1);
    for (int i = 0; i < 2 * WIDTH; i++)
        starpu_variable_data_register(&handles[i / WIDTH][i % WIDTH], STARPU_MAIN_RAM,
                                      (uintptr_t)&cells[i / WIDTH][i % WIDTH], sizeof(cell));
}

void peer_run(long steps)
{
    for (long step = 0; step < steps; step++) {
        const starpu_data_handle_t *old = handles[step % 2];
        for (int i = 0; i < WIDTH; i++) {
            struct starpu_task *task = starpu_task_create();
            task->cl = &codelet;
            task->handles[0] = old[i - (i > 0)];
            task->handles[1] = old[i];
            task->handles[2] = old[i + (i < WIDTH - 1)];
            task->handles[3] = handles[!(step % 2)][i];
            if (starpu_task_submit(task) != 0)
                exit(1);
        }
    }
    starpu_task_wait_for_all();
}

void peer_stop(void)
{
    for (int i = 0; i < 2 * WIDTH; i++)
        starpu_data_unregister(handles[i / WIDTH][i % WIDTH]);
    starpu_shutdown();
}
