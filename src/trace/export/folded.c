/* Folded stacks, from which flame graphs are drawn: "main;solve;MPI_Wait 1200", in microseconds
 * summed over all threads. The times are the profile's, so they cover a thinned run too. */
#include <math.h>
#include <string.h>

#include "trace/build/load.h"
#include "trace/callers.h"
#include "trace/export/job.h"
#include "trace/export/target.h"
#include "trace/export/words.h"

/* A node of the tree of stacks. Functions are told apart by their names alone. */
typedef struct {
    uint32_t parent, name;
} frame;

typedef struct {
    const fr_trace *trace;
    const fr_source *source;
    fr_index frames;
    FR_VEC(double) own_ns;
    fr_map stacks; /* for a source's frame, or a context: the node + 2, so that FR_NONE is 1 */
    fr_map sampled; /* for a function with sampled callers: its node + 1, or FR_NONE if several */
    fr_ids path;
} folding;

static uint32_t child(folding *in, uint32_t parent, uint32_t name)
{
    return fr_index_add(&in->frames, &(frame){parent, name}, sizeof(frame));
}

static void add(folding *in, uint32_t parent, uint32_t name, double ns)
{
    uint32_t node = child(in, parent, name);
    FR_EXTEND(in->own_ns, (size_t)node + 1);
    in->own_ns.at[node] += ns;
}

/* Takes the places in `path`, innermost first, without the C library's start-up code. A call site
 * is a short stack: it goes on from the sampled stack of its outermost function, if there is just
 * one. */
static uint32_t descend(folding *in)
{
    uint32_t node = FR_NONE;
    for (size_t i = 0; i < in->path.count; i++) {
        const char *name = fr_name(in->source, fr_place_at(in->source, in->path.at[i])->function);
        if (strncmp(name, "__libc_start", strlen("__libc_start")) == 0 ||
            strcmp(name, "_start") == 0)
            in->path.count = i;
    }
    while (in->path.count) {
        uint32_t place = in->path.at[--in->path.count],
                 function = fr_place_at(in->source, place)->function,
                 sampled = node == FR_NONE ? fr_map_get(&in->sampled, function) : 0;
        if (sampled && sampled != FR_NONE)
            node = sampled - 1;
        else if (node != FR_NONE || !fr_is_system_code(in->source, place))
            node = child(in, node, function);
    }
    return node;
}

static uint32_t stack_of_frame(folding *in, uint32_t innermost)
{
    if (!fr_map_get(&in->stacks, innermost)) {
        for (uint32_t at = innermost; at != FR_NONE; at = fr_frame_at(in->source, at)->caller)
            FR_PUSH(in->path, fr_frame_at(in->source, at)->place);
        fr_map_set(&in->stacks, innermost, descend(in) + 2);
    }
    return fr_map_get(&in->stacks, innermost) - 2;
}

static uint32_t stack_of_context(folding *in, uint32_t context)
{
    const fr_context *at = fr_context_at(in->trace, context);
    if (context && !fr_map_get(&in->stacks, context))
        fr_map_set(&in->stacks, context, child(in, stack_of_context(in, at->parent), at->name) + 2);
    return context ? fr_map_get(&in->stacks, context) - 2 : FR_NONE;
}

static void add_sampled(folding *in, const fr_pool *pool, double burst_ns)
{
    for (uint32_t i = 0; i < pool->share_count && burst_ns > 0; i++) {
        const fr_share *share = fr_share_at(in->trace, pool->first_share + i);
        uint32_t function = fr_place_at(in->source, share->place)->function,
                 callers = fr_callers_of(in->trace, pool->site, share->place);
        if (callers == FR_NONE)
            add(in, FR_NONE, function, burst_ns * share->fraction);
        FR_EACH (chain, fr_chains_of(in->trace, callers))
            add(in, stack_of_frame(in, chain->frame), function,
                burst_ns * share->fraction * chain->fraction);
    }
}

static bool has_regions(const folding *in)
{
    return in->source->has.function_visits || !in->source->has.event_times;
}

static void add_bursts(folding *in, const fr_pool *pool)
{
    const fr_trace *trace = in->trace;
    double burst_ns = fr_location_at(trace, pool->location)->is_device ? 0 : pool->burst_ns;
    uint32_t context = fr_span_at(trace, pool->span)->context,
             outside = pool->hole ? FR_PLACE_NOT_RECORDED : FR_PLACE_NOT_SAMPLED;
    const fr_context *at = fr_context_at(trace, context);
    if (!has_regions(in))
        add_sampled(in, pool, burst_ns);
    else if (context && !pool->hole)
        add(in, stack_of_context(in, at->parent), at->name, burst_ns);
    else
        add(in, FR_NONE, fr_place_at(in->source, outside)->function, burst_ns);
}

static void add_calls(folding *in, const fr_pool *pool)
{
    const fr_site *site = fr_site_at(in->source, pool->site);
    if (pool->site < FR_SITE_UNKNOWN || site->class == FR_CLASS_STREAM)
        return;
    for (uint32_t i = 0; i < site->frame_count && !has_regions(in); i++)
        FR_PUSH(in->path, site->frames[i]);
    add(in,
        has_regions(in) ? stack_of_context(in, fr_span_at(in->trace, pool->span)->context)
                        : descend(in),
        site->callee, pool->call_ns);
}

static void fold(folding *in)
{
    const fr_pool *first = fr_pools(in->trace).at, *end = first + fr_pool_count(in->trace);
    for (const fr_pool *pool = first; pool < end; pool++)
        if (pool->coverage != FR_WINDOW)
            add_bursts(in, pool);
    for (uint32_t node = 0; node < in->frames.count; node++) {
        const frame *each = fr_index_key(&in->frames, node);
        if (each->parent != FR_NONE)
            fr_map_set(&in->sampled, each->name,
                       fr_map_get(&in->sampled, each->name) ? FR_NONE : node + 1);
    }
    for (const fr_pool *pool = first; pool < end; pool++)
        if (pool->coverage != FR_WINDOW)
            add_calls(in, pool);
}

/* A semicolon would split the frame, and a number after a last space would count as a time. */
static char *escape(const char *text)
{
    char *name = fr_copy_text(*text ? text : "(no name)"), *space = strrchr(name, ' ');
    for (char *at = name; (at = strchr(at, ';'));)
        *at = ':';
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    return name;
}

static void put_stacks(folding *in, fr_export_job *job)
{
    FR_SCOPED(fr_escaped) texts = {.escape = escape};
    for (uint32_t node = 0; node < in->own_ns.count && !fr_export_has_stopped(job); node++) {
        double us = fmin(round(in->own_ns.at[node] / FR_US), 1e18);
        if (us < 1)
            continue;
        for (uint32_t at = node; at != FR_NONE;) {
            const frame *each = fr_index_key(&in->frames, at);
            FR_PUSH(in->path, each->name);
            at = each->parent;
        }
        while (in->path.count) {
            fr_put_text(job->out,
                        fr_escaped_name(&texts, in->source, in->path.at[--in->path.count]));
            putc_unlocked(in->path.count ? ';' : ' ', job->out);
        }
        fr_put_decimal(job->out, (uint64_t)us, 0);
        putc_unlocked('\n', job->out);
        job->result->events++;
    }
}

static void feed(void *context, uint32_t process, fr_event_sink *sink, void *sink_context)
{
    fr_export_job *job = context;
    fr_export_tick(job, process, 0);
    if (!fr_export_has_stopped(job))
        job->source->read(job->source, process, sink, sink_context);
}

static int write_stacks(fr_export_job *job, fr_error *err)
{
    job->task = "Reading";
    fr_trace *trace = fr_trace_borrow(job->source, job->window, feed, job, err);
    if (!trace)
        return -1;
    folding in = {.trace = trace, .source = job->source};
    fold(&in);
    put_stacks(&in, job);
    job->lost_events = fr_trace_sums(trace).lost_events;
    fr_index_free(&in.frames);
    FR_FREE(in.own_ns.at, in.stacks.entries, in.sampled.entries, in.path.at);
    fr_trace_give_back(trace);
    return 0;
}

/* The format has no room for a mark, so the shape of the first lines must do. */
static bool recognises(const char *path)
{
    char head[1 << 16];
    size_t size = fr_read_head(path, head, sizeof head), lines = 0;
    if (strlen(head) != size)
        return false;
    for (char *line = head, *end; (end = strchr(line, '\n')); line = end + 1, lines++) {
        const char *space = memrchr(line, ' ', (size_t)(end - line));
        if (!space || space == line || space + 1 == end ||
            space + 1 + strspn(space + 1, "0123456789") != end)
            return false;
    }
    /* A table of settings has that shape too, but no stacks. */
    return lines && (strpbrk(head, ";(") || fr_name_fits(path, "*.folded"));
}

const fr_export_format fr_export_folded = {"folded", ".folded", .recognises = recognises,
                                           .write = write_stacks};
