#include "explain/resources/metrics.h"

#include <math.h>

fr_metric_rows fr_metrics_sum(const fr_source *source)
{
    fr_metric_rows rows = {0};
    FR_AUTO fr_map ids = {0};
    FR_EACH (metric, source->metrics) {
        if (!fr_map_get(&ids, metric->name)) {
            FR_PUSH(rows, (fr_metric_row){metric->name, metric->unit, .accumulates = true,
                                          .least = INFINITY, .most = -INFINITY});
            fr_map_set(&ids, metric->name, (uint32_t)rows.count);
        }
        fr_metric_row *row = &rows.at[fr_map_get(&ids, metric->name) - 1];
        row->locations++;
        row->accumulates &= metric->accumulates;
        row->readings += metric->readings;
        row->rise += FR_LAST(metric->points).value - metric->points.at->value;
        row->least = fmin(row->least, metric->least);
        row->most = fmax(row->most, metric->most);
        row->sum += metric->sum;
    }
    return rows;
}
