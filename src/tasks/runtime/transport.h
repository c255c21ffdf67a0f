/* How ranks talk: active messages, and get and put. One thread at a time may call a transport.
 * Handlers and completions are called from `poll` alone, and may call all but that. A fault of the
 * network ends the job. */
#ifndef FR_TASKS_RUNTIME_TRANSPORT_H
#define FR_TASKS_RUNTIME_TRANSPORT_H

#include "tasks/runtime/world.h"

enum { FR_MAX_MESSAGE = 1 << 16, FR_PREPOSTED = 16 };

typedef struct {
    const void *at;
    size_t size;
} fr_bytes_view;

/* The message is aligned to 8 bytes, and lasts until the handler returns. */
typedef void fr_message_handler(void *context, const void *message, size_t size);
typedef void fr_transfer_done(void *context, void *subject);

typedef struct {
    bool is_put;
    int rank;
    const void *handle; /* from `expose` on that rank */
    void *memory;
    size_t size;
    fr_transfer_done *done; /* once the bytes have arrived */
    void *subject;
} fr_transfer;

typedef struct fr_net_transport fr_net_transport;

struct fr_net_transport {
    /* Copies both parts as one message. Messages between two ranks keep their order. */
    void (*send)(fr_net_transport *self, int rank, fr_bytes_view head, fr_bytes_view body);
    /* Lets others get and put this memory. The handle, to send them, lasts as long as the result.
     */
    void *(*expose)(fr_net_transport *self, void *memory, size_t size, fr_bytes_view *handle);
    void (*conceal)(fr_net_transport *self, void *exposure);
    void (*transfer)(fr_net_transport *self, const fr_transfer *transfer);
    /* Returns whether anything happened. */
    bool (*poll)(fr_net_transport *self);
    bool (*is_sending)(const fr_net_transport *self);
    /* Collective, once all messages have been received. */
    void (*close)(fr_net_transport *self);
};

/* Collective. They return NULL and fill err on all ranks. */
fr_net_transport *fr_mpi_transport(const fr_world *world, fr_message_handler *handler,
                                   void *context, fr_error *err);
fr_net_transport *fr_ucx_transport(const fr_world *world, fr_message_handler *handler,
                                   void *context, fr_error *err);

#endif
