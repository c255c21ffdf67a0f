/* OpenCL. Queues are created with profiling, and each command gets an event, which is kept until
 * the command has finished and its times can be read. Built without OpenCL's headers, like MPI. */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/devices/device.h"
#include "record/preload/devices/opencl_abi.h"
#include "record/preload/memory.h"
#include "record/preload/modules.h"
#include "record/preload/threads/sync.h"

enum {
    FIRST_CALLEE = 1 << 28,
    MOST_ARGUMENTS = 14,
    KEPT_COMMANDS = 1 << 17,
    MOST_PROPERTIES = 32,
    NAME_BYTES = 96
};

/* X(name, handler, what the device does, signature). Letters: q queue, k kernel, b whether it
 * blocks, n bytes, r region, w number of events to wait for, followed by their list and the new
 * event; p properties, and E the place of the error, where the result is a pointer. */
#define FUNCTIONS(X) \
    X(clCreateCommandQueue, create_queue, "", "..p") \
    X(clCreateCommandQueueWithProperties, create_queue, "", "..P") \
    X(clEnqueueNDRangeKernel, enqueue, "", "qk....w") \
    X(clEnqueueTask, enqueue, "", "qkw") \
    X(clEnqueueReadBuffer, enqueue, "copy to host", "q.b.n.w") \
    X(clEnqueueWriteBuffer, enqueue, "copy to device", "q.b.n.w") \
    X(clEnqueueCopyBuffer, enqueue, "copy on device", "q....nw") \
    X(clEnqueueFillBuffer, enqueue, "fill", "q....nw") \
    X(clEnqueueReadBufferRect, enqueue, "copy to host", "q.b..r.....w") \
    X(clEnqueueWriteBufferRect, enqueue, "copy to device", "q.b..r.....w") \
    X(clEnqueueCopyBufferRect, enqueue, "copy on device", "q....r....w") \
    X(clEnqueueReadImage, enqueue, "copy to host", "q.b.....w") \
    X(clEnqueueWriteImage, enqueue, "copy to device", "q.b.....w") \
    X(clEnqueueMapBuffer, enqueue, "map", "q.b..nw..E") \
    X(clEnqueueUnmapMemObject, enqueue, "unmap", "q..w") \
    X(clEnqueueSVMMemcpy, enqueue, "copy", "qb..nw") \
    X(clFinish, synchronise, "", "q") \
    X(clWaitForEvents, synchronise, "", "w") \
    X(clBuildProgram, synchronise, "", "") \
    X(clReleaseCommandQueue, synchronise, "", "")

#define PARAMETERS \
    fr_word a, fr_word b, fr_word c, fr_word d, fr_word e, fr_word f, fr_word g, fr_word h, \
        fr_word i, fr_word j, fr_word k, fr_word l, fr_word m, fr_word n
typedef fr_word function(PARAMETERS);

typedef struct {
    const char *name, *work, *signature;
    function *_Atomic real;
} row;

#define NUMBER(name, ...) ROW_##name,
enum { FUNCTIONS(NUMBER) ROWS };
#define ROW(function, handler, what, letters) \
    {.name = #function, .work = (what), .signature = (letters)},
static row rows[ROWS] = {FUNCTIONS(ROW)};

static struct {
    int (*event_info)(fr_word, unsigned, size_t, void *, size_t *),
        (*profile)(fr_word, unsigned, size_t, void *, size_t *),
        (*kernel_info)(fr_word, unsigned, size_t, void *, size_t *);
    int (*retain)(fr_word), (*release)(fr_word);
} library;

typedef struct {
    row *row;
    fr_word arguments[MOST_ARGUMENTS];
    uintptr_t caller, anchor;
} opencl_call;

/* The commands that have not been seen to finish, oldest first. The lock is held briefly, and
 * against a command's cost of microseconds. It starts afresh whenever it is empty, so that few
 * programs touch more than its first pages. */
static atomic_flag locked = ATOMIC_FLAG_INIT;
typedef struct {
    fr_ring_device_work work;
    char name[NAME_BYTES];
} kept_command;
static struct {
    size_t first, end, room;
    kept_command *at;
} commands;

static fr_word *argument(opencl_call *call, char letter)
{
    const char *found = strchr(call->row->signature, letter);
    return found ? &call->arguments[found - call->row->signature] : NULL;
}

static fr_word forward(const opencl_call *call)
{
    const fr_word *a = call->arguments;
    return call->row->real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                           a[12], a[13]);
}

static void lock_commands(void)
{
    while (atomic_flag_test_and_set(&locked))
        syscall(SYS_sched_yield);
}

/* Returns false if the command has not finished. */
static bool harvest_command(fr_thread *thread, size_t place)
{
    fr_device_record done = {commands.at[place].name, commands.at[place].work};
    fr_word event = done.work.key;
    int status = -1;
    library.event_info(event, FR_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > FR_CL_COMPLETE)
        return false;
    if (!library.profile(event, FR_CL_PROFILING_COMMAND_QUEUED, sizeof(int64_t),
                         &done.work.queued_ns, NULL) &&
        !library.profile(event, FR_CL_PROFILING_COMMAND_START, sizeof(int64_t), &done.work.begin_ns,
                         NULL) &&
        !library.profile(event, FR_CL_PROFILING_COMMAND_END, sizeof(int64_t), &done.work.end_ns,
                         NULL))
        fr_device_put(thread, &done);
    library.release(event);
    commands.at[place].work.key = 0;
    return true;
}

/* Unless `all`, it stops at the first command that still runs. */
static void harvest(fr_thread *thread, bool all)
{
    int saved = errno;
    lock_commands();
    for (size_t i = commands.first; i < commands.end; i++)
        if (commands.at[i % commands.room].work.key &&
            !harvest_command(thread, i % commands.room) && !all)
            break;
    while (commands.first < commands.end && !commands.at[commands.first % commands.room].work.key)
        commands.first++;
    if (commands.first == commands.end)
        commands.first = commands.end = 0;
    atomic_flag_clear(&locked);
    errno = saved;
}

static uint64_t bytes_of(opencl_call *call)
{
    const size_t *region = argument(call, 'r') ? (const size_t *)*argument(call, 'r') : NULL;
    return region                ? region[0] * region[1] * region[2]
           : argument(call, 'n') ? *argument(call, 'n')
                                 : 0;
}

/* Takes over a reference to the event. */
static void keep_command(opencl_call *call, fr_thread *thread, fr_word event, int64_t submitted_ns)
{
    char *name = thread->path;
    *name = '\0';
    const fr_word *kernel = argument(call, 'k'), *awaited = argument(call, 'w');
    if (kernel)
        library.kernel_info(*kernel, FR_CL_KERNEL_FUNCTION_NAME, sizeof thread->path, name, NULL);
    fr_ring_device_work work = {.stream = *argument(call, 'q'),
                                .key = event,
                                .bytes = bytes_of(call),
                                .submitted_ns = submitted_ns,
                                .is_copy = !kernel};
    for (size_t i = 0; i < (unsigned)awaited[0] && i < FR_COUNT(work.after); i++)
        work.after[i] = ((const fr_word *)awaited[1])[(unsigned)awaited[0] - 1 - i];
    lock_commands();
    for (size_t room = KEPT_COMMANDS; !commands.at && room; room /= 4)
        commands.room = (commands.at = fr_memory_new(room * sizeof *commands.at)) ? room : 0;
    bool fits = commands.end - commands.first < commands.room;
    if (fits) {
        commands.at[commands.end % commands.room].work = work;
        const char *shown = !kernel ? call->row->work : *name ? name : "kernel";
        *(char *)mempcpy(commands.at[commands.end++ % commands.room].name, shown,
                         strnlen(shown, NAME_BYTES - 1)) = '\0';
    }
    atomic_flag_clear(&locked);
    if (!fits) {
        thread->ring->lost_events++;
        library.release(event);
    }
}

static fr_thread *begin(const opencl_call *call)
{
    fr_thread *thread = fr_sync_thread();
    if (!thread || !library.release || thread->runtime.state.open ||
        fr_call_is_nested(thread, call->anchor))
        return NULL;
    fr_call_open(
        thread,
        (fr_callee){call->row->name, FIRST_CALLEE + (uint32_t)(call->row - rows), FR_CLASS_DEVICE},
        call->caller, call->anchor);
    fr_call_begin(thread);
    return thread;
}

static fr_word enqueue(opencl_call *call)
{
    fr_thread *thread = begin(call);
    if (!thread)
        return forward(call);
    fr_word *event = argument(call, 'w') + 2, own = 0;
    bool is_ours = !*event, blocks = argument(call, 'b') && (unsigned)*argument(call, 'b');
    *event = is_ours ? (fr_word)&own : *event;
    int64_t submitted_ns = fr_now_ns();
    fr_word result = forward(call);
    int saved = errno;
    fr_word command =
        (argument(call, 'E') ? result != 0 : (int)result == 0) ? *(const fr_word *)*event : 0;
    if (command && (is_ours || library.retain(command) == 0))
        keep_command(call, thread, command, submitted_ns);
    errno = saved;
    fr_call_end(thread);
    if (command)
        fr_sync_put(thread, FR_OP_SIGNAL, FR_SYNC_SUBMIT, command, 0);
    if (command && blocks)
        fr_sync_put(thread, FR_OP_AWAIT, FR_SYNC_WORK, command, 0);
    fr_call_close(thread);
    harvest(thread, blocks);
    return result;
}

static fr_word synchronise(opencl_call *call)
{
    fr_thread *thread = begin(call);
    fr_word result = forward(call);
    if (!thread)
        return result;
    fr_call_end(thread);
    const fr_word *events = (int)result == 0 ? argument(call, 'w') : NULL;
    for (unsigned i = 0; events && i < (unsigned)events[0]; i++)
        fr_sync_put(thread, FR_OP_AWAIT, FR_SYNC_WORK, ((const fr_word *)events[1])[i], 0);
    if (argument(call, 'q'))
        fr_sync_put(thread, FR_OP_AWAIT, FR_SYNC_STREAM, *argument(call, 'q'), 0);
    fr_call_close(thread);
    harvest(thread, true);
    return result;
}

static fr_word create_queue(opencl_call *call)
{
    if (!fr_sync_thread())
        return forward(call);
    if (argument(call, 'p')) {
        *argument(call, 'p') |= FR_CL_QUEUE_PROFILING_ENABLE;
        return forward(call);
    }
    fr_word properties[MOST_PROPERTIES] = {FR_CL_QUEUE_PROPERTIES, FR_CL_QUEUE_PROFILING_ENABLE},
            *end = properties + 2;
    for (const fr_word *given = (const fr_word *)*argument(call, 'P'); given && *given;
         given += 2) {
        if (end + 3 > properties + MOST_PROPERTIES)
            return forward(call);
        if (*given == FR_CL_QUEUE_PROPERTIES)
            properties[1] |= given[1];
        else
            end = mempcpy(end, given, 2 * sizeof *given);
    }
    opencl_call profiled = *call;
    *argument(&profiled, 'P') = (fr_word)properties;
    return forward(&profiled);
}

static bool bind_row(row *which)
{
    *(void **)&library.event_info = fr_lookup("clGetEventInfo");
    *(void **)&library.profile = fr_lookup("clGetEventProfilingInfo");
    *(void **)&library.kernel_info = fr_lookup("clGetKernelInfo");
    *(void **)&library.retain = fr_lookup("clRetainEvent");
    *(void **)&library.release =
        library.event_info && library.profile && library.kernel_info && library.retain
            ? fr_lookup("clReleaseEvent")
            : NULL;
    union {
        void *address;
        function *call;
    } real = {fr_lookup(which->name)};
    fr_module_pin(fr_module_at((uintptr_t)real.address));
    which->real = real.call;
    return real.address;
}

#define WRAPPER(name, handler, work, signature) \
    FR_EXPORT fr_word wrap_##name(PARAMETERS) __asm__(#name); \
    fr_word wrap_##name(PARAMETERS) \
    { \
        opencl_call call = {&rows[ROW_##name], \
                            {a, b, c, d, e, f, g, h, i, j, k, l, m, n}, \
                            (uintptr_t)__builtin_return_address(0), \
                            (uintptr_t)__builtin_dwarf_cfa()}; \
        return call.row->real || bind_row(call.row) ? handler(&call) \
                                                    : (fr_word)FR_CL_INVALID_OPERATION; \
    }
FUNCTIONS(WRAPPER)
