#include "recorder/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "recorder/call.h"
#include "recorder/process.h"
#include "recorder/sampler.h"
#include "recorder/threads/sync.h"

enum { SMALLEST_RING_SLOTS = 1 << 8, ANSWER_WAIT_MS = 5000 };

_Thread_local fr_thread *fr_self __attribute__((tls_model("initial-exec")));
static _Thread_local bool is_foreign __attribute__((tls_model("initial-exec")));
static _Thread_local bool refused __attribute__((tls_model("initial-exec")));

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;

static size_t ring_bytes(uint64_t slots)
{
    return sizeof(fr_ring) + slots * sizeof(fr_slot);
}

static void release(fr_thread *thread)
{
    if (thread->ring && thread->ring != fr_process_first_ring())
        munmap(thread->ring, ring_bytes(thread->mask + 1));
    if (thread->scratch)
        munmap(thread->scratch, thread->scratch_bytes);
    munmap(thread, sizeof *thread);
}

static void detach(void *unused)
{
    (void)unused;
    fr_thread *thread = fr_self;
    if (!thread)
        return;
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    fr_sampler_stop(thread);
    fr_self = NULL;
    is_foreign = true; /* what later destructors do is not worth another ring */
    fr_runtime_pass(thread);
    if (thread->runtime.start)
        fr_runtime_mark(thread, FR_THREAD_EXIT, thread->runtime.start,
                        fr_sync_slot(FR_OP_SIGNAL, FR_SYNC_EXIT, pthread_self(), 0));
    fr_call_mark(thread, FR_SLOT_THREAD_END, NULL, 0);
    fr_process_notify();
    release(thread);
    pthread_setcancelstate(cancellable, NULL);
}

static void create_exit_key(void)
{
    if (pthread_key_create(&exit_key, detach) != 0)
        fr_process_give_up("no thread-specific key is left");
}

/* Returns the ring's descriptor, or -1. */
static int create_ring(fr_thread *thread, bool populate)
{
    /* Growing a file past `ulimit -f` raises SIGXFSZ, which would kill the program. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t slots = FR_RING_SLOTS;
    while (slots >= SMALLEST_RING_SLOTS && ring_bytes(slots) > limit.rlim_cur)
        slots /= 2;
    errno = EFBIG;
    int fd = slots < SMALLEST_RING_SLOTS
                 ? -1
                 : memfd_create("forerun-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    void *memory = MAP_FAILED;
    if (ftruncate(fd, (off_t)ring_bytes(slots)) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        memory = mmap(NULL, ring_bytes(slots), PROT_READ | PROT_WRITE,
                      MAP_SHARED | (populate ? MAP_POPULATE : 0), fd, 0);
    if (memory == MAP_FAILED) {
        close(fd);
        return -1;
    }
    thread->ring = memory;
    thread->mask = slots - 1;
    thread->limit = slots / 4;
    return fd;
}

/* Times calls that do nothing, on a ring that the collector has not seen yet. */
static void measure_call_cost(fr_thread *thread)
{
    enum { BATCHES = 4, CALLS = 100 };
    if (thread->limit < (uint64_t)BATCHES * CALLS * 4)
        return;
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    int64_t best_ns = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t begin_ns = fr_now_ns();
        for (int i = 0; i < CALLS; i++) {
            fr_call_open(thread, (fr_callee){"", 0, FR_CLASS_LOCAL}, caller, (uintptr_t)&caller);
            fr_call_begin(thread);
            fr_call_end(thread);
            *fr_ring_slot(thread) = (fr_slot){.type = FR_SLOT_MPI};
            fr_call_close(thread);
        }
        best_ns = fr_min(best_ns, fr_now_ns() - begin_ns);
    }
    thread->ring->call_cost_ps = (uint32_t)(best_ns * 1000 / CALLS);
    thread->ring->head = thread->head = 0;
}

static bool introduce(fr_thread *thread, int ring_fd, bool first, int64_t attach_ns)
{
    int fds[FR_LINK_FDS] = {ring_fd};
    size_t fd_count = 1 + fr_sampler_open(thread, fds + 1);
    fr_link_message hello = {.type = FR_LINK_THREAD};
    /* Attaching is no part of the program's time, but it is a cost of recording. */
    thread->ring->stall_ns = (uint64_t)(fr_now_ns() - attach_ns);
    hello.thread.begin_ns =
        first ? fr_process_begin_ns() + (int64_t)thread->ring->stall_ns : fr_now_ns();
    hello.thread.slot_count = (uint32_t)(thread->mask + 1);
    hello.thread.uses_counter = thread->uses_counter;
    bool sent = fr_process_send(hello, fds, fd_count);
    for (size_t i = 1; i < fd_count; i++)
        close(fds[i]);
    /* A short-lived thread must not wait for the collector. */
    if (sent && !first) {
        thread->awaits_answer = true;
        if (fd_count == 1)
            fr_sampler_settle(thread, FR_RING_ACCEPTED_WITHOUT_PERF);
        return true;
    }
    uint32_t state =
        sent ? fr_process_await(&thread->ring->state, FR_RING_NEW, ANSWER_WAIT_MS) : FR_RING_NEW;
    errno = ETIMEDOUT;
    if (state == FR_RING_NEW || state == FR_RING_CLOSED)
        return false;
    if (state == FR_RING_UNWRITABLE)
        fr_process_warn("not recorded: this host cannot write to the run, which must lie on a file "
                        "system that all hosts share");
    fr_sampler_settle(thread, state);
    return true;
}

static fr_thread *create_thread(bool quietly)
{
    int64_t attach_ns = fr_now_ns();
    fr_thread *thread =
        mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread == MAP_FAILED)
        return NULL;
    bool first = !fr_process_first_ring();
    thread->uses_counter = fr_process_uses_counter();
    thread->ticks_per_us = thread->uses_counter ? 2500 : 1000;
    int ring_fd = create_ring(thread, first && !quietly);
    if (ring_fd >= 0 && first) {
        fr_usage_start(thread);
        measure_call_cost(thread);
    }
    bool accepted = ring_fd >= 0 && introduce(thread, ring_fd, first, attach_ns);
    int failure = errno;
    if (ring_fd >= 0)
        close(ring_fd);
    if (!accepted) {
        release(thread);
        errno = failure;
        return NULL;
    }
    fr_process_offer_first_ring(thread->ring);
    fr_usage_start(thread);
    return thread;
}

static fr_thread *attach(bool quietly)
{
    if (refused)
        return NULL;
    int saved = errno, cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    refused = true; /* also keeps out calls that attaching itself causes */
    bool connected = fr_process_connect(quietly);
    if (connected && pthread_once(&once, create_exit_key) == 0 && fr_process_connect(quietly)) {
        fr_self = create_thread(quietly);
        if (fr_self)
            pthread_setspecific(exit_key, fr_self);
        else if (!quietly || errno != ETIMEDOUT)
            fr_process_warn("a thread is not recorded: %m");
    }
    refused = !fr_self && (connected || !quietly);
    pthread_setcancelstate(cancellable, NULL);
    errno = saved;
    return fr_self;
}

fr_thread *fr_thread_attach(void)
{
    return attach(false);
}

fr_thread *fr_thread_attach_quietly(void)
{
    return refused || is_foreign || fr_process_is_borrowed() ? NULL : attach(true);
}

void fr_thread_set_foreign(void)
{
    is_foreign = true;
}

void fr_thread_disown(void)
{
    fr_self = NULL;
    refused = false;
}

void *fr_thread_scratch(fr_thread *thread, size_t bytes)
{
    if (bytes < thread->scratch_bytes)
        return thread->scratch;
    int saved = errno;
    size_t size = 2 * bytes + 4096;
    void *memory =
        thread->scratch
            ? mremap(thread->scratch, thread->scratch_bytes, size, MREMAP_MAYMOVE)
            : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    if (memory == MAP_FAILED)
        return NULL;
    thread->scratch_bytes = size;
    return thread->scratch = memory;
}
