/* The few functions that a job's time divides into, each with all that it calls: the level of the
 * call tree below the drivers and loops that hold nearly everything. Waiting for other threads is
 * in none. */
#ifndef FR_EXPLAIN_PROFILE_PHASES_H
#define FR_EXPLAIN_PROFILE_PHASES_H

#include "explain/profile/code.h"
#include "explain/profile/profile.h"

typedef struct {
    uint32_t name;
    double ns;
    fr_code_mix mix; /* of its computing */
} fr_job_phase;
typedef FR_VEC(fr_job_phase) fr_job_phases;

/* The longest first. There are none if the program's functions have no names. */
fr_job_phases fr_job_phases_find(const fr_account *account, const fr_profile *profile,
                                 const fr_code_profile *code);

#endif
