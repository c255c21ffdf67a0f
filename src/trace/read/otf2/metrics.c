/* Metrics, as one series for each location and member. */
#include <math.h>

#include "trace/read/otf2/archive.h"

enum { MOST_SERIES = 4096, MOST_POINTS = 1024 };

/* Keeps every `stride`th reading, and the last. */
static void add_point(fr_metric *metric, fr_point point)
{
    metric->least = metric->readings ? fmin(metric->least, point.value) : point.value;
    metric->most = metric->readings ? fmax(metric->most, point.value) : point.value;
    metric->sum += point.value;
    if (metric->readings && (metric->readings - 1) % metric->stride)
        metric->points.count--;
    metric->readings++;
    if (metric->points.count == MOST_POINTS) {
        for (size_t i = 0; i < MOST_POINTS / 2; i++)
            metric->points.at[i] = metric->points.at[2 * i];
        metric->points.count = MOST_POINTS / 2;
        metric->stride *= 2;
    }
    FR_PUSH(metric->points, point);
}

/* NULL past the limit. */
static fr_metric *series_of(const fr_otf2_thread *thread, uint32_t metric, uint32_t position,
                            const fr_otf2_member *member)
{
    fr_otf2_archive *archive = thread->process->archive;
    fr_source *source = archive->source;
    uint64_t key = fr_hash_pair(thread->location->id, (uint64_t)metric << 8 | position);
    if (!fr_map_get(&archive->series, key) && source->metrics.count < MOST_SERIES) {
        FR_PUSH(source->metrics,
                (fr_metric){
                    .name = fr_source_add_name(source, fr_otf2_string(archive, member->name)),
                    .unit = fr_source_add_name(source, fr_otf2_string(archive, member->unit)),
                    .process = thread->process->number,
                    .thread = thread->location->type == OTF2_LOCATION_TYPE_METRIC ? 0 : thread->id,
                    .accumulates = member->mode == OTF2_METRIC_ACCUMULATED_START,
                    .stride = 1});
        fr_map_set(&archive->series, key, (uint32_t)source->metrics.count);
    }
    uint32_t number = fr_map_get(&archive->series, key);
    return number ? &source->metrics.at[number - 1] : NULL;
}

static OTF2_CallbackCode on_metric(FR_OTF2_EVENT, OTF2_MetricRef id, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    const fr_otf2_thread *thread = data;
    const fr_otf2_archive *archive = thread->process->archive;
    const fr_otf2_metric *metric = FR_FIND(archive->metrics, id);
    if (metric && metric->instance_of != OTF2_UNDEFINED_METRIC)
        metric = FR_FIND(archive->metrics, metric->instance_of);
    for (uint32_t i = 0; i < count && thread->process->is_first_reading; i++) {
        const fr_otf2_member *member = metric && i < metric->members.count
                                           ? FR_FIND(archive->members, metric->members.at[i])
                                           : NULL;
        double value = types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                       : types[i] == OTF2_TYPE_INT64 ? (double)values[i].signed_int
                                                     : (double)values[i].unsigned_int;
        fr_metric *series =
            member && fabs(value * member->scale) < 1e200 ? series_of(thread, id, i, member) : NULL;
        if (!series) {
            fr_otf2_count(thread, FR_METRIC_LEFT_OUT);
            continue;
        }
        /* Plug-ins declare gauges as counters too. */
        series->accumulates &= !series->readings || value * member->scale >= series->most;
        add_point(series, (fr_point){fr_otf2_ns(archive, time), value * member->scale});
    }
    return OTF2_CALLBACK_SUCCESS;
}

void fr_otf2_follow_metrics(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
}
