/* File I/O on 64 ranks: each price and count against the answer on paper. */
#include <errno.h>

#include "explain/findings/words.h"
#include "support/sim.h"
#include "support/test.h"

enum { P = 64, KB = 1000 };
static const sim_machine machine = {.ranks = P};

#define IO(job, rank, what, time, ...) \
    SIM(job, rank, .kind = SIM_FILE, .ns = (time), .file = {.action = FR_FILE_##what, __VA_ARGS__})
#define MOVE(job, rank, what, time, number, at, size, ...) \
    IO(job, rank, what, time, .file = (number), .offset = (at), .bytes = (size), .moved = (size), \
       __VA_ARGS__)

static void expect(sim *job, const char *kind, const char *path, double ms, const char *advice)
{
    fr_report *report = sim_report(job);
    /* A job without a fault in its files may still write a lot. */
    size_t count = kind || fr_has_finding(report, "output");
    for (size_t i = count; i < report->findings.list.count; i++)
        fail_msg("also: %s", fr_finding_advice(report->trace, &report->findings.list.at[i]));
    assert_int_equal(report->findings.list.count, count);
    const fr_finding *finding = report->findings.list.at;
    if (kind) {
        assert_string_equal(finding->kind, kind);
        assert_string_equal(finding->path, path);
        char *text = fr_finding_advice(report->trace, finding);
        assert_contains(text, advice);
        free(text);
        assert_near(finding->saving_ns, ms * 1e6, 0.005 * (double)fr_runtime_ns(report->trace));
    }
    sim_report_free(report);
}

static sim *reopening(sim_machine where, int64_t open_ns)
{
    sim *job = sim_new(where);
    for (int i = 0; i < 400 * P; i++) {
        uint32_t file = 1 + (uint32_t)(i % P);
        WORK(job, i % P, "step", 500 * FR_US);
        IO(job, i % P, OPEN, open_ns, .file = file);
        MOVE(job, i % P, WRITE, 100, file, FR_OFFSET_UNKNOWN, 40, .flags = FR_FILE_APPEND);
        IO(job, i % P, CLOSE, open_ns / 2, .file = file);
    }
    return job;
}

TEST(a_reopened_file_costs_all_opens_but_one)
{
    expect(reopening(machine, 200 * FR_US), "reopen", "/data/part.*", 399 * 0.3,
           "opened again 25,536 times");
}

TEST(cheap_io_raises_no_alarm)
{
    expect(reopening(machine, 2 * FR_US), NULL, NULL, 0, NULL);
}

TEST(a_thinned_run_has_exact_counts_and_a_scaled_price)
{
    fr_report *report =
        sim_report(reopening((sim_machine){.ranks = P, .window_ns = 16 * FR_MS}, 200 * FR_US));
    assert_true(fr_is_thinned(report->trace));
    assert_int_equal(report->files.total.done[FR_FILE_OPEN], 400 * P);
    assert_int_equal(report->files.total.bytes[1], 40 * 400 * P);
    assert_near(report->files.total.ns, 300100.0 * 400 * P, 1);
    assert_near(report->findings.list.at[0].saving_ns, 399 * 0.3e6,
                0.03 * (double)fr_runtime_ns(report->trace));
    sim_report_free(report);
}

static sim *writing(int64_t each_ns, int64_t stall_ns)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 1000 * P; i++) {
        WORK(job, i % P, "step", 100 * FR_US);
        MOVE(job, i % P, WRITE, i / P % 50 ? each_ns : stall_ns, 1 + (uint32_t)(i % P),
             (uint64_t)(i / P) * KB, KB, .flags = 0);
    }
    return job;
}

TEST(small_writes_keep_the_time_of_their_bytes)
{
    expect(writing(51 * FR_US, 51 * FR_US), "small-io", "/data/part.*", 999 * 0.05,
           "in 64,000 small pieces, of 1.00 kB");
}

TEST(a_buffer_is_no_fix_for_a_slow_device)
{
    expect(writing(FR_US, 5 * FR_MS), NULL, NULL, 0, NULL);
}

static sim *syncing(uint64_t bytes)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 100 * P; i++) {
        WORK(job, i % P, "step", 4 * FR_MS);
        MOVE(job, i % P, WRITE, 100, 1 + (uint32_t)(i % P), (uint64_t)(i / P) * bytes, bytes,
             .flags = 0);
        IO(job, i % P, SYNC, 2 * FR_MS, .file = 1 + (uint32_t)(i % P));
    }
    return job;
}

TEST(syncs_of_little_go_and_those_of_much_stay)
{
    expect(syncing(20), "sync", "/data/part.*", 99 * 2,
           "forced to the device 6,400 times, after 20 B");
    expect(syncing(1 << 21), NULL, NULL, 0, NULL);
}

TEST(flushes_go_until_the_buffer_is_full)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 1024 * P; i++) {
        WORK(job, i % P, "step", 100 * FR_US);
        IO(job, i % P, FLUSH, 50 * FR_US + 64, .flags = FR_FILE_STDIO,
           .file = 1 + (uint32_t)(i % P), .moved = 64);
    }
    expect(job, "flush", "/data/part.*", (1024 - 16) * 0.05, "flushed 65,536 times, with 64 B");
}

static sim *asking(bool appears)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 1000 * P; i++) {
        WORK(job, i % P, "step", 100 * FR_US);
        IO(job, i % P, LOOKUP, 50 * FR_US, .error = appears && i / P == 999 ? 0 : ENOENT);
    }
    return job;
}

TEST(repeated_lookups_go_unless_they_wait_for_a_file)
{
    expect(asking(false), "metadata", "/data/shared", 1000 * 0.05, "most ask again");
    expect(asking(true), NULL, NULL, 0, NULL);
}

static sim *rereading(bool rewritten)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 20 * P; i++) {
        WORK(job, i % P, "step", 10 * FR_MS);
        MOVE(job, i % P, READ, 5 * FR_MS, 1 + (uint32_t)(i % P), 0, 1000000, .flags = 0);
        if (rewritten)
            MOVE(job, i % P, WRITE, 100, 1 + (uint32_t)(i % P), 0, 1000000, .flags = 0);
    }
    return job;
}

TEST(bytes_are_read_again_only_if_they_have_not_changed)
{
    expect(rereading(false), "reread", "/data/part.*", 19 * 5, "read 20 times over");
    expect(rereading(true), NULL, NULL, 0, NULL);
}

static sim *reading_together(uint64_t stride)
{
    sim *job = sim_new(machine);
    for (int rank = 0; rank < P; rank++) {
        MOVE(job, rank, READ, 640 * FR_MS, 0, (uint64_t)rank * stride, 64000000, .flags = 0);
        WORK(job, rank, "step", FR_SECOND);
    }
    return job;
}

TEST(ranks_that_read_the_same_bytes_take_a_share_each)
{
    /* 63 MB come from the others, at 5 GB/s. */
    expect(reading_together(0), "shared-read", "/data/shared", 630 - 12.6,
           "Ranks 0-63 read the same 64.0 MB");
    expect(reading_together(64000000), NULL, NULL, 0, NULL);
}

static sim *jumping(uint64_t spacing)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 1000 * P; i++) {
        WORK(job, i % P, "step", 100 * FR_US);
        MOVE(job, i % P, READ, 50 * FR_US, 1 + (uint32_t)(i % P),
             (uint64_t)(i / P * 377 % 1000) * spacing, 100, .flags = FR_FILE_JUMP);
    }
    return job;
}

TEST(random_reads_give_way_to_streaming_if_the_file_is_small_enough)
{
    expect(jumping(10000), "random-io", "/data/part.*", 50 - 10,
           "at random places, in 64,000 requests of 100 B");
    expect(jumping(1000000), NULL, NULL, 0, NULL);
}

TEST(one_rank_writes_while_the_others_wait)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 20 * P; i++) {
        WORK(job, i % P, "step", 10 * FR_MS);
        if (i % P == 3)
            MOVE(job, 3, WRITE, 6400 * FR_US, 0, (uint64_t)(i / P) << 20, 1 << 20, .flags = 0);
        ALLREDUCE(job, i % P);
    }
    expect(job, "serial-io", "/data/shared", 20 * 6.3,
           "Rank 3 alone spends 128 ms writing /data/shared (lustre)");
}

static sim *interleaving(uint16_t flags, uint64_t bytes)
{
    sim *job = sim_new(machine);
    for (int i = 0; i < 500 * P; i++) {
        WORK(job, i % P, "step", 100 * FR_US);
        IO(job, i % P, WRITE, 102200, .flags = FR_FILE_MPI | flags, .offset = FR_OFFSET_UNKNOWN,
           .bytes = bytes);
    }
    return job;
}

TEST(small_independent_requests_to_a_shared_file_become_collective)
{
    expect(interleaving(0, KB), "independent-io", "/data/shared", 500 * 0.1,
           "independently, in 32,000 pieces of 1.00 kB");
    expect(interleaving(0, 1 << 20), NULL, NULL, 0, NULL);
}

TEST(small_collective_requests_are_gathered)
{
    expect(interleaving(FR_FILE_COLLECTIVE, KB), "small-io", "/data/shared", 500 * 0.1,
           "32,000 small collective requests, of 1.00 kB");
    expect(interleaving(FR_FILE_COLLECTIVE, 1 << 20), NULL, NULL, 0, NULL);
}

TEST(a_flush_of_nothing_is_no_fault)
{
    sim *job = sim_new((sim_machine){.ranks = 1});
    for (int i = 0; i < 1000; i++)
        IO(job, 0, FLUSH, 50 * FR_US, .flags = FR_FILE_STDIO);
    expect(job, NULL, NULL, 0, NULL);
}

TEST(lookups_before_a_reopening_go_with_it)
{
    sim *job = sim_new((sim_machine){.ranks = 1});
    for (int i = 0; i < 50; i++) {
        WORK(job, 0, "step", FR_MS);
        IO(job, 0, LOOKUP, 2 * FR_MS, .file = 0);
        IO(job, 0, OPEN, FR_MS, .file = 0);
        IO(job, 0, CLOSE, FR_MS, .file = 0);
    }
    expect(job, "reopen", "/data/shared", 49 * 4, "is closed and opened again 49 times");
}

TEST(a_name_that_is_used_again_after_a_rename_is_another_file)
{
    sim *job = sim_new((sim_machine){.ranks = 1});
    for (int i = 0; i < 100; i++) {
        WORK(job, 0, "step", FR_MS);
        IO(job, 0, OPEN, FR_MS, .flags = FR_FILE_TRUNCATE);
        IO(job, 0, CLOSE, FR_MS, .file = 0);
        IO(job, 0, REMOVE, FR_MS, .file = 0);
    }
    expect(job, "metadata", "/data/shared", 100 * 3, "very many small files");
}

TEST(files_of_one_rank_each_share_a_finding_whatever_their_names)
{
    sim *job = sim_new((sim_machine){.ranks = 2});
    for (int i = 0; i < 2000; i++) {
        WORK(job, i % 2, "step", 100 * FR_US);
        MOVE(job, i % 2, WRITE, 51 * FR_US + 1 - i % 2, (uint32_t)(i % 2), (uint64_t)(i / 2) * KB,
             KB, .flags = 0);
    }
    expect(job, "small-io", "/data/shared", 999 * 0.05, "and 1 other file are written in 2,000");
}

TEST(formatting_counts_as_serial_io_also_where_it_was_not_sampled)
{
    sim *job = sim_new((sim_machine){.ranks = 2});
    ALLREDUCE(job, 0);
    ALLREDUCE(job, 1);
    for (int i = 0; i < 401; i++) {
        MOVE(job, 0, WRITE, 10 * FR_US, 0, (uint64_t)i << 20, 1 << 20, .flags = 0);
        if (i < 400)
            WORK(job, 0, NULL, 490 * FR_US);
    }
    ALLREDUCE(job, 0);
    ALLREDUCE(job, 1);
    expect(job, "serial-io", "/data/shared", 100, "Rank 0 alone spends 200 ms writing");
}

static uint64_t bytes_in(const fr_file_rows *rows)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < rows->count; i++)
        bytes += rows->at[i].bytes[0] + rows->at[i].bytes[1];
    return bytes;
}

TEST(every_table_adds_up_to_what_was_done)
{
    for (int trial = 0; trial < 20; trial++) {
        sim *job = sim_new((sim_machine){.ranks = 5, .ranks_per_host = 2});
        uint64_t bytes = 0;
        int64_t total_ns = 0;
        for (int i = 0; i < 2000; i++) {
            sim_step step = {.kind = SIM_FILE,
                             .line = (int)random_below(9),
                             .ns = random_below(FR_MS),
                             .file = {(uint8_t)random_below(FR_FILE_ACTION_COUNT), 0, 0,
                                      random_below(12), random_below(9), random_below(99999), 0}};
            bytes += fr_is_transfer(&step.file) ? step.file.bytes : 0;
            total_ns += step.ns;
            sim_add(job, (int)random_below(5), step);
        }
        fr_report *report = sim_report(job);
        const fr_file_profile *files = &report->files;
        const fr_file_rows *tables[] = {&files->files, &files->patterns, &files->filesystems,
                                        &files->processes, &files->sites};
        for (size_t i = 0; i < FR_COUNT(tables); i++)
            assert_int_equal(bytes_in(tables[i]), bytes);
        assert_int_equal(files->patterns.count, 2);
        assert_near(files->total.ns, total_ns, 1e-4 * (double)total_ns);
        assert_near(files->total.ns, report->account.total.ns[FR_USING_FILES], 1);
        sim_report_free(report);
    }
}
