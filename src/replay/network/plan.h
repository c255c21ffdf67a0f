/* What each call of a trace asks of the network. */
#ifndef FR_REPLAY_NETWORK_PLAN_H
#define FR_REPLAY_NETWORK_PLAN_H

#include "machine/collectives.h"
#include "trace/trace.h"

/* The first three happen as the call is entered, and come before its others. */
typedef enum {
    FR_ACT_POST,
    FR_ACT_SEND,
    FR_ACT_START, /* of a part of a collective */
    FR_ACT_SENT,
    FR_ACT_PROBE,
    FR_ACT_RECEIVED,
    FR_ACT_DONE,
    FR_ACT_KINDS
} fr_action_kind;

typedef struct {
    uint32_t index; /* of a message or a part */
    fr_action_kind kind;
} fr_action;

typedef struct {
    const fr_trace *trace;
    uint32_t *first_action; /* for each event, and one more */
    fr_action *actions;
    /* For each collective. One that the network has no part in has no ranks. */
    fr_collective_call *calls;
} fr_plan;

/* Borrows the trace. */
fr_plan *fr_plan_new(const fr_trace *trace);
void fr_plan_free(fr_plan *plan);

#endif
