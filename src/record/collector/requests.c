#include "record/collector/requests.h"

static void start(fr_request *request, fr_ops *out)
{
    request->active = request->op.kind != FR_OP_NOTHING;
    if (request->op.kind == FR_OP_RECEIVE)
        FR_PUSH(*out, (fr_op){.kind = FR_OP_POST, .request = request->op.request});
    else if (request->active)
        FR_PUSH(*out, request->op);
}

static uint32_t take_number(fr_requests *requests)
{
    uint32_t number = requests->first_unused;
    if (number) {
        requests->first_unused = requests->table.at[number].next_part;
        return number;
    }
    number = requests->table.count ? (uint32_t)requests->table.count : 1;
    if (number == FR_MAX_REQUESTS)
        return 0;
    FR_EXTEND(requests->table, (size_t)number + 1);
    return number;
}

void fr_requests_open(fr_requests *requests, uint64_t handle, bool further,
                      const fr_request *request, fr_ops *out)
{
    uint32_t number = further && !requests->last_part ? 0 : take_number(requests);
    if (number) {
        fr_request *part = &requests->table.at[number];
        *part = *request;
        part->op.request = number;
        if (further)
            requests->table.at[requests->last_part].next_part = number;
        else
            part->below = fr_map_set(&requests->handles, handle, number);
        if (!part->persistent)
            start(part, out);
    }
    requests->last_part = number;
}

void fr_requests_start(fr_requests *requests, uint64_t handle, fr_ops *out)
{
    for (uint32_t at = fr_map_get(&requests->handles, handle); at;
         at = requests->table.at[at].next_part)
        if (requests->table.at[at].persistent)
            start(&requests->table.at[at], out);
}

static void finish(fr_request *part, const fr_slot *slot, fr_ops *out)
{
    bool freed = slot->detail == FR_RING_FREE;
    fr_op op = {.kind = FR_OP_DONE, .request = part->op.request};
    /* Statuses of sends are mostly undefined, so the flag alone proves nothing. */
    if (part->cancelling &&
        (slot->flags & FR_RING_CANCELLED || (freed && part->op.kind == FR_OP_RECEIVE))) {
        op.kind = FR_OP_CANCELLED;
    } else if (part->op.kind == FR_OP_RECEIVE) {
        op = part->op;
        if (part->peers.count && !freed) {
            op.peer = fr_rank_in(part->peers, slot->op.peer);
            op.tag = slot->op.tag;
            op.bytes = slot->op.bytes;
        }
        if (op.peer == FR_PEER_ANY || op.peer == FR_PEER_NONE)
            op.peer = FR_PEER_OUTSIDE;
    }
    op.flags |= freed ? FR_FREED : 0;
    part->active = part->cancelling = false;
    FR_PUSH(*out, op);
}

void fr_requests_complete(fr_requests *requests, const fr_slot *slot, int64_t call_ns, fr_ops *out)
{
    fr_request *table = requests->table.at, *above = NULL;
    uint32_t at = fr_map_get(&requests->handles, slot->op.request);
    /* Another thread may have been given the handle again while this call was still returning. */
    for (; at && table[at].posted_ns > call_ns && table[at].below; at = table[at].below)
        above = &table[at];
    if (!at)
        return;
    bool closes =
        slot->detail == FR_RING_FREE || !(table[at].persistent || slot->flags & FR_RING_LOOK);
    if (closes && above)
        above->below = table[at].below;
    else if (closes)
        fr_map_set(&requests->handles, slot->op.request, table[at].below);
    for (uint32_t next; at; at = next) {
        next = table[at].next_part;
        if (table[at].active)
            finish(&table[at], slot, out);
        if (closes) {
            table[at].next_part = requests->first_unused;
            requests->first_unused = at;
        }
    }
    requests->last_part = 0;
}

void fr_requests_cancel(fr_requests *requests, uint64_t handle)
{
    uint32_t at = fr_map_get(&requests->handles, handle);
    if (at)
        requests->table.at[at].cancelling = true;
}

void fr_requests_rename(fr_requests *requests, uint64_t handle, uint64_t new_handle)
{
    uint32_t at = fr_map_get(&requests->handles, handle);
    if (!at)
        return;
    fr_map_set(&requests->handles, handle, requests->table.at[at].below);
    requests->table.at[at].below = fr_map_set(&requests->handles, new_handle, at);
}

void fr_requests_describe(const fr_requests *requests, uint64_t handle, fr_ops *out)
{
    for (uint32_t at = fr_map_get(&requests->handles, handle); at;
         at = requests->table.at[at].next_part) {
        if (!requests->table.at[at].active)
            continue;
        FR_PUSH(*out, requests->table.at[at].op);
        FR_LAST(*out).flags |= FR_AWAITED;
    }
}

void fr_requests_free(fr_requests *requests)
{
    FR_FREE(requests->handles.entries, requests->table.at);
    *requests = (fr_requests){0};
}
