#include "launch/accounting.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum { ANSWER_MS = 3000, ANSWER_BYTES = 1 << 20 };

/* The job as a whole, its batch script and its extern step cover the others again. */
uint64_t fr_sum_step_joules(char *lines, int64_t since_s)
{
    uint64_t joules = 0;
    for (char *line; (line = strsep(&lines, "\n"));) {
        const char *step = strrchr(strsep(&line, "|"), '.'), *energy = strsep(&line, "|");
        uint64_t value = energy ? strtoull(energy, NULL, 10) : 0;
        /* Slurm writes "unknown" as a number near the largest. */
        if (step && step[1] >= '0' && step[1] <= '9' && value < UINT64_C(1) << 60 &&
            (!line || strtoll(line, NULL, 10) >= since_s))
            joules += value;
    }
    return joules;
}

static _Noreturn void become(char *const *command, int output)
{
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDERR_FILENO);
    dup2(output, STDOUT_FILENO);
    unsetenv("LD_PRELOAD");
    setenv("SLURM_TIME_FORMAT", "%s", 1);
    execvp(command[0], command);
    _exit(1);
}

/* The caller frees it. */
static char *output_of(char *const *command)
{
    char *text = fr_alloc(ANSWER_BYTES + 1, 1);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return text;
    pid_t child = fork();
    if (child == 0)
        become(command, ends[1]);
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

uint64_t fr_slurm_joules(bool inside, int64_t since_s)
{
    const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    if (!job || (inside && !step))
        return 0;
    char *which = inside ? fr_format("--jobs=%s.%s", job, step) : fr_format("--jobs=%s", job);
    char *text = output_of((char *[]){
        inside ? "sstat" : "sacct", which, "--noheader", "--parsable2", "--noconvert",
        inside ? "--format=JobID,ConsumedEnergyRaw" : "--format=JobID,ConsumedEnergyRaw,Start",
        NULL});
    uint64_t joules = fr_sum_step_joules(text, since_s);
    free(which);
    free(text);
    return joules;
}
