#include "recorder/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/host.h"
#include "recorder/call.h"

/* Far enough up that the program's own descriptors keep the numbers they would have had. */
enum { SOCKET_FLOOR = 700, EXIT_WAIT_MS = 1000, LEAVE_WAIT_MS = 10000, SEND_ATTEMPTS = 2000 };
typedef enum { UNWANTED, IDLE, CONNECTING, CONNECTED, FORKED, FAILED } connection;

static struct {
    _Atomic connection state;
    pid_t pid;
    int socket;
    ino_t socket_inode;
    uint64_t key, launch_key;
    int64_t begin_ns;
    bool uses_counter;
    _Atomic bool initialized, finalized, is_alone;
    bool is_launcher, is_shell;
    fr_sampler sampler;
    fr_ring *_Atomic first_ring;
    atomic_flag warned;
    char run[PATH_MAX], collector[PATH_MAX];
} process = {.socket = -1, .warned = ATOMIC_FLAG_INIT};

/* The program may have closed our descriptor, and opened something of its own under its number. */
static bool socket_is_ours(void)
{
    struct stat status;
    return syscall(SYS_fstat, process.socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == process.socket_inode;
}

static void after_fork(void)
{
    int saved = errno;
    fr_thread_disown();
    if (socket_is_ours())
        syscall(SYS_close, process.socket);
    process.socket = -1;
    process.pid = getpid();
    process.initialized = process.finalized = false;
    process.first_ring = NULL;
    process.begin_ns = fr_now_ns();
    process.state = FORKED;
    errno = saved;
}

/* Crowded ranks yield to each other all the time, and a perf event makes each switch dear. */
static bool host_is_crowded(void)
{
    const char *ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    ranks = ranks ? ranks : getenv("MPI_LOCALNRANKS");
    return ranks && strtol(ranks, NULL, 10) > sysconf(_SC_NPROCESSORS_ONLN);
}

static void classify_program(void)
{
    static const char *const daemons[] = {
        "forerun",   "orted",      "prted", "prte", "hydra_pmi_proxy", "hydra_bstrap_proxy",
        "pmi_proxy", "slurmstepd", "ssh",   "rsh"};
    static const char *const shells[] = {"sh", "dash", "bash", "zsh", "ksh", "csh", "tcsh"};
    const char *name = program_invocation_short_name;
    process.is_launcher = fr_is_launcher(name) || fr_is_named(name, daemons, FR_COUNT(daemons));
    process.is_shell = fr_is_named(name, shells, FR_COUNT(shells));
}

/* Runs before the recorder's other constructors. Every process under `record` pays for this. */
__attribute__((constructor(101))) static void read_settings(void)
{
    static const char *const samplers[] = {"off", "perf", "timer"};
    const char *run = getenv(FR_ENV_RUN), *key = getenv(FR_ENV_KEY),
               *sample = getenv(FR_ENV_SAMPLE);
    Dl_info library;
    if (!run || !key || !dladdr(&process, &library) || !strrchr(library.dli_fname, '/'))
        return;
    int saved = errno;
    process.begin_ns = fr_now_ns();
    process.pid = getpid();
    classify_program();
    process.key = strtoull(key, NULL, 16);
    process.sampler = host_is_crowded() ? FR_SAMPLER_TIMER : FR_SAMPLER_AUTO;
    for (size_t i = 0; sample && i < FR_COUNT(samplers); i++)
        if (strcmp(sample, samplers[i]) == 0)
            process.sampler = (fr_sampler)i;
    snprintf(process.run, sizeof process.run, "%s", run);
    snprintf(process.collector, sizeof process.collector, "%.*s/" FR_COLLECTOR_FILE,
             (int)(strrchr(library.dli_fname, '/') - library.dli_fname), library.dli_fname);
    if (pthread_atfork(NULL, NULL, after_fork) == 0)
        process.state = IDLE;
    errno = saved;
}

static void announce_exit(int status, void *unused)
{
    (void)status;
    (void)unused;
    fr_ring *ring = process.first_ring;
    if (!ring || process.pid != getpid())
        return;
    int saved = errno;
    if (fr_self && !fr_self->anchor && !fr_self->runtime.state.open) {
        fr_folds_close(fr_self, fr_ticks(fr_self->uses_counter));
        fr_call_mark(fr_self, FR_SLOT_EXIT, NULL, 0);
    }
    uint32_t served = ring->syncs;
    if (process.finalized && fr_process_send((fr_link_message){.type = FR_LINK_LEAVE}, NULL, 0)) {
        /* Slurm kills what outlives a step, so a host's last rank stays until the run is closed. */
        fr_thread_disown();
        process.state = FAILED;
        poll(&(struct pollfd){process.socket, POLLIN, 0}, 1, LEAVE_WAIT_MS);
    } else if (fr_process_send((fr_link_message){.type = FR_LINK_SYNC}, NULL, 0)) {
        fr_process_await(&ring->syncs, served, EXIT_WAIT_MS);
    }
    errno = saved;
}

/* A handler that is added now runs after all destructors, such as the one in which Fortran closes
 * its units. */
__attribute__((destructor)) static void prepare_exit(void)
{
    if (process.state != UNWANTED && on_exit(announce_exit, NULL) != 0)
        announce_exit(0, NULL);
}

bool fr_process_announce_departure(void)
{
    /* This is how MPI_Abort ends a rank, which is no good end. */
    if (!process.first_ring || fr_process_is_borrowed() ||
        (process.initialized && !process.finalized))
        return false;
    bool finalized = atomic_exchange(&process.finalized, false);
    announce_exit(0, NULL);
    process.finalized = finalized;
    return true;
}

void fr_process_stay(void)
{
    int saved = errno;
    fr_process_send((fr_link_message){.type = FR_LINK_STAY}, NULL, 0);
    errno = saved;
}

static connection open_socket(bool quietly)
{
    process.uses_counter = fr_counter_is_steady();
    process.launch_key = fr_launch_key();
    /* What no launcher has started needs no collector where there is none: it is on its way to
     * another host, or has outlived the job. */
    int fd = fr_link_open(quietly && !process.launch_key ? NULL : process.collector, process.run,
                          process.key, FR_LINK_HELLO);
    process.is_alone = fd < 0;
    if (fd < 0 && !quietly)
        fr_process_warn("not recorded: cannot start %s: %m", process.collector);
    if (fd < 0)
        return quietly ? IDLE : FAILED;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, SOCKET_FLOOR);
    if (moved >= 0)
        close(fd);
    process.socket = moved >= 0 ? moved : fd;
    struct stat status = {0};
    fstat(process.socket, &status);
    process.socket_inode = status.st_ino;
    return CONNECTED;
}

bool fr_process_connect(bool quietly)
{
    connection forked = FORKED;
    if (quietly)
        atomic_compare_exchange_strong(&process.state, &forked, IDLE);
    connection expected = IDLE;
    if (atomic_compare_exchange_strong(&process.state, &expected, CONNECTING))
        process.state = open_socket(quietly);
    while (process.state == CONNECTING)
        usleep(1000);
    return process.state == CONNECTED;
}

bool fr_process_wants_files(bool transfers)
{
    connection state = process.state;
    return state == CONNECTED || (state != UNWANTED && state != FAILED && !process.is_alone &&
                                  !process.is_launcher && (transfers || !process.is_shell));
}

bool fr_process_is_borrowed(void)
{
    return process.state != UNWANTED && process.pid != getpid();
}

int fr_process_socket(void)
{
    return process.socket;
}

bool fr_process_owns(int fd)
{
    int saved = errno;
    bool owns = fd >= 0 && fd == process.socket && socket_is_ours() && !fr_process_is_borrowed();
    errno = saved;
    return owns;
}

void fr_process_note_init(void)
{
    process.initialized = true;
}

void fr_process_note_finalize(void)
{
    process.finalized = true;
}

bool fr_process_is_wanted(void)
{
    return process.state != UNWANTED;
}

void fr_process_adopt_child(void)
{
    connection expected = FORKED;
    if (atomic_compare_exchange_strong(&process.state, &expected, IDLE))
        fr_thread_disown();
}

static bool send_patiently(fr_link_message message, const int *fds, size_t fd_count)
{
    for (int attempt = 0; attempt < SEND_ATTEMPTS && socket_is_ours(); attempt++) {
        if (fr_link_send(process.socket, message, fds, fd_count) == 0)
            return true;
        if (errno != EAGAIN && errno != ETOOMANYREFS)
            break;
        if (message.type != FR_LINK_THREAD)
            return message.type == FR_LINK_DRAIN; /* it has unread requests already */
        usleep(1000);
    }
    return false;
}

bool fr_process_send(fr_link_message message, const int *fds, size_t fd_count)
{
    /* The recorder must add no place at which a thread can be cancelled. */
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    bool sent = send_patiently(message, fds, fd_count);
    pthread_setcancelstate(cancellable, NULL);
    return sent;
}

bool fr_process_notify(void)
{
    return fr_process_send((fr_link_message){.type = FR_LINK_DRAIN}, NULL, 0);
}

uint32_t fr_process_await(_Atomic uint32_t *word, uint32_t old, int timeout_ms)
{
    const struct timespec nap = {0, 50 * FR_MS};
    int64_t deadline_ns = fr_now_ns() + timeout_ms * FR_MS;
    while (*word == old && fr_now_ns() < deadline_ns)
        syscall(SYS_futex, word, FUTEX_WAIT, old, &nap, NULL, 0);
    return *word;
}

void fr_process_warn(const char *format, ...)
{
    if (atomic_flag_test_and_set(&process.warned))
        return;
    char reason[400], host[65] = "", line[600];
    gethostname(host, sizeof host - 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    int length = snprintf(line, sizeof line, "forerun: process %d on %s: %s; the program runs on\n",
                          (int)getpid(), host, reason);
    for (int i = 0; i < length - 1; i++)
        if ((unsigned char)line[i] < ' ')
            line[i] = '?';
    syscall(SYS_write, STDERR_FILENO, line, (size_t)length); /* no cancellation point */
}

void fr_process_give_up(const char *reason)
{
    process.state = FAILED;
    fr_process_warn("not recorded: %s", reason);
}

int64_t fr_process_begin_ns(void)
{
    return process.begin_ns;
}

bool fr_process_uses_counter(void)
{
    return process.uses_counter;
}

fr_sampler fr_process_sampler(void)
{
    return process.sampler;
}

uint64_t fr_process_launch_key(void)
{
    return process.launch_key;
}

fr_ring *fr_process_first_ring(void)
{
    return process.first_ring;
}

void fr_process_offer_first_ring(fr_ring *ring)
{
    fr_ring *none = NULL;
    atomic_compare_exchange_strong(&process.first_ring, &none, ring);
}
