#include "explain/distributed/replays.h"

#include "explain/distributed/ranks.h"

/* One side of handing a replay over. */
typedef struct {
    int peer;
    bool is_leader;
    FR_VEC(void *) received;
} handover;

static void pass(handover *in, void *data, size_t bytes)
{
    (in->is_leader ? fr_ranks_send : fr_ranks_receive)(&in->peer, data, bytes);
}

/* A large array is only named, and its pages are fetched as the replay comes to them. */
static void *pass_items(handover *in, void *items, size_t *count, size_t size)
{
    uint64_t array = in->is_leader ? fr_pager_publish(items) : 0;
    pass(in, count, sizeof *count);
    pass(in, &array, sizeof array);
    if (!in->is_leader) {
        items = array ? fr_pager_attach(array, *count * size)
                      : fr_alloc(*count + sizeof(uint64_t), size);
        FR_PUSH(in->received, items);
    }
    if (!array)
        pass(in, items, *count * size);
    return items;
}

#define PASS(value) pass(in, &(value), sizeof(value))
#define PASS_ALL(vec) ((vec).at = pass_items(in, (vec).at, &(vec).count, sizeof *(vec).at))

static void pass_table(handover *in, fr_packed *table)
{
    PASS(table->count);
    PASS_ALL(table->heads);
    PASS_ALL(table->cells);
    PASS_ALL(table->added);
}

/* All that fr_replay_run reads. */
static void pass_replay(handover *in, fr_trace *trace, fr_replay *replay)
{
    PASS(trace->source->mpi);
    PASS(trace->runtime_ns);
    PASS(trace->thinned);
    PASS(trace->dataflow); /* only to tell whether there is one */
    pass_table(in, &trace->events);
    pass_table(in, &trace->first_dependencies);
    pass_table(in, &trace->dependencies);
#define PASS_ARRAY(type, one, all, joining) PASS_ALL(trace->all);
    FR_TRACE_ARRAYS(PASS_ARRAY)
    PASS(replay->is_ideal);
    PASS(replay->call_cost_ns);
    PASS(replay->fix_count);
    for (size_t i = 0; i < replay->fix_count; i++)
        pass_table(in, &replay->fixes[i].rows);
}

static void hand_out(int rank, fr_trace trace, fr_replay replay)
{
    fr_ranks_give_task(rank);
    pass_replay(&(handover){.peer = rank, .is_leader = true}, &trace, &replay);
}

/* In rounds of one replay for each rank. */
void fr_replay_on_followers(const fr_trace *trace, const fr_replay *replays, size_t count,
                            fr_replay_result *results)
{
    size_t ranks = (size_t)fr_ranks_size();
    for (size_t first = 0; first < count; first += ranks) {
        int round = (int)(count - first < ranks ? count - first : ranks);
        fr_source_show(trace->source, "replaying", (double)first / (double)count);
        for (int rank = 1; rank < round; rank++)
            hand_out(rank, *trace, replays[first + (size_t)rank]);
        /* The word to start follows once the pages are where the others will look for them. */
        if (round > 1)
            fr_ranks_settle();
        for (int rank = 1; rank < round; rank++)
            fr_ranks_send(&rank, &(char){0}, 1);
        results[first] = fr_replay_run(trace, &replays[first]);
        for (int rank = 1; rank < round; rank++)
            fr_ranks_receive(&rank, &results[first + (size_t)rank], sizeof *results);
    }
}

void fr_serve_replays(void)
{
    while (fr_ranks_await_task()) {
        fr_source source = {0};
        fr_trace trace = {.source = &source};
        fr_replay replay = {0};
        handover in = {0};
        pass_replay(&in, &trace, &replay);
        pass(&in, &(char){0}, 1);
        fr_replay_result result = fr_replay_run(&trace, &replay);
        for (size_t i = 0; i < in.received.count; i++)
            free(in.received.at[i]);
        free((void *)in.received.at);
        fr_ranks_settle();
        fr_ranks_send(&in.peer, &result, sizeof result);
    }
}
