#include "tasks/programs/stencil/kernel.h"

#include <string.h>

enum { LONGEST_EDGE = 4096 };

static const double zeros[LONGEST_EDGE];

static const double *halo_row(const block_view *view, int side, size_t row)
{
    return view->halos[side] ? view->halos[side] + row * (size_t)view->size[0] : zeros;
}

static void step_row(const block_view *view, int y, int z)
{
    size_t nx = (size_t)view->size[0], ny = (size_t)view->size[1], row = (size_t)z * ny + (size_t)y;
    const double *restrict own = view->old_cells + row * nx;
    const double *restrict south = y ? own - nx : halo_row(view, 2, (size_t)z);
    const double *restrict north = y + 1 < view->size[1] ? own + nx : halo_row(view, 3, (size_t)z);
    const double *restrict below = z ? own - nx * ny : halo_row(view, 4, (size_t)y);
    const double *restrict above =
        z + 1 < view->size[2] ? own + nx * ny : halo_row(view, 5, (size_t)y);
    double *restrict out = view->new_cells + row * nx;
    double west = view->halos[0] ? view->halos[0][row] : 0,
           east = view->halos[1] ? view->halos[1][row] : 0;
    size_t last = nx - 1;
    out[0] = (own[0] + west + (last ? own[1] : east) + south[0] + north[0] + below[0] + above[0]) *
             STENCIL_WEIGHT;
    for (size_t x = 1; x < last; x++)
        out[x] = (own[x] + own[x - 1] + own[x + 1] + south[x] + north[x] + below[x] + above[x]) *
                 STENCIL_WEIGHT;
    if (last)
        out[last] = (own[last] + own[last - 1] + east + south[last] + north[last] + below[last] +
                     above[last]) *
                    STENCIL_WEIGHT;
}

void stencil_copy_faces(const block_view *view, int begin, int end)
{
    size_t nx = (size_t)view->size[0], ny = (size_t)view->size[1];
    for (size_t z = (size_t)begin; z < (size_t)end; z++) {
        const double *plane = view->new_cells + z * nx * ny;
        for (size_t high = 0; high < 2; high++) {
            for (size_t y = 0; view->faces[high] && y < ny; y++)
                view->faces[high][z * ny + y] = plane[y * nx + high * (nx - 1)];
            if (view->faces[2 + high])
                memcpy(view->faces[2 + high] + z * nx, plane + high * (ny - 1) * nx,
                       nx * sizeof *plane);
            if (view->faces[4 + high] && z == high * (size_t)(view->size[2] - 1))
                memcpy(view->faces[4 + high], plane, nx * ny * sizeof *plane);
        }
    }
}

void stencil_planes(void *view, int64_t begin, int64_t end)
{
    for (int z = (int)begin; z < end; z++) {
        for (int y = 0; y < ((const block_view *)view)->size[1]; y++)
            step_row(view, y, z);
        stencil_copy_faces(view, z, z + 1);
    }
}
