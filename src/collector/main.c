/* forerun-collector RUN KEY: started by the first process of a job on a host, with the listening
 * socket as descriptor 3. It first cuts every tie to that process. */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/server.h"
#include "format/link.h"

/* Hydra waits until every holder of a rank's pipes has closed them. */
static void close_inherited(void)
{
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < FR_LINK_LISTENER_FD; fd++)
        dup2(null, fd);
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > FR_LINK_LISTENER_FD && fd != dirfd(open_files))
            close(fd);
    }
    if (open_files)
        closedir(open_files);
}

/* Bound to one rank's core, the collector would cause the imbalance that it then records. */
static void use_any_cpu(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}

static void allow_many_clients(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* A batch system signals the whole job. The collector must outlive the ranks to record their end.
 */
static int catch_signals(void)
{
    static const int caught[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < FR_COUNT(caught); i++)
        sigaddset(&set, caught[i]);
    sigprocmask(SIG_SETMASK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

int main(int argc, char **argv)
{
    struct stat listener;
    if (argc != 3 || fstat(FR_LINK_LISTENER_FD, &listener) != 0 || !S_ISSOCK(listener.st_mode)) {
        fputs("forerun-collector is started by `forerun record`, and is of no use by itself\n",
              stderr);
        return 2;
    }
    pid_t child = fork();
    if (child)
        _exit(child < 0);
    setsid();
    close_inherited();
    (void)!chdir("/");
    setenv("HWLOC_PLUGINS_PATH", "", 1); /* they would load the drivers of all devices */
    use_any_cpu();
    allow_many_clients();
    fr_server_run(FR_LINK_LISTENER_FD, catch_signals(), argv[1], strtoull(argv[2], NULL, 16));
    return 0;
}
