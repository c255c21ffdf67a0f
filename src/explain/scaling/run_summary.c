#include "explain/scaling/run_summary.h"

#include <math.h>

#include "explain/profile/profile.h"
#include "explain/resources/files.h"
#include "explain/resources/traffic.h"
#include "fit/measurements.h"

static fr_run_figures *figures_of(fr_run_summary *run, const char *region)
{
    uint32_t number = fr_index_add_text(&run->regions, region);
    FR_EXTEND(run->figures, (size_t)number + 1);
    return &run->figures.at[number];
}

static void add_job(fr_run_summary *run, const fr_account *account, const fr_split *split,
                    double workers)
{
    const fr_trace *trace = account->trace;
    const fr_source *source = fr_trace_source(trace);
    fr_traffic traffic = fr_traffic_count(trace);
    FR_SCOPED(fr_file_profile) files = fr_file_profile_make(account);
    bool has_events = source->has.event_times, has_io = source->has.file_calls;
    *figures_of(run, FR_WHOLE_JOB) = (fr_run_figures){
        {[FR_RUN_TIME] = (double)fr_runtime_ns(trace) / 1e9,
         [FR_RUN_WAITING] = has_events ? split->ns[FR_WAITING] / workers / 1e9 : NAN,
         [FR_RUN_VISITS] = NAN,
         [FR_RUN_MESSAGES] = has_events ? (double)traffic.count : NAN,
         [FR_RUN_BYTES] = has_events ? (double)traffic.bytes : NAN,
         [FR_RUN_IO_TIME] = has_io ? split->ns[FR_USING_FILES] / workers / 1e9 : NAN,
         [FR_RUN_IO_BYTES] = has_io ? (double)(files.total.bytes[0] + files.total.bytes[1]) : NAN}};
    free(traffic.pairs.at);
}

/* A named region's time is also that of the functions in it, so the two are never added up. */
static void add_regions(fr_run_summary *run, const fr_trace *trace, const fr_profile *profile,
                        const fr_split *split, double workers)
{
    const fr_source *source = fr_trace_source(trace);
    FR_EACH (row, profile->regions) {
        const char *name = fr_name(source, row->name);
        FR_AUTO char *marked = row->kind == FR_REGION_NAMED ? fr_format("%s (region)", name) : NULL;
        bool sleeps = !source->mpi && row->name == fr_place_at(source, FR_PLACE_BLOCKED)->function;
        fr_run_figures *sum = figures_of(run, marked ? marked : name);
        sum->of[FR_RUN_TIME] += (sleeps ? split->blocked_ns : row->exclusive_ns) / workers / 1e9;
        sum->of[FR_RUN_WAITING] += source->has.event_times ? row->waiting_ns / workers / 1e9 : NAN;
        sum->of[FR_RUN_VISITS] += row->kind == FR_REGION_SAMPLED && !source->has.function_visits
                                      ? NAN
                                      : (double)row->visits / workers;
    }
}

fr_run_summary fr_run_summarise(const fr_trace *trace, const char *path)
{
    const fr_source *source = fr_trace_source(trace);
    fr_run_summary run = {.path = fr_copy_text(path),
                          .command = fr_copy_text(fr_name(source, source->command)),
                          .ranks =
                              source->mpi || !source->has.process_tree ? source->rank_count : 0};
    FR_EACH (parameter, source->parameters) {
        fr_index_add_text(&run.parameters, fr_name(source, parameter->name));
        FR_PUSH(run.settings, fr_copy_text(fr_name(source, parameter->value)));
    }
    FR_SCOPED(fr_account) account = fr_account_make(trace);
    FR_SCOPED(fr_profile) profile = fr_profile_make(&account, NULL);
    fr_split split = account.total;
    double workers = fr_mean_workers(trace, &split);
    add_job(&run, &account, &split, workers);
    add_regions(&run, trace, &profile, &split, workers);
    return run;
}

void fr_run_summary_free(fr_run_summary *run)
{
    for (size_t i = 0; i < run->settings.count; i++)
        free(run->settings.at[i]);
    FR_FREE(run->settings.at, run->figures.at, run->path, run->command);
    fr_index_free(&run->parameters);
    fr_index_free(&run->regions);
}
