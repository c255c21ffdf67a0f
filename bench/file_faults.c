/* file_faults FAULT FOLDER [cured]: one fault in file I/O, or the same job as its finding advises.
 * Prints the seconds that the loop took. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MUST(holds) ((holds) ? 0 : MPI_Abort(MPI_COMM_WORLD, __LINE__))

enum { RECORD = 64, MEBIBYTE = 1 << 20, TABLE = 16 * MEBIBYTE };

static char data[TABLE], own[64];
static int rank, ranks, cured;

__attribute__((noinline)) static void compute(long steps)
{
    static volatile double value = 1;
    double x = value;
    for (long i = 0; i < steps; i++)
        x = x * 0.999 + 1;
    value = x;
}

static void reopen(void)
{
    int fd = -1;
    for (int i = 0; i < 50000; i++) {
        compute(1000);
        fd = cured && i ? fd : open(own, O_WRONLY | O_CREAT | O_APPEND, 0600);
        MUST(write(fd, data, RECORD) == RECORD && (cured || close(fd) == 0));
    }
}

static void small_io(void)
{
    int fd = creat(own, 0600), batch = cured ? 10000 : 1;
    for (int i = 1; i <= 200000; i++) {
        compute(300);
        MUST(i % batch || write(fd, data, (size_t)batch * RECORD) > 0);
    }
}

static void syncs(void)
{
    int fd = creat(own, 0600);
    for (int i = 1; i <= 500; i++) {
        compute(200000);
        MUST(write(fd, data, RECORD) == RECORD && ((cured && i < 500) || fsync(fd) == 0));
    }
}

static void flushes(void)
{
    FILE *log = fopen(own, "w");
    for (int i = 0; i < 200000; i++) {
        compute(300);
        MUST(fwrite(data, RECORD, 1, log) == 1 && (cured || fflush(log) == 0));
    }
    fclose(log);
}

static void metadata(void)
{
    struct stat status;
    for (int i = 0; i < 200000; i++) {
        compute(300);
        MUST((cured && i) || stat("table", &status) == 0);
    }
}

static void reread(void)
{
    int fd = open("table", O_RDONLY);
    for (int i = 0; i < 100; i++) {
        compute(1000000);
        MUST((cured && i) || pread(fd, data, TABLE / 2, rank * (off_t)TABLE / 2) > 0);
    }
}

static void shared_read(void)
{
    int fd = open("table", O_RDONLY), share = cured ? TABLE / ranks : TABLE;
    compute(30000000);
    for (int done = 0, first = cured ? rank * share : 0; done < share; done += 4096)
        MUST(pread(fd, data + first + done, 4096, first + done) == 4096);
    if (cured)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, share, MPI_BYTE, MPI_COMM_WORLD);
}

static void random_io(void)
{
    int fd = open("table", O_RDONLY);
    char record[RECORD];
    MUST(!cured || pread(fd, data, TABLE, 0) == TABLE);
    for (unsigned i = 0, state = (unsigned)rank; i < 200000; i++) {
        compute(300);
        state = state * 1664525 + 1013904223;
        off_t at = (off_t)(state >> 14) * RECORD;
        MUST(cured ? memcpy(record, data + at, RECORD) != NULL
                   : pread(fd, record, RECORD, at) == RECORD);
    }
}

static void serial_io(void)
{
    int fd = creat(own, 0600);
    for (int i = 0; i < 20; i++) {
        compute(2000000);
        MUST((!cured && rank) || write(fd, data, cured ? (size_t)(TABLE / ranks) : TABLE) > 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void independent_io(void)
{
    enum { RECORDS = 20000 };
    MPI_File file;
    MPI_Datatype interleaved;
    MPI_File_open(MPI_COMM_WORLD, "field", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (long i = 0; i < RECORDS; i++) {
        compute(5000);
        if (!cured)
            MPI_File_write_at(file, (i * ranks + rank) * RECORD, data, RECORD, MPI_BYTE,
                              MPI_STATUS_IGNORE);
    }
    if (cured) {
        MPI_Type_vector(RECORDS, RECORD, ranks * RECORD, MPI_BYTE, &interleaved);
        MPI_Type_commit(&interleaved);
        MPI_File_set_view(file, (MPI_Offset)rank * RECORD, MPI_BYTE, interleaved, "native",
                          MPI_INFO_NULL);
        MPI_File_write_all(file, data, RECORDS * RECORD, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

/* As ugly as the others, and too rare to matter. */
static void cheap(void)
{
    for (int i = 0; i < 100; i++) {
        compute(2000000);
        int fd = open(own, O_RDWR | O_CREAT, 0600);
        MUST(pwrite(fd, data, 1, i * 37 % 100) == 1 && fsync(fd) == 0 && close(fd) == 0);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } faults[] = {{"reopen", reopen},
                  {"small-io", small_io},
                  {"sync", syncs},
                  {"flush", flushes},
                  {"metadata", metadata},
                  {"reread", reread},
                  {"shared-read", shared_read},
                  {"random-io", random_io},
                  {"serial-io", serial_io},
                  {"independent-io", independent_io},
                  {"cheap", cheap}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MUST(argc > 2 && chdir(argv[2]) == 0);
    cured = argc > 3;
    snprintf(own, sizeof own, "out.%d.log", rank);
    memset(data, 1, sizeof data);
    MPI_Barrier(MPI_COMM_WORLD);
    double begin = MPI_Wtime();
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (strcmp(argv[1], faults[i].name) == 0)
            faults[i].run();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("seconds %.6f\n", MPI_Wtime() - begin);
    return MPI_Finalize();
}
