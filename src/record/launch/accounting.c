#include "record/launch/accounting.h"

#include <string.h>

#include "base/memory.h"
#include "base/system/process.h"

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

uint64_t fr_slurm_joules(bool inside, int64_t since_s)
{
    const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    if (!job || (inside && !step))
        return 0;
    FR_AUTO char *which =
        inside ? fr_format("--jobs=%s.%s", job, step) : fr_format("--jobs=%s", job);
    FR_AUTO char *text = fr_output_of((char *[]){inside ? "sstat" : "sacct", which, "--noheader",
                                                 "--parsable2", "--noconvert",
                                                 inside ? "--format=JobID,ConsumedEnergyRaw"
                                                        : "--format=JobID,ConsumedEnergyRaw,Start",
                                                 NULL},
                                      "SLURM_TIME_FORMAT=%s");
    return fr_sum_step_joules(text, since_s);
}
