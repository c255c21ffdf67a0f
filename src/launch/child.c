#include "launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/environment.h"

enum { FINISH_MS = 60000 };

static _Noreturn void become(const char *path, char *const *command, bool inside_launcher,
                             int report)
{
    /* A launcher that kills this process alone means to kill the rank. */
    if (inside_launcher)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(path, command);
    int failure = errno;
    (void)!write(report, &failure, sizeof failure);
    _exit(FR_EXIT_CANNOT_RUN);
}

/* What the terminal sends has reached the whole process group already. */
static int supervise(pid_t child, const sigset_t *signals, bool inside_launcher)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int signal = sigwaitinfo(signals, &info);
        if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL && info.si_pid != child &&
            (!inside_launcher || signal == SIGTERM))
            kill(child, signal);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int fr_run_child(const char *path, char *const *command, bool inside_launcher, int *failure)
{
    static const int handled[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < FR_COUNT(handled); i++)
        sigaddset(&signals, handled[i]);
    int report[2] = {-1, -1};
    sigprocmask(SIG_BLOCK, &signals, &before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(path, command, inside_launcher, report[1]);
    }
    *failure = child < 0 ? errno : 0;
    close(report[1]);
    (void)!read(report[0], failure, sizeof *failure);
    close(report[0]);
    int status = child < 0 ? FR_EXIT_CANNOT_RUN : supervise(child, &signals, inside_launcher);
    /* Signals that came with the program's end must not stop us from finishing the run. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

int fr_collector_watch(const char *run, uint64_t key)
{
    char *collector = fr_own_file(FR_COLLECTOR_FILE);
    int socket = fr_link_open(collector, run, key, FR_LINK_WATCH), failure = errno;
    free(collector);
    errno = failure;
    return socket;
}

bool fr_collector_leave(int socket, fr_link_message *status)
{
    bool answered = fr_link_ask(socket, FR_LINK_LEAVE, FINISH_MS, status);
    close(socket);
    return answered;
}
