/* A user's first program on the task library. Prints 42. */
#include <forerun/annotate.h>
#include <forerun/tasks.h>
#include <stdio.h>

static int answer = 21, kind;
static forerun_data *datum;

static void twice(forerun_task *task, const void *argument)
{
    (void)argument;
    *(int *)forerun_memory(task, 0) *= 2;
}

static void program(forerun_task *task, const void *argument)
{
    (void)argument;
    forerun_spawn(task, &(forerun_spec){.kind = kind,
                                        .accesses = &(forerun_access){datum, FORERUN_UPDATE, 0},
                                        .access_count = 1});
}

int main(void)
{
    forerun_error error;
    forerun_runtime *runtime = forerun_start(NULL, &error);
    if (!runtime)
        return 1;
    kind = forerun_define(runtime, "twice", twice);
    datum = forerun_declare(runtime, 1, 0, &answer, sizeof answer);
    forerun_begin("run");
    int status = forerun_run(runtime, program, NULL, &error);
    forerun_end("run");
    forerun_stop(runtime);
    printf("%d\n", answer);
    return status != 0;
}
