/* One Jacobi step of the seven-point stencil on a block, on the CPU and on devices. All versions
 * add in the same order, so they agree to the bit. */
#ifndef FR_TASKS_PROGRAMS_STENCIL_KERNEL_H
#define FR_TASKS_PROGRAMS_STENCIL_KERNEL_H

#include <forerun/tasks.h>

/* Sides go -x, +x, -y, +y, -z, +z. A face lists its cells with the lower axis running fastest. */
enum { SIDES = 6 };
#define STENCIL_WEIGHT (1.0 / 7)

/* Pointers are the device's in its version. A side on the grid's edge has NULL for both faces. */
typedef struct {
    int size[3];
    const double *old_cells, *halos[SIDES];
    double *new_cells, *faces[SIDES];
} block_view;

/* Planes from `begin` up to `end`. `view` is a block_view. */
void stencil_planes(void *view, int64_t begin, int64_t end);
/* Copies those planes' share of the faces from the new cells. */
void stencil_copy_faces(const block_view *view, int begin, int end);

/* Builds the kernel for the queue's device. Returns NULL and fills `error`. */
void *stencil_opencl_build(void *queue, forerun_error *error);
void stencil_opencl_free(void *kernel);
/* They enqueue a step, and return 0 or the device's error. */
int stencil_opencl_step(void *queue, void *kernel, const block_view *view);
int stencil_cuda_step(void *stream, const block_view *view);

#endif
