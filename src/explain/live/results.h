/* A running job: for a terminal, as JSON, and in the text format of Prometheus. */
#ifndef FR_EXPLAIN_LIVE_RESULTS_H
#define FR_EXPLAIN_LIVE_RESULTS_H
#include <stdio.h>

#include "explain/live/live.h"

/* Each table has at most `top` rows. */
void fr_view_live(const fr_live *live, size_t top, FILE *out);
void fr_view_live_json(const fr_live *live, FILE *out);
/* `run` labels the figures. */
void fr_view_live_prometheus(const fr_live *live, const char *run, FILE *out);

#endif
