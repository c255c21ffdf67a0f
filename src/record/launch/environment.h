/* Where Forerun's own files are, what kind of job this process is in, and how the recorder gets
 * into the programs that it starts. */
#ifndef FR_RECORD_LAUNCH_ENVIRONMENT_H
#define FR_RECORD_LAUNCH_ENVIRONMENT_H

#include "base/noise.h"
#include "format/link.h"

/* A file that is installed with `forerun`, by its name. The caller frees the path. */
char *fr_own_file(const char *name);

/* The batch system's id for this job, or NULL. */
const char *fr_batch_job_id(void);
/* Also true for some that have no id. */
bool fr_is_batch_job(void);
/* Whether this process is one of several that a launcher started. */
bool fr_is_inside_launcher(void);
/* -1 if the launcher does not say. */
int64_t fr_launcher_rank(void);
uint64_t fr_random_key(void);

/* Sets this process's environment so that what it starts is recorded. */
void fr_inject_recorder(const char *run, fr_link_address address, const char *sampler);
/* And so that it is interrupted, unless the noise is silence. Follows fr_inject_recorder. */
void fr_inject_noise(const fr_noise *noise);
/* Open MPI forwards no LD_PRELOAD to other hosts, so it is told to start each rank through
 * `forerun start-rank TOKEN`. Follows fr_inject_recorder. */
void fr_inject_agent(void);
/* Does what fr_inject_recorder did on the first host. Returns false for a malformed token. */
bool fr_inject_from_token(const char *token);

#endif
