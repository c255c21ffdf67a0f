/* Tarjan's algorithm, with a stack of its own, since paths are millions of vertices long. */
#include "base/containers/components.h"

typedef struct {
    uint32_t vertex, edge, low;
} frame;

typedef struct {
    fr_groups out; /* for each vertex, those that it leads to */
    uint32_t *visited, *components; /* when, from 1; FR_NONE while the vertex is open */
    uint32_t clock, count;
    fr_ids open;
    FR_VEC(frame) path;
} search;

static void enter(search *in, uint32_t vertex)
{
    in->visited[vertex] = ++in->clock;
    in->components[vertex] = FR_NONE;
    FR_PUSH(in->open, vertex);
    FR_PUSH(in->path, (frame){vertex, in->out.first[vertex], in->clock});
}

static void leave(search *in)
{
    frame done = in->path.at[--in->path.count];
    if (done.low == in->visited[done.vertex]) {
        while (in->components[done.vertex] == FR_NONE)
            in->components[in->open.at[--in->open.count]] = in->count;
        in->count++;
    } else if (in->path.count && done.low < FR_LAST(in->path).low) {
        FR_LAST(in->path).low = done.low;
    }
}

/* A counting sort, as in fr_group_by. */
static fr_groups sort_edges(fr_packed *edges, size_t vertex_count)
{
    fr_packed_seal(edges, 2);
    fr_groups out = {FR_NEW(uint32_t, vertex_count + 2), FR_NEW(uint32_t, edges->count)};
    for (size_t i = 0; i < edges->count; i++)
        out.first[fr_packed_get(edges, 2, i, 0) + 2]++;
    for (size_t vertex = 2; vertex < vertex_count + 2; vertex++)
        out.first[vertex] += out.first[vertex - 1];
    for (size_t i = 0; i < edges->count; i++)
        out.order[out.first[fr_packed_get(edges, 2, i, 0) + 1]++] =
            (uint32_t)fr_packed_get(edges, 2, i, 1);
    fr_packed_free(edges);
    return out;
}

uint32_t *fr_strong_components(fr_edges *edges, size_t vertex_count, uint32_t *count)
{
    search in = {.out = sort_edges(&edges->rows, vertex_count)};
    in.visited = FR_NEW(uint32_t, vertex_count);
    in.components = FR_NEW(uint32_t, vertex_count);
    for (uint32_t root = 0; root < vertex_count; root++) {
        if (!in.visited[root])
            enter(&in, root);
        while (in.path.count) {
            frame *top = &FR_LAST(in.path);
            if (top->edge == in.out.first[top->vertex + 1]) {
                leave(&in);
                continue;
            }
            uint32_t next = in.out.order[top->edge++];
            if (!in.visited[next])
                enter(&in, next);
            else if (in.components[next] == FR_NONE && in.visited[next] < top->low)
                top->low = in.visited[next];
        }
    }
    fr_groups_free(&in.out);
    FR_FREE(in.visited, in.open.at, in.path.at);
    *count = in.count;
    return in.components;
}
