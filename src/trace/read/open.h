/* Opens whatever a path holds: a run, an OTF2 archive or TAU's profiles. */
#ifndef FR_TRACE_READ_OPEN_H
#define FR_TRACE_READ_OPEN_H
#include <glob.h>

#include "trace/read/run.h"

/* The arguments are those of fr_run_open. Returns NULL and fills err if nothing can be read. */
fr_source *fr_source_open(const char *path, uint32_t step, bool fit_memory, fr_error *err);

/* The paths in a folder of any name that match a pattern. Release them with globfree. */
glob_t fr_find_in(const char *folder, const char *pattern);

#endif
