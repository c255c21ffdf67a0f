/* The pages that one rank keeps for the others, compressed. It uses malloc alone, and so nothing of
 * it is ever paged. */
#ifndef FR_EXPLAIN_DISTRIBUTED_STORE_H
#define FR_EXPLAIN_DISTRIBUTED_STORE_H

#include "base/common.h"

/* A page, as it travels and is kept. With no bytes, it stands for one that was never put. */
typedef struct {
    uint32_t bytes;
    char data[];
} fr_parcel;

static inline size_t fr_parcel_bytes(const fr_parcel *parcel)
{
    return sizeof *parcel + parcel->bytes;
}

typedef struct fr_page_store fr_page_store;

fr_page_store *fr_page_store_new(void);
void fr_page_store_free(fr_page_store *store);
/* These two copy the parcel. */
void fr_page_store_put(fr_page_store *store, uint64_t array, size_t page, const fr_parcel *parcel);
void fr_page_store_get(const fr_page_store *store, uint64_t array, size_t page, fr_parcel *parcel);
void fr_page_store_drop(fr_page_store *store, uint64_t array);

size_t fr_parcel_most_bytes(size_t page_bytes);
/* These two use the store's compressor. An empty parcel leaves the page alone. */
void fr_parcel_wrap(fr_page_store *store, fr_parcel *parcel, const void *page, size_t page_bytes);
void fr_parcel_unwrap(fr_page_store *store, const fr_parcel *parcel, void *page, size_t page_bytes);

#endif
