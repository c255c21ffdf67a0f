/* A link is a dependency that some pass proposes. Those of an event are settled together. */
#ifndef FR_TRACE_BUILD_LINKS_H
#define FR_TRACE_BUILD_LINKS_H

#include "trace/build/loader.h"

/* A shorter wait may be coincidence. */
enum { FR_REAL_WAIT_NS = 2000 };

/* Does nothing if either event is FR_NONE. A `tentative` link holds only if it explains the call's
 * length. Returns whether the link is weak. */
bool fr_add_link(fr_loader *loader, uint32_t event, fr_dependency dependency, bool tentative);

/* For a link that is about no message or collective. */
static inline void fr_link_events(fr_loader *loader, uint32_t event, uint32_t source,
                                  fr_wait_kind kind)
{
    fr_add_link(loader, event,
                (fr_dependency){.source = source, .subject = FR_NONE, .kind = (uint8_t)kind},
                false);
}

/* Turns the links into the trace's dependencies. */
void fr_settle_links(fr_loader *loader);

#endif
