#include "format/host.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "base/text/digits.h"
#include "format/link.h"

ssize_t fr_read_small_file(const char *path, char *text, size_t size)
{
    /* Past the C library, whose functions the recorder wraps. */
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : syscall(SYS_read, fd, text, size - 1);
    if (fd >= 0)
        syscall(SYS_close, fd);
    text[length < 0 ? 0 : length] = '\0';
    return length;
}

static uint64_t hash_variables(const char *const *names, size_t count)
{
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++) {
        const char *value = getenv(names[i]);
        if (value)
            key = fr_hash_text(key + i, value);
    }
    return key;
}

/* Hydra puts no job id in the environment. Its proxy, at the other end of PMI_FD, is told the
 * launcher's address, which is the same on all hosts. */
static uint64_t hydra_key(void)
{
    const char *fd = getenv("PMI_FD");
    pid_t proxy = fd ? fr_link_peer((int)fr_read_digits(&fd, 10)) : -1;
    static char words[2048]; /* too large for the stack of a wrapper */
    char path[48];
    stpcpy(fr_put_digits(stpcpy(path, "/proc/"), (uint64_t)proxy, 10), "/cmdline");
    ssize_t length = proxy > 0 ? fr_read_small_file(path, words, sizeof words) : 0;
    uint64_t key = 0;
    const char *previous = "";
    for (const char *word = words; word < words + length; word += strlen(word) + 1) {
        if (strcmp(previous, "--control-port") == 0 || strcmp(previous, "--pgid") == 0)
            key = fr_hash_text(key + 1, word);
        previous = word;
    }
    return key;
}

uint64_t fr_launch_key(void)
{
    static const char *const intel[] = {"I_MPI_HYDRA_UUID"};
    static const char *const mpirun[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri", "PALS_APID",
                                         "FLUX_JOB_ID"};
    static const char *const slurm[] = {"SLURM_JOB_ID", "SLURM_STEP_ID"};
    static const char *const pmi[] = {"PMI_JOBID", "PMI_KVSNAME", "PMI_PORT"};
    uint64_t key = hash_variables(intel, FR_COUNT(intel));
    key = key ? key : hydra_key();
    key = key ? key : hash_variables(mpirun, FR_COUNT(mpirun));
    if (!key && getenv("SLURM_STEP_ID"))
        key = hash_variables(slurm, FR_COUNT(slurm));
    key = key ? key : hash_variables(pmi, FR_COUNT(pmi));
    /* A job that was requeued has the id and the step numbers of its first try. */
    const char *restarts = getenv("SLURM_RESTART_COUNT");
    return key && restarts ? fr_hash_text(key, restarts) : key;
}

bool fr_counter_is_steady(void)
{
#ifdef __x86_64__
    char source[32];
    fr_read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                       sizeof source);
    return strcmp(source, "tsc\n") == 0;
#else
    return false;
#endif
}

static bool is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool fr_is_pseudo_file(const char *path, bool is_file)
{
    return is_under(path, "/proc") || is_under(path, "/sys") || strncmp(path, "/memfd:", 7) == 0 ||
           (!is_file && is_under(path, "/dev") && !is_under(path, "/dev/shm"));
}

int fr_perf_open(bool with_stack)
{
    /* The period is prime and off the millisecond, to keep out of step with the program's loops. */
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = FR_SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC_RAW,
    };
    if (with_stack) {
#ifdef __x86_64__
        attributes.sample_period = FR_STACK_PERIOD_NS;
        attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes.sample_regs_user = 0xff << PERF_REG_X86_AX | 0xff << PERF_REG_X86_R8;
        attributes.sample_stack_user = FR_STACK_BYTES;
#else
        errno = ENOSYS;
        return -1;
#endif
    }
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
