#include "fit/measurements.h"

#include <string.h>

#include "base/text/text.h"

fr_measured *fr_measured_for(fr_measurements *table, const char *region, const char *metric,
                             const char *unit, const char *origin)
{
    FR_AUTO char *key = fr_format("%s\n%s", region, metric);
    uint32_t number = fr_index_add_text(&table->keys, key);
    if (number == table->series.count)
        FR_PUSH(table->series, (fr_measured){fr_text_printable(region), fr_text_printable(metric),
                                             fr_text_printable(unit), fr_text_printable(origin),
                                             .measurements = {0}});
    return &table->series.at[number];
}

fr_measured *fr_measured_find(const fr_measurements *table, const char *region, const char *metric)
{
    FR_AUTO char *key = fr_format("%s\n%s", region, metric);
    uint32_t number = fr_index_find(&table->keys, key, strlen(key));
    return number == FR_NONE ? NULL : &table->series.at[number];
}

void fr_measurements_free(fr_measurements *table)
{
    FR_EACH (each, table->series)
        FR_FREE(each->region, each->metric, each->unit, each->origin, each->measurements.at);
    for (size_t i = 0; i < table->parameter_count; i++)
        free(table->parameters[i]);
    free(table->series.at);
    fr_texts_free(&table->notes);
    fr_index_free(&table->keys);
}
