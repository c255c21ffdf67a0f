/* A thinned run has the findings of the whole one, at about the same prices. */
#include "record/collector/budget.h"
#include "support/sim.h"
#include "support/test.h"

enum { P = 4 };

#define IO(job, rank, what, time, ...) \
    SIM(job, rank, .kind = SIM_FILE, .ns = (time), .file = {.action = FR_FILE_##what, __VA_ARGS__})
#define MOVE(job, rank, what, time, at, size, ...) \
    IO(job, rank, what, time, .file = 1 + (uint32_t)(rank), .offset = (at), .bytes = (size), \
       .moved = (size), __VA_ARGS__)

typedef void step_maker(sim *job, int rank, uint32_t step);

/* The share of the runtime that findings of this kind save, or with NULL, all but `output`. */
static double saving(step_maker *make, uint32_t steps, int64_t window_ns, const char *kind)
{
    sim *job = sim_new((sim_machine){.ranks = P, .call_ns = 500, .window_ns = window_ns});
    for (uint32_t step = 0; step < steps; step++)
        for (int rank = 0; rank < P; rank++)
            make(job, rank, step);
    fr_report *report = sim_report(job);
    assert_int_equal(fr_is_thinned(report->trace), window_ns > 0);
    double share = 0;
    FR_EACH (finding, report->findings.list)
        if (kind ? strcmp(finding->kind, kind) == 0 : strcmp(finding->kind, "output") != 0)
            share += (double)finding->saving_ns / (double)fr_runtime_ns(report->trace);
    sim_report_free(report);
    return share;
}

static void expect_same(step_maker *make, uint32_t steps, int64_t window_ns, const char *kind)
{
    double whole = saving(make, steps, 0, kind);
    assert_true(whole > 0.1);
    assert_near(saving(make, steps, window_ns, kind), whole, 0.04);
}

static void sync_often(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 147 * FR_MS);
    MOVE(job, rank, WRITE, 100, (uint64_t)step * 20, 20, .flags = 0);
    IO(job, rank, SYNC, 50 * FR_MS, .file = 1 + (uint32_t)rank);
}

TEST(syncs_go_although_the_windows_are_a_second_apart)
{
    expect_same(sync_often, 400, 300 * FR_MS, "sync");
}

static void sync_after_a_long_start(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, step ? "step" : "set_up", step ? 9550 * FR_US : 5 * FR_SECOND);
    MOVE(job, rank, WRITE, 100, (uint64_t)step * 20, 20, .flags = 0);
    IO(job, rank, SYNC, 450 * FR_US, .file = 1 + (uint32_t)rank);
}

TEST(a_head_that_is_longer_than_all_windows_hides_nothing)
{
    assert_near(saving(sync_after_a_long_start, 1000, 100 * FR_MS, "sync"), 0.03, 0.005);
}

static void sync_rarely(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 93 * FR_MS);
    MOVE(job, rank, WRITE, 100, (uint64_t)step * 20, 20, .flags = 0);
    if (step % 15 == 0)
        IO(job, rank, SYNC, 200 * FR_MS, .file = 1 + (uint32_t)rank);
}

static void sync_much(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 9 * FR_MS);
    MOVE(job, rank, WRITE, 100, (uint64_t)step << 17, 1 << 17, .flags = 0);
    if (step % 16 == 0)
        IO(job, rank, SYNC, 50 * FR_MS, .file = 1 + (uint32_t)rank);
}

TEST(windows_make_no_fault_of_rare_or_large_syncs)
{
    assert_near(saving(sync_rarely, 3000, 300 * FR_MS, NULL), 0, 0);
    assert_near(saving(sync_much, 3000, 30 * FR_MS, NULL), 0, 0);
}

/* Local calls let the windows end between the file calls. */
static void work_in_pieces(sim *job, int rank, int pieces)
{
    while (pieces--) {
        WORK(job, rank, "step", FR_MS);
        WAITALL(job, rank);
    }
}

static void reopen(sim *job, int rank, uint32_t step)
{
    work_in_pieces(job, rank, 10);
    IO(job, rank, OPEN, 3 * FR_MS, .file = 1 + (uint32_t)rank);
    MOVE(job, rank, WRITE, 100, (uint64_t)step << 20, 1 << 20, .flags = 0);
    IO(job, rank, CLOSE, 1000, .file = 1 + (uint32_t)rank);
}

static void look_up(sim *job, int rank, uint32_t step)
{
    (void)step;
    work_in_pieces(job, rank, 10);
    IO(job, rank, LOOKUP, 3 * FR_MS, .file = 0);
}

static void scatter(sim *job, int rank, uint32_t step)
{
    work_in_pieces(job, rank, 10);
    IO(job, rank, OPEN, 3 * FR_MS, .file = 1 + step * P + (uint32_t)rank);
    IO(job, rank, CLOSE, 1000, .file = 1 + step * P + (uint32_t)rank);
}

TEST(thresholds_count_the_calls_that_were_dropped)
{
    expect_same(reopen, 24, 13 * FR_MS, "reopen");
    expect_same(look_up, 40, 13 * FR_MS, "metadata");
    expect_same(scatter, 120, 26 * FR_MS, "metadata");
}

static void write_little(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 100 * FR_US);
    MOVE(job, rank, WRITE, 50 * FR_US, (uint64_t)step * 100, 100, .flags = 0);
}

static void flush(sim *job, int rank, uint32_t step)
{
    (void)step;
    WORK(job, rank, "step", 100 * FR_US);
    IO(job, rank, FLUSH, 50 * FR_US, .flags = FR_FILE_STDIO, .file = 1 + (uint32_t)rank,
       .moved = 64);
}

static void jump(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 100 * FR_US);
    MOVE(job, rank, READ, 50 * FR_US, (uint64_t)(step * 377 % 4000) * 15000, 100,
         .flags = FR_FILE_JUMP);
}

static void reread(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 100 * FR_US);
    MOVE(job, rank, READ, 100 * FR_US, (uint64_t)(step % 510) << 20, 1 << 20, .flags = 0);
}

static void stream(sim *job, int rank, uint32_t step)
{
    WORK(job, rank, "step", 100 * FR_US);
    MOVE(job, rank, READ, 100 * FR_US, (uint64_t)step << 20, 1 << 20, .flags = 0);
}

TEST(transfers_keep_their_prices)
{
    expect_same(write_little, 4000, 10 * FR_MS, "small-io");
    expect_same(flush, 4000, 10 * FR_MS, "flush");
    expect_same(jump, 4000, 10 * FR_MS, "random-io");
    expect_same(reread, 4000, 10 * FR_MS, "reread");
    assert_near(saving(stream, 4000, 10 * FR_MS, NULL), 0, 0);
}

static void work_alone(sim *job, int rank, uint32_t step)
{
    (void)step;
    WORK(job, rank, "step", FR_MS);
    ALLREDUCE(job, rank);
    if (rank == 0)
        WORK(job, rank, "summarise", FR_MS);
    COLLECTIVE(job, rank, FR_PATTERN_ONE_TO_ALL, 0);
}

static void receive_late(sim *job, int rank, uint32_t step)
{
    (void)step;
    if (rank % 2 == 0)
        SEND(job, rank, rank + 1, 1 << 20);
    WORK(job, rank, "step", FR_MS);
    if (rank % 2)
        RECV(job, rank, rank - 1);
    ALLREDUCE(job, rank);
}

static void send_little(sim *job, int rank, uint32_t step)
{
    (void)step;
    WORK(job, rank, "step", 100 * FR_US);
    for (int i = 0; i < 100; i++)
        rank % 2 ? RECV(job, rank, rank - 1) : SEND(job, rank, rank + 1, 8);
    ALLREDUCE(job, rank);
}

TEST(faults_of_mpi_keep_their_prices)
{
    expect_same(work_alone, 1000, 50 * FR_MS, "serial");
    expect_same(receive_late, 1000, 50 * FR_MS, "late-receiver");
    expect_same(send_little, 500, 2 * FR_MS, "small-messages");
}

TEST(a_job_of_under_a_second_has_windows)
{
    fr_budget budget = {.level = 3};
    for (int64_t begin_ns = 50 * FR_MS; begin_ns < FR_SECOND; begin_ns += 10 * FR_MS) {
        int64_t kept_ns = 0, left_ns;
        for (int64_t ns = begin_ns; ns < 3 * begin_ns; ns += left_ns)
            kept_ns += fr_budget_slice_at(&budget, ns, &left_ns) >= budget.level
                           ? fr_min(left_ns, 3 * begin_ns - ns)
                           : 0;
        assert_near((double)(kept_ns << budget.level) / (double)(2 * begin_ns), 1, 0.7);
    }
}
