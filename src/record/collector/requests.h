/* One process's open requests. MPI reuses handles, and gives the same one to several operations
 * that finished at once, so a handle leads to a stack of requests. */
#ifndef FR_RECORD_COLLECTOR_REQUESTS_H
#define FR_RECORD_COLLECTOR_REQUESTS_H

#include "record/collector/scopes.h"

typedef FR_VEC(fr_op) fr_ops;

/* The kind of an operation that does nothing, such as a send to MPI_PROC_NULL. */
enum { FR_OP_NOTHING = FR_OP_KIND_COUNT };

/* One operation of a request. Its position in the table is its request number in the run. */
typedef struct {
    fr_op op;
    fr_rank_list peers; /* to translate a status with; empty if the posted values hold */
    int64_t posted_ns;
    uint32_t next_part, below; /* 0 for none; `below` is the older request with this handle */
    bool persistent, active, cancelling;
} fr_request;

/* All zeros is an empty table. */
typedef struct {
    fr_map handles;
    FR_VEC(fr_request) table;
    uint32_t first_unused;
    uint32_t last_part; /* of the latest request */
} fr_requests;

/* Opens a request under `handle`, or with `further`, adds an operation to the latest one. Unless it
 * is persistent, it starts at once. Each function appends to `out` what the run should store. */
void fr_requests_open(fr_requests *requests, uint64_t handle, bool further,
                      const fr_request *request, fr_ops *out);
void fr_requests_start(fr_requests *requests, uint64_t handle, fr_ops *out);
/* `slot` is an FR_RING_COMPLETE or FR_RING_FREE in a call that began at `call_ns`. */
void fr_requests_complete(fr_requests *requests, const fr_slot *slot, int64_t call_ns, fr_ops *out);
void fr_requests_cancel(fr_requests *requests, uint64_t handle);
void fr_requests_rename(fr_requests *requests, uint64_t handle, uint64_t new_handle);
/* The operations that a call waiting for `handle` waits for. */
void fr_requests_describe(const fr_requests *requests, uint64_t handle, fr_ops *out);
/* Leaves an empty table. */
void fr_requests_free(fr_requests *requests);

#endif
