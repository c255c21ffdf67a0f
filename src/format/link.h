/* The socket between a host's collector and its clients: recorders and `forerun record`.
 * The recorder uses this too, so nothing here allocates, uses much stack, or lets a thread be
 * cancelled. */
#ifndef FR_FORMAT_LINK_H
#define FR_FORMAT_LINK_H

#include <limits.h>
#include <sys/types.h>

#include "format/board.h"

/* How `record` tells the recorder what to do. */
#define FR_ENV_RUN "FORERUN_RUN" /* absolute path */
#define FR_ENV_KEY "FORERUN_KEY" /* the fields of fr_link_address in hexadecimal, between dots */
/* The seed, then for each source its rate in nHz, its mean in ns and its shape, all after commas.
 */
#define FR_ENV_NOISE "FORERUN_NOISE"
#define FR_NOISE_FILE "libforerun-noise.so"
#define FR_RANK_VARIABLES \
    "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "FLUX_TASK_RANK", "SLURM_PROCID"
#define FR_ENV_SAMPLE "FORERUN_SAMPLE" /* auto, perf, timer or off */
/* Without this option, a program built with AddressSanitizer refuses to start after any preload. */
#define FR_ASAN_OPTION "verify_asan_link_order=0"
#define FR_ENV_CUDA "CUDA_INJECTION64_PATH"
#define FR_ENV_AGENT "OMPI_MCA_orte_fork_agent"
#define FR_ENV_FORWARD "PRTE_MCA_prte_fwd_environment"

#define FR_ENV_SYSFS "FORERUN_SYSFS" /* where the sensors are, if not under /sys */
#define FR_CUDA_FILE "libforerun-cuda.so"
#define FR_RECORDER_FILE "libforerun-recorder.so"
#define FR_COLLECTOR_FILE "forerun-collector" /* lies beside the recorder */

enum {
    FR_LINK_VERSION = 5,
    FR_LINK_LISTENER_FD = 3,
    FR_LINK_FDS = 3,
    FR_LINK_TEXT_BYTES = PATH_MAX
};

typedef struct {
    uint64_t key; /* of the recording, alike on all hosts */
    uint64_t channel; /* tells apart the runs that the ranks of one launch record to */
    uint64_t collector; /* its process id on the host of `record`, or 0 */
} fr_link_address;

/* A question is answered with a message of its own type, which has a `status`. */
typedef enum {
    /* With the ring's descriptor, and perhaps those of perf events without stacks and with. For a
     * process's first thread this is a question, and its text is the program. */
    FR_LINK_THREAD,
    FR_LINK_DRAIN, /* a ring is filling up */
    FR_LINK_SYNC, /* the process is about to exit: read its memory map while it is there */
    FR_LINK_STAY, /* takes back FR_LINK_SYNC, after an exec that failed */
    FR_LINK_UNLOAD, /* a library is about to be closed: look up the addresses so far */
    FR_LINK_GAP, /* its text is the detail */
    FR_LINK_WATCH, /* a question from `record`: stay until I leave. The answer's text is the run */
    FR_LINK_LEAVE, /* a question: write all that you have of me. The answer's text is the gaps */
} fr_link_type;

typedef struct {
    uint32_t version, type;
    union {
        struct {
            int64_t begin_ns;
            uint32_t most_slots, uses_counter;
        } thread;
        struct {
            int64_t ns;
            uint32_t how; /* from `record`: an fr_task_end */
        } end;
        uint32_t gap; /* an fr_gap */
        int64_t rank; /* that a launcher has given to `record`, or -1 */
        struct {
            int32_t failure; /* errno of the first failed write, or 0 */
            int32_t collector; /* its process id */
            bool last; /* no other client is left, and the file is closed */
            bool has_first_rank, has_events, has_lost_events;
            bool is_repeat; /* this rank has been here before, and is turned away */
        } status;
    };
} fr_link_message;

/* What a message may carry. Any of these may be missing. */
typedef struct {
    const char *text;
    const int *fds;
    size_t fd_count;
} fr_link_parcel;

/* A client's end. Start from FR_NO_LINK. */
typedef struct {
    int socket;
    fr_board *board; /* the collector's, or NULL */
    fr_board own_board; /* stands in for it */
    pid_t collector;
} fr_link;
#define FR_NO_LINK \
    { \
        .socket = -1 \
    }

fr_link_address fr_link_parse_address(const char *text);

/* Connects to this user's collector for the address. If there is none and `listener` is not NULL,
 * the caller may be elected to start it: then *listener is the socket to give to fr_link_start.
 * Returns 0 once it is connected, and otherwise -1 with errno set. */
int fr_link_open(fr_link *link, fr_link_address address, int *listener);
/* Starts the program `collector`, so that it is no child of the caller's and sends it no SIGCHLD.
 * Closes `listener`. Returns 0, or -1 with errno set. */
int fr_link_start(const char *collector, const char *run, uint64_t key, int listener);
/* Keeps the board. */
void fr_link_close(fr_link *link);
/* Whether a collector is there, without waiting for it. */
bool fr_link_exists(fr_link_address address);

static inline fr_board *fr_link_board(fr_link *link)
{
    return link->board ? link->board : &link->own_board;
}

/* Waits for the answer to a question that was sent, as long as the board allows. `text` is NULL, or
 * has room for FR_LINK_TEXT_BYTES. Returns 0, or -1 with errno: ETIMEDOUT, or ECONNRESET if the
 * collector has gone. */
int fr_link_await(fr_link *link, fr_link_type question, fr_link_message *answer, char *text);

/* Never blocks or raises SIGPIPE. Returns 0, or -1 with errno set. */
int fr_link_send(int socket, fr_link_message message, fr_link_parcel parcel);
/* Never blocks. Unused entries of `fds` become -1, and `text` is as above. Returns 1, or 0 if there
 * is no message yet, or -1 if the peer has left or does not speak this protocol. */
int fr_link_receive(int socket, fr_link_message *message, char *text, int fds[FR_LINK_FDS]);

/* The peer's process id, or -1 if it belongs to another user. */
pid_t fr_link_peer(int socket);

#endif
