#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "explain/predict/knobs.h"
#include "explain/report/page/page.h"
#include "explain/report/results.h"
#include "format/directory.h"
#include "format/record.h"
#include "fuzz/targets.h"
#include "trace/build/load.h"
#include "trace/read/open.h"

/* That of tests/data/format-2.run. */
#define KEY UINT64_C(0x1c64bc591e7c6e7c)
enum { HEADER_BYTES = 4, PROCESSES = 4, MOST_RANKS = 4096, MOST_SEED_BYTES = 30000 };

static void predict(const fr_trace *trace)
{
    fr_error err;
    fr_predictor *predictor = fr_predictor_new(trace, NULL, &err);
    for (int shares_links = 0; shares_links < 2 && predictor; shares_links++) {
        fr_scenario scenario = {
            .added_latency_ns = 1000, .bytes_per_s = 1e9, .has_dedicated_cores = true};
        if (shares_links)
            fr_turn_knob(&scenario, FR_KNOB_TOPOLOGY, "torus", &err);
        fr_prediction prediction;
        fr_predict(predictor, &scenario, &prediction, &err);
        fr_prediction_free(&prediction);
    }
    fr_predictor_free(predictor);
}

bool fuzz_use_source(const char *path)
{
    fr_error err;
    fr_source *source = fr_source_open(path, 0, false, &err);
    /* Millions of missing ranks are allowed, but would slow the search. */
    if (source && source->rank_count > MOST_RANKS) {
        fr_source_free(source);
        return false;
    }
    fr_trace *trace = source ? fr_trace_load(source, (fr_window){0}, &err) : NULL;
    if (!trace)
        return false;
    fr_report *report = fr_report_make(trace);
    FILE *out = fopen("/dev/null", "w");
    for (int as_json = 0; as_json < 2; as_json++)
        fr_print_result(fr_describe_report, &(fr_report_view){report, "run", FR_ALL_SECTIONS, true},
                        as_json, 5, out);
    fclose(out);
    fr_report_free(report);
    if (source->has.event_times)
        predict(trace);
    fr_trace_free(trace);
    return true;
}

static char *claim_run(const char *folder)
{
    char *run = fr_format("%s/job.run", folder);
    fr_bytes records = {0};
    fr_error err;
    fr_record_put(&records, FR_RECORD_JOB, FR_NUMBERS(0), FR_TEXTS("fuzz"));
    fr_run_claim(run, KEY, &records, false, &err);
    free(records.at);
    return run;
}

#define EVENTS_FILE "host.1c64bc591e7c6e7c.0" FR_EVENTS_SUFFIX

bool fuzz_run_payloads(const char *folder, char *text, size_t size)
{
    char *run = claim_run(folder), *path = fr_format("%s/" EVENTS_FILE, run);
    fr_chunk_writer *writer =
        fr_chunk_writer_new(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), KEY);
    uint32_t serials[2][PROCESSES] = {{0}};
    for (uint8_t *at = (uint8_t *)text, *end = at + size; end - at >= HEADER_BYTES;) {
        bool has_events = at[0] % 2;
        uint32_t process = has_events ? at[1] % PROCESSES : 0;
        size_t length = (size_t)fr_min(at[2] | at[3] << 8, end - at - HEADER_BYTES);
        fr_chunk_write(writer,
                       (fr_chunk_header){.type = has_events ? FR_CHUNK_EVENTS : FR_CHUNK_RECORDS,
                                         .process = process,
                                         .serial = serials[has_events][process]++,
                                         .end_ns = FR_MAX_TIME_NS - 1},
                       &(fr_bytes){at + HEADER_BYTES, length, length});
        at += HEADER_BYTES + length;
    }
    fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_CLOSE}, &(fr_bytes){0});
    fr_chunk_writer_close(writer);
    bool accepted = fuzz_use_source(run);
    free(run);
    free(path);
    return accepted;
}

bool fuzz_run_file(const char *folder, char *text, size_t size)
{
    char *run = claim_run(folder);
    free(fuzz_write(run, EVENTS_FILE, text, size));
    bool accepted = fuzz_use_source(run);
    free(run);
    return accepted;
}

static fr_bytes unpack(const char *path)
{
    fr_bytes input = {0};
    fr_chunk_list list = {0};
    fr_chunk_reader *reader = fr_chunk_reader_new();
    fr_error err;
    int fd = open(path, O_RDONLY);
    fr_chunk_scan(fd, path, &list, &err);
    for (size_t i = 0; i < list.chunks.count; i++) {
        const fr_chunk_header *header = &list.chunks.at[i].header;
        fr_cursor payload;
        if (header->type == FR_CHUNK_CLOSE || header->raw_bytes > UINT16_MAX ||
            (header->type == FR_CHUNK_EVENTS &&
             input.count + header->raw_bytes > MOST_SEED_BYTES) ||
            !fr_chunk_read(reader, fd, &list.chunks.at[i], &payload))
            continue;
        const uint8_t start[HEADER_BYTES] = {header->type == FR_CHUNK_EVENTS,
                                             (uint8_t)header->process, (uint8_t)header->raw_bytes,
                                             (uint8_t)(header->raw_bytes >> 8)};
        for (size_t k = 0; k < HEADER_BYTES + header->raw_bytes; k++)
            FR_PUSH(input, k < HEADER_BYTES ? start[k] : payload.at[k - HEADER_BYTES]);
    }
    close(fd);
    free(list.chunks.at);
    fr_chunk_reader_free(reader);
    return input;
}

void fuzz_add_sample_runs(fuzz_inputs *inputs)
{
    glob_t found = fr_find_in(FR_TESTS_DIR "/data", "format-[23]*.run/*" FR_EVENTS_SUFFIX);
    for (size_t i = 0; i < found.gl_pathc; i++)
        FR_PUSH(*inputs, unpack(found.gl_pathv[i]));
    globfree(&found);
}
