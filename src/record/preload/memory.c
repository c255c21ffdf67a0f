#include "record/preload/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHARE_OF_LIMIT = 100, ONE_THREAD_BYTES = 1 << 19 };

static _Atomic size_t used_bytes;

static uint64_t limit_bytes(void)
{
    struct rlimit space = {RLIM_INFINITY, 0}, data = {RLIM_INFINITY, 0};
    syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
    syscall(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
    return space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
}

bool fr_memory_is_limited(void)
{
    return limit_bytes() != RLIM_INFINITY;
}

static bool reserve(size_t bytes, uint64_t divisor)
{
    size_t total = atomic_fetch_add(&used_bytes, bytes) + bytes;
    if (total <= ONE_THREAD_BYTES || total <= limit_bytes() / divisor)
        return true;
    used_bytes -= bytes;
    errno = ENOMEM;
    return false;
}

static void *settle(long address, size_t reserved_bytes)
{
    if (address != -1)
        return (void *)address;
    used_bytes -= reserved_bytes;
    return NULL;
}

void *fr_memory_share(int fd, size_t offset, size_t bytes)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    return reserve(bytes, SHARE_OF_LIMIT)
               ? settle(syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, offset),
                        bytes)
               : NULL;
}

void *fr_memory_new(size_t bytes)
{
    return fr_memory_share(-1, 0, bytes);
}

void *fr_memory_double(void *memory, size_t bytes)
{
    return reserve(bytes, UINT64_C(2) * SHARE_OF_LIMIT)
               ? settle(syscall(SYS_mremap, memory, bytes, 2 * bytes, MREMAP_MAYMOVE), bytes)
               : NULL;
}

void fr_memory_free(void *memory, size_t bytes)
{
    if (memory && syscall(SYS_munmap, memory, bytes) == 0)
        used_bytes -= bytes;
}
