/* Connects to the abstract socket of that name. Exits with 0 if the other side hangs up at once. */
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", argv[argc - 1]);
    struct pollfd link = {socket(AF_UNIX, SOCK_SEQPACKET, 0), POLLIN, 0};
    if (connect(link.fd, (struct sockaddr *)&address,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length)) != 0)
        return 2;
    return poll(&link, 1, 500) == 1 && link.revents & POLLHUP ? 0 : 1;
}
