#include "base/system/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system/clock.h"

enum { ANSWER_MS = 3000, ANSWER_BYTES = 1 << 20 };

pid_t fr_fork(fr_fork_setup setup)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    if (setup.parent_death_signal)
        prctl(PR_SET_PDEATHSIG, setup.parent_death_signal);
    if (setup.redirects) {
        int null = open("/dev/null", O_RDWR);
        dup2(setup.output < 0 ? null : setup.output, STDOUT_FILENO);
        dup2(setup.errors < 0 ? null : setup.errors, STDERR_FILENO);
        dup2(null, STDIN_FILENO);
        if (null > STDERR_FILENO)
            close(null);
    }
    if (setup.blocked_signals)
        sigprocmask(SIG_SETMASK, setup.blocked_signals, NULL);
    return 0;
}

int fr_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

char *fr_output_of(char *const *command, const char *setting)
{
    char *text = fr_alloc(ANSWER_BYTES + 1, 1);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return text;
    pid_t child = fr_fork((fr_fork_setup){.redirects = true, .output = ends[1], .errors = -1});
    if (child == 0) {
        unsetenv("LD_PRELOAD");
        if (setting)
            putenv((char *)setting);
        execvp(command[0], command);
        _exit(1);
    }
    close(ends[1]);
    int64_t deadline_ns = fr_now_ns() + ANSWER_MS * FR_MS;
    ssize_t got = 1;
    for (size_t used = 0; got > 0 && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1,
                                          (int)(fr_max(deadline_ns - fr_now_ns(), 0) / FR_MS)) > 0;
         used += (size_t)got)
        got = read(ends[0], text + used, ANSWER_BYTES - used);
    close(ends[0]);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    if (got != 0)
        *text = '\0';
    return text;
}
