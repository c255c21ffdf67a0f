/* Tarjan's algorithm, with a stack of its own, since paths are millions of vertices long. */
#include "base/components.h"

typedef struct {
    uint32_t vertex, edge, low;
} frame;

typedef struct {
    fr_groups out;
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

uint32_t *fr_strong_components(const fr_edges *edges, size_t vertex_count, uint32_t *count)
{
    search in = {.out = FR_GROUP_BY(*edges, from, vertex_count),
                 .visited = FR_NEW(uint32_t, vertex_count),
                 .components = FR_NEW(uint32_t, vertex_count)};
    for (uint32_t root = 0; root < vertex_count; root++) {
        if (!in.visited[root])
            enter(&in, root);
        while (in.path.count) {
            frame *top = &FR_LAST(in.path);
            if (top->edge == in.out.first[top->vertex + 1]) {
                leave(&in);
                continue;
            }
            uint32_t next = edges->at[in.out.order[top->edge++]].to;
            if (!in.visited[next])
                enter(&in, next);
            else if (in.components[next] == FR_NONE && in.visited[next] < top->low)
                top->low = in.visited[next];
        }
    }
    fr_groups_free(&in.out);
    free(in.visited);
    free(in.open.at);
    free(in.path.at);
    *count = in.count;
    return in.components;
}
