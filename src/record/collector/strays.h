/* Finds processes of the job that work without being recorded, such as static programs, by
 * looking through the descendants of the collector's clients now and then. */
#ifndef FR_RECORD_COLLECTOR_STRAYS_H
#define FR_RECORD_COLLECTOR_STRAYS_H

#include <sys/types.h>

#include "record/collector/output.h"

typedef struct {
    pid_t pid;
    uint64_t sightings;
    bool is_seen;
    char name[64];
} fr_stray;

/* Start from zeros. */
typedef struct {
    FR_VEC(fr_stray) suspects;
    int64_t due_ns;
} fr_strays;

/* Sets when the next look is due. `clients` are process ids. */
void fr_strays_look(fr_strays *strays, fr_collector_output *output, const fr_ids *clients);
/* The process has become a client, so it was only being loaded. */
void fr_strays_acquit(fr_strays *strays, pid_t pid);
/* Reports those that still run, and releases everything. */
void fr_strays_finish(fr_strays *strays, fr_collector_output *output);

#endif
