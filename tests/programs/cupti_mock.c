#include "cupti_mock.h"

#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORK_NS = 10000000, COPY_BYTES = 4096, MOST_RECORDS = 64 };

/* The newest layouts, as the real library gives them. */
typedef union {
    CUpti_Activity any;
#if CUPTI_API_VERSION >= 130000
    CUpti_ActivityKernel10 kernel;
    CUpti_ActivityMemcpy6 copy;
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 fill;
#else
    CUpti_ActivityKernel5 kernel;
    CUpti_ActivityMemcpy copy;
    CUpti_ActivityMemcpyPtoP peer;
    CUpti_ActivityMemset fill;
#endif
} activity;

/* A function's number serves as its callback's id, in both domains. */
static const struct {
    const char *runtime, *driver;
    CUpti_ActivityKind kind;
    bool blocks;
} functions[MOCK_CALLS] = {
    {"cudaLaunchKernel", "cuLaunchKernel", CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, false},
    {"cudaMemcpyAsync", "cuMemcpyHtoDAsync_v2", CUPTI_ACTIVITY_KIND_MEMCPY, false},
    {"cudaMemcpy", "cuMemcpyDtoH_v2", CUPTI_ACTIVITY_KIND_MEMCPY, true},
    {"cudaMemcpyPeerAsync", "cuMemcpyPeerAsync", CUPTI_ACTIVITY_KIND_MEMCPY2, false},
    {"cudaMemsetAsync", "cuMemsetD8Async", CUPTI_ACTIVITY_KIND_MEMSET, false},
    {"cudaDeviceSynchronize", "cuCtxSynchronize", CUPTI_ACTIVITY_KIND_INVALID, true},
    {"cudaFree", "cuMemFree_v2", CUPTI_ACTIVITY_KIND_INVALID, true},
    {"cudaGraphAddMemcpyNode", "cuGraphAddMemcpyNode", CUPTI_ACTIVITY_KIND_INVALID, false}};

static CUpti_CallbackFunc callback;
static CUpti_TimestampCallbackFunc now_ns;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool taken, enabled[2][MOCK_CALLS], kinds[CUPTI_ACTIVITY_KIND_COUNT];
static activity records[MOST_RECORDS];
static size_t record_count, dropped;
static uint64_t busy_until_ns;
static uint32_t correlation;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
                           void *userdata)
{
    *subscriber = userdata;
    if (taken || callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    callback = function;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    callback = NULL;
    memset(enabled, 0, sizeof enabled);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    kinds[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ? "taken" : "other";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    if (cbid >= MOCK_CALLS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API ? functions[cbid].driver : functions[cbid].runtime;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)subscriber;
    enabled[domain == CUPTI_CB_DOMAIN_DRIVER_API][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    now_ns = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    kinds[kind] = true;
    return now_ns ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_INITIALIZED;
}

CUptiResult cuptiActivityFlushPeriod(uint32_t time)
{
    (void)time;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *count)
{
    (void)context, (void)streamId;
    *count = dropped;
    dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(activity) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

/* Gives the records backwards. A forced flush adds a kernel that never ran. */
CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    if (flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
        records[record_count++] =
            (activity){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "late"}};
    uint8_t *buffer;
    size_t size, most, used = 0;
    request(&buffer, &size, &most);
    for (; record_count; used += sizeof(activity))
        memcpy(buffer + used, &records[--record_count], sizeof(activity));
    complete(NULL, 0, buffer, size, used);
    return CUPTI_SUCCESS;
}

void *mock_flush(void *unused)
{
    if (request)
        cuptiActivityFlushAll(0);
    return unused;
}

void mock_start(bool is_taken, unsigned dropped_records)
{
    taken = is_taken;
    dropped = dropped_records;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *module = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialise)(void) = NULL;
    if (module)
        *(void **)&initialise = dlsym(module, "InitializeInjection");
    if (!initialise || !initialise())
        abort();
}

static void add_record(mock_function function)
{
    CUpti_ActivityKind kind = functions[function].kind;
    uint64_t start_ns = now_ns() + 1000;
    start_ns = start_ns > busy_until_ns ? start_ns : busy_until_ns;
    busy_until_ns = start_ns + WORK_NS;
#define WORK \
    .kind = kind, .start = start_ns, .end = busy_until_ns, .streamId = 7, \
    .correlationId = correlation
    records[record_count++] =
        function == MOCK_LAUNCH      ? (activity){.kernel = {WORK, .name = "_Z4stirPf"}}
        : function == MOCK_PEER_COPY ? (activity){.peer = {WORK, .bytes = COPY_BYTES}}
        : function == MOCK_FILL
            ? (activity){.fill = {WORK, .bytes = COPY_BYTES}}
            : (activity){.copy = {WORK, .bytes = COPY_BYTES,
                                  .copyKind = function == MOCK_UPLOAD
                                                  ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                                                  : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH}};
}

static void announce(mock_function function, bool in_driver, CUpti_ApiCallbackSite site)
{
    CUpti_CallbackData call = {.callbackSite = site,
                               .functionName = in_driver ? functions[function].driver
                                                         : functions[function].runtime,
                               .correlationId = correlation};
    if (enabled[in_driver][function])
        callback(NULL, in_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                 function, &call);
}

void mock_call(mock_function function)
{
    correlation++;
    announce(function, false, CUPTI_API_ENTER);
    announce(function, true, CUPTI_API_ENTER);
    if (kinds[functions[function].kind])
        add_record(function);
    while (now_ns && functions[function].blocks && now_ns() < busy_until_ns + WORK_NS / 100)
        usleep(100);
    if (function == MOCK_DOWNLOAD)
        mock_flush(NULL);
    announce(function, true, CUPTI_API_EXIT);
    announce(function, false, CUPTI_API_EXIT);
}
