#include "sources/open.h"

fr_source *fr_source_open(const char *path, uint32_t step, bool fit_memory, fr_error *err)
{
    return fr_run_open(path, step, fit_memory, err);
}
