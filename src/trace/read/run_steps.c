#include "trace/read/run_steps.h"

#include <math.h>

typedef struct {
    fr_step step;
    uint32_t number; /* in order of finding */
    uint32_t file, command; /* of the latest of its processes */
} draft;
typedef FR_VEC(draft) drafts;

FR_ORDERING(by_start, draft, FR_ORDER(!x->step.ranks, !y->step.ranks), FR_UP(step.begin_ns),
            FR_UP(number))

/* A counter is taken to rise evenly between two readings. */
static double cpu_until(const fr_series *load, int64_t ns)
{
    if (!load->count)
        return 0;
    const fr_reading *after =
                         &load->at[FR_FIRST_WHERE(i, 0, load->count - 1, load->at[i].ns >= ns)],
                     *before = after > load->at ? after - 1 : after;
    double part = after->ns > before->ns ? (double)(fr_min(ns, after->ns) - before->ns) /
                                               (double)(after->ns - before->ns)
                                         : 1,
           cpu_ns = 0;
    for (size_t i = FR_LOAD_USER_NS; i <= FR_LOAD_SYSTEM_NS; i++)
        cpu_ns += (1 - part) * (double)before->counters[i] + part * (double)after->counters[i];
    return cpu_ns;
}

double fr_run_cpu_ns(const fr_run_file *file, const fr_run_process *process, int64_t begin_ns,
                     int64_t end_ns)
{
    return cpu_until(&process->process.load, end_ns - file->shift_ns) -
           cpu_until(&process->process.load, begin_ns - file->shift_ns);
}

/* Launchers may run within each other, as mpirun does in srun. The inner ones are asked first. */
static uint32_t count_launched(const fr_source *source, const fr_process *process)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS",
                                        "FLUX_JOB_SIZE"};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        int64_t count = strtoll(fr_setting(source, process, names[i]).text, NULL, 10);
        if (count > 0)
            return (uint32_t)fr_min(count, FR_MAX_RANKS);
    }
    return 0;
}

static void add_process(const fr_source *source, drafts *all, uint32_t number,
                        const fr_run_file *file, fr_run_process *process)
{
    int64_t begin_ns = process->begin_ns + file->shift_ns;
    FR_EXTEND(*all, (size_t)number + 1);
    draft *to = &all->at[number];
    if (!to->step.process_count)
        *to = (draft){{.program = process->process.program,
                       .ranks = process->job_size,
                       .launched = count_launched(source, &process->process),
                       .is_alike = true,
                       .begin_ns = begin_ns},
                      number,
                      FR_NONE,
                      0};
    to->step.is_alike &=
        process->command && (to->file != process->file || to->command == process->command);
    to->file = process->file;
    to->command = process->command;
    if (process->has_rank && !process->process.rank)
        to->step.program = process->process.program;
    to->step.process_count++;
    to->step.begin_ns = fr_min(to->step.begin_ns, begin_ns);
    to->step.end_ns = fr_max(to->step.end_ns, process->end_ns + file->shift_ns);
    to->step.cpu_ns += fr_run_cpu_ns(file, process, 0, 2 * FR_MAX_TIME_NS);
    process->process.step = number + 1;
}

/* Jobs that no launcher started share a key, so a rank that comes again begins another step. */
static void find_mpi_jobs(const fr_source *source, fr_run_files files, drafts *all)
{
    FR_SCOPED(fr_index) slots = {0}, jobs = {0};
    FR_AUTO fr_ids taken = {0};
    FR_EACH (file, files) {
        FR_EACH (process, file->processes) {
            process->file = (uint32_t)(file - files.at);
            if (!process->chunks.count || !process->has_rank)
                continue;
            uint64_t key[] = {process->job, process->job_size, process->process.rank};
            uint32_t slot = fr_index_add(&slots, key, sizeof key);
            FR_EXTEND(taken, (size_t)slot + 1);
            key[2] = taken.at[slot]++;
            add_process(source, all, fr_index_add(&jobs, key, sizeof key), file, process);
        }
    }
}

/* Sorts the steps, and gives the processes the new numbers. */
static void put_in_order(fr_run_files files, drafts *all)
{
    FR_SORT(*all, by_start);
    FR_AUTO uint32_t *numbers = FR_NEW(uint32_t, all->count + 1);
    for (uint32_t i = 0; i < all->count; i++) {
        numbers[all->at[i].number + 1] = i + 1;
        all->at[i].number = i;
    }
    FR_EACH (file, files)
        FR_EACH (process, file->processes)
            process->process.step = numbers[process->process.step];
}

/* The launcher of another MPI starts its processes as jobs of one rank each. */
static void find_copies(drafts *all)
{
    draft *first = NULL, *latest = NULL;
    FR_EACH (each, *all) {
        if (each->step.ranks != 1 || each->step.launched < 2)
            continue;
        if (first && each->step.program == first->step.program &&
            each->step.begin_ns < first->step.end_ns &&
            (each->file != latest->file || each->command == latest->command))
            each->step.is_copy = first->step.is_copy = true;
        else
            first = each;
        latest = each;
    }
}

/* An ancestor comes before its descendants, so it has its step by then. */
static void find_other_programs(const fr_source *source, fr_run_files files, drafts *all)
{
    uint32_t jobs = (uint32_t)all->count;
    FR_AUTO fr_map programs = {0};
    FR_EACH (file, files) {
        FR_EACH (process, file->processes) {
            uint32_t inherited =
                process->ancestor ? file->processes.at[process->ancestor - 1].process.step : 0;
            if (process->ancestor)
                file->processes.at[process->ancestor - 1].process.is_parent = true;
            /* A shell may be recorded only after its children, which then do not know it. */
            process->process.is_parent |= fr_is_shell(source, &process->process);
            if (process->has_rank)
                continue;
            if (inherited && inherited <= jobs) {
                process->process.step = inherited;
            } else if (process->chunks.count) {
                uint64_t jobs_before = FR_FIRST_WHERE(
                    i, 0, jobs, all->at[i].step.begin_ns > process->begin_ns + file->shift_ns);
                add_process(
                    source, all,
                    jobs + fr_map_number(&programs, jobs_before << 32 | process->process.program),
                    file, process);
            }
        }
    }
}

static void count_cpus(fr_outline *outline, fr_run_files files)
{
    FR_AUTO fr_map hosts = {0};
    FR_EACH (file, files) {
        if (!file->measured.cpus.count || fr_map_set(&hosts, file->host, 1))
            continue;
        FR_AUTO fr_ids cores = {0};
        FR_EACH (cpu, file->measured.cpus)
            FR_PUSH(cores, cpu->core);
        fr_ids_make_set(&cores);
        outline->cpus += (uint32_t)file->measured.cpus.count;
        outline->cores += (uint32_t)cores.count;
    }
}

typedef struct {
    uint32_t host;
    int64_t ns;
    double bytes;
} change;

FR_ORDERING(by_host_and_time, change, FR_UP(host), FR_UP(ns), FR_DOWN(bytes))

static uint64_t find_peak_bytes(fr_run_files files)
{
    FR_AUTO FR_VEC(change) changes = {0};
    FR_EACH (file, files) {
        FR_EACH (process, file->processes) {
            double bytes = (double)process->process.peak_bytes;
            FR_PUSH(changes, (change){file->host, process->begin_ns, bytes});
            FR_PUSH(changes, (change){file->host, process->end_ns, -bytes});
        }
    }
    FR_SORT(changes, by_host_and_time);
    double bytes = 0, most = 0;
    FR_EACH (each, changes)
        most = fmax(most, bytes += each->bytes);
    return (uint64_t)fmin(most, 0x1p62);
}

/* `record` may have run on another host, whose wall clock differs. So its date only says where the
 * steps lie within the command, which must hold them all. */
static void place_command(fr_source *source, const fr_run_file *first)
{
    fr_outline *outline = &source->outline;
    outline->begin_ns = INT64_MAX;
    FR_EACH (step, outline->steps) {
        outline->begin_ns = fr_min(outline->begin_ns, step->begin_ns);
        outline->end_ns = fr_max(outline->end_ns, step->end_ns);
    }
    if (source->command_ns <= outline->end_ns - outline->begin_ns)
        return;
    outline->begin_ns = fr_clamp(outline->date_ns - first->wall_offset_ns + first->shift_ns,
                                 outline->end_ns - source->command_ns, outline->begin_ns);
    outline->end_ns = outline->begin_ns + source->command_ns;
}

void fr_run_outline(fr_source *source, fr_run_files files)
{
    FR_AUTO drafts all = {0};
    find_mpi_jobs(source, files, &all);
    put_in_order(files, &all);
    find_copies(&all);
    source->step_count = (uint32_t)fr_max((int64_t)all.count, 1);
    find_other_programs(source, files, &all);
    put_in_order(files, &all);
    FR_EACH (each, all)
        FR_PUSH(source->outline.steps, each->step);
    count_cpus(&source->outline, files);
    source->outline.peak_bytes = find_peak_bytes(files);
    if (all.count)
        place_command(source, files.at);
}
