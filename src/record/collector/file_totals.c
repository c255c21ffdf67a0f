#include "record/collector/file_totals.h"

#include "base/containers/hash.h"

/* The totals are rewritten whole, and a job may make new files for ever. */
enum { SUMS_BY_FILE = 2048 };

static uint64_t key_of(const fr_event *event, uint32_t file, uint64_t calls)
{
    const fr_file_op *op = event->file;
    uint64_t each = calls ? op->bytes / calls : 0,
             class = each ? 64 - (uint64_t)__builtin_clzll(each) : 0;
    return fr_hash_word(fr_hash_word(0, (uint64_t)file << 32 | event->id),
                        (uint64_t)op->flags << 32 | (uint64_t)op->action << 24 |
                            (uint64_t)op->error << 16 | (uint64_t)!op->moved << 8 | class);
}

void fr_file_totals_add(fr_file_totals *totals, const fr_event *event)
{
    bool is_call = event->kind == FR_EVENT_CALL;
    uint64_t calls = is_call ? 1 : event->count;
    fr_file_op op = *event->file;
    uint64_t key = key_of(event, op.file, calls);
    if (totals->catalog && totals->sums.count >= SUMS_BY_FILE && !fr_map_get(&totals->ids, key)) {
        op.file = fr_catalog_pattern(totals->catalog, op.file);
        key = key_of(event, op.file, calls);
    }
    uint32_t number = fr_map_number(&totals->ids, key);
    if (number == totals->sums.count)
        FR_PUSH(totals->sums,
                (fr_file_sum){{op.action, op.error, op.flags, op.file, FR_OFFSET_UNKNOWN, 0, 0},
                              .thread = event->thread,
                              .site = event->id});
    fr_file_sum *sum = &totals->sums.at[number];
    sum->count += calls;
    sum->op.bytes = (uint64_t)fr_min((int64_t)(sum->op.bytes + op.bytes), FR_MAX_TIME_NS - 1);
    sum->op.moved += op.moved;
    sum->ns += is_call ? event->end_ns - event->begin_ns : event->amount_ns;
}

void fr_file_totals_write(const fr_file_totals *totals, fr_encoder *encoder)
{
    FR_EACH (sum, totals->sums)
        fr_encoder_add(encoder, &(fr_event){.kind = FR_EVENT_FILE,
                                            .thread = sum->thread,
                                            .id = sum->site,
                                            .count = sum->count,
                                            .amount_ns = sum->ns,
                                            .file = &sum->op});
}

void fr_file_totals_free(fr_file_totals *totals)
{
    FR_FREE(totals->ids.entries, totals->sums.at);
}
