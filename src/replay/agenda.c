#include "replay/agenda.h"

static void put(fr_agenda *agenda, size_t at, fr_agenda_item item)
{
    agenda->items.at[at] = item;
    agenda->positions.at[item.id] = (uint32_t)at + 1;
}

static void settle(fr_agenda *agenda, size_t at, fr_agenda_item item)
{
    const fr_agenda_item *items = agenda->items.at;
    for (; at && item.key < items[(at - 1) / 2].key; at = (at - 1) / 2)
        put(agenda, at, items[(at - 1) / 2]);
    for (size_t child = 2 * at + 1; child < agenda->items.count; child = 2 * at + 1) {
        child += child + 1 < agenda->items.count && items[child + 1].key < items[child].key;
        if (items[child].key >= item.key)
            break;
        put(agenda, at, items[child]);
        at = child;
    }
    put(agenda, at, item);
}

void fr_agenda_set(fr_agenda *agenda, uint32_t id, double key)
{
    fr_agenda_item item = {key, id};
    FR_EXTEND(agenda->positions, (size_t)id + 1);
    if (!agenda->positions.at[id]) {
        FR_PUSH(agenda->items, item);
        agenda->positions.at[id] = (uint32_t)agenda->items.count;
    }
    settle(agenda, agenda->positions.at[id] - 1, item);
}

uint32_t fr_agenda_take(fr_agenda *agenda)
{
    uint32_t id = agenda->items.at[0].id;
    if (--agenda->items.count)
        settle(agenda, 0, agenda->items.at[agenda->items.count]);
    agenda->positions.at[id] = 0;
    return id;
}

void fr_agenda_free(fr_agenda *agenda)
{
    free(agenda->items.at);
    free(agenda->positions.at);
}
