/* The socket between a host's collector and its clients: recorders and `forerun record`.
 * Needs libc alone, since the recorder uses it. */
#ifndef FR_FORMAT_LINK_H
#define FR_FORMAT_LINK_H

#include <sys/types.h>

#include "base/common.h"

/* How `record` tells the recorder what to do. */
#define FR_ENV_RUN "FORERUN_RUN" /* absolute path */
#define FR_ENV_KEY "FORERUN_KEY" /* hexadecimal */
/* The seed, then for each source its rate in nHz, its mean in ns and its shape, all after commas.
 */
#define FR_ENV_NOISE "FORERUN_NOISE"
#define FR_NOISE_FILE "libforerun-noise.so"
#define FR_RANK_VARIABLES \
    "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "SLURM_PROCID"
#define FR_ENV_SAMPLE "FORERUN_SAMPLE" /* auto, perf, timer or off */

#define FR_ENV_SYSFS "FORERUN_SYSFS" /* where the sensors are, if not under /sys */
#define FR_CUDA_FILE "libforerun-cuda.so"
#define FR_RECORDER_FILE "libforerun-recorder.so"
#define FR_COLLECTOR_FILE "forerun-collector" /* lies beside the recorder */

enum { FR_LINK_VERSION = 2, FR_LINK_LISTENER_FD = 3, FR_LINK_FDS = 3 };

typedef enum {
    FR_LINK_THREAD, /* with the ring's descriptor, and perhaps those of perf events without stacks
                       and with */
    FR_LINK_DRAIN, /* a ring is filling up */
    FR_LINK_SYNC, /* the process is about to exit: read its memory map while it is there */
    FR_LINK_WATCH, /* from `record`: stay until I leave. Answered with FR_LINK_STATUS */
    FR_LINK_LEAVE, /* write all that you have of me. Answered with FR_LINK_STATUS */
    FR_LINK_STATUS,
    FR_LINK_HELLO, /* from a recorder. Answered with FR_LINK_STATUS, unless the collector is closing
                    */
    FR_LINK_STAY, /* takes back FR_LINK_SYNC, after an exec that failed */
} fr_link_type;

typedef struct {
    uint32_t version, type;
    union {
        struct {
            int64_t begin_ns;
            uint32_t slot_count, uses_counter;
        } thread;
        struct {
            int32_t failure; /* errno of the first failed write, or 0 */
            uint32_t last; /* no other client is left, and the file is closed */
            uint32_t has_first_rank;
        } status;
    };
} fr_link_message;

/* Connects to the collector for this user and key, after starting `collector` for `run` if there
 * is none and `collector` is not NULL. It has answered `greeting`. Returns the socket, or -1 with
 * errno set. */
int fr_link_open(const char *collector, const char *run, uint64_t key, fr_link_type greeting);
/* Sends a question, and waits for its answer. */
bool fr_link_ask(int socket, fr_link_type question, int timeout_ms, fr_link_message *answer);

/* Never blocks or raises SIGPIPE. Returns 0, or -1 with errno set. */
int fr_link_send(int socket, fr_link_message message, const int *fds, size_t fd_count);
/* Never blocks. Unused entries of `fds` become -1. Returns 1, or 0 if there is no message yet,
 * or -1 if the peer has left or does not speak this protocol. */
int fr_link_receive(int socket, fr_link_message *message, int fds[FR_LINK_FDS]);

/* The peer's process id, or -1 if it belongs to another user. */
pid_t fr_link_peer(int socket);

#endif
