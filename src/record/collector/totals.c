#include "record/collector/totals.h"

#include "base/containers/index.h"
#include "base/containers/tally.h"

/* A thread's calls at one site within one nest of regions, with the bursts before them. */
typedef struct {
    uint32_t thread, nest, site; /* the site is FR_NONE where no call follows */
    uint64_t calls, region_visits;
    int64_t burst_ns, call_ns, preempted_ns, blocked_ns;
} cell;

typedef struct {
    int64_t last_ns, preempted_ns, blocked_ns;
    fr_tally samples; /* of the open burst */
    fr_map cells;
    fr_event pending, end; /* their kinds say whether they are set */
    uint32_t nest;
    bool nest_known;
} thread_sums;

struct fr_totals {
    FR_VEC(thread_sums) threads;
    FR_VEC(cell) cells;
    fr_index nests; /* each is a count and that many names */
    fr_tally samples; /* cell, place */
    fr_tally messages, bytes; /* peer + 1, size class */
    fr_file_totals files;
    uint64_t accesses, access_bytes, lost_events, lost_samples;
    int64_t stall_ns;
};

fr_totals *fr_totals_new(fr_catalog *catalog)
{
    fr_totals *totals = FR_NEW(fr_totals, 1);
    totals->files.catalog = catalog;
    return totals;
}

static cell *find_cell(fr_totals *totals, uint32_t id, uint32_t site, const fr_ids *regions)
{
    thread_sums *thread = &totals->threads.at[id];
    if (!thread->nest_known) {
        uint32_t nest[FR_MAX_REGION_DEPTH + 1] = {(uint32_t)regions->count};
        for (size_t i = 0; i < regions->count; i++)
            nest[i + 1] = regions->at[i];
        thread->nest = fr_index_add(&totals->nests, nest, (regions->count + 1) * sizeof *nest);
        thread->nest_known = true;
    }
    uint64_t key = (uint64_t)thread->nest << 32 | site;
    uint32_t number = fr_map_get(&thread->cells, key);
    if (!number) {
        FR_PUSH(totals->cells, (cell){.thread = id, .nest = thread->nest, .site = site});
        number = (uint32_t)totals->cells.count;
        fr_map_set(&thread->cells, key, number);
    }
    return &totals->cells.at[number - 1];
}

static cell *end_burst(fr_totals *totals, const fr_event *event, uint32_t site, int64_t call_ns,
                       const fr_ids *regions)
{
    thread_sums *thread = &totals->threads.at[event->thread];
    cell *sums = find_cell(totals, event->thread, site, regions);
    int64_t end_ns = fr_max(event->begin_ns, event->end_ns),
            burst_ns = fr_max(end_ns - call_ns - thread->last_ns, 0);
    sums->burst_ns += burst_ns;
    sums->call_ns += call_ns;
    sums->preempted_ns += thread->preempted_ns <= burst_ns ? thread->preempted_ns : 0;
    sums->blocked_ns += thread->blocked_ns;
    FR_EACH (place, thread->samples.cells)
        fr_tally_add(&totals->samples, (uint32_t)(sums - totals->cells.at), place->column,
                     place->sum);
    if (thread->samples.cells.count)
        fr_tally_free(&thread->samples);
    thread->last_ns = end_ns;
    thread->preempted_ns = thread->blocked_ns = 0;
    thread->pending.kind = FR_EVENT_CALL;
    return sums;
}

static void add_transfers(fr_totals *totals, const fr_event *event)
{
    for (const fr_op *op = event->ops; op < event->ops + event->op_count; op++) {
        if (op->kind == FR_OP_SEND && !(op->flags & FR_SIGNAL)) {
            uint32_t peer = op->peer < 0 ? 0 : (uint32_t)op->peer + 1,
                     class = op->bytes ? 64 - (uint32_t)__builtin_clzll(op->bytes) : 0;
            fr_tally_add(&totals->messages, peer, class, 1);
            fr_tally_add(&totals->bytes, peer, class, (double)op->bytes);
        } else if (op->kind == FR_OP_ACCESS) {
            totals->accesses++;
            totals->access_bytes += op->bytes;
        }
    }
}

static void end_thread(fr_totals *totals, const fr_event *event, const fr_ids *regions)
{
    thread_sums *thread = &totals->threads.at[event->thread];
    fr_event pending = thread->pending;
    if (pending.kind == FR_EVENT_PENDING)
        end_burst(totals, &pending, pending.id, pending.end_ns - pending.begin_ns, regions)
            ->calls++;
    end_burst(totals, event, FR_NONE, 0, regions);
    thread->end = *event;
}

void fr_totals_add(fr_totals *totals, const fr_event *event, const fr_ids *regions)
{
    FR_EXTEND(totals->threads, (size_t)event->thread + 1);
    thread_sums *thread = &totals->threads.at[event->thread];
    if (event->file)
        fr_file_totals_add(&totals->files, event);
    switch (event->kind) {
    case FR_EVENT_THREAD_BEGIN:
    case FR_EVENT_RESUME:
        thread->end.kind = event->kind == FR_EVENT_RESUME ? thread->end.kind : FR_EVENT_CALL;
        thread->nest_known = false;
        thread->last_ns = event->begin_ns;
        break;
    case FR_EVENT_THREAD_END:
        end_thread(totals, event, regions);
        break;
    case FR_EVENT_CALL:
        end_burst(totals, event, event->id, event->end_ns - event->begin_ns, regions)->calls++;
        add_transfers(totals, event);
        break;
    case FR_EVENT_POLLS:
    case FR_EVENT_BUSY_POLLS:
        end_burst(totals, event, event->id,
                  event->kind == FR_EVENT_POLLS ? event->end_ns - event->begin_ns
                                                : event->amount_ns,
                  regions)
            ->calls += event->count;
        break;
    case FR_EVENT_MORE_POLLS:
        find_cell(totals, event->thread, event->id, regions)->calls += event->count;
        break;
    case FR_EVENT_SAMPLE:
        fr_tally_add(&thread->samples, 0, event->id, 1);
        break;
    case FR_EVENT_BURST_OFF_CPU:
        thread->preempted_ns = event->amount_ns;
        thread->blocked_ns = (int64_t)event->count;
        break;
    case FR_EVENT_REGION_BEGIN:
    case FR_EVENT_REGION_END:
        /* A visit is counted as it ends, when the region is still the innermost. */
        end_burst(totals, event, FR_NONE, 0, regions)->region_visits +=
            event->kind == FR_EVENT_REGION_END;
        thread->nest_known = false;
        break;
    case FR_EVENT_LOST:
        totals->lost_events += event->count;
        break;
    case FR_EVENT_LOST_SAMPLES:
        totals->lost_samples += event->count;
        break;
    case FR_EVENT_STALL:
        totals->stall_ns += event->amount_ns;
        break;
    case FR_EVENT_PENDING:
        thread->pending = *event;
        break;
    default:
        break;
    }
}

void fr_write_open_regions(fr_encoder *encoder, uint32_t thread, int64_t ns, const uint32_t *names,
                           size_t count)
{
    fr_encoder_add(encoder,
                   &(fr_event){.kind = FR_EVENT_NO_REGIONS, .thread = thread, .begin_ns = ns});
    for (size_t i = 0; i < count; i++)
        fr_encoder_add(encoder, &(fr_event){.kind = FR_EVENT_OPEN_REGION,
                                            .thread = thread,
                                            .id = names[i],
                                            .begin_ns = ns});
}

static void put(fr_encoder *encoder, fr_event_kind kind, uint32_t thread, uint32_t id,
                uint64_t count, int64_t amount_ns)
{
    fr_encoder_add(encoder, &(fr_event){.kind = (uint8_t)kind,
                                        .thread = thread,
                                        .id = id,
                                        .count = count,
                                        .amount_ns = amount_ns});
}

static int64_t storable(double amount)
{
    return amount < (double)FR_MAX_TIME_NS ? (int64_t)amount : FR_MAX_TIME_NS - 1;
}

void fr_totals_write(const fr_totals *totals, fr_encoder *encoder)
{
    FR_SCOPED(fr_groups) samples = FR_GROUP_BY(totals->samples.cells, row, totals->cells.count);
    for (uint32_t i = 0; i < totals->cells.count; i++) {
        const cell *sums = &totals->cells.at[i];
        const uint32_t *nest = fr_index_key(&totals->nests, sums->nest);
        fr_write_open_regions(encoder, sums->thread, 0, nest + 1, nest[0]);
        put(encoder, FR_EVENT_BURST_OFF_CPU, sums->thread, 0, (uint64_t)sums->blocked_ns,
            sums->preempted_ns);
        put(encoder, FR_EVENT_TOTAL_BURSTS, sums->thread, 0, sums->region_visits, sums->burst_ns);
        if (sums->site != FR_NONE)
            put(encoder, FR_EVENT_TOTAL_CALLS, sums->thread, sums->site, sums->calls,
                sums->call_ns);
        for (uint32_t k = samples.first[i]; k < samples.first[i + 1]; k++)
            put(encoder, FR_EVENT_TOTAL_SAMPLES, sums->thread,
                totals->samples.cells.at[samples.order[k]].column,
                (uint64_t)totals->samples.cells.at[samples.order[k]].sum, 0);
    }
    for (size_t i = 0; i < totals->messages.cells.count; i++)
        put(encoder, FR_EVENT_TOTAL_MESSAGES, 0, totals->messages.cells.at[i].row,
            (uint64_t)totals->messages.cells.at[i].sum, storable(totals->bytes.cells.at[i].sum));
    put(encoder, FR_EVENT_TOTAL_ACCESSES, 0, 0, totals->accesses,
        storable((double)totals->access_bytes));
    fr_file_totals_write(&totals->files, encoder);
    put(encoder, FR_EVENT_LOST, 0, 0, totals->lost_events, 0);
    put(encoder, FR_EVENT_LOST_SAMPLES, 0, 0, totals->lost_samples, 0);
    put(encoder, FR_EVENT_STALL, 0, 0, 0, totals->stall_ns);
    FR_EACH (thread, totals->threads)
        if (thread->end.kind == FR_EVENT_THREAD_END)
            fr_encoder_add(encoder, &thread->end);
}

void fr_totals_free(fr_totals *totals)
{
    if (!totals)
        return;
    FR_EACH (thread, totals->threads) {
        fr_tally_free(&thread->samples);
        free(thread->cells.entries);
    }
    FR_FREE(totals->threads.at, totals->cells.at);
    fr_file_totals_free(&totals->files);
    fr_index_free(&totals->nests);
    fr_tally_free(&totals->samples);
    fr_tally_free(&totals->messages);
    fr_tally_free(&totals->bytes);
    free(totals);
}
