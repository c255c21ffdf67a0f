#include "record/preload/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/connection.h"
#include "record/preload/loader/start.h"
#include "record/preload/memory.h"
#include "record/preload/process.h"
#include "record/preload/python/stacks.h"
#include "record/preload/sampler.h"
#include "record/preload/threads/sync.h"

enum {
    /* Each takes up to six of the 65,530 mappings that a process may usually have. */
    MOST_THREADS = 4096,
    GREETINGS = 5
};

_Thread_local fr_thread *fr_self;
static _Thread_local struct {
    bool is_foreign, refused;
    uintptr_t stack_begin, stack_bytes;
} self;

static _Atomic uint32_t attaching, thread_count;
static pthread_key_t exit_key;
static bool has_exit_key;

static void release(fr_thread *thread)
{
    if (thread->ring != fr_process_first_ring())
        fr_memory_free(thread->ring, sizeof *thread->ring);
    fr_ring_release(thread);
    fr_python_close(thread);
    fr_memory_free(thread->sites.nodes, thread->sites.room * sizeof *thread->sites.nodes);
    fr_memory_free(thread->scratch, thread->scratch_bytes);
    fr_memory_free(thread, sizeof *thread);
}

static void detach(void *unused)
{
    (void)unused;
    fr_thread *thread = fr_self;
    if (!thread)
        return;
    fr_self = NULL;
    self.is_foreign = true; /* what later destructors do is not worth another ring */
    thread->awaits_answer = false;
    fr_timer_stop();
    fr_runtime_pass(thread);
    if (thread->runtime.start)
        fr_runtime_mark(thread, FR_THREAD_EXIT, thread->runtime.start,
                        fr_sync_slot(FR_OP_SIGNAL, FR_SYNC_EXIT, pthread_self(), 0));
    fr_call_mark(thread, FR_SLOT_THREAD_END, NULL, 0);
    fr_process_notify(false);
    release(thread);
    thread_count--;
}

/* Returns the ring's descriptor, or -1 with errno set. The file has room for the largest ring, and
 * takes memory only where it is used. */
static int create_ring(fr_thread *thread)
{
    /* Growing a file past `ulimit -f` raises SIGXFSZ, which would kill the program. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    uint64_t slots = FR_RING_MOST_SLOTS;
    while (slots && FR_RING_SLOTS_OFFSET + slots * sizeof(fr_slot) > limit.rlim_cur)
        slots /= 2;
    errno = slots < FR_RING_FIRST_SLOTS ? EFBIG : EMFILE;
    int fd = slots < FR_RING_FIRST_SLOTS || fr_descriptors_are_scarce()
                 ? -1
                 : (int)syscall(SYS_memfd_create, FR_RING_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    thread->growth.most_slots = slots;
    if (syscall(SYS_ftruncate, fd, FR_RING_SLOTS_OFFSET + slots * sizeof(fr_slot)) == 0 &&
        syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
        (thread->ring = fr_memory_share(fd, 0, sizeof *thread->ring)) && fr_ring_open(thread, fd))
        return fd;
    syscall(SYS_close, fd);
    errno = ENOMEM;
    return -1;
}

/* Times calls that do nothing, on a ring that the collector has not seen yet. */
static void measure_call_cost(fr_thread *thread)
{
    enum { BATCHES = 4, CALLS = 100 };
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    int64_t best_ns = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t begin_ns = fr_now_ns();
        for (int i = 0; i < CALLS; i++) {
            fr_call_open(thread, (fr_callee){"", 0, FR_CLASS_LOCAL}, caller, 0);
            fr_call_begin(thread);
            fr_call_end(thread);
            *fr_ring_slot(thread) = (fr_slot){.type = FR_SLOT_MPI};
            fr_call_close(thread);
        }
        best_ns = fr_min(best_ns, fr_now_ns() - begin_ns);
        thread->ring->head = thread->head = 0;
    }
    thread->ring->call_cost_ps = (uint32_t)(best_ns * 1000 / CALLS);
}

/* A collector that is just closing takes no more clients, and the next attempt starts another. One
 * that is stuck will find the message later. */
static bool greet(fr_link_message hello, fr_link_parcel parcel, bool quietly)
{
    parcel.text = (const char *)getauxval(AT_EXECFN);
    for (int attempt = 0; attempt < GREETINGS; attempt++) {
        if (fr_connection_send(hello, parcel) &&
            (fr_connection_await_answer(FR_LINK_THREAD) == 0 || errno == ETIMEDOUT))
            return true;
        if (errno == ETIMEDOUT || !fr_process_connect(quietly))
            return false;
    }
    if (!quietly)
        fr_warn("cannot start ", fr_process_settings()->collector);
    return false;
}

static bool introduce(fr_thread *thread, int ring_fd, int64_t attach_ns, bool quietly)
{
    bool first = !fr_process_first_ring();
    int fds[FR_LINK_FDS] = {ring_fd};
    fr_link_parcel parcel = {.fds = fds, .fd_count = 1 + fr_sampler_open(thread, fds + 1)};
    fr_link_message hello = {.type = FR_LINK_THREAD};
    /* Attaching is no part of the program's time, but it is a cost of recording. */
    thread->ring->stall_ns = (uint64_t)(fr_now_ns() - attach_ns);
    hello.thread.begin_ns =
        first ? fr_process_begin_ns() + (int64_t)thread->ring->stall_ns : fr_now_ns();
    hello.thread.most_slots = (uint32_t)thread->growth.most_slots;
    hello.thread.uses_counter = thread->uses_counter;
    /* A short-lived thread must not wait for the collector. */
    bool sent = first ? greet(hello, parcel, quietly) : fr_connection_send(hello, parcel);
    for (size_t i = 1; i < parcel.fd_count; i++)
        syscall(SYS_close, fds[i]);
    uint32_t state = thread->ring->state;
    if (sent && first && state == FR_RING_UNWRITABLE)
        fr_warn("this host cannot write to the run, which must lie on a file system that all hosts "
                "share",
                "");
    if (sent)
        fr_sampler_settle(thread, parcel.fd_count == 1 && state != FR_RING_UNWRITABLE
                                      ? FR_RING_ACCEPTED_WITHOUT_PERF
                                      : state);
    return sent;
}

static fr_thread *create_thread(bool quietly)
{
    int64_t attach_ns = fr_now_ns();
    errno = EAGAIN;
    fr_thread *thread = thread_count < MOST_THREADS ? fr_memory_new(sizeof *thread) : NULL;
    int ring_fd = thread && fr_sites_open(thread) ? create_ring(thread) : -1;
    if (ring_fd < 0) {
        fr_report_gap(errno == EAGAIN   ? FR_GAP_MANY_THREADS
                      : errno == EFBIG  ? FR_GAP_NO_FILE_SIZE
                      : errno == ENOMEM ? FR_GAP_NO_MEMORY
                                        : FR_GAP_NO_DESCRIPTORS,
                      NULL);
    } else {
        thread->uses_counter = fr_process_uses_counter();
        thread->ticks_per_us = thread->uses_counter ? 2500 : 1000;
        thread->stack_begin = self.stack_begin;
        thread->stack_bytes = self.stack_bytes;
        if (!fr_process_first_ring()) {
            fr_usage_start(thread);
            measure_call_cost(thread);
        }
        fr_python_open(thread);
        thread->ring->interpreter = (fr_ring_interpreter){
            fr_interpreter.code, fr_interpreter.layout ? fr_interpreter.loop_begin : 0,
            fr_interpreter.layout ? fr_interpreter.loop_end : 0};
        bool accepted = introduce(thread, ring_fd, attach_ns, quietly);
        syscall(SYS_close, ring_fd);
        if (accepted)
            return thread;
    }
    if (thread)
        release(thread);
    return NULL;
}

/* One thread at a time, so that a burst of them borrows no more descriptors than one does. */
static void take_turn(void)
{
    while (atomic_exchange(&attaching, 1))
        syscall(SYS_futex, &attaching, FUTEX_WAIT_PRIVATE, 1, NULL);
}

static void end_turn(void)
{
    attaching = 0;
    syscall(SYS_futex, &attaching, FUTEX_WAKE_PRIVATE, 1);
}

static fr_thread *attach(bool quietly)
{
    if (self.refused || !fr_process_is_wanted() || fr_process_is_borrowed())
        return NULL;
    int saved = errno;
    self.refused = true; /* also keeps out a signal handler that comes now */
    /* A handler that left by longjmp would keep the turn for ever. */
    uint64_t mask = fr_signals_hold();
    take_turn();
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, detach) == 0;
    /* A shell is recorded only from its first transfer, and until then has mostly waited. */
    int64_t asleep_ns = fr_process_first_ring() ? 0
                                                : fr_now_ns() - fr_process_begin_ns() -
                                                      fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool connected = !fr_self && has_exit_key && fr_process_connect(quietly);
    fr_thread *thread = connected ? create_thread(quietly) : NULL;
    if (thread) {
        if (!fr_process_first_ring())
            fr_process_set_first_ring(thread->ring);
        thread_count++;
        fr_usage_start(thread);
        if (asleep_ns > FR_MS)
            thread->usage = (fr_usage){.part = {{.blocked_ns = asleep_ns}}, .changed = true};
        pthread_setspecific(exit_key, fr_self = thread);
    } else if (connected && !fr_process_first_ring()) {
        fr_process_give_up();
    }
    end_turn();
    self.refused = !fr_self && (connected || !quietly);
    fr_signals_restore(mask);
    errno = saved;
    return fr_self;
}

fr_thread *fr_thread_attach(void)
{
    return attach(false);
}

fr_thread *fr_thread_attach_quietly(void)
{
    return self.is_foreign ? NULL : attach(true);
}

void fr_thread_set_foreign(void)
{
    self.is_foreign = true;
}

/* glibc puts a thread's descriptor into the top page of its stack. */
void fr_thread_note_stack(size_t bytes)
{
    uintptr_t top = pthread_self(), margin = getauxval(AT_PAGESZ);
    if (bytes > margin && top - (uintptr_t)__builtin_frame_address(0) < bytes - margin) {
        self.stack_bytes = bytes - margin;
        self.stack_begin = top - self.stack_bytes;
    }
}

/* The kernel maps nothing else within the limit of that stack. */
void fr_thread_note_main_stack(void)
{
    const uint64_t largest = UINT64_C(1) << 36;
    struct rlimit limit = {0, 0};
    syscall(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    if (syscall(SYS_gettid) == syscall(SYS_getpid)) {
        self.stack_bytes = limit.rlim_cur < largest ? limit.rlim_cur : largest;
        self.stack_begin = fr_initial_stack() - self.stack_bytes;
    }
}

void fr_thread_disown(void)
{
    fr_self = NULL;
}

void fr_thread_forget_all(void)
{
    fr_self = NULL;
    self.refused = self.is_foreign = false;
    attaching = thread_count = 0;
}

uint32_t fr_recorded_threads(void)
{
    return thread_count;
}

fr_thread *fr_thread_stand_in(void)
{
    static fr_ring ring;
    static fr_thread stand_in;
    stand_in.ring = &ring;
    stand_in.dropping = true;
    stand_in.checked.due = INT64_MAX;
    if (fr_self)
        fr_self->ring->lost_events++;
    return &stand_in;
}

void *fr_thread_scratch(fr_thread *thread, size_t bytes)
{
    if (bytes < thread->scratch_bytes)
        return thread->scratch;
    /* The old one stays: MPI may still write to it, for a call that a coroutine has left open. */
    int saved = errno;
    size_t size = 2 * bytes + 4096;
    void *memory = fr_memory_new(size);
    errno = saved;
    if (!memory) {
        thread->ring->lost_events++;
        return NULL;
    }
    thread->scratch_bytes = size;
    return thread->scratch = memory;
}

uint64_t fr_signals_hold(void)
{
    uint64_t before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){UINT64_MAX}, &before, sizeof before);
    return before;
}

void fr_signals_restore(uint64_t mask)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
