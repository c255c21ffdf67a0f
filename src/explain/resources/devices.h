/* What a job's devices did, by kernel or kind of copy and the host's call that asked for it. */
#ifndef FR_EXPLAIN_RESOURCES_DEVICES_H
#define FR_EXPLAIN_RESOURCES_DEVICES_H
#include "trace/trace.h"

typedef struct {
    uint32_t name, site; /* the site is FR_SITE_UNKNOWN if the call was not seen */
    bool is_copy;
    uint64_t count, bytes;
    double ns, delay_ns; /* the second from the call to the start */
} fr_device_row;

typedef struct {
    FR_VEC(fr_device_row) rows; /* longest first */
    uint32_t streams, processes;
    /* Summed over those processes. Streams that work at once are busy once. */
    double kernel_ns, copy_ns, busy_ns;
} fr_device_profile;

/* Of a thinned run, it covers the stored stretches. The caller frees rows.at. */
fr_device_profile fr_device_profile_make(const fr_trace *trace);

#endif
