#include "record/launch/worker.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/process.h"

fr_workers fr_workers_begin(void)
{
    static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    fr_workers workers = {.stopped_by = 0};
    sigemptyset(&workers.signals);
    for (size_t i = 0; i < FR_COUNT(ending); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&workers.signals, ending[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&workers.signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &workers.signals, &workers.before);
    return workers;
}

bool fr_workers_are_stopped(fr_workers *workers)
{
    for (int found; (found = sigtimedwait(&workers->signals, NULL, &(struct timespec){0})) > 0;)
        workers->stopped_by = found == SIGCHLD ? workers->stopped_by : found;
    return workers->stopped_by;
}

void fr_workers_end(fr_workers *workers)
{
    fr_workers_are_stopped(workers);
    sigprocmask(SIG_SETMASK, &workers->before, NULL);
}

int fr_workers_run(fr_workers *workers, const fr_assignment *assignment)
{
    fflush(NULL);
    pid_t child = fr_fork((fr_fork_setup){.redirects = true,
                                          .output = assignment->log,
                                          .errors = assignment->log,
                                          .parent_death_signal = SIGTERM,
                                          .blocked_signals = &workers->before});
    if (child == 0)
        _exit(assignment->work(assignment->context));
    if (child < 0)
        return -1;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        assignment->tick(assignment->context);
        siginfo_t info;
        int found = sigtimedwait(&workers->signals, &info, &(struct timespec){.tv_sec = 1});
        if (found <= 0 || found == SIGCHLD)
            continue;
        workers->stopped_by = found;
        /* What the terminal sends has reached the whole process group already. */
        if (info.si_code != SI_KERNEL)
            kill(child, found);
    }
    return fr_shell_status(status);
}
