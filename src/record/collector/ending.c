/* What may kill a process, and what has. */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/collector/proc.h"
#include "record/collector/process.h"

void fr_tracked_note_limit(fr_tracked_process *process)
{
    char cgroups[1 << 12];
    fr_proc_read(process->space.pid, "cgroup", cgroups, sizeof cgroups);
    process->limit = fr_memory_limit_of(cgroups, "/sys/fs/cgroup");
    process->memory_kills = fr_memory_kills(&process->limit);
    fr_record_put(&process->output->records, FR_RECORD_MEMORY_LIMIT,
                  FR_NUMBERS(process->id, process->limit.bytes, process->limit.group), FR_NOTHING);
}

/* /proc has the status until the parent takes it. From then on, since Linux 6.15, a pidfd has it.
 */
static int status_of(const fr_tracked_process *process)
{
    enum { WANTS_EXIT = 1 << 3, PIDFD_REQUESTS = 0xff, GET_INFO = 11 };
    fr_proc_stat stat = fr_proc_stat_of(process->space.pid);
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {.mask = WANTS_EXIT};
    return stat.status                                                                 ? stat.status
           : ioctl(process->handle, _IOWR(PIDFD_REQUESTS, GET_INFO, info), &info) == 0 ? info.status
                                                                                       : 0;
}

void fr_tracked_note_end(fr_tracked_process *process)
{
    int status = process->exit_ns ? 0 : status_of(process),
        signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool lacked_memory = !process->exit_ns && process->limit.bytes &&
                         (!status || signal == SIGKILL) &&
                         fr_memory_kills(&process->limit) > process->memory_kills;
    if (signal || lacked_memory)
        fr_record_put(&process->output->records, FR_RECORD_SIGNAL,
                      FR_NUMBERS(process->id, (uint64_t)signal, lacked_memory), FR_NOTHING);
    if (process->handle >= 0)
        close(process->handle);
    free(process->limit.kills_file);
}
