/* Predicts a recorded job under other conditions. */
#ifndef FR_EXPLAIN_PREDICT_PREDICTOR_H
#define FR_EXPLAIN_PREDICT_PREDICTOR_H

#include "explain/predict/outcome.h"
#include "replay/changes/speedup.h"
#include "replay/changes/storage.h"

/* All zeros changes nothing. What it points to is borrowed, and the two lists get their results. */
typedef struct {
    const fr_machine *machine; /* NULL for the recorded one */
    fr_rank_placement placement;
    /* These three are for the farthest kind of link that the job uses. */
    bool has_latency;
    double latency_ns, added_latency_ns;
    double bytes_per_s; /* 0 leaves it */
    double cpu_speed; /* so does this */
    bool has_dedicated_cores, has_probed_noise;
    fr_noise noise;
    FR_VEC(fr_speedup) speedups;
    FR_VEC(fr_move) moves;
} fr_scenario;

typedef struct {
    const fr_trace *trace;
    const fr_machine *recorded_on; /* or NULL */
    fr_outcome baseline;
    fr_split offset; /* see fr_outcome_offset */
    /* The rest is made when a scenario first changes the network. */
    fr_plan *plan;
    fr_machine *estimated;
    fr_cluster *cluster;
    bool *was_rendezvous;
    int64_t *modelled_ns;
} fr_predictor;

typedef struct {
    const fr_predictor *predictor;
    const fr_scenario *scenario;
    fr_outcome outcome;
    fr_cluster *cluster; /* NULL if the network is the recorded one */
    fr_noise noise; /* with the probed sources */
    double core_speed; /* of the machine's cores, by its kernels; NaN if they say nothing */
    double preempted_ns; /* that dedicated cores save, summed over threads */
    uint64_t made_eager, made_rendezvous; /* messages */
} fr_prediction;

/* Borrows both. Fails for a cyclic trace. */
fr_predictor *fr_predictor_new(const fr_trace *trace, const fr_machine *recorded_on, fr_error *err);
void fr_predictor_free(fr_predictor *predictor);

/* The result borrows the predictor and the scenario. Free it, also after a failure. */
int fr_predict(fr_predictor *predictor, fr_scenario *scenario, fr_prediction *result,
               fr_error *err);
void fr_prediction_free(fr_prediction *prediction);

/* Applies the latency and the bandwidth of the scenario. */
void fr_adjust_wire(fr_wire *wire, const fr_scenario *scenario);
/* The wire that the options for latency and bandwidth are about. */
const fr_wire *fr_main_wire(const fr_cluster *cluster);

#endif
