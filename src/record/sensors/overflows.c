#include "record/sensors/overflows.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

enum { DATA_PAGES = 8 };

struct fr_overflows {
    int fds[FR_COUNTERS];
    uint64_t ids[FR_COUNTERS];
    struct perf_event_mmap_page *page;
};

static size_t mapped_bytes(void)
{
    return (1 + DATA_PAGES) * (size_t)getpagesize();
}

/* The first leads the group, and has the memory that all write to. */
static bool add_counter(fr_overflows *overflows, pid_t thread, size_t i, fr_counter_kind kind)
{
    struct perf_event_attr attributes = {.type = kind.type,
                                         .size = sizeof attributes,
                                         .config = kind.config,
                                         .sample_period = kind.period,
                                         .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ID,
                                         .disabled = !i,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = overflows->fds[i] = (int)syscall(SYS_perf_event_open, &attributes, thread, -1,
                                              overflows->fds[0], PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &overflows->ids[i]) != 0)
        return false;
    if (i)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, overflows->fds[0]) == 0;
    void *page = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    overflows->page = page == MAP_FAILED ? NULL : page;
    return overflows->page;
}

fr_overflows *fr_overflows_open(pid_t thread, const fr_counter_kind kinds[FR_COUNTERS])
{
    fr_overflows *overflows = FR_NEW(fr_overflows, 1);
    memset(overflows->fds, -1, sizeof overflows->fds);
    bool is_open = true;
    for (size_t i = 0; i < FR_COUNTERS && is_open; i++)
        is_open = add_counter(overflows, thread, i, kinds[i]);
    if (is_open && ioctl(overflows->fds[0], PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) == 0)
        return overflows;
    fr_overflows_close(overflows);
    return NULL;
}

bool fr_overflows_next(fr_overflows *overflows, size_t *counter, uint64_t *address)
{
    struct perf_event_mmap_page *page = overflows->page;
    const uint64_t *words = (const uint64_t *)((const char *)page + getpagesize());
    uint64_t count = DATA_PAGES * (size_t)getpagesize() / sizeof *words;
    while (page->data_tail < __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
        uint64_t at = page->data_tail / sizeof *words, id = words[(at + 2) % count];
        struct perf_event_header header;
        memcpy(&header, &words[at % count], sizeof header);
        *address = words[(at + 1) % count];
        __atomic_store_n(&page->data_tail, page->data_tail + header.size, __ATOMIC_RELEASE);
        for (*counter = 0; header.type == PERF_RECORD_SAMPLE && *counter < FR_COUNTERS; ++*counter)
            if (overflows->ids[*counter] == id)
                return true;
    }
    return false;
}

void fr_overflows_close(fr_overflows *overflows)
{
    if (!overflows)
        return;
    if (overflows->page)
        munmap(overflows->page, mapped_bytes());
    for (size_t i = 0; i < FR_COUNTERS; i++)
        if (overflows->fds[i] >= 0)
            close(overflows->fds[i]);
    free(overflows);
}
