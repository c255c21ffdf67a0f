/* Where a file has the MPI functions that the recorder wraps. A sampled stack on which the program
 * calls one of them directly proves that calls bypass the recorder. */
#ifndef FR_RECORD_COLLECTOR_MPI_CODE_H
#define FR_RECORD_COLLECTOR_MPI_CODE_H

#include "base/memory.h"

typedef struct {
    uint64_t begin, end; /* offsets in the file */
} fr_code_range;

/* Release it with free(code.at). */
typedef FR_VEC(fr_code_range) fr_mpi_code;

/* Takes over `fd`, which may be -1. The result is empty unless the file holds an MPI. */
fr_mpi_code fr_mpi_code_read(int fd);
bool fr_mpi_code_has(const fr_mpi_code *code, uint64_t offset);

#endif
