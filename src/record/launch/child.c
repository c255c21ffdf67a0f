/* A signal may have been sent to `record` alone, as Slurm does under proctrack/cgroup, or to the
 * command as well, as terminals, launchers and other settings of Slurm do. Nothing in the signal
 * tells which. So a witness runs beside the command, and what has reached that is not passed on. */
#include "record/launch/child.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system/clock.h"
#include "base/system/process.h"

/* Whoever signals the processes of a job one by one gets through them within this. */
#define BROADCAST_NS (100 * FR_MS)
#define LONGEST_LOOK_NS (2 * FR_SECOND)
/* While a signal is held, the witness is checked this often, so that it is passed on soon after it
 * is due. */
#define RECHECK_NS (BROADCAST_NS / 20)

typedef struct {
    _Atomic pid_t command;
    _Atomic int64_t seen_ns[NSIG];
} testimony;

typedef struct {
    siginfo_t info;
    int64_t came_ns;
} held_signal;

typedef struct {
    pid_t child;
    sigset_t signals;
    testimony *witness; /* NULL if there is none */
    FR_VEC(held_signal) held;
} supervision;

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / FR_SECOND, ns % FR_SECOND};
}

static _Noreturn void bear_witness(testimony *shared, const sigset_t *signals, pid_t parent,
                                   int link)
{
    /* The witness takes another name, so that `pkill forerun` is not mistaken for a signal to
     * all. */
    prctl(PR_SET_NAME, "witness");
    memset(program_invocation_name, '-', strlen(program_invocation_name));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    close(link);
    for (int64_t pause_ns = FR_MS; getppid() == parent;
         pause_ns = fr_min(pause_ns + pause_ns / 2, LONGEST_LOOK_NS)) {
        struct timespec pause = timespec_of(pause_ns);
        int signal = sigtimedwait(signals, NULL, &pause);
        if (signal > 0)
            shared->seen_ns[signal] = fr_now_ns();
        /* A command that has left our process group misses what is sent to that. */
        else if (shared->command && getpgid(shared->command) != getpgrp() && getpgrp() != getpid())
            setpgid(0, 0);
    }
    _exit(0);
}

static void pass_on_due(supervision *self)
{
    size_t kept = 0;
    FR_EACH (each, self->held) {
        int signal = each->info.si_signo;
        int64_t seen_ns = self->witness ? self->witness->seen_ns[signal] : 0;
        if (seen_ns && llabs(seen_ns - each->came_ns) < BROADCAST_NS)
            continue;
        if (self->witness && fr_now_ns() - each->came_ns < BROADCAST_NS)
            self->held.at[kept++] = *each;
        else if (each->info.si_code == SI_QUEUE)
            sigqueue(self->child, signal, each->info.si_value);
        else
            kill(self->child, signal);
    }
    self->held.count = kept;
}

static int supervise(supervision *self)
{
    for (int status = 0;;) {
        pid_t changed = waitpid(self->child, &status, WNOHANG | WUNTRACED);
        if (changed && !(changed > 0 && WIFSTOPPED(status)))
            return status;
        /* A shell's job control must see the stop. One that a debugger has caused is not ours. */
        if (changed && WSTOPSIG(status) != SIGSTOP)
            raise(SIGSTOP);
        held_signal new = {.came_ns = 0};
        struct timespec pause = timespec_of(RECHECK_NS);
        int signal = sigtimedwait(&self->signals, &new.info, self->held.count ? &pause : NULL);
        new.came_ns = fr_now_ns();
        /* A SIGCHLD from the kernel is meant for this process, and so is any signal from the
         * command. Neither is passed on. */
        if (signal > 0 && (signal != SIGCHLD || new.info.si_code <= 0) &&
            new.info.si_pid != self->child && (self->witness || new.info.si_code != SI_KERNEL))
            FR_PUSH(self->held, new);
        pass_on_due(self);
    }
}

fr_child_end fr_run_child(const char *path, char *const *command, bool inside_launcher, int link)
{
    fr_child_end end = {.status = FR_EXIT_CANNOT_RUN};
    supervision self = {0};
    sigfillset(&self.signals);
    sigprocmask(SIG_BLOCK, &self.signals, &end.mask_before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    /* Shared memory is used because a pipe would need descriptors, which a low limit may not
     * leave. */
    struct {
        testimony witness;
        int failure;
    } *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid(), witness = -1;
    /* A launcher that kills this process alone means to kill the rank. */
    fr_fork_setup setup = {.parent_death_signal = inside_launcher ? SIGKILL : 0,
                           .blocked_signals = &end.mask_before};
    self.child = shared == MAP_FAILED ? -1 : fr_fork(setup);
    if (self.child == 0) {
        signal(SIGCHLD, on_child);
        execvp(path, command);
        shared->failure = errno;
        _exit(FR_EXIT_CANNOT_RUN);
    }
    end.failure = self.child < 0 ? errno : 0;
    if (self.child > 0) {
        shared->witness.command = self.child;
        if ((witness = fork()) == 0)
            bear_witness(&shared->witness, &self.signals, parent, link);
        self.witness = witness > 0 ? &shared->witness : NULL;
        int status = supervise(&self);
        end.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        end.status = fr_shell_status(status);
        end.failure = shared->failure;
    }
    if (witness > 0 && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    free(self.held.at);
    return end;
}

void fr_child_release_signals(const fr_child_end *end)
{
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &end->mask_before, NULL);
}
