#include "record/launch/allocation.h"

#include <stdlib.h>
#include <string.h>

#include "base/common.h"

enum { MOST_CPUS = 1 << 28 };

static int64_t read_count(const char **text)
{
    return fr_clamp(strtoll(*text, (char **)text, 10), 0, MOST_CPUS);
}

static int64_t count_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? read_count(&text) : 0;
}

/* Slurm writes "72(x2),36" for two hosts with 72 CPUs and one with 36. */
static int64_t sum_hosts(const char *list)
{
    int64_t sum = 0;
    for (; list; list = strchr(list, ',')) {
        list += *list == ',';
        int64_t cpus = read_count(&list);
        if (strncmp(list, "(x", 2) == 0) {
            list += 2;
            cpus *= read_count(&list);
        }
        sum = fr_min(sum + cpus, MOST_CPUS);
    }
    return sum;
}

uint32_t fr_allocated_cpus(void)
{
    const int64_t answers[] = {
        sum_hosts(getenv("SLURM_JOB_CPUS_PER_NODE")),
        count_of("SLURM_CPUS_ON_NODE") * fr_max(count_of("SLURM_JOB_NUM_NODES"), 1),
        count_of("SLURM_NTASKS") * fr_max(count_of("SLURM_CPUS_PER_TASK"), 1), count_of("PBS_NP"),
        count_of("LSB_DJOB_NUMPROC")};
    for (size_t i = 0; i < FR_COUNT(answers); i++)
        if (answers[i])
            return (uint32_t)fr_min(answers[i], MOST_CPUS);
    return 0;
}
