/* A device through CUDA's runtime. */
#include "tasks/runtime/device.h"

#ifndef FR_HAVE_CUDART

fr_driver *fr_cuda_driver(unsigned index, fr_error *err)
{
    (void)index;
    fr_fail(err, "this build has no CUDA; put nvcc on the PATH and build again");
    return NULL;
}

#else

#include <cuda_runtime_api.h>

typedef struct {
    fr_driver calls;
    int number;
    cudaStream_t copies;
} cuda;

/* The current device is a property of the thread, and any worker may come here. */
static int enter(fr_driver *self)
{
    return (int)cudaSetDevice(((cuda *)self)->number);
}

static void *allocate(fr_driver *self, size_t size)
{
    void *buffer;
    return enter(self) == 0 && cudaMalloc(&buffer, size) == cudaSuccess ? buffer : NULL;
}

static void release(fr_driver *self, void *buffer)
{
    enter(self);
    cudaFree(buffer);
}

static int copy(fr_driver *self, void *buffer, void *memory, size_t size, bool to_device)
{
    cudaStream_t stream = ((cuda *)self)->copies;
    enter(self);
    cudaError_t status =
        to_device ? cudaMemcpyAsync(buffer, memory, size, cudaMemcpyHostToDevice, stream)
                  : cudaMemcpyAsync(memory, buffer, size, cudaMemcpyDeviceToHost, stream);
    return (int)(status ? status : cudaStreamSynchronize(stream));
}

static int finish(fr_driver *self)
{
    return (int)cudaStreamSynchronize(self->queue);
}

static void close_all(fr_driver *driver)
{
    cuda *self = (cuda *)driver;
    if (driver->queue)
        cudaStreamDestroy(driver->queue);
    if (self->copies)
        cudaStreamDestroy(self->copies);
    free(self);
}

fr_driver *fr_cuda_driver(unsigned index, fr_error *err)
{
    cuda *self = FR_NEW(cuda, 1);
    cudaStream_t queue = NULL;
    int count = 0;
    size_t available = 0, total;
    cudaError_t status = cudaGetDeviceCount(&count);
    self->number = count > 0 ? (int)(index % (unsigned)count) : 0;
    status = status ? status : cudaSetDevice(self->number);
    status = status ? status : cudaMemGetInfo(&available, &total);
    status = status ? status : cudaStreamCreateWithFlags(&self->copies, cudaStreamNonBlocking);
    status = status ? status : cudaStreamCreateWithFlags(&queue, cudaStreamNonBlocking);
    self->calls =
        (fr_driver){available, available, queue, allocate, release, copy, finish, close_all, enter};
    if (status == cudaSuccess)
        return &self->calls;
    fr_fail(err, "cannot open a CUDA device: %s; check it with nvidia-smi",
            cudaGetErrorString(status));
    close_all(&self->calls);
    return NULL;
}

#endif
