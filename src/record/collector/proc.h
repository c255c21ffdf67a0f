/* What /proc says of a process. All of it is empty, or 0, once the process is gone. */
#ifndef FR_RECORD_COLLECTOR_PROC_H
#define FR_RECORD_COLLECTOR_PROC_H

#include <sys/types.h>

#include "base/memory.h"

/* For use as an argument: fopen(fr_proc_path(pid, "maps").text, "re"). */
typedef struct {
    char text[64];
} fr_proc_name;
fr_proc_name fr_proc_path(pid_t pid, const char *entry);

/* Reads the start of an entry as text. Returns its length. */
size_t fr_proc_read(pid_t pid, const char *entry, char *text, size_t size);
size_t fr_proc_read_thread(pid_t pid, uint32_t thread, const char *entry, char *text, size_t size);
/* The ids of its first `most` threads. The caller frees them. */
fr_ids fr_proc_threads(pid_t pid, size_t most);

typedef struct {
    pid_t parent;
    uint64_t minor_faults, major_faults, user_ns, system_ns;
    int status; /* as wait would give it, once the process has ended; else 0 */
    bool exists;
} fr_proc_stat;
fr_proc_stat fr_proc_stat_of(pid_t pid);

/* A pidfd, or -1. */
int fr_proc_handle(pid_t pid);

/* The number that follows the label, or 0. */
uint64_t fr_proc_number(const char *text, const char *label);
void fr_proc_numbers(const char *text, uint64_t *numbers, size_t count);
uint64_t fr_proc_ticks_ns(uint64_t ticks);

#endif
