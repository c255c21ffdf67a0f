#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "base/system/workers.h"
#include "explain/distributed/pager.h"
#include "explain/distributed/store.h"
#include "explain/report/results.h"
#include "support/random_job.h"
#include "support/test.h"
#include "trace/build/load.h"
#include "trace/read/open.h"

enum { MOST_ROWS = 700 };

static int64_t random_cell(unsigned bits, int64_t base)
{
    return (int64_t)((uint64_t)base + (bits ? random_word() >> (64 - bits) : 0));
}

static void assert_cells(const fr_packed *table, size_t columns, size_t first, size_t rows,
                         const int64_t *plain)
{
    for (size_t i = 0; i < rows * columns; i++)
        assert_int_equal(fr_packed_peek(table, columns, first + i / columns, i % columns),
                         plain[i]);
}

TEST(a_packed_table_holds_what_a_plain_array_does)
{
    static int64_t plain[MOST_ROWS * FR_PACKED_MOST_COLUMNS];
    for (int trial = 0; trial < 200; trial++) {
        size_t columns = 1 + random_below(FR_PACKED_MOST_COLUMNS),
               rows = 1 + random_below(MOST_ROWS - 1);
        unsigned bits[FR_PACKED_MOST_COLUMNS] = {0};
        for (size_t c = 0; c < columns; c++)
            bits[c] = random_below(3) ? random_below(65) : 0;
        int64_t base = (int64_t)random_word();
        fr_packed table = {0}, both = {0};
        memset(plain, 0, sizeof plain);
        for (size_t row = 0; row < rows; row++) {
            for (size_t c = 0; c < columns; c++)
                plain[row * columns + c] = random_cell(bits[c], base);
            fr_packed_add(&table, columns, &plain[row * columns]);
            if (!random_below(100))
                fr_packed_seal(&table, columns);
        }
        assert_cells(&table, columns, 0, rows, plain);

        fr_packed_seal(&table, columns);
        for (int change = 0; change < 100; change++) {
            size_t row = random_below(rows);
            plain[row * columns + random_below(columns)] = random_cell(random_below(65), base);
            fr_packed_set(&table, columns, row, &plain[row * columns]);
        }
        fr_packed_shift(&table, columns, 0, -12345);
        for (size_t row = 0; row < rows; row++)
            plain[row * columns] = (int64_t)((uint64_t)plain[row * columns] - 12345);
        assert_cells(&table, columns, 0, rows, plain);

        size_t first = fr_packed_splice(&both, columns, &table),
               second = fr_packed_splice(&both, columns, &table);
        assert_cells(&both, columns, first, rows, plain);
        assert_cells(&both, columns, second, rows, plain);
        fr_packed_free(&table);
        fr_packed_free(&both);
    }
}

TEST(cells_take_the_bytes_that_their_block_needs)
{
    fr_packed table = {0};
    for (int64_t row = 0; row < 1280; row++)
        fr_packed_add(&table, 3, (const int64_t[]){FR_SECOND + row, -7, 300 * row});
    fr_packed_seal(&table, 3);
    assert_int_equal(table.cells.count, 1280 * (1 + 0 + 2));
    fr_packed_free(&table);
}

static void count_run(void *runs, size_t index)
{
    ((int *)runs)[index]++;
}

TEST(each_shared_job_runs_once)
{
    int runs[1000] = {0};
    setenv("FORERUN_THREADS", "7", 1);
    assert_int_equal(fr_worker_count(), 7);
    fr_share_work(FR_COUNT(runs), SIZE_MAX, count_run, runs);
    unsetenv("FORERUN_THREADS");
    for (size_t i = 0; i < FR_COUNT(runs); i++)
        assert_int_equal(runs[i], 1);
}

typedef struct {
    fr_source *source;
    fr_window window;
    size_t count, received;
    fr_bytes wire;
} courier;

static void send_bytes(void *context, void *data, size_t bytes)
{
    courier *way = context;
    for (size_t i = 0; i < bytes; i++)
        FR_PUSH(way->wire, ((const uint8_t *)data)[i]);
}

static void receive_bytes(void *context, void *data, size_t bytes)
{
    courier *way = context;
    memcpy(data, way->wire.at + way->received, bytes);
    way->received += bytes;
}

static fr_trace_piece *take_carried(void *context, size_t number)
{
    courier *way = context;
    fr_trace_piece *sent = fr_piece_read(way->source, way->window, number, way->count),
                   *received = fr_piece_new();
    fr_piece_carry(sent, send_bytes, way);
    fr_piece_free(sent);
    fr_piece_carry(received, receive_bytes, way);
    return received;
}

/* With `pieces` other than 0, so many are carried as if from other ranks. */
static char *report_text(const char *path, fr_window window, const char *threads, size_t pieces)
{
    setenv("FORERUN_THREADS", threads, 1);
    fr_error err;
    courier way = {fr_source_open(path, 0, false, &err), window, pieces, 0, {0}};
    fr_report *report = fr_report_make(fr_trace_assemble(
        way.source, window, &(fr_piece_supply){pieces, take_carried, &way}, &err));
    unsetenv("FORERUN_THREADS");
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int as_json = 0; as_json < 2; as_json++)
        fr_print_result(fr_describe_report, &(fr_report_view){report, "run", FR_ALL_SECTIONS, true},
                        as_json, 100, out);
    fclose(out);
    sim_report_free(report);
    free(way.wire.at);
    return text;
}

static void damage(const char *run)
{
    char *pattern = fr_format("%s/*.events", run);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    int fd = open(found.gl_pathv[0], O_WRONLY);
    off_t size = lseek(fd, 0, SEEK_END);
    assert_int_equal(pwrite(fd, "damage", 6, size / 2 + random_below((uint64_t)size / 4)), 6);
    close(fd);
    globfree(&found);
    free(pattern);
}

TEST(a_report_is_the_same_from_any_pieces_and_threads)
{
    for (int trial = 0; trial < 16; trial++) {
        sim_machine machine = {.ranks = 16 + (int)random_below(30),
                               .call_ns = 100,
                               .latency_ns = 1500,
                               .ns_per_kb = 100,
                               .ranks_per_host = trial % 2 ? 8 : 0,
                               .clock_offset_ns = 3 * FR_MS,
                               .window_ns = trial % 4 == 2 ? FR_MS : 0};
        int64_t runtime_ns;
        const char *path = sim_store(random_job(random_word(), machine, 1), &runtime_ns);
        fr_window window =
            trial % 8 == 1 ? (fr_window){runtime_ns / 4, runtime_ns} : (fr_window){0};
        if (trial % 4 == 3)
            damage(path);
        char *plain = report_text(path, window, "1", 0);
        assert_text(report_text(path, window, "3", 0), plain);
        assert_text(report_text(path, window, "1", 1 + random_below(16)), plain);
        free(plain);
    }
}

enum { PAGE_BYTES = 16384, CACHED_PAGES = 8 };
static struct {
    fr_page_store *store;
    fr_parcel *parcel;
    size_t puts, drops;
} kept;

static void put_page(uint64_t array, size_t page, const void *data)
{
    fr_parcel_wrap(kept.store, kept.parcel, data, PAGE_BYTES);
    fr_page_store_put(kept.store, array, page, kept.parcel);
    kept.puts++;
}

static void get_page(uint64_t array, size_t page, void *data)
{
    fr_page_store_get(kept.store, array, page, kept.parcel);
    fr_parcel_unwrap(kept.store, kept.parcel, data, PAGE_BYTES);
}

static void drop_array(uint64_t array)
{
    fr_page_store_drop(kept.store, array);
    kept.drops++;
}

TEST(paged_arrays_keep_their_values_through_growth_and_sharing)
{
    enum { COUNT = 1 << 19, CHANGES = 2000 };
    uint32_t *plain = FR_NEW(uint32_t, COUNT);
    kept.store = fr_page_store_new();
    kept.parcel = fr_alloc(fr_parcel_most_bytes(PAGE_BYTES), 1);
    fr_pager_start(&(fr_page_backend){put_page, get_page, drop_array},
                   (fr_cache_size){PAGE_BYTES, CACHED_PAGES}, 0);
    fr_ids paged = {0};
    for (uint32_t i = 0; i < COUNT; i++)
        FR_PUSH(paged, plain[i] = i * i);
    for (int change = 0; change < CHANGES; change++) {
        uint32_t to = random_below(COUNT), from = random_below(COUNT);
        paged.at[to] += paged.at[from];
        plain[to] += plain[from];
    }
    uint32_t *zeros = FR_NEW(uint32_t, COUNT),
             *attached = fr_pager_attach(fr_pager_publish(paged.at), COUNT * sizeof *plain);
    size_t wrong = 0, puts = kept.puts;
    for (size_t i = 0; i < COUNT; i++)
        wrong += attached[i] != plain[i] || paged.at[i] != plain[i];
    size_t puts_by_reading = kept.puts - puts, drops = kept.drops;
    for (size_t i = 0; i < COUNT; i += 1000)
        wrong += zeros[i] != 0;
    bool takes_others = fr_pager_free(plain) || fr_pager_publish(plain);
    fr_pager_stop();

    assert_int_equal(wrong, 0);
    assert_true(puts > CHANGES / 2);
    assert_int_equal(puts_by_reading, 0);
    assert_int_equal(kept.drops - drops, 2);
    assert_false(takes_others);
    fr_page_store_free(kept.store);
    free(kept.parcel);
    free(plain);
}

TEST(a_cache_has_the_size_that_is_asked_for_or_fits_the_host)
{
    fr_cache_size asked = fr_cache_for(512, 8e9, 1e9), chosen = fr_cache_for(512, 0, 1e9),
                  small_host = fr_cache_for(512, 0, 2e7), wide = fr_cache_for(1 << 20, 0, 1e9);
    assert_near(asked.pages * asked.page_bytes, 8e9, asked.page_bytes);
    assert_in_range(chosen.pages * chosen.page_bytes, chosen.page_bytes * 6 * 512, 3e8);
    assert_near(small_host.pages * small_host.page_bytes, 2e7, small_host.page_bytes);
    assert_near(wide.pages * wide.page_bytes, 1e9, wide.page_bytes);
}

TEST(an_analysis_shows_its_progress_and_clears_it)
{
    char *text;
    size_t size;
    fr_progress progress = {.out = open_memstream(&text, &size)};
    fr_error err;
    fr_source *source = fr_source_open(
        sim_store(random_job(random_word(), (sim_machine){.ranks = 4}, 1), NULL), 0, false, &err);
    source->progress = &progress;
    fr_trace *trace = fr_trace_load(source, (fr_window){0}, &err);
    assert_false(progress.shown);
    progress.due_ns = 0;
    sim_report_free(fr_report_make(trace));
    assert_false(progress.shown);
    fclose(progress.out);
    assert_contains(text, "\rreading, at 0 calls: 0%");
    assert_contains(text, "\rlooking for faults: ");
    free(text);
}

TEST(a_rank_too_long_to_read_unpacked_keeps_every_message_and_wait)
{
    /* Every send is open until the end, so that most complete long after they were packed. */
    enum { MESSAGES = 2 * FR_MOST_UNPACKED + 77, STEP_NS = 30000 };
    sim *job = sim_new((sim_machine){.ranks = 2, .latency_ns = 1000});
    for (uint64_t i = 0; i < MESSAGES; i++) {
        WORK(job, 0, NULL, STEP_NS);
        ISEND(job, 0, 1, i % 1000);
        RECV(job, 1, 0);
    }
    WAITALL(job, 0);
    fr_trace *trace = sim_trace(job);
    assert_int_equal(fr_message_count(trace), MESSAGES);
    assert_int_equal(fr_trace_sums(trace).unmatched, 0);
    fr_message first = fr_message_at(trace, 0);
    for (uint32_t i = 1; i < MESSAGES; i++) {
        fr_message message = fr_message_at(trace, i);
        assert_int_equal(message.bytes, i % 1000);
        assert_int_equal(message.send, first.send + i);
        assert_true(message.sent >= first.send + MESSAGES && message.sent < first.received);
        assert_int_equal(message.received, first.received + i);
        assert_int_equal(fr_burst_ns(trace, message.send), STEP_NS);
        assert_int_equal(fr_waited_ns(trace, message.received), STEP_NS - 1000);
    }
    fr_trace_free(trace);
}
