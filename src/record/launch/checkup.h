/* What can be measured on this host, and why not the rest. */
#ifndef FR_RECORD_LAUNCH_CHECKUP_H
#define FR_RECORD_LAUNCH_CHECKUP_H

#include "base/memory.h"

typedef enum { FR_CHECK_YES, FR_CHECK_LIMITED, FR_CHECK_NO } fr_checkup_verdict;

typedef struct {
    const char *name;
    fr_checkup_verdict verdict;
    char *detail;
} fr_check;

typedef struct {
    FR_VEC(fr_check) checks;
    bool can_record;
} fr_checkup;

/* `program` may be NULL. */
fr_checkup fr_checkup_run(const char *program);
void fr_checkup_free(fr_checkup *checkup);

#endif
