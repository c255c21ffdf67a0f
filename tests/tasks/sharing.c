/* sharing NAME [SETTING]...: programs that check what they and their tasks see of data. The last
 * rank owns `result`, and rank 0 the rest. */
#include <forerun/tasks.h>
#include <stdio.h>
#include <string.h>

#ifdef FR_HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#endif

enum { SMALL = 1 << 15, LARGE = 1 << 18, VERSIONS = 300, MOST_AHEAD = 100 };
enum { APPENDS, COPIES, BEGETS, PRODUCES, CHECKS };

static forerun_runtime *runtime;
static forerun_data *value, *result, *fresh, *products[2], *counts[2];
static long value_memory, result_memory;

static long *memory_of(const forerun_task *task, int access)
{
    return forerun_memory(task, access);
}

static void expect(forerun_task *task, int rank, long found, long expected)
{
    if (forerun_rank(runtime) == rank && found != expected)
        forerun_fail(task, "found %ld, expected %ld", found, expected);
}

static void submit(forerun_task *task, int kind, long number, forerun_access one,
                   forerun_access two)
{
    forerun_submit(task, &(forerun_spec){kind, (forerun_access[]){one, two}, two.data ? 2 : 1,
                                         &number, .argument_size = sizeof number});
}

static void appends(forerun_task *task, const void *digit)
{
    *memory_of(task, 0) = *memory_of(task, 0) * 10 + *(const long *)digit;
}

static void copies(forerun_task *task, const void *argument)
{
    (void)argument;
    *memory_of(task, 0) = *memory_of(task, 1);
}

#ifdef FR_HAVE_OPENCL
static void copies_on_device(forerun_task *task, const void *argument)
{
    (void)argument;
    clEnqueueCopyBuffer(forerun_device_queue(runtime), forerun_memory(task, 1),
                        forerun_memory(task, 0), 0, 0, sizeof(long), 0, NULL, NULL);
}
#endif

static void begets(forerun_task *task, const void *digit)
{
    forerun_spawn(task, &(forerun_spec){APPENDS, &(forerun_access){value, FORERUN_UPDATE, 0}, 1,
                                        digit, .argument_size = sizeof(long)});
}

static void produces(forerun_task *task, const void *argument)
{
    (void)argument;
    *memory_of(task, 0) = ++*memory_of(task, 1);
}

static void checks(forerun_task *task, const void *version)
{
    expect(task, forerun_rank(runtime), *memory_of(task, 1), *(const long *)version);
}

static void play_pauses(forerun_task *task, const void *argument)
{
    (void)argument;
    for (value_memory = 1; value_memory <= 3; value_memory++) {
        submit(task, COPIES, 0, (forerun_access){result, FORERUN_WRITE, 0},
               (forerun_access){value, FORERUN_READ, 0});
        forerun_wait(task);
        expect(task, forerun_ranks(runtime) - 1, result_memory, value_memory);
    }
}

/* The policy `locality` deals the parents out, as nothing has written their datum. */
static void play_children(forerun_task *task, const void *argument)
{
    (void)argument;
    for (long digit = 1; digit <= 8; digit++)
        submit(task, BEGETS, digit, (forerun_access){fresh, FORERUN_READ, (uint64_t)digit},
               (forerun_access){0});
    forerun_wait(task);
    expect(task, 0, value_memory, 12345678);
}

static void play_zeros(forerun_task *task, const void *argument)
{
    (void)argument;
    submit(task, CHECKS, 0, (forerun_access){result, FORERUN_WRITE, 0},
           (forerun_access){fresh, FORERUN_READ, 0});
}

/* The readers wait for a turn that never comes, so the run fails once the owner has made all that
 * it can. */
static void play_pipeline(forerun_task *task, const void *is_blocked)
{
    for (long version = 1; version <= VERSIONS; version++) {
        for (int size = 0; size < 2; size++) {
            submit(task, PRODUCES, 0, (forerun_access){products[size], FORERUN_WRITE, 0},
                   (forerun_access){counts[size], FORERUN_UPDATE, 0});
            submit(task, CHECKS, version,
                   (forerun_access){result, FORERUN_UPDATE, is_blocked ? 2 : 0},
                   (forerun_access){products[size], FORERUN_READ, 0});
        }
    }
}

static const char *run_pipelines(void)
{
    static forerun_error error;
    static long made[2];
    for (int size = 0; size < 2; size++) {
        products[size] =
            forerun_declare(runtime, 10 + (uint64_t)size, 0, NULL, size ? LARGE : SMALL);
        counts[size] = forerun_declare(runtime, 20 + (uint64_t)size, 0, &made[size], sizeof *made);
    }
    if (forerun_run(runtime, play_pipeline, NULL, &error) != 0)
        return error.text;
    made[0] = made[1] = 0;
    if (forerun_run(runtime, play_pipeline, made, &error) == 0)
        return "the blocked readers have run";
    return made[0] > MOST_AHEAD || made[1] > MOST_AHEAD ? "the owner has run far ahead" : NULL;
}

int main(int argc, char **argv)
{
    forerun_error error;
    if (argc < 2 || !(runtime = forerun_start((const char **)argv + 2, &error)))
        return fprintf(stderr, "%s\n", argc < 2 ? "too few words" : error.text) > 0;
    const char *const names[] = {"appends", "copies", "begets", "produces", "checks"};
    forerun_function *const functions[] = {appends, copies, begets, produces, checks};
    for (int kind = APPENDS; kind <= CHECKS; kind++)
        forerun_define(runtime, names[kind], functions[kind]);
#ifdef FR_HAVE_OPENCL
    forerun_define_device(runtime, COPIES, "opencl", copies_on_device);
#endif
    value = forerun_declare(runtime, 0, 0, &value_memory, sizeof(long));
    result = forerun_declare(runtime, 1, forerun_ranks(runtime) - 1, &result_memory, sizeof(long));
    fresh = forerun_declare(runtime, 2, 0, NULL, SMALL);
    forerun_function *play = strcmp(argv[1], "pauses") == 0     ? play_pauses
                             : strcmp(argv[1], "children") == 0 ? play_children
                             : strcmp(argv[1], "zeros") == 0    ? play_zeros
                                                                : NULL;
    const char *fault = !play                                      ? run_pipelines()
                        : forerun_run(runtime, play, NULL, &error) ? error.text
                                                                   : NULL;
    if (fault)
        fprintf(stderr, "%s\n", fault);
    forerun_stop(runtime);
    return fault != NULL;
}
