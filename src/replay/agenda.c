#include "replay/agenda.h"

#include "base/containers/heap.h"

static bool is_earlier(const void *a, const void *b, const void *agenda)
{
    (void)agenda;
    return ((const fr_agenda_item *)a)->key < ((const fr_agenda_item *)b)->key;
}

static void note_position(const void *item, size_t at, const void *agenda)
{
    ((const fr_agenda *)agenda)->positions.at[((const fr_agenda_item *)item)->id] =
        (uint32_t)at + 1;
}

static fr_heap heap_of(fr_agenda *agenda)
{
    return (fr_heap){agenda->items.at, sizeof(fr_agenda_item), is_earlier, agenda, note_position};
}

void fr_agenda_set(fr_agenda *agenda, uint32_t id, double key)
{
    fr_agenda_item item = {key, id};
    FR_EXTEND(agenda->positions, (size_t)id + 1);
    if (!agenda->positions.at[id]) {
        FR_PUSH(agenda->items, item);
        agenda->positions.at[id] = (uint32_t)agenda->items.count;
    }
    size_t at = agenda->positions.at[id] - 1;
    if (fr_heap_rise(heap_of(agenda), at, &item) == at)
        fr_heap_sink(heap_of(agenda), agenda->items.count, at, &item);
}

uint32_t fr_agenda_take(fr_agenda *agenda)
{
    uint32_t id = agenda->items.at[0].id;
    fr_heap_remove_first(heap_of(agenda), --agenda->items.count);
    agenda->positions.at[id] = 0;
    return id;
}

void fr_agenda_free(fr_agenda *agenda)
{
    FR_FREE(agenda->items.at, agenda->positions.at);
}
