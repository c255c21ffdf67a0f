/* Children and sandboxes that the C library's fork knows nothing of. */
#include <dirent.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scene.h"

static void clone_raw(long writes)
{
    append("parent.dat", 1);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);
    while (writes--)
        append(child ? "parent.dat" : "child.dat", 1);
    if (!child)
        _exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && !status);
}

/* From here on, any system call but read, write and exit kills it. */
static void confine(long writes)
{
    int fd = open("confined.dat", O_WRONLY | O_CREAT, 0600);
    CHECK(write(fd, "x", 1) == 1 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    while (writes--)
        CHECK(write(fd, "x", 1) == 1);
    syscall(SYS_exit, 0);
}

static void close_listed(long unused)
{
    (void)unused;
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        CHECK(fd <= STDERR_FILENO || fd == dirfd(folder) || close(fd) == 0);
    }
    append("later.dat", 100);
}

static void close_raw(long unused)
{
    (void)unused;
    for (long fd = STDERR_FILENO + 1; fd < 5000; fd++)
        syscall(SYS_close, fd);
}

int main(int argc, char **argv)
{
    return play(argc, argv,
                (scene[]){{"clone", clone_raw},
                          {"confine", confine},
                          {"close", close_listed},
                          {"close-raw", close_raw},
                          {0}});
}
