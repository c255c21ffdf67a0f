/* Stores a simulated job as a run, with one file for each host. */
#include <fcntl.h>
#include <string.h>

#include "base/containers/hash.h"
#include "format/codec.h"
#include "format/directory.h"
#include "format/record.h"
#include "record/collector/topology.h"
#include "record/collector/totals.h"
#include "support/sim_state.h"
#include "support/test.h"
#include "trace/build/load.h"
#include "trace/read/run.h"

#define EPOCH_NS (1000 * FR_SECOND)
enum { SAMPLE_NS = 99991 };

typedef struct {
    sim *job;
    int host, rank;
    fr_chunk_writer *writer;
    fr_encoder *encoder;
    fr_bytes records;
    fr_index places, sites;
    uint32_t file_count;
    FR_VEC(fr_op) ops;
    int64_t next_sample_ns, preempted_ns;
    fr_chunk_writer *nowhere, *totals_writer;
    fr_totals *totals;
    bool dropping;
} storing;

static uint32_t place_for(storing *out, const char *function, int line)
{
    char *key = fr_format("%s:%d", function, line);
    size_t known = out->places.count;
    uint32_t id = fr_index_add_text(&out->places, key);
    if (id == known) {
        fr_record_put(&out->records, FR_RECORD_PLACE, FR_NUMBERS(id, 1, 0), FR_NOTHING);
        fr_record_put(&out->records, FR_RECORD_SYMBOL,
                      FR_NUMBERS(id, (uint64_t)line, fr_hash_text(0, key), 1),
                      FR_TEXTS(function, "", "/src/model.c"));
    }
    free(key);
    return id;
}

static uint32_t site_for(storing *out, const sim_step *step)
{
    static const char *const calls[] = {
        [SIM_SEND] = "MPI_Send", "MPI_Recv",        "MPI_Isend", "MPI_Irecv",
        "MPI_Waitall",           [SIM_FILE] = "io", "MPI_Probe"};
    static const char *const collectives[] = {"MPI_Barrier", "MPI_Allreduce", "MPI_Bcast",
                                              "MPI_Reduce", "MPI_Finalize"};
    bool is_file = step->kind == SIM_FILE;
    uint32_t key[] = {step->kind, is_file ? step->file.action : step->pattern,
                      place_for(out, "main", step->line)};
    size_t known = out->sites.count;
    uint32_t id = fr_index_add(&out->sites, key, sizeof key);
    uint64_t class = is_file                                  ? FR_CLASS_IO
                     : step->kind != SIM_COLLECTIVE           ? FR_CLASS_POINT_TO_POINT
                     : step->pattern == FR_PATTERN_MANAGEMENT ? FR_CLASS_FINALIZE
                                                              : FR_CLASS_COLLECTIVE;
    if (id == known)
        fr_record_put(&out->records, FR_RECORD_SITE, FR_NUMBERS(id, class, key[2]),
                      FR_TEXTS(step->kind == SIM_COLLECTIVE ? collectives[step->pattern]
                                                            : calls[step->kind]));
    return id;
}

static int64_t host_time(const storing *out, int64_t ns)
{
    const sim_machine *machine = &out->job->machine;
    return EPOCH_NS + ns + out->host * machine->clock_offset_ns +
           ns * machine->clock_drift_ppm * out->host / 1000000;
}

static void emit(storing *out, fr_event event)
{
    event.end_ns = host_time(out, fr_max(event.begin_ns, event.end_ns));
    event.begin_ns = host_time(out, event.begin_ns);
    fr_encoder_add(out->encoder, &event);
    if (out->totals)
        fr_totals_add(out->totals, &event, &(fr_ids){0});
}

static fr_chunk_writer *choose_writer(void *context)
{
    const storing *out = context;
    return out->dropping ? out->nowhere : out->writer;
}

/* Follows each call. The last stretch is always kept. */
static void thin(storing *out, int64_t now_ns, int64_t end_ns)
{
    int64_t window_ns = out->job->machine.window_ns;
    if (!window_ns || now_ns < window_ns)
        return;
    if (!out->totals) {
        emit(out, (fr_event){.kind = FR_EVENT_HEAD_END, .begin_ns = now_ns});
        out->totals = fr_totals_new(NULL);
        fr_totals_add(
            out->totals,
            &(fr_event){.kind = FR_EVENT_THREAD_BEGIN, .begin_ns = host_time(out, now_ns)}, NULL);
    }
    bool dropping = now_ns / window_ns % 4 != 1 && now_ns < end_ns - window_ns;
    if (dropping != out->dropping)
        fr_encoder_flush(out->encoder);
    out->dropping = dropping;
}

static void store_totals(storing *out, uint32_t process)
{
    fr_encoder *encoder = fr_encoder_new(out->totals_writer, process);
    fr_totals_write(out->totals, encoder);
    fr_encoder_flush(encoder);
    fr_encoder_free(encoder);
    fr_totals_free(out->totals);
    out->totals = NULL;
}

static uint64_t scope_for(storing *out, int first, int count)
{
    uint64_t scope = (uint64_t)first << 32 | (uint64_t)count;
    char *key = fr_format("scope %d %d", first, count);
    size_t known = out->sites.count;
    if (fr_index_add_text(&out->sites, key) == known)
        fr_record_put(&out->records, FR_RECORD_SCOPE,
                      FR_NUMBERS(scope, (uint64_t)first, (uint64_t)count, 1), FR_NOTHING);
    free(key);
    return scope;
}

static fr_op op_for(storing *out, const sim_step *step, uint32_t request)
{
    fr_op_kind kind = step->kind == SIM_COLLECTIVE                        ? FR_OP_COLLECTIVE
                      : step->kind == SIM_SEND || step->kind == SIM_ISEND ? FR_OP_SEND
                      : step->kind == SIM_PROBE                           ? FR_OP_PROBE
                                                                          : FR_OP_RECEIVE;
    return (fr_op){(uint8_t)kind,
                   (uint8_t)step->pattern,
                   step->flags,
                   step->peer,
                   0,
                   request,
                   scope_for(out, step->first, step->count),
                   kind == FR_OP_COLLECTIVE ? 8 : out->job->messages.at[step->event].bytes,
                   0};
}

static void store_call(storing *out, const sim_step *open, const sim_step *step, fr_event event)
{
    fr_file_op file = step->file;
    for (; step->kind == SIM_FILE && out->file_count <= file.file; out->file_count++) {
        char *path = out->file_count ? fr_format("/data/part.%u", out->file_count)
                                     : fr_copy_text("/data/shared");
        fr_record_put(&out->records, FR_RECORD_FILE, FR_NUMBERS(out->file_count),
                      FR_TEXTS(path, "/data", "lustre"));
        free(path);
    }
    out->ops.count = 0;
    if (step->kind == SIM_IRECV)
        FR_PUSH(out->ops, (fr_op){.kind = FR_OP_POST, .request = (uint32_t)(step - open) + 1});
    else if (step->kind == SIM_FILE)
        event.file = &file;
    else if (step->kind != SIM_WAITALL)
        FR_PUSH(out->ops,
                op_for(out, step, step->kind == SIM_ISEND ? (uint32_t)(step - open) + 1 : 0));
    /* Backwards, since MPI promises no order among completions. */
    for (const sim_step *at = step; step->kind == SIM_WAITALL && at-- > open;) {
        if (at->kind != SIM_ISEND && at->kind != SIM_IRECV)
            continue;
        FR_PUSH(out->ops, op_for(out, at, (uint32_t)(at - open) + 1));
        if (event.kind == FR_EVENT_PENDING)
            FR_LAST(out->ops).flags |= FR_AWAITED;
        else if (at->kind == SIM_ISEND)
            FR_LAST(out->ops).kind = FR_OP_DONE;
    }
    if (out->preempted_ns)
        emit(out, (fr_event){.kind = FR_EVENT_BURST_OFF_CPU,
                             .begin_ns = event.begin_ns,
                             .amount_ns = out->preempted_ns});
    out->preempted_ns = 0;
    event.id = site_for(out, step);
    event.ops = out->ops.at;
    event.op_count = (uint32_t)out->ops.count;
    emit(out, event);
}

/* Returns when the probe ends. */
static int64_t store_probe(storing *out, sim_step receive, int64_t begin_ns)
{
    int64_t end_ns = fr_max(begin_ns, out->job->messages.at[receive.event].send_ns);
    receive.kind = SIM_PROBE;
    store_call(out, NULL, &receive,
               (fr_event){.kind = FR_EVENT_CALL, .begin_ns = begin_ns, .end_ns = end_ns});
    return end_ns;
}

static void store_work(storing *out, const sim_step *step, int64_t begin_ns)
{
    if (step->kind == SIM_PREEMPTED) {
        out->preempted_ns += step->ns;
        return;
    }
    if (!step->function)
        return;
    for (; out->next_sample_ns < step->ns; out->next_sample_ns += SAMPLE_NS)
        emit(out, (fr_event){.kind = FR_EVENT_SAMPLE,
                             .id = place_for(out, step->function, step->line),
                             .begin_ns = begin_ns + out->next_sample_ns});
    out->next_sample_ns -= step->ns;
}

static void store_rank(storing *out, uint32_t process, int64_t kill_ns)
{
    const sim_machine *machine = &out->job->machine;
    const sim_rank *self = &out->job->ranks[out->rank];
    fr_record_put(&out->records, FR_RECORD_PROCESS, FR_NUMBERS(process, 1), FR_TEXTS("model"));
    fr_record_put(&out->records, FR_RECORD_RANK,
                  FR_NUMBERS(process, 1, (uint64_t)out->rank, (uint64_t)machine->ranks),
                  FR_TEXTS("simulated"));
    fr_record_put(&out->records, FR_RECORD_SAMPLER, FR_NUMBERS(process, FR_SAMPLER_PERF),
                  FR_NOTHING);
    out->encoder = fr_encoder_new(out->writer, process);
    fr_encoder_route(out->encoder, choose_writer, out);
    emit(out, (fr_event){.kind = FR_EVENT_THREAD_BEGIN});
    emit(out, (fr_event){.kind = FR_EVENT_CPU,
                         .id = (uint32_t)(out->rank / (int)fr_max(machine->ranks_per_core, 1))});
    const sim_step *open = self->steps.at;
    int64_t now_ns = 0;
    for (size_t i = 0; i < self->ends_ns.count; now_ns = self->ends_ns.at[i++]) {
        const sim_step *step = &self->steps.at[i];
        if (step->kind == SIM_RECV && machine->probes)
            now_ns = store_probe(out, *step, now_ns);
        if (step->kind <= SIM_PREEMPTED)
            store_work(out, step, now_ns);
        else
            store_call(out, open, step,
                       (fr_event){.kind = FR_EVENT_CALL,
                                  .begin_ns = now_ns,
                                  .end_ns = self->ends_ns.at[i]});
        open = step->kind == SIM_WAITALL ? step : open;
        if (step->kind > SIM_PREEMPTED)
            thin(out, self->ends_ns.at[i], FR_LAST(self->ends_ns));
        if (i % 64 == 63)
            fr_encoder_flush(out->encoder);
    }
    bool stuck = self->ends_ns.count < self->steps.count;
    if (stuck)
        store_call(out, open, &self->steps.at[self->ends_ns.count],
                   (fr_event){.kind = FR_EVENT_PENDING, .begin_ns = now_ns, .end_ns = kill_ns});
    emit(out, (fr_event){.kind = FR_EVENT_THREAD_END,
                         .begin_ns = stuck ? kill_ns : now_ns,
                         .count = !stuck});
    fr_encoder_flush(out->encoder);
    fr_encoder_free(out->encoder);
    if (out->totals)
        store_totals(out, process);
}

fr_chunk_writer *create_events(const char *run, const char *host)
{
    char *stem;
    int fd = fr_run_create_events(run, 1, host, &stem);
    free(stem);
    return fr_chunk_writer_new(fd, 1);
}

static void store_energy(storing *out, int64_t end_ns)
{
    const sim_machine *machine = &out->job->machine;
    fr_record_put(&out->records, FR_RECORD_SENSORS,
                  FR_NUMBERS(1 << FR_ENERGY_TOTAL | 1 << FR_ENERGY_NODE), FR_TEXTS("a model"));
    for (int64_t ns = 0; ns < end_ns; ns += 10 * FR_MS) {
        int64_t twice_ns = machine->doubles_at_ns ? fr_max(ns - machine->doubles_at_ns, 0) : 0;
        uint64_t microjoules = (uint64_t)((ns + twice_ns) * machine->watts / 1000);
        fr_record_put(&out->records, FR_RECORD_ENERGY,
                      FR_NUMBERS((uint64_t)(EPOCH_NS + ns), microjoules, microjoules, 0, 0, 0),
                      FR_NOTHING);
    }
}

static void store_host(sim *job, const char *path, int host, int ranks_per_host, int64_t kill_ns)
{
    char *name = fr_format("node%03d", host);
    storing out = {.job = job, .host = host, .writer = create_events(path, name)};
    if (job->machine.window_ns) {
        char *part = fr_format("%s/%s.%016x.0." FR_TOTALS_PART FR_PART_SUFFIX, path, name, 1);
        out.totals_writer = fr_chunk_writer_new(open(part, O_WRONLY | O_CREAT, 0600), 1);
        out.nowhere = fr_chunk_writer_new(-1, 1);
        fr_record_put(&out.records, FR_RECORD_LEVEL, FR_NUMBERS(2), FR_NOTHING);
        fr_record_put(&out.records, FR_RECORD_PARTS, FR_NUMBERS(1), FR_NOTHING);
        free(part);
    }
    fr_record_put(&out.records, FR_RECORD_HOST, FR_NOTHING, FR_TEXTS(name));
    fr_record_put(&out.records, FR_RECORD_MODULE, FR_NUMBERS(0), FR_TEXTS("/bin/model"));
    if (job->machine.topology)
        fr_put_topology(&out.records, job->machine.topology);
    if (job->machine.watts)
        store_energy(&out, kill_ns);
    for (out.rank = host * ranks_per_host;
         out.rank < fr_min((int64_t)(host + 1) * ranks_per_host, job->machine.ranks); out.rank++)
        store_rank(&out, (uint32_t)(out.rank % ranks_per_host), kill_ns);
    fr_chunk_write(out.writer, (fr_chunk_header){.type = FR_CHUNK_RECORDS}, &out.records);
    fr_chunk_write(out.writer, (fr_chunk_header){.type = FR_CHUNK_CLOSE}, &(fr_bytes){0});
    assert_int_equal(fr_chunk_writer_close(out.writer), 0);
    if (job->machine.window_ns) {
        fr_chunk_write(out.totals_writer, (fr_chunk_header){.type = FR_CHUNK_CLOSE},
                       &(fr_bytes){0});
        fr_chunk_writer_close(out.totals_writer);
        fr_chunk_writer_close(out.nowhere);
    }
    fr_index_free(&out.places);
    fr_index_free(&out.sites);
    free(out.records.at);
    free(out.ops.at);
    free(name);
}

const char *sim_store(sim *job, int64_t *runtime_ns)
{
    int64_t end_ns = sim_run(job);
    const char *path = scratch_path();
    fr_bytes records = {0};
    fr_error err;
    fr_record_put(&records, FR_RECORD_JOB, FR_NUMBERS(0), FR_TEXTS("model"));
    assert_int_equal(fr_run_claim(path, 1, &records, false, &err), FR_CLAIM_OURS);
    int ranks_per_host =
        job->machine.ranks_per_host ? job->machine.ranks_per_host : job->machine.ranks;
    for (int host = 0; host * ranks_per_host < job->machine.ranks; host++)
        store_host(job, path, host, ranks_per_host, end_ns + 2 * FR_SECOND);
    if (runtime_ns)
        *runtime_ns = end_ns;
    free(records.at);
    sim_free(job);
    return path;
}

fr_trace *load_trace(const char *path)
{
    fr_error err;
    fr_source *source = fr_run_open(path, 0, false, &err);
    if (!source)
        fail_msg("%s", err.text);
    return fr_trace_load(source, (fr_window){0}, &err);
}

fr_trace *sim_trace(sim *job)
{
    return load_trace(sim_store(job, NULL));
}

fr_report *sim_report(sim *job)
{
    return fr_report_make(sim_trace(job));
}

void sim_report_free(fr_report *report)
{
    fr_trace *trace = (fr_trace *)report->trace;
    fr_report_free(report);
    fr_trace_free(trace);
}
