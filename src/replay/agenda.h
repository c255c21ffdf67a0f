/* Numbered things, ordered by a key that may change: a binary heap that knows where each is. */
#ifndef FR_REPLAY_AGENDA_H
#define FR_REPLAY_AGENDA_H

#include <math.h>

#include "base/memory.h"

typedef struct {
    double key;
    uint32_t id;
} fr_agenda_item;

/* All zeros is an empty one. */
typedef struct {
    FR_VEC(fr_agenda_item) items;
    fr_ids positions; /* for each id: its position + 1, or 0 */
} fr_agenda;

/* Adds the id, or moves it. */
void fr_agenda_set(fr_agenda *agenda, uint32_t id, double key);
/* Removes the item with the least key. There must be one. */
uint32_t fr_agenda_take(fr_agenda *agenda);
void fr_agenda_free(fr_agenda *agenda);

static inline double fr_agenda_least(const fr_agenda *agenda)
{
    return agenda->items.count ? agenda->items.at[0].key : INFINITY;
}

#endif
