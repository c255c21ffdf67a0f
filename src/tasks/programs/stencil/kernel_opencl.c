#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "tasks/programs/stencil/kernel.h"

static const char *source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "typedef __global const double *in;\n"
    "typedef __global double *out;\n"
    "__kernel void step_block(in old, in h0, in h1, in h2, in h3, in h4, in h5, out next,\n"
    "                         out f0, out f1, out f2, out f3, out f4, out f5) {\n"
    "  long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "  long nx = get_global_size(0), ny = get_global_size(1), nz = get_global_size(2);\n"
    "  long yz = z * ny + y, xz = z * nx + x, xy = y * nx + x, at = yz * nx + x;\n"
    "  double sum = old[at];\n"
    "  sum += x > 0 ? old[at - 1] : h0 ? h0[yz] : 0;\n"
    "  sum += x < nx - 1 ? old[at + 1] : h1 ? h1[yz] : 0;\n"
    "  sum += y > 0 ? old[at - nx] : h2 ? h2[xz] : 0;\n"
    "  sum += y < ny - 1 ? old[at + nx] : h3 ? h3[xz] : 0;\n"
    "  sum += z > 0 ? old[at - nx * ny] : h4 ? h4[xy] : 0;\n"
    "  sum += z < nz - 1 ? old[at + nx * ny] : h5 ? h5[xy] : 0;\n"
    "  next[at] = sum *= 1.0 / 7;\n"
    "  if (x == 0 && f0) f0[yz] = sum;\n"
    "  if (x == nx - 1 && f1) f1[yz] = sum;\n"
    "  if (y == 0 && f2) f2[xz] = sum;\n"
    "  if (y == ny - 1 && f3) f3[xz] = sum;\n"
    "  if (z == 0 && f4) f4[xy] = sum;\n"
    "  if (z == nz - 1 && f5) f5[xy] = sum;\n"
    "}\n";

void *stencil_opencl_build(void *queue, forerun_error *error)
{
    cl_context context = NULL;
    cl_int status;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    status = status ? status : clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = status ? NULL : clCreateKernel(program, "step_block", &status);
    if (program)
        clReleaseProgram(program);
    snprintf(error->text, sizeof error->text,
             "the OpenCL kernel does not build: error %d; the device needs double precision",
             status);
    return kernel;
}

void stencil_opencl_free(void *kernel)
{
    if (kernel)
        clReleaseKernel(kernel);
}

int stencil_opencl_step(void *queue, void *kernel, const block_view *view)
{
    const void *buffers[2 * (1 + SIDES)] = {view->old_cells, [1 + SIDES] = view->new_cells};
    for (int side = 0; side < SIDES; side++) {
        buffers[1 + side] = view->halos[side];
        buffers[2 + SIDES + side] = view->faces[side];
    }
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < 2 * (1 + SIDES) && !status; i++)
        status = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    const size_t size[] = {(size_t)view->size[0], (size_t)view->size[1], (size_t)view->size[2]};
    return status ? status
                  : clEnqueueNDRangeKernel(queue, kernel, 3, NULL, size, NULL, 0, NULL, NULL);
}
