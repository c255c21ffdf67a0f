/* Places each task where it is expected to end first: after the work that waits there, the copies
 * that it needs, and the time that tasks of its kind and size have taken there. */

#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"

/* The first task on each side is not believed, as it pays for compiling and for fresh pages. The
 * side that keeps losing is tried again now and then. */
enum { CPU, DEVICE, WARM_UP_TASKS = 4, RETRY_AFTER = 256 };
/* The weight of the latest task in the moving average of a kind's cost. */
#define NEW_WEIGHT 0.125
/* The driver and the kernels need some of the device's memory too. */
#define USABLE_SHARE 0.9

int fr_device_open(forerun_runtime *runtime, const fr_runtime_settings *settings, fr_error *err)
{
    fr_driver *driver = (settings->device == FR_DEVICE_CUDA ? fr_cuda_driver : fr_opencl_driver)(
        runtime->world ? (unsigned)runtime->world->host_rank : 0, err);
    if (!driver)
        return -1;
    double usable = USABLE_SHARE * (double)driver->memory_bytes;
    runtime->device = FR_NEW_LINES(fr_device, 1);
    runtime->device->driver = driver;
    runtime->device->capacity =
        (size_t)(settings->device_bytes > 0 && settings->device_bytes < usable
                     ? settings->device_bytes
                     : usable);
    runtime->device->is_preferred = settings->placement == FR_PLACE_ON_DEVICE;
    return 0;
}

void fr_device_close(forerun_runtime *runtime)
{
    if (runtime->device)
        runtime->device->driver->close(runtime->device->driver);
    free(runtime->device);
}

void *forerun_device_queue(const forerun_runtime *runtime)
{
    return runtime->device ? runtime->device->driver->queue : NULL;
}

typedef struct {
    size_t bytes, largest;
    double missing[2]; /* bytes that would have to be copied */
} footprint;

static footprint measure(const fr_runtime_job *job)
{
    footprint print = {0};
    for (const fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count;
         claim++) {
        fr_data_block *block = fr_block_of(claim);
        uint8_t state = FR_PEEK(block->state);
        double read = claim->mode & FORERUN_READ ? (double)block->size : 0;
        print.bytes += block->size;
        print.largest = block->size > print.largest ? block->size : print.largest;
        print.missing[CPU] += state & FR_STALE_ON_HOST ? read : 0;
        print.missing[DEVICE] += state & FR_ON_DEVICE ? 0 : read;
    }
    return print;
}

static fr_cost *cost_of(fr_kind *kind, size_t bytes)
{
    size_t class = 64 - (size_t)__builtin_clzll(bytes | 1);
    FR_EXTEND(kind->costs, class + 1);
    return &kind->costs.at[class];
}

static int choose(const forerun_runtime *runtime, fr_cost *cost, const footprint *print)
{
    fr_device *device = runtime->device;
    if (cost->tried[DEVICE] < WARM_UP_TASKS || cost->tried[CPU] < WARM_UP_TASKS)
        return cost->tried[DEVICE] <= cost->tried[CPU];
    if (cost->measured[DEVICE] < 2 || cost->measured[CPU] < 2)
        return CPU;
    double ends[2];
    for (int side = CPU; side <= DEVICE; side++)
        ends[side] = device->backlog[side] / (side == CPU ? runtime->worker_count : 1) +
                     print->missing[side] * FR_PEEK(device->ticks_per_byte) + cost->ticks[side];
    int side = ends[DEVICE] < ends[CPU];
    cost->streak = side == cost->winner ? cost->streak + 1 : 0;
    cost->winner = side;
    return cost->streak % RETRY_AFTER == RETRY_AFTER - 1 ? !side : side;
}

bool fr_device_place(forerun_runtime *runtime, fr_runtime_job *job)
{
    fr_device *device = runtime->device;
    fr_kind *kind = &runtime->kinds.at[job->kind];
    footprint print = measure(job);
    bool fits = print.bytes <= device->capacity && print.largest <= device->driver->largest_buffer;
    fr_take_lock(&device->placing);
    fr_cost *cost = cost_of(kind, print.bytes);
    int side = !kind->cpu               ? DEVICE
               : !kind->device || !fits ? CPU
               : device->is_preferred   ? DEVICE
                                        : choose(runtime, cost, &print);
    cost->tried[side] += cost->tried[side] < WARM_UP_TASKS;
    job->expected_ticks =
        (float)(cost->ticks[side] + print.missing[side] * FR_PEEK(device->ticks_per_byte));
    device->backlog[side] += job->expected_ticks;
    fr_unlock(&device->placing);
    return side == DEVICE;
}

void fr_device_withdraw(forerun_runtime *runtime, const fr_runtime_job *job)
{
    fr_take_lock(&runtime->device->placing);
    runtime->device->backlog[CPU] -= job->expected_ticks;
    fr_unlock(&runtime->device->placing);
}

void fr_device_learn(fr_worker *worker, const fr_runtime_job *job, int64_t ticks)
{
    fr_device *device = worker->runtime->device;
    int side = fr_drives_device(worker);
    size_t bytes = measure(job).bytes;
    fr_take_lock(&device->placing);
    fr_cost *cost = cost_of(&worker->runtime->kinds.at[job->kind], bytes);
    cost->measured[side] += cost->measured[side] < WARM_UP_TASKS;
    cost->ticks[side] +=
        ((double)ticks - cost->ticks[side]) * (cost->measured[side] <= 2 ? 1 : NEW_WEIGHT);
    device->backlog[side] -= job->expected_ticks;
    fr_unlock(&device->placing);
}
