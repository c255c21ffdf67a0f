/* What libforerun-tasks sends through the hook. */
#ifndef FR_RECORD_PRELOAD_THREADS_TASKS_H
#define FR_RECORD_PRELOAD_THREADS_TASKS_H

#include "base/task_notes.h"

void fr_tasks_hook(int what, const fr_task_stretch *stretch);

#endif
