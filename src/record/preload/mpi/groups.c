/* Lists the members and neighbours of groups and communicators, with local queries alone. */
#include "record/preload/mpi/wrapper.h"

#include <string.h>

static _Atomic fr_handle world_group;

bool fr_mpi_set_world(fr_handle group)
{
    fr_handle none = 0;
    return atomic_compare_exchange_strong(&world_group, &none, group);
}

static int size_of(fr_handle group)
{
    int size = 0;
    if (group && world_group)
        fr_mpi.Group_size(group, &size);
    return size;
}

static void write_ranks(fr_thread *thread, fr_handle group, int size)
{
    enum { BATCH = 32 };
    for (int done = 0; done < size; done += BATCH) {
        int count = (int)fr_min(size - done, BATCH), own[BATCH], world[BATCH];
        for (int i = 0; i < count; i++) {
            own[i] = done + i;
            world[i] = FR_MPI_UNDEFINED;
        }
        fr_mpi.Group_translate_ranks(group, count, own, world_group, world);
        fr_ring_data(thread, world, (size_t)count * sizeof *world);
    }
}

void fr_mpi_write_group(fr_thread *thread, fr_handle group)
{
    fr_ring_members members = {.local = size_of(group)};
    fr_ring_data(thread, &members, sizeof members);
    write_ranks(thread, group, members.local);
}

/* Sets the numbers of neighbours, and returns the kind of topology. */
static int count_neighbours(fr_handle comm, fr_ring_members *members)
{
    int topology = FR_MPI_UNDEFINED, count = 0, rank = 0, weighted = 0;
    fr_mpi.Topo_test(comm, &topology);
    if (topology == fr_mpi.abi.cartesian && fr_mpi.Cartdim_get(comm, &count) == 0)
        count *= 2;
    else if (topology == fr_mpi.abi.graph && fr_mpi.Comm_rank(comm, &rank) == 0)
        fr_mpi.Graph_neighbors_count(comm, rank, &count);
    members->sources = members->destinations = count;
    if (topology == fr_mpi.abi.distributed_graph)
        fr_mpi.Dist_graph_neighbors_count(comm, &members->sources, &members->destinations,
                                          &weighted);
    return topology;
}

int fr_mpi_out_degree(fr_handle comm)
{
    fr_ring_members members;
    count_neighbours(comm, &members);
    return members.destinations;
}

/* Fills `ranks` with the sources and then the destinations. It has room for twice as many. */
static void list_neighbours(fr_handle comm, int topology, const fr_ring_members *members,
                            int *ranks)
{
    int rank = 0, *destinations = ranks + members->sources,
        *weights = destinations + members->destinations;
    if (topology == fr_mpi.abi.distributed_graph) {
        fr_mpi.Dist_graph_neighbors(comm, members->sources, ranks, weights, members->destinations,
                                    destinations, weights + members->sources);
        return;
    }
    if (topology == fr_mpi.abi.cartesian) {
        for (int i = 0; i < members->sources; i += 2)
            fr_mpi.Cart_shift(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
    } else if (fr_mpi.Comm_rank(comm, &rank) == 0) {
        fr_mpi.Graph_neighbors(comm, rank, members->sources, ranks);
    }
    memcpy(destinations, ranks, (size_t)members->sources * sizeof *ranks);
}

void fr_mpi_write_members(fr_thread *thread, fr_handle comm)
{
    fr_handle local = 0, remote = 0;
    int inter = 0;
    fr_mpi.Comm_test_inter(comm, &inter);
    fr_mpi.Comm_group(comm, &local);
    if (inter)
        fr_mpi.Comm_remote_group(comm, &remote);
    fr_ring_members members = {.local = size_of(local), .remote = size_of(remote)};
    int topology = inter ? FR_MPI_UNDEFINED : count_neighbours(comm, &members);
    size_t neighbour_bytes = ((size_t)members.sources + (size_t)members.destinations) * sizeof(int);
    int *neighbours = neighbour_bytes ? fr_thread_scratch(thread, 2 * neighbour_bytes) : NULL;
    if (neighbours)
        list_neighbours(comm, topology, &members, neighbours);
    else
        members.sources = members.destinations = 0;

    fr_ring_data(thread, &members, sizeof members);
    write_ranks(thread, local, members.local);
    write_ranks(thread, remote, members.remote);
    fr_ring_data(thread, neighbours, neighbours ? neighbour_bytes : 0);
    if (local)
        fr_mpi.Group_free(&local);
    if (remote)
        fr_mpi.Group_free(&remote);
}
