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
    fr_shelf *shelf;
    order next;
    fr_requests listening;
    /* A page on its way to or from this rank's pager, one that it serves, and a carried part. MPI
     * sees no other memory, since a paged array may be absent. */
    fr_parcel *own, *served;
    char *carried;
    bool has_task, is_stopped;
    int64_t crowded_until_ns;
} crew;

/* On a core that others want, a yield loses a whole time slice, and a short sleep does not. */
static void give_way(void)
{
    int64_t now_ns = fr_now_ns();
    if (now_ns < crew.crowded_until_ns) {
        usleep(SHORT_NAP_US);
        return;
    }
    sched_yield();
    if (fr_now_ns() - now_ns > SLOW_YIELD_NS)
        crew.crowded_until_ns = now_ns + CROWDED_NS;
}

static void listen_for_order(void)
{
    fr_peers_start_receive(crew.world, fr_peers_anyone(), ORDER_TAG, &crew.next, sizeof crew.next,
                           &crew.listening);
}

/* The other side has posted its part already, so this cannot close a circle of waiting ranks. */
static void finish_exchange(fr_requests *requests)
{
    while (!fr_peers_test(requests))
        give_way();
}

static void obey(order given)
{
    fr_requests exchange = {0};
    if (given.kind == PUT) {
        fr_peers_start_receive(crew.world, given.from, PAGE_TAG, crew.served, given.bytes,
                               &exchange);
        finish_exchange(&exchange);
        fr_shelf_put(crew.shelf, given.array, given.page, crew.served);
    } else if (given.kind == GET || given.kind == SETTLE) {
        fr_shelf_get(crew.shelf, given.array, given.page, crew.served);
        fr_peers_start_send(crew.world, given.from, REPLY_TAG, crew.served,
                            fr_parcel_bytes(crew.served), &exchange);
        finish_exchange(&exchange);
    } else if (given.kind == DROP) {
        fr_shelf_drop(crew.shelf, given.array);
    }
    crew.has_task |= given.kind == TASK;
    crew.is_stopped |= given.kind == STOP;
}

/* One turn of a loop that waits. `busy_ns` is when it began, or last had work. */
static void serve(int64_t *busy_ns)
{
    if (crew.listening.count && fr_peers_test(&crew.listening)) {
        obey(crew.next);
        if (!crew.is_stopped)
            listen_for_order();
        *busy_ns = fr_now_ns();
    } else if (fr_now_ns() - *busy_ns < SPIN_NS) {
        give_way();
    } else {
        usleep(NAP_US);
    }
}

static void await(fr_requests *requests)
{
    for (int64_t busy_ns = fr_now_ns(); !fr_peers_test(requests);)
        serve(&busy_ns);
}

static void give(int rank, order given)
{
    fr_requests exchange = {0};
    given.from = crew.world.rank;
    if (given.kind == GET || given.kind == SETTLE)
        fr_peers_start_receive(crew.world, rank, REPLY_TAG, crew.own,
                               fr_parcel_most_bytes(crew.page_bytes), &exchange);
    fr_peers_start_send(crew.world, rank, ORDER_TAG, &given, sizeof given, &exchange);
    if (given.kind == PUT)
        fr_peers_start_send(crew.world, rank, PAGE_TAG, crew.own, given.bytes, &exchange);
    await(&exchange);
}

static int keeper_of(uint64_t array, size_t page)
{
    return 1 + (int)((fr_hash_word(1, array) % FR_NONE + page / PAGES_TOGETHER) %
                     (uint64_t)(crew.world.size - 1));
}

static void put_page(uint64_t array, size_t page, const void *data)
{
    fr_parcel_wrap(crew.shelf, crew.own, data, crew.page_bytes);
    if (keeper_of(array, page) == crew.world.rank)
        fr_shelf_put(crew.shelf, array, page, crew.own);
    else
        give(keeper_of(array, page),
             (order){array, page, PUT, .bytes = (uint32_t)fr_parcel_bytes(crew.own)});
}

static void get_page(uint64_t array, size_t page, void *data)
{
    if (keeper_of(array, page) == crew.world.rank)
        fr_shelf_get(crew.shelf, array, page, crew.own);
    else
        give(keeper_of(array, page), (order){array, page, .kind = GET});
    fr_parcel_unwrap(crew.shelf, crew.own, data, crew.page_bytes);
}

static void drop_array(uint64_t array)
{
    for (int rank = 1; rank < crew.world.size; rank++)
        if (rank != crew.world.rank)
            give(rank, (order){array, .kind = DROP});
    fr_shelf_drop(crew.shelf, array);
}

void fr_crew_start(fr_peers world, fr_cache_size size)
{
    prctl(PR_SET_TIMERSLACK, FR_US);
    crew.world = world;
    crew.page_bytes = size.page_bytes;
    crew.shelf = fr_shelf_new();
    crew.own = fr_alloc(fr_parcel_most_bytes(size.page_bytes), 1);
    crew.served = fr_alloc(fr_parcel_most_bytes(size.page_bytes), 1);
    crew.carried = fr_alloc(CARRIED_BYTES, 1);
    if (world.rank)
        listen_for_order();
    fr_pager_start(&(fr_page_store){put_page, get_page, drop_array}, size, (uint32_t)world.rank);
}

void fr_crew_stop(void)
{
    fr_pager_stop();
    for (int rank = 1; rank < crew.world.size && !crew.world.rank; rank++)
        give(rank, (order){.kind = STOP});
    fr_shelf_free(crew.shelf);
    free(crew.own);
    free(crew.served);
    free(crew.carried);
}

int fr_crew_size(void)
{
    return crew.world.size;
}

void fr_crew_send(void *to, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CARRIED_BYTES) {
        size_t part = bytes - done < CARRIED_BYTES ? bytes - done : CARRIED_BYTES;
        fr_requests sending = {0};
        memcpy(crew.carried, (char *)data + done, part);
        fr_peers_start_send(crew.world, *(int *)to, CARRY_TAG, crew.carried, part, &sending);
        await(&sending);
    }
}

void fr_crew_receive(void *from, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CARRIED_BYTES) {
        size_t part = bytes - done < CARRIED_BYTES ? bytes - done : CARRIED_BYTES;
        fr_requests receiving = {0};
        fr_peers_start_receive(crew.world, *(int *)from, CARRY_TAG, crew.carried, part, &receiving);
        await(&receiving);
        memcpy((char *)data + done, crew.carried, part);
    }
}

/* One rank's orders to another arrive in their order. */
void fr_crew_settle(void)
{
    for (int rank = 1; rank < crew.world.size; rank++)
        if (rank != crew.world.rank)
            give(rank, (order){.kind = SETTLE});
}

void fr_crew_give_task(int rank)
{
    give(rank, (order){.kind = TASK});
}

bool fr_crew_await_task(void)
{
    for (int64_t busy_ns = fr_now_ns(); !crew.has_task && !crew.is_stopped;)
        serve(&busy_ns);
    crew.has_task = false;
    return !crew.is_stopped;
}
