/* Strongly connected components of a directed graph. */
#ifndef FR_BASE_CONTAINERS_COMPONENTS_H
#define FR_BASE_CONTAINERS_COMPONENTS_H

#include "base/containers/packed.h"

/* All zeros has none. */
typedef struct {
    fr_packed rows;
} fr_edges;

static inline void fr_edges_add(fr_edges *edges, uint32_t from, uint32_t to)
{
    fr_packed_add(&edges->rows, 2, (const int64_t[]){from, to});
}

/* Frees the edges. Returns each vertex's component, numbered below *count; the caller frees that.
 */
uint32_t *fr_strong_components(fr_edges *edges, size_t vertex_count, uint32_t *count);

#endif
