#include "trace/build/ends.h"

/* The last two columns are needed only until the ends are by channel. */
enum { START, DONE, PROBE, LOCATION, FLAGS, NUMBER, BYTES, END_COLUMNS };
enum { CHANNEL = END_COLUMNS, ORDER, ALL_COLUMNS };

/* Odd, or 0 for FR_NONE. It stays the same when a piece's events are moved. */
static int64_t distance_of(uint32_t event, uint32_t start)
{
    return event == FR_NONE ? 0 : 2 * ((int64_t)event - start) + 1;
}

static uint32_t event_at_distance(int64_t distance, uint32_t start)
{
    return distance ? (uint32_t)(start + (distance - 1) / 2) : FR_NONE;
}

FR_ROW void end_cells(const fr_end *end, int64_t *cells)
{
    cells[START] = end->start;
    cells[DONE] = distance_of(end->done, end->start);
    cells[PROBE] = distance_of(end->probe, end->start);
    cells[LOCATION] = end->location;
    cells[FLAGS] = end->flags;
    cells[NUMBER] = (int64_t)end->number;
    cells[BYTES] = (int64_t)end->bytes;
    cells[CHANNEL] = end->channel;
    cells[ORDER] = (int64_t)end->order;
}

FR_ROW fr_end end_in(const fr_packed *table, size_t columns, size_t row)
{
    uint32_t start = (uint32_t)fr_packed_get(table, columns, row, START);
    return (fr_end){
        .channel = columns > CHANNEL ? (uint32_t)fr_packed_get(table, columns, row, CHANNEL) : 0,
        .start = start,
        .done = event_at_distance(fr_packed_get(table, columns, row, DONE), start),
        .probe = event_at_distance(fr_packed_get(table, columns, row, PROBE), start),
        .location = (uint32_t)fr_packed_get(table, columns, row, LOCATION),
        .flags = (uint32_t)fr_packed_get(table, columns, row, FLAGS),
        .number = (uint64_t)fr_packed_get(table, columns, row, NUMBER),
        .order = columns > ORDER ? (uint64_t)fr_packed_get(table, columns, row, ORDER) : 0,
        .bytes = (uint64_t)fr_packed_get(table, columns, row, BYTES)};
}

FR_ROW fr_end end_at(const fr_ends *ends, size_t position)
{
    return position < ends->older.count ? end_in(&ends->older, ALL_COLUMNS, position)
                                        : ends->recent.at[position - ends->older.count];
}

uint32_t fr_add_end(fr_ends *ends, const fr_end *end)
{
    if (ends->recent.count == FR_MOST_UNPACKED) {
        FR_EACH (each, ends->recent) {
            int64_t cells[ALL_COLUMNS];
            end_cells(each, cells);
            fr_packed_add(&ends->older, ALL_COLUMNS, cells);
        }
        fr_packed_seal(&ends->older, ALL_COLUMNS);
        ends->recent.count = 0;
    }
    FR_PUSH(ends->recent, *end);
    return (uint32_t)(ends->older.count + ends->recent.count - 1);
}

void fr_complete_end(fr_ends *ends, uint32_t position, uint32_t done, uint32_t more_flags)
{
    fr_end end = end_at(ends, position);
    end.done = done;
    end.flags |= more_flags;
    if (position >= ends->older.count) {
        ends->recent.at[position - ends->older.count] = end;
        return;
    }
    int64_t cells[ALL_COLUMNS];
    end_cells(&end, cells);
    fr_packed_set(&ends->older, ALL_COLUMNS, position, cells);
}

static int by_posting(const void *a, const void *b, void *ends)
{
    return FR_ORDER(end_at(ends, *(const uint32_t *)a).order,
                    end_at(ends, *(const uint32_t *)b).order);
}

/* Returns the positions in order of posting, for the caller to free; or NULL if they are so. */
static uint32_t *sort_by_posting(fr_ends *receives, const uint32_t *positions, uint32_t count)
{
    uint32_t in_order = 1;
    while (in_order < count &&
           by_posting(&positions[in_order - 1], &positions[in_order], receives) < 0)
        in_order++;
    if (in_order >= count)
        return NULL;
    uint32_t *sorted = memcpy(FR_NEW(uint32_t, count), positions, count * sizeof *positions);
    qsort_r(sorted, count, sizeof *sorted, by_posting, receives);
    return sorted;
}

/* Receives were numbered as they completed, and get the same numbers in order of posting. */
static void pack_channel(fr_packed *table, fr_ends *ends, size_t side, const uint32_t *positions,
                         uint32_t count, const uint32_t *numbers)
{
    FR_AUTO uint32_t *posted = side == FR_RECEIVES ? sort_by_posting(ends, positions, count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        fr_end end = end_at(ends, posted ? posted[i] : positions[i]);
        end.number = (posted ? end_at(ends, positions[i]).number : end.number) - i;
        end.start = fr_renumbered(end.start, numbers);
        end.done = fr_renumbered(end.done, numbers);
        end.probe = fr_renumbered(end.probe, numbers);
        int64_t cells[ALL_COLUMNS];
        end_cells(&end, cells);
        fr_packed_add(table, END_COLUMNS, cells);
    }
}

/* The process's channels get numbers of their own, so that sorting costs by its size alone. */
static void pack_side(fr_loader *loader, fr_ends *ends, size_t side, const uint32_t *numbers)
{
    size_t count = ends->older.count + ends->recent.count;
    uint32_t *keys = FR_NEW(uint32_t, count);
    FR_AUTO fr_ids channels = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t channel = end_at(ends, i).channel;
        fr_end_range *range = &loader->channels.at[channel].ends[side];
        if (range->first >= channels.count || channels.at[range->first] != channel) {
            range->first = (uint32_t)channels.count;
            FR_PUSH(channels, channel);
        }
        keys[i] = range->first;
    }
    FR_SCOPED(fr_groups) groups = fr_group_by(keys, sizeof *keys, count, channels.count);
    free(keys);
    for (size_t i = 0; i < channels.count; i++) {
        fr_end_range range = {(uint32_t)loader->ends.count, groups.first[i + 1] - groups.first[i]};
        loader->channels.at[channels.at[i]].ends[side] = range;
        pack_channel(&loader->ends, ends, side, groups.order + groups.first[i], range.count,
                     numbers);
    }
    fr_packed_free(&ends->older);
    ends->recent.count = 0;
}

void fr_pack_ends(fr_loader *loader, const uint32_t *numbers)
{
    pack_side(loader, &loader->sends, FR_SENDS, numbers);
    pack_side(loader, &loader->receives, FR_RECEIVES, numbers);
}

void fr_seal_ends(fr_loader *loader)
{
    FR_FREE(loader->sends.recent.at, loader->receives.recent.at);
    loader->sends = loader->receives = (fr_ends){0};
    fr_packed_seal(&loader->ends, END_COLUMNS);
}

uint32_t fr_take_ends(fr_loader *loader, fr_packed *ends, uint32_t event, uint32_t location)
{
    fr_packed_shift(ends, END_COLUMNS, START, event);
    fr_packed_shift(ends, END_COLUMNS, LOCATION, location);
    return (uint32_t)fr_packed_splice(&loader->ends, END_COLUMNS, ends);
}

bool fr_unpack_end(const fr_loader *loader, fr_end_range range, uint32_t position, fr_end *end)
{
    if (position >= range.count)
        return false;
    *end = end_in(&loader->ends, END_COLUMNS, (size_t)range.first + position);
    end->number += position;
    return true;
}
