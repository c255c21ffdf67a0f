#include "machine/kernels.h"

#include <math.h>

enum { ELEMENT_BYTES = 8, CG_REDUCTIONS = 2 };

static uint64_t bytes_of(double elements)
{
    return (uint64_t)fmin(ELEMENT_BYTES * ceil(elements), 1e18);
}

static double reductions_ns(const fr_wire *wire, uint32_t ranks)
{
    return CG_REDUCTIONS *
           fr_wire_collective_ns(wire, (fr_collective_call){FR_ALLREDUCE, ranks, ELEMENT_BYTES});
}

/* SUMMA: as many steps as the grid of ranks is long, each with two broadcasts of a block. */
static fr_kernel_time multiply(const fr_curve *curve, double size, uint32_t ranks,
                               const fr_wire *wire)
{
    uint32_t grid[2];
    fr_factorise(ranks, 2, grid);
    double block = size / ranks, steps = sqrt(ranks), ns = 0;
    for (size_t d = 0; d < 2; d++)
        ns += grid[d] * fr_wire_collective_ns(
                            wire, (fr_collective_call){FR_BROADCAST, grid[d], bytes_of(block)});
    return (fr_kernel_time){steps * fr_curve_ns(curve, block), ns, block};
}

/* Each rank has a box of the periodic grid, and exchanges its faces one dimension after another. */
static double halo_ns(double size, uint32_t ranks, const fr_wire *wire)
{
    uint32_t grid[3];
    fr_factorise(ranks, 3, grid);
    double ns = 0;
    for (size_t d = 0; d < 3; d++)
        if (grid[d] > 1)
            ns += fr_wire_exchange_ns(wire, bytes_of(size / ranks / (cbrt(size) / grid[d])), 2);
    return ns;
}

fr_kernel_time fr_kernel_predict(const fr_machine *machine, fr_kernel kernel, double size,
                                 uint32_t ranks, const fr_wire *wire)
{
    if (kernel == FR_KERNEL_DENSE)
        return multiply(machine->kernels[kernel], size, ranks, wire);
    return (fr_kernel_time){fr_curve_ns(machine->kernels[kernel], size / ranks),
                            (kernel == FR_KERNEL_STREAM ? 0 : halo_ns(size, ranks, wire)) +
                                (kernel == FR_KERNEL_CG ? reductions_ns(wire, ranks) : 0),
                            size / ranks};
}

double fr_kernel_ring_cg_ns(const fr_machine *machine, double rank_size, uint32_t ranks,
                            const fr_wire *wire)
{
    return fr_curve_ns(machine->kernels[FR_KERNEL_CG], rank_size) + reductions_ns(wire, ranks) +
           fr_wire_exchange_ns(wire, bytes_of(pow(rank_size, 2.0 / 3)), 2);
}

double fr_kernel_speed(const fr_machine *new, const fr_machine *old)
{
    static const double sizes[] = {4096, 32768, 262144};
    double sum = 0, count = 0;
    for (size_t kernel = 0; kernel < FR_KERNELS; kernel++)
        for (size_t i = 0; i < FR_COUNT(sizes); i++) {
            double new_ns = fr_curve_ns(new->kernels[kernel], sizes[i]),
                   old_ns = fr_curve_ns(old->kernels[kernel], sizes[i]);
            if (new_ns > 0 && old_ns > 0) {
                sum += log(old_ns / new_ns);
                count++;
            }
        }
    return count > 0 ? exp(sum / count) : NAN;
}
