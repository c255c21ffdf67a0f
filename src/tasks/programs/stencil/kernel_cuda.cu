/* The stencil's kernel for CUDA. */
extern "C" {
#include "tasks/programs/stencil/kernel.h"
}

static __device__ double halo(const block_view &view, int side, long at)
{
    return view.halos[side] ? view.halos[side][at] : 0;
}

static __global__ void step_block(block_view view)
{
    long x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, z = blockIdx.z;
    long nx = view.size[0], ny = view.size[1], nz = view.size[2];
    if (x >= nx)
        return;
    const long on_face[] = {z * ny + y, z * nx + x, y * nx + x}, strides[] = {1, nx, nx * ny};
    const bool is_outer[] = {x == 0, x == nx - 1, y == 0, y == ny - 1, z == 0, z == nz - 1};
    long at = on_face[0] * nx + x;
    double sum = view.old_cells[at];
    for (int side = 0; side < SIDES; side++)
        sum += is_outer[side] ? halo(view, side, on_face[side / 2])
                              : view.old_cells[at + (side % 2 ? 1 : -1) * strides[side / 2]];
    view.new_cells[at] = sum *= STENCIL_WEIGHT;
    for (int side = 0; side < SIDES; side++)
        if (is_outer[side] && view.faces[side])
            view.faces[side][on_face[side / 2]] = sum;
}

int stencil_cuda_step(void *stream, const block_view *view)
{
    const unsigned threads = 64;
    dim3 blocks((view->size[0] + threads - 1) / threads, view->size[1], view->size[2]);
    step_block<<<blocks, threads, 0, (cudaStream_t)stream>>>(*view);
    return cudaGetLastError();
}
