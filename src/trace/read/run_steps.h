/* Divides a run's processes into steps. */
#ifndef FR_TRACE_READ_RUN_STEPS_H
#define FR_TRACE_READ_RUN_STEPS_H

#include "trace/read/run_file.h"

/* Fills in the source's outline, and the step of each process that has events. A process without
 * MPI that a rank has started belongs to that rank's step. The files must have their shifts. */
void fr_run_outline(fr_source *source, fr_run_files files);

/* The CPU time that the process took between two common times. */
double fr_run_cpu_ns(const fr_run_file *file, const fr_run_process *process, int64_t begin_ns,
                     int64_t end_ns);

#endif
