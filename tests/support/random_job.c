#include "support/random_job.h"

#include "base/containers/hash.h"
#include "format/layout.h"
#include "support/test.h"

static int draw(uint64_t *seed, int limit)
{
    *seed = fr_hash_word(*seed, 1);
    return (int)((*seed >> 20) % (uint64_t)fr_max(limit, 1));
}

static void add_exchange(sim *job, uint64_t *seed, int ranks)
{
    int shift = 1 + draw(seed, ranks - 1), copies = 1 + draw(seed, 3);
    for (int rank = 0; rank < ranks; rank++) {
        for (int copy = 0; copy < copies; copy++) {
            IRECV(job, rank, (rank + ranks - shift) % ranks);
            ISEND(job, rank, (rank + shift) % ranks, (uint64_t)draw(seed, 5000));
        }
        WORK(job, rank, "overlapped", 1000 * (int64_t)draw(seed, 50));
        WAITALL(job, rank);
    }
}

sim *random_job(uint64_t seed, sim_machine machine, int speedup)
{
    sim *job = sim_new(machine);
    for (int step = 0; step < 60; step++) {
        /* Barriers of its own keep the hot bursts in pools of their own. */
        for (int rank = 0; rank < machine.ranks; rank++) {
            SIM(job, rank, .kind = SIM_COLLECTIVE, .first = rank, .count = 1, .peer = FR_PEER_NONE);
            WORK(job, rank, "hot", (300000 + 1200 * (int64_t)draw(&seed, 500)) / speedup);
            SIM(job, rank, .kind = SIM_COLLECTIVE, .first = rank, .count = 1, .peer = FR_PEER_NONE);
            WORK(job, rank, "cold", 1000 * (int64_t)draw(&seed, 400));
        }
        int choice = draw(&seed, 7), from = draw(&seed, machine.ranks),
            to = (from + 1 + draw(&seed, machine.ranks - 1)) % machine.ranks;
        for (int rank = 0; rank < machine.ranks && choice < 4; rank++)
            COLLECTIVE(job, rank, (fr_pattern)choice, choice < 2 ? FR_PEER_NONE : from);
        if (choice == 4) {
            SEND(job, from, to, draw(&seed, 2) ? 100 : 1000000);
            RECV(job, to, from);
        }
        if (choice > 4)
            add_exchange(job, &seed, machine.ranks);
    }
    return job;
}

static fr_op random_op(void)
{
    fr_op op = {.kind = (uint8_t)random_below(FR_OP_KIND_COUNT),
                .flags = (uint16_t)(random_below(3) ? 0 : random_below(256)),
                .request = random_below(4)};
    /* Mostly few keys, so that signals and awaits meet. */
    if (fr_op_is_sync(&op))
        return (fr_op){.kind = op.kind,
                       .detail = (uint8_t)random_below(FR_SYNC_COUNT),
                       .scope = random_below(8) ? random_below(2) : random_word(),
                       .bytes = random_below(4) ? random_below(2) : random_word()};
    if (!fr_op_has_channel(&op))
        return op;
    op.scope = random_below(3);
    op.peer = (int32_t)random_below(7) + FR_PEER_OUTSIDE;
    op.tag = op.kind == FR_OP_COLLECTIVE ? 0 : (int32_t)random_below(3) - 1;
    op.bytes = random_word() >> random_below(64);
    op.detail = op.kind == FR_OP_COLLECTIVE ? (uint8_t)random_below(FR_PATTERN_COUNT) : 0;
    return op;
}

fr_event random_event(int64_t *now_ns, fr_op *ops, fr_file_op *file)
{
    fr_event event = {.kind = random_below(2)
                                  ? (random_below(2) ? FR_EVENT_CALL : FR_EVENT_FILE_CALL)
                                  : (uint8_t)random_below(FR_EVENT_KIND_COUNT),
                      .thread = random_below(8) ? 0 : random_below(3),
                      .ops = ops};
    unsigned fields = fr_event_fields[event.kind];
    event.begin_ns = fr_max(*now_ns + random_below(UINT64_C(1) << random_below(28)) - 50, 0);
    *now_ns = event.end_ns =
        event.begin_ns +
        (fields & FR_HAS_DURATION ? random_below(UINT64_C(1) << random_below(30)) : 0);
    event.id = fields & FR_HAS_ID ? random_below(10) : 0;
    event.count = fields & FR_HAS_COUNT ? random_word() >> (4 + random_below(60)) : 0;
    if (event.kind == FR_EVENT_STACK && random_below(4))
        event.count = random_below(12);
    event.amount_ns =
        fields & FR_HAS_AMOUNT ? (int64_t)(random_word() >> (4 + random_below(60))) : 0;
    for (uint32_t count = fields & FR_HAS_OPS ? random_below(5) : 0; event.op_count < count;)
        ops[event.op_count++] = random_op();
    if (fields & FR_HAS_FILE) {
        event.kind = event.kind == FR_EVENT_FILE ? FR_EVENT_FILE : FR_EVENT_CALL;
        event.file = file;
        *file =
            (fr_file_op){(uint8_t)random_below(random_below(2) ? 4 : FR_FILE_ACTION_COUNT),
                         (uint8_t)(random_below(4) ? 0 : random_below(256)),
                         (uint16_t)(random_below(2) ? 0 : random_below(FR_FILE_FLAGS + 1)),
                         random_below(random_below(9) ? 4 : 40),
                         random_below(3) ? random_word() >> random_below(64) : FR_OFFSET_UNKNOWN,
                         random_word() >> (4 + random_below(60)),
                         random_word() >> random_below(64)};
    }
    return event;
}
