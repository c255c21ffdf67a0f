/* Everything that `forerun report` can say about a job. */
#ifndef FR_EXPLAIN_REPORT_REPORT_H
#define FR_EXPLAIN_REPORT_REPORT_H

#include "explain/ending.h"
#include "explain/findings/findings.h"
#include "explain/profile/phases.h"
#include "explain/resources/devices.h"
#include "explain/resources/energy.h"
#include "explain/resources/files.h"
#include "explain/resources/load.h"
#include "explain/resources/locality.h"
#include "explain/resources/memory.h"
#include "explain/resources/slack.h"
#include "explain/resources/traffic.h"
#include "explain/time/efficiency.h"

typedef struct fr_whole_job fr_whole_job;

typedef struct {
    const fr_trace *trace;
    fr_account account;
    fr_path path;
    fr_profile profile;
    fr_code_profile code;
    fr_job_phases phases;
    fr_memory_use memory;
    fr_traffic traffic;
    fr_file_profile files;
    fr_system_load load;
    fr_energy energy;
    fr_device_profile devices;
    fr_task_profile tasks;
    fr_locality locality;
    fr_job_ending ending;
    fr_efficiency efficiency;
    fr_findings findings;
    bool complete; /* it ended by itself, and nothing was lost */
    double recording_share; /* of the ranks' time */
    fr_whole_job *job; /* see job/job.h; the report owns it */
} fr_report;

/* Borrows `trace`, which is all of its job. */
fr_report *fr_report_make(const fr_trace *trace);
/* With the replays carried out by `run`, and no job yet. */
fr_report *fr_report_make_with(const fr_trace *trace, fr_replay_runner *run);
void fr_report_free(fr_report *report);

/* What that much of the job's time costs on all its hosts. */
double fr_node_hours(const fr_report *report, int64_t ns);
bool fr_has_finding(const fr_report *report, const char *kind);
bool fr_trace_is_complete(const fr_trace *trace);

#endif
