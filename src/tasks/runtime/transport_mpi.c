/* The transport over MPI's sends and receives. Messages land in preposted receives, which are
 * handled in the order of posting. For a get or a put, the other rank is asked to post the opposite
 * call; MPI's dynamic windows, which would spare that, are unreliable. */
#include <string.h>

#include "tasks/runtime/transport.h"

/* A transfer has a tag of its own, odd for a put. MPI promises tags up to 32767. */
enum { TAG_MESSAGE, TAG_CONTROL, FIRST_TAG, TAG_PAIRS = 16000 };
enum { MOST_POSTED_SENDS = 128, PIECE_BYTES = 1 << 30 };

typedef struct outgoing {
    struct outgoing *next;
    MPI_Request request;
    int rank, tag, size;
    char bytes[];
} outgoing;

typedef struct {
    enum { SERVE_GET, SERVE_PUT, PUT_ARRIVED } what;
    int tag;
    void *memory;
    size_t size;
    struct pending *put; /* in the memory of the rank that puts */
} control;

typedef struct pending {
    fr_transfer transfer; /* without `done` if this rank serves it */
    struct pending *put; /* to acknowledge */
    size_t parts;
} pending;

typedef struct {
    fr_net_transport calls;
    MPI_Comm messages, transfers;
    fr_message_handler *handler;
    void *context;
    char *inbox;
    MPI_Request receives[FR_PREPOSTED];
    unsigned received, started;
    outgoing *first, *unposted, *last;
    int posted;
    FR_VEC(MPI_Request) requests;
    FR_VEC(pending *) owners;
    FR_VEC(int) completed;
} mpi;

static void post_sends(mpi *self)
{
    for (outgoing *next; (next = self->unposted) && self->posted < MOST_POSTED_SENDS;) {
        MPI_Isend(next->bytes, next->size, MPI_BYTE, next->rank, next->tag, self->messages,
                  &next->request);
        self->posted++;
        self->unposted = next->next;
    }
}

static void send_tagged(mpi *self, int rank, int tag, fr_bytes_view head, fr_bytes_view body)
{
    outgoing *message = fr_alloc_bytes(sizeof *message + head.size + body.size);
    *message = (outgoing){.rank = rank, .tag = tag, .size = (int)(head.size + body.size)};
    memcpy(message->bytes, head.at, head.size);
    if (body.size)
        memcpy(message->bytes + head.size, body.at, body.size);
    *(self->first ? &self->last->next : &self->first) = message;
    self->last = message;
    self->unposted = self->unposted ? self->unposted : message;
    post_sends(self);
}

static void send_message(fr_net_transport *self, int rank, fr_bytes_view head, fr_bytes_view body)
{
    send_tagged((mpi *)self, rank, TAG_MESSAGE, head, body);
}

static void send_control(mpi *self, int rank, control order)
{
    send_tagged(self, rank, TAG_CONTROL, (fr_bytes_view){&order, sizeof order}, (fr_bytes_view){0});
}

static void *expose(fr_net_transport *self, void *memory, size_t size, fr_bytes_view *handle)
{
    (void)self;
    (void)size;
    void **address = FR_NEW(void *, 1);
    *address = memory;
    *handle = (fr_bytes_view){address, sizeof *address};
    return address;
}

static void conceal(fr_net_transport *self, void *exposure)
{
    (void)self;
    free(exposure);
}

/* A put has one more part than a get: its acknowledgement. */
static pending *start(mpi *self, fr_transfer transfer, int tag, bool sends)
{
    pending *own = FR_NEW(pending, 1);
    *own = (pending){transfer, NULL, transfer.is_put};
    for (size_t at = 0; at < transfer.size || !at; at += PIECE_BYTES, own->parts++) {
        int size = (int)fr_min((int64_t)(transfer.size - at), PIECE_BYTES);
        char *memory = (char *)transfer.memory + at;
        MPI_Request request;
        if (sends)
            MPI_Isend(memory, size, MPI_BYTE, transfer.rank, tag, self->transfers, &request);
        else
            MPI_Irecv(memory, size, MPI_BYTE, transfer.rank, tag, self->transfers, &request);
        FR_PUSH(self->requests, request);
        FR_PUSH(self->owners, own);
    }
    return own;
}

static void start_transfer(fr_net_transport *transport, const fr_transfer *transfer)
{
    mpi *self = (mpi *)transport;
    control order = {transfer->is_put ? SERVE_PUT : SERVE_GET,
                     FIRST_TAG + (int)(self->started++ % TAG_PAIRS) * 2 + transfer->is_put, NULL,
                     transfer->size, NULL};
    memcpy(&order.memory, transfer->handle, sizeof order.memory);
    order.put = start(self, *transfer, order.tag, transfer->is_put);
    send_control(self, transfer->rank, order);
}

static void finish_part(mpi *self, pending *own)
{
    if (--own->parts)
        return;
    if (own->put)
        send_control(self, own->transfer.rank, (control){.what = PUT_ARRIVED, .put = own->put});
    if (own->transfer.done)
        own->transfer.done(self->context, own->transfer.subject);
    free(own);
}

static void obey(mpi *self, int rank, const control *order)
{
    if (order->what == PUT_ARRIVED) {
        finish_part(self, order->put);
        return;
    }
    pending *own =
        start(self, (fr_transfer){.rank = rank, .memory = order->memory, .size = order->size},
              order->tag, order->what == SERVE_GET);
    own->put = order->what == SERVE_PUT ? order->put : NULL;
}

static bool poll_receives(mpi *self)
{
    for (int handled = 0; handled < FR_PREPOSTED; handled++) {
        size_t slot = self->received % FR_PREPOSTED;
        const void *message = self->inbox + slot * FR_MAX_MESSAGE;
        int has_come, size;
        MPI_Status status;
        MPI_Test(&self->receives[slot], &has_come, &status);
        if (!has_come)
            return handled;
        MPI_Get_count(&status, MPI_BYTE, &size);
        if (status.MPI_TAG == TAG_CONTROL)
            obey(self, status.MPI_SOURCE, message);
        else
            self->handler(self->context, message, (size_t)size);
        MPI_Start(&self->receives[slot]);
        self->received++;
    }
    return true;
}

static void poll_sends(mpi *self)
{
    for (int is_sent = 1; self->first && is_sent;) {
        outgoing *message = self->first;
        MPI_Test(&message->request, &is_sent, MPI_STATUS_IGNORE);
        if (!is_sent)
            break;
        self->first = message->next;
        self->posted--;
        free(message);
        post_sends(self);
    }
}

static bool poll_transfers(mpi *self)
{
    int count = 0;
    if (!self->requests.count)
        return false;
    FR_RESERVE(self->completed, self->requests.count);
    MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE; /* MPICH's is 1, which gcc warns of */
    MPI_Testsome((int)self->requests.count, self->requests.at, &count, self->completed.at,
                 no_statuses);
    for (int i = 0; i < count; i++)
        finish_part(self, self->owners.at[self->completed.at[i]]);
    size_t kept = 0;
    for (size_t i = 0; i < self->requests.count; i++) {
        self->owners.at[kept] = self->owners.at[i];
        self->requests.at[kept] = self->requests.at[i];
        kept += self->requests.at[i] != MPI_REQUEST_NULL;
    }
    self->requests.count = self->owners.count = kept;
    return count > 0;
}

static bool poll_all(fr_net_transport *transport)
{
    mpi *self = (mpi *)transport;
    bool has_news = poll_receives(self);
    has_news |= poll_transfers(self);
    poll_sends(self);
    return has_news;
}

static bool is_sending(const fr_net_transport *transport)
{
    const mpi *self = (const mpi *)transport;
    return self->first || self->requests.count;
}

static void close_all(fr_net_transport *transport)
{
    mpi *self = (mpi *)transport;
    while (is_sending(transport))
        poll_all(transport);
    for (int i = 0; i < FR_PREPOSTED; i++) {
        MPI_Cancel(&self->receives[i]);
        MPI_Wait(&self->receives[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&self->receives[i]);
    }
    MPI_Comm_free(&self->messages);
    MPI_Comm_free(&self->transfers);
    FR_FREE(self->requests.at, self->owners.at, self->completed.at, self->inbox, self);
}

fr_net_transport *fr_mpi_transport(const fr_world *world, fr_message_handler *handler,
                                   void *context, fr_error *err)
{
    (void)err;
    mpi *self = FR_NEW(mpi, 1);
    *self = (mpi){{send_message, expose, conceal, start_transfer, poll_all, is_sending, close_all},
                  .handler = handler,
                  .context = context,
                  .inbox = fr_alloc(FR_PREPOSTED, FR_MAX_MESSAGE)};
    MPI_Comm_dup(world->comm, &self->messages);
    MPI_Comm_dup(world->comm, &self->transfers);
    for (size_t i = 0; i < FR_PREPOSTED; i++) {
        MPI_Recv_init(self->inbox + i * FR_MAX_MESSAGE, FR_MAX_MESSAGE, MPI_BYTE, MPI_ANY_SOURCE,
                      MPI_ANY_TAG, self->messages, &self->receives[i]);
        MPI_Start(&self->receives[i]);
    }
    return &self->calls;
}
