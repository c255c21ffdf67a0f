/* The system load as text. */
#include <math.h>

#include "base/text/units.h"
#include "explain/report/results.h"
#include "present/table.h"

enum { MOST_INTERVALS_SHOWN = 12 };
/* Loading libraries and starting MPI read a little that no wrapper sees. */
#define UNSEEN_BYTES_A_PROCESS 2e6

static fr_label show_rounded(double count)
{
    return fr_show_count((uint64_t)fmin(count + 0.5, 1e18));
}

static int by_system_time(const void *a, const void *b, void *context)
{
    const fr_system_load *load = context;
    const double *x = fr_load_row(load, load->processes, *(const uint32_t *)a, 0),
                 *y = fr_load_row(load, load->processes, *(const uint32_t *)b, 0);
    return FR_ORDER(y[FR_LOAD_SYSTEM_NS] + y[FR_LOAD_IO_WAIT_NS],
                    x[FR_LOAD_SYSTEM_NS] + x[FR_LOAD_IO_WAIT_NS]);
}

static void print_processes(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    size_t count = source->processes.count;
    uint32_t *order = FR_NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (count > top)
        qsort_r(order, count, sizeof *order, by_system_time, (void *)&report->load);
    fr_table table = {.align = "rrrrrrrrl"};
    fr_table_row(&table,
                 "%s\tuser\tsystem\tI/O wait\tswitches\tforced\tpage faults\tfrom disk\thost",
                 fr_member_noun(source));
    for (size_t i = 0; i < count && i < top; i++) {
        const fr_process *process = &source->processes.at[order[i]];
        const double *row = fr_load_row(&report->load, report->load.processes, order[i], 0);
        fr_table_row(
            &table, "%u\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", process->rank,
            fr_show_time(row[FR_LOAD_USER_NS]).text, fr_show_time(row[FR_LOAD_SYSTEM_NS]).text,
            fr_show_time(row[FR_LOAD_IO_WAIT_NS]).text,
            show_rounded(row[FR_LOAD_VOLUNTARY_SWITCHES] + row[FR_LOAD_FORCED_SWITCHES]).text,
            show_rounded(row[FR_LOAD_FORCED_SWITCHES]).text,
            show_rounded(row[FR_LOAD_MINOR_FAULTS] + row[FR_LOAD_MAJOR_FAULTS]).text,
            show_rounded(row[FR_LOAD_MAJOR_FAULTS]).text,
            fr_name(source, source->hosts.at[process->host].name));
    }
    fr_table_finish(&table, out);
    fr_table_rest(count, top, out);
    free(order);
}

/* The caller frees it. */
static char *host_cells(const double *row, double load_percent)
{
    double all_ns = fr_host_time(row);
    return fr_format("%.2f\t%s\t%s\t%s\t%s", load_percent / 100,
                     fr_show_share(row[FR_HOST_USER_NS], all_ns).text,
                     fr_show_share(row[FR_HOST_SYSTEM_NS], all_ns).text,
                     fr_show_share(row[FR_HOST_IO_WAIT_NS], all_ns).text,
                     fr_show_share(row[FR_HOST_IDLE_NS], all_ns).text);
}

static void print_hosts(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_table table = {.align = "rrrrrrrl"};
    fr_table_row(&table, "CPUs\tload average\tuser\tsystem\tI/O wait\tidle\tstolen\thost, with all "
                         "else that ran on it");
    for (size_t i = 0; i < source->hosts.count && i < top; i++) {
        const double *row = fr_load_row(&report->load, report->load.hosts, i, 0);
        char *cells = host_cells(row, row[FR_HOST_LOAD_PERCENT]);
        fr_table_row(&table, "%s\t%s\t%s\t%s", show_rounded(row[FR_HOST_CPUS]).text, cells,
                     fr_show_share(row[FR_HOST_STOLEN_NS], fr_host_time(row)).text,
                     fr_name(source, source->hosts.at[i].name));
        free(cells);
    }
    fputc('\n', out);
    fr_table_finish(&table, out);
    fr_table_rest(source->hosts.count, top, out);
}

static fr_load_change sum_rows(const fr_system_load *load, const fr_load_change *table,
                               size_t members, size_t first, size_t end)
{
    fr_load_change sum = {{0}};
    for (size_t member = 0; member < members; member++)
        for (size_t row = first; row < end; row++)
            for (size_t k = 0; k < FR_LOAD_COUNT; k++)
                sum.counters[k] += fr_load_row(load, table, member, row + 1)[k];
    return sum;
}

static void print_history(const fr_report *report, FILE *out)
{
    const fr_system_load *load = &report->load;
    const fr_source *source = fr_trace_source(report->trace);
    size_t step = (load->intervals + MOST_INTERVALS_SHOWN - 1) / MOST_INTERVALS_SHOWN;
    if (load->intervals < 2)
        return;
    fr_table table = {.align = "rrrrrrlrrrrr"};
    fr_table_row(&table, "until\tuser\tsystem\tI/O wait\tswitches/s\tfaults/s\t|\tload "
                         "average\tuser\tsystem\tI/O wait\tidle");
    for (size_t first = 0; first < load->intervals; first += step) {
        size_t end = (size_t)fr_min((int64_t)(first + step), (int64_t)load->intervals);
        fr_load_change job = sum_rows(load, load->processes, source->processes.count, first, end),
                       hosts = sum_rows(load, load->hosts, source->hosts.count, first, end);
        double ns = fmax((double)((int64_t)(end - first) * load->interval_ns), 1) *
                    (source->mpi ? (double)source->processes.count : 1),
               *rose = job.counters;
        char *cells = host_cells(hosts.counters, hosts.counters[FR_HOST_LOAD_PERCENT] /
                                                     (double)((end - first) * source->hosts.count));
        fr_table_row(
            &table, "%s\t%s\t%s\t%s\t%s\t%s\t|\t%s",
            fr_show_time((double)(fr_trace_window(report->trace).begin_ns +
                                  (int64_t)end * load->interval_ns))
                .text,
            fr_show_share(rose[FR_LOAD_USER_NS], ns).text,
            fr_show_share(rose[FR_LOAD_SYSTEM_NS], ns).text,
            fr_show_share(rose[FR_LOAD_IO_WAIT_NS], ns).text,
            show_rounded((rose[FR_LOAD_VOLUNTARY_SWITCHES] + rose[FR_LOAD_FORCED_SWITCHES]) / ns *
                         1e9)
                .text,
            show_rounded((rose[FR_LOAD_MINOR_FAULTS] + rose[FR_LOAD_MAJOR_FAULTS]) / ns * 1e9).text,
            cells);
        free(cells);
    }
    fprintf(out, "\nOver time: %s on the left, an average host on the right\n\n",
            source->mpi ? "an average rank" : "all processes");
    fr_table_finish(&table, out);
}

static void print_bytes(const fr_system_load *load, FILE *out)
{
    const struct {
        const char *name;
        const double *bytes;
    } rows[] = {{"counted by the kernel", load->kernel_bytes},
                {"  recorded in files", load->recorded_bytes},
                {"  sockets, pipes, terminals, /proc and MPI's own files", load->other_bytes},
                {"  missed", load->missed_bytes},
                {"from and to block devices, also through mmap", load->device_bytes}};
    fprintf(out, "\nBytes%s\n",
            load->has_bytes ? "\n" : ": the kernel's counters were not measured");
    fr_table table = {.align = "rrl"};
    for (size_t i = 0; load->has_bytes && i < FR_COUNT(rows); i++) {
        if (!i)
            fr_table_row(&table, "read\twritten");
        fr_table_row(&table, "%s\t%s\t%s", fr_show_bytes(rows[i].bytes[0]).text,
                     fr_show_bytes(rows[i].bytes[1]).text, rows[i].name);
    }
    fr_table_finish(&table, out);
}

void fr_view_load(const fr_report *report, size_t top, FILE *out)
{
    fputs(report->load.measured ? "\nSystem load\n\n" : "\nSystem load: not measured\n", out);
    if (!report->load.measured)
        return;
    print_processes(report, top, out);
    print_hosts(report, top, out);
    print_history(report, out);
    print_bytes(&report->load, out);
}

void fr_note_missed_bytes(const fr_report *report, fr_notes *notes)
{
    const fr_system_load *load = &report->load;
    const fr_source *source = fr_trace_source(report->trace);
    double least = UNSEEN_BYTES_A_PROCESS * (double)source->processes.count;
    for (size_t i = 0; i < 2 && load->has_bytes; i++) {
        if (load->missed_bytes[i] > fmax(least, 0.05 * load->recorded_bytes[i]))
            FR_PUSH(
                *notes,
                fr_format("The kernel counts %s more %s than was recorded. Direct system calls, "
                          "static or setuid children, wide streams and pauses are not seen.",
                          fr_show_bytes(load->missed_bytes[i]).text, i ? "written" : "read"));
    }
    if (load->has_bytes && !report->files.total.mapped_bytes &&
        load->device_bytes[1] > 2 * load->kernel_bytes[1] + 50 * least)
        FR_PUSH(*notes, fr_format("%s were written to block devices, far more than was recorded. "
                                  "libaio and io_uring are not seen.",
                                  fr_show_bytes(load->device_bytes[1]).text));
    if ((double)report->files.total.mapped_bytes >
        fmax(least, 0.05 * (load->recorded_bytes[0] + load->recorded_bytes[1])))
        FR_PUSH(*notes, fr_format("%s of files were mapped into memory. What is read or written "
                                  "there counts as computing.",
                                  fr_show_bytes((double)report->files.total.mapped_bytes).text));
}
