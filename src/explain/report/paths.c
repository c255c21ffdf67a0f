/* Call paths, as text and as JSON. */
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

enum { CALLERS_SHOWN = 4, MOST_JSON_PATHS = 2000 };

void fr_view_call_paths(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_profile *profile = &report->profile;
    if (!profile->paths.count) {
        fputs("\nCall paths: no stack was sampled\n", out);
        return;
    }
    fputs("\nCall paths: computing time, with each function's callers after it\n\n", out);
    fr_table table = {.align = "rrl"};
    fr_table_row(&table, "time\tshare\tpath");
    for (size_t i = 0; i < profile->paths.count && i < top; i++) {
        const fr_path_row *row = &profile->paths.at[i];
        char *text = fr_copy_text(fr_name(source, row->function));
        uint32_t frame = row->frame;
        for (size_t depth = 0; frame != FR_NONE && depth <= CALLERS_SHOWN; depth++) {
            char *caller = fr_describe_place(source, fr_frame_at(source, frame)->place),
                 *longer = fr_format("%s < %s", text, depth < CALLERS_SHOWN ? caller : "...");
            free(caller);
            free(text);
            text = longer;
            frame = fr_frame_at(source, frame)->caller;
        }
        fr_table_row(&table, "%s\t%s\t%s", fr_show_time(row->ns).text,
                     fr_show_share(row->ns, fr_split_total(&profile->total)).text, text);
        free(text);
    }
    fr_table_finish(&table, out);
    fr_table_rest(profile->paths.count, top, out);
}

void fr_add_call_paths_json(json_t *result, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    json_t *paths = fr_json_add_array(result, "call_paths");
    for (size_t i = 0; i < report->profile.paths.count && i < MOST_JSON_PATHS; i++) {
        const fr_path_row *path = &report->profile.paths.at[i];
        json_t *row = fr_json_add_row(paths);
        fr_json_set(row, "function", json_string(fr_name(source, path->function)));
        fr_json_set(row, "time_s", fr_json_seconds(path->ns));
        json_t *callers = fr_json_add_array(row, "callers");
        for (uint32_t frame = path->frame; frame != FR_NONE;
             frame = fr_frame_at(source, frame)->caller)
            json_array_append_new(callers, fr_json_text(fr_describe_place(
                                               source, fr_frame_at(source, frame)->place)));
    }
}
