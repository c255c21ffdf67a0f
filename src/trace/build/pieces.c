#include "base/system/workers.h"
#include "trace/build/loader.h"

enum { FEWEST_PIECES = 64, PIECES_PER_READER = 16 };
/* A process takes several times its final memory while it is read, so only a few may be at once. */
enum { PROCESSES_PER_THREAD = 8 };

size_t fr_piece_count(const fr_source *source, size_t readers)
{
    return source->is_shareable
               ? (size_t)fr_min((int64_t)source->processes.count,
                                fr_max(FEWEST_PIECES, PIECES_PER_READER * (int64_t)readers))
               : 0;
}

fr_trace_piece *fr_piece_new(void)
{
    fr_trace_piece *piece = FR_NEW(fr_trace_piece, 1);
    piece->loader.trace = piece->trace = FR_NEW(fr_trace, 1);
    return piece;
}

/* Of a map whose values are 1, 2, 3, ...: the keys in that order. */
static void list_keys(const fr_map *map, fr_keys *keys)
{
    FR_EXTEND(*keys, map->count);
    for (size_t i = 0; i < map->size; i++)
        if (map->entries[i].value)
            keys->at[map->entries[i].value - 1] = map->entries[i].key;
}

fr_trace_piece *fr_piece_read(const fr_source *source, fr_window window, size_t number,
                              size_t count)
{
    fr_source borrowed = *source;
    borrowed.is_borrowed = true;
    fr_trace_piece *piece = fr_piece_new();
    fr_trace *trace = piece->trace;
    fr_begin_trace(trace, &borrowed, window);
    piece->first = (uint32_t)(source->processes.count * number / count);
    piece->end = (uint32_t)(source->processes.count * (number + 1) / count);
    piece->loader.is_piece = true;
    piece->must_reread = !fr_load_processes(&piece->loader, piece->first, piece->end) ||
                         borrowed.has_news || borrowed.damaged != source->damaged;
    trace->source = NULL;
    fr_packed_seal(&trace->events, FR_EVENT_COLUMNS);
    fr_seal_ends(&piece->loader);
    list_keys(&piece->loader.channel_ids, &piece->channel_keys);
    list_keys(&trace->caller_ids, &piece->caller_keys);
    return piece;
}

void fr_piece_free(fr_trace_piece *piece)
{
    fr_loader_free(&piece->loader);
    fr_trace_free(piece->trace);
    free(piece->channel_keys.at);
    free(piece->caller_keys.at);
    free(piece);
}

/* Returns the items of a vector, which at the receiver starts empty. */
static void *carry_items(fr_carrier *carry, void *context, void *items, size_t *count, size_t size)
{
    carry(context, count, sizeof *count);
    items = items ? items : fr_alloc(*count + sizeof(uint64_t), size);
    carry(context, items, *count * size);
    return items;
}

#define CARRY(value) carry(context, &(value), sizeof(value))
#define CARRY_ALL(vec) \
    ((vec).at = carry_items(carry, context, (vec).at, &(vec).count, sizeof *(vec).at))

static void carry_table(fr_packed *table, fr_carrier *carry, void *context)
{
    CARRY(table->count);
    CARRY_ALL(table->heads);
    CARRY_ALL(table->cells);
}

/* All that join.c takes from a piece. */
void fr_piece_carry(fr_trace_piece *piece, fr_carrier *carry, void *context)
{
    fr_trace *trace = piece->trace;
    fr_loader *loader = &piece->loader;
    CARRY(piece->first);
    CARRY(piece->end);
    CARRY(piece->must_reread);
    CARRY_ALL(piece->channel_keys);
    CARRY_ALL(piece->caller_keys);
    carry_table(&trace->events, carry, context);
    CARRY_ALL(trace->locations);
    CARRY_ALL(trace->main_locations);
    CARRY_ALL(trace->spans);
    CARRY_ALL(trace->contexts);
    CARRY_ALL(trace->pools);
    CARRY_ALL(trace->off_cpus);
    CARRY_ALL(trace->residences);
    CARRY_ALL(trace->message_totals);
    CARRY_ALL(trace->collectives);
    CARRY_ALL(trace->parts);
    CARRY_ALL(trace->small_calls);
    CARRY_ALL(trace->file_accesses);
    CARRY_ALL(trace->site_visits);
    CARRY(trace->sums.events_read);
    CARRY(trace->sums.samples);
    CARRY(trace->sums.lost_events);
    CARRY(trace->sums.lost_samples);
    CARRY(trace->sums.access_count);
    CARRY(trace->sums.access_bytes);
    carry_table(&loader->ends, carry, context);
    CARRY_ALL(loader->summaries);
    CARRY_ALL(loader->samples.cells);
    CARRY_ALL(loader->stacks.cells);
    CARRY_ALL(loader->channels);
    CARRY_ALL(loader->collective_names);
    CARRY_ALL(loader->epochs);
    CARRY_ALL(loader->awaited);
    CARRY_ALL(loader->syncs);
}

/* Threads read one wave of pieces while the wave before it is joined. */
typedef struct {
    fr_loader *loader;
    fr_trace_piece **pieces;
    size_t count, joined, read;
    bool fits;
} waves;

static void join_wave(waves *in)
{
    for (; in->joined < in->read; in->joined++) {
        fr_trace_piece *piece = in->pieces[in->joined];
        in->fits = in->fits && fr_join_piece(in->loader, piece);
        fr_piece_free(piece);
    }
}

static void work_on_wave(void *context, size_t job)
{
    waves *in = context;
    const fr_trace *trace = in->loader->trace;
    if (job)
        in->pieces[in->read + job - 1] =
            fr_piece_read(trace->source, trace->window, in->read + job - 1, in->count);
    else
        join_wave(in);
}

bool fr_load_on_threads(fr_loader *loader)
{
    const fr_source *source = loader->trace->source;
    size_t threads = (size_t)fr_min((int64_t)fr_worker_count(),
                                    (int64_t)source->processes.count / PROCESSES_PER_THREAD);
    waves in = {loader, .count = fr_piece_count(source, threads), .fits = true};
    if (threads < 2 || !in.count)
        return fr_load_processes(loader, 0, (uint32_t)source->processes.count);
    in.pieces = FR_NEW(fr_trace_piece *, in.count);
    while (in.read < in.count && in.fits) {
        size_t wave = (size_t)fr_min((int64_t)(in.count - in.read), 3 * (int64_t)threads - 1);
        fr_share_work(wave + 1, threads, work_on_wave, &in);
        in.read += wave;
        /* Reading one again may change the source, and so must happen alone. */
        for (size_t i = in.joined; i < in.read;
             i = (size_t)fr_max((int64_t)i + 1, (int64_t)in.joined))
            if (in.pieces[i]->must_reread || in.read == in.count || !in.fits)
                join_wave(&in);
    }
    free((void *)in.pieces);
    return in.fits;
}
