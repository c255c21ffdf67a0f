/* Runs that are damaged, or make no sense. */
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "explain/report/page/page.h"
#include "explain/report/results.h"
#include "format/codec.h"
#include "format/directory.h"
#include "format/record.h"
#include "support/random_job.h"
#include "support/test.h"

static void show_all(const fr_report *report)
{
    FILE *out = fopen("/dev/null", "w");
    for (int as_json = 0; as_json < 2; as_json++)
        fr_print_result(fr_describe_report, &(fr_report_view){report, "run", FR_ALL_SECTIONS, true},
                        as_json, 5, out);
    free(fr_report_page(report, (fr_report_page_options){"run", true, 500000}));
    fclose(out);
}

TEST(a_lost_chunk_never_mismatches_later_messages)
{
    for (int trial = 0; trial < 20; trial++) {
        /* A message's size tells when it is received. */
        sim *job = sim_new((sim_machine){.ranks = 2, .call_ns = 10});
        for (uint64_t i = 0; i < 500; i++) {
            WORK(job, 0, "f", 990);
            SEND(job, 0, 1, i);
            RECV(job, 1, 0);
        }
        const char *path = sim_store(job, NULL);
        char *pattern = fr_format("%s/*" FR_EVENTS_SUFFIX, path);
        glob_t found;
        assert_int_equal(glob(pattern, 0, NULL, &found), 0);
        int fd = open(found.gl_pathv[0], O_RDWR);
        fr_chunk_list list;
        fr_error err;
        fr_chunk_scan(fd, path, &list, &err);
        assert_int_equal(pwrite(fd, "damage", 6,
                                list.chunks.at[1 + random_below(list.chunks.count - 3)].offset +
                                    (trial % 2 ? 20 : 80)),
                         6);
        close(fd);

        fr_report *report = fr_report_make(load_trace(path));
        const fr_trace *trace = report->trace;
        size_t matched = 0;
        for (size_t m = 0; m < fr_message_count(trace); m++) {
            fr_message message = fr_message_at(trace, m);
            matched += message.received != FR_NONE;
            if (message.received != FR_NONE)
                assert_int_equal(fr_leave_ns(trace, message.received), 1000 * (message.bytes + 1));
        }
        assert_false(report->complete);
        assert_in_range(matched, 500 - 64, 499);
        assert_int_equal(fr_trace_sums(trace).unmatched, 500 - matched);
        show_all(report);
        sim_report_free(report);
        globfree(&found);
        free(list.chunks.at);
        free(pattern);
    }
}

static void put_event_nonsense(fr_bytes *records, uint64_t id)
{
    fr_record_put(records, FR_RECORD_FRAME, FR_NUMBERS(id, random_below(11), random_below(10)),
                  FR_NOTHING);
    fr_record_put(records, FR_RECORD_TOPOLOGY,
                  FR_NUMBERS(random_below(10), random_word(), random_word(), 0, random_below(10),
                             random_below(2), random_below(2), 0, 1),
                  FR_NOTHING);
    fr_record_put(records, FR_RECORD_MEMORY,
                  FR_NUMBERS(random_below(4), random_word(), random_below(2)), FR_NOTHING);
    fr_record_put(records, FR_RECORD_SENSORS, FR_NUMBERS(random_word()), FR_TEXTS("\033[2J"));
    fr_record_put(records, FR_RECORD_ENERGY,
                  FR_NUMBERS(random_word() >> random_below(64), random_word(), random_word()),
                  FR_NOTHING);
}

static const char *store_nonsense(void)
{
    const char *path = scratch_path();
    fr_bytes records = {0};
    fr_error err;
    fr_run_claim(path, 1, &records, false, &err);
    fr_chunk_writer *writer = create_events(path, "host");
    fr_record_put(&records, FR_RECORD_MODULE, FR_NUMBERS(0), FR_TEXTS("\033[2J"));
    uint64_t first_class = random_below(2) ? 0 : random_below(FR_CLASS_COUNT - 7);
    for (uint64_t id = 0; id < 9; id++) {
        put_event_nonsense(&records, id);
        fr_record_put(&records, FR_RECORD_PLACE, FR_NUMBERS(id, id % 3, id), FR_NOTHING);
        fr_record_put(&records, FR_RECORD_SITE, FR_NUMBERS(id, first_class + id, id),
                      FR_TEXTS("MPI_\xff"));
        fr_record_put(&records, FR_RECORD_FILE, FR_NUMBERS(id, id == 3),
                      FR_TEXTS(&"/a/1/\xff.22/3"[id]));
        fr_record_put(&records, id % 4 ? FR_RECORD_LOAD : FR_RECORD_HOST_LOAD,
                      FR_NUMBERS(random_below(4), random_below(1 << 30), random_word(),
                                 random_word(), random_word()),
                      FR_NOTHING);
        fr_record_put(&records, FR_RECORD_SCOPE,
                      FR_NUMBERS(id, random_below(2), random_below(6), 1), FR_NOTHING);
    }
    for (uint32_t process = 0, ranks = random_below(6); process < 3; process++) {
        fr_record_put(&records, FR_RECORD_PROCESS, FR_NUMBERS(process, 1, random_below(4)),
                      FR_NOTHING);
        if (process < ranks)
            fr_record_put(&records, FR_RECORD_RANK, FR_NUMBERS(process, 1, process, 3),
                          FR_TEXTS("MPI"));
        fr_encoder *encoder = fr_encoder_new(writer, process);
        fr_op ops[4];
        fr_file_op file;
        int64_t now_ns = 0;
        for (uint32_t left = 1 + random_below(400); left; left--) {
            fr_event event = random_event(&now_ns, ops, &file);
            fr_encoder_add(encoder, &event);
        }
        fr_encoder_flush(encoder);
        fr_encoder_free(encoder);
    }
    fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_RECORDS}, &records);
    fr_chunk_writer_close(writer);
    free(records.at);
    return path;
}

TEST(any_events_at_all_give_a_report)
{
    for (int trial = 0; trial < 600; trial++) {
        fr_report *report = fr_report_make(load_trace(store_nonsense()));
        assert_false(report->complete);
        assert_in_range(report->findings.combined_saving_ns, 0, fr_runtime_ns(report->trace));
        show_all(report);
        sim_report_free(report);
    }
}
