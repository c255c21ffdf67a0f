/* Uses every way of communicating, on an even number of ranks. Prints how many messages and bytes
 * it sent by its own count, and exits with 1 if any result is wrong. */
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) require(condition, __LINE__)

static int rank, size, next, previous, out[1000], in[8][1000];
static long sent[2];

static void require(int holds, int line)
{
    if (!holds) {
        fprintf(stderr, "rank %d: wrong result at line %d\n", rank, line);
        MPI_Abort(WORLD, 1);
    }
}

/* Counts a message of `count` ints. */
static int counted(int count)
{
    sent[0]++;
    sent[1] += count * (long)sizeof(int);
    return count;
}

static void send_modes(void)
{
    static char buffer[10000];
    void *detached;
    int detached_size;
    MPI_Request requests[12];
    MPI_Buffer_attach(buffer, sizeof buffer);
    for (int i = 0; i < 8; i++)
        MPI_Irecv(in[i], 1000, MPI_INT, i % 2 ? MPI_ANY_SOURCE : previous, i % 3 ? 5 : MPI_ANY_TAG,
                  WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    MPI_Send(out, counted(1), MPI_INT, next, 5, WORLD);
    MPI_Ssend(out, counted(2), MPI_INT, next, 5, WORLD);
    MPI_Rsend(out, counted(3), MPI_INT, next, 5, WORLD);
    MPI_Bsend(out, counted(4), MPI_INT, next, 5, WORLD);
    MPI_Isend(out, counted(5), MPI_INT, next, 5, WORLD, &requests[8]);
    MPI_Issend(out, counted(6), MPI_INT, next, 5, WORLD, &requests[9]);
    MPI_Irsend(out, counted(0), MPI_INT, next, 5, WORLD, &requests[10]);
    MPI_Ibsend(out, counted(1000), MPI_INT, next, 5, WORLD, &requests[11]);
    MPI_Status statuses[12];
    MPI_Waitall(12, requests, statuses);
    int count;
    MPI_Get_count(&statuses[7], MPI_INT, &count);
    REQUIRE(count == 1000 && statuses[7].MPI_SOURCE == previous && in[7][999] == previous);
    MPI_Buffer_detach(&detached, &detached_size);
    MPI_Barrier(WORLD);
    errno = EDOM;
    MPI_Comm_size(WORLD, &count);
    REQUIRE(errno == EDOM);
    MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 0, in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, counted(9), MPI_INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Returns how many of the requests it has completed. */
static int complete_some(int way, MPI_Request *requests, int done)
{
    int flag = 0, index, count = 0, indices[5];
    switch (way) {
    case 0:
        MPI_Waitany(5, requests, &index, MPI_STATUS_IGNORE);
        return 1;
    case 1:
        MPI_Waitsome(5, requests, &count, indices, MPI_STATUSES_IGNORE);
        return count;
    case 2:
        MPI_Testany(5, requests, &index, &flag, MPI_STATUS_IGNORE);
        return flag;
    case 3:
        MPI_Testsome(5, requests, &count, indices, MPI_STATUSES_IGNORE);
        return count;
    case 4:
        MPI_Testall(5, requests, &flag, MPI_STATUSES_IGNORE);
        return 5 * flag;
    case 5:
        MPI_Test(&requests[done], &flag, MPI_STATUS_IGNORE);
        return flag;
    default:
        MPI_Request_get_status(requests[done], &flag, MPI_STATUS_IGNORE);
        if (flag)
            MPI_Wait(&requests[done], MPI_STATUS_IGNORE);
        return flag;
    }
}

static void completions(void)
{
    for (int way = 0; way < 7; way++) {
        MPI_Request requests[5];
        for (int i = 0; i < 2; i++) {
            MPI_Irecv(in[i], 10, MPI_INT, previous, way, WORLD, &requests[i]);
            MPI_Isend(out, counted(way), MPI_INT, next, way, WORLD, &requests[2 + i]);
        }
        MPI_Irecv(in[2], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[4]);
        for (int done = 0; done < 5;)
            done += complete_some(way, requests, done);
    }
}

static void unusual_requests(void)
{
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Message message;
    int flag = 0;
    MPI_Recv_init(in[0], 10, MPI_INT, MPI_ANY_SOURCE, 20, WORLD, &requests[0]);
    MPI_Send_init(out, 7, MPI_INT, next, 20, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        counted(7);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Irecv(in[0], 1, MPI_INT, previous, 99, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], &status);
    MPI_Test_cancelled(&status, &flag);
    REQUIRE(flag);

    for (int i = 0; i < 4; i++) {
        MPI_Isend(out, counted(3), MPI_INT, next, 21, WORLD, &requests[0]);
        MPI_Request_free(&requests[0]);
    }
    MPI_Probe(MPI_ANY_SOURCE, 21, WORLD, &status);
    MPI_Recv(in[0], 3, MPI_INT, status.MPI_SOURCE, 21, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous, 21, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[0], 3, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;)
        MPI_Improbe(previous, 21, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in[0], 3, MPI_INT, &message, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (flag = 0; !flag;)
        MPI_Iprobe(previous, 21, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(in[0], 3, MPI_INT, previous, 21, WORLD, MPI_STATUS_IGNORE);
}

/* Arguments that only the root supplies are garbage elsewhere. */
static void collectives(void)
{
    int ones[64], places[64], sum = 0, *garbage = (int *)8;
    for (int i = 0; i < size; i++) {
        ones[i] = 1;
        places[i] = i;
    }
    MPI_Scatterv(out, rank ? garbage : ones, rank ? garbage : places,
                 rank ? MPI_DATATYPE_NULL : MPI_INT, in, 1, MPI_INT, 0, WORLD);
    MPI_Gatherv(rank ? out : MPI_IN_PLACE, 1, rank ? MPI_INT : MPI_DATATYPE_NULL, in,
                rank ? garbage : ones, rank ? garbage : places, rank ? MPI_DATATYPE_NULL : MPI_INT,
                0, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
    MPI_Alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, ones, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(ones, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(ones, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    REQUIRE(!rank || sum == rank);
    MPI_Request requests[2];
    MPI_Iallreduce(ones, &sum, 1, MPI_INT, MPI_SUM, WORLD, &requests[0]);
    MPI_Ibcast(in, 5, MPI_INT, 1, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    REQUIRE(sum == size);
}

static void shift_and_free(MPI_Comm *comm)
{
    int own, count, inter;
    MPI_Comm_rank(*comm, &own);
    MPI_Comm_size(*comm, &count);
    MPI_Comm_test_inter(*comm, &inter);
    MPI_Sendrecv(out, counted(11), MPI_INT, (own + 1) % count, 0, in, 11, MPI_INT, MPI_ANY_SOURCE,
                 0, *comm, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 1, MPI_INT, !inter || rank % 2 ? 0 : own ? MPI_PROC_NULL : MPI_ROOT, *comm);
    MPI_Comm_free(comm);
}

static void communicators(void)
{
    MPI_Comm half, comm, merged;
    MPI_Request request;
    MPI_Group group;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, size - 1 - rank % 2, 3, &comm);
    MPI_Intercomm_merge(comm, rank % 2, &merged);
    shift_and_free(&comm);
    shift_and_free(&merged);
    MPI_Comm_group(half, &group);
    MPI_Comm_create_group(WORLD, group, rank % 2, &comm);
    MPI_Group_free(&group);
    shift_and_free(&comm);
    MPI_Comm_idup(half, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    shift_and_free(&comm);
    shift_and_free(&half);
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 1, &comm);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, comm);
    MPI_Ineighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    shift_and_free(&comm);
}

/* Three transfers of 8 bytes. */
static void one_sided(void)
{
    MPI_Win window;
    MPI_Group all, origin, target;
    int *memory;
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 2, MPI_INT, next, 0, 2, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    REQUIRE(memory[1] == previous);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &previous, &origin);
    MPI_Group_incl(all, 1, &next, &target);
    MPI_Win_post(origin, 0, window);
    MPI_Win_start(target, 0, window);
    MPI_Get(in, 2, MPI_INT, next, 0, 2, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Accumulate(out, 2, MPI_INT, 0, 4, 2, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

static void newer_calls(void)
{
#if MPI_VERSION >= 4
    MPI_Request requests[2];
    MPI_Sendrecv_c(out, counted(13), MPI_INT, next, 0, in, 13, MPI_INT, previous, 0, WORLD,
                   MPI_STATUS_IGNORE);
    MPI_Isendrecv(out, counted(14), MPI_INT, next, 30, in, 14, MPI_INT, previous, 30, WORLD,
                  &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Psend_init(out, 2, counted(16) / 2, MPI_INT, next, 31, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 8, MPI_INT, previous, 31, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    for (int i = 0; i < 1000; i++)
        out[i] = rank;
    send_modes();
    completions();
    unusual_requests();
    collectives();
    communicators();
    one_sided();
    newer_calls();
    MPI_Allreduce(MPI_IN_PLACE, sent, 2, MPI_LONG, MPI_SUM, WORLD);
    if (rank == 0)
        printf("[%ld,%ld,0]\n", sent[0], sent[1]);
    return MPI_Finalize();
}
