#include "explain/distributed/store.h"

#include <string.h>
#include <zstd.h>

#include "base/memory.h"

enum { FAST_LEVEL = -1 };

/* An array's parcels, by page. */
typedef struct row {
    struct row *next;
    uint64_t array;
    fr_parcel **parcels;
    size_t count;
} row;

struct fr_page_store {
    row *rows;
    ZSTD_CCtx *wrapper;
    ZSTD_DCtx *unwrapper;
};

static void *checked(void *memory)
{
    if (!memory)
        fr_out_of_memory();
    return memory;
}

fr_page_store *fr_page_store_new(void)
{
    fr_page_store *store = checked(malloc(sizeof *store));
    *store = (fr_page_store){NULL, checked(ZSTD_createCCtx()), checked(ZSTD_createDCtx())};
    return store;
}

void fr_page_store_free(fr_page_store *store)
{
    while (store->rows)
        fr_page_store_drop(store, store->rows->array);
    ZSTD_freeCCtx(store->wrapper);
    ZSTD_freeDCtx(store->unwrapper);
    free(store);
}

static row *find_row(const fr_page_store *store, uint64_t array)
{
    row *found = store->rows;
    while (found && found->array != array)
        found = found->next;
    return found;
}

void fr_page_store_put(fr_page_store *store, uint64_t array, size_t page, const fr_parcel *parcel)
{
    row *found = find_row(store, array);
    if (!found) {
        found = checked(malloc(sizeof *found));
        *found = (row){store->rows, array, NULL, 0};
        store->rows = found;
    }
    if (page >= found->count) {
        size_t count = page + page / 2 + 1;
        found->parcels = checked(reallocarray(found->parcels, count, sizeof *found->parcels));
        memset(found->parcels + found->count, 0, (count - found->count) * sizeof *found->parcels);
        found->count = count;
    }
    free(found->parcels[page]);
    found->parcels[page] =
        memcpy(checked(malloc(fr_parcel_bytes(parcel))), parcel, fr_parcel_bytes(parcel));
}

void fr_page_store_get(const fr_page_store *store, uint64_t array, size_t page, fr_parcel *parcel)
{
    const row *found = find_row(store, array);
    parcel->bytes = 0;
    if (found && page < found->count && found->parcels[page])
        memcpy(parcel, found->parcels[page], fr_parcel_bytes(found->parcels[page]));
}

void fr_page_store_drop(fr_page_store *store, uint64_t array)
{
    row **link = &store->rows;
    while (*link && (*link)->array != array)
        link = &(*link)->next;
    row *gone = *link;
    if (!gone)
        return;
    *link = gone->next;
    for (size_t page = 0; page < gone->count; page++)
        free(gone->parcels[page]);
    FR_FREE(gone->parcels, gone);
}

size_t fr_parcel_most_bytes(size_t page_bytes)
{
    return sizeof(fr_parcel) + ZSTD_compressBound(page_bytes);
}

void fr_parcel_wrap(fr_page_store *store, fr_parcel *parcel, const void *page, size_t page_bytes)
{
    size_t bytes = ZSTD_compressCCtx(store->wrapper, parcel->data, ZSTD_compressBound(page_bytes),
                                     page, page_bytes, FAST_LEVEL);
    if (ZSTD_isError(bytes))
        fr_out_of_memory();
    parcel->bytes = (uint32_t)bytes;
}

void fr_parcel_unwrap(fr_page_store *store, const fr_parcel *parcel, void *page, size_t page_bytes)
{
    if (parcel->bytes && ZSTD_decompressDCtx(store->unwrapper, page, page_bytes, parcel->data,
                                             parcel->bytes) != page_bytes)
        abort();
}
