/* A piece is what a few neighbouring processes add to a trace. Pieces can be read anywhere and in
 * any order. Joined in order, they give the same trace as reading process after process. */
#ifndef FR_TRACE_BUILD_PIECES_H
#define FR_TRACE_BUILD_PIECES_H

#include "trace/build/loader.h"

typedef struct fr_trace_piece fr_trace_piece;

/* How many pieces suit so many readers. 0 if the source can only be read as a whole. */
size_t fr_piece_count(const fr_source *source, size_t readers);
/* Changes nothing in the source, so threads may do it at once. */
fr_trace_piece *fr_piece_read(const fr_source *source, fr_window window, size_t number,
                              size_t count);
/* One that is empty, to be filled by fr_piece_carry. */
fr_trace_piece *fr_piece_new(void);
void fr_piece_free(fr_trace_piece *piece);

/* Either sends the bytes away, or fills them with those that were sent. */
typedef void fr_carrier(void *context, void *data, size_t bytes);
/* Moves a piece between two processes of the same program; each calls it with its carrier. */
void fr_piece_carry(fr_trace_piece *piece, fr_carrier *carry, void *context);

/* These two return false past FR_MAX_EVENTS. The first frees the piece, and joins it only if the
 * pieces so far fit. */
bool fr_piece_join(fr_loader *loader, fr_trace_piece *piece, bool fits);
/* Reads all processes, in pieces if there are enough of them. */
bool fr_load_on_threads(fr_loader *loader);

#endif
