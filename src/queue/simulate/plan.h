/* What will be free from now on, as a step function of rooms. */
#ifndef FR_QUEUE_SIMULATE_PLAN_H
#define FR_QUEUE_SIMULATE_PLAN_H

#include "queue/cluster.h"

typedef struct {
    const fr_batch_cluster *cluster;
    FR_VEC(int64_t) times_ms; /* at which each step begins; the last has no end */
    FR_VEC(uint64_t) rooms;
    uint64_t *common;
} fr_room_plan;

typedef struct {
    fr_wish wish;
    int64_t length_ms;
    int64_t from_ms, before_ms; /* it must begin in between */
    int64_t horizon_ms; /* what lies beyond counts as free */
} fr_slot_search;

/* The empty machine. */
fr_room_plan fr_room_plan_make(const fr_batch_cluster *cluster, int64_t now_ms);
void fr_room_plan_free(fr_room_plan *plan);
/* Forgets the past. */
void fr_room_plan_advance(fr_room_plan *plan, int64_t now_ms);
/* Takes the claim for that time, or gives it back. */
void fr_room_plan_book(fr_room_plan *plan, const fr_queue_claim *claim, int64_t from_ms,
                       int64_t to_ms, bool takes);
/* The earliest start, or INT64_MAX. With one, it replaces a claim that is not NULL. */
int64_t fr_room_plan_find(const fr_room_plan *plan, const fr_slot_search *search,
                          fr_queue_claim *claim);

#endif
