/* What the generated wrappers and their handlers share. functions.def explains the signatures. */
#ifndef FR_RECORD_PRELOAD_MPI_WRAPPER_H
#define FR_RECORD_PRELOAD_MPI_WRAPPER_H

#include "record/preload/call.h"
#include "record/preload/mpi/library.h"

typedef struct fr_mpi_call fr_mpi_call;

/* Records one kind of function: runs it with fr_mpi_run, writes its operations, and closes it. */
typedef struct {
    fr_class class;
    void (*record)(fr_mpi_call *call);
} fr_mpi_handler;

/* A row's options: flags of event.h and ring.h in the low 16 bits, and these. */
enum {
    FR_MPI_FLAGS = 0xffff,
    FR_MPI_LARGE = 1 << 16, /* counts are 64 bits wide */
    FR_MPI_EACH = 1 << 17, /* the count is for each peer */
    FR_MPI_DETAIL_SHIFT = 24, /* an fr_pattern or fr_ring_op */
};
#define FR_AS(detail) ((detail) << FR_MPI_DETAIL_SHIFT)

typedef struct {
    const char *name, *signature;
    const fr_mpi_handler *handler;
    uint32_t options;
    int (*forward)(void *function, const fr_word *arguments);
} fr_mpi_row;

/* A row, bound to the loaded library on its first use. */
typedef struct {
    _Atomic bool bound;
    _Atomic bool is_plain; /* it is bound, and every call is MPI's own and to be recorded */
    bool is_mpi; /* `real` belongs to the MPI that we know, or to a tool in front of it */
    bool is_contested; /* see fr_definition */
    uint8_t position['z' - 'A' + 1]; /* for each letter: its argument + 1, or 0 */
    void *real;
    void *tool; /* another tool's MPI_ function, which will call our PMPI_ one */
} fr_mpi_binding;

struct fr_mpi_call {
    fr_thread *thread;
    const fr_mpi_row *row;
    const fr_mpi_binding *binding;
    fr_word *arguments;
    int result;
};

extern const fr_mpi_handler fr_mpi_local, fr_mpi_init, fr_mpi_finalize, fr_mpi_session,
    fr_mpi_control;

extern const fr_mpi_handler fr_mpi_collective, fr_mpi_neighbours, fr_mpi_create, fr_mpi_free;
extern const fr_mpi_handler fr_mpi_window, fr_mpi_window_free, fr_mpi_fence, fr_mpi_access,
    fr_mpi_epoch, fr_mpi_epoch_test;
extern const fr_mpi_handler fr_mpi_file, fr_mpi_file_open, fr_mpi_file_close, fr_mpi_file_all;

/* The letter's argument + 1, or 0. Where the compiler knows the row, it works this out itself. */
static inline __attribute__((always_inline)) size_t fr_position(const fr_mpi_call *call,
                                                                char letter)
{
    const char *signature = call->row->signature;
    if (!__builtin_constant_p(*signature))
        return call->binding->position[letter - 'A'];
    size_t length = __builtin_strlen(signature), position = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < length; i++)
        position = signature[i] == letter ? i + 1 : position;
    return position;
}

static inline bool fr_has(const fr_mpi_call *call, char letter)
{
    return fr_position(call, letter);
}

static inline fr_word *fr_argument(const fr_mpi_call *call, char letter)
{
    return &call->arguments[fr_position(call, letter) - 1];
}

static inline void *fr_pointer(const fr_mpi_call *call, char letter)
{
    return (void *)*fr_argument(call, letter);
}

static inline int fr_int(const fr_mpi_call *call, char letter)
{
    return (int)*fr_argument(call, letter);
}

static inline int64_t fr_count_argument(const fr_mpi_call *call, char letter)
{
    return call->row->options & FR_MPI_LARGE ? (int64_t)*fr_argument(call, letter)
                                             : fr_int(call, letter);
}

static inline fr_handle fr_handle_in(const void *array, size_t index)
{
    return fr_mpi.abi.handle_bytes == 8 ? ((const fr_handle *)array)[index]
                                        : ((const uint32_t *)array)[index];
}

/* An argument that is a handle. */
static inline fr_handle fr_handle_of(const fr_mpi_call *call, char letter)
{
    fr_word word = *fr_argument(call, letter);
    return fr_mpi.abi.handle_bytes == 8 ? word : (uint32_t)word;
}

/* An argument that points to a handle. */
static inline fr_handle fr_handle_at(const fr_mpi_call *call, char letter)
{
    return fr_pointer(call, letter) ? fr_handle_in(fr_pointer(call, letter), 0) : 0;
}

/* The communicator, window or file that the call works on. MPICH's files, unlike its other
 * handles, are pointers. */
static inline fr_handle fr_scope_of(const fr_mpi_call *call)
{
    return fr_has(call, 'F') ? *fr_argument(call, 'F') : fr_handle_of(call, 'm');
}

static inline int32_t fr_peer(int rank)
{
    return rank >= 0 ? rank : rank == fr_mpi.abi.any_source ? FR_PEER_ANY : FR_PEER_NONE;
}

/* Only after the call has accepted the type. */
static inline uint64_t fr_bytes_of(int64_t count, fr_handle type)
{
    int64_t size = 0;
    if (count > 0)
        fr_mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static inline unsigned fr_detail(const fr_mpi_call *call)
{
    return call->row->options >> FR_MPI_DETAIL_SHIFT;
}

/* Calls the real function. Returns whether it succeeded. */
static inline bool fr_mpi_run(fr_mpi_call *call)
{
    fr_call_begin(call->thread);
    call->result = call->row->forward(call->binding->real, call->arguments);
    /* A callback may have forked, or a user-level thread may have moved. */
    if (__builtin_expect(call->thread != fr_self, 0))
        call->thread = fr_thread_stand_in();
    fr_call_end(call->thread);
    return call->result == 0;
}

/* Says what the call is about to wait for. */
static inline fr_ring_call *fr_mpi_awaits(const fr_mpi_call *call, fr_awaits what, fr_handle scope)
{
    fr_ring_call *current = &call->thread->ring->call;
    current->awaits = what;
    current->scope = scope;
    return current;
}

/* Starts an operation's slot. */
static inline fr_slot *fr_mpi_op(const fr_mpi_call *call, fr_ring_op op, fr_handle scope)
{
    fr_slot *slot = fr_ring_slot(call->thread);
    *slot = (fr_slot){
        .type = FR_SLOT_MPI, .detail = (uint8_t)op, .op = {.peer = FR_PEER_NONE, .scope = scope}};
    return slot;
}

/* The same, with the row's flags, and the request that the call has created, if any. */
static inline fr_slot *fr_mpi_started(const fr_mpi_call *call, fr_ring_op op, fr_handle scope)
{
    fr_slot *slot = fr_mpi_op(call, op, scope);
    slot->flags = (uint16_t)(call->row->options & FR_MPI_FLAGS);
    if (fr_has(call, 'q')) {
        slot->flags |= FR_RING_REQUEST;
        slot->op.request = fr_handle_at(call, 'q');
    }
    return slot;
}

static inline uint64_t fr_mpi_received_bytes(const void *status)
{
    if (!fr_mpi.abi.hides_count)
        return fr_mpi_status_bytes(&fr_mpi.abi, status);
    int64_t bytes = 0;
    fr_mpi.Get_elements_x(status, FR_MPI_STANDARD_BYTE, &bytes);
    return (uint64_t)fr_max(bytes, 0);
}

static inline bool fr_mpi_was_cancelled(const void *status)
{
    int cancelled = 0;
    return fr_mpi.abi.hides_count ? fr_mpi.Test_cancelled(status, &cancelled) == 0 && cancelled
                                  : fr_mpi_status_cancelled(&fr_mpi.abi, status);
}

static inline void fr_mpi_copy_status(fr_slot *slot, const void *status)
{
    slot->op.peer = fr_peer(fr_mpi_status_field(status, fr_mpi.abi.status_source));
    slot->op.tag = fr_mpi_status_field(status, fr_mpi.abi.status_tag);
    slot->op.bytes = fr_mpi_received_bytes(status);
}

/* Room for one status of any family. */
typedef struct {
    uint64_t words[FR_MPI_LARGEST_STATUS / 8];
} fr_mpi_status;

/* The call's status, which becomes `spare` if the program ignores it. */
static inline const void *fr_mpi_keep_status(fr_mpi_call *call, void *spare)
{
    if (*fr_argument(call, 'x') == (fr_word)fr_mpi.abi.status_ignore)
        *fr_argument(call, 'x') = (fr_word)spare;
    return fr_pointer(call, 'x');
}

static inline bool fr_mpi_error_is(int code, int class)
{
    int actual = 0;
    return fr_mpi.Error_class(code, &actual) == 0 && actual == class;
}

/* collectives.c: runs a call that is collective over `scope`, and writes that operation. */
bool fr_mpi_run_collective(fr_mpi_call *call, fr_handle scope, fr_pattern pattern);

/* groups.c */

/* Ranks in `group` are the ranks of the whole job from now on. Returns false if one is set. */
bool fr_mpi_set_world(fr_handle group);
/* Write an fr_ring_members as data. */
void fr_mpi_write_group(fr_thread *thread, fr_handle group);
void fr_mpi_write_members(fr_thread *thread, fr_handle comm);
/* How many neighbours this rank sends to. */
int fr_mpi_out_degree(fr_handle comm);

#endif
