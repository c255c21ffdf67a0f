/* The records of a run that are measurements of its hosts and processes, and not definitions. */
#include "trace/read/run_file.h"

static bool read_reading(fr_series *series, const fr_record *record, size_t first)
{
    if (fr_record_number(record, first) >= FR_MAX_TIME_NS)
        return false;
    fr_reading sample = {.ns = (int64_t)fr_record_number(record, first)};
    for (size_t i = 0; i < FR_LOAD_COUNT; i++)
        sample.counters[i] = fr_record_number(record, first + 1 + i);
    FR_PUSH(*series, sample);
    return true;
}

FR_ORDERING(by_number, fr_cpu, FR_UP(number))

static void read_topology(fr_cpus *cpus, const fr_record *record)
{
    cpus->count = 0;
    for (const uint64_t *at = record->numbers.at; cpus->count < record->numbers.count / 4; at += 4)
        FR_PUSH(*cpus,
                (fr_cpu){(uint32_t)at[0], (uint32_t)at[1], (uint32_t)at[2], (uint32_t)at[3]});
    FR_SORT(*cpus, by_number);
}

/* The reading with the most memory counts: the last may come when all has been freed. */
static void read_memory(fr_process *process, const fr_record *record)
{
    double growth = 0;
    for (size_t i = 0; i < process->node_bytes.count; i++)
        growth -= (double)process->node_bytes.at[i];
    for (size_t i = 1; i < record->numbers.count; i++)
        growth += (double)record->numbers.at[i];
    process->node_bytes.count = growth < 0 ? process->node_bytes.count : 0;
    for (size_t i = 1; i < record->numbers.count && growth >= 0; i++)
        FR_PUSH(process->node_bytes, record->numbers.at[i]);
}

static void read_counts(fr_process *process, const fr_record *record)
{
    for (const uint64_t *at = record->numbers.at + 1; at + 3 <= FR_END(record->numbers); at += 3)
        if (at[1] < FR_HARDWARE_COUNTERS)
            FR_PUSH(process->counts, (fr_counted){(uint32_t)at[0], (uint32_t)at[1], at[2]});
}

static bool read_of_process(fr_run_process *stored, const fr_record *record)
{
    fr_process *process = stored ? &stored->process : NULL;
    uint64_t second = fr_record_number(record, 1), third = fr_record_number(record, 2);
    if (!process || !record->numbers.count)
        return false;
    if (record->tag == FR_RECORD_MEMORY) {
        read_memory(process, record);
    } else if (record->tag == FR_RECORD_COUNTS) {
        read_counts(process, record);
    } else if (record->tag == FR_RECORD_MEMORY_LIMIT) {
        process->limit_bytes = second;
        process->limit_group = third;
    } else if (record->tag == FR_RECORD_SIGNAL) {
        process->signal = (uint8_t)second;
        process->lacked_memory = third;
    }
    return record->tag != FR_RECORD_LOAD || read_reading(&process->load, record, 1);
}

bool fr_run_file_read_measurement(fr_run_file *file, fr_source *source, const fr_record *record)
{
    uint64_t first = fr_record_number(record, 0);
    switch (record->tag) {
    case FR_RECORD_LOAD:
    case FR_RECORD_MEMORY:
    case FR_RECORD_COUNTS:
    case FR_RECORD_MEMORY_LIMIT:
    case FR_RECORD_SIGNAL:
        return read_of_process(fr_run_process_at(file, first), record);
    case FR_RECORD_HOST_LOAD:
        return read_reading(&file->measured.load, record, 0);
    case FR_RECORD_ENERGY:
        return read_reading(&file->measured.energy, record, 0);
    case FR_RECORD_SENSORS:
        file->measured.energy_kinds = (uint32_t)first;
        file->measured.sensors = fr_source_add_name(source, fr_record_text(record, 0));
        return true;
    case FR_RECORD_TOPOLOGY:
        read_topology(&file->measured.cpus, record);
        return true;
    case FR_RECORD_OUTCOME:
        source->exit_status = (uint32_t)first;
        source->command_ns = (int64_t)(fr_record_number(record, 1) % FR_MAX_TIME_NS);
        source->batch_joules = fr_record_number(record, 2);
        source->signal = (uint8_t)fr_record_number(record, 3);
        source->was_killed |= fr_record_number(record, 3) != 0;
        source->has_outcome = true;
        return true;
    default:
        return true;
    }
}

void fr_copy_series(fr_series *to, const fr_series *from, int64_t shift_ns)
{
    for (size_t i = 0; i < from->count; i++) {
        FR_PUSH(*to, from->at[i]);
        FR_LAST(*to).ns = fr_clamp(from->at[i].ns + shift_ns, 0, FR_MAX_TIME_NS);
    }
}

FR_ORDERING(by_time, fr_reading, FR_UP(ns))

/* Each collector counts energy from zero, so of a host's files that with the most readings counts.
 */
void fr_merge_measurements(fr_host *host, const fr_host *measured, int64_t shift_ns)
{
    fr_copy_series(&host->load, &measured->load, shift_ns);
    FR_SORT(host->load, by_time);
    host->vector_bits = (uint32_t)fr_max(host->vector_bits, measured->vector_bits);
    for (size_t i = host->cpus.count; i < measured->cpus.count; i++)
        FR_PUSH(host->cpus, measured->cpus.at[i]);
    if (measured->energy.count < host->energy.count)
        return;
    host->energy.count = 0;
    fr_copy_series(&host->energy, &measured->energy, shift_ns);
    FR_SORT(host->energy, by_time);
    host->energy_kinds = measured->energy_kinds;
    host->sensors = measured->sensors;
}
