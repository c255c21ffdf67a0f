#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format/codec.h"
#include "format/layout.h"
#include "format/record.h"
#include "support/random_job.h"
#include "support/test.h"

enum { EVENTS = 5000 };

typedef struct {
    fr_event events[EVENTS];
    fr_op ops[EVENTS][4];
    fr_file_op files[EVENTS];
    size_t count, next;
} written;

static void compare_event(void *context, fr_event *event)
{
    written *all = context;
    const fr_event *expected = &all->events[all->next++];
    assert_int_equal(event->kind, expected->kind);
    assert_int_equal(event->thread, expected->thread);
    assert_memory_equal(&event->id, &expected->id,
                        offsetof(fr_event, ops) - offsetof(fr_event, id));
    assert_int_equal(!event->file, !expected->file);
    if (event->file)
        assert_memory_equal(event->file, expected->file, sizeof *event->file);
    for (uint32_t i = 0; i < event->op_count; i++)
        assert_memory_equal(&event->ops[i], &expected->ops[i], sizeof(fr_op));
}

static void number_ops(fr_index *channels, fr_ids *counts, fr_event *event)
{
    for (fr_op *op = event->ops; op < event->ops + event->op_count; op++) {
        if (fr_op_is_sync(op))
            continue;
        int64_t key[] = {op->kind, (int64_t)op->scope, op->kind == FR_OP_COLLECTIVE ? 0 : op->peer,
                         op->tag};
        uint32_t channel = fr_index_add(channels, key, sizeof key);
        FR_EXTEND(*counts, (size_t)channel + 1);
        op->number = counts->at[channel];
        counts->at[channel] += fr_op_is_counted(event, op);
    }
}

/* Returns the file, with some events skipped and chunks of random length. */
static int write_events(written *all)
{
    int fd = open(scratch_path(), O_RDWR | O_CREAT, 0600);
    fr_chunk_writer *writer = fr_chunk_writer_new(dup(fd), 7);
    fr_encoder *encoder = fr_encoder_new(writer, 0);
    fr_index channels = {0};
    fr_ids counts = {0};
    for (int64_t now_ns = 0; all->count < EVENTS;) {
        fr_event *event = &all->events[all->count];
        *event = random_event(&now_ns, all->ops[all->count], &all->files[all->count]);
        number_ops(&channels, &counts, event);
        bool skipped = random_below(10) == 0;
        (skipped ? fr_encoder_skip : fr_encoder_add)(encoder, event);
        all->count += !skipped;
        if (random_below(300) == 0)
            fr_encoder_flush(encoder);
    }
    fr_encoder_flush(encoder);
    fr_encoder_free(encoder);
    assert_int_equal(fr_chunk_writer_close(writer), 0);
    fr_index_free(&channels);
    free(counts.at);
    return fd;
}

static void count_event(void *context, fr_event *event)
{
    assert_in_range(event->begin_ns, 0, event->end_ns);
    assert_true(event->end_ns < FR_MAX_TIME_NS);
    ++*(size_t *)context;
}

TEST(each_chunk_decodes_alone_and_no_payload_crashes_the_decoder)
{
    written *all = FR_NEW(written, 1);
    int fd = write_events(all);
    fr_chunk_list list;
    fr_error err;
    assert_int_equal(fr_chunk_scan(fd, "file", &list, &err), 0);
    fr_chunk_reader *reader = fr_chunk_reader_new();
    size_t refused = 0, seen = 0;
    for (size_t i = 0; i < list.chunks.count; i++) {
        fr_cursor payload;
        assert_true(fr_chunk_read(reader, fd, &list.chunks.at[i], &payload));
        assert_true(fr_decode_events(payload, compare_event, all));
        for (int trial = 0; trial < 50; trial++) {
            ((uint8_t *)payload.at)[random_below((uint64_t)(payload.end - payload.at))] =
                (uint8_t)random_word();
            refused += !fr_decode_events(payload, count_event, &seen);
        }
    }
    assert_int_equal(all->next, EVENTS);
    assert_true(refused > 100);
    fr_chunk_reader_free(reader);
    free(list.chunks.at);
    free(all);
    close(fd);
}

TEST(a_flipped_bit_costs_one_chunk_at_most_and_never_changes_one)
{
    written *all = FR_NEW(written, 1);
    int fd = write_events(all);
    fr_chunk_list whole, list;
    fr_error err;
    fr_chunk_scan(fd, "file", &whole, &err);
    fr_chunk_reader *reader = fr_chunk_reader_new();
    for (int trial = 0; trial < 200; trial++) {
        off_t at =
            trial % 2 ? random_below((uint64_t)whole.size_bytes)
                      : whole.chunks.at[random_below(whole.chunks.count)].offset + random_below(64);
        uint8_t byte, bit = (uint8_t)(1 << random_below(8));
        assert_int_equal(pread(fd, &byte, 1, at), 1);
        assert_int_equal(pwrite(fd, &(uint8_t){byte ^ bit}, 1, at), 1);
        assert_int_equal(fr_chunk_scan(fd, "file", &list, &err), 0);
        size_t sound = 0;
        fr_cursor payload;
        for (size_t i = 0; i < list.chunks.count; i++)
            sound += fr_chunk_read(reader, fd, &list.chunks.at[i], &payload);
        assert_in_range(sound, whole.chunks.count - 1, whole.chunks.count);
        all->next = 0;
        for (size_t i = 0; i < list.chunks.count && sound == whole.chunks.count; i++)
            assert_true(fr_chunk_read(reader, fd, &list.chunks.at[i], &payload) &&
                        fr_decode_events(payload, compare_event, all));
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
        free(list.chunks.at);
    }
    fr_chunk_reader_free(reader);
    free(whole.chunks.at);
    free(all);
    close(fd);
}

static void keep_event(void *context, fr_event *event)
{
    written *all = context;
    all->events[all->count] = *event;
    all->events[all->count].ops = all->ops[all->count];
    for (uint32_t i = 0; i < event->op_count; i++)
        all->ops[all->count][i] = event->ops[i];
    all->count++;
}

/* Adds 1,000 rounds of the three calls, and decodes them into `sink`. Returns how many it copied.
 */
static int write_rounds(fr_event *calls, bool copying, fr_event_sink *sink, written *all)
{
    int fd = open(scratch_path(), O_RDWR | O_CREAT, 0600), copied = 0;
    fr_chunk_writer *writer = fr_chunk_writer_new(dup(fd), 7);
    fr_encoder *encoder = fr_encoder_new(writer, 0);
    for (int64_t round = 0; round < 1000; round++) {
        int64_t ns[6];
        for (int64_t i = 0; i < 6; i++)
            ns[i] = 3000 * round + 100 * i * i + round % 7;
        if (round % 90 == 89)
            fr_encoder_flush(encoder);
        if (copying && round && fr_encoder_repeat(encoder, ns, 3)) {
            copied++;
            continue;
        }
        fr_encoder_begin_round(encoder);
        for (size_t i = 0; i < 3; i++) {
            calls[i].begin_ns = ns[2 * i];
            calls[i].end_ns = ns[2 * i + 1];
            fr_encoder_add(encoder, &calls[i]);
        }
        fr_encoder_end_round(encoder);
    }
    fr_encoder_flush(encoder);
    fr_encoder_free(encoder);
    fr_chunk_writer_close(writer);
    fr_chunk_list list;
    fr_error err;
    fr_cursor payload;
    fr_chunk_reader *reader = fr_chunk_reader_new();
    fr_chunk_scan(fd, "file", &list, &err);
    for (size_t i = 0; i < list.chunks.count; i++)
        assert_true(fr_chunk_read(reader, fd, &list.chunks.at[i], &payload) &&
                    fr_decode_events(payload, sink, all));
    fr_chunk_reader_free(reader);
    free(list.chunks.at);
    close(fd);
    return copied;
}

TEST(repeating_a_round_equals_adding_its_calls)
{
    for (int trial = 0; trial < 60; trial++) {
        fr_event calls[3];
        fr_op ops[3][4];
        int64_t now_ns = 0;
        for (size_t i = 0; i < 3; i += calls[i].kind == FR_EVENT_CALL && !calls[i].file)
            calls[i] = random_event(&now_ns, ops[i], &(fr_file_op){0});
        bool has_sync = false;
        for (size_t i = 0; i < 3; i++)
            for (uint32_t k = 0; k < calls[i].op_count; k++)
                has_sync |= fr_op_is_sync(&ops[i][k]);
        written *all = FR_NEW(written, 1);
        write_rounds(calls, false, keep_event, all);
        int copied = write_rounds(calls, true, compare_event, all);
        assert_true(has_sync ? copied == 0 : copied > 950);
        assert_int_equal(all->next, 3000);
        free(all);
    }
}

static void assert_refused(uint16_t version, const char *message)
{
    fr_chunk_header header = {.magic = {'F', 'R', 'U', 'N'}, .version = version};
    header.checksum = fr_chunk_checksum(&header);
    int fd = open(scratch_path(), O_RDWR | O_CREAT, 0600);
    assert_int_equal(write(fd, &header, sizeof header), sizeof header);
    fr_chunk_list list;
    fr_error err;
    assert_int_equal(fr_chunk_scan(fd, "other.run/job", &list, &err), -1);
    assert_contains(err.text, message);
    close(fd);
}

TEST(a_newer_or_older_format_is_refused_by_name)
{
    assert_refused(FR_FORMAT_VERSION + 1, "other.run/job: run format 4 is newer");
    assert_refused(1, "other.run/job: run format 1 is older");
}

TEST(scopes_survive_as_runs_of_ranks)
{
    for (int trial = 0; trial < 300; trial++) {
        fr_ids members = {0};
        for (uint32_t rank = random_below(5), stride = 1; members.count < 40; rank += stride) {
            FR_PUSH(members, rank);
            stride = random_below(4) ? stride : 1 + random_below(9);
        }
        fr_bytes bytes = {0};
        fr_record record = {0};
        fr_record_put_scope(&bytes, 5, members.at, members.count);
        assert_true(fr_record_get(&(fr_cursor){bytes.at, bytes.at + bytes.count, false}, &record));
        size_t next = 0;
        for (size_t i = 1; i < record.numbers.count; i += 3)
            for (uint64_t k = 0; k < record.numbers.at[i + 1]; k++)
                assert_int_equal(record.numbers.at[i] + k * record.numbers.at[i + 2],
                                 members.at[next++]);
        assert_int_equal(next, members.count);
        assert_false(
            fr_record_get(&(fr_cursor){bytes.at, bytes.at + bytes.count - 1, false}, &record));
        fr_record_free(&record);
        free(bytes.at);
        free(members.at);
    }
}
