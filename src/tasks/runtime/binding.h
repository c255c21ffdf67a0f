/* Where workers run. If they fill the rank's share of the CPUs, each keeps to one during a run: the
 * kernel often wakes two on one core, and takes many milliseconds to part them. */
#ifndef FR_TASKS_RUNTIME_BINDING_H
#define FR_TASKS_RUNTIME_BINDING_H

#include "tasks/runtime/runtime.h"

/* How many of this rank's CPUs are its share, if others on the host may use them too. */
int fr_own_cpus(const fr_world *world);
/* Gives each worker a CPU, or leaves it none. */
void fr_binding_choose(forerun_runtime *runtime);
/* Both do nothing for a worker that has none. The second is for the caller's thread, after a run.
 */
void fr_bind(const fr_worker *worker, pthread_t thread);
void fr_unbind(const fr_worker *worker);

#endif
