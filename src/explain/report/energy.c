/* Energy by host and function. */
#include <math.h>

#include "explain/report/results.h"

static double seconds_of(const fr_report *report)
{
    return (double)fr_max(fr_runtime_ns(report->trace), 1) / 1e9;
}

/* Slurm counts whole steps, so its total fits no part of a run. */
static double batch_joules(const fr_trace *trace)
{
    return fr_trace_source(trace)->batch_joules && !fr_trace_window(trace).end_ns &&
                   fr_trace_source(trace)->step_count <= 1
               ? (double)fr_trace_source(trace)->batch_joules
               : NAN;
}

static const char *why_not_measured(const fr_source *source)
{
    FR_EACH (host, source->hosts)
        if (!host->energy_kinds && host->sensors)
            return fr_name(source, host->sensors);
    return source->has.host_load ? "the sensors were read fewer than two times"
                                 : "an imported trace has its readings among the metrics of --load";
}

void fr_add_energy_line(fr_fields out, const fr_report *report)
{
    const fr_energy *energy = &report->energy;
    const char *covers = fr_energy_covers(energy), *text = "";
    size_t hosts = fr_trace_source(report->trace)->hosts.count;
    double batch = batch_joules(report->trace);
    if (energy->measured)
        text = fr_keep(out, fr_format("%s%s%s%s, a mean of %s; %s of it while waiting",
                                      fr_show_unit(energy->joules, "J").text, covers ? " (" : "",
                                      covers ? covers : "", covers ? ")" : "",
                                      fr_show_unit(energy->joules / seconds_of(report), "W").text,
                                      fr_show_share(energy->waiting_joules, energy->joules).text));
    if (energy->measured && energy->measured_hosts < hosts)
        text =
            fr_keep(out, fr_format("%s, on %zu of %zu hosts", text, energy->measured_hosts, hosts));
    if (!isnan(batch))
        fr_add_line(out, "Energy:", "%s%sSlurm counts %s", text, *text ? ". " : "",
                    fr_show_unit(batch, "J").text);
    else if (energy->measured)
        fr_add_line(out, "Energy:", "%s", text);
}

static void set_power(fr_fields out, double joules, double seconds)
{
    fr_set(out, "joules", "energy", fr_in_unit(joules, "J"));
    fr_set(out, "mean_watts", "mean", fr_in_unit(joules / seconds, "W"));
    fr_set(out, "energy_delay_js", "energy-delay", fr_in_unit(joules * seconds, "J s"));
}

static void add_hosts(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_energy *energy = &report->energy;
    fr_rows rows = fr_add_table(out, "by_host");
    for (size_t i = 0; i < source->hosts.count; i++) {
        const double *joules = energy->hosts[i];
        fr_fields row = fr_add_row(&rows), watts = fr_add_array(row, "watts");
        double peak = NAN;
        for (size_t k = 0; k < energy->intervals && !isnan(joules[FR_ENERGY_TOTAL]); k++) {
            fr_set(watts, "", NULL, fr_real(energy->watts[i * energy->intervals + k], NULL));
            peak = fmax(peak, energy->watts[i * energy->intervals + k]);
        }
        set_power(row, joules[FR_ENERGY_TOTAL], seconds_of(report));
        fr_set(row, NULL, "peak", fr_in_unit(peak, "W"));
        fr_set(row, "node_joules", NULL, fr_real(joules[FR_ENERGY_NODE], NULL));
        fr_set(row, "cpu_joules", "CPUs", fr_in_unit(joules[FR_ENERGY_CPU], "J"));
        fr_set(row, "memory_joules", "memory", fr_in_unit(joules[FR_ENERGY_MEMORY], "J"));
        fr_set(row, "gpu_joules", "GPUs", fr_in_unit(joules[FR_ENERGY_GPU], "J"));
        fr_set(row, "host", "host", fr_named(source, source->hosts.at[i].name));
        fr_set(row, "sensors", "sensors", fr_named(source, source->hosts.at[i].sensors));
    }
}

void fr_add_energy(fr_fields out, const fr_report *report)
{
    const fr_energy *energy = &report->energy;
    const char *covers = fr_energy_covers(energy) ? fr_energy_covers(energy) : "whole hosts";
    double batch = batch_joules(report->trace);
    if (energy->measured)
        fr_add_section(out, "Energy", "of %s, shared among the job's threads by their time",
                       covers);
    else
        fr_add_section(out, "Energy", "not measured: %s",
                       why_not_measured(fr_trace_source(report->trace)));
    if (!energy->measured && isnan(batch)) {
        fr_set(out, "energy", NULL, FR_NULL);
        return;
    }
    out = fr_add_group(fr_shown_if(out, energy->measured), "energy");
    set_power(out, energy->measured ? energy->joules : batch, seconds_of(report));
    fr_set(out, "covers", NULL, fr_if(energy->measured, fr_string(covers)));
    fr_set(out, "batch_joules", "counted by Slurm", fr_in_unit(batch, "J"));
    fr_set(out, "waiting_joules", "while waiting",
           fr_if(energy->measured, fr_in_unit(energy->waiting_joules, "J")));
    add_hosts(out, report);
    fr_rows rows = fr_add_table(out, "regions");
    FR_EACH (region, energy->split.regions) {
        if (region->inclusive_ns <= 0)
            continue;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "joules", "energy", fr_in_unit(region->inclusive_ns / 1e9, "J"));
        fr_set(row, NULL, "share", fr_part_of(region->inclusive_ns / 1e9, energy->joules));
        fr_set(row, "waiting_joules", "waiting", fr_in_unit(region->waiting_ns / 1e9, "J"));
        fr_set(row, "name", "function", fr_string(fr_trace_name(report->trace, region->name)));
        fr_set(row, "kind", NULL, fr_string(fr_region_kind_name(region->kind)));
    }
}
