/* What messages cost between two ranks. Rank 0 keeps the times. */
#include <math.h>
#include <string.h>

#include "base/system/clock.h"
#include "machine/machine.h"
#include "machine/probe/probe.h"

enum { LARGEST_BYTES = 1 << 22, DATA_TAG = 1, CONTROL_TAG, WINDOW = FR_MAX_PEER_REQUESTS };
enum { EXCHANGE = FR_WIRE_CURVES, EXPERIMENTS };

/* After this many one-way times, a message has certainly arrived. */
#define ARRIVAL_TIMES 4
/* Below this size the time hardly changes, so fewer sizes are measured. */
#define SMALL_BYTES 256
/* An exchange must exceed what the model explains by this factor, or the excess may be noise. */
#define CLEAR_EXCESS 1.1
/* An overhead below this share of the largest message's one-way time does not include its
 * transfer. */
#define TRANSFER_SHARE 0.1
/* Point-to-point messages get this share of a link's budget, and collectives the rest. */
#define PAIR_SHARE 0.6

typedef struct {
    fr_peers pair;
    int other;
    char *out, *in; /* each for two messages */
    size_t bytes;
    int64_t one_way_ns;
} line;

static void handshake(const line *on, int sender)
{
    if (on->pair.rank == sender)
        fr_peers_send(on->pair, on->other, CONTROL_TAG, on->out, 0);
    else
        fr_peers_receive(on->pair, on->other, CONTROL_TAG, on->in, 0);
}

/* Real messages have just been written, so they are in the sender's cache and not the receiver's.
 */
static int64_t write_message(const line *on, size_t count)
{
    int64_t begin_ns = fr_now_ns();
    memset(on->out, (int)begin_ns, count * on->bytes);
    return fr_now_ns() - begin_ns;
}

static int64_t ping_pong(void *context)
{
    const line *on = context;
    for (int turn = 0; turn < 2; turn++)
        if (turn == on->pair.rank)
            fr_peers_send(on->pair, on->other, DATA_TAG, on->in, on->bytes);
        else
            fr_peers_receive(on->pair, on->other, DATA_TAG, on->in, on->bytes);
    return -1;
}

static int64_t time_send(void *context)
{
    const line *on = context;
    fr_peer_requests request = {0};
    if (on->pair.rank)
        fr_peers_start_receive(on->pair, on->other, DATA_TAG, on->in, on->bytes, &request);
    handshake(on, 1);
    int64_t begin_ns = fr_now_ns();
    if (!on->pair.rank)
        fr_peers_start_send(on->pair, on->other, DATA_TAG, on->out, on->bytes, &request);
    int64_t ns = fr_now_ns() - begin_ns;
    fr_peers_wait(&request);
    return ns;
}

/* The receiver stays out of MPI until the message must have arrived. */
static int64_t time_receive(void *context)
{
    const line *on = context;
    if (on->pair.rank) {
        write_message(on, 1);
        handshake(on, 0);
        fr_peers_send(on->pair, on->other, DATA_TAG, on->out, on->bytes);
        return 0;
    }
    handshake(on, 0);
    int64_t begin_ns = fr_now_ns();
    for (int64_t until_ns = begin_ns + ARRIVAL_TIMES * on->one_way_ns; begin_ns < until_ns;)
        begin_ns = fr_now_ns();
    fr_peers_receive(on->pair, on->other, DATA_TAG, on->in, on->bytes);
    return fr_now_ns() - begin_ns;
}

static int window_of(const line *on)
{
    return (int)fr_clamp(2 * (int64_t)LARGEST_BYTES / (int64_t)on->bytes, 2, WINDOW);
}

static int64_t stream(void *context)
{
    const line *on = context;
    fr_peer_requests requests = {0};
    for (size_t i = 0; i < (size_t)window_of(on); i++)
        if (on->pair.rank)
            fr_peers_start_receive(on->pair, on->other, DATA_TAG, on->in + i * on->bytes, on->bytes,
                                   &requests);
        else
            fr_peers_start_send(on->pair, on->other, DATA_TAG, on->out + i * on->bytes, on->bytes,
                                &requests);
    fr_peers_wait(&requests);
    handshake(on, 1);
    return -1;
}

static int64_t exchange(void *context)
{
    const line *on = context;
    fr_peer_requests requests = {0};
    write_message(on, 2);
    int64_t begin_ns = fr_now_ns();
    for (size_t i = 0; i < 2; i++)
        fr_peers_start_receive(on->pair, on->other, DATA_TAG, on->in + i * on->bytes, on->bytes,
                               &requests);
    for (size_t i = 0; i < 2; i++)
        fr_peers_start_send(on->pair, on->other, DATA_TAG, on->out + i * on->bytes, on->bytes,
                            &requests);
    fr_peers_wait(&requests);
    return fr_now_ns() - begin_ns;
}

/* Whether the send ends while the receiver is in MPI, but has not asked for the message. */
static bool is_eager(line *on, size_t bytes)
{
    enum { ROUND_TRIPS = 16 };
    fr_peer_requests request = {0};
    bool done = false;
    if (!on->pair.rank)
        fr_peers_start_send(on->pair, on->other, DATA_TAG, on->out, bytes, &request);
    for (int i = 0; i < ROUND_TRIPS; i++) {
        handshake(on, 1);
        done = done || (!on->pair.rank && fr_peers_test(&request));
        handshake(on, 0);
    }
    if (on->pair.rank)
        fr_peers_receive(on->pair, on->other, DATA_TAG, on->in, bytes);
    fr_peers_wait(&request);
    return fr_peers_most(on->pair, done) > 0;
}

static size_t find_eager_limit(line *on)
{
    size_t low = 0, high = 1;
    for (; high <= LARGEST_BYTES && is_eager(on, high); high *= 2)
        low = high;
    while (high <= LARGEST_BYTES && high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(is_eager(on, middle) ? &low : &high) = middle;
    }
    return low;
}

static fr_series_of_times choose_sizes(size_t eager_bytes)
{
    fr_series_of_times series = {0};
    for (size_t bytes = 1, before = 0; bytes <= LARGEST_BYTES;
         before = bytes, bytes *= bytes < SMALL_BYTES ? 4 : 2) {
        if (eager_bytes > before && eager_bytes < bytes)
            series.sizes[series.count++] = (double)eager_bytes;
        series.sizes[series.count++] = (double)bytes;
    }
    return series;
}

/* Adjusts the overheads so that the model predicts the measured time of two messages each way. Time
 * that a stream of messages does not explain is work that the send has left to the wait. */
static void correct_overheads(fr_series_of_times *series, size_t eager_bytes)
{
    double empty_ns = fr_typical_ns(series[FR_ONE_WAY].ns[0]);
    for (size_t i = 0; i < series->count; i++) {
        double ns[EXPERIMENTS];
        for (size_t kind = 0; kind < EXPERIMENTS; kind++)
            ns[kind] = fr_typical_ns(series[kind].ns[i]);
        ns[FR_RECEIVE_OVERHEAD] = fmin(ns[FR_RECEIVE_OVERHEAD], ns[FR_ONE_WAY]);
        double control_ns = series->sizes[i] > (double)eager_bytes
                                ? fmin(empty_ns, (ns[FR_ONE_WAY] - ns[FR_RECEIVE_OVERHEAD]) / 3)
                                : 0;
        double missing_ns =
            ns[EXCHANGE] / 2 - control_ns - ns[FR_SEND_OVERHEAD] - ns[FR_RECEIVE_OVERHEAD];
        if (missing_ns < 0)
            ns[FR_RECEIVE_OVERHEAD] =
                fmax(ns[FR_RECEIVE_OVERHEAD] + missing_ns, ns[FR_RECEIVE_OVERHEAD] / 4);
        else if (ns[EXCHANGE] > CLEAR_EXCESS * (ns[FR_GAP] + ns[FR_ONE_WAY]))
            ns[FR_SEND_OVERHEAD] += missing_ns;
        for (size_t pass = 0; pass < FR_PASSES; pass++) {
            series[FR_SEND_OVERHEAD].ns[i][pass] = ns[FR_SEND_OVERHEAD];
            series[FR_RECEIVE_OVERHEAD].ns[i][pass] = ns[FR_RECEIVE_OVERHEAD];
        }
    }
}

static void measure_size(line *on, fr_series_of_times *series, size_t i, size_t pass,
                         double each_ns)
{
    on->bytes = (size_t)series->sizes[i];
    double one_way_ns = series[FR_ONE_WAY].ns[i][pass] =
        fr_repeat(on->pair, ping_pong, on, each_ns) / 2;
    on->one_way_ns = (int64_t)one_way_ns;
    series[FR_SEND_OVERHEAD].ns[i][pass] = fr_repeat(on->pair, time_send, on, each_ns);
    series[FR_RECEIVE_OVERHEAD].ns[i][pass] = fr_repeat(on->pair, time_receive, on, each_ns);
    double window_ns = fr_repeat(on->pair, stream, on, each_ns) - series[FR_ONE_WAY].ns[0][pass];
    series[FR_GAP].ns[i][pass] = window_ns / window_of(on);
    series[EXCHANGE].ns[i][pass] = fr_repeat(on->pair, exchange, on, each_ns);
}

static json_t *measure_pair(fr_peers pair, double budget_ns)
{
    line on = {pair, !pair.rank, FR_NEW(char, 2 * (size_t)LARGEST_BYTES),
               .in = FR_NEW(char, 2 * (size_t)LARGEST_BYTES), .bytes = LARGEST_BYTES};
    write_message(&on, 2);
    size_t eager_bytes = find_eager_limit(&on);
    fr_series_of_times series[EXPERIMENTS];
    for (size_t kind = 0; kind < EXPERIMENTS; kind++)
        series[kind] = choose_sizes(eager_bytes);
    for (size_t pass = 0; pass < FR_PASSES; pass++)
        for (size_t i = 0; i < series->count; i++)
            measure_size(&on, series, i, pass,
                         budget_ns / (double)(series->count * FR_PASSES * EXPERIMENTS));
    FR_FREE(on.out, on.in);
    if (pair.rank)
        return NULL;
    correct_overheads(series, eager_bytes);
    json_t *link = json_object();
    json_object_set_new(link, "eager_limit", json_integer((json_int_t)eager_bytes));
    for (size_t kind = 0; kind < FR_WIRE_CURVES; kind++) {
        /* A send that only starts a transfer takes no longer for a longer one. */
        const fr_series_of_times *times = &series[kind];
        bool grows = kind == FR_ONE_WAY || kind == FR_GAP ||
                     fr_typical_ns(times->ns[times->count - 1]) >
                         TRANSFER_SHARE * fr_typical_ns(series->ns[times->count - 1]);
        json_object_set_new(
            link, fr_wire_curve_names[kind],
            fr_series_formula(times, (fr_formula_rules){"m", (double)eager_bytes, grows}));
    }
    return link;
}

json_t *fr_probe_link(fr_peers members, double budget_ns)
{
    fr_peers pair = fr_peers_choose(members, members.rank < 2);
    json_t *link = pair.size ? measure_pair(pair, PAIR_SHARE * budget_ns) : NULL;
    fr_peers_rest(members);
    json_t *collectives = fr_probe_collectives(members, (1 - PAIR_SHARE) * budget_ns);
    if (link)
        json_object_set_new(link, "collectives", collectives);
    return link;
}
