/* The availability profile: the resources that will be free from now on, as a step function of
 * time. */
#ifndef FR_QUEUE_SIMULATE_PLAN_H
#define FR_QUEUE_SIMULATE_PLAN_H

#include "queue/cluster.h"

typedef struct {
    const fr_batch_cluster *cluster;
    FR_VEC(int64_t) times_ms; /* at which each step begins; the last has no end */
    FR_VEC(uint64_t) resources;
    uint64_t *common;
} fr_availability;

typedef struct {
    fr_place_request request;
    int64_t length_ms;
    int64_t from_ms, before_ms; /* it must begin in between */
    int64_t horizon_ms; /* what lies beyond counts as free */
} fr_slot_search;

/* The empty machine. */
fr_availability fr_availability_make(const fr_batch_cluster *cluster, int64_t now_ms);
void fr_availability_free(fr_availability *plan);
/* Forgets the past. */
void fr_availability_advance(fr_availability *plan, int64_t now_ms);
/* Takes the claim for that time, or gives it back. */
void fr_availability_book(fr_availability *plan, const fr_queue_claim *claim, int64_t from_ms,
                          int64_t to_ms, bool takes);
/* The earliest start, or INT64_MAX. With one, it replaces a claim that is not NULL. */
int64_t fr_availability_find(const fr_availability *plan, const fr_slot_search *search,
                             fr_queue_claim *claim);

#endif
