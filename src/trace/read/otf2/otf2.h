/* An OTF2 archive as a source. What is unsound in it is left out, and counted in the notes. */
#ifndef FR_TRACE_READ_OTF2_OTF2_H
#define FR_TRACE_READ_OTF2_OTF2_H
#include "base/error.h"
#include "trace/source.h"

/* Returns NULL and fills err if the anchor or the definitions cannot be read. */
fr_source *fr_otf2_open(const char *anchor, fr_error *err);

#endif
