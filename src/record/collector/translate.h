/* Turns the recorder's raw MPI operations into those of the run. */
#ifndef FR_RECORD_COLLECTOR_TRANSLATE_H
#define FR_RECORD_COLLECTOR_TRANSLATE_H

#include "record/collector/requests.h"

/* One for each process. Start from zeros and scopes.output. */
typedef struct {
    fr_scopes scopes;
    fr_requests requests;
    fr_ops ops; /* the results so far; the caller empties it */
} fr_translator;

/* Translates one slot of a call that began at `call_ns`. Leaves FR_RING_JOIN and FR_RING_CONTROL
 * to the caller. */
void fr_translate(fr_translator *translator, const fr_slot *slot, const void *data, size_t size,
                  int64_t call_ns);
/* The same, for an operation up to FR_RING_CANCEL. These have no data. */
void fr_translate_plain(fr_translator *translator, const fr_slot *slot, int64_t call_ns);
static inline bool fr_is_sound_sync(const fr_slot *slot)
{
    return slot->id >= FR_OP_SIGNAL && slot->id < FR_OP_KIND_COUNT && slot->detail < FR_SYNC_COUNT;
}

static inline fr_op fr_sync_op_of(const fr_slot *slot)
{
    return (fr_op){.kind = (uint8_t)slot->id,
                   .detail = slot->detail,
                   .scope = slot->op.scope,
                   .bytes = slot->op.bytes};
}

/* Says what a call that has not returned is waiting for. */
void fr_translate_pending(fr_translator *translator, const fr_ring_call *call,
                          const uint64_t *requests);
void fr_translator_free(fr_translator *translator);

#endif
