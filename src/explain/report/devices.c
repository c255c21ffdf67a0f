/* The work of accelerators, as text and as JSON. */
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

static double device_time(const fr_report *report)
{
    return (double)fr_traced_ns(report->trace) * report->devices.processes;
}

void fr_view_devices_line(const fr_report *report, FILE *out)
{
    const fr_device_profile *devices = &report->devices;
    if (devices->rows.count)
        fprintf(out, "  Devices: busy %s of the time; kernels %s, copies %s\n",
                fr_show_share(devices->busy_ns, device_time(report)).text,
                fr_show_time(devices->kernel_ns).text, fr_show_time(devices->copy_ns).text);
}

void fr_view_devices(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_device_profile *devices = &report->devices;
    if (!devices->rows.count) {
        fputs("\nDevices: no kernel or copy of OpenCL or CUDA was recorded\n", out);
        return;
    }
    fprintf(out, "\nDevices: time summed over %s\n\n",
            fr_show_many(devices->streams, "stream").text);
    fr_table table = {.align = "rrrrrl"};
    fr_table_row(&table, "time\tshare\tcount\tbytes\tmean delay\twork, and the call that asked");
    for (size_t i = 0; i < devices->rows.count && i < top; i++) {
        const fr_device_row *row = &devices->rows.at[i];
        char *site = row->site == FR_SITE_UNKNOWN ? NULL : fr_describe_site(source, row->site);
        fr_table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s%s%s", fr_show_time(row->ns).text,
                     fr_show_share(row->ns, device_time(report)).text,
                     fr_show_count(row->count).text,
                     row->is_copy ? fr_show_bytes((double)row->bytes).text : "",
                     site ? fr_show_time(row->delay_ns / (double)row->count).text : "",
                     fr_name(source, row->name), site ? ": " : "", site ? site : "");
        free(site);
    }
    fr_table_finish(&table, out);
    fr_table_rest(devices->rows.count, top, out);
}

void fr_add_devices_json(json_t *result, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_device_profile *devices = &report->devices;
    if (!devices->rows.count) {
        fr_json_set(result, "devices", json_null());
        return;
    }
    json_t *object = fr_json_add_object(result, "devices");
    fr_json_set(object, "streams", json_integer(devices->streams));
    fr_json_set(object, "busy_s", fr_json_seconds(devices->busy_ns));
    fr_json_set(object, "kernel_s", fr_json_seconds(devices->kernel_ns));
    fr_json_set(object, "copy_s", fr_json_seconds(devices->copy_ns));
    json_t *rows = fr_json_add_array(object, "work");
    for (const fr_device_row *work = devices->rows.at;
         work < devices->rows.at + devices->rows.count; work++) {
        json_t *row = fr_json_add_row(rows);
        const fr_site *site = fr_site_at(source, work->site);
        fr_json_set(row, "name", json_string(fr_name(source, work->name)));
        fr_json_set(row, "kind", json_string(work->is_copy ? "copy" : "kernel"));
        fr_json_set(row, "count", fr_json_count(work->count));
        fr_json_set(row, "bytes", fr_json_count(work->bytes));
        fr_json_set(row, "time_s", fr_json_seconds(work->ns));
        fr_json_set(row, "delay_s", fr_json_seconds(work->delay_ns));
        fr_json_set(row, "call",
                    fr_json_name(source, work->site == FR_SITE_UNKNOWN ? 0 : site->callee));
        fr_json_set_place(row, source, site->frames[0]);
    }
}
