/* Builds the trace of a source. */
#ifndef FR_TRACE_BUILD_LOAD_H
#define FR_TRACE_BUILD_LOAD_H

#include "trace/build/pieces.h"

/* Takes over `source`, even if it fails, which it does past FR_MAX_EVENTS or for an empty window.
 */
fr_trace *fr_trace_load(fr_source *source, fr_window window, fr_error *err);

typedef struct {
    size_t count;
    fr_trace_piece *(*take)(void *context, size_t number); /* called for each in turn */
    void *context;
} fr_piece_supply;

/* The same, from pieces that others have read. */
fr_trace *fr_trace_assemble(fr_source *source, fr_window window, const fr_piece_supply *supply,
                            fr_error *err);

/* The same, from the events that `feed` gives. It only borrows the source, so release the trace
 * with fr_trace_give_back. */
fr_trace *fr_trace_borrow(fr_source *source, fr_window window, fr_process_feed *feed, void *context,
                          fr_error *err);
void fr_trace_give_back(fr_trace *trace);

#endif
