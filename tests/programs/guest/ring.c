/* Writes numbered slots to a ring that grows, and reads them as the collector does, at random
 * moments. It is linked with the recorder's ring.c and memory.c. The number is a seed. */
#include <sys/mman.h>

#include "record/preload/call.h"
#include "record/preload/connection.h"
#include "record/preload/process.h"
#include "scene.h"

enum { MOST_SLOTS = 1 << 14 };

static fr_ring ring;
static const fr_slot *slots;
static struct {
    uint64_t head, tail;
    fr_ring_shape shape;
} seen;

/* The ring may grow between a look and the reading of what it has found. */
static void collect(void)
{
    if (seen.tail == seen.head || random() % 4 == 0) {
        seen.head = ring.head;
        seen.shape = ring.shape;
    }
    for (long left = random() % 600; left && seen.tail < seen.head; left--, seen.tail++)
        CHECK(slots[(seen.tail - seen.shape.base) % seen.shape.count].time.count == seen.tail);
    if (random() % 2)
        ring.tail = seen.tail;
}

bool fr_process_notify(bool insists)
{
    (void)insists;
    return true;
}

int64_t fr_process_begin_ns(void)
{
    return 0;
}

bool fr_connection_allows_wait(int64_t *since_ns) /* NOLINT(readability-non-const-parameter) */
{
    (void)since_ns;
    collect();
    return true;
}

uint64_t fr_signals_hold(void)
{
    return 0;
}

void fr_signals_restore(uint64_t mask)
{
    (void)mask;
}

void fr_nap(int64_t ns)
{
    (void)ns;
}

static void fill(void)
{
    static fr_thread thread;
    size_t bytes = MOST_SLOTS * sizeof(fr_slot);
    int fd = memfd_create("ring", 0);
    memset(&ring, 0, sizeof ring);
    memset(&seen, 0, sizeof seen);
    thread = (fr_thread){.ring = &ring, .growth.most_slots = MOST_SLOTS};
    CHECK(ftruncate(fd, (off_t)(FR_RING_SLOTS_OFFSET + bytes)) == 0 && fr_ring_open(&thread, fd));
    slots = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, FR_RING_SLOTS_OFFSET);
    for (uint64_t i = 0, pace = (uint64_t)random() % 1000 + 50; i < 40000; i++) {
        /* A thread that seems slow grows its ring only when that is full, at any place in it. */
        thread.growth.last_ns = random() % 8 ? 0 : thread.growth.last_ns;
        fr_ring_slot(&thread)->time.count = i;
        ring.head = thread.head;
        if ((uint64_t)random() % pace == 0)
            collect();
    }
    while (seen.tail < ring.head)
        collect();
    CHECK(seen.tail == 40000);
    fr_ring_release(&thread);
    munmap((void *)slots, bytes);
    close(fd);
}

static void grow(long seed)
{
    srandom((unsigned)seed);
    int grown = 0;
    for (int trial = 0; trial < 200; trial++) {
        fill();
        grown += seen.shape.count > FR_RING_FIRST_SLOTS;
    }
    CHECK(grown > 50);
}

int main(int argc, char **argv)
{
    return play(argc, argv, (scene[]){{"grow", grow}, {0}});
}
