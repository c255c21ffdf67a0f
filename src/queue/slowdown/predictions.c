/* Slowdowns from `forerun predict --json`: a run's time on a mesh over its time on that torus. */
#include <jansson.h>
#include <string.h>

#include "base/text/text.h"
#include "queue/cluster.h"
#include "queue/slowdown/sources.h"

/* The nodes of a shape such as 8x8x8, or 0. */
static uint32_t count_nodes(const char *shape)
{
    double nodes = 1;
    do {
        char *end;
        if (*shape < '0' || *shape > '9')
            return 0;
        nodes *= (double)strtoul(shape, &end, 10);
        shape = end;
    } while ((*shape == 'x' || *shape == 'X') && shape++);
    return !*shape && nodes <= FR_MAX_CLUSTER_NODES ? (uint32_t)nodes : 0;
}

static int add_run(fr_slowdowns *all, const json_t *result, const char *origin, fr_error *err)
{
    const char *program = json_string_value(json_object_get(result, "program")),
               *topology = json_string_value(json_object_get(result, "topology")),
               *colon = topology ? strchr(topology, ':') : NULL;
    fr_predicted_run run = {.nodes = colon ? count_nodes(colon + 1) : 0,
                            .ranks = json_number_value(json_object_get(result, "ranks")),
                            .predicted_s =
                                json_number_value(json_object_get(result, "predicted_s")),
                            .is_mesh = colon && strncasecmp(topology, "mesh:", 5) == 0};
    if (!program || !(run.ranks >= 1) || !(run.predicted_s > 0))
        return fr_fail(err,
                       "%s: this JSON lacks a program, ranks or predicted_s; give what "
                       "`forerun predict --json` prints",
                       origin);
    if (!run.nodes || (!run.is_mesh && strncasecmp(topology, "torus:", 6) != 0))
        return fr_fail(err,
                       "%s: this prediction is for neither a torus nor a mesh; make it with "
                       "--topology torus:8x8x8, and again with mesh:8x8x8",
                       origin);
    if (all->predictions.count == FR_MAX_SLOWDOWN_ROWS)
        return fr_fail(err, "%s: there are over 10,000 predictions; give fewer", origin);
    /* A run that cannot fill the shape says nothing of jobs that do. */
    run.nodes = run.ranks < run.nodes ? (uint32_t)run.ranks : run.nodes;
    const char *name = fr_text_basename(program);
    run.program = fr_copy_text(*name ? name : "*");
    run.shape = fr_copy_text(colon + 1);
    run.origin = fr_copy_text(origin);
    FR_PUSH(all->predictions, run);
    return 0;
}

int fr_slowdowns_parse_predictions(fr_slowdowns *all, const char *text, const char *path,
                                   fr_error *err)
{
    int status = 0;
    size_t line = 1;
    /* Several may follow each other, as `>>` leaves them. */
    for (const char *at = text, *counted = text, *end = text + strlen(text);
         !status && *(at += strspn(at, " \t\n"));) {
        for (; counted < at; counted++)
            line += *counted == '\n';
        json_error_t fault;
        json_t *value = json_loadb(at, (size_t)(end - at),
                                   JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &fault);
        if (!value)
            return fr_fail(err, "%s:%zu: %s; give what `forerun predict --json` prints", path,
                           line + (size_t)fr_max(fault.line - 1, 0), fault.text);
        FR_AUTO char *origin = fr_format("%s:%zu", path, line);
        if (!json_array_size(value))
            status = add_run(all, value, origin, err);
        for (size_t i = 0; i < json_array_size(value) && !status; i++)
            status = add_run(all, json_array_get(value, i), origin, err);
        json_decref(value);
        at += fault.position;
    }
    return status;
}

static int compare_runs(const fr_predicted_run *x, const fr_predicted_run *y)
{
    int order = strcmp(x->program, y->program);
    order = order ? order : strcasecmp(x->shape, y->shape);
    return order ? order : FR_ORDER(x->ranks, y->ranks);
}

static int by_run(const void *a, const void *b)
{
    const fr_predicted_run *x = a, *y = b;
    int order = compare_runs(x, y);
    return order ? order : FR_ORDER(x->is_mesh, y->is_mesh);
}

int fr_slowdowns_pair_predictions(fr_slowdowns *all, fr_error *err)
{
    FR_SORT(all->predictions, by_run);
    for (size_t i = 0; i < all->predictions.count; i += 2) {
        const fr_predicted_run *torus = &all->predictions.at[i], *mesh = torus + 1;
        bool has_twin = i + 1 < all->predictions.count && compare_runs(torus, mesh) == 0;
        if (has_twin && torus->is_mesh == mesh->is_mesh)
            return fr_fail(err,
                           "%s: %s predicts the same run on the same topology; give one for a "
                           "torus and one for a mesh",
                           mesh->origin, torus->origin);
        if (!has_twin)
            return fr_fail(err,
                           "%s: `%.60s` on %.0f ranks lacks its partner; predict that run with "
                           "--topology %s:%.40s too, and give it as another --slowdown",
                           torus->origin, torus->program, torus->ranks,
                           torus->is_mesh ? "torus" : "mesh", torus->shape);
        fr_slowdown_row row = {torus->program, torus->nodes,
                               mesh->predicted_s / torus->predicted_s - 1, mesh->origin};
        if (fr_slowdowns_add(all, row, err) != 0)
            return -1;
    }
    return 0;
}
