#include <string.h>

#include "record/collector/feed.h"
#include "support/test.h"

enum { SLOTS = 64 };

/* Whether the collector trusts the current call of a thread that has written these slots since. */
static bool is_current(const uint8_t *types, size_t count, bool polling)
{
    static fr_ring memory;
    fr_slot slots[SLOTS];
    fr_ring *ring = memset(&memory, 0, sizeof memory);
    fr_feed feed = {.ring = ring, .slots = slots, .slot_count = SLOTS, .tail = random_below(1000)};
    for (size_t i = 0; i < count; i++)
        slots[(feed.tail + i) % SLOTS].type = types[i];
    ring->head = feed.tail + count;
    ring->call.polled = polling;
    fr_ring_call call;
    uint64_t requests[FR_RING_REQUESTS];
    return fr_feed_current_call(&feed, &call, requests);
}

TEST(only_more_polls_leave_the_call_of_a_polling_thread_current)
{
    static const uint8_t fold[] = {FR_SLOT_USAGE, FR_SLOT_MORE_POLLS, FR_SLOT_POLLS};
    static const uint8_t other[] = {FR_SLOT_MPI, FR_SLOT_CALL, FR_SLOT_SITE, FR_SLOT_LOST};
    assert_true(is_current(NULL, 0, false));
    for (int trial = 0; trial < 200; trial++) {
        uint8_t types[SLOTS + 1];
        for (size_t i = 0; i < sizeof types; i++)
            types[i] = fold[random_below(sizeof fold)];
        uint32_t count = 1 + random_below(SLOTS);
        assert_true(is_current(types, count, true));
        assert_false(is_current(types, count, false));
        assert_false(is_current(types, SLOTS + 1, true));
        types[random_below(count)] = other[random_below(sizeof other)];
        assert_false(is_current(types, count, true));
    }
}
