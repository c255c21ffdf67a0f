/* Slurm's lists of hosts, such as tux[0-3,12],login1. Commas or spaces separate the patterns. */
#ifndef FR_BASE_TEXT_HOST_LIST_H
#define FR_BASE_TEXT_HOST_LIST_H

#include "base/error.h"

typedef struct {
    void (*add)(const char *name, void *context);
    void *context;
    size_t names_left; /* bounds the work, also over several lists */
} fr_host_visitor;

/* Calls `add` for each name, in order. It stops at the first faulty pattern, or when no names are
 * left, and then fills err without a place. */
int fr_host_list_expand(const char *list, fr_host_visitor *visitor, fr_error *err);

#endif
