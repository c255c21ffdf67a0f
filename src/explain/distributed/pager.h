/* Lets a process work on arrays that are larger than its memory. Each large array is address space
 * of which a bounded number of pages are present; touching another raises SIGSEGV, whose handler
 * exchanges it with a store. So the analysis runs unchanged, and gives the same numbers.
 *
 * While it is on, the process must have one thread, and must not hand such an array to the kernel
 * or to MPI. The program must send free() through fr_pager_free. */
#ifndef FR_EXPLAIN_DISTRIBUTED_PAGER_H
#define FR_EXPLAIN_DISTRIBUTED_PAGER_H

#include "base/common.h"

/* An array is known by a number that is unique among all processes. */
typedef struct {
    void (*put)(uint64_t array, size_t page, const void *data);
    void (*get)(uint64_t array, size_t page, void *data); /* leaves it alone if it was never put */
    void (*drop)(uint64_t array);
} fr_page_backend;

typedef struct {
    size_t page_bytes, pages; /* present at most */
} fr_cache_size;

/* For a trace of so many processes: `bytes`, or if that is 0, what its passes need at once, up to
 * `most_bytes`. */
fr_cache_size fr_cache_for(size_t processes, double bytes, double most_bytes);

/* From now on, fr_alloc and fr_grow make their large arrays here. `process` numbers the caller. */
void fr_pager_start(const fr_page_backend *store, fr_cache_size size, uint32_t process);
/* No more arrays are made here. Those that exist go on working. */
void fr_pager_close(void);
/* Frees what is left of them. */
void fr_pager_stop(void);
/* Returns false for memory that is none of its arrays. */
bool fr_pager_free(void *items);

/* Brings the store up to date with an array, and returns its number; or 0 if it is none. */
uint64_t fr_pager_publish(const void *items);
/* Another process's published array, to read while that leaves it alone. */
void *fr_pager_attach(uint64_t array, size_t bytes);

#endif
