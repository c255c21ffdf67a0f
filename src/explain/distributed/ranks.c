#include "explain/distributed/ranks.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/memory.h"
#include "base/system/clock.h"
#include "explain/distributed/store.h"

enum { ORDER_TAG = 1, PAGE_TAG, REPLY_TAG, CARRY_TAG };
enum { PUT, GET, DROP, SETTLE, TASK, STOP };
enum { CARRIED_BYTES = 256 << 10, PAGES_TOGETHER = 16, NAP_US = 200, SHORT_NAP_US = 10 };
/* A rank that has had nothing to do for this long leaves its core to others. */
#define SPIN_NS (2 * FR_MS)
#define SLOW_YIELD_NS (500 * FR_US)
#define CROWDED_NS (200 * FR_MS)

typedef struct {
    uint64_t array, page;
    uint32_t kind, bytes;
    int32_t from, zero;
} order;

static struct {
    fr_peers world;
    size_t page_bytes;
    fr_page_store *store;
    order next;
    fr_peer_requests listening;
    /* A page on its way to or from this rank's pager, one that it serves, and a carried part. MPI
     * sees no other memory, since a paged array may be absent. */
    fr_parcel *own, *served;
    char *carried;
    bool has_task, is_stopped;
    int64_t crowded_until_ns;
} followers;

/* On a core that others want, a yield loses a whole time slice, and a short sleep does not. */
static void give_way(void)
{
    int64_t now_ns = fr_now_ns();
    if (now_ns < followers.crowded_until_ns) {
        usleep(SHORT_NAP_US);
        return;
    }
    sched_yield();
    if (fr_now_ns() - now_ns > SLOW_YIELD_NS)
        followers.crowded_until_ns = now_ns + CROWDED_NS;
}

static void listen_for_order(void)
{
    fr_peers_start_receive(followers.world, fr_peers_anyone(), ORDER_TAG, &followers.next,
                           sizeof followers.next, &followers.listening);
}

/* The other side has posted its part already, so this cannot close a circle of waiting ranks. */
static void finish_exchange(fr_peer_requests *requests)
{
    while (!fr_peers_test(requests))
        give_way();
}

static void obey(order given)
{
    fr_peer_requests exchange = {0};
    if (given.kind == PUT) {
        fr_peers_start_receive(followers.world, given.from, PAGE_TAG, followers.served, given.bytes,
                               &exchange);
        finish_exchange(&exchange);
        fr_page_store_put(followers.store, given.array, given.page, followers.served);
    } else if (given.kind == GET || given.kind == SETTLE) {
        fr_page_store_get(followers.store, given.array, given.page, followers.served);
        fr_peers_start_send(followers.world, given.from, REPLY_TAG, followers.served,
                            fr_parcel_bytes(followers.served), &exchange);
        finish_exchange(&exchange);
    } else if (given.kind == DROP) {
        fr_page_store_drop(followers.store, given.array);
    }
    followers.has_task |= given.kind == TASK;
    followers.is_stopped |= given.kind == STOP;
}

/* One turn of a loop that waits. `busy_ns` is when it began, or last had work. */
static void serve(int64_t *busy_ns)
{
    if (followers.listening.count && fr_peers_test(&followers.listening)) {
        obey(followers.next);
        if (!followers.is_stopped)
            listen_for_order();
        *busy_ns = fr_now_ns();
    } else if (fr_now_ns() - *busy_ns < SPIN_NS) {
        give_way();
    } else {
        usleep(NAP_US);
    }
}

static void await(fr_peer_requests *requests)
{
    for (int64_t busy_ns = fr_now_ns(); !fr_peers_test(requests);)
        serve(&busy_ns);
}

static void give(int rank, order given)
{
    fr_peer_requests exchange = {0};
    given.from = followers.world.rank;
    if (given.kind == GET || given.kind == SETTLE)
        fr_peers_start_receive(followers.world, rank, REPLY_TAG, followers.own,
                               fr_parcel_most_bytes(followers.page_bytes), &exchange);
    fr_peers_start_send(followers.world, rank, ORDER_TAG, &given, sizeof given, &exchange);
    if (given.kind == PUT)
        fr_peers_start_send(followers.world, rank, PAGE_TAG, followers.own, given.bytes, &exchange);
    await(&exchange);
}

static int keeper_of(uint64_t array, size_t page)
{
    return 1 + (int)((fr_hash_word(1, array) % FR_NONE + page / PAGES_TOGETHER) %
                     (uint64_t)(followers.world.size - 1));
}

static void put_page(uint64_t array, size_t page, const void *data)
{
    fr_parcel_wrap(followers.store, followers.own, data, followers.page_bytes);
    if (keeper_of(array, page) == followers.world.rank)
        fr_page_store_put(followers.store, array, page, followers.own);
    else
        give(keeper_of(array, page),
             (order){array, page, PUT, .bytes = (uint32_t)fr_parcel_bytes(followers.own)});
}

static void get_page(uint64_t array, size_t page, void *data)
{
    if (keeper_of(array, page) == followers.world.rank)
        fr_page_store_get(followers.store, array, page, followers.own);
    else
        give(keeper_of(array, page), (order){array, page, .kind = GET});
    fr_parcel_unwrap(followers.store, followers.own, data, followers.page_bytes);
}

static void drop_array(uint64_t array)
{
    for (int rank = 1; rank < followers.world.size; rank++)
        if (rank != followers.world.rank)
            give(rank, (order){array, .kind = DROP});
    fr_page_store_drop(followers.store, array);
}

void fr_ranks_start(fr_peers world, fr_cache_size size)
{
    prctl(PR_SET_TIMERSLACK, FR_US);
    followers.world = world;
    followers.page_bytes = size.page_bytes;
    followers.store = fr_page_store_new();
    followers.own = fr_alloc(fr_parcel_most_bytes(size.page_bytes), 1);
    followers.served = fr_alloc(fr_parcel_most_bytes(size.page_bytes), 1);
    followers.carried = fr_alloc(CARRIED_BYTES, 1);
    if (world.rank)
        listen_for_order();
    fr_pager_start(&(fr_page_backend){put_page, get_page, drop_array}, size, (uint32_t)world.rank);
}

void fr_ranks_stop(void)
{
    fr_pager_stop();
    for (int rank = 1; rank < followers.world.size && !followers.world.rank; rank++)
        give(rank, (order){.kind = STOP});
    fr_page_store_free(followers.store);
    FR_FREE(followers.own, followers.served, followers.carried);
}

int fr_ranks_size(void)
{
    return followers.world.size;
}

void fr_ranks_send(void *to, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CARRIED_BYTES) {
        size_t part = bytes - done < CARRIED_BYTES ? bytes - done : CARRIED_BYTES;
        fr_peer_requests sending = {0};
        memcpy(followers.carried, (char *)data + done, part);
        fr_peers_start_send(followers.world, *(int *)to, CARRY_TAG, followers.carried, part,
                            &sending);
        await(&sending);
    }
}

void fr_ranks_receive(void *from, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CARRIED_BYTES) {
        size_t part = bytes - done < CARRIED_BYTES ? bytes - done : CARRIED_BYTES;
        fr_peer_requests receiving = {0};
        fr_peers_start_receive(followers.world, *(int *)from, CARRY_TAG, followers.carried, part,
                               &receiving);
        await(&receiving);
        memcpy((char *)data + done, followers.carried, part);
    }
}

/* One rank's orders to another arrive in their order. */
void fr_ranks_settle(void)
{
    for (int rank = 1; rank < followers.world.size; rank++)
        if (rank != followers.world.rank)
            give(rank, (order){.kind = SETTLE});
}

void fr_ranks_give_task(int rank)
{
    give(rank, (order){.kind = TASK});
}

bool fr_ranks_await_task(void)
{
    for (int64_t busy_ns = fr_now_ns(); !followers.has_task && !followers.is_stopped;)
        serve(&busy_ns);
    followers.has_task = false;
    return !followers.is_stopped;
}
