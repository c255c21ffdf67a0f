#include "base/system/capture.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system/clock.h"

enum { ANSWER_MS = 3000, ANSWER_BYTES = 1 << 20 };

static _Noreturn void become(char *const *command, const char *setting, int output)
{
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDERR_FILENO);
    dup2(output, STDOUT_FILENO);
    unsetenv("LD_PRELOAD");
    if (setting)
        putenv((char *)setting);
    execvp(command[0], command);
    _exit(1);
}

char *fr_output_of(char *const *command, const char *setting)
{
    char *text = fr_alloc(ANSWER_BYTES + 1, 1);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return text;
    pid_t child = fork();
    if (child == 0)
        become(command, setting, ends[1]);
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
