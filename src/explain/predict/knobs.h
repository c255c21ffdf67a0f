/* The parts of a scenario as users type them. */
#ifndef FR_EXPLAIN_PREDICT_KNOBS_H
#define FR_EXPLAIN_PREDICT_KNOBS_H

#include "explain/predict/predictor.h"

typedef enum {
    FR_KNOB_SPEEDUP,
    FR_KNOB_MACHINE,
    FR_KNOB_LATENCY,
    FR_KNOB_BANDWIDTH,
    FR_KNOB_CPU_SPEED,
    FR_KNOB_TOPOLOGY,
    FR_KNOB_RANKS_PER_NODE,
    FR_KNOB_MAPPING,
    FR_KNOB_MOVE,
    FR_KNOB_NOISE,
    FR_KNOB_SEED,
    FR_KNOBS
} fr_knob;

enum { FR_MAX_SWEEP_VALUES = 200 };

/* As the options are named. */
extern const char *const fr_knob_names[FR_KNOBS];

/* A scenario that is built by these two owns its lists and its machine. */
int fr_turn_knob(fr_scenario *scenario, fr_knob knob, const char *text, fr_error *err);
void fr_scenario_free(fr_scenario *scenario);

/* The text as a number in seconds, bytes a second or as a factor; NaN if the knob has none. */
double fr_knob_number(fr_knob knob, const char *text);

typedef struct {
    fr_knob knob;
    FR_VEC(char *) values;
} fr_knob_sweep;

/* "latency=1us,5us", or "latency=1us..1ms" for nine values at equal ratios, or from 0 in equal
 * steps; "speedup=solve=2,4". The values are not checked. Free the sweep, also after a failure. */
int fr_knob_sweep_parse(const char *text, fr_knob_sweep *sweep, fr_error *err);
void fr_knob_sweep_free(fr_knob_sweep *sweep);

#endif
