#include "record/collector/requests.h"
#include "support/test.h"

static void complete(fr_requests *requests, uint64_t handle, int64_t call_ns, fr_ops *out)
{
    out->count = 0;
    fr_requests_complete(requests, &(fr_slot){.detail = FR_RING_COMPLETE, .op.request = handle},
                         call_ns, out);
}

TEST(every_open_request_has_its_own_number_though_handles_repeat)
{
    fr_requests requests = {0};
    fr_ops out = {0};
    int handle_of[1000] = {0}, open[5] = {0};
    for (int step = 0; step < 20000; step++) {
        int handle = 1 + (int)random_below(4);
        if (random_below(2) && open[handle] < 100) {
            fr_requests_open(&requests, (uint64_t)handle, false,
                             &(fr_request){.op.kind = FR_OP_SEND}, &out);
            assert_int_equal(handle_of[FR_LAST(out).request], 0);
            handle_of[FR_LAST(out).request] = handle;
            open[handle]++;
            continue;
        }
        complete(&requests, (uint64_t)handle, 0, &out);
        assert_int_equal(out.count, open[handle] > 0);
        if (out.count) {
            assert_int_equal(handle_of[out.at[0].request], handle);
            handle_of[out.at[0].request] = 0;
            open[handle]--;
        }
    }
    fr_requests_free(&requests);
    free(out.at);
}

TEST(a_wait_completes_the_request_from_before_it_began)
{
    /* Another thread gets the same handle at time 30, while the wait from time 20 is returning. */
    fr_requests requests = {0};
    fr_ops out = {0};
    fr_requests_open(&requests, 9, false,
                     &(fr_request){.op = {.kind = FR_OP_RECEIVE, .tag = 1}, .posted_ns = 10}, &out);
    fr_requests_open(&requests, 9, false,
                     &(fr_request){.op = {.kind = FR_OP_RECEIVE, .tag = 2}, .posted_ns = 30}, &out);
    complete(&requests, 9, 20, &out);
    assert_int_equal(out.at[0].tag, 1);
    complete(&requests, 9, 40, &out);
    assert_int_equal(out.at[0].tag, 2);
    fr_requests_free(&requests);
    free(out.at);
}
