#include "format/link.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ATTEMPTS = 400, RETRY_US = 5000, GREETINGS = 5, ANSWER_MS = 5000, BRIEF_ANSWER_MS = 1000 };

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(FR_LINK_FDS * sizeof(int))];
} descriptors;

static void close_keeping_errno(int fd)
{
    int failure = errno;
    close(fd);
    errno = failure;
}

/* The collector forks at once and its first process exits, so it never stays our child. */
static int start_collector(const char *collector, const char *run, uint64_t key, int listener)
{
    char key_text[24];
    snprintf(key_text, sizeof key_text, "%" PRIx64, key);
    char *const arguments[] = {(char *)collector, (char *)run, key_text, NULL};
    /* It gets no preloads, and no debuginfod server to call. */
    static const char *const passed[] = {"LD_LIBRARY_PATH=", FR_ENV_SYSFS "=", "HWLOC_SYNTHETIC="};
    char *environment[FR_COUNT(passed) + 1] = {NULL};
    size_t count = 0;
    for (char **entry = environ; entry && *entry; entry++)
        for (size_t i = 0; i < FR_COUNT(passed) && count < FR_COUNT(passed); i++)
            if (strncmp(*entry, passed[i], strlen(passed[i])) == 0)
                environment[count++] = *entry;

    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int copy = fcntl(listener, F_DUPFD_CLOEXEC, FR_LINK_LISTENER_FD + 1);
    int failure = copy < 0 ? errno : posix_spawn_file_actions_init(&actions);
    if (!failure) {
        failure = posix_spawn_file_actions_adddup2(&actions, copy, FR_LINK_LISTENER_FD);
        if (!failure)
            failure = posix_spawn(&child, collector, &actions, NULL, arguments, environment);
        posix_spawn_file_actions_destroy(&actions);
    }
    if (copy >= 0)
        close(copy);
    int status = 0;
    while (!failure && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    errno = failure ? failure : status ? ELIBEXEC : 0;
    return errno ? -1 : 0;
}

static int reach(const char *collector, const char *run, uint64_t key)
{
    /* An abstract name: it needs no directory and vanishes with its owner. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1,
                          "forerun-%u-%016" PRIx64, geteuid(), key);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    const struct sockaddr *name = (const struct sockaddr *)&address;

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (fd < 0)
            return -1;
        if (connect(fd, name, size) == 0) {
            if (fr_link_peer(fd) >= 0)
                return fd;
            close(fd);
            errno = EACCES;
            return -1;
        }
        if (!collector && errno != EAGAIN) {
            close_keeping_errno(fd);
            return -1;
        }
        bool elected = collector && bind(fd, name, size) == 0;
        bool failed = elected &&
                      (listen(fd, SOMAXCONN) != 0 || start_collector(collector, run, key, fd) != 0);
        close_keeping_errno(fd);
        if (failed)
            return -1;
        if (!elected)
            usleep(RETRY_US);
    }
    errno = ETIMEDOUT;
    return -1;
}

bool fr_link_ask(int socket, fr_link_type question, int timeout_ms, fr_link_message *answer)
{
    int fds[FR_LINK_FDS], ready = 0;
    if (fr_link_send(socket, (fr_link_message){.type = question}, NULL, 0) != 0)
        return false;
    do
        ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, timeout_ms);
    while (ready < 0 && errno == EINTR);
    errno = ready ? errno : ETIMEDOUT;
    return ready > 0 && fr_link_receive(socket, answer, fds) > 0;
}

/* A collector that is just closing accepts no more clients, and the next attempt starts another. */
int fr_link_open(const char *collector, const char *run, uint64_t key, fr_link_type greeting)
{
    for (int attempt = 0; attempt < GREETINGS; attempt++) {
        fr_link_message status;
        int fd = reach(collector, run, key);
        if (fd < 0)
            return -1;
        errno = ECONNRESET;
        if (fr_link_ask(fd, greeting, collector ? ANSWER_MS : BRIEF_ANSWER_MS, &status))
            return fd;
        close_keeping_errno(fd);
        if (errno == ETIMEDOUT)
            break;
    }
    return -1;
}

int fr_link_send(int socket, fr_link_message message, const int *fds, size_t fd_count)
{
    message.version = FR_LINK_VERSION;
    descriptors control = {.bytes = {0}};
    struct iovec part = {&message, sizeof message};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd_count) {
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        memcpy(control.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
    }
    return sendmsg(socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int fr_link_receive(int socket, fr_link_message *message, int fds[FR_LINK_FDS])
{
    descriptors control;
    struct iovec part = {message, sizeof *message};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    fds[0] = fds[1] = fds[2] = -1;
    ssize_t size = recvmsg(socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&packet);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
        memcpy(
            fds, control.bytes + CMSG_LEN(0),
            (size_t)fr_min((int64_t)(header->cmsg_len - CMSG_LEN(0)), FR_LINK_FDS * sizeof(int)));
    return size == sizeof *message && message->version == FR_LINK_VERSION ? 1 : -1;
}

pid_t fr_link_peer(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
        return -1;
    return peer.pid;
}
