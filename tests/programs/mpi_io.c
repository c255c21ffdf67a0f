/* Each rank writes 4 blocks of 4,000 bytes to one file, in four ways, and reads two back. Rank 0
 * also has a child write 6 bytes. */
#include <mpi.h>
#include <stdlib.h>

enum { COUNT = 1000 };

int main(int argc, char **argv)
{
    static int data[COUNT];
    int rank, size;
    MPI_File file;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Offset own = rank * (MPI_Offset)sizeof data, row = size * (MPI_Offset)sizeof data;
    if (MPI_File_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == 0)
        return 1;
    MPI_File_open(MPI_COMM_WORLD, "field", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, own, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, row + own, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_seek(file, 2 * row + own, MPI_SEEK_SET);
    MPI_File_write(file, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 3 * row + own, data, COUNT, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_File_sync(file);
    MPI_File_read_at(file, own, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, row + own, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    int status = rank ? 0 : system("echo child >note"); /* NOLINT(cert-env33-c) */
    MPI_Finalize();
    return status;
}
