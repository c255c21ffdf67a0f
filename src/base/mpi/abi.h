/* The binary interfaces of the MPI families. The recorder is built without any mpi.h, so one build
 * serves all, whichever is installed; a test holds these values against the real headers. */
#ifndef FR_BASE_MPI_ABI_H
#define FR_BASE_MPI_ABI_H

#include "base/common.h"

typedef struct {
    const char *family;
    const char
        *marker; /* a symbol that only this family's library defines; NULL for the standard ABI */
    uint8_t handle_bytes;
    uint8_t status_bytes, status_source, status_tag, status_error, status_count; /* offsets */
    bool packs_cancelled; /* into the count's high word; otherwise it precedes the count */
    bool hides_count; /* only MPI can tell it, and whether the request was cancelled */
    intptr_t status_ignore, in_place;
    int proc_null, any_source, lock_exclusive;
    int cartesian, graph, distributed_graph;
    int error_truncate, error_other, error_in_status, error_pending;
    /* Predefined handles: constants, or else the addresses of these symbols. */
    uint32_t handles[5];
    const char *handle_symbols[5];
} fr_mpi_abi;

enum {
    FR_COMM_WORLD,
    FR_COMM_SELF,
    FR_COMM_NULL,
    FR_REQUEST_NULL,
    FR_MESSAGE_NO_PROC,
    FR_MPI_HANDLES
};
enum { FR_MPI_UNDEFINED = -32766, FR_MPI_LARGEST_STATUS = 32, FR_MPI_STANDARD_BYTE = 0x247 };

static const fr_mpi_abi fr_mpi_abis[] = {
    {
        .family = "Open MPI",
        .marker = "ompi_mpi_comm_world",
        .handle_bytes = 8,
        .status_bytes = 24,
        .status_source = 0,
        .status_tag = 4,
        .status_error = 8,
        .status_count = 16,
        .status_ignore = 0,
        .in_place = 1,
        .proc_null = -2,
        .any_source = -1,
        .lock_exclusive = 1,
        .cartesian = 1,
        .graph = 2,
        .distributed_graph = 3,
        .error_truncate = 15,
        .error_other = 16,
        .error_in_status = 18,
        .error_pending = 19,
        .handle_symbols = {"ompi_mpi_comm_world", "ompi_mpi_comm_self", "ompi_mpi_comm_null",
                           "ompi_request_null", "ompi_message_no_proc"},
    },
    {
        .family = "MPICH",
        .marker = "MPIR_Dup_fn",
        .handle_bytes = 4,
        .status_bytes = 20,
        .status_source = 8,
        .status_tag = 12,
        .status_error = 16,
        .status_count = 0,
        .packs_cancelled = true,
        .status_ignore = 1,
        .in_place = -1,
        .proc_null = -1,
        .any_source = -2,
        .lock_exclusive = 234,
        .cartesian = 2,
        .graph = 1,
        .distributed_graph = 3,
        .error_truncate = 14,
        .error_other = 15,
        .error_in_status = 17,
        .error_pending = 18,
        .handles = {0x44000000, 0x44000001, 0x04000000, 0x2c000000, 0x6c000000},
    },
    {
        .family = "MPI 5 ABI",
        .handle_bytes = 8,
        .status_bytes = 32,
        .status_source = 0,
        .status_tag = 4,
        .status_error = 8,
        .hides_count = true,
        .status_ignore = 0,
        .in_place = 1,
        .proc_null = -3,
        .any_source = -1,
        .lock_exclusive = 301,
        .cartesian = 211,
        .graph = 212,
        .distributed_graph = 213,
        .error_truncate = 15,
        .error_other = 16,
        .error_in_status = 19,
        .error_pending = 18,
        .handles = {0x101, 0x102, 0x100, 0x180, 0x129},
    },
};

static inline int fr_mpi_status_field(const void *status, size_t offset)
{
    return *(const int *)((const char *)status + offset);
}

static inline uint64_t fr_mpi_status_bytes(const fr_mpi_abi *abi, const void *status)
{
    uint64_t low = (uint32_t)fr_mpi_status_field(status, abi->status_count);
    uint64_t high = (uint32_t)fr_mpi_status_field(status, abi->status_count + 4U);
    return high >> abi->packs_cancelled << 32 | low;
}

static inline bool fr_mpi_status_cancelled(const fr_mpi_abi *abi, const void *status)
{
    return fr_mpi_status_field(status, abi->packs_cancelled ? abi->status_count + 4U
                                                            : abi->status_count - 4U) &
           1;
}

#endif
