/* Blocking sends and receives in a row, which make ranks take turns. Fix: all of the row are
 * started at its beginning, as MPI_Sendrecv or non-blocking calls would. */
#include "explain/findings/search.h"

/* Two transfers are in a row if the work between them takes no longer than this, or than this part
 * of the second transfer. More work might use the data of the first. */
enum { ADJACENT_NS = 5000, ADJACENT_PART = 4 };
enum { MIXED = FR_NONE - 1 };

/* How far back the row starts, and its candidate. Both are zero outside a row. */
enum { DISTANCE, CANDIDATE, ROW_COLUMNS };

typedef struct {
    fr_search *search;
    uint32_t *message_of; /* for each event: its one blocking transfer, FR_NONE, or MIXED */
    fr_packed rows; /* for each event, up to the end of the last row */
    fr_tally sites;
} finding_rows;

static const fr_fault serialised = {
    .symptom = "{ranks} make{one_rank?s|} blocking transfers one after another, from {call} on, so "
               "that the ranks take turns.",
    .remedies = {{FR_CHANGE_CODE,
                  "Unless one needs the data of another, start them together: use "
                  "MPI_Sendrecv, or MPI_Irecv and MPI_Isend with one MPI_Waitall."}}};

static void claim(uint32_t *message_of, uint32_t start, uint32_t done, uint32_t message,
                  bool usable)
{
    if (start != FR_NONE)
        message_of[start] =
            usable && start == done && message_of[start] == FR_NONE ? message : MIXED;
    if (done != FR_NONE && done != start)
        message_of[done] = MIXED;
}

static bool is_send(const finding_rows *in, uint32_t event)
{
    return fr_message_at(in->search->trace, in->message_of[event]).send == event;
}

static uint32_t peer_of(const finding_rows *in, uint32_t event)
{
    fr_message message = fr_message_at(in->search->trace, in->message_of[event]);
    return is_send(in, event) ? message.to : message.from;
}

/* Whether the transfer at `event` could have started with the one at `first`. Sending what was just
 * received cannot, and coming round to the first call again means that a loop has begun anew. */
static bool continues(const finding_rows *in, uint32_t first, uint32_t event, int64_t gap_ns)
{
    const fr_trace *trace = in->search->trace;
    uint32_t flags = fr_message_at(trace, in->message_of[event]).flags;
    if (flags & (is_send(in, event) ? FR_SAME_BUFFER : FR_REUSED_BY_RECEIVE) ||
        gap_ns > fr_max(ADJACENT_NS, fr_own_ns(in->search->trace, event) / ADJACENT_PART))
        return false;
    return fr_pool_of(trace, event)->site != fr_pool_of(trace, first)->site ||
           peer_of(in, event) != peer_of(in, first);
}

/* A large send only waits while its receiver copies, so sends and receives can overlap. */
static void overlap(const finding_rows *in, fr_finding *candidate, uint32_t first, uint32_t last)
{
    const fr_search *search = in->search;
    int64_t own_ns[2] = {0, 0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t event = first; event <= last; event++) {
            if (in->message_of[event] == FR_NONE ||
                !(fr_message_at(search->trace, in->message_of[event]).flags & FR_RENDEZVOUS))
                continue;
            bool sends = is_send(in, event);
            if (!pass)
                own_ns[sends] += fr_own_ns(search->trace, event);
            else if (sends == (own_ns[1] <= own_ns[0]))
                fr_fix(candidate, FR_EDIT_OWN, event, -fr_own_ns(search->trace, event));
        }
    }
}

static void add_row(finding_rows *in, uint32_t first, uint32_t last)
{
    fr_search *search = in->search;
    const fr_trace *trace = search->trace;
    uint32_t place = fr_caller_of(trace, first),
             id = fr_candidate_for(search, fr_trace_place(trace, place)->function, place);
    fr_finding *candidate = &search->candidates.at[id];
    while (in->rows.count < first)
        fr_packed_add(&in->rows, ROW_COLUMNS, (const int64_t[ROW_COLUMNS]){0});
    for (uint32_t event = first; event <= last; event++)
        fr_packed_add(&in->rows, ROW_COLUMNS, (const int64_t[]){event - first, id});
    fr_tally_add(&in->sites, id, fr_pool_of(trace, first)->site,
                 (double)(fr_leave_ns(trace, last) - fr_enter_ns(trace, first)));
    candidate->estimate_ns += (double)(fr_leave_ns(trace, last) - fr_enter_ns(trace, first));
    fr_involve(candidate, fr_location_of(trace, first)->rank);
    overlap(in, candidate, first, last);
}

static void find_rows(finding_rows *in)
{
    const fr_trace *trace = in->search->trace;
    uint32_t first = FR_NONE, last = FR_NONE;
    int64_t gap_ns = 0;
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        const fr_pool *pool = fr_pool_of(trace, event);
        gap_ns = fr_min(gap_ns + fr_work_ns(in->search, event), FR_SECOND);
        /* Such as MPI_Get_count, or a send to MPI_PROC_NULL. */
        if (in->message_of[event] == FR_NONE && pool->site >= FR_SITE_MARK &&
            (pool->class == FR_CLASS_LOCAL || pool->class == FR_CLASS_POINT_TO_POINT))
            continue;
        bool transfers = in->message_of[event] < MIXED;
        if (first != FR_NONE && !(transfers && continues(in, first, event, gap_ns))) {
            if (last > first)
                add_row(in, first, last);
            first = FR_NONE;
        }
        if (transfers && first == FR_NONE)
            first = event;
        last = event;
        gap_ns = 0;
    }
}

static bool has_blocking_transfers(const fr_trace *trace)
{
    for (uint32_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (message.send == message.sent ||
            (message.post != FR_NONE && message.post == message.received))
            return true;
    }
    return false;
}

void fr_find_serialised(fr_search *search)
{
    const fr_trace *trace = search->trace;
    if (!has_blocking_transfers(trace))
        return;
    size_t count = fr_event_count(trace);
    finding_rows in = {.search = search, .message_of = FR_NEW(uint32_t, count)};
    for (size_t event = 0; event < count; event++)
        in.message_of[event] = FR_NONE;
    for (uint32_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        bool usable = message.from != message.to && !(message.flags & FR_SIGNAL);
        claim(in.message_of, message.send, message.sent, i, usable);
        claim(in.message_of, message.post, message.received, i,
              usable && !(message.flags & FR_WILDCARD) && message.probe == FR_NONE);
        claim(in.message_of, message.probe, FR_NONE, i, false);
    }
    find_rows(&in);
    free(in.message_of);
    fr_packed_seal(&in.rows, ROW_COLUMNS);
    for (uint32_t i = 0; i < fr_dependency_count(trace); i++) {
        fr_dependency dependency = fr_dependency_at(trace, i);
        if (fr_message_of(dependency) == FR_NONE || dependency.weak ||
            dependency.source >= in.rows.count)
            continue;
        int64_t distance = fr_packed_get(&in.rows, ROW_COLUMNS, dependency.source, DISTANCE);
        if (distance)
            fr_fix(&search->candidates
                        .at[fr_packed_get(&in.rows, ROW_COLUMNS, dependency.source, CANDIDATE)],
                   FR_EDIT_SOURCE, i, dependency.source - distance);
    }
    for (size_t id = search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        candidate->fault = &serialised;
        fr_blame_call(trace, candidate, fr_top_site(&in.sites, (uint32_t)id));
    }
    fr_packed_free(&in.rows);
    fr_tally_free(&in.sites);
}
