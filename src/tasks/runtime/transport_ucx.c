/* The transport over UCX, whose get and put need no help from the other rank where the hardware
 * allows. Messages are tagged, since only those keep their order. MPI brings the ranks together. */
#include "tasks/runtime/transport.h"

#ifndef FR_HAVE_UCX

fr_net_transport *fr_ucx_transport(const fr_world *world, fr_message_handler *handler,
                                   void *context, fr_error *err)
{
    (void)world;
    (void)handler;
    (void)context;
    fr_fail(err, "this build has no UCX; install it (libucx-dev) and build again, or take the "
                 "transport mpi");
    return NULL;
}

#else

#include <stdio.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <utlist.h>

enum { MOST_POSTED_SENDS = 128 };

typedef struct outgoing {
    struct outgoing *next, *prev;
    void *request;
    int rank;
    size_t size;
    char bytes[];
} outgoing;

typedef struct pending {
    struct pending *next, *prev;
    fr_transfer transfer;
    void *request;
    ucp_rkey_h key;
    bool needs_flush;
} pending;

typedef struct exposure {
    struct exposure *next, *prev;
    ucp_mem_h memory;
    char handle[]; /* the address, and the packed key */
} exposure;

typedef struct {
    fr_net_transport calls;
    const fr_world *world;
    fr_message_handler *handler;
    void *context;
    ucp_context_h ucp;
    ucp_worker_h worker;
    ucp_ep_h *peers;
    char *inbox;
    void *receives[FR_PREPOSTED];
    unsigned received;
    outgoing *sends, *unposted;
    int posted;
    pending *transfers;
    exposure *exposures;
} ucx;

static const ucp_request_param_t plain = {0};

static void insist(const ucx *self, ucs_status_t status, const char *what)
{
    if (status == UCS_OK)
        return;
    fprintf(stderr,
            "forerun-tasks: rank %d: UCX cannot %s: %s; check UCX_TLS, or take the "
            "transport mpi\n",
            self->world->rank, what, ucs_status_string(status));
    MPI_Abort(self->world->comm, 1);
}

/* Frees a request that is complete. */
static bool is_complete(const ucx *self, void **request)
{
    ucs_status_t status =
        UCS_PTR_IS_PTR(*request) ? ucp_request_check_status(*request) : UCS_PTR_STATUS(*request);
    if (status == UCS_INPROGRESS)
        return false;
    insist(self, status, "reach another rank");
    if (*request)
        ucp_request_free(*request);
    *request = NULL;
    return true;
}

static void post_sends(ucx *self)
{
    for (outgoing *next; (next = self->unposted) && self->posted < MOST_POSTED_SENDS;) {
        next->request =
            ucp_tag_send_nbx(self->peers[next->rank], next->bytes, next->size, 0, &plain);
        self->posted++;
        self->unposted = next->next;
    }
}

static void send_message(fr_net_transport *transport, int rank, fr_bytes_view head,
                         fr_bytes_view body)
{
    ucx *self = (ucx *)transport;
    outgoing *message = fr_alloc_bytes(sizeof *message + head.size + body.size);
    *message = (outgoing){.rank = rank, .size = head.size + body.size};
    memcpy(message->bytes, head.at, head.size);
    if (body.size)
        memcpy(message->bytes + head.size, body.at, body.size);
    DL_APPEND(self->sends, message);
    self->unposted = self->unposted ? self->unposted : message;
    post_sends(self);
}

static void *expose(fr_net_transport *transport, void *memory, size_t size, fr_bytes_view *handle)
{
    ucx *self = (ucx *)transport;
    ucp_mem_map_params_t range = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                  .address = memory,
                                  .length = size};
    ucp_mem_h mapping;
    void *key;
    size_t key_size;
    insist(self, ucp_mem_map(self->ucp, &range, &mapping), "register memory");
    insist(self, ucp_rkey_pack(self->ucp, mapping, &key, &key_size), "pack a key");
    exposure *own = fr_alloc(1, sizeof *own + sizeof memory + key_size);
    own->memory = mapping;
    memcpy(own->handle, &memory, sizeof memory);
    memcpy(own->handle + sizeof memory, key, key_size);
    ucp_rkey_buffer_release(key);
    DL_APPEND(self->exposures, own);
    *handle = (fr_bytes_view){own->handle, sizeof memory + key_size};
    return own;
}

static void conceal(fr_net_transport *transport, void *exposed)
{
    ucx *self = (ucx *)transport;
    exposure *own = exposed;
    DL_DELETE(self->exposures, own);
    ucp_mem_unmap(self->ucp, own->memory);
    free(own);
}

static void start_transfer(fr_net_transport *transport, const fr_transfer *transfer)
{
    ucx *self = (ucx *)transport;
    ucp_ep_h peer = self->peers[transfer->rank];
    pending *own = FR_NEW(pending, 1);
    uint64_t address;
    memcpy(&address, transfer->handle, sizeof address);
    insist(self,
           ucp_ep_rkey_unpack(peer, (const char *)transfer->handle + sizeof address, &own->key),
           "unpack a key");
    own->transfer = *transfer;
    own->needs_flush = transfer->is_put;
    own->request =
        transfer->is_put
            ? ucp_put_nbx(peer, transfer->memory, transfer->size, address, own->key, &plain)
            : ucp_get_nbx(peer, transfer->memory, transfer->size, address, own->key, &plain);
    DL_APPEND(self->transfers, own);
}

static void post_receive(ucx *self, size_t slot)
{
    const ucp_request_param_t always_a_request = {.op_attr_mask = UCP_OP_ATTR_FLAG_NO_IMM_CMPL};
    self->receives[slot] = ucp_tag_recv_nbx(self->worker, self->inbox + slot * FR_MAX_MESSAGE,
                                            FR_MAX_MESSAGE, 0, 0, &always_a_request);
    if (UCS_PTR_IS_ERR(self->receives[slot]))
        insist(self, UCS_PTR_STATUS(self->receives[slot]), "receive");
}

static bool poll_receives(ucx *self)
{
    for (int handled = 0; handled < FR_PREPOSTED; handled++) {
        size_t slot = self->received % FR_PREPOSTED;
        ucp_tag_recv_info_t info;
        ucs_status_t status = ucp_tag_recv_request_test(self->receives[slot], &info);
        if (status == UCS_INPROGRESS)
            return handled;
        insist(self, status, "receive");
        ucp_request_free(self->receives[slot]);
        self->handler(self->context, self->inbox + slot * FR_MAX_MESSAGE, info.length);
        post_receive(self, slot);
        self->received++;
    }
    return true;
}

static bool poll_transfers(ucx *self)
{
    bool has_news = false;
    for (pending *own = self->transfers, *next; own; own = next) {
        next = own->next;
        if (!is_complete(self, &own->request))
            continue;
        if (own->needs_flush) {
            own->needs_flush = false;
            own->request = ucp_ep_flush_nbx(self->peers[own->transfer.rank], &plain);
            continue;
        }
        DL_DELETE(self->transfers, own);
        ucp_rkey_destroy(own->key);
        own->transfer.done(self->context, own->transfer.subject);
        free(own);
        has_news = true;
    }
    return has_news;
}

static bool poll_all(fr_net_transport *transport)
{
    ucx *self = (ucx *)transport;
    ucp_worker_progress(self->worker);
    bool has_news = poll_receives(self);
    has_news |= poll_transfers(self);
    for (outgoing *first; (first = self->sends) && is_complete(self, &first->request);) {
        DL_DELETE(self->sends, first);
        self->posted--;
        free(first);
        post_sends(self);
    }
    return has_news;
}

static bool is_sending(const fr_net_transport *transport)
{
    const ucx *self = (const ucx *)transport;
    return self->sends || self->transfers;
}

static void await(ucx *self, void *request)
{
    for (unsigned turns = 0; !is_complete(self, &request); fr_relax(&turns))
        ucp_worker_progress(self->worker);
}

/* A barrier during which the others' requests are served. */
static void meet(ucx *self)
{
    MPI_Request barrier;
    unsigned turns = 0;
    MPI_Ibarrier(self->world->comm, &barrier);
    for (int has_met = 0; !has_met; fr_relax(&turns)) {
        ucp_worker_progress(self->worker);
        MPI_Test(&barrier, &has_met, MPI_STATUS_IGNORE);
    }
}

static void release(ucx *self)
{
    if (self->worker)
        ucp_worker_destroy(self->worker);
    if (self->ucp)
        ucp_cleanup(self->ucp);
    FR_FREE(self->peers, self->inbox, self);
}

static void close_all(fr_net_transport *transport)
{
    ucx *self = (ucx *)transport;
    while (is_sending(transport))
        poll_all(transport);
    while (self->exposures)
        conceal(transport, self->exposures);
    for (size_t i = 0; i < FR_PREPOSTED; i++) {
        ucp_request_cancel(self->worker, self->receives[i]);
        ucp_request_free(self->receives[i]);
    }
    for (int rank = 0; rank < self->world->ranks; rank++)
        await(self, ucp_ep_close_nbx(self->peers[rank], &plain));
    meet(self);
    release(self);
}

static ucs_status_t start_ucx(ucx *self, ucp_address_t **address, size_t *size)
{
    const ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                   .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA};
    const ucp_worker_params_t threads = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                         .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucs_status_t status = ucp_init(&features, NULL, &self->ucp);
    if (status == UCS_OK)
        status = ucp_worker_create(self->ucp, &threads, &self->worker);
    return status == UCS_OK ? ucp_worker_get_address(self->worker, address, size) : status;
}

static ucs_status_t connect_all(ucx *self, const ucp_address_t *address, size_t size)
{
    int longest = (int)size;
    MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_INT, MPI_MAX, self->world->comm);
    char *all = fr_alloc((size_t)self->world->ranks, (size_t)longest);
    memcpy(all + (size_t)self->world->rank * (size_t)longest, address, size);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, longest, MPI_BYTE, self->world->comm);
    ucs_status_t status = UCS_OK;
    for (size_t rank = 0; rank < (size_t)self->world->ranks && status == UCS_OK; rank++)
        status = ucp_ep_create(
            self->worker,
            &(ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                               .address = (const ucp_address_t *)(all + rank * (size_t)longest)},
            &self->peers[rank]);
    free(all);
    return status;
}

static bool fails_anywhere(const ucx *self, ucs_status_t status, fr_error *err)
{
    fr_fail(err, "rank %d cannot start UCX: %s; check UCX_TLS, or take the transport mpi",
            self->world->rank, ucs_status_string(status));
    return fr_world_agree(self->world, status != UCS_OK, err);
}

fr_net_transport *fr_ucx_transport(const fr_world *world, fr_message_handler *handler,
                                   void *context, fr_error *err)
{
    ucx *self = FR_NEW(ucx, 1);
    *self = (ucx){{send_message, expose, conceal, start_transfer, poll_all, is_sending, close_all},
                  .world = world,
                  .handler = handler,
                  .context = context,
                  .peers = FR_NEW(ucp_ep_h, (size_t)world->ranks),
                  .inbox = fr_alloc(FR_PREPOSTED, FR_MAX_MESSAGE)};
    ucp_address_t *address = NULL;
    size_t size = 0;
    bool has_failed = fails_anywhere(self, start_ucx(self, &address, &size), err) || !address ||
                      fails_anywhere(self, connect_all(self, address, size), err);
    if (address)
        ucp_worker_release_address(self->worker, address);
    if (has_failed) {
        release(self);
        return NULL;
    }
    for (size_t i = 0; i < FR_PREPOSTED; i++)
        post_receive(self, i);
    await(self, ucp_worker_flush_nbx(self->worker, &plain));
    meet(self);
    return &self->calls;
}

#endif
