/* forerun-collector RUN KEY: started by the first process of a job on a host, as an orphan with the
 * listening socket as descriptor 3. It first cuts every other tie to that process. */
#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "format/link.h"
#include "record/collector/server.h"

/* Hydra waits until every holder of a rank's pipes has closed them. */
static void close_inherited(void)
{
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > FR_LINK_LISTENER_FD && fd != dirfd(open_files))
            close(fd);
    }
    if (open_files)
        closedir(open_files);
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < FR_LINK_LISTENER_FD; fd++)
        dup2(null, fd);
    if (null > FR_LINK_LISTENER_FD)
        close(null);
}

/* Bound to one rank's core, the collector would cause the imbalance that it then records. */
static void use_any_cpu(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

/* The job's limits are meant for its own processes. */
static void lift_limits(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA};
    struct rlimit limit;
    for (size_t i = 0; i < FR_COUNT(resources); i++)
        if (getrlimit((unsigned)resources[i], &limit) == 0)
            setrlimit((unsigned)resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    mallopt(M_ARENA_MAX, 1); /* another would take 64 MB of address space */
}

/* A batch system may send any signal to the whole job. The collector must outlive the ranks to
 * record their end, so it starts with all signals blocked, and takes one as a hint to write. */
static int catch_signals(void)
{
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGXFSZ); /* which writing itself may cause */
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static fr_board *open_board(uint64_t key)
{
    static fr_board unshared;
    const fr_board first = {.key = key, .begin_ns = fr_now_ns()};
    int fd = memfd_create(FR_BOARD_NAME, 0);
    fr_board *board = fd == FR_BOARD_FD && write(fd, &first, sizeof first) == sizeof first
                          ? fr_board_map(fd, key)
                          : NULL;
    /* From now on the kernel tells clients our process id, by which they find the board. */
    listen(FR_LINK_LISTENER_FD, SOMAXCONN);
    return board ? board : &unshared;
}

int main(int argc, char **argv)
{
    struct stat listener;
    if (argc != 3 || fstat(FR_LINK_LISTENER_FD, &listener) != 0 || !S_ISSOCK(listener.st_mode)) {
        fputs("forerun-collector is started by `forerun record`, and is of no use by itself\n",
              stderr);
        return 2;
    }
    lift_limits();
    close_inherited();
    (void)!chdir("/");
    setenv("HWLOC_PLUGINS_PATH", "", 1); /* they would load the drivers of all devices */
    use_any_cpu();
    uint64_t key = strtoull(argv[2], NULL, 16);
    fr_board *board = open_board(key);
    fr_server_run(FR_LINK_LISTENER_FD, catch_signals(), board, argv[1], key);
    return 0;
}
