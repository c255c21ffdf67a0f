/* Counters as asynchronous metrics. Those of one process or host share a location of their own. */
#include "trace/export/otf2/writer.h"

/* In the place of a thread's number. */
enum { OF_PROCESS = 2 * FR_MAX_THREADS, OF_HOST };

typedef struct {
    fr_point point;
    uint32_t metric, order;
} reading;

typedef struct {
    fr_otf2_writer *out;
    uint32_t group, thread;
    FR_VEC(reading) readings;
} gathering;

FR_ORDERING(by_time, reading, FR_UP(point.ns), FR_UP(order))

static void write_location(gathering *in)
{
    static const OTF2_Type type = OTF2_TYPE_DOUBLE;
    fr_otf2_writer *out = in->out;
    if (!in->readings.count)
        return;
    FR_SORT(in->readings, by_time);
    out->group = in->group;
    fr_otf2_thread_ref location = fr_otf2_open_location(out, in->thread, OTF2_LOCATION_TYPE_METRIC);
    FR_EACH (each, in->readings) {
        location.now_ns = each->point.ns;
        FR_OTF2_PUT(out, &location, Metric, each->metric, 1, &type,
                    &(OTF2_MetricValue){.floating_point = each->point.value});
    }
    fr_otf2_close_location(out, &location);
    in->readings.count = 0;
}

static uint32_t first_rank_on(const fr_source *source, uint32_t host)
{
    FR_EACH (each, source->processes)
        if (each->host == host)
            return each->rank;
    return FR_NONE;
}

/* A member has one class, and each counter is an instance of that. */
static void take_counter(void *context, const fr_counter *counter)
{
    gathering *in = context;
    fr_otf2_writer *out = in->out;
    bool of_host = counter->process == FR_NONE;
    uint32_t group = of_host ? first_rank_on(out->source, counter->host)
                             : out->source->processes.at[counter->process].rank,
             thread = of_host ? OF_HOST : OF_PROCESS;
    if (group == FR_NONE)
        return;
    if (group != in->group || thread != in->thread)
        write_location(in);
    in->group = group;
    in->thread = thread;
    FR_AUTO char *name = fr_counter_title(counter);
    fr_otf2_member_ref member = {fr_otf2_string_ref(out, name),
                                 fr_otf2_string_ref(out, counter->unit),
                                 counter->accumulates ? OTF2_METRIC_ACCUMULATED_START
                                 : counter->is_rate   ? OTF2_METRIC_ABSOLUTE_NEXT
                                                      : OTF2_METRIC_ABSOLUTE_POINT};
    uint32_t id = fr_index_add(&out->members, &member, sizeof member);
    if (id == out->member_classes.count) {
        FR_PUSH(out->member_classes, (uint32_t)out->metrics.count);
        FR_PUSH(out->metrics,
                (fr_otf2_metric_ref){.member = id, .recorder = OTF2_UNDEFINED_LOCATION});
    }
    FR_PUSH(out->metrics, (fr_otf2_metric_ref){
                              id, of_host ? OTF2_SCOPE_SYSTEM_TREE_NODE : OTF2_SCOPE_LOCATION_GROUP,
                              (uint64_t)thread << 32 | group, of_host ? counter->host + 1 : group});
    for (size_t i = 0; i < counter->count; i++)
        FR_PUSH(in->readings, (reading){counter->points[i], (uint32_t)out->metrics.count - 1,
                                        (uint32_t)in->readings.count});
}

void fr_otf2_write_metrics(fr_otf2_writer *out)
{
    gathering in = {.out = out};
    fr_export_counters(out->job, take_counter, &in);
    write_location(&in);
    free(in.readings.at);
}
