/* Schedules the tasks of libforerun-tasks afresh, one run of the runtime at a time, once all its
 * workers have come to it. Tasks keep their ranks, and the workers of a rank take them as the
 * recorded policy would. A task's events get the times of its new place, whichever thread they are
 * on. */
#ifndef FR_REPLAY_TASKS_RUNS_H
#define FR_REPLAY_TASKS_RUNS_H

#include "replay/tasks/costs.h"

typedef struct fr_task_runs fr_task_runs;

/* Whether the trace has such tasks, and all that is needed to schedule them. */
bool fr_can_schedule_tasks(const fr_trace *trace);

/* NULL unless that holds. It writes to the course and the graph's times, and borrows all three. */
fr_task_runs *fr_task_runs_new(const fr_replay_setting *setting, fr_course *course,
                               fr_waiters *waiters);
void fr_task_runs_free(fr_task_runs *runs);

/* If a run begins at this event of a thread, notes that the thread is there, and returns what it
 * must await. After that, *end is the run's last event on the thread, and has been left. Else NULL.
 */
fr_future *fr_task_runs_meet(fr_task_runs *runs, uint32_t event, fr_noise_stream *noise,
                             uint32_t *end);

#endif
