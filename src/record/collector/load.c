/* Samples the kernel's counters for a process and for the host. */
#include "format/load.h"

#include <unistd.h>

#include "format/host.h"
#include "record/collector/proc.h"
#include "record/collector/process.h"
#include "record/collector/topology.h"

/* Samples grow further apart with age, so that a job of any length has a few hundred. */
enum { SAMPLES_PER_AGE = 32, MOST_THREADS = 256 };

/* A small budget has space for fewer samples. */
#define FEW_SAMPLES_PER_AGE 4
/* A younger process has hardly touched its memory. */
#define LEAST_MEMORY_AGE_NS (FR_SECOND / 4)
/* A new peak is noted once it is a fiftieth higher, so that a job that grows all the time does not
 * fill the run with these records. */
#define GROWTH_FRACTION 50

void fr_tracked_note_footprint(fr_tracked_process *process, bool exactly)
{
    static const char label[] = "\nCpus_allowed_list:\t";
    char status[8192];
    fr_proc_read(process->space.pid, "status", status, sizeof status);
    uint64_t peak_bytes = 1024 * fr_proc_number(status, "\nVmHWM:");
    char *cpus = strstr(status, label);
    if (!cpus ||
        peak_bytes <= process->peak_bytes + (exactly ? 0 : process->peak_bytes / GROWTH_FRACTION))
        return;
    process->peak_bytes = peak_bytes;
    cpus += strlen(label);
    cpus[strcspn(cpus, "\n")] = '\0';
    fr_record_put(&process->output->records, FR_RECORD_FOOTPRINT,
                  FR_NUMBERS(process->id, peak_bytes), FR_TEXTS(cpus));
}

/* The kernel states these for living threads alone, so the sums may fall when one ends. */
static void count_switches(fr_tracked_process *process, uint64_t *counters)
{
    char text[8192];
    uint64_t sums[2] = {0, 0};
    FR_AUTO fr_ids threads = fr_proc_threads(process->space.pid, MOST_THREADS);
    FR_EACH (thread, threads) {
        fr_proc_read_thread(process->space.pid, *thread, "status", text, sizeof text);
        sums[0] += fr_proc_number(text, "\nvoluntary_ctxt_switches:");
        sums[1] += fr_proc_number(text, "\nnonvoluntary_ctxt_switches:");
    }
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
    if (fr_proc_read(process->space.pid, "io", text, sizeof text)) {
        counters[FR_LOAD_HAS_KERNEL_BYTES] = 1;
        counters[FR_LOAD_KERNEL_READ] = fr_proc_number(text, "rchar:");
        counters[FR_LOAD_KERNEL_WRITTEN] = fr_proc_number(text, "wchar:");
        counters[FR_LOAD_DEVICE_READ] = fr_proc_number(text, "\nread_bytes:");
        counters[FR_LOAD_DEVICE_WRITTEN] = fr_proc_number(text, "\nwrite_bytes:");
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
    fr_put_memory_placement(&output->records, process->id,
                            fr_proc_path(process->space.pid, "numa_maps").text);
    process->memory_due_ns = process->begin_ns + 4 * age_ns;
}

/* One that is ending has given its memory back, and keeps its last reading. */
static void count_memory(const fr_tracked_process *process, uint64_t *counters)
{
    enum { RESIDENT = 1, SHARED, FIELDS };
    char text[256];
    uint64_t pages[FIELDS];
    fr_proc_read(process->space.pid, "statm", text, sizeof text);
    fr_proc_numbers(text, pages, FIELDS);
    if (!pages[RESIDENT])
        return;
    counters[FR_LOAD_RESIDENT_BYTES] = pages[RESIDENT] * (uint64_t)getpagesize();
    counters[FR_LOAD_ANONYMOUS_BYTES] = (pages[RESIDENT] - pages[SHARED]) * (uint64_t)getpagesize();
}

void fr_tracked_take_overflows(fr_tracked_process *process)
{
    size_t counter;
    for (uint64_t address;
         process->overflows && fr_overflows_next(process->overflows, &counter, &address);)
        if (!process->paused && !fr_address_is_in_mpi(&process->space, address))
            fr_tally_add(&process->counts,
                         fr_places_find(process->places, &process->space, address, true),
                         (uint32_t)counter, (double)fr_hardware_counters[counter].period);
}

static void write_counts(fr_tracked_process *process)
{
    FR_AUTO FR_VEC(uint64_t) numbers = {0};
    FR_PUSH(numbers, process->id);
    FR_EACH (cell, process->counts.cells)
        FR_PUSH_ALL(numbers, ((uint64_t[]){cell->row, cell->column, (uint64_t)cell->sum}), 3);
    fr_record_put(&process->output->records, FR_RECORD_COUNTS, numbers.at, numbers.count,
                  FR_NOTHING);
    fr_tally_free(&process->counts);
    process->counts = (fr_tally){0};
}

/* Of a process that is gone, the kernel's last counts stand beside all that was recorded. */
void fr_tracked_note_load(fr_tracked_process *process, bool at_once)
{
    fr_collector_output *output = process->output;
    uint64_t numbers[2 + FR_LOAD_COUNT] = {process->id, (uint64_t)output->now_ns},
                         *counters = process->last_load;
    if (!is_due(output, &process->load_due_ns, process->begin_ns, at_once))
        return;
    fr_proc_stat stat = fr_proc_stat_of(process->space.pid);
    if (stat.exists) {
        counters[FR_LOAD_USER_NS] = stat.user_ns;
        counters[FR_LOAD_SYSTEM_NS] = stat.system_ns;
        counters[FR_LOAD_MINOR_FAULTS] = stat.minor_faults;
        counters[FR_LOAD_MAJOR_FAULTS] = stat.major_faults;
        count_switches(process, counters);
        count_memory(process, counters);
        note_memory(process);
    }
    if (process->counts.cells.count)
        write_counts(process);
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
    fr_proc_numbers(text + 3, ticks, COLUMNS);
    counters[FR_HOST_USER_NS] = fr_proc_ticks_ns(ticks[USER] + ticks[NICE]);
    counters[FR_HOST_SYSTEM_NS] =
        fr_proc_ticks_ns(ticks[SYSTEM] + ticks[INTERRUPTS] + ticks[SOFT_INTERRUPTS]);
    counters[FR_HOST_IO_WAIT_NS] = fr_proc_ticks_ns(ticks[IO_WAIT]);
    counters[FR_HOST_STOLEN_NS] = fr_proc_ticks_ns(ticks[STOLEN]);
    counters[FR_HOST_IDLE_NS] = fr_proc_ticks_ns(ticks[IDLE]);
    fr_read_small_file("/proc/loadavg", text, sizeof text);
    counters[FR_HOST_LOAD_PERCENT] = (uint64_t)(strtod(text, NULL) * 100 + 0.5);
    counters[FR_HOST_CPUS] = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    char memory[1 << 13];
    fr_read_small_file("/proc/vmstat", memory, sizeof memory);
    counters[FR_HOST_HUGE_FAULTS] = fr_proc_number(memory, "\nthp_fault_alloc ");
    fr_record_put(&output->records, FR_RECORD_HOST_LOAD, numbers, FR_COUNT(numbers), FR_NOTHING);
}
