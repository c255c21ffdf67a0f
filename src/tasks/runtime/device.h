/* A rank's device: its driver, the data staged in its memory, and which tasks go there. One more
 * worker drives it, a task at a time. */
#ifndef FR_TASKS_RUNTIME_DEVICE_H
#define FR_TASKS_RUNTIME_DEVICE_H

#include "tasks/runtime/settings.h"

/* Any thread may call these. `copy` and `finish` block, and return 0 or the driver's error. */
typedef struct fr_driver fr_driver;
struct fr_driver {
    size_t memory_bytes, largest_buffer;
    void *queue;
    void *(*allocate)(fr_driver *self, size_t size); /* NULL if it is full */
    void (*release)(fr_driver *self, void *buffer);
    int (*copy)(fr_driver *self, void *buffer, void *memory, size_t size, bool to_device);
    int (*finish)(fr_driver *self); /* all that is in the queue */
    void (*close)(fr_driver *self);
    int (*enter)(fr_driver *self); /* before a task; may be NULL */
};

/* They take device number `index`, modulo the number that there are. NULL fills err. */
fr_driver *fr_opencl_driver(unsigned index, fr_error *err);
fr_driver *fr_cuda_driver(unsigned index, fr_error *err);

/* A block's state. */
enum { FR_HAS_BUFFER = 1, FR_ON_DEVICE = 2, FR_STALE_ON_HOST = 4 };

struct fr_device {
    fr_driver *driver;
    size_t capacity;
    bool is_preferred;

    fr_lock lock; /* of staging */
    size_t used;
    fr_data_block *blocks; /* that have a buffer, the least recently used first */
    double copied_ticks, copied_bytes; /* lately */
    _Atomic double ticks_per_byte;

    _Alignas(FR_LINE) fr_lock placing;
    double backlog[2]; /* expected ticks, on the CPUs and on the device */
};

/* placement.c */

int fr_device_open(forerun_runtime *runtime, const fr_runtime_settings *settings, fr_error *err);
void fr_device_close(forerun_runtime *runtime);
/* Whether a task that is ready goes to the device. */
bool fr_device_place(forerun_runtime *runtime, fr_runtime_job *job);
/* For a task that was placed on the CPUs and leaves the rank. */
void fr_device_withdraw(forerun_runtime *runtime, const fr_runtime_job *job);
void fr_device_learn(fr_worker *worker, const fr_runtime_job *job, int64_t ticks);

/* staging.c. A fault of the device fails the run. */

/* Brings a task's data to where this worker needs it. */
int fr_stage(fr_worker *worker, const fr_runtime_job *job);
/* Waits for a task's kernels. Only staging for the next task evicts, so its data is safe. */
void fr_device_finish(fr_worker *worker);
/* These two do nothing without a device. */
void fr_stage_home(fr_worker *worker, fr_data_block *block, int mode);
void fr_block_forget(fr_worker *worker, fr_data_block *block);
/* Empties the device. */
void fr_stage_all_home(fr_worker *worker);

#endif
