/* What a process occupies: its CPUs and its memory. */
#include <stdio.h>
#include <string.h>

#include "format/host.h"
#include "record/collector/process.h"

/* A new peak is noted once it is a fiftieth higher, so that a job that grows all the time does not
 * fill the run with these records. */
#define GROWTH_FRACTION 50

static const char *field_of(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    return line ? line + strlen(name) : NULL;
}

void fr_tracked_note_footprint(fr_tracked_process *process, bool exactly)
{
    char path[64], status[8192], cpus[256];
    snprintf(path, sizeof path, "/proc/%d/status", (int)process->space.pid);
    fr_read_small_file(path, status, sizeof status);
    const char *peak = field_of(status, "\nVmHWM:"),
               *allowed = field_of(status, "\nCpus_allowed_list:\t");
    uint64_t peak_bytes = peak ? 1024 * strtoull(peak, NULL, 10) : 0;
    if (!allowed ||
        peak_bytes <= process->peak_bytes + (exactly ? 0 : process->peak_bytes / GROWTH_FRACTION))
        return;
    process->peak_bytes = peak_bytes;
    snprintf(cpus, sizeof cpus, "%.*s", (int)strcspn(allowed, "\n"), allowed);
    fr_record_put(&process->output->records, FR_RECORD_FOOTPRINT,
                  FR_NUMBERS(process->id, peak_bytes), FR_TEXTS(cpus));
}
