/* The ways in which part of a job can go unrecorded. The collector words each and stores it in the
 * run, which is then incomplete. */
#ifndef FR_FORMAT_GAP_H
#define FR_FORMAT_GAP_H

/* A comment names the detail that goes with the kind. */
typedef enum {
    FR_GAP_UNKNOWN_MPI, /* its library */
    FR_GAP_MPI_BYPASSED, /* the file that makes the calls */
    FR_GAP_OPENMP_TOOL,
    FR_GAP_CUDA, /* the reason */
    FR_GAP_NO_MEMORY,
    FR_GAP_NO_DESCRIPTORS,
    FR_GAP_NO_FILE_SIZE,
    FR_GAP_MANY_THREADS,
    FR_GAP_NOT_EXPORTED, /* the launcher's option or variable */
    FR_GAP_UNSEEN_PROGRAM, /* its name */
    FR_GAP_SANDBOX, /* the program's path */
    FR_GAP_NAMESPACE, /* the library that dlmopen has loaded */
    FR_GAP_SOCKET_CLOSED, /* the program's path */
    FR_GAP_CRASH, /* the signal's number */
    FR_GAP_NESTED,
    FR_GAP_STALL,
    FR_GAP_COLLECTOR_LIMITS,
    FR_GAP_KINDS
} fr_gap;

#endif
