/* What the probed kernels take at another size, on other ranks and links. A size counts elements:
 * those of a vector, of a square matrix, or the points of a cubic grid. */
#ifndef FR_MACHINE_KERNELS_H
#define FR_MACHINE_KERNELS_H

#include "machine/machine.h"

typedef struct {
    double computing_ns, communication_ns;
    double rank_size; /* at which the kernel's formula was used */
} fr_kernel_time;

/* `size` is that of the whole problem. The kernel must be described. */
fr_kernel_time fr_kernel_predict(const fr_machine *machine, fr_kernel kernel, double size,
                                 uint32_t ranks, const fr_wire *wire);

/* The step that the probe timed with its communication: each rank has a cube of `rank_size` points,
 * and the cubes form a ring. */
double fr_kernel_ring_cg_ns(const fr_machine *machine, double rank_size, uint32_t ranks,
                            const fr_wire *wire);

/* How many times as fast as `old` a core of `new` is, by the geometric mean over the kernels that
 * both describe; NaN if there are none. */
double fr_kernel_speed(const fr_machine *new, const fr_machine *old);

#endif
