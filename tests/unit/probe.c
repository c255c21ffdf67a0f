#include <math.h>
#include <string.h>

#include "machine/curve.h"
#include "machine/probe/series.h"
#include "support/test.h"

static double true_ns(double size, double exponent, double jump)
{
    return 300 + 2 * pow(size, exponent) + (size > 4096 ? jump : 0);
}

TEST(a_formula_is_near_each_measured_time_despite_noise_and_slow_passes)
{
    for (int trial = 0; trial < 60; trial++) {
        double exponent = trial % 2 ? 1 : 1.5, jump = trial % 3 ? 0 : 1e6;
        fr_series_of_times series = {0};
        for (size_t size = 1U << random_below(9), count = 2 + random_below(14);
             series.count < count; size *= 2) {
            double ns = true_ns((double)size, exponent, jump) *
                        (1 + 0.001 * random_below(trial % 5 ? 50 : 600));
            for (size_t pass = 0; pass < FR_PASSES; pass++)
                series.ns[series.count][pass] = pass % 2 ? 10 * ns : ns;
            series.sizes[series.count++] = (double)size;
        }
        json_t *text =
            fr_series_formula(&series, (fr_formula_rules){"m", jump > 0 ? 4096 : 0, exponent});
        fr_error err;
        fr_curve *curve = fr_curve_parse(json_string_value(text), "m", &err);
        assert_non_null(curve);
        for (size_t i = 0; i < series.count; i++) {
            assert_near(fr_curve_ns(curve, series.sizes[i]), series.ns[i][0],
                        0.17 * series.ns[i][0]);
            /* Between two sizes it does not stand still, as steps would. */
            if (i && series.ns[i][0] > 1.5 * series.ns[i - 1][0] && series.sizes[i - 1] != 4096)
                assert_true(fr_curve_ns(curve, 0.6 * series.sizes[i]) <
                            fr_curve_ns(curve, series.sizes[i]));
        }
        fr_curve_free(curve);
        json_decref(text);
    }
}
