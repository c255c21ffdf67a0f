#include "explain/profile/profile.h"

#include "base/containers/hash.h"
#include "base/containers/map.h"
#include "base/containers/tally.h"
#include "trace/callers.h"

typedef struct {
    uint32_t rank;
    double ns;
} rank_sum;

typedef struct {
    const fr_trace *trace;
    fr_profile *profile;
    fr_map region_ids, line_ids, site_ids;
    FR_VEC(rank_sum) current; /* for each region: its time on the rank being summed */
    uint32_t rank;
    fr_tally called; /* by callers and place */
    double *context_ns; /* for each nest of regions: its own time, and then that of its calls */
} summing;

static fr_region_row *region_row(summing *in, fr_region_kind kind, uint32_t name)
{
    uint64_t key = (uint64_t)kind << 32 | name;
    if (!fr_map_get(&in->region_ids, key)) {
        FR_PUSH(
            in->profile->regions,
            (fr_region_row){.kind = kind, .name = name, .place = FR_NONE, .main_caller = FR_NONE});
        FR_PUSH(in->current, (rank_sum){0});
        fr_map_set(&in->region_ids, key, (uint32_t)in->current.count);
    }
    return &in->profile->regions.at[fr_map_get(&in->region_ids, key) - 1];
}

fr_region_kind fr_kind_of_call(unsigned class)
{
    return fr_is_mpi_class(class)      ? FR_REGION_CALL
           : class == FR_CLASS_IO      ? FR_REGION_FILE_CALL
           : fr_is_thread_class(class) ? FR_REGION_THREAD_CALL
           : class == FR_CLASS_DEVICE  ? FR_REGION_DEVICE_CALL
                                       : FR_REGION_DEVICE_WORK;
}

static fr_region_row *call_row(summing *in, uint32_t site)
{
    const fr_site *at = fr_trace_site(in->trace, site);
    return region_row(in, fr_kind_of_call(at->class), at->callee);
}

/* Pools come rank by rank. */
static void add_time(summing *in, fr_region_row *row, double inclusive_ns, double exclusive_ns,
                     double waiting_ns, double critical_ns)
{
    rank_sum *sum = &in->current.at[row - in->profile->regions.at];
    *sum = (rank_sum){in->rank, inclusive_ns + (sum->rank == in->rank ? sum->ns : 0)};
    if (sum->ns > row->max_rank_ns) {
        row->max_rank_ns = sum->ns;
        row->max_rank = in->rank;
    }
    row->inclusive_ns += inclusive_ns;
    row->exclusive_ns += exclusive_ns;
    row->waiting_ns += waiting_ns;
    row->critical_ns += critical_ns;
}

static fr_code_row *code_row(fr_code_rows *rows, fr_map *ids, uint64_t key, uint32_t id)
{
    if (!fr_map_get(ids, key)) {
        FR_PUSH(*rows, (fr_code_row){.id = id});
        fr_map_set(ids, key, (uint32_t)rows->count);
    }
    return &rows->at[fr_map_get(ids, key) - 1];
}

static uint64_t line_key(const fr_source *source, uint32_t place)
{
    const fr_place *at = fr_place_at(source, place);
    return fr_hash_word(fr_hash_pair(at->function, (uint64_t)at->file << 32 | at->line),
                        at->module);
}

/* Sites that would read alike share a row. */
static fr_code_row *site_row(summing *in, uint32_t site)
{
    const fr_site *at = fr_trace_site(in->trace, site);
    return code_row(&in->profile->sites, &in->site_ids,
                    fr_hash_word(line_key(fr_trace_source(in->trace), at->frames[0]), at->callee),
                    site);
}

static void add_named_regions(summing *in, const fr_pool *pool, fr_pool_time time,
                              double critical_ns)
{
    const fr_context *contexts = fr_contexts(in->trace).at;
    uint32_t innermost = fr_span_at(in->trace, pool->span)->context;
    for (uint32_t at = innermost; at; at = contexts[at].parent) {
        uint32_t inner = innermost;
        while (inner != at && contexts[inner].name != contexts[at].name)
            inner = contexts[inner].parent;
        /* A recursive region counts once. */
        if (inner == at)
            add_time(in, region_row(in, FR_REGION_NAMED, contexts[at].name),
                     time.burst_ns + time.call_ns, at == innermost ? time.burst_ns : 0,
                     time.waiting_ns, critical_ns);
    }
}

static void add_pool(summing *in, const fr_pool *pool, fr_pool_time time, fr_pool_time critical)
{
    const fr_source *source = fr_trace_source(in->trace);
    FR_EACH (share, fr_shares_of(in->trace, pool)) {
        double ns = time.burst_ns * share->fraction,
               critical_ns = critical.burst_ns * share->fraction;
        add_time(in, region_row(in, FR_REGION_SAMPLED, fr_place_at(source, share->place)->function),
                 ns, ns, 0, critical_ns);
        uint32_t callers = fr_callers_of(in->trace, pool->site, share->place);
        if (callers != FR_NONE)
            fr_tally_add(&in->called, callers, share->place, ns);
        fr_code_row *line = code_row(&in->profile->lines, &in->line_ids,
                                     line_key(source, share->place), share->place);
        line->ns += ns;
        line->critical_ns += critical_ns;
    }
    if (source->has.function_visits) {
        double *ns = &in->context_ns[2 * (size_t)fr_span_at(in->trace, pool->span)->context];
        ns[0] += pool->hole ? 0 : time.burst_ns;
        ns[1] += time.call_ns;
    } else {
        add_named_regions(in, pool, time, critical.burst_ns + critical.call_ns);
    }
    if (pool->site < FR_SITE_UNKNOWN)
        return;
    add_time(in, call_row(in, pool->site), time.call_ns, time.call_ns, time.waiting_ns,
             critical.call_ns);
    if (pool->class >= FR_CLASS_STREAM)
        return;
    fr_code_row *site = site_row(in, pool->site);
    site->ns += time.call_ns;
    site->waiting_ns += time.waiting_ns;
    site->critical_ns += critical.call_ns;
}

static void add_visits(summing *in)
{
    const fr_trace *trace = in->trace;
    for (uint32_t site = FR_SITE_UNKNOWN; site < fr_trace_source(trace)->sites.count; site++) {
        if (!fr_site_visits(trace, site))
            continue;
        call_row(in, site)->visits += fr_site_visits(trace, site);
        if (fr_trace_site(trace, site)->class < FR_CLASS_STREAM)
            site_row(in, site)->visits += fr_site_visits(trace, site);
    }
    for (size_t i = 1; i < fr_context_count(trace); i++)
        region_row(in, fr_trace_has(trace).function_visits ? FR_REGION_SAMPLED : FR_REGION_NAMED,
                   fr_context_at(trace, i)->name)
            ->visits += fr_context_at(trace, i)->visits;
}

static fr_region_row *function_row(summing *in, uint32_t place)
{
    fr_region_row *row =
        region_row(in, FR_REGION_SAMPLED, fr_trace_place(in->trace, place)->function);
    row->place = row->place == FR_NONE ? place : row->place;
    return row;
}

/* A recursive function counts once. */
static void charge_chain(summing *in, uint32_t place, uint32_t innermost, double ns)
{
    const fr_source *source = fr_trace_source(in->trace);
    for (uint32_t at = innermost; at != FR_NONE; at = fr_frame_at(source, at)->caller) {
        uint32_t caller = fr_frame_at(source, at)->place,
                 function = fr_place_at(source, caller)->function, inner = innermost;
        while (fr_place_at(source, fr_frame_at(source, inner)->place)->function != function)
            inner = fr_frame_at(source, inner)->caller;
        if (inner == at && caller >= FR_FIRST_REAL_PLACE &&
            function != fr_place_at(source, place)->function &&
            (source->has.function_visits || !fr_is_system_code(source, caller)))
            function_row(in, caller)->callees_ns += ns;
    }
}

FR_ORDERING(by_path_time, fr_path_row, FR_DOWN(ns))

/* The functions of an instrumented source are known exactly, with all their callers. */
static void charge_contexts(summing *in)
{
    const fr_source *source = fr_trace_source(in->trace);
    const fr_context *contexts = fr_contexts(in->trace).at;
    for (size_t i = 1; i < fr_context_count(in->trace) && source->has.function_visits; i++) {
        uint32_t place = fr_map_get(&source->region_places, contexts[i].name),
                 callers = contexts[contexts[i].parent].frame;
        const double *ns = &in->context_ns[2 * i];
        function_row(in, place)->callees_ns += ns[1];
        charge_chain(in, place, callers, ns[0] + ns[1]);
        if (ns[0] > 0 && source->has.event_times)
            FR_PUSH(in->profile->paths, (fr_path_row){callers, contexts[i].name, ns[0]});
    }
    if (source->has.event_times)
        return;
    /* What no path accounts for is a path without callers. */
    double *own_ns = FR_NEW(double, 2 * source->names.count),
           *callees_ns = own_ns + source->names.count;
    FR_EACH (given, source->given_times) {
        (given->frame == FR_NONE ? callees_ns : own_ns)[given->function] += given->ns;
        if (given->frame != FR_NONE)
            FR_PUSH(in->profile->paths, (fr_path_row){given->frame, given->function, given->ns});
    }
    FR_EACH (row, in->profile->regions) {
        row->callees_ns = callees_ns[row->name];
        if (row->kind == FR_REGION_SAMPLED && row->exclusive_ns > own_ns[row->name] + FR_US)
            FR_PUSH(in->profile->paths,
                    (fr_path_row){FR_NONE, row->name, row->exclusive_ns - own_ns[row->name]});
    }
    free(own_ns);
}

static void charge_callers(summing *in)
{
    const fr_source *source = fr_trace_source(in->trace);
    FR_SCOPED(fr_tally) paths = {0}, charged = {0};
    FR_AUTO fr_map places = {0};
    FR_EACH (cell, in->called.cells) {
        uint32_t function = fr_place_at(source, cell->column)->function;
        fr_map_set(&places, function, cell->column);
        FR_EACH (chain, fr_chains_of(in->trace, cell->row))
            fr_tally_add(&paths, function, chain->frame, cell->sum * chain->fraction);
    }
    FR_EACH (cell, paths.cells) {
        uint32_t place = fr_map_get(&places, cell->row),
                 caller = fr_is_library_code(source, place) ? fr_own_caller(source, cell->column)
                                                            : FR_NONE;
        FR_PUSH(in->profile->paths, (fr_path_row){cell->column, cell->row, cell->sum});
        charge_chain(in, place, cell->column, cell->sum);
        if (caller == FR_NONE)
            continue;
        function_row(in, caller)->libraries_ns += cell->sum;
        code_row(&in->profile->lines, &in->line_ids, line_key(source, caller), caller)
            ->libraries_ns += cell->sum;
        fr_tally_add(&charged, cell->row, caller, cell->sum);
        fr_region_row *row = function_row(in, place);
        if (row->main_caller == FR_NONE || fr_tally_get(&charged, cell->row, caller) >
                                               fr_tally_get(&charged, cell->row, row->main_caller))
            row->main_caller = caller;
    }
    FR_SORT(in->profile->paths, by_path_time);
    fr_tally_free(&in->called);
}

FR_ORDERING(by_inclusive, fr_region_row, FR_DOWN(inclusive_ns), FR_UP(name))

FR_ORDERING(by_time, fr_code_row, FR_DOWN(ns), FR_UP(id))

fr_profile fr_profile_make(const fr_account *account, const fr_path *path)
{
    const fr_trace *trace = account->trace;
    fr_profile profile = {0};
    summing in = {.trace = trace,
                  .profile = &profile,
                  .context_ns = FR_NEW(double, 2 * fr_context_count(trace))};
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        fr_pool pool = *fr_pool_at(trace, i);
        /* The totals have the time of a dropped stretch. */
        pool.share_count = pool.coverage == FR_WINDOW && pool.dropped ? 0 : pool.share_count;
        in.rank = fr_location_at(trace, pool.location)->rank;
        add_pool(&in, &pool, account->pools[i], path ? path->pools[i] : (fr_pool_time){0});
    }
    add_visits(&in);
    charge_contexts(&in);
    charge_callers(&in);
    FR_SORT(profile.lines, by_time);
    for (size_t i = profile.lines.count; i--;)
        region_row(&in, FR_REGION_SAMPLED, fr_trace_place(trace, profile.lines.at[i].id)->function)
            ->place = profile.lines.at[i].id;
    FR_SORT(profile.regions, by_inclusive);
    FR_SORT(profile.sites, by_time);
    FR_FREE(in.region_ids.entries, in.line_ids.entries, in.site_ids.entries, in.current.at,
            in.context_ns);
    return profile;
}

void fr_profile_free(fr_profile *profile)
{
    FR_FREE(profile->regions.at, profile->lines.at, profile->paths.at, profile->sites.at);
}
