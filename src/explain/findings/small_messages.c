/* Batches of small messages from one rank to another. Fix: a batch travels as one message, in
 * the place of its last. */
#include "explain/findings/search.h"

enum {
    SMALLEST_BATCH = 8, /* a smaller one is an ordinary exchange with neighbours */
    /* The most work between two messages of a batch. If the sender also receives between them, the
     * later one might depend on that, so next to no work is allowed. */
    ONE_WAY_GAP_NS = 20000,
    TWO_WAY_GAP_NS = 1000,
    PACKED_BYTES_PER_NS = 4, /* what packing costs: a copy in memory */
};

/* Running totals along a thread, up to and including each event. */
enum { WORK_NS, RECEIVES, COLLECTIVES, TOTALS };

typedef struct {
    fr_ids messages;
    bool two_way;
} batch;

typedef struct {
    fr_search *search;
    fr_packed totals;
    uint32_t *ends; /* for each event: how many starts and completions of messages it has */
    uint32_t *fixed_by,
        *last_of; /* for each message of a batch: its candidate + 1; an event or FR_NONE */
    fr_tally sites;
} packing;

static const fr_fault small_messages = {
    .symptom = "{ranks} send{one_rank?s|} {count} messages of {mean_bytes} on average from {call}, "
               "{count_a_batch} in a row to the same rank.",
    .remedies = {{FR_CHANGE_CODE, "Unless the receiver needs the first ones early, pack each such "
                                  "batch into one message."}}};

static bool is_small(const fr_trace *trace, size_t index)
{
    fr_message message = fr_message_at(trace, index);
    return message.bytes <= FR_SMALL_BYTES && message.received != FR_NONE &&
           message.from != message.to && !(message.flags & (FR_SIGNAL | FR_SAME_BUFFER));
}

enum { MOST_CALLS = 5 }; /* of one message */

static size_t events_of(const fr_message *message, uint32_t events[MOST_CALLS])
{
    size_t count = 0;
    const uint32_t all[] = {message->send, message->sent, message->post, message->received,
                            message->probe};
    for (size_t i = 0; i < FR_COUNT(all); i++)
        if (all[i] != FR_NONE && (i % 2 == 0 || all[i] != all[i - 1]))
            events[count++] = all[i];
    return count;
}

/* Waits for the first batch, since most runs have none. */
static uint32_t *count_ends(const fr_trace *trace)
{
    uint32_t *ends = FR_NEW(uint32_t, fr_event_count(trace)), events[MOST_CALLS];
    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message message = fr_message_at(trace, m);
        for (size_t i = events_of(&message, events); i--;)
            ends[events[i]]++;
    }
    return ends;
}

static void take_stock(packing *in)
{
    const fr_trace *trace = in->search->trace;
    FR_AUTO bool *receives = FR_NEW(bool, fr_event_count(trace));
    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message message = fr_message_at(trace, m);
        if (message.received != FR_NONE)
            receives[message.received] = true;
    }
    int64_t totals[TOTALS] = {0};
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        const fr_pool *pool = fr_pool_of(trace, event);
        totals[WORK_NS] = pool->site == FR_SITE_START
                              ? 0
                              : totals[WORK_NS] + fr_burst_ns(trace, event) +
                                    (pool->class >= FR_CLASS_FILE ? fr_length_ns(trace, event) : 0);
        totals[RECEIVES] += receives[event];
        totals[COLLECTIVES] +=
            pool->class == FR_CLASS_COLLECTIVE || pool->site == FR_SITE_START || pool->hole;
        fr_packed_add(&in->totals, TOTALS, totals);
    }
    fr_packed_seal(&in->totals, TOTALS);
}

static int64_t growth(const packing *in, size_t total, uint32_t from, uint32_t to)
{
    return fr_packed_get(&in->totals, TOTALS, to, total) -
           fr_packed_get(&in->totals, TOTALS, from, total);
}

/* The calls go, and with them what it cost to record them. */
static void remove_calls(const packing *in, fr_finding *candidate, uint32_t index)
{
    const fr_search *search = in->search;
    fr_message message = fr_message_at(search->trace, index);
    uint32_t events[MOST_CALLS];
    for (size_t i = events_of(&message, events); i--;) {
        uint32_t event = events[i];
        int64_t own_ns = fr_own_ns(search->trace, event) / in->ends[event],
                burst_ns = fr_recording_in_burst_ns(search, event) / in->ends[event];
        fr_fix(candidate, FR_EDIT_OWN, event, -own_ns);
        fr_fix(candidate, FR_EDIT_BURST, event, -burst_ns);
        candidate->estimate_ns += (double)(own_ns + burst_ns) +
                                  (double)fr_waited_ns(search->trace, event) / in->ends[event];
    }
}

static void close_batch(packing *in, batch *open)
{
    const fr_trace *trace = in->search->trace;
    size_t count = open->messages.count;
    open->messages.count = 0;
    if (count < SMALLEST_BATCH)
        return;
    if (!in->ends)
        in->ends = count_ends(trace);
    fr_message last = fr_message_at(trace, open->messages.at[count - 1]);
    uint32_t place = fr_caller_of(trace, last.send),
             id = fr_candidate_for(in->search, fr_trace_place(trace, place)->function, place);
    fr_finding *candidate = &in->search->candidates.at[id];
    uint64_t bytes = last.bytes;
    for (size_t i = 0; i + 1 < count; i++) {
        uint32_t index = open->messages.at[i];
        remove_calls(in, candidate, index);
        bytes += fr_message_at(trace, index).bytes;
        in->fixed_by[index] = id + 1;
        in->last_of[index] = open->two_way ? FR_NONE : last.send;
    }
    fr_fix(candidate, FR_EDIT_BURST, last.send, (int64_t)(bytes / PACKED_BYTES_PER_NS));
    fr_involve(candidate, last.from);
    fr_tally_add(&in->sites, id, fr_pool_of(trace, last.send)->site, (double)count);
    candidate->evidence.count += (double)count;
    candidate->evidence.bytes += (double)bytes;
    candidate->evidence.base++;
}

static void add_to_batch(packing *in, batch *open, uint32_t index)
{
    const fr_trace *trace = in->search->trace;
    fr_message message = fr_message_at(trace, index);
    if (open->messages.count) {
        fr_message before = fr_message_at(trace, FR_LAST(open->messages));
        bool two_way = growth(in, RECEIVES, before.send - 1, message.send - 1) != 0;
        int64_t gap_ns = growth(in, WORK_NS, before.send, message.send);
        if (before.from != message.from || growth(in, COLLECTIVES, before.send, message.send) ||
            gap_ns > (two_way ? TWO_WAY_GAP_NS : ONE_WAY_GAP_NS) ||
            (two_way && !open->two_way && open->messages.count >= SMALLEST_BATCH))
            close_batch(in, open);
        else
            open->two_way |= two_way;
    }
    open->two_way &= open->messages.count > 0;
    FR_PUSH(open->messages, index);
}

/* The small messages, in the order in which each rank sent them. */
static fr_ids sort_messages(const fr_trace *trace)
{
    FR_AUTO uint32_t *keys = FR_NEW(uint32_t, fr_message_count(trace));
    for (size_t i = 0; i < fr_message_count(trace); i++)
        keys[i] = is_small(trace, i) ? fr_message_at(trace, i).send : FR_NONE;
    fr_groups sent =
        fr_group_by(keys, sizeof *keys, fr_message_count(trace), fr_event_count(trace));
    fr_ids sorted = {sent.order, sent.first[fr_event_count(trace)], fr_message_count(trace)};
    free(sent.first);
    return sorted;
}

static void find_batches(packing *in, const fr_ids *sorted)
{
    const fr_trace *trace = in->search->trace;
    FR_AUTO batch *open = FR_NEW(batch, fr_trace_source(trace)->rank_count);
    for (size_t i = 0; i < sorted->count; i++)
        add_to_batch(in, &open[fr_message_at(trace, sorted->at[i]).to], sorted->at[i]);
    for (size_t rank = 0; rank < fr_trace_source(trace)->rank_count; rank++) {
        close_batch(in, &open[rank]);
        free(open[rank].messages.at);
    }
}

static void conclude(const packing *in, uint32_t id)
{
    fr_finding *candidate = &in->search->candidates.at[id];
    candidate->fault = &small_messages;
    fr_blame_call(in->search->trace, candidate, fr_top_site(&in->sites, id));
}

void fr_find_small_messages(fr_search *search)
{
    const fr_trace *trace = search->trace;
    size_t small = 0;
    for (size_t i = 0; i < fr_message_count(trace) && small < SMALLEST_BATCH; i++)
        small += is_small(trace, i);
    if (small < SMALLEST_BATCH)
        return;
    fr_ids sorted = sort_messages(trace);
    packing in = {.search = search,
                  .fixed_by = FR_NEW(uint32_t, fr_message_count(trace)),
                  .last_of = FR_NEW(uint32_t, fr_message_count(trace))};
    take_stock(&in);
    find_batches(&in, &sorted);
    free(sorted.at);
    for (uint32_t i = 0; i < fr_dependency_count(trace) && in.sites.cells.count; i++) {
        uint32_t message = fr_message_of(fr_dependency_at(trace, i));
        if (message != FR_NONE && in.fixed_by[message] && !fr_dependency_at(trace, i).weak)
            fr_fix(&search->candidates.at[in.fixed_by[message] - 1], FR_EDIT_SOURCE, i,
                   fr_dependency_at(trace, i).source == fr_message_at(trace, message).send
                       ? in.last_of[message]
                       : FR_NONE);
    }
    for (size_t id = search->first; id < search->candidates.count; id++)
        if (fr_is_promising(search, &search->candidates.at[id]))
            conclude(&in, (uint32_t)id);
    fr_packed_free(&in.totals);
    FR_FREE(in.ends, in.fixed_by, in.last_of);
    fr_tally_free(&in.sites);
}
