/* Reads the host's topology and sensors on a thread of its own, since some take long to answer. */
#ifndef FR_RECORD_COLLECTOR_METER_H
#define FR_RECORD_COLLECTOR_METER_H
#include "format/record.h"

typedef struct fr_meter fr_meter;

/* `samples_per_age`: how many readings are stored in a time as long as the job has run. */
fr_meter *fr_meter_start(int samples_per_age);
/* Appends the records that are ready. Returns the number of NUMA nodes, or 0 if it is not known. */
unsigned fr_meter_take(fr_meter *meter, fr_bytes *records);
/* Appends a last reading and all else, and releases the meter. */
void fr_meter_stop(fr_meter *meter, fr_bytes *records);

#endif
