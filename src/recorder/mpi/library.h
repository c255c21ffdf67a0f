/* The MPI library that the program has loaded. */
#ifndef FR_RECORDER_MPI_LIBRARY_H
#define FR_RECORDER_MPI_LIBRARY_H

#include "recorder/modules.h"
#include "recorder/mpi/abi.h"
#include "recorder/thread.h"

/* A handle of either family; one that is an int is zero-extended. */
typedef uintptr_t fr_handle;

/* Functions that the wrappers call for themselves. Results of handle type go into a zeroed
 * fr_handle, which on a little-endian machine suits both sizes. */
#define FR_MPI_HELPERS(X) \
    X(Type_size_x, (fr_handle, int64_t *)) \
    X(Error_class, (int, int *)) \
    X(Comm_rank, (fr_handle, int *)) \
    X(Comm_size, (fr_handle, int *)) \
    X(Comm_test_inter, (fr_handle, int *)) \
    X(Comm_group, (fr_handle, fr_handle *)) \
    X(Comm_remote_group, (fr_handle, fr_handle *)) \
    X(Group_size, (fr_handle, int *)) \
    X(Group_rank, (fr_handle, int *)) \
    X(Group_free, (fr_handle *)) \
    X(Group_translate_ranks, (fr_handle, int, const int *, fr_handle, int *)) \
    X(Topo_test, (fr_handle, int *)) \
    X(Cartdim_get, (fr_handle, int *)) \
    X(Cart_shift, (fr_handle, int, int, int *, int *)) \
    X(Graph_neighbors_count, (fr_handle, int, int *)) \
    X(Graph_neighbors, (fr_handle, int, int, int *)) \
    X(Dist_graph_neighbors_count, (fr_handle, int *, int *, int *)) \
    X(Dist_graph_neighbors, (fr_handle, int, int *, int *, int, int *, int *))

typedef struct {
    bool known; /* nothing below is set for an unknown MPI */
    fr_mpi_abi abi;
    fr_handle handles[FR_MPI_HANDLES];
#define FR_MPI_FIELD(name, parameters) \
    int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    FR_MPI_HELPERS(FR_MPI_FIELD)
#undef FR_MPI_FIELD
} fr_mpi_library;

extern fr_mpi_library fr_mpi;

/* Fills fr_mpi the first time that an MPI library is found. Thread-safe. Unless `search` is set,
 * it overlooks libraries that dlopen keeps private. */
void fr_mpi_identify(bool search);

#endif
