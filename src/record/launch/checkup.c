#include "record/launch/checkup.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text/units.h"
#include "format/host.h"
#include "record/launch/environment.h"
#include "record/launch/program.h"
#include "record/launch/watch.h"
#include "record/sensors/counters.h"
#include "record/sensors/sensors.h"

/* With less free space, a run of an ordinary job may not fit. */
#define LEAST_FREE_BYTES 1e8

FR_PRINTF(4, 5)
static void add(fr_checkup *checkup, const char *name, fr_checkup_verdict verdict,
                const char *format, ...)
{
    FR_PUSH(checkup->checks, (fr_check){name, verdict, FR_FORMAT_ARGUMENTS(format)});
}

static bool has_own_file(const char *name)
{
    FR_AUTO char *path = fr_own_file(name);
    return access(path, F_OK) == 0;
}

static void check_recording(fr_checkup *checkup)
{
    FR_AUTO char *recorder = fr_own_file(FR_RECORDER_FILE);
    int memory = memfd_create("forerun-check", MFD_CLOEXEC);
    if (memory < 0)
        add(checkup, "MPI calls", FR_CHECK_NO,
            "this kernel refuses memfd_create (%s), which the recorder needs", strerror(errno));
    else if (access(recorder, R_OK) != 0)
        add(checkup, "MPI calls", FR_CHECK_NO, "%s is missing; install Forerun again", recorder);
    else if (!fr_collector_works())
        add(checkup, "MPI calls", FR_CHECK_NO,
            "the collector beside %s does not start (%s); are libdw and libzstd on the library "
            "path?",
            recorder, strerror(errno));
    else
        add(checkup, "MPI calls", FR_CHECK_YES,
            "of Open MPI, the MPICH family and the standard ABI, in dynamically linked programs");
    checkup->can_record = FR_LAST(checkup->checks).verdict == FR_CHECK_YES;
    if (memory >= 0)
        close(memory);
}

static void check_launcher(fr_checkup *checkup)
{
    static const char *const names[] = {"mpirun", "mpiexec", "srun"};
    FR_AUTO char *path = NULL;
    for (size_t i = 0; i < FR_COUNT(names) && !path; i++)
        path = fr_program_locate(names[i], false);
    add(checkup, "launcher", path ? FR_CHECK_YES : FR_CHECK_NO, "%s",
        path ? path
             : "no mpirun, mpiexec or srun is on the PATH; install an MPI or load its module");
}

static void check_sampling(fr_checkup *checkup)
{
    int event = fr_perf_open(false), failure = errno;
    char paranoid[16];
    fr_read_small_file("/proc/sys/kernel/perf_event_paranoid", paranoid, sizeof paranoid);
    if (event >= 0) {
        add(checkup, "functions", FR_CHECK_YES,
            "sampled by perf events, up to 1,000 times a second; source lines need -g");
        close(event);
    } else if (strtol(paranoid, NULL, 10) > 2) {
        add(checkup, "functions", FR_CHECK_LIMITED,
            "sampled by CPU-time timers, at the kernel's tick rate: kernel.perf_event_paranoid is "
            "above 2. An administrator can set it to 2");
    } else {
        add(checkup, "functions", FR_CHECK_LIMITED,
            "sampled by CPU-time timers, at the kernel's tick rate: perf_event_open is refused "
            "(%s), as containers often do",
            strerror(failure));
    }
}

static void check_clocks(fr_checkup *checkup)
{
    char text[96];
    if (fr_read_small_file("/proc/thread-self/schedstat", text, sizeof text) > 0)
        add(checkup, "off-CPU time", FR_CHECK_YES, "as preempted or sleeping");
    else
        add(checkup, "off-CPU time", FR_CHECK_LIMITED,
            "this kernel has no schedstat, so preemption next to a sleep counts as sleep");
    if (fr_counter_is_steady())
        add(checkup, "clock", FR_CHECK_YES, "the cycle counter");
    else
        add(checkup, "clock", FR_CHECK_LIMITED,
            "clock_gettime, which makes each call dearer: the kernel does not keep time with the "
            "x86 cycle counter");
}

static void check_node(fr_checkup *checkup)
{
    add(checkup, "threads", FR_CHECK_YES, "pthreads, and OpenMP on GCC's libgomp or through OMPT");
    add(checkup, "devices", has_own_file(FR_CUDA_FILE) ? FR_CHECK_YES : FR_CHECK_LIMITED,
        "OpenCL; %s",
        has_own_file(FR_CUDA_FILE) ? "CUDA through CUPTI"
                                   : "no CUDA: its toolkit was not found when Forerun was built");
    fr_sensors *sensors = fr_sensors_find(NULL);
    add(checkup, "energy", fr_sensors_kinds(sensors) ? FR_CHECK_YES : FR_CHECK_NO, "%s",
        fr_sensors_describe(sensors));
    fr_sensors_free(sensors);
    int counter = fr_counter_open(0, fr_hardware_counters[0]);
    if (counter < 0) {
        add(checkup, "counters", FR_CHECK_NO,
            "the kernel gives no hardware counters (%s), as in most virtual machines",
            strerror(errno));
        return;
    }
    add(checkup, "counters", FR_CHECK_YES, "cycles, instructions and cache misses");
    close(counter);
}

static void add_part(fr_checkup *checkup, const char *name, bool is_built, const char *what,
                     const char *library)
{
    if (is_built)
        add(checkup, name, FR_CHECK_YES, "%s", what);
    else
        add(checkup, name, FR_CHECK_NO, "%s: %s was not found when Forerun was built", what,
            library);
}

static void check_parts(fr_checkup *checkup)
{
    add_part(checkup, "OTF2", FR_BUILT_OTF2, "reading and writing its archives", "its library");
    add_part(checkup, "decoding", FR_BUILT_ZYDIS, "what sampled instructions do", "Zydis 4");
    add_part(checkup, "fitting", has_own_file("forerun-fit"), "`fit` and `probe`", "LAPACKE");
    add_part(checkup, "demo", has_own_file("heat"), "`demo`", "MPI");
    if (!has_own_file("../libforerun-tasks.so.1") || !*FR_TASKS_LACK)
        add_part(checkup, "tasks", has_own_file("../libforerun-tasks.so.1"),
                 "the runtime, its programs and `study`", "MPI");
    else
        add(checkup, "tasks", FR_CHECK_LIMITED, "the runtime was built without %s", FR_TASKS_LACK);
}

static void check_output(fr_checkup *checkup)
{
    struct statvfs space;
    if (access(".", W_OK) != 0 || statvfs(".", &space) != 0) {
        add(checkup, "output", FR_CHECK_LIMITED,
            "this directory is not writable (%s); give `record` another with -o", strerror(errno));
        return;
    }
    double bytes = (double)space.f_bavail * (double)space.f_frsize;
    add(checkup, "output", bytes < LEAST_FREE_BYTES ? FR_CHECK_LIMITED : FR_CHECK_YES,
        "%s free in this directory", fr_show_bytes(bytes).text);
}

static void check_program(fr_checkup *checkup, const char *word)
{
    FR_AUTO char *path = fr_program_locate(word, true);
    fr_program program = path ? fr_program_inspect(path) : (fr_program){0};
    if (!path)
        add(checkup, "program", FR_CHECK_NO, "%s is no executable here or on the PATH", word);
    else if (program.obstacle)
        add(checkup, "program", FR_CHECK_NO, "%s %s", path, program.obstacle);
    else if (*program.mpi_library)
        add(checkup, "program", FR_CHECK_YES, "%s uses %s", path, program.mpi_library);
    else
        add(checkup, "program", FR_CHECK_LIMITED,
            "%s %s; its files, threads and functions are recorded, and MPI if it loads a shared "
            "MPI library or starts a program that does",
            path, program.is_elf ? "is not linked with MPI directly" : "is a script");
    checkup->can_record &= FR_LAST(checkup->checks).verdict != FR_CHECK_NO;
}

fr_checkup fr_checkup_run(const char *program)
{
    fr_checkup checkup = {0};
    check_recording(&checkup);
    check_launcher(&checkup);
    check_sampling(&checkup);
    check_clocks(&checkup);
    check_node(&checkup);
    check_parts(&checkup);
    check_output(&checkup);
    if (program)
        check_program(&checkup, program);
    return checkup;
}

void fr_checkup_free(fr_checkup *checkup)
{
    FR_EACH (check, checkup->checks)
        free(check->detail);
    free(checkup->checks.at);
}
