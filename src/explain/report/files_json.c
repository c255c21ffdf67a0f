/* File I/O and the system load as JSON. */
#include "base/text/text.h"
#include "explain/report/results.h"
#include "present/json.h"

static void set_count(json_t *row, const char *key, uint64_t count)
{
    fr_json_set(row, key, fr_json_count(count));
}

static void add_details(json_t *row, const fr_file_sums *sums)
{
    json_t *errors = fr_json_add_object(row, "errors"),
           *sizes = fr_json_add_array(row, "request_sizes");
    for (size_t i = 0; i < FR_KEPT_ERRORS && sums->errors[i].number; i++)
        set_count(errors, fr_file_error_text(sums->errors[i].number), sums->errors[i].count);
    for (size_t i = 0; i < FR_REQUEST_CLASSES; i++) {
        if (!sums->requests[0][i] && !sums->requests[1][i])
            continue;
        json_t *size = fr_json_add_row(sizes);
        set_count(size, "from_bytes", fr_request_classes[i]);
        set_count(size, "reads", sums->requests[0][i]);
        set_count(size, "writes", sums->requests[1][i]);
    }
    fr_json_set(row, "mpi_io", NULL);
    if (!sums->mpi.calls)
        return;
    json_t *mpi = fr_json_add_object(row, "mpi_io");
    set_count(mpi, "opens", sums->mpi.opens);
    set_count(mpi, "reads", sums->mpi.transfers[0]);
    set_count(mpi, "writes", sums->mpi.transfers[1]);
    set_count(mpi, "syncs", sums->mpi.syncs);
    set_count(mpi, "collective", sums->mpi.collective);
    set_count(mpi, "bytes_read", sums->mpi.bytes[0]);
    set_count(mpi, "bytes_written", sums->mpi.bytes[1]);
}

static void add_sums(json_t *row, const fr_file_sums *sums)
{
    static const char *const actions[FR_FILE_ACTION_COUNT] = {
        [FR_FILE_OPEN] = "opens",    [FR_FILE_CLOSE] = "closes", [FR_FILE_READ] = "reads",
        [FR_FILE_WRITE] = "writes",  [FR_FILE_SEEK] = "seeks",   [FR_FILE_SYNC] = "syncs",
        [FR_FILE_FLUSH] = "flushes", [FR_FILE_LOCK] = "locks"};
    for (size_t i = 0; i < FR_FILE_ACTION_COUNT; i++)
        if (actions[i])
            set_count(row, actions[i], sums->done[i]);
    set_count(row, "metadata", fr_metadata_calls(sums));
    set_count(row, "calls", sums->calls);
    set_count(row, "failed", sums->failed);
    set_count(row, "buffered", sums->buffered);
    set_count(row, "bytes_read", sums->bytes[0]);
    set_count(row, "bytes_written", sums->bytes[1]);
    set_count(row, "bytes_mapped", sums->mapped_bytes);
    fr_json_set(row, "seconds", fr_json_seconds(sums->ns));
    fr_json_set(row, "read_s", fr_json_seconds(sums->action_ns[FR_FILE_READ]));
    fr_json_set(row, "write_s", fr_json_seconds(sums->action_ns[FR_FILE_WRITE]));
    fr_json_set(row, "sync_s",
                fr_json_seconds(sums->action_ns[FR_FILE_SYNC] + sums->action_ns[FR_FILE_FLUSH]));
    fr_json_set(row, "bytes_per_s",
                json_real(((double)sums->bytes[0] + (double)sums->bytes[1]) / sums->ns * 1e9));
    fr_json_set(row, "order",
                fr_access_pattern(sums) ? json_string(fr_access_pattern(sums)) : NULL);
    set_count(row, "ranks", sums->processes);
    set_count(row, "writers", sums->writers);
    add_details(row, sums);
}

static json_t *add_file_row(json_t *array, const fr_source *source, const char *path, uint32_t file,
                            const fr_file_sums *sums)
{
    json_t *row = fr_json_add_row(array);
    if (path)
        fr_json_set(row, "path", fr_json_text(fr_text_printable(path)));
    fr_json_set(row, "filesystem", fr_json_name(source, source->files.at[file].type));
    fr_json_set(row, "mount", fr_json_name(source, source->files.at[file].mount));
    add_sums(row, sums);
    return row;
}

static void add_files(json_t *result, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    const fr_file_profile *profile = &report->files;
    json_t *files = fr_json_add_array(result, "files"),
           *patterns = fr_json_add_array(result, "file_patterns");
    for (size_t i = 0; i < profile->files.count + profile->other_files.count; i++) {
        bool listed = i < profile->files.count;
        const fr_file_sums *sums =
            listed ? &profile->files.at[i] : &profile->other_files.at[i - profile->files.count];
        json_t *row =
            listed ? add_file_row(files, source, fr_file_path(source, sums->id), sums->id, sums)
                   : add_file_row(files, source, fr_file_pattern_at(trace, sums->id)->path,
                                  fr_file_pattern_at(trace, sums->id)->file, sums);
        bool is_pattern = !listed || source->files.at[sums->id].is_pattern;
        fr_json_set(row, "is_pattern", json_boolean(is_pattern));
        fr_json_set(row, "shared", is_pattern ? NULL : json_boolean(sums->processes > 1));
    }
    for (size_t i = 0; i < profile->patterns.count && i < FR_LISTED_FILES; i++) {
        const fr_file_pattern *pattern = fr_file_pattern_at(trace, profile->patterns.at[i].id);
        json_t *row =
            add_file_row(patterns, source, pattern->path, pattern->file, &profile->patterns.at[i]);
        set_count(row, "files", pattern->file_count);
        fr_json_set(row, "has_more_files", json_boolean(pattern->has_more));
    }
}

void fr_add_files_json(json_t *result, const fr_report *report)
{
    static const char *const keys[] = {"files",      "file_patterns", "filesystems",
                                       "file_ranks", "file_sites",    "file_totals"};
    const fr_source *source = fr_trace_source(report->trace);
    const fr_file_profile *profile = &report->files;
    for (size_t i = 0; i < FR_COUNT(keys); i++)
        fr_json_set(result, keys[i], NULL);
    if (!source->has.file_calls)
        return;
    add_files(result, report);
    json_t *filesystems = fr_json_add_array(result, "filesystems"),
           *ranks = fr_json_add_array(result, "file_ranks"),
           *sites = fr_json_add_array(result, "file_sites");
    for (size_t i = 0; i < profile->filesystems.count; i++)
        add_file_row(filesystems, source, NULL, profile->filesystems.at[i].id,
                     &profile->filesystems.at[i]);
    for (size_t i = 0; i < profile->processes.count; i++) {
        json_t *row = fr_json_add_row(ranks);
        set_count(row, "rank", source->processes.at[profile->processes.at[i].id].rank);
        add_sums(row, &profile->processes.at[i]);
    }
    for (const fr_file_sums *sums = profile->sites.at;
         sums < profile->sites.at + profile->sites.count; sums++) {
        const fr_site *site = fr_site_at(source, sums->id);
        json_t *row = fr_json_add_row(sites);
        fr_json_set(row, "call", fr_json_name(source, site->callee));
        fr_json_set(row, "library", fr_json_name(source, site->library));
        fr_json_set_place(row, source, site->frames[0]);
        fr_json_set(row, "path",
                    fr_json_text(fr_text_printable(
                        fr_file_pattern_at(report->trace, sums->main_pattern)->path)));
        add_sums(row, sums);
    }
    add_sums(fr_json_add_object(result, "file_totals"), &profile->total);
}

static void add_counters(json_t *row, const double *counters, bool is_host)
{
    static const char *const process_keys[] = {
        "user_s",          "system_s",     "io_wait_s",   "voluntary_switches",
        "forced_switches", "minor_faults", "major_faults"};
    static const char *const host_keys[] = {"user_s", "system_s", "io_wait_s", "stolen_s",
                                            "idle_s"};
    for (size_t i = 0; i < (is_host ? FR_COUNT(host_keys) : FR_COUNT(process_keys)); i++)
        fr_json_set(row, (is_host ? host_keys : process_keys)[i],
                    is_host || i <= FR_LOAD_IO_WAIT_NS ? fr_json_seconds(counters[i])
                                                       : fr_json_rounded(counters[i]));
    if (is_host)
        fr_json_set(row, "load_average",
                    json_real(__builtin_rint(counters[FR_HOST_LOAD_PERCENT]) / 100));
}

static void add_history(json_t *row, const fr_system_load *load, size_t member, bool is_host)
{
    const fr_load_change *table = is_host ? load->hosts : load->processes;
    add_counters(row, fr_load_row(load, table, member, 0), is_host);
    json_t *intervals = fr_json_add_array(row, "intervals");
    for (size_t i = 1; i <= load->intervals; i++)
        add_counters(fr_json_add_row(intervals), fr_load_row(load, table, member, i), is_host);
}

void fr_add_load_json(json_t *result, const fr_report *report)
{
    const fr_system_load *load = &report->load;
    const fr_source *source = fr_trace_source(report->trace);
    fr_json_set(result, "load", NULL);
    if (!load->measured)
        return;
    json_t *object = fr_json_add_object(result, "load"),
           *ranks = fr_json_add_array(object, "ranks"), *hosts = fr_json_add_array(object, "hosts");
    fr_json_set(object, "interval_s", fr_json_seconds((double)load->interval_ns));
    for (size_t i = 0; i < source->processes.count; i++) {
        json_t *row = fr_json_add_row(ranks);
        set_count(row, "rank", source->processes.at[i].rank);
        add_history(row, load, i, false);
    }
    for (size_t i = 0; i < source->hosts.count; i++) {
        json_t *row = fr_json_add_row(hosts);
        fr_json_set(row, "host", fr_json_name(source, source->hosts.at[i].name));
        fr_json_set(row, "cpus",
                    fr_json_rounded(fr_load_row(load, load->hosts, i, 0)[FR_HOST_CPUS]));
        add_history(row, load, i, true);
    }
    static const char *const keys[] = {"kernel", "recorded", "other", "missed", "device"};
    const double *const bytes[] = {load->kernel_bytes, load->recorded_bytes, load->other_bytes,
                                   load->missed_bytes, load->device_bytes};
    for (size_t direction = 0; direction < 2; direction++) {
        json_t *counts = fr_json_add_object(object, direction ? "bytes_written" : "bytes_read");
        for (size_t i = 0; i < FR_COUNT(keys); i++)
            fr_json_set(counts, keys[i],
                        load->has_bytes ? fr_json_rounded(bytes[i][direction]) : NULL);
    }
}
