/* A running job as a result, and in the text format of Prometheus. */
#ifndef FR_EXPLAIN_LIVE_RESULTS_H
#define FR_EXPLAIN_LIVE_RESULTS_H

#include "explain/live/live.h"
#include "present/result.h"

/* Takes an fr_live. */
fr_describer fr_describe_live;
/* `run` labels the figures. */
void fr_print_prometheus(const fr_live *live, const char *run, FILE *out);

#endif
