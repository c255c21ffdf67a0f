/* CUDA through CUPTI, as a module that the driver loads if CUDA_INJECTION64_PATH names it. That
 * also reaches programs with a static CUDA runtime. */
#include <cupti.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/clock.h"
#include "record/preload/devices/device.h"

/* CUPTI hands over full buffers only, so a killed program loses the work in its last one. */
enum { BUFFER_BYTES = 1 << 17, FLUSH_EVERY_MS = 500, CALLBACK_IDS = 1 << 12 };

/* The recorder is not there in a process that has only inherited the variable. */
#pragma weak forerun_device_hooks
static const fr_device_hooks *hooks;
static CUpti_SubscriberHandle subscriber;
static _Atomic bool has_cupti;
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};
static const char program_has_cupti[] =
    "the program profiles itself through CUPTI, which serves one tool at a time. Turn its profiler "
    "off to record the GPU";

/* This cannot be taken back, so for the program it becomes CUPTI's usual clock. */
static uint64_t CUPTIAPI read_clock(void)
{
    return (uint64_t)(has_cupti ? fr_now_ns() : fr_clock_ns(CLOCK_REALTIME));
}

/* Functions such as cudaGraphAddMemcpyNode only describe work. */
static bool submits(const char *name)
{
    return (strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset")) &&
           !strstr(name, "Node");
}

static bool waits(const char *name)
{
    return (strstr(name, "Synchronize") || strstr(name, "Memcpy") || strstr(name, "cudaFree") ||
            strstr(name, "cuMemFree")) &&
           !strstr(name, "Async") && !strstr(name, "Node");
}

static void CUPTIAPI on_call(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *details)
{
    (void)context;
    const CUpti_CallbackData *call = details;
    if (call->callbackSite == CUPTI_API_ENTER)
        hooks->begin(call->functionName, 2 * id + (domain == CUPTI_CB_DOMAIN_DRIVER_API));
    else
        hooks->end(submits(call->functionName) ? call->correlationId : 0,
                   waits(call->functionName));
}

static const char *name_of_copy(unsigned kind)
{
    return kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA
               ? "copy to device"
           : kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH
               ? "copy to host"
               : "copy on device";
}

#define WORK_OF(record) \
    .stream = (uint64_t)(record)->deviceId << 32 | (record)->streamId, \
    .key = (record)->correlationId, .begin_ns = (int64_t)(record)->start, \
    .end_ns = (int64_t)(record)->end

/* Later versions of these records only add fields. Any other record has no name. */
static fr_device_record work_of(const CUpti_Activity *record)
{
    const CUpti_ActivityKernel5 *kernel = (const CUpti_ActivityKernel5 *)record;
    const CUpti_ActivityMemcpy *copy = (const CUpti_ActivityMemcpy *)record;
    const CUpti_ActivityMemcpyPtoP *peer = (const CUpti_ActivityMemcpyPtoP *)record;
    const CUpti_ActivityMemset *fill = (const CUpti_ActivityMemset *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return (fr_device_record){kernel->name ? kernel->name : "kernel", {WORK_OF(kernel)}};
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return (fr_device_record){name_of_copy(copy->copyKind),
                                  {WORK_OF(copy), .bytes = copy->bytes, .is_copy = true}};
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return (fr_device_record){"copy between devices",
                                  {WORK_OF(peer), .bytes = peer->bytes, .is_copy = true}};
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return (fr_device_record){"fill", {WORK_OF(fill), .bytes = fill->bytes, .is_copy = true}};
    default:
        return (fr_device_record){0};
    }
}

static int by_start(const void *a, const void *b)
{
    int64_t x = ((const fr_device_record *)a)->work.begin_ns,
            y = ((const fr_device_record *)b)->work.begin_ns;
    return (x > y) - (x < y);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

/* Records come in no order, and a forced flush also gives those of unfinished work. */
static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    size_t count = 0, lost = 0, most = used / sizeof(CUpti_ActivityMemset) + 1;
    cuptiActivityGetNumDroppedRecords(context, stream, &lost);
    fr_device_record *all = calloc(most, sizeof *all);
    for (CUpti_Activity *record = NULL;
         used && cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        fr_device_record done = work_of(record);
        if (!done.name || !done.work.begin_ns || done.work.end_ns < done.work.begin_ns)
            continue;
        if (all && count < most)
            all[count++] = done;
        else
            lost++;
    }
    if (count)
        qsort(all, count, sizeof *all, by_start);
    for (size_t i = 0; i < count; i++)
        hooks->finished(&all[i]);
    if (lost)
        hooks->lost(lost);
    free(all);
    free(buffer);
}

static void flush_all(void)
{
    if (has_cupti)
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static void let_go(void)
{
    if (!has_cupti)
        return;
    for (size_t i = 0; i < FR_COUNT(kinds); i++)
        cuptiActivityDisable(kinds[i]);
    flush_all();
    cuptiActivityFlushPeriod(0);
    cuptiUnsubscribe(subscriber);
    has_cupti = false;
    hooks->warn(program_has_cupti);
}

static CUptiResult subscribe(void)
{
    static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_RUNTIME_API,
                                                   CUPTI_CB_DOMAIN_DRIVER_API};
    CUptiResult result = cuptiSubscribe(&subscriber, on_call, NULL);
    has_cupti = result == CUPTI_SUCCESS;
    for (size_t i = 0; i < FR_COUNT(domains) * CALLBACK_IDS && result == CUPTI_SUCCESS; i++) {
        const char *name = NULL;
        if (cuptiGetCallbackName(domains[i / CALLBACK_IDS], i % CALLBACK_IDS, &name) ==
                CUPTI_SUCCESS &&
            name && (submits(name) || waits(name)))
            cuptiEnableCallback(1, subscriber, domains[i / CALLBACK_IDS], i % CALLBACK_IDS);
    }
    if (result == CUPTI_SUCCESS)
        result = cuptiActivityRegisterTimestampCallback(read_clock);
    if (result == CUPTI_SUCCESS)
        result = cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; i < FR_COUNT(kinds) && result == CUPTI_SUCCESS; i++)
        result = cuptiActivityEnable(kinds[i]);
    return result;
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    if (hooks || !(hooks = &forerun_device_hooks))
        return 1;
    if (!hooks->claim_cupti(let_go)) {
        hooks->warn(program_has_cupti);
        return 1;
    }
    CUptiResult result = subscribe();
    const char *reason = "CUPTI has failed";
    if (result == CUPTI_SUCCESS) {
        cuptiActivityFlushPeriod(FLUSH_EVERY_MS);
        atexit(flush_all);
    } else {
        cuptiGetResultString(result, &reason);
        hooks->warn(reason);
    }
    return 1;
}
