/* Keeps the host's and the device's copies of each block coherent, within the device's capacity.
 * A block is copied when it is needed, and the least recently used makes room. */
#include <utlist.h>

#include "tasks/runtime/account.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"

/* The speed of copying is a moving average over about the last 20 copies. */
#define OLD_WEIGHT 0.95

static int check(forerun_runtime *runtime, int status, const char *what)
{
    return status ? fr_run_fail(runtime,
                                "rank %d: %s fails on the %s device with error %d; look "
                                "that up, or run without the device",
                                runtime->rank, what, runtime->device_name, status)
                  : 0;
}

static int copy(fr_worker *worker, fr_data_block *block, bool to_device)
{
    fr_device *device = worker->runtime->device;
    if (!block->size)
        return 0;
    fr_switch(worker, FR_PHASE_TRANSFERS);
    int64_t begin = worker->since;
    int status =
        device->driver->copy(device->driver, block->buffer, block->memory, block->size, to_device);
    fr_switch(worker, FR_PHASE_TRANSFERS);
    worker->tallies[FR_TALLY_DEVICE_BYTES] += block->size;
    device->copied_ticks = device->copied_ticks * OLD_WEIGHT + (double)(worker->since - begin);
    device->copied_bytes = device->copied_bytes * OLD_WEIGHT + (double)block->size;
    FR_POKE(device->ticks_per_byte, device->copied_ticks / device->copied_bytes);
    return check(worker->runtime, status, "a copy");
}

static void write_back(fr_worker *worker, fr_data_block *block)
{
    if (FR_PEEK(block->state) & FR_STALE_ON_HOST)
        copy(worker, block, false);
}

/* Returns the buffer that it had. */
static void *detach(fr_device *device, fr_data_block *block)
{
    void *buffer = block->buffer;
    DL_DELETE(device->blocks, block);
    device->used -= block->size;
    block->buffer = NULL;
    FR_RELEASE(block->state, 0);
    return buffer;
}

static int make_room(fr_worker *worker, fr_data_block *block)
{
    fr_device *device = worker->runtime->device;
    fr_driver *driver = device->driver;
    void *buffer = NULL;
    while (!buffer && (device->used + block->size > device->capacity ||
                       !(buffer = driver->allocate(driver, block->size ? block->size : 1)))) {
        fr_data_block *victim = device->blocks;
        while (victim && victim->is_pinned)
            victim = victim->next;
        if (!victim)
            return fr_run_fail(worker->runtime,
                               "rank %d: the data of one task does not fit the device's %s; make "
                               "tasks smaller, or raise device-memory",
                               worker->runtime->rank, fr_show_bytes((double)device->capacity).text);
        write_back(worker, victim);
        worker->tallies[FR_TALLY_EVICTIONS]++;
        buffer = detach(device, victim);
        if (victim->size != block->size) {
            driver->release(driver, buffer);
            buffer = NULL;
        }
    }
    block->buffer = buffer;
    device->used += block->size;
    DL_APPEND(device->blocks, block);
    return 0;
}

static int stage_on_device(fr_worker *worker, fr_data_block *block, int mode)
{
    fr_device *device = worker->runtime->device;
    if (block->buffer) {
        DL_DELETE(device->blocks, block);
        DL_APPEND(device->blocks, block);
    } else if (make_room(worker, block) != 0) {
        return -1;
    }
    uint8_t state = FR_PEEK(block->state);
    if (mode & FORERUN_READ && !(state & FR_ON_DEVICE) && copy(worker, block, true) != 0)
        return -1;
    FR_RELEASE(block->state, (uint8_t)(state | FR_HAS_BUFFER | FR_ON_DEVICE |
                                       (mode & FORERUN_WRITE ? FR_STALE_ON_HOST : 0)));
    return 0;
}

void fr_stage_home(fr_worker *worker, fr_data_block *block, int mode)
{
    fr_device *device = worker->runtime->device;
    uint8_t in_the_way = mode & FORERUN_WRITE ? FR_ON_DEVICE : FR_STALE_ON_HOST;
    if (!device || !(FR_ACQUIRE(block->state) & in_the_way))
        return;
    fr_task_phase before = fr_switch(worker, FR_PHASE_TRANSFERS);
    fr_take_lock(&device->lock);
    if (mode & FORERUN_READ)
        write_back(worker, block);
    FR_RELEASE(block->state, FR_PEEK(block->state) & (uint8_t) ~(in_the_way | FR_STALE_ON_HOST));
    fr_unlock(&device->lock);
    fr_switch(worker, before);
}

static void pin(const fr_runtime_job *job, bool is_pinned)
{
    for (const fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count; claim++)
        fr_block_of(claim)->is_pinned = is_pinned;
}

int fr_stage(fr_worker *worker, const fr_runtime_job *job)
{
    fr_device *device = worker->runtime->device;
    const fr_data_claim *end = job->claims + job->claim_count;
    int status = 0;
    fr_switch(worker, FR_PHASE_TRANSFERS);
    if (fr_drives_device(worker)) {
        fr_take_lock(&device->lock);
        if (device->driver->enter)
            status = check(worker->runtime, device->driver->enter(device->driver), "a task");
        pin(job, true);
        for (const fr_data_claim *claim = job->claims; claim < end && status == 0; claim++)
            status = stage_on_device(worker, fr_block_of(claim), claim->mode);
        pin(job, false);
        fr_unlock(&device->lock);
    } else {
        for (const fr_data_claim *claim = job->claims; claim < end; claim++)
            fr_stage_home(worker, fr_block_of(claim), claim->mode);
    }
    fr_switch(worker, FR_PHASE_QUEUES);
    return fr_has_failed(worker->runtime) ? -1 : status;
}

void fr_device_finish(fr_worker *worker)
{
    fr_driver *driver = worker->runtime->device->driver;
    check(worker->runtime, driver->finish(driver), "a task");
}

void fr_block_forget(fr_worker *worker, fr_data_block *block)
{
    fr_device *device = worker->runtime->device;
    if (!device || !FR_ACQUIRE(block->state))
        return;
    fr_take_lock(&device->lock);
    if (block->buffer)
        device->driver->release(device->driver, detach(device, block));
    fr_unlock(&device->lock);
}

void fr_stage_all_home(fr_worker *worker)
{
    fr_device *device = worker->runtime->device;
    fr_switch(worker, FR_PHASE_TRANSFERS);
    fr_take_lock(&device->lock);
    while (device->blocks) {
        write_back(worker, device->blocks);
        device->driver->release(device->driver, detach(device, device->blocks));
    }
    fr_unlock(&device->lock);
}
