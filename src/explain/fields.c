#include "explain/fields.h"

fr_value fr_named(const fr_source *source, uint32_t name)
{
    return fr_string(name ? fr_name(source, name) : NULL);
}

fr_value fr_host_of(const fr_source *source, size_t process)
{
    return fr_named(source, source->hosts.at[source->processes.at[process].host].name);
}

void fr_set_place(fr_fields out, const char *label, const fr_source *source, uint32_t place)
{
    const fr_place *at = fr_place_at(source, place);
    fr_set(out, "where", label, fr_owned(fr_describe_place(source, place)));
    fr_set(out, "function", NULL, fr_named(source, at->function));
    fr_set(out, "source", NULL, fr_named(source, at->file));
    fr_set(out, "line", NULL, fr_if(at->line, fr_id(at->line)));
    fr_set(out, "module", NULL, fr_named(source, at->module));
}

void fr_set_site(fr_fields out, const char *label, const fr_source *source, uint32_t site)
{
    fr_set(out, "call", NULL, fr_named(source, fr_site_at(source, site)->callee));
    fr_set_place(out, NULL, source, fr_site_at(source, site)->frames[0]);
    if (label && out.is_shown)
        fr_set(out, NULL, label, fr_owned(fr_describe_site(source, site)));
}

fr_value fr_timed(const fr_trace *trace, double ns)
{
    return fr_if(fr_trace_has(trace).event_times, fr_time(ns));
}

void fr_add_activity_colours(fr_fields out)
{
    if (!fr_is_for_page(out))
        return;
    fr_rows rows = fr_add_table(out, "activity_colours");
    for (size_t i = 0; i < FR_ACTIVITIES; i++) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "name", NULL, fr_string(fr_activity_words[i].name));
        fr_set(row, "colour", NULL, fr_string(fr_activity_words[i].colour));
    }
}
