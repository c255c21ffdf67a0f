/* What the batch system has given the job. */
#ifndef FR_RECORD_LAUNCH_ALLOCATION_H
#define FR_RECORD_LAUNCH_ALLOCATION_H

#include <stdint.h>

/* On all its hosts together, as the environment says. 0 outside a batch job. */
uint32_t fr_allocated_cpus(void);

#endif
