/* The work of accelerators. */
#include "explain/report/results.h"

static double device_time(const fr_report *report)
{
    return (double)fr_traced_ns(report->trace) * report->devices.processes;
}

void fr_add_devices_line(fr_fields out, const fr_report *report)
{
    const fr_device_profile *devices = &report->devices;
    if (devices->rows.count)
        fr_add_line(out, "Devices:", "busy %s of the time; kernels %s, copies %s",
                    fr_show_share(devices->busy_ns, device_time(report)).text,
                    fr_show_time(devices->kernel_ns).text, fr_show_time(devices->copy_ns).text);
}

void fr_add_devices(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_device_profile *devices = &report->devices;
    if (!devices->rows.count) {
        fr_add_section(out, "Devices", "no kernel or copy of OpenCL or CUDA was recorded");
        fr_set(out, "devices", NULL, FR_NULL);
        return;
    }
    fr_add_section(out, "Devices", "time summed over %s",
                   fr_show_many(devices->streams, "stream").text);
    out = fr_add_group(out, "devices");
    fr_set(out, "streams", NULL, fr_count(devices->streams));
    fr_set(out, "busy_s", "busy", fr_time(devices->busy_ns));
    fr_set(out, "kernel_s", "kernels", fr_time(devices->kernel_ns));
    fr_set(out, "copy_s", "copies", fr_time(devices->copy_ns));
    fr_rows rows = fr_add_table(out, "work");
    FR_EACH (work, devices->rows) {
        fr_fields row = fr_add_row(&rows);
        bool has_call = work->site != FR_SITE_UNKNOWN;
        const fr_site *site = fr_site_at(source, work->site);
        fr_set(row, "time_s", "time", fr_time(work->ns));
        fr_set(row, NULL, "share", fr_part_of(work->ns, device_time(report)));
        fr_set(row, "count", "count", fr_count(work->count));
        fr_set(row, "bytes", "bytes", fr_size(work->bytes));
        fr_set(row, "delay_s", NULL, fr_time(work->delay_ns));
        fr_set(row, NULL, "mean delay",
               fr_if(has_call, fr_time(work->delay_ns / (double)work->count)));
        fr_set(row, "kind", NULL, fr_string(work->is_copy ? "copy" : "kernel"));
        fr_set(row, "name", "work", fr_string(fr_name(source, work->name)));
        fr_set(row, "call", NULL, fr_if(has_call, fr_named(source, site->callee)));
        fr_set_place(row, NULL, source, site->frames[0]);
        fr_set(row, NULL, "asked for by",
               fr_if(has_call, fr_owned(fr_describe_site(source, work->site))));
    }
}
