#include "replay/changes/speedup.h"

#include <string.h>
#include <strings.h>

#include "trace/callers.h"

enum { SUGGESTIONS = 3 };

/* For each name, the time under it, or 0 if it names no code that ran. */
static double *time_by_name(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    double *times = FR_NEW(double, source->names.count);
    for (size_t i = 0; i < fr_context_count(trace); i++)
        times[fr_context_at(trace, i)->name] += 1;
    FR_EACH (pool, fr_pools(trace)) {
        if (pool->site >= FR_SITE_UNKNOWN)
            times[fr_site_at(source, pool->site)->callee] += 1 + pool->call_ns;
        times[fr_context_at(trace, fr_span_at(trace, pool->span)->context)->name] += pool->burst_ns;
        FR_EACH (share, fr_shares_of(trace, pool)) {
            const fr_place *place = fr_place_at(source, share->place);
            times[place->function] += 1 + pool->burst_ns * share->fraction;
            times[place->inlined] += 1;
        }
    }
    for (uint32_t i = 0; i < source->frames.count; i++) {
        const fr_place *caller = fr_place_at(source, fr_frame_at(source, i)->place);
        times[caller->function] += 1;
        times[caller->inlined] += 1;
    }
    times[0] = 0;
    return times;
}

/* Fortran's names are in lower case, however its source spells them, and a library that offers
 * them from C ends them in an underscore. */
static bool is_short_for(const char *wanted, const char *name)
{
    char *plain = fr_copy_text(name), *to = plain;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += *at == '<';
        if (depth <= 0)
            *to++ = *at;
        depth -= *at == '>';
    }
    to -= to > plain && to[-1] == '_' && strrchr(wanted, '_') != wanted + strlen(wanted) - 1;
    *to = '\0';
    const char *tail = to - fr_min((int64_t)strlen(wanted), to - plain);
    bool matches = strcasecmp(tail, wanted) == 0 && (tail == plain || tail[-1] == ':');
    free(plain);
    return matches;
}

/* The longest-running names, those that contain the wanted one first. */
static int suggest(const fr_source *source, const double *times, const char *wanted, fr_error *err)
{
    FR_AUTO char *list = fr_copy_text("");
    double ceiling = 1e300;
    for (int i = 0; i < SUGGESTIONS; i++) {
        uint32_t best = 0;
        double best_score = 0;
        for (uint32_t name = 1; name < source->names.count; name++) {
            double score =
                *fr_name(source, name) == '('
                    ? 0
                    : times[name] * (strcasestr(fr_name(source, name), wanted) ? 1e30 : 1);
            if (score > best_score && score < ceiling) {
                best = name;
                best_score = score;
            }
        }
        if (!best)
            break;
        fr_append(&list, ", ", "%.200s", fr_name(source, best));
        ceiling = best_score;
    }
    return fr_fail(
        err,
        "--speedup: the run has no time in `%.100s`; it has %s and more, which `forerun report "
        "RUN --profile function` lists",
        wanted, list);
}

static int find_names(const fr_source *source, const double *times, fr_speedup *speedup,
                      fr_error *err)
{
    uint32_t exact = fr_index_find(&source->names, speedup->name, strlen(speedup->name));
    if (exact != FR_NONE && times[exact] > 0) {
        FR_PUSH(speedup->matches, exact);
        return 0;
    }
    for (uint32_t name = 1; name < source->names.count; name++)
        if (times[name] > 0 && is_short_for(speedup->name, fr_name(source, name)))
            FR_PUSH(speedup->matches, name);
    /* The names of inlined functions lack their class or module. */
    const char *colon = strrchr(speedup->name, ':');
    uint32_t bare = colon ? fr_index_find(&source->names, colon + 1, strlen(colon + 1)) : FR_NONE;
    if (!speedup->matches.count && bare != FR_NONE && times[bare] > 0)
        FR_PUSH(speedup->matches, bare);
    return speedup->matches.count ? 0 : suggest(source, times, speedup->name, err);
}

static bool is_meant(const fr_speedup *speedup, uint32_t name)
{
    FR_EACH (match, speedup->matches)
        if (*match == name)
            return true;
    return false;
}

static bool is_meant_at(const fr_source *source, const fr_speedup *speedup, uint32_t place)
{
    return is_meant(speedup, fr_place_at(source, place)->function) ||
           is_meant(speedup, fr_place_at(source, place)->inlined);
}

/* The part of a place's time that the name stands for: all of it within that region or function,
 * and otherwise as much as the sampled stacks show below the function. */
static double part_meant(const fr_trace *trace, const fr_speedup *speedup, const fr_pool *pool,
                         uint32_t place)
{
    const fr_source *source = fr_trace_source(trace);
    for (uint32_t at = fr_span_at(trace, pool->span)->context; at;
         at = fr_context_at(trace, at)->parent)
        if (is_meant(speedup, fr_context_at(trace, at)->name))
            return 1;
    if (is_meant_at(source, speedup, place))
        return 1;
    double part = 0;
    FR_EACH (chain, fr_chains_of(trace, fr_callers_of(trace, pool->site, place))) {
        uint32_t at = chain->frame;
        while (at != FR_NONE && !is_meant_at(source, speedup, fr_frame_at(source, at)->place))
            at = fr_frame_at(source, at)->caller;
        part += at == FR_NONE ? 0 : chain->fraction;
    }
    return part;
}

/* Preemption strikes in proportion to the time spent running, so it scales with the rest. */
static double burst_scale(const fr_trace *trace, const fr_pool *pool, fr_speedup *speedups,
                          size_t count)
{
    double before = 0, after = 0;
    FR_EACH (share, fr_shares_of(trace, pool)) {
        double fraction = share->place == FR_PLACE_PREEMPTED ? 0 : share->fraction;
        before += fraction;
        for (size_t k = 0; k < count; k++) {
            double part = part_meant(trace, &speedups[k], pool, share->place);
            speedups[k].affected_ns +=
                pool->coverage == FR_WINDOW ? 0 : pool->burst_ns * share->fraction * part;
            fraction *= 1 - part + part / speedups[k].factor;
        }
        after += fraction;
    }
    return before > 0 ? after / before : 1;
}

static int64_t scaled(int64_t ns, double scale)
{
    double result = (double)ns * scale + 0.5;
    return result < (double)FR_MAX_TIME_NS ? (int64_t)result : FR_MAX_TIME_NS;
}

int fr_speed_up(fr_graph *graph, fr_speedup *speedups, size_t count, fr_error *err)
{
    const fr_trace *trace = graph->trace;
    double *times = time_by_name(trace);
    int result = 0;
    for (size_t k = 0; k < count && result == 0; k++)
        result = find_names(fr_trace_source(trace), times, &speedups[k], err);
    free(times);
    if (result != 0)
        return result;
    FR_AUTO double *scales = FR_NEW(double, fr_pool_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++)
        scales[i] = burst_scale(trace, fr_pool_at(trace, i), speedups, count);
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        graph->burst_ns[event] = scaled(graph->burst_ns[event], scales[fr_pool_id(trace, event)]);
        for (size_t k = 0; k < count; k++) {
            if (!is_meant(&speedups[k], fr_site_of(trace, event)->callee))
                continue;
            speedups[k].affected_ns +=
                (double)graph->own_ns[event] *
                (fr_location_of(trace, event)->is_device ? 1 : fr_pool_of(trace, event)->weight);
            graph->own_ns[event] = scaled(graph->own_ns[event], 1 / speedups[k].factor);
        }
    }
    return 0;
}
