/* Makes a cluster: flat, built in, or from a file of whichever kind. */
#include <string.h>

#include "queue/cluster/settings.h"

/* A file is of the kind whose key begins one of its lines. */
static const struct {
    const char *key;
    int (*read)(fr_site_settings *in, fr_batch_cluster *cluster);
} readers[] = {{"Partition", fr_batch_cluster_read_partitions},
               {"SwitchName", fr_batch_cluster_read_tree},
               {"BlockName", fr_batch_cluster_read_blocks}};

static fr_need flat_need(const fr_batch_cluster *cluster, uint32_t nodes)
{
    (void)cluster;
    return (fr_need){.nodes = nodes};
}

fr_batch_cluster *fr_batch_cluster_flat(uint32_t nodes)
{
    static const fr_batch_cluster_kind flat = {
        .name = "flat", .hindrance = "fragmentation", .need = flat_need};
    fr_batch_cluster *cluster = FR_NEW(fr_batch_cluster, 1);
    *cluster = (fr_batch_cluster){&flat, nodes, nodes, 1, FR_NEW(uint64_t, 1), 0, NULL};
    cluster->empty[0] = nodes;
    return cluster;
}

static bool has_key(const char *text, const char *key)
{
    size_t size = strlen(key);
    for (const char *at = text; *at; at = strchrnul(at, '\n')) {
        at += strspn(at, " \t\n");
        if (strncasecmp(at, key, size) == 0 && at[size + strspn(at + size, " \t")] == '=')
            return true;
    }
    return false;
}

static fr_batch_cluster *parse(const fr_joined_text *joined, const char *path, fr_error *err)
{
    char *text = joined->text.at;
    size_t kind = 0;
    while (kind < FR_COUNT(readers) && !has_key(text, readers[kind].key))
        kind++;
    if (kind == FR_COUNT(readers)) {
        fr_fail(err,
                strstr(text, "- topology:")
                    ? "%s is a topology.yaml, which is not read; give the output of `scontrol "
                      "show topology`"
                    : "%s has no line that begins with SwitchName=, BlockName= or Partition=; give "
                      "Slurm's topology.conf, or a file as --print-machine shows for intrepid",
                path);
        return NULL;
    }
    fr_site_settings in = {.path = path, .rest = text, .err = err, .joined = joined};
    fr_batch_cluster *cluster = FR_NEW(fr_batch_cluster, 1);
    int failed = readers[kind].read(&in, cluster);
    free(in.settings.at);
    if (!failed)
        return cluster;
    fr_batch_cluster_free(cluster);
    return NULL;
}

fr_batch_cluster *fr_batch_cluster_open(const char *name, fr_error *err)
{
    FR_SCOPED(fr_joined_text) joined = {0};
    return fr_join_includes(name, &joined, err) == 0 ? parse(&joined, name, err) : NULL;
}

void fr_batch_cluster_free(fr_batch_cluster *cluster)
{
    if (!cluster)
        return;
    if (cluster->layout)
        cluster->kind->free(cluster->layout);
    FR_FREE(cluster->empty, cluster);
}
