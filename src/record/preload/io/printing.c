/* Standard output and error, where they are no files. A pipe or a terminal has no place among the
 * file calls, so the process only sums up what it prints and how long that takes. */
#include "record/preload/io/io.h"
#include "record/preload/process.h"

void fr_io_count_printed(uint64_t bytes, int64_t begin_ns, bool has_formatted)
{
    fr_ring *ring = fr_process_first_ring();
    if (!ring)
        return;
    atomic_fetch_add_explicit(&ring->printed.bytes, bytes, memory_order_relaxed);
    if (!begin_ns)
        return;
    atomic_fetch_add_explicit(&ring->printed.ns, (uint64_t)(fr_now_ns() - begin_ns),
                              memory_order_relaxed);
    if (has_formatted)
        atomic_fetch_add_explicit(&ring->printed.formatted_bytes, bytes, memory_order_relaxed);
}
