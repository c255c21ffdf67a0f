/* OpenCL scenes with known commands. Prints a sum of its results. Usage: opencl SCENE */
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 256, BYTES = WORDS * sizeof(cl_uint), LARGE_BYTES = 48 << 20, ROUNDS = 20 };

static const char *source = "kernel void stir(global uint *words, uint turns) {"
                            "  uint x = words[get_global_id(0)];"
                            "  for (uint i = 0; i < turns; i++) x = (x ^ x >> 7) * 69069 + 1;"
                            "  words[get_global_id(0)] = x; }";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static cl_uint words[WORDS];

static void expect(cl_int status, cl_int expected, int line)
{
    if (status == expected)
        return;
    fprintf(stderr, "line %d: status %d, not %d\n", line, status, expected);
    exit(1);
}
#define MUST(call) expect(call, CL_SUCCESS, __LINE__)

static cl_mem new_buffer(size_t bytes)
{
    return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

static void launch(cl_command_queue on, cl_uint turns, const cl_event *after, cl_event *event)
{
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer));
    MUST(clSetKernelArg(kernel, 1, sizeof turns, &turns));
    MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){WORDS}, &(size_t){WORDS},
                                after != NULL, after, event));
}

__attribute__((noinline)) static void prepare(void)
{
    static volatile unsigned state;
    unsigned x = state;
    for (int i = 0; i < 6000000; i++)
        x = (x ^ x >> 7) * 69069 + 1;
    state = x;
}

static void all_commands(void)
{
    cl_mem other = new_buffer(BYTES);
    const size_t origin[3] = {0}, region[3] = {16, 4, 1};
    cl_int status;
    for (int i = 0; i < 7; i++)
        launch(queue, 3, NULL, NULL);
    MUST(clEnqueueFillBuffer(queue, other, &(cl_uint){5}, 4, 0, BYTES, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(queue, other, buffer, 0, 0, 16, 0, NULL, NULL));
    MUST(clEnqueueCopyBufferRect(queue, buffer, other, origin, origin, region, 32, 0, 32, 0, 0,
                                 NULL, NULL));
    MUST(clEnqueueReadBufferRect(queue, other, CL_TRUE, origin, origin, region, 32, 0, 32, 0, words,
                                 0, NULL, NULL));
    MUST(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, origin, origin, region, 64, 0, 32, 0,
                                  words, 0, NULL, NULL));
    cl_uint *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, &status);
    MUST(status);
    mapped[100]++;
    MUST(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));

    expect(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1, BYTES, words, 0, NULL, NULL),
           CL_INVALID_VALUE, __LINE__);
    expect(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, words, 2, NULL, NULL),
           CL_INVALID_EVENT_WAIT_LIST, __LINE__);
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 1, BYTES, 0, NULL, NULL, &status);
    expect(status, CL_INVALID_VALUE, __LINE__);
}

/* A chain of kernels that changes between two queues, and begins at a user event. */
static void chain(void)
{
    cl_command_queue queues[] = {
        clCreateCommandQueueWithProperties(context, device, NULL, NULL),
        clCreateCommandQueueWithProperties(
            context, device,
            (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
            NULL)};
    cl_event events[ROUNDS + 1] = {clCreateUserEvent(context, NULL)};
    for (int i = 0; i < ROUNDS; i++)
        launch(queues[i % 2], 20000, &events[i], &events[i + 1]);
    MUST(clSetUserEventStatus(events[0], CL_COMPLETE));
    MUST(clWaitForEvents(1, &events[ROUNDS]));
    for (int i = 0; i <= ROUNDS; i++)
        MUST(clReleaseEvent(events[i]));
}

static void backlog(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    for (int i = 0; i < 5000; i++)
        launch(queue, 1, i ? NULL : &gate, NULL);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void take_turns(int overlaps)
{
    for (int i = 0; i < ROUNDS; i++) {
        launch(queue, 60000, NULL, NULL);
        MUST(clFlush(queue));
        if (overlaps)
            prepare();
        MUST(clFinish(queue));
        if (!overlaps)
            prepare();
    }
}

static void upload(int overlaps)
{
    cl_command_queue copies = overlaps ? clCreateCommandQueue(context, device, 0, NULL) : queue;
    cl_mem large = new_buffer(LARGE_BYTES);
    char *piece = malloc(LARGE_BYTES);
    memset(piece, 1, LARGE_BYTES);
    for (int i = 0; i < ROUNDS; i++) {
        launch(queue, 60000, NULL, NULL);
        MUST(clEnqueueWriteBuffer(copies, large, CL_FALSE, 0, LARGE_BYTES, piece, 0, NULL, NULL));
        MUST(clFinish(copies));
        MUST(clFinish(queue));
    }
    free(piece);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    cl_platform_id platform;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
    kernel = clCreateKernel(program, "stir", NULL);
    buffer = new_buffer(BYTES);
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = i;
    MUST(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, words, 0, NULL, NULL));

    if (strcmp(scene, "commands") == 0)
        all_commands();
    else if (strcmp(scene, "chain") == 0)
        chain();
    else if (strcmp(scene, "backlog") == 0)
        backlog();
    else if (strcmp(scene, "idle") == 0 || strcmp(scene, "idle-mended") == 0)
        take_turns(strchr(scene, '-') != NULL);
    else if (strcmp(scene, "copies") == 0 || strcmp(scene, "copies-mended") == 0)
        upload(strchr(scene, '-') != NULL);
    else
        return 2;

    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, words, 0, NULL, NULL));
    cl_uint sum = 0;
    for (int i = 0; i < WORDS; i++)
        sum = 31 * sum + words[i];
    printf("%u\n", sum);
    MUST(clReleaseCommandQueue(queue));
    return 0;
}
