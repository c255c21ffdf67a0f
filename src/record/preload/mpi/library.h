/* The MPI library that the program has loaded. */
#ifndef FR_RECORD_PRELOAD_MPI_LIBRARY_H
#define FR_RECORD_PRELOAD_MPI_LIBRARY_H

#include "base/mpi/abi.h"
#include "record/preload/modules.h"
#include "record/preload/thread.h"

/* A handle of any family; one that is an int is zero-extended. */
typedef uintptr_t fr_handle;

/* Functions that the wrappers call for themselves. Results of handle type go into a zeroed
 * fr_handle, which on a little-endian machine suits both sizes. */
#define FR_MPI_HELPERS(X) \
    X(Type_size_x, (fr_handle, int64_t *)) \
    X(Get_elements_x, (const void *, fr_handle, int64_t *)) \
    X(Test_cancelled, (const void *, int *)) \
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
    _Atomic bool known; /* nothing below is set for an unknown MPI */
    const fr_module *module;
    fr_mpi_abi abi;
    fr_handle handles[FR_MPI_HANDLES];
#define FR_MPI_FIELD(name, parameters) \
    int(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    FR_MPI_HELPERS(FR_MPI_FIELD)
#undef FR_MPI_FIELD
} fr_mpi_library;

extern fr_mpi_library fr_mpi;

/* Fills fr_mpi the first time that an MPI library is found. Thread-safe. */
void fr_mpi_identify(void);
/* Whether there is one, known or not. This calls none of its code. */
bool fr_mpi_is_loaded(void);
/* At the process's end: reports a gap if calls have reached MPI without passing the recorder. */
void fr_mpi_check_bypass(bool saw_init);

/* enter.c: libraries have come or gone, so each function is to be looked up again. */
void fr_mpi_unbind(void);
/* wrappers.c: whether a program that asks MPI's library for this symbol should get our wrapper. */
bool fr_mpi_is_worth_wrapping(const char *symbol);

#endif
