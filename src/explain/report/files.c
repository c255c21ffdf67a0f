/* File I/O by file, call site, file system and rank. */
#include <string.h>

#include "base/text/text.h"
#include "explain/report/results.h"

enum { LONGEST_PATH = 60 };
/* The first screen names files from this share of the time on. */
#define NOTABLE_FILES 0.01
/* The kernel counts CPU time in ticks, so a share of less than this is too coarse. */
#define LEAST_CPU_NS (100 * (double)FR_MS)

static char *name_pattern(const fr_trace *trace, uint32_t id)
{
    return fr_text_short_path(fr_file_pattern_at(trace, id)->path, LONGEST_PATH);
}

static const char *error_text(uint8_t number)
{
    return number == FR_MPI_FILE_ERROR ? "MPI error" : strerror(number);
}

static double all_bytes(const fr_file_sums *sums)
{
    return (double)sums->bytes[0] + (double)sums->bytes[1];
}

static fr_value bandwidth_of(const fr_file_sums *sums)
{
    return fr_byte_rate(all_bytes(sums) / sums->ns * 1e9);
}

static void add_request_sizes(fr_fields out, const fr_file_sums *sums)
{
    static const char *const names[FR_REQUEST_CLASSES] = {
        "under 64 B", "64 B up", "512 B up", "4 KiB up", "64 KiB up", "1 MiB up", "16 MiB up"};
    fr_rows rows = fr_add_table(out, "request_sizes");
    rows.limit = FR_REQUEST_CLASSES;
    for (size_t i = 0; i < FR_REQUEST_CLASSES; i++) {
        if (!sums->requests[0][i] && !sums->requests[1][i])
            continue;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "from_bytes", NULL, fr_size(fr_request_classes[i]));
        fr_set(row, "reads", "reads", fr_count(sums->requests[0][i]));
        fr_set(row, "writes", "writes", fr_count(sums->requests[1][i]));
        fr_set(row, NULL, "request size", fr_string(names[i]));
    }
}

static void set_mpi_io(fr_fields out, const fr_file_sums *sums)
{
    fr_set(out, "opens", "opens", fr_count(sums->mpi.opens));
    fr_set(out, "reads", "reads", fr_count(sums->mpi.transfers[0]));
    fr_set(out, "bytes_read", "read", fr_size(sums->mpi.bytes[0]));
    fr_set(out, "writes", "writes", fr_count(sums->mpi.transfers[1]));
    fr_set(out, "bytes_written", "written", fr_size(sums->mpi.bytes[1]));
    fr_set(out, "syncs", "syncs", fr_count(sums->mpi.syncs));
    fr_set(out, "collective", NULL, fr_count(sums->mpi.collective));
    fr_set(out, NULL, "collective",
           fr_part_of((double)sums->mpi.collective,
                      (double)(sums->mpi.transfers[0] + sums->mpi.transfers[1])));
}

static void set_sums(fr_fields row, const fr_file_sums *sums)
{
    fr_set(row, "seconds", "time", fr_time(sums->ns));
    fr_set(row, "opens", "opens", fr_count(sums->done[FR_FILE_OPEN]));
    fr_set(row, "reads", "reads", fr_count(sums->done[FR_FILE_READ]));
    fr_set(row, "bytes_read", "read", fr_size(sums->bytes[0]));
    fr_set(row, "writes", "writes", fr_count(sums->done[FR_FILE_WRITE]));
    fr_set(row, "bytes_written", "written", fr_size(sums->bytes[1]));
    fr_set(row, "syncs", "syncs", fr_count(sums->done[FR_FILE_SYNC]));
    fr_set(row, "metadata", "metadata", fr_count(fr_metadata_calls(sums)));
    fr_set(row, "bytes_per_s", "bandwidth", bandwidth_of(sums));
    fr_set(row, "closes", NULL, fr_count(sums->done[FR_FILE_CLOSE]));
    fr_set(row, "seeks", NULL, fr_count(sums->done[FR_FILE_SEEK]));
    fr_set(row, "flushes", NULL, fr_count(sums->done[FR_FILE_FLUSH]));
    fr_set(row, "locks", NULL, fr_count(sums->done[FR_FILE_LOCK]));
    fr_set(row, "calls", NULL, fr_count(sums->calls));
    fr_set(row, "failed", NULL, fr_count(sums->failed));
    fr_set(row, "buffered", NULL, fr_count(sums->buffered));
    fr_set(row, "bytes_mapped", NULL, fr_size(sums->mapped_bytes));
    fr_set(row, "read_s", NULL, fr_time(sums->action_ns[FR_FILE_READ]));
    fr_set(row, "write_s", NULL, fr_time(sums->action_ns[FR_FILE_WRITE]));
    fr_set(row, "sync_s", NULL,
           fr_time(sums->action_ns[FR_FILE_SYNC] + sums->action_ns[FR_FILE_FLUSH]));
    fr_set(row, "order", NULL, fr_string(fr_access_pattern(sums)));
    fr_set(row, "ranks", NULL, fr_count(sums->processes));
    fr_set(row, "writers", NULL, fr_count(sums->writers));
    fr_fields details = fr_shown_if(row, false), errors = fr_add_group(details, "errors");
    for (size_t i = 0; i < FR_KEPT_ERRORS && sums->errors[i].number; i++)
        fr_set(errors, error_text(sums->errors[i].number), NULL, fr_count(sums->errors[i].count));
    add_request_sizes(details, sums);
    if (sums->mpi.calls)
        set_mpi_io(fr_add_group(details, "mpi_io"), sums);
    else
        fr_set(row, "mpi_io", NULL, FR_NULL);
}

static fr_fields add_file_row(fr_rows *rows, const fr_source *source, uint32_t file,
                              const fr_file_sums *sums)
{
    fr_fields row = fr_add_row(rows);
    fr_set(row, "filesystem", NULL, fr_named(source, source->files.at[file].type));
    fr_set(row, "mount", NULL, fr_named(source, source->files.at[file].mount));
    set_sums(row, sums);
    return row;
}

/* People see patterns in the place of single files. */
static void add_single_files(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_rows rows = fr_add_table(fr_shown_if(out, false), "files");
    FR_EACH (sums, report->files.files) {
        fr_fields row = add_file_row(&rows, source, sums->id, sums);
        bool is_pattern = source->files.at[sums->id].is_pattern;
        fr_set(row, "path", NULL, fr_string(fr_file_path(source, sums->id)));
        fr_set(row, "is_pattern", NULL, fr_flag(is_pattern));
        fr_set(row, "shared", NULL, fr_if(!is_pattern, fr_flag(sums->processes > 1)));
    }
    FR_EACH (sums, report->files.other_files) {
        const fr_file_pattern *pattern = fr_file_pattern_at(report->trace, sums->id);
        fr_fields row = add_file_row(&rows, source, pattern->file, sums);
        fr_set(row, "path", NULL, fr_string(pattern->path));
        fr_set(row, "is_pattern", NULL, fr_flag(true));
        fr_set(row, "shared", NULL, FR_NULL);
    }
}

static void add_patterns(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    FR_AUTO uint32_t *sharers = FR_NEW(uint32_t, fr_file_pattern_count(trace));
    FR_EACH (file, report->files.files) {
        uint32_t *most = &sharers[fr_pattern_of_file(trace, file->id)];
        if (!source->files.at[file->id].is_pattern && file->processes > *most)
            *most = file->processes;
    }
    fr_rows rows = fr_add_table(out, "file_patterns"), habits = fr_add_table(out, NULL);
    for (size_t i = 0; i < report->files.patterns.count && i < FR_LISTED_FILES; i++) {
        const fr_file_sums *sums = &report->files.patterns.at[i];
        const fr_file_pattern *pattern = fr_file_pattern_at(trace, sums->id);
        double requests = (double)(sums->done[FR_FILE_READ] + sums->done[FR_FILE_WRITE]);
        fr_fields row = add_file_row(&rows, source, pattern->file, sums);
        fr_set(row, "path", NULL, fr_string(pattern->path));
        fr_set(row, "files", NULL, fr_count(pattern->file_count));
        fr_set(row, "has_more_files", NULL, fr_flag(pattern->has_more));
        fr_set(row, NULL, "file", fr_owned(name_pattern(trace, sums->id)));
        row = fr_add_row(&habits);
        fr_set(row, NULL, "files",
               fr_shown_as(fr_count(pattern->file_count), "%s%s",
                           fr_show_count(pattern->file_count).text, pattern->has_more ? "+" : ""));
        fr_set(row, NULL, "shared by",
               fr_shown_as(fr_if(sharers[sums->id] > 1, fr_count(sharers[sums->id])), "%s",
                           fr_show_many(sharers[sums->id], fr_member_noun(source)).text));
        fr_set(row, NULL, "mean request", fr_rounded_size(all_bytes(sums) / requests));
        fr_set(row, NULL, "order", fr_string(fr_access_pattern(sums)));
        fr_set(row, NULL, "buffered",
               fr_if(sums->buffered, fr_part_of((double)sums->buffered, requests)));
        fr_set(row, NULL, "mapped", fr_size(sums->mapped_bytes));
        fr_set(row, NULL, "type", fr_named(source, source->files.at[pattern->file].type));
        fr_set(row, NULL, "file", fr_owned(name_pattern(trace, sums->id)));
    }
}

static void add_sites(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_rows rows = fr_add_table(out, "file_sites");
    FR_EACH (sums, report->files.sites) {
        const char *path = fr_file_pattern_at(report->trace, sums->main_pattern)->path;
        fr_fields row = fr_add_row(&rows);
        set_sums(fr_shown_if(row, false), sums);
        fr_set(row, NULL, "time", fr_time(sums->ns));
        fr_set(row, NULL, "calls", fr_count(sums->calls));
        fr_set(row, NULL, "bytes", fr_rounded_size(all_bytes(sums)));
        fr_set(row, NULL, "bandwidth", bandwidth_of(sums));
        fr_set(row, NULL, "most on", fr_string(fr_text_basename(path)));
        fr_set(row, "path", NULL, fr_string(path));
        fr_set(row, "library", NULL, fr_named(source, fr_site_at(source, sums->id)->library));
        fr_set_site(row, "call", source, sums->id);
    }
}

static void add_file_systems_and_ranks(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_rows rows = fr_add_table(out, "filesystems");
    FR_EACH (sums, report->files.filesystems) {
        const fr_file *file = &source->files.at[sums->id];
        fr_set(add_file_row(&rows, source, sums->id, sums), NULL, "file system",
               file->type ? fr_owned(fr_format("%s on %s", fr_name(source, file->type),
                                               fr_name(source, file->mount)))
                          : fr_string("unknown"));
    }
    rows = fr_add_table(fr_shown_if(out, source->processes.count > 1), "file_ranks");
    FR_EACH (sums, report->files.processes) {
        const fr_process *process = &source->processes.at[sums->id];
        fr_fields row = fr_add_row(&rows);
        set_sums(row, sums);
        fr_set(row, "rank", fr_member_noun(source), fr_id(process->rank));
        fr_set(row, NULL, "",
               fr_if(!source->mpi, fr_string(fr_text_basename(fr_name(source, process->program)))));
    }
}

/* The JSON has these within each row of sums. */
static void add_failures_and_mpi_io(fr_fields out, const fr_report *report)
{
    fr_rows failures = fr_add_table(fr_for_people(out), NULL), mpi = failures;
    mpi.caption = "Asked of MPI-IO; the tables above count what MPI made of it";
    FR_EACH (sums, report->files.patterns) {
        fr_fields row =
            fr_shown_if(fr_add_weighted_row(&failures, (double)sums->failed), sums->failed);
        fr_set(row, NULL, "failed", fr_count(sums->failed));
        fr_set(row, NULL, "first error", fr_string(error_text(sums->errors[0].number)));
        fr_set(row, NULL, "file", fr_owned(name_pattern(report->trace, sums->id)));
    }
    FR_EACH (sums, report->files.patterns) {
        fr_fields row = fr_shown_if(fr_add_row(&mpi), sums->mpi.calls);
        set_mpi_io(row, sums);
        fr_set(row, NULL, "file", fr_owned(name_pattern(report->trace, sums->id)));
    }
}

void fr_add_files(fr_fields out, const fr_report *report)
{
    static const char *const keys[] = {"files",      "file_patterns", "filesystems",
                                       "file_ranks", "file_sites",    "file_totals"};
    const fr_source *source = fr_trace_source(report->trace);
    const fr_file_sums *total = &report->files.total;
    if (!source->has.file_calls) {
        fr_add_section(out, "Files", "not measured");
        for (size_t i = 0; i < FR_COUNT(keys); i++)
            fr_set(out, keys[i], NULL, FR_NULL);
        return;
    }
    fr_add_section(out, "Files",
                   report->files.patterns.count ? "%s in %s, summed over %s" : "none was used",
                   fr_show_time(total->ns).text, fr_show_many(total->calls, "call").text,
                   source->mpi ? "ranks" : "processes");
    add_single_files(out, report);
    add_patterns(out, report);
    add_sites(out, report);
    add_file_systems_and_ranks(out, report);
    set_sums(fr_add_group(fr_shown_if(out, false), "file_totals"), total);
    add_request_sizes(fr_for_people(out), total);
    add_failures_and_mpi_io(out, report);
}

void fr_add_files_line(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_file_sums *total = &report->files.total, *most = report->files.patterns.at;
    const double *job = report->load.job.counters,
                 cpu_ns = job[FR_LOAD_USER_NS] + job[FR_LOAD_SYSTEM_NS];
    if (total->ns <= NOTABLE_FILES * fr_split_total(&report->account.total))
        return;
    const char *type =
        fr_name(source, source->files.at[fr_file_pattern_at(report->trace, most->id)->file].type);
    const char *kernel =
        cpu_ns < LEAST_CPU_NS
            ? ""
            : fr_keep(out, fr_format(" The kernel took %s of the job's CPU time.",
                                     fr_show_share(job[FR_LOAD_SYSTEM_NS], cpu_ns).text));
    fr_add_line(out, "Files:", "%s read and %s written in %s; %s of that time on %s%s%s%s.%s",
                fr_show_bytes((double)total->bytes[0]).text,
                fr_show_bytes((double)total->bytes[1]).text,
                fr_show_many(total->calls, "call").text, fr_show_share(most->ns, total->ns).text,
                fr_keep(out, name_pattern(report->trace, most->id)), *type ? " (" : "", type,
                *type ? ")" : "", kernel);
}
