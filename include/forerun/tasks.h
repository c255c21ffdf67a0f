/* A distributed task runtime. Link with -lforerun-tasks; docs/tasks.md is the manual.
 *
 *     forerun_runtime *runtime = forerun_start(settings, &error);
 *     int kind = forerun_define(runtime, "scale", scale);
 *     forerun_data *x = forerun_declare(runtime, key, owner, memory, size);
 *     forerun_run(runtime, program, context, &error);     the program submits tasks
 *     forerun_stop(runtime);
 *
 * Functions that take the runtime are for one thread, between runs; its getters may be called at
 * any time. Functions that take a task are for the function that was handed that task, which must
 * not leave by an exception or longjmp. To call MPI during a run, start it yourself with
 * MPI_THREAD_MULTIPLE. */
#ifndef FORERUN_TASKS_H
#define FORERUN_TASKS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct forerun_runtime forerun_runtime;
typedef struct forerun_data forerun_data;
typedef struct forerun_task forerun_task;

typedef struct {
    char text[1024];
    int is_usage; /* a setting is at fault */
} forerun_error;

/* `argument` is the task's own copy, aligned to 16 bytes. */
typedef void forerun_function(forerun_task *task, const void *argument);

enum { FORERUN_MAX_ARGUMENT = 32768, FORERUN_MAX_ACCESSES = 1 << 16, FORERUN_MAX_WORKERS = 1024 };

enum {
    FORERUN_READ = 1,
    FORERUN_WRITE = 2, /* all of it: the old contents are not fetched */
    FORERUN_UPDATE = 3,
    FORERUN_CONSUME = 5 /* reads for the last time: memory of the runtime's is then freed */
};

typedef struct {
    forerun_data *data;
    int mode;
    /* 0 takes the order of creation. N starts once N - 1 accesses to the datum have ended in this
     * run, whoever created them, and whenever. */
    uint64_t turn;
} forerun_access;

#define FORERUN_ON(rank) ((rank) + 1)

/* Zero is the default of each field but the kind. All of it is copied. */
typedef struct {
    int kind;
    const forerun_access *accesses;
    int access_count;
    const void *argument;
    size_t argument_size;
    int place; /* FORERUN_ON(rank); else the owner of what it writes, or reads, first; else here */
    int movable; /* under the dynamic model, another rank may steal it */
    int priority; /* the highest goes first, under the policy `priority` */
    int team; /* so many workers call the function together; at most all of the rank's */
} forerun_spec;

/* All ranks call these together. */

/* `settings` are texts such as "workers=4" and end in NULL; the pointer may be NULL. Starts MPI
 * unless the program has. Returns NULL and fills `error` on all ranks if it fails on any. */
forerun_runtime *forerun_start(const char *const *settings, forerun_error *error);
/* Calls `program` on each rank with `context` as its argument, and waits for all tasks. Data is
 * then back in its owner's memory. If a task fails or can never start, all ranks return -1 with the
 * same text, and so do later runs. */
int forerun_run(forerun_runtime *runtime, forerun_function *program, void *context,
                forerun_error *error);
enum { FORERUN_SUM, FORERUN_MAX };
/* Combines the values of all ranks, in place, between runs. */
void forerun_reduce(forerun_runtime *runtime, double *values, size_t count, int operation);
/* Ends MPI if it started it. Accepts NULL. */
void forerun_stop(forerun_runtime *runtime);

/* A mistake in one of the next three makes the next run fail, with its description. */

/* Returns the kind. All ranks define the same kinds in the same order. `cpu` may be NULL if a
 * version for the device follows. */
int forerun_define(forerun_runtime *runtime, const char *name, forerun_function *cpu);
/* `device` is "opencl" or "cuda". The function enqueues its work; the runtime waits for it. */
void forerun_define_device(forerun_runtime *runtime, int kind, const char *device,
                           forerun_function *function);
/* `key` names the datum on all ranks. Its owner declares it, and so does a rank that creates tasks
 * on it. `memory` counts on the owner alone; if NULL, the runtime provides it at the first use, and
 * it is zeros if that reads. */
forerun_data *forerun_declare(forerun_runtime *runtime, uint64_t key, int owner, void *memory,
                              size_t size);

int forerun_rank(const forerun_runtime *runtime);
int forerun_ranks(const forerun_runtime *runtime);
/* Of this rank, without the one that drives its device. */
int forerun_workers(const forerun_runtime *runtime);
/* The value in force of "model", "policy", "transport", "device" or "placement"; else NULL. */
const char *forerun_setting(const forerun_runtime *runtime, const char *name);
/* The cl_command_queue or cudaStream_t of this rank's device, or NULL. */
void *forerun_device_queue(const forerun_runtime *runtime);

/* These four return -1 once the run has failed, and else 0. */

/* For the program alone. A task must be submitted by the rank that runs it and by the owners of
 * its data, in the same order; other ranks may leave it out. It may run earlier tasks meanwhile. */
int forerun_submit(forerun_task *program, const forerun_spec *spec);
/* For any task, and on one rank: the runtime tells the others. Under the bulk model a task's
 * children start in the next step. */
int forerun_spawn(forerun_task *task, const forerun_spec *spec);
/* For the program, on all ranks: waits for all tasks so far, and for their children. It may then
 * read and change the data that it owns, until any rank creates a task on that. */
int forerun_wait(forerun_task *program);
/* Waits likewise under the bulk model alone, and leaves the data where it is. */
int forerun_step(forerun_task *program);

/* Ends the run on all ranks. The caller should return. */
void forerun_fail(forerun_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The memory of an access, or NULL if it has no such one. In a device's version it is a cl_mem or a
 * device pointer. */
void *forerun_memory(const forerun_task *task, int access);
/* What this rank passed to forerun_run. */
void *forerun_context(const forerun_task *task);
/* From 0; forerun_workers() in a device's version. */
int forerun_worker(const forerun_task *task);

/* A task without a team is a team of one. */
int forerun_team_size(const forerun_task *task);
int forerun_team_member(const forerun_task *task);
/* Returns -1 without waiting once the run has failed. */
int forerun_team_barrier(forerun_task *task);
/* All members call it. They take pieces of `chunk` from 0 up to `count`, and meet at a barrier. */
int forerun_team_for(forerun_task *task, int64_t count, int64_t chunk,
                     void (*body)(void *context, int64_t begin, int64_t end), void *context);

/* The name of a measure, counting from 0; NULL after the last. Names that end in "_s" are seconds,
 * and add up to "wall" for each worker. */
const char *forerun_measure_name(int measure);
/* A worker's sum over all runs so far; NaN if there is no such worker or measure. */
double forerun_measure(const forerun_runtime *runtime, int worker, const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
