#include "record/collector/proc.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "format/host.h"

fr_proc_name fr_proc_path(pid_t pid, const char *entry)
{
    fr_proc_name path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", (int)pid, entry);
    return path;
}

size_t fr_proc_read(pid_t pid, const char *entry, char *text, size_t size)
{
    return (size_t)fr_max(fr_read_small_file(fr_proc_path(pid, entry).text, text, size), 0);
}

size_t fr_proc_read_thread(pid_t pid, uint32_t thread, const char *entry, char *text, size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "task/%u/%s", thread, entry);
    return fr_proc_read(pid, name, text, size);
}

fr_ids fr_proc_threads(pid_t pid, size_t most)
{
    fr_ids threads = {0};
    DIR *tasks = opendir(fr_proc_path(pid, "task").text);
    for (const struct dirent *task; tasks && threads.count < most && (task = readdir(tasks));)
        if (*task->d_name != '.')
            FR_PUSH(threads, (uint32_t)strtoul(task->d_name, NULL, 10));
    if (tasks)
        closedir(tasks);
    return threads;
}

fr_proc_stat fr_proc_stat_of(pid_t pid)
{
    /* The fields after the name and the state, as in "17 (a.out) S 1 ...". */
    enum {
        PARENT,
        MINOR_FAULTS = 6,
        MAJOR_FAULTS = 8,
        USER_TICKS = 10,
        SYSTEM_TICKS,
        STATUS = 48,
        FIELDS
    };
    char text[1024];
    fr_proc_read(pid, "stat", text, sizeof text);
    const char *after_name = strrchr(text, ')');
    if (!after_name || strlen(after_name) <= strlen(") S"))
        return (fr_proc_stat){0};
    uint64_t fields[FIELDS];
    fr_proc_numbers(after_name + strlen(") S"), fields, FIELDS);
    return (fr_proc_stat){(pid_t)fields[PARENT],
                          fields[MINOR_FAULTS],
                          fields[MAJOR_FAULTS],
                          fr_proc_ticks_ns(fields[USER_TICKS]),
                          fr_proc_ticks_ns(fields[SYSTEM_TICKS]),
                          (int)fields[STATUS],
                          .exists = true};
}

int fr_proc_handle(pid_t pid)
{
    enum { PIDFD_OPEN = 434 }; /* on every processor */
    return (int)syscall(PIDFD_OPEN, pid, 0);
}

uint64_t fr_proc_number(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

void fr_proc_numbers(const char *text, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoull(text, (char **)&text, 10);
}

uint64_t fr_proc_ticks_ns(uint64_t ticks)
{
    return ticks * (uint64_t)(FR_SECOND / sysconf(_SC_CLK_TCK));
}
