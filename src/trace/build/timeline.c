#include "trace/build/timeline.h"

#include <string.h>

#include "base/containers/hash.h"
#include "trace/callers.h"

enum {
    HOLE_CLASS = 254,
    DROPPED_CLASS = 255,
    /* The recorder looks at the CPU clock at most this often, so the off-CPU interval that it
     * reports with a shorter burst may belong to the calls before. */
    TRUSTED_BURST_NS = 400000,
    /* Between two polls of one wait there is no more than a loop takes, or waking from a nap. */
    SPIN_GAP_NS = 10000,
    WAKE_UP_NS = 40000,
    /* An interruption of this part of a wait so far, up to 1 ms, does not end the wait. */
    HICCUP_PART = 20,
};

enum { ENTER, LENGTH, POOL, NUMBER, DRAFT_COLUMNS };

/* Four classes for each doubling, so that samples can tell what the longer bursts do more of. */
static uint8_t length_class(int64_t burst_ns)
{
    if (burst_ns < 1 << 14)
        return 0;
    int octave = 63 - __builtin_clzll((uint64_t)burst_ns);
    return (uint8_t)(1 + 4 * (octave - 14) + (burst_ns >> (octave - 2) & 3));
}

static uint64_t key_of(fr_span span)
{
    return fr_hash_word(fr_hash_word(0, (uint64_t)span.from << 32 | span.to), span.context);
}

uint32_t fr_stack_row(fr_loader *loader, uint64_t key)
{
    uint32_t row = fr_map_number(&loader->trace->caller_ids, key);
    if (row == loader->caller_keys.count)
        FR_PUSH(loader->caller_keys, key);
    return row;
}

uint32_t fr_span_for(fr_loader *loader, fr_span span)
{
    if (!fr_map_get(&loader->span_ids, key_of(span))) {
        FR_PUSH(loader->trace->spans, span);
        fr_map_set(&loader->span_ids, key_of(span), (uint32_t)loader->trace->spans.count);
    }
    return fr_map_get(&loader->span_ids, key_of(span)) - 1;
}

static uint32_t find_pool(fr_loader *loader, fr_timeline *line, fr_span span, uint8_t class)
{
    fr_trace *trace = loader->trace;
    /* Where threads are read one after another, only the first is known to come before MPI_Init. */
    bool before_init = loader->before_init && (trace->source->has.merged_threads ||
                                               !trace->locations.at[line->location].thread);
    uint64_t key =
        key_of(span) + class + 256 * (uint64_t)line->coverage + 1024 * (uint64_t)before_init;
    uint32_t known = fr_map_get(&line->pools, key);
    if (known)
        return known - 1;
    FR_PUSH(trace->pools,
            (fr_pool){.location = line->location,
                      .span = fr_span_for(loader, span),
                      .site = span.to,
                      .class = (uint8_t)fr_site_at(trace->source, span.to)->class,
                      .length_class = class,
                      .hole = class >= HOLE_CLASS,
                      .dropped = class == DROPPED_CLASS,
                      .startup =
                          before_init || fr_site_at(trace->source, span.to)->class == FR_CLASS_INIT,
                      .coverage = (uint8_t)line->coverage});
    fr_map_set(&line->pools, key, (uint32_t)trace->pools.count);
    return (uint32_t)trace->pools.count - 1;
}

static void count_stack(fr_loader *loader, uint32_t site, fr_timed_sample stack)
{
    const fr_source *source = loader->trace->source;
    stack.frame = stack.frame == FR_NO_CALLERS ? FR_NONE : stack.frame;
    /* One that ends inside the library does not tell whom to charge. */
    if (!fr_is_python(source, stack.place) && fr_is_library_code(source, stack.place) &&
        fr_own_caller(source, stack.frame) == FR_NONE &&
        fr_python_caller(source, stack.frame) == FR_NONE)
        return;
    uint64_t keys[FR_CALLER_KEYS];
    for (size_t i = fr_caller_keys(source, site, stack.place, keys); i--;)
        fr_tally_add(&loader->stacks, fr_stack_row(loader, keys[i]), stack.frame, 1);
}

static void take_samples(fr_loader *loader, fr_timeline *line, uint32_t pool, int64_t until_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < line->samples.count; i++) {
        fr_timed_sample sample = line->samples.at[i];
        if (sample.ns > until_ns) {
            line->samples.at[kept++] = sample;
            continue;
        }
        if (sample.frame == FR_NONE)
            fr_tally_add(&loader->samples, pool, sample.place, 1);
        else
            count_stack(loader, loader->trace->pools.at[pool].site, sample);
    }
    line->samples.count = kept;
}

static void take_off_cpu(fr_timeline *line, int64_t burst_ns)
{
    fr_off_cpu off_cpu = line->off_cpu;
    line->off_cpu = (fr_off_cpu){0};
    int64_t in_burst_ns = burst_ns < TRUSTED_BURST_NS && off_cpu.preempted_ns > burst_ns
                              ? 0
                              : fr_min(off_cpu.preempted_ns, burst_ns);
    off_cpu.call_preempted_ns += off_cpu.preempted_ns - in_burst_ns;
    off_cpu.preempted_ns = in_burst_ns;
    off_cpu.event = fr_timeline_length(line);
    off_cpu.cpu = line->cpu;
    FR_PUSH(line->off_cpus, off_cpu);
}

/* The last event stays, and the polls that may yet be joined. */
static void pack_older(fr_timeline *line)
{
    size_t kept = (size_t)line->idle_polls + 1;
    const fr_draft *end = line->events.at + line->events.count - kept;
    for (const fr_draft *event = line->events.at; event < end; event++)
        fr_packed_add(&line->older_events, DRAFT_COLUMNS,
                      (const int64_t[]){[ENTER] = event->enter,
                                        [LENGTH] = event->leave - event->enter,
                                        [POOL] = event->pool,
                                        [NUMBER] = fr_packed_index(event->number)});
    fr_packed_seal(&line->older_events, DRAFT_COLUMNS);
    memmove(line->events.at, end, kept * sizeof *end);
    line->events.count = kept;
}

fr_draft fr_timeline_event(const fr_timeline *line, size_t position)
{
    const fr_packed *older = &line->older_events;
    if (position >= older->count)
        return line->events.at[position - older->count];
    int64_t enter_ns = fr_packed_get(older, DRAFT_COLUMNS, position, ENTER);
    return (fr_draft){enter_ns, enter_ns + fr_packed_get(older, DRAFT_COLUMNS, position, LENGTH),
                      (uint32_t)fr_packed_get(older, DRAFT_COLUMNS, position, POOL),
                      (uint32_t)fr_packed_get(older, DRAFT_COLUMNS, position, NUMBER)};
}

void fr_timeline_add(fr_loader *loader, fr_timeline *line, uint32_t site, int64_t enter_ns,
                     int64_t leave_ns)
{
    fr_span span = {FR_SITE_START, site, line->context};
    int64_t burst_ns = 0;
    if (line->events.count) {
        enter_ns = fr_max(enter_ns, FR_LAST(line->events).leave);
        burst_ns = enter_ns - FR_LAST(line->events).leave;
        span.from = loader->trace->pools.at[FR_LAST(line->events).pool].site;
    }
    fr_draft event = {enter_ns, fr_max(leave_ns, enter_ns),
                      find_pool(loader, line, span,
                                line->in_dropped ? DROPPED_CLASS
                                : line->in_hole  ? HOLE_CLASS
                                                 : length_class(burst_ns)),
                      FR_NONE};
    if (line->samples.count)
        take_samples(loader, line, event.pool, event.leave);
    if (line->off_cpu.preempted_ns || line->off_cpu.blocked_ns || line->off_cpu.call_preempted_ns)
        take_off_cpu(line, burst_ns);
    if (line->events.count > (size_t)line->idle_polls + FR_MOST_UNPACKED)
        pack_older(line);
    FR_PUSH(line->events, event);
}

fr_draft *fr_timeline_join_polls(const fr_trace *trace, fr_timeline *line)
{
    /* One reading of the CPU clock may cover several naps, so what is left over counts backwards.
     */
    int64_t credit_ns = 0;
    for (; line->idle_polls; line->idle_polls--) {
        fr_draft *last = &FR_LAST(line->events);
        fr_off_cpu *off_cpu =
            line->off_cpus.count && FR_LAST(line->off_cpus).event + 1 == fr_timeline_length(line)
                ? &FR_LAST(line->off_cpus)
                : NULL;
        int64_t gap_ns = last->enter - last[-1].leave;
        credit_ns += off_cpu ? off_cpu->preempted_ns + off_cpu->blocked_ns : 0;
        bool same_site = trace->pools.at[last->pool].site == trace->pools.at[last[-1].pool].site;
        int64_t hiccup_ns =
            same_site ? fr_min((last->leave - last[-1].enter - gap_ns) / HICCUP_PART, FR_MS) : 0;
        if (gap_ns > credit_ns + hiccup_ns + (credit_ns ? WAKE_UP_NS : SPIN_GAP_NS))
            break;
        credit_ns = fr_clamp(credit_ns - gap_ns, 0, TRUSTED_BURST_NS);
        last[-1].leave = last->leave;
        line->events.count--;
        if (!off_cpu)
            continue;
        *off_cpu = (fr_off_cpu){off_cpu->event - 1, off_cpu->cpu, 0, 0,
                                off_cpu->call_preempted_ns + off_cpu->preempted_ns};
        if (line->off_cpus.count > 1 && off_cpu[-1].event == off_cpu->event) {
            off_cpu[-1].call_preempted_ns =
                fr_min(off_cpu[-1].call_preempted_ns + off_cpu->call_preempted_ns, FR_MAX_TIME_NS);
            line->off_cpus.count--;
        }
    }
    return &FR_LAST(line->events);
}

uint32_t fr_context_for(fr_loader *loader, uint32_t parent, uint32_t name)
{
    fr_trace *trace = loader->trace;
    uint64_t key = (uint64_t)parent << 32 | name;
    if (!fr_map_get(&loader->context_ids, key)) {
        fr_map_set(&loader->context_ids, key, (uint32_t)trace->contexts.count);
        fr_frame frame = {trace->contexts.at[parent].frame,
                          fr_map_get(&trace->source->region_places, name)};
        FR_PUSH(trace->contexts,
                (fr_context){parent, name, trace->contexts.at[parent].depth + 1,
                             trace->source->has.function_visits
                                 ? fr_index_add(&trace->source->frames, &frame, sizeof frame)
                                 : FR_NONE,
                             0});
    }
    return fr_map_get(&loader->context_ids, key);
}

void fr_timeline_enter_region(fr_loader *loader, fr_timeline *line, uint32_t name, bool is_visit)
{
    fr_trace *trace = loader->trace;
    uint32_t depth = trace->contexts.at[line->context].depth;
    if (depth == FR_MAX_REGION_DEPTH) {
        if (!line->regions_too_deep++)
            fr_source_note(trace->source,
                           "Regions nest more than %d deep, and the deeper ones are left out. "
                           "Is the end of a region, such as a forerun_end, missing?",
                           FR_MAX_REGION_DEPTH);
        return;
    }
    line->context = fr_context_for(loader, line->context, name);
    trace->contexts.at[line->context].visits += is_visit;
    trace->sums.events_read += is_visit;
}

void fr_timeline_leave_region(fr_loader *loader, fr_timeline *line, uint32_t name)
{
    if (line->regions_too_deep) {
        line->regions_too_deep--;
        return;
    }
    const fr_context *contexts = loader->trace->contexts.at;
    uint32_t open = line->context;
    while (open && contexts[open].name != name)
        open = contexts[open].parent;
    if (open)
        line->context = contexts[open].parent;
    else if (loader->counts_hold)
        fr_source_note(loader->trace->source,
                       "A forerun_end names a region that is not open, and is ignored.");
}

/* The move is seen at the end of a burst, most of which probably ran on the new CPU. */
void fr_timeline_move(fr_loader *loader, fr_timeline *line, uint32_t cpu)
{
    int64_t ns = FR_LAST(line->events).leave;
    if (line->cpu != FR_NONE && ns > line->cpu_since_ns)
        FR_PUSH(loader->trace->residences,
                (fr_residence){line->location, line->cpu, line->cpu_since_ns, ns});
    line->cpu = cpu;
    line->cpu_since_ns = ns;
}

void fr_timeline_free(fr_timeline *line)
{
    fr_packed_free(&line->older_events);
    FR_FREE(line->events.at, line->off_cpus.at, line->accesses.at, line->samples.at,
            line->pools.entries);
}
