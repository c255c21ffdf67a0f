/* The page of a report. What describes the whole job comes first, and is cut down until it leaves
 * most of the room to the timeline. */
#include "explain/report/page/draft.h"

#include <math.h>

#include "explain/resources/tracks.h"

enum {
    BYTES_PER_ROW = 2400, /* so that a page of 10 MB has two lanes for each of 4,096 ranks */
    /* So each of these takes about a tenth of the page. */
    ROWS_PER_TRACK_BIN = 4,
    PAIRS_PER_ROW = 16,
    TIMELINE_PART = 3, /* of the page at least */
    LEAST_ROWS = 8,
    LONGEST_TEXT = 400,
    ROWS_PER_TABLE_ROW = 16, /* since the result has about that many tables */
    MOST_MARKS = 400,
    MOST_FILES = 200,
    MOST_TRACKS = 40,
    MOST_TRACK_BINS = 1000,
};

uint32_t fr_draft_text(fr_report_draft *draft, const char *text)
{
    return fr_index_add_text(&draft->texts, text);
}

static void pack_name(fr_report_draft *draft, uint32_t name)
{
    fr_pack_count(&draft->page.pack, fr_draft_text(draft, fr_trace_name(draft->trace, name)));
}

static void pack_lanes(fr_report_draft *draft)
{
    const fr_trace *trace = draft->trace;
    fr_pack *pack = &draft->page.pack;
    fr_pack_count(pack, draft->lanes.list.count);
    FR_EACH (lane, draft->lanes.list) {
        const fr_location *first = fr_location_at(trace, lane->first_location);
        fr_pack_count(pack, first->rank);
        fr_pack_count(pack, fr_location_at(trace, lane->end_location - 1)->rank - first->rank);
        fr_pack_count(pack, first->thread);
        fr_pack_count(pack, first->is_device);
        fr_pack_count(pack, lane->width);
        pack_name(
            draft,
            fr_trace_source(trace)->hosts.at[fr_trace_process(trace, first->process)->host].name);
        for (size_t k = 0; k < FR_ACTIVITIES; k++)
            fr_pack_rounded(pack, lane->split.ns[k]);
    }
}

static void pack_tree(fr_report_draft *draft)
{
    const fr_call_tree *tree = &draft->tree;
    fr_pack *pack = &draft->page.pack;
    fr_pack_count(pack, tree->stacks.count);
    FR_EACH (stack, tree->stacks) {
        fr_pack_count(pack, stack->parent);
        pack_name(draft, stack->name);
    }
    fr_pack_count(pack, tree->leaves.count);
    FR_EACH (leaf, tree->leaves) {
        char *where = leaf->place == FR_NONE || leaf->place < FR_FIRST_REAL_PLACE
                          ? fr_copy_text("")
                          : fr_describe_place(fr_trace_source(draft->trace), leaf->place);
        pack_name(draft, leaf->name);
        fr_pack_count(pack, fr_draft_text(draft, where));
        free(where);
        fr_pack_count(pack, leaf->kind);
        fr_pack_count(pack, leaf->activity);
        fr_pack_count(pack, leaf->regions);
        fr_pack_rounded(pack, leaf->ns);
        fr_pack_rounded(pack, leaf->waiting_ns);
        fr_pack_count(pack, leaf->caller_count);
        for (size_t k = leaf->first_caller; k < leaf->first_caller + leaf->caller_count; k++) {
            fr_pack_count(pack, tree->callers.at[k].id);
            fr_pack_float(pack, tree->callers.at[k].fraction);
        }
    }
}

static void pack_tracks(fr_report_draft *draft)
{
    fr_pack *pack = &draft->page.pack;
    FR_SCOPED(fr_tracks) tracks = fr_tracks_make(
        draft->trace,
        (size_t)fr_clamp((int64_t)draft->rows / ROWS_PER_TRACK_BIN, 1, MOST_TRACK_BINS),
        MOST_TRACKS);
    fr_pack_count(pack, tracks.left_out);
    fr_pack_count(pack, tracks.bin_count);
    fr_pack_count(pack, tracks.list.count);
    FR_EACH (track, tracks.list) {
        fr_pack_count(pack, fr_draft_text(draft, track->name));
        fr_pack_count(pack, fr_draft_text(draft, track->unit));
        fr_pack_count(pack, fr_draft_text(draft, track->member));
        fr_pack_count(pack, track->is_rate);
        fr_pack_count(pack, track->is_sum);
        fr_pack_count(pack, track->is_main);
        fr_pack_count(pack, track->members);
        for (const struct fr_track_bin *bin = track->bins; bin < track->bins + tracks.bin_count;
             bin++) {
            fr_pack_float(pack, bin->count ? bin->sum / (track->is_sum ? 1 : bin->count) : NAN);
            if (!track->is_sum && track->members > 1) {
                fr_pack_float(pack, bin->least);
                fr_pack_float(pack, bin->most);
            }
        }
    }
}

static void start_draft(fr_report_draft *draft)
{
    const fr_report *report = draft->report;
    const fr_trace *trace = draft->trace;
    fr_ids kept = {0};
    for (size_t i = 0; i < report->findings.list.count; i++)
        FR_PUSH(kept, draft->moments[i].location);
    draft->lanes = fr_lanes_make(&report->account, 2 * draft->rows, &kept);
    free(kept.at);
    draft->tree = fr_call_tree_make(&report->account, &report->profile, draft->rows);
    draft->file_keys =
        fr_file_keys_make(trace, &report->files, (size_t)fr_min((int64_t)draft->rows, MOST_FILES));
    draft->page = fr_page_of("report", fr_describe_report, &(fr_report_view){.report = report},
                             false, draft->rows / ROWS_PER_TABLE_ROW + 1);
    fr_add_tables(draft);
    pack_lanes(draft);
    pack_tree(draft);
    pack_tracks(draft);
    unsigned shift = fr_shift_for_pairs(&report->traffic, PAIRS_PER_ROW * draft->rows);
    fr_pack_count(&draft->page.pack, shift);
    fr_pack_binned(&draft->page.pack, fr_sum_messages(trace, &report->traffic, shift), 2, SIZE_MAX);
    json_t *texts = fr_json_add_array(draft->page.data, "texts");
    for (uint32_t i = 0; i < draft->texts.count; i++)
        json_array_append_new(texts, fr_json_clipped(fr_index_key(&draft->texts, i), LONGEST_TEXT));
}

static void clear_draft(fr_report_draft *draft)
{
    fr_lanes_free(&draft->lanes);
    fr_call_tree_free(&draft->tree);
    fr_file_keys_free(&draft->file_keys);
    fr_index_free(&draft->texts);
    fr_page_free(&draft->page);
}

char *fr_report_page(const fr_report *report, fr_report_page_options options)
{
    const fr_trace *trace = report->trace;
    fr_report_draft draft = {.report = report,
                             .trace = trace,
                             .options = options,
                             .rows = options.limit_bytes / BYTES_PER_ROW,
                             .moments = FR_NEW(fr_moment, report->findings.list.count)};
    for (size_t i = 0; i < report->findings.list.count; i++)
        draft.moments[i] = fr_moment_of(trace, &report->findings.list.at[i], MOST_MARKS);
    size_t room;
    for (;; draft.rows /= 2) {
        start_draft(&draft);
        room = fr_page_room(&draft.page, options.limit_bytes);
        if (room >= options.limit_bytes / TIMELINE_PART || draft.rows < LEAST_ROWS)
            break;
        clear_draft(&draft);
    }
    if (fr_trace_has(trace).event_times) {
        draft.legs = fr_path_legs(trace);
        fr_pack_levels(&draft, room);
    }
    char *text = fr_page_render(&draft.page);
    clear_draft(&draft);
    for (size_t i = 0; i < report->findings.list.count; i++)
        free(draft.moments[i].marks.at);
    FR_FREE(draft.moments, draft.legs.at);
    return text;
}
