/* This goes past the C library's functions, which the recorder wraps and which are points of
 * cancellation. */
#include "format/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/digits.h"

/* Whoever was elected may need a slow file system to create the run. */
#define ELECTION_NS (60 * FR_SECOND)
#define RETRY_NS (2 * FR_MS)
enum { STARTER_STACK_BYTES = 1 << 15 };

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(FR_LINK_FDS * sizeof(int))];
} descriptors;

static void close_keeping_errno(int fd)
{
    int failure = errno;
    syscall(SYS_close, fd);
    errno = failure;
}

fr_link_address fr_link_parse_address(const char *text)
{
    uint64_t fields[3] = {0};
    for (size_t i = 0; i < FR_COUNT(fields); i++, text += *text == '.')
        fields[i] = fr_read_digits(&text, 16);
    return (fr_link_address){fields[0], fields[1], fields[2]};
}

typedef struct {
    char *const *arguments, *const *environment;
    char *stack;
    int listener, failure;
} collector_start;

static int become_collector(void *argument)
{
    collector_start *start = argument;
    if (start->listener == FR_LINK_LISTENER_FD)
        syscall(SYS_fcntl, start->listener, F_SETFD, 0);
    else
        syscall(SYS_dup3, start->listener, FR_LINK_LISTENER_FD, 0);
    /* Loading it takes a descriptor, of which the program may have left none. */
    for (int fd = 0; fd < FR_LINK_LISTENER_FD; fd++)
        syscall(SYS_close, fd);
    syscall(SYS_setsid);
    syscall(SYS_execve, start->arguments[0], start->arguments, start->environment);
    start->failure = errno;
    return 1;
}

/* Runs in a child that ends at once. A child that calls exec would send a SIGCHLD. */
static int leave_orphan(void *argument)
{
    collector_start *start = argument;
    if (clone(become_collector, start->stack + STARTER_STACK_BYTES / 2,
              CLONE_VM | CLONE_VFORK | SIGCHLD, start) < 0)
        start->failure = errno;
    return 0;
}

int fr_link_start(const char *collector, const char *run, uint64_t key, int listener)
{
    /* Only now, so that those who wait to connect are not taken for waiting on a stuck collector.
     */
    syscall(SYS_listen, listener, SOMAXCONN);
    /* It gets no preloads, and no debuginfod server to call. */
    static const char *const passed[] = {"LD_LIBRARY_PATH", FR_ENV_SYSFS, "HWLOC_SYNTHETIC"};
    char *environment[FR_COUNT(passed) + 1] = {NULL}, key_text[FR_DIGITS_BYTES];
    for (size_t i = 0, count = 0; i < FR_COUNT(passed); i++)
        if (getenv(passed[i]))
            environment[count++] = getenv(passed[i]) - strlen(passed[i]) - 1;
    fr_put_digits(key_text, key, 16);
    collector_start start = {(char *const[]){(char *)collector, (char *)run, key_text, NULL},
                             environment, NULL, listener, 0};
    start.stack = (char *)syscall(SYS_mmap, NULL, STARTER_STACK_BYTES, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    /* The collector keeps them all blocked. */
    uint64_t signals = UINT64_MAX, before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals, &before, sizeof signals);
    pid_t child = start.stack == MAP_FAILED ? -1
                                            : clone(leave_orphan, start.stack + STARTER_STACK_BYTES,
                                                    CLONE_VM | CLONE_VFORK, &start);
    if (child < 0)
        start.failure = errno;
    else
        syscall(SYS_wait4, child, NULL, __WALL, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof signals);
    if (start.stack != MAP_FAILED)
        syscall(SYS_munmap, start.stack, STARTER_STACK_BYTES);
    syscall(SYS_close, listener);
    errno = start.failure;
    return errno ? -1 : 0;
}

/* Returns a new socket on which `call`, SYS_connect or SYS_bind, has succeeded; or -1. */
static int socket_for(long call, fr_link_address address)
{
    /* An abstract name: it needs no directory and vanishes with its owner. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    char *end =
        fr_put_digits(stpcpy(name.sun_path + 1, "forerun-"), (uint64_t)syscall(SYS_geteuid), 10);
    end = fr_put_digits(stpcpy(end, "-"), address.key, 16);
    end = fr_put_digits(stpcpy(end, "-"), address.channel, 16);
    int fd = (int)syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || syscall(call, fd, &name, end - (char *)&name) == 0)
        return fd;
    close_keeping_errno(fd);
    return -1;
}

bool fr_link_exists(fr_link_address address)
{
    int fd = socket_for(SYS_connect, address);
    if (fd >= 0)
        syscall(SYS_close, fd);
    return fd >= 0 || errno == EAGAIN;
}

static void find_board(fr_link *link, pid_t collector, uint64_t key)
{
    if (!link->board && (link->board = fr_board_of(collector, key)))
        link->collector = collector;
}

int fr_link_open(fr_link *link, fr_link_address address, int *listener)
{
    int64_t begin_ns = fr_now_ns(), since_ns = begin_ns;
    link->own_board.key = address.key;
    link->own_board.begin_ns = link->own_board.begin_ns ? link->own_board.begin_ns : begin_ns;
    while ((link->socket = socket_for(SYS_connect, address)) < 0) {
        if (errno == EAGAIN) {
            /* So many wait to be accepted that the queue is full. */
            find_board(link, (pid_t)address.collector, address.key);
            errno = ETIMEDOUT;
            if (!fr_board_allows_wait(fr_link_board(link), link->collector, &since_ns, false))
                return -1;
        } else if (errno != ECONNREFUSED || !listener ||
                   (*listener = socket_for(SYS_bind, address)) >= 0 || errno != EADDRINUSE ||
                   fr_now_ns() - begin_ns > ELECTION_NS) {
            return -1;
        }
        fr_nap(RETRY_NS);
    }
    pid_t peer = fr_link_peer(link->socket);
    if (peer < 0) {
        fr_link_close(link);
        errno = EACCES;
        return -1;
    }
    find_board(link, peer, address.key);
    return 0;
}

void fr_link_close(fr_link *link)
{
    int fd = link->socket;
    link->socket = -1;
    if (fd >= 0)
        close_keeping_errno(fd);
}

int fr_link_await(fr_link *link, fr_link_type question, fr_link_message *answer, char *text)
{
    for (int64_t since_ns = fr_now_ns();;) {
        int fds[FR_LINK_FDS], state = fr_link_receive(link->socket, answer, text, fds);
        /* A collector that has only just started, or lies outside our container, sends its board.
         */
        if (fds[0] >= 0 && !link->board &&
            (link->board = fr_board_map(fds[0], link->own_board.key)))
            link->collector = answer->status.collector;
        if (fds[0] >= 0)
            syscall(SYS_close, fds[0]);
        if (state > 0 && answer->type == question) {
            link->own_board.asked_ns = 0;
            return 0;
        }
        if (state < 0 || (!state && !fr_board_allows_wait(fr_link_board(link), link->collector,
                                                          &since_ns, question == FR_LINK_LEAVE))) {
            errno = state < 0 ? ECONNRESET : ETIMEDOUT;
            return -1;
        }
        if (!state)
            syscall(SYS_ppoll, &(struct pollfd){link->socket, POLLIN, 0}, 1L,
                    &(struct timespec){0, FR_BOARD_NAP_NS}, NULL, 0L);
    }
}

int fr_link_send(int socket, fr_link_message message, fr_link_parcel parcel)
{
    message.version = FR_LINK_VERSION;
    descriptors control = {.bytes = {0}};
    struct iovec parts[] = {
        {&message, sizeof message},
        {(char *)parcel.text, parcel.text ? strnlen(parcel.text, FR_LINK_TEXT_BYTES - 1) : 0}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = FR_COUNT(parts)};
    if (parcel.fd_count) {
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(parcel.fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(parcel.fd_count * sizeof(int));
        memcpy(control.bytes + CMSG_LEN(0), parcel.fds, parcel.fd_count * sizeof(int));
    }
    return syscall(SYS_sendmsg, socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int fr_link_receive(int socket, fr_link_message *message, char *text, int fds[FR_LINK_FDS])
{
    descriptors control = {.bytes = {0}};
    struct iovec parts[] = {{message, sizeof *message}, {text, text ? FR_LINK_TEXT_BYTES - 1 : 0}};
    struct msghdr packet = {.msg_iov = parts,
                            .msg_iovlen = FR_COUNT(parts),
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    fds[0] = fds[1] = fds[2] = -1;
    long size = syscall(SYS_recvmsg, socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* If the peer has left a message unread, this error comes once, ahead of what it has sent. */
    if (size < 0 && errno == ECONNRESET)
        size = syscall(SYS_recvmsg, socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&packet);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
        memcpy(
            fds, control.bytes + CMSG_LEN(0),
            (size_t)fr_min((int64_t)(header->cmsg_len - CMSG_LEN(0)), FR_LINK_FDS * sizeof(int)));
    if (size < (long)sizeof *message || message->version != FR_LINK_VERSION)
        return -1;
    if (text)
        text[(size_t)size - sizeof *message] = '\0';
    return 1;
}

pid_t fr_link_peer(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        peer.uid != (uid_t)syscall(SYS_geteuid))
        return -1;
    return peer.pid;
}
