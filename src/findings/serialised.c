/* Blocking sends and receives in a row, which make ranks take turns. Cure: all of the row are
 * started at its beginning, as MPI_Sendrecv or non-blocking calls would. */
#include "findings/search.h"

enum { ADJACENT_NS = 5000, MIXED = FR_NONE - 1 };

typedef struct {
    fr_search *search;
    uint32_t *message_of; /* for each node: its one blocking transfer, FR_NONE, or MIXED */
    uint32_t *row_start, *row_candidate; /* for each node in a row: + 1 */
    fr_tally sites;
} finding_rows;

static void claim(uint32_t *message_of, uint32_t start, uint32_t done, uint32_t message,
                  bool usable)
{
    if (start != FR_NONE)
        message_of[start] =
            usable && start == done && message_of[start] == FR_NONE ? message : MIXED;
    if (done != FR_NONE && done != start)
        message_of[done] = MIXED;
}

static bool is_send(const finding_rows *in, uint32_t node)
{
    return in->search->trace->messages.at[in->message_of[node]].send == node;
}

static uint32_t peer_of(const finding_rows *in, uint32_t node)
{
    const fr_message *message = &in->search->trace->messages.at[in->message_of[node]];
    return is_send(in, node) ? message->to : message->from;
}

/* Whether the transfer at `node` could have started with the one at `first`. Sending what was just
 * received cannot, and coming round to the first call again means that a loop has begun anew. */
static bool continues(const finding_rows *in, uint32_t first, uint32_t node, int64_t gap_ns)
{
    const fr_trace *trace = in->search->trace;
    uint32_t flags = trace->messages.at[in->message_of[node]].flags;
    if (flags & (is_send(in, node) ? FR_SAME_BUFFER : FR_REUSED_BY_RECEIVE) ||
        gap_ns > fr_max(ADJACENT_NS, in->search->graph->own_ns[node] / 4))
        return false;
    return fr_pool_of(trace, node)->site != fr_pool_of(trace, first)->site ||
           peer_of(in, node) != peer_of(in, first);
}

/* A large send only waits while its receiver copies, so sends and receives can overlap. */
static void overlap(const finding_rows *in, fr_finding *candidate, uint32_t first, uint32_t last)
{
    const fr_search *search = in->search;
    int64_t own_ns[2] = {0, 0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t node = first; node <= last; node++) {
            if (in->message_of[node] == FR_NONE ||
                !(search->trace->messages.at[in->message_of[node]].flags & FR_RENDEZVOUS))
                continue;
            bool sends = is_send(in, node);
            if (!pass)
                own_ns[sends] += search->graph->own_ns[node];
            else if (sends == (own_ns[1] <= own_ns[0]))
                fr_cure(candidate, FR_EDIT_OWN, node, -search->graph->own_ns[node]);
        }
    }
}

static void add_row(finding_rows *in, uint32_t first, uint32_t last)
{
    fr_search *search = in->search;
    const fr_trace *trace = search->trace;
    uint32_t place = fr_caller_of(trace, first),
             id = fr_candidate_for(search, fr_place_at(trace->source, place)->function, place);
    fr_finding *candidate = &search->candidates.at[id];
    for (uint32_t node = first; node <= last; node++) {
        in->row_start[node] = first + 1;
        in->row_candidate[node] = id + 1;
    }
    fr_tally_add(&in->sites, id, fr_pool_of(trace, first)->site,
                 (double)(trace->nodes.at[last].leave - trace->nodes.at[first].enter));
    candidate->estimate_ns += (double)(trace->nodes.at[last].leave - trace->nodes.at[first].enter);
    fr_involve(candidate, fr_location_of(trace, first)->rank);
    overlap(in, candidate, first, last);
}

static void find_rows(finding_rows *in)
{
    const fr_trace *trace = in->search->trace;
    uint32_t first = FR_NONE, last = FR_NONE;
    int64_t gap_ns = 0;
    for (uint32_t node = 0; node < trace->nodes.count; node++) {
        const fr_pool *pool = fr_pool_of(trace, node);
        gap_ns = fr_min(gap_ns + in->search->work_ns[node], FR_SECOND);
        /* Such as MPI_Get_count, or a send to MPI_PROC_NULL. */
        if (in->message_of[node] == FR_NONE && pool->site >= FR_SITE_MARK &&
            (pool->class == FR_CLASS_LOCAL || pool->class == FR_CLASS_POINT_TO_POINT))
            continue;
        bool transfers = in->message_of[node] < MIXED;
        if (first != FR_NONE && !(transfers && continues(in, first, node, gap_ns))) {
            if (last > first)
                add_row(in, first, last);
            first = FR_NONE;
        }
        if (transfers && first == FR_NONE)
            first = node;
        last = node;
        gap_ns = 0;
    }
}

void fr_find_serialised(fr_search *search)
{
    const fr_trace *trace = search->trace;
    size_t count = trace->nodes.count;
    finding_rows in = {search,
                       FR_NEW(uint32_t, count),
                       FR_NEW(uint32_t, count),
                       FR_NEW(uint32_t, count),
                       {{0}, {0}}};
    for (size_t node = 0; node < count; node++)
        in.message_of[node] = FR_NONE;
    for (uint32_t i = 0; i < trace->messages.count; i++) {
        const fr_message *message = &trace->messages.at[i];
        bool usable = message->from != message->to && !(message->flags & FR_SIGNAL);
        claim(in.message_of, message->send, message->sent, i, usable);
        claim(in.message_of, message->post, message->received, i,
              usable && !(message->flags & FR_WILDCARD) && message->probe == FR_NONE);
        claim(in.message_of, message->probe, FR_NONE, i, false);
    }
    find_rows(&in);
    for (uint32_t i = 0; i < trace->dependencies.count; i++) {
        const fr_dependency *dependency = &trace->dependencies.at[i];
        if (fr_message_of(dependency) != FR_NONE && !dependency->weak &&
            in.row_start[dependency->source] &&
            in.row_start[dependency->source] - 1 != dependency->source)
            fr_cure(&search->candidates.at[in.row_candidate[dependency->source] - 1],
                    FR_EDIT_SOURCE, i, in.row_start[dependency->source] - 1);
    }
    for (size_t id = search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        uint32_t site = fr_tally_largest(&in.sites, (uint32_t)id)->column;
        char *call = fr_describe_site(trace->source, site);
        candidate->place = fr_site_at(trace->source, site)->frames[0];
        candidate->advice = fr_format(
            "%s make%s blocking transfers one after another, from %s on, so that the ranks take "
            "turns. Unless one needs the data of another, start them together: use MPI_Sendrecv, "
            "or MPI_Irecv and MPI_Isend with one MPI_Waitall.",
            fr_subject(candidate).text, fr_verb_ending(candidate), call);
        free(call);
    }
    free(in.message_of);
    free(in.row_start);
    free(in.row_candidate);
    fr_tally_free(&in.sites);
}
