#include "explain/resources/tracks.h"

#include <math.h>

#define BIT(counter) (1U << (counter))

typedef enum { OF_PROCESS, OF_HOST, OF_SENSOR } origin;

enum { MAIN_TRACKS = 4 }; /* the first of these */
static const struct {
    const char *name, *unit;
    origin origin;
    unsigned counters; /* these are added up */
    double scale;
    bool is_gauge;
} known[] = {
    {"Power", "J", OF_SENSOR, BIT(FR_ENERGY_TOTAL), 1e-6, false},
    {"CPU use", "cores", OF_PROCESS, BIT(FR_LOAD_USER_NS) | BIT(FR_LOAD_SYSTEM_NS), 1e-9, false},
    {"Memory", "B", OF_PROCESS, BIT(FR_LOAD_RESIDENT_BYTES), 1, true},
    {"Instructions", "", OF_PROCESS, BIT(FR_LOAD_INSTRUCTIONS), 1, false},
    {"Cycles", "", OF_PROCESS, BIT(FR_LOAD_CYCLES), 1, false},
    {"Cache misses", "", OF_PROCESS, BIT(FR_LOAD_CACHE_MISSES), 1, false},
    {"CPU power", "J", OF_SENSOR, BIT(FR_ENERGY_CPU), 1e-6, false},
    {"Memory power", "J", OF_SENSOR, BIT(FR_ENERGY_MEMORY), 1e-6, false},
    {"GPU power", "J", OF_SENSOR, BIT(FR_ENERGY_GPU), 1e-6, false},
    {"In the kernel", "cores", OF_PROCESS, BIT(FR_LOAD_SYSTEM_NS), 1e-9, false},
    {"Preemptions", "", OF_PROCESS, BIT(FR_LOAD_FORCED_SWITCHES), 1, false},
    {"Page faults", "", OF_PROCESS, BIT(FR_LOAD_MINOR_FAULTS) | BIT(FR_LOAD_MAJOR_FAULTS), 1,
     false},
    {"Disk reads", "B", OF_PROCESS, BIT(FR_LOAD_DEVICE_READ), 1, false},
    {"Disk writes", "B", OF_PROCESS, BIT(FR_LOAD_DEVICE_WRITTEN), 1, false},
    {"Host CPU use", "cores", OF_HOST, BIT(FR_HOST_USER_NS) | BIT(FR_HOST_SYSTEM_NS), 1e-9, false},
    {"Load average", "", OF_HOST, BIT(FR_HOST_LOAD_PERCENT), 0.01, true},
};

typedef struct {
    const fr_trace *trace;
    fr_tracks *tracks;
    double *amounts, *covered_ns; /* for each bin, of one member */
} tracking;

/* The member had that value from one time of the source to another. */
static void hold(tracking *in, int64_t from_ns, int64_t to_ns, double value)
{
    double bin_ns = (double)fr_max(fr_runtime_ns(in->trace), 1) / (double)in->tracks->bin_count,
           begin_ns = fmax((double)(from_ns - fr_zero_ns(in->trace)), 0),
           end_ns = fmin((double)(to_ns - fr_zero_ns(in->trace)), (double)fr_runtime_ns(in->trace));
    if (!isfinite(value) || end_ns <= begin_ns)
        return;
    for (size_t bin = (size_t)(begin_ns / bin_ns);
         bin < in->tracks->bin_count && (double)bin * bin_ns < end_ns; bin++) {
        double ns = fmin(end_ns, (double)(bin + 1) * bin_ns) - fmax(begin_ns, (double)bin * bin_ns);
        in->amounts[bin] += value * fmax(ns, 0);
        in->covered_ns[bin] += fmax(ns, 0);
    }
}

static void end_member(tracking *in, fr_track *track)
{
    track->members++;
    for (size_t i = 0; i < in->tracks->bin_count; i++) {
        if (in->covered_ns[i] <= 0)
            continue;
        struct fr_track_bin *bin = &track->bins[i];
        double value = in->amounts[i] / in->covered_ns[i];
        *bin = (struct fr_track_bin){bin->sum + value, bin->count ? fmin(bin->least, value) : value,
                                     bin->count ? fmax(bin->most, value) : value, bin->count + 1};
        in->amounts[i] = in->covered_ns[i] = 0;
    }
}

static void keep_if_used(fr_tracks *tracks, fr_track track, size_t most)
{
    bool is_used = false;
    for (size_t i = 0; i < tracks->bin_count; i++)
        is_used |= track.bins[i].most != 0 || track.bins[i].least != 0;
    if (is_used && tracks->list.count < most) {
        FR_PUSH(tracks->list, track);
        return;
    }
    tracks->left_out += is_used;
    free(track.bins);
}

static void add_series(tracking *in, fr_track *track, size_t kind, const fr_series *series)
{
    for (size_t i = 1; i < series->count; i++) {
        const fr_reading *before = &series->at[i - 1], *after = &series->at[i];
        double value = 0;
        for (size_t k = 0; k < FR_LOAD_COUNT; k++)
            if (known[kind].counters >> k & 1)
                value += (double)after->counters[k] -
                         (known[kind].is_gauge ? 0 : (double)before->counters[k]);
        hold(in, before->ns, after->ns,
             fmax(value, 0) * known[kind].scale *
                 (known[kind].is_gauge ? 1 : 1e9 / (double)fr_max(after->ns - before->ns, 1)));
    }
    if (series->count > 1)
        end_member(in, track);
}

static fr_track known_track(tracking *in, size_t kind)
{
    const fr_source *source = fr_trace_source(in->trace);
    origin from = known[kind].origin;
    fr_track track = {known[kind].name,
                      known[kind].unit,
                      from == OF_PROCESS ? fr_member_noun(source) : "host",
                      !known[kind].is_gauge,
                      from == OF_SENSOR,
                      kind < MAIN_TRACKS,
                      0,
                      FR_NEW(struct fr_track_bin, in->tracks->bin_count)};
    for (size_t i = 0; from == OF_PROCESS && i < source->processes.count; i++)
        add_series(in, &track, kind, &source->processes.at[i].load);
    for (size_t i = 0; from != OF_PROCESS && i < source->hosts.count; i++) {
        const fr_host *host = &source->hosts.at[i];
        if (from == OF_HOST || host->energy_kinds & known[kind].counters)
            add_series(in, &track, kind, from == OF_HOST ? &host->load : &host->energy);
    }
    return track;
}

/* A gauge keeps its value until its next point, and its last to the end. */
static void add_metric(tracking *in, fr_track *track, const fr_metric *metric)
{
    for (size_t i = 0; i + metric->accumulates < metric->points.count; i++) {
        const fr_point *point = &metric->points.at[i];
        int64_t end_ns = i + 1 < metric->points.count
                             ? point[1].ns
                             : fr_zero_ns(in->trace) + fr_runtime_ns(in->trace);
        hold(in, point->ns, end_ns,
             metric->accumulates
                 ? (point[1].value - point->value) * 1e9 / (double)fr_max(end_ns - point->ns, 1)
                 : point->value);
    }
    end_member(in, track);
}

static void add_metrics(tracking *in, size_t most)
{
    const fr_source *source = fr_trace_source(in->trace);
    FR_SCOPED(fr_groups) by_name = FR_GROUP_BY(source->metrics, name, source->names.count);
    for (size_t name = 0; name < source->names.count; name++) {
        if (by_name.first[name] == by_name.first[name + 1])
            continue;
        const fr_metric *first = &source->metrics.at[by_name.order[by_name.first[name]]];
        fr_track track = {fr_name(source, first->name),
                          fr_name(source, first->unit),
                          "location",
                          first->accumulates,
                          false,
                          true,
                          0,
                          FR_NEW(struct fr_track_bin, in->tracks->bin_count)};
        for (uint32_t i = by_name.first[name]; i < by_name.first[name + 1]; i++)
            add_metric(in, &track, &source->metrics.at[by_name.order[i]]);
        keep_if_used(in->tracks, track, most);
    }
}

fr_tracks fr_tracks_make(const fr_trace *trace, size_t bin_count, size_t most)
{
    fr_tracks tracks = {.bin_count = bin_count};
    tracking in = {trace, &tracks, FR_NEW(double, bin_count), FR_NEW(double, bin_count)};
    for (size_t kind = 0; kind < FR_COUNT(known); kind++)
        keep_if_used(&tracks, known_track(&in, kind), most);
    add_metrics(&in, most);
    FR_FREE(in.amounts, in.covered_ns);
    return tracks;
}

void fr_tracks_free(fr_tracks *tracks)
{
    FR_EACH (each, tracks->list)
        free(each->bins);
    free(tracks->list.at);
}
