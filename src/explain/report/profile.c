/* The sections of the profile: functions, source lines, call paths and call sites. */
#include "explain/report/results.h"

enum { CALLERS_SHOWN = 4, MOST_PATHS = 2000 };

const char *fr_region_kind_name(fr_region_kind kind)
{
    static const char *const kinds[] = {"region", "mpi",         "sampled", "file",
                                        "thread", "device-call", "device"};
    return kinds[kind];
}

char *fr_describe_region(const fr_source *source, const fr_region_row *region)
{
    if (region->kind != FR_REGION_SAMPLED)
        return fr_format("%s%s", fr_name(source, region->name),
                         region->kind == FR_REGION_NAMED         ? " (region, with all inside it)"
                         : region->kind == FR_REGION_DEVICE_WORK ? " (on a device)"
                                                                 : "");
    char *place = fr_describe_place(source, region->place);
    if (region->main_caller == FR_NONE)
        return place;
    char *text = fr_format("%s, mostly for %s", place,
                           fr_name(source, fr_place_at(source, region->main_caller)->function));
    free(place);
    return text;
}

void fr_add_functions(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    fr_add_section(out, "Functions", "time summed over ranks, with each one's hottest line");
    fr_rows rows = fr_add_table(out, "regions");
    FR_EACH (region, report->profile.regions) {
        fr_fields row = fr_add_row(&rows);
        double ns = region->inclusive_ns, all_ns = ns + region->callees_ns;
        bool is_sampled = region->kind == FR_REGION_SAMPLED && !source->has.function_visits,
             is_function = region->kind == FR_REGION_SAMPLED && !is_sampled;
        fr_set(row, "name", NULL, fr_string(fr_name(source, region->name)));
        fr_set(row, "kind", NULL,
               fr_string(is_function ? "function" : fr_region_kind_name(region->kind)));
        fr_set(row, NULL, "time", fr_time(ns));
        fr_set(row, NULL, "share", fr_share_of_all(report, ns));
        fr_set(row, NULL, "with callees", fr_if(all_ns > ns, fr_time(all_ns)));
        fr_set(row, "inclusive_s", NULL, fr_time(all_ns));
        fr_set(row, "exclusive_s", NULL, fr_time(region->exclusive_ns));
        fr_set(row, "library_s", NULL, fr_time(region->libraries_ns));
        fr_set(row, "visits", "calls", fr_if(!is_sampled, fr_count(region->visits)));
        fr_set(row, "waiting_s", "waiting", fr_timed(trace, region->waiting_ns));
        fr_set(row, "max_rank", NULL, fr_id(region->max_rank));
        fr_set(row, "max_rank_s", NULL, fr_time(region->max_rank_ns));
        fr_set(
            row, NULL, "max/mean",
            fr_real(region->max_rank_ns * (double)source->processes.count / ns, fr_show_decimals));
        fr_set(row, "critical_s", "critical", fr_timed(trace, region->critical_ns));
        if (region->kind == FR_REGION_SAMPLED)
            fr_set_code_mix(fr_shown_if(row, false), report,
                            fr_mix_of_function(&report->code, region->name));
        if (row.is_shown)
            fr_set(row, NULL, "function", fr_owned(fr_describe_region(source, region)));
    }
}

void fr_add_lines(fr_fields out, const fr_report *report)
{
    fr_add_section(out, "Source lines", "computing time summed over ranks");
    fr_rows rows = fr_add_table(out, "lines");
    FR_EACH (line, report->profile.lines) {
        fr_fields row = fr_add_weighted_row(&rows, line->ns + line->libraries_ns);
        fr_set(row, "time_s", "time", fr_time(line->ns));
        fr_set(row, NULL, "share", fr_share_of_all(report, line->ns));
        fr_set(row, "library_s", "in libraries", fr_time(line->libraries_ns));
        fr_set(row, "critical_s", "critical", fr_timed(report->trace, line->critical_ns));
        fr_set_place(row, "line", fr_trace_source(report->trace), line->id);
    }
}

void fr_add_sites(fr_fields out, const fr_report *report)
{
    fr_add_section(out, "Call sites", "time summed over ranks");
    fr_rows rows = fr_add_table(out, "sites");
    FR_EACH (site, report->profile.sites) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "time_s", "time", fr_time(site->ns));
        fr_set(row, NULL, "share", fr_share_of_all(report, site->ns));
        fr_set(row, "visits", "calls", fr_count(site->visits));
        fr_set(row, "waiting_s", "waiting", fr_timed(report->trace, site->waiting_ns));
        fr_set(row, "critical_s", "critical", fr_timed(report->trace, site->critical_ns));
        fr_set_site(row, "call", fr_trace_source(report->trace), site->id);
    }
}

void fr_add_call_paths(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    size_t count = (size_t)fr_min((int64_t)report->profile.paths.count, MOST_PATHS);
    fr_add_section(out, "Call paths", "%s",
                   count ? "computing time, with each function's callers after it"
                         : "no stack was sampled");
    fr_rows rows = fr_add_table(out, "call_paths");
    for (size_t i = 0; i < count; i++) {
        const fr_path_row *path = &report->profile.paths.at[i];
        fr_fields row = fr_add_row(&rows), callers = fr_add_array(row, "callers");
        const char *text = fr_name(source, path->function);
        fr_set(row, "function", NULL, fr_string(text));
        size_t depth = 0;
        for (uint32_t frame = path->frame; frame != FR_NONE;
             frame = fr_frame_at(source, frame)->caller) {
            char *caller = fr_describe_place(source, fr_frame_at(source, frame)->place);
            if (row.is_shown && depth++ <= CALLERS_SHOWN)
                text = fr_keep(out,
                               fr_format("%s < %s", text, depth > CALLERS_SHOWN ? "..." : caller));
            fr_set(callers, "", NULL, fr_owned(caller));
        }
        fr_set(row, "time_s", "time", fr_time(path->ns));
        fr_set(row, NULL, "share", fr_share_of_all(report, path->ns));
        fr_set(row, NULL, "path", fr_string(text));
    }
}
