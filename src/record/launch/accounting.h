/* What Slurm has counted of the energy of a job's steps. */
#ifndef FR_RECORD_LAUNCH_ACCOUNTING_H
#define FR_RECORD_LAUNCH_ACCOUNTING_H
#include "base/common.h"

/* Joules of the step that this process runs in if `inside`, or else of the steps that began at
 * `since_s` of the wall clock or later. 0 outside Slurm, or if it counts none or does not answer.
 */
uint64_t fr_slurm_joules(bool inside, int64_t since_s);
/* Sums sacct's lines of JobID|ConsumedEnergyRaw|Start, or sstat's, which have no start. */
uint64_t fr_sum_step_joules(char *lines, int64_t since_s);

#endif
