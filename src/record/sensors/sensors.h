/* A host's sensors of energy: Cray's counters, hwmon, powercap (RAPL) and NVML.
 *
 * Several may measure the same thing, and one may lie within another. So each kind of load.h is
 * taken from one source alone, and what lies within a package is left out. */
#ifndef FR_RECORD_SENSORS_SENSORS_H
#define FR_RECORD_SENSORS_SENSORS_H
#include "base/memory.h"
#include "format/load.h"

typedef struct fr_sensors fr_sensors;

/* Looks under `root`, or for NULL under FORERUN_SYSFS or /sys. Never NULL. */
fr_sensors *fr_sensors_find(const char *root);
/* Whether there is any to read. */
bool fr_sensors_exist(const fr_sensors *sensors);
/* A bit for each fr_energy_counter that is measured. A reading may change this and the description,
 * since a sensor that stays at zero gives way to the next. */
unsigned fr_sensors_kinds(const fr_sensors *sensors);
/* The sources in use, or why there is none. */
const char *fr_sensors_describe(const fr_sensors *sensors);
/* Gives the microjoules since the first reading. Must be called before a counter can wrap twice,
 * which takes RAPL minutes. */
void fr_sensors_read(fr_sensors *sensors, int64_t now_ns, uint64_t counters[FR_ENERGY_COUNT]);
void fr_sensors_free(fr_sensors *sensors);

#endif
