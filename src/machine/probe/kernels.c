/* Plain C kernels in double precision, on all ranks at once, so that they share the memory's
 * bandwidth as a job's ranks do. */
#include <math.h>

#include "machine/machine.h"
#include "machine/probe/probe.h"

enum { PARALLEL_CG = FR_KERNELS, EXPERIMENTS, VECTORS = 4, LARGEST_EDGE = 96, STREAM_FACTOR = 4 };

/* All passes over one cell take about this long. The largest cube may use a quarter of the budget,
 * but a formula needs four sizes. Timing gets this share of the budget, and setting up takes the
 * rest. */
#define NS_PER_CELL 500
#define LARGEST_CUBE_SHARE 0.25
#define LEAST_SIZES 4
#define TIMED_SHARE 0.7

typedef struct {
    fr_peers ring; /* of one rank, except for the step with its communication */
    size_t edge, count;
    double *vectors[VECTORS], *faces;
    /* The 7-point Laplacian of the cube, by compressed rows. */
    uint32_t *first, *columns;
    double *values;
} workspace;

static int64_t triad(void *context)
{
    const workspace *in = context;
    double *restrict a = in->vectors[0];
    const double *b = in->vectors[1], *c = in->vectors[2];
    for (size_t i = 0; i < in->count; i++)
        a[i] = b[i] + 3 * c[i];
    return -1;
}

static int64_t multiply(void *context)
{
    const workspace *in = context;
    size_t n = in->edge;
    double *restrict product = in->vectors[0];
    const double *a = in->vectors[1], *b = in->vectors[2];
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                product[i * n + j] = (k ? product[i * n + j] : 0) + a[i * n + k] * b[k * n + j];
    return -1;
}

/* The cube is walked as one row, with a plane of padding on each side. */
static int64_t stencil(void *context)
{
    const workspace *in = context;
    size_t row = in->edge, plane = row * row;
    double *restrict to = in->vectors[0];
    const double *from = in->vectors[1];
    for (size_t i = plane; i < plane + in->count; i++)
        to[i] = 0.4 * from[i] + 0.1 * (from[i - 1] + from[i + 1] + from[i - row] + from[i + row] +
                                       from[i - plane] + from[i + plane]);
    return -1;
}

static int64_t sparse_product(void *context)
{
    const workspace *in = context;
    double *restrict to = in->vectors[0];
    for (size_t i = 0; i < in->count; i++) {
        double sum = 0;
        for (uint32_t k = in->first[i]; k < in->first[i + 1]; k++)
            sum += in->values[k] * in->vectors[1][in->columns[k]];
        to[i] = sum;
    }
    return -1;
}

static double dot(const workspace *in, const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < in->count; i++)
        sum += a[i] * b[i];
    return fr_peers_sum(in->ring, sum);
}

/* The steps are made tiny, so that the vectors stay what they are however often it is repeated. */
static int64_t cg_step(void *context)
{
    const workspace *in = context;
    double *q = in->vectors[0], *p = in->vectors[1], *r = in->vectors[2], *x = in->vectors[3];
    size_t face = in->edge * in->edge;
    fr_peer_requests requests = {0};
    for (int way = 0; way < 2 && in->ring.size > 1; way++) {
        int step = way ? 1 : in->ring.size - 1;
        fr_peers_start_receive(in->ring, (in->ring.rank + in->ring.size - step) % in->ring.size,
                               way, in->faces + (size_t)way * face, face * sizeof *p, &requests);
        fr_peers_start_send(in->ring, (in->ring.rank + step) % in->ring.size, way,
                            p + (way ? in->count - face : 0), face * sizeof *p, &requests);
    }
    if (requests.count)
        fr_peers_wait(&requests);
    sparse_product(context);
    double alpha = 1e-20 / (1 + fabs(dot(in, p, q)));
    for (size_t i = 0; i < in->count; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
    }
    double beta = 1e-20 / (1 + dot(in, r, r));
    for (size_t i = 0; i < in->count; i++)
        p[i] = r[i] + beta * p[i];
    return -1;
}

static void build_matrix(workspace *in)
{
    int64_t row = (int64_t)in->edge, count = row * row * row;
    const int64_t offsets[] = {-row * row, -row, -1, 0, 1, row, row * row};
    uint32_t used = 0;
    for (int64_t i = 0; i < count; i++) {
        for (size_t k = 0; k < FR_COUNT(offsets); k++)
            if (i + offsets[k] >= 0 && i + offsets[k] < count) {
                in->columns[used] = (uint32_t)(i + offsets[k]);
                in->values[used++] = offsets[k] ? -1 : 6;
            }
        in->first[i + 1] = used;
    }
}

static void measure_size(workspace *in, fr_peers world, fr_series_of_times *series, size_t edge,
                         size_t pass, double each_ns)
{
    static fr_repetition *const kernels[EXPERIMENTS] = {triad,          multiply, stencil,
                                                        sparse_product, cg_step,  cg_step};
    in->edge = edge;
    build_matrix(in);
    for (size_t kernel = 0; kernel < EXPERIMENTS - (world.size < 2); kernel++) {
        in->ring = kernel == PARALLEL_CG ? world : (fr_peers){.size = 1};
        in->edge = kernel == FR_KERNEL_DENSE ? 3 * edge : edge;
        in->count = in->edge * in->edge * (kernel == FR_KERNEL_DENSE ? 1 : edge) *
                    (kernel == FR_KERNEL_STREAM ? STREAM_FACTOR : 1);
        series[kernel].sizes[series[kernel].count] = (double)in->count;
        series[kernel].ns[series[kernel].count++][pass] =
            fr_repeat(world, kernels[kernel], in, each_ns);
    }
}

static json_t *describe(const fr_series_of_times *series, int ranks)
{
    json_t *result = json_object();
    for (size_t kernel = 0; kernel < FR_KERNELS; kernel++) {
        fr_formula_rules rules = {"n", 0, kernel == FR_KERNEL_DENSE ? 1.5 : 1};
        json_t *row =
            json_pack("{sosI}", "us", fr_series_formula(&series[kernel], rules), "measured_up_to",
                      (json_int_t)series[kernel].sizes[series[kernel].count - 1]);
        if (kernel == FR_KERNEL_CG && ranks > 1)
            json_object_update_new(row, json_pack("{sosi}", "with_communication_us",
                                                  fr_series_formula(&series[PARALLEL_CG], rules),
                                                  "ranks", ranks));
        json_object_set_new(result, fr_kernel_names[kernel], row);
    }
    return result;
}

json_t *fr_probe_kernels(fr_peers world, double budget_ns, double *sample_ns)
{
    static const size_t edges[] = {4, 8, 12, 16, 24, 32, 48, 64, LARGEST_EDGE};
    size_t face = (size_t)LARGEST_EDGE * LARGEST_EDGE, cube = face * LARGEST_EDGE,
           sizes = FR_COUNT(edges);
    workspace in = {.faces = FR_NEW(double, 2 * face),
                    .first = FR_NEW(uint32_t, cube + 1),
                    .columns = FR_NEW(uint32_t, 7 * cube),
                    .values = FR_NEW(double, 7 * cube)};
    for (size_t v = 0; v < VECTORS; v++) {
        size_t count = v + 1 < VECTORS ? STREAM_FACTOR * cube : cube;
        in.vectors[v] = FR_NEW(double, count);
        for (size_t i = 0; i < count; i++)
            in.vectors[v][i] = 1 + (double)(i % 7);
    }
    /* A short probe leaves out the sizes of which one repetition would take too long. */
    while (sizes > LEAST_SIZES &&
           NS_PER_CELL * pow((double)edges[sizes - 1], 3) > LARGEST_CUBE_SHARE * budget_ns)
        sizes--;
    fr_series_of_times *series = FR_NEW(fr_series_of_times, EXPERIMENTS);
    for (size_t pass = 0; pass < FR_PASSES; pass++) {
        for (size_t kernel = 0; kernel < EXPERIMENTS; kernel++)
            series[kernel].count = 0;
        for (size_t i = 0; i < sizes; i++)
            measure_size(&in, world, series, edges[i], pass,
                         TIMED_SHARE * budget_ns / (double)(sizes * FR_PASSES * EXPERIMENTS));
    }
    *sample_ns = 1;
    for (size_t kernel = 0; kernel < FR_KERNELS; kernel++)
        *sample_ns *= pow(fr_typical_ns(series[kernel].ns[3]), 1.0 / FR_KERNELS);
    json_t *result = world.rank ? NULL : describe(series, world.size);
    FR_FREE(in.vectors[0], in.vectors[1], in.vectors[2], in.vectors[3], in.faces, in.first,
            in.columns, in.values, series);
    return result;
}
