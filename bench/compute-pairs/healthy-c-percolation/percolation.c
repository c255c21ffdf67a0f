// The largest cluster of bond percolation on a cubic lattice. The ranks share the trials.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { L = 64, SITES = L * L * L, TRIALS = 700 };
static int parent[SITES], members[SITES];

static int root(int site)
{
    while (parent[site] != site)
        site = parent[site] = parent[parent[site]];
    return site;
}

static int join(int a, int b)
{
    a = root(a);
    b = root(b);
    if (a == b)
        return members[a];
    int large = members[a] < members[b] ? b : a, small = a + b - large;
    parent[small] = large;
    return members[large] += members[small];
}

static int largest_cluster(uint64_t state, double chance)
{
    for (int site = 0; site < SITES; site++) {
        parent[site] = site;
        members[site] = 1;
    }
    int largest = 1;
    for (int site = 0; site < SITES; site++)
        for (int stride = 1; stride < SITES; stride *= L) {
            state = state * 6364136223846793005u + 1;
            if ((double)(state >> 11) * 0x1p-53 >= chance)
                continue;
            int size = join(site, (site + stride) % SITES);
            if (size > largest)
                largest = size;
        }
    return largest;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double share = 0;
    for (int trial = rank; trial < TRIALS; trial += ranks)
        share += (double)largest_cluster(trial, 0.26) / SITES;
    MPI_Allreduce(MPI_IN_PLACE, &share, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("share of the largest cluster %.6f\n", share / TRIALS);
    return MPI_Finalize();
}
