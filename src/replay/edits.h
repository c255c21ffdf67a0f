/* Changes to a trace, for a replay. */
#ifndef FR_REPLAY_EDITS_H
#define FR_REPLAY_EDITS_H

#include "base/containers/packed.h"

typedef enum {
    FR_EDIT_BURST, /* adds `value` to the burst before an event */
    FR_EDIT_OWN, /* adds `value` to an event's own time */
    FR_EDIT_SOURCE, /* a dependency now waits for event `value`, or with FR_NONE for nothing */
} fr_edit_kind;

typedef struct {
    fr_edit_kind kind;
    uint32_t index;
    int64_t value;
} fr_edit;

/* All zeros has none. */
typedef struct {
    fr_packed rows;
} fr_edits;

enum { FR_EDIT_COLUMNS = 3 };

static inline size_t fr_edit_count(const fr_edits *edits)
{
    return edits->rows.count;
}

static inline fr_edit fr_edit_at(const fr_edits *edits, size_t i)
{
    return (fr_edit){(fr_edit_kind)fr_packed_peek(&edits->rows, FR_EDIT_COLUMNS, i, 0),
                     (uint32_t)fr_packed_peek(&edits->rows, FR_EDIT_COLUMNS, i, 1),
                     fr_packed_peek(&edits->rows, FR_EDIT_COLUMNS, i, 2)};
}

static inline void fr_edits_add(fr_edits *edits, fr_edit edit)
{
    fr_packed_add(&edits->rows, FR_EDIT_COLUMNS,
                  (const int64_t[]){edit.kind, edit.index, edit.value});
}

/* Leaves none. */
static inline void fr_edits_free(fr_edits *edits)
{
    fr_packed_free(&edits->rows);
}

#endif
