#include "launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/environment.h"

enum { ANSWER_MS = 5000, FINISH_MS = 60000, WATCH_ATTEMPTS = 5 };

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

static bool ask(int socket, fr_link_type question, int timeout_ms, fr_link_message *answer)
{
    int fds[2];
    struct pollfd readable = {socket, POLLIN, 0};
    return fr_link_send(socket, (fr_link_message){.type = question}, NULL, 0) == 0 &&
           poll(&readable, 1, timeout_ms) > 0 && fr_link_receive(socket, answer, fds) > 0;
}

/* A collector that is just closing accepts no more clients, and the next attempt starts another. */
int fr_collector_watch(const char *run, uint64_t key)
{
    char *collector = fr_own_file(FR_COLLECTOR_FILE);
    int socket = -1, failure = ETIMEDOUT;
    for (int attempt = 0; attempt < WATCH_ATTEMPTS && socket < 0 && failure == ETIMEDOUT;
         attempt++) {
        fr_link_message status;
        socket = fr_link_open(collector, run, key);
        if (socket < 0) {
            failure = errno;
        } else if (!ask(socket, FR_LINK_WATCH, ANSWER_MS, &status)) {
            close(socket);
            socket = -1;
        }
    }
    free(collector);
    errno = failure;
    return socket;
}

bool fr_collector_leave(int socket, fr_link_message *status)
{
    bool answered = ask(socket, FR_LINK_LEAVE, FINISH_MS, status);
    close(socket);
    return answered;
}
