/* The places of one events file. Several records describe each, so they are entered into the source
 * once all have been read. */
#ifndef FR_TRACE_READ_RUN_PLACES_H
#define FR_TRACE_READ_RUN_PLACES_H

#include "format/record.h"
#include "trace/source.h"

typedef struct {
    fr_place place;
    uint32_t same_as; /* an earlier one, + 1, that it differs from by its mode alone; or 0 */
    uint32_t callees; /* a name */
    uint32_t swept_kb;
} fr_stored_place;
typedef FR_VEC(fr_stored_place) fr_stored_places;

/* Takes a record whose first number is the id of `stored`. `modules` has the names of the file's.
 */
void fr_read_place(fr_source *source, const fr_ids *modules, const fr_record *record,
                   fr_stored_place *stored);
/* Returns the source's number for each. */
fr_ids fr_enter_places(fr_source *source, fr_stored_places places);

#endif
