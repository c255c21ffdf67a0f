/* Strongly connected components of a directed graph. */
#ifndef FR_BASE_COMPONENTS_H
#define FR_BASE_COMPONENTS_H

#include "base/memory.h"

typedef struct {
    uint32_t from, to;
} fr_edge;
typedef FR_VEC(fr_edge) fr_edges;

/* Returns each vertex's component, numbered below *count. The caller frees it. */
uint32_t *fr_strong_components(const fr_edges *edges, size_t vertex_count, uint32_t *count);

#endif
