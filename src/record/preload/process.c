#include "record/preload/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text/digits.h"
#include "format/host.h"
#include "record/preload/call.h"
#include "record/preload/connection.h"
#include "record/preload/environment.h"
#include "record/preload/io/io.h"
#include "record/preload/loader/references.h"
#include "record/preload/loader/start.h"
#include "record/preload/memory.h"
#include "record/preload/mpi/library.h"
#include "record/preload/python/layout.h"
#include "record/preload/sampler.h"

typedef enum { UNSTARTED, UNWANTED, IDLE, CONNECTED, FAILED } process_state;

static struct {
    _Atomic process_state state;
    pid_t pid;
    uint64_t launch_key;
    int64_t begin_ns;
    bool uses_counter;
    _Atomic bool initialized, finalized, is_alone;
    bool is_forked;
    fr_program_kind kind;
    fr_ring *_Atomic first_ring;
    fr_recorder_settings settings;
} process;

static bool unwiped_mark = true;
bool *fr_process_mark = &unwiped_mark;

static void place_mark(void)
{
    enum { WIPE_ON_FORK = 18 }; /* MADV_WIPEONFORK, since Linux 4.14 */
    bool *page = fr_memory_new(sizeof *page);
    if (page && syscall(SYS_madvise, page, sizeof *page, WIPE_ON_FORK) == 0) {
        *page = true;
        fr_process_mark = page;
    }
}

void fr_process_adopt_child(void)
{
    /* The handler of some other library may have led here already. */
    if (*fr_process_mark && fr_process_mark != &unwiped_mark)
        return;
    *fr_process_mark = true;
    if (process.state == UNWANTED)
        return;
    int saved = errno;
    bool was_recorded = process.first_ring;
    fr_modules_note_fork(fr_recorded_threads() > 1);
    fr_thread_forget_all();
    fr_io_forget_descriptors();
    fr_connection_close();
    process.pid = (pid_t)syscall(SYS_getpid);
    process.initialized = process.finalized = false;
    process.is_forked = true;
    process.first_ring = NULL;
    process.begin_ns = fr_now_ns();
    process.state = IDLE;
    /* Most children only call exec. One that stays is recorded once it uses a file or some time. */
    fr_sampler_after_fork(was_recorded && process.kind != FR_PROGRAM_SHELL);
    errno = saved;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (long)fr_read_digits(&text, 10) : 0;
}

/* The variable may be set for all of a user's programs, so it counts only where it has an effect.
 */
static long openmp_threads(void)
{
    for (const struct link_map *object = fr_own_object(); object; object = object->l_next)
        if (fr_library_kind_of(object->l_name) == FR_LIBRARY_OPENMP)
            return number_in("OMP_NUM_THREADS");
    return 0;
}

static long allowed_cpus(void)
{
    uint64_t mask[128];
    long bytes = syscall(SYS_sched_getaffinity, 0L, sizeof mask, mask), count = 0;
    for (long bit = 0; bit < 8 * bytes; bit++)
        count += (long)(mask[bit / 64] >> bit % 64 & 1);
    return count ? count : LONG_MAX;
}

/* Crowded threads yield to each other all the time, and a perf event makes each switch dear. */
static bool host_is_crowded(void)
{
    long ranks = fr_max(number_in("OMPI_COMM_WORLD_LOCAL_SIZE"), number_in("MPI_LOCALNRANKS")),
         threads = fr_max(openmp_threads(), 1);
    return (threads > 1 && threads > allowed_cpus()) ||
           (ranks > 1 && ranks > sysconf(_SC_NPROCESSORS_ONLN) / threads);
}

static bool read_settings(fr_recorder_settings *settings)
{
    static const char *const samplers[] = {"off", "perf", "timer"};
    const char *run = getenv(FR_ENV_RUN), *key = getenv(FR_ENV_KEY),
               *sample = getenv(FR_ENV_SAMPLE), *library = fr_own_object()->l_name,
               *slash = strrchr(library, '/');
    if (!run || !*run || !key || !slash || strlen(run) >= PATH_MAX ||
        (size_t)(slash - library) + sizeof FR_COLLECTOR_FILE >= PATH_MAX)
        return false;
    settings->address = fr_link_parse_address(key);
    settings->sampler = host_is_crowded() ? FR_SAMPLER_TIMER : FR_SAMPLER_AUTO;
    for (size_t i = 0; sample && i < FR_COUNT(samplers); i++)
        if (strcmp(sample, samplers[i]) == 0)
            settings->sampler = (fr_sampler)i;
    stpcpy(settings->run, run);
    stpcpy(mempcpy(settings->collector, library, (size_t)(slash + 1 - library)), FR_COLLECTOR_FILE);
    return true;
}

/* Every process under `record` pays for this. It may run inside an allocator. */
static process_state start(void)
{
    process_state state = UNSTARTED;
    if (process.state != UNSTARTED ||
        !atomic_compare_exchange_strong(&process.state, &state, UNWANTED))
        return process.state;
    int saved = errno;
    char *const *words = fr_initial_arguments();
    process.begin_ns = fr_now_ns();
    process.pid = (pid_t)syscall(SYS_getpid);
    process.kind = words[0] ? fr_program_kind_of(words) : FR_PROGRAM_OTHER;
    fr_thread_note_main_stack();
    fr_modules_refresh();
    if (read_settings(&process.settings) && fr_after_fork(fr_process_adopt_child)) {
        place_mark();
        fr_environment_remember();
        fr_python_find();
        process.state = IDLE;
    }
    errno = saved;
    return process.state;
}

/* A program is recorded from its start; a shell from its first transfer, and a launcher never.
 * Since glibc 2.34 this runs before the constructors of all other libraries. Before that, the first
 * wrapper that one of them calls does the same. */
__attribute__((constructor)) static void start_early(void)
{
    if (!fr_has_glibc())
        return;
    int saved = errno;
    start();
    fr_references_mend_all();
    if (process.kind == FR_PROGRAM_LAUNCHER)
        fr_environment_check_launcher(fr_initial_arguments());
    if (fr_mpi_is_loaded())
        fr_thread_attach();
    else if (fr_process_wants_files(false))
        fr_thread_attach_quietly();
    errno = saved;
}

static void synchronise(fr_link_type type)
{
    fr_ring *ring = process.first_ring;
    uint32_t served = ring->syncs;
    if (fr_connection_send((fr_link_message){.type = type, .end.ns = fr_now_ns()},
                           (fr_link_parcel){0}) &&
        !fr_connection_await_change(&ring->syncs, served) &&
        (type == FR_LINK_UNLOAD || ring->state == FR_RING_NEW))
        ring->has_moved_on = true;
}

static bool is_recorded(void)
{
    return process.state == CONNECTED && process.first_ring && !fr_process_is_borrowed();
}

static void announce_exit(int status, void *unused)
{
    (void)status, (void)unused;
    if (!is_recorded())
        return;
    int saved = errno;
    if (!fr_connection_is_open())
        fr_report_gap(FR_GAP_SOCKET_CLOSED, (const char *)getauxval(AT_EXECFN));
    if (fr_self && !fr_self->anchor && !fr_self->runtime.state.open) {
        fr_folds_close(fr_self, fr_ticks(fr_self->uses_counter));
        fr_call_mark(fr_self, FR_SLOT_EXIT, NULL, 0);
    }
    if (process.finalized &&
        fr_connection_send((fr_link_message){.type = FR_LINK_LEAVE, .end.ns = fr_now_ns()},
                           (fr_link_parcel){0})) {
        /* Slurm kills what outlives a step, so a host's last rank stays until the run is closed. */
        fr_thread_disown();
        process.state = FAILED;
        if (fr_connection_await_answer(FR_LINK_LEAVE) != 0 &&
            process.first_ring->state == FR_RING_NEW)
            process.first_ring->has_moved_on = true;
    } else {
        synchronise(FR_LINK_SYNC);
    }
    errno = saved;
}

/* A handler that is added now runs after all destructors, such as the one in which Fortran closes
 * its units. */
__attribute__((destructor)) static void prepare_exit(void)
{
    if (process.state <= UNWANTED)
        return;
    if (is_recorded() && !process.is_forked)
        fr_mpi_check_bypass(process.initialized);
    if (on_exit(announce_exit, NULL) != 0)
        announce_exit(0, NULL);
}

bool fr_process_announce_departure(void)
{
    /* This is how MPI_Abort ends a rank, which is no good end. */
    if (!is_recorded() || (process.initialized && !process.finalized))
        return false;
    bool finalized = atomic_exchange(&process.finalized, false);
    announce_exit(0, NULL);
    process.finalized = finalized;
    return true;
}

void fr_process_stay(void)
{
    int saved = errno;
    process.first_ring->has_moved_on = false;
    fr_connection_send((fr_link_message){.type = FR_LINK_STAY}, (fr_link_parcel){0});
    errno = saved;
}

void fr_process_prepare_unload(void)
{
    if (is_recorded())
        synchronise(FR_LINK_UNLOAD);
}

void fr_process_note_unload(void)
{
    if (process.first_ring)
        process.first_ring->unloads++;
}

bool fr_process_connect(bool quietly)
{
    if (start() != IDLE && (process.state != CONNECTED || process.first_ring))
        return process.state == CONNECTED;
    fr_connection_close(); /* of a collector that was just closing */
    process.uses_counter = fr_counter_is_steady();
    process.launch_key = fr_launch_key();
    /* What no launcher has started needs no collector where there is none: it is on its way to
     * another host, or has outlived the job. */
    const char *collector = quietly && !process.launch_key ? NULL : process.settings.collector;
    process.is_alone = fr_connection_open(collector) != 0;
    if (process.is_alone && !quietly && errno != ETIMEDOUT)
        fr_warn("cannot start ", collector);
    process.state = !process.is_alone ? CONNECTED : quietly ? IDLE : FAILED;
    return !process.is_alone;
}

void fr_process_give_up(void)
{
    if (is_recorded())
        synchronise(FR_LINK_SYNC);
    process.state = FAILED;
    fr_connection_close();
}

void fr_process_withdraw(void)
{
    if (start() == UNWANTED || fr_process_is_borrowed())
        return;
    int saved = errno;
    fr_process_check_fork();
    if (process.kind != FR_PROGRAM_DAEMON)
        fr_report_gap(FR_GAP_SANDBOX, (const char *)getauxval(AT_EXECFN));
    announce_exit(0, NULL);
    fr_timer_stop();
    fr_thread_disown();
    process.state = UNWANTED;
    fr_connection_close();
    errno = saved;
}

void fr_process_note_descriptor(int fd)
{
    if (process.state != CONNECTED || !fr_connection_note_descriptor(fd))
        return;
    int saved = errno;
    fr_report_gap(FR_GAP_NO_DESCRIPTORS, NULL);
    fr_process_give_up();
    errno = saved;
}

bool fr_process_wants_files(bool transfers)
{
    process_state state = start();
    return state == CONNECTED || (state == IDLE && !process.is_alone && !fr_process_is_launcher() &&
                                  (transfers || process.kind != FR_PROGRAM_SHELL));
}

bool fr_process_is_launcher(void)
{
    return process.kind == FR_PROGRAM_LAUNCHER || process.kind == FR_PROGRAM_DAEMON;
}

bool fr_process_is_borrowed(void)
{
    return process.state > UNWANTED && process.pid != syscall(SYS_getpid);
}

void fr_process_note_init(void)
{
    process.initialized = true;
    process.is_forked = false;
}

void fr_process_note_finalize(void)
{
    process.finalized = true;
}

bool fr_process_is_wanted(void)
{
    return start() != UNWANTED;
}

bool fr_process_notify(bool insists)
{
    fr_ring *ring = process.first_ring;
    return (ring && atomic_exchange(&ring->has_asked, true) && !insists) ||
           fr_connection_send((fr_link_message){.type = FR_LINK_DRAIN}, (fr_link_parcel){0});
}

const fr_recorder_settings *fr_process_settings(void)
{
    return &process.settings;
}

int64_t fr_process_begin_ns(void)
{
    return process.begin_ns;
}

bool fr_process_uses_counter(void)
{
    return process.uses_counter;
}

uint64_t fr_process_launch_key(void)
{
    return process.launch_key;
}

fr_ring *fr_process_first_ring(void)
{
    return process.first_ring;
}

void fr_process_set_first_ring(fr_ring *ring)
{
    process.first_ring = ring;
}
