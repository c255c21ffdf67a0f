#include "record/preload/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/digits.h"
#include "record/preload/process.h"

enum {
    /* Far enough up that the program's own descriptors keep the numbers they would have had. */
    USUAL_SOCKET = 700,
    /* Up to this limit the socket lies above it. Further up, the kernel's table grows large. */
    LOW_LIMIT = 4096,
    /* How near the program may come to its limit. Attaching a thread borrows three descriptors. */
    LEAST_MARGIN = 4,
    MOST_MARGIN = 32,
};

/* This fraction of the limit on descriptors is left to the program. */
#define MARGIN_FRACTION 16

static fr_link own = FR_NO_LINK;
static ino_t socket_inode;
static _Atomic int scarce_from = INT_MAX;
static _Atomic bool is_scarce;

static ino_t inode_of_socket(int fd)
{
    struct stat status;
    return syscall(SYS_fstat, fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* The program may have closed our descriptor, and opened something of its own under its number. */
bool fr_connection_is_open(void)
{
    return own.socket >= 0 && inode_of_socket(own.socket) == socket_inode;
}

static struct rlimit read_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    int64_t most = limit.rlim_cur < INT_MAX ? (int64_t)limit.rlim_cur : INT_MAX;
    scarce_from = (int)(most - fr_clamp(most / MARGIN_FRACTION, LEAST_MARGIN, MOST_MARGIN));
    return limit;
}

/* A descriptor above the soft limit takes none from the program. */
static void move_socket(void)
{
    struct rlimit limit = read_limit(), raised = {limit.rlim_max, limit.rlim_max};
    bool hides = limit.rlim_cur <= LOW_LIMIT && limit.rlim_cur < limit.rlim_max &&
                 syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &raised, NULL) == 0;
    rlim_t least = hides                           ? limit.rlim_cur
                   : limit.rlim_cur > USUAL_SOCKET ? USUAL_SOCKET
                                                   : limit.rlim_cur - 1;
    int old = own.socket, moved = (int)syscall(SYS_fcntl, old, F_DUPFD_CLOEXEC, least);
    if (hides)
        syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
    for (; moved < 0 && least > STDERR_FILENO + 1; least--)
        moved = (int)syscall(SYS_fcntl, old, F_DUPFD_CLOEXEC, least - 1);
    if (moved >= 0) {
        own.socket = moved;
        syscall(SYS_close, old);
    }
}

int fr_connection_open(const char *collector)
{
    const fr_recorder_settings *settings = fr_process_settings();
    int listener = -1;
    if (fr_link_open(&own, settings->address, collector ? &listener : NULL) != 0 &&
        (listener < 0 ||
         fr_link_start(collector, settings->run, settings->address.key, listener) != 0 ||
         fr_link_open(&own, settings->address, NULL) != 0)) {
        if (errno == ETIMEDOUT)
            fr_link_board(&own)->has_missed = true;
        return -1;
    }
    int lowest_free = own.socket;
    socket_inode = inode_of_socket(own.socket);
    move_socket();
    is_scarce = lowest_free >= scarce_from;
    return 0;
}

void fr_connection_close(void)
{
    if (fr_connection_is_open())
        fr_link_close(&own);
    own.socket = -1;
}

bool fr_connection_allows_wait(int64_t *since_ns)
{
    return fr_board_allows_wait(fr_link_board(&own), is_scarce ? 0 : own.collector, since_ns,
                                false);
}

bool fr_connection_send(fr_link_message message, fr_link_parcel parcel)
{
    for (int64_t since_ns = 0; fr_connection_is_open(); fr_nap(FR_MS)) {
        if (fr_link_send(own.socket, message, parcel) == 0)
            return true;
        if (errno != EAGAIN && errno != ETOOMANYREFS)
            return false;
        if (message.type == FR_LINK_DRAIN)
            return true; /* it has unread requests already */
        since_ns = since_ns ? since_ns : fr_now_ns();
        if (!fr_connection_allows_wait(&since_ns)) {
            fr_link_board(&own)->has_missed = true;
            break;
        }
    }
    errno = ETIMEDOUT;
    return false;
}

int fr_connection_await_answer(fr_link_type question)
{
    fr_link_message answer;
    return fr_link_await(&own, question, &answer, NULL);
}

bool fr_connection_await_change(_Atomic uint32_t *word, uint32_t old)
{
    for (int64_t since_ns = fr_now_ns(); *word == old && fr_connection_allows_wait(&since_ns);)
        syscall(SYS_futex, word, FUTEX_WAIT, old, &(struct timespec){0, FR_BOARD_NAP_NS}, NULL, 0);
    if (*word != old)
        own.own_board.asked_ns = 0;
    return *word != old;
}

void fr_report_gap(fr_gap gap, const char *detail)
{
    static _Atomic uint32_t reported;
    if (!fr_process_is_wanted() || atomic_fetch_or(&reported, 1U << gap) >> gap & 1)
        return;
    int saved = errno;
    const fr_link_message message = {.type = FR_LINK_GAP, .gap = gap};
    fr_link brief = {.socket = -1, .board = own.board};
    if (fr_connection_is_open()) {
        fr_connection_send(message, (fr_link_parcel){.text = detail});
    } else if (fr_link_open(&brief, fr_process_settings()->address, NULL) == 0) {
        fr_link_send(brief.socket, message, (fr_link_parcel){.text = detail});
        fr_link_close(&brief);
    }
    errno = saved;
}

void fr_warn(const char *reason, const char *detail)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    static char host[65];
    if (atomic_flag_test_and_set(&warned))
        return;
    char pid[FR_DIGITS_BYTES];
    fr_put_digits(pid, (uint64_t)syscall(SYS_getpid), 10);
    gethostname(host, sizeof host - 1);
    const char *texts[] = {"forerun: process ", pid,    " on ", host,
                           ": not recorded: ",  reason, detail, "; the program runs on\n"};
    struct iovec parts[FR_COUNT(texts)];
    for (size_t i = 0; i < FR_COUNT(texts); i++)
        parts[i] = (struct iovec){(char *)texts[i], strlen(texts[i])};
    syscall(SYS_writev, STDERR_FILENO, parts, FR_COUNT(parts));
}

int fr_connection_socket(void)
{
    return own.socket;
}

bool fr_connection_owns(int fd)
{
    int saved = errno;
    bool owns = fd == own.socket && fr_connection_is_open() && !fr_process_is_borrowed();
    errno = saved;
    return owns;
}

void fr_connection_vacate(int fd)
{
    int saved = errno;
    if (fr_connection_owns(fd))
        move_socket();
    errno = saved;
}

bool fr_connection_note_descriptor(int fd)
{
    if (fd < 0 || (fd < scarce_from && !is_scarce) || fr_process_is_borrowed())
        return false;
    int saved = errno;
    struct rlimit limit = read_limit();
    is_scarce = fd >= scarce_from;
    errno = saved;
    return is_scarce && (rlim_t)own.socket < limit.rlim_cur;
}

bool fr_descriptors_are_scarce(void)
{
    return is_scarce;
}
