/* Messages, collectives and one-sided transfers. Devices use the last of these for their copies. */
#include "trace/read/otf2/archive.h"

/* In a request's entry, beside its number. */
#define IS_RECEIVE (1U << 31)

/* The group that a peer's rank counts in, or NULL. */
static const fr_otf2_group *peers_of(const fr_otf2_process *process, uint32_t id)
{
    const fr_otf2_archive *archive = process->archive;
    const fr_otf2_communicator *communicator = FR_FIND(archive->communicators, id);
    if (!communicator)
        return NULL;
    const fr_otf2_group *first = FR_FIND(archive->groups, communicator->groups[0]),
                        *second = FR_FIND(archive->groups, communicator->groups[1]);
    for (size_t i = 0; first && second && i < first->ranks.count; i++)
        if (first->ranks.at[i] == process->rank)
            return second;
    return first;
}

static int32_t rank_in_job(const fr_otf2_process *process, uint32_t communicator, uint32_t rank)
{
    const fr_otf2_group *group = peers_of(process, communicator);
    uint32_t found = !group                                     ? FR_NONE
                     : group->type == OTF2_GROUP_TYPE_COMM_SELF ? process->rank
                     : group->is_global                         ? rank
                     : rank < group->ranks.count                ? group->ranks.at[rank]
                                                                : FR_NONE;
    return found < process->archive->source->rank_count ? (int32_t)found : FR_PEER_OUTSIDE;
}

static OTF2_CallbackCode add_message(fr_otf2_thread *thread, fr_op_kind kind, uint32_t peer,
                                     uint32_t communicator, uint32_t tag, uint64_t bytes,
                                     const uint64_t *request)
{
    fr_op op = {.kind = (uint8_t)kind,
                .peer = rank_in_job(thread->process, communicator, peer),
                .tag = (int32_t)(tag & INT32_MAX),
                .request = request != NULL,
                .scope = fr_otf2_scope(communicator),
                .bytes = bytes < UINT64_C(1) << 56 ? bytes : 0,
                .number = request ? *request : 0};
    if (op.peer == FR_PEER_OUTSIDE)
        fr_otf2_count(thread, FR_UNKNOWN_PEER);
    fr_otf2_add_op(thread, op, kind == FR_OP_SEND ? "(send)" : "(receive)",
                   FR_CLASS_POINT_TO_POINT);
    return OTF2_CALLBACK_SUCCESS;
}

#define MESSAGE uint32_t peer, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes

static OTF2_CallbackCode on_send(FR_OTF2_EVENT, MESSAGE)
{
    return add_message(fr_otf2_at(data, time), FR_OP_SEND, peer, communicator, tag, bytes, NULL);
}

static OTF2_CallbackCode on_isend(FR_OTF2_EVENT, MESSAGE, uint64_t id)
{
    return add_message(fr_otf2_at(data, time), FR_OP_SEND, peer, communicator, tag, bytes, &id);
}

static OTF2_CallbackCode on_receive(FR_OTF2_EVENT, MESSAGE)
{
    return add_message(fr_otf2_at(data, time), FR_OP_RECEIVE, peer, communicator, tag, bytes, NULL);
}

static OTF2_CallbackCode on_ireceive(FR_OTF2_EVENT, MESSAGE, uint64_t id)
{
    return add_message(fr_otf2_at(data, time), FR_OP_RECEIVE, peer, communicator, tag, bytes, &id);
}

static OTF2_CallbackCode add_request(fr_otf2_thread *thread, fr_op_kind kind, uint64_t id)
{
    fr_otf2_add_op(thread,
                   (fr_op){.kind = (uint8_t)kind, .peer = FR_PEER_NONE, .request = 1, .number = id},
                   "(request)", FR_CLASS_POINT_TO_POINT);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_post(FR_OTF2_EVENT, uint64_t id)
{
    return add_request(fr_otf2_at(data, time), FR_OP_POST, id);
}

static OTF2_CallbackCode on_sent(FR_OTF2_EVENT, uint64_t id)
{
    return add_request(fr_otf2_at(data, time), FR_OP_DONE, id);
}

static OTF2_CallbackCode on_cancel(FR_OTF2_EVENT, uint64_t id)
{
    return add_request(fr_otf2_at(data, time), FR_OP_CANCELLED, id);
}

static fr_pattern pattern_of(OTF2_CollectiveOp what)
{
    switch (what) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return FR_PATTERN_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return FR_PATTERN_ONE_TO_ALL;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return FR_PATTERN_ALL_TO_ONE;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return FR_PATTERN_ALL_TO_ALL;
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE:
        return FR_PATTERN_MANAGEMENT;
    default:
        return FR_PATTERN_LOOSE;
    }
}

/* A scope with the members of a communicator, whose collectives are counted apart. */
static uint64_t scope_beside(fr_source *source, uint32_t communicator, uint64_t kind)
{
    uint64_t scope = fr_hash_pair(communicator, kind) | UINT64_C(1) << 63;
    const uint32_t *members;
    if (!fr_source_members(source, scope, &members)) {
        uint32_t count = fr_source_members(source, fr_otf2_scope(communicator), &members);
        fr_source_add_scope(source, scope, members, count);
    }
    return scope;
}

/* One rank's share. Score-P counts the bytes to and from each of the others. */
static uint64_t share_of(OTF2_CollectiveOp what, uint64_t size, uint64_t sent, uint64_t received)
{
    switch (what) {
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return sent;
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return received ? received : sent / size;
    case OTF2_COLLECTIVE_OP_SCAN:
        return (sent + received) / (size + 1);
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return (sent + received) / (size - 1);
    default:
        return pattern_of(what) == FR_PATTERN_ALL_TO_ONE ? sent : sent / size;
    }
}

static fr_op collective_of(const fr_otf2_process *process, OTF2_CollectiveOp what, uint32_t id,
                           uint32_t root, uint64_t sent, uint64_t received)
{
    const fr_otf2_group *group = peers_of(process, id);
    const fr_otf2_communicator *communicator = FR_FIND(process->archive->communicators, id);
    fr_op op = {.kind = FR_OP_COLLECTIVE, .detail = pattern_of(what), .peer = FR_PEER_NONE};
    if (!group || group->ranks.count < 2)
        return op;
    op.scope = fr_otf2_scope(id);
    op.bytes = share_of(what, group->ranks.count, sent, received);
    if (op.detail != FR_PATTERN_ONE_TO_ALL && op.detail != FR_PATTERN_ALL_TO_ONE)
        return op;
    op.peer = rank_in_job(process, id, root);
    if (op.peer < 0 || communicator->groups[1] != OTF2_UNDEFINED_GROUP) {
        op.detail = FR_PATTERN_LOOSE;
        op.peer = FR_PEER_NONE;
    }
    return op;
}

#define COLLECTIVE \
    OTF2_CollectiveOp what, OTF2_CommRef communicator, uint32_t root, uint64_t sent, \
        uint64_t received

static OTF2_CallbackCode on_collective(FR_OTF2_EVENT, COLLECTIVE)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_otf2_add_op(thread, collective_of(thread->process, what, communicator, root, sent, received),
                   "(collective)", FR_CLASS_COLLECTIVE);
    return OTF2_CALLBACK_SUCCESS;
}

/* Only its completion says what it is, so it is numbered among those of its kind that complete. */
static OTF2_CallbackCode on_icollective(FR_OTF2_EVENT, COLLECTIVE, uint64_t id)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_op op = collective_of(thread->process, what, communicator, root, sent, received);
    op.scope = op.scope ? scope_beside(thread->process->archive->source, communicator, what) : 0;
    op.flags = FR_COMPLETES;
    op.request = 1;
    op.number = id;
    fr_otf2_add_op(thread, op, "(collective)", FR_CLASS_COLLECTIVE);
    return OTF2_CALLBACK_SUCCESS;
}

static void add_window_op(fr_otf2_thread *thread, OTF2_RmaWinRef window, uint32_t remote, fr_op op)
{
    fr_otf2_archive *archive = thread->process->archive;
    const uint32_t *communicator = FR_FIND(archive->windows, window);
    if (!communicator || !thread->mpi_depth)
        return;
    op.scope = scope_beside(archive->source, *communicator, (uint64_t)(window + 1) << 8);
    op.peer = op.kind == FR_OP_COLLECTIVE ? FR_PEER_NONE
                                          : rank_in_job(thread->process, *communicator, remote);
    fr_otf2_add_op(thread, op, "", FR_CLASS_ONE_SIDED);
}

static OTF2_CallbackCode add_access(fr_otf2_thread *thread, OTF2_RmaWinRef window, uint32_t remote,
                                    uint64_t bytes, const char *on_device)
{
    add_window_op(thread, window, remote, (fr_op){.kind = FR_OP_ACCESS, .bytes = bytes});
    if (thread->is_device && !thread->visits.count && !thread->copy_name) {
        thread->copy_name = on_device;
        fr_otf2_begin_work(thread, bytes, 0);
    }
    return OTF2_CALLBACK_SUCCESS;
}

#define ACCESS OTF2_RmaWinRef window, uint32_t remote

static OTF2_CallbackCode on_put(FR_OTF2_EVENT, ACCESS, uint64_t bytes, UNUSED uint64_t id)
{
    return add_access(fr_otf2_at(data, time), window, remote, bytes, "copy to host");
}

static OTF2_CallbackCode on_get(FR_OTF2_EVENT, ACCESS, uint64_t bytes, UNUSED uint64_t id)
{
    return add_access(fr_otf2_at(data, time), window, remote, bytes, "copy to device");
}

static OTF2_CallbackCode on_atomic(FR_OTF2_EVENT, ACCESS, UNUSED OTF2_RmaAtomicType type,
                                   uint64_t sent, UNUSED uint64_t received, UNUSED uint64_t id)
{
    return add_access(fr_otf2_at(data, time), window, remote, sent, "copy on device");
}

static OTF2_CallbackCode on_access_done(FR_OTF2_EVENT, UNUSED OTF2_RmaWinRef window,
                                        UNUSED uint64_t id)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    if (thread->copy_name && !thread->visits.count) {
        fr_otf2_add_call(thread, thread->copy_name, FR_CLASS_COPY, 0, NULL);
        fr_otf2_end_work(thread);
    }
    thread->copy_name = NULL;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_fence(FR_OTF2_EVENT, UNUSED OTF2_CollectiveOp what,
                                  UNUSED OTF2_RmaSyncLevel level, ACCESS, UNUSED uint64_t sent,
                                  UNUSED uint64_t received)
{
    add_window_op(fr_otf2_at(data, time), window, remote,
                  (fr_op){.kind = FR_OP_COLLECTIVE, .detail = FR_PATTERN_MANAGEMENT});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_lock(FR_OTF2_EVENT, ACCESS, UNUSED uint64_t id, OTF2_LockType type)
{
    add_window_op(
        fr_otf2_at(data, time), window, remote,
        (fr_op){.kind = FR_OP_LOCK, .flags = type == OTF2_LOCK_EXCLUSIVE ? FR_EXCLUSIVE : 0});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_unlock(FR_OTF2_EVENT, ACCESS, UNUSED uint64_t id)
{
    add_window_op(fr_otf2_at(data, time), window, remote, (fr_op){.kind = FR_OP_UNLOCK});
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t close_request(fr_otf2_process *process, uint64_t id)
{
    uint32_t entry = fr_map_set(&process->requests, id, 0);
    process->open_receives -= (entry & IS_RECEIVE) != 0;
    if (entry)
        FR_PUSH(process->free_requests, entry & ~IS_RECEIVE);
    return entry & ~IS_RECEIVE;
}

/* An id that is used again while it is open was never completed. */
static uint32_t open_request(fr_otf2_process *process, uint64_t id, bool is_receive)
{
    process->open_receives += (fr_map_get(&process->requests, id) & IS_RECEIVE) != 0;
    close_request(process, id);
    if (!process->free_requests.count && process->request_count + 1 == FR_MAX_REQUESTS)
        return 0;
    uint32_t request = process->free_requests.count
                           ? process->free_requests.at[--process->free_requests.count]
                           : ++process->request_count;
    process->open_receives += is_receive;
    fr_map_set(&process->requests, id, request | (is_receive ? IS_RECEIVE : 0));
    return request;
}

void fr_otf2_number_ops(fr_otf2_process *process, fr_op *ops, size_t count)
{
    for (fr_op *op = ops; count--; op++) {
        if (op->request)
            op->request = op->kind == FR_OP_SEND || op->kind == FR_OP_POST
                              ? open_request(process, op->number, op->kind == FR_OP_POST)
                              : close_request(process, op->number);
        op->number = FR_NUMBER_UNKNOWN;
        if (op->kind > FR_OP_COLLECTIVE)
            continue;
        uint64_t channel = fr_hash_word(
            fr_hash_pair(op->kind, op->scope),
            op->kind == FR_OP_COLLECTIVE ? 0
                                         : (uint64_t)(uint32_t)op->peer << 32 | (uint32_t)op->tag);
        op->number = fr_map_get(&process->channels, channel);
        fr_map_set(&process->channels, channel, (uint32_t)op->number + 1);
    }
}

void fr_otf2_follow_mpi(OTF2_EvtReaderCallbacks *callbacks)
{
#define ON(record, function) OTF2_EvtReaderCallbacks_Set##record##Callback(callbacks, function)
    ON(MpiSend, on_send);
    ON(MpiIsend, on_isend);
    ON(MpiRecv, on_receive);
    ON(MpiIrecv, on_ireceive);
    ON(MpiIrecvRequest, on_post);
    ON(MpiIsendComplete, on_sent);
    ON(MpiRequestCancelled, on_cancel);
    ON(MpiCollectiveEnd, on_collective);
    ON(NonBlockingCollectiveRequest, on_post);
    ON(NonBlockingCollectiveComplete, on_icollective);
    ON(RmaPut, on_put);
    ON(RmaGet, on_get);
    ON(RmaAtomic, on_atomic);
    ON(RmaOpCompleteBlocking, on_access_done);
    ON(RmaOpCompleteNonBlocking, on_access_done);
    ON(RmaCollectiveEnd, on_fence);
    ON(RmaRequestLock, on_lock);
    ON(RmaReleaseLock, on_unlock);
}
