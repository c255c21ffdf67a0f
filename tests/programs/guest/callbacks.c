/* The program's own functions, called from inside MPI. For two ranks. */
#include <mpi.h>
#include <setjmp.h>

#include "scene.h"

static int rank;
static jmp_buf escape;

static void swap(void)
{
    int word = 0;
    MPI_Sendrecv_replace(&word, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    swap();
    append("callback.dat", 100);
    return MPI_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    append("callback.dat", 100);
    longjmp(escape, 1);
}

int main(void)
{
    int key;
    MPI_Comm copy;
    MPI_Errhandler handler;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_attr(copy, key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    if (!setjmp(escape))
        MPI_Comm_call_errhandler(copy, MPI_ERR_OTHER);
    swap();
    MPI_Comm_free(&copy);
    return MPI_Finalize();
}
