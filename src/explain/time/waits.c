#include "explain/time/waits.h"

#include "base/containers/hash.h"
#include "base/containers/map.h"
#include "base/containers/tally.h"

/* The search for the code to blame goes back over at most so many calls, and is made for about so
 * many of a row's waits. Both bound its cost. */
enum { LOOK_BACK = 32, BLAME_SAMPLES = 1024 };

typedef struct {
    const fr_trace *trace;
    fr_waits *waits;
    fr_map row_ids;
    fr_tally blame; /* row, pool */
    FR_VEC(double) unblamed_ns; /* for each row */
} search;

const char *fr_wait_name(fr_wait_kind kind)
{
    static const char *const names[FR_WAIT_KIND_COUNT] = {
        "late sender",      "late receiver",  "barrier",     "all-to-all",   "late broadcast",
        "early reduce",     "polling",        "no progress", "one-sided",    "finalize",
        "other collective", "thread barrier", "tasks",       "idle thread",  "lock",
        "other thread",     "thread runtime", "device",      "off the core", "never ended",
        "start-up"};
    return names[kind];
}

/* The longest burst that ran while the wait lasted. Where the late rank was itself waiting, the
 * search moves on to the rank that it waited for. */
static uint32_t find_culprit(const fr_trace *trace, uint32_t event, int64_t since_ns)
{
    uint32_t best = event;
    int64_t best_ns = -1;
    for (int step = 0; step < LOOK_BACK && fr_pool_of(trace, event)->site != FR_SITE_START;
         step++) {
        int64_t overlap_ns =
            fr_enter_ns(trace, event) - fr_max(fr_leave_ns(trace, event - 1), since_ns);
        if (overlap_ns > best_ns) {
            best = event;
            best_ns = overlap_ns;
        }
        event = fr_last_cause(trace, event - 1);
        if (fr_enter_ns(trace, event) - since_ns <= best_ns)
            break;
    }
    return best;
}

static void charge(search *in, uint32_t event, fr_wait_kind kind, uint32_t cause, int64_t length_ns)
{
    const fr_trace *trace = in->trace;
    double wait_ns = (double)length_ns * fr_pool_of(trace, event)->weight;
    if (fr_pool_of(trace, event)->weight == 0 && !fr_is_mpi_class(fr_pool_of(trace, event)->class))
        return;
    fr_waits *waits = in->waits;
    waits->kind_ns[kind] += wait_ns;
    if (kind == FR_WAIT_INIT)
        return;
    waits->pool_ns[fr_pool_id(trace, event)] += wait_ns;
    fr_wait_row row = {.kind = kind,
                       .site = fr_pool_of(trace, event)->site,
                       .cause_site = fr_pool_of(trace, cause)->site};
    /* Sites that differ only further up the stack read alike, and share a row. */
    const fr_site *site = fr_trace_site(trace, row.site);
    uint64_t key = fr_hash_word(fr_hash_pair(kind, (uint64_t)site->callee << 32 | site->frames[0]),
                                fr_trace_site(trace, row.cause_site)->frames[0]);
    if (!fr_map_get(&in->row_ids, key)) {
        FR_PUSH(waits->rows, row);
        fr_map_set(&in->row_ids, key, (uint32_t)waits->rows.count);
    }
    uint32_t id = fr_map_get(&in->row_ids, key) - 1;
    waits->rows.at[id].count++;
    waits->rows.at[id].ns += wait_ns;
    /* The search is dear, so among very many waits it is done for a sample, drawn by length. */
    FR_EXTEND(in->unblamed_ns, (size_t)id + 1);
    in->unblamed_ns.at[id] += wait_ns;
    if (in->unblamed_ns.at[id] * BLAME_SAMPLES < waits->rows.at[id].ns)
        return;
    if (kind != FR_WAIT_CORE)
        cause = find_culprit(trace, cause, fr_enter_ns(trace, event));
    fr_tally_add(&in->blame, id, fr_pool_id(trace, cause), in->unblamed_ns.at[id]);
    in->unblamed_ns.at[id] = 0;
}

/* Each moment of the call counts once, for the first kind that was still waiting then. Returns how
 * long that was in all. */
static int64_t split_wait(search *in, uint32_t event)
{
    const fr_trace *trace = in->trace;
    fr_trace_event call = fr_event_at(trace, event);
    uint32_t causes[FR_WAIT_KIND_COUNT], kinds = 0;
    int64_t late_ns[FR_WAIT_KIND_COUNT], counted_ns = 0;
    for (uint32_t d = fr_first_dependency(trace, event); d < fr_first_dependency(trace, event + 1);
         d++) {
        fr_dependency dependency = fr_dependency_at(trace, d);
        int64_t ns = fr_lateness_ns(trace, event, dependency);

        if (ns > (kinds >> dependency.kind & 1 ? late_ns[dependency.kind] : 0)) {
            causes[dependency.kind] = dependency.source;
            late_ns[dependency.kind] = ns;
            kinds |= 1U << dependency.kind;
        }
    }
    for (fr_wait_kind kind = 0; kinds >> kind; kind++) {
        int64_t until_ns = kinds >> kind & 1 ? fr_min(late_ns[kind], call.leave - call.enter) : 0;
        if (until_ns > counted_ns) {
            charge(in, event, kind, causes[kind], until_ns - counted_ns);
            counted_ns = until_ns;
        }
    }
    return counted_ns;
}

static void split_waits(search *in)
{
    const fr_trace *trace = in->trace;
    const fr_core_wait *next = fr_core_waits(trace).at, *end = FR_END(fr_core_waits(trace));
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        int64_t counted_ns =
            fr_first_dependency(trace, event) != fr_first_dependency(trace, event + 1)
                ? split_wait(in, event)
                : 0;
        if (next == end || next->event != event)
            continue;
        int64_t ns = fr_min(next->ns, fr_length_ns(trace, event) - counted_ns);
        if (ns > 0 && fr_core_wait_is_waiting(fr_pool_of(trace, event)) &&
            event != fr_location_of(trace, event)->pending_event)
            charge(in, event, FR_WAIT_CORE, next->cause, ns);
        next++;
    }
}

static void name_causes(const search *in)
{
    const fr_trace *trace = in->trace;
    FR_SCOPED(fr_tally) places = {0}, ranks = {0};
    FR_EACH (cell, in->blame.cells) {
        const fr_pool *pool = fr_pool_at(trace, cell->column);
        fr_tally_add(&places, cell->row,
                     in->waits->rows.at[cell->row].kind == FR_WAIT_CORE ? FR_PLACE_PREEMPTED
                                                                        : fr_top_place(trace, pool),
                     cell->sum);
        fr_tally_add(&ranks, cell->row, fr_location_at(trace, pool->location)->rank, cell->sum);
    }
    FR_AUTO double *best = FR_NEW(double, in->waits->rows.count);
    FR_EACH (cell, places.cells) {
        if (cell->sum > best[cell->row]) {
            best[cell->row] = cell->sum;
            in->waits->rows.at[cell->row].cause_place = cell->column;
        }
    }
    FR_EACH (each, ranks.cells) {
        fr_wait_row *row = &in->waits->rows.at[each->row];
        if (each->sum > row->cause_rank_ns) {
            row->cause_rank_ns = each->sum;
            row->cause_rank = each->column;
        }
    }
}

FR_ORDERING(by_time, fr_wait_row, FR_DOWN(ns))

static fr_wait_kind kind_of_thread_call(unsigned class)
{
    return class == FR_CLASS_LOCK     ? FR_WAIT_LOCK
           : class == FR_CLASS_THREAD ? FR_WAIT_THREAD
                                      : FR_WAIT_RUNTIME;
}

/* No time in a call between threads is work, whatever it depended on. A thread that is left in its
 * last region has been idle. */
static void add_rest_of_thread_calls(const fr_trace *trace, fr_waits *waits)
{
    FR_EACH (location, fr_locations(trace)) {
        uint32_t event = location->pending_event;
        if (event == FR_NONE || !location->is_cut_off ||
            fr_pool_of(trace, event)->class != FR_CLASS_TEAM)
            continue;
        double ns = (double)(fr_leave_ns(trace, event) - fr_enter_ns(trace, event) -
                             fr_waited_ns(trace, event)) *
                    fr_pool_of(trace, event)->weight;
        waits->kind_ns[FR_WAIT_IDLE] += ns;
        waits->pool_ns[fr_pool_id(trace, event)] += ns;
    }
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        double ns = pool->call_ns * pool->weight - waits->pool_ns[i];
        if (!fr_is_thread_class(pool->class) || pool->coverage == FR_TOTAL || ns <= 0)
            continue;
        waits->kind_ns[kind_of_thread_call(pool->class)] += ns;
        waits->pool_ns[i] += ns;
    }
}

fr_waits fr_waits_find(const fr_trace *trace)
{
    fr_waits waits = {.pool_ns = FR_NEW(double, fr_pool_count(trace))};
    search in = {.trace = trace, .waits = &waits};
    split_waits(&in);
    /* A call that never returned waited to the end for ranks that never came. */
    FR_EACH (location, fr_locations(trace)) {
        uint32_t event = location->pending_event;
        if (event == FR_NONE || !location->waits_for.count)
            continue;
        int64_t charged_ns = 0;
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++)
            charged_ns =
                fr_max(charged_ns, fr_lateness_ns(trace, event, fr_dependency_at(trace, d)));
        double stuck_ns =
            (double)fr_max(fr_leave_ns(trace, event) - fr_enter_ns(trace, event) - charged_ns, 0);
        waits.kind_ns[FR_WAIT_STUCK] += stuck_ns;
        waits.pool_ns[fr_pool_id(trace, event)] += stuck_ns;
    }
    add_rest_of_thread_calls(trace, &waits);
    name_causes(&in);
    FR_SORT(waits.rows, by_time);
    FR_FREE(in.row_ids.entries, in.unblamed_ns.at);
    fr_tally_free(&in.blame);
    return waits;
}

int64_t fr_end_of_waiting(const fr_trace *trace, const fr_location *location, uint32_t event,
                          fr_wait_kind *kind)
{
    fr_trace_event call = fr_event_at(trace, event);
    unsigned class = fr_pool_at(trace, call.pool)->class;
    int64_t longest_ns = 0;
    *kind = kind_of_thread_call(class);
    if (location->is_device)
        return call.enter;
    for (uint32_t d = fr_first_dependency(trace, event); d < fr_first_dependency(trace, event + 1);
         d++) {
        fr_dependency dependency = fr_dependency_at(trace, d);
        int64_t ns = dependency.kind == FR_WAIT_INIT ? 0 : fr_lateness_ns(trace, event, dependency);
        *kind = ns > longest_ns ? dependency.kind : *kind;
        longest_ns = fr_max(longest_ns, ns);
    }
    bool is_pending = event == location->pending_event;
    int64_t off_core_ns = is_pending || !fr_core_wait_is_waiting(fr_pool_at(trace, call.pool))
                              ? 0
                              : fr_core_wait_ns(trace, event);
    *kind = off_core_ns > longest_ns ? FR_WAIT_CORE : *kind;
    if (is_pending && location->waits_for.count)
        *kind = FR_WAIT_STUCK;
    else if (is_pending && class == FR_CLASS_TEAM)
        *kind = FR_WAIT_IDLE;
    else if (!fr_is_thread_class(class))
        return fr_min(call.enter + longest_ns + off_core_ns, call.leave);
    return call.leave;
}

void fr_waits_free(fr_waits *waits)
{
    FR_FREE(waits->pool_ns, waits->rows.at);
}
