#include "record/collector/output.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "format/directory.h"
#include "format/event.h"

enum { CALLEE_BYTES = 256, REMEMBERED_SCOPES = 1 << 16 };
/* How many readings of energy are kept in a time as long as the job has run so far. */
enum { FEW_READINGS = 16, MANY_READINGS = 1024 };

/* The tightest of a few readings, since an interrupt may fall between the two clocks. */
static void read_pair(int64_t *ticks, int64_t *ns)
{
    int64_t best = INT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        int64_t before = fr_ticks(true), now_ns = fr_now_ns(), width = fr_ticks(true) - before;
        if (width < best) {
            best = width;
            *ticks = before + width / 2;
            *ns = now_ns;
        }
    }
}

void fr_output_init(fr_collector_output *output, const char *run, uint64_t key)
{
    *output = (fr_collector_output){.run = run, .key = key, .catalog.records = &output->records};
    read_pair(&output->first_ticks, &output->first_ns);
    output->wall_offset_ns = fr_clock_ns(CLOCK_REALTIME) - fr_now_ns();
}

/* The raw clock is linear in the counter, so the longest base line gives the best slope. */
void fr_output_read_clocks(fr_collector_output *output)
{
    read_pair(&output->now_ticks, &output->now_ns);
    output->ns_per_tick = (uint64_t)(((__int128)(output->now_ns - output->first_ns) << 48) /
                                     fr_max(output->now_ticks - output->first_ticks, 1));
}

static uint64_t vector_bits(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128;
#else
    return 0;
#endif
}

void fr_output_open(fr_collector_output *output)
{
    if (output->writer)
        return;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    char *stem;
    int fd = fr_run_create_events(output->run, output->key, host, &stem);
    output->failure = fd < 0 ? errno : 0;
    fr_budget_start(&output->budget, output->run, output->key, stem);
    output->writer = fr_chunk_writer_new(fd, output->key);
    fr_record_put(&output->records, FR_RECORD_HOST, FR_NUMBERS(vector_bits()), FR_TEXTS(host));
    output->meter =
        fr_meter_start(fr_budget_is_small(&output->budget) ? FEW_READINGS : MANY_READINGS);
}

uint32_t fr_output_name(fr_collector_output *output, const char *name)
{
    size_t known = output->names.count;
    uint32_t id = fr_index_add_text(&output->names, name);
    if (id == known)
        fr_record_put(&output->records, FR_RECORD_NAME, FR_NUMBERS(id), FR_TEXTS(name));
    return id;
}

uint32_t fr_output_site(fr_collector_output *output, const char *callee, unsigned class,
                        const uint32_t *places, size_t place_count)
{
    struct {
        char callee[CALLEE_BYTES];
        uint64_t numbers[2 + FR_MAX_STACK];
    } site = {{0}, {place_count, class}};
    for (size_t i = 0; i < place_count; i++)
        site.numbers[2 + i] = places[i];
    snprintf(site.callee, sizeof site.callee, "%s", callee);
    size_t known = output->sites.count;
    uint32_t id = fr_index_add(&output->sites, &site,
                               sizeof site - (FR_MAX_STACK - place_count) * sizeof(uint64_t));
    site.numbers[0] = id;
    if (id == known)
        fr_record_put(&output->records, FR_RECORD_SITE, site.numbers, 2 + place_count,
                      FR_TEXTS(site.callee));
    return id;
}

void fr_output_scope(fr_collector_output *output, uint64_t scope, const uint32_t *members,
                     size_t count)
{
    /* A repeated definition does no harm, and a program may create communicators for ever. */
    if (output->scopes.count == REMEMBERED_SCOPES)
        fr_index_free(&output->scopes);
    size_t known = output->scopes.count;
    if (fr_index_add(&output->scopes, &scope, sizeof scope) == known &&
        !fr_budget_is_tight(&output->budget, fr_chunk_writer_bytes(output->writer)))
        fr_record_put_scope(&output->records, scope, members, count);
}

void fr_output_write_records(fr_collector_output *output)
{
    if (!output->writer)
        return;
    if (output->records.count)
        fr_chunk_write(output->writer,
                       (fr_chunk_header){.type = FR_CHUNK_RECORDS, .serial = output->serial++},
                       &output->records);
    output->records.count = 0;
}

void fr_output_add_rank(fr_collector_output *output, uint64_t job, uint32_t size)
{
    output->local_ranks =
        job == output->job && output->local_ranks < size ? output->local_ranks + 1 : 1;
    output->job = job;
    output->budget.host_fraction = (double)output->local_ranks / size;
}

void fr_output_keep_budget(fr_collector_output *output)
{
    output->catalog.most_bytes = fr_budget_name_bytes(&output->budget);
    if (output->writer &&
        fr_budget_enforce(&output->budget, fr_chunk_writer_bytes(output->writer), output->now_ns))
        fr_record_put(&output->records, FR_RECORD_LEVEL, FR_NUMBERS(output->budget.level),
                      FR_NOTHING);
}

static void put_clock(const fr_collector_output *output, fr_bytes *records)
{
    fr_record_put(records, FR_RECORD_CLOCK,
                  FR_NUMBERS((uint64_t)output->now_ns, (uint64_t)fr_clock_ns(CLOCK_REALTIME),
                             (uint64_t)output->now_ticks,
                             (uint64_t)fr_clock_ns(CLOCK_THREAD_CPUTIME_ID)),
                  FR_NOTHING);
}

static void write_totals(fr_collector_output *output)
{
    fr_chunk_writer *writer = fr_budget_begin_totals(&output->budget);
    FR_AUTO fr_bytes clock = {0};
    put_clock(output, &clock);
    fr_chunk_write(writer, (fr_chunk_header){.type = FR_CHUNK_RECORDS}, &clock);
    FR_EACH (each, output->totals) {
        fr_encoder *encoder = fr_encoder_new(writer, each->process);
        fr_totals_write(each->totals, encoder);
        fr_encoder_flush(encoder);
        fr_encoder_free(encoder);
    }
    fr_budget_end_totals(&output->budget, writer);
}

static void note_failure(fr_collector_output *output, int failure)
{
    output->failure = output->failure ? output->failure
                      : failure       ? failure
                                      : output->budget.failure;
}

void fr_output_flush(fr_collector_output *output, bool with_totals)
{
    if (!output->writer)
        return;
    fr_output_read_clocks(output);
    fr_output_keep_budget(output);
    /* Once the job is being thinned, clock readings are stored with the totals, or this file would
     * grow for ever. */
    if (!output->totals.count || !output->has_clock)
        put_clock(output, &output->records);
    output->has_clock = true;
    output->numa_nodes = fr_meter_take(output->meter, &output->records);
    fr_output_write_records(output);
    int failure = fr_chunk_flush(output->writer);
    fr_budget_flush(&output->budget, output->now_ns);
    if (with_totals && output->totals.count)
        write_totals(output);
    note_failure(output, failure);
}

void fr_output_close(fr_collector_output *output)
{
    if (output->writer) {
        fr_meter_stop(output->meter, &output->records);
        fr_output_write_records(output);
        fr_output_keep_budget(output);
        fr_record_put(&output->records, FR_RECORD_PARTS,
                      FR_NUMBERS(fr_budget_close(&output->budget)), FR_NOTHING);
        fr_output_write_records(output);
        if (!output->budget.failure)
            fr_chunk_write(output->writer, (fr_chunk_header){.type = FR_CHUNK_CLOSE},
                           &(fr_bytes){0});
        note_failure(output, fr_chunk_writer_close(output->writer));
    }
    FR_EACH (each, output->totals)
        fr_totals_free(each->totals);
    FR_FREE(output->totals.at, output->records.at, output->settings.commands.entries);
    fr_catalog_free(&output->catalog);
    fr_index_free(&output->gaps.texts);
    fr_index_free(&output->names);
    fr_index_free(&output->sites);
    fr_index_free(&output->scopes);
    fr_index_free(&output->groups);
    *output = (fr_collector_output){.failure = output->failure};
}
