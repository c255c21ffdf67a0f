/* The tables of file I/O. */
#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "explain/report/results.h"
#include "present/table.h"

enum { LONGEST_PATH = 60 };

static fr_label count_or_blank(uint64_t count)
{
    return count ? fr_show_count(count) : (fr_label){""};
}

static fr_label bytes_or_blank(uint64_t bytes)
{
    return bytes ? fr_show_bytes((double)bytes) : (fr_label){""};
}

static fr_label bandwidth_of(const fr_file_sums *sums)
{
    double bytes = (double)sums->bytes[0] + (double)sums->bytes[1];
    fr_label label = {""};
    if (bytes > 0 && sums->ns > 0)
        snprintf(label.text, sizeof label.text, "%.30s/s",
                 fr_show_bytes(bytes / sums->ns * 1e9).text);
    return label;
}

/* The caller frees it. */
static char *name_pattern(const fr_trace *trace, uint32_t id)
{
    return fr_text_short_path(fr_file_pattern_at(trace, id)->path, LONGEST_PATH);
}

static void start_table(fr_table *table, const char *name)
{
    *table = (fr_table){.align = "rrrrrrrrrl"};
    fr_table_row(table, "time\topens\treads\tread\twrites\twritten\tsyncs\tmetadata\tbandwidth\t%s",
                 name);
}

/* Takes over `name`. */
static void add_sums(fr_table *table, const fr_file_sums *sums, char *name)
{
    fr_table_row(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", fr_show_time(sums->ns).text,
                 count_or_blank(sums->done[FR_FILE_OPEN]).text,
                 count_or_blank(sums->done[FR_FILE_READ]).text, bytes_or_blank(sums->bytes[0]).text,
                 count_or_blank(sums->done[FR_FILE_WRITE]).text,
                 bytes_or_blank(sums->bytes[1]).text, count_or_blank(sums->done[FR_FILE_SYNC]).text,
                 count_or_blank(fr_metadata_calls(sums)).text, bandwidth_of(sums).text, name);
    free(name);
}

typedef enum { BY_PATTERN, BY_FILESYSTEM, BY_PROCESS } row_kind;

static char *name_row(const fr_trace *trace, row_kind kind, uint32_t id)
{
    const fr_source *source = fr_trace_source(trace);
    if (kind == BY_PATTERN)
        return name_pattern(trace, id);
    if (kind == BY_FILESYSTEM)
        return source->files.at[id].type
                   ? fr_format("%s on %s", fr_name(source, source->files.at[id].type),
                               fr_name(source, source->files.at[id].mount))
                   : fr_copy_text("unknown");
    const fr_process *process = &source->processes.at[id];
    return source->mpi ? fr_format("%u", process->rank)
                       : fr_format("%u %s", process->rank,
                                   fr_text_basename(fr_name(source, process->program)));
}

static void print_rows(const fr_trace *trace, const fr_file_rows *rows, row_kind kind, size_t top,
                       FILE *out)
{
    fr_table table;
    start_table(&table, kind == BY_PATTERN      ? "file"
                        : kind == BY_FILESYSTEM ? "file system"
                                                : fr_member_noun(fr_trace_source(trace)));
    for (size_t i = 0; i < rows->count && i < top; i++)
        add_sums(&table, &rows->at[i], name_row(trace, kind, rows->at[i].id));
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(rows->count, top, out);
}

static fr_label usual_request(const fr_file_sums *sums)
{
    uint64_t count = sums->done[FR_FILE_READ] + sums->done[FR_FILE_WRITE];
    return count ? fr_show_bytes(((double)sums->bytes[0] + (double)sums->bytes[1]) / (double)count)
                 : (fr_label){""};
}

static void print_habits(const fr_report *report, size_t top, FILE *out)
{
    const fr_trace *trace = report->trace;
    const fr_file_rows *rows = &report->files.patterns;
    uint32_t *sharers = FR_NEW(uint32_t, fr_file_pattern_count(trace));
    for (const fr_file_sums *file = report->files.files.at;
         file < report->files.files.at + report->files.files.count; file++)
        if (!fr_trace_source(trace)->files.at[file->id].is_pattern &&
            file->processes > sharers[fr_pattern_of_file(trace, file->id)])
            sharers[fr_pattern_of_file(trace, file->id)] = file->processes;
    fr_table table = {.align = "rrrlrrll"};
    fr_table_row(&table, "files\tshared by\tmean request\torder\tbuffered\tmapped\ttype\tfile");
    for (const fr_file_sums *row = rows->at;
         row < rows->at + rows->count && (size_t)(row - rows->at) < top; row++) {
        const fr_file_pattern *pattern = fr_file_pattern_at(trace, row->id);
        char *name = name_pattern(trace, row->id);
        fr_table_row(
            &table, "%s%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", fr_show_count(pattern->file_count).text,
            pattern->has_more ? "+" : "",
            sharers[row->id] > 1
                ? fr_show_many(sharers[row->id], fr_member_noun(fr_trace_source(trace))).text
                : "",
            usual_request(row).text, fr_access_pattern(row) ? fr_access_pattern(row) : "",
            row->buffered ? fr_show_share((double)row->buffered, (double)(row->done[FR_FILE_READ] +
                                                                          row->done[FR_FILE_WRITE]))
                                .text
                          : "",
            bytes_or_blank(row->mapped_bytes).text,
            fr_trace_name(trace, fr_trace_source(trace)->files.at[pattern->file].type), name);
        free(name);
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    free(sharers);
}

static void print_mpi(const fr_report *report, size_t top, FILE *out)
{
    if (!report->files.total.mpi.calls)
        return;
    fputs("\nAsked of MPI-IO; the tables above count what MPI made of it\n\n", out);
    fr_table table = {.align = "rrrrrrl"};
    fr_table_row(&table, "opens\treads\tread\twrites\twritten\tcollective\tfile");
    const fr_file_rows *rows = &report->files.patterns;
    size_t count = 0;
    for (const fr_file_sums *row = rows->at; row < rows->at + rows->count; row++) {
        if (!row->mpi.calls || count++ >= top)
            continue;
        char *name = name_pattern(report->trace, row->id);
        fr_table_row(
            &table, "%s\t%s\t%s\t%s\t%s\t%s\t%s", count_or_blank(row->mpi.opens).text,
            count_or_blank(row->mpi.transfers[0]).text, bytes_or_blank(row->mpi.bytes[0]).text,
            count_or_blank(row->mpi.transfers[1]).text, bytes_or_blank(row->mpi.bytes[1]).text,
            fr_show_share((double)row->mpi.collective,
                          (double)(row->mpi.transfers[0] + row->mpi.transfers[1]))
                .text,
            name);
        free(name);
    }
    fr_table_finish(&table, out);
    fr_table_rest(count, top, out);
}

static void print_sites(const fr_report *report, size_t top, FILE *out)
{
    const fr_file_rows *rows = &report->files.sites;
    fr_table table = {.align = "rrrrll"};
    fr_table_row(&table, "time\tcalls\tbytes\tbandwidth\tmost on\tcall");
    for (size_t i = 0; i < rows->count && i < top; i++) {
        const fr_file_sums *row = &rows->at[i];
        char *site = fr_describe_site(fr_trace_source(report->trace), row->id),
             *file = fr_text_printable(
                 fr_text_basename(fr_file_pattern_at(report->trace, row->main_pattern)->path));
        fr_table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s", fr_show_time(row->ns).text,
                     count_or_blank(row->calls).text,
                     bytes_or_blank(row->bytes[0] + row->bytes[1]).text, bandwidth_of(row).text,
                     file, site);
        free(site);
        free(file);
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(rows->count, top, out);
}

static void print_requests(const fr_file_sums *total, FILE *out)
{
    static const char *const names[FR_REQUEST_CLASSES] = {
        "under 64 B", "64 B up", "512 B up", "4 KiB up", "64 KiB up", "1 MiB up", "16 MiB up"};
    if (!total->done[FR_FILE_READ] && !total->done[FR_FILE_WRITE])
        return;
    fr_table table = {.align = "rrl"};
    fr_table_row(&table, "reads\twrites\trequest size");
    for (size_t i = 0; i < FR_REQUEST_CLASSES; i++)
        if (total->requests[0][i] || total->requests[1][i])
            fr_table_row(&table, "%s\t%s\t%s", count_or_blank(total->requests[0][i]).text,
                         count_or_blank(total->requests[1][i]).text, names[i]);
    fputc('\n', out);
    fr_table_finish(&table, out);
}

static int by_failures(const void *a, const void *b)
{
    return FR_ORDER((*(const fr_file_sums *const *)b)->failed,
                    (*(const fr_file_sums *const *)a)->failed);
}

static void print_failures(const fr_report *report, size_t top, FILE *out)
{
    FR_VEC(const fr_file_sums *) rows = {0};
    for (size_t i = 0; i < report->files.patterns.count; i++)
        if (report->files.patterns.at[i].failed)
            FR_PUSH(rows, &report->files.patterns.at[i]);
    if (!rows.count)
        return;
    qsort((void *)rows.at, rows.count, sizeof(void *), by_failures);
    fr_table table = {.align = "rll"};
    fr_table_row(&table, "failed\tfirst error\tfile");
    for (size_t i = 0; i < rows.count && i < top; i++) {
        char *name = name_pattern(report->trace, rows.at[i]->id);
        fr_table_row(&table, "%s\t%s\t%s", fr_show_count(rows.at[i]->failed).text,
                     fr_file_error_text(rows.at[i]->errors[0].number), name);
        free(name);
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(rows.count, top, out);
    free((void *)rows.at);
}

const char *fr_file_error_text(uint8_t number)
{
    return number == FR_MPI_FILE_ERROR ? "MPI error" : strerror(number);
}

void fr_view_files(const fr_report *report, size_t top, FILE *out)
{
    const fr_trace *trace = report->trace;
    const fr_file_profile *files = &report->files;
    if (!fr_trace_has(trace).file_calls || !files->patterns.count) {
        fprintf(out, "\nFiles: %s\n",
                fr_trace_has(trace).file_calls ? "none was used" : "not measured");
        return;
    }
    fprintf(out, "\nFiles: %s in %s, summed over %s\n", fr_show_time(files->total.ns).text,
            fr_show_many(files->total.calls, "call").text,
            fr_trace_source(trace)->mpi ? "ranks" : "processes");
    print_rows(trace, &files->patterns, BY_PATTERN, top, out);
    print_habits(report, top, out);
    print_sites(report, top, out);
    print_rows(trace, &files->filesystems, BY_FILESYSTEM, top, out);
    if (fr_process_count(trace) > 1)
        print_rows(trace, &files->processes, BY_PROCESS, top, out);
    print_requests(&files->total, out);
    print_failures(report, top, out);
    print_mpi(report, top, out);
}

void fr_view_files_line(const fr_report *report, FILE *out)
{
    const fr_file_sums *total = &report->files.total;
    const double *job = report->load.job.counters,
                 cpu_ns = job[FR_LOAD_USER_NS] + job[FR_LOAD_SYSTEM_NS];
    if (total->ns <= 0.01 * fr_split_total(&report->profile.total))
        return;
    const fr_file_sums *most = report->files.patterns.at;
    const fr_source *source = fr_trace_source(report->trace);
    char *name = name_pattern(report->trace, most->id);
    char *kernel = cpu_ns >= 100 * (double)FR_MS
                       ? fr_format(" The kernel took %s of the job's CPU time.",
                                   fr_show_share(job[FR_LOAD_SYSTEM_NS], cpu_ns).text)
                       : fr_copy_text("");
    const char *type =
        fr_name(source, source->files.at[fr_file_pattern_at(report->trace, most->id)->file].type);
    char *text = fr_format(
        "%s read and %s written in %s; %s of that time on %s%s%s%s.%s",
        fr_show_bytes((double)total->bytes[0]).text, fr_show_bytes((double)total->bytes[1]).text,
        fr_show_many(total->calls, "call").text, fr_show_share(most->ns, total->ns).text, name,
        *type ? " (" : "", type, *type ? ")" : "", kernel);
    fr_text_wrap(out, (size_t)fprintf(out, "  Files:     "), text);
    free(name);
    free(kernel);
    free(text);
}
