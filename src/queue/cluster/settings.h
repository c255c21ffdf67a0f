/* The syntax of Slurm's configuration files, which descriptions of partitions share: lines of
 * Key=value, with lists of names such as tux[0-3,12]. */
#ifndef FR_QUEUE_CLUSTER_SETTINGS_H
#define FR_QUEUE_CLUSTER_SETTINGS_H

#include "base/containers/index.h"
#include "queue/cluster.h"
#include "queue/cluster/includes.h"

typedef struct {
    const char *key, *value;
} fr_site_setting;

typedef struct {
    const char *path;
    char *rest;
    size_t line, lines_read; /* the first line of the current settings, and the last */
    FR_VEC(fr_site_setting) settings;
    size_t names_listed; /* in the whole file, which bounds the work */
    fr_error *err;
    const fr_joined_text *joined; /* where the lines are from */
} fr_site_settings;

/* Calls `read_line` for each line that has settings, whose keys must be among the words of `keys`.
 * Stops at the first failure. Free settings.at afterwards. */
int fr_settings_each_line(fr_site_settings *in, const char *keys, int (*read_line)(void *context),
                          void *context);
/* The current line's value for a key, in any letter case, or NULL. */
const char *fr_settings_get(const fr_site_settings *in, const char *key);
/* Adds the numbers that `names` has, or gets, for a list's names. */
int fr_settings_expand(fr_site_settings *in, const char *list, fr_index *names, fr_ids *numbers);
/* Fills err, after the file and the line. Returns -1. */
int fr_settings_fail(const fr_site_settings *in, const char *format, ...) FR_PRINTF(2, 3);

/* The readers of the kinds of file. Each fills a cluster that is all zeros, or fails. */
int fr_batch_cluster_read_partitions(fr_site_settings *in, fr_batch_cluster *cluster);
int fr_batch_cluster_read_tree(fr_site_settings *in, fr_batch_cluster *cluster);
int fr_batch_cluster_read_blocks(fr_site_settings *in, fr_batch_cluster *cluster);

#endif
