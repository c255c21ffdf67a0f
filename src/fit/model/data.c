#include "fit/model/data.h"

#include <math.h>
#include <string.h>

/* A repetition is a slow outlier if it lies so many spreads above the lower third. The spread is
 * that of the fast side alone, which delays do not touch. */
#define OUTLIER_SPREADS 4.5
#define LEAST_SPREAD 0.0025
/* With fewer repetitions, an outlier cannot be told from the others. */
#define LEAST_REPETITIONS 3
/* In a normal distribution, this percentile lies about one standard deviation below the median. */
#define FAST_PERCENTILE 15
/* Values are divided by their scale, so none may be smaller than this share of the largest. */
#define LEAST_SCALE 1e-30

int fr_by_point(const void *a, const void *b)
{
    const double *x = a, *y = b;
    for (size_t d = 0; d < FR_MAX_PARAMETERS; d++)
        if (x[d] != y[d])
            return FR_ORDER(x[d], y[d]);
    return 0;
}

static int by_point_and_value(const void *a, const void *b)
{
    const fr_measurement *x = a, *y = b;
    int order = fr_by_point(x->at, y->at);
    return order ? order : FR_ORDER(x->value, y->value);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, fr_by_number);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

static size_t repetitions(const fr_measurement *first, const fr_measurement *end)
{
    size_t count = 1;
    while (first + count < end && !fr_by_point(first, first + count))
        count++;
    return count;
}

static double fast_spread(const fr_measurement *sorted, size_t count, double *scratch)
{
    size_t found = 0;
    for (size_t i = 0, n; i < count; i += n) {
        n = repetitions(sorted + i, sorted + count);
        double middle = sorted[i + (n - 1) / 2].value;
        if (n >= LEAST_REPETITIONS && middle > 0)
            scratch[found++] = 1 - sorted[i + n * FAST_PERCENTILE / 100].value / middle;
    }
    return fmax(median(scratch, found), LEAST_SPREAD);
}

static void find_scales(fr_data *data, double *scratch)
{
    size_t found = 0;
    double largest = 0;
    FR_EACH (each, data->points) {
        largest = fmax(largest, fabs(each->value));
        if (each->value > 0)
            scratch[found++] = each->value;
    }
    double for_zero = found ? median(scratch, found) : 1;
    FR_EACH (point, data->points)
        point->scale = data->is_signed && largest > 0 ? largest
                       : point->value > 0             ? fmax(point->value, largest * LEAST_SCALE)
                                                      : for_zero;
}

static void find_ranges(fr_data *data, double *scratch)
{
    for (size_t d = 0; d < data->dimensions; d++) {
        size_t count = data->points.count;
        for (size_t i = 0; i < count; i++)
            scratch[i] = data->points.at[i].at[d];
        qsort(scratch, count, sizeof *scratch, fr_by_number);
        data->least[d] = scratch[0];
        data->most[d] = scratch[count - 1];
        data->least_positive[d] = 1;
        for (size_t i = count; i--;) {
            data->levels[d] += !i || scratch[i] != scratch[i - 1];
            data->least_positive[d] = scratch[i] > 0 ? scratch[i] : data->least_positive[d];
        }
    }
}

fr_data fr_data_summarise(const fr_measurement *measurements, size_t count, size_t dimensions)
{
    fr_data data = {.dimensions = dimensions, .measurements = count, .is_positive = true};
    fr_measurement *sorted =
        memcpy(FR_NEW(fr_measurement, count), measurements, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_point_and_value);
    for (size_t i = 0; i < count; i++)
        data.is_signed |= sorted[i].value < 0;
    double *scratch = FR_NEW(double, count), *squares = FR_NEW(double, count),
           spread = fast_spread(sorted, count, scratch);
    for (size_t i = 0, n; i < count; i += n) {
        n = repetitions(sorted + i, sorted + count);
        double usual = sorted[i + (n + 1) / 3 - (n > 3)].value;
        fr_datum point = {.limit = n >= LEAST_REPETITIONS && usual > 0 && !data.is_signed
                                       ? usual * (1 + OUTLIER_SPREADS * spread)
                                       : INFINITY};
        memcpy(point.at, sorted[i].at, sizeof point.at);
        /* Welford's method. */
        for (const fr_measurement *each = sorted + i;
             each < sorted + i + n && each->value <= point.limit; each++) {
            double step = each->value - point.value;
            point.value += step / ++point.count;
            squares[data.points.count] += step * (each->value - point.value);
        }
        data.dropped += n - (size_t)point.count;
        FR_PUSH(data.points, point);
    }
    find_scales(&data, scratch);
    find_ranges(&data, scratch);
    for (size_t i = 0; i < data.points.count; i++) {
        const fr_datum *point = &data.points.at[i];
        data.noise += squares[i] / point->scale / point->scale;
        data.is_positive &= point->value > 0 && !data.is_signed;
        data.noise_freedom += point->count - 1;
        data.mean_count += point->count / (double)data.points.count;
    }
    data.noise = data.noise_freedom > 0 ? sqrt(data.noise / data.noise_freedom) : 0;
    FR_FREE(sorted, scratch, squares);
    return data;
}

double fr_doublings(const fr_data *data, size_t dimension, double value)
{
    return log2(value > 0 ? value : data->least_positive[dimension] / 2);
}
