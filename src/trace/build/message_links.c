/* The dependencies of messages. A receive always needs its send. What else a message needs depends
 * on the MPI library and the network, and is inferred from how this run's messages behaved. */
#include "trace/build/links.h"
#include "trace/build/passes.h"

enum { USUAL_EAGER_LIMIT = 65536, OTHER_CALL_SEARCH = 1024, PROGRESS_SEARCH = 64 };
/* Every MPI sends a message of this size eagerly, so if such a send is slow, the cause is another.
 */
enum { ALWAYS_EAGER_BYTES = 256 };
/* One send decides the protocol of all larger ones, so its wait must be beyond doubt. */
enum { PROVING_WAIT_NS = 10 * FR_REAL_WAIT_NS };
/* Waits also coincide with the other side's calls by chance, while one counterexample is proof. */
enum { SEEN_PER_DISPROOF = 10 };

/* How often one side of a rendezvous seemed to wait until the other entered MPI again, and how
 * often it finished without that. */
typedef struct {
    uint64_t seen, disproved;
} evidence;

/* One for messages within a host, and one for those between hosts. */
typedef struct {
    uint64_t eager_bytes; /* the largest send that finished before its receive was posted */
    uint64_t rendezvous_bytes; /* the smallest larger one that was seen to wait */
    evidence progress[2]; /* for the receiver, and for the sender */
} protocol;

/* A call that completes one side, and the calls that start and complete the other. */
typedef struct {
    uint32_t start, done, other_start, other_done;
} view;

static view view_of(const fr_message *message, bool sender)
{
    return sender ? (view){message->send, message->sent, message->post, message->received}
                  : (view){message->post, message->received, message->send, message->sent};
}

static protocol *protocol_of(const fr_trace *trace, protocol *both, const fr_message *message)
{
    if (trace->source->hosts.count == 1)
        return both;
    const fr_process *processes = trace->source->processes.at;
    return &both[processes[fr_location_of(trace, message->send)->process].host !=
                 processes[fr_location_of(trace, message->post)->process].host];
}

static bool is_standard(const fr_message *message)
{
    return message->post != FR_NONE && message->sent != FR_NONE && message->from != message->to &&
           !(message->flags & (FR_SYNCHRONOUS | FR_BUFFERED));
}

static void find_eager_limits(fr_trace *trace, protocol *both)
{

    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        protocol *known = is_standard(&message) ? protocol_of(trace, both, &message) : NULL;
        if (known &&
            fr_leave_ns(trace, message.sent) + FR_REAL_WAIT_NS < fr_enter_ns(trace, message.post) &&
            message.bytes > known->eager_bytes)
            known->eager_bytes = message.bytes;
    }
    /* Only a blocking send proves anything: a call that completes several may wait for another. */
    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        protocol *known = is_standard(&message) && message.send == message.sent
                              ? protocol_of(trace, both, &message)
                              : NULL;
        if (known && message.bytes > known->eager_bytes &&
            message.bytes < known->rendezvous_bytes &&
            fr_enter_ns(trace, message.post) > fr_enter_ns(trace, message.sent) + PROVING_WAIT_NS &&
            message.bytes > ALWAYS_EAGER_BYTES)
            known->rendezvous_bytes = message.bytes;
    }
    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        const protocol *known = is_standard(&message) ? protocol_of(trace, both, &message) : NULL;
        if (!(message.flags & FR_SYNCHRONOUS) && !(known && message.bytes > known->eager_bytes &&
                                                   message.bytes >= known->rendezvous_bytes))
            continue;
        int64_t cells[FR_MESSAGE_COLUMNS];
        message.flags |= FR_RENDEZVOUS;
        fr_message_cells(&message, cells);
        fr_packed_set(&trace->messages, FR_MESSAGE_COLUMNS, m, cells);
    }
}

/* The other side's first call that could move the message on, once both sides have started; with
 * `any`, its first call of whatever kind. FR_NONE if the call that started it could. */
static uint32_t progress_call(const fr_trace *trace, view side, bool any)
{
    if (side.done == FR_NONE || side.other_done == FR_NONE || side.other_start >= side.other_done ||
        fr_location_of(trace, side.other_start) != fr_location_of(trace, side.other_done))
        return FR_NONE;
    uint32_t call = side.other_start + 1;
    if (fr_leave_ns(trace, call) <= fr_enter_ns(trace, side.start))
        call = (uint32_t)fr_min(
            fr_find_event(trace, fr_location_of(trace, call), fr_enter_ns(trace, side.start)),
            side.other_done);
    for (int step = 0; step < OTHER_CALL_SEARCH && call < side.other_done &&
                       !fr_is_mpi_class(fr_pool_of(trace, call)->class);
         step++)
        call++;
    for (int step = 0; !any && call < side.other_done; step++, call++) {
        if (step == PROGRESS_SEARCH)
            return FR_NONE;
        if (fr_pool_of(trace, call)->class != FR_CLASS_LOCAL &&
            fr_is_mpi_class(fr_pool_of(trace, call)->class) &&
            fr_length_ns(trace, call) > FR_REAL_WAIT_NS)
            break;
    }
    return call;
}

static void weigh_progress(const fr_trace *trace, view side, evidence *found)
{
    uint32_t next = progress_call(trace, side, true);
    if (next == FR_NONE || fr_leave_ns(trace, side.other_start) > fr_enter_ns(trace, side.start))
        return;
    if (fr_enter_ns(trace, next) > fr_leave_ns(trace, side.done))
        found->disproved++;
    else if (fr_enter_ns(trace, next) > fr_enter_ns(trace, side.done) + FR_REAL_WAIT_NS)
        found->seen++;
}

static void link_message(fr_loader *loader, uint32_t index, protocol *both)
{
    const fr_trace *trace = loader->trace;
    fr_message message = fr_message_at(trace, index);
    if (message.post == FR_NONE)
        return;
    const protocol *known = protocol_of(trace, both, &message);
    fr_dependency send = {.source = message.send, .subject = index, .kind = FR_WAIT_LATE_SENDER};
    fr_add_link(loader, message.received, send, false);
    if (message.probe != FR_NONE &&
        fr_enter_ns(trace, message.send) <= fr_leave_ns(trace, message.probe))
        fr_add_link(loader, message.probe, send, false);
    if (message.sent != FR_NONE && !(message.flags & FR_BUFFERED) &&
        fr_enter_ns(trace, message.post) <= fr_leave_ns(trace, message.sent)) {
        bool certain = message.flags & FR_RENDEZVOUS;
        if (certain || fr_enter_ns(trace, message.post) > fr_enter_ns(trace, message.sent))
            fr_add_link(loader, message.sent,
                        (fr_dependency){.source = message.post,
                                        .subject = index,
                                        .kind = FR_WAIT_LATE_RECEIVER},
                        !certain);
    }
    for (int sender = 0; sender < 2 && message.from != message.to; sender++) {
        const evidence *found = &known->progress[sender];
        bool certain = message.flags & FR_RENDEZVOUS;
        if (certain ? found->seen <= SEEN_PER_DISPROOF * found->disproved
                    : !sender || message.flags & FR_BUFFERED)
            continue;
        view side = view_of(&message, sender);
        if (!certain && (side.done == FR_NONE || fr_length_ns(trace, side.done) <= FR_REAL_WAIT_NS))
            continue;
        uint32_t call = progress_call(trace, side, false);
        if (call != FR_NONE && fr_enter_ns(trace, call) <= fr_leave_ns(trace, side.done) &&
            (certain || fr_enter_ns(trace, call) > fr_enter_ns(trace, side.done) + FR_REAL_WAIT_NS))
            fr_add_link(loader, side.done,
                        (fr_dependency){.source = call, .subject = index, .kind = FR_WAIT_PROGRESS},
                        !certain);
    }
}

void fr_link_messages(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    protocol both[2] = {{.rendezvous_bytes = USUAL_EAGER_LIMIT + 1},
                        {.rendezvous_bytes = USUAL_EAGER_LIMIT + 1}};
    find_eager_limits(trace, both);
    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        for (int sender = 0; sender < 2 && message.post != FR_NONE && message.flags & FR_RENDEZVOUS;
             sender++)
            weigh_progress(trace, view_of(&message, sender),
                           &protocol_of(trace, both, &message)->progress[sender]);
    }
    for (uint32_t i = 0; i < trace->messages.count; i++)
        link_message(loader, i, both);
}
