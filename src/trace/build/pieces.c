#include "trace/build/pieces.h"

#include "base/system/workers.h"
#include "trace/build/ends.h"
#include "trace/build/events.h"
#include "trace/build/join.h"

struct fr_trace_piece {
    fr_loader loader; /* its trace has no source */
    uint32_t first, end; /* processes */
    bool must_reread; /* it has something to note in the source, such as damage */
};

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
    piece->loader.trace = FR_NEW(fr_trace, 1);
    return piece;
}

fr_trace_piece *fr_piece_read(const fr_source *source, fr_window window, size_t number,
                              size_t count)
{
    fr_source borrowed = *source;
    borrowed.is_borrowed = true;
    fr_trace_piece *piece = FR_NEW(fr_trace_piece, 1);
    piece->loader = fr_loader_start(&borrowed, window);
    fr_trace *trace = piece->loader.trace;
    piece->first = (uint32_t)(source->processes.count * number / count);
    piece->end = (uint32_t)(source->processes.count * (number + 1) / count);
    piece->loader.is_piece = true;
    piece->must_reread = !fr_load_processes(&piece->loader, piece->first, piece->end) ||
                         borrowed.has_news || borrowed.damaged != source->damaged;
    trace->source = NULL;
    fr_packed_seal(&trace->events, FR_EVENT_COLUMNS);
    fr_seal_ends(&piece->loader);
    return piece;
}

void fr_piece_free(fr_trace_piece *piece)
{
    fr_loader_free(&piece->loader);
    fr_trace_free(piece->loader.trace);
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

void fr_piece_carry(fr_trace_piece *piece, fr_carrier *carry, void *context)
{
    fr_loader *loader = &piece->loader;
    CARRY(piece->first);
    CARRY(piece->end);
    CARRY(piece->must_reread);
    CARRY(loader->trace->sums);
#define IN_TRACE(type, one, all, joining) CARRY_ALL(loader->trace->all);
#define IN_LOADER(type, one, all, joining) CARRY_ALL(loader->all);
    FR_TRACE_ARRAYS(IN_TRACE)
    FR_LOADER_ARRAYS(IN_LOADER)
    CARRY_ALL(loader->samples.cells);
    CARRY_ALL(loader->stacks.cells);
    carry_table(&loader->trace->events, carry, context);
    carry_table(&loader->ends, carry, context);
}

bool fr_piece_join(fr_loader *loader, fr_trace_piece *piece, bool fits)
{
    fits &= fr_event_count(loader->trace) + fr_event_count(piece->loader.trace) < FR_MAX_EVENTS;
    if (fits && piece->must_reread) {
        fits = fr_load_processes(loader, piece->first, piece->end);
    } else if (fits) {
        fr_join(loader, &piece->loader);
        fr_show_reading(loader->trace, piece->end, 0);
    }
    fr_piece_free(piece);
    return fits;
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
    for (; in->joined < in->read; in->joined++)
        in->fits = fr_piece_join(in->loader, in->pieces[in->joined], in->fits);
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
    if (threads < 2 || !in.count || loader->feed)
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
