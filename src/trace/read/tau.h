/* TAU's profile.NODE.CONTEXT.THREAD files as a source, which has totals and no events. */
#ifndef FR_TRACE_READ_TAU_H
#define FR_TRACE_READ_TAU_H
#include "base/error.h"
#include "trace/source.h"

/* Whether the folder has such files, or folders of them for several metrics. */
bool fr_tau_is_in(const char *folder);
/* Returns NULL and fills err unless every file is sound. */
fr_source *fr_tau_open(const char *folder, fr_error *err);

#endif
