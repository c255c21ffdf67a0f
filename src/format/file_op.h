/* An operation on a file. Runs store the values of these enumerations: add to their ends only. */
#ifndef FR_FORMAT_FILE_OP_H
#define FR_FORMAT_FILE_OP_H
#include "base/common.h"

typedef enum {
    FR_FILE_OPEN,
    FR_FILE_CLOSE,
    FR_FILE_READ,
    FR_FILE_WRITE,
    FR_FILE_SEEK,
    FR_FILE_SYNC,
    FR_FILE_FLUSH, /* of a stdio buffer */
    FR_FILE_LOOKUP, /* stat, access, readlink */
    FR_FILE_LIST, /* reads a directory */
    FR_FILE_CHANGE, /* mkdir, truncate, chmod, link */
    FR_FILE_REMOVE, /* unlink, rmdir, rename */
    FR_FILE_LOCK,
    FR_FILE_MAP,
    FR_FILE_OTHER, /* hints, views, and waiting for asynchronous transfers */
    FR_FILE_ACTION_COUNT
} fr_file_action;

enum {
    FR_FILE_STDIO = 1,
    FR_FILE_MPI = 2,
    FR_FILE_INNER = 4, /* made by MPI during a call of the program's, whose time includes it */
    FR_FILE_BUFFERED = 8, /* served from the C library's buffer, and not timed */
    FR_FILE_COLLECTIVE = 16,
    FR_FILE_ASYNC = 32, /* the call did not wait for the transfer */
    FR_FILE_APPEND = 64,
    FR_FILE_TRUNCATE = 128,
    FR_FILE_SYNCHRONOUS = 256, /* O_SYNC or O_DSYNC */
    FR_FILE_JUMP = 512, /* a transfer that does not begin where the one before it ended */
    FR_FILE_STRIDE = 1024, /* and that skips as much as that one did */
    FR_FILE_FLAGS = 2047,
};

#define FR_OFFSET_UNKNOWN UINT64_MAX
/* In the place of an errno. */
enum { FR_MPI_FILE_ERROR = UINT8_MAX };

typedef struct {
    uint8_t action;
    uint8_t error; /* errno, or 0 */
    uint16_t flags;
    uint32_t file;
    uint64_t offset;
    uint64_t bytes; /* that the caller got or gave; of a mapping, its length */
    uint64_t moved; /* between the process and the kernel: with a buffer, that is more or less */
} fr_file_op;

static inline bool fr_is_transfer(const fr_file_op *op)
{
    return op->action == FR_FILE_READ || op->action == FR_FILE_WRITE;
}

#endif
