#include "record/collector/feed.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "format/host.h"

enum { MAX_RECORD_SLOTS = 1 << 22, MAX_RECORD_DATA = 1 << 26, RELEASE_EVERY = 1 << 10 };

static void *map_shared(int fd, off_t offset, size_t size)
{
    void *memory =
        fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool is_perf_event(int fd)
{
    uint64_t id;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0;
}

/* Locked memory is scarce, and without room for stacks a smaller ring will do. */
static void open_perf(fr_feed *feed, int event, int stack_event, const fr_sample_rate *rate)
{
    for (size_t bytes = FR_PERF_RING_BYTES; bytes >= FR_PERF_RING_BYTES / 4 && !feed->perf;
         bytes /= 4) {
        feed->perf_bytes = (size_t)getpagesize() + bytes;
        feed->perf = map_shared(event, 0, feed->perf_bytes);
    }
    ioctl(event, PERF_EVENT_IOC_PERIOD, &rate->period_ns);
    if (feed->perf && feed->perf_bytes > FR_PERF_RING_BYTES && is_perf_event(stack_event) &&
        ioctl(stack_event, PERF_EVENT_IOC_SET_OUTPUT, event) == 0) {
        ioctl(stack_event, PERF_EVENT_IOC_PERIOD, &rate->stack_period_ns);
        feed->stack_event = fcntl(stack_event, F_DUPFD_CLOEXEC, 0);
    }
}

bool fr_feed_open(fr_feed *feed, const fr_link_message *hello, const int fds[FR_LINK_FDS],
                  const fr_sample_rate *rate, bool can_write)
{
    *feed = (fr_feed){.slot_count = FR_RING_FIRST_SLOTS,
                      .most_slots = hello->thread.most_slots,
                      .stack_event = -1,
                      .perf_offset_ns = rate->offset_ns};
    struct stat status;
    int seals = fcntl(fds[0], F_GET_SEALS);
    /* Without the seal, the other side could shrink the memory under us. */
    if (feed->most_slots < feed->slot_count || seals < 0 || !(seals & F_SEAL_SHRINK) ||
        fstat(fds[0], &status) != 0 ||
        (size_t)status.st_size < FR_RING_SLOTS_OFFSET + feed->most_slots * sizeof(fr_slot) ||
        !(feed->ring = map_shared(fds[0], 0, sizeof *feed->ring)))
        return false;
    feed->slots = map_shared(fds[0], FR_RING_SLOTS_OFFSET, feed->slot_count * sizeof(fr_slot));
    if (!feed->slots) {
        munmap(feed->ring, sizeof *feed->ring);
        return false;
    }
    if (is_perf_event(fds[1]))
        open_perf(feed, fds[1], fds[2], rate);
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    feed->tick_ns = fr_max(tick.tv_nsec, FR_SAMPLE_PERIOD_NS);
    feed->period_ns = feed->perf ? fr_max(rate->period_ns, FR_SAMPLE_PERIOD_NS) : feed->tick_ns;
    feed->ring->state = !can_write   ? FR_RING_UNWRITABLE
                        : feed->perf ? FR_RING_ACCEPTED
                                     : FR_RING_ACCEPTED_WITHOUT_PERF;
    return true;
}

/* After the address and the time: the kind of registers, the registers, the size of the room for
 * the stack, that room, and the size of the stack. */
static fr_ring_stack *copy_perf_stack(const uint64_t *words, uint64_t at, uint64_t mask)
{
    enum { REGISTERS = 4, STACK = 21, STACK_WORDS = FR_STACK_BYTES / 8 };
    static const uint8_t order[] = {0, 2, 3, 1, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    enum { RBX = 3, RSP, RBP };
    fr_ring_stack *stack = FR_NEW(fr_ring_stack, 1);
    for (size_t i = 0; i < FR_COUNT(order); i++)
        stack->all.at[i] = words[(at + REGISTERS + order[i]) & mask];
    stack->registers = (fr_registers){stack->all.at[RBX], stack->all.at[RBP], stack->all.at[RSP]};
    stack->size = words[(at + STACK + STACK_WORDS) & mask];
    for (size_t i = 0; i < STACK_WORDS && 8 * i < stack->size; i++)
        memcpy(stack->bytes + 8 * i, &words[(at + STACK + i) & mask], 8);
    return stack;
}

static void fetch_perf_samples(fr_feed *feed)
{
    struct perf_event_mmap_page *page = feed->perf;
    const uint64_t *words = (const uint64_t *)((const char *)page + getpagesize());
    uint64_t mask = (feed->perf_bytes - (size_t)getpagesize()) / 8 - 1;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) / 8;
    for (uint64_t at = page->data_tail / 8; at < head && head - at <= mask + 1;) {
        struct perf_event_header header;
        memcpy(&header, &words[at & mask], sizeof header);
        if (header.type == PERF_RECORD_SAMPLE)
            FR_PUSH(feed->samples,
                    (fr_raw_sample){(int64_t)words[(at + 2) & mask] + feed->perf_offset_ns,
                                    words[(at + 1) & mask],
                                    header.size > FR_STACK_BYTES ? copy_perf_stack(words, at, mask)
                                                                 : NULL,
                                    NULL, FR_MODE_USER, 0});
        else if (header.type == PERF_RECORD_LOST)
            feed->lost_samples += words[(at + 2) & mask];
        at += (uint64_t)fr_max(header.size / 8, 1);
    }
    __atomic_store_n(&page->data_tail, head * 8, __ATOMIC_RELEASE);
}

static void free_sample(const fr_raw_sample *sample)
{
    FR_FREE(sample->stack, sample->python);
}

/* All samples of a thread stand for the same time, so that they can be counted. */
static void add_timer_sample(fr_feed *feed, fr_raw_sample sample, int64_t ns)
{
    enum { MOST_REPEATS = 1 << 12 };
    feed->owed_ns += ns;
    int64_t count = (feed->owed_ns + feed->period_ns / 2) / feed->period_ns;
    feed->owed_ns -= count * feed->period_ns;
    sample.repeats = (uint32_t)fr_clamp(count - 1, 0, MOST_REPEATS);
    if (count > 0)
        FR_PUSH(feed->samples, sample);
    else
        free_sample(&sample);
}

FR_ORDERING(by_time, fr_raw_sample, FR_UP(ns))

static void fetch_timer_samples(fr_feed *feed)
{
    fr_ring *ring = feed->ring;
    uint64_t head = ring->sample_head;
    for (uint64_t at = ring->sample_tail; at != head && head - at <= FR_RING_SAMPLES; at++) {
        fr_ring_sample taken = ring->samples[at % FR_RING_SAMPLES];
        fr_raw_sample sample = {.ns = taken.ns,
                                .address = taken.address,
                                .stack = taken.has_stack ? FR_NEW(fr_ring_stack, 1) : NULL,
                                .python = fr_python_notes_read(&feed->python, ring, at),
                                .mode = taken.mode < FR_MODE_BYTECODE ? taken.mode : FR_MODE_USER};
        if (sample.stack) {
            *sample.stack = ring->stacks[ring->stack_tail % FR_RING_STACKS];
            ring->stack_tail++;
        }
        add_timer_sample(feed, sample, sample.mode ? taken.kernel_us * FR_US : feed->tick_ns);
    }
    free(fr_python_notes_read(&feed->python, ring, head - 1));
    if (feed->perf && ring->sample_tail != head)
        FR_SORT(feed->samples, by_time);
    ring->sample_tail = head;
}

static void close_perf(fr_feed *feed)
{
    if (feed->perf)
        munmap(feed->perf, feed->perf_bytes);
    if (feed->stack_event >= 0)
        close(feed->stack_event);
    feed->perf = NULL;
    feed->stack_event = -1;
}

/* A thread that has begun to run Python goes on with its timer alone. */
static void fetch_samples(fr_feed *feed)
{
    fr_ring *ring = feed->ring;
    size_t known = feed->samples.count;
    if (feed->perf)
        fetch_perf_samples(feed);
    if (feed->perf && ring->sampler == FR_SAMPLER_TIMER) {
        int64_t since_ns = ring->sample_head != ring->sample_tail
                               ? ring->samples[ring->sample_tail % FR_RING_SAMPLES].ns
                               : INT64_MAX;
        while (feed->samples.count > known && FR_LAST(feed->samples).ns >= since_ns)
            free_sample(&feed->samples.at[--feed->samples.count]);
        close_perf(feed);
    }
    fetch_timer_samples(feed);
}

static void follow_growth(fr_feed *feed)
{
    fr_ring_shape shape = feed->ring->shape;
    if (shape.count <= feed->slot_count || shape.count > feed->most_slots ||
        shape.count & (shape.count - 1))
        return;
    void *slots = mremap(feed->slots, feed->slot_count * sizeof(fr_slot),
                         shape.count * sizeof(fr_slot), MREMAP_MAYMOVE);
    feed->broken |= slots == MAP_FAILED;
    if (slots == MAP_FAILED)
        return;
    feed->slots = slots;
    feed->base = shape.base;
    feed->slot_count = shape.count;
}

void fr_feed_look(fr_feed *feed)
{
    /* The head is read before the samples, so that every sample from before its records has
     * arrived. */
    uint64_t head = atomic_load_explicit(&feed->ring->head, memory_order_acquire);
    follow_growth(feed);
    feed->broken |= head - feed->tail > feed->slot_count;
    feed->head = feed->broken ? feed->tail : head;
    for (size_t i = 0; i < feed->next_sample; i++)
        free_sample(&feed->samples.at[i]);
    if (feed->next_sample) {
        feed->samples.count -= feed->next_sample;
        memmove(feed->samples.at, feed->samples.at + feed->next_sample,
                feed->samples.count * sizeof(fr_raw_sample));
        feed->next_sample = 0;
    }
    fetch_samples(feed);
}

static bool ends_reading(uint8_t type)
{
    return type >= FR_SLOT_LOST || type == FR_SLOT_SITE;
}

static void stage_data(fr_feed *feed, const fr_slot *slot)
{
    FR_RESERVE(feed->data, feed->data.count + sizeof slot->data);
    memcpy(feed->data.at + feed->data.count, slot->data, sizeof slot->data);
    feed->data.count += (size_t)fr_min(slot->id, sizeof slot->data);
}

const fr_staged_slot *fr_feed_peek(fr_feed *feed)
{
    while (!feed->record.count || !ends_reading(FR_LAST(feed->record).slot.type)) {
        feed->broken |= feed->record.count > MAX_RECORD_SLOTS || feed->data.count > MAX_RECORD_DATA;
        bool ended = feed->tail == feed->head || feed->broken;
        if (ended || feed->tail % RELEASE_EVERY == 0)
            atomic_store_explicit(&feed->ring->tail, feed->tail, memory_order_release);
        if (ended)
            return NULL;
        __builtin_prefetch(&feed->slots[fr_feed_index(feed, feed->tail + 32)]);
        FR_RESERVE(feed->record, feed->record.count + 1);
        fr_staged_slot *staged = &feed->record.at[feed->record.count];
        staged->slot = feed->slots[fr_feed_index(feed, feed->tail++)];
        if (staged->slot.type == FR_SLOT_DATA) {
            stage_data(feed, &staged->slot);
            continue;
        }
        staged->data_begin = feed->data_used;
        staged->data_end = feed->data_used = (uint32_t)feed->data.count;
        feed->record.count++;
    }
    return &FR_LAST(feed->record);
}

void fr_feed_consume(fr_feed *feed)
{
    feed->record.count = feed->data.count = feed->data_used = 0;
}

/* A polling loop keeps writing while the collector reads. Its merged polls do not change what it
 * waits for, so they do not count. */
static bool is_caught_up(const fr_feed *feed, bool polling)
{
    uint64_t head = atomic_load_explicit(&feed->ring->head, memory_order_acquire);
    if (feed->record.count || head - feed->tail > (polling ? feed->slot_count : 0))
        return false;
    for (uint64_t at = feed->tail; at != head; at++) {
        uint8_t type = feed->slots[fr_feed_index(feed, at)].type;
        if (type != FR_SLOT_POLLS && type != FR_SLOT_MORE_POLLS && type != FR_SLOT_USAGE)
            return false;
    }
    return true;
}

bool fr_feed_current_call(const fr_feed *feed, fr_ring_call *call, uint64_t *requests)
{
    fr_ring *ring = feed->ring;
    int64_t since = ring->call.since;
    memcpy(call, &ring->call, sizeof *call);
    if (call->awaits == FR_AWAITS_REQUESTS)
        memcpy(requests, ring->requests,
               sizeof *requests * (size_t)fr_min(call->request_count, FR_RING_REQUESTS));
    atomic_thread_fence(memory_order_acquire);
    /* In a polling loop `since` changes all the time, and the rest stays as it is. */
    bool steady = call->polled || (call->since == since && ring->call.since == since);
    return steady && is_caught_up(feed, call->polled != 0);
}

void fr_ring_acknowledge(fr_ring *ring)
{
    ring->syncs++;
    syscall(SYS_futex, &ring->syncs, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void fr_ring_close(fr_ring *ring)
{
    munmap(ring, sizeof *ring);
}

void fr_feed_close(fr_feed *feed)
{
    munmap(feed->slots, feed->slot_count * sizeof(fr_slot));
    close_perf(feed);
    fr_python_notes_clear(&feed->python);
    FR_EACH (sample, feed->samples)
        free_sample(sample);
    FR_FREE(feed->record.at, feed->data.at, feed->samples.at);
}
