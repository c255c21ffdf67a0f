/* Energy, as text and as JSON. */
#include <math.h>

#include "base/text/text.h"
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

static const char *const kinds[FR_ENERGY_COUNT] = {"joules", "node_joules", "cpu_joules",
                                                   "memory_joules", "gpu_joules"};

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
    for (size_t i = 0; i < source->hosts.count; i++)
        if (!source->hosts.at[i].energy_kinds && source->hosts.at[i].sensors)
            return fr_name(source, source->hosts.at[i].sensors);
    return source->has.host_load ? "the sensors were read fewer than two times"
                                 : "an imported trace has its readings among the metrics of --load";
}

void fr_view_energy_line(const fr_report *report, FILE *out)
{
    const fr_energy *energy = &report->energy;
    size_t hosts = fr_trace_source(report->trace)->hosts.count;
    double batch = batch_joules(report->trace);
    if (!energy->measured && isnan(batch))
        return;
    fputs("  Energy: ", out);
    if (energy->measured)
        fputs(fr_show_unit(energy->joules, "J").text, out);
    if (energy->measured && fr_energy_covers(energy))
        fprintf(out, " (%s)", fr_energy_covers(energy));
    if (energy->measured)
        fprintf(out, ", a mean of %s; %s of it while waiting",
                fr_show_unit(energy->joules / seconds_of(report), "W").text,
                fr_show_share(energy->split.total.waiting_ns, energy->joules * 1e9).text);
    if (energy->measured && energy->measured_hosts < hosts)
        fprintf(out, ", on %zu of %zu hosts", energy->measured_hosts, hosts);
    if (!isnan(batch))
        fprintf(out, "%sSlurm counts %s", energy->measured ? ". " : "",
                fr_show_unit(batch, "J").text);
    fputc('\n', out);
}

static fr_label joules_or_blank(double joules)
{
    return isnan(joules) ? (fr_label){""} : fr_show_unit(joules, "J");
}

static void print_hosts(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_table table = {.align = "rrrrrrrl"};
    fr_table_row(&table, "energy\tmean\tpeak\tenergy-delay\tCPUs\tmemory\tGPUs\thost");
    for (size_t i = 0; i < source->hosts.count && i < top; i++) {
        const double *joules = report->energy.hosts[i], seconds = seconds_of(report);
        const char *name = fr_name(source, source->hosts.at[i].name),
                   *sensors = fr_name(source, source->hosts.at[i].sensors);
        double peak = 0;
        for (size_t k = 0; k < report->energy.intervals; k++)
            peak = fmax(peak, report->energy.watts[i * report->energy.intervals + k]);
        if (isnan(joules[FR_ENERGY_TOTAL]))
            fr_table_row(&table, "not measured\t\t\t\t\t\t\t%s: %s", name, sensors);
        else
            fr_table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s, from %s",
                         fr_show_unit(*joules, "J").text, fr_show_unit(*joules / seconds, "W").text,
                         fr_show_unit(peak, "W").text, fr_show_unit(*joules * seconds, "J s").text,
                         joules_or_blank(joules[FR_ENERGY_CPU]).text,
                         joules_or_blank(joules[FR_ENERGY_MEMORY]).text,
                         joules_or_blank(joules[FR_ENERGY_GPU]).text, name, sensors);
    }
    fr_table_finish(&table, out);
    fr_table_rest(source->hosts.count, top, out);
}

static void print_regions(const fr_report *report, size_t top, FILE *out)
{
    const fr_profile *split = &report->energy.split;
    fr_table table = {.align = "rrrl"};
    fr_table_row(&table, "energy\tshare\twaiting\tfunction");
    for (size_t i = 0; i < split->regions.count && i < top; i++) {
        const fr_region_row *row = &split->regions.at[i];
        if (row->inclusive_ns > 0)
            fr_table_row(&table, "%s\t%s\t%s\t%s", fr_show_unit(row->inclusive_ns / 1e9, "J").text,
                         fr_show_share(row->inclusive_ns, report->energy.joules * 1e9).text,
                         joules_or_blank(row->waiting_ns > 0 ? row->waiting_ns / 1e9 : NAN).text,
                         fr_trace_name(report->trace, row->name));
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(split->regions.count, top, out);
}

void fr_view_energy(const fr_report *report, size_t top, FILE *out)
{
    if (!report->energy.measured) {
        fr_text_wrap(out, (size_t)fprintf(out, "\nEnergy: not measured: ") - 1,
                     why_not_measured(fr_trace_source(report->trace)));
        return;
    }
    const char *covers = fr_energy_covers(&report->energy);
    fprintf(out, "\nEnergy: of %s, shared among the job's threads by their time\n\n",
            covers ? covers : "whole hosts");
    print_hosts(report, top, out);
    print_regions(report, top, out);
}

static void add_power(json_t *object, double joules, double seconds)
{
    fr_json_set(object, "joules", fr_json_real(joules));
    fr_json_set(object, "mean_watts", fr_json_real(joules / seconds));
    fr_json_set(object, "energy_delay_js", fr_json_real(joules * seconds));
}

void fr_add_energy_json(json_t *result, const fr_report *report)
{
    const fr_energy *energy = &report->energy;
    const fr_source *source = fr_trace_source(report->trace);
    double batch = batch_joules(report->trace), seconds = seconds_of(report);
    if (!energy->measured && isnan(batch)) {
        fr_json_set(result, "energy", json_null());
        return;
    }
    json_t *object = fr_json_add_object(result, "energy");
    add_power(object, energy->measured ? energy->joules : batch, seconds);
    const char *covers = fr_energy_covers(energy);
    fr_json_set(object, "covers",
                energy->measured ? json_string(covers ? covers : "whole hosts") : json_null());
    fr_json_set(object, "batch_joules", fr_json_real(batch));
    fr_json_set(object, "waiting_joules",
                fr_json_real(energy->measured ? energy->split.total.waiting_ns / 1e9 : NAN));
    json_t *hosts = fr_json_add_array(object, "by_host"),
           *regions = fr_json_add_array(object, "regions");
    for (size_t i = 0; i < source->hosts.count; i++) {
        json_t *row = fr_json_add_row(hosts);
        fr_json_set(row, "host", fr_json_name(source, source->hosts.at[i].name));
        fr_json_set(row, "sensors", fr_json_name(source, source->hosts.at[i].sensors));
        add_power(row, energy->hosts[i][FR_ENERGY_TOTAL], seconds);
        for (size_t kind = FR_ENERGY_NODE; kind < FR_ENERGY_COUNT; kind++)
            fr_json_set(row, kinds[kind], fr_json_real(energy->hosts[i][kind]));
        json_t *watts = fr_json_add_array(row, "watts");
        for (size_t k = 0; k < energy->intervals && !isnan(*energy->hosts[i]); k++)
            json_array_append_new(watts, fr_json_real(energy->watts[i * energy->intervals + k]));
    }
    for (size_t i = 0; i < energy->split.regions.count; i++) {
        const fr_region_row *region = &energy->split.regions.at[i];
        if (region->inclusive_ns <= 0)
            continue;
        json_t *row = fr_json_add_row(regions);
        fr_json_set(row, "name", json_string(fr_name(source, region->name)));
        fr_json_set(row, "kind", json_string(fr_region_kind_name(region->kind)));
        fr_json_set(row, "joules", json_real(region->inclusive_ns / 1e9));
        fr_json_set(row, "waiting_joules", json_real(region->waiting_ns / 1e9));
    }
}
