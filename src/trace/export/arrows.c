#include "trace/export/arrows.h"

#include "base/containers/hash.h"

enum { MOST_ARRIVALS = 1 << 16 };

/* A receive that has completed. */
struct fr_arrival {
    uint64_t channel, posted;
    int64_t ns;
    uint32_t thread;
    fr_op op;
};

FR_ORDERING(by_number, fr_arrival, FR_UP(channel), FR_UP(op.number))
FR_ORDERING(by_posting, fr_arrival, FR_UP(channel), FR_UP(posted))

static void give(const fr_arrows *in, const fr_op *op, uint32_t thread, int64_t ns)
{
    if (fr_census_has_partner(in->job, in->rank, op))
        in->sink(in->context,
                 &(fr_arrow_end){fr_hash_word(fr_channel_key(in->rank, op), op->number), ns, thread,
                                 op->kind == FR_OP_SEND});
}

/* Receives are numbered as they complete, but MPI matches them as they were posted. */
static void give_arrivals(fr_arrows *in)
{
    FR_SORT(in->arrivals, by_number);
    in->numbers.count = 0;
    FR_EACH (arrival, in->arrivals)
        FR_PUSH(in->numbers, arrival->op.number);
    FR_SORT(in->arrivals, by_posting);
    for (size_t i = 0; i < in->arrivals.count; i++) {
        fr_arrival *each = &in->arrivals.at[i];
        each->op.number = in->numbers.at[i];
        give(in, &each->op, each->thread, each->ns);
    }
    in->arrivals.count = 0;
}

/* Sets the request's place in the order of posting, and returns the one that it had. */
static uint64_t swap_post(fr_arrows *in, uint32_t request, uint64_t place)
{
    FR_EXTEND(in->posts, (size_t)request + 1);
    uint64_t before = in->posts.at[request];
    in->posts.at[request] = place;
    in->open_posts += (uint64_t)(place != 0) - (before != 0);
    return before;
}

void fr_arrows_add_call(fr_arrows *arrows, const fr_event *call)
{
    /* At its very end, an arrow could be taken for the next call's. */
    int64_t last_ns = fr_max(call->begin_ns, call->end_ns - 1);
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        if (op->kind == FR_OP_POST || op->kind == FR_OP_CANCELLED)
            swap_post(arrows, op->request, op->kind == FR_OP_POST ? ++arrows->post_count : 0);
        uint64_t posted = op->kind == FR_OP_RECEIVE ? swap_post(arrows, op->request, 0) : 0;
        if (op->kind > FR_OP_RECEIVE || op->flags & FR_SIGNAL || op->number == FR_NUMBER_UNKNOWN)
            continue;
        if (op->kind == FR_OP_SEND)
            give(arrows, op, call->thread, call->begin_ns);
        else
            FR_PUSH(arrows->arrivals, (fr_arrival){fr_channel_key(arrows->rank, op),
                                                   posted ? posted : ++arrows->post_count, last_ns,
                                                   call->thread, *op});
    }
    if (!arrows->open_posts || arrows->arrivals.count >= MOST_ARRIVALS)
        give_arrivals(arrows);
}

void fr_arrows_flush(fr_arrows *arrows)
{
    give_arrivals(arrows);
    arrows->posts.count = arrows->open_posts = 0;
}

void fr_arrows_free(fr_arrows *arrows)
{
    FR_FREE(arrows->posts.at, arrows->arrivals.at, arrows->numbers.at);
}

/* Either side may come first, since they are on different threads. */
uint32_t fr_submission_number(fr_submissions *all, uint32_t process, const fr_op *op)
{
    bool signals = op->kind == FR_OP_SIGNAL;
    if ((!signals && op->kind != FR_OP_AWAIT) || op->detail != FR_SYNC_SUBMIT || !op->scope)
        return 0;
    uint64_t key = fr_hash_pair(process, op->scope);
    uint32_t number = fr_map_set(&all->open, fr_hash_word(key, !signals), 0);
    if (!number)
        fr_map_set(&all->open, fr_hash_word(key, signals), number = ++all->count);
    return number;
}
