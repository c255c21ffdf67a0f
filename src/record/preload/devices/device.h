/* What the recorder is told of work on a device, also by the module for CUDA. */
#ifndef FR_RECORD_PRELOAD_DEVICES_DEVICE_H
#define FR_RECORD_PRELOAD_DEVICES_DEVICE_H
#include "format/ring.h"

typedef struct {
    const char *name; /* of the kernel, or the kind of copy */
    fr_ring_device_work work;
} fr_device_record;

typedef struct {
    /* Surround a call of the host's. `name` must last, and `id` be the same for each name. */
    void (*begin)(const char *name, uint32_t id);
    /* It has submitted the work with that key, if that is not 0; and perhaps waited for the device.
     */
    void (*end)(uint64_t key, bool waited);
    void (*finished)(const fr_device_record *done);
    void (*lost)(uint64_t count); /* pieces of work */
    void (*warn)(const char *reason);
    bool (*claim_cupti)(void (*let_go)(void)); /* as fr_cupti_claim */
} fr_device_hooks;

/* The recorder exports it. */
extern const fr_device_hooks forerun_device_hooks __attribute__((visibility("default")));

struct fr_thread;
/* Between calls. */
void fr_device_put(struct fr_thread *thread, const fr_device_record *done);

#endif
