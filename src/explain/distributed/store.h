/* The pages that one rank keeps for the others, compressed. It uses malloc alone, and so nothing of
 * it is ever paged. */
#ifndef FR_DISTRIBUTED_SHELF_H
#define FR_DISTRIBUTED_SHELF_H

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

typedef struct fr_shelf fr_shelf;

fr_shelf *fr_shelf_new(void);
void fr_shelf_free(fr_shelf *shelf);
/* These two copy the parcel. */
void fr_shelf_put(fr_shelf *shelf, uint64_t array, size_t page, const fr_parcel *parcel);
void fr_shelf_get(const fr_shelf *shelf, uint64_t array, size_t page, fr_parcel *parcel);
void fr_shelf_drop(fr_shelf *shelf, uint64_t array);

size_t fr_parcel_most_bytes(size_t page_bytes);
/* These two use the shelf's compressor. An empty parcel leaves the page alone. */
void fr_parcel_wrap(fr_shelf *shelf, fr_parcel *parcel, const void *page, size_t page_bytes);
void fr_parcel_unwrap(fr_shelf *shelf, const fr_parcel *parcel, void *page, size_t page_bytes);

#endif
