/* Remedies in an application's own words, from the table in advice.csv and a site's own files. They
 * only word a finding, and never decide or price one. docs/advice.md describes the files. */
#ifndef FR_EXPLAIN_ADVICE_ADVICE_H
#define FR_EXPLAIN_ADVICE_ADVICE_H

#include "base/error.h"

/* What a remedy changes, from the easiest to the hardest. */
typedef enum { FR_CHANGE_JOB_SCRIPT, FR_CHANGE_INPUT, FR_CHANGE_BUILD, FR_CHANGE_CODE } fr_change;

/* "job-script", "input", "build" or "code". */
const char *fr_change_name(fr_change change);

typedef struct fr_advice fr_advice;

/* Reads the files that FORERUN_ADVICE lists, then etc/forerun/advice.csv under the installation's
 * prefix if it exists, then the built-in table. Returns NULL and fills err for a bad file. */
fr_advice *fr_advice_load(fr_error *err);
void fr_advice_free(fr_advice *advice);

/* None is NULL, and the last three may be "". */
typedef struct {
    const char *program; /* its base name */
    const char *libraries; /* the base names of its modules, with spaces between */
    const char *kind; /* of the finding */
    const char *command; /* the recorded command line */
    const char *functions; /* the names of those that were seen in the run, one on a line */
} fr_advice_question;

typedef struct {
    fr_change changes;
    const char *text; /* printable sentences, and no template; valid as long as the advice is */
} fr_advice_row;

/* Stores up to `most` rows that apply, in the order of the files, and returns how many it stored.
 * Threads may share the advice. */
size_t fr_advice_find(const fr_advice *advice, const fr_advice_question *question,
                      fr_advice_row *rows, size_t most);

/* Whether a file may name this kind of finding. */
bool fr_advice_knows_kind(const char *kind);

/* The text of advice.csv, which the build embeds. */
extern const char fr_built_in_advice[];

#endif
