/* The few MPI calls that the probe and a distributed report make. The library is loaded when it
 * runs, so that one build serves Open MPI and the MPICH family. Outside a launcher there is one
 * rank, and no library. */
#ifndef FR_BASE_MPI_PEERS_H
#define FR_BASE_MPI_PEERS_H

#include "base/error.h"
#include "base/mpi/collective_kind.h"

enum { FR_MAX_PEER_REQUESTS = 16 };

typedef struct {
    uintptr_t handle;
    int rank, size; /* a size of 0: this process is no member */
} fr_peers;

/* Sends and receives that are under way. Start from zeros. */
typedef struct {
    uint64_t handles[FR_MAX_PEER_REQUESTS];
    int count;
} fr_peer_requests;

/* `library` may be NULL. */
int fr_peers_open(const char *library, fr_peers *world, fr_error *err);
void fr_peers_close(void);
/* The first line of the library's version, or "". */
const char *fr_peers_version(void);

/* Keeps the order of the ranks. All of `from` must call it. */
fr_peers fr_peers_choose(fr_peers from, bool is_member);

/* As `from`: any rank. */
int fr_peers_anyone(void);
void fr_peers_send(fr_peers peers, int to, int tag, const void *data, size_t bytes);
void fr_peers_receive(fr_peers peers, int from, int tag, void *data, size_t bytes);
void fr_peers_start_send(fr_peers peers, int to, int tag, const void *data, size_t bytes,
                         fr_peer_requests *requests);
void fr_peers_start_receive(fr_peers peers, int from, int tag, void *data, size_t bytes,
                            fr_peer_requests *requests);
/* Each of these two empties the requests once they are done. */
void fr_peers_wait(fr_peer_requests *requests);
bool fr_peers_test(fr_peer_requests *requests);

/* Rank 0 is the root, and reductions add doubles. `bytes` is the whole vector of a broadcast, a
 * reduction or a scan, and otherwise one rank's block. */
void fr_peers_collective(fr_peers peers, fr_collective_kind kind, void *out, void *in,
                         size_t bytes);
double fr_peers_most(fr_peers peers, double value);
double fr_peers_sum(fr_peers peers, double value);
/* A barrier in which ranks sleep, so that they do not disturb those who measure. */
void fr_peers_rest(fr_peers peers);

#endif
