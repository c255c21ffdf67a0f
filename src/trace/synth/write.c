#include "trace/synth/write.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/system/clock.h"
#include "format/codec.h"
#include "format/directory.h"
#include "format/record.h"

#define EPOCH_NS FR_SECOND
enum { PLACE_STEP, PLACE_WORK };

typedef struct {
    const fr_synth_job *job;
    fr_bytes records;
    fr_encoder *encoder;
    FR_VEC(fr_op) open;
    int64_t ns;
} writing;

static uint64_t scope_of(uint32_t first, uint32_t count, uint32_t stride)
{
    return fr_hash_word(fr_hash_word(first + 1, count), stride) | 1;
}

static void define_job(writing *out)
{
    static const char *const names[FR_SYNTH_CALLS] = {"MPI_Irecv",    "MPI_Isend", "MPI_Waitall",
                                                      "MPI_Recv",     "MPI_Send",  "MPI_Alltoall",
                                                      "MPI_Allreduce"};
    fr_bytes *records = &out->records;
    uint32_t ranks = out->job->ranks;
    fr_record_put(records, FR_RECORD_HOST, FR_NOTHING, FR_TEXTS("synthetic"));
    fr_record_put(records, FR_RECORD_SYNTHETIC, FR_NOTHING, FR_NOTHING);
    fr_record_put(
        records, FR_RECORD_NOTE, FR_NOTHING,
        FR_TEXTS("This run is synthetic: as it is stored, its communication takes no time."));
    fr_record_put(records, FR_RECORD_MODULE, FR_NUMBERS(0), FR_TEXTS(out->job->pattern->name));
    for (uint64_t place = PLACE_STEP; place <= PLACE_WORK; place++) {
        fr_record_put(records, FR_RECORD_PLACE, FR_NUMBERS(place, 1, place), FR_NOTHING);
        fr_record_put(records, FR_RECORD_SYMBOL, FR_NUMBERS(place, 0, place + 1, place + 1),
                      FR_TEXTS(place == PLACE_WORK ? "work" : "step"));
    }
    for (uint64_t call = 0; call < FR_SYNTH_CALLS; call++)
        fr_record_put(
            records, FR_RECORD_SITE,
            FR_NUMBERS(call,
                       call >= FR_SYNTH_ALLTOALL ? FR_CLASS_COLLECTIVE : FR_CLASS_POINT_TO_POINT,
                       PLACE_STEP),
            FR_TEXTS(names[call]));
    fr_record_put(records, FR_RECORD_SCOPE, FR_NUMBERS(scope_of(0, ranks, 1), 0, ranks, 1),
                  FR_NOTHING);
}

static void define_rank(writing *out, uint32_t rank, const fr_synth_moves *moves)
{
    fr_bytes *records = &out->records;
    fr_record_put(records, FR_RECORD_PROCESS, FR_NUMBERS(rank, rank + 1),
                  FR_TEXTS(out->job->pattern->name));
    fr_record_put(records, FR_RECORD_RANK, FR_NUMBERS(rank, 1, rank, out->job->ranks),
                  FR_TEXTS("synthetic"));
    fr_record_put(records, FR_RECORD_SAMPLER, FR_NUMBERS(rank, FR_SAMPLER_PERF), FR_NOTHING);
    for (const fr_synth_move *move = moves->at; move < moves->at + moves->count; move++)
        if (move->count && move->count < out->job->ranks && move->first == rank)
            fr_record_put(records, FR_RECORD_SCOPE,
                          FR_NUMBERS(scope_of(rank, move->count, move->stride), rank, move->count,
                                     move->stride),
                          FR_NOTHING);
}

static fr_op operation_of(const writing *out, const fr_synth_move *move)
{
    const fr_synth_job *job = out->job;
    if (move->count)
        return (fr_op){FR_OP_COLLECTIVE, FR_PATTERN_ALL_TO_ALL, .peer = FR_PEER_NONE,
                       .scope = scope_of(move->first, move->count, move->stride),
                       .bytes = job->bytes * (move->action == FR_SYNTH_ALLTOALL ? move->count : 1)};
    bool sends = move->action == FR_SYNTH_SEND || move->action == FR_SYNTH_ISEND;
    return (fr_op){sends ? FR_OP_SEND : FR_OP_RECEIVE,
                   .peer = (int32_t)move->peer,
                   .tag = (int32_t)move->tag,
                   .request = move->action <= FR_SYNTH_ISEND ? (uint32_t)out->open.count + 1 : 0,
                   .scope = scope_of(0, job->ranks, 1),
                   .bytes = job->bytes};
}

static void write_move(writing *out, const fr_synth_move *move, uint32_t step)
{
    if (move->action == FR_SYNTH_WORK) {
        int64_t ns = llround((double)out->job->work_ns * move->share);
        if (ns > 1)
            fr_encoder_add(out->encoder,
                           &(fr_event){FR_EVENT_SAMPLE, .id = PLACE_WORK,
                                       .begin_ns = out->ns + ns / 2, .end_ns = out->ns + ns / 2});
        out->ns += ns;
        return;
    }
    fr_op op = operation_of(out, move);
    fr_event call = {FR_EVENT_CALL, .id = move->action, .op_count = 1, .begin_ns = out->ns,
                     .ops = &op};
    if (move->lag)
        out->ns = fr_max(out->ns, EPOCH_NS + ((int64_t)step + move->lag) * out->job->work_ns);
    call.end_ns = out->ns;
    if (op.request)
        FR_PUSH(out->open, op);
    if (move->action == FR_SYNTH_IRECV)
        op = (fr_op){FR_OP_POST, .request = op.request};
    if (move->action == FR_SYNTH_ISEND)
        FR_LAST(out->open) = (fr_op){FR_OP_DONE, .request = op.request};
    if (move->action == FR_SYNTH_WAITALL) {
        call.ops = out->open.at;
        call.op_count = (uint32_t)out->open.count;
        out->open.count = 0;
    }
    fr_encoder_add(out->encoder, &call);
}

static void write_ranks(const fr_synth_job *job, fr_chunk_writer *writer)
{
    writing out = {.job = job};
    FR_AUTO fr_synth_moves moves = {0};
    define_job(&out);
    for (uint32_t rank = 0; rank < job->ranks && fr_chunk_flush(writer) == 0; rank++) {
        moves.count = 0;
        job->pattern->add_step(job->grid, rank, &moves);
        define_rank(&out, rank, &moves);
        if (rank % 1024 == 1023 || rank + 1 == job->ranks) {
            fr_chunk_write(writer,
                           (fr_chunk_header){.type = FR_CHUNK_RECORDS, .serial = rank / 1024},
                           &out.records);
            out.records.count = 0;
        }
        out.encoder = fr_encoder_new(writer, rank);
        out.ns = EPOCH_NS;
        fr_encoder_add(out.encoder,
                       &(fr_event){FR_EVENT_THREAD_BEGIN, .begin_ns = out.ns, .end_ns = out.ns});
        for (uint32_t step = 0; step < job->steps; step++)
            FR_EACH (move, moves)
                write_move(&out, move, step);
        fr_encoder_add(out.encoder, &(fr_event){FR_EVENT_THREAD_END, .begin_ns = out.ns,
                                                .end_ns = out.ns, .count = 1});
        fr_encoder_flush(out.encoder);
        fr_encoder_free(out.encoder);
    }
    fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_CLOSE}, &(fr_bytes){0});
    FR_FREE(out.records.at, out.open.at);
}

double fr_synth_calls(const fr_synth_job *job)
{
    FR_AUTO fr_synth_moves moves = {0};
    job->pattern->add_step(job->grid, (job->ranks + job->grid[0]) / 2 % job->ranks, &moves);
    double calls = 0;
    FR_EACH (move, moves)
        calls += move->action != FR_SYNTH_WORK;
    return calls * job->ranks * job->steps;
}

static void describe(const fr_synth_job *job, fr_bytes *records)
{
    const struct {
        const char *name;
        double value;
    } parameters[] = {{"steps", job->steps},
                      {"bytes", (double)job->bytes},
                      {"work_s", (double)job->work_ns / 1e9}};
    fr_record_put(records, FR_RECORD_JOB, FR_NUMBERS((uint64_t)fr_clock_ns(CLOCK_REALTIME)),
                  FR_TEXTS(job->pattern->name));
    for (size_t i = 0; i < FR_COUNT(parameters); i++) {
        FR_AUTO char *value = fr_format("%.15g", parameters[i].value);
        fr_record_put(records, FR_RECORD_PARAMETER, FR_NOTHING,
                      FR_TEXTS(parameters[i].name, value));
    }
}

int fr_synth_write(const fr_synth_job *job, const char *path, bool replace, fr_error *err)
{
    uint64_t key = fr_hash_word((uint64_t)fr_clock_ns(CLOCK_REALTIME), (uint64_t)getpid());
    fr_bytes records = {0};
    describe(job, &records);
    fr_claim claim = fr_run_claim(path, key, &records, replace, err);
    free(records.at);
    if (claim == FR_CLAIM_OTHER_RUN)
        return fr_fail(err, "%s holds another run; choose another name with -o, or add --force",
                       path);
    if (claim == FR_CLAIM_LIVE_RUN)
        return fr_fail(err, "%s is still being recorded; choose another name with -o", path);
    if (claim == FR_CLAIM_NOT_A_RUN)
        return fr_fail(err, "%s exists and is no run; choose another name with -o", path);
    if (claim != FR_CLAIM_OURS)
        return -1;
    char *stem = NULL;
    int fd = fr_run_create_events(path, key, "synthetic", &stem), fault = errno;
    if (fd >= 0) {
        fr_chunk_writer *writer = fr_chunk_writer_new(fd, key);
        write_ranks(job, writer);
        fault = fr_chunk_writer_close(writer);
        free(stem);
    }
    return fault ? fr_fail(err, "cannot write %s: %s; choose another place with -o", path,
                           strerror(fault))
                 : 0;
}
