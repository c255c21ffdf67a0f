/* Holds the ends of messages: in order of time while their process is read, then by channel. */
#ifndef FR_TRACE_BUILD_ENDS_H
#define FR_TRACE_BUILD_ENDS_H

#include "trace/build/loader.h"

/* Returns the end's position. */
uint32_t fr_add_end(fr_ends *ends, const fr_end *end);
void fr_complete_end(fr_ends *ends, uint32_t position, uint32_t done, uint32_t more_flags);
/* Packs the ends of the current process by channel, with the final numbers of their events. */
void fr_pack_ends(fr_loader *loader, const uint32_t *numbers);
/* After the last process. */
void fr_seal_ends(fr_loader *loader);
/* Adds a piece's ends, given its first event and location. Returns where they begin. */
uint32_t fr_take_ends(fr_loader *loader, fr_packed *ends, uint32_t event, uint32_t location);
/* Returns false past the range's end. */
bool fr_unpack_end(const fr_loader *loader, fr_end_range range, uint32_t position, fr_end *end);

#endif
