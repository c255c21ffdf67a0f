/* A device through OpenCL. Copies have a queue of their own, so that they need not wait for a
 * kernel. GPUs and accelerators come before other devices. */
#include "tasks/runtime/device.h"

#ifndef FR_HAVE_OPENCL

fr_driver *fr_opencl_driver(unsigned index, fr_error *err)
{
    (void)index;
    fr_fail(err, "this build has no OpenCL; install it (ocl-icd-opencl-dev) and build again");
    return NULL;
}

#else

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

typedef struct {
    fr_driver calls;
    cl_context context;
    cl_command_queue copies;
} opencl;

static void *allocate(fr_driver *self, size_t size)
{
    return clCreateBuffer(((opencl *)self)->context, CL_MEM_READ_WRITE, size, NULL, NULL);
}

static void release(fr_driver *self, void *buffer)
{
    (void)self;
    clReleaseMemObject(buffer);
}

static int copy(fr_driver *self, void *buffer, void *memory, size_t size, bool to_device)
{
    cl_command_queue queue = ((opencl *)self)->copies;
    if (!to_device)
        return clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, memory, 0, NULL, NULL);
    /* A blocking write promises only that the host's memory has been read. */
    cl_int status = clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, memory, 0, NULL, NULL);
    return status ? status : clFinish(queue);
}

static int finish(fr_driver *self)
{
    return clFinish(self->queue);
}

static void close_all(fr_driver *driver)
{
    opencl *self = (opencl *)driver;
    if (driver->queue)
        clReleaseCommandQueue(driver->queue);
    if (self->copies)
        clReleaseCommandQueue(self->copies);
    if (self->context)
        clReleaseContext(self->context);
    free(self);
}

static cl_device_id find_device(cl_device_type type, unsigned index)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id devices[MOST_DEVICES];
    cl_uint platform_count = 0, count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, MOST_DEVICES, devices, &count) == CL_SUCCESS &&
            count)
            return devices[index % (count < MOST_DEVICES ? count : MOST_DEVICES)];
    return NULL;
}

fr_driver *fr_opencl_driver(unsigned index, fr_error *err)
{
    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, index);
    if (!device && !(device = find_device(CL_DEVICE_TYPE_ALL, index))) {
        fr_fail(err, "there is no OpenCL device; install a driver, such as PoCL (pocl-opencl-icd)");
        return NULL;
    }
    cl_ulong memory = 0, largest = 0;
    cl_int status;
    clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);
    opencl *self = FR_NEW(opencl, 1);
    self->calls =
        (fr_driver){memory, largest, NULL, allocate, release, copy, finish, close_all, NULL};
    self->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        self->copies = clCreateCommandQueue(self->context, device, 0, &status);
    if (status == CL_SUCCESS)
        self->calls.queue = clCreateCommandQueue(self->context, device, 0, &status);
    if (status == CL_SUCCESS)
        return &self->calls;
    fr_fail(err, "cannot open the OpenCL device: error %d; check it with clinfo", status);
    close_all(&self->calls);
    return NULL;
}

#endif
