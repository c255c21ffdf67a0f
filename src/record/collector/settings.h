/* How a process was started, as far as that explains its use of cores. */
#ifndef FR_RECORD_COLLECTOR_SETTINGS_H
#define FR_RECORD_COLLECTOR_SETTINGS_H

#include <sys/types.h>

#include "base/containers/map.h"
#include "format/varint.h"

/* What the records so far have said. Start from zeros, and free `commands.entries`. */
typedef struct {
    fr_map commands;
    uint64_t variables; /* their hash */
} fr_known_settings;

/* Adds the process's FR_RECORD_SETTINGS. Of its environment only a fixed list of variables is
 * stored, and of its command line nothing. */
void fr_put_settings(fr_bytes *records, fr_known_settings *known, uint32_t process, pid_t pid);

#endif
