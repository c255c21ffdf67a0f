/* Messages, collectives and one-sided transfers as OTF2 records. */
#include <string.h>

#include "trace/export/otf2/writer.h"

/* An operation's communicator, and its peer as a rank of that. */
typedef struct {
    uint32_t comm, size, peer; /* the peer is FR_NONE if it is no member */
} address;

/* FR_NONE if the rank is not in the group. */
static uint32_t rank_in(const uint32_t *group, uint32_t rank)
{
    uint32_t low = (uint32_t)FR_FIRST_WHERE(i, 0, group[0], group[i + 1] >= rank);
    return low < group[0] && group[low + 1] == rank ? low : FR_NONE;
}

/* A scope is given the ranks of the whole job if its members are unknown, or lack an end of a
 * message. Partitioned transfers have such scopes. */
static address address_of(fr_otf2_writer *out, const fr_op *op)
{
    const fr_source *source = out->source;
    if (!fr_map_get(&out->comm_ids, op->scope)) {
        uint32_t scope = fr_index_find(&source->scopes, &op->scope, sizeof op->scope);
        const uint32_t *members;
        uint32_t count = fr_source_members(source, op->scope, &members);
        bool is_sound = count && members[count - 1] < source->rank_count;
        fr_otf2_comm comm = {op->scope, OTF2_PARADIGM_MPI,
                             is_sound ? source->scope_groups.at[scope] : FR_NONE};
        fr_map_set(&out->comm_ids, op->scope, fr_index_add(&out->comms, &comm, sizeof comm) + 1);
    }
    uint32_t id = fr_map_get(&out->comm_ids, op->scope) - 1, peer = (uint32_t)op->peer;
    fr_otf2_comm comm = *(const fr_otf2_comm *)fr_index_key(&out->comms, id);
    if (comm.group != FR_NONE) {
        const uint32_t *group = fr_index_key(&source->groups, comm.group);
        address found = {id, group[0], rank_in(group, peer)};
        if (op->kind > FR_OP_RECEIVE ||
            (found.peer != FR_NONE && rank_in(group, out->rank) != FR_NONE) ||
            peer >= source->rank_count)
            return found;
        comm.group = FR_NONE;
        id = fr_index_add(&out->comms, &comm, sizeof comm);
    }
    return (address){id, source->rank_count, peer < source->rank_count ? peer : FR_NONE};
}

static bool is_whole(const fr_otf2_writer *out, const fr_op *op)
{
    return !out->is_partial || fr_census_has_partner(out->job, out->rank, op);
}

static fr_otf2_request *request_of(fr_otf2_writer *out, const fr_op *op)
{
    FR_EXTEND(out->requests, (size_t)op->request + 1);
    return &out->requests.at[op->request];
}

static uint64_t open_request(fr_otf2_writer *out, const fr_op *op, fr_otf2_request request)
{
    request.kind = (uint8_t)(op->kind + 1);
    request.id = ++out->last_id;
    *request_of(out, op) = request;
    return request.id;
}

static void write_send(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_op *op)
{
    address to = address_of(out, op);
    if (to.peer == FR_NONE || !is_whole(out, op)) {
        out->left_out++;
    } else if (op->request) {
        uint64_t id = open_request(out, op, (fr_otf2_request){0});
        FR_OTF2_PUT(out, thread, MpiIsend, to.peer, to.comm, (uint32_t)op->tag, op->bytes, id);
    } else {
        FR_OTF2_PUT(out, thread, MpiSend, to.peer, to.comm, (uint32_t)op->tag, op->bytes);
    }
}

static void write_receive(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_op *op)
{
    address from = address_of(out, op);
    fr_otf2_request *request = request_of(out, op);
    if (from.peer == FR_NONE || !is_whole(out, op))
        out->left_out++;
    else if (request->kind == FR_OP_POST + 1)
        FR_OTF2_PUT(out, thread, MpiIrecv, from.peer, from.comm, (uint32_t)op->tag, op->bytes,
                    request->id);
    else
        FR_OTF2_PUT(out, thread, MpiRecv, from.peer, from.comm, (uint32_t)op->tag, op->bytes);
    request->kind = 0;
}

static const char *callee_of(const fr_otf2_writer *out, const fr_event *call)
{
    return fr_name(out->source, fr_site_at(out->source, call->id)->callee);
}

/* UINT8_MAX for the collectives on files, which the I/O records stand for. */
static uint8_t operation_of(const fr_op *op, const fr_otf2_site *site, const char *name)
{
    static const uint8_t by_pattern[] = {OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_ALLREDUCE,
                                         OTF2_COLLECTIVE_OP_BCAST, OTF2_COLLECTIVE_OP_REDUCE};
    if (site->collective != UINT8_MAX)
        return site->collective;
    if (site->class == FR_CLASS_FINALIZE || strstr(name, "free") || strstr(name, "close") ||
        strstr(name, "disconnect"))
        return OTF2_COLLECTIVE_OP_DESTROY_HANDLE;
    if (site->class == FR_CLASS_FILE && !strstr(name, "open"))
        return UINT8_MAX;
    if (op->detail < FR_COUNT(by_pattern))
        return by_pattern[op->detail];
    return strstr(name, "fence")   ? OTF2_COLLECTIVE_OP_BARRIER
           : strstr(name, "Start") ? OTF2_COLLECTIVE_OP_SCAN
                                   : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

/* An operation has one rank's share. Score-P counts the bytes to and from every rank. Where the
 * ranks' shares differ, only this one's is known. */
static void count_bytes(fr_otf2_request *to, uint64_t own, uint64_t size, uint64_t rank,
                        bool is_root)
{
    switch (to->collective) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
        to->sent = is_root ? own * size : 0;
        to->received = own;
        break;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
        to->sent = own;
        to->received = is_root ? own * size : 0;
        break;
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
        to->sent = to->received = own * size;
        break;
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        to->sent = to->received = own;
        break;
    case OTF2_COLLECTIVE_OP_SCATTERV:
        to->received = own;
        break;
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
        to->sent = own * size;
        break;
    case OTF2_COLLECTIVE_OP_SCAN:
        to->sent = own * (size - rank);
        to->received = own * (rank + 1);
        break;
    case OTF2_COLLECTIVE_OP_EXSCAN:
        to->sent = own * (size - rank - 1);
        to->received = own * rank;
        break;
    default:
        to->sent = own;
    }
}

static uint32_t window_of(fr_otf2_writer *out, uint32_t comm)
{
    return fr_index_add(&out->windows, &comm, sizeof comm);
}

static void write_collective(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_op *op,
                             const fr_otf2_site *site, const char *name, bool ends)
{
    fr_otf2_request all = {.collective = operation_of(op, site, name)};
    if (all.collective == UINT8_MAX || (ends && op->request))
        return;
    if (!op->scope || !is_whole(out, op)) {
        out->left_out += !ends;
        return;
    }
    address root = address_of(out, op);
    all.comm = root.comm;
    all.root = root.peer;
    fr_op own = *op;
    own.peer = (int32_t)out->rank;
    count_bytes(&all, op->bytes, root.size,
                (uint64_t)fr_min(address_of(out, &own).peer, root.size - 1),
                (uint32_t)op->peer == out->rank);
    bool is_fence =
        site->class == FR_CLASS_ONE_SIDED && all.collective == OTF2_COLLECTIVE_OP_BARRIER;
    if (op->request)
        FR_OTF2_PUT(out, thread, NonBlockingCollectiveRequest, open_request(out, op, all));
    else if (is_fence && !ends)
        FR_OTF2_PUT(out, thread, RmaCollectiveBegin);
    else if (is_fence)
        FR_OTF2_PUT(out, thread, RmaCollectiveEnd, all.collective,
                    OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY,
                    window_of(out, all.comm), all.root, 0, 0);
    else if (!ends)
        FR_OTF2_PUT(out, thread, MpiCollectiveBegin);
    else
        FR_OTF2_PUT(out, thread, MpiCollectiveEnd, all.collective, all.comm, all.root, all.sent,
                    all.received);
}

/* When a transfer completes is not recorded, so it does with its call. */
static void write_one_sided(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_op *op,
                            const char *name)
{
    address target = address_of(out, op);
    if (target.peer == FR_NONE)
        return;
    uint32_t window = window_of(out, target.comm);
    uint64_t id = ++out->last_id;
    bool fetches = strcasestr(name, "get") || strstr(name, "Fetch") || strstr(name, "swap");
    if (op->kind == FR_OP_LOCK)
        FR_OTF2_PUT(out, thread, RmaRequestLock, window, target.peer, 0,
                    op->flags & FR_EXCLUSIVE ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
    else if (op->kind == FR_OP_UNLOCK)
        FR_OTF2_PUT(out, thread, RmaReleaseLock, window, target.peer, 0);
    else if (strcasestr(name, "accumulate") || strstr(name, "_and_"))
        FR_OTF2_PUT(out, thread, RmaAtomic, window, target.peer,
                    strstr(name, "swap") ? OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP
                    : fetches            ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                         : OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
                    op->bytes, fetches ? op->bytes : 0, id);
    else if (fetches)
        FR_OTF2_PUT(out, thread, RmaGet, window, target.peer, op->bytes, id);
    else
        FR_OTF2_PUT(out, thread, RmaPut, window, target.peer, op->bytes, id);
    if (op->kind == FR_OP_ACCESS)
        FR_OTF2_PUT(out, thread, RmaOpCompleteBlocking, window, id);
}

static void close_request(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_op *op)
{
    fr_otf2_request *request = request_of(out, op);
    if (request->kind && op->kind == FR_OP_CANCELLED)
        FR_OTF2_PUT(out, thread, MpiRequestCancelled, request->id);
    else if (request->kind == FR_OP_SEND + 1)
        FR_OTF2_PUT(out, thread, MpiIsendComplete, request->id);
    else if (request->kind == FR_OP_COLLECTIVE + 1)
        FR_OTF2_PUT(out, thread, NonBlockingCollectiveComplete, request->collective, request->comm,
                    request->root, request->sent, request->received, request->id);
    request->kind = 0;
}

void fr_otf2_begin_mpi(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *call,
                       const fr_otf2_site *site)
{
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        /* A request from before a hole has lost its end. */
        if (op->kind != FR_OP_RECEIVE && op->kind <= FR_OP_POST)
            request_of(out, op)->kind = 0;
        if (op->flags & FR_SIGNAL)
            continue;
        if (op->kind == FR_OP_SEND)
            write_send(out, thread, op);
        else if (op->kind == FR_OP_POST && op->request)
            FR_OTF2_PUT(out, thread, MpiIrecvRequest, open_request(out, op, (fr_otf2_request){0}));
        else if (op->kind == FR_OP_COLLECTIVE)
            write_collective(out, thread, op, site, callee_of(out, call), false);
        else if (op->kind == FR_OP_ACCESS || op->kind == FR_OP_LOCK)
            write_one_sided(out, thread, op, callee_of(out, call));
    }
}

void fr_otf2_end_mpi(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *call,
                     const fr_otf2_site *site)
{
    for (const fr_op *op = call->ops; op < call->ops + call->op_count; op++) {
        if (op->kind == FR_OP_DONE || op->kind == FR_OP_CANCELLED)
            close_request(out, thread, op);
        else if (op->kind == FR_OP_RECEIVE && op->flags & FR_SIGNAL)
            close_request(out, thread, &(fr_op){.kind = FR_OP_CANCELLED, .request = op->request});
        else if (op->kind == FR_OP_RECEIVE)
            write_receive(out, thread, op);
        else if (op->kind == FR_OP_COLLECTIVE && !(op->flags & FR_SIGNAL))
            write_collective(out, thread, op, site, callee_of(out, call), true);
        else if (op->kind == FR_OP_UNLOCK)
            write_one_sided(out, thread, op, callee_of(out, call));
    }
}
