/* The metrics of an imported trace, as text and as JSON. */
#include "explain/resources/metrics.h"
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

void fr_view_metrics(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_metric_rows rows = fr_metrics_sum(source);
    fputs(rows.count ? "\nMetrics: of the whole job; a counter's total, or a gauge's readings\n\n"
                     : "\nMetrics: none was imported\n",
          out);
    fr_table table = {.align = "rrrrll"};
    if (rows.count)
        fr_table_row(&table, "total\tleast\tmean\tmost\tunit\tmetric");
    for (const fr_metric_row *row = rows.at; row < rows.at + rows.count && row < rows.at + top;
         row++) {
        const char *unit = fr_name(source, row->unit), *name = fr_name(source, row->name);
        if (row->accumulates)
            fr_table_row(&table, "%.4g\t\t\t\t%s\t%s", row->rise, unit, name);
        else
            fr_table_row(&table, "\t%.4g\t%.4g\t%.4g\t%s\t%s", row->least,
                         row->sum / (double)row->readings, row->most, unit, name);
    }
    fr_table_finish(&table, out);
    fr_table_rest(rows.count, top, out);
    free(rows.at);
}

void fr_add_metrics_json(json_t *result, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_metric_rows rows = fr_metrics_sum(source);
    json_t *array = fr_json_add_array(result, "metrics");
    for (const fr_metric_row *metric = rows.at; metric < rows.at + rows.count; metric++) {
        json_t *row = fr_json_add_row(array);
        fr_json_set(row, "name", json_string(fr_name(source, metric->name)));
        fr_json_set(row, "unit", json_string(fr_name(source, metric->unit)));
        fr_json_set(row, "locations", json_integer(metric->locations));
        fr_json_set(row, "readings", fr_json_count(metric->readings));
        fr_json_set(row, "total", metric->accumulates ? json_real(metric->rise) : json_null());
        fr_json_set(row, "least", json_real(metric->least));
        fr_json_set(row, "mean", json_real(metric->sum / (double)metric->readings));
        fr_json_set(row, "most", json_real(metric->most));
    }
    free(rows.at);
}
