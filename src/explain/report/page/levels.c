/* A job over time, at the levels of detail that fit. If all of it does, that is one window in full.
 * Otherwise it is a summary of everything in bins, and a window in full around each finding. */
#include "explain/report/page/draft.h"

enum {
    LEAST_EVENT_BYTES = 2,
    USUAL_EVENT_BYTES = 12,
    USUAL_BIN_BYTES = 3,
    USUAL_CELL_BYTES = 6,
    MOST_BINS = 1 << 15,
    FEWEST_LANES = 16,
    FULL_BIN = 255,
    BINS_A_PAIR = 48, /* ranks are joined so far that each pair of them can have that many */
    /* Of the room. */
    BINS_PERCENT = 42,
    CODE_PERCENT = 8,
    MESSAGES_PERCENT = 6,
    FILES_PERCENT = 3,
    PATH_PERCENT = 1,
};

void fr_pack_binned(fr_pack *pack, fr_binned binned, size_t value_count, size_t room)
{
    size_t start = pack->count;
    do {
        pack->count = start;
        fr_binned_sort(&binned);
        fr_pack_time(pack, binned.bin_ns);
        fr_pack_count(pack, binned.cells.count);
        fr_bin_cell last = {0};
        double rests[FR_BIN_VALUES] = {0};
        for (size_t i = 0; i < binned.cells.count; last = binned.cells.at[i++]) {
            const fr_bin_cell *cell = &binned.cells.at[i];
            bool goes_on = cell->key == last.key;
            fr_pack_count(pack, cell->key - last.key);
            fr_pack_count(pack, cell->bin - (goes_on ? last.bin : 0));
            /* What rounding takes from a bin goes to the next, so that a key's sum holds. */
            for (size_t k = 0; k < value_count; k++) {
                double value = cell->values[k] + (goes_on ? rests[k] : 0);
                rests[k] = value - __builtin_rint(value);
                fr_pack_rounded(pack, __builtin_rint(value));
            }
        }
    } while (pack->count - start > room && fr_binned_coarsen(&binned));
    fr_binned_free(&binned);
}

void fr_pack_legs(fr_pack *pack, const fr_legs *legs)
{
    fr_pack_count(pack, legs->count);
    for (size_t i = 0; i < legs->count; i++) {
        fr_pack_count(pack, legs->at[i].location);
        fr_pack_time(pack, legs->at[i].begin_ns - (i ? legs->at[i - 1].end_ns : 0));
        fr_pack_time(pack, legs->at[i].end_ns - legs->at[i].begin_ns);
    }
}

/* A bit for each activity that the bin has, and then its part of FULL_BIN. */
static void pack_bin(fr_pack *pack, const int64_t *ns, double whole_ns)
{
    size_t mask = pack->count;
    FR_PUSH(*pack, 0);
    int64_t sum_ns = 0, given = 0;
    for (size_t k = 0; k < FR_ACTIVITIES; k++) {
        sum_ns += ns[k];
        int64_t part = fr_min(__builtin_llrint((double)sum_ns / whole_ns * FULL_BIN), FULL_BIN);
        if (part > given) {
            pack->at[mask] |= (uint8_t)(1U << k);
            FR_PUSH(*pack, (uint8_t)(part - given));
        }
        given = part;
    }
}

static void pack_bins(fr_report_draft *draft, size_t room)
{
    const fr_lanes *lanes = &draft->lanes;
    fr_pack *pack = &draft->page.pack;
    int64_t runtime_ns = fr_max(fr_runtime_ns(draft->trace), 1),
            wanted = fr_clamp((int64_t)(room / USUAL_BIN_BYTES / lanes->list.count), 1, MOST_BINS);
    int64_t(*bins)[FR_ACTIVITIES] = fr_alloc((size_t)wanted, sizeof *bins);
    for (size_t start = pack->count;; pack->count = start) {
        int64_t bin_ns = (runtime_ns + wanted - 1) / wanted;
        size_t count = (size_t)((runtime_ns + bin_ns - 1) / bin_ns);
        fr_pack_time(pack, bin_ns);
        fr_pack_count(pack, count);
        for (size_t lane = 0; lane < lanes->list.count; lane++) {
            fr_lane_bins(lanes, lane, bin_ns, count, bins);
            for (size_t i = 0; i < count; i++)
                pack_bin(pack, bins[i],
                         (double)fr_min(bin_ns, runtime_ns - (int64_t)i * bin_ns) *
                             lanes->list.at[lane].width);
        }
        if (pack->count - start <= room || wanted == 1)
            break;
        /* A little less than what would just fit, so that the next try is the last. */
        wanted = fr_max(
            (int64_t)(0.97 * (double)wanted * (double)room / (double)(pack->count - start)), 1);
    }
    free((void *)bins);
}

/* In each step, the lane that holds the path the longest. */
static void pack_path(fr_report_draft *draft, size_t room)
{
    enum { MOST_LEG_BYTES = 14 };
    int64_t runtime_ns = fr_runtime_ns(draft->trace),
            step_ns = runtime_ns / fr_max((int64_t)room / MOST_LEG_BYTES, 1) + 1;
    FR_AUTO int64_t *held_ns = FR_NEW(int64_t, draft->lanes.list.count);
    const fr_leg *first = draft->legs.at, *end = first + draft->legs.count;
    FR_AUTO fr_legs legs = {0};
    for (int64_t ns = 0; ns < runtime_ns; ns += step_ns) {
        int64_t until_ns = fr_min(ns + step_ns, runtime_ns), most_ns = 0;
        uint32_t best = FR_NONE;
        while (first < end && first->end_ns <= ns)
            first++;
        for (const fr_leg *leg = first; leg < end && leg->begin_ns < until_ns; leg++) {
            uint32_t lane = draft->lanes.of_location[leg->location];
            held_ns[lane] += fr_min(leg->end_ns, until_ns) - fr_max(leg->begin_ns, ns);
            best = held_ns[lane] > most_ns ? lane : best;
            most_ns = fr_max(most_ns, held_ns[lane]);
        }
        for (const fr_leg *leg = first; leg < end && leg->begin_ns < until_ns; leg++)
            held_ns[draft->lanes.of_location[leg->location]] = 0;
        if (legs.count && FR_LAST(legs).location == best && FR_LAST(legs).end_ns == ns)
            FR_LAST(legs).end_ns = until_ns;
        else if (best != FR_NONE)
            FR_PUSH(legs, (fr_leg){best, ns, until_ns});
    }
    fr_pack_legs(&draft->page.pack, &legs);
}

static void pack_summary(fr_report_draft *draft, size_t percent)
{
    fr_pack *pack = &draft->page.pack;
    pack_bins(draft, BINS_PERCENT * percent);
    pack_path(draft, PATH_PERCENT * percent);
    size_t room = CODE_PERCENT * percent;
    fr_pack_binned(pack, fr_bin_code(&draft->lanes, &draft->tree, room / USUAL_CELL_BYTES), 2,
                   room);
    room = MESSAGES_PERCENT * percent;
    unsigned shift =
        fr_shift_for_pairs(&draft->report->traffic, room / USUAL_CELL_BYTES / BINS_A_PAIR + 1);
    fr_pack_count(pack, shift);
    fr_pack_binned(pack, fr_bin_messages(draft->trace, shift, room / USUAL_CELL_BYTES), 2, room);
    room = FILES_PERCENT * percent;
    fr_pack_binned(pack, fr_bin_files(&draft->file_keys, room / USUAL_CELL_BYTES), FR_BIN_VALUES,
                   room);
}

typedef struct {
    fr_window window;
    uint32_t first_lane, end_lane;
} area;

static size_t count_events(const fr_report_draft *draft, area part)
{
    size_t count = 0;
    for (uint32_t lane = part.first_lane; lane < part.end_lane; lane++)
        if (draft->lanes.list.at[lane].width == 1)
            count += fr_lane_events(&draft->lanes, lane, part.window);
    return count;
}

/* So many lanes around one, and so much time around the middle of a view. */
static area area_around(const fr_report_draft *draft, uint32_t lane, int64_t lanes, fr_window view,
                        int64_t length_ns)
{
    int64_t all = (int64_t)draft->lanes.list.count, runtime_ns = fr_runtime_ns(draft->trace);
    lanes = fr_min(lanes, all);
    length_ns = fr_min(length_ns, runtime_ns);
    int64_t first = fr_clamp(lane - lanes / 2, 0, all - lanes),
            begin_ns = fr_clamp(view.begin_ns + (view.end_ns - view.begin_ns - length_ns) / 2, 0,
                                runtime_ns - length_ns);
    return (area){{begin_ns, begin_ns + length_ns}, (uint32_t)first, (uint32_t)(first + lanes)};
}

/* First as many lanes as fit with the view, and then as much time as fits with those. */
static area choose_area(const fr_report_draft *draft, uint32_t lane, fr_window view, size_t events)
{
    int64_t lanes = (int64_t)draft->lanes.list.count, low_ns = 1,
            high_ns = fr_runtime_ns(draft->trace);
    while (lanes > FEWEST_LANES &&
           count_events(draft, area_around(draft, lane, lanes, view, view.end_ns - view.begin_ns)) >
               events)
        lanes = fr_max(lanes * 3 / 4, FEWEST_LANES);
    while (high_ns - low_ns > low_ns / 64) {
        int64_t middle_ns = low_ns + (high_ns - low_ns + 1) / 2;
        if (count_events(draft, area_around(draft, lane, lanes, view, middle_ns)) <= events)
            low_ns = middle_ns;
        else
            high_ns = middle_ns - 1;
    }
    return area_around(draft, lane, lanes, view, low_ns);
}

static bool holds(area outer, uint32_t lane, fr_window view)
{
    return lane >= outer.first_lane && lane < outer.end_lane &&
           view.begin_ns >= outer.window.begin_ns && view.end_ns <= outer.window.end_ns;
}

/* Without findings, the middle of the job stands for it. */
static void pack_windows(fr_report_draft *draft, size_t limit)
{
    size_t findings = draft->report->findings.list.count, count = findings ? findings : 1;
    FR_AUTO area *packed = FR_NEW(area, count);
    int64_t middle_ns = fr_runtime_ns(draft->trace) / 2;
    for (size_t i = 0; i < count && draft->page.pack.count < limit; i++) {
        uint32_t lane = findings ? draft->lanes.of_location[draft->moments[i].location] : 0;
        fr_window view = findings ? draft->moments[i].view : (fr_window){middle_ns, middle_ns + 1};
        bool done = false;
        for (size_t k = 0; k < i; k++)
            done |= holds(packed[k], lane, view);
        size_t room = (limit - draft->page.pack.count) / (count - i);
        for (size_t events = room / USUAL_EVENT_BYTES; events && !done; events = events * 2 / 3) {
            area part = choose_area(draft, lane, view, events);
            done = fr_pack_detail(draft, part.window, part.first_lane, part.end_lane, room);
            packed[i] = done ? part : packed[i];
        }
    }
}

/* Packs whether there is a summary, then that, and then windows up to the end. */
void fr_pack_levels(fr_report_draft *draft, size_t room)
{
    fr_pack *pack = &draft->page.pack;
    size_t limit = pack->count + room;
    area all = {{0, fr_max(fr_runtime_ns(draft->trace), 1)}, 0, (uint32_t)draft->lanes.list.count};
    fr_pack_count(pack, false);
    if (room && !draft->lanes.has_merged && count_events(draft, all) < room / LEAST_EVENT_BYTES &&
        fr_pack_detail(draft, all.window, all.first_lane, all.end_lane, room - 1))
        return;
    FR_LAST(*pack) = true;
    pack_summary(draft, room / 100);
    pack_windows(draft, limit);
}
