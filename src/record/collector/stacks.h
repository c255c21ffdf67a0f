/* Turns the stacks of samples and calls into places and frames. Python's lines take the place of
 * the interpreter's own frames. */
#ifndef FR_RECORD_COLLECTOR_STACKS_H
#define FR_RECORD_COLLECTOR_STACKS_H

#include "record/collector/feed.h"
#include "record/collector/places.h"

typedef struct {
    uint32_t place;
    uint32_t frame; /* of its innermost caller, + 1; or 0 */
    bool is_outermost; /* it is known to have no caller */
} fr_sample_position;

/* Reports a gap if the stack shows a call that has bypassed the recorder. */
fr_sample_position fr_locate_sample(fr_places *places, fr_address_space *space,
                                    const fr_raw_sample *sample);
/* Defines the site in the run, and returns its id. */
uint32_t fr_locate_site(fr_places *places, fr_address_space *space, const fr_ring_site *site,
                        fr_class class);

#endif
