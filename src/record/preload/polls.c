/* Folds a loop of polls that find nothing into one record. */
#include "record/preload/call.h"

/* A longer pause between polls is a burst of its own. A fold is closed now and then, so that a
 * job which is killed while it polls loses little. */
enum { LONGEST_GAP_US = 10, LONGEST_FOLD_US = 100000 };

void fr_polls_write(fr_thread *thread)
{
    uint64_t total = thread->polls.counts[0];
    if (thread->polls.usage.changed)
        fr_usage_write(thread, &thread->polls.usage);
    for (uint32_t i = 1; i < thread->polls.site_count; i++) {
        *fr_ring_slot(thread) = (fr_slot){.type = FR_SLOT_MORE_POLLS,
                                          .id = thread->polls.sites[i],
                                          .time.count = thread->polls.counts[i]};
        total += thread->polls.counts[i];
    }
    *fr_ring_slot(thread) = (fr_slot){.type = FR_SLOT_POLLS,
                                      .id = thread->polls.sites[0],
                                      .time = {thread->polls.begin, thread->polls.end,
                                               thread->polls.inside, thread->polls.counts[0]}};
    fr_ring_publish(thread, total);
    thread->polls.site_count = 0;
}

/* The position of the current site in the open fold, or FR_POLL_SITES if it must be closed. */
static uint32_t find_place(const fr_thread *thread)
{
    if (thread->begin - thread->polls.end > LONGEST_GAP_US * thread->ticks_per_us ||
        thread->end - thread->polls.begin > LONGEST_FOLD_US * thread->ticks_per_us)
        return FR_POLL_SITES;
    uint32_t place = 0;
    while (place < thread->polls.site_count && place < FR_POLL_SITES &&
           thread->polls.sites[place] != thread->site)
        place++;
    return place;
}

static void absorb_usage(fr_thread *thread, bool first)
{
    for (int inside = 0; inside < 2; inside++) {
        fr_off_cpu_clock *sum = &thread->polls.usage.part[first ? inside : 1];
        sum->preempted_ns += thread->usage.part[inside].preempted_ns;
        sum->blocked_ns += thread->usage.part[inside].blocked_ns;
    }
    thread->polls.usage.changed = true;
    thread->usage = (fr_usage){0};
}

void fr_polls_add(fr_thread *thread)
{
    uint32_t place = thread->polls.site_count ? find_place(thread) : 0;
    if (place >= FR_POLL_SITES) {
        fr_polls_write(thread);
        place = 0;
    }
    bool first = thread->polls.site_count == 0;
    if (first) {
        thread->polls.begin = thread->begin;
        thread->polls.inside = 0;
    }
    if (place == thread->polls.site_count) {
        thread->polls.sites[place] = thread->site;
        thread->polls.counts[place] = 0;
        thread->polls.site_count++;
    }
    thread->polls.counts[place]++;
    thread->polls.inside += thread->end - thread->begin;
    thread->polls.end = thread->end;
    if (thread->usage.changed)
        absorb_usage(thread, first);
    atomic_store_explicit(&thread->ring->call.polled, thread->end, memory_order_relaxed);
    atomic_store_explicit(&thread->ring->call.since, 0, memory_order_release);
    thread->anchor = 0;
}
