/* Samples the kernel's counters for a process and for the host. */
#include "format/load.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "format/host.h"
#include "record/collector/process.h"
#include "record/collector/topology.h"

/* Samples grow further apart with age, so that a job of any length has a few hundred. */
enum { SAMPLES_PER_AGE = 32, MOST_THREADS = 256 };

/* A small budget has space for fewer samples. */
#define FEW_SAMPLES_PER_AGE 4
/* A younger process has hardly touched its memory. */
#define LEAST_MEMORY_AGE_NS (FR_SECOND / 4)

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void read_numbers(const char *text, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(text, (char **)&text, 10);
}

static uint64_t ticks_to_ns(uint64_t ticks)
{
    return ticks * (uint64_t)(FR_SECOND / sysconf(_SC_CLK_TCK));
}

static bool read_entry(pid_t pid, const char *name, char *text, size_t size)
{
    char path[320];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return fr_read_small_file(path, text, size) > 0;
}

/* The fields of /proc/PID/stat from the fourth on, which is the parent. */
enum { PARENT, MINOR_FAULTS = 6, MAJOR_FAULTS = 8, USER_TICKS = 10, SYSTEM_TICKS, STAT_FIELDS };

static bool read_stat(pid_t pid, uint64_t fields[STAT_FIELDS])
{
    char text[1024];
    const char *after_name = read_entry(pid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!after_name || strlen(after_name) < 4)
        return false;
    read_numbers(after_name + 3, fields, STAT_FIELDS);
    return true;
}

pid_t fr_parent_of(pid_t pid)
{
    uint64_t fields[STAT_FIELDS];
    return read_stat(pid, fields) ? (pid_t)fields[PARENT] : 0;
}

int64_t fr_cpu_ns_of(pid_t pid)
{
    uint64_t fields[STAT_FIELDS];
    return read_stat(pid, fields) ? (int64_t)ticks_to_ns(fields[USER_TICKS] + fields[SYSTEM_TICKS])
                                  : 0;
}

uint64_t fr_moved_bytes_of(pid_t pid)
{
    /* The process's own file would add what its children have moved. */
    char name[64], text[512];
    snprintf(name, sizeof name, "task/%d/io", (int)pid);
    return read_entry(pid, name, text, sizeof text)
               ? number_after(text, "rchar:") + number_after(text, "wchar:")
               : 0;
}

/* The kernel states these for living threads alone, so the sums may fall when one ends. */
static void count_switches(fr_tracked_process *process, uint64_t *counters)
{
    char path[300], text[8192];
    snprintf(path, sizeof path, "/proc/%d/task", (int)process->space.pid);
    DIR *tasks = opendir(path);
    uint64_t sums[2] = {0, 0};
    int left = MOST_THREADS;
    for (const struct dirent *task; tasks && left-- && (task = readdir(tasks));) {
        snprintf(path, sizeof path, "task/%s/status", task->d_name);
        if (*task->d_name == '.' || !read_entry(process->space.pid, path, text, sizeof text))
            continue;
        sums[0] += number_after(text, "\nvoluntary_ctxt_switches:");
        sums[1] += number_after(text, "\nnonvoluntary_ctxt_switches:");
    }
    if (tasks)
        closedir(tasks);
    for (size_t i = 0; i < 2; i++) {
        process->switches[i] +=
            (uint64_t)fr_max((int64_t)(sums[i] - process->living_switches[i]), 0);
        process->living_switches[i] = sums[i];
        counters[FR_LOAD_VOLUNTARY_SWITCHES + i] = process->switches[i];
    }
}

static void count_bytes(const fr_tracked_process *process, uint64_t *counters)
{
    char text[512];
    if (read_entry(process->space.pid, "io", text, sizeof text)) {
        counters[FR_LOAD_HAS_KERNEL_BYTES] = 1;
        counters[FR_LOAD_KERNEL_READ] = number_after(text, "rchar:");
        counters[FR_LOAD_KERNEL_WRITTEN] = number_after(text, "wchar:");
        counters[FR_LOAD_DEVICE_READ] = number_after(text, "\nread_bytes:");
        counters[FR_LOAD_DEVICE_WRITTEN] = number_after(text, "\nwrite_bytes:");
    }
    for (size_t i = 0; i < 2; i++) {
        counters[FR_LOAD_RECORDED_READ + i] = process->recorded_bytes[i];
        counters[FR_LOAD_OTHER_READ + i] = process->other_bytes[i];
    }
}

static bool is_due(const fr_collector_output *output, int64_t *due_ns, int64_t since_ns,
                   bool at_once)
{
    if (!at_once && (output->now_ns < *due_ns ||
                     fr_budget_is_tight(&output->budget, fr_chunk_writer_bytes(output->writer))))
        return false;
    int64_t samples = fr_budget_is_small(&output->budget) ? FEW_SAMPLES_PER_AGE : SAMPLES_PER_AGE;
    *due_ns = output->now_ns + (output->now_ns - since_ns) / samples;
    return true;
}

/* Reading numa_maps holds up the process's page faults, so it is done ever more rarely. */
static void note_memory(fr_tracked_process *process)
{
    fr_collector_output *output = process->output;
    int64_t age_ns = output->now_ns - process->begin_ns;
    if (output->numa_nodes < 2 || age_ns < LEAST_MEMORY_AGE_NS ||
        output->now_ns < process->memory_due_ns)
        return;
    char *path = fr_format("/proc/%d/numa_maps", (int)process->space.pid);
    fr_put_memory_placement(&output->records, process->id, path);
    free(path);
    process->memory_due_ns = process->begin_ns + 4 * age_ns;
}

/* Of a process that is gone, the kernel's last counts stand beside all that was recorded. */
void fr_tracked_note_load(fr_tracked_process *process, bool at_once)
{
    fr_collector_output *output = process->output;
    uint64_t numbers[2 + FR_LOAD_COUNT] = {process->id, (uint64_t)output->now_ns},
                         *counters = process->last_load, fields[STAT_FIELDS];
    if (!is_due(output, &process->load_due_ns, process->begin_ns, at_once))
        return;
    if (read_stat(process->space.pid, fields)) {
        counters[FR_LOAD_USER_NS] = ticks_to_ns(fields[USER_TICKS]);
        counters[FR_LOAD_SYSTEM_NS] = ticks_to_ns(fields[SYSTEM_TICKS]);
        counters[FR_LOAD_MINOR_FAULTS] = fields[MINOR_FAULTS];
        counters[FR_LOAD_MAJOR_FAULTS] = fields[MAJOR_FAULTS];
        count_switches(process, counters);
        note_memory(process);
    }
    counters[FR_LOAD_IO_WAIT_NS] = process->io_wait_ns;
    count_bytes(process, counters);
    for (size_t i = 0; i < FR_COUNTERS; i++)
        counters[FR_LOAD_CYCLES + i] = fr_counter_read(process->counters[i]);
    memcpy(numbers + 2, counters, sizeof process->last_load);
    fr_record_put(&output->records, FR_RECORD_LOAD, numbers, FR_COUNT(numbers), FR_NOTHING);
}

void fr_note_host_load(fr_collector_output *output, bool at_once)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPTS, SOFT_INTERRUPTS, STOLEN, COLUMNS };
    char text[256];
    uint64_t ticks[COLUMNS], numbers[1 + FR_HOST_COUNT] = {(uint64_t)output->now_ns},
                                         *counters = numbers + 1;
    if (!output->writer || !is_due(output, &output->load_due_ns, output->first_ns, at_once) ||
        fr_read_small_file("/proc/stat", text, sizeof text) < 4)
        return;
    read_numbers(text + 3, ticks, COLUMNS);
    counters[FR_HOST_USER_NS] = ticks_to_ns(ticks[USER] + ticks[NICE]);
    counters[FR_HOST_SYSTEM_NS] =
        ticks_to_ns(ticks[SYSTEM] + ticks[INTERRUPTS] + ticks[SOFT_INTERRUPTS]);
    counters[FR_HOST_IO_WAIT_NS] = ticks_to_ns(ticks[IO_WAIT]);
    counters[FR_HOST_STOLEN_NS] = ticks_to_ns(ticks[STOLEN]);
    counters[FR_HOST_IDLE_NS] = ticks_to_ns(ticks[IDLE]);
    fr_read_small_file("/proc/loadavg", text, sizeof text);
    counters[FR_HOST_LOAD_PERCENT] = (uint64_t)(strtod(text, NULL) * 100 + 0.5);
    counters[FR_HOST_CPUS] = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    fr_record_put(&output->records, FR_RECORD_HOST_LOAD, numbers, FR_COUNT(numbers), FR_NOTHING);
}
